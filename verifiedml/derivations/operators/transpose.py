"""The transpose Aᵀ."""

from verifiedml.derivations.operators import MatrixOperator

OPERATOR = MatrixOperator(
    name="transpose",
    notation=None,
    takes="any",
    shape=lambda shape: (shape[1], shape[0]),
    entry=lambda a, i, j: a.entry(j, i),
)
