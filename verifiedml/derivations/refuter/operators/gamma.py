"""The Gamma function."""

import math

from flint import fmpq

from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.operators.digamma import digamma, require_no_pole
from verifiedml.derivations.refuter.scalars import Dual, Scalar, enclose

_MAX_EXACT = 100


def gamma(x: Scalar) -> Scalar:
    if type(x) is Dual:
        value = gamma(x.value)
        return Dual(x.epsilon, value, value * digamma(x.value) * x.slope)
    require_no_pole(x)
    is_small_whole = type(x) is fmpq and x.q == 1 and x <= _MAX_EXACT
    return fmpq(math.factorial(int(x.p) - 1)) if is_small_whole else enclose("gamma", x)


OPERATOR = scalar_function("gamma", gamma, is_singular_at_zero=True)
