"""Which rows a tree's splits are chosen on, and which features each node tries."""

import numpy as np

from verifiedml.multiclass.trees.bins import Codes, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.numerics.arrays import Floats

# A sample saves no time on fewer rows than this.
_LEAST_SAMPLE = 256
# This share of the draws of a feature goes by its gains so far, and the rest is even. With even
# draws alone, most nodes would see only noise where few features matter.
_BY_GAINS = 0.5


class RowDraws:
    """Keeps each row with a chance in proportion to its weight, or for sure if it is heavy.

    A kept row's entry in `factors` is one over its chance, which keeps the sample's sums unbiased.
    """

    def __init__(self, rows: int, subsample: float | None, random: np.random.Generator) -> None:
        self._size = None
        if subsample is not None and rows > _LEAST_SAMPLE:
            self._size = max(float(subsample) * rows, _LEAST_SAMPLE)
        self._sample, self._random = np.empty(rows, np.uint32), random
        self.factors = np.empty(rows)

    def draw(self, weights: Floats) -> Indices:
        """The rows kept, in order. The next draw overwrites them."""
        heavy = 0.0 if self._size is None else weights.sum() / self._size
        if heavy == 0:
            self.factors[:] = 1
            return np.arange(len(weights), dtype=np.uint32)
        offset = int(self._random.random() * 2**32)
        return self._sample[: _sample(weights, heavy, offset, self._sample, self.factors)]


class FeatureDraws:
    """Draws `tried` of the features that vary. The grower adds each split's gain to `gains`."""

    def __init__(self, codes: Codes, tried: int | None, random: np.random.Generator) -> None:
        self._pool = np.flatnonzero(codes.min(axis=0) < codes.max(axis=0)).astype(np.uint32)
        self._random = random
        self.tried = min(int(tried or len(self._pool)), len(self._pool))
        self.gains = np.zeros(codes.shape[1])

    def draw(self, nodes: int) -> Indices:
        """A row of distinct features for each node."""
        if self.tried == len(self._pool):
            return np.tile(self._pool, (nodes, 1))
        gains, features = self.gains[self._pool], np.empty((nodes, self.tried), np.uint32)
        chances = _BY_GAINS * gains / (gains.sum() or 1.0) + (1 - _BY_GAINS) / len(gains)
        _choose(self._pool, chances.cumsum(), self._random.random((*features.shape, 2)), features)
        return features


@kernel
def _sample(weights: Floats, heavy: float, offset: int, sample: Indices, factors: Floats) -> int:
    """Systematic sampling: keep the rows at which the running sum of chances passes a whole number.

    The sum has 32 bits after the point.
    """
    due = offset
    for row in range(len(weights)):
        sample[np.uint32(due >> 32)] = row
        due += int(min(weights[row] / heavy, 1.0) * 2.0**32)
    for at in range(due >> 32):
        factors[sample[at]] = max(heavy / weights[sample[at]], 1.0)
    return due >> 32


@kernel
def _choose(pool: Indices, cumulative: Floats, uniforms: Floats, features: Indices) -> None:
    """Fill each row of `features` from the pool, by the cumulative chances and without repeats.

    Where a draw would repeat a feature, each of the others is equally likely to take its place.
    """
    order, places = np.arange(len(pool)), np.arange(len(pool))
    for node in range(len(features)):
        for slot in range(features.shape[1]):
            drawn, span, target = 0, len(pool), uniforms[node, slot, 0] * cumulative[-1]
            while span > 1:
                half = span >> 1
                drawn += half * int(cumulative[np.uint32(drawn + half - 1)] <= target)
                span -= half
            if places[drawn] < slot:
                drawn = order[slot + int(uniforms[node, slot, 1] * (len(pool) - slot))]
            other, place = order[slot], places[drawn]
            order[slot], order[place], places[drawn], places[other] = drawn, other, slot, place
            features[node, slot] = pool[drawn]
