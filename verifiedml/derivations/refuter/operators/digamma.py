"""The derivative of log Γ."""

from flint import acb, arb, fmpq

from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import (
    Dual,
    Indeterminate,
    OutsideDomain,
    Scalar,
    enclose,
)

_MAX_ARGUMENT = 1 << 30


def require_no_pole(x: Scalar) -> None:
    if type(x) not in (fmpq, arb) or not abs(x) < _MAX_ARGUMENT:
        raise Indeterminate
    if type(x) is fmpq and x.q == 1 and x <= 0:
        raise OutsideDomain("> 0")
    if type(x) is arb and not x > 0 and x.contains_integer():
        raise Indeterminate


def digamma(x: Scalar) -> Scalar:
    if type(x) is Dual:
        require_no_pole(x.value)
        return Dual(x.epsilon, digamma(x.value), acb(arb(x.value)).polygamma(1).real * x.slope)
    require_no_pole(x)
    return enclose("digamma", x)


OPERATOR = scalar_function("digamma", digamma, is_singular_at_zero=True)
