"""The terms of the risk as the boosting loop needs them for trees: no exponential for any row.

A tree moves whole leaves, so each term is only multiplied by a factor of its leaf's.
"""

import math

import numpy as np

from verifiedml.multiclass.boosting import Variant
from verifiedml.multiclass.trees.bins import Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.growing import Grower, Rows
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
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import Shape, Tree, find_leaves
from verifiedml.numerics.arrays import Floats

# The terms are kept near a sum of 1. One that underflowed could never count again, so none falls
# below this. That overstates the risk, but by less than its rounding error.
_FLOOR = 1e-100
# Sums are taken by chunks that depend on the data alone, and so not on the number of threads.
_CHUNK_ROWS, _MAX_CHUNKS = 8192, 32


class TreeTerms:
    """`boosting.RiskTerms` for histogram trees and the simplex."""

    def __init__(self, training: TrainingSet, variant: Variant, grower: Grower, team: Team) -> None:
        codes, labels, weights = training.codes, training.labels, training.weights
        self._bins, self._codes, self._codewords = training.bins, codes, training.codewords
        self._variant, self._grower, self._team = variant, grower, team
        rows, self._classes = len(codes), len(self._codewords)
        self._readout = self._codewords * (1 - 1 / self._classes)
        self._own_terms = float(weights.sum())
        self._log_unit = math.log(self._own_terms)

        shares = np.maximum(weights / self._own_terms, _FLOOR)
        self._rows = Rows(aligned_zeros(rows, self._classes), labels, shares * (self._classes - 1))
        terms = self._rows.terms
        terms[:, : self._classes] = shares[:, None]
        terms[np.arange(rows), labels] = -self._rows.weights
        self._total = float(self._rows.weights.sum())
        self._work = rows * (2 + terms.shape[1] // LANES)
        if variant == "cd":
            self._signed = Rows(aligned_zeros(rows, 2), labels, np.empty(rows))
        self._leaves = np.empty(rows, np.uint32)

    @property
    def risk(self) -> float:
        return self._own_terms + self._total * math.exp(self._log_unit)

    def fit_direction(self, coordinate: int | None) -> Tree:
        mu = self._total / len(self._codes) if self._variant == "newton" else None
        rows = self._rows if coordinate is None else self._along(coordinate)
        shape = self._grower.grow(rows, mu, math.exp(self._log_unit - math.log(self._own_terms)))
        self._team.share(self._route, len(self._codes), len(self._codes) * shape.depth, shape)
        if mu is None:
            return self._with_votes(shape, coordinate)
        excess, P = self._sums(self._leaves, shape.leaves)
        self._groups, self._slopes = self._leaves, -excess / (excess + 2 * P + mu)
        return Tree(self._bins, shape, 2 * self._slopes, self._readout)

    def line(self) -> tuple[Floats, Floats, Floats]:
        return self._line

    def move(self, step: float) -> None:
        factors = np.ones((len(self._slopes), self._rows.terms.shape[1]))
        factors[:, : self._classes] = np.exp(step * self._slopes)
        arguments = *self._rows, self._groups, factors, 1 / self._total
        self._team.share(_rescale, len(self._codes), self._work, *arguments)
        self._log_unit += math.log(self._total)
        self._total = float(self._rows.weights.sum())

    def _with_votes(self, shape: Shape, coordinate: int | None) -> Tree:
        # Rows of one leaf and one class move alike, so the line search takes them as one group.
        pairs = self._leaves * np.intp(self._classes) + self._rows.labels
        is_present = np.bincount(pairs) > 0
        leaves, labels = np.divmod(np.flatnonzero(is_present), self._classes)
        self._groups = (is_present.cumsum() - 1).astype(np.uint32).take(pairs)
        terms, _ = self._sums(self._groups, len(leaves))
        excess = np.add.reduceat(terms, np.searchsorted(leaves, np.arange(shape.leaves)))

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
        return Tree(self._bins, shape, scores, readout)

    def _along(self, coordinate: int) -> Rows:
        """One coordinate's weights as two classes, for which a vote is a sign."""
        axis = aligned_zeros(1, self._classes)
        axis[0, : self._classes] = self._codewords[:, coordinate]
        signed, _, sizes = self._signed
        self._team.share(_project, len(self._codes), self._work, *self._rows, axis, signed, sizes)
        return self._signed

    def _route(self, start: int, stop: int, shape: Shape) -> None:
        find_leaves(self._codes[start:stop], shape.nodes, shape.depth, self._leaves[start:stop])

    def _sums(self, groups: Indices, count: int) -> tuple[Floats, Floats]:
        """N − P and P of each group of rows."""
        rows, width = self._rows.terms.shape
        chunks = min(max(rows // max(_CHUNK_ROWS, 8 * count), 1), _MAX_CHUNKS)
        parts = aligned_zeros(chunks * count, 2 * width)
        self._team.share(_add_up, chunks, self._work, chunks, *self._rows, groups, parts)
        sums = parts if chunks == 1 else parts.reshape(chunks, count, -1).sum(axis=0)
        return sums[:, : self._classes], sums[:, width : width + self._classes]


@kernel
def _add_up(
    start: int,
    stop: int,
    chunks: int,
    terms: Floats,
    labels: Indices,
    weights: Floats,
    groups: Indices,
    sums: Floats,
) -> None:
    rows, width = terms.shape
    for chunk in range(start, stop):
        origin = chunk * (len(sums) // chunks)
        for row in range(
            np.uint32(rows * chunk // chunks), np.uint32(rows * (chunk + 1) // chunks)
        ):
            place = np.uint32(origin + groups[row])
            sums[place, np.uint32(width + labels[row])] += weights[row]
            for k in range(0, width, LANES):
                store(sums, place, k, load(sums, place, k) + load(terms, row, k))


@kernel
def _rescale(
    start: int,
    stop: int,
    terms: Floats,
    labels: Indices,
    weights: Floats,
    groups: Indices,
    factors: Floats,
    scale: float,
) -> None:
    """Multiply each term by its class's factor over that of the row's own class, and by `scale`."""
    for row in range(np.uint32(start), np.uint32(stop)):
        group, weight = groups[row], spread(0.0)
        common = spread(scale / factors[group, labels[row]])
        for k in range(0, terms.shape[1], LANES):
            # The row's own class and the padding count as zeros, and stay so.
            old = larger(load(terms, row, k), spread(0.0))
            new = larger(old * (load(factors, group, k) * common), smaller(old, spread(_FLOOR)))
            store(terms, row, k, new)
            weight = weight + new
        weights[row] = total(weight)
        terms[row, labels[row]] = -weights[row]


@kernel
def _project(
    start: int,
    stop: int,
    terms: Floats,
    labels: Indices,
    weights: Floats,
    axis: Floats,
    signed_terms: Floats,
    sizes: Floats,
) -> None:
    for row in range(np.uint32(start), np.uint32(stop)):
        own, parts = spread(axis[0, labels[row]]), spread(0.0)
        for k in range(0, terms.shape[1], LANES):
            parts = parts + load(terms, row, k) * (own - load(axis, 0, k))
        weight = total(parts)
        signed_terms[row, 0], signed_terms[row, 1], sizes[row] = -weight, weight, abs(weight)
