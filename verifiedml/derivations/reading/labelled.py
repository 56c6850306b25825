"""The formula that a label names, read as something to compute rather than as a step."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import TypeGuard

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import Token, as_written, spelled
from verifiedml.derivations.reading.chains import Chain
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.constraints import Constraints, constrained, cut_constraints
from verifiedml.derivations.reading.declarations import split_tokens_at_for
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.loose import written_strictly
from verifiedml.derivations.reading.meanings import ClaimReader
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes, structure
from verifiedml.derivations.reading.scope import Declaration, Definition, Name, Scope
from verifiedml.derivations.reading.signs import signs_in
from verifiedml.derivations.reading.spellings import arguments_in
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption, Step, location
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS
from verifiedml.errors import InvalidInput

_GIVES_A_VALUE = ("=", r"\in", r"\leftarrow", r"\gets")
UNNAMED = r"\square"
_MOSTLY_INDICES = frozenset("ijklc")


@dataclass(frozen=True, eq=False)
class Side:
    """One way to compute a result. It has one value for each choice of the `quantified` indices."""

    term: t.Term
    text: str
    quantified: tuple[t.IndexVariable, ...]


@dataclass
class Equation:
    """A chain of equal sides. A first side that only names the result is not among them."""

    first: list[Token]
    sides: list[Side] = field(default_factory=list)


@dataclass
class LabelledFormula:
    """The equations under one label, and what was in force there."""

    location: str = ""
    equations: list[Equation] = field(default_factory=list)
    assumptions: dict[Assumption, None] = field(default_factory=dict)
    scope: Scope = field(default_factory=Scope)

    @property
    def declared(self) -> list[t.Symbol | t.IndexVariable]:
        """The symbols, sizes and fixed indices, in the order of their declarations."""
        meanings = (each.meaning for each in self._declarations)
        found = (m.variable if isinstance(m, t.Index) else m for m in meanings)
        return [each for each in found if isinstance(each, t.Symbol | t.IndexVariable)]

    @property
    def defined(self) -> list[str]:
        """The names that stand for formulas."""
        return [str(d.name) for d in self._declarations if isinstance(d.meaning, Definition)]

    @property
    def _declarations(self) -> Iterator[Declaration]:
        return (each for namesakes in self.scope.names.values() for each in namesakes)


def read_labelled(path: Path, label: str) -> LabelledFormula:
    """The formula with this `\\label` or `\\tag`, or else the `define` with this left side."""
    items = list(scan(path))
    try:
        return _find(path, items, label)
    except InvalidInput:
        strict = [x for it in items for x in (written_strictly(it) if _has(it, label) else [it])]
        return _find(path, strict, label)


def _find(path: Path, items: list[Directive | Display], label: str) -> LabelledFormula:
    finder = _Finder(label)
    steps = read_document(finder.up_to_the_formula(items), watch=finder.watch).steps
    if not finder.found.location:
        raise InvalidInput(f"{path}: {_no_such_label(label, finder.labels)}")
    if finder.problem or not finder.found.equations:
        problem = _with_its_cause(finder.problem, steps) or "it has no equation"
        raise InvalidInput(f"{finder.found.location}: {label} is not read: {problem}")
    return finder.found


def _has(item: Directive | Display | None, label: str) -> TypeGuard[Display]:
    return isinstance(item, Display) and f"{{{label}}}" in spelled(item.tokens)


def _with_its_cause(problem: str, steps: tuple[Step, ...]) -> str:
    """It may point to an earlier line that was not read."""
    for place, step in enumerate(steps):
        if f"{location(step.file, step.cell, step.line)}," in problem:
            return f"{problem}: {_with_its_cause(step.reason, steps[:place])}"
    return problem


def _no_such_label(label: str, labels: Iterable[str]) -> str:
    nearest = ", ".join(difflib.get_close_matches(label, set(labels), n=3, cutoff=0))
    return f"no formula has the label {label!r}" + (
        f"; the nearest are {nearest}" if nearest else ""
    )


class _Finder:
    def __init__(self, label: str) -> None:
        self.found = LabelledFormula()
        self.labels: list[str] = []
        self.problem = ""
        self._label = label
        self._constraints: Constraints | None = None
        self._is_definition = False
        self._ranges: list[Token] = []
        self._chain: Chain | None = None

    def up_to_the_formula(self, items: list[Directive | Display]) -> Iterator[Directive | Display]:
        """A `define` or a theorem's conclusion that is asked for becomes a plain display."""
        definitions = [each for each in items if _defines(each, self._label)]
        if len(definitions) > 1:
            self.found.location = definitions[1].place.location
            self.problem = "it is defined more than once; give the formula a \\label"
            return
        for item, following in zip_longest(items, items[1:]):
            is_theorem = isinstance(item, Directive) and item.keyword == "theorem"
            if is_theorem and _has(following, self._label):
                continue
            if isinstance(item, Directive) and any(item is each for each in definitions):
                head, self._ranges = split_tokens_at_for(item.tokens)
                self._is_definition, item = True, Display(item.place, "equation", head)
            elif isinstance(item, Directive) and item.keyword == "given":
                self._ranges = _after_for(item.tokens)
            elif _has(item, self._label):
                item = self._as_equation(item)
            yield item
            if self.found.location:
                return
            if isinstance(item, Display):
                self._ranges = []

    def _as_equation(self, display: Display) -> Display:
        """Without its constraints, and with a name for the result if it has none."""
        try:
            tokens, self._constraints = cut_constraints(display.tokens, self._label)
        except Unreadable as error:
            tokens, self.problem = display.tokens, str(error)
        head = list(takewhile(lambda token: not token.text.endswith("cases}"), tokens))
        name = [] if signs_in(head) else display.place.writing(f"{UNNAMED} =")
        return replace(display, tokens=[*name, *tokens])

    def watch(self, claim: WrittenClaim, labels: list[str], scope: Scope, problem: str) -> None:
        self.labels += labels
        if not (self._is_definition or {self._label, self._label.strip("()")} & set(labels)):
            return
        self.found.location = self.found.location or claim.place.location
        try:
            self._read(claim, scope, problem)
        except Unreadable as error:
            self.problem = self.problem or str(error)

    def _read(self, claim: WrittenClaim, scope: Scope, problem: str) -> None:
        if problem := problem or claim.problem:
            raise Unreadable(problem)
        signs = claim.chain.relations[claim.number : claim.number + 1]
        continues = claim.chain is self._chain
        self._chain = None
        if signs and signs[0].text in _GIVES_A_VALUE and (continues or self._may_start(claim)):
            if not continues:
                self.found.equations.append(Equation(claim.chain.sides[0]))
                own = replace(scope, is_computed=True)
                self.found.scope = _with_parameters(own, claim.chain.sides[0])
            self._add(claim, continues)
            self._chain = claim.chain

    def _may_start(self, claim: WrittenClaim) -> bool:
        """In a = b ≤ c = d, only a = b gives the result."""
        return all(sign.text in _GIVES_A_VALUE for sign in claim.chain.relations[: claim.number])

    def _add(self, claim: WrittenClaim, continues: bool) -> None:
        claim = replace(claim, quantifier=claim.quantifier or self._ranges or self._axes(claim))
        sides = []
        if not continues and claim.place.text == "=":
            with suppress(Unreadable):  # It is the name of the result.
                sides.append(self._side(claim, claim.number))
            sides = [side for side in sides if not _is_a_name(side.term)]
        self.found.equations[-1].sides += [*sides, self._side(claim, claim.number + 1)]

    def _axes(self, claim: WrittenClaim) -> list[Token]:
        """The i of pᵢ = …, or of f(xᵢ) = … if the right side cannot be read without it."""
        first, scope = claim.chain.sides[0], self.found.scope
        nodes = _nodes(first)
        own = _new_indices(scope, nodes, claim.place)
        inner = _new_indices(scope, _arguments(nodes), claim.place)
        if own or not inner:
            return own
        with suppress(Unreadable):
            self._side(claim, claim.number + 1)
            return []
        return inner

    def _side(self, claim: WrittenClaim, position: int) -> Side:
        """It is read as equal to itself, so that all rules on remarks and ranges apply."""
        tokens = claim.chain.sides[position]
        alone = Chain([tokens, tokens], [claim.place.reading("=")], [0], [0, 0])
        blank = Step(file="", line=0, text="", assumptions=self.found.scope.assumptions)
        step = ClaimReader(self.found.scope).read(replace(claim, chain=alone, number=0), blank)
        if step.reason:
            raise Unreadable(step.reason)
        if step.proviso and step.proviso.step:
            step = step.proviso.step
        assert step.relation
        self.found.assumptions |= dict.fromkeys(step.assumptions)
        term, text = step.relation.left, as_written(tokens)
        if self._constraints and self._constraints.mark in tokens:
            term = constrained(term, self._constraints.tokens, self.found.scope)
            text += " under its constraints"
        return Side(term, text, step.quantified)


def _defines(item: Directive | Display, name: str) -> bool:
    if not (isinstance(item, Directive) and item.keyword == "define"):
        return False
    return re.sub(r"\s", "", item.argument.partition("=")[0]) == re.sub(r"\s", "", name)


def _after_for(tokens: list[Token]) -> list[Token]:
    """The ranges of a `given`."""
    start = next((at for at, token in enumerate(tokens) if token.text == "f"), len(tokens))
    return tokens[start + len("for") :]


def _is_a_name(term: t.Term) -> bool:
    """A lone symbol or its entry, or a letter such as e or π that was read as a constant."""
    is_lone = isinstance(term.matrix if isinstance(term, t.Entry) else term, t.Variable)
    return is_lone or not any(isinstance(part, t.Variable) for part in subterms(term))


def _nodes(tokens: list[Token]) -> Nodes:
    try:
        return structure(tokens)
    except Unreadable:
        return ()


def _arguments(name: Nodes) -> Nodes:
    return name[-1].children if len(name) > 1 and name[-1].text in GROUPING else ()


def _with_parameters(scope: Scope, first: list[Token]) -> Scope:
    """The t of σ(t) = … is a real number, unless it is declared."""
    scope = replace(scope, names=dict(scope.names))
    if arguments := _arguments(_nodes(first)):
        for argument in arguments_in(arguments):
            with suppress(Unreadable):
                name = declared_name(argument)[0]
                if not scope.declares(name.base):
                    scope.declare(Declaration(name, t.Symbol(str(name), t.SCALAR)))
    return scope


def _new_indices(scope: Scope, nodes: Nodes, place: Token) -> list[Token]:
    """The i of pᵢ, as a quantifier, unless it is declared. Its uses give its range."""
    scripts = (node for node in nodes if node.text in SCRIPTS)
    parts = [[node.text for node in each.children if node.text != ","] for each in scripts]
    letters = [letter for part in parts if _MOSTLY_INDICES.issuperset(part) for letter in part]
    new = [letter for letter in dict.fromkeys(letters) if not scope.find(Name(letter))]
    return [place.reading(text) for letter in new for text in (",", letter)][1:]
