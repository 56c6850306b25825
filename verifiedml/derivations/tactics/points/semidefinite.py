"""The squares that a linear program lacks, proposed by a semidefinite one.

They are rounded to short rationals, and count only if the linear program then succeeds with them.
"""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from verifiedml.derivations.core.polynomials import Monomial, total
from verifiedml.derivations.tactics.points.combination import CombinationProgram, Powers, Row, added
from verifiedml.derivations.tactics.points.gram import Gram
from verifiedml.derivations.tactics.points.survey import Site
from verifiedml.derivations.tactics.prover import Prover

_MAX_BLOCKS, _MAX_ORDER = 3, 12
_DENOMINATORS = 12, 1000
_NEGLIGIBLE = 1e-5
_WORK = 10_000


class _Multiple(NamedTuple):
    """A vector times these powers of the constants."""

    powers: Powers
    vector: Site


def proposed_squares(prover: Prover, program: CombinationProgram, gram: Gram) -> Iterator[Site]:
    """Vectors whose squares, with the program's columns, may add up to its goal."""
    blocks = _blocks(program, gram)
    count = len(gram.vectors)
    if not (blocks and program.columns) or 2 * len(gram.products) < count * (count + 1):
        return
    prover.algebra.spend(_WORK)
    for basis, matrix in zip(blocks.values(), _solved(program, gram, blocks), strict=False):
        entries = [prover.algebra.times(program.monomial(p), v.entry) for p, v in basis]
        for row, denominator in product(_elimination_rows(matrix), _DENOMINATORS):
            factors = (Fraction(float(x)).limit_denominator(denominator) for x in row)
            terms = [entry.scaled(x) for entry, x in zip(entries, factors, strict=True)]
            yield Site(basis[0].vector.row, total(terms))


def _blocks(program: CombinationProgram, gram: Gram) -> dict[tuple[Powers, str], list[_Multiple]]:
    """For each weight w, the multiples m·v for which w·m²·‖v‖² is a row. The goal's come first."""
    squared: dict[Monomial, Site] = {
        ((atom, 1),): u for atom, (u, v) in gram.products.items() if u == v
    }
    blocks: dict[tuple[Powers, str], dict[_Multiple, None]] = {}
    for powers, rest in [*program.goal, *(row for c in program.columns for row in c.terms)]:
        if (vector := squared.get(rest)) is not None:
            block = blocks.setdefault((tuple(times % 2 for times in powers), vector.row), {})
            block[_Multiple(tuple(times // 2 for times in powers), vector)] = None
    return {key: list(basis)[:_MAX_ORDER] for key, basis in list(blocks.items())[:_MAX_BLOCKS]}


def _solved(
    program: CombinationProgram, gram: Gram, blocks: dict[tuple[Powers, str], list[_Multiple]]
) -> list[Any]:
    """A positive semidefinite matrix for each block, or none."""
    import cvxpy as cp
    from scipy.sparse import csc_array

    atoms = {frozenset(pair): atom for atom, pair in gram.products.items()}

    def row_of(weight: Powers, a: _Multiple, b: _Multiple) -> Row:
        powers = added(weight, added(a.powers, b.powers))
        return powers, ((atoms[frozenset((a.vector, b.vector))], 1),)

    cells = [
        [row_of(weight, a, b) for a, b in product(basis, repeat=2)]
        for (weight, _), basis in blocks.items()
    ]
    rows, columns, target = program.matrices([row for block in cells for row in block])
    multipliers = cp.Variable(len(program.columns))
    signed = np.array([float(not column.is_equation) for column in program.columns])
    matrices = [cp.Variable((len(basis), len(basis)), PSD=True) for basis in blocks.values()]
    whole = columns @ multipliers
    for block, matrix in zip(cells, matrices, strict=True):
        places = np.array([rows[row] for row in block]), np.arange(len(block))
        spread = csc_array((np.ones(len(block)), places), shape=(len(rows), len(block)))
        whole += spread @ matrix.flatten(order="C")
    # A small sum and small traces favour few lemmas and few squares.
    cost = signed @ multipliers + sum(cp.trace(matrix) for matrix in matrices) / 10
    constraints = [whole == target, multipliers[np.flatnonzero(signed)] >= 0]
    problem = cp.Problem(cp.Minimize(cost), constraints)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # An inaccurate answer is as good a guess as any.
        try:
            problem.solve(solver=cp.CLARABEL, max_iter=50)
        except cp.SolverError:
            return []
    return [matrix.value for matrix in matrices if matrix.value is not None]


def _elimination_rows(matrix: Any) -> Iterator[Any]:
    """The columns of L in LDLᵀ, with the largest pivot first."""
    least = _NEGLIGIBLE * max(1.0, matrix.diagonal().max())
    for _ in matrix:
        pivot = matrix.diagonal().argmax()
        if matrix[pivot, pivot] < least:
            return
        row = matrix[pivot] / matrix[pivot, pivot]
        yield row
        matrix = matrix - np.outer(matrix[pivot], row)
