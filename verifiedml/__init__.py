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

# `MCBoostClassifier` is left out, so that a star import works without the extra `boost`.
__all__ = [
    "Certificate",
    "Inconclusive",
    "InvalidInput",
    "Learner",
    "LostToRounding",
    "NoMinimiser",
    "NotTeachable",
    "PlantedSet",
    "Solution",
    "TeachingSet",
    "TooLarge",
    "Undecided",
    "VerifiedMLError",
    "audit",
    "certify",
    "check",
    "formula",
    "losses",
    "plant",
    "proofread",
    "solve",
    "teach",
    "teach_boundary",
    "teaching_dimension",
]

if TYPE_CHECKING:
    from verifiedml.auditing.running import audit
    from verifiedml.classifier import MCBoostClassifier as MCBoostClassifier
    from verifiedml.derivations.checking import check
    from verifiedml.derivations.proofreading.running import proofread
    from verifiedml.formulas.function import formula
    from verifiedml.linear import Certificate, Learner, Solution, certify, losses, solve
    from verifiedml.teaching import (
        PlantedSet,
        TeachingSet,
        plant,
        teach,
        teach_boundary,
        teaching_dimension,
    )
else:
    _HOMES = {
        ".linear": ["Certificate", "Learner", "Solution", "certify", "losses", "solve"],
        ".teaching": [
            "PlantedSet",
            "TeachingSet",
            "plant",
            "teach",
            "teach_boundary",
            "teaching_dimension",
        ],
        ".auditing.running": ["audit"],
        ".formulas.function": ["formula"],
        ".classifier": ["MCBoostClassifier"],
        ".derivations.checking": ["check"],
        ".derivations.proofreading.running": ["proofread"],
    }
    __getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
