"""The sign: 1, −1, or 0 at 0."""

from fractions import Fraction

from verifiedml.derivations.operators import Abbreviation, Notation
from verifiedml.derivations.terms import SCALAR, Cases, Number, Relation, Term


def _definition(x: Term) -> Term:
    one, zero, minus_one = (Number(SCALAR, Fraction(value)) for value in (1, 0, -1))
    return Cases(SCALAR, ((Relation(x, ">", zero), one), (Relation(x, "<", zero), minus_one)), zero)


OPERATOR = Abbreviation(
    name="sign",
    notation=Notation(r"\mathrm{sign}", words=("sign", "sgn"), is_activation=True),
    definition=_definition,
)
