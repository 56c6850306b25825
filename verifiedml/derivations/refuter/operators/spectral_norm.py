"""The largest singular value."""

from verifiedml.derivations.refuter import matrices, spectra
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import HALF


def _spectral_norm(entries: Entries, columns: int) -> Entries:
    gram = matrices.product(matrices.transpose(entries, columns), entries, len(entries) // columns)
    return [power(spectra.largest_eigenvalue(matrices.mirrored(gram, columns), columns), HALF)]


OPERATOR = Operator("σmax", _spectral_norm, spectra.work, is_singular_at_zero=True)
