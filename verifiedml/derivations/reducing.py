"""Proofs of steps with suprema: the core's rules reduce them to claims for the ordinary prover."""

from collections.abc import Callable
from contextlib import suppress

from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.core.optima import Reducer, Uses
from verifiedml.derivations.inducting import Attempt
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.tactics.optima import Moves, needs_reduction

__all__ = ["attempt_by_reduction", "needs_reduction"]


def attempt_by_reduction(
    claim: Sequent, attempt: Callable[[Sequent, int], Attempt], work: int
) -> Attempt:
    """The failed attempts share `work`. A claim that is false at a sample point gets none."""
    refuter, work_left = Refuter(), work

    def prove_plain(part: Sequent) -> Uses | None:
        nonlocal work_left
        if work_left <= 0 or refuter.is_plainly_false(part.relation, part.assumptions):
            return None
        result = attempt(part, min(work_left, work // 2))
        if result.uses is None:
            work_left -= result.work
            return None
        return frozenset(result.uses)

    uses = None
    with suppress(RecursionError):
        uses = Reducer(Moves(), prove_plain).prove(claim)
    return Attempt(None, "no proof was found") if uses is None else Attempt(tuple(sorted(uses)))
