"""tan x = sin x / cos x."""

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Binary, Unary

OPERATOR = Abbreviation(
    name="tan",
    notation=Notation(r"\tan", words=("tan",), ambiguous_before=("factor",)),
    definition=lambda x: Binary(SCALAR, "/", Unary(SCALAR, "sin", x), Unary(SCALAR, "cos", x)),
)
