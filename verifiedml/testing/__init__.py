"""Theorems as properties: the decorators, the checks, and the runner behind `verifiedml verify`.

`strategies` and `tolerances` are public submodules. Names load on first use, since pytest imports
this package in every run.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports

DECLARED = "__verifiedml_claims__"
WITNESS_FOLDER = ".verifiedml/witnesses"
TIMEOUT_SECONDS = 30.0

# In a notebook, a comment is part of a JSON string.
_DIRECTIVE = rb'(?im)(%|<!--|\.\.|^|\\n|")[- \t]*vml[ \t]*:'


def has_directive(file: Path) -> bool:
    """Whether a document is meant as a derivation."""
    # Dropping the zeros lets the pattern match UTF-16 too.
    return bool(re.search(_DIRECTIVE, file.read_bytes().replace(b"\0", b"")))


_HOMES = {
    ".audits": ["parametrize_audit"],
    ".claims": ["Claim", "claim", "erratum"],
    ".checks": ["Check"],
    ".matching": ["matches"],
    ".runner": ["replay_claim", "run_claim"],
    ".substitutes": ["claims_for"],
}

__all__ = [
    "Check",
    "Claim",
    "claim",
    "claims_for",
    "erratum",
    "matches",
    "parametrize_audit",
    "replay_claim",
    "run_claim",
]

if TYPE_CHECKING:
    from verifiedml.testing.audits import parametrize_audit
    from verifiedml.testing.checks import Check
    from verifiedml.testing.claims import Claim, claim, erratum
    from verifiedml.testing.matching import matches
    from verifiedml.testing.runner import replay_claim, run_claim
    from verifiedml.testing.substitutes import claims_for
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
