"""Assumptions in words about square matrices, such as `A, B symmetric and positive definite`."""

import re
from collections.abc import Callable

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.algebra import TermBuilder, number
from verifiedml.derivations.reading.cleaning import words_of
from verifiedml.derivations.reading.nodes import split, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.walking import check_size
from verifiedml.derivations.terms import ONE, Relation, Term


def _orthogonal(algebra: TermBuilder, a: Term) -> list[Relation]:
    turned, unit = algebra.apply("transpose", a), t.Identity(a.shape)
    return [Relation(algebra.times(*pair), "=", unit) for pair in ((turned, a), (a, turned))]


def _diagonal(algebra: TermBuilder, a: Term) -> list[Relation]:
    masked = t.Binary(a.shape, "⊙", a, t.Identity(a.shape))
    entries = algebra.times(masked, number(1, (a.shape[0], ONE)))
    return [Relation(a, "=", algebra.apply("diag", entries))]


_PROPERTIES: dict[str, Callable[[TermBuilder, Term], list[Relation]]] = {
    "invertible": lambda _, a: [Relation(a, "invertible", number(0, a.shape))],
    "symmetric": lambda algebra, a: [Relation(a, "=", algebra.apply("transpose", a))],
    "positive definite": lambda _, a: [Relation(a, "≻", number(0, a.shape))],
    "positive semidefinite": lambda _, a: [Relation(a, "⪰", number(0, a.shape))],
    "orthogonal": _orthogonal,
    "diagonal": _diagonal,
}
_PROPERTY = re.compile("|".join(_PROPERTIES))
_PHRASE = re.compile(rf"((is|are) )?({_PROPERTY.pattern})((,| and)? ({_PROPERTY.pattern}))*")
_LONGEST_PHRASE = 100


def stated_properties(tokens: list[Token]) -> Callable[[Parser], list[Relation]] | None:
    """What reads the assumption, if it ends in such words."""
    for start in range(max(1, len(tokens) - _LONGEST_PHRASE), len(tokens)):
        if tokens[start].spaced or words_of(tokens[start]):
            phrase = "".join(map(_spelling, tokens[start:])).strip().replace("semi-", "semi")
            if _PHRASE.fullmatch(phrase):
                break
    else:
        return None

    def read(parser: Parser) -> list[Relation]:
        names, relations = _PROPERTY.findall(phrase), []
        for nodes in split(structure(tokens[:start])):
            matrix = parser.algebra.square(parser.read(nodes), f"what is {names[0]}")
            check_size(matrix)
            relations += [r for name in names for r in _PROPERTIES[name](parser.algebra, matrix)]
        return relations

    return read


def _spelling(token: Token) -> str:
    words = words_of(token)
    return f" {words}" if words else f" {token.text}" if token.spaced else token.text
