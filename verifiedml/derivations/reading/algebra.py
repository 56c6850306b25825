"""Building terms whose shapes fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Literal, assert_never

from verifiedml.derivations import operators
from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.walking import check_size, parts, rough_value
from verifiedml.derivations.refusals import (
    MAX_EXPONENT,
    MAX_MATRIX_POWER,
    PastLimit,
    ShapeMismatch,
)
from verifiedml.derivations.terms import ONE, SCALAR, Index, IndexVariable, Shape, Term


def number(value: int | Fraction, shape: Shape = SCALAR) -> Term:
    return t.Number(shape, Fraction(value))


def is_zero(term: Term) -> bool:
    return isinstance(term, t.Number) and term.value == 0


def is_vector(term: Term) -> bool:
    return term.shape[1] == ONE and term.shape[0] != ONE


def index_text(index: Index, name: str = "") -> str:
    if index.variable is None:
        return str(index.offset)
    return (name or index.variable.name) + (f"{index.offset:+}" if index.offset else "")


def describe(shape: Shape) -> str:
    rows, columns = map(index_text, shape)
    if shape == SCALAR:
        return "a scalar"
    return f"a vector of size {rows}" if shape[1] == ONE else f"a {rows} × {columns} matrix"


def scalar(term: Term, role: str) -> Term:
    if term.shape != SCALAR:
        raise ShapeMismatch(f"shape mismatch: {role} must be a scalar, not {describe(term.shape)}")
    return term


def negative(term: Term) -> Term:
    return t.Unary(term.shape, "-", term)


def divide(left: Term, right: Term) -> Term:
    return t.Binary(left.shape, "/", left, scalar(right, "a divisor"))


def root(term: Term, degree: int = 2) -> Term:
    return t.Binary(SCALAR, "^", scalar(term, "what is under a root"), number(Fraction(1, degree)))


def _check_exponent(exponent: Term, base: Term | None = None) -> None:
    check_size(exponent)
    size = abs(rough_value(exponent) or 1)
    while isinstance(base, t.Binary) and base.operator == "^":
        size *= max(1, abs(rough_value(base.right) or 1))
        base = base.left
    if not size <= MAX_EXPONENT:
        raise PastLimit(f"an exponent is larger than {MAX_EXPONENT}")


def _summands(size: Index) -> tuple[IndexVariable | None, ...]:
    return size.variable.parts if isinstance(size.variable, t.TotalSize) else (size.variable,)


def _fraction(term: Term) -> Fraction | None:
    """The value of a number that is written with signs and quotients alone."""
    match term:
        case t.Number():
            return term.value
        case t.Unary(operator="-") if value := _fraction(term.argument):
            return -value
        case t.Binary(operator="/") if (a := _fraction(term.left)) and (b := _fraction(term.right)):
            return a / b
    return None


def repeating(term: Term, build: Callable[[Term], Term]) -> Term:
    """`build(term)`, where that has the term more than once. No bound index is repeated."""
    if not any(isinstance(part, t.Reduction | t.At) for part in parts(term)):
        return build(term)
    symbol = t.Symbol("u", term.shape)
    body = build(t.Variable(term.shape, symbol))
    return t.At(body.shape, body, symbol, term)


class TermBuilder:
    """Also works out the sizes that I and the like take from their context.

    A formula that has such sizes is read twice: first with unknowns, and then with `known`, the
    solutions in the order that they were asked for.

    Attributes:
        entrywise_terms: those so far that apply a function to each entry of a vector or matrix.
        in_entrywise_product: whether a radicand, or a bracket beside ⊙, is being read.
        broadcasts: whether a number stands for each entry beside any vector.
    """

    def __init__(self, known: list[Index] | None = None) -> None:
        self._known = iter(known or ())
        self.unknowns: dict[IndexVariable, Index | None] = {}
        # Those of the unknowns that are the sizes of blocks of zeros. They are 1 by default.
        self._of_zeros: set[IndexVariable | None] = set()
        self._partitions: dict[Index, list[Index]] = {}
        self.entrywise_terms: list[Term] = []
        self.in_entrywise_product = self.broadcasts = False

    def is_entrywise(self, term: Term) -> bool:
        return any(term is each for each in self.entrywise_terms)

    def open_size(self) -> Index:
        if size := next(self._known, None):
            return size
        unknown = IndexVariable("?")
        self.unknowns[unknown] = None
        return Index(unknown)

    def size_of_zeros(self) -> Index:
        size = self.open_size()
        self._of_zeros.update({size.variable} & self.unknowns.keys())
        return size

    def settle_zeros(self, sizes: Iterable[Index]) -> bool:
        """Makes 1 each that is the open size of a block of zeros. Whether there was one."""
        open_ones = [v for size in sizes if (v := self.resolved(size).variable) in self._of_zeros]
        self.unknowns.update(dict.fromkeys(filter(None, open_ones), ONE))
        return bool(open_ones)

    def resolved(self, size: Index) -> Index:
        while size.variable and (solution := self.unknowns.get(size.variable)):
            size = solution.plus(size.offset)
        if any(self.unknowns.get(part) for part in _summands(size) if part):
            return self.total_size([*map(Index, _summands(size)), Index(None, size.offset)], False)
        return size

    def total_size(self, sizes: list[Index], are_blocks: bool = True) -> Index:
        """Their sum. If they are the sizes of blocks, these may later be compared one by one."""
        sizes = [self.resolved(size) for size in sizes]
        parts = sorted((p for size in sizes for p in _summands(size) if p), key=lambda p: p.name)
        name = "+".join(part.name for part in parts)
        variable = t.TotalSize(name, None, tuple(parts)) if parts[1:] else next(iter(parts), None)
        total = Index(variable, sum(size.offset for size in sizes))
        if are_blocks and sizes[1:]:
            self._partitions[total] = sizes
        return total

    def is_open(self, size: Index) -> bool:
        return self.resolved(size).variable in self.unknowns

    def same_size(self, first: Index, second: Index) -> bool:
        if first == second or not self.unknowns:
            return first == second
        blocks = self._partitions.get(first, []), self._partitions.get(second, [])
        first, second = self.resolved(first), self.resolved(second)
        if first == second:
            return True
        if blocks[0] and len(blocks[0]) == len(blocks[1]):
            return all(map(self.same_size, *blocks))
        if self.settle_zeros([*blocks[0], *blocks[1]]):
            return self.same_size(first, second)
        # An open size is never 1, or else 1 + I and x^T I^T x^T would fit.
        for unknown, other in (first, second), (second, first):
            solution = other.plus(-unknown.offset)
            least = 1 if unknown.variable in self._of_zeros else 2
            is_size = solution.offset >= (0 if solution.variable else least)
            if unknown.variable in self.unknowns and unknown.variable and is_size:
                if unknown.variable in _summands(solution):
                    return False
                self.unknowns[unknown.variable] = solution
                return True
        return False

    def same_shape(self, first: Shape, second: Shape) -> bool:
        return self.same_size(first[0], second[0]) and self.same_size(first[1], second[1])

    def fitted(self, term: Term, shape: Shape) -> Term | None:
        """The term if it has that shape. A zero takes any."""
        if self.same_shape(term.shape, shape):
            return term
        if is_zero(term):
            for size in term.shape:
                if (unknown := self.resolved(size).variable) and unknown in self.unknowns:
                    self.unknowns[unknown] = ONE
            return number(0, shape)
        return None

    def alike(self, left: Term, right: Term, action: str) -> tuple[Term, Term]:
        if not (is_zero(left) and left.shape == SCALAR) and (fit := self.fitted(right, left.shape)):
            return left, fit
        if fit := self.fitted(left, right.shape):
            return fit, right
        shape = right.shape if left.shape == SCALAR else left.shape
        if self.broadcasts and SCALAR in (left.shape, right.shape) and ONE in shape:
            ones = number(1, shape)
            left, right = (x if x.shape == shape else self.times(x, ones) for x in (left, right))
            return left, right
        raise self.mismatch(action, left, right)

    def mismatch(self, action: str, left: Term, right: Term) -> ShapeMismatch:
        first, second = (
            describe((self.resolved(term.shape[0]), self.resolved(term.shape[1])))
            for term in (left, right)
        )
        return ShapeMismatch(f"shape mismatch: cannot {action} {first} and {second}")

    def entrywise(self, operator: Literal["+", "-", "⊙"], left: Term, right: Term) -> Term:
        action = {"+": "add", "-": "subtract", "⊙": "multiply entrywise"}[operator]
        left, right = self.alike(left, right, action)
        return t.Binary(left.shape, operator, left, right)

    def can_multiply(self, left: Term, right: Term) -> bool:
        return SCALAR in (left.shape, right.shape) or self.same_size(left.shape[1], right.shape[0])

    def times(self, left: Term, right: Term) -> Term:
        if left.shape == SCALAR:
            return t.Binary(right.shape, "*", left, right)
        if right.shape == SCALAR:
            return t.Binary(left.shape, "*", left, right)
        if not self.can_multiply(left, right):
            raise self.mismatch("multiply", left, right)
        return t.Binary((left.shape[0], right.shape[1]), "*", left, right)

    def product(self, factors: list[Term]) -> Term:
        """From the left, except that a later run which makes a scalar is kept whole: A x^T y."""
        runs: list[Term] = []
        for factor in factors:
            while runs and self.can_multiply(runs[-1], factor):
                factor = self.times(runs.pop(), factor)
                if factor.shape != SCALAR:
                    break
            runs.append(factor)
        if len(runs) > 1:
            raise self.mismatch("multiply", runs[0], runs[1])
        return runs[0]

    def inner(self, left: Term, right: Term, weight: Term | None = None) -> Term:
        left, right = self.alike(left, right, "take the inner product of")
        row = self.apply("transpose", left)
        if weight is not None:
            if not self.same_shape(weight.shape, (left.shape[0], left.shape[0])):
                raise self.mismatch("take as weight and argument", weight, left)
            row = self.times(row, weight)
        product = self.times(row, right)
        return product if product.shape == SCALAR else self.apply("trace", product)

    def square(self, term: Term, role: str) -> Term:
        if not self.same_size(*term.shape):
            raise ShapeMismatch(
                f"shape mismatch: {role} must be square, not {describe(term.shape)}"
            )
        return term

    def apply(self, name: str, argument: Term, role: str = "") -> Term:
        """The named operator, if the argument's shape fits. `role` names that in a refusal."""
        operator = operators.table()[name]
        if isinstance(operator, operators.MatrixOperator):
            match operator.takes:
                case "square":
                    self.square(argument, role)
                case "vector" if argument.shape[1] != ONE:
                    shape = describe(argument.shape)
                    raise ShapeMismatch(f"shape mismatch: {name} takes a vector, not {shape}")
                case "vector" | "any":
                    pass
                case _:
                    assert_never(operator.takes)
            return t.Unary(operator.shape(argument.shape), name, argument)
        scalar(argument, role)
        if operator.notation and operator.notation.takes_exponent:
            _check_exponent(argument)
        if isinstance(operator, operators.Abbreviation):
            return repeating(argument, operator.definition)
        return t.Unary(SCALAR, name, argument)

    def inverse(self, term: Term) -> Term:
        return self.apply("inverse", term, "what is inverted")

    def matrix_root(self, term: Term) -> Term:
        return self.apply("sqrtm", term, "what is under a root")

    def least_singular_value(self, matrix: Term) -> Term:
        """Of as many as it has rows or columns. The larger Gram matrix has the eigenvalue 0."""

        def least(a: Term) -> Term:
            turned = self.apply("transpose", a)
            of_columns, of_rows = (
                negative(self.apply("λmax", negative(self.times(*pair))))
                for pair in ((turned, a), (a, turned))
            )
            is_square = a.shape[0] == a.shape[1]
            return of_columns if is_square else t.Binary(SCALAR, "max", of_columns, of_rows)

        return root(repeating(matrix, least))

    def power(self, base: Term, exponent: Term) -> Term:
        _check_exponent(scalar(exponent, "an exponent"), base)
        if base.shape == SCALAR:
            return t.Binary(SCALAR, "^", base, exponent)
        self.square(base, "the base of a power")
        value = _fraction(exponent)
        if (
            value is None
            or value.denominator > 2
            or not 0 < abs(value.numerator) <= MAX_MATRIX_POWER
        ):
            raise ShapeMismatch(
                f"a power of a matrix must be k or k/2, for a k from ±1 to ±{MAX_MATRIX_POWER}, "
                "or such as t or t - s, if that cannot be negative"
            )
        factor = self.matrix_root(base) if value.denominator == 2 else base
        factor, times = self.inverse(factor) if value < 0 else factor, abs(value.numerator)
        return factor if times == 1 else repeating(factor, lambda a: self.product([a] * times))
