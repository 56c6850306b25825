"""An instance with its certified optimum, and the errors of an answer to it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance, Reply
from verifiedml.auditing.minimisation import Minimisation, Optimum
from verifiedml.auditing.tolerances import (
    DEFAULT_TOLERANCE,
    LOOSE_TOLERANCE,
    UNLIMITED,
    Allowance,
    allowance,
)
from verifiedml.errors import InvalidInput
from verifiedml.linear.checker import Hint
from verifiedml.numerics.arrays import Floats, Matrix


@dataclass(frozen=True, eq=False)
class Case:
    """`X`, `y`, `lam` and `sample_weight` for a solver, and the `w` and `b` that it should find."""

    contract: Contract
    instance: Instance
    tolerance: float
    task: Minimisation
    optimum: Optimum
    allowance: Allowance

    @classmethod
    def of(
        cls, contract: Contract, instance: Instance, tolerance: float, hint: Hint | None = None
    ) -> Case | None:
        """None if the instance cannot tell a right answer from a wrong one."""
        if not instance.X.size:
            return None
        task = contract.minimisation(instance)
        classes = max([2, *task.shape[:-1]])
        if contract.is_classifier and len(np.unique(task.y[task.weights > 0])) < classes:
            return None
        if not (task.weights @ task.X**2).any():
            return None
        if task.intercept and not task.b_penalty and not np.ptp(task.y[task.weights > 0]):
            return None  # b fits every row, so no error has a size to be relative to
        try:
            judged = _optimum_and_allowance(task, instance, tolerance, hint)
        except InvalidInput:  # shrinking has rounded a label out of the loss's domain
            return None
        return judged and cls(contract, instance, tolerance, task, *judged)

    def for_task(self, task: Minimisation) -> Case | None:
        """The case of a solver that is to minimise something else."""
        judged = _optimum_and_allowance(task, self.instance, self.tolerance)
        return judged and Case(self.contract, self.instance, self.tolerance, task, *judged)

    def changed(self, instance: Instance) -> Case | None:
        """The case of another instance, on the same terms."""
        if self.task.shape[:-1] > (2,) and instance.y.max(initial=0) < 2:
            return None  # a solver of several classes may treat two in another way
        return Case.of(self.contract, instance.representable(), self.tolerance)

    def at_default_settings(self) -> Case:
        """For a solver that stops where it does by default."""
        tolerance = max(self.tolerance, LOOSE_TOLERANCE)
        allowed = allowance(self.task, self.optimum, tolerance, float32=self.instance.float32)
        return replace(
            self,
            instance=replace(self.instance, effort="default"),
            tolerance=tolerance,
            allowance=allowed or self.allowance,
        )

    @property
    def X(self) -> Matrix:
        """A fresh copy, sparse or float32 in the families that are."""
        X: Matrix = self.instance.arrays()[0]
        return X

    @property
    def y(self) -> Floats:
        """A fresh copy of the labels."""
        y: Floats = self.instance.arrays()[1]
        return y

    @property
    def sample_weight(self) -> Floats | None:
        """A fresh copy, or None in a family without weights."""
        weights: Floats | None = self.instance.arrays()[2]
        return weights

    @property
    def lam(self) -> float:
        """The solver's parameter: λ, or C if that was declared."""
        return self.instance.lam

    @property
    def w(self) -> Floats:
        """Optimal coefficients."""
        return self.optimum.w.copy()

    @property
    def b(self) -> Any:
        """The optimal intercept, or the middle of an interval of them."""
        return self.optimum.b

    @cached_property
    def value(self) -> float:
        """The least value of the objective, in this library's scaling."""
        return self.task.value(self.optimum.w, self.b)

    @np.errstate(all="ignore")
    def errors(self, w: Floats, b: Any) -> Floats:
        """Lower bounds on the relative errors in w, in b and in the objective."""
        excess = self.task.value(w, b) - self.value
        distances = self.optimum.distances(w, b) - self.optimum.radius
        if not self.allowance.locates_w or (self.allowance.flat and excess < self.allowance.flat):
            # It may be near another minimiser, but no minimiser is out of bounds.
            distances = np.array([np.linalg.norm(w - np.clip(w, *self.task.bounds)), 0.0])
            distances[1] = 0.0 if self.task.intercept else np.linalg.norm(b)
        errors = np.append(distances, excess) / self.allowance.sizes
        return np.asarray(np.fmax(np.fmin(errors, UNLIMITED), 0.0))

    @property
    def tolerances(self) -> Floats:
        """For the three `errors`."""
        relative = self.allowance.relative
        return np.where(relative < UNLIMITED, relative, self.tolerance)

    def accepts(self, w: Any, b: Any = None) -> bool:
        """Whether (w, b) is an answer within the tolerance."""
        reply = Reply.of(w, b, self.task.shape)
        return reply.w is not None and bool(
            (self.errors(reply.w, reply.b) <= self.tolerances).all()
        )

    def __repr__(self) -> str:
        return f"Case({self.instance}, w={self.w}, b={self.b})"


def _optimum_and_allowance(
    task: Minimisation, instance: Instance, tolerance: float, hint: Hint | None = None
) -> tuple[Optimum, Allowance] | None:
    optimum = task.optimum(min(tolerance, DEFAULT_TOLERANCE) / 1e3, hint)
    allowed = optimum and allowance(task, optimum, tolerance, float32=instance.float32)
    return (optimum, allowed) if optimum and allowed else None
