"""A step about explicit functions and sets, whose counterexamples are some of the given step's.

Each assumption about all points becomes finitely many relations that imply it. To add a further
relation is always sound, so `hints` may add any that help to find a point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.classes import extremes, hints
from verifiedml.derivations.refuter.classes.parameters import HIDDEN, Parameters, known
from verifiedml.derivations.refuter.functions import KnownFunction
from verifiedml.derivations.refuter.integrals.rewriting import on_every_cell
from verifiedml.derivations.refuter.quantifiers import for_models
from verifiedml.derivations.statements import (
    as_bare_call,
    class_for_all,
    differentiated,
    functions_in,
    may_have_kinks,
    statement_of,
)
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

_FLIPPED: dict[str, t.Order] = {"≤": "≥", "<": ">"}
_EVERY_POINT = KnownFunction("every_point", (), evaluate=extremes.every_point, is_symbolic=True)


class Translation:
    """Its `assumptions` imply the given ones. No function that is `smooth` gets a kink."""

    def __init__(self, assumptions: Sequence[Assumption], smooth: frozenset[t.Function]) -> None:
        self._parameters: dict[t.Function, Parameters] = {}
        self.assumptions = assumptions = tuple(x for each in assumptions for x in for_models(each))
        statements = list(filter(None, map(statement_of, assumptions)))
        if not statements:
            return
        written = (differentiated(given.relation) for given in assumptions)
        rough = may_have_kinks(assumptions).difference(smooth, *written)
        for function in functions_in(*statements):
            if isinstance(function, t.Projector):
                self._parameters[function] = Parameters(function, ["low", "high"])
            elif isinstance(function, t.DeclaredSet):
                continue
            elif function.shape == SCALAR and [s[1] for s in function.arguments] == [t.ONE]:
                present = hints.parts_of(function, assumptions, has_kinks=function in rough)
                self._parameters[function] = Parameters(function, present)
        found = [each for given in self._parameters.values() for each in _domain(given)]
        found += hints.for_parameters(self._parameters, assumptions)
        for given in assumptions:
            relations = [*self._finite(given)]
            found += [Assumption(each, given.text, given.binders) for each in relations]
        self.assumptions = tuple(
            Assumption(self.explicit(each.relation), each.text, each.binders) for each in found
        )

    def explicit(self, relation: Relation) -> Relation:
        """With a formula for each function and set that has one."""

        def formula(part: object) -> object:
            if isinstance(part, t.Call) and part.function in self._parameters:
                return self._parameters[part.function].value(part)
            return part

        def over_box(part: object) -> object:
            if not isinstance(part, t.Optimum):
                return part
            bounds = (each for given in part.conditions for each in self._without_sets(given))
            return replace(part, conditions=tuple(bounds))

        if not self._parameters:
            return relation
        return b.rewritten(b.rewritten(relation, over_box), formula)

    def described(self, witness: dict[str, Any]) -> dict[str, Any]:
        shown = {name: value for name, value in witness.items() if not name.startswith(HIDDEN)}
        for parameters in self._parameters.values():
            shown |= parameters.described(witness)
        return shown

    def _finite(self, given: Assumption) -> Iterator[Relation]:
        statement = statement_of(given)
        if isinstance(statement, t.InClass):
            yield from self._in_class(statement)
        elif statement is None:
            yield from self._without_sets(given.relation)
        elif (inner := class_for_all(statement)) and not b.has_symbol(
            inner.constant, statement.symbols
        ):
            yield from self._in_class(inner, statement.symbols)
        elif chosen := self._subgradient(statement, given) or on_every_cell(statement):
            yield from chosen
        else:
            yield from hints.for_all(statement, given, self._parameters)
            conditions = [r for each in statement.conditions for r in self._without_sets(each)]
            yield from _for_all(statement, conditions)

    def _without_sets(self, relation: Relation) -> list[Relation]:
        """Membership of a box as two bounds."""
        match relation:
            case Relation(t.Call(function=t.Projector() as box, arguments=(x,)), "=", y) if x == y:
                low, high = (self._parameters[box].get(end, ()) for end in ("low", "high"))
                return [Relation(x, "≥", low), Relation(x, "≤", high)]
        return [relation]

    def _subgradient(self, statement: t.ForAll, given: Assumption) -> list[Relation]:
        """A convex function has each of its slopes as a subgradient."""
        call = as_bare_call(statement.claim.left, statement.symbols[0])
        if not (statement.subgradient and call and call.function in self._parameters):
            return []
        point, slope = statement.subgradient
        convex = t.InClass(SCALAR, statement.symbols[0], call, "convex", b.constant(0))
        chosen = hints.has_slope(self._parameters[call.function], call, point, slope, given)
        return [*chosen, *self._in_class(convex)]

    def _in_class(
        self, statement: t.InClass, others: Sequence[t.Symbol] = ()
    ) -> Iterator[Relation]:
        """It is in the class at all values of the `others`, if it is so in them jointly."""
        symbol, body, constant = statement.symbol, statement.body, statement.constant
        call = as_bare_call(body, symbol)
        if statement.kind == "projection":
            return
        if statement.kind == "Lipschitz":
            square = known(
                extremes.greatest_squared_slope, SCALAR, _everywhere(body, [symbol, *others])
            )
            yield Relation(constant, "≥", _root(square))
        elif call and call.function in self._parameters:
            yield from _curvatures(self._parameters[call.function], call, statement)
        else:
            value, point = (
                _everywhere(body, [symbol, *others]),
                _everywhere(b.unknown(symbol), [symbol]),
            )
            if statement.kind in ("convex", "concave"):
                value = value if statement.kind == "convex" else b.negated(value)
                yield Relation(known(extremes.least_curvature, SCALAR, value, point), "≥", constant)
            else:
                bound = known(extremes.greatest_curvature, SCALAR, value, point)
                yield Relation(bound, "≤", constant if statement.kind == "smooth" else bound)


def _domain(parameters: Parameters) -> Iterator[Assumption]:
    """Where the symbols describe a function or a set at all."""
    binders = tuple(t.Binder(t.IndexVariable("i", span)) for span in parameters.function.family)
    member = tuple(t.Index(binder.variable) for binder in binders)
    if "low" in parameters.symbols:
        yield Assumption(Relation(parameters.get("low", ()), "≤", parameters.get("high", ())), "")
    if "width" in parameters.symbols:
        yield Assumption(Relation(parameters.get("width", member), "≥", b.constant(0)), "", binders)


def _curvatures(parameters: Parameters, call: t.Call, statement: t.InClass) -> Iterator[Relation]:
    kink, zero = parameters.get("kink", call.indices), b.constant(0, parameters.shape)
    bound = b.scaled(statement.constant, b.constant(1, parameters.shape))
    limits: dict[str, tuple[t.Order, list[tuple[t.Order, Term]]]] = {
        "convex": ("≥", [("≥", bound)]),
        "concave": ("≤", [("≤", b.negated(bound))]),
        "smooth": ("=", [("≤", bound), ("≥", b.negated(bound))]),
        "differentiable": ("=", []),
    }
    of_kink, of_curvatures = limits[statement.kind]
    if kink != zero:
        yield Relation(kink, of_kink, zero)
    for curvature in {parameters.get(name, call.indices): None for name in ("outer", "inner")}:
        for order, limit in of_curvatures:
            yield Relation(curvature, order, zero if statement.constant == b.constant(0) else limit)


def _everywhere(term: Term, symbols: Sequence[t.Symbol]) -> Term:
    for number, symbol in enumerate(symbols):
        like = b.constant(0, symbol.shape)
        term = b.at(term, symbol, t.Call(like.shape, _EVERY_POINT, (b.constant(number), like)))
    return term


def _for_all(statement: t.ForAll, conditions: list[Relation]) -> Iterator[Relation]:
    """Conditions that are no bounds are left out, which only asks for more."""
    symbols, claim = statement.symbols, _upright(statement.claim)
    large, small, shape = claim.left, claim.right, claim.left.shape
    if claim.operator not in ("≥", ">"):
        gap = known(extremes.same_everywhere, shape, _everywhere(b.minus(large, small), symbols))
        yield Relation(gap, claim.operator, b.constant(0, shape))
        return
    limits = [part for each in conditions for part in _limits(each, symbols)]

    def least(term: Term) -> Term:
        return known(extremes.least, shape, _everywhere(term, symbols), *limits)

    if hints.is_magnitude(small) and not b.has_symbol(large, symbols):
        yield Relation(large, claim.operator, _root(b.negated(least(b.negated(_squared(small))))))
        return
    if hints.is_magnitude(small) and hints.is_magnitude(large):
        factor = large.left if isinstance(large, t.Binary) else b.constant(1)
        if not b.has_symbol(factor, symbols):
            yield Relation(factor, "≥", b.constant(0))
            large, small = _squared(large), _squared(small)
    # A side that is the same at all points stays outside, where it can be solved for.
    if not b.has_symbol(small, symbols):
        yield Relation(least(large), claim.operator, small)
    elif not b.has_symbol(large, symbols):
        yield Relation(large, claim.operator, b.negated(least(b.negated(small))))
    else:
        yield Relation(least(b.minus(large, small)), claim.operator, b.constant(0, shape))


def _upright(relation: Relation) -> Relation:
    if relation.operator in _FLIPPED:
        return Relation(relation.right, _FLIPPED[relation.operator], relation.left)
    return relation


def _root(term: Term) -> Term:
    return t.Binary(SCALAR, "^", term, b.constant(Fraction(1, 2)))


def _squared(term: Term) -> Term:
    """With the square on each factor, where that removes the root of a norm."""
    if isinstance(term, t.Binary) and term.operator == "*" and term.left.shape == SCALAR:
        return b.scaled(_squared(term.left), _squared(term.right))
    return b.squared(term)


def _limits(condition: Relation, symbols: tuple[t.Symbol, ...]) -> list[Term]:
    """The arguments of `extremes.least` for bounds that the condition implies."""
    return [
        part
        for subject, side, end in hints.ends(condition, symbols)
        for part in (_everywhere(subject, symbols), b.constant(side), end)
    ]
