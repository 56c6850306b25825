"""Typed terms: what a step means, exactly as it was written.

Every value is a real matrix. A vector is a column, and a scalar has the shape (1, 1). Indices count
as the author's do; the entries of a matrix count from 1. Symbols and index variables are compared
by identity, so that nothing can be captured. A term is undefined if any of its parts is, except for
the branches of `Cases` that are not taken and the terms that a `Binder` leaves out.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, SupportsIndex, TypeAlias, assert_never


@dataclass(frozen=True, eq=False)
class IndexVariable:
    """A whole number within `range`. Without one it is a size: any whole number from 1 up."""

    name: str
    range: Range | None = None

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        """∞ is pickled by name, since another process would take a copy for an ordinary size."""
        return "_INFINITY" if self is _INFINITY else super().__reduce_ex__(protocol)


@dataclass(frozen=True)
class Index:
    """`variable` + `offset`, or the constant `offset`."""

    variable: IndexVariable | None
    offset: int = 0

    def plus(self, shift: int) -> Index:
        return Index(self.variable, self.offset + shift)


@dataclass(frozen=True)
class TotalSize(IndexVariable):
    """The sum of several sizes, as a matrix of blocks has. Equal sums are equal."""

    parts: tuple[IndexVariable, ...] = ()


@dataclass(frozen=True)
class Range:
    """The whole numbers from `low` to `high`, both included. It may be empty.

    It has no upper end if `high` is `ENDLESS`.
    """

    low: Index
    high: Index


Order: TypeAlias = Literal["=", "≠", "<", "≤", ">", "≥"]
# A dimension is a positive constant, or a size plus an offset that is not negative.
Shape: TypeAlias = tuple[Index, Index]

ONE = Index(None, 1)
_INFINITY = IndexVariable("∞")
ENDLESS = Index(_INFINITY)
SCALAR: Shape = (ONE, ONE)


@dataclass(frozen=True)
class IndexCondition:
    left: Index
    operator: Order
    right: Index


@dataclass(frozen=True)
class Binder:
    """`variable` runs over those values of its range that meet the conditions."""

    variable: IndexVariable
    conditions: tuple[IndexCondition, ...] = ()

    def limit(self, test: IndexCondition) -> tuple[Literal["low", "high"], Index] | None:
        """The least or greatest value that the condition leaves the variable, if that is all."""
        if test.operator in ("=", "≠") or test.left.variable is test.right.variable:
            return None
        below, above = (test.left, test.right)[:: 1 if test.operator in ("<", "≤") else -1]
        below = below.plus(test.operator in ("<", ">"))
        if below.variable is self.variable:
            return "high", above.plus(-below.offset)
        return ("low", below.plus(-above.offset)) if above.variable is self.variable else None


SymbolKind: TypeAlias = Literal["fixed", "random", "event", "filtration"]


@dataclass(frozen=True, eq=False)
class Symbol:
    """A real unknown, or with `family` one for each choice of indices from those ranges.

    The ends of the ranges are constants or sizes, with offsets. Those that are not
    "fixed" live on one unknown probability space: a "random" variable, the indicator of an "event",
    or the increasing σ-algebras of a "filtration", which have no value and are only conditioned on.
    """

    name: str
    shape: Shape
    family: tuple[Range, ...] = ()
    kind: SymbolKind = "fixed"

    @property
    def is_random(self) -> bool:
        return self.kind != "fixed"


@dataclass(frozen=True, eq=False)
class Function:
    """An unknown function with values of `shape`, defined and smooth everywhere.

    With `family` there is one for each choice of indices, as for a `Symbol`. A parameter that is
    written as a subscript, such as the θ of h_θ(x), is an argument after the others.
    """

    name: str
    arguments: tuple[Shape, ...]
    shape: Shape = SCALAR
    family: tuple[Range, ...] = ()


@dataclass(frozen=True, eq=False)
class DeclaredSet(Function):
    """An unknown set that is not empty, as a map onto it that leaves just its members in place.

    The map is not smooth. A class of functions is a set of labels, and `labelled` takes the label
    of a member as its last argument.
    """

    labelled: Function | None = None


@dataclass(frozen=True, eq=False)
class Projector(DeclaredSet):
    """A set that is closed and convex. Its map gives the nearest point."""


@dataclass(eq=False)
class Support:
    """The values of a density's variable: the whole numbers in `values`, or else points.

    The points are all those between the `ends`, which are constants or infinite; or, if it
    `is_discrete`, finitely many of them that are not named. The first sum or integral over the
    variable settles which, so that field is final only when the document has been read.
    """

    name: str
    shape: Shape
    ends: tuple[Term | None, Term | None] = (None, None)
    values: Range | None = None
    is_discrete: bool | None = None


@dataclass(frozen=True, eq=False)
class JointDensity(Symbol):
    """An unknown density of the `variables`, for each value of the conditions and parameters.

    It is positive and smooth. As a symbol, it is the numbers by which the refuter picks one.
    """

    variables: tuple[Support, ...] = ()
    conditions: tuple[Support, ...] = ()
    parameters: tuple[Shape, ...] = ()

    @cached_property
    def variable(self) -> Variable:
        """It as a term. There is just one, since walkers remember a term by its `id`."""
        return Variable(self.shape, self)

    @staticmethod
    def of(
        name: str, variables: list[Support], conditions: list[Support], parameters: list[Shape]
    ) -> JointDensity:
        shape = Index(None, min(3 ** len(variables + conditions), 31)), Index(None, 2)
        return JointDensity(
            name,
            shape,
            variables=tuple(variables),
            conditions=tuple(conditions),
            parameters=tuple(parameters),
        )


@dataclass(frozen=True)
class _Shaped:
    shape: Shape


@dataclass(frozen=True)
class Number(_Shaped):
    """Every entry is `value`: a scalar, or such as the zero vector and the vector of ones."""

    value: Fraction


@dataclass(frozen=True)
class Pi(_Shaped):
    """π. Euler's number is the exponential of 1."""


@dataclass(frozen=True)
class IndexValue(_Shaped):
    """An index or a size, used as a number."""

    index: Index


@dataclass(frozen=True)
class Indicator(_Shaped):
    """1 if the condition holds and 0 if not, such as Kronecker's δ."""

    condition: IndexCondition


@dataclass(frozen=True)
class Variable(_Shaped):
    """A symbol, or one member of a family. Undefined if an index is out of range."""

    symbol: Symbol
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Identity(_Shaped):
    """The identity matrix."""


@dataclass(frozen=True)
class Inclusion(_Shaped):
    """Those columns of the identity matrix that are block number `part`, counted from 0.

    The blocks have the `sizes`. A matrix of blocks Bᵢⱼ is written as Σ Eᵢ·Bᵢⱼ·Fⱼᵀ with these.
    """

    sizes: tuple[Index, ...]
    part: int


@dataclass(frozen=True)
class Entry(_Shaped):
    """An entry of `matrix`. None keeps a whole axis: `Entry(I, None, j)` is the unit vector eⱼ.

    Undefined if an index is out of range.
    """

    matrix: Term
    row: Index | None
    column: Index | None


@dataclass(frozen=True)
class Binary(_Shaped):
    """Two terms joined by an operator.

    "+", "-" and the entrywise "⊙" take equal shapes. "*" scales if a side is a scalar, and is
    otherwise the matrix product. "/" divides by a scalar, which must not be 0. "max", "min" and
    "^" take scalars. aᵇ is defined if a > 0; if a = 0 and b ≥ 0, with 0⁰ = 1; and if a < 0 and b
    is a whole number. A root is a power.
    """

    operator: Literal["+", "-", "*", "/", "⊙", "^", "max", "min"]
    left: Term
    right: Term


@dataclass(frozen=True)
class Unary(_Shaped):
    """The negative "-" of a term, or the operator of that name in `operators` applied to it."""

    operator: str
    argument: Term


@dataclass(frozen=True)
class Reduction(_Shaped):
    """A sum of any shape, or a product, maximum or minimum of scalars.

    An empty sum is 0 and an empty product 1. An empty maximum or minimum is undefined.
    A product of square matrices has no conditions and a body without the index, so is a power.
    A sum up to `ENDLESS`, which has no conditions, is a series, and undefined unless it converges.
    """

    operator: Literal["sum", "product", "max", "min"]
    binder: Binder
    body: Term


@dataclass(frozen=True)
class Call(_Shaped):
    """The value of an unknown function. Undefined if an index into its family is out of range."""

    function: Function
    arguments: tuple[Term, ...]
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Derivative(_Shaped):
    """The derivative of `body` in `variable`, with every other symbol and member held fixed.

    In a scalar, it has the shape of the body. Of a scalar, it has the shape of the variable. Of a
    vector in a vector, entry (i, j) is ∂bodyᵢ/∂variableⱼ, so a Hessian is two of these. With
    `entry`, the variable is just that entry (row, column) of it, and so a scalar. It is undefined
    where the body is not defined all around the point, or has a kink.
    """

    body: Term
    variable: Variable
    entry: tuple[Index, Index] | None = None


@dataclass(frozen=True)
class At(_Shaped):
    """`body` with `symbol`, which is not a family, set to `value` throughout.

    `value` is evaluated outside. A derivative inside is taken first and evaluated there. A defined
    function is applied in this way, to a symbol of its own for each parameter.
    """

    body: Term
    symbol: Symbol
    value: Term


@dataclass(frozen=True)
class Cases(_Shaped):
    """The first branch whose relation, between scalars, holds; or else `otherwise`, if any."""

    branches: tuple[tuple[Relation, Term], ...]
    otherwise: Term | None


@dataclass(frozen=True)
class ForAll(_Shaped):
    """1 if `claim` is defined and holds for all values of `symbols` that meet the conditions, or 0.

    The symbols are its own, and no families. If `subgradient` is (x, g), then it was written as
    g ∈ ∂f(x), and so claims f(u) ≥ f(x) + gᵀ(u − x) for all u.
    """

    symbols: tuple[Symbol, ...]
    conditions: tuple[Relation, ...]
    claim: Relation
    subgradient: tuple[Term, Term] | None = None


FunctionClass: TypeAlias = Literal[
    "convex", "concave", "smooth", "Lipschitz", "differentiable", "projection"
]


@dataclass(frozen=True)
class InClass(_Shaped):
    """1 if `body`, as a function of `symbol` alone, is defined everywhere and in the class, or 0.

    With the constant c, a function is "convex" if it is so less c/2·‖u‖², "concave" if its negative
    is, and "smooth" if its gradient is c-Lipschitz. A "projection" is a call of a `Projector`.
    """

    symbol: Symbol
    body: Term
    kind: FunctionClass
    constant: Term


@dataclass(frozen=True)
class Optimum(_Shaped):
    """The supremum or infimum of the scalar `body`, in [−∞, ∞]. It need not be attained.

    `symbol`, which is no family and not random, is bound. It runs over the values at which the
    conditions hold and the body is defined. A relation claims nothing where ∞ − ∞ or 0·∞ arises.
    """

    operator: Literal["sup", "inf"]
    symbol: Symbol
    conditions: tuple[Relation, ...]
    body: Term


# A `Reduction` here is a maximum or a minimum.
Problem: TypeAlias = Optimum | Reduction


@dataclass(frozen=True)
class Optimisers(_Shaped):
    """The set of points, or of indices, at which the optimum is attained. It may be empty.

    It is only ever a whole side of "=". That says that a point is in it, or that two are one set.
    """

    problem: Problem


LawName: TypeAlias = Literal["normal", "Bernoulli", "Rademacher", "uniform", "uniform index"]


@dataclass(frozen=True)
class Law:
    """A distribution, whose parameters are not random.

    They are the mean and covariance of a "normal" one, the chance of 1 of a "Bernoulli" one, and
    the ends of the interval or range of whole numbers of a "uniform" or "uniform index" one.
    """

    name: LawName
    parameters: tuple[Term, ...]

    @property
    def shape(self) -> Shape:
        return self.parameters[0].shape if self.name == "normal" else SCALAR


@dataclass(frozen=True)
class Expectation(_Shaped):
    """The mean of `body` over every random symbol, or its conditional mean `given` some of them.

    Undefined unless the body is defined almost surely. That the mean exists is assumed. A relation
    with a random symbol outside any expectation holds almost surely.
    """

    body: Term
    given: tuple[Variable, ...] = ()


@dataclass(frozen=True)
class Average(_Shaped):
    """The mean of `body` as `symbol`, which is its own, is drawn from `law` and all else is fixed.

    Undefined unless there is such a law, and the body is defined almost surely.
    """

    body: Term
    symbol: Symbol
    law: Law


@dataclass(frozen=True)
class LawStatement(_Shaped):
    """1 if the groups of random symbols have the property, and 0 if not. It is only ever assumed.

    "law": the one symbol has `law`. "measurable": the first is measurable in the second, which is a
    σ-algebra. "independent": the groups are mutually so, where a group with the index of `binder`
    stands for one for each value. "iid": they also have the same law.
    """

    property: Literal["law", "measurable", "independent", "iid"]
    groups: tuple[tuple[Variable, ...], ...]
    binder: Binder | None = None
    law: Law | None = None


@dataclass(frozen=True)
class Integral(_Shaped):
    """The integral of `body` in `symbol`, which is its own, from `low` to `high`.

    An end that is None is infinite, and a vector has none. The body must be defined strictly
    between the ends, and be integrable. If the `support` is discrete, this is the sum over it.
    With a `region`, it is over the unknown set of that name, whose measure is positive.
    """

    symbol: Symbol
    body: Term
    low: Term | None = None
    high: Term | None = None
    support: Support | None = None
    region: str = ""


@dataclass(frozen=True)
class Density(_Shaped):
    """The marginal density of those variables that have a value in `point`.

    `fixed` has the conditions and then the parameters. Undefined beyond the ends of a support.
    """

    joint: JointDensity
    point: tuple[Term | None, ...]
    fixed: tuple[Term, ...]


_Probabilistic: TypeAlias = Expectation | Average | LawStatement
Term: TypeAlias = (
    _Probabilistic
    | (Optimum | Optimisers)
    | (Number | Pi | IndexValue | Indicator | Variable | Identity | Inclusion)
    | (Integral | Density)
    | (Entry | Binary | Unary | Reduction | Call | Derivative | At | Cases | ForAll | InClass)
)


@dataclass(frozen=True)
class Relation:
    """Two terms of one shape, compared.

    "≠" means that some entry differs, and the other orders hold entry by entry. For square
    matrices, "⪰" and "≻" mean that left − right is symmetric and positive semidefinite or definite,
    and "invertible" that it has an inverse.
    """

    left: Term
    operator: Order | Literal["⪰", "≻", "invertible"]
    right: Term


def asserted(statement: ForAll | InClass | LawStatement) -> Relation:
    """The relation which says that the statement holds."""
    return Relation(statement, ">", Number(SCALAR, Fraction(0)))


def as_index(term: Term) -> Index | None:
    """The index that the term is, as a number, if it is one."""
    match term:
        case IndexValue():
            return term.index
        case Number() if term.value.denominator == 1 and term.shape == SCALAR:
            return Index(None, int(term.value))
        case Unary(operator="-", argument=Number()):
            inner = as_index(term.argument)
            return inner and Index(None, -inner.offset)
        case Binary(operator="+" | "-"):
            left, right = as_index(term.left), as_index(term.right)
            if left and right and right.variable is None:
                return left.plus(right.offset if term.operator == "+" else -right.offset)
            if left and right and left.variable is None and term.operator == "+":
                return right.plus(left.offset)
    return None


def times_factorial(term: Term, k: IndexVariable) -> tuple[Term, int] | None:
    """If the term has a divisor (k + c)!, the term times that, and c."""

    def without(part: Term, is_divisor: bool) -> tuple[Term, int] | None:
        match part:
            case Reduction(operator="product", binder=Binder(variable=j, conditions=())) if j.range:
                is_factorial = j.range.low == ONE and as_index(part.body) == Index(j)
                if is_factorial and is_divisor and j.range.high.variable is k:
                    return Number(SCALAR, Fraction(1)), j.range.high.offset
            case Binary(operator="*" | "/"):
                if left := without(part.left, is_divisor):
                    return replace(part, left=left[0]), left[1]
                if right := without(part.right, is_divisor != (part.operator == "/")):
                    return replace(part, right=right[0]), right[1]
        return None

    return without(term, False)


def children(term: Term) -> tuple[Term, ...]:
    """The terms that this one is directly made of."""
    match term:
        case Binary():
            return term.left, term.right
        case Variable() | Number() | Pi() | IndexValue() | Indicator() | Identity() | Inclusion():
            return ()
        case Unary():
            return (term.argument,)
        case Entry():
            return (term.matrix,)
        case Reduction():
            return (term.body,)
        case Call():
            return term.arguments
        case Integral():
            return term.body, *filter(None, (term.low, term.high))
        case Density():
            return term.joint.variable, *filter(None, term.point), *term.fixed
        case Derivative():
            return term.body, term.variable
        case At():
            return term.body, term.value
        case Cases():
            parts = [x for test, branch in term.branches for x in (test.left, test.right, branch)]
            return (*parts, term.otherwise) if term.otherwise else tuple(parts)
        case ForAll():
            return tuple(
                x for each in (term.claim, *term.conditions) for x in (each.left, each.right)
            )
        case InClass():
            return term.body, term.constant
        case Optimum():
            return term.body, *(x for each in term.conditions for x in (each.left, each.right))
        case Optimisers():
            return (term.problem,)
        case Expectation():
            return term.body, *term.given
        case Average():
            return term.body, *term.law.parameters
        case LawStatement():
            variables = (variable for group in term.groups for variable in group)
            return *variables, *(term.law.parameters if term.law else ())
        case _:
            assert_never(term)


def random_variables(term: Term, also: Container[Symbol] = ()) -> Iterator[Variable]:
    """Those on which its value depends, with repeats. The symbols of `also` count as random."""
    waiting, seen = [term], set()
    for part in waiting:
        if isinstance(part, Variable) and (part.symbol.is_random or part.symbol in also):
            yield part
        elif id(part) not in seen:  # Definitions share subterms.
            seen.add(id(part))
            waiting += part.given if isinstance(part, Expectation) else children(part)
