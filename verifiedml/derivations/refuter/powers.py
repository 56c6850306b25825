"""Powers and roots: exact where they are rational, and otherwise exp(exponent · log base)."""

from flint import arb, fmpq

from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.operators.log import log
from verifiedml.derivations.refuter.scalars import (
    HALF,
    MAX_EXACT_BITS,
    MAX_LOGARITHM,
    UNIT,
    Dual,
    Indeterminate,
    OutsideDomain,
    Scalar,
    Symbolic,
    enclose,
    is_indeterminate,
    reciprocal,
    sign,
    sign_nearby,
)


def power(base: Scalar, exponent: Scalar) -> Scalar:
    if isinstance(exponent, Symbolic):
        exponent = exponent.simplified()
    if type(exponent) is not fmpq:
        return _real_power(base, exponent)
    if exponent == 0:
        return UNIT
    if exponent == 1:
        return base
    if exponent.q == 1:
        if exponent < 0:
            return power(reciprocal(base), -exponent)
    elif not is_indeterminate(base):
        side = sign_nearby(base)
        if side < 0 or (side == 0 and exponent < 0):
            raise OutsideDomain("≥ 0" if exponent > 0 else "> 0")
        if sign(base) == 0 and type(base) is Dual:
            raise Indeterminate
    if type(base) is Dual:
        slope = base.slope * exponent * power(base.value, exponent - 1)
        return Dual(base.epsilon, power(base.value, exponent), slope)
    if isinstance(base, Symbolic):
        return base.apply("power", base, exponent)
    return _rational_power(base, exponent)


def _rational_power(base: Scalar, exponent: fmpq) -> Scalar:
    if base == 0 or base == 1:
        return base
    if base == -1:
        return base if exponent.p % 2 else UNIT
    if type(base) is fmpq and base.height_bits() * abs(exponent.p) <= MAX_EXACT_BITS:
        if exponent.q == 1:
            return base ** int(exponent.p)
        if exponent.q <= MAX_EXACT_BITS:
            degree = int(exponent.q)
            root = fmpq(base.p.root(degree), base.q.root(degree))
            if root**degree == base:
                return root ** int(exponent.p)
    if exponent == HALF:
        return enclose("sqrt", base)
    if exponent.q != 1:
        return exp(log(base) * exponent)
    if exponent > MAX_LOGARITHM:
        raise Indeterminate
    # By squaring, since flint's own power gives up on a ball that contains 0.
    half = power(arb(base), fmpq(exponent.p // 2))
    return half * half * base if exponent.p % 2 else half * half


def _real_power(base: Scalar, exponent: Scalar) -> Scalar:
    if is_indeterminate(base) or sign(base) > 0:
        return exp(log(base) * exponent)
    if type(exponent) is arb and type(base) is not Dual:
        if sign(base) == 0:
            return power(base, fmpq(sign(exponent)))
        if exponent.is_finite() and not exponent.contains_integer():
            raise OutsideDomain("> 0")
    raise Indeterminate
