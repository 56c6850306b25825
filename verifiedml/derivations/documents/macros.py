"""What a command can mean, and one round of a macro's expansion. Nothing is executed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias, assert_never

from verifiedml.derivations.documents.tokens import (
    DIRECTIVE,
    END_OF_BRANCH,
    Stream,
    Token,
    doubted,
)
from verifiedml.derivations.refusals import Unreadable

# Before a command's name, for the meaning that LaTeX gives it, whatever the document does.
BUILT_IN = r"\built-in "


@dataclass(frozen=True)
class Required:
    """One token or group; or with an `ending`, all up to that."""

    ending: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bracketed:
    default: tuple[str, ...] = ()


@dataclass(frozen=True)
class Star:
    """Its argument is \\BooleanTrue or \\BooleanFalse."""


Parameter: TypeAlias = Required | Bracketed | Star


@dataclass(frozen=True, eq=False)
class Macro:
    """`opening` must follow its name. `prefixes` are those of its definition, such as \\long.

    It is `is_layout` if a package or class writes it with LaTeX's internal commands.
    """

    body: list[Token]
    parameters: tuple[Parameter, ...] = ()
    opening: tuple[str, ...] = ()
    prefixes: frozenset[str] = field(default_factory=frozenset)
    takes_size: bool = False
    is_layout: bool = False

    @cached_property
    def _identity(self) -> object:
        body = tuple((token.text, token.doubt) for token in self.body)
        return body, self.parameters, self.opening, self.prefixes, self.takes_size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Macro) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def expand(self, call: Token, stream: Stream) -> list[Token]:
        arguments = self.read_arguments(call, stream)
        return doubted(self.substitute(arguments, spanning(call, stream)), call.doubt)

    def read_arguments(self, call: Token, stream: Stream) -> list[list[Token]]:
        if self.takes_size and not stream.accept("*"):
            stream.optional_argument()
        if not all(stream.accept(text) for text in self.opening):
            raise Unreadable(f"the use of {call.text} does not match its definition")
        arguments: list[list[Token]] = []
        try:
            for parameter in self.parameters:
                arguments.append(_read_argument(parameter, call, stream))
        except Unreadable:
            stream.put_back(_in_braces(arguments, call))
            raise
        return arguments

    def substitute(self, arguments: list[list[Token]], call: Token) -> list[Token]:
        numbered = {str(number): given for number, given in enumerate(arguments, 1)}
        result: list[Token] = []
        body = iter(self.body)
        for token in body:
            if token.text == "#":
                token = next(body, token)
                if token.text in numbered:
                    result += numbered[token.text]
                    continue
            if token.text != DIRECTIVE:  # whose text is where it stands
                spaced = token.spaced if result else call.spaced
                token = Token(token.text, call.source, call.start, call.end, spaced, token.doubt)
            result.append(token)
        return result


@dataclass(frozen=True)
class Doubtful:
    """A command that has one of these meanings, or another that could not be read."""

    candidates: tuple[Macro | str, ...]
    doubt: str

    @property
    def is_layout(self) -> bool:
        return any(isinstance(each, Macro) and each.is_layout for each in self.candidates)

    def expand(self, call: Token, stream: Stream) -> list[Token]:
        """All that any candidate would give, in doubt, so that no display is lost."""
        macros = [
            each if isinstance(each, Macro) else _alias(each, call) for each in self.candidates
        ]
        hungriest = max(macros, key=lambda macro: len(macro.parameters), default=Macro([]))
        arguments = hungriest.read_arguments(call, stream)
        call = spanning(call, stream)
        branches = [macro.substitute(arguments, call) for macro in macros] or [[]]
        if any(macro.parameters != hungriest.parameters for macro in macros):
            branches.append(_in_braces(arguments, call))
        return one_of(branches, call, self.doubt)


# A string is the character, or the command of LaTeX's own, that a command stands for.
Meaning: TypeAlias = Macro | Doubtful | str


def either(first: Meaning, second: Meaning, doubt: str) -> Meaning:
    if first == second:
        return first
    parts = (each.candidates if isinstance(each, Doubtful) else (each,) for each in (first, second))
    return Doubtful(tuple(dict.fromkeys(each for part in parts for each in part)), doubt)


def unknown_outcome(test: Token) -> str:
    written = re.match(r"\\[A-Za-z@]+", test.source.text[test.start : test.end])
    name = written[0] if written else test.text
    return f"it depends on {name} at {test.location}, whose outcome is not known"


def one_of(branches: list[list[Token]], place: Token, doubt: str) -> list[Token]:
    end = place.reading(END_OF_BRANCH)
    return doubted((token for branch in branches for token in (*branch, end)), doubt)


def _alias(name: str, call: Token) -> Macro:
    return Macro([call.reading(BUILT_IN + name)])


def _read_argument(parameter: Parameter, call: Token, stream: Stream) -> list[Token]:
    match parameter:
        case Required(ending):
            return stream.until(*ending) if ending else stream.argument()
        case Bracketed(default):
            given = stream.optional_argument()
            return [call.reading(text) for text in default] if given is None else given
        case Star():
            return [call.reading(r"\BooleanTrue" if stream.accept("*") else r"\BooleanFalse")]
    assert_never(parameter)


def _in_braces(arguments: list[list[Token]], call: Token) -> list[Token]:
    return [t for given in arguments for t in (call.reading("{"), *given, call.reading("}"))]


def spanning(call: Token, stream: Stream) -> Token:
    """The call, stretched over the arguments that have just been taken."""
    last = stream.last or call
    if last.source is call.source and last.end > call.end:
        return call._replace(end=last.end)
    return call
