"""An unknown function is taken to be a polynomial, whose coefficients are further unknowns."""

import math
from functools import lru_cache
from itertools import combinations_with_replacement

from verifiedml.derivations.refuter.indices import Indices, dimensions
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar, bounded, is_zero, total
from verifiedml.derivations.terms import Function


def arity(function: Function, indices: Indices) -> int:
    """The number of scalars in all of its arguments."""
    return sum(math.prod(dimensions(shape, indices)) for shape in function.arguments)


@lru_cache(maxsize=64)
def monomials(variables: int) -> tuple[tuple[int, ...], ...]:
    """All of a low degree and some pure powers, by rising degree, each as its factors."""
    mixed_degree = 3 if variables <= 4 else 2 if variables <= 12 else 1
    pure_degree = 7 if variables == 1 else 4
    mixed = (
        factors
        for degree in range(mixed_degree + 1)
        for factors in combinations_with_replacement(range(variables), degree)
    )
    degrees = range(mixed_degree + 1, pure_degree + 1)
    return (*mixed, *((j,) * degree for degree in degrees for j in range(variables)))


def call(coefficients: Entries, arguments: Entries) -> Scalar:
    terms = (
        math.prod((arguments[j] for j in factors), start=coefficient)
        for coefficient, factors in zip(coefficients, monomials(len(arguments)), strict=True)
        if not is_zero(coefficient)
    )
    return bounded(total(terms))
