"""The exact step along a weak learner."""

import math

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.codewords import as_codewords
from verifiedml.multiclass.margins import class_scores, own_class, rival_exponents
from verifiedml.numerics.arrays import Floats, Numbers, floats
from verifiedml.numerics.balls import UNIT, gamma

_MAX_ITERATIONS = 200
# A slower term would call for a step that overflows.
_LEAST_SLOPE = 1e-150
_HARMLESS_CREEP = 1e-8


def line_search(f: Numbers, g: Numbers, labels: Numbers, codewords: Numbers) -> float:
    """The step α, of either sign, that minimises Σᵢ L(yᵢ, fᵢ + α·gᵢ).

    Where the risk falls forever, the step goes as far as rounding lets it make a difference.
    """
    matrix = as_codewords(codewords)
    scores, moves = class_scores(f, matrix), class_scores(g, matrix)
    if scores.shape != moves.shape:
        raise InvalidInput(f"f has shape {np.shape(f)}, but g has {np.shape(g)}")
    own = own_class(labels, scores.shape)
    return best_step(rival_exponents(scores, own), rival_exponents(moves, own), floats(g, "g"))


def best_step(exponents: Floats, slopes: Floats, g: Floats) -> float:
    """The α that minimises Σ exp(exponents + α·slopes), where the slopes come from g."""
    # Scores of g that differ only by rounding must not bound, or inflate, an unbounded step.
    noise = gamma(g.shape[-1]) * np.abs(g).sum(axis=-1, keepdims=True) + _LEAST_SLOPE
    rising, falling = slopes > noise, (slopes < -noise) & (exponents > -np.inf)
    moving = rising | falling
    if np.count_nonzero(rising) and np.count_nonzero(falling):
        step = _balance(
            _Side(exponents[rising], slopes[rising]), _Side(exponents[falling], slopes[falling])
        )
        if abs(step) * noise.max() < _HARMLESS_CREEP:
            return step
        direction, farthest = math.copysign(1.0, step), abs(step)
    elif moving.any():
        direction = 1.0 if falling.any() else -1.0  # the risk falls forever that way
        reach = np.maximum(exponents[moving], 0) - math.log(UNIT)
        farthest = np.max(reach / np.abs(slopes[moving]))
    else:
        return 0.0
    # Over so long a step, terms that seem level may rise by their rounding error.
    level, gaining = ~moving & (exponents > -np.inf), falling if direction > 0 else rising
    if level.any():
        creep = _Side(exponents[level], np.broadcast_to(noise, level.shape)[level])
        falls = _Side(exponents[gaining], -np.abs(slopes[gaining]))
        farthest = min(farthest, max(_balance(creep, falls), 0.0))
    return direction * float(farthest)


def _balance(up: "_Side", down: "_Side") -> float:
    """The step at which the one side rises as fast as the other falls."""
    # Newton's method on log(rate of rise) − log(rate of fall). For a tree of simplex codewords
    # that is linear in α, so the first iterate is the closed form ((M−1)/M)·log(P/Q).
    step, low, high = 0.0, -math.inf, math.inf
    for _ in range(_MAX_ITERATIONS):
        (rise, rise_slope), (fall, fall_slope) = up.log_rate(step), down.log_rate(step)
        if abs(rise - fall) <= 16 * UNIT * (1 + abs(rise) + abs(step) * (rise_slope - fall_slope)):
            break
        low, high = (low, step) if rise > fall else (step, high)
        proposal = step - (rise - fall) / (rise_slope - fall_slope)
        step = proposal if low < proposal < high else (low + high) / 2
        if step in (low, high):
            break
    return step


class _Side:
    """The terms that move one way as the step grows."""

    def __init__(self, exponents: Floats, slopes: Floats) -> None:
        self.log_rates = exponents + np.log(np.abs(slopes))
        self.slopes = slopes

    def log_rate(self, step: float) -> tuple[float, float]:
        """log Σ |slope|·exp(exponent + step·slope), and its derivative in the step."""
        exponents = self.log_rates + step * self.slopes if step else self.log_rates
        shift = float(exponents[exponents.argmax()])  # on short arrays, `max` is far slower
        terms = np.exp(exponents - shift)
        total = float(terms.sum())
        # Not a dot product, whose rounding would depend on the number of BLAS threads.
        return shift + math.log(total), float((terms * self.slopes).sum()) / total
