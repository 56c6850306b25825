"""One entry of a term as a scalar expression, with derivatives taken and nothing simplified.

An expression is a tuple, headed by its kind:

    number q | pi | index place | condition place order place | var symbol places spans
    + a b | * a b | ^ a b | exp a | log a | abs a | root a (of a sum of squares)
    sum name body | max name body weight | if left order right then else
    call function marks arguments names | inverse row column matrix i j
    guard a b (b, which is defined only where a is) | inside place span a
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.polynomials import OutOfReach, Place, Span, shifted

Expression: TypeAlias = tuple[Any, ...]
Scope: TypeAlias = Mapping[t.IndexVariable, Place]

FIRST: Place = ("", 1)
NOUGHT, UNIT = ("number", 0), ("number", 1)
_MAX_UNROLLED = 8


def times(*factors: Expression) -> Expression:
    return factors[0] if len(factors) == 1 else ("*", factors[0], times(*factors[1:]))


def minus(a: Expression) -> Expression:
    return times(("number", -1), a)


def power(a: Expression, exponent: int | Fraction) -> Expression:
    return "^", a, ("number", exponent)


class Components:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra, self._indices = algebra, algebra.indices
        self._rigid: dict[t.IndexVariable, str] = {}

    def place(self, index: t.Index, scope: Scope) -> Place:
        variable = index.variable
        if variable is None:
            return "", index.offset
        if variable in scope:
            return shifted(scope[variable], index.offset)
        if variable not in self._rigid:
            span = self.span(variable.range, {}) if variable.range else None
            self._rigid[variable] = self._indices.new(span, generic=False)
        return self._rigid[variable], index.offset

    def span(self, ends: t.Range, scope: Scope) -> Span:
        return self.place(ends.low, scope), self.place(ends.high, scope)

    def axis(self, size: t.Index) -> Span:
        return FIRST, self.place(size, {})

    def values(self, span: Span) -> list[Place]:
        """Each value of a short constant range, or else one generic value, counted from 1."""
        low, high = span
        if not low[0] and not high[0] and high[1] - low[1] < _MAX_UNROLLED:
            return [("", value) for value in range(low[1], high[1] + 1)]
        shift = 0 if low[0] else low[1] - 1
        return [
            (self._indices.new((shifted(low, -shift), shifted(high, -shift)), generic=True), shift)
        ]

    def weight(self, binder: t.Binder, scope: Scope) -> Expression:
        """1 where the binder's conditions hold, and 0 elsewhere."""
        return times(UNIT, *(self.condition(each, scope) for each in binder.conditions))

    def condition(self, condition: t.IndexCondition, scope: Scope) -> Expression:
        left, right = self.place(condition.left, scope), self.place(condition.right, scope)
        return "condition", left, condition.operator, right

    def entry(self, term: t.Term, i: Place, j: Place, scope: Scope) -> Expression:
        self._algebra.spend(1)

        def of(part: t.Term, row: Place = FIRST, column: Place = FIRST) -> Expression:
            return self.entry(part, row, column, scope)

        match term:
            case t.Number(value=value):
                return "number", value
            case t.Pi():
                return ("pi",)
            case t.IndexValue(index=index):
                return "index", self.place(index, scope)
            case t.Indicator(condition=condition):
                return self.condition(condition, scope)
            case t.Identity():
                return "condition", i, "=", j
            case t.Variable(symbol=symbol, indices=indices):
                spans = [self.span(ends, {}) for ends in symbol.family]
                return (
                    "var",
                    symbol,
                    (*(self.place(index, scope) for index in indices), i, j),
                    spans,
                )
            case t.Entry(matrix=matrix, row=row, column=column):
                chosen = [
                    self.place(at, scope) if at else own for at, own in [(row, i), (column, j)]
                ]
                # The other entries must be defined too, and the chosen ones exist.
                result = (
                    "guard",
                    self._sum_entries(matrix, scope, lambda x: x),
                    of(matrix, *chosen),
                )
                for place, size in zip(chosen, matrix.shape, strict=True):
                    result = ("inside", place, self.axis(size), result)  # type: ignore[assignment]
                return result
            case t.Binary():
                return self._binary(term, i, j, of)
            case t.Unary():
                return self._unary(term, i, j, scope)
            case t.Reduction():
                return self._reduction(term, i, j, scope)
            case t.Call(function=function, arguments=arguments):
                axes = [self._generic(argument.shape[0]) for argument in arguments]
                parts = [of(argument, at) for argument, at in zip(arguments, axes, strict=True)]
                return "call", function, (), parts, axes
            case t.Derivative():
                return self._derivative(term, i, j, scope)
            case t.At(body=body, symbol=symbol, value=value):
                result = self._replaced(of(body, i, j), symbol, lambda places: of(value, *places))
                return "guard", self._sum_entries(value, scope, lambda x: x), result
            case t.Cases(branches=branches, otherwise=otherwise):
                rest = of(otherwise, i, j) if otherwise else None
                for test, branch in reversed(branches):
                    rest = (
                        "if",
                        of(test.left),
                        test.operator,
                        of(test.right),
                        of(branch, i, j),
                        rest,
                    )
                return rest or NOUGHT
        raise OutOfReach(f"the prover does not know {type(term).__name__}")

    def _binary(
        self, term: t.Binary, i: Place, j: Place, of: Callable[..., Expression]
    ) -> Expression:
        left, operator, right = term.left, term.operator, term.right
        if operator == "*" and t.SCALAR not in (left.shape, right.shape):
            return self._sum(
                self.axis(left.shape[1]), lambda k: times(of(left, i, k), of(right, k, j))
            )
        a, b = (of(side) if side.shape == t.SCALAR else of(side, i, j) for side in (left, right))
        if operator in ("max", "min"):
            return _extreme(operator, a, b)
        if operator == "-":
            return "+", a, minus(b)
        if operator == "/":
            return times(a, power(b, -1))
        if operator == "^" and a[0] in ("root", "abs") and b[0] == "number" and b[1] % 2 == 0:
            return power(a[1], b[1] // 2 if a[0] == "root" else b[1])  # smooth at 0, as they are
        return "*" if operator == "⊙" else operator, a, b

    def _unary(self, term: t.Unary, i: Place, j: Place, scope: Scope) -> Expression:
        inner, size = term.argument, term.argument.shape[0]

        def of(row: Place, column: Place = FIRST) -> Expression:
            return self.entry(inner, row, column, scope)

        match term.operator:
            case "-":
                return minus(of(i, j))
            case "transpose":
                return of(j, i)
            case "inverse" if inner.shape != t.SCALAR:
                row, column = self._generic(size), self._generic(size)
                return "inverse", row, column, of(row, column), i, j
            case "inverse":
                return power(of(i, j), -1)
            case "trace":
                whole = self._sum_entries(inner, scope, lambda x: x)
                return "guard", whole, self._sum(self.axis(size), lambda k: of(k, k))
            case "diag":
                return times(("condition", i, "=", j), of(i))
            case "norm":
                return "root", self._sum_entries(inner, scope, lambda x: power(x, 2))
            case "norm1":
                return self._sum_entries(inner, scope, lambda x: ("abs", x))
            case "norm∞":
                return self._max(self.axis(size), lambda k: (("abs", of(k)), UNIT))
        return term.operator, of(FIRST)

    def _reduction(self, term: t.Reduction, i: Place, j: Place, scope: Scope) -> Expression:
        variable = term.binder.variable
        assert variable.range is not None
        span = self.span(variable.range, scope)

        def at(k: Place) -> tuple[Expression, Expression]:
            inner = {**scope, variable: k}
            body = self.entry(term.body, i, j, inner)
            body = {"product": ("log", body), "min": minus(body)}.get(term.operator, body)
            return body, self.weight(term.binder, inner)

        if term.operator in ("max", "min"):
            return self._max(span, at) if term.operator == "max" else minus(self._max(span, at))
        result = self._sum(span, lambda k: times(*at(k)))
        return result if term.operator == "sum" else ("exp", result)

    def _generic(self, size: t.Index) -> Place:
        return FIRST if size == t.ONE else (self._indices.new(self.axis(size), generic=True), 0)

    def _sum(self, span: Span, body: Callable[[Place], Expression]) -> Expression:
        result: Expression = NOUGHT
        for k in self.values(span):
            result = ("sum", k[0], body(k)) if k[0] else ("+", result, body(k))
        return result

    def _max(self, span: Span, at: Callable[[Place], tuple[Expression, Expression]]) -> Expression:
        name = self._indices.new(span, generic=True)
        return "max", name, *at((name, 0))

    def _sum_entries(
        self, term: t.Term, scope: Scope, each: Callable[..., Expression]
    ) -> Expression:
        rows, columns = map(self.axis, term.shape)
        return self._sum(
            rows, lambda i: self._sum(columns, lambda j: each(self.entry(term, i, j, scope)))
        )

    def _derivative(self, term: t.Derivative, i: Place, j: Place, scope: Scope) -> Expression:
        of_body, of_variable = (i, j), (FIRST, FIRST)
        if term.entry:
            of_variable = self.place(term.entry[0], scope), self.place(term.entry[1], scope)
        elif term.variable.shape != t.SCALAR and term.body.shape == t.SCALAR:
            of_body, of_variable = (FIRST, FIRST), (i, j)
        elif term.variable.shape != t.SCALAR:
            of_body, of_variable = (i, FIRST), (j, FIRST)
        body, variable = (
            self.entry(term.body, *of_body, scope),
            self.entry(term.variable, *of_variable, scope),
        )
        result = "guard", times(body, variable), self._slope(body, variable) or NOUGHT
        for place, size in zip(of_variable, term.variable.shape, strict=True):
            result = ("inside", place, self.axis(size), result)  # type: ignore[assignment]
        return result

    def _slope(self, node: Expression, variable: Expression) -> Expression | None:
        """The derivative, or None if the variable does not occur.

        It is defined only where the expression is smooth, and defined all around the point.
        """
        self._algebra.spend(1)

        def chain(*links: tuple[Expression, Expression]) -> Expression | None:
            slopes = [(self._slope(inner, variable), outer) for inner, outer in links]
            products = [times(slope, outer) for slope, outer in slopes if slope]
            return ("+", *products) if len(products) == 2 else products[0] if products else None

        match node:
            case ("var", symbol, places, _) if symbol is variable[1]:
                return times(
                    *(("condition", a, "=", b) for a, b in zip(places, variable[2], strict=True))
                )
            case ("+", a, b):
                return chain((a, UNIT), (b, UNIT))
            case ("*", a, b):
                return chain((a, b), (b, a))
            case ("^", a, ("number", q)) if q.denominator == 1:
                return chain((a, times(("number", q), power(a, q - 1)) if q else NOUGHT))
            case ("^", a, b):
                return chain((times(b, ("log", a)), node))
            case ("exp", a):
                return chain((a, node))
            case ("log", a):
                return chain((a, ("guard", node, power(a, -1))))
            case ("root", a):
                return chain((a, power(times(("number", 2), node), -1)))
            case ("abs", a):
                return chain((a, times(a, power(node, -1))))
            case ("sum", name, body):
                slope = self._slope(body, variable)
                return slope and ("sum", name, slope)
            case ("guard", a, b):
                smooth, slope = self._slope(a, variable), self._slope(b, variable)
                return ("guard", smooth, slope or NOUGHT) if smooth else slope
            case ("inside", _, _, a):
                return self._slope(a, variable)
            case ("call", function, marks, parts, axes):
                result: Expression | None = None
                for at, (part, axis) in enumerate(zip(parts, axes, strict=True)):
                    (k,), renamed = self._with_new_names([axis], part)
                    if slope := self._slope(renamed, variable):
                        link = times(slope, ("call", function, (*marks, (at, k)), parts, axes))
                        result = "+", result or NOUGHT, ("sum", k[0], link) if k[0] else link
                return result
            case ("inverse", row, column, matrix, i, j):
                (k, m), renamed = self._with_new_names([row, column], matrix)
                if slope := self._slope(renamed, variable):
                    link = minus(times((*node[:4], i, k), slope, (*node[:4], m, j)))
                    return "sum", k[0], ("sum", m[0], link)
            case ("max" | "if", *_):
                if any(self._slope(part, variable) for part in node if _is_expression(part)):
                    raise OutOfReach("the prover does not differentiate a maximum or cases")
        return None

    def _with_new_names(self, places: list[Place], node: Expression) -> tuple[list[Place], Any]:
        """New indices for a sum of the chain rule, which must not capture an earlier one's."""
        new = {name: self._indices.like(name) for name, _ in places if name}
        renamed = self._mapped(node, lambda part: new.get(part) if isinstance(part, str) else None)
        return [(new.get(name, name), offset) for name, offset in places], renamed

    def _replaced(self, node: Expression, symbol: t.Symbol, value: Callable[..., Any]) -> Any:
        def change(part: Any) -> Any:
            return value(part[2]) if _is_expression(part) and part[:2] == ("var", symbol) else None

        return self._mapped(node, change)

    def _mapped(self, node: Any, change: Callable[[Any], Any]) -> Any:
        """The node with each part replaced for which `change` gives something."""
        self._algebra.spend(1)
        if changed := change(node):
            return changed
        if isinstance(node, tuple | list):
            return type(node)(self._mapped(part, change) for part in node)
        return node


def _is_expression(part: object) -> bool:
    return isinstance(part, tuple)


def _extreme(operator: str, a: Expression, b: Expression) -> Expression:
    gap = ("abs", ("+", a, minus(b)))
    return times(
        ("number", Fraction(1, 2)), ("+", ("+", a, b), gap if operator == "max" else minus(gap))
    )
