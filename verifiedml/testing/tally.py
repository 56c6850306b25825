"""Adds up the rounds of a campaign, without counting an instance twice."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from verifiedml.reporting import ClaimResult
from verifiedml.testing.rounds import RoundOutcome

_BITS = 2**29
_TOO_FEW = re.compile(r"only \d+ drawn instances ")


class Seen:
    """A Bloom filter of 64 MB, however long the campaign. A new digest may count as seen."""

    def __init__(self) -> None:
        self._bytes = np.zeros(_BITS // 8, np.uint8)

    def add(self, digests: Collection[bytes]) -> int:
        """Add distinct 128-bit digests. Returns how many may have been there already."""
        bits = np.frombuffer(b"".join(digests), "<u4").reshape(-1, 4) % _BITS
        places, masks = bits >> 3, (1 << (bits & 7)).astype(np.uint8)
        repeated = (self._bytes[places] & masks).all(axis=1).sum()
        np.bitwise_or.at(self._bytes, places, masks)
        return int(repeated)


class ClaimTally:
    """The rounds of one claim, in any order.

    Attributes:
        exhausted: whether two rounds in a row drew the same instances, as from a finite domain.
    """

    def __init__(self, seen: Seen) -> None:
        self.rounds = 0
        self.exhausted = False
        self.first: ClaimResult | None = None
        self._failure: ClaimResult | None = None
        self._seen = seen
        self._last_drawn: frozenset[bytes] | None = None
        self._instances = self._cross_checked = 0
        self._worst_ratio = self._seconds = 0.0

    @property
    def failed(self) -> bool:
        """Whether more instances could not change the verdict."""
        return self._failure is not None

    def add(self, number: int, outcome: RoundOutcome) -> bool:
        """Count a round. Returns whether it is now the one that fails the claim."""
        result = outcome.result
        # A repeat may be one that this round did not count, so the totals are lower bounds.
        repeated = self._seen.add(outcome.drawn) if outcome.drawn else 0
        most = len(outcome.drawn) or result.instances
        self._instances += max(min(result.instances, most) - repeated, 0)
        self._cross_checked += max(min(result.cross_checked, most) - repeated, 0)
        self._worst_ratio = max(self._worst_ratio, result.worst_ratio)
        self._seconds += result.seconds
        self.rounds += 1
        self.exhausted |= outcome.drawn == self._last_drawn
        self._last_drawn = outcome.drawn
        if number == 0:
            self.first = result
        # Round 0 decides whether there is evidence enough. A later round may count few.
        if result.as_expected or (number and not result.witness and _TOO_FEW.match(result.message)):
            return False
        if self._failure is not None and _severity(self._failure) >= _severity(result):
            return False
        self._failure = result
        return True

    def result(self) -> ClaimResult | None:
        """None until round 0 is in, or another has failed."""
        base = self.first or self._failure
        if base is None:
            return None
        verdict = self._failure or base
        return replace(
            base,
            verdict=verdict.verdict,
            message=verdict.message,
            witness=verdict.witness,
            instances=self._instances,
            cross_checked=self._cross_checked,
            worst_ratio=self._worst_ratio,
            seconds=round(self._seconds, 3),
        )


def _severity(failure: ClaimResult) -> tuple[bool, bool]:
    return failure.verdict == "refuted", failure.witness is not None
