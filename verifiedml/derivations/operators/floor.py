"""⌊a⌋, the largest whole number that is at most a. The reader writes ⌈a⌉ as −⌊−a⌋."""

import math

from verifiedml.derivations.core.expressions import Add, Apply, Guard, Literal, minus, power
from verifiedml.derivations.core.polynomials import Polynomial, constant
from verifiedml.derivations.operators import MakeAtom, ScalarFunction


def _simplify(a: Polynomial, atom: MakeAtom) -> Polynomial:
    """⌊a + m⌋ = ⌊a⌋ + m for a whole number m."""
    if a.value is not None:
        return constant(math.floor(a.value))
    whole = a.whole_part()
    return a if whole == a else whole + atom(a - whole)


OPERATOR = ScalarFunction(
    name="floor",
    notation=None,
    derivative=lambda a: Guard(power(Add(a, minus(Apply("floor", a))), -1), Literal(0)),
    lower=lambda a, lowering: lowering.apply_unchecked("floor", a),
    simplify=_simplify,
    # y ≤ a < y + 1, and y is not strictly between −1, 0 and 1.
    axioms=lambda y, a, _: [
        f"(<= {y} {a})",
        f"(< {a} (+ {y} 1.0))",
        f"(or (<= {y} (- 1.0)) (= {y} 0.0) (>= {y} 1.0))",
    ],
    cited_as="the laws of floor",
)
