"""The sine, of an angle in radians."""

from verifiedml.derivations.core.expressions import Apply
from verifiedml.derivations.operators import Notation, ScalarFunction, as_odd

OPERATOR = ScalarFunction(
    name="sin",
    notation=Notation(r"\sin", words=("sin",), ambiguous_before=("factor",)),
    derivative=lambda a: Apply("cos", a),
    lower=lambda a, lowering: lowering.apply_unchecked("sin", a),
    simplify=as_odd,
    # |sin a| ≤ 1, and |sin a| < |a| unless both are 0.
    axioms=lambda y, a, _: [
        f"(<= (- 1.0) {y} 1.0)",
        f"(or (< (- {a}) {y} {a}) (< {a} {y} (- {a})) (= {a} {y} 0.0))",
    ],
    enclose=lambda ball: ball.sin(),
    cited_as="the laws of sin",
)
