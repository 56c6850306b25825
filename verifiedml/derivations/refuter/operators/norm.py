"""The root of the sum of the squared entries."""

from flint import arb

from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    HALF,
    ZERO,
    Dual,
    Indeterminate,
    Scalar,
    known_sign,
    total,
)


def norm(entries: Entries) -> Scalar:
    squares = total(x * x for x in entries)
    if type(squares) is Dual and known_sign(squares) == 0:
        # ‖0 + ε·v‖ = ε·‖v‖
        if type(squares.value) is Dual or type(squares.slope) is Dual:
            raise Indeterminate
        squares.epsilon.one_sided = True
        return Dual(squares.epsilon, ZERO, norm([x.slope for x in entries if type(x) is Dual]))
    if type(squares) is arb and known_sign(squares) is None and squares.is_finite():
        return arb(0, squares.abs_upper().sqrt().abs_upper())
    return power(squares, HALF)


OPERATOR = Operator(
    "norm",
    lambda entries, _: [norm(entries)],
    lambda entries, _: 6 + len(entries),
    is_singular_at_zero=True,
    is_root_of_squares=True,
)
