"""Scalar expressions: one entry of a term, with derivatives taken and nothing simplified.

An expression is defined only where all of its parts are.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias, assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.polynomials import Place, Rational, Span


@dataclass(frozen=True)
class Literal:
    value: Rational


@dataclass(frozen=True)
class PiLiteral:
    pass


@dataclass(frozen=True)
class PlaceValue:
    place: Place


@dataclass(frozen=True)
class PlaceTest:
    """1 if the two indices are in this order, and 0 if not."""

    left: Place
    order: t.Order
    right: Place


@dataclass(frozen=True)
class SymbolEntry:
    """An entry of a symbol. `places` are its indices within its family, its row and its column."""

    symbol: t.Symbol
    places: tuple[Place, ...]


@dataclass(frozen=True)
class Add:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Multiply:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Power:
    base: Expression
    exponent: Expression


@dataclass(frozen=True)
class Root:
    """The square root of a sum of squares, which needs no proof that it is defined."""

    squares: Expression


@dataclass(frozen=True)
class Apply:
    """The scalar function of that name in `operators`."""

    name: str
    argument: Expression


@dataclass(frozen=True)
class Sum:
    index: str
    body: Expression


@dataclass(frozen=True)
class InfiniteSum:
    """A sum without an end. With `factorial`, each term is over the factorial of that place."""

    index: str
    body: Expression
    factorial: Place | None = None


@dataclass(frozen=True)
class Product:
    """Over those values of the index at which `weight` is 1. With no index it has one factor."""

    index: str
    body: Expression
    weight: Expression


@dataclass(frozen=True)
class ScalarIntegral:
    """In `variable`, which is its own. An end that is None is infinite.

    Without ends, it is over the `space`: a discrete support, or the points of a shape in a named
    set, or with no name all of them. It `is_differentiated` if a derivative was moved under it.
    """

    variable: t.Symbol
    body: Expression
    low: Expression | None
    high: Expression | None
    space: tuple[str, t.Shape] | t.Support
    is_differentiated: bool = False


@dataclass(frozen=True)
class Maximum:
    """Over those values of the index at which `weight` is 1."""

    index: str
    body: Expression
    weight: Expression


@dataclass(frozen=True)
class IfElse:
    """Without `otherwise`, it is undefined where it is reached and its test fails."""

    left: Expression
    order: t.Order
    right: Expression
    then: Expression
    otherwise: Expression | None


@dataclass(frozen=True)
class FunctionValue:
    """An entry of an unknown function's value.

    Attributes:
        places: its indices within its family, and then, unless it is a scalar, its row and column.
        partials: the derivatives taken of it, each as an argument's number and an entry of that.
        arguments, axes: each argument is given by its entry at the matching `axes`, which are a
            row, or for a matrix a row and a column.
    """

    function: t.Function
    places: tuple[Place, ...]
    partials: tuple[tuple[int, tuple[Place, ...]], ...]
    arguments: tuple[Expression, ...]
    axes: tuple[tuple[Place, ...], ...]


@dataclass(frozen=True)
class InverseEntry:
    """Entry (i, j) of the inverse of the matrix whose entry at (row, column) is `matrix`."""

    row: Place
    column: Place
    matrix: Expression
    i: Place
    j: Place


@dataclass(frozen=True)
class MatrixFunction:
    """A function of the matrix whose entry at (row, column) is `matrix`, or an entry of one.

    `kind` is one of `MATRIX_KINDS`.
    """

    kind: str
    row: str
    column: str
    matrix: Expression
    places: tuple[Place, ...]


@dataclass(frozen=True)
class LawEntries:
    """A named law, each of whose parameters is given by its entry at (`row`, `column`)."""

    name: t.LawName
    parameters: tuple[Expression, ...]
    row: Place
    column: Place


@dataclass(frozen=True)
class Mean:
    """The expectation of `body` over `outcome`, given the symbols of which `given` has an entry.

    With `draw`, that symbol is its own and has that law. It `is_differentiated` if it stands for
    the derivative of an expectation.
    """

    outcome: str
    body: Expression
    given: tuple[SymbolEntry, ...] = ()
    draw: tuple[t.Symbol, LawEntries] | None = None
    is_differentiated: bool = False


@dataclass(frozen=True)
class Guard:
    """`value`, defined only where `required` is defined too."""

    required: Expression
    value: Expression


@dataclass(frozen=True)
class InRange:
    """`value`, defined only if the index lies in the span, whose ends are not generic."""

    place: Place
    span: Span
    value: Expression


Expression: TypeAlias = (
    (Literal | PiLiteral | PlaceValue | PlaceTest | SymbolEntry)
    | (
        Add
        | Multiply
        | Power
        | Root
        | Apply
        | Sum
        | InfiniteSum
        | ScalarIntegral
        | Product
        | Maximum
        | IfElse
    )
    | (FunctionValue | InverseEntry | MatrixFunction | Mean | Guard | InRange)
)


def times(first: Expression, *others: Expression) -> Expression:
    return Multiply(first, times(*others)) if others else first


def minus(a: Expression) -> Expression:
    return Multiply(Literal(-1), a)


def power(a: Expression, exponent: Rational) -> Expression:
    return Power(a, Literal(exponent))


def children(node: Expression) -> list[Expression]:
    found: list[Expression] = []

    def noted(part: Expression) -> Expression:
        found.append(part)
        return part

    rebuilt(node, noted, {})
    return found


def substituted(
    node: Expression,
    symbol: t.Symbol,
    entry: Callable[..., Expression],
    spend: Callable[[int], None],
) -> Expression:
    """The node with `entry(row, column)` for each entry of the symbol."""
    spend(1)
    if isinstance(node, SymbolEntry) and node.symbol is symbol:
        return entry(*node.places)
    return rebuilt(node, lambda part: substituted(part, symbol, entry, spend), {})


def rebuilt(
    node: Expression, new: Callable[[Expression], Expression], names: Mapping[str, str]
) -> Expression:
    """The node with `new` applied to each of its direct parts, and its own indices renamed."""

    def at(place: Place) -> Place:
        return names.get(place[0], place[0]), place[1]

    match node:
        case Multiply(a, b) | Add(a, b) | Power(a, b) | Guard(a, b):
            return type(node)(new(a), new(b))
        case Literal() | PiLiteral():
            return node
        case PlaceValue(place):
            return PlaceValue(at(place))
        case PlaceTest(left, order, right):
            return PlaceTest(at(left), order, at(right))
        case SymbolEntry(symbol, places):
            return SymbolEntry(symbol, tuple(map(at, places)))
        case Root(squares):
            return Root(new(squares))
        case Apply(name, argument):
            return Apply(name, new(argument))
        case Sum(index, body):
            return Sum(names.get(index, index), new(body))
        case InfiniteSum(index, body, factorial):
            return InfiniteSum(names.get(index, index), new(body), factorial and at(factorial))
        case Maximum(index, body, weight) | Product(index, body, weight):
            return type(node)(names.get(index, index), new(body), new(weight))
        case ScalarIntegral(body=body, low=low, high=high):
            return replace(node, body=new(body), low=low and new(low), high=high and new(high))
        case IfElse(a, order, b, then, otherwise):
            return IfElse(new(a), order, new(b), new(then), otherwise and new(otherwise))
        case FunctionValue(function, places, partials, arguments, axes):
            partials = tuple((number, tuple(map(at, entry))) for number, entry in partials)
            places, axes = tuple(map(at, places)), tuple(tuple(map(at, each)) for each in axes)
            return FunctionValue(function, places, partials, tuple(map(new, arguments)), axes)
        case InverseEntry(row, column, matrix, i, j):
            return InverseEntry(at(row), at(column), new(matrix), at(i), at(j))
        case MatrixFunction(kind, down, across, matrix, places):
            down, across = names.get(down, down), names.get(across, across)
            return MatrixFunction(kind, down, across, new(matrix), tuple(map(at, places)))
        case Mean(outcome, body, given, draw):
            given = tuple(SymbolEntry(each.symbol, tuple(map(at, each.places))) for each in given)
            if draw:
                draw = draw[0], replace(draw[1], parameters=tuple(map(new, draw[1].parameters)))
            return Mean(outcome, new(body), given, draw, node.is_differentiated)
        case InRange(place, span, value):
            return InRange(at(place), span, new(value))
        case _:
            assert_never(node)
