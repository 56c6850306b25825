"""The value of a term at a point, computed just as the term is written."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Any, TypeAlias, assert_never

from flint import arb, fmpq

from verifiedml.derivations import terms
from verifiedml.derivations.refuter import (
    closed_forms,
    finite_sets,
    functions,
    matrices,
    operators,
    optima,
    scalars,
    series,
    tails,
)
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import (
    ORDERS,
    Indices,
    bindings,
    count,
    dimensions,
    is_past_horizon,
    locate,
    meets,
    runs,
    span,
    up_to_horizon,
)
from verifiedml.derivations.refuter.integrals import Integrator, step_densities
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.operators.log import log
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    OutsideDomain,
    Perturbation,
    Scalar,
)
from verifiedml.derivations.terms import Function, Index, Symbol, Term

Unknown: TypeAlias = Symbol | Function
# A symbol, one member of a family, or the coefficients of a function.
Member: TypeAlias = tuple[Unknown, tuple[int, ...]]

_OPERATORS = operators.table()
# A longer sum is enclosed in a ball, where its term allows it.
_MAX_TERMS_ADDED = 1024
_SERIES_WORK = 400


class Undefined(Exception):
    """`part` provably has no value. If `operand` is given, `problem` is what it fails to be."""

    def __init__(
        self, part: Term, indices: Indices, problem: str, operand: Term | None = None
    ) -> None:
        self.part, self.indices, self.problem, self.operand = part, indices, problem, operand
        self.substitutions: list[terms.At] = []


class Evaluator:
    """Raises `Undefined` only with proof, and `Indeterminate` where the arithmetic cannot tell.

    `values` holds every member that is in range.
    """

    def __init__(self, values: Mapping[Member, Entries], budget: Budget) -> None:
        self._values = values
        self._budget = budget
        self._overrides: dict[Member, Entries] = {}
        self._depth = 0
        # Whether an optimum may be given as an `Interval`.
        self.allows_bounds = False

    @cached_property
    def _integrator(self) -> Integrator:
        return Integrator(self._budget, lambda: self._depth > 0)

    def value(self, term: Term, indices: Indices) -> Entries:
        # This is the refuter's inner loop, so constant sizes and `_spend` are written out.
        rows, columns = term.shape
        height = rows.offset if rows.variable is None else locate(rows, indices)
        width = columns.offset if columns.variable is None else locate(columns, indices)
        self._budget.spend((2 + height * width) << self._depth)
        return _RULES[type(term)](self, term, indices)

    def _spend(self, operations: int) -> None:
        self._budget.spend(operations << self._depth)

    def _value_with(self, term: Term, indices: Indices, member: Member, value: Entries) -> Entries:
        outer = self._overrides
        self._overrides = {**outer, member: value}
        try:
            return self.value(term, indices)
        finally:
            self._overrides = outer

    def _filled(self, term: Term, indices: Indices, value: Scalar) -> Entries:
        rows, columns = dimensions(term.shape, indices)
        return [value] * (rows * columns)

    def _number(self, term: terms.Number, indices: Indices) -> Entries:
        rows, columns = term.shape
        count = locate(rows, indices) * locate(columns, indices)
        return [fmpq(*term.value.as_integer_ratio())] * count

    def _index_value(self, term: terms.IndexValue, indices: Indices) -> Entries:
        value = locate(term.index, indices)
        return [value if isinstance(value, series.Series) else fmpq(value)]

    def _variable(self, term: terms.Variable, indices: Indices) -> Entries:
        member = member_of(term, indices)
        value = self._overrides.get(member) or self._values.get(member)
        if value is None:
            if not is_past_horizon(term.symbol.family, member[1], indices):
                raise Undefined(term, indices, "an index is out of range")
            # A sequence without an end repeats its last member.
            value = self._values.get(
                (term.symbol, up_to_horizon(term.symbol.family, member[1], indices))
            )
        if value is None:
            raise Indeterminate
        return value

    def _entry(self, term: terms.Entry, indices: Indices) -> Entries:
        if isinstance(term.matrix, terms.Variable):  # looked up, at no cost for its size
            matrix = self._variable(term.matrix, indices)
        else:
            matrix = self.value(term.matrix, indices)
        return [matrix[p] for p in _positions(term, term.matrix, (term.row, term.column), indices)]

    def _binary(self, term: terms.Binary, indices: Indices) -> Entries:
        operator = term.operator
        if operator == "^":
            return [self._power(term, indices)]
        left, right = self.value(term.left, indices), self.value(term.right, indices)
        match operator:
            case "*" if len(left) == 1:
                return [left[0] * x for x in right]
            case "*" if len(right) == 1:
                return [x * right[0] for x in left]
            case "*":
                inner = locate(term.left.shape[1], indices)
                self._spend(len(left) * len(right) // inner)
                return matrices.product(left, right, inner)
            case "+":
                return [x + y for x, y in zip(left, right, strict=True)]
            case "-":
                return [scalars.subtract(x, y) for x, y in zip(left, right, strict=True)]
            case "⊙":
                return [x * y for x, y in zip(left, right, strict=True)]
            case "/":
                try:
                    scale = scalars.reciprocal(right[0])
                except OutsideDomain as error:
                    raise Undefined(term, indices, error.requirement, term.right) from None
                return [x * scale for x in left]
            case "max":
                return [scalars.maximum(left[0], right[0])]
            case "min":
                return [scalars.minimum(left[0], right[0])]
            case _:
                assert_never(operator)

    def _power(self, term: terms.Binary, indices: Indices) -> Scalar:
        self._spend(4)
        [exponent] = self.value(term.right, indices)
        inner = term.left
        is_even = type(exponent) is fmpq and (exponent * HALF).q == 1
        if is_even and isinstance(inner, terms.Unary) and _is_root_of_squares(inner):
            # Without the root it is exact, and smooth at 0.
            base = scalars.total(x * x for x in self.value(inner.argument, indices))
            exponent *= HALF
        else:
            [base] = self.value(inner, indices)
            if is_even and isinstance(inner, terms.Binary) and _is_square_root(inner):
                [base] = self.value(inner.left, indices)
                exponent *= HALF
        try:
            return power(base, exponent)
        except OutsideDomain as error:
            raise Undefined(term, indices, error.requirement, inner) from None

    def _unary(self, term: terms.Unary, indices: Indices) -> Entries:
        argument = self.value(term.argument, indices)
        if term.operator == "-":
            return [-x for x in argument]
        operator, columns = _OPERATORS[term.operator], locate(term.argument.shape[1], indices)
        self._spend(operator.work(argument, columns))
        try:
            return operator.evaluate(argument, columns)
        except OutsideDomain as error:
            raise Undefined(term, indices, error.requirement, term.argument) from None

    def _reduction(self, term: terms.Reduction, indices: Indices) -> Entries:
        assert term.binder.variable.range is not None
        values = span(term.binder.variable.range, indices)
        if term.binder.variable.range.high == terms.ENDLESS:
            return self._series(term, values, indices)
        if term.operator == "product" and term.shape != terms.SCALAR:
            return self._matrix_power(term.body, count(values), indices)
        if count(values) > _MAX_TERMS_ADDED and _is_enclosable(term):
            return [self._enclosed(term, indices)]
        choices = bindings([term.binder], indices, self._budget)
        parts = [self.value(term.body, choice) for choice in choices]
        match term.operator:
            case "sum" | "product" if not parts:
                return self._filled(term, indices, ZERO if term.operator == "sum" else UNIT)
            case "sum":
                return [scalars.bounded(scalars.total(entry)) for entry in zip(*parts, strict=True)]
            case "product":
                return [reduce(lambda a, b: scalars.bounded(a * b), (x for [x] in parts))]
            case "max" | "min":
                if not parts:
                    raise Undefined(term, indices, "its range is empty")
                extreme = scalars.maximum if term.operator == "max" else scalars.minimum
                return [reduce(extreme, (x for [x] in parts))]
            case _:
                assert_never(term.operator)

    def _matrix_power(self, base: Term, times: int, indices: Indices) -> Entries:
        factor, order = self.value(base, indices), locate(base.shape[0], indices)
        result = matrices.identity(order)
        for _ in range(times):
            self._spend(4 * order**3)
            result = [scalars.bounded(x) for x in matrices.product(factor, result, order)]
        return result

    def _series(self, term: terms.Reduction, listed: range, indices: Indices) -> Entries:
        assert term.operator == "sum"
        if any(symbol.family for symbol, _ in self._overrides):
            raise Indeterminate  # One member is moved, and its repetitions are not.
        k, start = term.binder.variable, max(listed.start, listed.stop + tails.lag(term.body))
        parts = [self.value(term.body, {**indices, k: n}) for n in range(listed.start, start)]
        tail = tails.Tail(k, start, lambda part: self.value(part, {**indices, k: start}))
        self._spend(_SERIES_WORK)
        try:
            parts.append(tail.sum(term.body))
        except tails.Divergent:
            raise Undefined(term, indices, "it diverges") from None
        return [scalars.bounded(scalars.total(entry)) for entry in zip(*parts, strict=True)]

    def _enclosed(self, term: terms.Reduction, indices: Indices) -> Scalar:
        """A ball for a long sum, or for a long product as the exponential of a sum."""
        is_sum = term.operator == "sum"

        def body(index: Scalar) -> Scalar:
            return self.value(term.body, {**indices, term.binder.variable: index})[0]

        def logarithm(index: Scalar) -> Scalar:
            try:
                return log(body(index))
            except OutsideDomain:
                raise Indeterminate from None

        total = ZERO
        for run in runs(term.binder, indices):
            # What is undefined for every index is reported at the first.
            body(run.start)
            total += series.enclose_sum(body if is_sum else logarithm, run, self._budget)
        return total if is_sum else exp(total)

    def _call(self, term: terms.Call, indices: Indices) -> Entries:
        if isinstance(term.function, functions.KnownFunction):
            values = [self.value(argument, indices) for argument in term.arguments]
            self._spend(sum(8 + 4 * len(getattr(x, "terms", ())) for each in values for x in each))
            if term.function.is_symbolic:
                return term.function.evaluate(*values, self._budget)
            return term.function.evaluate(*values)
        arguments = [x for argument in term.arguments for x in self.value(argument, indices)]
        if type(term.function) is terms.DeclaredSet:
            return finite_sets.retracted(self._values[term.function, ()], arguments, term)
        entries = []
        for member in functions.members(term, indices):
            if (coefficients := self._values.get(member)) is None:
                raise Undefined(term, indices, "an index is out of range")
            bumps = functions.bumps(coefficients, len(arguments))
            self._spend(2 * len(coefficients) + 4 * len(bumps) * (2 + len(arguments)))
            entries.append(functions.call(coefficients, arguments))
        return entries

    def _at(self, term: terms.At, indices: Indices) -> Entries:
        value = [scalars.bounded(x) for x in self.value(term.value, indices)]
        try:
            return self._value_with(term.body, indices, (term.symbol, ()), value)
        except Undefined as error:
            error.substitutions.append(term)
            raise

    def _integral(self, term: terms.Integral, indices: Indices) -> Entries:
        low, high = (self.value(end, indices)[0] if end else None for end in (term.low, term.high))
        if term.support and term.support.is_discrete:
            step_densities.require_members(term.support, self._values)
        sets = (unknown for unknown, _ in self._values if isinstance(unknown, terms.DeclaredSet))
        if term.region and any(each.name == term.region for each in sets):
            raise Indeterminate  # What is assumed of its members was not assumed of the unit cube.
        body = partial(self._value_with, term.body, indices, (term.symbol, ()))
        rows, columns = dimensions(term.symbol.shape, indices)
        return self._integrator.value(term, body, rows * columns, low, high)

    def _density(self, term: terms.Density, indices: Indices) -> Entries:
        point = [self.value(value, indices) if value else None for value in term.point]
        fixed = [self.value(value, indices) for value in term.fixed]
        rows = self._values[term.joint, ()]
        return [step_densities.marginal(term, rows, point, fixed, indices, self._budget)]

    def _cases(self, term: terms.Cases, indices: Indices) -> Entries:
        for condition, branch in term.branches:
            [left] = self.value(condition.left, indices)
            [right] = self.value(condition.right, indices)
            if ORDERS[condition.operator](scalars.sign_nearby(scalars.subtract(left, right)), 0):
                return self.value(branch, indices)
        if term.otherwise is None:
            raise Undefined(term, indices, "none of its cases applies")
        return self.value(term.otherwise, indices)

    def _maximisation(self, term: terms.Optimum, indices: Indices) -> optima.Maximisation:
        def evaluate(part: Term, point: Entries) -> Entries:
            try:
                return self._value_with(part, indices, (term.symbol, ()), point)
            except Undefined:  # The point is then left out, which proves nothing of the others.
                raise Indeterminate from None

        size = math.prod(dimensions(term.symbol.shape, indices))
        members = finite_sets.holding(term.symbol, term.conditions, self._values, size)
        return optima.Maximisation(term, size, evaluate, members, self._budget)

    def _solution(self, term: terms.Optimum, indices: Indices) -> optima.OptimumValue:
        def hints() -> list[Entries]:
            known = {**self._values, **self._overrides}.items()
            return [x for (unknown, _), x in known if _is_like(unknown, term.symbol)]

        if exponent := optima.logarithm(term.body, term.symbol):
            inner = self._solution(replace(term, body=exponent), indices)
            return optima.OptimumValue(exp(inner.value), inner.point)
        return self._maximisation(term, indices).solve(hints if self.allows_bounds else None)

    def _optimiser(self, term: terms.Optimisers, indices: Indices) -> Entries:
        """One member of the set."""
        problem = term.problem
        if isinstance(problem, terms.Optimum):
            if point := self._solution(problem, indices).point:
                return point
            raise Indeterminate
        choices = list(bindings([problem.binder], indices, self._budget))
        way = 1 if problem.operator == "max" else -1
        values = [self.value(problem.body, choice)[0] * way for choice in choices]
        return [fmpq(choices[optima.place_of_largest(values)][problem.binder.variable])]

    def objective(self, problem: terms.Problem, point: Entries, indices: Indices) -> Scalar | None:
        """The body at a point of the problem's set, and None at any other."""
        if isinstance(problem, terms.Optimum):
            if not self._maximisation(problem, indices).contains(point):
                return None
            return self._value_with(problem.body, indices, (problem.symbol, ()), point)[0]
        for choice in bindings([problem.binder], indices, self._budget):
            if choice[problem.binder.variable] == point[0]:
                return self.value(problem.body, choice)[0]
        return None

    def _statement(self, term: terms.ForAll | terms.InClass, indices: Indices) -> Entries:
        raise Indeterminate

    def _derivative(self, term: terms.Derivative, indices: Indices) -> Entries:
        entry = term.entry or (None, None)
        partials = []
        positions = _positions(term, term.variable, entry, indices)
        for position in positions:
            # A later direction may still prove that there is no derivative.
            if (partial := self._partial(term, indices, position)) is not None:
                partials.append(partial)
        if len(partials) < len(positions):
            self.value(term.body, indices)
            raise Indeterminate
        return [x for row in zip(*partials, strict=True) for x in row]

    def _partial(self, term: terms.Derivative, indices: Indices, position: int) -> Entries | None:
        """The derivative in one entry of the variable, or None if that cannot be told."""
        epsilon = Perturbation(self._depth + 1)
        forward = self._one_sided(term, indices, position, epsilon, UNIT)
        if not epsilon.one_sided:
            return None if forward is None else [x.slope for x in forward]
        backward = self._one_sided(term, indices, position, epsilon, -UNIT)
        here = self.value(term.body, indices)
        for side in filter(None, (forward, backward)):
            if any(scalars.known_sign(a.value - b) for a, b in zip(side, here, strict=True)):
                raise Undefined(term, indices, "its body jumps here")
        if forward and backward:
            pairs = zip(forward, backward, strict=True)
            if any(scalars.known_sign(a.slope + b.slope) for a, b in pairs):
                raise Undefined(term, indices, "its one-sided derivatives differ")
        return None

    def _one_sided(
        self, term: terms.Derivative, indices: Indices, position: int, by: Perturbation, way: fmpq
    ) -> list[Dual] | None:
        """The one-sided limit and slope of the body as one entry of the variable moves that way."""
        moved = list(self.value(term.variable, indices))
        moved[position] = Dual(by, moved[position], way)
        self._depth += 1
        try:
            body = self._value_with(term.body, indices, member_of(term.variable, indices), moved)
        except Indeterminate:
            return None
        except Undefined as error:
            self.value(term.body, indices)
            # The body is defined at the point itself, which lies on the edge of its domain.
            if error.problem == "≥ 0":
                error.part, error.problem = term, "> 0"
                raise
            raise Undefined(term, indices, "its body is not defined all around here") from None
        finally:
            self._depth -= 1
        return [x if type(x) is Dual and x.epsilon is by else Dual(by, x, ZERO) for x in body]


class ExactEvaluator(Evaluator):
    """Gives closed forms in place of balls, and so can tell that a value is exactly 0."""

    def value(self, term: Term, indices: Indices) -> Entries:
        if isinstance(term, terms.Pi):
            return [closed_forms.PI]
        entries = [closed_forms.lift(x) for x in super().value(term, indices)]
        self._spend(sum(12 * len(scalars.primal(x).terms) for x in entries))
        return entries


def _is_enclosable(term: terms.Reduction) -> bool:
    """Whether it is a sum or product of scalars that depend on the index only as on a number."""
    running = term.binder.variable

    def allows(part: Term) -> bool:
        match part:
            case terms.Number() | terms.Pi() | terms.IndexValue() | terms.Identity():
                return True
            case terms.Variable():
                return all(index.variable is not running for index in part.indices)
            case terms.Call() if any(index.variable is running for index in part.indices):
                return False
            case terms.Binary() | terms.Unary() | terms.Call() | terms.At():
                return all(map(allows, terms.children(part)))
        return False

    return term.operator in ("sum", "product") and term.shape == terms.SCALAR and allows(term.body)


def _is_like(unknown: Unknown, symbol: Symbol) -> bool:
    return isinstance(unknown, Symbol) and unknown.shape == symbol.shape and not unknown.is_random


def member_of(variable: terms.Variable, indices: Indices) -> Member:
    if not variable.indices:
        return variable.symbol, ()
    return variable.symbol, tuple([locate(index, indices) for index in variable.indices])


def _is_root_of_squares(term: terms.Unary) -> bool:
    return term.operator != "-" and _OPERATORS[term.operator].is_root_of_squares


def _is_square_root(term: terms.Binary) -> bool:
    exponent = term.right
    return term.operator == "^" and isinstance(exponent, terms.Number) and 2 * exponent.value == 1


def _positions(
    part: Term, matrix: Term, entry: tuple[Index | None, Index | None], indices: Indices
) -> list[int]:
    """Where the chosen entries of `matrix` lie. None chooses a whole axis."""
    shape = dimensions(matrix.shape, indices)
    axes = []
    for index, length in zip(entry, shape, strict=True):
        if index is None:
            axes.append(range(length))
        elif 1 <= (place := locate(index, indices)) <= length:
            axes.append(range(place - 1, place))
        else:
            raise Undefined(part, indices, "an index is out of range")
    return [i * shape[1] + j for i in axes[0] for j in axes[1]]


def _without_a_model(evaluator: Evaluator, term: Term, indices: Indices) -> Entries:
    """`probability` writes these out before the evaluator sees them, wherever it can."""
    raise Indeterminate


# Faster than `match`. A test holds its keys equal to the kinds of `Term`.
_RULES: dict[type, Callable[[Evaluator, Any, Indices], Entries]] = {
    terms.Number: Evaluator._number,
    terms.Pi: lambda _, term, indices: [arb.pi()],
    terms.IndexValue: Evaluator._index_value,
    terms.Indicator: lambda _, term, indices: [UNIT if meets(term.condition, indices) else ZERO],
    terms.Variable: Evaluator._variable,
    terms.Identity: lambda _, term, indices: matrices.identity(locate(term.shape[0], indices)),
    terms.Inclusion: lambda _, term, indices: matrices.inclusion(
        [locate(size, indices) for size in term.sizes], term.part
    ),
    terms.Entry: Evaluator._entry,
    terms.Binary: Evaluator._binary,
    terms.Unary: Evaluator._unary,
    terms.Reduction: Evaluator._reduction,
    terms.Call: Evaluator._call,
    terms.Derivative: Evaluator._derivative,
    terms.At: Evaluator._at,
    terms.Integral: Evaluator._integral,
    terms.Density: Evaluator._density,
    terms.Cases: Evaluator._cases,
    **dict.fromkeys((terms.Expectation, terms.Average, terms.LawStatement), _without_a_model),
    terms.Optimum: lambda evaluator, term, indices: [evaluator._solution(term, indices).value],
    terms.Optimisers: Evaluator._optimiser,
    terms.ForAll: Evaluator._statement,
    terms.InClass: Evaluator._statement,
}
