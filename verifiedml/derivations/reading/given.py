"""`given`: taking the relations of a display as definitions and assumptions."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.declarations import cast_doubt, declare
from verifiedml.derivations.reading.expressions import TermParser
from verifiedml.derivations.reading.indices import Binding
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, structure, texts
from verifiedml.derivations.reading.remarks import Role
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.spellings import arguments_in, as_one_name, in_bold
from verifiedml.derivations.reading.symbols import ARRAY_CONSTANTS, IDENTITIES
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING

_NUMBERS = re.compile(r"(\d{1,4}( ?, ?\d{1,4})*)?")
_DEFINES_LEFT = re.compile(r":=|coloneq|triangle|def")
_DEFINES_RIGHT = re.compile(r"=:|eqqcolon")


@dataclass(frozen=True)
class GivenDirective:
    """Which relations of the next display are given, from 1, and for which indices.

    With no `numbers` all are, except the rest of a chain that defines a name.
    """

    numbers: frozenset[int]
    ranges: list[Token]

    @classmethod
    def read(cls, directive: Directive) -> "GivenDirective":
        tokens = directive.tokens
        cut = next((at for at, token in enumerate(tokens) if token.text == "f"), len(tokens))
        numbers, word = as_written(tokens[:cut]), as_written(tokens[cut : cut + 3])
        if not _NUMBERS.fullmatch(numbers) or word not in ("", "for"):
            raise Unreadable("write it as `given`, `given 1, 3` or `given for i = 1..n`")
        return cls(frozenset(map(int, re.findall(r"\d+", numbers))), tokens[cut:])

    def takes(self, claim: WrittenClaim, claims: list[WrittenClaim], scope: Scope) -> bool:
        """Whether the claim is given. Ask before any claim of the display is taken."""
        if self.numbers:
            return any(claim is each for n, each in enumerate(claims, 1) if n in self.numbers)
        links = [each for each in claims if each.chain is claim.chain]
        defining = next((link for link in links if self._definition(link, scope)), claim)
        return defining is claim

    def take(self, claim: WrittenClaim, scope: Scope, problem: str) -> str:
        """Puts the claim in force, and says as what. If it cannot, what it bears on is in doubt."""
        definition = self._definition(claim, scope)
        tokens = [*(definition or claim.chain.link(claim.number)), *self._clause(claim)]
        text = " ".join(filter(None, (claim.text, as_written(self.ranges))))
        directive = Directive(claim.place, "define" if definition else "assume", text, tokens)
        try:
            if problem := problem or self._objection(claim):
                raise Unreadable(problem)
            if not definition and _has_identity_alone_on_the_left(claim, scope):
                raise Unreadable("I may be the identity or a new name; put it last, or write :=")
            declare(scope, directive)
        except Unreadable as error:
            cast_doubt(scope, directive)
            raise Unreadable(f"it cannot be taken as given: {error}") from None
        return "a definition" if definition else "an assumption"

    def _clause(self, claim: WrittenClaim) -> list[Token]:
        """Its indices, or its real variables, as a directive would end in them."""
        quantifiers = [r for r in (*claim.remarks, *claim.closing) if r.role is Role.QUANTIFIER]
        parts = [claim.quantifier, *(fact for r in quantifiers for fact in r.facts or ())]
        joined = [token for part in parts if part for token in (claim.place.reading(","), *part)]
        return self.ranges or (joined and [claim.place.reading(r"\forall"), *joined[1:]])

    def _objection(self, claim: WrittenClaim) -> str:
        """To drop a condition would assume more than the page does."""
        if claim.problem or not claim.chain.relations:
            return claim.problem or "it has no relation"
        if claim.number in claim.chain.dotted:
            return "it has a row of dots; write it for each index, with `% vml: assume`"
        if claim.premise:
            return "it is an implication"
        if self.ranges and claim.quantifier:
            return "both the display and the directive have a range; keep one"
        for remark in (*claim.remarks, *claim.closing):
            is_range = remark.role is Role.QUANTIFIER and remark.facts and not self.ranges
            if not (is_range or remark.role in (Role.NAME, Role.HIDDEN, Role.REASON)):
                return f'"{remark.text}" may restrict it; write it with `% vml: assume`'
        for remark in claim.nearby:
            if remark.restricts and remark.role is not Role.REASON:
                return f'"{remark.text}" may restrict it; write it with `% vml: assume`'
        return ""

    def _definition(self, claim: WrittenClaim, scope: Scope) -> list[Token] | None:
        """The equation with its new name on the left, if it has one."""
        chain, number = claim.chain, claim.number
        if not chain.relations or chain.relations[number].text != "=":
            return None
        left, right = chain.sides[number : number + 2]
        sign = chain.relations[number]
        for name, value in (left, right), (right, left):
            with suppress(Unreadable):
                clause = structure(claim.quantifier) or structure(self.ranges[3:])
                side, formula = structure(name), structure(value)
                read = partial(_term, scope, clause)
                if _is_new(side, formula, read):
                    return [*name, sign, *value]
                if _is_constant(side, scope) and _is_taken(side, read(formula), sign, name is left):
                    return [*name, sign, *value]
        return None


def _has_identity_alone_on_the_left(claim: WrittenClaim, scope: Scope) -> bool:
    left, sign = structure(claim.chain.sides[claim.number]), claim.place.text
    is_identity = len(left) == 1 and left[0].text in IDENTITIES and _is_constant(left, scope)
    return is_identity and sign == "="


def _all_nodes(nodes: Nodes) -> list[Node]:
    return [each for node in nodes for each in (node, *_all_nodes(node.children))]


def _term(scope: Scope, clause: Nodes, nodes: Nodes) -> Term | None:
    """What the nodes mean so far, if anything."""
    parser = TermParser(Context(scope))
    try:
        if clause:
            Binding(parser, clause, hides=True)
        return parser.read(nodes)
    except Unreadable:
        return None


def _is_new(side: Nodes, formula: Nodes, read: Callable[[Nodes], Term | None]) -> bool:
    """Whether the side is a name, perhaps with parameters, that has no meaning yet."""
    has_parameters = bool(side) and side[-1].text in GROUPING
    parameters = arguments_in(side[-1].children) if has_parameters else []
    declared_name(as_one_name(side[:-1] if has_parameters else side))  # raises for any formula
    # f(x^*) = 0 gives one value, and does not make f constant.
    letters = {letters_of(node.text) for node in _all_nodes(formula)}
    if any(letters_of(declared_name(each)[0].base) not in letters for each in parameters):
        return False
    return read(side) is None


def _is_constant(side: Nodes, scope: Scope) -> bool:
    """Whether the name, which has a meaning, has it undeclared, as e, π and I do."""
    is_declared = side[0].text in scope.names or in_bold(Context(scope), side[0].text)
    return not is_declared and set(texts(side[1:])) <= {"_"}


def _is_taken(name: Nodes, value: Term | None, sign: Token, is_left: bool) -> bool:
    """Whether a constant's name is taken for the value. It is in e = y − ŷ, but not in UᵀU = I."""
    if (_DEFINES_LEFT if is_left else _DEFINES_RIGHT).search(as_written([sign])):
        return True
    is_matrix_equation = name[0].text in ARRAY_CONSTANTS and value and value.shape != SCALAR
    return is_left and not is_matrix_equation
