"""The whole-number variables of a proof, and the ranges they lie in.

A *generic* variable stands for every value in its range, which is shown not to be empty. A *rigid*
one (a size, a fixed index, the place of a maximum) stands for one value, which is assumed to exist.
The ends of a range are rigid, or the upper one is `NO_END`.
"""

import math
from collections.abc import Mapping

from verifiedml.derivations.core.polynomials import FIRST, OutOfReach, Place, Span, shifted

# Above every place, and itself none.
NO_END: Place = ("∞", 0)

MAX_UNROLLED = 8


def short_range(span: Span) -> list[Place]:
    """The values of a short constant range. For any other range, none."""
    (low_name, low), (high_name, high) = span
    is_short = not low_name and not high_name and high - low < MAX_UNROLLED
    return [("", value) for value in range(low, high + 1)] if is_short else []


class Indices:
    """
    Attributes:
        bounds: the pairs low ≤ high of rigid places that were assumed, beyond their ranges.
        doubtful: the last range that was refused since it may be empty.
        outcomes: the range of the outcomes of the probability space, once one is needed.
    """

    def __init__(self) -> None:
        self.spans: dict[str, Span] = {}
        self.sizes: set[str] = set()
        self.generic: set[str] = set()
        self.bounds: list[Span] = []
        self.doubtful: Span | None = None
        self.outcomes: Span | None = None
        # For rigid a and b, the greatest known c with a + c ≤ b. The oldest variable comes first.
        self._gaps: dict[str, dict[str, int]] = {"": {"": 0}}
        # For each domain of integration, a size that only marks the range of its points.
        self.continua: dict[object, str] = {}

    def new(self, span: Span | None, *, generic: bool, name: str = "") -> str:
        """A variable with a new name. Without a range it is a size."""
        name = name or f"i{len(self.spans) + len(self.sizes)}"
        if span is None:
            self.sizes.add(name)
        elif any(end[0] in self.generic for end in span):
            raise OutOfReach("a range depends on another running index")
        elif any(end[0] in self.continua.values() and span != (FIRST, (end[0], 0)) for end in span):
            raise OutOfReach("the points of an integral have no order")
        elif generic and not self.at_most(*span):
            self.doubtful = span
            raise OutOfReach("a range may be empty")
        else:
            self.spans[name] = span
        if generic and span:
            self.generic.add(name)
        else:
            low, high = span or (FIRST, NO_END)
            self._gaps[name] = {name: 0}
            self._close_over(low, (name, 0))
            if high[0] != NO_END[0]:
                self._close_over((name, 0), high)
        return name

    def is_continuous(self, name: str) -> bool:
        """Whether it runs over a continuum, or marks one."""
        mark = self.spans[name][1][0] if name in self.spans else name
        return mark in self.continua.values()

    def like(self, name: str) -> str:
        """A new generic variable with the same range."""
        return self.new(self.spans[name], generic=True)

    def new_outcome(self) -> str:
        self.outcomes = self.outcomes or (FIRST, (self.new(None, generic=False), 0))
        return self.new(self.outcomes, generic=True)

    def is_outcome(self, name: str) -> bool:
        return name in self.generic and self.spans[name] == self.outcomes

    def listed(self, name: str) -> list[Place]:
        """The values of a variable whose range is short and constant, and else none."""
        return short_range(self.spans[name])

    def assume(self, low: Place, high: Place) -> None:
        """From now on low ≤ high. Both are rigid."""
        self.bounds.append((low, high))
        self._close_over(low, high)

    def _close_over(self, low: Place, high: Place) -> None:
        below = [(row, row[low[0]]) for row in self._gaps.values() if low[0] in row]
        above = list(self._gaps[high[0]].items())
        for row, to_low in below:
            for name, from_high in above:
                gap = to_low + low[1] - high[1] + from_high
                row[name] = max(gap, row.get(name, gap))

    @property
    def are_contradictory(self) -> bool:
        """Whether no values of the rigid variables meet their ranges and bounds."""
        return any(row[name] > 0 for name, row in self._gaps.items())

    def simplest(self, place: Place) -> Place:
        """The same number, by a constant or the oldest variable that the bounds tie it to."""
        name, offset = place
        for other, gap in ((other, self._gaps[name].get(other)) for other in self._gaps):
            if gap is not None and self._gaps[other].get(name) == -gap:
                return other, offset - gap
        return place

    def is_place(self, place: Place) -> bool:
        """Whether it is a whole offset from a known variable. Bound ones start with #."""
        name, offset = place
        is_known = name in self._gaps or name in self.generic
        return is_known and not name.startswith("#") and isinstance(offset, int)

    def least(self, place: Place) -> Place:
        """A rigid place that is at most this one."""
        name, offset = place
        return shifted(self.spans[name][0], offset) if name in self.generic else place

    def greatest(self, place: Place) -> Place:
        """A rigid place that is at least this one, or one without end."""
        name, offset = place
        return shifted(self.spans[name][1], offset) if name in self.generic else place

    def gap(self, low: Place, high: Place) -> float:
        """A lower bound on high − low, from the ranges and bounds alone. It is whole if finite."""
        if NO_END[0] in (low[0], high[0]):
            return -math.inf if low[0] == NO_END[0] else math.inf
        if low[0] == high[0]:
            return high[1] - low[1]
        low, high = self.greatest(low), self.least(high)
        return self._gaps.get(low[0], {}).get(high[0], -math.inf) + high[1] - low[1]

    def at_most(self, low: Place, high: Place) -> bool:
        """Whether the ranges and bounds alone show that low ≤ high."""
        return self.gap(low, high) >= 0

    def within(self, place: Place, span: Span) -> bool:
        return self.at_most(span[0], place) and self.at_most(place, span[1])

    def may_set(self, values: Mapping[str, Place]) -> bool:
        """Whether each variable is generic, and its new value within its range."""
        return all(
            name in self.generic and self.within(place, self.spans[name])
            for name, place in values.items()
        )

    def match(
        self, pattern: tuple[Place, ...], places: tuple[Place, ...], names: frozenset[str]
    ) -> dict[str, Place] | None:
        """Values for `names`, within their ranges, that turn the pattern into the places."""
        values: dict[str, Place] = {}
        for (name, offset), place in zip(pattern, places, strict=True):
            value = shifted(place, -offset)
            if value != (values.setdefault(name, value) if name in names else (name, 0)):
                return None
        return values if self.may_set(values) else None
