"""Choosing, from all that is known at a display, the few facts that bear on its steps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.mentions import Position, shifted
from verifiedml.derivations.guessing.notation import SEPARATORS, Habits, Span, habits_of
from verifiedml.derivations.guessing.sayings import Saying
from verifiedml.derivations.guessing.shapes import add_usage, solver_for
from verifiedml.derivations.guessing.survey import usage_of
from verifiedml.derivations.guessing.usage import Occurrence, Usage
from verifiedml.derivations.reading.nodes import Nodes, latex, split

_MOST_FACTS = 12
# Of definitions within definitions.
_DEPTH = 3


class ChosenFact(NamedTuple):
    saying: Saying
    usage: Usage


@lru_cache(maxsize=256)
def _usage_of(nodes: Nodes, constant: Nodes, indices: tuple[str, ...], around: Habits) -> Usage:
    return usage_of([nodes, constant], habits_of([nodes], around), dict.fromkeys(indices, Span()))


class FactChooser:
    """`own` is the usage of the steps, and `stated` has their sides, which no fact may repeat."""

    def __init__(self, own: Usage, habits: Habits, stated: list[tuple[Nodes, Nodes]]) -> None:
        self.facts: list[ChosenFact] = []
        self._habits = habits
        self._stated = {frozenset(map(latex, sides)) for sides in stated}
        self._solver = solver_for(own)
        self._spans, self._variables = own.spans, own.variables
        called = {each.name.stem for each in own.occurrences if each.arguments is not None}
        self._values = {each.name.stem for each in own.occurrences} - called
        self._at_hand = list(own.occurrences)
        self._letters = {conventions.family_of(each.name.base) for each in own.occurrences}
        self._own_letters = set(self._letters)
        self._text = " ".join(latex(side) for sides in stated for side in sides)

    def require(self, sayings: list[Saying]) -> None:
        """Those that the text leans on, if they have enough names in common with the steps."""
        for saying in sayings:
            if 2 * len(self._known_letters(saying)) >= len(saying.letters) > 0 or (
                saying.defined and conventions.family_of(saying.defined.base) in self._letters
            ):
                for instance in list(self._instances(saying)) or [saying]:
                    self._add(instance)

    def choose(self, sayings: list[Saying], recent: set[Saying]) -> None:
        """The formulas for what is at hand, and then what is said of nothing else."""
        waiting = list({saying.topic: saying for saying in sayings}.values())[::-1]
        for _ in range(_DEPTH):
            for saying in [each for each in waiting if self._expands(each, each in recent)]:
                waiting.remove(saying)
                for instance in self._instances(saying):
                    if self._names_its_subject(instance):
                        self._add(instance)
        for saying in waiting:
            if not saying.defined and self._known_letters(saying):
                for instance in self._instances(saying):
                    if self._is_about_them(instance, saying in recent):
                        self._add(instance)

    def choose_closely(self, sayings: list[Saying]) -> None:
        """The formulas for what is at hand, however old, and equations for what is written there.

        Other equations are left out: they can make a proof too long, or values too hard to find.
        """
        formulas = [each for each in sayings if each.defined and not each.is_value]
        self.choose([*formulas, *(each for each in sayings if each.is_property)], set(formulas))
        written = self._text
        for saying in sayings[::-1]:
            if saying.relation == "=" and not saying.defined and saying.sides[0][1:]:
                for instance in self._instances(saying) if self._known_letters(saying) else ():
                    if latex(instance.sides[0]) in written:
                        self._add(instance)

    def reveal_dependence(self, sayings: list[Saying]) -> None:
        """A name whose formula has the variable of a derivative must not pass for a constant."""
        variables = {each.name.base for each in self._at_hand if each.subject in self._variables}
        for saying in sayings[::-1] if variables else ():
            name = saying.defined
            if name and not saying.parameters and name.base not in variables:
                for instance in self._instances(saying) if variables & saying.letters else ():
                    if self._names_its_subject(instance):
                        self._add(instance)

    def _known_letters(self, saying: Saying) -> list[str]:
        return [each for each in saying.letters if conventions.family_of(each) in self._letters]

    def _expands(self, saying: Saying, is_recent: bool) -> bool:
        """Whether it may give a formula for something at hand. An old one must look the part."""
        known = self._known_letters(saying)
        if saying.defined:
            letters = set(map(conventions.family_of, saying.letters - saying.parameters))
            fits = 2 * len(letters & self._own_letters) > len(letters)
            return saying.defined.base in known and (is_recent or fits)
        return saying.relation == "=" and is_recent and bool(known) and self._has_side_of(saying)

    def _has_side_of(self, saying: Saying) -> bool:
        sides = [latex(side) for side in saying.sides if len(side) > 1]
        return any(side in self._text for side in sides)

    def _names_its_subject(self, saying: Saying) -> bool:
        name = saying.defined
        if name is None:
            return True
        last = saying.sides[0][-1]
        count = len(split(last.children, SEPARATORS)) if last.text == "(" else 0
        calls = [e.arguments for e in self._at_hand if e.name.stem == name.stem and e.arguments]
        if count and calls and len(calls[0]) != count:
            return False
        if saying.spans:
            return any(each.name.stem == name.stem for each in self._at_hand)
        return any(each.name.spelling == name.spelling for each in self._at_hand)

    def _is_about_them(self, saying: Saying, is_recent: bool) -> bool:
        stems = {each.name.stem for each in self._at_hand}
        stems |= {whole.stem for each in self._at_hand for whole, _ in each.name.wholes()}
        names = [each.name for each in self._usage(saying).occurrences]
        known = [
            any(n.stem in stems for n in (name, *(w for w, _ in name.wholes()))) for name in names
        ]
        if saying.relation == r"\in":
            return any(known[:1]) and latex(saying.sides[1]) in self._text
        if saying.trait or saying.relation == r"\sim":
            return any(known[: None if saying.trait else 1])
        is_bounded = is_recent and saying.relation != "=" and self._has_side_of(saying)
        is_live = is_recent or saying.is_property or self._has_side_of(saying)
        return bool(known) and ((all(known) and is_live) or is_bounded)

    def _usage(self, saying: Saying) -> Usage:
        return _usage_of(saying.nodes, saying.constant, tuple(saying.spans), self._habits)

    def _add(self, saying: Saying) -> None:
        saying = self._as_it_is_used(saying)
        if (
            len(self.facts) >= _MOST_FACTS
            or frozenset(map(latex, saying.sides)) in self._stated
            or any(
                saying.text == other.text or (saying.defined and saying.topic == other.topic)
                for other, _ in self.facts
            )
        ):
            return
        usage = replace(self._usage(saying))
        if saying.trait and not saying.constant:
            # It adds no name, and the f of `f convex` is no value.
            subjects = {each.subject for each in self._at_hand}
            usage.occurrences = [each for each in usage.occurrences if each.subject in subjects]
        elif saying.trait:
            usage.occurrences = usage.occurrences[1:]
        calls = {each.name.stem for each in usage.occurrences if each.arguments is not None}
        # Outside a derivative, N and N(t) are two things.
        if calls & self._values and not self._variables:
            return
        if add_usage(self._solver, usage):
            self.facts.append(ChosenFact(saying, usage))
            self._at_hand += usage.occurrences
            self._letters |= set(map(conventions.family_of, saying.letters))
            self._text += f" {latex(saying.nodes)}"

    def _as_it_is_used(self, saying: Saying) -> Saying:
        """Authors define L(w) and go on to write L, and the other way round."""
        name = saying.defined
        uses = [each for each in self._at_hand if name and each.name.stem == name.stem]
        left = saying.sides[0]
        if uses and left[-1].text == "(" and all(each.arguments is None for each in uses):
            return replace(saying, nodes=(*left[:-1], *saying.nodes[len(left) :]))
        return saying

    def _instances(self, saying: Saying) -> Iterator[Saying]:
        """What is said of x_t is said of every x_k and x_{t+1} that is at hand."""
        saying = replace(saying, spans={})
        usage = self._usage(saying)
        indices = conventions.INDICES | {"n"}
        if any(span.high == Position("n") for _, span in usage.spans + self._spans):
            indices -= {"n"}
        free = [
            (each, at, place)
            for each in usage.occurrences
            for at, place in enumerate(each.name.positions)
            if place.letter in indices and place.letter not in each.spans
        ]
        if not free:
            yield saying
            return
        letters = {conventions.family_of(each.name.base) for each, _, _ in free}
        is_sample = saying.trait in ("iid", "independent") and len(free) == 1
        if is_sample or any(
            conventions.family_of(each.name.base) in letters and each.is_running
            for each in self._at_hand
        ):
            yield replace(saying, spans={place.letter: Span() for _, _, place in free})
            return
        first, at, place = free[0]
        relatives = [each for each in self._at_hand if each.name.stem == first.name.stem]
        for value in dict.fromkeys(each.name.positions[at] for each in relatives):
            value = value.plus(-place.offset)
            if value.letter in {other.letter for _, _, other in free} - {place.letter}:
                continue
            instance = replace(saying, nodes=shifted(saying.nodes, place.letter, value))
            if value == Position(place.letter) or (
                (value.letter or value.offset >= 0) and self._stays_among(instance, relatives)
            ):
                yield instance

    def _stays_among(self, saying: Saying, relatives: list[Occurrence]) -> bool:
        """A recurrence is not followed further back than the steps go."""
        names = [each.name for each in self._usage(saying).occurrences]
        members = {name.spelling for name in names if name.stem == relatives[0].name.stem}
        return members <= {each.name.spelling for each in relatives}
