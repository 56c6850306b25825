"""An estimator's objective and data, restated as a `Learner`'s."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner
from verifiedml.linear.losses import Loss, LossName
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats, is_sparse
from verifiedml.numerics.exact import unrounded


@dataclass(frozen=True, eq=False)
class Training:
    """The arguments of the estimator's `fit`, as the caller gave them."""

    X: Numbers = None
    y: Numbers = None
    sample_weight: Numbers = None
    offset: Numbers = None


@dataclass(frozen=True, eq=False)
class Objective:
    """A `Learner`'s arguments, and what else an estimator may have.

    Attributes:
        intercept_scaling: if set, b over this number is penalised like a weight.
        held_fixed: what the estimator also fits, but the certificate takes as given.
    """

    loss: LossName | Loss
    lam: Fraction = Fraction(0)
    l1: Numbers = 0
    intercept: bool = True
    penalty: Numbers = None
    lower: Numbers = None
    upper: Numbers = None
    intercept_scaling: Fraction | None = None
    held_fixed: str = ""

    @classmethod
    def elastic_net(
        cls,
        loss: LossName | Loss,
        strength: Fraction,
        l1_ratio: Fraction,
        *,
        positive: bool = False,
    ) -> Objective:
        """With the penalty strength·(ρ‖w‖₁ + ½(1 − ρ)‖w‖²)."""
        lower = 0 if positive else None
        return cls(loss, strength * (1 - l1_ratio), strength * l1_ratio, lower=lower)

    def learner(self) -> Learner:
        """It leaves out `intercept_scaling`."""
        bounds = None if self.lower is None and self.upper is None else (self.lower, self.upper)
        return Learner(
            self.loss,
            self.lam,
            intercept=self.intercept,
            penalty=self.penalty,
            l1=self.l1,
            bounds=bounds,
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """One problem that an estimator solved, with its answer.

    Attributes:
        added_columns: how many of X's last columns stand for an offset or a penalised intercept.
        copies: how many times the caller's rows are repeated.
        has_reference_class: whether the first row of a multinomial w is not the model's, and is 0.
    """

    objective: Objective
    X: Numbers
    y: Numbers
    weights: Floats
    w: Floats
    b: Numbers
    added_columns: int = 0
    copies: int = 1
    has_reference_class: bool = False

    def with_offset(self, offset: Numbers) -> Fit:
        """An offset is a column whose weight is held at 1."""
        if offset is None:
            return self
        column = finite_floats(offset, "offset", 0, 1)
        if column.ndim and len(column) != len(self.weights):
            raise InvalidInput(f"y has {len(self.weights)} rows, but offset has {len(column)}")
        return self._with_column(column, weight=1.0, penalty=0, l1=0, lower=1.0, upper=1.0)

    def with_intercept_as_weight(self) -> Fit:
        """A penalised intercept is the weight of a column of ones."""
        scaling = self.objective.intercept_scaling
        if scaling is None:
            return self
        without = replace(self, objective=replace(self.objective, intercept=False), b=0.0)
        return without._with_column(
            1.0, self.b, penalty=scaling**-2, l1=self.objective.l1 / scaling
        )

    def with_proportions_split(self) -> Fit:
        """A binomial row with a share y of successes is a success and a failure, weighted."""
        if self.objective.loss != "logistic":
            return self
        y = finite_floats(self.y, "y", 1)
        if ((y < 0) | (y > 1)).any():
            raise InvalidInput("a binomial model needs every y from 0 to 1")
        if np.isin(y, (0, 1)).all():
            return self
        weights = np.concatenate([self.weights * y, self.weights * (1 - y)])
        X, labels = _joined([[self.X], [self.X]]), np.repeat([1.0, -1.0], len(y))
        return replace(self, X=X, y=labels, weights=weights, copies=2)

    def _with_column(
        self,
        column: Floats | float,
        weight: float,
        penalty: Numbers,
        l1: Numbers,
        lower: float = -np.inf,
        upper: float = np.inf,
    ) -> Fit:
        old, features = self.objective, len(self.w)

        def extended(values: Numbers, default: float, last: Numbers) -> Numbers:
            each = default if values is None else values
            if not np.ndim(each) and each == last:
                return values
            return [*np.broadcast_to(each, features), last]

        if np.ndim(old.penalty) == 2:
            penalty = _joined(
                [[old.penalty, np.zeros((features, 1))], [np.zeros((1, features)), [[penalty]]]]
            )
        else:
            penalty = extended(old.penalty, 1, penalty)
        objective = replace(
            old,
            penalty=penalty,
            l1=extended(old.l1, 0, l1),
            lower=extended(old.lower, -np.inf, lower),
            upper=extended(old.upper, np.inf, upper),
        )
        X = _joined([[self.X, np.full(len(self.weights), column)[:, None]]])
        w = np.append(self.w, weight)
        return replace(self, objective=objective, X=X, w=w, added_columns=self.added_columns + 1)


def _joined(blocks: list[list[Numbers]]) -> Numbers:
    """A block matrix, which is sparse if its first block is. No number is rounded."""
    if is_sparse(blocks[0][0]):
        from scipy.sparse import block_array, csr_array

        return block_array([[csr_array(block) for block in row] for row in blocks], format="csr")
    return np.block([[_exactly(block) for block in row] for row in blocks])


def _exactly(matrix: Numbers) -> Numbers:
    rounded = finite_floats(matrix, "X", 2)
    return rounded if unrounded(matrix, rounded, "X") is None else np.asarray(matrix, dtype=object)
