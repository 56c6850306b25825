"""The absolute value |a|. The normal form writes its square as a²."""

from verifiedml.derivations.core.expressions import Apply, power, times
from verifiedml.derivations.core.polynomials import constant
from verifiedml.derivations.operators import ScalarFunction

OPERATOR = ScalarFunction(
    name="abs",
    notation=None,
    derivative=lambda a: times(a, power(Apply("abs", a), -1)),
    lower=lambda a, lowering: lowering.magnitude_power(a, 1),
    simplify=lambda a, atom: atom(a) if a.value is None else constant(max(a.value, -a.value)),
    sign="≥",
    axioms=lambda y, a, _: [f"(= {y} (ite (>= {a} 0.0) {a} (- {a})))"],
)
