"""The rules of differentiation, on scalar expressions."""

from dataclasses import replace
from typing import assert_never

from verifiedml.derivations import operators
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.expressions import Expression, minus, power, times
from verifiedml.derivations.core.polynomials import FIRST, OutOfReach, Place, shifted
from verifiedml.derivations.terms import DeclaredSet


class Differentiation:
    """With respect to one entry of one symbol."""

    def __init__(self, algebra: Algebra, variable: e.SymbolEntry) -> None:
        self._algebra, self._variable = algebra, variable

    def of(self, node: Expression) -> Expression | None:
        """The derivative, or None if the symbol does not occur.

        It is defined only where the expression is smooth, and defined all around the point.
        """
        self._algebra.spend(1)
        match node:
            case e.Multiply(a, b):
                return _add(self._chain(a, b), self._chain(b, a))
            case e.Add(a, b):
                return _add(self.of(a), self.of(b))
            case e.Literal() | e.PiLiteral() | e.PlaceValue() | e.PlaceTest():
                return None
            case e.SymbolEntry(symbol, places):
                if symbol is not self._variable.symbol:
                    return None
                pairs = zip(places, self._variable.places, strict=True)
                return times(*(e.PlaceTest(own, "=", other) for own, other in pairs))
            case e.Power(a, b):
                if isinstance(b, e.Literal) and b.value.denominator == 1:
                    return self._chain(a, times(b, power(a, b.value - 1)) if b.value else b)
                if isinstance(b, e.PlaceValue) and self._algebra.indices.at_most(FIRST, b.place):
                    return self._chain(a, times(b, e.Power(a, e.PlaceValue(shifted(b.place, -1)))))
                return self._chain(times(b, e.Apply("log", a)), node)  # aᵇ = exp(b·log a)
            case e.Root(a):
                return self._chain(a, power(times(e.Literal(2), node), -1))
            case e.Apply(name, a):
                return self._chain(a, operators.functions()[name].derivative(a))
            case e.Sum(index, body):
                inner = self.of(body)
                return inner and e.Sum(index, inner)
            case e.Product(index, body, weight):  # where no factor is 0
                if not (inner := self._chain(body, times(weight, power(body, -1)))):
                    return None
                return times(node, e.Sum(index, inner) if index else inner)
            case e.ScalarIntegral():
                return self._integral(node)
            case e.Guard(required, value):
                smoothness, inner = self.of(required), self.of(value)
                return e.Guard(smoothness, inner or e.Literal(0)) if smoothness else inner
            case e.InRange():
                return self.of(node.value)
            case e.FunctionValue():
                return self._call(node)
            case e.InverseEntry():
                return self._inverse(node)
            case e.MatrixFunction():
                return self._determinant(node)
            case e.Mean(draw=draw):
                self._require_constant(*(draw[1].parameters if draw else ()))
                self._require_no_jump(node.body)
                inner = self.of(node.body)
                return inner and replace(node, body=inner, is_differentiated=True)
            case e.Maximum():
                self._require_constant(node.body, node.weight)
                return None
            case e.InfiniteSum():
                self._require_constant(node.body)
                return None
            case e.IfElse():
                self._require_constant(node.left, node.right, node.then, node.otherwise)
                return None
            case _:
                assert_never(node)

    def _chain(self, inner: Expression, outer_derivative: Expression) -> Expression | None:
        derivative = self.of(inner)
        return derivative and times(derivative, outer_derivative)

    def _require_constant(self, *parts: Expression | None) -> None:
        if any(self.of(part) for part in parts if part):
            raise OutOfReach("the prover does not differentiate a maximum, a series or a jump")

    def _require_no_jump(self, body: Expression) -> None:
        """A jump that is almost surely not met may still move the mean, as that of a/|a| does."""
        self._algebra.spend(1)
        match body:
            case e.Apply("floor", inner):
                self._require_constant(inner)
            case e.Power(base, e.Literal(exponent)) if exponent < 0 and _is_magnitude(base):
                self._require_constant(base)
        for part in e.children(body):
            self._require_no_jump(part)

    def _call(self, call: e.FunctionValue) -> Expression | None:
        """The chain rule: a sum over each entry of each argument."""
        if isinstance(call.function, DeclaredSet):
            if any(map(self.of, call.arguments)):
                raise OutOfReach("a projection may have no derivative")
            return None
        result = None
        for number, (argument, axes) in enumerate(zip(call.arguments, call.axes, strict=True)):
            entry, renamed = self._with_new_indices(list(axes), argument)
            partial = replace(call, partials=(*call.partials, (number, tuple(entry))))
            if term := self._chain(renamed, partial):
                for name, _ in entry:
                    term = e.Sum(name, term) if name else term
                result = _add(result, term)
        return result

    def _integral(self, node: e.ScalarIntegral) -> Expression | None:
        """Leibniz's rule. That it applies is an assumption, which lowering records."""

        def at(function: Expression, end: Expression) -> Expression:
            return e.substituted(function, node.variable, lambda *_: end, self._algebra.spend)

        inner = self.of(node.body)
        result: Expression | None = inner and replace(node, body=inner, is_differentiated=True)
        for end, sign in (node.high, 1), (node.low, -1):
            if end and (moving := self.of(end)):
                # The body must be smooth in its own variable, all around that end.
                own = e.SymbolEntry(node.variable, (FIRST, FIRST))
                slope = Differentiation(self._algebra, own).of(node.body) or e.Literal(0)
                flow = times(e.Literal(sign), moving, at(node.body, end))
                result = _add(result, e.Guard(at(slope, end), flow))
        return result

    def _inverse(self, entry: e.InverseEntry) -> Expression | None:
        """(A⁻¹)′ = −A⁻¹A′A⁻¹."""
        (k, m), renamed = self._with_new_indices([entry.row, entry.column], entry.matrix)
        if inner := self.of(renamed):
            term = minus(times(replace(entry, j=k), inner, replace(entry, i=m)))
            return e.Sum(k[0], e.Sum(m[0], term))
        return None

    def _determinant(self, node: e.MatrixFunction) -> Expression | None:
        """Jacobi's formula, (det A)′ = det A · tr(A⁻¹A′), which needs A to be invertible."""
        row, column = (node.row, 0), (node.column, 0)
        (k, m), renamed = self._with_new_indices([row, column], node.matrix)
        if not (inner := self.of(renamed)):
            return None
        if node.kind != "determinant":
            raise OutOfReach("the prover does not differentiate an eigenvalue, rank or matrix root")
        inverse = e.InverseEntry(row, column, node.matrix, m, k)
        return times(node, e.Sum(k[0], e.Sum(m[0], times(inverse, inner))))

    def _with_new_indices(
        self, places: list[Place], node: Expression
    ) -> tuple[list[Place], Expression]:
        """Each sum of the chain rule needs its own, so as not to capture an earlier sum's."""
        names = {name: self._algebra.indices.like(name) for name, _ in places if name}

        def renamed(part: Expression) -> Expression:
            self._algebra.spend(1)
            return e.rebuilt(part, renamed, names)

        return [(names.get(name, name), offset) for name, offset in places], renamed(node)


def _is_magnitude(node: Expression) -> bool:
    """Whether it has an absolute value or a norm as a factor."""
    if isinstance(node, e.Multiply):
        return any(map(_is_magnitude, e.children(node)))
    return isinstance(node, e.Root) or (isinstance(node, e.Apply) and node.name == "abs")


def _add(a: Expression | None, b: Expression | None) -> Expression | None:
    return e.Add(a, b) if a and b else a or b
