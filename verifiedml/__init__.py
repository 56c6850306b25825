"""Machine-learning theorems made executable.

Names load on first use: pytest imports this package in every run, for its plugin.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports
from verifiedml.errors import (
    Inconclusive,
    InvalidInput,
    LostToRounding,
    NoMinimiser,
    NotTeachable,
    TooLarge,
    Undecided,
    VerifiedMLError,
)

__version__ = "0.1.0"

__all__ = [
    "Certificate",
    "Inconclusive",
    "InvalidInput",
    "Learner",
    "LostToRounding",
    "NoMinimiser",
    "NotTeachable",
    "Solution",
    "TeachingSet",
    "TooLarge",
    "Undecided",
    "VerifiedMLError",
    "certify",
    "check",
    "solve",
    "teach",
    "teach_boundary",
    "teaching_dimension",
]

if TYPE_CHECKING:
    from verifiedml.derivations.checking import check
    from verifiedml.linear import (
        Certificate,
        Learner,
        Solution,
        TeachingSet,
        certify,
        solve,
        teach,
        teach_boundary,
        teaching_dimension,
    )
else:
    _LINEAR = [name for name in __all__ if name != "check"]
    __getattr__ = lazy_exports(__name__, {".linear": _LINEAR, ".derivations.checking": ["check"]})


def __dir__() -> list[str]:
    return __all__
