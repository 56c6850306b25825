"""Polynomials in atoms, with rational coefficients and exponents.

Invariant: wherever the assumptions hold, and for all values of its free indices, every atom of a
polynomial is defined, is not zero if its exponent is negative, and is not negative if its exponent
is not whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Generic, TypeAlias, TypeVar

Rational: TypeAlias = int | Fraction
# A whole number such as i + 1: a variable's name and an offset. A constant has the empty name.
Place: TypeAlias = tuple[str, int]
# The first and the last value of a range.
Span: TypeAlias = tuple[Place, Place]

FIRST: Place = ("", 1)
# The kinds of atom that bind the row and column of a matrix, besides "inverse".
MATRIX_POWER = "matrix power"
MATRIX_KINDS = frozenset(
    {MATRIX_POWER, "determinant", "norm", "rank", "eigenvalue", "eigenvector", "root"}
)

_MAX_BITS = 4000


Value = TypeVar("Value")


class _remembered(Generic[Value]):
    """As `cached_property`, whose lock takes a tenth of a proof's time before Python 3.12."""

    def __init__(self, compute: Callable[[Polynomial], Value]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, owner: Polynomial, _: object = None) -> Value:
        value = owner.__dict__[self._name] = self._compute(owner)
        return value


class OutOfReach(Exception):
    """The core cannot express the step, or has used up its work."""


@dataclass(frozen=True, eq=False)
class Atom:
    """An opaque factor. Equal atoms are the same object. `bound` names indices of `parts`.

    Its `kind` is one of:
        var: an entry of a symbol.
        index, delta: an index as a number, and Kronecker's δ of two.
        group: its part, to be raised to a power.
        step: 1 if its part is positive, and else 0.
        power: its part to the power of its second index minus its first, which is not negative.
        matrix power: likewise an entry, at its first two indices, of a power of its part.
        sum, series, product, max: of its first part. A maximum is over where its second part is 1.
        call: of an unknown function. `label` ends in the arguments in which it is differentiated,
            and `indices` in their entries: a row, or a row and a column if the mark ends in ×.
        weight: the probability of an outcome. conditional: see `outcomes.conditional`.
        inverse: an entry of the inverse of its part.
        determinant, norm, rank: that of its part, a matrix. The norm is the spectral one.
        eigenvalue, eigenvector: the maximum of vᵀAv over unit vectors, and an entry of such a v.
        root: an entry of the symmetric positive semidefinite root of its part.
        the name of a scalar function of `operators`, such as exp: that function of its part.
    """

    kind: str
    label: tuple[str, ...]
    indices: tuple[Place, ...]
    bound: tuple[str, ...]
    parts: tuple[Polynomial, ...]
    key: str
    free: frozenset[str]
    height: int


Monomial: TypeAlias = tuple[tuple[Atom, Rational], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Polynomial:
    """An immutable sum of monomials. Multiplication is `Algebra`'s, since it may have to expand."""

    terms: Mapping[Monomial, Rational]

    def __init__(self, terms: Mapping[Monomial, Rational]) -> None:
        nonzero = {}
        for monomial, factor in terms.items():
            if factor.numerator.bit_length() + factor.denominator.bit_length() > _MAX_BITS:
                raise OutOfReach("a number is too large")
            if factor:
                nonzero[monomial] = factor
        object.__setattr__(self, "terms", MappingProxyType(nonzero))

    def __add__(self, other: Polynomial) -> Polynomial:
        return total([self, other])

    def __neg__(self) -> Polynomial:
        return self.scaled(-1)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.key)

    def scaled(self, by: Rational) -> Polynomial:
        if by == 1:
            return self
        return Polynomial({monomial: factor * by for monomial, factor in self.terms.items()})

    @_remembered
    def key(self) -> str:
        return "+".join(sorted(f"{factor}{monomial_key(m)}" for m, factor in self.terms.items()))

    @_remembered
    def atoms(self) -> tuple[Atom, ...]:
        return tuple({atom: None for monomial in self.terms for atom, _ in monomial})

    @_remembered
    def free(self) -> frozenset[str]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @property
    def value(self) -> Rational | None:
        """The polynomial's value if it is a rational constant."""
        return None if any(self.terms) else self.terms.get((), 0)

    def whole_part(self) -> Polynomial:
        """The terms that are whole numbers by their form."""

        def is_whole(atom: Atom, exponent: Rational) -> bool:
            is_natural = exponent.denominator == 1 and exponent > 0
            return is_natural and atom.kind in ("index", "delta", "step", "floor", "rank")

        terms = ((m, factor) for m, factor in self.terms.items() if factor.denominator == 1)
        return Polynomial({m: factor for m, factor in terms if all(is_whole(*p) for p in m)})

    @_remembered
    def lone_atom(self) -> Atom | None:
        """The atom, if the polynomial is nothing else."""
        monomial = next(iter(self.terms)) if len(self.terms) == 1 else ()
        is_alone = len(monomial) == 1 and monomial[0][1] == self.terms[monomial] == 1
        return monomial[0][0] if is_alone else None

    def all_atoms(self, *, under_binders: bool = False) -> Iterator[Atom]:
        for atom in self.atoms:
            yield atom
            for part in atom.parts if under_binders or not atom.bound else ():
                yield from part.all_atoms(under_binders=under_binders)


def constant(value: Rational) -> Polynomial:
    return Polynomial({(): value})


def lone(atom: Atom) -> Polynomial:
    return Polynomial({((atom, 1),): 1})


def total(polynomials: list[Polynomial]) -> Polynomial:
    if len(polynomials) == 1:
        return polynomials[0]
    terms: dict[Monomial, Rational] = {}
    for polynomial in polynomials:
        for monomial, factor in polynomial.terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor
    return Polynomial(terms)


def monomial_key(monomial: Monomial) -> str:
    return "".join(f"*{atom.key}^{exponent}" for atom, exponent in monomial)


def shifted(place: Place, by: int) -> Place:
    return place[0], place[1] + by


ZERO, ONE = constant(0), constant(1)
