"""The tree grower: level by level, each node takes the best split of its histograms.

For a set of rows, Pₖ is the weight of those of class k, and Nₖ sums term k over the others. A leaf
is worth Σₖ (Pₖ − Nₖ)²/(Pₖ + Nₖ + μ) if it takes a Newton step, and maxₖ (Pₖ − Nₖ) if it votes.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import MISSING, Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.draws import FeatureDraws, RowDraws
from verifiedml.multiclass.trees.lanes import (
    LANES,
    aligned_zeros,
    larger,
    largest,
    load,
    prefetch,
    spread,
    store,
    total,
)
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.tree import CHILD, CUT, FEATURE, LEAF, NEVER, TURN, Shape
from verifiedml.numerics.arrays import Floats, Integers

# One pass over a node's rows fills the histograms of this many features.
_GROUP = 8
# Rows of one histogram. Not a power of two, or all would compete for the same places in the cache.
_STRIDE = 263
# Past this many terms, a node's rows lie scattered outside the cache, and are asked for early.
_CACHED_TERMS, _AHEAD = 1 << 19, 16
# The columns of a candidate split. Its turn is undecided if no value was missing.
_GAIN, _CUT, _TURN = range(3)
_UNDECIDED = -1


class Rows(NamedTuple):
    """`terms[i, k]` is row i's term for a rival class k, and `weights[i]` is the sum of those.

    For the row's own class it is minus the weight, so that rows add up to N − P.
    """

    terms: Floats
    labels: Indices
    weights: Floats


class Grower:
    """Grows trees on fixed codes."""

    def __init__(
        self, codes: Codes, settings: Settings, random: np.random.Generator, team: Team
    ) -> None:
        self._codes, self._team = codes, team
        self._max_depth = min(int(settings.max_depth), len(codes))
        self._rows = RowDraws(len(codes), settings.subsample, random)
        self._features = FeatureDraws(codes, settings.max_features, random)
        self._spare = np.empty(len(codes), np.uint32)
        self._scratch = threading.local()

    def grow(self, rows: Rows, mu: float | None, unit: float) -> Shape:
        """A tree for Newton leaves with the damping μ, or for votes if that is None.

        `unit` takes the terms to a scale that all rounds share, for the gains.
        """
        sample, tried = self._rows.draw(rows.weights), self._features.tried
        widest = 2 ** min(self._max_depth, 40)
        capacity = 2 * min(widest, len(sample))
        features = self._features.draw(min(widest, capacity))
        nodes, gains = np.zeros((capacity, 5), np.uint32), np.zeros(capacity)
        spans, found = np.empty((capacity, 2), np.intp), np.empty((*features.shape, 3))
        spans[0] = 0, len(sample)
        work = len(sample) * tried * (1 + rows.terms.shape[1] // LANES)
        first, last, depth = 0, 1, 0
        while depth < self._max_depth:
            level = (first, last, self._codes, sample, spans, features, found)
            self._team.share(self._search, len(sample) * tried, work, level, rows, mu or 0.0)
            end = _split_level(*level, self._spare, nodes, gains)
            if end == last:
                break
            first, last, depth = last, end, depth + 1
        shape = Shape(nodes[:last].copy(), depth, unit * gains[:last])
        _close_leaves(shape.nodes)
        np.add.at(self._features.gains, shape.nodes[:, FEATURE], shape.gains)
        return shape

    def _search(self, start: int, stop: int, level: tuple[Any, ...], rows: Rows, mu: float) -> None:
        scratch = self._scratch
        if not hasattr(scratch, "histograms"):
            # The spare lanes spread the rows over the cache, like the stride.
            columns = 2 * rows.terms.shape[1] + LANES
            scratch.histograms = aligned_zeros((_GROUP + 1) * _STRIDE, columns)
        arguments: tuple[Any, ...] = (*level, *rows, self._rows.factors, mu, scratch.histograms)
        _search_level(start, stop, *arguments)


@kernel
def _search_level(
    start: int,
    stop: int,
    first: int,
    last: int,
    codes: Codes,
    sample: Indices,
    spans: Integers,
    features: Indices,
    found: Floats,
    terms: Floats,
    labels: Indices,
    weights: Floats,
    factors: Floats,
    mu: float,
    histograms: Floats,
) -> None:
    """For nodes `first` to `last`, find the best split on each feature that falls to this thread.

    The pairs of a node and a feature lie end to end, each as long as the node has rows, and a
    thread takes those that begin from `start` to `stop`. So few rows are fetched by two threads.

    A row of `histograms` holds one bin's N − P and then its P. They start and end as zeros. The
    rows after the group's are for running sums. A `mu` of 0 stands for votes, which need no P.
    """
    width, tried = terms.shape[1], features.shape[1]
    is_used, used = np.zeros(_GROUP * _STRIDE, np.uint8), np.empty(_STRIDE, np.uint32)
    places = np.empty(_GROUP, np.uint32)
    for node in range(first, last):
        members = sample[spans[node, 0] : spans[node, 1]]
        begin = spans[node, 0] * tried
        low = max(-((begin - start) // len(members)), 0)
        high = min(-((begin - stop) // len(members)), tried)
        for base in range(low, high, _GROUP):
            group = features[node, base : min(base + _GROUP, high)]
            for at in range(len(members)):
                if terms.size > _CACHED_TERMS and at + _AHEAD < len(members):
                    row = members[at + _AHEAD]
                    prefetch(codes, row)
                    prefetch(terms, row)
                    prefetch(labels, row)
                    prefetch(weights, row)
                    prefetch(factors, row)
                row = members[at]
                factor = factors[row]
                own, weight = width + labels[row], factor * weights[row]
                term = spread(factor) * load(terms, row, 0)
                for slot in range(len(group)):
                    place = np.uint32(slot * _STRIDE + int(codes[row, group[slot]]))
                    places[slot], is_used[place] = place, 1
                    if mu > 0:
                        histograms[place, np.uint32(own)] += weight
                    store(histograms, place, 0, load(histograms, place, 0) + term)
                for k in range(LANES, width, LANES):
                    term = spread(factor) * load(terms, row, k)
                    for slot in range(len(group)):
                        place = places[slot]
                        store(histograms, place, k, load(histograms, place, k) + term)

            for slot in range(len(group)):
                count, origin = 0, slot * _STRIDE
                for code in range(MISSING + 1):
                    used[np.uint32(count)] = code
                    count += int(is_used[np.uint32(origin + code)])
                _best_split(histograms, origin, used[:count], mu, found[node, base + slot])
                for at in range(count):
                    place = origin + used[at]
                    is_used[place] = 0
                    for k in range(0, 2 * width, LANES):
                        store(histograms, place, k, spread(0.0))


@kernel
def _best_split(histograms: Floats, origin: int, used: Indices, mu: float, best: Floats) -> None:
    """Try a cut after each bin in use, with missing values on the right and then on the left."""
    count, width, sums = len(used), (histograms.shape[1] - LANES) // 2, _GROUP * _STRIDE
    best[_GAIN] = -np.inf
    if count < 2:
        return
    has_missing = used[count - 1] == MISSING
    for turn in range(1 + has_missing):
        # Running sums of P − N and of P + N. The latter only grow, so no difference is negative.
        for k in range(0, width, LANES):
            slope = curvature = spread(0.0)
            for at in range(count):
                place = origin + used[at - turn]
                excess, P = load(histograms, place, k), load(histograms, place, width + k)
                slope, curvature = slope - excess, curvature + (excess + P + P)
                store(histograms, sums + at, k, slope)
                store(histograms, sums + at, width + k, curvature)

        # The last place puts every row on the left, which is worth what the node is unsplit.
        whole, chosen, most, worth = sums + count - 1, 0, -np.inf, 0.0
        for at in range(count):
            on_left = on_right = spread(0.0)
            for k in range(0, width, LANES):
                left = load(histograms, sums + at, k)
                right = load(histograms, whole, k) - left
                if mu > 0:
                    below = load(histograms, sums + at, width + k)
                    above = load(histograms, whole, width + k) - below + spread(mu)
                    below = below + spread(mu)
                    both = (left * left * above + right * right * below) / (below * above)
                    on_left = on_left + both
                else:
                    on_left, on_right = larger(on_left, left), larger(on_right, right)
            worth = total(on_left) if mu > 0 else largest(on_left) + largest(on_right)
            if worth > most and at < count - 1:
                chosen, most = at, worth

        if most - worth > best[_GAIN]:
            low, high = (used[chosen - turn] + turn) & 255, used[chosen + 1 - turn] + turn
            # Halfway through the empty bins, unless the split only sets missing values apart.
            cut = (low + high - 1) // 2
            if used[chosen - turn] == MISSING or used[chosen + 1 - turn] == MISSING:
                cut = 0 if turn else MISSING - 1
            best[_GAIN], best[_CUT] = most - worth, cut
            best[_TURN] = turn if has_missing else _UNDECIDED


@kernel
def _split_level(
    first: int,
    last: int,
    codes: Codes,
    sample: Indices,
    spans: Integers,
    features: Indices,
    found: Floats,
    spare: Indices,
    nodes: Indices,
    gains: Floats,
) -> int:
    """Split each node that gains by it, and pass its rows on. Returns the new number of nodes."""
    end = last
    for node in range(first, last):
        slot = -1
        for other in range(features.shape[1]):
            if found[node, other, _GAIN] > gains[node]:
                slot, gains[node] = other, found[node, other, _GAIN]
        if slot < 0:
            continue
        feature, cut = features[node, slot], int(found[node, slot, _CUT])
        turn = int(found[node, slot, _TURN] == 1)
        members = sample[spans[node, 0] : spans[node, 1]]
        lefts = rights = 0
        for at in range(len(members)):
            prefetch(codes, members[min(at + 4 * _AHEAD, len(members) - 1)])
            row = members[at]
            goes_right = (int(codes[row, feature]) + turn) & 255 > cut
            members[np.uint32(lefts)] = spare[np.uint32(rights)] = row
            lefts, rights = lefts + 1 - goes_right, rights + goes_right
        for at in range(rights):
            members[lefts + at] = spare[at]
        if found[node, slot, _TURN] == _UNDECIDED and lefts > rights:
            turn, cut = 1, cut + 1
        nodes[node, FEATURE], nodes[node, TURN] = feature, turn
        nodes[node, CUT], nodes[node, CHILD] = cut, end
        spans[end, 0], spans[end + 1, 1] = spans[node, 0], spans[node, 1]
        spans[end, 1] = spans[end + 1, 0] = spans[node, 0] + lefts
        end += 2
    return end


@kernel
def _close_leaves(nodes: Indices) -> None:
    leaves = 0
    for node in range(len(nodes)):
        if nodes[node, CHILD] == 0:
            nodes[node, CUT], nodes[node, CHILD], nodes[node, LEAF] = NEVER, node, leaves
            leaves += 1
