"""The search for a proof. It is not trusted: it can only apply the kernel's rules."""

from verifiedml.derivations.tactics.relevance import plans
from verifiedml.derivations.tactics.search import Search

__all__ = ["Search", "plans"]
