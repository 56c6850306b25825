"""The values that `with` and `take` give to unknowns, and those that names in scope give."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import unknown as variable_of
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.algebra import describe
from verifiedml.derivations.reading.calls import is_function, value_at, written_out
from verifiedml.derivations.reading.indices import index_name, read_index
from verifiedml.derivations.reading.names import Match, declared_name
from verifiedml.derivations.reading.nodes import Nodes, latex, split, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.relations import read_in
from verifiedml.derivations.reading.scope import Declaration, Definition, Name, Scope
from verifiedml.derivations.reading.spellings import arguments_in, as_one_name
from verifiedml.derivations.reading.walking import check_size
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.theorems.binding import Unknown
from verifiedml.derivations.theorems.instances import Slot
from verifiedml.derivations.theorems.substitution import Abstraction
from verifiedml.derivations.vocabulary import GROUPING

_Body: TypeAlias = Callable[[Parser, tuple[t.Index, ...], list[t.Symbol]], t.Term]


def spellings_of(nodes: Nodes) -> list[tuple[Name, list[Name]]]:
    """The name with the letters of its scripts as indices, and then with them as a part of it."""
    scripts = [child for node in nodes[1:] for child in node.children]
    inside = [x for node in scripts for x in (node, *node.children)]
    letters = [name for node in inside if (name := index_name((node,)))]
    return [declared_name(as_one_name(nodes), indices) for indices in (letters, [])]


def _members(unknown: Unknown) -> int:
    return 0 if isinstance(unknown, t.IndexVariable) else len(unknown.family)


@dataclass(frozen=True, eq=False)
class _Assignment:
    left: Nodes
    parameters: list[Name]
    value: Nodes

    def indices_for(self, unknown: Unknown) -> list[Name] | None:
        """None unless its left side names the unknown."""
        wanted = unknown.name, _members(unknown)
        return next(
            (i for name, i in spellings_of(self.left) if (str(name), len(i)) == wanted), None
        )


class Assignments:
    """Such as `n = 2, x_i = y_i - c, f(u) = u^2`."""

    def __init__(self, tokens: list[Token]) -> None:
        self._all: list[_Assignment] = []
        self._used: set[_Assignment] = set()
        for item in split(structure(tokens)) if tokens else ():
            left, *right = split(item, ("=",))
            if len(right) != 1 or not (left and right[0]):
                raise Unreadable(f"write {latex(item) or 'each value'} as NAME = TERM")
            parameters = []
            if left[-1].text in GROUPING:
                parameters = [declared_name(part)[0] for part in arguments_in(left[-1].children)]
                left = left[:-1]
            spellings_of(left)
            self._all.append(_Assignment(left, parameters, right[0]))

    def __bool__(self) -> bool:
        return bool(self._all)

    def name_any_of(self, unknowns: Iterable[Unknown]) -> bool:
        """Whether one that has not been used yet is for one of these."""
        waiting = [each for each in self._all if each not in self._used]
        return any(each.indices_for(x) is not None for x in unknowns for each in waiting)

    def name_only(self, unknowns: Iterable[Unknown]) -> bool:
        return all(any(each.indices_for(x) is not None for x in unknowns) for each in self._all)

    def refuse_unused(self) -> None:
        for each in self._all:
            if each not in self._used:
                raise Unreadable(f"there is no {latex(each.left)} to give a value to")

    def value(self, scope: Scope, slot: Slot) -> t.Index | Abstraction | None:
        """The one that is written for the unknown, or else what has its name."""
        for each in self._all:
            if (indices := each.indices_for(slot.unknown)) is not None:
                self._used.add(each)
                return _written(scope, slot, each, indices)
        return _namesake(scope, slot)


def _written(
    scope: Scope, slot: Slot, assignment: _Assignment, names: list[Name]
) -> t.Index | Abstraction | None:
    if slot.shape is None:
        return read_in(scope, partial(read_index, nodes=assignment.value))[0]
    if slot.arguments and not (assignment.parameters or names):
        with suppress(Unreadable):
            if function := scope.find(declared_name(assignment.value)[0]):
                return _declared(scope, slot, function)
    if len(assignment.parameters) != len(slot.arguments):
        raise Unreadable(f"{slot.unknown.name} takes {len(slot.arguments)} argument(s)")

    def body(parser: Parser, indices: tuple[t.Index, ...], parameters: list[t.Symbol]) -> t.Term:
        for name, index in zip(names, indices, strict=True):
            parser.context.bind(name, index)
        for name, parameter in zip(assignment.parameters, parameters, strict=True):
            parser.context.bind(name, parameter)
        return parser.read(assignment.value)

    return _abstraction(scope, slot, body)


def _namesake(scope: Scope, slot: Slot) -> t.Index | Abstraction | None:
    wanted = slot.unknown.name, _members(slot.unknown)
    declared = (each for names in scope.names.values() for each in reversed(names))
    found = next((each for each in declared if (str(each.name), len(each.family)) == wanted), None)
    return _declared(scope, slot, found) if found else None


def _declared(scope: Scope, slot: Slot, declaration: Declaration) -> t.Index | Abstraction | None:
    meaning = declaration.meaning
    if slot.shape is None:
        return meaning if isinstance(meaning, t.Index) else None
    if is_function(Match(declaration, (), [])) != bool(slot.arguments):
        return None

    def body(parser: Parser, indices: tuple[t.Index, ...], parameters: list[t.Symbol]) -> t.Term:
        match, arguments = Match(declaration, indices, []), list(map(variable_of, parameters))
        if len(indices) != len(declaration.family):
            raise Unreadable(f"{declaration.name} has other indices than {slot.unknown.name}")
        if isinstance(meaning, t.Function) and meaning.arguments == slot.arguments:
            return t.Call(meaning.shape, meaning, tuple(arguments), indices)
        if arguments:
            return value_at(parser, match, list(arguments))
        if isinstance(meaning, Definition):
            return written_out(parser, match, [])
        if isinstance(meaning, t.Symbol):
            return t.Variable(meaning.shape, meaning, indices)
        if isinstance(meaning, t.Index):
            return t.IndexValue(t.SCALAR, meaning)
        raise Unreadable(f"{declaration.name} is no value for {slot.unknown.name}")

    return _abstraction(scope, slot, body)


def _abstraction(scope: Scope, slot: Slot, body: _Body) -> Abstraction:
    def read(parser: Parser) -> Abstraction:
        assert slot.shape is not None
        indices = tuple(t.IndexVariable("i", span) for span in slot.family)
        parameters = [t.Symbol("u", shape) for shape in slot.arguments]
        term = body(parser, tuple(map(t.Index, indices)), parameters)
        if (fitted := parser.algebra.fitted(term, slot.shape)) is None:
            raise Unreadable(
                f"{slot.unknown.name} must be {describe(slot.shape)}, not {describe(term.shape)}"
            )
        check_size(fitted)
        return Abstraction(indices, tuple(parameters), fitted)

    return read_in(scope, read)[0]
