"""tanh x = (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)."""

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Binary, Term, Unary


def _definition(x: Term) -> Term:
    up, down = Unary(SCALAR, "exp", x), Unary(SCALAR, "exp", Unary(SCALAR, "-", x))
    return Binary(SCALAR, "/", Binary(SCALAR, "-", up, down), Binary(SCALAR, "+", up, down))


OPERATOR = Abbreviation(
    name="tanh",
    notation=Notation(r"\tanh", words=("tanh",), takes_exponent=True, is_activation=True),
    definition=_definition,
)
