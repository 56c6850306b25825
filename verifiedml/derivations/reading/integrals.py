"""Integrals, sums over the values of a discrete variable, and [F]_a^b."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.algebra import divide, scalar
from verifiedml.derivations.reading.domains import domain_of
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.open_bodies import open_body, refuse_stray_summands
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.supports import (
    declared_ends,
    declared_value,
    is_one_name,
    refuse_ties,
    settle,
    support_of,
)
from verifiedml.derivations.reading.walking import mentions, parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import INTEGRALS

# The lower and the upper end. None is infinite.
Ends = tuple[Term | None, Term | None]

_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\mathit{d}", r"\mathsf{d}")
_FUSED_DIFFERENTIAL = re.compile(r"\\mathrm\{d ?([a-zA-Z]|\\[a-z]+)\}")


def integral(parser: Parser, sign: str) -> Term:
    """∫ f dx, or ∫ dx f, whose body reaches as far as that of a sum."""
    scripts = parser.scripts()
    limits = {node.text: node.children for node in scripts}
    if len(limits) < len(scripts) or "'" in limits:
        raise Unreadable(f"{sign}{latex(scripts)} has scripts that are not read")
    ends = _ends(parser, limits.get("_"), limits.get("^"))
    domain = split(limits.get("_", ()), (r"\in",))[-1]
    parser.nodes = (*parser.nodes[: parser.place], *_spelled_out(parser.nodes[parser.place :]))
    start, end = parser.place, _own_differential(parser.nodes, parser.place)
    names: list[Nodes] = []
    parser.place = end
    while _differential_at(parser.nodes, parser.place) and not (names and ends):
        parser.take()
        power = [parser.take()] if parser.peek() == "^" else []  # as in dⁿx
        names.append((parser.take(), *parser.scripts()))
        if power:
            _require_points_of(parser, (Node(r"\mathbb{R}"), *power), names[-1:])
    if len(names) < INTEGRALS[sign]:
        raise Unreadable(f"{sign} needs a differential for each variable, and no limits")
    body = parser.nodes[start:end]
    body = body[:-1] if texts(body[-1:]) == [r"\cdot"] else body
    _refuse_other_integrals(parser, names, has_body=bool(body))
    *named, _ = split(limits.get("_", ()), ("=", r"\in"))
    if named and is_one_name(named[0]) and named[0] not in names:
        raise Unreadable(
            f"the integral over {latex(named[0])} ends in d{latex(names[0])}; "
            "write the inner differential first"
        )
    if texts(domain) == [r"\mathbb{R}", "^"]:
        _require_points_of(parser, domain, names)

    def integrand() -> Term:
        if body:
            return parser.read(body)
        return open_body(parser, names) if parser.at_factor() else parser.read((Node("1"),))

    if ends:
        return _definite(parser, names[0], ends, integrand)
    if domain and not _is_whole_space(parser, domain, names):
        return _over_region(parser, names, domain, integrand)
    for name in names:
        settle(support_of(parser, name), is_discrete=False)
    whole = over_all_values(parser, names[::-1], integrand)
    if not limits and not any(isinstance(part, t.Density) for part in parts(whole)):
        parser.context.maybe_indefinite += [latex(name) for name in names]
    is_real_line = texts(domain[:1]) == [r"\mathbb{R}"]
    if is_real_line and isinstance(whole, t.Integral) and (whole.low or whole.high):
        raise Unreadable(f"write the ends of {latex(names[-1])} on the integral")
    return whole


def _require_points_of(parser: Parser, space: Nodes, names: list[Nodes]) -> None:
    """Each variable is a point of ℝᵈ, or else they are its d entries."""
    shape = domain_of(parser, space).shape
    values = [declared_value(parser, name) for name in names]
    shapes = {value.shape if value else SCALAR for value in values}
    if shapes != {shape} and (shapes, shape[0]) != ({SCALAR}, t.Index(None, len(names))):
        raise Unreadable(
            f"the variable of this integral must be declared as a point of {latex(space)}"
        )


def _spelled_out(nodes: Nodes) -> Iterator[Node]:
    r"""Parts \mathrm{dx} in two, and takes the differential out of \frac{dx}{a}."""
    for place, node in enumerate(nodes):
        above = tuple(_spelled_out(node.children[0].children)) if node.text == r"\frac" else ()
        if fused := _FUSED_DIFFERENTIAL.fullmatch(node.text):
            yield from (Node(r"\mathrm{d}"), Node(fused[1]))
        elif (
            len(above) >= 2
            and _differential_at(above, len(above) - 2)
            and not _differential_at(node.children[1].children, 0)
            and not any(_differential_at(nodes, at) for at in range(place, len(nodes)))
        ):
            yield Node(r"\frac", (Node("{", above[:-2] or (Node("1"),)), node.children[1]))
            yield from above[-2:]
        else:
            yield node


def _differential_at(nodes: Nodes, place: int) -> bool:
    ahead = nodes[place : place + 3]
    if len(ahead) < 2 or ahead[0].text not in _DIFFERENTIALS:
        return False
    name = ahead[-1] if ahead[1].text == "^" and not ahead[1].children[0].is_number else ahead[1]
    return name.is_name and name.text not in _DIFFERENTIALS and name.text not in INTEGRALS


def _own_differential(nodes: Nodes, start: int) -> int:
    """Where the first one stands that no inner integral takes."""
    inner = 0
    for place in range(start, len(nodes)):
        inner += INTEGRALS.get(nodes[place].text, 0)
        if _differential_at(nodes, place):
            if not inner:
                return place
            inner -= 1
    raise Unreadable("an integral needs its differential, such as dx, outside any bracket")


def _refuse_other_integrals(parser: Parser, names: list[Nodes], *, has_body: bool) -> None:
    following = parser.nodes[parser.place :]
    bracket = following[0].children if texts(following[:1]) == ["("] else ()
    if is_one_name(bracket) and (has_body or bracket not in names):
        raise Unreadable("an integral against a measure, as in dP(x), is not read; write p(x) dx")
    if any(name[0].text in ("W", "B") and name[1:] for name in names):
        raise Unreadable("stochastic integrals are not read")
    rest = split(following, INTEGRALS)[0]
    if not has_body and any(_differential_at(rest, at) for at in range(len(rest))):
        raise Unreadable(r"it is unclear which d is the differential; for a product, write d \cdot")


def _ends(parser: Parser, lower: Nodes | None, upper: Nodes | None) -> Ends | None:
    """None if the integral is over all values of its variable."""
    if lower and upper:
        lower, upper = (split(each, ("=",))[-1] for each in (lower, upper))
    elif lower and texts(lower) == ["["] and len(split(lower[0].children)) == 2:
        lower, upper = split(lower[0].children)
    elif upper:
        raise Unreadable("the integral has an upper end, and no lower one")
    else:
        return None
    low = None if texts(lower) == ["-", r"\infty"] else parser.read(lower)
    high = None if texts(upper) in ([r"\infty"], ["+", r"\infty"]) else parser.read(upper)
    return low and scalar(low, "an end"), high and scalar(high, "an end")


def _is_whole_space(parser: Parser, domain: Nodes, names: list[Nodes]) -> bool:
    """ℝᵈ; or for the variables of densities, a set that is named after one, as 𝒵 and Z are."""
    if texts(domain) in ([r"\mathbb{R}"], [r"\mathbb{R}", "^"]):
        return True
    letters = {letters_of(name[0].text).lower() for name in names}
    is_named = len(domain) == 1 and letters_of(domain[0].text).lower() in letters
    return is_named and all(support_of(parser, name) for name in names)


def _over_region(
    parser: Parser, names: list[Nodes], domain: Nodes, integrand: Callable[[], Term]
) -> Term:
    """Over a set of which nothing is known but its name."""
    if len(names) > 1 or not is_one_name(domain) or domain[0].text.startswith(r"\mathbb"):
        raise Unreadable(r"an integral is read between two ends, over \mathbb{R}^d or a named set")
    if support_of(parser, names[0]) or declared_value(parser, domain):
        raise Unreadable(f"if {latex(domain)} has all values of {latex(names[0])}, leave it out")
    if any(parser.context.candidates(node.text) for node in all_nodes(domain[1:])):
        raise Unreadable(f"an integral over a set that varies, as {latex(domain)} may, is not read")
    declared = declared_value(parser, names[0])
    symbol, body = bound_in(parser, names[0], declared.shape if declared else SCALAR, integrand)
    return t.Integral(body.shape, symbol, body, region=latex(domain))


def _definite(parser: Parser, name: Nodes, ends: Ends, integrand: Callable[[], Term]) -> Term:
    support = support_of(parser, name)
    declared = declared_value(parser, name)
    if ends == (None, None) and declared and declared.shape != SCALAR:
        return over_all_values(parser, [name], integrand)
    symbol, body = bound_in(parser, name, SCALAR, integrand)
    has_density = any(isinstance(part, t.Density) for part in parts(body))
    settle(support if has_density else None, is_discrete=False)
    return t.Integral(body.shape, symbol, body, *ends, support if has_density else None)


def over_all_values(parser: Parser, names: Sequence[Nodes], integrand: Callable[[], Term]) -> Term:
    """The integral or sum in each of the variables, the first outermost."""
    if not names:
        return integrand()
    name, support = names[0], support_of(parser, names[0])

    def inner() -> Term:
        return over_all_values(parser, names[1:], integrand)

    if support and support.values:
        index = t.IndexVariable(latex(name), support.values)
        with parser.context.binding():
            parser.context.bind(declared_name(name)[0], t.Index(index))
            body = inner()
        refuse_ties(parser, name, body)
        return t.Reduction(body.shape, "sum", t.Binder(index), body)
    if support:
        shape, ends = support.shape, support.ends
    else:
        declared = declared_value(parser, name)
        shape, ends = declared.shape if declared else SCALAR, declared_ends(parser, name)
    symbol, body = bound_in(parser, name, shape, inner)
    is_summed = support is not None and support.is_discrete
    if not is_summed and (found := _gaussian_factor(parser, body, symbol)):
        return t.Average(body.shape, found[0], symbol, found[1])
    return t.Integral(body.shape, symbol, body, *ends, support)


def _gaussian_factor(parser: Parser, body: Term, x: t.Symbol) -> tuple[Term, t.Law] | None:
    """If the body is the Gaussian density of the vector x times a rest: that rest, and the law."""
    _, symbol, law = parser.context.gaussians.get(id(body), (None, None, None))
    if law and symbol is x and not any(mentions(each, x) for each in law.parameters):
        volume = t.children(body)[1]  # A singular Gaussian has a mean, but no density.
        return divide(volume, volume), law
    if isinstance(body, t.Binary) and body.operator in ("*", "/"):
        if found := _gaussian_factor(parser, body.left, x):
            return replace(body, left=found[0]), found[1]
        if body.operator == "*" and (found := _gaussian_factor(parser, body.right, x)):
            return replace(body, right=found[0]), found[1]
    return None


def bound_in(
    parser: Parser, name: Nodes, shape: t.Shape, read_body: Callable[[], Term]
) -> tuple[t.Symbol, Term]:
    """A new symbol of that name, and the body that is read with it."""
    symbol = t.Symbol(latex(name), shape)
    with parser.context.binding():
        parser.context.bind(declared_name(name)[0], symbol)
        body = read_body()
    refuse_ties(parser, name, body)
    parser.context.scope.last_integrated = name
    return symbol, body


def sum_over_values(parser: Parser) -> Term | None:
    """Σ_z, where z is a variable of a declared density, and no index."""
    script = parser.nodes[parser.place : parser.place + 2]
    if texts(script[:1]) != ["_"] or "^" in texts(script):
        return None
    listed, *sets = split(script[0].children, (r"\in",))
    names = split(listed)
    supports = [support_of(parser, name) for name in names]
    if not all(supports) or len(sets) > 1 or not all(map(is_one_name, sets)):
        return None
    if sets and not all(_is_whole_space(parser, each, names) for each in sets):
        return None
    parser.take()
    for support in supports:
        settle(support, is_discrete=True)
    parser.has_loose_end = False
    return over_all_values(parser, names, lambda: open_body(parser, names))


def between_ends(parser: Parser, content: Nodes) -> Term | None:
    """[F]_a^b, if that is what the scripts ahead make of the content."""
    limits = {node.text: node.children for node in parser.nodes[parser.place : parser.place + 2]}
    if set(limits) != {"_", "^"}:
        return None
    *named, lower = split(limits["_"], ("=",))
    name = named[0] if named else _variable_of(parser, content)
    if name is None or not is_one_name(name):
        return None
    start, parser.place = parser.place, parser.place + 2
    symbol, body = bound_in(parser, name, SCALAR, lambda: parser.read(content))
    if not named and (body.shape != SCALAR or not mentions(body, symbol)):
        parser.place = start
        return None
    around = parser.context.find(declared_name(name)[0])
    if not named and around and parser.context.is_local(around):
        raise Unreadable(f"say which variable the ends are for, as in [...]_{{t={latex(lower)}}}")
    ends = (parser.read(end) for end in (split(limits["^"], ("=",))[-1], lower))
    high, low = (t.At(body.shape, body, symbol, scalar(end, "an end")) for end in ends)
    return apply_scripts(parser, t.Binary(body.shape, "-", high, low), parser.scripts())


def _variable_of(parser: Parser, content: Nodes) -> Nodes | None:
    """That of the last integral, unless it may as well be an undeclared letter of the content."""
    letters = {node.text for node in all_nodes(content) if node.text.isalpha()} - {"e", "d"}
    unknown = [letter for letter in letters if not parser.context.candidates(letter)]
    if len(unknown) == 1:
        return (Node(unknown[0]),)
    last = parser.context.scope.last_integrated
    declared = declared_value(parser, last) if last else None
    return last if last and (declared is None or declared.shape == SCALAR) else None


def all_nodes(nodes: Nodes) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from all_nodes(node.children)


def refuse_other_meanings(parser: Parser, sides: Nodes, terms: Sequence[Term]) -> None:
    """Of a whole relation: ∫ f dx may be an antiderivative, and an entropy may be in bits."""
    context = parser.context
    for name in context.maybe_indefinite:
        declared = context.find(Name(name))
        symbol = declared.meaning if declared else None
        is_free = isinstance(symbol, t.Symbol) and any(mentions(term, symbol) for term in terms)
        if is_free and any(_is_summand(term, name) for term in terms):
            raise Unreadable(
                f"the integral in {name} may be an antiderivative; give it ends, "
                "or differentiate the other side"
            )
    refuse_stray_summands(parser, terms)
    if context.has_entropy:
        written = texts(tuple(all_nodes(sides)))
        if (r"\log", "_") in pairwise(written):
            raise Unreadable("an entropy or divergence is in nats, but a logarithm here has a base")


def _is_summand(term: Term, name: str) -> bool:
    """Whether an integral in that variable stands outside every divisor and function."""
    match term:
        case t.Integral():
            return term.symbol.name == name
        case t.Binary(operator="/"):
            return _is_summand(term.left, name)
        case t.Binary(operator="+" | "-" | "*") | t.Unary(operator="-") | t.Derivative():
            return any(_is_summand(child, name) for child in t.children(term))
    return False
