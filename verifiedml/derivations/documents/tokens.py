"""Splitting LaTeX into tokens that remember where they stand."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verifiedml.derivations.refusals import (
    MAX_DOCUMENT_EXPANSION,
    MAX_NESTING,
    NoArgument,
    Unreadable,
    too_deep,
)
from verifiedml.derivations.steps import location
from verifiedml.derivations.vocabulary import UNICODE
from verifiedml.errors import TooLarge

SPACE = " "
PARAGRAPH = r"\par"
# No character or command of a document is spelled like the tokens that start with %.
DIRECTIVE = "%vml"
# Spans a run of the prose of Markdown or reStructuredText.
WORDS = "%words"
END_OF_FILE = "%end of file"
# After each of several texts of which TeX reads only one.
END_OF_BRANCH = "%end of branch"
# A token that starts with this holds the reason why what stood in its place cannot be read.
FAULT = "%fault "

_PIECE = re.compile(
    r"""(?P<words>[A-Za-z](?:[A-Za-z,.]|[ ](?=[A-Za-z]))*)
    | (?P<space>[\s\u200b\ufeff]+)
    | %+[ \t]*(?i:vml)[ \t]*:(?P<directive>[^\n]*)
    | (?P<comment>%[^\n]*)
    | (?P<verbatim>
        \\begin[ ]*\{(?P<environment>(?:[BL]?[vV]erbatim|lstlisting|minted|filecontents)\*?)\}
            (?s:.*?)(?:\\end[ ]*\{(?P=environment)\}|(?P<unclosed>\Z))
        | \\(?:[vV]erb\*?|lstinline|mintinline\{\w+\})(?:\[[^\]\n]{0,200}\])?
            (?P<mark>[^A-Za-z\s{\[])[^\n]{0,500}?(?P=mark)
        | \\(?:lstinline|mintinline\{\w+\})\{[^{}\n]*\})
    | (?P<link>\\(?:url|href|nolinkurl))\{[^{}\n]*\}
    | (?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁱⁿᵏʲ]+)
    | (?P<lowered>[₀-₉₊₋ᵢⱼₖₗₘₙₜ]+)
    | \\[A-Za-z@]+ | \\(?s:.) | .""",
    re.VERBOSE,
)


class Source:
    """The text of a file, or a part of it that starts at `first_line`. A notebook has cells."""

    def __init__(self, name: str, text: str, cell: int | None = None, first_line: int = 1) -> None:
        self.name = name
        self.cell = cell
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._first_line = first_line
        self._line_ends = [match.start() for match in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + self._first_line

    def part(self, text: str, offset: int) -> Source:
        """A text that stands, line for line, at `offset` of this one."""
        return Source(self.name, text, self.cell, self.line(offset))


class Token(NamedTuple):
    """A command or a character. One that a macro made spans the call.

    `doubt`, if any, says why it cannot be known whether TeX reads this token.
    """

    text: str
    source: Source
    start: int
    end: int
    spaced: bool = False
    doubt: str = ""

    @property
    def line(self) -> int:
        return self.source.line(self.start)

    @property
    def with_space(self) -> str:
        return f" {self.text}" if self.spaced else self.text

    @property
    def location(self) -> str:
        return location(self.source.name, self.source.cell, self.line)

    def reading(self, text: str) -> Token:
        return Token(text, self.source, self.start, self.end, self.spaced, self.doubt)

    def fault(self, reason: object) -> Token:
        return self.reading(f"{FAULT}{reason}")

    def in_doubt(self, doubt: str) -> Token:
        return self._replace(doubt=self.doubt or doubt)

    def writing(self, latex: str) -> list[Token]:
        """The tokens of `latex`, as if they stood here."""
        return [self.reading(token.text) for token in tokenize(Source("", latex))]


def doubted(tokens: Iterable[Token], doubt: str) -> list[Token]:
    if not doubt:
        return list(tokens)
    return [Token(t.text, t.source, t.start, t.end, t.spaced, t.doubt or doubt) for t in tokens]


def doubt_in(tokens: Iterable[Token]) -> str:
    return next((token.doubt for token in tokens if token.doubt), "")


def tokenize(source: Source, start: int = 0, end: int | None = None) -> Iterator[Token]:
    spaced = skips_space = False
    for match in _PIECE.finditer(source.text, start, len(source.text) if end is None else end):
        text, kind = match.group(), match.lastgroup
        if kind == "words":  # most of a document, so taken in one go
            for at, letter in enumerate(text, match.start()):
                yield Token(letter, source, at, at + 1, spaced)
                spaced = letter == SPACE
        elif kind is None and text.isascii():
            yield Token(r"\ " if text[1:].isspace() else text, source, *match.span(), spaced)
        elif kind == "space":
            if not skips_space:
                yield Token(SPACE, source, *match.span())
            if text.count("\n") > 1:
                yield Token(PARAGRAPH, source, *match.span())
        elif kind == "directive":
            yield Token(DIRECTIVE, source, *match.span(kind))
        elif match["unclosed"] is not None:
            reason = f"this {match['environment']} never ends, so the rest of the file is not read"
            yield Token(FAULT + reason, source, match.start(), match.start())
        elif kind not in ("comment", "verbatim"):
            for piece in _spelled_in_latex(match):
                yield Token(piece, source, *match.span(), spaced)
                spaced = False
        spaced = kind in ("space", "comment", "verbatim")
        skips_space = kind in ("comment", "directive") or (kind is None and is_word(text))


def is_word(command: str) -> bool:
    """Whether it is a command of letters."""
    return command[0] == "\\" and len(command) > 1 and (command[1].isalpha() or command[1] == "@")


def _spelled_in_latex(match: re.Match[str]) -> list[str]:
    text = match.group()
    if match["link"]:
        return [match["link"], "{", "}"]
    if match.lastgroup is None:
        return UNICODE.get(text, text).split()
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    return ["^" if match["raised"] else "_", "{", *plain, "}"]


def spelled(tokens: Sequence[Token]) -> str:
    return "".join(token.with_space for token in tokens if token.text != SPACE).strip()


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
        self._searched = 0

    def __bool__(self) -> bool:
        return bool(self.waiting)

    def peek(self, ahead: int = 0) -> str:
        return self.waiting[-1 - ahead].text if ahead < len(self.waiting) else ""

    def take(self) -> Token:
        if not self.waiting:
            raise Unreadable("it ends where more is expected")
        self.last = self.waiting.pop()
        return self.last

    def take_many(self, count: int) -> list[Token]:
        start = len(self.waiting) - count
        taken = self.waiting[start:][::-1]
        del self.waiting[start:]
        self.last = taken[-1] if taken else self.last
        return taken

    def accept(self, text: str) -> bool:
        """Takes the next token that is no space, if it is `text`."""
        ahead = 0
        while text != SPACE and self.peek(ahead) == SPACE:
            ahead += 1
        return self.peek(ahead) == text and bool(self.take_many(ahead + 1))

    def skip_spaces(self) -> None:
        while self.accept(SPACE):
            pass

    def put_back(self, tokens: Sequence[Token]) -> None:
        self.waiting.extend(reversed(tokens))

    def distance_to(self, *ending: str, outside_braces: bool = True) -> int:
        """How many tokens of this file come before `ending`."""
        depth = count = 0
        for count, token in enumerate(reversed(self.waiting)):
            text = token.text
            if (
                text == ending[0]
                and depth == 0
                and all(self.peek(count + ahead) == each for ahead, each in enumerate(ending))
            ):
                return count
            if text == END_OF_FILE:
                break
            if outside_braces:
                depth += (text == "{") - (text == "}")
                if depth > MAX_NESTING:
                    raise too_deep()
                if depth < 0 or (text == END_OF_BRANCH and depth == 0 and ending != ("}",)):
                    break
        self.spend_on_search(count)
        raise Unreadable(f"a closing {''.join(ending)} is missing")

    def spend_on_search(self, count: int) -> None:
        """Counts tokens that were looked at and not taken, which could be done over and over."""
        self._searched += count
        if self._searched > MAX_DOCUMENT_EXPANSION:
            raise TooLarge(f"{self.waiting[-1].location}: too much is opened and never closed")

    def until(self, *ending: str) -> list[Token]:
        """Takes all up to `ending` outside braces, and drops that. Takes nothing on failure."""
        count = self.distance_to(*ending)
        return self.take_many(count + len(ending))[:count]

    def operand(self) -> Token:
        """The next token, whatever it is, as for \\let or \\ifx."""
        if self.peek() in (END_OF_BRANCH, END_OF_FILE, DIRECTIVE):
            raise NoArgument
        return self.take()

    def argument(self) -> list[Token]:
        self.skip_spaces()
        if self.peek() in ("}", "&", "\\\\", r"\end", r"\]", "$", PARAGRAPH, ""):
            raise NoArgument
        token = self.operand()
        return self.until("}") if token.text == "{" else [token]

    def optional_argument(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def word(self) -> str:
        return spelled(self.argument())
