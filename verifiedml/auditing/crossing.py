"""Families that repeat the others with one more trait, since many faults need two at once."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.drawing import Family


@dataclass(frozen=True, eq=False)
class Crossed(Family):
    """An instance of each of `others` that is as harsh as this family, with its fields changed.

    A harsh one then has two hardships at once, which makes it extreme.
    """

    others: Sequence[Family] = field(kw_only=True)
    changes: Mapping[str, Any] = field(kw_only=True)

    def missing_from(self, contract: Contract) -> list[str]:
        return Family(self.name, "", **self.changes).missing_from(contract)

    def count(self, instances: int, contract: Contract) -> int:
        return math.ceil(instances / 3) * len(self.members(contract))

    def case(self, contract: Contract, seed: int, index: int, tolerance: float) -> Case | None:
        members = self.members(contract)
        return members[index % len(members)].case(contract, seed, index, tolerance)

    def members(self, contract: Contract) -> list[Family]:
        return [
            replace(other, name=self.name, harsh=self.harsh, extreme=self.harsh, **self.changes)
            for other in self.others
            if other.is_harsh(contract) == self.harsh
            and other.optimum == "solved"
            and not (other.missing_from(contract) or other.refit or other.shapes)
            and not any(getattr(other, name) for name in self.changes)
        ]
