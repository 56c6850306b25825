"""Which rows a tree's splits are chosen on, and which features each node tries."""

from typing import NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.lanes import LANES, load, prefetch, spread, store
from verifiedml.multiclass.trees.rows import Rows
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.numerics.arrays import Floats, Integers

_LEAST_SAMPLE = 64
# This share of the draws of a feature goes by its gains so far, and the rest is even. With even
# draws alone, most nodes would see only noise where few features matter.
_BY_GAINS = 0.5
# Park and Miller's generator, whose products fit in 64 bits.
_MODULUS, _MULTIPLIER = 2**31 - 1, 48271
_AHEAD = 16


class Draws(NamedTuple):
    """The state of the draws. `pool` has the features that vary, and `gains` is by feature.

    `order` is a permutation of the pool's places, `places` its inverse, and `cumulative` the
    running sum of their chances.
    """

    seed: Integers
    pool: Indices
    gains: Floats
    cumulative: Floats
    order: Integers
    places: Integers


def first_draws(codes: Codes, random: np.random.Generator) -> Draws:
    pool = np.flatnonzero((codes != codes[0]).any(axis=0)).astype(np.uint32)
    seed, order = random.integers(1, _MODULUS, size=1), np.arange(len(pool))
    return Draws(seed, pool, np.zeros(codes.shape[1]), np.empty(len(pool)), order, order.copy())


def sample_size(training: TrainingSet, subsample: float | None) -> int | None:
    """About how many rows a sample may have; None if it is all of them."""
    rows, features = training.codes.shape
    # Chance would choose the splits if the rows were fewer than the features, or if one label of a
    # cell were often drawn without the others.
    disputed = 2 * np.count_nonzero(training.cells[1:] == training.cells[:-1])
    least = max(_LEAST_SAMPLE, features, int(disputed))
    return None if subsample is None or rows <= least else max(int(subsample * rows), least)


@kernel
def _uniform(seed: Integers) -> float:
    seed[0] = seed[0] * _MULTIPLIER % _MODULUS
    return float(seed[0] / _MODULUS)


@kernel
def draw_rows(weights: Floats, heavy: float, seed: Integers, kept: Indices) -> int:
    """Keep each row with the chance weight/heavy, or for sure if it is heavier. Returns how many.

    They are the rows at which the running sum of chances, with 32 bits after the point, passes a
    whole number.
    """
    due, scale = int(_uniform(seed) * 2.0**32), 2.0**32 / heavy
    for row in range(len(weights)):
        kept[np.uint32(due >> 32)] = row
        due += int(min(weights[row] * scale, 2.0**32))
    return due >> 32


@kernel
def copy_rows(start: int, stop: int, rows: Rows, kept: Indices, heavy: float, sample: Rows) -> None:
    """Divide each kept row by its chance, which keeps the sample's sums unbiased."""
    for at in range(np.uint32(start), np.uint32(stop)):
        row, soon = kept[at], kept[np.uint32(min(at + _AHEAD, stop - 1))]
        prefetch(rows.codes, soon)
        prefetch(rows.terms, soon)
        factor = max(heavy / rows.weights[row], 1.0)
        sample.labels[at], sample.weights[at] = rows.labels[row], factor * rows.weights[row]
        for feature in range(rows.codes.shape[1]):
            sample.codes[at, feature] = rows.codes[row, feature]
        for k in range(0, rows.terms.shape[1], LANES):
            store(sample.terms, at, k, spread(factor) * load(rows.terms, row, k))


@kernel
def weigh_features(draws: Draws) -> None:
    """Bring the features' chances up to date with their gains."""
    all_gains = chances = 0.0
    for feature in draws.pool:
        all_gains += draws.gains[feature]
    for place in range(len(draws.pool)):
        share = draws.gains[draws.pool[place]] / all_gains if all_gains > 0 else 0.0
        chances += _BY_GAINS * share + (1 - _BY_GAINS) / len(draws.pool)
        draws.cumulative[place] = chances


@kernel
def draw_features(draws: Draws, features: Indices) -> None:
    """Fill each row of `features` from the pool, by the chances and without repeats.

    Where a draw would repeat a feature, each of the others is equally likely to take its place.
    """
    seed, pool, _, cumulative, order, places = draws
    for node in range(len(features)):
        for slot in range(features.shape[1]):
            if features.shape[1] == len(pool):
                features[node, slot] = pool[slot]
                continue
            drawn, span, target = 0, len(pool), _uniform(seed) * cumulative[-1]
            while span > 1:
                half = span >> 1
                drawn += half * int(cumulative[np.uint32(drawn + half - 1)] <= target)
                span -= half
            if places[drawn] < slot:
                drawn = order[slot + int(_uniform(seed) * (len(pool) - slot))]
            other, place = order[slot], places[drawn]
            order[slot], order[place], places[drawn], places[other] = drawn, other, slot, place
            features[node, slot] = pool[drawn]
