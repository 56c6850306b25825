"""The refuter's own evaluation of each operator. It shares nothing with the prover's.

Every module here defines one `OPERATOR`, and is found without being listed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar


@dataclass(frozen=True)
class Operator:
    """Both functions take the argument's entries, row by row, and its number of columns.

    Attributes:
        evaluate: raises `OutsideDomain` only with proof, and `Indeterminate` if it cannot tell.
        work: what that costs, beyond one operation for each entry of the result.
        is_singular_at_zero: whether it is undefined or has a kink there, so that 0 is worth trying.
        is_root_of_squares: whether it is the root of the sum of the squared entries.
    """

    name: str
    evaluate: Callable[[Entries, int], Entries]
    work: Callable[[Entries, int], int] = lambda entries, columns: 0
    is_singular_at_zero: bool = False
    is_root_of_squares: bool = False


def scalar_function(name: str, function: Callable[[Scalar], Scalar], **traits: bool) -> Operator:
    return Operator(name, lambda x, _: [function(x[0])], lambda x, _: 8, **traits)


@cache
def table() -> Mapping[str, Operator]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {module.OPERATOR.name: module.OPERATOR for module in modules}
