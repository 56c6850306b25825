"""The largest absolute value."""

from functools import reduce

from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.scalars import absolute, maximum

OPERATOR = Operator("norm∞", lambda entries, _: [reduce(maximum, map(absolute, entries))])
