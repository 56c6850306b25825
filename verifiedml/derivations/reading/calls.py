"""Writing out definitions, and applying a declared or defined function to its arguments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.algebra import (
    describe,
    index_text,
    is_zero,
    number,
)
from verifiedml.derivations.reading.context import range_text
from verifiedml.derivations.reading.entrywise import (
    entrywise,
    is_scalar_formula,
    refuse_square,
)
from verifiedml.derivations.reading.functionals import with_functions_passed
from verifiedml.derivations.reading.named_variables import refuse_tied_parameter
from verifiedml.derivations.reading.names import Match, look_up
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition, Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.spellings import arguments_in, as_primes
from verifiedml.derivations.reading.walking import mentions
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Term
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS, commands

_ACTIVATIONS = commands("sigma phi varphi")


def named_derivative(parser: Parser, base: str, scripts: list[Node]) -> Term | None:
    """The Jacobian J_g(x) or Dg(x), with a row for each entry of g, or a Hessian H_f(x), Hf(x)."""
    letter, start = letters_of(base), parser.place
    is_bare = not (scripts or parser.context.candidates(base))
    if letter in ("J", "H") and texts(tuple(scripts)) == ["_"] and parser.peek() in GROUPING:
        head, *rest = scripts[0].children
    elif letter in ("D", "H") and is_bare and parser.at_factor():
        head, rest = parser.take(), parser.scripts()
    else:
        return None
    match = look_up(parser, head.text, rest) if SCRIPTS.issuperset(texts(tuple(rest))) else None
    if match and is_function(match) and not match.rest and parser.peek() in GROUPING:
        point = parser.read(parser.take().children)
        variable = t.Variable(point.shape, t.Symbol("u", point.shape))
        value = value_at(parser, match, [variable])
        if (value.shape == SCALAR) == (letter == "H") and not match.subscripts:
            value = derivative(derivative(value, variable) if letter == "H" else value, variable)
            return t.At(value.shape, value, variable.symbol, point)
    parser.place = start
    return None


def is_function(match: Match) -> bool:
    meaning = match.declaration.meaning
    return isinstance(meaning, t.Function) or (
        isinstance(meaning, Definition) and bool(meaning.parameters)
    )


def written_out(parser: Parser, match: Match, parameters: list[t.Symbol]) -> Term:
    name, definition = match.declaration.name, match.declaration.meaning
    assert isinstance(definition, Definition)
    for index, span in zip(match.indices, match.family, strict=True):
        if not (parser.context.is_trial or parser.context.order.within(index, span)):
            raise Unreadable(
                f"the index {index_text(index)} of {name} may be outside the range "
                f"{range_text(span)} that it is defined for; "
                "take that member apart, or `assume` a bound on the index"
            )
    with parser.context.inside(name, definition):
        for index_name, index in zip(definition.indices, match.indices, strict=True):
            parser.context.bind(index_name, index)
        for parameter_name, symbol in zip(definition.parameters, parameters, strict=True):
            parser.context.bind(parameter_name, symbol)
        for function in definition.functions:
            assert isinstance(function.meaning, t.Function | Definition)
            parser.context.bind(function.name, function.meaning, function.label)
        return parser.read(definition.body)


def abbreviated(parser: Parser, match: Match) -> Term:
    """A definition with no arguments. In ∫ x_θ dθ, the θ of its formula is the bound one."""
    context, definition = parser.context, match.declaration.meaning
    assert isinstance(definition, Definition)
    subscript = match.declaration.name.subscript
    moving: dict[Name, tuple[t.Symbol, t.Symbol]] = {}
    for name in map(Name, filter(None, subscript.parts if subscript else ())):
        declared, bound = context.scope.find(name), context.find(name)
        match declared and declared.meaning, bound and bound.meaning:
            case t.Symbol(kind="fixed") as old, t.Symbol() as new if old is not new:
                moving[name] = old, new
    if moving:
        as_function = replace(definition, parameters=tuple(moving))
        match = replace(match, declaration=replace(match.declaration, meaning=as_function))
    term = written_out(parser, match, [new for _, new in moving.values()])
    for name, (old, _) in moving.items():
        if mentions(term, old):
            raise Unreadable(
                f"{name} is bound here, but {match.declaration.name} also has the declared one, "
                f"through another definition; make {name} a parameter of that"
            )
    return term


def call(parser: Parser, match: Match, gradients: int = 0) -> Term:
    """A function applied to the bracket that follows, after any derivatives of it are taken."""
    name, meaning = match.declaration.name, match.declaration.meaning
    if isinstance(meaning, t.DeclaredSet):
        raise Unreadable(rf"{name} is a set; it is read in x \in {name} and \Pi_{{{name}}}(x)")
    if parser.peek() in GROUPING:
        written = arguments_in(parser.take().children)
    elif not (written := _own_parameters(parser, match)):
        raise Unreadable(f"{name} is a function, and needs its arguments in brackets")
    if isinstance(meaning, Definition) and meaning.function_parameters:
        match, written = with_functions_passed(parser, match, written)
    arguments = [parser.read(part) for part in written]
    if texts(tuple(match.rest)) == ["_"]:
        return _component(parser, match, arguments, gradients)
    return value_at(parser, match, arguments, gradients)


def _component(parser: Parser, match: Match, arguments: list[Term], gradients: int) -> Term:
    """gᵢ(x) is an entry of g(x)."""
    value = value_at(parser, replace(match, rest=[]), arguments)
    meaning = match.declaration.meaning
    # The σ₁ of an unknown σ of one scalar is hardly an entry.
    is_scalar = (meaning.shape if isinstance(meaning, t.Function) else value.shape) == SCALAR
    if gradients or is_scalar:
        return value_at(parser, match, arguments, gradients)
    return apply_scripts(parser, value, match.rest)


def _with_primes(match: Match) -> Match:
    name, rest = match.declaration.name, as_primes(match.rest)
    if any(node.text != "'" for node in rest):
        raise Unreadable(f"{name}{latex(rest)} is not declared; write a power as {name}(x)^2")
    return replace(match, rest=rest)


def value_at(parser: Parser, match: Match, arguments: list[Term], gradients: int = 0) -> Term:
    name, meaning, match = match.declaration.name, match.declaration.meaning, _with_primes(match)
    assert isinstance(meaning, t.Function | Definition)
    is_plain = (
        isinstance(meaning, Definition) and meaning.functions and not (gradients or match.rest)
    )
    if isinstance(meaning, Definition) and meaning.function_parameters and not is_plain:
        raise Unreadable(f"{name} takes a function, so it is read only as a plain call")
    subscripts = [parser.read(part) for part in match.subscripts]
    subscripts += filter(None, [match.declaration.label])
    is_unknown = isinstance(meaning, t.Function)
    count = len(meaning.arguments if isinstance(meaning, t.Function) else meaning.parameters)
    count -= len(subscripts) if is_unknown else 0
    if len(arguments) != count:
        raise Unreadable(f"{name} takes {count} argument(s), not {len(arguments)}")
    if count == 1 and arguments[0].shape != SCALAR and not gradients:
        return _of_array(parser, match, arguments[0], subscripts)
    return _applied(parser, match, arguments, subscripts, gradients)


def _own_parameters(parser: Parser, match: Match) -> list[Nodes]:
    """In ∂L/∂w, a defined L(w, b) is at the declared w and b, if w is one of its parameters."""
    definition, derivatives = match.declaration.meaning, parser.context.derivatives
    if not (isinstance(definition, Definition) and derivatives) or parser.at_factor():
        return []
    names = definition.parameters
    variable = derivatives[-1].directions[-1].declaration
    if variable is None or variable.name not in names or any(n != Name(n.base) for n in names):
        return []
    return [(Node(name.base),) for name in names]


def _of_array(parser: Parser, match: Match, array: Term, subscripts: list[Term]) -> Term:
    """A function of one scalar acts on each entry, unless its formula fits the array as it is."""
    algebra, name, meaning = parser.algebra, match.declaration.name, match.declaration.meaning

    def at(argument: Term, function: Match = match) -> Term:
        return _applied(parser, function, [argument], subscripts, 0)

    if isinstance(meaning, t.Function):
        is_entrywise = (meaning.arguments[0], meaning.shape) == (SCALAR, SCALAR)
    else:
        plain, before, whole = replace(match, rest=[]), len(algebra.entrywise_terms), None
        with suppress(ShapeMismatch):
            whole = at(array, plain)
        if whole and len(algebra.entrywise_terms) == before:
            if not match.rest:
                return whole
            if whole.shape != array.shape:
                return at(array)
        is_entrywise = False
        with suppress(ShapeMismatch):
            is_entrywise = is_scalar_formula(at(number(1), plain))
        if whole and not (is_entrywise or match.rest):
            return whole
    if not is_entrywise:
        return at(array)
    if name.base not in _ACTIVATIONS:
        refuse_square(algebra, str(name), array)
    return entrywise(algebra, at, array)


def _applied(
    parser: Parser, match: Match, arguments: list[Term], subscripts: list[Term], gradients: int
) -> Term:
    name, meaning = match.declaration.name, match.declaration.meaning
    assert isinstance(meaning, t.Function | Definition)
    count, is_unknown = len(arguments), isinstance(meaning, t.Function)
    order = gradients + len(match.rest)
    if order and (count > 1 or (match.rest and arguments[0].shape != SCALAR)):
        raise ShapeMismatch(
            rf"a prime needs a function of one scalar, and \nabla {name} a function of one argument"
        )
    if gradients and is_unknown and any(each.shape != SCALAR for each in subscripts):
        raise Unreadable(rf"\nabla {name} may be in its argument or its subscript; write \nabla_x")
    if is_unknown and parser.context.derivatives and any(each in arguments for each in subscripts):
        raise Unreadable(f"the subscript of {name} may be a parameter or a label; rename it")
    if isinstance(meaning, t.Function):
        arguments = _fitted(parser, name, arguments + subscripts, meaning.arguments)
        if not order:
            return t.Call(meaning.shape, meaning, tuple(arguments), match.indices)
        symbols = [t.Symbol("u", meaning.arguments[0])]
        inner = t.Variable(symbols[0].shape, symbols[0]), *arguments[1:]
        body: Term = t.Call(meaning.shape, meaning, inner, match.indices)
        arguments = arguments[:1]
    else:
        arguments, symbols, body = _definition_at(parser, match, meaning, arguments)
        for parameter, symbol in zip(meaning.parameters, symbols, strict=True):
            if order or not mentions(body, symbol):
                refuse_tied_parameter(parser.context.scope, meaning, parameter, body)
        body = _at_subscripts(parser, match, body, subscripts)
    for _ in range(order):
        body = derivative(body, t.Variable(symbols[0].shape, symbols[0]))
    if gradients == 1:
        body = laid_out(parser, body, is_nabla=True)
    for symbol, argument in zip(symbols, arguments, strict=True):
        body = t.At(body.shape, body, symbol, argument)
    return body


def _fitted(
    parser: Parser, name: Name, arguments: list[Term], shapes: Sequence[t.Shape]
) -> list[Term]:
    fitted = []
    for argument, shape in zip(arguments, shapes, strict=True):
        fit = parser.algebra.fitted(argument, shape)
        if fit is None:
            raise ShapeMismatch(
                f"shape mismatch: {name} takes {describe(shape)}, not {describe(argument.shape)}"
            )
        fitted.append(fit)
    return fitted


def _at_subscripts(parser: Parser, match: Match, body: Term, values: list[Term]) -> Term:
    """The formula of h_θ, with θ set to what stands in its place."""
    declaration = match.declaration
    symbols = [s.meaning for s in declaration.subscripts if isinstance(s.meaning, t.Symbol)]
    values = _fitted(parser, declaration.name, values, [symbol.shape for symbol in symbols])
    if values == [t.Variable(symbol.shape, symbol) for symbol in symbols]:
        return body
    # By way of new symbols, since one value may mention the symbol of another.
    carriers = [t.Symbol(symbol.name, symbol.shape) for symbol in symbols]
    for symbol, carrier in zip(symbols, carriers, strict=True):
        body = t.At(body.shape, body, symbol, t.Variable(carrier.shape, carrier))
    for carrier, value in zip(carriers, values, strict=True):
        body = t.At(body.shape, body, carrier, value)
    return body


def _definition_at(
    parser: Parser, match: Match, definition: Definition, arguments: list[Term]
) -> tuple[list[Term], list[t.Symbol], Term]:
    """A zero has no shape of its own: it takes that of the symbol named as the parameter is."""
    pairs = list(zip(definition.parameters, arguments, strict=True))
    shaped = [_shaped_zero(definition, name, argument) for name, argument in pairs]

    def attempt(values: list[Term]) -> tuple[list[Term], list[t.Symbol], Term]:
        names = definition.parameters
        symbols = [t.Symbol(str(n), value.shape) for n, value in zip(names, values, strict=True)]
        return values, symbols, written_out(parser, match, symbols)

    if all(new is old for new, old in zip(shaped, arguments, strict=True)):
        return attempt(arguments)
    try:
        return attempt(shaped)
    except ShapeMismatch:
        return attempt(arguments)


def _shaped_zero(definition: Definition, parameter: Name, argument: Term) -> Term:
    if is_zero(argument) and argument.shape == SCALAR:
        for namesake in definition.names.get(parameter.base, ()):
            if namesake.name == parameter and isinstance(namesake.meaning, t.Symbol):
                return number(0, namesake.meaning.shape)
    return argument


def derivative(body: Term, variable: t.Variable, entry: tuple[Index, Index] | None = None) -> Term:
    if isinstance(body, t.At) and body.symbol is variable.symbol:
        # As written it is the derivative of a constant, which authors hardly ever mean.
        raise Unreadable(r"put the derivative inside the \left. ... \right| that evaluates it")
    if entry or variable.shape == SCALAR:
        shape = body.shape
    elif body.shape == SCALAR:
        shape = variable.shape
    elif body.shape[1] == variable.shape[1] == ONE:
        shape = body.shape[0], variable.shape[0]
    else:
        raise ShapeMismatch(
            f"shape mismatch: there is no derivative of {describe(body.shape)} "
            f"in {describe(variable.shape)}"
        )
    return t.Derivative(shape, body, variable, entry)


def laid_out(parser: Parser, term: Term, *, is_nabla: bool) -> Term:
    """A first derivative, transposed if the layout in force asks for that."""
    if not isinstance(term, t.Derivative) or term.entry or term.variable.shape == SCALAR:
        return term
    if term.body.shape == SCALAR and is_nabla:
        return term
    transposed_in = "numerator" if term.body.shape == SCALAR else "denominator"
    parser.context.other_layouts.add(transposed_in)
    is_transposed = parser.context.scope.layout == transposed_in
    return parser.algebra.apply("transpose", term) if is_transposed else term
