"""The search for a proof. It is not trusted: it can only apply the kernel's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.tactics.relevance import defined_symbol, definitions_first, relevant
from verifiedml.derivations.tactics.search import Search
from verifiedml.derivations.terms import Relation


@dataclass(frozen=True)
class Attempt:
    """What a proof used, or else why there is none."""

    uses: tuple[str, ...] | None
    obstacle: str = ""


def attempt_proof(relation: Relation, assumptions: Sequence[Assumption]) -> Attempt:
    """Tries with assumed equations as rewriting rules, and then as plain facts."""
    chosen = relevant(relation, assumptions)
    has_rules = any(map(defined_symbol, chosen))
    obstacle = ""
    for rewrite in (True, False) if has_rules else (False,):
        proof = Proof(partial(Search, relation=relation), rewrite=rewrite)
        try:
            proof.assume(definitions_first(chosen) if rewrite else chosen)
            proof.establish(relation)
        except OutOfReach as error:
            obstacle = obstacle or str(error)
        except RecursionError:
            obstacle = obstacle or "the step is nested too deeply for the prover"
        else:
            return Attempt(tuple(sorted(proof.uses)))
    return Attempt(None, obstacle)
