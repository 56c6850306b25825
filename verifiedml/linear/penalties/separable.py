"""The L1 penalty and the box: terms on each weight by itself, which are linear between kinks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, Integers, Mask, Numbers, finite_floats, floats
from verifiedml.numerics.balls import Ball, below
from verifiedml.numerics.exact import unrounded
from verifiedml.numerics.wide import Wide


@dataclass(frozen=True, eq=False)
class SeparablePenalty:
    """Σ l1ⱼ·|wⱼ| where lower ≤ w ≤ upper, and ∞ elsewhere. A number stands for every entry."""

    l1: Ball
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, l1: Numbers, bounds: tuple[Numbers, Numbers] | None) -> SeparablePenalty | None:
        """Checks a caller's values. None if they ask for nothing."""
        strengths = finite_floats(l1, "l1", 0, 1).copy()
        is_rounded = unrounded(l1, strengths, "l1") is not None
        if (np.asarray(l1) < 0).any():
            raise InvalidInput("l1 must not be negative")
        if is_rounded and ((strengths == 0) != (np.asarray(l1) == 0)).any():
            raise InvalidInput("l1 is outside the range of doubles")
        if bounds is not None and not (isinstance(bounds, tuple | list) and len(bounds) == 2):
            raise InvalidInput("bounds must be a pair (lower, upper), such as (0, None)")
        lower, upper = map(_ends, bounds or (None, None), (-np.inf, np.inf))
        sizes = {len(each) for each in (strengths, lower, upper) if each.ndim}
        if len(sizes) > 1:
            raise InvalidInput(f"l1 and the bounds differ in length: {sorted(sizes)}")
        if not ((lower <= upper) & (lower < np.inf) & (upper > -np.inf)).all():
            raise InvalidInput("bounds leave a weight no value: each needs lower ≤ upper")
        if not (strengths.any() or np.isfinite(lower).any() or np.isfinite(upper).any()):
            return None
        return cls(Ball.rounded(strengths) if is_rounded else Ball(strengths), lower, upper)

    def for_features(self, features: int) -> SeparablePenalty:
        """With an entry for each."""
        parts = self.l1.mid, self.l1.rad, self.lower, self.upper
        if wrong := [len(part) for part in parts if np.ndim(part) and len(part) != features]:
            raise InvalidInput(
                f"l1 or a bound has {wrong[0]} entries, but X has {features} columns"
            )
        mid, rad, lower, upper = (np.full(features, part) for part in parts)
        return SeparablePenalty(Ball(mid, rad), lower, upper)

    def with_intercept(self, intercept: bool) -> SeparablePenalty:
        """With a last entry for b, which is free, or else held at 0."""
        l1, end = (
            Ball(np.append(self.l1.mid, 0), np.append(self.l1.rad, 0)),
            np.inf if intercept else 0,
        )
        return SeparablePenalty(l1, np.append(self.lower, -end), np.append(self.upper, end))

    def __getitem__(self, columns: Integers) -> SeparablePenalty:
        return SeparablePenalty(self.l1[columns], self.lower[columns], self.upper[columns])

    def value(self, w: Floats) -> float:
        """An estimate in plain floating point."""
        return float((self.l1.mid * np.abs(w)).sum()) if self.allows(w) else np.inf

    def value_bounds(self, w: Ball) -> Ball:
        """Encloses the L1 term."""
        return (self.l1 * Ball(np.abs(w.mid), w.rad)).sum()

    def allows(self, w: Floats) -> bool:
        """Whether w lies in the box."""
        return bool(((self.lower <= w) & (w <= self.upper)).all())

    def to_kinks(self, w: Floats) -> Floats:
        """For w in the box, a lower bound on each weight's distance from the nearest kink."""
        to_zero = np.where(self.l1.mid > 0, np.abs(w), np.inf)
        return below(np.minimum(to_zero, np.minimum(w - self.lower, self.upper - w)))

    def on_kinks(self, w: Floats) -> Mask:
        """Which weights are exactly at a bound, or are 0 under an L1 penalty."""
        return np.asarray(((w == 0) & (self.l1.mid > 0)) | (w == self.lower) | (w == self.upper))

    def moved_inside(self, w: Wide) -> Wide:
        """A point of the box whose high parts tell which side of each kink it is on."""
        hi = np.clip(w.hi, self.lower, self.upper)
        room = self.to_kinks(hi) / 2
        return Wide(hi, np.clip(w.lo, -room, room))

    def margins(self, w: Floats, gradient: Ball) -> Floats:
        """How far −gradient is proven to lie inside the subdifferential at w, for each weight.

        Where that is negative, it bounds the distance from it.
        """
        least, greatest = (Ball(sign * self.l1.mid, self.l1.rad) for sign in _side_signs(w))
        above_least = np.where(w == self.lower, np.inf, (-gradient - least).lower)
        below_greatest = np.where(w == self.upper, np.inf, (gradient + greatest).lower)
        return np.asarray(np.minimum(above_least, below_greatest))

    def violations(self, w: Floats, gradient: Floats) -> Floats:
        """The gradient plus the subgradient that cancels most of it, in plain floating point."""
        left, right = _side_signs(w)
        least = np.where(w <= self.lower, -np.inf, left * self.l1.mid)
        greatest = np.where(w >= self.upper, np.inf, right * self.l1.mid)
        return gradient + np.minimum(np.maximum(-gradient, least), greatest)

    def next_kinks(self, w: Floats, step: Floats) -> Floats:
        """Where each weight first meets a kink as it moves that way; perhaps at infinity."""
        meets_zero = (w * np.sign(step) < 0) & (self.l1.mid > 0)
        zero = np.minimum(np.maximum(0.0, self.lower), self.upper)
        return np.where(meets_zero, zero, np.where(step > 0, self.upper, self.lower))


def _side_signs(w: Floats) -> tuple[Floats, Floats]:
    """The slopes of |w| to the left and to the right."""
    return np.where(w > 0, 1.0, -1.0), np.where(w < 0, -1.0, 1.0)


def _ends(given: Numbers, missing: float) -> Floats:
    """One side of the box. None, also as an entry, leaves it open."""
    if isinstance(given, list | tuple):
        given = [missing if entry is None else entry for entry in given]
    ends = floats(missing if given is None else given, "bounds", 0, 1).copy()
    if np.isnan(ends).any():
        raise InvalidInput("bounds holds NaN; write None or an infinity where there is no bound")
    return ends
