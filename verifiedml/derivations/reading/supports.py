"""What the declarations say of a variable that is integrated or summed over."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import DensityName, Fact
from verifiedml.derivations.reading.walking import mentions, parts, rough_value
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.terms import SCALAR, Term


def is_one_name(nodes: Nodes) -> bool:
    """Such as z, z', z_i and z^{(i)}, but not z^2."""
    return (
        bool(nodes)
        and nodes[0].is_name
        and all(
            node.text in ("_", "'")
            or (node.text == "^" and texts(node.children) in (["("], ["*"], [r"\star"]))
            for node in nodes[1:]
        )
    )


def declared_densities(parser: Parser) -> Iterator[tuple[Nodes, t.JointDensity]]:
    """Each with its name as it was declared."""
    for declarations in parser.context.names.values():
        for declaration in declarations:
            if isinstance(meaning := declaration.meaning, DensityName):
                yield from ((meaning.written, joint) for joint in meaning.joints)


def in_case(name: Nodes, case: Callable[[str], str]) -> Nodes:
    """With a plain letter in upper or lower case."""
    return (Node(case(name[0].text)), *name[1:]) if name and name[0].text.isalpha() else name


def named_by(nodes: Nodes, supports: list[t.Support]) -> t.Support | None:
    """The variable of just that name, or else the one of which it is a copy, as z_i and Z of z."""
    if not is_one_name(nodes):
        return None
    for written in (latex(nodes), nodes[0].text, latex(in_case(nodes, str.lower))):
        if found := [support for support in supports if support.name == written]:
            return found[-1]
    return None


def support_of(parser: Parser, name: Nodes) -> t.Support | None:
    joints = [joint for _, joint in declared_densities(parser)]
    found = named_by(name, [each for j in joints for each in (*j.variables, *j.conditions)])
    is_other = found and name[0].text not in found.name and name[0].text in parser.context.names
    return None if is_other else found


def settle(support: t.Support | None, *, is_discrete: bool) -> None:
    """The first sum or integral over a variable tells whether it is discrete."""
    if support is None:
        return
    if support.is_discrete not in (None, is_discrete):
        raise Unreadable(
            f"{support.name} is both summed and integrated over; "
            "between the two, `reset` and declare its densities again"
        )
    support.is_discrete = is_discrete


def declared_value(parser: Parser, name: Nodes) -> Term | None:
    """What the name stands for outside the integral, if anything."""
    if not parser.context.candidates(name[0].text):
        return None
    try:
        return parser.read(name)
    except PastLimit:
        raise
    except Unreadable:
        return None


def _facts_about(parser: Parser, symbol: t.Symbol) -> Iterator[tuple[Fact, t.Relation]]:
    for fact in parser.context.scope.facts:
        relation = fact.assumption.relation if fact.assumption else None
        if relation and (mentions(relation.left, symbol) or mentions(relation.right, symbol)):
            yield fact, relation


def _unknowns(*terms: Term) -> set[object]:
    found = [part for term in terms for part in parts(term)]
    symbols = {part.symbol for part in found if isinstance(part, t.Variable)}
    return {*symbols, *(part.function for part in found if isinstance(part, t.Call))}


def declared_ends(parser: Parser, name: Nodes) -> tuple[Term | None, Term | None]:
    """Those of the interval that the variable was declared in."""
    declared = declared_value(parser, name)
    ends: dict[bool, Term] = {}
    if isinstance(declared, t.Variable):
        for fact, relation in _facts_about(parser, declared.symbol):
            is_bound = isinstance(relation.left, t.Variable) and relation.operator in "<≤>≥"
            if fact.lasting and is_bound and declared.shape == SCALAR and not declared.indices:
                ends[relation.operator in "<≤"] = relation.right
            elif _unknowns(relation.left, relation.right) == {declared.symbol}:
                raise Unreadable(
                    f"it is unclear whether {latex(name)} runs over all values, or over those "
                    "that are assumed; give the ends, or declare it in an interval"
                )
    return ends.get(False), ends.get(True)


def new_support(parser: Parser, name: Nodes, declared: Term) -> t.Support:
    """The values that the declaration of a variable gives it."""
    index = declared.index.variable if isinstance(declared, t.IndexValue) else None
    if index and index.range:
        return t.Support(latex(name), SCALAR, values=index.range, is_discrete=True)
    if not isinstance(declared, t.Variable) or declared.shape[1] != t.ONE:
        raise Unreadable(f"{latex(name)} must be a scalar, a vector or an index")
    for fact, relation in _facts_about(parser, declared.symbol):
        if fact.lasting and relation.operator == "=" and declared.shape == SCALAR:
            return t.Support(latex(name), SCALAR, values=_members(relation), is_discrete=True)
    ends = declared_ends(parser, name)
    low, high = (rough_value(end) if end else None for end in ends)
    if (low is None, high is None) != (ends[0] is None, ends[1] is None) or (
        low is not None and high is not None and low >= high
    ):
        raise Unreadable(f"the ends of {latex(name)} must be two different numbers")
    return t.Support(latex(name), declared.shape, ends)


def _members(membership: t.Relation) -> t.Range:
    """Those of a set such as {0, 1}, which is assumed as (y − 0)(y − 1) = 0."""
    factors = (p for p in parts(membership.left) if isinstance(p, t.Binary) and p.operator == "-")
    members = {rough_value(factor.right) for factor in factors}
    whole = sorted(int(each) for each in members if each is not None and each.is_integer())
    if len(whole) < len(members) or whole[-1] - whole[0] >= len(whole):
        raise Unreadable(r"the values of a discrete variable are whole numbers in a row, as {0, 1}")
    return t.Range(t.Index(None, whole[0]), t.Index(None, whole[-1]))


def refuse_ties(parser: Parser, name: Nodes, body: Term) -> None:
    """Refuses a body that may be meant to move with the variable in a way that is not read."""
    own = declared_name(name)[0]
    inside = list(parts(body))
    indices = {part for _, script in own.scripts for part in script.parts}
    if any(isinstance(p, t.Reduction) and p.binder.variable.name in indices for p in inside):
        raise Unreadable(f"the index of {latex(name)} is bound again inside its integral or sum")
    declared = declared_value(parser, name)
    whole = declared.matrix if isinstance(declared, t.Entry) else declared
    unknowns = _unknowns(body)
    if not isinstance(whole, t.Variable):
        if whole and set() < _unknowns(whole) <= unknowns:
            raise Unreadable(f"{latex(name)} is defined by symbols that the body has too")
        return
    if whole.symbol in unknowns:
        raise Unreadable(f"the body has {latex(name)} in another form too; give it its own name")
    for fact, relation in _facts_about(parser, whole.symbol):
        if not fact.lasting and unknowns & _unknowns(relation.left, relation.right):
            assert fact.assumption
            raise Unreadable(
                f'"{fact.assumption.text}" is assumed of one value of {latex(name)}, which runs '
                f"over many here; assume it `for all {latex(name)}`, or use `define`"
            )
