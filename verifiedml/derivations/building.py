"""Terms made from other terms. Nothing here checks a shape."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from verifiedml.derivations import terms as t
from verifiedml.derivations.terms import SCALAR, Term

Part = TypeVar("Part")


def constant(value: int | Fraction, shape: t.Shape = SCALAR) -> Term:
    return t.Number(shape, Fraction(value))


def unknown(symbol: t.Symbol, indices: tuple[t.Index, ...] = ()) -> t.Variable:
    return t.Variable(symbol.shape, symbol, indices)


def plus(a: Term, b: Term) -> Term:
    return t.Binary(a.shape, "+", a, b)


def minus(a: Term, b: Term) -> Term:
    return t.Binary(a.shape, "-", a, b)


def negated(a: Term) -> Term:
    return t.Unary(a.shape, "-", a)


def scaled(by: Term, a: Term) -> Term:
    return t.Binary(a.shape, "*", by, a)


def over(a: Term, divisor: Term) -> Term:
    return t.Binary(a.shape, "/", a, divisor)


def squared(a: Term) -> Term:
    return t.Binary(SCALAR, "^", a, constant(2))


def norm(a: Term) -> Term:
    return t.Unary(SCALAR, "norm", a)


def inner(a: Term, b: Term) -> Term:
    return t.Binary(SCALAR, "*", t.Unary((a.shape[1], a.shape[0]), "transpose", a), b)


def at(body: Term, symbol: t.Symbol, value: Term) -> Term:
    return t.At(body.shape, body, symbol, value)


def substituted(term: Term, symbol: t.Symbol, value: Term) -> Term:
    """As `at`, but written out in the simplest forms, which the laws of classes look for."""
    if term == unknown(symbol):
        return value
    if isinstance(term, t.Call) and term.arguments == (unknown(symbol),):
        return replace(term, arguments=(value,))
    return at(term, symbol, value) if has_symbol(term, (symbol,)) else term


def substituted_in(relation: t.Relation, symbol: t.Symbol, value: Term) -> t.Relation:
    left, right = (substituted(side, symbol, value) for side in (relation.left, relation.right))
    return t.Relation(left, relation.operator, right)


def gradient(body: Term, symbol: t.Symbol) -> Term:
    return t.Derivative(symbol.shape, body, unknown(symbol))


def subterms(*terms: Term) -> Iterator[Term]:
    """Each once, though definitions share them."""
    seen, waiting = set(), list(terms)
    for term in waiting:
        if id(term) not in seen:
            seen.add(id(term))
            waiting += t.children(term)
            yield term


def has_symbol(term: Term, symbols: tuple[t.Symbol, ...]) -> bool:
    return any(isinstance(x, t.Variable) and x.symbol in symbols for x in subterms(term))


def renamed(term: Term, old: t.Symbol, new: t.Symbol) -> Term:
    """`new` must have the same shape, and not occur yet."""
    return rewritten(term, lambda part: new if part is old else part)


def rewritten(whole: Part, rule: Callable[[Any], Any]) -> Part:
    """The term or relation with `rule` applied to each part, from the leaves up.

    What is compared by identity, such as a symbol or an index variable, is a leaf.
    """
    done: dict[int, Any] = {}

    def visit(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = rule(with_new_parts(part))
        return done[id(part)]

    def with_new_parts(part: Any) -> Any:
        if isinstance(part, tuple):
            items = tuple(map(visit, part))
            return part if all(a is b for a, b in zip(items, part, strict=True)) else items
        if not is_dataclass(part) or isinstance(part, type) or type(part).__eq__ is object.__eq__:
            return part
        old = {each.name: getattr(part, each.name) for each in fields(part) if each.name != "shape"}
        changed = {name: visit(value) for name, value in old.items() if visit(value) is not value}
        return replace(part, **changed) if changed else part

    result: Part = visit(whole)
    return result
