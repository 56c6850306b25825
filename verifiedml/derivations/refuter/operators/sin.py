"""The sine, of an angle in radians."""

from verifiedml.derivations.refuter.operators import scalar_function, table
from verifiedml.derivations.refuter.scalars import ZERO, Dual, Scalar, Symbolic, enclose, known_sign


def sin(x: Scalar) -> Scalar:
    if type(x) is Dual:
        [cosine] = table()["cos"].evaluate([x.value], 1)
        return Dual(x.epsilon, sin(x.value), cosine * x.slope)
    if known_sign(x) == 0:
        return ZERO
    return x.compose("sin") if isinstance(x, Symbolic) else enclose("sin", x)


OPERATOR = scalar_function("sin", sin)
