"""The root of the sum of the squared entries: ‖x‖₂, or the Frobenius norm of a matrix."""

from verifiedml.derivations.core.expressions import Root, power
from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="norm",
    notation=None,
    takes="any",
    shape=lambda _: SCALAR,
    entry=lambda x, i, j: Root(x.sum(lambda entry: power(entry, 2))),
)
