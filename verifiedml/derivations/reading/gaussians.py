"""The Gaussian density, which is read as its formula."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import divide, is_zero, number, root
from verifiedml.derivations.reading.densities import Arguments
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.supports import declared_value, support_of
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING

_NAMES = (r"\mathcal{N}", r"\mathscr{N}", r"\mathrm{N}", r"\mathsf{N}", r"\mathrm{Normal}", "N")


def is_gaussian(parser: Parser, head: Nodes) -> bool:
    name = head[0].text
    return len(head) == 1 and name in _NAMES and is_only_a_size(parser, name)


def is_only_a_size(parser: Parser, name: str) -> bool:
    """Or not declared at all."""
    return all(isinstance(each.meaning, t.Index) for each in parser.context.candidates(name))


def density(parser: Parser, base: Node) -> Term | None:
    """𝒩(x | μ, Σ) or 𝒩(x; μ, σ²). The last argument is the variance, or the covariance."""
    if not is_gaussian(parser, (base,)) or parser.peek() not in GROUPING:
        return None
    if parser.context.candidates(base.text) and "," not in texts(
        parser.nodes[parser.place].children
    ):
        return None
    arguments = Arguments.of(parser.take().children)
    if len(arguments.values) != 1 or len(arguments.conditions) != 2:
        raise Unreadable(r"as a term, a Gaussian needs its point: \mathcal{N}(x | \mu, \sigma^2)")
    x, mean, variance = map(parser.read, arguments.values + arguments.conditions)
    value = _formula(parser, x, mean, variance)
    if (
        isinstance(x, t.Variable)
        and x.shape != SCALAR
        and (centre := parser.algebra.fitted(mean, x.shape))
    ):
        parser.context.gaussians[id(value)] = value, x.symbol, t.Law("normal", (centre, variance))
    return apply_scripts(parser, value, parser.scripts())


def _formula(parser: Parser, x: Term, mean: Term, variance: Term) -> Term:
    algebra = parser.algebra
    offset = x if is_zero(mean) and mean.shape == SCALAR else algebra.entrywise("-", x, mean)
    turn = algebra.times(number(2), t.Pi(SCALAR))
    if x.shape == SCALAR:
        distance = divide(algebra.power(offset, number(2)), variance)
        volume = root(algebra.times(turn, variance))
    else:
        size = t.IndexValue(SCALAR, algebra.resolved(x.shape[0]))
        distance = algebra.inner(offset, offset, algebra.inverse(variance))
        determinant = algebra.apply("det", variance, "a covariance")
        if scale := _multiple_of_identity(variance):
            distance = divide(algebra.inner(offset, offset), scale)
            determinant = algebra.power(scale, size)
        volume = root(algebra.times(algebra.power(turn, size), determinant))
    return divide(algebra.apply("exp", algebra.times(number(Fraction(-1, 2)), distance)), volume)


def _multiple_of_identity(matrix: Term) -> Term | None:
    """The c of c·I."""
    match matrix:
        case t.Identity():
            return number(1)
        case t.Binary(operator="*", right=t.Identity()) if matrix.left.shape == SCALAR:
            return matrix.left
    return None


@contextmanager
def variable_shaped(parser: Parser, laws: list[tuple[Nodes, Arguments]]) -> Iterator[None]:
    """Gives the undeclared variable of Gaussians the shape of their means."""
    with parser.context.binding():
        for head, arguments in laws:
            name = arguments.values[0]
            if is_gaussian(parser, head) and arguments.conditions:
                shape = parser.read(arguments.conditions[0]).shape
                if shape != SCALAR and not (
                    declared_value(parser, name) or support_of(parser, name)
                ):
                    parser.context.bind(declared_name(name)[0], t.Symbol("u", shape))
        yield
