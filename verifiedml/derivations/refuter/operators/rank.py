"""The rank, of a matrix of rationals."""

from flint import fmpq, fmpq_mat

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.scalars import Indeterminate


def _rank(entries: Entries, columns: int) -> Entries:
    if not matrices.is_rational(entries):
        raise Indeterminate
    return [fmpq(fmpq_mat(len(entries) // columns, columns, entries).rank())]


OPERATOR = Operator("rank", _rank, lambda entries, columns: len(entries) * columns)
