"""The largest eigenvalue, of a matrix whose eigenvalues are all real."""

from verifiedml.derivations.refuter import spectra
from verifiedml.derivations.refuter.operators import Operator

OPERATOR = Operator(
    "λmax", lambda entries, order: [spectra.largest_eigenvalue(entries, order)], spectra.work
)
