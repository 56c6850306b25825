"""The models that are tried for a step, the likeliest first."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter import sizes
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.endless import has_series, up_to_the_horizon
from verifiedml.derivations.refuter.indices import HORIZON, Indices, span
from verifiedml.derivations.refuter.probability import tables
from verifiedml.derivations.refuter.probability.fixing import Fixing, NoModel
from verifiedml.derivations.refuter.probability.models import ProbabilityModel, is_probabilistic
from verifiedml.derivations.refuter.probability.spaces import (
    RandomSource,
    SpaceStyle,
    name_of,
    random_symbols,
)
from verifiedml.derivations.refuter.relations import Truth, judge
from verifiedml.derivations.refuter.structure import Mentions, mentions
from verifiedml.derivations.steps import Assumption

# The sizes in turn, where the free indices lie in their ranges, and the style.
_Plan: TypeAlias = tuple[tuple[int, ...], tuple[int, ...], SpaceStyle]
_PLANS: tuple[_Plan, ...] = (
    ((1,), (0,), "least"),
    ((2,), (-1, 0), "plain"),
    ((1,), (0,), "entangled"),
    ((2,), (0, -1), "plain"),
    ((3, 2), (0, -1), "plain"),
    ((2,), (0, -1), "coupled"),
    ((3,), (0, -1), "coins"),
    ((2,), (0,), "entangled"),
    ((2, 3), (-1,), "plain"),
    ((3,), (1, 0, -1), "plain"),
    ((4, 1), (-1, 1), "plain"),
)
_MAX_SIZE = 12
_CHECK_WORK = 10_000


@dataclass(frozen=True)
class WrittenOut:
    """A step with no random symbol, any counterexample to which is one to the original."""

    relation: t.Relation
    assumptions: tuple[Assumption, ...]
    model: ProbabilityModel
    values: Indices
    sources: list[RandomSource]

    def described(self, witness: dict[str, Any]) -> dict[str, Any]:
        named: dict[str, Any] = {
            variable.name: value
            for variable, value in self.values.items()
            if variable is not HORIZON
        }
        named |= {name_of(each): show(value) for each, value in self.model.coupled.items()}
        return named | tables.described(witness, self.model.space, self.sources)


class Variants:
    """Steps under the same assumptions share their models, and so the points that meet them."""

    def __init__(self) -> None:
        self._is_probabilistic: dict[Assumption, bool] = {}
        self._models: dict[object, tuple[Fixing, ProbabilityModel] | None] = {}

    def are_needed(self, relation: t.Relation, assumptions: tuple[Assumption, ...]) -> bool:
        return is_probabilistic(relation) or bool(self._about_chance(assumptions))

    def _about_chance(self, assumptions: tuple[Assumption, ...]) -> list[Assumption]:
        known = self._is_probabilistic
        known.update((a, is_probabilistic(a.relation)) for a in assumptions if a not in known)
        return [each for each in assumptions if known[each]]

    def of(self, relation: t.Relation, assumptions: tuple[Assumption, ...]) -> Iterator[WrittenOut]:
        statements = [*self._about_chance(assumptions), Assumption(relation, "")]
        sides = [x for each in statements for x in (each.relation.left, each.relation.right)]
        means = [part for part in subterms(*sides) if isinstance(part, t.Expectation)]
        given = frozenset(variable.symbol for mean in means for variable in mean.given)
        symbols, scope = tuple(random_symbols(*sides)), _to_fix(statements, sides)
        everything = Mentions().include(*(mentions(a.relation, a.binders) for a in assumptions))
        if HORIZON in scope.variables:
            if has_series(relation, *(given.relation for given in assumptions)):
                return
            # The sequences are cut off past every index, so all of those must be known.
            scope = Mentions().include(scope, everything, mentions(relation))
        larger: list[_Plan] = [
            ((n,), (-1, 0), "plain") for n in sizes.landmarks(everything) if 4 < n <= _MAX_SIZE
        ]
        tried = set()
        for pattern, places, wanted in (*_PLANS, *larger):
            style = (
                "plain" if wanted == "least" and not any(each.family for each in given) else wanted
            )
            values = _values(scope, pattern, places)
            if values is None or (plan := (*values.items(), style)) in tried:
                continue
            tried.add(plan)
            key = assumptions, symbols, given, plan
            if key not in self._models:
                self._models[key] = _model(assumptions, symbols, given, values, style)
            if found := self._models[key]:
                fix, model = found
                with suppress(NoModel):
                    claim, more, sources = model.claim(fix(relation))
                    yield WrittenOut(claim, (*model.assumptions, *more), model, values, sources)


def _to_fix(statements: list[Assumption], sides: list[t.Term]) -> Mentions:
    """The free indices, and the sizes on which it depends which random members there are."""
    scope, everything = Mentions(), Mentions()
    for each in statements:
        everything.include(mentions(each.relation, each.binders))
        if is_probabilistic(each.relation):
            scope.note(t.Index(binder.variable) for binder in each.binders)
    for part in subterms(*sides):
        if isinstance(part, t.Variable) and part.symbol.is_random:
            scope.note([*part.indices, *(x for r in part.symbol.family for x in (r.low, r.high))])
        elif isinstance(part, t.LawStatement) and part.law and part.law.name == "uniform index":
            scope.note(end.index for end in part.law.parameters if isinstance(end, t.IndexValue))
    if scope.variables:
        scope.note(t.Index(variable) for variable in everything.variables if variable.range)
    kept = (each for each in scope.variables if each.range is None or each in everything.variables)
    return Mentions(variables=dict.fromkeys(kept))


def _values(scope: Mentions, pattern: tuple[int, ...], places: tuple[int, ...]) -> Indices | None:
    values = dict(zip(sizes.sizes_of(scope), cycle(pattern), strict=False))
    indices = [variable for variable in scope.variables if variable.range]
    for variable, place in zip(indices, islice(cycle(places), len(indices)), strict=True):
        assert variable.range
        last = {HORIZON: values[variable] - 1} if variable in values else {}
        if not (choices := span(variable.range, values | last)):
            return None
        values[variable] = choices[min(place, len(choices) - 1)]
    if HORIZON in scope.variables:
        values[HORIZON] = max([1, *values.values()]) + scope.reach
    return values


def _model(
    assumptions: tuple[Assumption, ...],
    symbols: tuple[t.Symbol, ...],
    given: frozenset[t.Symbol],
    values: Indices,
    style: SpaceStyle,
) -> tuple[Fixing, ProbabilityModel] | None:
    fix = Fixing(values)
    fixed = fix(tuple(map(up_to_the_horizon, assumptions)) if HORIZON in values else assumptions)
    for each in fixed:
        free = mentions(each.relation, each.binders)
        is_constant = not (free.unknowns or free.variables or each.binders)
        if is_constant and judge(each.relation, {}, {}, Budget(_CHECK_WORK)).truth is Truth.FALSE:
            return None
    try:
        conditioners = frozenset(map(fix, given))
        return fix, ProbabilityModel(fixed, fix(symbols), conditioners, style)
    except NoModel:
        return None
