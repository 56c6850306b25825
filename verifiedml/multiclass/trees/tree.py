"""Grown trees, and the way of a row down them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from verifiedml.multiclass.boosting import Round
from verifiedml.multiclass.trees.bins import Bins, Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel, writable
from verifiedml.multiclass.trees.lanes import LANES, aligned_zeros, load, store
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, Integers, Numbers, floats

# The columns of a table of nodes. A row goes on to node CHILD, or to the one after it if
# (code of FEATURE + TURN) mod 256 > CUT. So a TURN of 1 sends missing values left. A leaf is
# its own CHILD, with a CUT that no code exceeds, and LEAF numbers the leaves.
FEATURE, TURN, CUT, CHILD, LEAF = range(5)
NEVER = 255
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

    `starts[t]` holds the first node, the first leaf and the depth of tree t.
    """

    nodes: Indices
    scores: Floats
    starts: Integers
    classes: int

    @classmethod
    def of(cls, rounds: Sequence[Round]) -> "Forest":
        """Pack one or more rounds of `tree_rounds`."""
        trees = [cast(Tree, update.predictor) for update in rounds]
        sizes = np.array([(len(tree.shape.nodes), tree.shape.leaves) for tree in trees])
        firsts, classes = sizes.cumsum(axis=0) - sizes, trees[0].scores.shape[1]
        scores = aligned_zeros(sizes[:, 1].sum(), classes)
        for tree, update, first in zip(trees, rounds, firsts[:, 1], strict=True):
            scores[first : first + len(tree.scores), :classes] = update.step * tree.scores
        scores[:, :classes] -= scores[:, :classes].mean(axis=1, keepdims=True)
        nodes = np.concatenate([tree.shape.nodes for tree in trees])
        starts = np.column_stack([firsts, [tree.shape.depth for tree in trees]])
        return cls(nodes, scores, starts, classes)

    def __call__(self, codes: Codes, team: Team) -> Floats:
        """⟨f, yᵏ⟩ for each row of codes and each class."""
        return next(self.staged(codes, team, len(self.starts)))

    def staged(self, codes: Codes, team: Team, length: int) -> Iterator[Floats]:
        """The scores after every `length` trees. Each array is overwritten by the next."""
        nodes, values, starts = writable(self.nodes), writable(self.scores), writable(self.starts)
        scores = aligned_zeros(len(codes), self.classes)
        work = len(codes) * length * (4 + scores.shape[1] // LANES)
        for first in range(0, len(starts), length):
            trees = starts[first : first + length]
            team.share(_add_scores, len(codes), work, codes, nodes, values, trees, scores)
            yield scores[:, : self.classes]


@kernel
def find_leaves(codes: Codes, nodes: Indices, depth: int, leaves: Indices) -> None:
    for start in range(0, len(codes), BLOCK):
        block, places = codes[start : start + BLOCK], leaves[start : start + BLOCK]
        for row in range(len(block)):
            places[row] = 0
        for _ in range(depth):
            for row in range(len(block)):
                node = places[row]
                code = (block[row, nodes[node, FEATURE]] + nodes[node, TURN]) & 255
                places[row] = nodes[node, CHILD] + (code > nodes[node, CUT])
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
    scores: Floats,
) -> None:
    leaves = np.empty(BLOCK, np.uint32)
    for first in range(start, stop, BLOCK):
        block = codes[first : min(first + BLOCK, stop)]
        for tree in range(len(starts)):
            find_leaves(block, nodes[starts[tree, 0] :], starts[tree, 2], leaves)
            first_leaf = starts[tree, 1]
            for k in range(0, scores.shape[1], LANES):
                for at in range(len(block)):
                    value = load(values, first_leaf + leaves[at], k)
                    store(scores, first + at, k, load(scores, first + at, k) + value)
