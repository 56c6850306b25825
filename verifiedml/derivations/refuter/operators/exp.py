"""The exponential."""

from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import (
    MAX_LOGARITHM,
    UNIT,
    Dual,
    Indeterminate,
    Scalar,
    Symbolic,
    enclose,
)


def exp(x: Scalar) -> Scalar:
    if type(x) is Dual:
        value = exp(x.value)
        return Dual(x.epsilon, value, value * x.slope)
    if isinstance(x, Symbolic):
        return x.compose("exp")
    if not abs(x) < MAX_LOGARITHM:
        raise Indeterminate
    return UNIT if x == 0 else enclose("exp", x)


OPERATOR = scalar_function("exp", exp)
