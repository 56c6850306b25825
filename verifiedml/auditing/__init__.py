"""Audits a solver against certified optima, and says what a wrong one does solve.

Names load on first use, since the process that runs a solver needs hardly any of this.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports

_HOMES = {
    ".cases": ["Case"],
    ".exchange": ["EXPORTED_FILES", "export_instances", "read_results"],
    ".families": ["FAMILIES"],
    ".running": ["audit"],
    ".sessions": ["Interrupted"],
}

__all__ = [
    "EXPORTED_FILES",
    "FAMILIES",
    "Case",
    "Interrupted",
    "audit",
    "export_instances",
    "read_results",
]

if TYPE_CHECKING:
    from verifiedml.auditing.cases import Case
    from verifiedml.auditing.exchange import EXPORTED_FILES, export_instances, read_results
    from verifiedml.auditing.families import FAMILIES
    from verifiedml.auditing.running import audit
    from verifiedml.auditing.sessions import Interrupted
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
