"""The diagonal matrix that has a vector's entries."""

from verifiedml.derivations.core.expressions import PlaceTest, times
from verifiedml.derivations.core.polynomials import FIRST
from verifiedml.derivations.operators import MatrixOperator, Notation

OPERATOR = MatrixOperator(
    name="diag",
    notation=Notation(r"\mathrm{diag}", words=("Diag",)),
    takes="vector",
    shape=lambda shape: (shape[0], shape[0]),
    entry=lambda x, i, j: times(PlaceTest(i, "=", j), x.entry(i, FIRST)),
)
