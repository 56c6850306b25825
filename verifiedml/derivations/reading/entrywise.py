"""A function of one scalar, applied to each entry of a vector or matrix.

It is written as a sum over unit vectors, so the prover and the refuter need no rule for it.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from verifiedml.derivations import operators
from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import TermBuilder, divide, number
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Shape, Term


def tabulated(shape: Shape, entry: Callable[[Index, Index], Term]) -> Term:
    """The vector or matrix whose entry in row i and column j is `entry(i, j)`."""
    rows, columns = shape
    i, j = (
        ONE if size == ONE else Index(t.IndexVariable(name, t.Range(ONE, size)))
        for name, size in (("i", rows), ("j", columns))
    )
    term = entry(i, j)
    if j.variable:
        row = t.Entry((ONE, columns), t.Identity((columns, columns)), j, None)
        term = _sum(j.variable, t.Binary(row.shape, "*", row, term))
    if i.variable:
        column = t.Entry((rows, ONE), t.Identity((rows, rows)), None, i)
        term = _sum(i.variable, t.Binary(shape, "*", column, term))
    return term


def _sum(index: t.IndexVariable, body: Term) -> Term:
    return t.Reduction(body.shape, "sum", t.Binder(index), body)


def entrywise(algebra: TermBuilder, function: Callable[[Term], Term], argument: Term) -> Term:
    """`function` is called once, with a scalar, and must give one."""
    if argument.shape == SCALAR:
        return function(argument)
    symbol = t.Symbol("u", argument.shape)
    whole = argument if isinstance(argument, t.Variable) else t.Variable(symbol.shape, symbol)
    term = tabulated(argument.shape, lambda i, j: function(t.Entry(SCALAR, whole, i, j)))
    term = term if whole is argument else t.At(term.shape, term, symbol, argument)
    algebra.entrywise_terms.append(term)
    return term


def total(function: Callable[[Term], Term], vector: Term) -> Term:
    """The sum of a function of each entry of a column or row."""
    symbol, is_column = t.Symbol("u", vector.shape), vector.shape[1] == ONE
    whole = vector if isinstance(vector, t.Variable) else t.Variable(symbol.shape, symbol)
    k = t.IndexVariable("k", t.Range(ONE, vector.shape[0 if is_column else 1]))
    place = (Index(k), ONE) if is_column else (ONE, Index(k))
    term = _sum(k, function(t.Entry(SCALAR, whole, *place)))
    return term if whole is vector else t.At(SCALAR, term, symbol, vector)


def quotient(algebra: TermBuilder, left: Term, right: Term) -> Term:
    """left / right. An entrywise divisor, as in g / √v, divides entry by entry."""
    if not (algebra.is_entrywise(right) and ONE in right.shape):
        return divide(left, right)
    return entrywise_quotient(algebra, left, right)


def entrywise_quotient(algebra: TermBuilder, left: Term, right: Term) -> Term:
    if right.shape == SCALAR:
        return divide(left, right)
    reciprocal = entrywise(algebra, partial(divide, number(1)), right)
    is_scalar = left.shape == SCALAR
    term = (
        algebra.times(left, reciprocal) if is_scalar else algebra.entrywise("⊙", left, reciprocal)
    )
    algebra.entrywise_terms.append(term)
    return term


def is_scalar_formula(term: Term) -> bool:
    """Whether it is a scalar, with no norm or transpose to show that vectors are meant."""
    names = (part.operator for part in parts(term) if isinstance(part, t.Unary))
    return term.shape == SCALAR and not any(
        isinstance(operators.table().get(name), operators.MatrixOperator) for name in names
    )


def refuse_square(algebra: TermBuilder, name: str, argument: Term) -> None:
    """exp A and f(A) mostly mean a function of the matrix as a whole."""
    rows, columns = map(algebra.resolved, argument.shape)
    if ONE not in (rows, columns) and (
        rows == columns or any(map(algebra.is_open, (rows, columns)))
    ):
        raise Unreadable(
            f"{name} of a square matrix may be a matrix function or act on each entry; "
            "write it entry by entry"
        )


def broadcast(algebra: TermBuilder, operator: Literal["+", "-"], left: Term, right: Term) -> Term:
    """left ± right. As in 1 − σ(z), a scalar stands for each entry beside an entrywise term."""
    for constant, other in (left, right), (right, left):
        is_entrywise = algebra.in_entrywise_product or algebra.is_entrywise(other)
        fits = other.shape != SCALAR and other.shape[0] != other.shape[1]
        if constant.shape == SCALAR and is_entrywise and fits:
            filled = algebra.times(constant, number(1, other.shape))
            sides = (filled, right) if constant is left else (left, filled)
            algebra.entrywise_terms.append(algebra.entrywise(operator, *sides))
            return algebra.entrywise_terms[-1]
    return algebra.entrywise(operator, left, right)


def softmax(algebra: TermBuilder, argument: Term) -> Term:
    if argument.shape == SCALAR or ONE not in argument.shape:
        raise ShapeMismatch(r"softmax takes a vector; write its entry as \mathrm{softmax}(z)_i")
    symbol = t.Symbol("u", argument.shape)
    vector = t.Variable(symbol.shape, symbol)
    exp = partial(algebra.apply, "exp")
    term = divide(entrywise(algebra, exp, vector), total(exp, vector))
    algebra.entrywise_terms.append(t.At(term.shape, term, symbol, argument))
    return algebra.entrywise_terms[-1]
