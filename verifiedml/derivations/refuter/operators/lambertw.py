"""The principal branch of Lambert's W."""

from verifiedml.derivations.refuter import scalars
from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    OutsideDomain,
    Scalar,
    Symbolic,
)


def lambertw(x: Scalar) -> Scalar:
    if type(x) is Dual:
        value = lambertw(x.value)
        return Dual(x.epsilon, value, x.slope * scalars.reciprocal(x.value + exp(value)))
    if isinstance(x, Symbolic):
        raise Indeterminate
    side = scalars.sign(x + exp(-UNIT))
    if side < 0:
        raise OutsideDomain("≥ −1/e")
    return ZERO if x == 0 else scalars.enclose("lambertw", x) if side else -UNIT


OPERATOR = scalar_function("lambertw", lambertw)
