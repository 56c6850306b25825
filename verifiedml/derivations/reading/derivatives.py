"""Gradients, partial derivatives and evaluation at a point."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import Undeclared
from verifiedml.derivations.reading.algebra import describe, is_vector
from verifiedml.derivations.reading.applying import is_one_name
from verifiedml.derivations.reading.calls import call, is_function, value_at
from verifiedml.derivations.reading.directions import differentiated, in_body, read_direction
from verifiedml.derivations.reading.named_variables import (
    Direction,
    refuse_setting_a_moving_symbol,
)
from verifiedml.derivations.reading.names import Match, look_up
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition, DensityName, Name
from verifiedml.derivations.reading.scripts import apply_scripts, is_transpose
from verifiedml.derivations.reading.spellings import arguments_in
from verifiedml.derivations.reading.walking import mentions, parts
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING, OPERATORS, SCRIPTS, SIGNS

# Under this name a document keeps the subscript that ∇ has when it has none.
BARE_NABLA = Name(r"\nabla_")
_DIFFERENTIALS = (r"\partial", "d", r"\mathrm{d}")


def _order(script: Nodes) -> int:
    if texts(script) not in (["1"], ["2"], ["3"], ["4"]):
        raise Unreadable(f"the order of a derivative must be 1, 2, 3 or 4, not {latex(script)}")
    return int(script[0].text)


def nabla(parser: Parser, sign: str) -> Term:
    """∇ or ∂, with or without the variable as a subscript."""
    scripts = parser.scripts()
    found = {node.text: node.children for node in scripts}
    if len(found) < len(scripts) or "'" in found:
        raise Unreadable(f"{sign}{latex(scripts)} has scripts that are not read")
    order = _order(found["^"]) if "^" in found else 1
    if sign == r"\nabla" and "_" not in found and (variable := _default_variable(parser)):
        found["_"] = variable
    if "_" in found and order == 1 and (term := _in_one_argument(parser, found["_"])):
        return apply_scripts(parser, term, parser.scripts())
    if "_" in found:
        direction = read_direction(parser, found["_"])._replace(is_nabla=sign == r"\nabla")
        directions = [direction] * order
        return _at_other_parameter(parser, directions, found["_"]) or _operate(parser, directions)
    if sign == r"\nabla" and parser.peek() and parser.nodes[parser.place].is_name:
        match = look_up(parser, parser.take().text, parser.scripts())
        if match and is_function(match):
            return apply_scripts(parser, call(parser, match, order), parser.scripts())
    advice = r"; `% vml: define \nabla = \nabla_w` names it once" if sign == r"\nabla" else ""
    raise Unreadable(
        rf"{sign} needs its variable, as in {sign}_w, or a declared function, as in \nabla f(w)"
        + advice
    )


def _default_variable(parser: Parser) -> Nodes | None:
    """That of a bare ∇. Before a function with no parameters, ∇ stays in its argument."""
    default = parser.context.find(BARE_NABLA)
    if default is None or not isinstance(default.meaning, Definition):
        return None
    start, named = parser.place, parser.context.candidates(parser.peek())
    is_density = any(isinstance(each.meaning, DensityName) for each in named)
    function = None if is_density else _function_ahead(parser)
    parser.place = start
    return None if function and not function.declaration.subscripts else default.meaning.body


def _function_ahead(parser: Parser) -> Match | None:
    """Takes the name of a declared function whose bracket follows, if there is one."""
    start, head = parser.place, parser.peek()
    if parser.context.candidates(head):
        match = look_up(parser, parser.take().text, parser.scripts())
        if match and is_function(match) and parser.peek() in GROUPING:
            return match
    parser.place = start
    return None


def _in_one_argument(parser: Parser, script: Nodes) -> Term | None:
    """∂ᵢf(x), with an index i, is an entry of the gradient."""
    found = parser.context.find(Name(script[0].text)) if len(script) == 1 else None
    is_index = found is not None and isinstance(found.meaning, t.Index)
    if not (is_index and (match := _function_ahead(parser))):
        return None
    point = parser.read(parser.nodes[parser.place].children)
    gradient = call(parser, match, 1)
    if gradient.shape != point.shape or not is_vector(point):
        raise ShapeMismatch("a derivative with an index needs a scalar function of one vector")
    return apply_scripts(parser, gradient, [Node("_", script)])


def _at_other_parameter(parser: Parser, directions: list[Direction], script: Nodes) -> Term | None:
    """∇_θ f_v(x) is ∇_θ f_θ(x) at θ = v, if θ is the one parameter of f."""
    start, direction = parser.place, directions[0]
    variable, own = direction.variable, (direction.declaration,)
    has_it = any(each.subscripts == own for each in parser.context.candidates(parser.peek()))
    match = _function_ahead(parser) if has_it and not direction.entry else None
    if match and match.declaration.subscripts == own and match.subscripts != (script,):
        value = parser.read(match.subscripts[0])
        arguments = [parser.read(part) for part in arguments_in(parser.take().children)]
        is_free = not any(mentions(each, variable.symbol) for each in (value, *arguments))
        ends_here = all(map(is_transpose, scripts := parser.scripts()))
        if is_free and ends_here and value.shape == variable.shape and not direction.formula:
            body = value_at(parser, replace(match, subscripts=(script,)), arguments)
            body = differentiated(parser, body, directions)
            return apply_scripts(parser, t.At(body.shape, body, variable.symbol, value), scripts)
    parser.place = start
    return None


def leibniz(parser: Parser, numerator: Nodes, denominator: Nodes) -> Term | None:
    """The derivative that a fraction stands for, if it does."""
    sign = numerator[0].text if numerator else ""
    if sign not in _DIFFERENTIALS or len(denominator) < 2 or denominator[0].text != sign:
        return None
    may_be_number = sign != r"\partial" and parser.context.find(Name(sign)) is not None
    if may_be_number and not denominator[1].is_name:
        return None
    order, body = 1, numerator[1:]
    if body and body[0].text == "^":
        order, body = _order(body[0].children), body[1:]
    directions = _directions(parser, split(denominator[1:], (sign,)), order)
    if not body:
        return _operate(parser, directions)

    if body[0].is_name and SCRIPTS.issuperset(texts(body[1:])) and parser.peek() in GROUPING:
        match = look_up(parser, body[0].text, list(body[1:]))
        if match and is_function(match):
            return _at_the_point_after(parser, match, directions)
        if is_one_name(parser.nodes[parser.place].children):
            raise Unreadable(
                f"the bracket after this derivative may be its point, but {latex(body)} is no "
                r"function; give it a parameter, or write \cdot for a product"
            )

    def read() -> Term:
        with _defined_if_undeclared(body):
            term = parser.read(body)
        if not mentions(term, directions[-1].variable.symbol):
            if may_be_number:
                raise Unreadable(
                    r"d is declared, so this may be a quotient; write \partial or \mathrm{d}"
                )
            _refuse_other_point(term, directions)
        return differentiated(parser, term, directions)

    return apply_scripts(parser, in_body(parser, directions, read, body), parser.scripts())


def _at_the_point_after(parser: Parser, match: Match, directions: list[Direction]) -> Term:
    """∂f/∂xᵢ(a), for a function of one argument, which x only names."""
    variable, bracket = directions[0].variable, parser.take().children
    point = parser.read(bracket)
    may_be_factor = isinstance(match.declaration.meaning, Definition) and not is_one_name(bracket)
    may_be_total = point != variable and mentions(point, variable.symbol)
    is_plain = all(each.variable == variable and not each.formula for each in directions)
    if may_be_factor or may_be_total or not is_plain or point.shape != variable.shape:
        raise Unreadable(
            "the bracket after this derivative may be its point or a factor; "
            r"write \left. ... \right|_{x = a}, or \cdot"
        )
    symbol = t.Symbol(variable.symbol.name, variable.shape)
    own = t.Variable(symbol.shape, symbol)
    body = value_at(parser, match, [own])
    body = differentiated(parser, body, [each._replace(variable=own) for each in directions])
    return apply_scripts(parser, t.At(body.shape, body, symbol, point), parser.scripts())


def _directions(parser: Parser, written: list[Nodes], order: int) -> list[Direction]:
    if (
        len(written) == 2
        and written[1][:-1] == written[0]
        and written[0]
        and is_transpose(written[1][-1])
    ):
        written = [written[0], written[0]]
    directions: list[Direction] = []
    for part in written:
        power = part[-1].children if len(part) > 1 and part[-1].text == "^" else ()
        if len(written) < order and len(power) == 1 and power[0].is_number:
            directions += [read_direction(parser, part[:-1])] * _order(power)
        else:
            directions.append(read_direction(parser, part))
    if len(directions) != order:
        raise Unreadable("the orders above and below the line of a derivative differ")
    arrays = [each for each in directions if not each.entry and each.variable.shape != SCALAR]
    if len({each.variable for each in arrays}) > 1 and sum(a.is_transposed for a in arrays) != 1:
        raise Unreadable(r"the layout of a mixed derivative in vectors is ambiguous; nest \nabla")
    return directions


def _refuse_other_point(body: Term, directions: list[Direction]) -> None:
    """∇_w f(v) is 0 as written, but is mostly meant as the gradient of f at v."""
    variable = directions[-1].variable
    arguments = body.arguments if isinstance(body, t.Call) else ()
    while isinstance(body, t.At):
        arguments, body = (*arguments, body.value), body.body
    if any(argument.shape == variable.shape for argument in arguments):
        raise Unreadable(
            f"the function's arguments do not hold {variable.symbol.name}; for its derivative at "
            r"another point, write \nabla f(v), f'(v) or \left. ... \right|_{w = v}"
        )


def _operate(parser: Parser, directions: list[Direction]) -> Term:
    return in_body(parser, directions, lambda: _to_what_follows(parser, directions))


def _to_what_follows(parser: Parser, directions: list[Direction]) -> Term:
    """Applies a derivative to the product that follows, or to its first factor if that is meant."""
    symbol = directions[-1].variable.symbol
    start, head = parser.place, parser.peek()
    is_named = any(
        isinstance(each.meaning, Definition | t.Function)
        for each in parser.context.candidates(head)
    )
    if not is_named and head not in GROUPING:
        with _defined_if_undeclared(parser.nodes[start:]):
            return _whole_product(parser, directions)
    first = parser.factor()
    after_first = parser.place
    depends = mentions(first, symbol)
    last = parser.nodes[after_first - 1]
    is_inverted = last.text == "^" and last.children[0].text == "-"
    if is_named and is_inverted and len(directions) == 2:
        raise _unclear_extent()
    if isinstance(first, t.Unary) and is_transpose(last) and first.shape == SCALAR:
        _refuse_or_pass(first.argument, directions, depends)
        gradient = differentiated(parser, first.argument, directions)
        return apply_scripts(parser, gradient, [Node("^", (Node(r"\top"),))])
    if not parser.at_factor() and parser.peek() not in OPERATORS - SIGNS:
        _refuse_or_pass(first, directions, depends)
        return differentiated(parser, first, directions)
    if depends and first.shape == SCALAR:
        later = parser.remaining_factors()
        if not any(mentions(factor, symbol) for factor in later):
            parser.place = after_first
            return differentiated(parser, first, directions)
        if is_named:
            raise _unclear_extent()
    parser.place = start
    term = _whole_product(parser, directions)
    if not any(mentions(factor, symbol) for factor in parser.last_factors):
        _refuse_other_point(first, directions)
    return term


@contextmanager
def _defined_if_undeclared(body: Nodes) -> Iterator[None]:
    """Declared with `let`, the L of ∂L/∂w would be a constant, and its derivative 0."""
    try:
        yield
    except Undeclared as error:
        name = str(error).partition(" is not declared")[0]
        if not latex(body).startswith(name) or not SCRIPTS.issuperset(texts(body[1:2])):
            raise
        raise Unreadable(
            f"{name} is not declared; it is differentiated, so give its formula with "
            f"`% vml: define {name} = ...`"
        ) from None


def _refuse_or_pass(body: Term, directions: list[Direction], depends: bool) -> None:
    if not depends:
        _refuse_other_point(body, directions)


def _whole_product(parser: Parser, directions: list[Direction]) -> Term:
    body = parser.signed_product()
    factors = parser.last_factors
    symbol = directions[-1].variable.symbol
    for place, factor in enumerate(factors):
        if isinstance(factor, t.Derivative) and any(mentions(f, symbol) for f in factors[:place]):
            raise _unclear_extent()
    # In ∇_w ‖w‖² v the last factor may as well multiply the gradient.
    variable, entry = directions[-1].variable, directions[-1].entry
    is_jacobian = SCALAR not in (body.shape, variable.shape) and not entry
    if is_jacobian and len(factors) > 1 and not mentions(factors[-1], symbol):
        raise _unclear_extent()
    return differentiated(parser, body, directions)


def _unclear_extent() -> Unreadable:
    return Unreadable(
        "it is unclear how far the derivative reaches; put it, or what it applies to, in brackets"
    )


def evaluated(parser: Parser, body: Term, outside: list[Term]) -> Term:
    """`body` at the point that follows. `outside` is what the bar might or might not reach."""
    script = parser.take()
    settings: list[tuple[t.Symbol, Term]] = []
    for setting in split(script.children):
        sides = split(setting, ("=",))
        variable = parser.read(sides[0])
        if len(sides) != 2 or not isinstance(variable, t.Variable) or variable.indices:
            raise Unreadable(f"{latex(setting)} does not set a declared symbol, outside any family")
        given = parser.read(sides[1])
        value = parser.algebra.fitted(given, variable.shape)
        if value is None:
            raise ShapeMismatch(
                f"shape mismatch: {latex(sides[0])} is {describe(variable.shape)}, "
                f"not {describe(given.shape)}"
            )
        settings.append((variable.symbol, value))
    for symbol, value in settings:
        if any(isinstance(part, t.Derivative) for part in parts(body)):
            refuse_setting_a_moving_symbol(parser.context.taken, symbol)
        if any(mentions(term, symbol) for term in outside):
            raise Unreadable(r"it is unclear how far the bar reaches; write \left. ... \right|")
        if any(other is not symbol and mentions(value, other) for other, _ in settings):
            raise Unreadable("the values at a bar depend on each other; use one bar for each")
        body = t.At(body.shape, body, symbol, value)
    return body
