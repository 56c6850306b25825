"""sinh x = (eˣ − e⁻ˣ) / 2."""

from fractions import Fraction

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Binary, Number, Term, Unary


def _definition(x: Term) -> Term:
    up, down = Unary(SCALAR, "exp", x), Unary(SCALAR, "exp", Unary(SCALAR, "-", x))
    return Binary(SCALAR, "/", Binary(SCALAR, "-", up, down), Number(SCALAR, Fraction(2)))


OPERATOR = Abbreviation(
    name="sinh",
    notation=Notation(r"\sinh", words=("sinh",), takes_exponent=True),
    definition=_definition,
)
