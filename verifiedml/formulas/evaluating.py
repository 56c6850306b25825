"""The refuter's evaluator, with cvxpy for optima, and quicker on long arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from flint import arb

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.budget import Budget, Exhausted
from verifiedml.derivations.refuter.evaluation import Evaluator
from verifiedml.derivations.refuter.indices import Indices, locate, span
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Indeterminate
from verifiedml.derivations.refuter.structure import term_mentions
from verifiedml.errors import TooLarge
from verifiedml.formulas.points import FormulaPoint, exact

if TYPE_CHECKING:
    from verifiedml.reference import Optimum

T = TypeVar("T")

MAX_OPERATIONS = 30_000_000
# The solver's error is an estimate.
SOLVER_SAFETY = 8


class FormulaEvaluator(Evaluator):
    """An optimum over real variables is a ball around cvxpy's value, and is not rigorous."""

    def __init__(self, point: FormulaPoint) -> None:
        super().__init__(point.values, Budget(MAX_OPERATIONS))
        self.point = point

    def value(self, term: t.Term, indices: Indices) -> Entries:
        special = _SPECIAL.get(type(term))
        try:
            return (special and special(self, term, indices)) or super().value(term, indices)
        except Exhausted:
            raise TooLarge(
                f"the formula takes more than {MAX_OPERATIONS:,} operations at these sizes"
            ) from None

    def solve(self, problem: t.Optimum, indices: Indices) -> Optimum:
        """Raises `Inconclusive` if cvxpy cannot."""
        from verifiedml.formulas.programs import solve  # cvxpy takes a second to import

        return solve(problem, indices, {**self._values, **self._overrides}, self._budget)

    def _optimum(self, term: t.Optimum, indices: Indices) -> Entries:
        if self._depth:
            raise Indeterminate  # cvxpy does not differentiate an optimum.
        found = self.solve(term, indices)
        return [arb(found.value, SOLVER_SAFETY * found.error)]

    def _optimisers(self, term: t.Optimisers, indices: Indices) -> Entries | None:
        if not isinstance(term.problem, t.Optimum):
            return None
        return exact(self.solve(term.problem, indices).point)

    def _tabulated(self, term: t.Reduction, indices: Indices) -> Entries | None:
        """A function of each entry is written as Σᵢ eᵢ·fᵢ, which would take cubic time."""
        match term:
            case t.Reduction(_, "sum", t.Binder(i, ()), t.Binary(_, "*", t.Entry() as unit, entry)):
                whole = t.Range(t.ONE, unit.matrix.shape[0])
                if (
                    isinstance(unit.matrix, t.Identity)
                    and i.range == whole
                    and {unit.row, unit.column} == {None, t.Index(i)}
                    and (unit.row is None or entry.shape == t.SCALAR)
                ):
                    choices = ({**indices, i: value} for value in span(whole, indices))
                    return [x for choice in choices for x in self.value(entry, choice)]
        return None

    @cached_property
    def _matrices(self) -> dict[int, tuple[list[t.IndexVariable], object, object, Entries]]:
        """By `id`, the indices that a matrix depends on, and its latest value with its setting."""
        return {}

    def _entry_of_formula(self, term: t.Entry, indices: Indices) -> Entries | None:
        """The (Ax)ᵢ of a sum over i, with Ax computed once."""
        matrix = term.matrix
        if isinstance(matrix, t.Variable) or term.row is None or term.column is None:
            return None
        row, column = locate(term.row, indices), locate(term.column, indices)
        rows, columns = (locate(size, indices) for size in matrix.shape)
        if not (1 <= row <= rows and 1 <= column <= columns):
            return None
        latest = self._matrices.get(id(matrix))
        free = latest[0] if latest else list(term_mentions(matrix).variables)
        setting = [indices.get(variable) for variable in free]
        if not (latest and latest[1] == setting and latest[2] is self._overrides):
            latest = free, setting, self._overrides, self.value(matrix, indices)
            self._matrices[id(matrix)] = latest
        return [latest[3][(row - 1) * columns + column - 1]]


# Each gives None where the refuter's own rule is to apply.
_SPECIAL: dict[type, Callable[..., Entries | None]] = {
    t.Optimum: FormulaEvaluator._optimum,
    t.Optimisers: FormulaEvaluator._optimisers,
    t.Reduction: FormulaEvaluator._tabulated,
    t.Entry: FormulaEvaluator._entry_of_formula,
}
