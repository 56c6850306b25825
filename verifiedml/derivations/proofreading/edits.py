"""The small edits to one side of a relation that undo the commonest slips."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Literal, TypeAlias

from verifiedml.derivations.documents.tokens import SPACE, Source, Token, as_written, is_word
from verifiedml.derivations.proofreading.factors import Outline, WrittenFactor
from verifiedml.derivations.reading.formulas import written_out
from verifiedml.derivations.vocabulary import (
    ACCENTS,
    FONTS,
    FUNCTIONS,
    GREEK,
    GROUPING,
    REDUCTIONS,
    SIGNS,
)

Slip: TypeAlias = Literal[
    "sign", "number", "exponent", "transpose", "index", "bracket", "order", "factor", "direction"
]
# New LaTeX, or some of the old tokens.
Piece: TypeAlias = str | range
_Change: TypeAlias = tuple[range, *tuple[Piece, ...]]

_TRANSPOSES = (r"\top", "T", r"\mathrm{T}", r"\mathsf{T}", r"{\top}")


@dataclass(frozen=True)
class Edit:
    """Puts `pieces` in the place of the tokens in `span`."""

    slip: Slip
    tokens: Sequence[Token]
    span: range
    pieces: tuple[Piece, ...]

    def applied(self) -> list[Token]:
        tokens, new = self.tokens, []
        for piece in self.pieces:
            if isinstance(piece, str):
                new += [t for t in tokens[self.span.start].writing(piece) if t.text != SPACE]
            else:
                new += tokens[piece.start : piece.stop]
        return [*tokens[: self.span.start], *new, *tokens[self.span.stop :]]

    def as_written(self) -> str:
        """All the tokens after the edit, with the author's macros unless it cuts into one."""
        spans = [self.span, *(each for each in self.pieces if isinstance(each, range) and each)]
        if not all(map(self._stands_alone, spans)):
            return written_out(self.applied())
        source = self.tokens[0].source.text
        first, last = self._extent(range(len(self.tokens)))
        start, end = self._extent(self.span)
        new = [
            each if isinstance(each, str) else source[slice(*self._extent(each))]
            for each in self.pieces
            if each
        ]
        text = source[first:start]
        for part in [*new, source[end:last]]:
            command = text[text.rfind("\\") :]
            runs_on = part[:1].isalpha() and is_word(command or " ") and command[1:].isalpha()
            text += f" {part}" if runs_on else part
        return as_written([Token("", Source("", text), 0, len(text))])

    def _extent(self, span: range) -> tuple[int, int]:
        tokens = self.tokens[span.start : span.stop]
        return min(token.start for token in tokens), max(token.end for token in tokens)

    def _stands_alone(self, span: range) -> bool:
        """Whether its source makes these tokens only. It may be within the call of a macro."""
        start, end = self._extent(span)
        return len({token.source for token in self.tokens}) == 1 and all(
            token.end <= start or end <= token.start or token.start < start < end <= token.end
            for at, token in enumerate(self.tokens)
            if at not in span
        )


class SideEditor:
    """`other` is the other side. A term that it has too is right, and is only moved or negated."""

    def __init__(self, side: Sequence[Token], other: Sequence[Token]) -> None:
        self._side, self._outline, self._other = side, Outline(side), Outline(other)
        outline = self._outline
        shared = {self._other.spelled(_span(term)) for term in self._other.terms(self._other.whole)}
        self._terms = [
            term
            for term in outline.terms(outline.whole)
            if outline.spelled(_span(term)) not in shared
        ]
        inner = [part for term in self._terms for part in [*outline.sums(_span(term))][1:]]
        self._sums = [outline.whole, *inner]
        self._all_terms = [*self._terms, *(term for part in inner for term in outline.terms(part))]
        self._factors = [factor for term in self._all_terms for factor in term]

    def edits(self, slip: Slip) -> Iterator[Edit]:
        changes: dict[Slip, Callable[[], Iterator[_Change]]] = {
            "sign": self._signs,
            "number": self._numbers,
            "exponent": self._exponents,
            "transpose": self._transposes,
            "index": self._indices,
            "bracket": self._brackets,
            "order": self._orders,
            "factor": self._missing_factors,
        }
        for span, *pieces in changes[slip]():
            yield Edit(slip, self._side, span, tuple(pieces))

    def _signs(self) -> Iterator[_Change]:
        for part in self._sums:
            terms = self._outline.terms(part)
            heads = [term[0].head for term in terms]
            if heads == ["-"] and len(terms[0]) > 1 and not self._is_inverse(part):
                yield part, part[1:]
            elif heads[0] not in SIGNS and len(terms) == 2 and heads[1] == "-" and terms[1][1:]:
                yield part, _span(terms[1][1:]), " - ", _span(terms[0])
            # The first term comes last: its sign is seldom the one at fault.
            for term in [*terms[1:], terms[0]] if heads != ["-"] else ():
                first = term[0]
                if first.head not in SIGNS:
                    yield first.whole, "-", first.whole
                elif first.head == "-" and first.whole.start == part.start:
                    yield first.whole, ""
                else:
                    yield first.whole, "+" if first.head == "-" else "-"
        yield from self._signs_in_twins()
        if len(self._outline.terms(self._outline.whole)) > 1:
            yield self._outline.whole, r"-\left(", self._outline.whole, r"\right)"

    def _signs_in_twins(self) -> Iterator[_Change]:
        """A slip is copied with its bracket, as in (x − m)ᵀA(x − m)."""
        outline = self._outline
        for first, second in combinations(self._sums[1:], 2):
            if first.stop <= second.start and outline.spelled(first) == outline.spelled(second):
                for sign, *_ in outline.terms(first)[1:]:
                    at, twin = sign.whole.start, sign.whole.start + second.start - first.start
                    other = " + " if sign.head == "-" else " - "
                    yield range(at, twin + 1), other, range(at + 1, twin), other

    def _numbers(self) -> Iterator[_Change]:
        written = {*self._outline.texts, *self._other.texts}
        for term in self._all_terms:
            body = _unsigned(term)
            for factor in body:
                text = self._outline.spelled(factor.base)
                is_constant = not any(map(_is_letter, self._outline.texts[_slice(factor.whole)]))
                if is_constant and len(body) > 1 and (text.isdigit() or factor.head == r"\frac"):
                    yield factor.whole, ""
                if text.isdigit() and len(text) < 6:
                    n = int(text)
                    near = [n - 1, n + 1, 2 * n, n // 2, *map(int, sorted(written & {*"123468"}))]
                    for value in dict.fromkeys(x for x in near if x not in (0, n)):
                        yield factor.base, str(value) if value < 10 else f"{{{value}}}"
            if body and not body[0].head.isdigit():
                first = body[0].whole
                is_bare = self._outline.texts[max(first.start - 1, 0)] == "^"
                for coefficient in () if is_bare else ("2", r"\frac{1}{2}"):
                    yield first, coefficient, first

    def _exponents(self) -> Iterator[_Change]:
        for factor in filter(_is_value, self._factors):
            whole, power = factor.whole, factor.scripts.get("^")
            if factor.head == r"\sqrt":
                is_sum = len(self._outline.terms(factor.parts[0])) > 1
                yield factor.base, "(" * is_sum, factor.parts[0], ")" * is_sum
            elif power is None and not factor.head.isdigit():
                yield whole, whole, "^2"
                yield whole, whole, "^{-1}"
                yield whole, r"\sqrt{", whole, "}"
            elif power and self._outline.spelled(power[1]) not in _TRANSPOSES:
                yield power[0], ""
                if len(self._outline.terms(power[1])) == 1 and self._has_letter(power[1]):
                    yield from ((power[0], "^{", power[1], f"{step}}}") for step in ("-1", "+1"))
            if factor.head == r"\frac" and all(factor.parts):
                yield factor.base, r"\frac{", factor.parts[1], "}{", factor.parts[0], "}"

    def _transposes(self) -> Iterator[_Change]:
        # The T of a transpose looks like a factor of an exponent.
        powers = {each.scripts["^"][1] for each in self._factors if "^" in each.scripts}
        for factor in filter(_is_value, self._factors):
            power = factor.scripts.get("^")
            if power and self._outline.spelled(power[1]) in _TRANSPOSES:
                yield power[0], ""
            elif not (factor.head == r"\frac" or factor.head.isdigit() or factor.whole in powers):
                braces = "{}" if power else ("", "")
                yield factor.whole, braces[0], factor.whole, braces[1], r"^\top"

    def _orders(self) -> Iterator[_Change]:
        for term in self._all_terms:
            for first, second in pairwise(term):
                if _is_value(first) and _is_value(second) and not first.head.isdigit():
                    yield _span([first, second]), second.whole, " ", first.whole

    def _indices(self) -> Iterator[_Change]:
        """Those of names, and the limits of sums."""
        texts = self._outline.texts
        letters = dict.fromkeys([*_index_letters(self._outline), *_index_letters(self._other)])
        for script, content in _index_scripts(self._outline, self._factors):
            before, after = range(script.start + 1, content.start), range(content.stop, script.stop)
            braces = ("", "") if before and after else ("{", "}")
            for at in content:
                here, rest = range(at, at + 1), texts[at + 1 : content.stop]
                if texts[at].isdigit():
                    n = int(texts[at])
                    yield from ((here, str(value)) for value in (n - 1, n + 1) if 0 <= value <= 9)
                elif texts[at] in SIGNS:
                    yield here, "+" if texts[at] == "-" else "-"
                    if rest and rest[0].isdigit():
                        yield range(at, at + 2), ""
                elif texts[at] in letters and rest[:1] != ["="]:
                    yield from ((here, other) for other in letters if other != texts[at])
                    if rest[:1] in ([], [")"], [","]):
                        for step in ("+1", "-1"):
                            yield here, braces[0], here, step, braces[1]

    def _brackets(self) -> Iterator[_Change]:
        for factor in self._factors:
            if factor.head in GROUPING and factor.parts and factor.parts[0]:
                yield factor.base, factor.parts[0]
        for part in self._sums:
            terms = self._outline.terms(part)
            for sign, *body in terms[1:]:
                if sign.head == "+" and body:
                    yield sign.whole, ""
            for first, last in combinations(terms, 2):
                for start, end in product(first[first[0].head == "+" :], reversed(last[1:])):
                    if start is not first[0] or end is not last[-1]:
                        inside = _span([start, end])
                        yield inside, "(", inside, ")"

    def _missing_factors(self) -> Iterator[_Change]:
        """A name too many in a product, or one too few."""
        names = dict.fromkeys(
            outline.spelled(factor.whole)
            for outline in (self._outline, self._other)
            for part in outline.sums(outline.whole)
            for factor in outline.factors(part)
            if _is_letter(factor.head) and factor.whole == factor.base
        )
        for term in self._all_terms:
            body = _unsigned(term)
            for factor in filter(_is_value, body if len(body) > 1 else ()):
                if factor.head not in GROUPING and self._has_letter(factor.whole):
                    yield factor.whole, ""
        for body in filter(None, map(_unsigned, self._terms)):
            for name in names:
                yield body[0].whole, name, " ", body[0].whole
                yield body[0].whole, rf"\frac{{1}}{{{name}}}", body[0].whole

    def _is_inverse(self, part: range) -> bool:
        return self._outline.texts[part.start - 2 : part.stop] == ["^", "{", "-", "1"]

    def _has_letter(self, span: range) -> bool:
        return any(map(_is_letter, self._outline.texts[_slice(span)]))


def _slice(span: range) -> slice:
    return slice(span.start, span.stop)


def _span(factors: Sequence[WrittenFactor]) -> range:
    return range(factors[0].whole.start, factors[-1].whole.stop)


def _unsigned(term: list[WrittenFactor]) -> list[WrittenFactor]:
    return term[term[0].head in SIGNS :]


def _is_letter(text: str) -> bool:
    return text in GREEK or (len(text) == 1 and text.isalpha())


def _is_value(factor: WrittenFactor) -> bool:
    head = factor.head
    is_named = _is_letter(head) or head.isdigit() or head in FONTS | ACCENTS
    return (is_named or bool(factor.parts)) and head not in FUNCTIONS


def _index_scripts(
    outline: Outline, factors: Collection[WrittenFactor]
) -> Iterator[tuple[range, range]]:
    for factor in factors:
        for mark, (script, content) in factor.scripts.items():
            is_limit = factor.head in REDUCTIONS or factor.head == r"\int"
            if is_limit or mark == "_" or outline.texts[content.start] == "(":
                yield script, content


def _index_letters(outline: Outline) -> Iterator[str]:
    factors = [factor for part in outline.sums(outline.whole) for factor in outline.factors(part)]
    for _, content in _index_scripts(outline, factors):
        yield from filter(_is_letter, outline.texts[_slice(content)])
