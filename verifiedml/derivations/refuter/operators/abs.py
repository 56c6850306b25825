"""The absolute value."""

from verifiedml.derivations.refuter.operators import scalar_function
from verifiedml.derivations.refuter.scalars import absolute

OPERATOR = scalar_function("abs", absolute, is_singular_at_zero=True, is_root_of_squares=True)
