"""Names that are declared as values, but are written as if they applied to what follows.

a(b + c) is a product. L(0), E[XY] and Δx mostly are not, and a product would commute where they do
not, so they are refused.
"""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import (
    applied_operator,
    is_word,
    known_operator,
    letters_of,
)
from verifiedml.derivations.reading.names import Match
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import (
    DIFFERENCES,
    GROUPING,
    INTEGRALS,
    SCRIPTS,
    SIGNS,
    commands,
)

_MOSTLY_FUNCTIONS = commands("sigma phi varphi Phi psi Gamma ell") | {"f", "F", "g"}


def refuse_operator(base: str, meaning: object) -> None:
    """Only its formula can say what an expectation or a variance is."""
    if not isinstance(meaning, Definition) and (objection := known_operator(base)):
        raise Unreadable(objection)


def refuse_applied_constant(parser: Parser, base: str, scripts: list[Node]) -> None:
    """π(a) may be a policy, and I(θ) an information."""
    if base == "e" and texts(parser.nodes[parser.place : parser.place + 2]) == ["x", "p"]:
        raise Unreadable(r"write \exp, or e \cdot x p for a product")
    if parser.peek() not in GROUPING or scripts:
        return
    is_lone = is_one_name(parser.nodes[parser.place].children) and not _is_base_of_script(parser)
    # 2π is one constant.
    has_coefficient = parser.place > 1 and parser.nodes[parser.place - 2].is_number
    if is_lone or (base in (r"\pi", "e") and not has_coefficient):
        raise _may_be_a_call(parser, base)


def refuse_applied_value(parser: Parser, match: Match, value: t.Term) -> None:
    name, is_scalar = match.declaration.name, value.shape == t.SCALAR
    if name.base in DIFFERENCES and not name.scripts and is_scalar and parser.at_factor():
        following = parser.nodes[parser.place]
        # In Δ(1 - Δ) it is a number.
        is_operand = following.text in GROUPING and name.base not in texts(following.children)
        if following.is_name or is_operand:
            raise Unreadable(
                f"{name} {latex([following])} may be one quantity; give it a name of its own, "
                r"or write \cdot for a product"
            )
    if parser.peek() not in GROUPING:
        return
    bracket = parser.nodes[parser.place]
    is_sum = not SIGNS.isdisjoint(texts(bracket.children[1:]))
    is_operator = is_word(name.base) or (applied_operator(name.base) and not match.indices)
    if is_scalar and is_operator:
        raise _may_be_a_call(parser, str(name))
    looks_applied = bracket.text == "[" or letters_of(name.base) in _MOSTLY_FUNCTIONS
    if not _is_base_of_script(parser) and (
        is_one_name(bracket.children)
        or (is_scalar and looks_applied and not is_sum and not match.indices)
        or _fits_its_variable(parser, match, value, is_sum)
    ):
        raise _may_be_a_call(parser, str(name))


def refuse_differentials(left: Nodes, right: Nodes) -> None:
    """In dy = 2x dx, a size d would cancel, so it is hardly meant as a factor."""
    first, second = _operands_of_d(left), _operands_of_d(right)
    if first and second and len(first | second) > 1:
        raise Unreadable(r"differentials are not read; for a product with d, write d \cdot")


def _operands_of_d(side: Nodes) -> set[Node]:
    """Empty unless each summand ends in d and a name or a bracket."""
    summands = [nodes for nodes in split(side, SIGNS) if nodes]
    is_integral = not INTEGRALS.keys().isdisjoint(texts(side))
    if is_integral or not all(texts(nodes[-2:-1]) == ["d"] for nodes in summands):
        return set()
    return {nodes[-1] for nodes in summands if nodes[-1].is_name or nodes[-1].text in GROUPING}


def _is_base_of_script(parser: Parser) -> bool:
    """Whether the bracket that follows is needed, as in (w^*)^⊤ and (2b)²."""
    bracket, *following = parser.nodes[parser.place : parser.place + 2]
    return len(bracket.children) > 1 and bool(following) and following[0].text in SCRIPTS


def is_one_name(nodes: Nodes) -> bool:
    """Brackets around a lone name or number group nothing, so they mostly hold an argument."""
    if not nodes or not (nodes[0].is_name or nodes[0].is_number):
        return False
    return all(
        node.text in ("_", "'") or texts(node.children) in (["*"], [r"\star"]) for node in nodes[1:]
    )


def _fits_its_variable(parser: Parser, match: Match, value: t.Term, is_sum: bool) -> bool:
    """Whether the bracket after an abbreviation such as L = a² + 1 could be a value for its a."""
    bracket = parser.nodes[parser.place].children
    name = match.declaration.name
    if not isinstance(match.declaration.meaning, Definition) or match.indices:
        return False
    # In σ(1 - σ) it is a number. A bracket within would be read again at each level.
    if name.base in texts(bracket) or not GROUPING.isdisjoint(texts(bracket)):
        return False
    try:
        argument = parser.read(bracket)
    except Unreadable:
        return False
    bound = {part.symbol for part in parts(value) if isinstance(part, t.At)}
    symbols = {part.symbol for part in parts(value) if isinstance(part, t.Variable)} - bound
    fitting = [symbol for symbol in symbols if symbol.shape == argument.shape and not symbol.family]
    while is_sum and isinstance(argument, t.Binary) and argument.operator in "+-":
        argument = argument.left
    # A sum must start from the variable, as w - ηg does.
    starts_from_it = isinstance(argument, t.Variable) and [argument.symbol] == fitting
    return starts_from_it if is_sum else bool(fitting)


def _may_be_a_call(parser: Parser, name: str) -> Unreadable:
    return Unreadable(
        f"{name}{latex([parser.nodes[parser.place]])[:40]} may be a call, but {name} is no "
        rf"function; give it a parameter as in `% vml: define {name}(t) = ...`, "
        r"or write \cdot for a product"
    )
