"""The determinant, with no division by an entry, so that it has derivatives where it is 0."""

from flint import fmpq, fmpq_mat

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.scalars import UNIT, Scalar, bounded, total


def determinant(entries: Entries, order: int) -> Scalar:
    if matrices.is_rational(entries):
        return bounded(fmpq_mat(order, order, entries).det())
    # Faddeev–LeVerrier, whose last coefficient is det(−A).
    power, coefficient = list(entries), UNIT
    for k in range(1, order + 1):
        coefficient = total(power[:: order + 1]) * fmpq(-1, k)
        if k < order:
            power[:: order + 1] = [x + coefficient for x in power[:: order + 1]]
            power = [bounded(x) for x in matrices.product(entries, power, order)]
    return -coefficient if order % 2 else coefficient


OPERATOR = Operator(
    "det",
    lambda entries, order: [determinant(entries, order)],
    lambda entries, order: order ** (3 if matrices.is_rational(entries) else 4),
)
