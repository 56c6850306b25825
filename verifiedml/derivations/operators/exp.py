"""The exponential. The normal form merges its products, and the kernel has its tangents."""

from verifiedml.derivations.core.expressions import Apply
from verifiedml.derivations.operators import Notation, ScalarFunction

OPERATOR = ScalarFunction(
    name="exp",
    notation=Notation(r"\exp", words=("exp",), takes_exponent=True),
    derivative=lambda a: Apply("exp", a),
    lower=lambda a, lowering: lowering.apply_unchecked("exp", lowering.cancelled(a)),
    sign=">",
    # eᵃ − 1 has the sign of a.
    axioms=lambda y, a, _: [f"(= (> {y} 1.0) (> {a} 0.0))", f"(= (= {y} 1.0) (= {a} 0.0))"],
    enclose=lambda ball: ball.exp(),
)
