"""ReLU x = max(x, 0). It has no derivative at 0."""

from fractions import Fraction

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Binary, Number

OPERATOR = Abbreviation(
    name="relu",
    notation=Notation(r"\mathrm{ReLU}", words=("ReLU", "relu", "Relu", "RELU"), is_activation=True),
    definition=lambda x: Binary(SCALAR, "max", x, Number(SCALAR, Fraction(0))),
)
