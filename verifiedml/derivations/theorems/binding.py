"""Which variables a term or formula binds, which are free in it, and when two say the same."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeAlias

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.theorems.formulas import Existential, Quantifiable, Universal

Unknown: TypeAlias = t.IndexVariable | t.Symbol | t.Function

# The fields that stand outside the reach of their own term's variable.
_OUTSIDE: dict[type, tuple[str, ...]] = {
    t.At: ("value",),
    t.Integral: ("low", "high"),
    t.Average: ("law",),
    t.InClass: ("constant",),
}
# These fields change nothing of what is said.
_REMARKS = "text", "subgradient"


def bound_by(part: object) -> tuple[Quantifiable, ...]:
    match part:
        case t.At() | t.Integral() | t.Average() | t.InClass() | t.Optimum():
            return (part.symbol,)
        case t.Reduction(binder=binder) | t.LawStatement(binder=t.Binder() as binder):
            return (binder.variable,)
        case t.ForAll():
            return part.symbols
        case Universal() | Existential():
            return part.variables
    return ()


def is_outside(part: object, field: str) -> bool:
    return field in _OUTSIDE.get(type(part), ())


def signature(unknown: Unknown | t.Support) -> tuple[Any, ...]:
    """The shapes and ranges that it is declared with."""
    match unknown:
        case t.TotalSize():
            return tuple(map(t.Index, unknown.parts))
        case t.IndexVariable():
            return (unknown.range,)
        case t.JointDensity():
            return unknown.variables, unknown.conditions, unknown.parameters
        case t.Symbol():
            return unknown.shape, unknown.family
        case t.Function():
            return unknown.shape, unknown.family, unknown.arguments
        case t.Support():
            return unknown.shape, unknown.ends, unknown.values


def free_in(*wholes: object) -> list[Unknown]:
    """The unknowns that nothing binds, each after those that its signature has."""
    found: dict[Unknown, None] = {}
    _collect(wholes, frozenset([t.ENDLESS.variable]), found)
    return list(found)


def _collect(part: Any, bound: frozenset[object], found: dict[Unknown, None]) -> None:
    if isinstance(part, tuple):
        for item in part:
            _collect(item, bound, found)
    elif isinstance(part, t.Index):
        if part.variable:
            _collect(part.variable, bound, found)
    elif isinstance(part, Unknown | t.Support):
        _collect(signature(part), bound, found)
        if not (part in bound or isinstance(part, t.TotalSize | t.Support)):
            found[part] = None
    elif hasattr(part, "__dataclass_fields__"):
        inner = bound.union(own) if (own := bound_by(part)) else bound
        for name, value in vars(part).items():
            if value is not t.SCALAR:
                _collect(value, bound if own and is_outside(part, name) else inner, found)


@dataclass(frozen=True)
class _Closure:
    """The value of an `At`, with what its variables stood for there."""

    value: t.Term
    meanings: Mapping[object, Hashable | _Closure]


def normal_form(whole: object) -> Hashable:
    """Equal for two that differ only in the names of bound variables, or by writing out an `At`."""
    key: Hashable = _key(whole, {}, 0)
    return key


def _key(part: Any, meanings: Mapping[object, Any], depth: int) -> Any:
    """A bound variable is known by the number of variables that are bound outside it."""
    if isinstance(part, t.Index):
        return meanings.get(part.variable, part.variable), part.offset
    if isinstance(part, Unknown | t.Support):
        return meanings.get(part, part)
    if isinstance(part, tuple):
        return tuple(_key(item, meanings, depth) for item in part)
    if not is_dataclass(part):
        return part
    if isinstance(part, t.Variable) and isinstance(set_to := meanings.get(part.symbol), _Closure):
        return _key(set_to.value, set_to.meanings, depth)
    if isinstance(part, t.At) and _may_write_out(part):
        return _key(part.body, {**meanings, part.symbol: _Closure(part.value, meanings)}, depth)
    if isinstance(part, t.IndexValue | t.Number) and (index := t.as_index(part)):
        return "index", _key(index, meanings, depth)
    if isinstance(part, t.Derivative):
        body = _key(part.body, {**meanings, part.variable.symbol: depth}, depth + 1)
        return "derivative", body, _key((part.variable, part.entry, part.shape), meanings, depth)
    inner, signatures = meanings, []
    for variable in bound_by(part):
        signatures.append(_key(signature(variable), inner, depth))
        inner, depth = {**inner, variable: depth}, depth + 1
    fields = (
        _key(value, meanings if is_outside(part, name) else inner, depth)
        for name, value in vars(part).items()
        if name not in _REMARKS
    )
    return type(part), *signatures, *fields


def _may_write_out(at: t.At) -> bool:
    """A value that is not used must still be defined, and a mean would average a random one."""
    if not b.has_symbol(at.body, (at.symbol,)):
        return False
    return not any(isinstance(part, t.Expectation) for part in b.subterms(at.body))
