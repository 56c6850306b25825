"""Factorials and binomial coefficients, as the products that define them."""

import math

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import divide, number, scalar
from verifiedml.derivations.reading.linear import LinearIndex, as_linear
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Index, IndexVariable, Range, Term

_MAX_MULTIPLIED_OUT = 20


def factorial(parser: Parser, argument: Term) -> Term:
    """n!, (n − k)! or (2k)!. It is undefined below 0."""
    count = as_linear(argument)
    if count and not count.multiples and 0 <= count.constant <= _MAX_MULTIPLIED_OUT:
        return number(math.factorial(count.constant))
    if count and list(count.multiples.values()) == [2] and count.constant in (0, 1):
        half = Index(next(iter(count.multiples)))
        j = _running(Index(None), half)
        pair = (LinearIndex.of(j) * 2 + LinearIndex({}, count.constant - n) for n in (0, 1))
        first, second = (each.term for each in pair)
        return _product(parser, j, t.Binary(SCALAR, "*", first, second))
    subtracted = [v for v, n in count.multiples.items() if n < 0] if count else []
    low = Index(next(iter(subtracted), None))
    high = (count + LinearIndex.of(low)).index if count else None
    if high is None:
        raise Unreadable("a factorial is read of an index or size n, of n - k and of 2k")
    j = _running(low, high)
    return _product(parser, j, (LinearIndex.of(j) - LinearIndex.of(low)).term)


def binomial(parser: Parser, top: Term, bottom: Term) -> Term:
    """n!/(k!·(n − k)!), or n·(n − 1)⋯(n − k + 1)/k! if k may exceed n or n is any real number."""
    n, k, order = t.as_index(top), t.as_index(bottom), parser.context.order
    difference = t.Binary(SCALAR, "-", scalar(top, "the top of a binomial coefficient"), bottom)
    if n and (k is None or (k.variable and order.at_most(k, n))):
        below = t.Binary(SCALAR, "*", factorial(parser, bottom), factorial(parser, difference))
        return divide(factorial(parser, top), below)
    if k is None:
        raise Unreadable("the bottom of a binomial coefficient must be an index or a size")
    j = _running(Index(None), k)
    falling = t.Binary(SCALAR, "-", top, t.IndexValue(SCALAR, j.plus(-1)))
    return _product(parser, j, divide(falling, t.IndexValue(SCALAR, j)))


def _running(after: Index, last: Index) -> Index:
    return Index(IndexVariable("j", Range(after.plus(1), last)))


def _product(parser: Parser, j: Index, factor: Term) -> Term:
    """It may have no factors, but not fewer."""
    assert j.variable
    assert j.variable.range
    product = t.Reduction(SCALAR, "product", t.Binder(j.variable), factor)
    after, last = j.variable.range.low.plus(-1), j.variable.range.high
    if parser.context.order.at_most(after, last):
        return product
    test = t.Relation(t.IndexValue(SCALAR, last), "≥", t.IndexValue(SCALAR, after))
    return t.Cases(SCALAR, ((test, product),), None)
