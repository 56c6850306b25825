"""The inverse of a square matrix."""

from verifiedml.derivations.refuter.matrices import inverse
from verifiedml.derivations.refuter.operators import Operator

OPERATOR = Operator("inverse", inverse, lambda _, order: 3 * order**3, is_singular_at_zero=True)
