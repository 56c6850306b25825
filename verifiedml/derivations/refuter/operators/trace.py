"""The sum of the diagonal."""

from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.scalars import total

OPERATOR = Operator("trace", lambda entries, columns: [total(entries[:: columns + 1])])
