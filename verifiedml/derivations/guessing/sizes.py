"""Unifying the sizes of names and the ranges of indices, once the kinds are known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.kinds import Partition, Subject, SubjectAxis, equal_axes
from verifiedml.derivations.guessing.mentions import Position
from verifiedml.derivations.guessing.notation import Span
from verifiedml.derivations.guessing.shapes import Shapes
from verifiedml.derivations.guessing.usage import Occurrence
from verifiedml.derivations.reading.advice import letters_of

_AXES: dict[str, list[int | None]] = {"s": [], "c": [0], "r": [None, 1], "m": [0, 1]}
_ENDLESS = Position(r"\infty")


class IndexRange(NamedTuple):
    low: Position
    high: Position

    def __str__(self) -> str:
        return f"{self.low}..{self.high}"


class _IndexUse(NamedTuple):
    """`span` is None if nothing binds the index."""

    axis: SubjectAxis
    place: Position
    span: Span | None


class Sizes:
    """The indices of a family are its axes from 2 on.

    Attributes:
        names: the sizes that have been asked for so far. The text has no name for those `invented`.
        free_indices: the letters that choose an entry or a member, and that nothing binds.
    """

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self.names: dict[str, None] = {}
        self.invented: set[str] = set()
        self._spans = [each for usage in shapes.usages for each in usage.spans]
        self._uses = [
            _IndexUse(axis, place, each.spans.get(place.letter))
            for each in shapes.occurrences
            for axis, place in self.axes_of(each)
        ]
        for subject, indices, spans in (entry for u in shapes.usages for entry in u.entries):
            self._uses += [
                _IndexUse((subject, at), place, spans.get(place.letter))
                for at, place in enumerate(indices)
            ]
        self._bound = {letter for letter, _ in self._spans}
        # A fact may be about every k, though the steps have one fixed k as a limit.
        own = shapes.usages[0].spans
        limits = {end.letter for _, span in own for end in span if end}
        self._bound -= limits - {letter for letter, _ in own}
        ends = [end.letter for _, span in self._spans for end in span if end and end != _ENDLESS]
        self._taken = {letters_of(each.name.base) for each in shapes.occurrences}
        self._taken |= {p.letter for each in shapes.occurrences for p in each.name.positions}
        self._taken |= {*ends, *self._bound}
        if any(usage.variables for usage in shapes.usages):
            self._taken.add("d")
        self._axes: Partition[SubjectAxis] = Partition()
        for first, second in [*equal_axes(shapes.solver), *self._indexed_together()]:
            self._axes.join(first, second)
        self._candidates: dict[SubjectAxis, list[Position]] = defaultdict(list)
        for axis, size in self._named_sizes():
            if size.letter not in self._bound and shapes.may_be_number(size.letter):
                self._candidates[self._axes.find(axis)].append(size)
        free = [use.place.letter for use in self._uses if use.span is None]
        free += [letter for letter in ends if letter not in self._bound]
        letters = list(dict.fromkeys(filter(None, free)))
        sizes = {self.size(_axis_of(letter)).letter for letter in letters}
        # A second size for one family is taken to be the smaller.
        self.free_indices = [letter for letter in letters if letter not in sizes]

    def axes_of(self, each: Occurrence) -> Iterator[tuple[SubjectAxis, Position]]:
        """Those of its indices that the reader must take for indices, each with its axis."""
        shapes, name = self._shapes, each.name
        subject, positions = each.subject, name.positions
        if whole := shapes.wholes.get(subject):
            subject, positions = whole.name.stem, whole.outer(name)
            yield from (((subject, at), p) for at, p in enumerate(name.lower[-whole.count :]))
        if subject in shapes.families:
            yield from (((subject, at), p) for at, p in enumerate(positions, 2))

    def _indexed_together(self) -> Iterator[tuple[SubjectAxis, SubjectAxis]]:
        for axis, place, span in self._uses:
            # Two sums over the same letter may have different ranges.
            end = span.high.letter if span and span.high else ""
            if place.letter:
                yield axis, _axis_of(end or place.letter)
        for letter, (low, high) in self._spans:
            ends = {span.high for other, span in self._spans if other == letter and span.high}
            for limit in (low, high) if len(ends) == 1 else (low,):
                if limit and limit.letter:
                    yield _axis_of(letter), _axis_of(limit.letter)

    def _named_sizes(self) -> Iterator[tuple[SubjectAxis, Position]]:
        for letter, (_, high) in self._spans:
            if high:
                yield (
                    _axis_of(high.letter or letter),
                    Position(high.letter) if high.letter else high,
                )
        for axis, place, _ in self._uses:
            if place.letter in conventions.SIZES:
                yield axis, Position(place.letter)
        for subject, typing in self._shapes.declared():
            if self._shapes.solver.kind(subject) in typing.kinds:
                yield from (((subject, at), size) for at, size in enumerate(typing.sizes) if size)

    def size(self, axis: SubjectAxis) -> Position:
        candidates = self._candidates[self._axes.find(axis)]
        if not candidates:
            spare = conventions.SPARE_SIZES[axis[1] >= 2 :]
            candidates.append(Position(next((n for n in spare if n not in self._taken), "N")))
            self.invented.add(candidates[0].letter)
        size = min(candidates, key=lambda n: (n != _ENDLESS, n.letter in conventions.INDICES))
        if size.letter and size != _ENDLESS:
            self._taken.add(size.letter)
            self.names[size.letter] = None
        return size

    def space(self, subject: Subject, entries: str = "") -> str:
        """Such as \\mathbb{R}^{n \\times d}."""
        axes = _AXES[self._shapes.solver.kind(subject)]
        sizes = r" \times ".join("1" if n is None else str(self.size((subject, n))) for n in axes)
        power = f"^{sizes}" if len(sizes) == 1 else f"^{{{sizes}}}"
        return (entries or r"\mathbb{R}") + (power if sizes else "")

    def range_of_index(self, letter: str) -> IndexRange:
        return IndexRange(Position("", 1), self.size(_axis_of(letter)))

    def range_of_axis(self, axis: SubjectAxis) -> IndexRange:
        """Wide enough for every use, if it is that of a family."""
        size, lows, highs = self.size(axis), [1], [0]
        for _, place, span in (use for use in self._uses if use.axis == axis and axis[1] >= 2):
            low, high = span or Span()
            if not place.letter:
                lows.append(place.offset)
            elif place.letter == size.letter:
                lows.append(place.offset + 1)
                highs.append(place.offset - size.offset)
            else:
                lows.append(place.offset + (low.offset + bool(low.letter) if low else 1))
                highs.append(place.offset + (high.offset if high and size.letter else 0))
        return IndexRange(Position("", min(lows)), size.plus(0 if size == _ENDLESS else max(highs)))


def _axis_of(letter: str) -> SubjectAxis:
    return f"index {letter}", 2
