"""The terms and factors of a formula, as ranges of its tokens, so that edits keep their place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.vocabulary import (
    ACCENTS,
    BARS,
    BRACKETS,
    FONTS,
    OPERATORS,
    SCRIPTS,
    SIGNS,
)

_ARGUMENTS = {r"\frac": 2, r"\binom": 2, r"\sqrt": 1} | dict.fromkeys(FONTS | ACCENTS, 1)


@dataclass(frozen=True)
class WrittenFactor:
    """A name, number, bracket, fraction or sign, with its scripts.

    Attributes:
        whole, base: its tokens with and without the scripts.
        parts: the content of its bracket or arguments.
        scripts: for each of ^ and _, the whole script and its content.
    """

    head: str
    whole: range
    base: range
    parts: tuple[range, ...]
    scripts: dict[str, tuple[range, range]]

    @property
    def is_separator(self) -> bool:
        return self.head in OPERATORS or self.head in (",", ";", "|", r"\mid", "=", "&")


class Outline:
    """Never refuses: what it gets wrong only makes edits that the reader refuses."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.texts = [token.text for token in tokens]
        self.whole = range(len(tokens))

    def spelled(self, span: range) -> str:
        return "".join(self.texts[span.start : span.stop])

    def factors(self, span: range) -> list[WrittenFactor]:
        found, at = [], span.start
        while at < span.stop:
            found.append(self._factor(at, span.stop))
            at = found[-1].whole.stop
        return found

    def terms(self, span: range) -> list[list[WrittenFactor]]:
        """Each starts with its sign, if it has one."""
        found: list[list[WrittenFactor]] = []
        for factor in self.factors(span):
            if not found or factor.head in SIGNS:
                found.append([])
            found[-1].append(factor)
        return found

    def sums(self, span: range) -> Iterator[range]:
        """The span, and the content of each bracket, argument and exponent within it."""
        yield span
        for factor in self.factors(span):
            inner = [] if factor.head in FONTS | ACCENTS else list(factor.parts)
            if "^" in factor.scripts and self.texts[factor.scripts["^"][1].start] != "(":
                inner.append(factor.scripts["^"][1])
            for part in filter(None, inner):
                yield from self.sums(part)

    def _factor(self, start: int, stop: int) -> WrittenFactor:
        head, at, parts = self.texts[start], start + 1, []
        if (end := self._closer(start, stop)) is not None:
            parts.append(range(at, end))
            at = end + 1
        while head.isdigit() and at < stop and self.texts[at] in "0123456789.":
            at += 1
        for _ in range(_ARGUMENTS.get(head, 0)):
            content, at = self._argument(at, stop)
            parts.append(content)
        base, scripts = range(start, at), {}
        while at < stop and self.texts[at] in SCRIPTS:
            mark, at = at, at + 1
            if self.texts[mark] != "'":
                content, at = self._argument(at, stop)
                if content:
                    scripts[self.texts[mark]] = range(mark, at), content
        return WrittenFactor(head, range(start, at), base, tuple(parts), scripts)

    def _argument(self, at: int, stop: int) -> tuple[range, int]:
        """Its content, and where it ends."""
        if at >= stop:
            return range(0), stop
        if self.texts[at] == "{" and (end := self._closer(at, stop)) is not None:
            return range(at + 1, end), end + 1
        end = self._argument(at + 1, stop)[1] if self.texts[at] in FONTS else at + 1
        return range(at, end), end

    def _closer(self, start: int, stop: int) -> int | None:
        opener, depth = self.texts[start], 0
        if opener not in BRACKETS and opener not in BARS:
            return None
        for at in range(start + 1, stop):
            if depth == 0 and self.texts[at] == BRACKETS.get(opener, opener):
                return at
            depth += (self.texts[at] in BRACKETS) - (self.texts[at] in BRACKETS.values())
        return None
