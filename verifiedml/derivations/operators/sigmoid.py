"""The logistic function 1 / (1 + e⁻ˣ)."""

from fractions import Fraction

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Binary, Number, Term, Unary


def _definition(x: Term) -> Term:
    one, down = Number(SCALAR, Fraction(1)), Unary(SCALAR, "exp", Unary(SCALAR, "-", x))
    return Binary(SCALAR, "/", one, Binary(SCALAR, "+", one, down))


OPERATOR = Abbreviation(
    name="sigmoid",
    notation=Notation(
        r"\mathrm{sigmoid}",
        words=("sigmoid", "Sigmoid", "sigm", "expit"),
        takes_exponent=True,
        is_activation=True,
    ),
    definition=_definition,
)
