"""E, Var, Cov and Pr, with their subscripts and conditions. All are written with `Expectation`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import averaging, information, laws
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.algebra import describe, divide, number
from verifiedml.derivations.reading.averaging import Draw, random_variable, split_at_bar
from verifiedml.derivations.reading.events import is_compound_event, read_event
from verifiedml.derivations.reading.indices import ORDERS
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scripts import apply_scripts, is_transpose
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING, OPERATORS, SCRIPTS, SIGNS

Moment: TypeAlias = Literal["E", "Var", "Cov", "Pr"]
Mean: TypeAlias = Callable[[Term], Term]

MOMENTS: dict[str, Moment] = {
    "E": "E",
    **dict.fromkeys(("V", "Var", "var"), "Var"),
    **dict.fromkeys(("Cov", "cov"), "Cov"),
    **dict.fromkeys(("P", "Pr", r"\Pr", "Prob"), "Pr"),
}
_FONTS = r"\mathbb{", r"\mathbf{", r"\mathrm{", r"\mathsf{", r"\mathit{"


def read_moment(parser: Parser, base: str) -> Term | None:
    """The E, Var, Cov or Pr that starts with the node just taken, if one does."""
    found = _spelling(parser, parser.place - 1)
    if found is None:
        return None
    moment, parser.place = found
    scripts = parser.scripts()
    if texts(tuple(scripts)) not in ([], ["_"]):
        raise Unreadable(f"{base}{latex(scripts)} has scripts that are not read")
    return _with_subscript(parser, moment, scripts[0].children if scripts else ())


def _spelling(parser: Parser, place: int) -> tuple[Moment, int] | None:
    """The operator that is spelled from that place on, and where its name ends."""
    base = word = parser.nodes[place].text
    while word.startswith(_FONTS):
        word = word.partition("{")[2][:-1]
    if (word not in MOMENTS and word not in "Cvc") or parser.context.candidates(base):
        return None
    ahead = texts(parser.nodes[place : place + 5])
    for length in (4, 3, 2):
        typed = "".join(ahead[:length])
        if typed in MOMENTS and not GROUPING.isdisjoint(ahead[length : length + 1]):
            return MOMENTS[typed], place + length
    # Without a bracket, a plain letter is more often a name that nobody has declared.
    has_bracket = not GROUPING.isdisjoint(ahead[1:3] if ahead[1:2] == ["_"] else ahead[1:2])
    is_plain = len(word) == 1 and "mathbb" not in base
    is_likely = has_bracket or (word == "E" and ahead[1:] and ahead[1] not in OPERATORS)
    if word not in MOMENTS or (is_plain and not (is_likely and _may_be_meant(parser, place))):
        return None
    return MOMENTS[word], place + 1


def _may_be_meant(parser: Parser, place: int) -> bool:
    """V(s) is a variance only where something is random."""
    letter, scope = letters_of(parser.nodes[place].text), parser.context.scope
    operand = [
        inner.text for node in parser.nodes[place + 1 : place + 2] for inner in node.children
    ]
    is_of_density = letter == "P" and bool(scope.spellings) and not ORDERS.isdisjoint(operand)
    return letter == "E" or is_of_density or scope.has_random_symbols


@dataclass(frozen=True)
class _Operand:
    """What the operator is applied to, what stands after its bar, and the scripts after it."""

    terms: list[Term]
    condition: Nodes
    scripts: list[Node]


def _with_subscript(parser: Parser, moment: Moment, script: Nodes) -> Term:
    """Each kind of subscript gives a way to take a mean, of which `_moment` makes the rest."""
    has_bracket = parser.peek() in GROUPING
    ahead = parser.nodes[parser.place :]
    enclosed = split_at_bar(ahead[0].children) if has_bracket else (ahead, ())
    if under_density := information.drawn(parser, script, *enclosed):
        return _under_density(parser, moment, under_density)
    script, condition = split_at_bar(script)
    draws = averaging.draws(script)
    if draws and not condition and all(averaging.is_bound(parser, draw) for draw in draws):
        return _over_bound_variables(parser, moment, draws)
    if not (parser.context.scope.has_random_symbols or parser.context.is_trial):
        raise Unreadable(r"nothing is random here; add such as `% vml: random X \in \mathbb{R}`")
    operand = _operand(parser, moment)
    given, event = _condition(parser, condition, operand.condition)
    if script:
        inside = [*operand.terms, *filter(None, [event])]
        given += averaging.held_fixed(parser, script, inside, given)

    def mean(term: Term) -> Term:
        if event is None:
            return t.Expectation(term.shape, term, given)
        restricted = t.Expectation(term.shape, parser.algebra.times(event, term), given)
        return divide(restricted, t.Expectation(SCALAR, event, given))

    return apply_scripts(parser, _moment(parser, moment, operand.terms, mean), operand.scripts)


def _over_bound_variables(parser: Parser, moment: Moment, draws: list[Draw]) -> Term:
    """As in E_{x ∼ 𝒩(0, I)}, where x is no random symbol with that law."""
    bound: list[tuple[t.Symbol, t.Law] | t.Binder] = []
    with parser.context.binding():
        for draw in draws:
            name = declared_name(draw.names[0])[0]
            if span := laws.whole_numbers(parser, draw.law):
                index = t.IndexVariable(str(name), span)
                bound.append(t.Binder(index))
                parser.context.bind(name, t.Index(index))
                continue
            namesake = parser.context.find(name)
            meaning = namesake.meaning if namesake else None
            shape = meaning.shape if isinstance(meaning, t.Symbol) else None
            law = laws.read_law(parser, draw.law, shape)
            symbol = t.Symbol(str(name), law.shape)
            bound.append((symbol, law))
            parser.context.bind(name, symbol)
        operand = _operand(parser, moment)
    if operand.condition:
        raise Unreadable("a condition is read only on symbols that are declared `random`")
    if moment in ("Var", "Cov") and len(bound) > 1:
        raise Unreadable(
            f"{moment} over several bound variables is not read; declare them `random`"
        )

    def mean(term: Term) -> Term:
        for each in reversed(bound):
            if isinstance(each, t.Binder):
                count = t.Reduction(SCALAR, "sum", each, number(1))
                term = divide(t.Reduction(term.shape, "sum", each, term), count)
            else:
                term = t.Average(term.shape, term, *each)
        return term

    if moment in ("E", "Pr"):
        return apply_scripts(parser, mean(operand.terms[0]), operand.scripts)
    # Not as a mean of squared deviations, which would bind the variable within itself.
    first, second = operand.terms[0], operand.terms[-1]
    products = mean(_outer(parser, first, second)), _outer(parser, mean(first), mean(second))
    return apply_scripts(parser, parser.algebra.entrywise("-", *products), operand.scripts)


def _under_density(parser: Parser, moment: Moment, mean: information.Mean) -> Term:
    """The operand is read anew for each mean, since that binds variables of its own."""
    start, scripts = parser.place, list[Node]()

    def mean_of(chosen: Callable[[list[Term]], Term]) -> Term:
        def body() -> Term:
            parser.place = start
            operand = _operand(parser, moment)
            scripts[:] = operand.scripts
            return chosen(operand.terms)

        return mean(body)

    value = mean_of(lambda terms: terms[0])
    if moment in ("Var", "Cov"):
        products = mean_of(lambda terms: _outer(parser, terms[0], terms[-1]))
        means = _outer(parser, value, mean_of(lambda terms: terms[-1]))
        value = parser.algebra.entrywise("-", products, means)
    return apply_scripts(parser, value, scripts)


def _moment(parser: Parser, moment: Moment, terms: list[Term], mean: Mean) -> Term:
    if moment in ("E", "Pr"):
        return mean(terms[0])
    deviations = [parser.algebra.entrywise("-", term, mean(term)) for term in terms]
    if len(terms) == 1 and terms[0].shape == SCALAR:
        return mean(parser.algebra.power(deviations[0], number(2)))
    return mean(_outer(parser, deviations[0], deviations[-1]))


def _outer(parser: Parser, first: Term, second: Term) -> Term:
    for term in (first, second):
        if term.shape[1] != ONE:
            raise ShapeMismatch(f"shape mismatch: {describe(term.shape)} has no covariance")
    row = second if second.shape == SCALAR else parser.algebra.apply("transpose", second)
    return parser.algebra.times(first, row)


def _operand(parser: Parser, moment: Moment) -> _Operand:
    if parser.peek() not in GROUPING:
        if moment in ("Cov", "Pr"):
            raise Unreadable(f"{moment} needs its argument in brackets")
        return _Operand([_unbracketed(parser, moment)], (), [])
    bracket = parser.take()
    content, condition = split_at_bar(bracket.children)
    if moment == "Pr":
        return _Operand([read_event(parser, content)], condition, parser.scripts())
    arguments = split(content)
    if len(arguments) > (2 if moment == "Cov" else 1):
        raise Unreadable(f"{moment} has too many arguments in {latex([bracket])[:60]}")
    operand = _Operand([parser.read(each) for each in arguments], condition, parser.scripts())
    is_sum = len(arguments) == 1 and not condition and not SIGNS.isdisjoint(texts(content[1:]))
    is_raised = any(node.text == "^" and not is_transpose(node) for node in operand.scripts)
    goes_on = bracket.text == "(" and parser.at_factor() and _is_random_ahead(parser)
    factors = [node for node in content if node.text not in SCRIPTS]
    is_product = moment == "E" and bracket.text == "(" and not condition and len(factors) > 1
    if (is_sum and goes_on) or (is_raised and (is_sum or is_product)):
        raise Unreadable(
            f"it is unclear whether {moment} ends with {latex([bracket])[:60]}; "
            f"write {moment}[(a + b)^2] or ({moment}[a + b])^2"
        )
    return operand


def _unbracketed(parser: Parser, moment: Moment) -> Term:
    """All factors side by side, up to the next such operator: E XY, and E X E Y."""
    factors = [parser.factor()]
    while parser.at_factor() and not _spelling(parser, parser.place):
        factors.append(parser.factor())
    if (moment == "Var" and len(factors) > 1) or _is_random_ahead(parser):
        raise Unreadable(f"it is unclear where {moment} ends; put its argument in brackets")
    return parser.algebra.product(factors)


def _is_random_ahead(parser: Parser) -> bool:
    """Whether a later factor of the product is random, or has a bound variable."""
    place = parser.place
    factors = parser.remaining_factors()
    parser.place = place
    meanings = [each.meaning for names in parser.context.local.values() for each in names]
    bound = {meaning for meaning in meanings if isinstance(meaning, t.Symbol)}
    return any(any(t.random_variables(factor, also=bound)) for factor in factors)


def _condition(parser: Parser, *lists: Nodes) -> tuple[tuple[t.Variable, ...], Term | None]:
    """The variables that are given, and the indicator of the event that is."""
    variables, events = [], []
    for nodes in filter(None, lists):
        is_one_event = is_compound_event(parser, nodes) and "," not in texts(nodes)
        for item in [nodes] if is_one_event else split(nodes):
            is_event = is_compound_event(parser, item) or not ORDERS.isdisjoint(texts(item))
            if is_event or texts(item[:1]) in ([r"\{"], ["("]):
                _refuse_null_event(parser, item)
                events.append(read_event(parser, item))
            elif variable := random_variable(parser, item):
                variables.append(variable)
            else:
                raise Unreadable(
                    f"{latex(item)[:60]} is given, but is no random symbol, event or filtration"
                )
    return tuple(variables), parser.algebra.product(events) if events else None


def _refuse_null_event(parser: Parser, nodes: Nodes) -> None:
    """Given X = x, a ratio of probabilities is meant only if X takes finitely many values."""
    while len(nodes) == 1 and nodes[0].text in GROUPING:
        nodes = nodes[0].children
    if "=" in texts(nodes):
        variable = random_variable(parser, split(nodes, ("=",))[0])
        if not variable or variable.symbol not in parser.context.scope.discrete:
            raise Unreadable(
                f"the condition {latex(nodes)[:60]} may have probability 0; "
                "condition on the variable itself, or declare it in a finite set"
            )
