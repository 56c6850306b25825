"""The search of one level of a tree: each node's histograms, and the best split of each."""

from typing import NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import MISSING, Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.lanes import (
    LANES,
    WORD,
    load,
    lowest_bit,
    prefetch,
    spread,
    store,
    take_flags,
)
from verifiedml.multiclass.trees.rows import Rows, zero_sums
from verifiedml.multiclass.trees.splits import split_categories, split_numbers
from verifiedml.numerics.arrays import Floats, Integers, Mask

# One pass over a node's rows fills the histograms of this many features.
_GROUP = 8
# Rows of one histogram. Not a power of two, or all would compete for the same places in the cache.
_STRIDE = 263
# Past this many rows, a node's lie scattered outside the cache, and are asked for early.
_CACHED_ROWS, _AHEAD = 1 << 14, 16


class Candidates(NamedTuple):
    """For each node of a level, the features that it tries, and the best split on each."""

    features: Indices
    gains: Floats
    sides: Indices
    is_categorical: Mask
    classes: int


class Scratch(NamedTuple):
    """One thread's room to work. `histograms` and `is_used` are zeros between searches."""

    histograms: Floats
    is_used: Codes
    used: Indices
    sums: Floats
    keys: Floats


def scratch_for(rows: Rows) -> Scratch:
    return Scratch(
        zero_sums(_GROUP * _STRIDE, rows),
        np.zeros(_GROUP * _STRIDE, np.uint8),
        np.empty(_STRIDE, np.uint32),
        zero_sums(_STRIDE, rows),
        np.empty(_STRIDE),
    )


@kernel
def search_level(
    start: int,
    stop: int,
    rows: Rows,
    order: Indices,
    spans: Integers,
    mu: float,
    found: Candidates,
    scratch: Scratch,
) -> None:
    """Find each node's best split on each feature that falls to this thread.

    A node's rows are a span of `order`. The pairs of a node and a feature lie end to end, each as
    long as the node has rows, and a thread takes those whose middle lies from `start` to `stop`.
    So few rows are fetched by two threads.
    """
    tried = found.features.shape[1]
    for node in range(len(spans)):
        members = order[spans[node, 0] : spans[node, 1]]
        middle = spans[node, 0] * tried + len(members) // 2
        low = max(-((middle - start) // len(members)), 0)
        high = min(-((middle - stop) // len(members)), tried)
        for base in range(low, high, _GROUP):
            group = found.features[node, base : min(base + _GROUP, high)]
            _fill(rows, members, group, scratch)
            for slot in range(len(group)):
                histogram = scratch.histograms[slot * _STRIDE :]
                used = scratch.used[: _list_used(scratch.is_used[slot * _STRIDE :], scratch.used)]
                sides, sums = found.sides[node, base + slot], scratch.sums
                if len(used) < 2:
                    gain = 0.0
                elif found.is_categorical[group[slot]]:
                    classes, keys = found.classes, scratch.keys
                    gain = split_categories(histogram, used, mu, sums, sides, classes, keys)
                else:
                    gain = split_numbers(histogram, used, mu, sums, sides)
                found.gains[node, base + slot] = gain
                _clear(histogram, used)


@kernel
def _fill(rows: Rows, members: Indices, group: Indices, scratch: Scratch) -> None:
    """A loop over the group has a fixed length and a break, so that the compiler unrolls it."""
    codes, labels, weights, terms = rows
    histograms, is_used, width = scratch.histograms, scratch.is_used, terms.shape[1]
    last = np.uint32(len(members) - 1)
    for at in range(np.uint32(len(members))):
        if len(codes) > _CACHED_ROWS:
            row = members[min(np.uint32(at + _AHEAD), last)]
            prefetch(codes, row)
            prefetch(labels, row)
            prefetch(weights, row)
            prefetch(terms, row)
        row = members[at]
        own, weight = np.uint32(width + labels[row]), weights[row]
        if width == 0:
            for slot in range(_GROUP):
                if slot == len(group):
                    break
                place = np.uint32(slot * _STRIDE + int(codes[row, group[slot]]))
                is_used[place] = 1
                histograms[place, own] += weight
            continue
        term = load(terms, row, 0)
        for slot in range(_GROUP):
            if slot == len(group):
                break
            place = np.uint32(slot * _STRIDE + int(codes[row, group[slot]]))
            is_used[place] = 1
            histograms[place, own] += weight
            store(histograms, place, 0, load(histograms, place, 0) + term)
        for k in range(LANES, width, LANES):
            term = load(terms, row, k)
            for slot in range(_GROUP):
                if slot == len(group):
                    break
                place = np.uint32(slot * _STRIDE + int(codes[row, group[slot]]))
                store(histograms, place, k, load(histograms, place, k) + term)


@kernel
def _list_used(is_used: Codes, used: Indices) -> int:
    """List the bins that are flagged, and clear their flags. Returns how many they are."""
    count = 0
    for first in range(0, MISSING + 1, WORD):
        bits = take_flags(is_used, first)
        while bits:
            used[np.uint32(count)] = first + lowest_bit(bits)
            count, bits = count + 1, bits & (bits - 1)
    return count


@kernel
def _clear(histogram: Floats, used: Indices) -> None:
    if histogram.shape[1] == 2:
        for code in used:
            histogram[code, 0] = histogram[code, 1] = 0.0
        return
    for k in range(0, histogram.shape[1], LANES):
        for code in used:
            store(histogram, code, k, spread(0.0))
