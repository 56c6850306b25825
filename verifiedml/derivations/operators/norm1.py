"""‖x‖₁, the sum of the absolute values."""

from verifiedml.derivations.core.expressions import Apply
from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="norm1",
    notation=None,
    takes="vector",
    shape=lambda _: SCALAR,
    entry=lambda x, i, j: x.sum(lambda entry: Apply("abs", entry)),
)
