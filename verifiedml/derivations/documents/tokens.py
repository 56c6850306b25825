"""Splitting LaTeX into tokens that remember where they stand."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verifiedml.derivations.refusals import (
    MAX_DOCUMENT_EXPANSION,
    MAX_NESTING,
    Unreadable,
    too_deep,
)
from verifiedml.derivations.steps import location
from verifiedml.derivations.vocabulary import UNICODE
from verifiedml.errors import TooLarge

DIRECTIVE = "%vml"
PARAGRAPH = r"\par"
# A token that starts with this holds the reason why what stood in its place cannot be read.
FAULT = "%fault "

_PIECE = re.compile(
    r"""(?P<space>[\s\u200b\ufeff]+)
    | %+[ \t]*(?i:vml)[ \t]*:(?P<directive>[^\n]*)
    | (?P<comment>%[^\n]*)
    | (?P<verbatim>
        \\begin[ ]*\{(?P<environment>[vV]erbatim\*?|comment|lstlisting|minted|alltt)\}
            (?s:.*?)(?:\\end[ ]*\{(?P=environment)\}|\Z)
        | \\(?:verb\*?|lstinline)(?P<mark>[^A-Za-z\s{\[])[^\n]{0,500}?(?P=mark)
        | \\(?:url|href)\{[^{}\n]*\})
    | (?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁱⁿᵏʲ]+)
    | (?P<lowered>[₀-₉₊₋ᵢⱼₖₗₘₙₜ]+)
    | \\[A-Za-z]+(?:@[A-Za-z@]+)? | \\@[A-Za-z@]+ | \\(?s:.) | .""",
    re.VERBOSE,
)


class Source:
    """The text of one file, or of one cell of a notebook."""

    def __init__(self, name: str, text: str, cell: int | None = None) -> None:
        self.name = name
        self.cell = cell
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._line_ends = [match.start() for match in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1


class Token(NamedTuple):
    """A command or a character. One that a macro made spans the call, and has a greater `depth`."""

    text: str
    source: Source
    start: int
    end: int
    spaced: bool = False
    depth: int = 0

    @property
    def line(self) -> int:
        return self.source.line(self.start)

    @property
    def location(self) -> str:
        return location(self.source.name, self.source.cell, self.line)

    def reading(self, text: str) -> Token:
        return Token(text, self.source, self.start, self.end, self.spaced, self.depth)

    def fault(self, reason: object) -> Token:
        return self.reading(f"{FAULT}{reason}")


def tokenize(source: Source, start: int = 0, end: int | None = None) -> Iterator[Token]:
    spaced = False
    for match in _PIECE.finditer(source.text, start, len(source.text) if end is None else end):
        text, kind = match.group(), match.lastgroup
        if kind is None and text.isascii():
            yield Token(r"\ " if text[1:].isspace() else text, source, *match.span(), spaced)
        elif kind == "directive":
            yield Token(DIRECTIVE, source, *match.span(kind))
        elif kind in ("space", "comment", "verbatim"):
            if kind == "space" and text.count("\n") > 1:
                yield Token(PARAGRAPH, source, *match.span())
            spaced = True
            continue
        else:
            for piece in _spelled_in_latex(text, kind):
                yield Token(piece, source, *match.span(), spaced)
                spaced = False
        spaced = False


def _spelled_in_latex(text: str, kind: str | None) -> list[str]:
    if kind is None:
        return UNICODE.get(text, text).split()
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    return ["^" if kind == "raised" else "_", "{", *plain, "}"]


def spelled(tokens: Sequence[Token]) -> str:
    return "".join(" " * token.spaced + token.text for token in tokens).strip()


def as_written(tokens: Sequence[Token]) -> str:
    """The source that the tokens came from, on one line and without its layout."""
    if not tokens:
        return ""
    source = tokens[0].source
    own = [token for token in tokens if token.source is source]
    text = source.text[min(token.start for token in own) : max(token.end for token in own)]
    layout = r"(?<!\\)[%&](?:(?<=%).*)?|\\\\|\\(?:nonumber|notag)\b|\\(?:label|tag)\{[^{}]*\}"
    return " ".join(re.sub(layout, " ", text).split())


class Stream:
    """Tokens to take one at a time, with TeX's rules for arguments."""

    def __init__(self, tokens: Sequence[Token] = ()) -> None:
        self.waiting = list(reversed(tokens))
        self.last: Token | None = None
        self._searched_in_vain = 0

    def __bool__(self) -> bool:
        return bool(self.waiting)

    def peek(self, ahead: int = 0) -> str:
        return self.waiting[-1 - ahead].text if ahead < len(self.waiting) else ""

    def take(self) -> Token:
        if not self.waiting:
            raise Unreadable("it ends where more is expected")
        self.last = self.waiting.pop()
        return self.last

    def accept(self, text: str) -> bool:
        if self.peek() != text:
            return False
        self.take()
        return True

    def put_back(self, tokens: Sequence[Token]) -> None:
        self.waiting.extend(reversed(tokens))

    def until(self, *ending: str) -> list[Token]:
        """Takes all up to `ending` outside braces, and drops that. Takes nothing on failure."""
        depth = count = 0
        for count, token in enumerate(reversed(self.waiting)):
            if (
                depth == 0
                and token.text == ending[0]
                and all(self.peek(count + ahead) == text for ahead, text in enumerate(ending))
            ):
                return [self.take() for _ in range(count + len(ending))][:count]
            depth += (token.text == "{") - (token.text == "}")
            if depth > MAX_NESTING:
                raise too_deep()
            if depth < 0:
                break
        self._searched_in_vain += count
        if self._searched_in_vain > MAX_DOCUMENT_EXPANSION:
            place = self.waiting[-1]
            raise TooLarge(f"{place.location}: too many braces are never closed")
        raise Unreadable(f"a closing {''.join(ending)} is missing")

    def argument(self) -> list[Token]:
        if self.peek() in ("}", "&", "\\\\", r"\end", r"\]", "$", PARAGRAPH, ""):
            raise Unreadable("a command lacks an argument")
        token = self.take()
        return self.until("}") if token.text == "{" else [token]

    def optional_argument(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def word(self) -> str:
        return spelled(self.argument())
