"""The problem in some of its weights, with the others held where they are."""

from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.linear.penalties.quadratic import QuadraticPenalty
from verifiedml.linear.point import stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Integers, Matrix, dense
from verifiedml.numerics.balls import Ball


@dataclass(frozen=True, eq=False)
class Face:
    """`problem` has only these `columns`, of `features`. It serves only to solve for steps."""

    problem: Problem
    columns: Integers
    features: int

    @classmethod
    def of(cls, problem: Problem, X: Matrix, columns: Integers) -> "Face":
        """`X` is the problem's own, perhaps centred."""
        A, features = problem.penalty.A, X.shape[1]
        if len(columns) == features:
            whole = problem if X is problem.X else replace(problem, X=X, exact_X=None)
            return cls(whole, columns, features)
        if A.is_full and len(columns):
            X, part = X[:, columns], dense(A.ball.mid[columns][:, columns])
        else:
            X, part = X[:, columns], np.full(features, 1.0 if A.is_full else A.entries)[columns]
        is_singular = bool(A.nullity and (A.is_full or not part.all()))
        penalty = _unchecked(problem.penalty.lam * part, is_singular)
        return cls(replace(problem, X=X, exact_X=None, given_penalty=penalty), columns, features)

    def part(self, stacked: Floats) -> Floats:
        """Its entries of a point or a gradient."""
        return stack(stacked[self.columns], stacked[-1])

    def whole(self, step: Floats) -> Floats:
        """Its step as one of the whole problem."""
        whole = np.zeros(self.features + 1)
        whole[self.columns], whole[-1] = step[:-1], step[-1]
        return whole


def stiffened(problem: Problem, curvatures: Floats) -> Problem:
    """The problem with these added to the diagonal of λA."""
    A, lam = problem.penalty.A, problem.penalty.lam
    matrix = lam * A.entries + (np.diag(curvatures) if A.is_full else curvatures)
    return replace(
        problem, given_penalty=_unchecked(matrix, bool(A.nullity and not curvatures.all()))
    )


def _unchecked(matrix: Floats, is_singular: bool) -> QuadraticPenalty:
    return QuadraticPenalty(_EstimatedMatrix(matrix, is_singular), 1.0, fmpq(1))


class _EstimatedMatrix(PenaltyMatrix):
    """Nothing about it is proven, so no checker may see it."""

    def __init__(self, matrix: Floats, is_singular: bool) -> None:
        self.ball, self.size, self.nullity = Ball(matrix), len(matrix), int(is_singular)
        self.is_full, self.is_sparse = matrix.ndim == 2, False
