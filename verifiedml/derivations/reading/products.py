"""Factorials, binomial coefficients and powers of a matrix, as the products that define them."""

import math
from collections.abc import Callable

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import divide, number, scalar
from verifiedml.derivations.reading.linear import LinearIndex, as_linear
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Index, IndexVariable, Range, Term

_MAX_MULTIPLIED_OUT = 20
_ZERO = Index(None)


def factorial(parser: Parser, argument: Term) -> Term:
    """n!, (n − k)!, (2k)! or (2k + 1)!, or Γ(k + 1) for a count k. It is undefined below 0."""
    if isinstance(argument, t.Variable) and argument.symbol in parser.context.scope.whole:
        following = t.Binary(SCALAR, "+", scalar(argument, "what stands before !"), number(1))
        return parser.algebra.apply("gamma", following)
    count = as_linear(argument)
    if count and not count.multiples and 0 <= count.constant <= _MAX_MULTIPLIED_OUT:
        return number(math.factorial(count.constant))
    if count and list(count.multiples.values()) == [2] and count.constant in (0, 1):

        def pair(j: LinearIndex) -> Term:
            first, second = (j * 2 + LinearIndex({}, count.constant - n) for n in (0, 1))
            return t.Binary(SCALAR, "*", first.term, second.term)

        return _product(parser, _ZERO, Index(next(iter(count.multiples))), pair)
    if (ends := _as_difference(argument)) is None:
        raise Unreadable(
            r"a factorial is read of an index or size n, of n - k, of 2k, "
            r"and of a count such as `let k_i \in 0..\infty for i = 1..n`"
        )
    return _product(parser, *ends, lambda j: (j - LinearIndex.of(ends[0])).term)


def binomial(parser: Parser, top: Term, bottom: Term) -> Term:
    """n!/(k!·(n − k)!), or n·(n − 1)⋯(n − k + 1)/k! if k may exceed n or n is any real number."""
    n, k, order = t.as_index(top), t.as_index(bottom), parser.context.order
    difference = t.Binary(SCALAR, "-", scalar(top, "the top of a binomial coefficient"), bottom)
    if n and (k is None or (k.variable and order.at_most(k, n))):
        below = t.Binary(SCALAR, "*", factorial(parser, bottom), factorial(parser, difference))
        return divide(factorial(parser, top), below)
    if k is None:
        raise Unreadable("the bottom of a binomial coefficient must be an index or a size")

    def factor(j: LinearIndex) -> Term:
        return divide(t.Binary(SCALAR, "-", top, (j - LinearIndex({}, 1)).term), j.term)

    return _product(parser, _ZERO, k, factor)


def matrix_power(parser: Parser, base: Term, exponent: Term) -> Term | None:
    """Aᵗ or Aᵗ⁻ˢ, if the exponent has an index and cannot be negative."""
    ends = _as_difference(exponent)
    if base.shape == SCALAR or not ends or not any(end.variable for end in ends):
        return None
    parser.algebra.square(base, "the base of a power")
    return _product(parser, *ends, lambda _: base) if parser.context.order.at_most(*ends) else None


def _as_difference(term: Term) -> tuple[Index, Index] | None:
    """Indices a and b such that the term is b − a."""
    count = as_linear(term)
    if count is None:
        return None
    low = Index(next((variable for variable, n in count.multiples.items() if n < 0), None))
    high = (count + LinearIndex.of(low)).index
    return (low, high) if high else None


def _product(
    parser: Parser, after: Index, last: Index, factor: Callable[[LinearIndex], Term]
) -> Term:
    """It may have no factors, but is undefined with fewer."""
    j = IndexVariable("j", Range(after.plus(1), last))
    body = factor(LinearIndex.of(Index(j)))
    product = t.Reduction(body.shape, "product", t.Binder(j), body)
    if parser.context.order.at_most(after, last):
        return product
    test = t.Relation(t.IndexValue(SCALAR, last), "≥", t.IndexValue(SCALAR, after))
    return t.Cases(SCALAR, ((test, product),), None)
