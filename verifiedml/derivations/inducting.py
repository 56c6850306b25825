"""Proofs in several parts: by cases on whether a range is empty, and by induction.

A `proved` verdict trusts that every part that a rule of the core asks for is proved.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from verifiedml.derivations.core import induction
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.statements import statement_of
from verifiedml.derivations.tactics import sequences
from verifiedml.derivations.terms import Index, Range

_MAX_NESTED_CASES = 4
_MAX_INDUCTIONS = 3


@dataclass(frozen=True)
class Attempt:
    """What a proof used, or else why there is none, and a range that it found may be empty."""

    uses: tuple[str, ...] | None
    obstacle: str = ""
    doubtful: Range | None = None
    work: int = 0


# Tries a claim in one piece, with its sums split after these indices, and with this much work.
Direct = Callable[[Sequent, Sequence[Index], int], Attempt]


def attempt_in_parts(claim: Sequent, direct: Direct, work: int) -> Attempt:
    """Directly if that works, and else by cases and by induction, with less work again."""
    proposals = list(islice(sequences.inductions(claim), _MAX_INDUCTIONS))
    # What needs induction is hopeless without, so that is tried briefly first and fully last.
    brief = work // 12 if proposals and not sequences.is_one_step(claim.relation) else work
    # Instances of laws cost more time for their work, and a brief try would be wasted on them.
    if any(map(statement_of, claim.assumptions)):
        brief = work = work * 2 // 3
    first = direct(claim, (), brief)
    if first.uses is not None:
        return first
    parts, uses = _Parts(direct, work * 2 // 3), None
    if first.doubtful or sequences.has_unlike_ranges(claim):
        uses = parts.all_of([claim], min(brief, work // 2))
    for proposal in proposals if uses is None else ():
        uses = parts.all_of(induction.by_induction(claim, *proposal), work // 3)
        if uses is not None:
            uses.add(induction.INDUCTION)
            break
    if uses is None and work > brief and first.work >= brief:
        uses = _Parts(direct, work).all_of([claim], work)
    return first if uses is None else Attempt(tuple(sorted(uses)))


class _Parts:
    def __init__(self, direct: Direct, work: int) -> None:
        self._direct, self._work_left = direct, work

    def all_of(self, claims: Sequence[Sequent], work: int, depth: int = 0) -> set[str] | None:
        """What the proofs of these claims used, or None if one of them is not proved."""
        uses: set[str] = set()
        for claim in claims:
            found = self._one(claim, work, depth)
            if found is None:
                return None
            uses |= found
        return uses

    def _one(self, claim: Sequent, work: int, depth: int) -> set[str] | None:
        if self._work_left <= 0:
            return None
        cuts = induction.range_ends(claim)
        attempt = self._direct(induction.with_instances(claim), cuts, min(work, self._work_left))
        self._work_left -= attempt.work
        if attempt.uses is not None:
            return set(attempt.uses)
        if attempt.doubtful is None or depth == _MAX_NESTED_CASES:
            return None
        return self.all_of(induction.by_cases(claim, attempt.doubtful), work, depth + 1)
