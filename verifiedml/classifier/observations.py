"""Holding rows out, when some of them are equal.

The rule: equal rows are held out together, unless they are too many to be copies of one row.

A held-out copy of a training row makes any model look flawless. But in a tally of discrete data
new rows do equal old ones, and holding all of a kind out would make any model look useless.
"""

import numpy as np

from verifiedml.multiclass.trees.bins import MAX_BINS
from verifiedml.multiclass.trees.training_set import TrainingSet

_MOST_SHARE_OF_COPIES = 0.05
# Its multiples lie evenly in [0, 1), however few are taken, so each class is split in proportion.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Splitter:
    """Splits a training set. Each cell has a place in [0, 1)."""

    def __init__(self, training: TrainingSet, random: np.random.Generator) -> None:
        self._training, self._random, cells = training, random, training.cells
        sizes = np.bincount(cells, training.repeats)
        self._is_tally = (sizes > _most_copies(training, len(sizes)))[cells]
        labels = training.labels[np.diff(cells, prepend=-1) > 0].astype(np.uint16)
        places = np.empty(len(sizes))
        places[np.argsort(labels, kind="stable")] = np.arange(len(sizes)) * _GOLDEN_RATIO
        self._places = (places + random.random())[cells] % 1

    def hold_out(self, share: float, fold: int = 0) -> tuple[TrainingSet, TrainingSet]:
        """The rest, and about `share` of the rows. No class is held out whole.

        In the second, `repeats` counts a set of copies as one.
        """
        training, is_tally = self._training, self._is_tally
        held = training.repeats * (self._places // share == fold)
        held[is_tally] = self._random.binomial(training.repeats[is_tally], share)
        held[np.bincount(training.labels, training.repeats - held)[training.labels] == 0] = 0
        rest, shares = training.repeats - held, held / training.repeats
        return training.part(1 - shares, rest), training.part(shares, np.where(is_tally, held, 1))


def effective_rows(*sets: TrainingSet) -> int:
    """Kish's effective sample size, (Σw)²/Σw²: a few heavy rows are little evidence."""
    weights = np.concatenate([each.weights for each in sets])
    repeats = np.concatenate([each.repeats for each in sets])
    return round(1 / float(((weights / weights.sum()) ** 2 / repeats).sum()))


def _most_copies(training: TrainingSet, cells: int) -> float:
    """How many equal rows may be copies of one."""
    if training.bins.is_categorical.tolist() == [True]:
        return 0  # a lone column of categories says nothing about a row that is held out whole
    most = _MOST_SHARE_OF_COPIES * training.repeats.sum()
    # Balancing the classes never copies a row more often than there are rows.
    return float(min(most, cells) if _may_be_a_tally(training, cells) else most)


def _may_be_a_tally(training: TrainingSet, cells: int) -> bool:
    """Whether the table is small, and unlike measurements with large weights.

    Among those no equal rows differ in their label, and one of several features tells most apart.
    """
    values = np.isfinite(training.bins.edges).sum(axis=1)
    is_measured = len(training.codes) == cells and len(values) > 1 and values.max() > cells / 2
    return cells <= MAX_BINS and not is_measured
