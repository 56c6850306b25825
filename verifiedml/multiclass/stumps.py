"""Decision stumps, found by exhaustive search."""

from dataclasses import dataclass

import numpy as np

from verifiedml.numerics.arrays import Floats, Numbers, finite_floats


@dataclass(frozen=True, eq=False)
class Stump:
    """`left` where x[feature] ≤ threshold, and `right` elsewhere."""

    feature: int
    threshold: float
    left: Floats
    right: Floats

    def __call__(self, X: Floats) -> Floats:
        goes_right = X[:, self.feature] > self.threshold
        return np.array([self.left, self.right]).take(goes_right, axis=0)


class StumpSearch:
    """A weak learner: the stump on X, with leaves from `leaves`, that maximises Σᵢ ⟨g(xᵢ), wᵢ⟩.

    The leaves are numbers or vectors, to match the weights. Sorting is done once, here.
    """

    def __init__(self, X: Numbers, leaves: Numbers) -> None:
        X, self._leaves = finite_floats(X, "X", 2), finite_floats(leaves, "leaves", 1, 2)
        self._orders = np.argsort(X.T, axis=1)
        columns = np.take_along_axis(X.T, self._orders, axis=1)
        # The last place puts every row on the left, which gives the constant stumps.
        self._splits = [np.flatnonzero(np.append(x[1:] > x[:-1], True)) for x in columns]
        self._thresholds = np.full(columns.shape, np.inf)
        self._thresholds[:, :-1] = between(columns[:, :-1], columns[:, 1:])

    def __call__(self, weights: Floats) -> Stump:
        leaves = self._leaves
        gains = leaves.reshape(len(leaves), -1) @ weights.reshape(len(weights), -1).T
        total = gains.sum(axis=1, keepdims=True)
        best_gain, best = -np.inf, (0, 0, 0, 0)
        for feature, (order, splits) in enumerate(zip(self._orders, self._splits, strict=True)):
            left = gains.take(order, axis=1).cumsum(axis=1).take(splits, axis=1)
            right = total - left
            gain = left.max(axis=0) + right.max(axis=0)
            at = gain.argmax()
            if gain[at] > best_gain:
                best_gain = gain[at]
                best = feature, splits[at], left[:, at].argmax(), right[:, at].argmax()
        feature, split, left_leaf, right_leaf = best
        threshold = float(self._thresholds[feature, split])
        return Stump(feature, threshold, leaves[left_leaf], leaves[right_leaf])


@np.errstate(invalid="ignore")
def between(low: Floats, high: Floats) -> Floats:
    """Thresholds t with low ≤ t < high, halfway where there is room."""
    middle = low / 2 + high / 2
    # Between neighbouring doubles the middle rounds to one of them.
    return np.where((low <= middle) & (middle < high), middle, low)
