"""Finds a goal as a combination of lemmas, by linear programming.

The constants are mostly symbols, so each lemma is offered with each product of their powers that
makes one of its terms meet a term that is wanted. The kernel checks the few that are chosen.
"""

from collections.abc import Iterator, Sequence
from operator import add, sub
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    Monomial,
    Polynomial,
    Rational,
)
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone

# The exponents of the constants, and the rest of a monomial.
Powers: TypeAlias = tuple[Rational, ...]
Row: TypeAlias = tuple[Powers, Monomial]

_ROUNDS = 3
_MAX_COLUMNS = 2500
_MAX_DEGREE = 4


class Column(NamedTuple):
    """The product of `factors`, times these powers of the constants."""

    factors: tuple[Theorem, ...]
    powers: Powers
    terms: dict[Row, Rational]

    @property
    def is_equation(self) -> bool:
        return any(factor.order == "=" for factor in self.factors)


class CombinationProgram:
    """`constants` are the atoms that may multiply a lemma, each with a theorem on its sign."""

    def __init__(
        self,
        prover: Prover,
        constants: dict[Atom, Theorem],
        goal: Polynomial,
        lemmas: Sequence[tuple[Theorem, ...]],
    ) -> None:
        self._prover, self._constants = prover, constants
        self._places = {atom: place for place, atom in enumerate(constants)}
        # Few products of the constants occur, each of them many times.
        self._multipliers: dict[tuple[Powers, Powers], Powers | None] = {}
        self.goal = self.rows_of(goal)
        self.columns = self._columns(lemmas)

    def rows_of(self, polynomial: Polynomial) -> dict[Row, Rational]:
        rows = {}
        for monomial, factor in polynomial.terms.items():
            powers: list[Rational] = [0] * len(self._places)
            for atom, times in monomial:
                if atom in self._places:
                    powers[self._places[atom]] = times
            rows[tuple(powers), tuple(p for p in monomial if p[0] not in self._places)] = factor
        return rows

    def _columns(self, lemmas: Sequence[tuple[Theorem, ...]]) -> list[Column]:
        algebra = self._prover.algebra
        holders: dict[Monomial, list[tuple[Column, Powers]]] = {}
        for factors in lemmas:
            plain = Column(
                factors, (), self.rows_of(algebra.times(*(f.polynomial for f in factors)))
            )
            for powers, rest in plain.terms:
                # A term of constants alone would make every lemma relevant.
                if rest or not any(other for _, other in plain.terms):
                    holders.setdefault(rest, []).append((plain, powers))
        columns: dict[tuple[tuple[Theorem, ...], Powers], Column] = {}
        wanted, seen = list(self.goal), set(self.goal)
        for _ in range(_ROUNDS):
            found = (
                c for row in wanted for c in self._meeting(row, holders.get(row[1], ()), columns)
            )
            wanted = list(
                {row: None for column in found for row in column.terms if row not in seen}
            )
            seen.update(wanted)
        algebra.spend(sum(len(column.terms) for column in columns.values()) // 2)
        return list(columns.values())

    def _meeting(
        self,
        row: Row,
        holders: Sequence[tuple[Column, Powers]],
        columns: dict[tuple[tuple[Theorem, ...], Powers], Column],
    ) -> Iterator[Column]:
        """The new multiples of the lemmas that have the row. They are added to `columns`."""
        for plain, own in holders if len(columns) < _MAX_COLUMNS else ():
            if (row[0], own) not in self._multipliers:
                quotient = tuple(map(sub, row[0], own))
                self._multipliers[row[0], own] = quotient if self._allows(quotient) else None
            powers = self._multipliers[row[0], own]
            if powers is not None and (plain.factors, powers) not in columns:
                terms = {(added(powers, p), rest): c for (p, rest), c in plain.terms.items()}
                columns[plain.factors, powers] = Column(plain.factors, powers, terms)
                yield columns[plain.factors, powers]

    def _allows(self, powers: Powers) -> bool:
        pairs = zip(powers, self._constants.values(), strict=True)
        is_defined = all(times >= 0 or sign.order == ">" for times, sign in pairs)
        # A whole power of a sum would be multiplied out.
        is_defined &= all(
            t < 1 or a.kind != "group" for t, a in zip(powers, self._constants, strict=True)
        )
        return is_defined and sum(abs(float(times)) for times in powers) <= _MAX_DEGREE

    def matrices(self, others: Sequence[Row] = ()) -> tuple[dict[Row, int], Any, np.ndarray]:
        """The place of each row, the columns as a sparse matrix, and the goal."""
        from scipy.sparse import csc_array

        rows = {row: place for place, row in enumerate(dict.fromkeys([*self.goal, *others]))}
        entries = [
            (float(c), rows.setdefault(row, len(rows)), j)
            for j, column in enumerate(self.columns)
            for row, c in column.terms.items()
        ]
        values, i, j = map(np.array, zip(*entries, strict=True))
        target = np.zeros(len(rows))
        target[: len(self.goal)] = [float(c) for c in self.goal.values()]
        return rows, csc_array((values, (i, j)), shape=(len(rows), len(self.columns))), target

    def solution(self) -> list[Theorem]:
        """Lemmas of which the goal is a linear combination, or none."""
        if not {row for column in self.columns for row in column.terms}.issuperset(self.goal):
            return []
        from scipy.optimize import linprog

        _, matrix, target = self.matrices()
        self._prover.algebra.spend(1000)
        answer = linprog(
            [0 if column.is_equation else 1 for column in self.columns],
            A_eq=matrix,
            b_eq=target,
            bounds=[(None if column.is_equation else 0, None) for column in self.columns],
            options={"maxiter": 2000},
        )
        if answer.status != 0 or answer.x is None:
            return []
        chosen = (column for column, x in zip(self.columns, answer.x, strict=True) if abs(x) > 1e-9)
        return list(filter(None, map(self._theorem, chosen)))

    def monomial(self, powers: Powers) -> Polynomial:
        pairs = list(zip(self._constants, powers, strict=True))
        above = (alone((atom, times)) for atom, times in pairs if times > 0)
        below = (
            self._prover.reciprocal(alone((atom, -times))) for atom, times in pairs if times < 0
        )
        return self._prover.algebra.times(ONE, *above, *below)

    def _theorem(self, column: Column) -> Theorem | None:
        kernel, multiplier = self._prover.kernel, self.monomial(column.powers)
        if column.is_equation:
            return kernel.multiple(column.factors[0], multiplier)
        theorem = kernel.by_signs(multiplier, "≥", list(self._constants.values()))
        for factor in column.factors:
            theorem = theorem and kernel.product(theorem, factor)
        return theorem


def added(first: Powers, second: Powers) -> Powers:
    return tuple(map(add, first, second))
