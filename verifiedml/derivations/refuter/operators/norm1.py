"""The sum of the absolute values."""

from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.scalars import absolute, total

OPERATOR = Operator("norm1", lambda entries, _: [total(map(absolute, entries))])
