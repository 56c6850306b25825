"""A declared density is a positive function over its own integral.

So marginals, conditionals and Bayes' rule need no axiom: they hold in the normal form.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifiedml.derivations import terms as t
from verifiedml.derivations.terms import SCALAR, Term


@dataclass(frozen=True, eq=False)
class PositiveFunction(t.Function):
    """An unknown function whose values are positive."""


class Densities:
    def __init__(self) -> None:
        self._functions: dict[t.JointDensity, PositiveFunction] = {}

    def written_out(self, term: t.Density) -> Term:
        joint = term.joint
        if joint not in self._functions:
            shapes = (each.shape for each in (*joint.variables, *joint.conditions))
            self._functions[joint] = PositiveFunction(joint.name, (*shapes, *joint.parameters))
        total = self._marginal(term, [None] * len(term.point))
        value: Term = t.Binary(SCALAR, "/", self._marginal(term, term.point), total)
        supports = (*joint.variables, *joint.conditions)
        for support, argument in zip(supports, (*term.point, *term.fixed), strict=False):
            value = _between_ends(support, argument, value) if argument else value
        return value

    def _marginal(self, term: t.Density, point: Sequence[Term | None]) -> Term:
        """The function, integrated over each variable that has no value."""
        place = next((at for at, value in enumerate(point) if value is None), None)
        if place is None:
            arguments = (*filter(None, point), *term.fixed)
            return t.Call(SCALAR, self._functions[term.joint], arguments)

        def at(value: Term) -> Term:
            return self._marginal(term, [*point[:place], value, *point[place + 1 :]])

        support = term.joint.variables[place]
        if support.values:
            index = t.IndexVariable(support.name, support.values)
            body = at(t.IndexValue(SCALAR, t.Index(index)))
            return t.Reduction(SCALAR, "sum", t.Binder(index), body)
        symbol = t.Symbol(support.name, support.shape)
        body = at(t.Variable(symbol.shape, symbol))
        return t.Integral(SCALAR, symbol, body, *support.ends, support)


def _between_ends(support: t.Support, argument: Term, value: Term) -> Term:
    """The value, plus multiples by 0 of roots that are defined only between the support's ends."""
    low, high = (None, None) if support.is_discrete else support.ends
    if support.values:
        low, high = (t.IndexValue(SCALAR, end) for end in (support.values.low, support.values.high))
    for above, below in (argument, low), (high, argument):
        if above and below:
            gap = t.Binary(SCALAR, "-", above, below)
            root = t.Binary(SCALAR, "^", gap, t.Number(SCALAR, Fraction(1, 2)))
            nothing = t.Binary(SCALAR, "*", t.Number(SCALAR, Fraction(0)), root)
            value = t.Binary(SCALAR, "+", value, nothing)
    return value
