"""λmax(A), of a matrix whose eigenvalues are all real. The core reaches only symmetric ones."""

from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="λmax",
    notation=None,
    takes="square",
    shape=lambda _: SCALAR,
    entry=lambda a, i, j: a.function("eigenvalue"),
)
