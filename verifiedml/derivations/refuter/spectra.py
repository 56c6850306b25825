"""Eigenvalues, as the certified roots of the exact characteristic polynomial."""

from functools import reduce

from flint import arb, fmpq, fmpq_mat

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import (
    Indeterminate,
    OutsideDomain,
    Scalar,
    maximum,
    total,
)

_MAX_ORDER = 24
_MAX_BITS = 2048


def work(entries: Entries, columns: int) -> int:
    """Isolating the roots takes longer for long numbers, whose roots may lie close together."""
    bits = max((x.height_bits() if type(x) is fmpq else 512 for x in entries), default=0)
    return (100 + 20 * columns**3 + columns * len(entries)) * (1 + bits // 16)


def eigenvalues(matrix: Entries, order: int) -> list[Scalar]:
    """The distinct ones of a rational matrix, which must all be real. A rational one is exact."""
    if not matrices.is_rational(matrix) or order > _MAX_ORDER:
        raise Indeterminate
    if any(x.height_bits() > _MAX_BITS for x in matrix):
        raise Indeterminate
    values = []
    for factor, _ in fmpq_mat(order, order, matrix).charpoly().factor()[1]:
        if factor.degree() == 1:
            values.append(-factor[0] / factor[1])
            continue
        for root, _ in factor.complex_roots():
            # FLINT gives a real root the imaginary part 0 exactly.
            if not root.imag.is_zero():
                raise OutsideDomain("symmetric")
            values.append(root.real)
    return values


def largest_eigenvalue(matrix: Entries, order: int) -> Scalar:
    if matrices.is_rational(matrix):
        return reduce(maximum, eigenvalues(matrix, order))
    mirrored = zip(matrix, matrices.transpose(matrix, order), strict=True)
    if not all(type(a) in (fmpq, arb) and (a is b or a == b) for a, b in mirrored):
        raise Indeterminate
    if not all(arb(x).is_finite() and abs(x) < 2**_MAX_BITS for x in matrix):
        raise Indeterminate
    # By Weyl's inequality, no eigenvalue moves by more than the entries do in all.
    grid = 2**200
    centre = [fmpq((arb(x) * grid).mid().floor().mid().fmpq().p, grid) for x in matrix]
    error = total(abs(arb(x) - c) for x, c in zip(matrix, centre, strict=True))
    return largest_eigenvalue(centre, order) + arb(0, error.abs_upper())
