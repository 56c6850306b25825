"""The model that a teacher wants learnt, in exact arithmetic."""

from __future__ import annotations

from dataclasses import dataclass

from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner, require_learner
from verifiedml.numerics.arrays import Numbers, first_row
from verifiedml.numerics.exact import Rationals, Real, rationals

TEACHABLE_LOSSES = ("ridge", "svm", "logistic")


def require_theory(learner: Learner) -> None:
    """Refuse a learner that the theorems do not cover. All of this package relies on that."""
    require_learner(learner)
    if learner.loss not in TEACHABLE_LOSSES:
        raise InvalidInput(
            f"teaching has no theory for the loss {learner.loss}; "
            f"it takes {', '.join(TEACHABLE_LOSSES)}"
        )
    if learner.separable or not learner.exact_lam:
        raise InvalidInput("teaching needs lam > 0, and has no theory for l1 or bounds")


@dataclass(frozen=True, eq=False)
class Target:
    """(w*, b*) for one learner, with Aw* and ‖w*‖²_A = w*ᵀAw*."""

    learner: Learner
    w: Rationals
    b: fmpq
    Aw: Rationals
    squared_norm: fmpq

    @classmethod
    def of(cls, learner: Learner, w: Numbers, b: Real | None) -> Target:
        """Check a caller's target. A lone number is a w with one entry."""
        require_theory(learner)
        exact = rationals(first_row(w), "w", 0, 1).ravel()
        if not len(exact):
            raise InvalidInput("w has no entries")
        learner.A.require_size(len(exact), f"w has {len(exact)} entries")
        Aw = learner.A.times_exactly(exact)
        return cls(learner, exact, learner.exact_intercept(b), Aw, exact @ Aw)

    @property
    def strength(self) -> fmpq:
        """Λ = λ‖w*‖²_A, which sets the size of every teaching set."""
        return self.learner.exact_lam * self.squared_norm

    def scaled(self, factor: fmpq) -> Target:
        """The target with the same decision boundary and `factor` times the coefficients."""
        return Target(
            self.learner,
            self.w * factor,
            self.b * factor,
            self.Aw * factor,
            self.squared_norm * factor**2,
        )

    def require_definite(self, what: str) -> None:
        """Refuse a singular A."""
        if self.learner.A.nullity:
            raise InvalidInput(
                f"{what} needs a positive definite penalty, but this one is singular; "
                "rank_bound holds for any penalty"
            )

    def require_nonzero(self, what: str) -> None:
        """Refuse a singular A and w* = 0."""
        self.require_definite(what)
        if self.squared_norm == 0:
            raise InvalidInput(f"{what} needs a nonzero w")
