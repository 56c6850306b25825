"""What a derivative is taken in, and reading its body with that variable free to move."""

from collections.abc import Callable

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import divide, is_vector, number
from verifiedml.derivations.reading.calls import derivative, laid_out
from verifiedml.derivations.reading.named_variables import (
    Differentiating,
    Direction,
    PartialOrTotal,
    Taken,
    moving_with,
    refuse_moving_variables,
)
from verifiedml.derivations.reading.names import look_up
from verifiedml.derivations.reading.nodes import Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration, Definition, Fact
from verifiedml.derivations.reading.scripts import is_transpose
from verifiedml.derivations.reading.spellings import with_long_names
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS


def read_direction(parser: Parser, nodes: Nodes) -> Direction:
    if nodes[1:] and is_transpose(nodes[-1]):
        direction = read_direction(parser, nodes[:-1])
        if direction.entry is None and direction.variable.shape != SCALAR:
            return direction._replace(is_transposed=True)
    while len(nodes) == 1 and nodes[0].text in GROUPING:
        nodes = nodes[0].children
    context, nodes = parser.context, with_long_names(parser.context, nodes)
    earlier, context.used = context.used, set()
    try:
        term, inputs = parser.read(nodes), frozenset(context.used)
    finally:
        earlier |= context.used
        context.used = earlier
    is_name = nodes[0].is_name and SCRIPTS.issuperset(texts(nodes[1:]))
    match = look_up(parser, nodes[0].text, list(nodes[1:])) if is_name else None
    declaration = match.declaration if match else None
    whole, entry = term, None
    if isinstance(term, t.Entry) and term.row and term.column and (match is None or match.rest):
        whole, entry = term.matrix, (term.row, term.column)
    if match and isinstance(match.declaration.meaning, Definition) and (entry or not match.rest):
        increment = t.Variable(whole.shape, t.Symbol(f"Δ{match.declaration.name}", whole.shape))
        return Direction(increment, entry, declaration, match.indices, whole, inputs)
    if isinstance(whole, t.Variable):
        return Direction(whole, entry, declaration)
    variables = list(set(_variables(term)))
    if len(variables) == 1 and term.shape == variables[0].shape == SCALAR and _is_plain(term):
        return Direction(variables[0], formula=term)
    raise Unreadable(f"a derivative is taken in a declared or defined name, not in {latex(nodes)}")


def _is_plain(formula: Term) -> bool:
    """Such as σ² and log σ. In ∂f(x)/∂g(x), the value of g is mostly an argument of f."""
    return all(isinstance(p, t.Variable | t.Number | t.Binary | t.Unary) for p in parts(formula))


def _variables(term: Term) -> list[t.Variable]:
    """Each place where a free symbol stands."""
    bound = {p.symbol for p in parts(term) if isinstance(p, t.At)}
    return [p for p in parts(term) if isinstance(p, t.Variable) and p.symbol not in bound]


def differentiated(parser: Parser, body: Term, directions: list[Direction]) -> Term:
    for direction in directions:
        if direction.is_increment:
            _refuse_other_route(body, direction)
    for direction in reversed(directions):
        variable, entry = direction.variable, direction.entry
        is_row = body.shape != SCALAR and body.shape[0] == t.ONE
        # In ∂y/∂xᵀ and ∂yᵀ/∂x, the transpose shows which one runs along the rows.
        if is_row and is_vector(variable) and not (entry or direction.is_transposed):
            column = parser.algebra.apply("transpose", body)
            body = parser.algebra.apply("transpose", derivative(column, variable))
        elif direction.is_transposed and body.shape == SCALAR:
            body = parser.algebra.apply("transpose", derivative(body, variable))
        else:
            body = derivative(body, variable, entry)
        if direction.formula and not direction.is_increment:
            body = divide(body, derivative(direction.formula, variable))
    if len(directions) == 1 and not directions[0].is_transposed:
        body = laid_out(parser, body, is_nabla=directions[0].is_nabla)
    for increment in dict.fromkeys(each.variable for each in directions if each.is_increment):
        body = t.At(body.shape, body, increment.symbol, number(0, increment.shape))
    return body


def _refuse_other_route(body: Term, direction: Direction) -> None:
    """With s = σ², a σ that is not written as s would be held fixed, which is hardly meant."""
    assert direction.declaration
    assert direction.formula
    name, own, found = direction.declaration.name, _variables(direction.formula), _variables(body)
    uses = found.count(direction.variable)
    if not uses:
        raise Unreadable(f"what is differentiated is not written in terms of {name}")
    is_substitution = len(set(own)) == 1 and own[0].shape == direction.formula.shape == SCALAR
    if is_substitution and found.count(own[0]) > uses * len(own):
        raise Unreadable(
            f"{own[0].symbol.name} may be held fixed or move with {name}; write it in terms of that"
        )


def in_body(
    parser: Parser, directions: list[Direction], read: Callable[[], Term], body: Nodes = ()
) -> Term:
    """Reads with each name that depends on the variable written out, unless that is in doubt.

    Without `body`, that is what `read` takes from the parser.
    """
    context, start = parser.context, parser.place
    moving: dict[Declaration, Fact] = {}
    for direction in directions:
        moving |= moving_with(context.scope, direction.declaration)
    outer = context.derivatives
    context.derivatives = [*outer, Differentiating(directions, moving, context.scope)]
    try:
        refuse_moving_variables(context.derivatives)
        return read()
    except PartialOrTotal:
        if outer or not moving or any(direction.is_increment for direction in directions):
            raise
        # An assumption may hold the others fixed. `dependence` refuses a step that does.
        context.derivatives, parser.place = outer, start
        return read()
    finally:
        context.derivatives = outer
        if len(directions) == 1 and not (outer or context.is_in_definition):
            written = body or parser.nodes[start : parser.place]
            context.taken.append(Taken(written, directions[0], frozenset(moving)))
