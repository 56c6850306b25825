"""The constraints of a problem that is to be solved: those after `s.t.`, and those for all indices.

They are cut from the display, read as assumptions, and added to the optimum's conditions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token, as_written, spelled
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.reading.cleaning import LABELS, NOTE, clean, words_of
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.dots import DOTS
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.signs import signs_in
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.vocabulary import BRACKETS, CLOSERS, GAPS, JOINERS, ROW_BREAK

_SUCH_THAT = re.compile(r"\W*(s\.? ?t|subject to|such that)\W*")
_OPTIMUM = re.compile(r"(min|max|inf|sup)\}*$")
_SEPARATORS = (",", ";", r"\quad", ROW_BREAK)
_FOR_ALL = r"\forall"


def cut_constraints(display: list[Token]) -> tuple[list[Token], list[Token]]:
    """The display without them, and they."""
    tokens = [token for token in clean(display)[0] if not token.text.startswith(NOTE)]
    labels = [token for token in tokens if token.text.startswith(LABELS)]
    tokens = [token for token in tokens if token not in labels and token.text != "&"]
    scripts = (at for at in range(len(tokens) - 1) if tokens[at].text == "_")
    mark = next((at for at in scripts if _OPTIMUM.search(spelled(tokens[:at]))), None)
    if mark is None:
        return display, []
    end = next((at for at in _outside_brackets(tokens) if at > mark), len(tokens))
    cuts = (at for at in range(end, len(tokens)) if _is_such_that(tokens[at]))
    cut = next(cuts, len(tokens))
    variable, inner = _split_subscript(tokens[mark + 2 : end])
    if not inner and cut == len(tokens):
        return display, []
    head = [*tokens[: mark + 2], *variable, *tokens[end:cut]] if inner else tokens[:cut]
    problem = [token for token in head if token.text not in (*GAPS, ROW_BREAK)]
    return [*labels, *problem], [*inner, head[0].reading(","), *tokens[cut + 1 :]]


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

    runs = [(kind, list(run)) for kind, run in groupby(_pieces(constraints), is_constraint)]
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


def _pieces(tokens: list[Token]) -> list[list[Token]]:
    """What stands between separators and quantifiers."""
    outside, pieces = set(_outside_brackets(tokens)), [list[Token]()]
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
    if colons := [at for at in _outside_brackets(tokens) if texts[at] == ":"]:
        return tokens[: colons[0]], tokens[colons[0] + 1 :]
    end = next((at for at, text in enumerate(texts) if text in (*JOINERS, "_", "^")), 0)
    return (tokens[:end], tokens) if end else (tokens, [])


def _is_such_that(token: Token) -> bool:
    return bool(_SUCH_THAT.fullmatch(words_of(token) or ""))


def _outside_brackets(tokens: list[Token]) -> list[int]:
    """The places after which no bracket is open."""
    depths = accumulate((token.text in BRACKETS) - (token.text in CLOSERS) for token in tokens)
    return [place for place, depth in enumerate(depths) if not depth]
