"""The rank of a matrix. The core knows only that it is a whole number, and not negative."""

from verifiedml.derivations.operators import MatrixOperator, Notation
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="rank",
    notation=Notation(r"\mathrm{rank}", words=("Rank",), ambiguous_before=("bracket",)),
    takes="any",
    shape=lambda _: SCALAR,
    entry=lambda a, i, j: a.function("rank"),
)
