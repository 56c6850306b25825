"""From a scalar expression to the normal form, with a proof that every part is defined."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import starmap, zip_longest
from typing import Protocol, assert_never

from verifiedml.derivations import operators
from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core import matrices
from verifiedml.derivations.core.algebra import MAX_POWER, Algebra
from verifiedml.derivations.core.densities import PositiveFunction
from verifiedml.derivations.core.expressions import Expression
from verifiedml.derivations.core.integration import Combination, Integration, Slope
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.polynomials import (
    FIRST,
    MATRIX_POWER,
    ONE,
    Atom,
    OutOfReach,
    Place,
    Polynomial,
    Rational,
    Span,
    constant,
    shifted,
    total,
)
from verifiedml.derivations.core.series import Summation

# Bases, each with its exponent.
Factors = list[tuple[Polynomial, Rational]]

_ORIGIN: Place = ("", 0)


class Judge(Protocol):
    """What lowering asks of the kernel."""

    # The names of the assumptions and axioms that the proof was given.
    uses: set[str]

    def holds(self, polynomial: Polynomial, order: str, *, needed: bool) -> bool:
        """Whether `polynomial order 0` is proved."""

    def add_fact(self, polynomial: Polynomial, order: str, name: str) -> None:
        """Takes it as true that `polynomial order 0`."""

    def antiderivative(
        self, integral: e.ScalarIntegral, body: Polynomial, x: Atom, slope: Slope
    ) -> Combination:
        """A guess, given the body at x. Its constants are defined."""

    def admit_inverse(
        self, row: str, column: str, matrix: Polynomial, entry: Callable[..., Polynomial]
    ) -> None:
        """Raises unless the matrix is proved invertible."""

    def mean(self, node: e.Mean) -> Polynomial:
        """In the normal form of `expectations`."""

    def matrix_function(self, kind: str, matrix: Array, places: tuple[Place, ...]) -> Polynomial:
        """Raises unless the matrix is proved to be in the function's domain."""


class Lowering:
    """`guess_factors` may be wrong, but the bases that it gives must be defined."""

    def __init__(
        self, algebra: Algebra, judge: Judge, guess_factors: Callable[[Polynomial], Factors]
    ) -> None:
        self._algebra, self._judge, self._guess_factors = algebra, judge, guess_factors
        self._decides_tests = False
        self._integration = Integration(algebra, self, judge)
        self._sums_of_squares: set[Polynomial] = set()
        self._labels: dict[t.Symbol | t.Function, str] = {}
        # For a symbol, assumed equations `its entry at these places = this polynomial`.
        self.definitions: dict[str, list[tuple[tuple[Place, ...], Polynomial]]] = {}

    def label(self, symbol: t.Symbol | t.Function) -> str:
        if symbol not in self._labels:
            self.set_label(symbol, f"v{len(self._labels)}")
        return self._labels[symbol]

    def set_label(self, symbol: t.Symbol | t.Function, label: str) -> None:
        self._labels[symbol] = label
        if isinstance(symbol, t.Symbol) and symbol.is_random:
            self._algebra.random.add((label,))

    def __call__(self, node: Expression) -> Polynomial:
        algebra = self._algebra
        algebra.spend(1)
        match node:
            case e.Multiply(a, b):
                return algebra.times(self(a), self(b))
            case e.Literal(value):
                return constant(int(value) if value.denominator == 1 else value)
            case e.SymbolEntry(symbol, places):
                return self._variable(self.label(symbol), places)
            case e.Add(a, b):
                return self(a) + self(b)
            case e.InRange(place, span, value):
                if not algebra.indices.within(place, span):
                    raise OutOfReach("an index is not shown to be in range")
                return self(value)
            case e.Sum(index, body):
                # A density cancels against the marginal that a conditional is divided by.
                term = self(body)
                return algebra.sum([index], self.cancelled(term) if algebra.positive else term)
            case e.ScalarIntegral():
                return self._integration(node)
            case e.PlaceTest(left, "=" | "≠" as order, right):
                delta = algebra.delta(left, right)
                return delta if order == "=" else ONE - delta
            case e.PlaceTest():
                difference = algebra.index(node.left) - algebra.index(node.right)
                if algebra.indices.at_most(shifted(node.left, 1), node.right):
                    difference = -ONE
                elif algebra.indices.at_most(shifted(node.right, 1), node.left):
                    difference = ONE
                return self._indicator(difference, node.order)
            case e.Guard(required, value):
                self(required)
                return self(value)
            case e.Power(a, b):
                base, exponent = self(a), self(b)
                if exponent.value is None:
                    return self._variable_power(base, exponent)
                return self.power(base, exponent.value)
            case e.Root(squares):
                return self._root_of_squares(self(squares))
            case e.Apply(name, argument):
                return self.apply(name, self(argument))
            case e.PiLiteral():
                return self.pi()
            case e.PlaceValue(place):
                return algebra.index(place)
            case e.InfiniteSum(index, body, factorial):
                summation = Summation(algebra, self, index, self._judge.uses)
                if factorial is None:
                    return summation.series(self(body))
                return summation.over_factorial(self(body), factorial[1])
            case e.Product(index, body, weight):
                return self.running_product(index, self(body), self(weight))
            case e.Maximum(index, body, weight):
                self.require(algebra.sum([index], self(weight)), ">", "a maximum has a term")
                return algebra.bind_unchecked("max", [index], [self(body), self(weight)])
            case e.Mean():
                return self._judge.mean(node)
            case e.IfElse():
                return self._branches(node, ONE)
            case e.FunctionValue(function, places, partials, arguments, axes):
                label = self.label(function), *(str(n) + "×" * len(at[1:]) for n, at in partials)
                if isinstance(function, PositiveFunction):
                    algebra.positive.add(label[:1])
                    self._judge.uses.add("that densities are positive")
                names = [name for each in axes for name, _ in each if name]
                at = [*places, *(place for _, entry in partials for place in entry)]
                return algebra.bind_unchecked("call", names, [*map(self, arguments)], label, at)
            case e.InverseEntry(row, column, matrix, i, j):
                return self.inverse(row[0], column[0], self(matrix), i, j)
            case e.MatrixFunction(kind, row, column, matrix, places) if kind == MATRIX_POWER:
                return algebra.bind_unchecked(kind, [row, column], [self(matrix)], (), places)
            case e.MatrixFunction():
                array = Array(self(node.matrix), node.row, node.column)
                return self._judge.matrix_function(node.kind, array, node.places)
            case _:
                assert_never(node)

    def power(self, base: Polynomial, exponent: Rational) -> Polynomial:
        if exponent.denominator != 1:
            self.require(base, "≥" if exponent > 0 else ">", "the base of a root is in range")
            return self.magnitude_power(base, exponent)
        if exponent >= 0:
            return self._algebra.power_unchecked(base, exponent)
        if not base.value:
            self.require(base, "≠", "a divisor is not zero")
        powers = []
        for factor, times in self._factors(base):
            # A sum that is known to be negative is negated, so that a − b and b − a share an atom.
            flip = times.denominator == 1 and len(factor.terms) > 1 and self._sign(factor) == -1
            bases = [-factor, -ONE] if flip else [factor]
            powers += [(each, times * exponent) for each in bases]
        return self.product(powers)

    def _variable_power(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        """The base may have any sign only if the exponent counts the steps between indices."""
        algebra = self._algebra
        runs = counted_runs(algebra, exponent)
        if runs is None or self._judge.holds(base, ">", needed=False):
            return algebra.exp(algebra.times(exponent, self.apply("log", base)))
        self._judge.uses.add("the laws of powers")
        powers = [(self._whole_power(factor, runs), n) for factor, n in self._factors(base)]
        return self.product(powers)

    def _whole_power(self, base: Polynomial, runs: list[Span]) -> Polynomial:
        algebra = self._algebra
        if self._judge.holds(base, ">", needed=False):
            exponent = total([algebra.index(high) - algebra.index(low) for low, high in runs])
            return algebra.exp(algebra.times(exponent, self.apply("log", base)))
        return algebra.times(*(algebra.whole_power(base, *run) for run in runs))

    def running_product(self, name: str, body: Polynomial, weight: Polynomial) -> Polynomial:
        """Π body over the index `name` where the weight is 1: exp Σ log, for positive factors."""
        algebra = self._algebra
        if name and self._judge.holds(body, ">", needed=False):
            return algebra.exp(algebra.sum([name], algebra.times(self.apply("log", body), weight)))
        if weight != ONE:
            body = ONE + algebra.times(weight, body - ONE)
        if not name:
            return body
        low, high = algebra.indices.spans[name]
        powers: Factors = []
        for factor, times in self._factors(body):
            if name not in factor.free:
                powers.append((self._whole_power(factor, [(low, shifted(high, 1))]), times))
            elif self._judge.holds(factor, ">", needed=False):
                powers.append((algebra.exp(algebra.sum([name], self.apply("log", factor))), times))
            else:
                powers.append((algebra.bind_unchecked("product", [name], [factor]), times))
        return self.product(powers)

    def apply(self, name: str, argument: Polynomial) -> Polynomial:
        """The named function, at an argument that is first proved to be in its domain."""
        function = operators.functions()[name]
        if function.cited_as:
            self._judge.uses.add(function.cited_as)
        return function.lower(argument, self)

    def pi(self) -> Polynomial:
        return self._algebra.variable(("pi",), ())

    def is_positive(self, polynomial: Polynomial) -> bool:
        """Whether that is quickly proved."""
        return self._judge.holds(polynomial, ">", needed=False)

    def apply_unchecked(self, name: str, argument: Polynomial) -> Polynomial:
        """The named function, at an argument that is known to be in its domain."""
        return self._algebra.apply_unchecked(name, argument)

    def magnitudes(self, whole: Polynomial) -> Factors:
        """Powers whose product is |whole|, and whose bases are not negative."""
        return [(self._magnitude(factor), times) for factor, times in self._factors(whole)]

    def magnitude_power(self, base: Polynomial, exponent: Rational) -> Polynomial:
        """|base| to the power, factor by factor. For a negative power, base must not be 0."""
        sizes = [
            (self._magnitude(factor, search=exponent != 1 and times % 2 == 1), times * exponent)
            for factor, times in self._factors(base)
        ]
        return self.product(sizes)

    def _root_of_squares(self, squares: Polynomial) -> Polynomial:
        """Its sign needs no proof, even once it is multiplied by the squares of its divisors."""
        common, rest = common_factor(self._algebra, squares)
        if all(times < 0 and times % 2 == 0 for _, times in common):
            self._sums_of_squares.add(_unscaled(rest))
        return self.magnitude_power(squares, Fraction(1, 2))

    def _magnitude(self, factor: Polynomial, *, search: bool = True) -> Polynomial:
        """|factor|. With `search`, the sign of a sum is worth a full search for a proof."""
        sign = self._sign(factor)
        if not sign and search and len(factor.terms) > 1:
            sign = self._sign(factor, needed=True)
        return factor.scaled(sign) if sign else self._algebra.apply_unchecked("abs", factor)

    def _sign(self, factor: Polynomial, *, needed: bool = False) -> int:
        """1 if factor ≥ 0 is proved, −1 if factor ≤ 0 is, and otherwise 0."""
        for sign in (1, -1) if self._sums_of_squares else ():
            if _unscaled(factor.scaled(sign)) in self._sums_of_squares:
                return sign
        signs = (s for s in (1, -1) if self._judge.holds(factor.scaled(s), "≥", needed=needed))
        return next(signs, 0)

    def _factors(self, whole: Polynomial) -> Factors:
        """Powers whose product is `whole`."""
        common, rest = common_factor(self._algebra, whole)
        guess = self._guess_factors(rest)
        has_whole_powers = all(isinstance(n, int) and (n > 0 or base.value) for base, n in guess)
        if not has_whole_powers or self.product(guess) != rest:
            guess = [(rest, 1)]
        atoms = [(self._algebra.monomial_unchecked([(atom, 1)]), times) for atom, times in common]
        merged: dict[Polynomial, Rational] = {}
        for factor, times in atoms + guess:
            if -factor in merged and times.denominator == 1 and factor.atoms:
                factor, merged[constant(-1)] = -factor, merged.get(constant(-1), 0) + times
            merged[factor] = merged.get(factor, 0) + times
        return [(factor, times) for factor, times in merged.items() if times]

    def product(self, factors: Factors) -> Polynomial:
        return self._algebra.times(*starmap(self._algebra.power_unchecked, factors))

    def cancelled(self, whole: Polynomial) -> Polynomial:
        """The same, in lowest terms, where a denominator is a sum."""
        if not any(atom.kind == "group" for atom in whole.atoms):
            return whole
        return self.product(self._factors(whole))

    def require(self, polynomial: Polynomial, order: str, what: str) -> None:
        """Returns only if `polynomial order 0` is proved. `what` says that in words."""
        if not self._judge.holds(polynomial, order, needed=True):
            raise OutOfReach(f"it was not proved that {what}")

    def _variable(self, label: str, places: tuple[Place, ...]) -> Polynomial:
        indices = self._algebra.indices
        for pattern, value in self.definitions.get(label, []):
            values = indices.match(pattern, places, frozenset(indices.generic))
            if values is not None:
                return self._algebra.substitute_unchecked(value, values)
        return self._algebra.variable((label,), places)

    @contextmanager
    def deciding_tests(self) -> Iterator[None]:
        """Within it, a test is replaced by its outcome where that is quickly proved."""
        outer, self._decides_tests = self._decides_tests, True
        try:
            yield
        finally:
            self._decides_tests = outer

    def _step(self, difference: Polynomial) -> Polynomial:
        if self._decides_tests and self.is_positive(difference):
            return ONE
        if self._decides_tests and self._judge.holds(-difference, "≥", needed=False):
            return constant(0)
        return self._algebra.apply_unchecked("step", difference)

    def _indicator(self, difference: Polynomial, order: t.Order) -> Polynomial:
        """1 where `difference order 0`, and 0 elsewhere."""
        above, below = (self._step(difference.scaled(s)) for s in (1, -1))
        return {
            ">": above,
            "<": below,
            "≠": above + below,
            "≤": ONE - above,
            "≥": ONE - below,
            "=": ONE - above - below,
        }[order]

    def _branches(self, node: Expression | None, reached: Polynomial) -> Polynomial:
        """The node times `reached`, which is 1 where no earlier case applies and 0 elsewhere."""
        if not reached.terms:
            return reached
        if node is None:
            self.require(reached, "=", "the cases are complete")
            return constant(0)
        if not isinstance(node, e.IfElse):
            return self._algebra.times(reached, self(node))
        test = self._indicator(self(node.left) - self(node.right), node.order)
        taken = self._algebra.times(reached, test)
        value = self._algebra.times(taken, self(node.then)) if taken.terms else taken
        return value + self._branches(node.otherwise, reached - taken)

    def inverse(self, row: str, column: str, matrix: Polynomial, i: Place, j: Place) -> Polynomial:
        algebra = self._algebra
        straight, turned = (
            algebra.bind_unchecked("inverse", names, [matrix], (), [FIRST, FIRST]).key
            for names in ([row, column], [column, row])
        )

        def entry(*places: Place) -> Polynomial:
            if matrices.has_explicit_inverse(algebra, row):
                array = Array(matrix, row, column)
                scale = self.power(matrices.determinant(algebra, array), -1)
                return algebra.times(scale, matrices.adjugate(algebra, array, *places))
            if turned < straight:  # the inverse of the transpose is the transposed inverse
                return algebra.bind_unchecked("inverse", [column, row], [matrix], (), places[::-1])
            label = ("symmetric",) if turned == straight else ()
            return algebra.bind_unchecked("inverse", [row, column], [matrix], label, places)

        self._judge.admit_inverse(row, column, matrix, entry)
        return entry(i, j)


def counted_runs(algebra: Algebra, number: Polynomial) -> list[Span] | None:
    """Pairs low ≤ high whose differences add up to the number, if such are found."""
    added: list[Place] = []
    subtracted: list[Place] = []
    for monomial, factor in number.terms.items():
        atom = Polynomial({monomial: 1}).lone_atom
        if factor.denominator != 1:
            return None
        if monomial and not (atom and atom.kind == "index" and abs(int(factor)) <= MAX_POWER):
            return None
        if atom:
            (added if factor > 0 else subtracted).extend(atom.indices * abs(int(factor)))
    runs: list[Span] = []
    spare = int(number.terms.get((), 0))
    for low, high in zip_longest(subtracted, added, fillvalue=_ORIGIN):
        least = algebra.indices.gap(low, high)
        if least == -math.inf:
            return None
        runs.append((shifted(low, int(least)), high))
        spare += int(least)
    runs.append((_ORIGIN, shifted(_ORIGIN, spare)))
    return runs if spare >= 0 else None


def _unscaled(whole: Polynomial) -> Polynomial:
    """The same for all of its positive multiples."""
    return whole.scaled(1 / Fraction(max((max(c, -c) for c in whole.terms.values()), default=1)))


def common_factor(
    algebra: Algebra, whole: Polynomial
) -> tuple[list[tuple[Atom, Rational]], Polynomial]:
    """Powers of atoms, and a polynomial without denominators, whose product is `whole`."""
    common: list[tuple[Atom, Rational]] = []
    while True:
        exponents = [dict(monomial) for monomial in whole.terms]
        least = [(atom, min(each.get(atom, 0) for each in exponents)) for atom in whole.atoms]
        least = [(atom, times) for atom, times in least if times]
        if not least:
            return common, whole
        algebra.spend(len(exponents))
        common += least
        undo = [(atom, -times) for atom, times in least]
        whole = total([algebra.monomial_unchecked([*m, *undo], c) for m, c in whole.terms.items()])
