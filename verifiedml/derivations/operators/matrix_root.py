"""A^½, the symmetric positive semidefinite root of such a matrix."""

from verifiedml.derivations.operators import MatrixOperator

OPERATOR = MatrixOperator(
    name="sqrtm",
    notation=None,
    takes="square",
    shape=lambda shape: shape,
    entry=lambda a, i, j: a.function("root", i, j),
)
