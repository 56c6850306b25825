"""Changes to an instance after its labels are drawn. λ and the labels are in our conventions."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from verifiedml.auditing.contract import Contract
from verifiedml.auditing.designs import BLOCK_SIZES
from verifiedml.auditing.instances import Instance
from verifiedml.linear.losses import Tweedie


def sorted_by_label(direction: int, _: Generator, __: Contract, instance: Instance) -> Instance:
    """Lowest first for the direction 1."""
    return instance.rows(np.argsort(direction * instance.y, kind="stable"))


def repeated_rows(rng: Generator, _: Contract, instance: Instance) -> Instance:
    """Each row with its label, some once and some often. Some copies are next to each other."""
    rows = len(instance.y)
    chosen = np.repeat(np.arange(rows), rng.geometric(0.3, rows))
    rng.shuffle(chosen[rows:])
    return instance.rows(chosen)


def telling_edges(_: Generator, contract: Contract, instance: Instance) -> Instance:
    """Enlarges the rows at the likely edges of a block, so that the loss of one of them shows."""
    rows = len(instance.y)
    edges = [row for size in (0, *BLOCK_SIZES, rows) for row in (size - 1, size) if 0 <= row < rows]
    # Scores that overflow or saturate a link would make a fault seem to depend on the size.
    most = 3 if isinstance(contract.function, Tweedie) else 8
    X = instance.X.copy()
    X[edges] = np.roll(X[edges], 1, axis=0) * np.clip(math.sqrt(rows / 300), 1, most)
    # The relation drifts, as in a time series, so no part of the rows stands for the whole.
    X[:, 0] *= np.linspace(-0.5, 1.5, rows)
    return replace(instance, X=X)


def outliers(rng: Generator, contract: Contract, instance: Instance) -> Instance:
    """Three rows far from the fit."""
    X, y = instance.X.copy(), instance.y.copy()
    chosen = rng.permutation(len(y))[:3]
    if contract.is_classifier:
        X[chosen] *= -8
    else:
        y[chosen] = 20 * (1 + np.abs(y[chosen]))
    return replace(instance, X=X, y=y)


def decoy(_: Generator, __: Contract, instance: Instance) -> Instance:
    """The first feature looks best at w = 0, but the second is the same with less noise."""
    X, y = instance.X.copy(), instance.y
    signal, noise = y / (np.sqrt(np.mean(y**2)) or 1.0), instance.X[:, 0]
    X[:, 0], X[:, 1] = 3 * (signal + 0.7 * noise), signal + 0.3 * noise
    return replace(instance, X=X)


def whole_labels(_: Generator, contract: Contract, instance: Instance) -> Instance:
    """Real labels rounded up, so that they tie."""
    return replace(instance, y=np.ceil(instance.y))


def scaled_labels(factor: float, _: Generator, contract: Contract, instance: Instance) -> Instance:
    """Labels in other units, under a penalty of about the same effect."""
    loss, y = contract.function, factor * instance.y
    if isinstance(loss, Tweedie):
        return replace(instance, y=y, lam=instance.lam * factor ** (2 - loss.power))
    # Only the squared loss has a slope that grows with the labels, as that of an L2 term does.
    power = (contract.loss == "ridge") - (contract.l1_ratio == 0)
    return replace(instance, y=y, lam=instance.lam * factor**power)


def shifted_labels(shift: float, _: Generator, contract: Contract, instance: Instance) -> Instance:
    """Labels far from 0, where an intercept can take that up."""
    if isinstance(contract.function, Tweedie) or not contract.intercept:
        return instance
    return replace(instance, y=instance.y + shift)


def weighted_by_label(_: Generator, __: Contract, instance: Instance) -> Instance:
    """The higher labels weigh ten times as much."""
    is_high = instance.y > instance.y.mean()
    return replace(instance, sample_weight=np.asarray(instance.sample_weight) * (1 + 9 * is_high))


def unpenalised(_: Generator, __: Contract, instance: Instance) -> Instance:
    """λ = 0."""
    return replace(instance, lam=0.0)


def one_large_mean(mean: float, _: Generator, __: Contract, instance: Instance) -> Instance:
    """The first feature is far from 0."""
    X = instance.X.copy()
    X[:, 0] += mean
    return replace(instance, X=X)


def suppressor(size: float, rng: Generator, _: Contract, instance: Instance) -> Instance:
    """The later half of the features are noise that the earlier half carry too.

    Alone they say nothing about y, so a screening rule drops them; beside the others they count.
    """
    X, half = instance.X.copy(), instance.X.shape[1] // 2
    noise = rng.standard_normal((len(X), half))
    basis = np.column_stack([np.ones(len(X)), instance.y])
    noise -= basis @ np.linalg.lstsq(basis, noise)[0]
    X[:, :half] += noise
    X[:, X.shape[1] - half :] = size * noise
    return replace(instance, X=X)


def near_the_threshold(rng: Generator, contract: Contract, instance: Instance) -> Instance:
    """More features, whose gradients at the optimum are just above and below the L1 term."""
    task = contract.minimisation(contract.translated(instance))
    optimum = task.optimum(1e-6)
    if optimum is None or optimum.multipliers is None or not optimum.multipliers.any():
        return instance
    multipliers = optimum.multipliers
    shares = np.array([0.9, 0.99, 1.02, 1.05, 1.1, 1.2]) * rng.choice([-1, 1], 6)
    columns = 0.7 * rng.standard_normal((len(multipliers), len(shares)))
    missing = shares * task.l1 - multipliers @ columns
    columns += np.outer(multipliers, missing) / (multipliers @ multipliers)
    return replace(instance, X=np.hstack([instance.X, columns]))


def against_the_bounds(_: Generator, contract: Contract, instance: Instance) -> Instance:
    """Smaller features, so that about half of the weights would lie beyond a bound."""
    ends = [abs(end) for end in contract.bounds or () if end]
    factor = 1 / (math.sqrt(instance.X.shape[1]) * max(ends)) if ends else 1.0
    power = 1 if contract.l1_ratio == 1 else 2
    return replace(instance, X=factor * instance.X, lam=instance.lam * factor**power)
