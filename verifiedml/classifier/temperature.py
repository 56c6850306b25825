"""The temperature T for which softmax(scores/T) predicts unseen rows best.

The exponential loss keeps widening the margins of rows that are right already. That helps the
decisions, but at T = 1 the probabilities become far too sure.
"""

from typing import NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import Indices
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.logspace import shifted_exp

_MAX_ITERATIONS = 60
_ACCURACY = 0.01
# In units of the scores' spread. Useless scores are flattened this far, and so keep their order.
_HOTTEST = 100.0


class Calibration(NamedTuple):
    temperature: float
    log_loss: float


def spread(scores: Floats, weights: Floats) -> float:
    """The typical size of a row of scores that sum to zero; 1 if all are zero."""
    sizes = np.sqrt(np.einsum("ik,ik->i", scores, scores) / scores.shape[1])
    return float((sizes * (weights / weights.sum())).sum()) or 1.0


def calibrate(
    scores: Floats, labels: Indices, weights: Floats, observations: int, start: float | None = None
) -> Calibration:
    """Minimise the log loss by Newton's method in 1/T, in which it is convex.

    One more observation is shared among all classes, so that T stays positive if no row is wrong.
    """
    shares, size = weights / weights.sum(), spread(scores, weights)
    # Classes go down the first axis, along which numpy reduces short rows much faster.
    by_class = np.ascontiguousarray(scores.T)
    own = by_class[labels, np.arange(len(labels))]
    target = (shares * own).sum() * observations / (observations + 1)
    proposal = start or size
    for _ in range(_MAX_ITERATIONS):
        temperature = proposal
        terms, shift = shifted_exp(by_class / temperature, axis=0)
        totals = terms.sum(axis=0)
        means = (terms * by_class).sum(axis=0) / totals
        variances = (terms * (by_class - means) ** 2).sum(axis=0) / totals
        slope, curvature = (shares * means).sum() - target, (shares * variances).sum()
        # 1/T at most halves or doubles, since the loss is nearly straight far from its minimum.
        pull = slope * temperature
        change = -pull / max(curvature, 2 * pull, -pull) if pull else 0.0
        proposal = min(temperature / (1 + change), _HOTTEST * size)
        if abs(proposal - temperature) <= _ACCURACY * temperature:
            break
    log_loss = (shares * (np.log(totals) + shift[0] - own / temperature)).sum()
    return Calibration(float(temperature), float(log_loss))
