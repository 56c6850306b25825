r"""Habits of manuals and papers that a step may not have: x[i], `\text{where}`, a case that is ∞.

A formula to compute that cannot be read as it stands is tried again with these rewritten.
"""

import re
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import Token, spelled
from verifiedml.derivations.reading.cleaning import LABELS, NOTE, clean, words_of
from verifiedml.derivations.reading.constraints import outside_brackets, pieces_of
from verifiedml.derivations.reading.signs import sides_of, signs_in
from verifiedml.derivations.vocabulary import GAPS, ROW_BREAK, SCRIPTS

# Not x[1], which may count from 0 or from 1.
_ENTRY = re.compile(r"[A-Za-z]\[[a-z](,[a-z])?\]$")
_FILLERS = (*GAPS, ROW_BREAK, ",", ";")


def written_strictly(display: Display) -> list[Directive | Display]:
    """What follows `where` comes first, as `given`."""
    tokens = _with_subscripts([x for x in clean(display.tokens)[0] if not x.text.startswith(NOTE)])
    tokens = _without_infinite_cases(tokens)
    wheres = (at for at in outside_brackets(tokens) if _is_where(tokens[at]))
    cut = next(wheres, len(tokens))
    labels = [token for token in tokens[cut:] if token.text.startswith(LABELS)]
    head, tail = tokens[:cut], [x for x in tokens[cut + 1 :] if x not in labels and x.text != "&"]
    while head and head[-1].text in _FILLERS:
        head.pop()
    found: list[Directive | Display] = []
    for clause in _in_order_of_use(pieces_of(tail)):
        found += [Directive(clause[0], "given", "", []), Display(clause[0], "equation", clause)]
    return [*found, replace(display, tokens=[*head, *labels])]


def _is_where(token: Token) -> bool:
    return (words_of(token) or "").strip(" ,:") == "where"


def _without_infinite_cases(tokens: list[Token]) -> list[Token]:
    """Such a case gets no value, so that the points in it are set aside."""
    found: list[Token] = []
    for at, token in enumerate(tokens):
        following = [x.text for x in tokens[at : at + 3] if x.text != ","]
        is_case = following[:2] == [r"\infty", "&"]
        found += token.writing(r"\log(0)") if is_case else [token]
    return found


def _with_subscripts(tokens: list[Token]) -> list[Token]:
    found: list[Token] = []
    for token in tokens:
        found.append(token)
        if entry := _ENTRY.search("".join(x.text[:1] for x in found[-6:])):
            start = len(found) - len(entry[0]) + 1
            if start < 2 or found[start - 2].text not in SCRIPTS:
                bracket, *indices, _ = found[start:]
                found[start:] = [*bracket.writing("_{"), *indices, token.reading("}")]
    return found


def _in_order_of_use(clauses: list[list[Token]]) -> list[list[Token]]:
    """A definition comes before those that use its name."""

    def uses(clause: list[Token], other: list[Token]) -> bool:
        name = spelled(sides_of(other)[0]).partition("(")[0].partition("_")[0].strip()
        texts = [token.text for token in sides_of(clause)[-1]]
        is_used = name in texts if len(name) == 1 else name in spelled(sides_of(clause)[-1])
        return clause is not other and signs_in(other) == ["="] and is_used

    places = range(len(clauses))
    graph = {i: [j for j in places if uses(clauses[i], clauses[j])] for i in places}
    try:
        return [clauses[i] for i in TopologicalSorter(graph).static_order()]
    except CycleError:
        return clauses
