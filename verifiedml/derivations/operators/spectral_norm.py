"""‖A‖₂, the largest singular value."""

from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="σmax",
    notation=None,
    takes="any",
    shape=lambda _: SCALAR,
    entry=lambda a, i, j: a.function("norm"),
)
