"""The natural logarithm."""

from verifiedml.derivations.refuter import scalars
from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import ZERO, Dual, OutsideDomain, Scalar, Symbolic


def log(x: Scalar) -> Scalar:
    scalars.require_nonzero(x, "> 0")
    if type(x) is Dual:
        return Dual(x.epsilon, log(x.value), x.slope * scalars.reciprocal(x.value))
    if isinstance(x, Symbolic):
        return x.compose("log")
    if x < 0:
        raise OutsideDomain("> 0")
    return ZERO if x == 1 else scalars.enclose("log", x)


OPERATOR = scalar_function("log", log, is_singular_at_zero=True)
