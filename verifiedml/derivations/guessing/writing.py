"""Writing the directives that declare the names of a display and state what is known of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import SPACE, Source, Token, tokenize
from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.conditions import domain_assumptions, for_clause
from verifiedml.derivations.guessing.facts import ChosenFact
from verifiedml.derivations.guessing.mentions import Mention, Position, every_node, lone_name
from verifiedml.derivations.guessing.randomness import is_density, random_names
from verifiedml.derivations.guessing.sayings import Saying
from verifiedml.derivations.guessing.shapes import Shapes, Typings, typings_of
from verifiedml.derivations.guessing.sizes import IndexRange, Sizes
from verifiedml.derivations.guessing.usage import Occurrence, SetUse, Usage
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.nodes import split
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable


@dataclass(frozen=True)
class Guess:
    """One directive, without its `% vml:`.

    Attributes:
        basis: "use" for a declaration, "text" for what the document says at `place`, and "domain"
            for what a term needs to be defined.
    """

    text: str
    basis: Literal["use", "text", "domain"] = "use"
    place: Token | None = None

    @property
    def directive(self) -> Directive:
        keyword, _, argument = self.text.partition(" ")
        source = Source("a guess", argument)
        tokens = [token for token in tokenize(source) if token.text != SPACE]
        return Directive(Token("", source, 0, 0), keyword, argument, tokens)


class DirectiveWriter:
    """Keeps only the directives that the reader accepts. `scope` has the author's own."""

    def __init__(self, shapes: Shapes, typings: Typings, scope: Scope) -> None:
        self.guesses: list[Guess] = []
        self._shapes, self._typings, self._scope = shapes, typings, scope
        self._sizes = Sizes(shapes)
        self._authors = set(scope.names)
        self._random: set[str] = set()
        self._variables = {subject for usage in shapes.usages for subject in usage.variables}

    def add(self, guess: Guess) -> bool:
        if all(guess.text != other.text for other in self.guesses):
            try:
                declare(self._scope, guess.directive)
            except Unreadable:
                return False
            self.guesses.append(guess)
        return True

    def write(self, facts: list[ChosenFact]) -> None:
        self._random = random_names(self._shapes, self._typings, facts)
        found_sets = [use for usage in self._shapes.usages for use in usage.sets]
        sets = {use.name.written: use for use in sorted(found_sets, key=lambda use: use.kind)}
        uses: dict[str, list[Occurrence]] = {}
        for each in self._shapes.occurrences:
            if each.name.base not in self._authors and each.name.written not in sets:
                uses.setdefault(self._written(each), []).append(each)
        for name, found in uses.items():
            # In ∂f/∂x a function goes by its bare name.
            uses[name] = [each for each in found if each.arguments is not None] or found
        # These come first, since they name the sizes that have no name yet.
        declarations = {name: list(self._declarations(found)) for name, found in uses.items()}
        entries = [text for found in uses.values() for text in self._entry_definitions(found[0])]
        of_sets = [self._set(name, use, uses) for name, use in sets.items()]
        whole_numbers = self._declare_whole_numbers([found[0] for found in uses.values()])
        definitions = {
            self._written(fact.usage.occurrences[0]): fact
            for fact in reversed(facts)
            if self._can_define(fact)
        }
        # Functions come last, since a subscript such as that of h_θ may be a declared name.
        for name in sorted(uses, key=lambda name: uses[name][0].arguments is not None):
            if name not in {*whole_numbers, *definitions}:
                self._declare(declarations[name])
        if any(self._shapes.solver.kind(s) == "m" for u in self._shapes.usages for s in u.measured):
            self.add(Guess(r"define \|A\| = \|A\|_2"))
        for text in [*entries, *of_sets]:
            self.add(Guess(text))
        defined = self._define(definitions, declarations)
        for saying, usage in facts:
            if saying not in defined:
                text = f"assume {saying.text}{self._quantifier(saying, usage)}"
                self.add(Guess(text, "text", saying.place))
        conditions = [each for usage in self._shapes.usages for each in usage.conditions]
        densities = {g.directive.tokens[0].text for g in self.guesses if g.text[:7] == "density"}
        counts = set(whole_numbers)
        for text in domain_assumptions(conditions, self._shapes, self._sizes, counts, densities):
            self.add(Guess(f"assume {text}", "domain"))
        self._drop_idle_sizes()

    def _drop_idle_sizes(self) -> None:
        """Those that only a refused directive had."""
        if self.guesses and (
            sizes := next((g for g in self.guesses if g.text[:5] == "size "), None)
        ):
            used = {
                token.text for g in self.guesses if g is not sizes for token in g.directive.tokens
            }
            idle = self._sizes.invented - used
            kept = [name for name in sizes.text[5:].split(", ") if name not in idle]
            at = self.guesses.index(sizes)
            self.guesses[at : at + 1] = [Guess(f"size {', '.join(kept)}")] if kept else []

    def _set(self, name: str, use: SetUse, uses: dict[str, list[Occurrence]]) -> str:
        member, space = str(use.member), self._sizes.space
        call = next((each for each in uses.get(member, ()) if each.arguments is not None), None)
        if call:
            arguments = r" \times ".join(map(space, call.parameters))
            return rf"set {name}: {arguments} \to {space(call.subject)}"
        if use.kind == "indices":
            return rf"set {name} \subseteq {self._sizes.range_of_index(member)}"
        return rf"set {name} \subseteq {space(use.member)} {use.kind}".strip()

    def _declare(self, ways: list[list[Guess]]) -> None:
        for way in ways:
            accepted = [guess for guess in way if self.add(guess)]
            if way and way[-1] in accepted:
                return

    def _declare_whole_numbers(self, names: list[Occurrence]) -> list[str]:
        sizes = self._sizes
        indices = {i: sizes.range_of_index(i) for i in sizes.free_indices if i not in self._authors}
        counts = [*sizes.names, *(each.name.written for each in names if self._is_count(each))]
        counts = [name for name in dict.fromkeys(counts) if name not in {*self._authors, *indices}]
        if counts:
            self.add(Guess(f"size {', '.join(counts)}"))
        for letter, span in indices.items():
            self.add(Guess(rf"let {letter} \in {span}"))
        return [*counts, *indices]

    def _written(self, each: Occurrence) -> str:
        """The name as its declaration has it."""
        if each.subject in self._shapes.families or each.subject in self._shapes.wholes:
            return each.name.indexed_by(_dummies(each.name))
        return each.name.written

    def _ranges(self, subject: str, letters: list[str]) -> dict[str, IndexRange]:
        if subject not in self._shapes.families:
            return {}
        return {i: self._sizes.range_of_axis((subject, at)) for at, i in enumerate(letters, 2)}

    def _is_count(self, each: Occurrence) -> bool:
        subject, typings = each.subject, typings_of(each.name, self._typings)[:1]
        is_usual = subject in conventions.SIZES and not any(t.kinds == {"s"} for t in typings)
        is_said = any(typing.role == "size" for typing in typings) and not each.name.positions
        is_usual |= subject in conventions.INDICES and any(
            place.letter == subject
            for other in self._shapes.occurrences
            for place in other.name.positions
        )
        is_fixed = subject not in {*self._variables, *self._random, *each.spans}
        return (is_usual or is_said) and is_fixed and self._shapes.may_be_number(subject)

    def _declarations(self, uses: list[Occurrence]) -> Iterator[list[Guess]]:
        """The ways to declare a name, best first."""
        each = next((use for use in uses if use.subject not in use.spans), None)
        if each is None or each.subject in self._shapes.wholes:
            return
        # A name such as x_{n-i} changes with the index, which no declaration can say.
        if any(node.text in use.spans for use in uses for node in every_node(use.name.labels)):
            return
        space, typings = self._sizes.space, typings_of(each.name, self._typings)
        name, subject = self._written(each), each.subject
        clause = for_clause(self._ranges(subject, _dummies(each.name)))
        if each.arguments is None:
            keyword = "random" if subject in self._random else "let"
            if each.is_event:
                yield [Guess(f"event {name}{clause}")]
            for domain in [*(typing.domain for typing in typings[:1] if typing.domain), ""]:
                yield [Guess(rf"{keyword} {name} \in {space(subject, domain)}{clause}")]
            return
        if is_density(uses, typings) and self._are_variables(uses):
            yield [Guess(text) for call in uses for text in self._density(call)]
        arguments = r" \times ".join(map(space, each.parameters))
        yield [Guess(rf"function {name}: {arguments} \to {space(subject)}{clause}")]

    def _density(self, call: Occurrence) -> Iterator[str]:
        """Such as p(x | z) for p(x_i | z = 1), where x_i is a member of a family."""
        names = [lone_name(split(argument, ("=",))[0]) for argument in call.arguments or ()]
        marks = [f"{mark} " if mark in ",;" else " | " for mark in call.separators]
        listed = ""
        for mark, name in zip(["", *marks], names, strict=True):
            if name is None:
                return
            is_member = name.stem in self._shapes.families
            if is_member and all(each.subject != name.base for each in self._shapes.occurrences):
                yield rf"let {name.base} \in {self._sizes.space(name.stem)}"
            listed += mark + (name.base if is_member else name.written)
        yield f"density {call.name.written}({listed})"

    def _are_variables(self, calls: list[Occurrence]) -> bool:
        """A density takes its variables, and p(j) or q(2x) is some other function."""
        firsts = [split(each.arguments[0], ("=",))[0] for each in calls if each.arguments]
        names = [name for name in map(lone_name, firsts) if name]
        return bool(names) and not any(name.written in calls[0].spans for name in names)

    def _entry_definitions(self, each: Occurrence) -> Iterator[str]:
        """Such as x_i for the entries of a bold x."""
        name, whole = each.name, self._shapes.wholes.get(each.subject)
        if not whole or whole.name.base == name.base:
            return
        dummies, stem = _dummies(name), whole.name.stem
        inner = dummies[len(whole.name.lower) : len(name.lower)]
        outer = [dummy for dummy in dummies if dummy not in inner]
        ranges = {i: self._sizes.range_of_axis((stem, at)) for at, i in enumerate(inner)}
        entry = f"[{whole.name.indexed_by(outer)}]_{{{','.join(inner)}}}"
        clause = for_clause(ranges | self._ranges(stem, outer))
        yield f"define {name.indexed_by(dummies)} = {entry}{clause}"

    def _can_define(self, fact: ChosenFact) -> bool:
        name = fact.saying.defined
        if not (name and fact.usage.occurrences) or name.base in self._authors:
            return False
        each, *others = fact.usage.occurrences
        if each.name.base != name.base:
            return False
        if each.subject in {*self._shapes.wholes, *self._sizes.names, *self._sizes.free_indices}:
            return False
        if each.subject in self._variables and not fact.saying.sides[1][1:]:
            return False
        if each.subject not in self._shapes.families:
            return True
        is_recurrence = any(other.subject == each.subject for other in others)
        is_general = all(p.letter in each.spans and not p.offset for p in each.name.positions)
        return is_general and not is_recurrence

    def _define(
        self, waiting: dict[str, ChosenFact], declarations: dict[str, list[list[Guess]]]
    ) -> set[Saying]:
        """Each after those that it uses. One that is refused leaves an unknown in its place."""

        def undefined_parts(name: str) -> int:
            return sum(self._written(e) in waiting for e in waiting[name].usage.occurrences[1:])

        defined = set()
        while waiting:
            name = min(waiting, key=undefined_parts)
            saying, usage = waiting.pop(name)
            head = usage.occurrences[0]
            ranges = self._ranges(head.subject, [place.letter for place in head.name.positions])
            if self.add(Guess(f"define {saying.text}{for_clause(ranges)}", "text", saying.place)):
                defined.add(saying)
            else:
                self._declare(declarations.get(name, []))
        return defined

    def _quantifier(self, saying: Saying, usage: Usage) -> str:
        """Each index runs as far as the families that it is used in allow."""
        ends: dict[str, list[tuple[Position, Position]]] = {}
        for each in usage.occurrences:
            for axis, (letter, offset) in self._sizes.axes_of(each):
                low, high = self._sizes.range_of_axis(axis)
                if letter in saying.spans:
                    high = high if high.letter == r"\infty" else high.plus(-offset)
                    ends.setdefault(letter, []).append((low.plus(-offset), high))
        return for_clause(
            {
                letter: IndexRange(max(low for low, _ in found), min(high for _, high in found))
                for letter, found in ends.items()
            }
        )


def _dummies(name: Mention) -> list[str]:
    return [letter for letter in "ijkl" if letter != name.base][: len(name.positions)]
