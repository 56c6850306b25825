"""Other ways to read a display, where authors write less than they mean. No directive says them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.guessing.passages import Passage
from verifiedml.derivations.guessing.roles import written_steps
from verifiedml.derivations.reading.remarks import Role
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import commands

_OPENERS = frozenset("({[") | {r"\{", r"\left", r"\langle"}
_CLOSERS = frozenset(")}]") | {r"\}", r"\right", r"\rangle"}
_ENDS_OF_A_SIDE = (
    frozenset("=<>&,.;") | {"\\\\"} | commands("le leq ge geq leqslant geqslant quad qquad label")
)
_IN_BRACKETS = re.compile(r"(\\\w+\s*\{)?\s*\(.*\)[\s}]*", re.DOTALL)
# As the f(x^*) of a regret.
_AT_THE_OPTIMUM = re.compile(r"-(.+)\([^()]*(\*|\\star|\\ast)\}?\)")


def reread(passage: Passage) -> tuple[Passage, tuple[str, ...]] | None:
    """The passage with the same steps spelt out, and how it was changed."""
    tokens, notes = passage.display.tokens, []
    for note, respell in {
        "a remark in brackets is left out": lambda each: _without_remarks(each, passage),
        "a sum reaches past a + or -": _with_longer_sums,
        "a nested subscript is the argument of a function": _with_subscripts_as_arguments,
    }.items():
        if (changed := respell(tokens)) != tokens:
            tokens = changed
            notes.append(note)
    if not notes or passage.continued:
        return None
    display = replace(passage.display, tokens=tokens)
    with suppress(Unreadable):
        steps = written_steps(display, ())
        if [each.claim.place for each in steps] == [each.claim.place for each in passage.steps]:
            new = dict(zip(passage.steps, steps, strict=True))
            given = {new[step]: role for step, role in passage.given.items()}
            return replace(passage, display=display, steps=steps, given=given), tuple(notes)
    return None


def _without_remarks(tokens: list[Token], passage: Passage) -> list[Token]:
    """What holds without a remark holds whatever that says."""
    for remark in (each for step in passage.steps for each in step.claim.remarks):
        if remark.role is Role.UNCLEAR and _IN_BRACKETS.fullmatch(remark.text):
            start = min(token.start for token in remark.written)
            end = max(token.end for token in remark.written)
            kept = [token for token in tokens if not start <= token.start < end]
            if sum(map(_change_of_depth, kept)) == sum(map(_change_of_depth, tokens)):
                tokens = kept
    return tokens


def _with_longer_sums(tokens: list[Token]) -> list[Token]:
    for index, body in reversed(list(_sums(tokens))):
        cuts = _ends_of_terms(tokens, body)
        terms = [[token.text for token in tokens[a:b]] for a, b in pairwise([body, *cuts])]
        reach = max((at for at in range(len(terms)) if _belongs(terms, at, index)), default=0)
        if reach:
            end = cuts[reach]
            inside = tokens[body].reading("("), *tokens[body:end], tokens[end - 1].reading(")")
            tokens = [*tokens[:body], *inside, *tokens[end:]]
    return tokens


def _belongs(terms: list[list[str]], at: int, index: str) -> bool:
    if any(r"\sum" in term or r"\prod" in term for term in terms[1 : at + 1]):
        return False
    optimal = _AT_THE_OPTIMUM.fullmatch("".join(terms[at]))
    is_regret = optimal is not None and "".join(terms[0]).startswith(f"{optimal[1]}(")
    return index in terms[at] or (at == 1 and is_regret)


def _with_subscripts_as_arguments(tokens: list[Token]) -> list[Token]:
    """Writes r(a_t) for r_{a_t}, if a sum runs over t."""
    indices = {index for index, _ in _sums(tokens)}
    for at in reversed(range(1, len(tokens) - 1)):
        if tokens[at].text == "_" and tokens[at + 1].text == "{":
            end = _end_of_operand(tokens, at + 1)
            inside = {token.text for token in tokens[at + 2 : end - 1]}
            is_limit = tokens[at - 1].text in commands("sum prod max min sup inf limits nabla")
            if inside & indices and inside & {"_", "("} and not is_limit:
                call = tokens[at].reading("("), *tokens[at + 2 : end - 1]
                tokens = [*tokens[:at], *call, tokens[end - 1].reading(")"), *tokens[end:]]
    return tokens


def _sums(tokens: list[Token]) -> Iterator[tuple[str, int]]:
    """The index of each, and where its body starts."""
    for at in (at + 1 for at, token in enumerate(tokens) if token.text == r"\sum"):
        index = ""
        while at + 2 < len(tokens) and (mark := tokens[at].text) in ("_", "^", r"\limits"):
            if mark == "_":
                index = tokens[at + 1 + (tokens[at + 1].text == "{")].text
            at = at + 1 if mark == r"\limits" else _end_of_operand(tokens, at + 1)
        if index.isalpha() and at < len(tokens):
            yield index, at


def _change_of_depth(token: Token) -> int:
    return (token.text in _OPENERS) - (token.text in _CLOSERS)


def _end_of_operand(tokens: list[Token], start: int) -> int:
    depths = enumerate(accumulate(map(_change_of_depth, tokens[start:])), start + 1)
    return next((end for end, depth in depths if depth <= 0), len(tokens))


def _ends_of_terms(tokens: list[Token], start: int) -> list[int]:
    """Up to the end of the side or bracket that `start` is in."""
    ends: list[int] = []
    depth = 0
    for at in range(start, len(tokens)):
        text, depth = tokens[at].text, depth + _change_of_depth(tokens[at])
        if depth < 0 or (depth == 0 and text in _ENDS_OF_A_SIDE):
            return [*ends, at]
        if depth == 0 and text in ("+", "-") and at > start:
            ends.append(at)
    return [*ends, len(tokens)]
