"""Putting values in the place of unknowns. Each bound variable is renewed, so none is captured."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, TypeAlias, TypeVar

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.theorems.binding import (
    Unknown,
    bound_by,
    free_in,
    is_outside,
    signature,
)
from verifiedml.derivations.theorems.formulas import Quantifiable

Part = TypeVar("Part")


@dataclass(frozen=True)
class Abstraction:
    """The value of a symbol or function: a term in the indices of its family and its parameters."""

    indices: tuple[t.IndexVariable, ...]
    parameters: tuple[t.Symbol, ...]
    body: t.Term


# A symbol's value is a `Symbol` only if that is new.
Values: TypeAlias = Mapping[Unknown, t.Index | t.Symbol | Abstraction]


def substitute(whole: Part, values: Values) -> Part:
    """Each value must fit the signature that its unknown has once the sizes are replaced.

    Raises:
        Unreadable: the result would be no term, or would not mean the same.
    """
    result: Part = _replaced(whole, values)
    return result


def renewed(variable: Quantifiable, values: Values) -> tuple[Quantifiable, Values]:
    """A new variable with the signature that this one has now, and the values with it added."""
    if isinstance(variable, t.IndexVariable):
        index = t.IndexVariable(variable.name, substitute(variable.range, values))
        return index, {**values, variable: t.Index(index)}
    shape, family = _shape(variable.shape, values), substitute(variable.family, values)
    if any(end.variable and end.variable.range for span in family for end in (span.low, span.high)):
        raise Unreadable(f"the family {variable.name} would end at an index, and not at a size")
    symbol = t.Symbol(variable.name, shape, family, variable.kind)
    return symbol, {**values, variable: symbol}


def _replaced(part: Any, values: Values) -> Any:
    match part:
        case t.Index(variable=None):
            return part
        case t.Index() if part.variable and isinstance(value := values.get(part.variable), t.Index):
            return value.plus(part.offset)
        case t.IndexVariable() | t.Symbol() | t.Function() | t.Support():
            return _unknown(part, values)
        case tuple():
            return tuple(_replaced(item, values) for item in part)
        case t.Variable() if isinstance(value := values.get(part.symbol), Abstraction):
            return _applied(value, _replaced(part.indices, values), ())
        case t.Call() if isinstance(value := values.get(part.function), Abstraction):
            return _applied(value, *_replaced((part.indices, part.arguments), values))
        case t.Derivative():
            return _derivative(part, values)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    inner = values
    for variable in bound_by(part):
        inner = renewed(variable, inner)[1]
    fields = {
        name: (_shape if name == "shape" else _replaced)(
            value, values if is_outside(part, name) else inner
        )
        for name, value in vars(part).items()
    }
    return _with_random_symbols_in_place(replace(part, **fields))


def _unknown(unknown: Unknown | t.Support, values: Values) -> Unknown | t.Support:
    """The one that stands for it where no term can."""
    value = None if isinstance(unknown, t.Support) else values.get(unknown)
    if isinstance(value, t.Symbol):
        return value
    if isinstance(value, t.Index) and value.variable and not value.offset:
        return value.variable
    if value or _replaced(signature(unknown), values) != signature(unknown):
        raise Unreadable(f"{unknown.name} cannot be given another value or size here")
    return unknown


def _shape(shape: t.Shape, values: Values) -> t.Shape:
    rows, columns = (_replaced(size, values) for size in shape)
    for size in rows, columns:
        if size.offset < (size.variable is None) or (size.variable and size.variable.range):
            raise Unreadable("a dimension is a positive number, or a size plus a number")
    return rows, columns


def _applied(
    value: Abstraction, indices: tuple[t.Index, ...], arguments: tuple[t.Term, ...]
) -> t.Term:
    if not (indices or arguments):
        return value.body
    inner: Values = dict(zip(value.indices, indices, strict=True))
    parameters = []
    for parameter in value.parameters:
        symbol, inner = renewed(parameter, inner)
        assert isinstance(symbol, t.Symbol)
        parameters.append(symbol)
    body = substitute(value.body, inner)
    if isinstance(body, t.Call) and body.arguments == tuple(map(b.unknown, parameters)):
        return replace(body, arguments=arguments)
    means = [part for part in b.subterms(body) if isinstance(part, t.Expectation)]
    for parameter, argument in zip(parameters, arguments, strict=True):
        if any(t.random_variables(argument)) and any(b.has_symbol(x, (parameter,)) for x in means):
            raise Unreadable("a function's value has a mean, which would capture a random argument")
        body = b.at(body, parameter, argument)
    return body


def _derivative(term: t.Derivative, values: Values) -> t.Term:
    """Only the variable itself moves, even if the value of another unknown has it too."""
    symbol, shape = term.variable.symbol, _shape(term.shape, values)
    point, entry = _replaced((term.variable, term.entry), values)
    if _stays_apart(term, point, values):
        result = t.Derivative(shape, _replaced(term.body, values), point, entry)
    elif symbol.family:
        raise Unreadable(f"there is a derivative in {symbol.name}, so it needs a family of its own")
    else:
        moving, inner = renewed(symbol, values)
        assert isinstance(moving, t.Symbol)
        result = t.Derivative(shape, _replaced(term.body, inner), b.unknown(moving), entry)
    if not entry and result.body.shape == t.SCALAR and shape != point.shape:
        raise Unreadable("a Jacobian would become a gradient, which is its transpose")
    return result if result.variable is point else b.at(result, result.variable.symbol, point)


def _stays_apart(term: t.Derivative, point: t.Term, values: Values) -> bool:
    """Whether the variable is only renamed, to a symbol that nothing else in the body becomes."""
    old = term.variable.symbol
    if not isinstance(point, t.Variable):
        return False
    value = values.get(old)
    if isinstance(value, Abstraction) and point.symbol is not renaming(value):
        return False
    others = (values.get(each, each) for each in free_in(term.body) if each is not old)
    return point.symbol not in free_in(*others)


def renaming(value: Abstraction) -> t.Symbol | t.Function | None:
    """The unknown that the value is, member by member, if it is just that."""
    body, indices = value.body, tuple(map(t.Index, value.indices))
    if isinstance(body, t.Variable) and not value.parameters and body.indices == indices:
        return body.symbol
    is_bare = isinstance(body, t.Call) and body.arguments == tuple(map(b.unknown, value.parameters))
    return (
        body.function if isinstance(body, t.Call) and is_bare and body.indices == indices else None
    )


def _with_random_symbols_in_place(part: Part) -> Part:
    """A condition of a mean, and what has a law, is a random symbol and no formula."""
    named: list[t.Variable] = []
    if isinstance(part, t.Expectation):
        named = list(part.given)
    elif isinstance(part, t.LawStatement):
        named = [each for group in part.groups for each in group]
    if not all(isinstance(each, t.Variable) and each.symbol.is_random for each in named):
        raise Unreadable("a symbol that is conditioned on, or has a law, needs a random symbol")
    return part
