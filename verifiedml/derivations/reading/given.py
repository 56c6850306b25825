"""`given`: taking the relations of a display as definitions and assumptions."""

import re
from contextlib import suppress
from dataclasses import dataclass

from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.declarations import cast_doubt, declare
from verifiedml.derivations.reading.indices import Binding
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.relations import read_in
from verifiedml.derivations.reading.remarks import Role
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.spellings import arguments_in, as_one_name
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import GROUPING

_NUMBERS = re.compile(r"(\d{1,4}( ?, ?\d{1,4})*)?")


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
        for name, value in (left, right), (right, left):
            with suppress(Unreadable):
                if _is_new(structure(name), value, structure(claim.quantifier), self, scope):
                    return [*name, chain.relations[number], *value]
        return None


def _all_nodes(nodes: Nodes) -> list[Node]:
    return [each for node in nodes for each in (node, *_all_nodes(node.children))]


def _is_new(
    side: Nodes, value: list[Token], quantifier: Nodes, given: GivenDirective, scope: Scope
) -> bool:
    """Whether the side is a name, perhaps with parameters, that has no meaning yet."""
    has_parameters = bool(side) and side[-1].text in GROUPING
    parameters = arguments_in(side[-1].children) if has_parameters else []
    written = side[:-1] if has_parameters else side
    name, _ = declared_name(as_one_name(written))
    # f(x^*) = 0 gives one value, and does not make f constant.
    letters = {letters_of(node.text) for node in _all_nodes(structure(value))}
    if any(letters_of(declared_name(each)[0].base) not in letters for each in parameters):
        return False
    if name.base not in scope.names and name.base == written[0].text and not has_parameters:
        return True  # even e or I

    def read(parser: Parser) -> None:
        if clause := quantifier or structure(given.ranges[3:]):
            Binding(parser, clause, hides=True)
        parser.read(side)

    try:
        read_in(scope, read)
    except Unreadable:
        return True
    return False
