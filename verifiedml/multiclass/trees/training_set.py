"""Labelled rows as the trees see them: binned, distinct, and in an order of their own."""

from dataclasses import dataclass, replace

import numpy as np

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.multiclass.codewords import simplex_codewords
from verifiedml.multiclass.trees.bins import Bins, Codes, Indices
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, Integers, Numbers, finite_floats, floats

_LARGEST_WEIGHT = 1e250
_MOST_REPEATS = 2**31
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows that share their label and every bin are one row here, of their total weight.

    So the set is the same however the rows were ordered, and whether they were weighted or
    repeated. `repeats` counts the observations in each row.
    """

    bins: Bins
    codewords: Floats
    codes: Codes
    labels: Indices
    weights: Floats
    repeats: Integers

    @classmethod
    def of(
        cls,
        X: Numbers,
        labels: Numbers,
        sample_weight: Numbers,
        classes: int | None,
        bins: Bins | int,
        team: Team,
        categorical: Numbers = (),
    ) -> "TrainingSet":
        """Check a caller's rows. `bins` is another set's, or the most that a feature may get."""
        is_single = isinstance(X, np.ndarray) and X.dtype == np.float32 and X.ndim == 2
        rows = X if is_single else floats(X, "X", 2)
        if not rows.size:
            raise InvalidInput(f"X is empty: it has shape {rows.shape}")
        own = _one_for_each(labels, "labels", len(rows))
        codewords = simplex_codewords(int(own.max(initial=1)) + 1 if classes is None else classes)
        if ((own < 0) | (own >= len(codewords)) | (own != own.round())).any():
            raise InvalidInput(f"labels must be whole numbers from 0 to {len(codewords) - 1}")
        weights = _weights(sample_weight, len(rows))
        if not weights.all():
            rows, own, weights = rows[weights > 0], own[weights > 0], weights[weights > 0]
        are_counts = weights.max() <= _MOST_REPEATS and (weights == weights.round()).all()
        repeats = weights.astype(np.intp) if are_counts else np.ones(len(rows), np.intp)

        if not isinstance(bins, Bins):
            masses, counts = (None, None) if sample_weight is None else (weights, repeats)
            bins = Bins.of(rows, masses, bins, team, categorical, counts)
        codes, numbers = bins.encode(rows, team), own.astype(np.uint32)
        order, firsts = _runs_of_equal_rows(codes, numbers)
        weights, repeats = (np.add.reduceat(part[order], firsts) for part in (weights, repeats))
        return cls(bins, codewords, codes[order[firsts]], numbers[order[firsts]], weights, repeats)

    def hold_out(
        self, share: float, random: np.random.Generator
    ) -> tuple["TrainingSet", "TrainingSet"]:
        """The rest, and about `share` of the observations. No class is held out whole."""
        held = random.binomial(self.repeats, share)
        held[np.bincount(self.labels, self.repeats - held)[self.labels] == 0] = 0
        return self._part(self.repeats - held), self._part(held)

    def _part(self, repeats: Integers) -> "TrainingSet":
        rows = np.flatnonzero(repeats)
        return replace(
            self,
            codes=self.codes[rows],
            labels=self.labels[rows],
            weights=self.weights[rows] * (repeats[rows] / self.repeats[rows]),
            repeats=repeats[rows],
        )


def _runs_of_equal_rows(codes: Codes, labels: Indices) -> tuple[Integers, Integers]:
    """The rows in the order of their hashes, and where in it each run of equal rows starts."""
    keys = labels.astype(np.uint64)
    words = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4))).view("<u4")
    for word in words.T:
        keys *= _SCRAMBLER
        keys ^= keys >> np.uint64(29)
        keys += word
    order = np.argsort(keys * _SCRAMBLER)
    words, labels = words[order], labels[order]
    differs = (words[1:] != words[:-1]).any(axis=1) | (labels[1:] != labels[:-1])
    return order, np.flatnonzero(np.append(True, differs))


def _weights(sample_weight: Numbers, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    given = finite_floats(sample_weight, "sample_weight")
    weights = _one_for_each(given, "sample_weight", rows) if given.ndim else np.full(rows, given)
    if weights.min() < 0:
        raise InvalidInput(
            f"sample_weight[{weights.argmin()}] is {weights.min()}; it must not be negative"
        )
    if not weights.any():
        raise InvalidInput("sample_weight is zero for every row")
    if weights.max() > _LARGEST_WEIGHT:
        raise TooLarge(f"sample_weight has an entry beyond the limit of {_LARGEST_WEIGHT}")
    return weights


def _one_for_each(values: Numbers, name: str, rows: int) -> Floats:
    vector = finite_floats(values, name, 1)
    if len(vector) != rows:
        raise InvalidInput(f"{name} has {len(vector)} entries for {rows} rows")
    return vector
