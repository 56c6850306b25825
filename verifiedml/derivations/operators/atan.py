"""The arctangent, with values between −π/2 and π/2."""

from verifiedml.derivations.core.expressions import Add, Literal, power
from verifiedml.derivations.operators import Notation, ScalarFunction, as_odd

OPERATOR = ScalarFunction(
    name="atan",
    notation=Notation(r"\arctan", words=("arctan", "atan"), ambiguous_before=("factor",)),
    derivative=lambda a: power(Add(Literal(1), power(a, 2)), -1),
    lower=lambda a, lowering: lowering.apply_unchecked("atan", a),
    simplify=as_odd,
    # It lies strictly between 0 and a, unless both are 0, and π/2 < 1.5708.
    axioms=lambda y, a, _: [
        f"(or (< 0.0 {y} {a}) (< {a} {y} 0.0) (= {a} {y} 0.0))",
        f"(< (- 1.5708) {y} 1.5708)",
    ],
    enclose=lambda ball: ball.atan(),
    cited_as="the laws of arctan",
)
