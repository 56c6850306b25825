"""The cosine, of an angle in radians."""

from verifiedml.derivations.core.expressions import Apply, minus
from verifiedml.derivations.core.polynomials import ONE, ZERO, Polynomial
from verifiedml.derivations.operators import MakeAtom, Notation, ScalarFunction, ValueOf


def _simplify(a: Polynomial, atom: MakeAtom) -> Polynomial:
    """cos 0 = 1, and cos(−a) = cos a. Comparing keys lets a and −a share one atom."""
    if a == ZERO:
        return ONE
    return atom(a if a.key > (-a).key else -a)


def _axioms(y: str, a: str, value_of: ValueOf) -> list[str]:
    """cos² a + sin² a = 1, and 1 − a²/2 ≤ cos a."""
    sine = value_of("sin")
    return [f"(= (+ (* {y} {y}) (* {sine} {sine})) 1.0)", f"(<= (- 1.0 (* 0.5 {a} {a})) {y})"]


OPERATOR = ScalarFunction(
    name="cos",
    notation=Notation(r"\cos", words=("cos",), ambiguous_before=("factor",)),
    derivative=lambda a: minus(Apply("sin", a)),
    lower=lambda a, lowering: lowering.apply_unchecked("cos", a),
    simplify=_simplify,
    axioms=_axioms,
    enclose=lambda ball: ball.cos(),
    cited_as="the laws of cos",
)
