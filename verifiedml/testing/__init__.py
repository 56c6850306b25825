"""Theorems as properties: the decorators, the checks, and the runner behind `verifiedml verify`.

`strategies` and `tolerances` are public submodules. Names load on first use, since pytest imports
this package in every run.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports

_HOMES = {
    ".claims": ["Claim", "claim", "erratum"],
    ".checks": ["Check"],
    ".runner": ["replay_claim", "run_claim"],
}

__all__ = ["Check", "Claim", "claim", "erratum", "replay_claim", "run_claim"]

if TYPE_CHECKING:
    from verifiedml.testing.checks import Check
    from verifiedml.testing.claims import Claim, claim, erratum
    from verifiedml.testing.runner import replay_claim, run_claim
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
