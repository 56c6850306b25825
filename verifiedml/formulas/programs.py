"""A supremum or infimum of a document, as a cvxpy program."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.constraints import quantified
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Member
from verifiedml.derivations.refuter.indices import Indices, bindings, dimensions, locate
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Indeterminate, absolute, subtract
from verifiedml.errors import Inconclusive, NoOptimum
from verifiedml.formulas.evaluating import FormulaEvaluator
from verifiedml.formulas.forms import ConvexAtom, ConvexForm, NotConvex
from verifiedml.formulas.points import FormulaPoint
from verifiedml.numerics.arrays import Floats
from verifiedml.reference import Optimum

# The solver stops at an absolute gap too, so a small objective is scaled up and solved again.
_RELATIVE_ERROR = 1e-9
# Coefficients that should cancel do so only up to rounding.
_ROUNDING = 1e-13

# Each takes one vector for each of the atom's arguments, and acts on them entry by entry.
_ENTRYWISE: dict[str, Callable[[list[Any], float], Any]] = {
    "abs": lambda x, _: cp.abs(*x),
    "exp": lambda x, _: cp.exp(*x),
    "log": lambda x, _: cp.log(*x),
    "entr": lambda x, _: cp.entr(*x),
    "power": lambda x, exponent: cp.power(*x, exponent),
    "max": lambda x, _: cp.maximum(*x, x[0]),
    "min": lambda x, _: cp.minimum(*x, x[0]),
    "norm": lambda x, _: cp.norm(cp.vstack(x), 2, axis=0),
    "log_sum_exp": lambda x, _: cp.log_sum_exp(cp.vstack(x), axis=0),
}
_OF_A_MATRIX: dict[str, Callable[[Any], Any]] = {
    "λmax": cp.lambda_max,
    "σmax": cp.sigma_max,
    "log_det": cp.log_det,
}


def solve(
    problem: t.Optimum, indices: Indices, values: Mapping[Member, Entries], budget: Budget
) -> Optimum:
    """The optimum with the other symbols at these values. Its point is flat, row by row."""
    size = math.prod(dimensions(problem.symbol.shape, indices))
    entries = [ConvexForm.atom("entry", parameter=j) for j in range(size)]
    evaluator = _FormEvaluator(FormulaPoint(indices, {**values, (problem.symbol, ()): entries}))
    try:
        [objective] = evaluator.value(problem.body, indices)
        conditions = [
            (relation.operator, evaluator.gaps(relation, choice))
            for relation, binders in map(quantified, problem.conditions)
            for choice in bindings(binders, indices, budget)
        ]
    except Indeterminate:
        raise NotConvex("cases, or a function that it does not have") from None
    nonnegative = {gap for order, gaps in conditions if order in "≥>" for gap in gaps}
    nonnegative |= {-gap for order, gaps in conditions if order in "≤<" for gap in gaps}
    writer = _Writer(cp.Variable(size), nonnegative)
    way = 1 if problem.operator == "inf" else -1
    goal = writer.scalar(ConvexForm.of(objective * way))
    constraints = [c for order, gaps in conditions for c in writer.constraints(order, gaps)]
    if not cp.Problem(cp.Minimize(goal), constraints).is_dcp():
        raise NotConvex("the curvature or the sign of a part")

    def in_units_of(unit: float) -> Optimum:
        found = Optimum.of(cp.Minimize(goal / unit), writer.variable, constraints)
        return replace(found, value=way * unit * found.value, error=unit * found.error)

    try:
        found = in_units_of(1.0)
    except NoOptimum as error:  # Rounding can take away the only feasible point.
        raise Inconclusive(str(error)) from None
    if _RELATIVE_ERROR * abs(found.value) < found.error < abs(found.value):
        with suppress(Inconclusive):
            return min(found, in_units_of(abs(found.value)), key=lambda each: each.error)
    return found


class _FormEvaluator(FormulaEvaluator):
    """Keeps as atoms what the refuter would decide by a sign, or write out."""

    def gaps(self, relation: t.Relation, indices: Indices) -> list[ConvexForm]:
        left, right = self.value(relation.left, indices), self.value(relation.right, indices)
        return [ConvexForm.of(subtract(a, b)) for a, b in zip(left, right, strict=True)]

    def value(self, term: t.Term, indices: Indices) -> Entries:
        function, arguments, columns = "", [], 0
        match term:
            case t.Binary(operator="max" | "min" as function):
                arguments = [*self.value(term.left, indices), *self.value(term.right, indices)]
            case t.Reduction(operator="max" | "min" as function):
                choices = bindings([term.binder], indices, self._budget)
                arguments = [self.value(term.body, choice)[0] for choice in choices]
            case t.Unary(operator="norm∞"):
                function, arguments = "max", list(map(absolute, self.value(term.argument, indices)))
            case t.Unary(operator="λmax" | "σmax" | "det" as function):
                arguments = list(self.value(term.argument, indices))
                columns = locate(term.argument.shape[1], indices)
            case t.Optimum():
                raise NotConvex("an optimum within it")
        if any(isinstance(x, ConvexForm) for x in arguments):
            return [ConvexForm.atom(function, arguments, columns)]
        return super().value(term, indices)


class _Writer:
    """Writes forms in cvxpy. Atoms of one kind become one vector, which compiles much faster."""

    def __init__(self, variable: cp.Variable, nonnegative: set[ConvexForm]) -> None:
        self.variable, self._nonnegative = variable, nonnegative

    def constraints(self, order: str, gaps: list[ConvexForm]) -> list[Any]:
        """A strict condition is closed, which leaves the optimal value as it is."""
        gap = cp.Expression.cast_to_const(self._vector(gaps))
        if order in "⪰≻":
            matrix = cp.reshape(gap, (math.isqrt(len(gaps)), -1), order="C")
            return [matrix >> 0, matrix == matrix.T]
        if order not in "=<≤>≥":
            raise NotConvex(f"the condition with {order}")
        return [gap == 0 if order == "=" else gap <= 0 if order in "<≤" else gap >= 0]

    def scalar(self, form: ConvexForm) -> Any:
        weights: dict[ConvexAtom, float] = defaultdict(float)
        cofactors: dict[ConvexAtom, Floats] = defaultdict(lambda: np.zeros(self.variable.size))
        quadratic = np.zeros((self.variable.size,) * 2)
        for factors, c in form.terms.items():
            match sorted(factors, key=lambda atom: atom.function != "entry"):
                case [atom] if atom.function != "entry":
                    weights[atom] += c
                case [ConvexAtom("entry") as x, ConvexAtom("entry") as y]:
                    quadratic[int(x.parameter), int(y.parameter)] += c
                case [ConvexAtom("entry") as x, ConvexAtom("log") as logarithm]:
                    cofactors[logarithm][int(x.parameter)] += c
                case [_, _]:
                    raise NotConvex("a product of two factors that vary")
        for logarithm, cofactor in cofactors.items():
            # (c·u + r)·log u = −c·entr(u) + r·log u
            [inner] = logarithm.arguments
            slopes = self._slopes(inner)
            c = float(cofactor @ slopes / (slopes @ slopes)) if inner.is_affine else 0.0
            if np.abs(cofactor - c * slopes).max() > _ROUNDING * np.abs(cofactor).max():
                raise NotConvex("a product with a logarithm")
            weights[replace(logarithm, function="entr")] -= c
            rest = weights[logarithm] - c * inner.constant
            weights[logarithm] = rest if abs(rest) > _ROUNDING * abs(weights[logarithm]) else 0.0
        if quadratic.any():
            self._take_squares(weights, quadratic)
        affine = self._slopes(form) @ self.variable + form.constant
        return sum([*self._atoms(weights), *self._quadratic(quadratic)], affine)

    def _slopes(self, form: ConvexForm) -> Floats:
        row = np.zeros(self.variable.size)
        for factors, c in form.terms.items():
            if len(factors) == 1 and factors[0].function == "entry":
                row[int(factors[0].parameter)] = c
        return row

    def _take_squares(self, weights: dict[ConvexAtom, float], quadratic: Floats) -> None:
        """The xᵢ² belong with the xᵢ·xⱼ, which alone are not convex."""
        for atom in weights:
            if (atom.function, atom.parameter) == ("power", 2):
                [inner] = atom.arguments
                if inner.is_affine and not inner.constant:
                    quadratic += weights[atom] * np.outer(self._slopes(inner), self._slopes(inner))
                    weights[atom] = 0.0

    def _quadratic(self, matrix: Floats) -> list[Any]:
        """As sums of squares with signs, for cvxpy's rules to judge."""
        values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
        rows = (vectors * np.sqrt(np.abs(values))).T
        kept = {way: way * values > _ROUNDING * np.abs(values).max() for way in (1, -1)}
        return [way * cp.sum_squares(rows[k] @ self.variable) for way, k in kept.items() if k.any()]

    def _atoms(self, weights: dict[ConvexAtom, float]) -> list[Any]:
        kinds: dict[tuple[str, float, int, bool], list[ConvexAtom]] = defaultdict(list)
        for atom, c in weights.items():
            if c:
                self._require_whole_domain(atom)
                kinds[atom.function, atom.parameter, len(atom.arguments), c > 0].append(atom)
        parts = []
        for (function, parameter, _, _), atoms in kinds.items():
            if function in _ENTRYWISE:
                columns = zip(*(atom.arguments for atom in atoms), strict=True)
                values = _ENTRYWISE[function](list(map(self._vector, columns)), parameter)
                parts.append(np.array([weights[atom] for atom in atoms]) @ values)
            elif function in _OF_A_MATRIX:
                for atom in atoms:
                    matrix = cp.reshape(self._vector(atom.arguments), (-1, int(parameter)), "C")
                    parts.append(weights[atom] * _OF_A_MATRIX[function](matrix))
            else:
                raise NotConvex(f"the function {function}")
        return parts

    def _require_whole_domain(self, atom: ConvexAtom) -> None:
        """cvxpy takes x³ and 1/x for x ≥ 0 only, where the document means all x."""
        exponent = atom.parameter
        if atom.function != "power" or exponent % 1 or (exponent > 0 and exponent % 2 == 0):
            return
        [base] = atom.arguments
        atoms = (ConvexForm({factors: 1.0}) for factors in base.terms if factors)
        is_sum = min(base.terms.values()) > 0 and self._nonnegative.issuperset(atoms)
        if not (is_sum or base in self._nonnegative or self.scalar(base).is_nonneg()):
            raise NotConvex(f"the power {exponent:g} of what may be negative")

    def _vector(self, forms: Sequence[ConvexForm]) -> Any:
        if not all(form.is_affine for form in forms):
            return cp.hstack([self.scalar(form) for form in forms])
        slopes, constants = np.array(list(map(self._slopes, forms))), [f.constant for f in forms]
        return slopes @ self.variable + np.array(constants) if slopes.any() else np.array(constants)
