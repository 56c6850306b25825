"""‖x‖∞, the largest absolute value."""

from verifiedml.derivations.core.expressions import Apply, Literal
from verifiedml.derivations.core.polynomials import FIRST
from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="norm∞",
    notation=None,
    takes="vector",
    shape=lambda _: SCALAR,
    entry=lambda x, i, j: x.rows.maximum(
        lambda k: Apply("abs", x.entry(k, FIRST)), weight=lambda _: Literal(1)
    ),
)
