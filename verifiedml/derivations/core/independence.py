"""What is assumed of the sources of randomness: which are independent, and which are known when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from verifiedml.derivations.core.indices import Indices
from verifiedml.derivations.core.outcomes import RandomInput
from verifiedml.derivations.core.polynomials import Place, shifted


@dataclass(frozen=True)
class Independence:
    """The groups are mutually independent, for each value of the generic indices in them.

    But a group with the index `running` stands for one for each value of that.
    """

    groups: tuple[tuple[RandomInput, ...], ...]
    running: str | None
    is_identical: bool
    name: str


class Seat(NamedTuple):
    """The group that a source is a function of, and the value there of the running index.

    `position` is the source's own in the group, if it is listed.
    """

    group: int
    place: Place | None
    position: int | None

    @property
    def is_bound(self) -> bool:
        return self.place is not None and self.place[0].startswith("#")


class Dependencies:
    def __init__(self, indices: Indices, uses: set[str]) -> None:
        self._indices, self._uses = indices, uses
        self.independent: list[Independence] = []
        # Each source with a σ-algebra in which it is measurable, and the assumption's name.
        self.measurable: list[tuple[RandomInput, RandomInput, str]] = []
        self.filtrations: set[str] = set()

    def match(
        self, pattern: RandomInput, source: RandomInput, names: Iterable[str] | None = None
    ) -> dict[str, Place] | None:
        """Values of the pattern's generic indices, or of `names`, that make it the source."""
        if pattern.label != source.label:
            return None
        names = self._indices.generic if names is None else names
        return self._indices.match(pattern.places, source.places, frozenset(names))

    def is_known(self, source: RandomInput, given: Sequence[RandomInput]) -> bool:
        """Whether the source is measurable in what is given."""
        if any(self._is_within(source, each) for each in given):
            return True
        for pattern, algebra, name in self.measurable:
            values = self.match(pattern, source)
            if values is not None and self.is_known(moved(algebra, values), given):
                self._uses.add(name)
                return True
        return False

    def _is_within(self, source: RandomInput, other: RandomInput) -> bool:
        if source.label == other.label and source.label in self.filtrations:
            return self._indices.at_most(source.places[0], other.places[0])
        return source == other

    def seatings(
        self, sources: Iterable[RandomInput]
    ) -> Iterator[tuple[Independence, dict[RandomInput, Seat]]]:
        """Each instance of an assumed independence that has a seat for every source."""
        wanted = list(dict.fromkeys(sources))
        for statement in self.independent:
            for instance in self._instances(statement, wanted):
                seats = {each: seat for each in wanted if (seat := self._seat(instance, each))}
                if len(seats) == len(wanted):
                    yield instance, seats

    def _instances(
        self, statement: Independence, sources: list[RandomInput]
    ) -> Iterator[Independence]:
        listed = [each for group in statement.groups for each in group]
        names = {name for each in listed for name, _ in each.places} & self._indices.generic
        names -= {statement.running}
        if not names:
            yield statement
            return
        for pattern, source in ((p, s) for p in listed for s in sources if not s.is_bound):
            values = self.match(pattern, source, names)
            if values and values.keys() == names:
                groups = tuple(tuple(moved(each, values) for each in g) for g in statement.groups)
                yield Independence(
                    groups, statement.running, statement.is_identical, statement.name
                )

    def _seat(self, statement: Independence, source: RandomInput) -> Seat | None:
        running = [statement.running] if statement.running else []
        for number, group in enumerate(statement.groups):
            for position, listed in enumerate(group):
                if (values := self.match(listed, source, running)) is not None:
                    return Seat(number, next(iter(values.values()), None), position)
            has_index = any(name in running for each in group for name, _ in each.places)
            if not has_index and self.is_known(source, group):
                return Seat(number, None, None)
        return None


def moved(source: RandomInput, values: dict[str, Place]) -> RandomInput:
    places = (shifted(values.get(name, (name, 0)), offset) for name, offset in source.places)
    return RandomInput(source.label, tuple(places))
