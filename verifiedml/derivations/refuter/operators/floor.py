"""The largest whole number that is at most its argument."""

from flint import arb, fmpq

from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Scalar,
    Symbolic,
    primal,
    sign_nearby,
)

_LARGEST = fmpq(1 << 400)


def floor(x: Scalar) -> Scalar:
    if type(x) is Dual:
        here = floor(primal(x))
        return Dual(x.epsilon, here if sign_nearby(x - here) >= 0 else here - UNIT, ZERO)
    if isinstance(x, Symbolic):
        x = x.simplified()
    if type(x) is fmpq:
        return fmpq(x.floor())
    whole = x.floor().unique_fmpz() if type(x) is arb and abs(x) < _LARGEST else None
    if whole is None:
        raise Indeterminate
    return fmpq(whole)


OPERATOR = scalar_function("floor", floor, is_singular_at_zero=True)
