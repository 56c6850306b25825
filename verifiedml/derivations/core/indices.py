"""The whole-number variables of a proof, and the ranges they lie in.

A *generic* variable stands for every value in its range, which is shown not to be empty. A *rigid*
one (a size, a fixed index, the place of a maximum) stands for one value, which is assumed to exist.
The ends of a range are rigid.
"""

from collections.abc import Mapping

from verifiedml.derivations.core.polynomials import OutOfReach, Place, Span, shifted

_MAX_UNROLLED = 8


def short_range(span: Span) -> list[Place]:
    """The values of a short constant range. For any other range, none."""
    (low_name, low), (high_name, high) = span
    is_short = not low_name and not high_name and high - low < _MAX_UNROLLED
    return [("", value) for value in range(low, high + 1)] if is_short else []


class Indices:
    def __init__(self) -> None:
        self.spans: dict[str, Span] = {}
        self.least_size: dict[str, int] = {}
        self.generic: set[str] = set()

    def new(self, span: Span | None, *, generic: bool, name: str = "") -> str:
        """A variable with a new name. Without a range it is a size."""
        name = name or f"i{len(self.spans) + len(self.least_size)}"
        if span is None:
            self.least_size[name] = 1
            return name
        if any(end[0] in self.generic for end in span) or (generic and not self.at_most(*span)):
            raise OutOfReach("a range may be empty, or depends on another running index")
        self.spans[name] = span
        if generic:
            self.generic.add(name)
        return name

    def like(self, name: str) -> str:
        """A new generic variable with the same range."""
        return self.new(self.spans[name], generic=True)

    def listed(self, name: str) -> list[Place]:
        """The values of a variable whose range is short and constant, and else none."""
        return short_range(self.spans[name])

    def is_place(self, place: Place) -> bool:
        """Whether it is a whole offset from a known variable. Bound ones start with #."""
        name, offset = place
        is_known = not name or name in self.spans or name in self.least_size
        return is_known and not name.startswith("#") and isinstance(offset, int)

    def at_most(self, low: Place, high: Place) -> bool:
        """Whether the ranges alone show that low ≤ high."""
        if low[0] == high[0]:
            return low[1] <= high[1]
        if low[0] in self.spans and self.at_most(shifted(self.spans[low[0]][1], low[1]), high):
            return True
        if high[0] in self.spans:
            return self.at_most(low, shifted(self.spans[high[0]][0], high[1]))
        return bool(high[0]) and self.at_most(low, ("", self.least_size[high[0]] + high[1]))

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
