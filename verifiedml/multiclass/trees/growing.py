"""The tree grower: level by level, each node takes the best of the splits that it tries."""

import threading
from typing import Any, NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.draws import (
    Draws,
    copy_rows,
    draw_features,
    draw_rows,
    first_draws,
    weigh_features,
)
from verifiedml.multiclass.trees.histograms import Candidates, Scratch, scratch_for, search_level
from verifiedml.multiclass.trees.lanes import LANES, WORD, prefetch
from verifiedml.multiclass.trees.rows import Rows, zero_terms
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.tree import CHILD, FEATURE, LEAF, RIGHTS, WORDS, Shape
from verifiedml.numerics.arrays import Floats, Integers, Mask

_AHEAD = 64


class Sapling(NamedTuple):
    """A tree as it grows. A node's rows are a span of `order`, and it splits by `slots[node]`."""

    nodes: Indices
    gains: Floats
    slots: Integers
    spans: Integers
    order: Indices
    spare: Indices


class Grower:
    """Grows trees on rows whose weights and terms change between one tree and the next."""

    def __init__(
        self,
        rows: Rows,
        classes: int,
        is_categorical: Mask,
        sample_size: int | None,
        settings: Settings,
        random: np.random.Generator,
        team: Team,
    ) -> None:
        self._rows, self._team, self._draws = rows, team, first_draws(rows.codes, random)
        count, features = rows.codes.shape
        self._sample, self._size = rows, sample_size
        if self._size:
            count = self._size + 2
            codes = np.zeros((count, features), np.uint8)
            labels, terms = np.zeros(count, np.uint32), zero_terms(count, classes)
            self._sample = Rows(codes, labels, np.zeros(count), terms)

        self._max_depth = min(int(settings.max_depth), count)
        leaves, pool = min(2 ** min(self._max_depth, 40), count), len(self._draws.pool)
        tries = (leaves, min(int(settings.max_features or pool), pool))
        sides = np.empty((*tries, 2 * WORDS), np.uint32)
        self._found = Candidates(
            np.empty(tries, np.uint32), np.empty(tries), sides, is_categorical, classes
        )
        self._sapling = Sapling(
            np.empty((2 * leaves, RIGHTS + WORDS), np.uint32),
            np.empty(2 * leaves),
            np.empty(2 * leaves, np.intp),
            np.empty((2 * leaves, 2), np.intp),
            *np.empty((2, count), np.uint32),
        )
        self._work = count * tries[1] * (1 + rows.terms.shape[1] // LANES)
        self._scratches = threading.local()

    def grow(self, weight: float, mu: float, unit: float) -> Shape:
        """A tree for Newton leaves with the damping μ, or for votes if that is 0.

        `weight` is that of all rows. `unit` takes the gains to a scale that all rounds share.
        """
        sapling, heavy = self._sapling, weight / self._size if self._size else 0.0
        if self._team.parts(self._work) > 1:
            size, depth = self._grow_together(heavy, mu, unit)
        else:
            state = self._rows, self._sample, sapling, self._draws, self._found, self._scratch()
            size, depth = _grow(*state, heavy, mu, unit, self._max_depth)
        return Shape(sapling.nodes[:size].copy(), depth, sapling.gains[:size].copy())

    def _grow_together(self, heavy: float, mu: float, unit: float) -> tuple[int, int]:
        """`_grow`, with the work of each step shared among threads."""
        sample, sapling, found, share = self._sample, self._sapling, self._found, self._team.share
        count = _plant(self._rows.weights, heavy, sapling, self._draws)
        if heavy:
            share(copy_rows, count, 4 * count, self._rows, sapling.spare, heavy, sample)
        first, last, depth, pairs = 0, 1, 0, count * found.features.shape[1]
        while depth < self._max_depth and pairs:
            draw_features(self._draws, found.features[: last - first])
            level = sample, sapling.order, sapling.spans[first:last], mu, found
            share(self._search, pairs, self._work, *level)
            end = _choose_splits(sapling, first, last, found)
            if end == last:
                break
            share(_divide_rows, count, 4 * count, sample.codes, sapling, first, last, found)
            first, last, depth = last, end, depth + 1
        _finish(sapling, last, unit, self._draws)
        return last, depth

    def _search(self, *arguments: Any) -> None:
        search_level(*arguments, self._scratch())  # type: ignore[call-arg]

    def _scratch(self) -> Scratch:
        if not hasattr(self._scratches, "own"):
            self._scratches.own = scratch_for(self._rows)
        scratch: Scratch = self._scratches.own
        return scratch


@kernel
def _grow(
    rows: Rows,
    sample: Rows,
    sapling: Sapling,
    draws: Draws,
    found: Candidates,
    scratch: Scratch,
    heavy: float,
    mu: float,
    unit: float,
    max_depth: int,
) -> tuple[int, int]:
    """Returns the number of nodes and the depth. Nodes `first` to `last` are the current level."""
    # Not the constant 0, for which numba would compile the kernels below a second time.
    zero = max_depth * 0
    count = _plant(rows.weights, heavy, sapling, draws)
    if heavy:
        copy_rows(zero, count, rows, sapling.spare, heavy, sample)
    first, last, depth, pairs = zero, zero + 1, 0, count * found.features.shape[1]
    while depth < max_depth and pairs:
        draw_features(draws, found.features[: last - first])
        spans = sapling.spans[first:last]
        search_level(zero, pairs, sample, sapling.order, spans, mu, found, scratch)
        end = _choose_splits(sapling, first, last, found)
        if end == last:
            break
        _divide_rows(zero, count, sample.codes, sapling, first, last, found)
        first, last, depth = last, end, depth + 1
    _finish(sapling, last, unit, draws)
    return last, depth


@kernel
def _plant(weights: Floats, heavy: float, sapling: Sapling, draws: Draws) -> int:
    """Make a root, and return its number of rows. Unless `heavy` is 0, draw them into `spare`."""
    count = draw_rows(weights, heavy, draws.seed, sapling.spare) if heavy else len(sapling.order)
    for row in range(count):
        sapling.order[row] = row
    sapling.spans[0, 0], sapling.spans[0, 1], sapling.nodes[0, CHILD] = 0, count, 0
    weigh_features(draws)
    return count


@kernel
def _choose_splits(sapling: Sapling, first: int, last: int, found: Candidates) -> int:
    """Give children to each node that gains by a split. Returns the new number of nodes."""
    nodes, end = sapling.nodes, last
    for node in range(first, last):
        gains, best, most = found.gains[node - first], 0, 0.0
        for slot in range(len(gains)):
            if gains[slot] > most:
                best, most = slot, gains[slot]
        if most > 0:
            sapling.slots[node], sapling.gains[node] = best, most
            nodes[node, FEATURE], nodes[node, CHILD] = found.features[node - first, best], end
            nodes[end, CHILD] = nodes[end + 1, CHILD] = 0
            end += 2
    return end


@kernel
def _divide_rows(
    start: int, stop: int, codes: Codes, sapling: Sapling, first: int, last: int, found: Candidates
) -> None:
    """Pass on the rows of each split node whose middle row lies from `start` to `stop`."""
    nodes, spans = sapling.nodes, sapling.spans
    for node in range(first, last):
        low, high, child = spans[node, 0], spans[node, 1], nodes[node, CHILD]
        if child == 0 or not start <= (low + high) // 2 < stop:
            continue
        members, spare = sapling.order[low:high], sapling.spare[low:high]
        sides, feature = found.sides[node - first, sapling.slots[node]], nodes[node, FEATURE]
        lefts = rights = 0
        for at in range(len(members)):
            prefetch(codes, members[np.uint32(min(at + _AHEAD, len(members) - 1))])
            row = members[at]
            code = codes[row, feature]
            goes_left = int((sides[np.uint32(code // WORD)] >> (code % WORD)) & 1)
            members[np.uint32(lefts)] = spare[np.uint32(rights)] = row
            lefts, rights = lefts + goes_left, rights + 1 - goes_left
        for at in range(rights):
            members[np.uint32(lefts + at)] = spare[at]
        # The codes that the split leaves open follow most rows.
        for word in range(WORDS):
            nodes[node, RIGHTS + word] = sides[WORDS + word] if lefts > rights else ~sides[word]
        spans[child, 0], spans[child + 1, 1] = low, high
        spans[child, 1] = spans[child + 1, 0] = low + lefts


@kernel
def _finish(sapling: Sapling, size: int, unit: float, draws: Draws) -> None:
    """Number the leaves, and credit each split's gain to its feature."""
    nodes, gains, leaves = sapling.nodes, sapling.gains, 0
    for node in range(size):
        if nodes[node, CHILD] == 0:
            for column in range(nodes.shape[1]):
                nodes[node, column] = 0
            nodes[node, CHILD], nodes[node, LEAF], gains[node] = node, leaves, 0.0
            leaves += 1
        else:
            nodes[node, LEAF], gains[node] = 0, unit * gains[node]
            draws.gains[nodes[node, FEATURE]] += gains[node]
