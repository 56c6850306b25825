"""Relations with a supremum that is only bounded, and relations with a set of optimisers."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NamedTuple

from flint import arb

from verifiedml.derivations import terms
from verifiedml.derivations.refuter.evaluation import Evaluator, Undefined
from verifiedml.derivations.refuter.indices import ORDERS, Indices
from verifiedml.derivations.refuter.intervals import End, Interval, is_finite, is_real
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import (
    Indeterminate,
    Scalar,
    known_sign,
    subtract,
    to_float,
)
from verifiedml.derivations.terms import Relation

_NARROW = 2.0**-20
_HUGE = arb(10) ** 100


class Verdict(NamedTuple):
    """`holds` is None if the sides agree as far as can be told. The sides only guide the search."""

    holds: bool | None
    left: Entries
    right: Entries
    account: str = ""


def within_bounds(relation: Relation, evaluator: Evaluator, indices: Indices) -> Verdict:
    """Raises `Indeterminate` if the bounds do not settle it."""
    if relation.left.shape != terms.SCALAR or relation.operator not in ORDERS:
        raise Indeterminate
    [left], [right] = (evaluator.value(side, indices) for side in (relation.left, relation.right))
    gap, order = Interval.around(subtract(left, right)), ORDERS[relation.operator]
    way = gap.known_sign()
    if way is None:
        is_narrow = is_finite(gap.low) and is_finite(gap.high) and gap.high - gap.low < _NARROW
        if not (is_narrow and order(0, 0)):
            raise Indeterminate
        return Verdict(None, [_near(left, 0)], [_near(left, 0)])
    account = f"the left side is {_words(left, way)} and the right side is {_words(right, -way)}"
    return Verdict(order(way, 0), [_near(left, way)], [_near(right, -way)], account)


def _end(x: Interval, way: int) -> End:
    return x.low if way >= 0 else x.high


def _near(x: Scalar, way: int) -> Scalar:
    """Of the larger side its lower end, and of the smaller side its upper end."""
    end = _end(x, way) if isinstance(x, Interval) else x
    return end if is_finite(end) else _HUGE * int(math.copysign(1, end))


def _words(x: Scalar, way: int) -> str:
    if not isinstance(x, Interval):
        return _number(x)
    if not is_finite(_end(x, way)):
        return "∞" if way > 0 else "−∞"
    if is_finite(x.low) and is_finite(x.high) and x.high - x.low < _NARROW:
        return f"≈{to_float(x.low):.6g}"
    return f"{'at least' if way > 0 else 'at most'} {_number(_end(x, way))}"


def _number(x: Scalar) -> str:
    text = f"{to_float(x):.6g}"
    return text if arb(x) == arb(text) else f"≈{text}"


def _shown(point: Entries) -> str:
    entries = ", ".join(map(_number, point))
    return entries if len(point) == 1 else f"[{entries}]"


def of_optimisers(relation: Relation, evaluator: Evaluator, indices: Indices) -> Verdict:
    """Each side gives a point, which must be among the optimisers of the other."""
    sides = [("left", relation.left), ("right", relation.right)]
    points: dict[str, Entries] = {}
    for name, side in sides:
        with suppress(Indeterminate):
            points[name] = evaluator.value(side, indices)
    found = []
    for (name, _), (other_name, other) in (sides, sides[::-1]):
        if isinstance(other, terms.Optimisers) and name in points:
            with suppress(Indeterminate):
                found.append(_is_optimal(points[name], other.problem, evaluator, indices))
                if found[-1].holds is False:
                    where = f"{_shown(points[name])} is on the {name} side but not the {other_name}"
                    return found[-1]._replace(account=f"{where}: {found[-1].account}")
    if len(found) < sum(isinstance(side, terms.Optimisers) for _, side in sides):
        raise Indeterminate
    # Two sets may differ in members other than the two that were tried.
    return found[0] if len(found) == 1 else found[0]._replace(holds=None)


def _is_optimal(
    point: Entries, problem: terms.Problem, evaluator: Evaluator, indices: Indices
) -> Verdict:
    if not all(map(is_real, point)):
        raise Indeterminate
    try:
        value = evaluator.objective(problem, point, indices)
    except Undefined:
        return Verdict(False, (), (), "the objective is undefined there")
    if value is None:
        return Verdict(False, (), (), "it is not in the set")
    [best], way = evaluator.value(problem, indices), 1 if problem.operator in ("sup", "max") else -1
    gap = subtract(best, value)
    if known_sign(gap) == way:
        account = f"its value is {_words(value, -way)}, and the optimum is {_words(best, way)}"
        return Verdict(False, [_near(value, -way)], [_near(best, way)], account)
    width = Interval.around(gap)
    if not (is_finite(width.low) and is_finite(width.high) and width.high - width.low < _NARROW):
        raise Indeterminate
    return Verdict(True if known_sign(gap) == 0 else None, [_near(value, 0)], [_near(value, 0)])
