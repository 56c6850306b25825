"""Which repeats of a row are separate observations, and which are only copies of one.

A held-out copy of a training row makes any model look flawless, so a row is held out whole. But
in discrete data new rows do equal old ones, and there that would make any model look useless.
"""

from dataclasses import replace

import numpy as np

from verifiedml.multiclass.trees.bins import Codes
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.numerics.arrays import Floats, Integers, Mask

# A row's count is put down to chance if independent features would give this share of it.
_BY_CHANCE = 0.1
# A row with this share of all repeats is too much of the data to hold out whole.
_COMMON = 0.05
_FEW_ROWS = 100
_HASH_BASE = np.uint64(1_000_003)


def without_copies(training: TrainingSet) -> TrainingSet:
    """The same rows and weights, with `repeats` counting only what may be held out separately."""
    if training.repeats.max() == 1:
        return training
    factors = np.zeros(len(training.codewords), training.repeats.dtype)
    np.gcd.at(factors, training.labels, training.repeats)
    reduced = training.repeats // factors[training.labels]
    # A factor that a whole class shares is a weight, but in a small table it may be the design.
    is_small = len(reduced) <= _FEW_ROWS
    repeats = training.repeats if is_small else reduced
    shares = repeats / repeats.sum()

    # Copies never disagree about their label.
    is_disputed, dissents = _disputes(training.codes, repeats)
    is_tally = is_small and reduced.max() > 1 and _has_few_values(training.codes)
    if is_tally or shares[is_disputed].sum() > 0.5:
        return replace(training, repeats=repeats)
    is_observed = is_disputed | (shares >= _COMMON)
    # Where most rows go undisputed, separate observations would dissent one at a time.
    if is_small or not len(dissents) or np.median(dissents) <= 2:
        is_observed |= _chances(training.codes, shares) >= _BY_CHANCE * shares
    return replace(training, repeats=np.where(is_observed, repeats, 1))


def _disputes(codes: Codes, repeats: Integers) -> tuple[Mask, Integers]:
    """The rows whose bins also occur with another label, and each such set's fewest repeats."""
    keys = np.einsum("ij,j->i", codes, np.full(codes.shape[1], _HASH_BASE).cumprod())
    _, cells, labels_seen = np.unique(keys, return_inverse=True, return_counts=True)
    fewest = np.full(len(labels_seen), repeats.max())
    np.minimum.at(fewest, cells, repeats)
    return labels_seen[cells] > 1, fewest[labels_seen > 1]


def _has_few_values(codes: Codes) -> bool:
    return all(2 * len(np.unique(feature)) <= len(codes) for feature in codes.T)


def _chances(codes: Codes, shares: Floats) -> Floats:
    """The probability of each row's bins, if the features were independent."""
    chances = np.ones(len(codes))
    for feature in codes.T:
        chances *= np.bincount(feature, shares).take(feature)
    return chances
