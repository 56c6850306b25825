"""Functions of a whole matrix in the normal form. Those of a small matrix are written out."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.polynomials import ONE, Place, Polynomial, total

_MAX_ORDER_EXPANDED = 4
_MAX_ORDER_INVERTED = 3


@dataclass(frozen=True)
class Array:
    """The matrix that has `entry` at the generic indices (`row`, `column`)."""

    entry: Polynomial
    row: str
    column: str

    @property
    def transposed(self) -> "Array":
        return Array(self.entry, self.column, self.row)


def atom_of(algebra: Algebra, kind: str, a: Array, places: Sequence[Place] = ()) -> Polynomial:
    """The atom of that kind in `MATRIX_KINDS`. The caller must know that it is defined."""
    label = ("symmetric",) if kind == "root" else ()
    alike = [a, a.transposed] if kind in ("determinant", "norm", "eigenvalue", "root") else [a]
    atoms = (
        algebra.bind_unchecked(kind, [b.row, b.column], [b.entry], label, places) for b in alike
    )
    return min(atoms, key=lambda atom: atom.key)


def determinant(algebra: Algebra, a: Array) -> Polynomial:
    places = algebra.indices.listed(a.row)
    if not 0 < len(places) <= _MAX_ORDER_EXPANDED:
        return atom_of(algebra, "determinant", a)
    return _minor(algebra, a, places, places)


def has_explicit_inverse(algebra: Algebra, row: str) -> bool:
    return 0 < len(algebra.indices.listed(row)) <= _MAX_ORDER_INVERTED


def adjugate(algebra: Algebra, a: Array, i: Place, j: Place) -> Polynomial:
    """Entry (i, j) of det(A)·A⁻¹, for a matrix that `has_explicit_inverse`."""
    places, terms = algebra.indices.listed(a.row), []
    for row in places:
        for column in places:
            if (is_there := algebra.times(algebra.delta(i, column), algebra.delta(j, row))).terms:
                rows, columns = ([p for p in places if p != out] for out in (row, column))
                cofactor = _minor(algebra, a, rows, columns).scaled((-1) ** abs(row[1] - column[1]))
                terms.append(algebra.times(is_there, cofactor))
    return total(terms)


def _minor(algebra: Algebra, a: Array, rows: list[Place], columns: list[Place]) -> Polynomial:
    """By Laplace's expansion along the first row."""
    terms = []
    for position, column in enumerate(columns):
        entry = algebra.substitute_unchecked(a.entry, {a.row: rows[0], a.column: column})
        rest = _minor(algebra, a, rows[1:], [other for other in columns if other != column])
        terms.append(algebra.times(entry, rest).scaled((-1) ** position))
    return total(terms) if columns else ONE
