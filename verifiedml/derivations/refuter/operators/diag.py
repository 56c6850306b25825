"""The diagonal matrix that has a vector's entries."""

from verifiedml.derivations.refuter.matrices import diagonal
from verifiedml.derivations.refuter.operators import Operator

OPERATOR = Operator("diag", lambda entries, _: diagonal(entries))
