"""The text between displays, with its inline formulas, and where sections and theorems start."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from verifiedml.derivations.documents.tokens import (
    END_OF_BRANCH,
    PARAGRAPH,
    SPACE,
    WORDS,
    Token,
    is_word,
)

Division = Literal["chapter", "section", "theorem", "definition", "proof", "example", "end"]

_ENVIRONMENTS: dict[Division, str] = {
    "theorem": "theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim|fact",
    "definition": "definition|defn?|dfn|assumption|assum|condition",
    "proof": "proof|pf|solution",
    "example": "example|exm|exercise|exr|remark|problem",
}
_ANY = "|".join(_ENVIRONMENTS.values())
_BOUNDARY = re.compile(
    rf"""(?P<chapter>\\(?:chapter|part|section)\b | ^\#\#?[ ] | ^[=*]{{4,}}$)
    | (?P<section>\\(?:sub)+section\b | ^\#{{3,}}[ ] | ^[-~^]{{4,}}$)
    | \\begin\{{(?:prf:|\#)?(?P<opened>{_ANY})\b[^{{}}]*\}}
    | ^(?:\*\*|\.\.[ ](?:prf:)?)(?P<headed>{_ANY})\b
    | (?P<end>\\end\{{(?:prf:|\#)?(?:{_ANY})\b[^{{}}]*\}})""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
FORMULA = re.compile(r"\$(\d+)\$")


@dataclass(frozen=True)
class Prose:
    """In `text`, $0$ stands for `formulas[0]`. Commands and markup are as written."""

    text: str
    formulas: list[list[Token]]


@dataclass(frozen=True)
class Boundary:
    """What starts here. "end" is that of a theorem, definition, proof or example."""

    division: Division


class ProseCollector:
    """Takes the tokens that are in no display."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._formulas: list[list[Token]] = []
        self._is_in_formula = False

    def add_words(self, tokens: list[Token]) -> None:
        self._is_in_formula = False
        self._text += [_as_text(token).replace("$", "") for token in tokens]

    def add_to_formula(self, token: Token) -> None:
        if not self._is_in_formula:
            self._is_in_formula = True
            self._text.append(f"${len(self._formulas)}$")
            self._formulas.append([])
        if token.text not in (SPACE, END_OF_BRANCH):
            self._formulas[-1].append(token)

    def take(self) -> Iterator[Prose | Boundary]:
        """All since the last call."""
        text, formulas, start = "".join(self._text), self._formulas, 0
        self._text, self._formulas, self._is_in_formula = [], [], False
        for mark in _BOUNDARY.finditer(text):
            yield Prose(text[start : mark.start()], formulas)
            yield Boundary(_division(mark))
            start = mark.end()
        yield Prose(text[start:], formulas)


def _as_text(token: Token) -> str:
    text = token.text
    if len(text) == 1:
        return text
    if text == WORDS:
        return token.source.text[token.start : token.end]
    return "\n\n" if text == PARAGRAPH else f"{text} " if is_word(text) else text


def _division(mark: re.Match[str]) -> Division:
    if name := mark["opened"] or mark["headed"]:
        return next(
            division
            for division, names in _ENVIRONMENTS.items()
            if re.fullmatch(names, name.lower())
        )
    return "chapter" if mark["chapter"] else "section" if mark["section"] else "end"
