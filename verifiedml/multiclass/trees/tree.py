"""Grown trees, and the way of a row down them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from verifiedml.multiclass.boosting import Round
from verifiedml.multiclass.trees.bins import MISSING, Bins, Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel, writable
from verifiedml.multiclass.trees.lanes import LANES, WORD, aligned_zeros, load, store
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, Integers, Numbers, floats

# The columns of a table of nodes. From RIGHTS on, a node has a bit for each code. A row goes on to
# node CHILD, or to the one after it if the bit for its code of FEATURE is set. A leaf is its own
# CHILD, with no bit set, and LEAF numbers the leaves.
FEATURE, CHILD, LEAF, RIGHTS = range(4)
WORDS = (MISSING + 1) // WORD
# Rows go down a level together, which keeps the processor busy while each waits for its node.
BLOCK = 256


@dataclass(frozen=True, eq=False)
class Shape:
    """A tree's splits. `gains` is what each node's split adds to the worth of the leaves."""

    nodes: Indices
    depth: int
    gains: Floats

    @property
    def leaves(self) -> int:
        return (len(self.nodes) + 1) // 2


@dataclass(frozen=True, eq=False)
class Tree:
    """A weak predictor g. `scores[leaf, k]` is ⟨g, yᵏ⟩, up to a constant for each leaf.

    `readout` takes scores to g: a matrix, or for CD-MCBoost the column of one coordinate.
    """

    bins: Bins
    shape: Shape
    scores: Floats
    readout: Floats

    def __call__(self, X: Numbers) -> Floats:
        """g on each row of X."""
        return (self.scores @ self.readout)[self.leaves(X)]

    def leaves(self, X: Numbers) -> Indices:
        """The leaf that each row of X ends in."""
        codes = self.bins.encode(floats(X, "X", 2), Team())
        leaves = np.empty(len(codes), np.uint32)
        find_leaves(codes, self.shape.nodes, self.shape.depth, leaves)
        return leaves


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees times their steps, packed for prediction.

    `starts[t]` holds the first node, the first leaf and the depth of tree t. A leaf's scores sum
    to 0, so for two classes only the second is kept.
    """

    nodes: Indices
    scores: Floats
    starts: Integers
    classes: int

    @classmethod
    def of(cls, rounds: Sequence[Round]) -> "Forest":
        """Pack one or more rounds of `tree_rounds`."""
        trees: list[Any] = [update.predictor for update in rounds]
        sizes = np.array([(len(t.shape.nodes), len(t.scores), t.shape.depth) for t in trees])
        starts, classes = sizes.cumsum(axis=0) - sizes, trees[0].scores.shape[1]
        starts[:, 2] = sizes[:, 2]
        scores = aligned_zeros(sizes[:, 1].sum(), classes)
        values = np.concatenate([tree.scores for tree in trees], out=scores[:, :classes])
        values *= np.repeat([update.step for update in rounds], sizes[:, 1])[:, None]
        values -= np.einsum("lk->l", values)[:, None] / classes
        nodes = np.concatenate([tree.shape.nodes for tree in trees])
        return cls(nodes, scores[:, 1:2].copy() if classes == 2 else scores, starts, classes)

    def __call__(self, codes: Codes, team: Team) -> Floats:
        """⟨f, yᵏ⟩ for each row of codes and each class."""
        return next(self.staged(codes, team, len(self.starts)))

    def staged(self, codes: Codes, team: Team, length: int) -> Iterator[Floats]:
        """The scores after every `length` trees. Each array may be overwritten by the next."""
        nodes, values, starts = writable(self.nodes), writable(self.scores), writable(self.starts)
        is_pair, leaves = self.classes == 2, np.empty(len(codes), np.uint32)
        scores = np.zeros((len(codes), 1)) if is_pair else aligned_zeros(len(codes), self.classes)
        work = len(codes) * length * (4 + scores.shape[1] // LANES)
        for first in range(0, len(starts), length):
            trees = starts[first : first + length]
            team.share(_add_scores, len(codes), work, codes, nodes, values, trees, leaves, scores)
            yield np.hstack([-scores, scores]) if is_pair else scores[:, : self.classes]


@kernel
def find_leaves(codes: Codes, nodes: Indices, depth: int, leaves: Indices) -> None:
    for start in range(0, len(codes), BLOCK):
        block, places = codes[start : start + BLOCK], leaves[start : start + BLOCK]
        for row in range(len(block)):
            places[row] = 0
        for _ in range(depth):
            for row in range(len(block)):
                node = places[row]
                code = block[row, nodes[node, FEATURE]]
                word = nodes[node, np.uint32(RIGHTS + code // WORD)]
                places[row] = nodes[node, CHILD] + ((word >> (code % WORD)) & 1)
        for row in range(len(block)):
            places[row] = nodes[places[row], LEAF]


@kernel
def _add_scores(
    start: int,
    stop: int,
    codes: Codes,
    nodes: Indices,
    values: Floats,
    starts: Integers,
    leaves: Indices,
    scores: Floats,
) -> None:
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        places, sums = leaves[first:last], scores[first:last]
        for tree in range(len(starts)):
            find_leaves(codes[first:last], nodes[starts[tree, 0] :], starts[tree, 2], places)
            own = values[starts[tree, 1] :]
            if scores.shape[1] == 1:
                for at in range(len(places)):
                    sums[at, 0] += own[places[at], 0]
                continue
            for k in range(0, scores.shape[1], LANES):
                for at in range(len(places)):
                    store(sums, at, k, load(sums, at, k) + load(own, places[at], k))
