"""The explicit functions and sets. A function is a constant plus, for each coordinate u,

    linear·u + outer/2·u² + (inner − outer)·huber(u − centre, width) + kink·|u − centre|.

So its curvature is `inner` within `width` of the centre, and `outer` elsewhere. A set is a box.
A derivative that may not exist is indeterminate, since a step that writes one takes it to exist.
"""

from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import (
    HALF,
    Dual,
    Indeterminate,
    Scalar,
    absolute,
    bounded,
    is_zero,
    known_sign,
    sign,
    subtract,
    total,
)


def clip(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """For low ≤ high."""
    below, above = known_sign(subtract(x, low)), known_sign(subtract(x, high))
    if Dual in map(type, (x, low, high)) and not (below and above):
        raise Indeterminate
    if below is None or above is None:
        return (low + high + absolute(x - low) - absolute(x - high)) * HALF
    return low if below <= 0 else high if above >= 0 else x


def _huber(z: Scalar, width: Scalar) -> Scalar:
    """z²/2 within `width` of 0, and straight beyond."""
    if type(z) is Dual and type(width) is not Dual:  # which is smooth at the knots too
        return Dual(z.epsilon, _huber(z.value, width), z.slope * clip(z.value, -width, width))
    slope = clip(z, -width, width)
    return slope * (z - slope * HALF)


def _distance(z: Scalar) -> Scalar:
    if type(z) is Dual and not known_sign(z):
        raise Indeterminate
    return absolute(z)


def value(point: Entries, level: Entries, width: Entries, *coordinates: Entries) -> Entries:
    terms = [level[0]]
    for u, linear, outer, inner, centre, kink in zip(point, *coordinates, strict=True):
        terms.append(u * (linear + u * outer * HALF))
        if not is_zero(bend := subtract(inner, outer)):
            terms.append(bend * _huber(u - centre, width[0]))
        if not is_zero(kink):
            terms.append(kink * _distance(u - centre))
    return [bounded(total(terms))]


def slope_less_linear(
    point: Entries, lean: Entries, _: Entries, width: Entries, *others: Entries
) -> Entries:
    """The gradient, less `linear`. At a kink, `lean` in [−1, 1] chooses between the two slopes."""
    entries = []
    for u, side, outer, inner, centre, kink in zip(point, lean, *others, strict=True):
        entry = u * outer
        if not is_zero(bend := subtract(inner, outer)):
            entry += bend * clip(u - centre, -width[0], width[0])
        if not is_zero(kink):
            entry += kink * (sign(u - centre) or side)
        entries.append(bounded(entry))
    return entries


def nearest(point: Entries, low: Entries, high: Entries) -> Entries:
    return [clip(*each) for each in zip(point, low, high, strict=True)]
