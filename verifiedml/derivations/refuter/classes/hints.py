"""Further assumptions, which lead the search to a point that meets those about all points."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.classes.parameters import Parameters, hidden, known
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import maximum
from verifiedml.derivations.statements import (
    as_bare_call,
    constant_for,
    functions_in,
    statement_of,
)
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

Explicit = Mapping[t.Function, Parameters]


def parts_of(function: t.Function, given: Sequence[Assumption], *, has_kinks: bool) -> list[str]:
    """The parameters that the function can use, and still be shown to meet the assumptions."""
    is_flat = is_quadratic = False
    for assumption in given:
        sides = assumption.relation.left, assumption.relation.right
        if function not in functions_in(*sides):
            continue
        match statement_of(assumption):
            case t.InClass(kind="Lipschitz"):
                is_flat = True
            case t.ForAll() as statement:
                is_flat |= _bounds_the_slope(statement)
                is_quadratic |= len(statement.symbols) > 1 or statement.claim.operator in "=⪰≻"
    parts = ["level", "linear"] if is_flat else ["level", "linear", "outer"]
    if is_quadratic:
        return parts
    return [*parts, "inner", "centre", "width", *(["kink"] if has_kinks else [])]


def is_magnitude(term: Term) -> bool:
    """Whether it is a norm or an absolute value, or a multiple of one."""
    if isinstance(term, t.Binary) and term.operator == "*" and term.left.shape == SCALAR:
        term = term.right
    return isinstance(term, t.Unary) and term.operator in ("norm", "abs") and term.shape == SCALAR


def _bounds_the_slope(statement: t.ForAll) -> bool:
    """As ‖∇f(x)‖ ≤ G and |f(x) − f(y)| ≤ G‖x − y‖ do, if they hold everywhere."""
    claim = statement.claim
    small, large = (claim.left, claim.right)[:: 1 if claim.operator in "≤<" else -1]
    small = small.left if isinstance(small, t.Binary) and small.operator == "^" else small
    has_derivative = any(isinstance(part, t.Derivative) for part in b.subterms(small))
    is_bounded = not (has_derivative and b.has_symbol(large, statement.symbols))
    return is_magnitude(small) and is_bounded and not statement.conditions


def for_parameters(explicit: Explicit, given: Sequence[Assumption]) -> Iterator[Assumption]:
    """The limits that the classes set on the curvature are in order."""
    for function in explicit:
        binders = tuple(t.Binder(t.IndexVariable("i", span)) for span in function.family)
        member = tuple(t.Index(binder.variable) for binder in binders)
        low, high = _curvature_limits(t.Call(SCALAR, function, (), member), given)
        if isinstance(low, t.Variable) and high:
            yield Assumption(Relation(low, "≤", high), "", binders)


def _curvature_limits(call: t.Call, given: Sequence[Assumption]) -> tuple[Term | None, Term | None]:
    constants: dict[str, Term] = {}
    for assumption in given:
        statement, constant = statement_of(assumption), constant_for(call, assumption)
        if isinstance(statement, t.InClass) and constant:
            is_plain = constant == b.constant(0) and statement.kind in constants
            constants[statement.kind] = constants[statement.kind] if is_plain else constant
    negatives = {kind: c if c == b.constant(0) else b.negated(c) for kind, c in constants.items()}
    return (
        constants.get("convex") or negatives.get("smooth"),
        negatives.get("concave") or constants.get("smooth"),
    )


def has_slope(
    parameters: Parameters, call: t.Call, point: Term, slope: Term, given: Assumption
) -> list[Relation]:
    """That `slope` is the gradient at the point, or lies between the slopes beside a kink."""
    lean, bounds = b.constant(0, point.shape), []
    if "kink" in parameters.symbols:
        lean = _new_unknown("lean", point.shape, given)
        bounds = [Relation(lean, "≥", b.constant(-1, point.shape))]
        bounds += [Relation(lean, "≤", b.constant(1, point.shape))]
    # An unknown stands alone on the left, where it is easy to solve for.
    alone = slope if isinstance(slope, t.Variable) else parameters.get("linear", call.indices)
    rest = parameters.slope_less_linear(call.indices, point, lean)
    if alone is slope:
        return [*bounds, Relation(slope, "=", b.plus(parameters.get("linear", call.indices), rest))]
    return [*bounds, Relation(alone, "=", b.minus(slope, rest))]


def for_all(statement: t.ForAll, given: Assumption, explicit: Explicit) -> Iterator[Relation]:
    """Where an inequality is tight, its gap falls only outwards. An equation holds at points."""
    claim, (symbol, *others) = statement.claim, statement.symbols
    if claim.operator == "=" and not statement.conditions:
        for value in (0, 1, -1):
            sides = [claim.left, claim.right]
            for each in statement.symbols:
                sides = [b.at(side, each, b.constant(value, each.shape)) for side in sides]
            yield Relation(sides[0], "=", sides[1])
    if others or claim.operator not in "≤<≥>" or claim.left.shape != SCALAR:
        return
    large, small = (claim.left, claim.right)[:: 1 if claim.operator in "≥>" else -1]
    for side, order in (large, "≥"), (small, "≤"):
        call = as_bare_call(side, symbol)
        is_bounded = not statement.conditions and not b.has_symbol(
            small if side is large else large, (symbol,)
        )
        if call and is_bounded and call.function in explicit:
            outer = explicit[call.function].get("outer", call.indices)
            yield Relation(outer, cast(t.Order, order), b.constant(0, symbol.shape))
    if (anchor := _anchor(statement)) is None:
        return
    slope = b.constant(0, symbol.shape)
    match statement.conditions:
        case (Relation(t.Call(function=t.Projector()) as nearest, "=", _),):
            outside = _new_unknown("point", symbol.shape, given)
            yield Relation(anchor, "=", b.at(nearest, symbol, outside))
            slope = b.minus(anchor, outside)
        case conditions if box := [x for each in conditions for x in ends(each, (symbol,))]:
            inside = outside = _new_unknown("point", symbol.shape, given)
            for _, way, end in box:
                inside = known(_raised if way > 0 else _lowered, symbol.shape, inside, end)
            yield Relation(anchor, "=", inside)
            slope = b.minus(anchor, outside)
    call = as_bare_call(large, symbol)
    if call and call.function in explicit and not b.has_symbol(small, (symbol,)):
        yield from has_slope(explicit[call.function], call, anchor, slope, given)
    else:
        yield Relation(b.at(b.gradient(b.minus(large, small), symbol), symbol, anchor), "=", slope)


def ends(condition: Relation, symbols: tuple[t.Symbol, ...]) -> list[tuple[Term, int, Term]]:
    """The bounds that it implies on the entries of a symbol, with 1 if lower and −1 if upper."""
    if condition.operator not in ("≤", "<", "≥", ">"):
        return []
    small, large = (condition.left, condition.right)[:: 1 if condition.operator in "≤<" else -1]
    bounds = [(large, 1, small), (small, -1, large)]
    if isinstance(small, t.Unary) and is_magnitude(small):
        radius = b.scaled(large, b.constant(1, small.argument.shape))
        bounds = [(small.argument, 1, b.negated(radius)), (small.argument, -1, radius)]
    return [
        (subject, side, end)
        for subject, side, end in bounds
        if subject in [*map(b.unknown, symbols)] and not b.has_symbol(end, symbols)
    ]


def _raised(point: Entries, low: Entries) -> Entries:
    return list(map(maximum, point, low))


def _lowered(point: Entries, high: Entries) -> Entries:
    return [-maximum(-x, -end) for x, end in zip(point, high, strict=True)]


def _anchor(statement: t.ForAll) -> Term | None:
    """The x of f(u) ≥ f(x): the one fixed argument of a side that is a function's value."""
    if statement.subgradient:
        return statement.subgradient[0]
    sides, symbol = (statement.claim.left, statement.claim.right), statement.symbols[0]
    fixed = [side for side in sides if not b.has_symbol(side, statement.symbols)]
    match fixed:
        case [t.Call(arguments=(point,)) | t.At(value=point)] if point.shape == symbol.shape:
            return point
    return None


def _new_unknown(name: str, shape: t.Shape, given: Assumption) -> Term:
    """With a member for each instance of the assumption."""
    bound = {binder.variable for binder in given.binders}
    ranges = {
        t.Index(binder.variable): span
        for binder in given.binders
        if (span := binder.variable.range)
        and bound.isdisjoint((span.low.variable, span.high.variable))
    }
    return b.unknown(hidden(name, shape, tuple(ranges.values())), tuple(ranges))
