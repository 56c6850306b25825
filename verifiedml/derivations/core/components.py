"""Writes one entry of a term as a scalar expression."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import TypeAlias, assert_never

from verifiedml.derivations import operators
from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.axes import Axis, Matrix
from verifiedml.derivations.core.blocks import Blocks
from verifiedml.derivations.core.densities import Densities
from verifiedml.derivations.core.differentiation import Differentiation
from verifiedml.derivations.core.expressions import Expression, minus, power, times
from verifiedml.derivations.core.indices import MAX_UNROLLED, NO_END
from verifiedml.derivations.core.polynomials import FIRST, OutOfReach, Place, Span, shifted

# The value of each bound index.
Scope: TypeAlias = Mapping[t.IndexVariable, Place]
# Within an expectation, a scope has the outcome under this key.
_OUTCOME = t.IndexVariable("ω")


class Components:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra, self._indices = algebra, algebra.indices
        self._densities = Densities()
        self.blocks = Blocks()
        self._rigid: dict[t.IndexVariable, str] = {}
        # Sums and products are split after these places, so that their ranges can be compared.
        self.cuts: list[Place] = []

    def place(self, index: t.Index, scope: Scope) -> Place:
        variable = index.variable
        if variable is None:
            return "", index.offset
        if variable is t.ENDLESS.variable:
            return NO_END
        if variable in scope:
            return shifted(scope[variable], index.offset)
        if variable not in self._rigid:
            span = self._span(variable.range, {}) if variable.range else None
            self._rigid[variable] = self._indices.new(span, generic=False)
        return self._indices.simplest((self._rigid[variable], index.offset))

    def doubtful_range(self) -> t.Range | None:
        """The last that was refused since it may be empty, if its ends are those of terms."""
        variables = {"": None, **{name: variable for variable, name in self._rigid.items()}}
        span = self._indices.doubtful
        if span is None or any(name not in variables for name, _ in span):
            return None
        return t.Range(*(t.Index(variables[name], offset) for name, offset in span))

    def _span(self, ends: t.Range, scope: Scope) -> Span:
        return self.place(ends.low, scope), self.place(ends.high, scope)

    def axis(self, size: t.Index) -> Axis:
        return Axis(self._indices, (FIRST, self.place(size, {})))

    def axis_of(self, binder: t.Binder, scope: Scope) -> Axis:
        assert binder.variable.range is not None
        return Axis(self._indices, self._span(binder.variable.range, scope))

    def weight(self, binder: t.Binder, scope: Scope) -> Expression:
        """1 where the binder's conditions hold, and 0 elsewhere."""
        return times(e.Literal(1), *(self._condition(each, scope) for each in binder.conditions))

    def _condition(self, condition: t.IndexCondition, scope: Scope) -> Expression:
        left, right = self.place(condition.left, scope), self.place(condition.right, scope)
        return e.PlaceTest(left, condition.operator, right)

    def entry(self, term: t.Term, i: Place, j: Place, scope: Scope) -> Expression:
        self._algebra.spend(1)
        match term:
            case t.Binary():
                return self._binary(term, i, j, scope)
            case t.Variable(symbol=symbol):
                spans = [self._span(ends, {}) for ends in symbol.family]
                member = [self.place(index, scope) for index in term.indices]
                return _in_range(member, spans, self._symbol_entry(symbol, member, i, j, scope))
            case t.Number():
                return e.Literal(term.value)
            case t.Unary(operator="-"):
                return minus(self.entry(term.argument, i, j, scope))
            case t.Unary():
                return self._unary(term, i, j, scope)
            case t.Pi():
                return e.PiLiteral()
            case t.IndexValue():
                return e.PlaceValue(self.place(term.index, scope))
            case t.Indicator():
                return self._condition(term.condition, scope)
            case t.Identity():
                return e.PlaceTest(i, "=", j)
            case t.Inclusion():
                return self.blocks.entry(term, i, j)
            case t.Entry():
                i = self.place(term.row, scope) if term.row else i
                j = self.place(term.column, scope) if term.column else j
                matrix = self._matrix(term.matrix, scope)
                chosen = matrix.entry(i, j)
                if not isinstance(term.matrix, t.Variable | t.Identity):  # or all entries are alike
                    chosen = e.Guard(matrix.sum(), chosen)
                return _in_range((i, j), (matrix.rows.span, matrix.columns.span), chosen)
            case t.Reduction():
                return self._reduction(term, i, j, scope)
            case t.Call():
                return self._call(term, i, j, scope)
            case t.Integral():
                return self._integral(term, i, j, scope)
            case t.Density():
                return self.entry(self._densities.written_out(term), FIRST, FIRST, scope)
            case t.Derivative():
                return self._derivative(term, i, j, scope)
            case t.At():
                body, value = self.entry(term.body, i, j, scope), self._matrix(term.value, scope)
                replaced = e.substituted(body, term.symbol, value.entry, self._algebra.spend)
                return e.Guard(value.sum(), replaced)
            case t.Cases():
                return self._cases(term, i, j, scope)
            case t.Optimum() | t.Optimisers():
                raise OutOfReach("an optimum stands where no rule reaches it")
            case t.ForAll() | t.InClass():
                raise OutOfReach("a statement about all points is used only through its instances")
            case t.Expectation():
                return self._expectation(term, i, j, scope)
            case t.Average():
                return self._average(term, i, j, scope)
            case t.LawStatement():
                raise OutOfReach("a statement about laws is only assumed")
            case _:
                assert_never(term)

    def _matrix(self, term: t.Term, scope: Scope) -> Matrix:
        rows, columns = map(self.axis, term.shape)
        return Matrix(rows, columns, lambda i, j: self.entry(term, i, j, scope))

    @cached_property
    def _any_outcome(self) -> Place:
        """What holds at this one holds almost surely."""
        return self._indices.new_outcome(), 0

    def _symbol_entry(
        self, symbol: t.Symbol, member: Sequence[Place], i: Place, j: Place, scope: Scope
    ) -> e.SymbolEntry:
        outcome = [scope.get(_OUTCOME) or self._any_outcome] if symbol.is_random else []
        return e.SymbolEntry(symbol, (*outcome, *member, i, j))

    def _expectation(self, term: t.Expectation, i: Place, j: Place, scope: Scope) -> Expression:
        members = [[self.place(index, scope) for index in each.indices] for each in term.given]
        pairs = list(zip(term.given, members, strict=True))
        given = tuple(self._symbol_entry(v.symbol, at, FIRST, FIRST, scope) for v, at in pairs)
        outcome = self._indices.new_outcome()
        body = self.entry(term.body, i, j, {**scope, _OUTCOME: (outcome, 0)})
        mean: Expression = e.Mean(outcome, body, given)
        for variable, member in pairs:
            mean = _in_range(
                member, [self._span(ends, {}) for ends in variable.symbol.family], mean
            )
        return mean

    def _average(self, term: t.Average, i: Place, j: Place, scope: Scope) -> Expression:
        """A normal variable is its mean plus a centred one, so that the mean may vary."""
        shape, law, outcome = term.symbol.shape, term.law, self._indices.new_outcome()
        drawn, zero = t.Symbol(term.symbol.name, shape, (), "random"), t.Number(shape, Fraction(0))
        centre = self._matrix(law.parameters[0] if law.name == "normal" else zero, scope)
        if law.name == "normal":
            law = t.Law("normal", (zero, law.parameters[1]))

        def value(i: Place, j: Place) -> Expression:
            return e.Add(centre.entry(i, j), e.SymbolEntry(drawn, ((outcome, 0), i, j)))

        body = self.entry(term.body, i, j, scope)
        body = e.substituted(body, term.symbol, value, self._algebra.spend)
        return e.Guard(centre.sum(), e.Mean(outcome, body, draw=(drawn, self.law(law, scope))))

    def law(self, law: t.Law, scope: Scope) -> e.LawEntries:
        row, column = (self.axis(law.shape[0]).generic() for _ in range(2))
        entries = (
            self.entry(each, row, FIRST if each.shape[1] == t.ONE else column, scope)
            for each in law.parameters
        )
        return e.LawEntries(law.name, tuple(entries), row, column)

    def _binary(self, term: t.Binary, i: Place, j: Place, scope: Scope) -> Expression:
        if term.operator == "*" and t.SCALAR not in (term.left.shape, term.right.shape):
            left, right = self._matrix(term.left, scope), self._matrix(term.right, scope)
            return left.columns.sum(lambda k: times(left.entry(i, k), right.entry(k, j)))
        a, b = (
            self.entry(side, *((FIRST, FIRST) if side.shape == t.SCALAR else (i, j)), scope)
            for side in (term.left, term.right)
        )
        match term.operator:
            case "+":
                return e.Add(a, b)
            case "-":
                return e.Add(a, minus(b))
            case "*" | "⊙":
                return times(a, b)
            case "/":
                return times(a, power(b, -1))
            case "^":
                return _power(a, b)
            case "max" | "min":  # (a + b ± |a − b|) / 2
                distance = e.Apply("abs", e.Add(a, minus(b)))
                signed = distance if term.operator == "max" else minus(distance)
                return times(e.Literal(Fraction(1, 2)), e.Add(e.Add(a, b), signed))
            case _:
                assert_never(term.operator)

    def _unary(self, term: t.Unary, i: Place, j: Place, scope: Scope) -> Expression:
        match operator := operators.table()[term.operator]:
            case operators.ScalarFunction():
                return e.Apply(operator.name, self.entry(term.argument, FIRST, FIRST, scope))
            case operators.MatrixOperator():
                return operator.entry(self._matrix(term.argument, scope), i, j)
            case operators.Abbreviation():
                raise OutOfReach(f"{operator.name} was not written out")
            case _:
                assert_never(operator)

    def _narrowed(self, binder: t.Binder, axis: Axis, scope: Scope) -> tuple[t.Binder, Axis]:
        """With conditions such as s ≤ t made the ends of the range, where they lie within it."""
        (low, high), at_most, kept = axis.span, self._indices.at_most, []
        for test in binder.conditions:
            match binder.limit(test):
                case "high", end if at_most(self.place(end, scope), high):
                    high = self.place(end, scope)
                case "low", end if at_most(low, self.place(end, scope)):
                    low = self.place(end, scope)
                case _:
                    kept.append(test)
        return t.Binder(binder.variable, tuple(kept)), Axis(self._indices, (low, high))

    def _reduction(self, term: t.Reduction, i: Place, j: Place, scope: Scope) -> Expression:
        variable, axis = term.binder.variable, self.axis_of(term.binder, scope)
        binder = term.binder
        if self.cuts:
            binder, axis = self._narrowed(binder, axis, scope)

        def body(k: Place) -> Expression:
            return self.entry(term.body, i, j, {**scope, variable: k})

        def weight(k: Place) -> Expression:
            return self.weight(binder, {**scope, variable: k})

        match term.operator:
            case "sum" if axis.span[1] == NO_END and not binder.conditions:
                if found := t.times_factorial(term.body, variable):
                    numerator, shift = found
                    return self._over_factorial(
                        shifted(axis.span[0], shift),
                        lambda n: self.entry(
                            numerator, i, j, {**scope, variable: shifted(n, -shift)}
                        ),
                    )
                *heads, tail = axis.pieces(self.cuts)
                [k] = tail.values()
                return reduce(
                    e.Add, [e.InfiniteSum(k[0], body(k)), *(head.sum(body) for head in heads)]
                )
            case "sum":
                pieces = axis.pieces(self.cuts)
                return reduce(e.Add, [p.sum(lambda k: times(body(k), weight(k))) for p in pieces])
            case "product" if term.shape != t.SCALAR:
                base, (low, high) = self._matrix(term.body, scope), axis.span
                return e.Guard(base.sum(), base.power(shifted(low, -1), high).entry(i, j))
            case "product":
                return times(*(piece.product(body, weight) for piece in axis.pieces(self.cuts)))
            case "max":
                return axis.maximum(body, weight)
            case "min":
                return minus(axis.maximum(lambda k: minus(body(k)), weight))
            case _:
                assert_never(term.operator)

    def _over_factorial(self, start: Place, numerator: Callable[[Place], Expression]) -> Expression:
        """Σ numerator(n)/n! from `start` on: the series from 0, less the terms before."""
        name, first = start
        if name or not 0 <= first < MAX_UNROLLED:
            raise OutOfReach("an exponential series must start at a small number")
        [k] = Axis(self._indices, (("", 0), NO_END)).values()
        heads = [
            times(e.Literal(Fraction(-1, math.factorial(n))), numerator(("", n)))
            for n in range(first)
        ]
        return reduce(e.Add, [e.InfiniteSum(k[0], numerator(k), k), *heads])

    def _call(self, term: t.Call, i: Place, j: Place, scope: Scope) -> Expression:
        entries, axes = [], []
        for argument in term.arguments:
            row, column = (self.axis(size).generic() for size in argument.shape)
            entries.append(self.entry(argument, row, column, scope))
            axes.append((row,) if argument.shape[1] == t.ONE else (row, column))
        member = [self.place(index, scope) for index in term.indices]
        places = tuple(member) if term.shape == t.SCALAR else (*member, i, j)
        value = e.FunctionValue(term.function, places, (), tuple(entries), tuple(axes))
        return _in_range(member, [self._span(ends, {}) for ends in term.function.family], value)

    def _cases(self, term: t.Cases, i: Place, j: Place, scope: Scope) -> Expression:
        rest = self.entry(term.otherwise, i, j, scope) if term.otherwise else None
        for test, branch in reversed(term.branches):
            if test.operator == "⪰" or test.operator == "≻" or test.operator == "invertible":
                raise OutOfReach("a case must compare scalars")
            a, b = (self.entry(side, FIRST, FIRST, scope) for side in (test.left, test.right))
            rest = e.IfElse(a, test.operator, b, self.entry(branch, i, j, scope), rest)
        assert rest is not None
        return rest

    def _derivative(self, term: t.Derivative, i: Place, j: Place, scope: Scope) -> Expression:
        if term.variable.symbol.is_random:
            raise OutOfReach("the prover does not differentiate in a random symbol")
        if term.entry:
            in_body, in_variable = (i, j), [self.place(index, scope) for index in term.entry]
        elif term.variable.shape == t.SCALAR:
            in_body, in_variable = (i, j), [FIRST, FIRST]
        elif term.body.shape == t.SCALAR:  # a gradient
            in_body, in_variable = (FIRST, FIRST), [i, j]
        else:  # a Jacobian
            in_body, in_variable = (i, FIRST), [j, FIRST]
        body = self.entry(term.body, *in_body, scope)
        variable = self.entry(term.variable, in_variable[0], in_variable[1], scope)
        member = [self.place(index, scope) for index in term.variable.indices]
        entry = e.SymbolEntry(term.variable.symbol, (*member, *in_variable))
        derivative = Differentiation(self._algebra, entry).of(body) or e.Literal(0)
        spans = [self.axis(size).span for size in term.variable.shape]
        return _in_range(in_variable, spans, e.Guard(times(body, variable), derivative))

    def _integral(self, term: t.Integral, i: Place, j: Place, scope: Scope) -> Expression:
        """Its variable is new, since one copy of a term may be substituted into another."""
        own = t.Symbol(term.symbol.name, term.symbol.shape)
        body = e.substituted(
            self.entry(term.body, i, j, scope),
            term.symbol,
            lambda *places: e.SymbolEntry(own, places),
            self._algebra.spend,
        )
        if term.support and term.support.is_discrete:
            return e.ScalarIntegral(own, body, None, None, term.support)
        low, high = (
            self.entry(end, FIRST, FIRST, scope) if end else None for end in (term.low, term.high)
        )
        return e.ScalarIntegral(own, body, low, high, (term.region, own.shape))


def _in_range(places: Sequence[Place], spans: Sequence[Span], value: Expression) -> Expression:
    for place, span in zip(places, spans, strict=True):
        value = e.InRange(place, span, value)
    return value


def _power(base: Expression, exponent: Expression) -> Expression:
    """Even powers of ‖x‖ and |a| are smooth at 0, so they are written without the kink."""
    if isinstance(exponent, e.Literal) and exponent.value % 2 == 0:
        if isinstance(base, e.Root):
            return power(base.squares, exponent.value // 2)
        if isinstance(base, e.Apply) and base.name == "abs":
            return e.Power(base.argument, exponent)
    return e.Power(base, exponent)
