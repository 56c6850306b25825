"""The thorough search for a counterexample, from the cheapest means to the costliest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

from verifiedml.derivations.refuter import descent, models, sizes
from verifiedml.derivations.refuter.growth import Growth
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.inquiry import Inquiry
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import STRICT_ORDERS, Outcome, Truth, clipped
from verifiedml.derivations.refuter.sampling import STYLES, Style
from verifiedml.derivations.refuter.scalars import from_float
from verifiedml.derivations.refuter.space import Constraint, Valuation, read
from verifiedml.derivations.refuter.structure import edges
from verifiedml.derivations.refuter.touching import exact_points_near
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Order

# Low, since few points can be constructed where the assumptions are equations.
ENOUGH_INSTANCES = 5

_STAGE_WORK = 300_000
_TRIAL_WORK = 60_000
_LAST_RESORT_WORK = 6_000_000
_TOUCHING = 1e-6
_SNAPS = 12
_PINNED = 3
_MOVES = 10
_SAMPLES = 450
_EDGE_SAMPLES = 150
_DESCENTS = 16
_CLIMBS, _CLIMB_STEPS = 3, 80
_MODELS = 5
_PLAIN_STYLES: tuple[Style, ...] = ("whole", "special", "generic", "sparse", "special")
_NON_STRICT = ("≤", "≥", "⪰")


@dataclass
class _Site:
    """One choice of sizes and indices, with the admissible points found there."""

    region: Region
    points: list[tuple[Valuation, Outcome]] = field(default_factory=list)
    misses: int = 0

    @property
    def indices(self) -> Indices:
        return self.region.space.indices

    @property
    def seems_infeasible(self) -> bool:
        return not self.points and self.misses >= 6


class Hunt:
    """Each stage raises `Failure` as soon as the step fails."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._budget, self._rng = inquiry, inquiry.budget, inquiry.rng
        self._sites: dict[tuple[int, ...], _Site] = {}
        self._edges: list[Assumption] = []
        self._snaps_left = _SNAPS

    def run(self) -> None:
        growth = Growth(self._inquiry)
        stages = (
            self._choose_sites,
            self._sample_in_one_dimension,
            self._approach_the_worst_case,
            self._sample,
            self._try_boundaries,
            growth.try_moderate_sizes,
            self._descend,
            self._ask_z3,
        )
        for stage in stages:
            with self._budget.portion(_STAGE_WORK):
                stage()
        growth.try_huge_sizes()
        with self._budget.portion(_LAST_RESORT_WORK // 2):
            self._gather_instances()
        if self._inquiry.instances == 0:
            # Large fixed dimensions: one evaluation is costlier than a whole stage.
            for indices, point in self._inquiry.known[:1]:
                with self._budget.portion(_LAST_RESORT_WORK):
                    self._inquiry.examine(indices, point)

    def _key(self, indices: Indices) -> tuple[int, ...]:
        return tuple(indices[variable] for variable in self._inquiry.scope.variables)

    def _choose_sites(self) -> None:
        inquiry = self._inquiry
        patterns = sizes.small(len(sizes.sizes_of(inquiry.scope)))
        for indices, point in inquiry.known:
            with self._budget.portion(_TRIAL_WORK):
                site = self._sites.setdefault(self._key(indices), _Site(inquiry.region(indices)))
                site.points.append((point, inquiry.outcome(indices, point)))
        # Repeated, for other values of the fixed indices.
        for pattern in patterns * 4:
            chosen = inquiry.choice(pattern)
            if (
                chosen is not None
                and self._key(chosen) not in self._sites
                and len(self._sites) < 40
            ):
                with self._budget.portion(_TRIAL_WORK):
                    self._sites[self._key(chosen)] = _Site(inquiry.region(chosen))
        self._edges = edges(inquiry.relation, self._budget)

    def _by_size(self) -> list[_Site]:
        own = sizes.sizes_of(self._inquiry.scope)
        return sorted(self._sites.values(), key=lambda site: sum(site.indices[s] for s in own))

    def _try(self, site: _Site, style: Style, extra: Sequence[Constraint] = ()) -> None:
        site.misses += 1
        point = site.region.find(style, self._rng, _MOVES, extra)
        if point is None and site.points and not extra:
            point = site.region.neighbour(self._rng.choice(site.points)[0], style, self._rng)
        if point:
            outcome = self._inquiry.examine(site.indices, point)
            site.points.append((point, outcome))
            # An irrational point at an edge of the step: balls cannot tell on which side it lies.
            if extra and outcome.truth is Truth.UNKNOWN and point.is_inexact and self._snaps_left:
                self._snaps_left -= 1
                self._snap(site, point, (1e-12,))

    def _snap(self, site: _Site, point: Valuation, tolerances: Sequence[float]) -> None:
        for exact in exact_points_near(site.region, point, tolerances, self._rng):
            self._inquiry.examine(site.indices, exact)

    def _sample(self) -> None:
        sites = self._by_size()
        rounds = _SAMPLES // max(len(sites), 1) if self._inquiry.scope.unknowns else 1
        for style in islice(cycle(STYLES), rounds):
            for site in sites:
                if not site.seems_infeasible:
                    with self._budget.portion(_TRIAL_WORK):
                        self._try(site, style)

    def _sample_in_one_dimension(self) -> None:
        """Explicit functions are sums over coordinates, so their worst cases are mostly small."""
        sites = [site for site in self._by_size()[:4] if site.region.has_explicit_functions]
        for site, style in islice(
            zip(cycle(sites[:1] * 3 + sites), cycle(_PLAIN_STYLES)), _SAMPLES
        ):
            with self._budget.portion(_TRIAL_WORK):
                if point := site.region.find(style, self._rng, 0):
                    site.points.append((point, self._inquiry.examine(site.indices, point)))

    def _approach_the_worst_case(self) -> None:
        """Climbs from the points that are nearest to failing, without being tight."""
        sites = [site for site in self._by_size()[:1] if site.region.has_explicit_functions]
        for site in sites:
            starts = [each for each in site.points if each[1].relative_slack() > 0]
            starts.sort(key=lambda each: each[1].relative_slack())
            for best, outcome in starts[:_CLIMBS]:
                least = outcome.relative_slack()
                for _ in range(_CLIMB_STEPS):
                    if point := site.region.varied(best, self._rng):
                        slack = self._inquiry.examine(site.indices, point).relative_slack()
                        best, least = (point, slack) if 0 < slack <= least else (best, least)

    def _gather_instances(self) -> None:
        """Under long chains of assumptions, one point is costlier than the other stages allow."""
        for site, style in zip(cycle(self._feasible_sites()[:2]), STYLES * 2, strict=False):
            if self._inquiry.instances < ENOUGH_INSTANCES:
                with self._budget.portion(_STAGE_WORK):
                    self._try(site, style)

    def _feasible_sites(self) -> list[_Site]:
        return [site for site in self._by_size() if site.points and site.region.space.members]

    def _try_boundaries(self) -> None:
        """Tries points on the boundary of the assumptions, and at the edges of the step."""
        rng, sites = self._rng, self._feasible_sites()
        for attempt in range(_EDGE_SAMPLES if sites else 0):
            # The smallest sizes come first: there a trial is cheap, and most likely to succeed.
            site = rng.choice(sites[: 1 + attempt // 12])
            with self._budget.portion(_TRIAL_WORK // 2):
                extra = []
                if self._edges and rng.random() < 0.6:
                    extra += self._some(site.region.space.instances(rng.choice(self._edges)))
                non_strict = [
                    g
                    for g in site.region.space.groups
                    if g and g[0].relation.operator in _NON_STRICT
                ]
                for group in rng.sample(non_strict, rng.randint(0, min(len(non_strict), 4))):
                    extra += self._some(group)
                if extra:
                    tight = [_with_operator(constraint, "=") for constraint in extra]
                    self._try(site, rng.choice(("generic", "whole", "special")), tight)

    def _some(self, constraints: list[Constraint]) -> list[Constraint]:
        if constraints and self._rng.random() < 0.5:
            return [self._rng.choice(constraints)]
        return constraints

    def _descend(self) -> None:
        sites = self._feasible_sites()[:6]
        guards = [edge for edge in self._edges[1:] if edge.relation.left.shape == SCALAR]
        for attempt, site in enumerate(islice(cycle(sites), _DESCENTS)):
            with self._budget.portion(_TRIAL_WORK):
                if self._inquiry.relation.operator != "=" and (attempt % 4 < 3 or not guards):
                    self._minimize_slack(site, None, attempt // len(sites))
                elif guards and (found := site.region.space.instances(self._rng.choice(guards))):
                    guard = _with_operator(self._rng.choice(found), "≥" if attempt % 3 else "≤")
                    self._minimize_slack(site, guard, 2)

    def _minimize_slack(self, site: _Site, guard: Constraint | None, visit: int) -> None:
        """Lowers the slack of the guard, or else that of the step."""
        region, inquiry = site.region, self._inquiry
        # A relative slack does not lead a homogeneous inequality to 0, where it is merely tight.
        measure = Outcome.relative_slack if visit % 2 and guard is None else Outcome.least_slack
        visited: list[tuple[float, Valuation]] = []

        def objective(point: Valuation) -> float:
            outcome = inquiry.outcome(site.indices, point)
            if outcome.truth is Truth.FALSE and region.admits(point):
                inquiry.examine(site.indices, point)
            slack = measure(outcome if guard is None else region.space.judge(guard, point))
            visited.append((abs(slack), point))
            return slack

        moderate = [entry for entry in site.points if _is_moderate(entry[0])] or site.points
        if visit < 2:
            start, _ = min(moderate, key=lambda entry: (measure(entry[1]) <= 0, measure(entry[1])))
        else:
            start, _ = self._rng.choice(moderate)
        within = [c for c in region.constraints if c.relation.operator not in ("=", "≠")]
        may_touch = guard is not None or inquiry.relation.operator in STRICT_ORDERS
        # Where the sides touch along a curve, pinning some cells leaves one point of it.
        for pinned in range(_PINNED + 1):
            visited.clear()
            descent.descend(region, start, objective, within, self._rng, pinned)
            gap, lowest = min(visited, key=lambda entry: entry[0], default=(1.0, start))
            if not (may_touch and gap < _TOUCHING):
                return
            self._snap(site, lowest, (1e-5, 1e-3, 3e-2))
            cell = region.space.cells(region.space.members)[pinned : pinned + 1]
            plain = [from_float(clipped(x), 1) for x in read(lowest, cell)]
            start = region.space.assign(lowest, cell, plain)

    def _ask_z3(self) -> None:
        sites = self._by_size()
        goals = [
            (site, Constraint(self._inquiry.relation, site.indices)) for site in sites[:_MODELS]
        ]
        for site in self._feasible_sites()[:1]:
            for edge in self._edges[1:_MODELS]:
                found = site.region.space.instances(edge)[:1]
                goals += [(site, _with_operator(constraint, "≠")) for constraint in found]
        for site, goal in goals:
            with self._budget.portion(_TRIAL_WORK):
                if point := models.model(site.region, self._rng, goal):
                    self._inquiry.examine(site.indices, point)


def _with_operator(constraint: Constraint, operator: Order) -> Constraint:
    return replace(constraint, relation=replace(constraint.relation, operator=operator))


def _is_moderate(point: Valuation) -> bool:
    magnitudes = (abs(clipped(x)) for values in point.values.values() for x in values)
    return all(size == 0 or 1e-3 < size < 20 for size in magnitudes)
