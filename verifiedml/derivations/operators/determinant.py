"""The determinant of a square matrix."""

from verifiedml.derivations.operators import MatrixOperator, Notation
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="det",
    notation=Notation(r"\det", words=("det", "Det"), ambiguous_before=("bracket",)),
    takes="square",
    shape=lambda _: SCALAR,
    entry=lambda a, i, j: a.function("determinant"),
)
