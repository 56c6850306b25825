"""What a name stands for: a declared symbol, a definition, a call, or a usual constant."""

from functools import partial

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import undeclared
from verifiedml.derivations.reading.algebra import (
    number,
)
from verifiedml.derivations.reading.applying import (
    refuse_applied_constant,
    refuse_applied_value,
    refuse_operator,
)
from verifiedml.derivations.reading.calls import (
    abbreviated,
    call,
    is_function,
    named_derivative,
    written_out,
)
from verifiedml.derivations.reading.entrywise import (
    entrywise,
    refuse_square,
    tabulated,
)
from verifiedml.derivations.reading.events import is_compound_event, read_event
from verifiedml.derivations.reading.indices import (
    ORDERS,
    index_parts,
    read_condition,
    read_index,
)
from verifiedml.derivations.reading.names import Match, look_up
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.sets import projection
from verifiedml.derivations.reading.spellings import without_dots
from verifiedml.derivations.refusals import PastLimit, ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Range, Term
from verifiedml.derivations.vocabulary import GROUPING

IDENTITIES = frozenset(
    [r"I", r"\mathbf{I}", r"\vec{I}", r"\mathbb{I}", r"\mathrm{I}", r"\mathrm{Id}"]
)
_ONES = frozenset({r"\mathbf{1}", r"\mathbb{1}", r"\vec{1}"})
_ZEROS = frozenset({r"\mathbf{0}", r"\vec{0}"})
ARRAY_CONSTANTS = IDENTITIES | _ONES | _ZEROS
_INDICATORS = _ONES | {r"\mathbb{I}", r"\mathbf{I}", r"\mathrm{I}", "I", "1"}


def read_name(parser: Parser, base: str) -> Term:
    scripts = parser.scripts()
    if projected := projection(parser, base, scripts):
        return projected
    match = look_up(parser, base, scripts)
    if (match is None or match.rest) and (named := named_derivative(parser, base, scripts)):
        return apply_scripts(parser, named, parser.scripts())
    if match is None and parser.peek() in GROUPING and (dotted := without_dots(base))[1]:
        function = look_up(parser, dotted[0], scripts + dotted[1])
        match = function if function and is_function(function) else None
    if match is None:
        term = _constant(parser, base, scripts)
        refuse_applied_constant(parser, base, scripts)
        return term
    meaning = match.declaration.meaning
    refuse_operator(base, meaning)
    if is_function(match):
        return apply_scripts(parser, call(parser, match), parser.scripts())
    if isinstance(meaning, t.Symbol) and meaning.kind in ("event", "filtration"):
        raise Unreadable(rf"{meaning.name} is no number; an indicator is written \mathbb{{1}}_A")
    if isinstance(meaning, t.Symbol):
        term = _by_its_equation(parser, match) or t.Variable(meaning.shape, meaning, match.indices)
    elif isinstance(meaning, Index) and meaning.variable in parser.context.numbers:
        term = parser.context.numbers[meaning.variable].term
    elif isinstance(meaning, Index):
        term = t.IndexValue(SCALAR, meaning)
        parser.context.as_numbers.update(filter(None, [meaning.variable]))
    else:
        term = abbreviated(parser, match)
    if term.shape == SCALAR and "_" in texts(tuple(match.rest)):
        if isinstance(meaning, t.Symbol) and parser.context.is_local(match.declaration):
            raise ShapeMismatch(f"shape mismatch: {base} is a scalar here, and has no entries")
        if not match.indices:
            raise ShapeMismatch(str(undeclared(parser, base, scripts)))
    if Node("'") in match.rest and (
        term.shape == SCALAR or not parser.context.scope.has_prime_as_transpose
    ):
        raise undeclared(parser, base, scripts)
    if not match.rest:
        refuse_applied_value(parser, match, term)
    for differentiating in parser.context.derivatives:
        term = differentiating.moved(match.declaration, match.indices, term)
    return apply_scripts(parser, term, match.rest)


def _by_its_equation(parser: Parser, match: Match) -> Term | None:
    """The formula that is assumed for a symbol, if a derivative is to go through that."""
    declaration, symbol = match.declaration, match.declaration.meaning
    active = [each for each in parser.context.derivatives if declaration in each.moving]
    if not active:
        return None
    equation = active[0].moving[declaration]
    assert equation.solves is not None
    assert isinstance(symbol, t.Symbol)
    defined = Declaration(declaration.name, equation.solves[1])

    def entry(*place: Index) -> Term:
        indices = tuple(index for index in place if index != ONE)
        return written_out(parser, Match(defined, indices, []), [])

    def formula() -> Term:
        if defined.family and not symbol.family:
            return tabulated(symbol.shape, entry)
        term = written_out(parser, Match(defined, match.indices, []), [])
        return parser.algebra.alike(number(1, symbol.shape), term, "compare")[1]

    return active[0].through(equation, formula)


def _constant(parser: Parser, base: str, scripts: list[Node]) -> Term:
    """The usual meaning of a name that is not declared."""
    lowered = [node.children for node in scripts if node.text == "_"]
    raised = [node for node in scripts if node.text != "_"]
    if len(lowered) > 1 or Node("'") in raised:
        raise undeclared(parser, base, scripts)
    if base in ("e", r"\mathrm{e}") and not lowered:
        if not raised:
            return parser.algebra.apply("exp", number(1))
        if texts(raised[0].children) in (["*"], [r"\top"], ["T"]):
            raise undeclared(parser, base, scripts)
        exponent = parser.read(raised[0].children)
        refuse_square(parser.algebra, "exp", exponent)
        power = entrywise(parser.algebra, partial(parser.algebra.apply, "exp"), exponent)
        return apply_scripts(parser, power, raised[1:])
    term = subscripted_constant(parser, base, lowered[0]) if lowered else _bare(parser, base)
    if term is None:
        raise undeclared(parser, base, scripts)
    return apply_scripts(parser, term, raised + parser.scripts())


def at_event(parser: Parser, base: str) -> bool:
    """Whether the name is an indicator, whose condition follows in brackets."""
    is_bracket = base in _INDICATORS and parser.peek() in GROUPING
    return is_bracket and _is_condition(parser, parser.nodes[parser.place].children)


def _is_condition(parser: Parser, nodes: Nodes) -> bool:
    return not ORDERS.isdisjoint(texts(nodes)) or is_compound_event(parser, nodes)


def _bare(parser: Parser, base: str) -> Term | None:
    if at_event(parser, base):
        return indicator(parser, parser.take().children)
    if base == r"\pi":
        return t.Pi(SCALAR)
    if base in IDENTITIES:
        size = parser.algebra.open_size()
        return t.Identity((size, size))
    if base in _ONES | _ZEROS:
        return number(int(base in _ONES), (parser.algebra.open_size(), ONE))
    return None


def subscripted_constant(parser: Parser, base: str, script: Nodes) -> Term | None:
    test = script[0].children if len(script) == 1 and script[0].text in GROUPING else script
    if base in _INDICATORS and _is_condition(parser, test):
        return indicator(parser, test)
    is_interval = texts(script) in (["["], ["("]) and len(split(test)) == 2
    if base in _ONES | {"1", r"\mathbb{I}"} and is_interval and parser.peek() == "(":
        low, high = split(test)
        order = Node("≤" if script[0].text == "[" else "<")
        return indicator(parser, (*low, order, parser.take(), order, *high))
    if base == r"\delta" and len(parts := index_parts(script, 2)) == 2:
        same = read_condition(parser, parts[0], "=", parts[1])
        parser.context.as_indices.update(filter(None, (same.left.variable, same.right.variable)))
        return t.Indicator(SCALAR, same)
    if base in IDENTITIES:
        sizes = [read_index(parser, part) for part in split(script, (r"\times",))]
        if len(sizes) <= 2 and sizes[0] == sizes[-1] and _is_size(parser, sizes[0]):
            return t.Identity((sizes[0], sizes[0]))
    if base not in _ONES | {"1", "e", r"\mathbf{e}", "0", r"\mathbf{0}"}:
        return None
    index = read_index(parser, script, Range(ONE, Index(t.IndexVariable("n"))))
    is_unit = base in ("e", r"\mathbf{e}")
    if not is_unit and _is_size(parser, index):
        if index.variable is None and base[-2:] != "0}" and base != "0":
            raise Unreadable(f"{base}_{latex(script)} may be a unit vector or all ones; write e_j")
        return number(int("1" in base), (index, ONE))
    if "0" in base:
        return None
    span = index.variable.range if index.variable else None
    if span and span.low == ONE and not span.high.offset < 0 and _is_size(parser, span.high):
        size = span.high
        parser.context.as_indices.update(filter(None, [index.variable]))
    else:
        size = parser.algebra.open_size()
        parser.context.note_range(index, Range(ONE, size))
    return t.Entry((size, ONE), t.Identity((size, size)), None, index)


def _is_size(parser: Parser, index: Index) -> bool:
    variable = index.variable
    if variable is None:
        return index.offset >= 1
    return variable.range is None and variable not in parser.context.inferred and index.offset >= 0


def indicator(parser: Parser, test: Nodes) -> Term:
    if is_compound_event(parser, test) or "," in texts(test):
        return read_event(parser, test)
    sides, orders = split_at(test, ORDERS)
    if len(orders) == 1:
        try:
            return t.Indicator(SCALAR, read_condition(parser, sides[0], orders[0], sides[1]))
        except PastLimit:
            raise
        except Unreadable:
            pass
    term = number(1)
    for relation in reversed(parser.tests(test)):
        term = t.Cases(SCALAR, ((relation, term),), number(0))
    return term
