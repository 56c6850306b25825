"""Assumptions in groups that share no unknown, with a cache of points that meet each group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from verifiedml.derivations.refuter import descent, models
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.repetition import sufficient_sizes
from verifiedml.derivations.refuter.sampling import Style
from verifiedml.derivations.refuter.space import Valuation
from verifiedml.derivations.refuter.structure import Mentions, mentions
from verifiedml.derivations.steps import Assumption

_QUICK_WORK = 120_000
_THOROUGH_WORK = 600_000
_MANY_CONSTRAINTS = 8
_QUICK_STYLES: tuple[Style, ...] = ("generic", "generic", "positive", "generic")
_THOROUGH_STYLES: tuple[Style, ...] = ("generic", "whole", "positive", "special", "scaled", "tied")


@dataclass(frozen=True, eq=False)
class PointSearch:
    """A point that provably meets a group's assumptions, if one was found, and the work it took."""

    point: Valuation | None
    work: int


@dataclass(eq=False)
class AssumptionGroup:
    assumptions: tuple[Assumption, ...]
    scope: Mentions
    seed: int
    most_work: int
    _points: dict[object, PointSearch] = field(default_factory=dict)

    @cached_property
    def _sufficient_sizes(self) -> Indices:
        return sufficient_sizes(self.assumptions, self.scope)

    def reduced(self, indices: Indices) -> Indices:
        """Sizes, no larger than these, such that values found there show that these have some."""
        lowered = {size: min(indices[size], n) for size, n in self._sufficient_sizes.items()}
        return indices | lowered

    def attempt(self, indices: Indices, variant: int, thorough: bool) -> PointSearch:
        own = {variable: indices[variable] for variable in self.scope.variables}
        key = (*own.values(), variant, thorough)
        if key not in self._points:
            work = min(self.most_work, _THOROUGH_WORK if thorough else _QUICK_WORK)
            allowance, point = Budget(work), None
            rng = Random(repr((self.seed, key, [a.text for a in self.assumptions])))
            with allowance.portion(work):
                region = Region(self.assumptions, self.scope, own, allowance)
                point = _thoroughly(region, rng) if thorough else _quickly(region, rng)
            self._points[key] = PointSearch(point, work - allowance.left)
        return self._points[key]


def _quickly(region: Region, rng: Random) -> Valuation | None:
    if not region.space.members:
        return Valuation({}) if region.admits(Valuation({})) else None
    for attempt, style in enumerate(_QUICK_STYLES):
        point = region.find(style, rng, 12)
        if not point and attempt == 0 and len(region.constraints) >= _MANY_CONSTRAINTS:
            point = models.linear_model(region, rng)
        if point:
            return point
    return None


def _thoroughly(region: Region, rng: Random) -> Valuation | None:
    budget = region.space.budget
    if not region.space.members:
        return _quickly(region, rng)
    for attempt, style in enumerate(_THOROUGH_STYLES * 2):
        with budget.portion(_THOROUGH_WORK // 6):
            if point := region.find(style, rng, 40):
                return point
        with budget.portion(_THOROUGH_WORK // 6):
            if attempt == 1:
                point = models.model(region, rng)
            else:
                point = descent.enter(region, region.sample(style, rng), rng)
            if point:
                return point
    return None


class Premises:
    """Steps under the same assumptions share their groups, and so their points."""

    def __init__(self, seed: int, most_work: int = _THOROUGH_WORK) -> None:
        self._seed, self._most_work = seed, most_work
        self._groups: dict[tuple[Assumption, ...], AssumptionGroup] = {}
        self._scopes: dict[Assumption, Mentions] = {}
        self._partitions: dict[tuple[Assumption, ...], list[AssumptionGroup]] = {}

    def groups(self, assumptions: tuple[Assumption, ...]) -> list[AssumptionGroup]:
        """Those on sizes and indices alone come first, since they are the quickest to check."""
        if assumptions not in self._partitions:
            groups: list[AssumptionGroup] = []
            for assumption in assumptions:
                if assumption not in self._scopes:
                    self._scopes[assumption] = mentions(assumption.relation, assumption.binders)
                linked = connected(groups, self._scopes[assumption])
                merged = (*(a for group in linked for a in group.assumptions), assumption)
                groups = [*(group for group in groups if group not in linked), self._group(merged)]
            self._partitions[assumptions] = sorted(groups, key=lambda g: bool(g.scope.unknowns))
        return self._partitions[assumptions]

    def _group(self, assumptions: tuple[Assumption, ...]) -> AssumptionGroup:
        if assumptions not in self._groups:
            scope = Mentions().include(*(self._scopes[a] for a in assumptions))
            self._groups[assumptions] = AssumptionGroup(
                assumptions, scope, self._seed, self._most_work
            )
        return self._groups[assumptions]


def connected(groups: Sequence[AssumptionGroup], scope: Mentions) -> list[AssumptionGroup]:
    return [group for group in groups if group.scope.unknowns.keys() & scope.unknowns.keys()]
