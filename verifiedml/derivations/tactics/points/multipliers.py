"""What may multiply a lemma: powers of the constants, and the slack of a bound such as η ≤ 1/L."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, ZERO, Atom, Monomial, Polynomial, lone
from verifiedml.derivations.tactics.instances import (
    distinct,
    statements,
)
from verifiedml.derivations.tactics.points.combination import CombinationProgram
from verifiedml.derivations.tactics.points.survey import Surveyor
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone, smallest_coefficient

_MAX_SLACKS = 4


class Multipliers:
    def __init__(self, prover: Prover, surveyor: Surveyor) -> None:
        self._prover, self._surveyor = prover, surveyor
        self._signs: dict[tuple[Atom, int], Theorem | None] = {}

    def program(self, goal: Polynomial, pool: list[Theorem]) -> CombinationProgram:
        pool = [each for each in distinct(pool) if each.order != "≠" and each.polynomial.terms]
        atoms = {atom: None for each in [goal, *statements(pool)] for atom in each.atoms}
        atoms |= {a: None for atom in atoms if atom.kind == "group" for a in atom.parts[0].atoms}
        plain = {atom: None for atom in atoms if self._is_constant(atom)}
        about_constants = [each for each in pool if plain.keys() >= set(each.polynomial.atoms)]
        for atom in plain:
            if (atom, len(about_constants)) not in self._signs:
                sign = _sign_of(self._prover, lone(atom), about_constants)
                self._signs[atom, len(about_constants)] = sign
        signs = {atom: self._signs[atom, len(about_constants)] for atom in plain}
        constants = {atom: sign for atom, sign in signs.items() if sign}
        slacks = [
            each
            for each in pool
            if each.order != "="
            and len(each.polynomial.terms) > 1
            and constants.keys() >= set(each.polynomial.atoms)
        ][:_MAX_SLACKS]
        slacks += self._coefficients(goal, constants)
        columns: list[tuple[Theorem, ...]] = [(each,) for each in pool]
        columns += [(slack, each) for slack in slacks for each in pool if each.order != "="]
        columns += [(each,) for each in self._cancellations(constants, [goal, *statements(pool)])]
        return CombinationProgram(self._prover, constants, goal, [(), *columns])

    def _cancellations(
        self, constants: Collection[Atom], pool: list[Polynomial]
    ) -> Iterator[Theorem]:
        """m·a/a = m for each divisor a that is a sum, which the normal form leaves as it is."""
        kernel, algebra = self._prover.kernel, self._prover.algebra
        monomials = {monomial: None for each in pool for monomial in each.terms}
        divisors = {
            a: None for m in monomials for a, times in m if times == -1 and a.kind == "group"
        }
        rests = {
            alone(*(p for p in m if p[0] not in constants)): None for m in monomials if divisors
        }
        for atom in divisors:
            gap = algebra.times(alone((atom, -1)), atom.parts[0]) - ONE
            if atom in constants and (equation := kernel.by_signs(gap, "=", [])):
                yield from (kernel.multiple(equation, rest) for rest in rests)

    def _coefficients(self, goal: Polynomial, constants: Collection[Atom]) -> list[Theorem]:
        """The signs of the goal's own factors, such as 1 − ημ."""
        factors: dict[Monomial, Polynomial] = {}
        for monomial, factor in goal.terms.items():
            rest = tuple(power for power in monomial if power[0] not in constants)
            own = alone(*(power for power in monomial if power[0] in constants)).scaled(factor)
            factors[rest] = factors.get(rest, ZERO) + own
        mixed = [
            self._prover.algebra.without_common_factor(each)
            for rest, each in factors.items()
            if rest and min(each.terms.values()) < 0 < max(each.terms.values())
        ]
        distinct = {
            each.scaled(s / smallest_coefficient(each)): None for each in mixed for s in (1, -1)
        }
        signs = (
            self._prover.prove(each, "≥", quickly=True) for each in islice(distinct, _MAX_SLACKS)
        )
        return list(filter(None, signs))

    def _is_constant(self, atom: Atom) -> bool:
        """Whether it holds no call and no entry of a point."""
        algebra, rows = self._prover.algebra, self._surveyor.rows
        inside = list(lone(atom).all_atoms(under_binders=True))
        names = (name for each in inside for name in each.bound)
        return all(
            a.kind != "call" or algebra.is_density(a) for a in inside
        ) and rows.keys().isdisjoint(map(algebra.span, names))


def _sign_of(prover: Prover, constant: Polynomial, known: Sequence[Theorem]) -> Theorem | None:
    """That it is positive, or else not negative, by those lemmas that are about constants alone."""
    kernel = prover.kernel
    found = kernel.by_signs(constant, ">", known)
    spoken_of = {atom for each in known for atom in each.polynomial.atoms}
    for order in () if found else ">≥":
        if any(atom.kind not in ("var", "index") for atom in constant.atoms):
            found = found or prover.prove(constant, order, quickly=True)
        elif not found and all(a in spoken_of or a.kind == "index" for a in constant.atoms):
            answer = kernel.by_arithmetic(constant, order, known)
            found = answer if isinstance(answer, Theorem) else None
    return found
