"""Reading the formulas of a remark as assumptions."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, plus, subterms
from verifiedml.derivations.documents.tokens import Token, spelled
from verifiedml.derivations.reading.domains import read_domain
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import latex, split, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.relations import comparisons, read_relation
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.scope import Declaration
from verifiedml.derivations.reading.signs import is_bound, is_number, sides_of, signs_in
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.steps import Assumption


def assumptions_of(parser: Parser, remark: Remark) -> list[Assumption]:
    if remark.facts is None:
        raise Unreadable("it may say more than its relations do")
    facts = remark.facts
    if remark.role is Role.QUANTIFIER:
        if not all(map(is_bound, facts[1:])):
            raise Unreadable("only its first relation is surely a range; give a claim its own row")
        # `for all x` assumes nothing.
        facts = [fact for fact in facts if signs_in(fact)]
    relations = [relation for fact in facts for relation in _relations(parser, fact)]
    return [Assumption(relation, remark.text) for relation in relations]


def _relations(parser: Parser, fact: list[Token]) -> list[t.Relation]:
    if signs_in(fact) != [r"\in"]:
        return [read_relation(parser, *each) for each in comparisons(structure(fact))]
    return read_membership(parser, fact)


def read_membership(parser: Parser, fact: list[Token]) -> list[t.Relation]:
    """What `a, b \\in SET` says."""
    members, where = sides_of(fact)
    domain = read_domain(parser, where)
    relations = []
    for nodes in split(structure(members)):
        member = parser.read(nodes)
        if member.shape != domain.shape:
            raise ShapeMismatch(f"shape mismatch: {latex(nodes)} is declared with another shape")
        own = domain.relations(member)
        may_be_infinite = any(isinstance(part, t.Optimum) for part in subterms(member))
        if may_be_infinite or not (own or isinstance(member, t.Variable)):
            # This says that it is defined and finite.
            own.append(t.Relation(member, "<", plus(member, constant(1, member.shape))))
        relations += own
    return relations


def quantified_by(parser: Parser, remark: Remark) -> set[Declaration]:
    """The symbols that a quantifier runs over: t in `t > 0`, `0 < t` and `a < t < b`."""
    found = set()
    for fact in remark.facts or ():
        sides = sides_of(fact)
        subjects = sides[1:-1] or [side for side in sides if not is_number(side)][:1]
        listed = [nodes for side in subjects for nodes in split(structure(side))]
        if len(set(listed)) < len(listed):
            raise Unreadable("it names a symbol twice; give a claim its own row")
        for nodes in listed:
            try:
                declaration = parser.context.find(declared_name(nodes)[0])
            except Unreadable:
                # It is only a condition, such as ‖x‖ ≤ 1.
                declaration = None
            if declaration and isinstance(declaration.meaning, t.Index) and leaves_sizes(fact):
                raise Unreadable(f"{latex(nodes)} is declared as a whole number from 1 up")
            if declaration:
                found.add(declaration)
            elif len(sides) == 1 or len(listed) > 1:
                raise Unreadable(f"{latex(nodes)} is not a declared name")
    return found


def leaves_sizes(fact: list[Token]) -> bool:
    """Whether the range holds reals or 0, as n ∈ [1, 2] and n ≥ 0 do."""
    signs, sides = signs_in(fact), [spelled(side) for side in sides_of(fact)]
    if signs == [r"\in"]:
        return not sides[1].startswith(r"\{")
    if signs and signs[0] in ">≥":
        signs, sides = signs[::-1], sides[::-1]
    return bool(signs) and (sides[0].startswith("-") or (sides[0] == "0" and signs[0] in "≤≥"))
