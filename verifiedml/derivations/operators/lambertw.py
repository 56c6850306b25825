"""The principal branch of Lambert's W, which inverts w·eʷ. The prover knows it above −1/e."""

from verifiedml.derivations.core.expressions import Add, Apply, power
from verifiedml.derivations.core.polynomials import ONE, Polynomial
from verifiedml.derivations.operators import Lowerer, Notation, ScalarFunction


def _lower(a: Polynomial, lowering: Lowerer) -> Polynomial:
    lowering.require(a + lowering.apply_unchecked("exp", -ONE), ">", "W is taken above −1/e")
    return lowering.apply_unchecked("lambertw", a)


OPERATOR = ScalarFunction(
    name="lambertw",
    notation=Notation(r"\mathrm{LambertW}", words=("lambertw",)),
    derivative=lambda a: power(Add(a, Apply("exp", Apply("lambertw", a))), -1),
    lower=_lower,
    axioms=lambda y, a, _: [f"(> {y} (- 1.0))"],
    inverse=lambda y, algebra: algebra.times(y, algebra.exp(y)),
    enclose=lambda ball: ball.lambertw(),
    cited_as="the laws of Lambert's W",
)
