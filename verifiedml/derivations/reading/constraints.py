"""The constraints of a problem that is to be solved: those after `s.t.`, and those for all indices.

They are cut from the display, read as assumptions, and added to the optimum's conditions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token, as_written, spelled
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.reading.cleaning import LABELS, NOTE, TEXT, clean, words_of
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.dots import DOTS
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.signs import letters_in, signs_in
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.vocabulary import BRACKETS, CLOSERS, GAPS, JOINERS, ROW_BREAK

_SUCH_THAT = re.compile(r"\W*(s\.? ?t|subject to|such that)\W*")
_OPTIMUM = re.compile(r"(min|max|inf|sup)\}*$")
_SEPARATORS = (",", ";", r"\quad", ROW_BREAK)
_FOR_ALL = r"\forall"


@dataclass(frozen=True)
class Constraints:
    """Those of the optimum whose subscript starts at `mark`."""

    mark: Token
    tokens: list[Token]


def cut_constraints(display: list[Token], label: str) -> tuple[list[Token], Constraints | None]:
    """The display without the constraints of the problem that has this label, and they."""
    cleaned = _with_one_token_for_st([x for x in clean(display)[0] if not x.text.startswith(NOTE)])
    before, own, after = _rows_of_problem(cleaned, label)
    labels = [token for token in own if token.text.startswith(LABELS)]
    tokens = [token for token in own if token not in labels and token.text != "&"]
    if (mark := _first_optimum(tokens)) is None:
        return display, None
    end = _end_of_subscript(tokens, mark)
    cut = next((at for at in range(end, len(tokens)) if _is_such_that(tokens[at])), len(tokens))
    for piece in pieces_of(tokens[end + 1 : cut])[1:]:
        is_relation = signs_in(piece) and piece[0].text not in JOINERS
        if is_relation and _variable(tokens) in letters_in(piece) and not _first_optimum(piece):
            raise Unreadable(
                rf"if {as_written(piece)} is a constraint, put \text{{s.t.}} before it"
            )
    variable, inner = _split_subscript(tokens[mark + 2 : end])
    if not inner and cut == len(tokens):
        return display, None
    head = [*tokens[: mark + 2], *variable, *tokens[end:cut]] if inner else tokens[:cut]
    problem = [token for token in head if token.text not in (*GAPS, ROW_BREAK)]
    constraints = Constraints(tokens[mark], [*inner, head[0].reading(","), *tokens[cut + 1 :]])
    return [*before, *labels, *problem, *after], constraints


def _rows_of_problem(tokens: list[Token], label: str) -> tuple[list[Token], ...]:
    """The rows before, of and after the problem at or above the label, or else the first."""
    breaks = [at for at in outside_brackets(tokens) if tokens[at].text == ROW_BREAK]
    starts, ends = [0, *(at + 1 for at in breaks)], [*breaks, len(tokens)]
    rows = [tokens[start:end] for start, end in zip(starts, ends, strict=True)]
    optima = [at for at, row in enumerate(rows) if _first_optimum(row) is not None]
    if not optima:
        return tokens, [], []
    own = next((at for at, row in enumerate(rows) if f"{{{label}}}" in spelled(row)), 0)
    first = max((at for at in optima if at <= own), default=optima[0])
    last, is_constrained = first, False
    for at in range(first + 1, len(rows)):
        is_constrained = is_constrained or any(map(_is_such_that, rows[at - 1] + rows[at]))
        is_labelled = any(token.text.startswith(LABELS) for token in rows[at])
        is_constraint = is_constrained and _variable(rows[first]) in letters_in(rows[at])
        if at in optima or (is_labelled and signs_in(rows[at]) and not is_constraint):
            break
        last = at
    if own > last:
        return tokens, [], []
    return tokens[: starts[first]], tokens[starts[first] : ends[last]], tokens[ends[last] :]


def _first_optimum(tokens: list[Token]) -> int | None:
    """The place of the mark of its subscript."""
    scripts = (at for at in range(len(tokens) - 1) if tokens[at].text == "_")
    return next((at for at in scripts if _OPTIMUM.search(spelled(tokens[:at]))), None)


def _end_of_subscript(tokens: list[Token], mark: int) -> int:
    return next((at for at in outside_brackets(tokens) if at > mark), len(tokens))


def _variable(tokens: list[Token]) -> str:
    """The first letter in the subscript of the first optimum."""
    return next(iter(letters_in(tokens[_first_optimum(tokens) :])), "")


def _with_one_token_for_st(tokens: list[Token]) -> list[Token]:
    """It is often typed with no \\text."""
    found: list[Token] = []
    for token in tokens:
        found.append(token)
        if [each.text for each in found[-4:]] == list("s.t."):
            found[-4:] = [token.reading(f"{TEXT}s.t.}}")]
    return found


def constrained(term: t.Term, constraints: list[Token], scope: Scope) -> t.Term:
    """The optimum, or its optimisers, under these constraints too."""
    if isinstance(term, t.Optimisers) and isinstance(term.problem, t.Optimum):
        return replace(term, problem=_with_conditions(term.problem, constraints, scope))
    if isinstance(term, t.Optimum):
        return _with_conditions(term, constraints, scope)
    raise Unreadable("constraints are read only where a min, max, argmin or argmax is a whole side")


def quantified(condition: t.Relation) -> tuple[t.Relation, list[t.Binder]]:
    """The relation that a condition asks for, and at which indices. It undoes `_as_condition`."""
    binders, count = [], condition.left
    while isinstance(count, t.Reduction) and count.operator == "sum":
        binders.append(count.binder)
        count = count.body
    if binders and isinstance(count, t.Cases) and condition.right == number(0):
        relation = count.branches[0][0]
        if condition.operator == "=" and count == _failure(relation):
            return relation, binders
    return condition, []


def _as_condition(assumption: Assumption) -> t.Relation:
    """A relation for all indices says that the number of those at which it fails is 0."""
    if not assumption.binders:
        return assumption.relation
    count: t.Term = _failure(assumption.relation)
    for binder in reversed(assumption.binders):
        count = t.Reduction(t.SCALAR, "sum", binder, count)
    return t.Relation(count, "=", number(0))


def _failure(relation: t.Relation) -> t.Cases:
    return t.Cases(t.SCALAR, ((relation, number(0)),), number(1))


def _with_conditions(problem: t.Optimum, constraints: list[Token], scope: Scope) -> t.Optimum:
    found = map(_as_condition, _assumptions(constraints, scope))
    return replace(problem, conditions=(*problem.conditions, *found))


def _assumptions(constraints: list[Token], scope: Scope) -> Iterator[Assumption]:
    """A range is for the constraint before it, and for those before that which need it."""
    letters = {
        letter
        for base, namesakes in scope.names.items()
        if not all(isinstance(each.meaning, t.Index) for each in namesakes)
        for letter in re.findall(r"\\[a-zA-Z]+|[a-zA-Z]", base)
    }

    def is_constraint(piece: list[Token]) -> bool:
        return any(token.text in letters for token in piece)

    runs = [(kind, list(run)) for kind, run in groupby(pieces_of(constraints), is_constraint)]
    if not runs[0][0]:
        raise Unreadable(f"{as_written(runs[0][1][0])} is about no declared symbol")
    for place in range(0, len(runs), 2):
        ranges = runs[place + 1][1] if runs[place + 1 :] else []
        *earlier, last = runs[place][1]
        for piece in earlier:
            try:
                yield from _assumed(piece, [], scope)
            except Unreadable:
                yield from _assumed(piece, ranges, scope)
        yield from _assumed(last, ranges, scope)


def _assumed(constraint: list[Token], ranges: list[list[Token]], scope: Scope) -> list[Assumption]:
    place, text = constraint[0], as_written(constraint)
    clause = [token for piece in ranges for token in (place.reading(","), *piece)]
    tokens = [*constraint, place.reading(_FOR_ALL), *clause[1:]] if ranges else constraint
    own = replace(scope)
    try:
        declare(own, Directive(place, "assume", text, tokens))
    except Unreadable as error:
        raise Unreadable(f"in the constraint {text}, {error}") from None
    return list(own.assumptions[len(scope.assumptions) :])


def pieces_of(tokens: list[Token]) -> list[list[Token]]:
    """What stands between separators and quantifiers."""
    outside, pieces = set(outside_brackets(tokens)), [list[Token]()]
    for place, token in enumerate(tokens):
        words = (words_of(token) or "").strip()
        is_word = words == "and" or wording.FOR_ALL.fullmatch(words)
        if place in outside and (token.text in (*_SEPARATORS, _FOR_ALL) or is_word):
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if spelled(piece) not in ("", ".")]


def _split_subscript(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """The variable and its constraints, if those are for all indices."""
    texts = [token.text for token in tokens]
    if _FOR_ALL not in texts and not (DOTS & set(texts) and len(signs_in(tokens)) > 1):
        return tokens, []
    if colons := [at for at in outside_brackets(tokens) if texts[at] == ":"]:
        return tokens[: colons[0]], tokens[colons[0] + 1 :]
    end = next((at for at, text in enumerate(texts) if text in (*JOINERS, "_", "^")), 0)
    return (tokens[:end], tokens) if end else (tokens, [])


def _is_such_that(token: Token) -> bool:
    return bool(_SUCH_THAT.fullmatch(words_of(token) or ""))


def outside_brackets(tokens: list[Token]) -> list[int]:
    """The places after which no bracket is open."""
    depths = accumulate((token.text in BRACKETS) - (token.text in CLOSERS) for token in tokens)
    return [place for place, depth in enumerate(depths) if not depth]
