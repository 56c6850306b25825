"""The sum of the diagonal. It is defined only where the other entries are too."""

from verifiedml.derivations.core.expressions import Guard
from verifiedml.derivations.operators import MatrixOperator, Notation
from verifiedml.derivations.terms import SCALAR

OPERATOR = MatrixOperator(
    name="trace",
    notation=Notation(
        r"\mathrm{tr}", words=("Tr", "trace", "Trace"), ambiguous_before=("bracket",)
    ),
    takes="square",
    shape=lambda _: SCALAR,
    entry=lambda a, i, j: Guard(a.sum(), a.rows.sum(lambda k: a.entry(k, k))),
)
