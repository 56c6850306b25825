"""Choosing values for quantified variables, and what must be shown of those values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.theorems.binding import Unknown, free_in
from verifiedml.derivations.theorems.formulas import Formula, compared, for_all, is_defined
from verifiedml.derivations.theorems.substitution import Abstraction, Values, renaming, substitute

# Of the operators, those that are defined everywhere, and those that are smooth wherever defined.
_TOTAL = frozenset(["-", "transpose", "trace", "exp", "sin", "cos", "norm", "abs"])
_SMOOTH = _TOTAL - {"norm", "abs"} | {"log", "sigmoid", "tanh", "cosh", "sinh", "atan", "diag"}


@dataclass(frozen=True)
class Slot:
    """What a value for the unknown must be like. A size or an index has no `shape`."""

    unknown: Unknown
    shape: t.Shape | None = None
    family: tuple[t.Range, ...] = ()
    arguments: tuple[t.Shape, ...] = ()


# Untrusted. It gives None if it has no value.
Chooser: TypeAlias = Callable[[Slot], t.Index | Abstraction | None]


def choose(
    unknowns: Iterable[Unknown],
    chooser: Chooser,
    kinks: Collection[t.Function],
    may_have_kinks: Collection[t.Function] = (),
) -> tuple[Values, list[Formula]]:
    """Values for those unknowns that the chooser has one for, and the conditions for them to count.

    `kinks` are the functions here that need not be smooth. Of the unknowns, only those that
    `may_have_kinks` can be given a value that is not smooth.
    """
    values: dict[Unknown, t.Index | Abstraction] = {}
    conditions: list[Formula] = []
    for unknown in unknowns:
        slot = _slot(unknown, values)
        if (value := chooser(slot)) is None:
            continue
        if isinstance(value, t.Index) and value.variable is t.ENDLESS.variable:
            raise Unreadable(f"the value of {unknown.name} must be a whole number")
        if isinstance(unknown, t.IndexVariable) and isinstance(value, t.Index):
            span = substitute(unknown.range, values) or t.Range(t.ONE, t.ENDLESS)
            conditions += _within(value, span, f"the value of {unknown.name} is in its range")
        elif isinstance(value, Abstraction) and _fits(value, slot):
            _refuse_other_kinds(unknown, value)
            is_function = isinstance(unknown, t.Function) and not isinstance(unknown, t.DeclaredSet)
            if is_function and unknown not in may_have_kinks and not _is_smooth(value, kinks):
                raise Unreadable(f"{unknown.name} must be smooth, and its value may not be")
            if not all(map(_is_total, b.subterms(value.body))):
                claim = is_defined(value.body, f"the value of {unknown.name}")
                conditions.append(for_all((*value.indices, *value.parameters), (), claim))
        else:
            raise Unreadable(f"the value of {unknown.name} has the wrong shape")
        values[unknown] = value
    return values, conditions


def _slot(unknown: Unknown, values: Values) -> Slot:
    if isinstance(unknown, t.IndexVariable):
        return Slot(unknown)
    arguments = unknown.arguments if isinstance(unknown, t.Function) else ()
    return Slot(unknown, *substitute((unknown.shape, unknown.family, arguments), values))


def _fits(value: Abstraction, slot: Slot) -> bool:
    return (
        value.body.shape == slot.shape
        and tuple(index.range for index in value.indices) == slot.family
        and tuple(parameter.shape for parameter in value.parameters) == slot.arguments
    )


def _within(index: t.Index, span: t.Range, text: str) -> Iterator[Formula]:
    own = index.variable and (index.variable.range or t.Range(t.ONE, t.ENDLESS))
    least, most = (own.low.plus(index.offset), own.high.plus(index.offset)) if own else [index] * 2
    if not is_plainly_at_most(span.low, least):
        yield compared(span.low, "≤", index, text)
    if span.high != t.ENDLESS and not is_plainly_at_most(most, span.high):
        yield compared(index, "≤", span.high, text)


def is_plainly_at_most(low: t.Index, high: t.Index) -> bool:
    if low.variable is None and high.variable and not high.variable.range:
        return low.offset <= high.offset + 1 or high == t.ENDLESS
    return low.variable is high.variable and low.offset <= high.offset


def _refuse_other_kinds(unknown: Unknown, value: Abstraction) -> None:
    """A set, a density, an event and a σ-algebra can only be renamed. What is fixed stays so."""
    target, kind = renaming(value), unknown.kind if isinstance(unknown, t.Symbol) else "fixed"
    if isinstance(unknown, t.DeclaredSet):
        is_alike = type(target) is type(unknown) and not getattr(target, "labelled", None)
        is_alike = target is unknown or (is_alike and not unknown.labelled)
    elif isinstance(unknown, t.JointDensity):
        is_alike = False
    elif kind in ("event", "filtration"):
        is_alike = isinstance(target, t.Symbol) and target.kind == kind
    else:
        found = {variable.symbol.kind for variable in t.random_variables(value.body)}
        is_alike = not found or (kind == "random" and getattr(target, "kind", "") != "filtration")
    if not is_alike:
        raise Unreadable(f"the value of {unknown.name} is of another kind, such as a random one")
    if any(isinstance(part, t.Optimum | t.Optimisers) for part in b.subterms(value.body)):
        raise Unreadable(f"the value of {unknown.name} has a supremum, which may be infinite")


def _is_total(part: t.Term) -> bool:
    """Whether it is plainly defined wherever its parts are. This only spares the prover."""
    match part:
        case t.Number() | t.IndexValue() | t.Identity() | t.At():
            return True
        case t.Variable(symbol=owner) | t.Call(function=owner):
            spans = (None if i.offset or not i.variable else i.variable.range for i in part.indices)
            return tuple(spans) == owner.family
        case t.Binary(operator="^", right=t.Number(value=exponent)):
            return exponent.denominator == 1 and exponent >= 0
        case t.Binary(operator="/", right=t.Number(value=divisor)):
            return divisor != 0
        case t.Binary():
            return part.operator in ("+", "-", "*", "max", "min")
        case t.Unary():
            return part.operator in _TOTAL
    return isinstance(part, t.Reduction) and part.operator == "sum" and _is_finite(part.binder)


def _is_finite(binder: t.Binder) -> bool:
    return binder.variable.range is not None and binder.variable.range.high != t.ENDLESS


def _is_smooth(value: Abstraction, kinks: Collection[t.Function]) -> bool:
    """Whether it is plainly smooth in its parameters, given that it is defined everywhere."""

    def is_smooth(term: t.Term, moving: frozenset[t.Symbol]) -> bool:
        if moving.isdisjoint(free_in(term)):
            return True
        parts = t.children(term)
        match term:
            case t.At() if not moving.isdisjoint(free_in(term.value)):
                return is_smooth(term.value, moving) and is_smooth(
                    term.body, moving | {term.symbol}
                )
            case t.Binary(operator="^", left=t.Unary(operator="norm") as norm):
                is_allowed, parts = term.right == b.constant(2), (norm.argument,)
            case t.Binary(operator="^"):
                is_allowed = t.as_index(term.right) is not None
            case t.Binary():
                is_allowed = term.operator not in ("max", "min")
            case t.Unary():
                is_allowed = term.operator in _SMOOTH
            case t.Reduction():
                is_allowed = term.operator in ("sum", "product") and _is_finite(term.binder)
            case t.Call():
                is_allowed = not (
                    term.function in kinks or isinstance(term.function, t.DeclaredSet)
                )
            case _:
                is_allowed = isinstance(term, t.Variable | t.Entry | t.At)
        return is_allowed and all(is_smooth(part, moving) for part in parts)

    return is_smooth(value.body, frozenset(value.parameters))
