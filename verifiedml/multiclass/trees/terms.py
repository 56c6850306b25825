"""The terms of the risk as the boosting loop needs them for trees: no exponential for any row.

A tree moves whole leaves, so each term is only multiplied by a factor of its leaf's.
"""

import math

import numpy as np

from verifiedml.multiclass.trees.bins import Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.draws import sample_size
from verifiedml.multiclass.trees.growing import Grower
from verifiedml.multiclass.trees.lanes import (
    LANES,
    aligned_zeros,
    larger,
    load,
    smaller,
    spread,
    store,
    total,
)
from verifiedml.multiclass.trees.rows import Rows, zero_sums, zero_terms
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import Tree, find_leaves
from verifiedml.numerics.arrays import Floats

# The terms are kept near a sum of 1. One that underflowed could never count again, so none falls
# below this. That overstates the risk, but by less than its rounding error.
_FLOOR = 1e-100
# Sums are taken by chunks that depend on the data alone, and so not on the number of threads.
_CHUNK_ROWS, _MAX_CHUNKS = 8192, 32


class TreeTerms:
    """`boosting.RiskTerms` for histogram trees and the simplex."""

    def __init__(
        self, training: TrainingSet, settings: Settings, random: np.random.Generator, team: Team
    ) -> None:
        codes, labels, weights = training.codes, training.labels, training.weights
        self._bins, self._codewords, self._team = training.bins, training.codewords, team
        rows, self._classes = len(codes), len(self._codewords)
        self._is_newton = settings.variant == "newton"
        self._readout = self._codewords * (1 - 1 / self._classes)
        self._own_terms = float(weights.sum())
        self._log_unit = math.log(self._own_terms)

        shares = np.maximum(weights / self._own_terms, _FLOOR)
        terms = zero_terms(rows, self._classes)
        self._rows = Rows(codes, labels, shares * (self._classes - 1), terms)
        if terms.size:
            terms[:, : self._classes] = shares[:, None]
            terms[np.arange(rows), labels] = -self._rows.weights
        self._total = float(self._rows.weights.sum())
        self._work = rows * (2 + terms.shape[1] // LANES)
        self._leaves = np.empty(rows, np.uint32)
        self._totals = np.empty(min(max(rows // _CHUNK_ROWS, 1), _MAX_CHUNKS))
        self._sums, self._factors = zero_sums(0, self._rows), aligned_zeros(0, self._classes)

        # CD-MCBoost's trees see one coordinate's weights as two classes, so a vote is a sign.
        self._seen, classes = self._rows, self._classes
        if settings.variant == "cd" and classes > 2:
            signs, classes = np.empty(rows, np.uint32), 2
            self._seen = Rows(codes, signs, np.empty(rows), zero_terms(rows, classes))
        kinds, size = training.bins.is_categorical, sample_size(training, settings.subsample)
        self._grower = Grower(self._seen, classes, kinds, size, settings, random, team)

    @property
    def risk(self) -> float:
        return self._own_terms + self._total * math.exp(self._log_unit)

    def fit_direction(self, coordinate: int | None) -> Tree:
        rows = len(self._leaves)
        mu = self._total / rows if self._is_newton else 0.0
        weight = self._total if self._seen is self._rows else self._project(coordinate)
        shape = self._grower.grow(weight, mu, math.exp(self._log_unit) / self._own_terms)
        self._team.share(self._route, rows, rows * shape.depth, shape.nodes, shape.depth)
        if not self._is_newton:
            return Tree(self._bins, shape, *self._votes(shape.leaves, coordinate))
        self._groups, self._slopes = self._leaves, np.empty((shape.leaves, self._classes))
        _newton_steps(self._add_up(shape.leaves), mu, self._slopes)
        return Tree(self._bins, shape, 2 * self._slopes, self._readout)

    def line(self) -> tuple[Floats, Floats, Floats]:
        return self._line

    def move(self, step: float) -> None:
        if len(self._factors) < len(self._slopes):
            self._factors = aligned_zeros(2 * len(self._slopes), self._classes)
        np.exp(step * self._slopes, out=self._factors[: len(self._slopes), : self._classes])
        arguments = *self._rows[1:], self._groups, self._factors, 1 / self._total, self._totals
        self._team.share(_rescale, len(self._totals), self._work, *arguments)
        self._log_unit += math.log(self._total)
        self._total = sum(self._totals.tolist())

    def _votes(self, count: int, coordinate: int | None) -> tuple[Floats, Floats]:
        """The scores of so many leaves, and their readout."""
        # Rows of one leaf and one class move alike, so the line search takes them as one group.
        pairs = self._leaves * np.intp(self._classes) + self._rows.labels
        is_present = np.bincount(pairs) > 0
        leaves, labels = np.divmod(np.flatnonzero(is_present), self._classes)
        self._groups = (is_present.cumsum() - 1).astype(np.uint32).take(pairs)
        terms = self._add_up(len(leaves))[:, : self._classes]
        terms = terms[:, ::-1] - terms if self._classes == 2 else terms
        excess = np.add.reduceat(terms, np.searchsorted(leaves, np.arange(count)))

        if coordinate is None:
            is_vote = excess.argmin(axis=1)[:, None] == np.arange(self._classes)
            scores, readout = np.where(is_vote, 1.0, -1 / (self._classes - 1)), self._readout
        else:
            axis, readout = self._codewords[:, coordinate], self._readout[:, coordinate]
            scores = np.outer(np.where((excess * axis).sum(axis=1) > 0, -1.0, 1.0), axis)
        # Slopes relative to the group's own class keep even a long step's factors in range.
        self._slopes = (scores[leaves] - scores[leaves, labels, None]) / 2
        with np.errstate(divide="ignore"):
            self._line = np.log(np.maximum(terms, 0)), self._slopes, scores[leaves]
        return scores, readout

    def _project(self, coordinate: int | None) -> float:
        """Set the rows that the grower sees, and return their weight."""
        axis = aligned_zeros(1, self._classes)
        axis[0, : self._classes] = self._codewords[:, coordinate]
        self._team.share(_project, len(self._leaves), self._work, self._rows, axis, self._seen)
        return float(self._seen.weights.sum())

    def _route(self, start: int, stop: int, nodes: Indices, depth: int) -> None:
        find_leaves(self._rows.codes[start:stop], nodes, depth, self._leaves[start:stop])

    def _add_up(self, count: int) -> Floats:
        """The sums of each of so many groups of rows. The next call overwrites them."""
        chunks = max(min(len(self._totals), len(self._leaves) // (8 * count)), 1)
        if len(self._sums) < chunks * count:
            self._sums = zero_sums(2 * chunks * count, self._rows)
        parts = self._sums[: chunks * count]
        parts.fill(0.0)
        self._team.share(_add_up, chunks, self._work, chunks, *self._rows[1:], self._groups, parts)
        return parts if chunks == 1 else parts.reshape(chunks, count, -1).sum(axis=0)


@kernel
def _add_up(
    start: int,
    stop: int,
    chunks: int,
    labels: Indices,
    weights: Floats,
    terms: Floats,
    groups: Indices,
    sums: Floats,
) -> None:
    count, width = terms.shape
    for chunk in range(start, stop):
        origin = chunk * (len(sums) // chunks)
        low, high = count * chunk // chunks, count * (chunk + 1) // chunks
        for row in range(np.uint32(low), np.uint32(high)):
            place = np.uint32(origin + groups[row])
            sums[place, np.uint32(width + labels[row])] += weights[row]
            for k in range(0, width, LANES):
                store(sums, place, k, load(sums, place, k) + load(terms, row, k))


@kernel
def _newton_steps(sums: Floats, mu: float, steps: Floats) -> None:
    leaves, classes = steps.shape
    for leaf in range(leaves):
        for k in range(classes):
            if classes == 2:
                P, excess = sums[leaf, k], sums[leaf, 1 - k] - sums[leaf, k]
            else:
                P, excess = sums[leaf, sums.shape[1] // 2 + k], sums[leaf, k]
            steps[leaf, k] = -excess / (excess + 2 * P + mu)


@kernel
def _rescale(
    start: int,
    stop: int,
    labels: Indices,
    weights: Floats,
    terms: Floats,
    groups: Indices,
    factors: Floats,
    scale: float,
    totals: Floats,
) -> None:
    """Multiply each term by its class's factor over that of the row's own class, and by `scale`.

    `totals` gets the new weight of each chunk of rows.
    """
    (count, width), chunks = terms.shape, len(totals)
    for chunk in range(start, stop):
        low, high, sum_so_far = count * chunk // chunks, count * (chunk + 1) // chunks, 0.0
        for row in range(np.uint32(low), np.uint32(high)):
            group, own = groups[row], labels[row]
            common = scale / factors[group, own]
            if width == 0:
                weight = max(weights[row] * (factors[group, np.uint32(own ^ 1)] * common), _FLOOR)
            else:
                parts = spread(0.0)
                for k in range(0, width, LANES):
                    # The row's own class and the padding count as zeros, and stay so.
                    old = larger(load(terms, row, k), spread(0.0))
                    new = old * (load(factors, group, k) * spread(common))
                    new = larger(new, smaller(old, spread(_FLOOR)))
                    store(terms, row, k, new)
                    parts = parts + new
                weight = total(parts)
                terms[row, own] = -weight
            weights[row] = weight
            sum_so_far += weight
        totals[chunk] = sum_so_far


@kernel
def _project(start: int, stop: int, rows: Rows, axis: Floats, signed: Rows) -> None:
    for row in range(np.uint32(start), np.uint32(stop)):
        own, parts = spread(axis[0, rows.labels[row]]), spread(0.0)
        for k in range(0, rows.terms.shape[1], LANES):
            parts = parts + load(rows.terms, row, k) * (own - load(axis, 0, k))
        weight = total(parts)
        signed.labels[row], signed.weights[row] = weight < 0, abs(weight)
