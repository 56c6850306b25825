"""A declared set that need not be convex is modelled by a few points, which may coincide."""

from collections.abc import Mapping, Sequence
from typing import Any

from verifiedml.derivations import terms
from verifiedml.derivations.refuter.matrices import Entries, split_rows
from verifiedml.derivations.refuter.polynomials import CellPolynomial
from verifiedml.derivations.refuter.scalars import Dual, Indeterminate, sign, subtract

POINTS = 3


def holding(
    symbol: terms.Symbol,
    conditions: Sequence[terms.Relation],
    values: Mapping[Any, Entries],
    size: int,
) -> list[Entries] | None:
    """The points of such a set, if one of the conditions is that the symbol is in it."""
    x = terms.Variable(symbol.shape, symbol)
    for condition in conditions:
        match condition:
            case terms.Relation(terms.Call(function=declared, arguments=arguments), "=", right):
                if type(declared) is terms.DeclaredSet and arguments == (x,) and right == x:
                    return list(split_rows(values[declared, ()], size))
    return None


def retracted(points: Entries, x: Entries, call: terms.Call) -> Entries:
    """x if it is one of the points, and else one of them, which differs from symbol to symbol."""
    members = split_rows(points, len(x))
    if any(type(entry) is Dual for entry in x):
        raise Indeterminate
    if not any(isinstance(entry, CellPolynomial) for entry in (*x, *points)):
        for member in members:
            if not any(sign(subtract(a, b)) for a, b in zip(member, x, strict=True)):
                return x
    [argument] = call.arguments
    name = argument.symbol.name if isinstance(argument, terms.Variable) else ""
    return members[sum(map(ord, name)) % len(members)]
