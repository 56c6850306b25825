"""Whether each name in some formulas is a scalar, a vector or a matrix, or an entry of one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.kinds import (
    ANY,
    COLUMN,
    MATRIX,
    NOT_SCALAR,
    SCALAR,
    KindSolver,
)
from verifiedml.derivations.guessing.mentions import Mention, Position
from verifiedml.derivations.guessing.sayings import Typing
from verifiedml.derivations.guessing.usage import Occurrence, Usage
from verifiedml.derivations.reading.advice import is_word, letters_of

Typings = Mapping[str, tuple[Typing, ...]]


def typings_of(name: Mention, typings: Typings) -> list[Typing]:
    """What was said of this very name, latest first."""
    return [each for each in reversed(typings.get(name.base, ())) if each.name.stem == name.stem]


def solver_for(usage: Usage) -> KindSolver:
    """With all that the use alone shows."""
    solver = KindSolver()
    add_usage(solver, usage)
    for subject, kinds in usage.likely:
        solver.restrict(subject, kinds)
    return solver


def add_usage(solver: KindSolver, usage: Usage) -> bool:
    """Whether all of it fits."""
    fits = [solver.restrict(subject, kinds) for subject, kinds in usage.certain]
    return all([*fits, *map(solver.connect, usage.links)])


@dataclass(frozen=True)
class Whole:
    """The vector or matrix that a name is an entry of. The last `count` subscripts choose it."""

    name: Mention
    count: int

    def outer(self, entry: Mention) -> tuple[Position, ...]:
        """The indices of the entry that choose a member of a family."""
        return entry.lower[: -self.count] + entry.upper


class Shapes:
    """
    Attributes:
        families: the subjects that have a bound index. Any other, such as x_t, is a name apart.
        overruled: the names whose use does not fit what the prose declares.
        has_choice: whether a capital was taken for a matrix though it could be a number.
    """

    def __init__(
        self,
        usages: list[Usage],
        typings: Typings,
        nearby: Iterable[KindSolver],
        *,
        plain: bool,
    ) -> None:
        """The first usage weighs most. With `plain`, what can be a number is one."""
        self.usages, self._typings = usages, typings
        self.occurrences = [each for usage in usages for each in usage.occurrences]
        self._names = {each.subject: each for each in reversed(self.occurrences)}
        self.solver = solver = solver_for(usages[0])
        self.overruled: list[str] = []
        self.has_choice = False
        for subject, each in self._names.items():
            if conventions.is_bold(each.name.base) and not conventions.is_capital(each.name.base):
                solver.restrict(subject, NOT_SCALAR)
            if subject in conventions.INDICES - {"s"}:
                solver.restrict(subject, SCALAR)
        for subject, typing in self.declared():
            if not solver.restrict(subject, typing.kinds):
                self.overruled.append(typing.name.written)
        for usage in usages[1:]:
            add_usage(solver, usage)
        for part, kinds in (each for usage in usages[1:] for each in usage.likely):
            solver.restrict(part, kinds)
        self._follow_fonts()
        for other in nearby:
            for subject in self._subjects():
                solver.restrict(subject, other[subject])
        self._follow_relatives()
        for subject, each in self._names.items():
            if each.arguments is not None:
                solver.restrict(subject, SCALAR)
        self._follow_letters(plain=plain)
        self.wholes = {
            subject: whole for subject, each in self._names.items() if (whole := self._whole(each))
        }
        self.families = set()
        for each in self.occurrences:
            whole = self.wholes.get(each.subject)
            positions = whole.outer(each.name) if whole else each.name.positions
            if any(place.letter in each.spans for place in positions):
                self.families.add(whole.name.stem if whole else each.subject)

    def may_be_number(self, letter: str) -> bool:
        return letter not in self._names or self.solver.kind(letter) == "s"

    def unlikely(self) -> Iterator[str]:
        """The shapes that nobody would mean, which a misplaced transpose can force on a name."""
        own, kind = self.usages[0], self.solver.kind
        said = {subject for subject, typing in self.declared() if kind(subject) in typing.kinds}
        scaled = {
            subject
            for rule, subjects in own.links
            for subject in subjects[:2]
            if rule == "times" and kind(subjects[2]) == "r"
        }
        for each in own.occurrences:
            subject, base = each.subject, each.name.base
            if subject in said or each.arguments is not None:
                continue
            is_function = subject in ("f", "h") and f"{subject}()" not in self._names
            if is_function and "function" in [t.role for t in self._typings.get(base, ())[-1:]]:
                yield f"{base} is no function"
            is_point = subject in scaled and subject in conventions.POINTS
            if kind(subject) == "s" and (subject in own.transposed or is_point):
                yield f"{each.name.written} is a number"
            elif kind(subject) in "cr" and subject == base and base in conventions.USUAL_MATRICES:
                yield f"{base} is a vector"

    def declared(self) -> Iterator[tuple[str, Typing]]:
        """What the prose last said of the shape of each name, and of each function's arguments."""
        for subject, each in self._names.items():
            for typing in typings_of(each.name, self._typings):
                is_function = typing.role in ("function", "density")
                if is_function == (each.arguments is not None) and (
                    typing.kinds != ANY or typing.parameters
                ):
                    yield subject, typing
                    yield from zip(each.parameters, typing.parameters, strict=False)
                    if typing.sizes or typing.kinds == SCALAR:
                        break

    def _subjects(self) -> list[str]:
        return [s for each in self._names.values() for s in (each.subject, *each.parameters)]

    def _follow_fonts(self) -> None:
        for subject, each in self._names.items():
            base = each.name.base
            if conventions.is_bold(base):
                is_entry = len(each.name.lower) == 2 and conventions.is_capital(base)
                self.solver.restrict(subject, SCALAR if is_entry else NOT_SCALAR)
                if not conventions.is_capital(base):
                    self.solver.restrict(subject, COLUMN)

    def _follow_relatives(self) -> None:
        """x_i is an entry if x is there too, and x^* is what x is."""
        for subject, each in self._names.items():
            if each.arguments is not None:
                continue
            name = each.name
            for whole, count in self._possible_wholes(name):
                kinds = (COLUMN, MATRIX)[count - 1]
                if whole.base != name.base and "s" in self.solver[subject]:
                    self.solver.restrict(whole.stem, kinds)
                if self.solver[whole.stem] <= kinds:
                    self.solver.restrict(subject, SCALAR)
            for typing in reversed(self._typings.get(name.base, ())):
                if len(typing.name.positions) == len(name.positions) and typing.role == "value":
                    self.solver.restrict(subject, typing.kinds)

    def _follow_letters(self, *, plain: bool) -> None:
        """Each capital is a matrix if it can be: what holds for matrices holds for numbers too."""
        solver = self.solver
        letters = {subject: letters_of(each.name.base) for subject, each in self._names.items()}
        capitals = [
            subject for subject, letter in letters.items() if conventions.is_capital(letter)
        ]
        for subject in self._subjects():
            solver.restrict(subject, ANY - {"r"})
        for subject in letters:
            if subject not in capitals:
                solver.restrict(subject, SCALAR | COLUMN)
        for subject, each in self._names.items():
            letter = letters[subject]
            is_random = each.averaged is not None and letter in conventions.RANDOM
            is_constant = letter in conventions.COEFFICIENTS | conventions.CONSTANTS
            is_entry = len(each.name.lower) == 2 and not self._may_be_block(each.name)
            if is_random or is_constant or is_entry or is_word(each.name.base):
                solver.restrict(subject, SCALAR)
        for subject in [] if plain else capitals:
            could_be_number = "s" in solver[subject]
            self.has_choice |= solver.restrict(subject, MATRIX) and could_be_number
        parts = [subject for link in solver.links for subject in link.subjects]
        names = sorted(self._subjects(), key=lambda name: letters.get(name) in conventions.ITERATES)
        for part in [*names, *parts]:
            for kinds in (SCALAR, MATRIX if part in capitals else COLUMN, COLUMN, MATRIX):
                if solver.restrict(part, kinds):
                    break

    def _may_be_block(self, name: Mention) -> bool:
        """As Σ₁₂ may."""
        is_numbered = not any(place.letter for place in name.lower)
        return is_numbered and conventions.is_capital(name.base)

    def _possible_wholes(self, name: Mention) -> Iterator[tuple[Mention, int]]:
        for whole, count in name.wholes():
            for other in self._names.values():
                base = other.name.base
                plain = conventions.without_bold(base)
                fits = name.base in (base, plain) or (count == 2 and name.base == plain.lower())
                if fits and other.subject == replace(whole, base=base).stem:
                    yield replace(whole, base=base), count

    def _whole(self, each: Occurrence) -> Whole | None:
        if each.arguments is not None or self.solver.kind(each.subject) != "s":
            return None
        for whole, count in self._possible_wholes(each.name):
            if self.solver.kind(whole.stem) == "cm"[count - 1]:
                return Whole(whole, count)
        return None
