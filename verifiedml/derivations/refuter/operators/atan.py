"""The arctangent."""

from verifiedml.derivations.refuter import scalars
from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import UNIT, ZERO, Dual, Scalar, Symbolic


def atan(x: Scalar) -> Scalar:
    if type(x) is Dual:
        slope = x.slope * scalars.reciprocal(x.value * x.value + UNIT)
        return Dual(x.epsilon, atan(x.value), slope)
    if scalars.known_sign(x) == 0:
        return ZERO
    return x.compose("atan") if isinstance(x, Symbolic) else scalars.enclose("atan", x)


OPERATOR = scalar_function("atan", atan)
