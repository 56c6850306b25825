"""Labelled rows as the trees see them: binned, distinct, and in an order of their own."""

from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.multiclass.codewords import MAX_CLASSES, simplex_codewords
from verifiedml.multiclass.trees.bins import Bins, Codes, Indices
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, Integers, Numbers, finite_floats, floats

_LARGEST_WEIGHT = 1e250
_MOST_REPEATS = 2**31
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)
_LABEL_BITS = np.uint64(MAX_CLASSES.bit_length())


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows that share their label and every bin are one row here, of their total weight.

    So the set is the same however the rows were ordered, and whether they were weighted or
    repeated. `repeats` counts the caller's rows in each. Rows that differ only in their label are
    neighbours, and make up a *cell*: they have the same number in `cells`.
    """

    bins: Bins
    codewords: Floats
    codes: Codes
    labels: Indices
    weights: Floats
    repeats: Integers
    cells: Integers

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
        order, firsts, cells = _runs_of_equal_rows(codes, numbers)
        weights, repeats = (np.add.reduceat(part[order], firsts) for part in (weights, repeats))
        kept = order[firsts]
        return cls(
            bins, codewords, codes.take(kept, axis=0), numbers[kept], weights, repeats, cells
        )

    def part(self, shares: Floats, repeats: Integers) -> "TrainingSet":
        """A share of each row's weight, with new repeats. Rows with no share are left out."""
        kept = np.flatnonzero(shares)
        codes, weights = self.codes.take(kept, axis=0), self.weights[kept] * shares[kept]
        rows = codes, self.labels[kept], weights, repeats[kept], self.cells[kept]
        return TrainingSet(self.bins, self.codewords, *rows)


def _runs_of_equal_rows(codes: Codes, labels: Indices) -> tuple[Integers, Integers, Integers]:
    """The rows in the order of their hashes, where each run of equal rows starts, and its cell."""
    padded = np.zeros((len(codes), -(-codes.shape[1] // 8) * 8), np.uint8)
    padded[:, : codes.shape[1]] = codes
    words, keys = padded.view("<u8"), np.zeros(len(codes), np.uint64)
    for word in words.T:
        keys += word
        keys ^= keys >> np.uint64(32)
        keys *= _SCRAMBLER
        keys ^= keys >> np.uint64(29)
        keys *= _SCRAMBLER
    order = np.argsort((keys >> _LABEL_BITS << _LABEL_BITS) + labels)
    words, labels = words.take(order, axis=0), labels[order]
    starts_cell = np.append(True, (words[1:] != words[:-1]).any(axis=1))
    firsts = np.flatnonzero(starts_cell | np.append(True, labels[1:] != labels[:-1]))
    return order, firsts, starts_cell[firsts].cumsum() - 1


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
