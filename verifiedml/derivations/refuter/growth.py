"""The search at large sizes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import partial
from random import Random

from verifiedml.derivations.refuter import sizes
from verifiedml.derivations.refuter.inquiry import Inquiry
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import Outcome, Truth, judge
from verifiedml.derivations.refuter.sampling import Style
from verifiedml.derivations.refuter.structure import balanced
from verifiedml.derivations.refuter.trails import Trail

_LADDER_WORK = 250_000
_RUNG_WORK = 60_000
_FAR_WORK = 300_000
_MINIMUM_WORK = 100_000
_TRAIL_START_WORK = 150_000
_TRAIL_WORK = 6_000_000
_TRAILS_STARTED = 60
_FIRST_SIZES = [2**k for k in range(2, 11)]
_MOVES = 10
_STYLES: tuple[Style, ...] = ("positive", "tied", "generic", "regular", "constants", "whole")


class Growth:
    """Raises `Failure` as soon as the step fails. A direction says which of its sizes are large."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._budget, self._rng = inquiry, inquiry.budget, inquiry.rng
        self._directions = range(len(self._patterns(1)))
        self._is_inequality = inquiry.relation.operator not in ("=", "≠")
        self._regions: dict[tuple[int, int], Region | None] = {}
        self._slacks: dict[int, dict[int, float]] = {
            direction: {} for direction in self._directions
        }

    def try_moderate_sizes(self) -> None:
        """Random points, at sizes up to about 1,000 and where the step's constants suggest."""
        with self._budget.portion(_LADDER_WORK):
            self._try_sizes(sizes.ladder(self._inquiry.everything), _RUNG_WORK)

    def try_huge_sizes(self) -> None:
        with self._budget.portion(_FAR_WORK if self._is_inequality else _RUNG_WORK):
            self._try_sizes(sizes.FAR, _FAR_WORK)
        if self._is_inequality:
            for direction in () if self._inquiry.scope.unknowns else self._directions:
                with self._budget.portion(_MINIMUM_WORK):
                    self._search_minimum(direction)
            with self._budget.portion(_TRAIL_WORK):
                self._follow_trails()

    def _patterns(self, size: int) -> list[sizes.Pattern]:
        inquiry = self._inquiry
        return sizes.large(inquiry.everything, len(sizes.sizes_of(inquiry.scope)), size)

    def _region(self, direction: int, size: int) -> Region | None:
        if (direction, size) not in self._regions:
            indices = self._inquiry.choice(self._patterns(size)[direction])
            self._regions[direction, size] = (
                None if indices is None else self._inquiry.region(indices)
            )
        return self._regions[direction, size]

    def _try_sizes(self, ladder: Iterable[int], work: int) -> None:
        for size in ladder:
            for direction in self._directions:
                with self._budget.portion(min(work, self._budget.left // 2)):
                    self._least_slack(direction, size)

    def _least_slack(self, direction: int, size: int) -> float:
        slack = min(
            (each.relative_slack() for each in self._try(direction, size)), default=math.inf
        )
        self._slacks[direction][size] = slack
        return slack

    def _try(self, direction: int, size: int) -> Iterator[Outcome]:
        if region := self._region(direction, size):
            for style in _STYLES if self._inquiry.scope.unknowns else _STYLES[:1]:
                if point := region.find(style, self._rng, _MOVES):
                    yield self._inquiry.examine(region.space.indices, point)

    def _search_minimum(self, direction: int) -> None:
        """Narrows in on a least slack that lies between two of the sizes tried."""
        slacks = self._slacks[direction]
        tried = sorted(slacks)
        minima = [
            (slacks[middle], low, middle, high)
            for low, middle, high in zip(tried, tried[1:], tried[2:], strict=False)
            if slacks[low] > slacks[middle] < slacks[high]
        ]
        if not minima:
            return
        least, low, middle, high = min(minima)
        while high - low > 2:
            is_above = middle - low < 2 or (high - middle > 1 and high * low > middle * middle)
            probe = sizes.between(middle, high) if is_above else sizes.between(low, middle)
            if (slack := self._least_slack(direction, probe)) < least:
                low, high = (middle, high) if is_above else (low, middle)
                least, middle = slack, probe
            else:
                low, high = (low, probe) if is_above else (probe, high)

    def _follow_trails(self) -> None:
        """Arrays of regular form, to the sizes at which they are expected to break the step."""
        trails: dict[tuple[object, str], Trail] = {}
        with self._budget.portion(_TRAIL_START_WORK):
            for kind, trail in self._trails():
                with self._budget.portion(_TRAIL_START_WORK // 3):
                    # Many seeds give the same arrays.
                    if trails.setdefault((kind, trail.start()), trail) is trail:
                        trail.measure()
        promising = list(trails.values())
        while promising := [t for t in promising if t.work_to_failure() <= self._budget.left]:
            best = min(promising, key=Trail.work_to_failure)
            if not best.advance():
                promising.remove(best)

    def _trails(self) -> Iterator[tuple[object, Trail]]:
        """Each starts at the least size that is allowed. Only some solve for the assumptions."""
        for number in range(_TRAILS_STARTED if self._inquiry.scope.unknowns else 1):
            seed, solves = self._rng.random(), number % 4 == 3 and number > _TRAILS_STARTED // 4
            for direction in self._directions:
                if first := next((n for n in _FIRST_SIZES if self._region(direction, n)), None):
                    evaluate = partial(self._regular_outcome, direction, seed, solves)
                    yield (direction, solves), Trail(evaluate, first, self._budget)

    def _regular_outcome(
        self, direction: int, seed: float, solves: bool, size: int
    ) -> Outcome | None:
        if not (region := self._region(direction, size)):
            return None
        point = region.sample("regular", Random(seed))
        if not region.admits(point):
            if not (solves and (solved := region.find("regular", Random(seed), 2))):
                return None
            point = solved
        indices = region.space.indices
        outcome = judge(balanced(self._inquiry.relation), indices, point.values, self._budget)
        if outcome.truth is Truth.FALSE:
            self._inquiry.examine(indices, point)
        return outcome
