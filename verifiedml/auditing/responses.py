"""Random labels that suit a loss, given the signal that the features carry."""

import numpy as np
from numpy.random import Generator

from verifiedml.auditing.contract import Contract
from verifiedml.linear.losses import EpsilonInsensitive, Huber, Tweedie
from verifiedml.numerics.arrays import Floats


def response(
    contract: Contract, rng: Generator, signals: Floats, noise: float, positives: float
) -> tuple[Floats, float]:
    """y, and about the intercept that it has. `signals` has a row for each class, or one row.

    `positives` is the share of the positive or the last class, or about that of nonzero counts.
    """
    noisy, loss = signals + noise * rng.standard_normal(signals.shape), contract.function
    if len(signals) > 1:
        y = (noisy[:-1] + rng.uniform(-0.5, 0.5, (len(signals) - 1, 1))).argmax(axis=0)
        is_last = noisy[-1] > _threshold(noisy[-1], positives * 2 / len(signals))
        y[is_last] = len(signals) - 1
        y[rng.permutation(len(y))[: len(signals)]] = np.arange(len(signals))[: len(y)]
        return y.astype(float), 0.0
    threshold = _threshold(noisy[0], positives)
    if contract.is_classifier:
        return np.where(noisy[0] > threshold, 1.0, -1.0), -threshold
    if isinstance(loss, Tweedie):
        means = np.exp(np.clip(0.6 * signals[0] + 0.7 - 2 * threshold, -6, 6))
        return _with_means(rng, loss.power, means) if noise else means, 0.7 - 2 * threshold
    # The residuals must reach both sides of a kink that the loss has away from 0.
    kink = loss.delta if isinstance(loss, Huber) else 0
    kink = loss.epsilon if isinstance(loss, EpsilonInsensitive) else kink
    return (noisy[0] - 4 * threshold) * max(1.0, kink), -4 * threshold


def _threshold(values: Floats, share_above: float) -> float:
    below = min(max(round(len(values) * (1 - share_above)), 1), len(values) - 1)
    return float(np.sort(values)[below - 1])


def _with_means(rng: Generator, power: float, means: Floats) -> Floats:
    if power == 2:
        return np.asarray(rng.gamma(3, means / 3))
    events = rng.poisson(means).astype(float)
    return events if power == 1 else np.asarray(rng.gamma(3 * events, 1 / 3))
