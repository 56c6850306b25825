"""Features less their means, which an intercept absorbs and which would spoil the conditioning."""

from dataclasses import dataclass

import numpy as np

from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Matrix, is_sparse


@dataclass(frozen=True, eq=False)
class Centred:
    """X − mean. In its coordinates the intercept is b + meanᵀw."""

    X: Matrix
    mean: Floats

    @classmethod
    def of(cls, problem: Problem) -> "Centred":
        """Copies the data only if it is dense and some column lies far from zero."""
        X, weights = problem.X, problem.weights
        if problem.learner.intercept and len(weights) and not is_sparse(X):
            mean = (weights / weights.sum()) @ X
            if (4 * np.abs(mean) > Point(problem.design.scale).w).any():
                return cls(X - mean, mean)
        return cls(X, np.zeros(X.shape[1]))

    def point(self, centred_point: Floats) -> Floats:
        """A point or step in the original coordinates."""
        point = Point(centred_point)
        return stack(point.w, point.b - point.w @ self.mean)

    def row_sum(self, original_sum: Floats) -> Floats:
        """A sum Σ aᵢ·(xᵢ, 1) in the centred coordinates."""
        total = Point(original_sum)
        return stack(total.w - self.mean * total.b[..., None], total.b)
