"""ψ = Γ′/Γ. It has no notation: it arises as a derivative, which a document may `define`."""

from verifiedml.derivations.core.expressions import Expression
from verifiedml.derivations.core.polynomials import OutOfReach, Polynomial, total
from verifiedml.derivations.operators import Lowerer, ScalarFunction
from verifiedml.derivations.operators.gamma import shifted_down


def _lower(a: Polynomial, lowering: Lowerer) -> Polynomial:
    """ψ(a + 1) = ψ(a) + 1/a."""
    b, passed, way = shifted_down(a, lowering)
    steps = [lowering.power(each, -1).scaled(-way) for each in passed]
    return total([lowering.apply_unchecked("digamma", b), *steps])


def _derivative(a: Expression) -> Expression:
    raise OutOfReach("the prover differentiates Γ only once")


OPERATOR = ScalarFunction(
    name="digamma",
    notation=None,
    derivative=_derivative,
    lower=_lower,
    enclose=lambda ball: ball.digamma(),
    cited_as="the laws of the Gamma function",
)
