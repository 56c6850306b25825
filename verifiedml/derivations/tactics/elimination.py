"""Equations that are linear combinations of assumed ones. Gauss's elimination needs no solver."""

from collections.abc import Sequence
from fractions import Fraction

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import Monomial, Polynomial, constant
from verifiedml.derivations.tactics.instances import rewrites
from verifiedml.derivations.tactics.prover import Prover

# The coefficient of each equation in a combination.
Weights = dict[Theorem, Fraction]


def combination(prover: Prover, goal: Polynomial) -> Theorem | None:
    """`goal = 0`, as a sum of multiples of the assumed equations."""
    kernel = prover.kernel
    for widely in (False, True):
        weights = _weights(prover, goal, rewrites(kernel, [goal], widely=widely))
        if weights:
            multiples = [kernel.multiple(each, constant(c)) for each, c in weights.items() if c]
            return prover.matrices.sum_of(multiples)
    return None


def _weights(prover: Prover, goal: Polynomial, equations: Sequence[Theorem]) -> Weights | None:
    """Those with which the equations sum to the goal."""
    pivots: list[tuple[Monomial, Polynomial, Weights]] = []

    def reduced(row: Polynomial) -> tuple[Polynomial, Weights]:
        """What is left of the row, and the combination that was taken from it."""
        taken: Weights = {}
        for monomial, pivot, weights in pivots:
            if monomial in row.terms:
                prover.algebra.spend(len(pivot.terms))
                ratio = Fraction(row.terms[monomial]) / pivot.terms[monomial]
                row -= pivot.scaled(ratio)
                for equation, weight in weights.items():
                    taken[equation] = taken.get(equation, Fraction(0)) + ratio * weight
        return row, taken

    for equation in equations:
        row, taken = reduced(equation.polynomial)
        if row.terms:
            weights = {equation: Fraction(1)} | {each: -weight for each, weight in taken.items()}
            pivots.append((next(iter(row.terms)), row, weights))
    left, taken = reduced(goal)
    return None if left.terms else taken
