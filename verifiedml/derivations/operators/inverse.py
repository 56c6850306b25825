"""The inverse A⁻¹. The core proves that it exists, and has its laws and its derivative."""

from verifiedml.derivations.core.axes import Matrix
from verifiedml.derivations.core.expressions import Expression, InverseEntry, power
from verifiedml.derivations.core.polynomials import FIRST, Place
from verifiedml.derivations.operators import MatrixOperator


def _entry(a: Matrix, i: Place, j: Place) -> Expression:
    row, column = a.rows.generic(), a.columns.generic()
    if row == FIRST:  # a scalar
        return power(a.entry(i, j), -1)
    return InverseEntry(row, column, a.entry(row, column), i, j)


OPERATOR = MatrixOperator(
    name="inverse", notation=None, takes="square", shape=lambda shape: shape, entry=_entry
)
