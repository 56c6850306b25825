"""The cosine, of an angle in radians."""

from verifiedml.derivations.refuter.operators import scalar_function, table
from verifiedml.derivations.refuter.scalars import UNIT, Dual, Scalar, Symbolic, enclose, known_sign


def cos(x: Scalar) -> Scalar:
    if type(x) is Dual:
        [sine] = table()["sin"].evaluate([x.value], 1)
        return Dual(x.epsilon, cos(x.value), -sine * x.slope)
    if known_sign(x) == 0:
        return UNIT
    return x.compose("cos") if isinstance(x, Symbolic) else enclose("cos", x)


OPERATOR = scalar_function("cos", cos)
