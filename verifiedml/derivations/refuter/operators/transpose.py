"""The transpose."""

from verifiedml.derivations.refuter.matrices import transpose
from verifiedml.derivations.refuter.operators import Operator

OPERATOR = Operator("transpose", transpose)
