"""From a numerical minimum to the exact point near it, where the two sides of a step may touch."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from random import Random

from flint import fmpq

from verifiedml.derivations.refuter.closed_forms import PI, ClosedBall, lift
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.operators.log import log
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import clipped
from verifiedml.derivations.refuter.scalars import HALF, UNIT, Indeterminate, Scalar
from verifiedml.derivations.refuter.space import Valuation, read

_CELL_WORK = 600
_DENOMINATORS = (1, 2, 3, 4, 6, 8, 12, 20, 50, 100, 1000, 10_000)
# Closed forms of a rational q, each with the q at which it equals a positive x.
_FORMS: tuple[tuple[Callable[[Scalar], Scalar], Callable[[float], float]], ...] = (
    (lambda q: q, lambda x: x),
    (lambda q: power(q, HALF), lambda x: x * x),
    (exp, math.log),
    (log, math.exp),
    (lambda q: q * PI, lambda x: x / math.pi),
    (lambda q: q * exp(lift(UNIT)), lambda x: x / math.e),
    (lambda q: q * exp(lift(-UNIT)), lambda x: x * math.e),
)


def exact_points_near(
    region: Region, point: Valuation, tolerances: Sequence[float], rng: Random
) -> Iterator[Valuation]:
    """Admissible points with the simplest values, at most one for each tolerance."""
    space = region.space
    cells = space.cells(space.members)
    for tolerance in tolerances:
        space.budget.spend(_CELL_WORK * len(cells))
        with suppress(Indeterminate):
            values = [simplest_near(clipped(x), tolerance) for x in read(point, cells)]
            exact = space.assign(point, cells, values)
            if region.admits(exact := region.complete(exact, region.plan(exact, rng), rng)):
                yield exact


def simplest_near(x: float, tolerance: float) -> Scalar:
    """Such as 7/3, √2, 1/e or log 3, within a relative tolerance, or else `Indeterminate`."""
    if abs(x) < tolerance:
        return fmpq(0)
    found = min(_near(abs(x), tolerance), key=lambda pair: pair[0], default=None)
    if found is None:
        raise Indeterminate
    value = (found[1] if x > 0 else -found[1]).simplified()
    return value if type(value) is fmpq else ClosedBall.around(value)


def _near(x: float, tolerance: float) -> Iterator[tuple[int, Scalar]]:
    """The simplest number of each form, with a measure of its length."""
    for rank, (form, inverse) in enumerate(_FORMS):
        with suppress(OverflowError, Indeterminate):
            low, middle, high = (inverse(x * (1 + way * tolerance)) for way in (-1, 0, 1))
            fractions = map(Fraction(middle).limit_denominator, _DENOMINATORS)
            if q := next((q for q in fractions if low <= q <= high), None):
                length = (abs(q.numerator) + q.denominator) * (1 + rank)
                yield length, form(lift(fmpq(q.numerator, q.denominator)))
