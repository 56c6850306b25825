"""One step under examination: the points tried so far, and the quick check."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle, islice
from random import Random

from verifiedml.derivations.refuter import sizes
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.premises import AssumptionGroup, PointSearch, connected
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import Outcome, Truth, judge
from verifiedml.derivations.refuter.space import Valuation
from verifiedml.derivations.refuter.structure import Mentions, mentions
from verifiedml.derivations.terms import Relation

_SPOT_INSTANCES = 3
_SPOT_TRIES = 8
_POINT_WORK = 150_000
_SPOT_WORK = 200_000
_ADMISSION_WORK = 2_000_000
_SIZES_TRIED = {False: 24, True: 5}


@dataclass(eq=False)
class Failure(Exception):
    """The step provably fails at a point that provably meets every assumption."""

    indices: Indices
    point: Valuation
    outcome: Outcome


class Inquiry:
    """`scope` covers the step and the assumptions connected to it, and `everything` the rest too.

    The rest only have to be met somewhere at the same sizes and indices.
    """

    def __init__(
        self, relation: Relation, groups: list[AssumptionGroup], seed: int, budget: Budget
    ) -> None:
        self.relation, self.budget, self.rng = relation, budget, Random(seed)
        own = mentions(relation)
        self._linked = connected(groups, own)
        self._others = [group for group in groups if group not in self._linked]
        self._assumptions = [a for group in self._linked for a in group.assumptions]
        self.scope = Mentions().include(own, *(group.scope for group in self._linked))
        self.everything = Mentions().include(self.scope, *(group.scope for group in groups))
        bound = {unknown for group in self._linked for unknown in group.scope.unknowns}
        self._free = Mentions({unknown: None for unknown in own.unknowns if unknown not in bound})
        self.admissible = False
        # The admissible points that the quick check found.
        self.known: list[tuple[Indices, Valuation]] = []
        self._passed: set[str] = set()
        self._needs_thorough = False
        self._charged: set[PointSearch] = set()

    @property
    def instances(self) -> int:
        return len(self._passed)

    def outcome(self, indices: Indices, point: Valuation) -> Outcome:
        return judge(self.relation, indices, point.values, self.budget)

    def examine(self, indices: Indices, point: Valuation) -> Outcome:
        """Evaluates the step at an admissible point. Raises `Failure` if it fails there."""
        self.admissible = True
        outcome = self.outcome(indices, point)
        if outcome.truth is Truth.FALSE:
            raise Failure(indices, point, outcome)
        if outcome.truth >= Truth.CLOSE:
            self._passed.add(self._fingerprint(indices, point))
        return outcome

    def _fingerprint(self, indices: Indices, point: Valuation) -> str:
        members = sorted(point.values.items(), key=lambda item: (item[0][0].name, item[0][1]))
        places = [indices[variable] for variable in self.scope.variables]
        return repr((places, [list(values) for _, values in members]))

    def region(self, indices: Indices) -> Region:
        return Region(self._assumptions, self.scope, indices, self.budget)

    def _point(
        self, group: AssumptionGroup, indices: Indices, variant: int, thorough: bool
    ) -> Valuation | None:
        self.budget.spend(1)
        attempt = group.attempt(indices, variant, thorough)
        # Charged even if an earlier step did the work, so that no verdict depends on their order.
        if attempt not in self._charged:
            self._charged.add(attempt)
            self.budget.spend(min(attempt.work, self.budget.left))
        return attempt.point

    def allows(self, indices: Indices) -> bool:
        """Whether the assumptions that are not connected to the step can be met."""
        return all(
            self._point(group, group.reduced(indices), 0, False)
            or (self._needs_thorough and self._point(group, group.reduced(indices), 0, True))
            for group in self._others
        )

    def choices(self, patterns: Iterable[sizes.Pattern]) -> Iterator[Indices]:
        """Sizes and indices that meet the assumptions which speak of nothing else."""
        plain = [group for group in self._others if not group.scope.unknowns]
        for pattern in patterns:
            for _ in range(4):
                indices = sizes.fill(self.everything, pattern, self.rng)
                if indices is not None and all(self._point(g, indices, 0, False) for g in plain):
                    yield indices
                    break

    def choice(self, pattern: sizes.Pattern) -> Indices | None:
        """Indices that the other assumptions allow. Sizes not in the step may keep old values."""
        own, patterns = len(sizes.sizes_of(self.scope)), [pattern]
        for indices, _ in self.known[:2]:
            rest = [indices[size] for size in sizes.sizes_of(self.everything)[own:]]
            patterns.insert(-1, [*islice(cycle(pattern), own), *rest] or pattern)
        return next(filter(self.allows, self.choices(patterns)), None)

    def spot_check(self, *, insist: bool = True) -> None:
        """With `insist`, it looks harder if no point that meets the assumptions comes easily."""
        wanted = _SPOT_INSTANCES if self.scope.unknowns or self.scope.variables else 1
        for thorough in (False, True) if insist else (False,):
            self._needs_thorough = thorough
            scattered = sizes.scattered(self.everything, self.rng)
            first = [*sizes.EQUAL[:3], *sizes.UNEQUAL] if thorough else sizes.UNEQUAL + sizes.EQUAL
            choices = islice(self.choices(chain(first, scattered)), _SIZES_TRIED[thorough])
            with self.budget.portion(_ADMISSION_WORK):
                for attempt, indices in enumerate(choices):
                    self._spot(indices, attempt, thorough)
                    enough = self.instances >= wanted or len(self.known) >= _SPOT_TRIES
                    costly = self.instances > 0 and self.budget.left < _ADMISSION_WORK - _SPOT_WORK
                    if enough or costly:
                        break
            if self.admissible:
                return

    def _spot(self, indices: Indices, attempt: int, thorough: bool) -> None:
        if not self.allows(indices):
            return
        point = Valuation({})
        for group in self._linked:
            part = self._point(group, indices, attempt, False)
            if part is None and thorough:
                part = self._point(group, indices, attempt, True)
            if part is None:
                return
            point = point.joined(part)
        self.admissible = True
        with self.budget.portion(_POINT_WORK):
            free = Region((), self._free, indices, self.budget)
            point = point.joined(free.sample("generic", self.rng))
            self.known.append((indices, point))
            self.examine(indices, point)
