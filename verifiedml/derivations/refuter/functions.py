"""An unknown function is a combination of fixed ones, whose coefficients are further unknowns.

Monomials come first. Then come bumps 1/(1 + ‖u − centre‖²): they are exact at rational points, no
derivative of theirs is identically 0, and enough of them take any values at given points.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

from flint import fmpq

from verifiedml.derivations.refuter.indices import Indices, dimensions, locate
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar, bounded, is_zero, reciprocal, total
from verifiedml.derivations.terms import SCALAR, Call, DeclaredSet, Function

_SPARE_BUMPS = 2
_MAX_CONDITIONS = 40


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownFunction(Function):
    """One that the refuter brings in itself. `evaluate` takes the entries of each argument.

    If it `is_symbolic`, it also takes the budget that pays for the arithmetic on its values.
    """

    evaluate: Callable[..., Entries]
    is_symbolic: bool = False


def arity(function: Function, indices: Indices) -> int:
    """The number of scalars in all of its arguments."""
    return sum(math.prod(dimensions(shape, indices)) for shape in function.arguments)


def entry_places(function: Function, indices: Indices) -> list[tuple[int, ...]]:
    """Each entry of a vector or matrix value is a function of its own, at one of these places."""
    count = math.prod(dimensions(function.shape, indices))
    is_one = function.shape == SCALAR or type(function) is DeclaredSet
    return [()] if is_one else [(position,) for position in range(count)]


def members(call: Call, indices: Indices) -> list[tuple[Function, tuple[int, ...]]]:
    """The scalar functions that give the entries of the value."""
    member = [locate(index, indices) for index in call.indices]
    return [(call.function, (*member, *place)) for place in entry_places(call.function, indices)]


def coefficient_count(variables: int, conditions: int) -> int:
    """More than there are conditions on the function, so that those do not fix it."""
    return max(len(monomials(variables)), min(conditions, _MAX_CONDITIONS)) + _SPARE_BUMPS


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


def centre(bump: int, variables: int) -> list[int]:
    """Its coordinates differ, so that a bump is not symmetric in its arguments."""
    return [bump + j + 1 for j in range(variables)]


def bumps(coefficients: Entries, variables: int) -> list[tuple[Scalar, list[int]]]:
    """The height and the centre of each bump that is present."""
    heights = enumerate(coefficients[len(monomials(variables)) :])
    return [(height, centre(k, variables)) for k, height in heights if not is_zero(height)]


def call(coefficients: Entries, arguments: Entries) -> Scalar:
    terms = [
        math.prod((arguments[j] for j in factors), start=coefficient)
        for coefficient, factors in zip(coefficients, monomials(len(arguments)), strict=False)
        if not is_zero(coefficient)
    ]
    for height, place in bumps(coefficients, len(arguments)):
        offsets = [x - fmpq(c) for x, c in zip(arguments, place, strict=True)]
        terms.append(height * reciprocal(total(x * x for x in offsets) + fmpq(1)))
    return bounded(total(terms))
