"""A step about random symbols, written out over one probability space."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, over, plus, scaled, subterms, unknown
from verifiedml.derivations.refuter.integrals.rewriting import without_exponentials
from verifiedml.derivations.refuter.probability import continuous
from verifiedml.derivations.refuter.probability.coupling import couple
from verifiedml.derivations.refuter.probability.fixing import NoModel, unrolled, with_parts
from verifiedml.derivations.refuter.probability.spaces import (
    Demands,
    Independent,
    ProbabilitySpace,
    RandomMember,
    RandomSource,
    SpaceStyle,
    members_of,
    random_symbols,
    source_with,
)
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import ONE, SCALAR, Relation, Term

SourceOutcome: TypeAlias = dict[RandomSource, int]

OUTCOME = "outcome #"
_MAX_OUTCOMES = 256
_MAX_MEMBERS = 40
_JOINED = {"sum": "+", "product": "*", "max": "max", "min": "min"}


def is_probabilistic(relation: Relation) -> bool:
    return any(
        isinstance(part, t.Average | t.Expectation)
        or (isinstance(part, t.Variable) and part.symbol.is_random)
        for part in subterms(relation.left, relation.right)
    )


class ProbabilityModel:
    """Wherever its `assumptions` hold, the space meets those that it was made from.

    Those have no size or free index that a random member depends on. `symbols` are all the random
    ones, and `conditioners` those that are given somewhere.
    """

    def __init__(
        self,
        assumptions: Sequence[Assumption],
        symbols: Sequence[t.Symbol],
        conditioners: frozenset[t.Symbol],
        style: SpaceStyle,
    ) -> None:
        demands = Demands([m for symbol in symbols for m in members_of(symbol)], conditioners)
        if len(demands.members) > _MAX_MEMBERS:
            raise NoModel
        plain = [each for each in assumptions if not is_probabilistic(each.relation)]
        others = [each for each in assumptions if each not in plain]
        instances = [
            Assumption(relation, each.text)
            for each in others
            for relation in unrolled(each.binders, each.relation)
        ]
        laws_first = sorted(instances, key=lambda each: each.relation.operator == "=")
        remaining = [each for each in laws_first if not _is_demand(each.relation, demands)]
        self.coupled = couple(demands) if style == "coupled" else {}
        self.space = ProbabilitySpace(demands, style)
        if style == "coins" and not (self.space.coarse or self.space.tied):
            raise NoModel
        samples = sum(each.is_identical for each in demands.independent)
        if style == "coupled" and not self.coupled and samples < 2:
            raise NoModel
        self._continuous = {s.symbol: s.law for s in self.space.sources if s.symbol and s.law}
        self._written: dict[object, tuple[Term, Term]] = {}
        self._dependencies: dict[int, tuple[Term, list[RandomSource]]] = {}
        self._reductions: dict[int, tuple[Term, Term]] = {}
        written = [
            Assumption(relation, each.text)
            for each in remaining
            for relation in self._almost_surely(
                _tightened(each.relation) if style == "least" else each.relation
            )
        ]
        own = [Assumption(relation, "the model") for relation in self._own_conditions()]
        self.assumptions = (*plain, *own, *written)

    def _own_conditions(self) -> Iterator[Relation]:
        """Each outcome is possible, each definition is defined, and what is given tells its own."""
        space = self.space
        for chances in dict.fromkeys(source.chances for source in space.sources):
            yield from (
                Relation(c, ">", constant(0)) for c in chances if not isinstance(c, t.Number)
            )
        for member in space.demands.definitions:
            for value in self._values(member):
                if continuous.degree(value, self._continuous) == math.inf:
                    raise NoModel
                is_partial = continuous.degree(value, dict.fromkeys(_symbols_in(value))) == math.inf
                if is_partial or member in self.coupled:
                    yield Relation(scaled(constant(0), value), "≥", constant(0, value.shape))
        for member in space.demands.members:
            is_told = (
                member.symbol in space.demands.conditioners and member not in self.space.coarse
            )
            if is_told and self._is_told_by_cells(member):
                yield from (Relation(a, "≠", b) for a, b in combinations(self._values(member), 2))

    def _values(self, member: RandomMember) -> list[Term]:
        return [self._value(member, at) for at in self.space.outcomes(self._finite(member))]

    def _is_told_by_cells(self, member: RandomMember) -> bool:
        """Whether it tells its sources once its values at their outcomes differ."""
        sources = self.space.sources_of([member])
        is_finite = all(source.chances for source in sources) and len(sources) <= 3
        return is_finite and member.symbol.kind != "filtration" and member not in self.space.named

    def _tells_its_sources(self, member: RandomMember) -> bool:
        is_algebra = member.symbol.kind == "filtration"
        is_named = self.coupled.get(member, member) in self.space.named
        return is_algebra or is_named or self._is_told_by_cells(member)

    def _almost_surely(self, relation: Relation) -> Iterator[Relation]:
        """Relations that together imply it. An affine one holds on a box if at its corners."""
        for outcome in self.space.outcomes(self._finite(relation.left, relation.right)):
            corners = [self._relation(relation, outcome)]
            for symbol, law in self._continuous.items():
                sides = corners[0].left, corners[0].right
                if not (highest := max(continuous.degree(x, {symbol: law}) for x in sides)):
                    continue
                if highest > 1 or law.name != "uniform" or relation.operator in ("≠", "invertible"):
                    raise NoModel
                corners = [_at(each, symbol, end) for each in corners for end in law.parameters]
            yield from corners

    def claim(self, relation: Relation) -> tuple[Relation, list[Assumption], list[RandomSource]]:
        """A relation that fails only if this one does, under some more assumptions.

        It has a free index for the outcomes of the sources that are returned too.
        """
        sources = self._finite(relation.left, relation.right)
        cases = [self._relation(relation, outcome) for outcome in self.space.outcomes(sources)]
        if sources:
            index = t.IndexVariable(OUTCOME, t.Range(ONE, t.Index(None, len(cases))))
            left, right = (
                _chosen(index, [getattr(c, s) for c in cases]) for s in ("left", "right")
            )
            cases = [Relation(left, relation.operator, right)]
        [claim], conditions = cases, []
        for symbol, law in self._continuous.items():
            highest = max(continuous.degree(x, {symbol: law}) for x in (claim.left, claim.right))
            # A failure at one point shows nothing, unless it persists nearby.
            if highest == math.inf or (highest and claim.operator not in "=≤≥⪰"):
                unknowable = t.Expectation(claim.left.shape, claim.left)
                return replace(claim, left=unknowable), [], []
            conditions += _within_support(symbol, law) if highest else []
        return claim, [Assumption(each, "the model") for each in conditions], sources

    def _relation(self, relation: Relation, outcome: SourceOutcome) -> Relation:
        left, right = (self._value(side, outcome) for side in (relation.left, relation.right))
        return Relation(left, relation.operator, right)

    def _sources(self, term: Term) -> list[RandomSource]:
        """Those on which its value depends."""
        if id(term) not in self._dependencies:
            plain = self._unrolled(term)
            if isinstance(plain, t.Variable):
                if plain.symbol.is_random and any(index.variable for index in plain.indices):
                    raise NoModel
                found = self.space.sources_of([plain]) if plain.symbol.is_random else []
            else:
                parts = plain.given if isinstance(plain, t.Expectation) else t.children(plain)
                inside = {source for part in parts for source in self._sources(part)}
                found = [source for source in self.space.sources if source in inside]
            self._dependencies[id(term)] = term, found
        return self._dependencies[id(term)][1]

    def _finite(self, *terms: Term) -> list[RandomSource]:
        found = dict.fromkeys(s for term in terms for s in self._sources(term) if s.chances)
        if math.prod(len(source.chances) for source in found) > _MAX_OUTCOMES:
            raise NoModel
        return list(found)

    def _unrolled(self, term: Term) -> Term:
        """A sum, product, maximum or minimum over random members, term by term."""
        if not isinstance(term, t.Reduction):
            return term
        if id(term) not in self._reductions:
            result: Term = term
            span = term.binder.variable.range
            if span and not (span.low.variable or span.high.variable) and random_symbols(term):
                parts = list(unrolled([term.binder], term.body))
                if not parts and term.operator in ("max", "min"):
                    raise NoModel
                operator: Any = _JOINED[term.operator]
                parts = parts or [constant(int(term.operator == "product"), term.shape)]
                result = reduce(lambda a, b: t.Binary(term.shape, operator, a, b), parts)
            self._reductions[id(term)] = term, result
        result = self._reductions[id(term)][1]
        return term if result is term else self._unrolled(result)

    def _value(self, term: Term, outcome: SourceOutcome) -> Term:
        """The term at that outcome of the finite sources. Continuous ones are symbols."""
        key = id(term), *(outcome.get(source) for source in self._sources(term))
        if key not in self._written:
            self._written[key] = term, self._write(self._unrolled(term), outcome)
        return self._written[key][1]

    def _write(self, term: Term, outcome: SourceOutcome) -> Term:
        def inside(part: Any) -> Any:
            if isinstance(part, Term):
                return self._value(part, outcome)
            return with_parts(part, inside) if isinstance(part, tuple | Relation | t.Law) else part

        match term:
            case t.Variable() if term.symbol.is_random:
                return self._member(term, outcome)
            case t.Expectation():
                return self._expectation(term, outcome)
            case t.Average():
                return _average(
                    without_exponentials(inside(term.body)), term.symbol, inside(term.law)
                )
            case t.LawStatement():
                raise NoModel
        written: Term = with_parts(term, inside)
        return written

    def _member(self, member: RandomMember, outcome: SourceOutcome) -> Term:
        space = self.space
        if source := space.named.get(member):
            return unknown(source.symbol) if source.symbol else source.values[outcome[source]]
        if table := space.tables.get(member):
            return unknown(table.cells, (t.Index(None, table.position(outcome) + 1),))
        if member in space.demands.definitions:
            return self._value(space.demands.definitions[member], outcome)
        # There is no such member, as the evaluator will say of an ordinary family.
        return unknown(replace(member.symbol, kind="fixed"), member.indices)

    def _expectation(self, term: t.Expectation, outcome: SourceOutcome) -> Term:
        members = self.space.demands.members
        if not all(each in members and self._tells_its_sources(each) for each in term.given):
            raise NoModel
        known = self.space.sources_of(term.given)
        laws = {
            s.symbol: s.law for s in self.space.sources if s.symbol and s.law and s not in known
        }
        if self.space.tied or self.space.coarse:
            return self._mean_where_alike(term, outcome, laws)
        sources = [source for source in self._finite(term.body) if source not in known]

        def total(remaining: list[RandomSource], at: SourceOutcome) -> Term:
            if not remaining:
                return continuous.mean(self._value(term.body, at), laws)
            source, *others = remaining
            chances = enumerate(source.chances)
            return reduce(plus, (scaled(p, total(others, {**at, source: k})) for k, p in chances))

        return total(sources, outcome)

    def _mean_where_alike(
        self, term: t.Expectation, outcome: SourceOutcome, laws: dict[t.Symbol, t.Law]
    ) -> Term:
        """Over the possible outcomes at which all that is given is as it is at this one."""
        coarse = [each for each in term.given if each in self.space.coarse]
        told = self._finite(*(each for each in term.given if each not in coarse))
        weights, parts = [], []
        for at in self.space.outcomes(self._finite(term.body, *term.given)):
            if any(at[source] != outcome[source] for source in told):
                continue
            weight = reduce(scaled, (s.chances[k] for s, k in at.items()), constant(1))
            for each in coarse:
                differs = Relation(self._value(each, at), "≠", self._value(each, outcome))
                weight = t.Cases(SCALAR, ((differs, constant(0)),), weight)
            weights.append(weight)
            parts.append(scaled(weight, continuous.mean(self._value(term.body, at), laws)))
        return over(reduce(plus, parts), reduce(plus, weights))


def _is_demand(relation: Relation, demands: Demands) -> bool:
    """Notes it, if it is a statement about laws or can be taken as a definition."""
    statement = relation.left
    if not isinstance(statement, t.LawStatement):
        sides = [(relation.left, relation.right), (relation.right, relation.left)]
        return relation.operator == "=" and any(_defines(*each, demands) for each in sides)
    binders = [statement.binder] if statement.binder else []
    groups = tuple(
        member
        for group in statement.groups
        for member in unrolled(binders * any(i.variable for v in group for i in v.indices), group)
    )
    if any(member not in demands.members for group in groups for member in group):
        raise NoModel
    if statement.law:
        if demands.laws.setdefault(groups[0][0], statement.law) != statement.law:
            raise NoModel
    elif statement.property == "measurable":
        demands.measurable.append((groups[0][0], groups[1][0]))
    else:
        demands.independent.append(Independent(groups, statement.property == "iid"))
    return True


def _defines(member: Term, value: Term, demands: Demands) -> bool:
    if not isinstance(member, t.Variable) or member not in demands.members:
        return False
    identical = (m for s in demands.independent if s.is_identical for g in s.groups for m in g)
    if member in (*demands.laws, *demands.definitions, *identical):
        return False
    waiting = [value]
    for term in waiting:
        for part in subterms(term):
            if isinstance(part, t.Variable) and part.symbol.is_random:
                runs = any(index.variable for index in part.indices)
                reached = members_of(part.symbol) if runs else [part]
                if member in reached or part.symbol.kind == "filtration":
                    return False
                inputs = (demands.definitions.get(each) for each in reached)
                waiting += [x for x in inputs if x and not any(x is old for old in waiting)]
    demands.definitions[member] = value
    return True


def _tightened(relation: Relation) -> Relation:
    """E[Y | 𝒢] ≤ c as an equation, which the search can solve for c. Steps mostly fail there."""
    is_conditional = isinstance(relation.left, t.Expectation) and relation.left.given
    is_bound = is_conditional and relation.operator == "≤" and _symbols_in(relation.right)
    return replace(relation, operator="=") if is_bound else relation


def _symbols_in(term: Term) -> list[t.Symbol]:
    return [part.symbol for part in subterms(term) if isinstance(part, t.Variable)]


def _at(relation: Relation, symbol: t.Symbol, value: Term) -> Relation:
    left, right = (t.At(x.shape, x, symbol, value) for x in (relation.left, relation.right))
    return Relation(left, relation.operator, right)


def _chosen(index: t.IndexVariable, values: list[Term]) -> Term:
    number = t.IndexValue(SCALAR, t.Index(index))
    tests = (Relation(number, "=", constant(k)) for k in range(1, len(values)))
    return t.Cases(values[0].shape, tuple(zip(tests, values, strict=False)), values[-1])


def _within_support(symbol: t.Symbol, law: t.Law) -> list[Relation]:
    first, second = law.parameters
    if law.name == "uniform":
        return [Relation(unknown(symbol), ">", first), Relation(unknown(symbol), "<", second)]
    return [Relation(second, ">" if second.shape == SCALAR else "≻", constant(0, second.shape))]


def _average(body: Term, symbol: t.Symbol, law: t.Law) -> Term:
    source = source_with(law, symbol.name)
    if source.symbol:
        return continuous.mean(body, {symbol: law})
    terms: list[Term] = []
    for chance, value in zip(source.chances, source.values, strict=True):
        # The body need not be defined at a value that is never taken.
        term = scaled(chance, t.At(body.shape, body, symbol, value))
        is_taken = Relation(chance, "≠", constant(0))
        terms.append(t.Cases(body.shape, ((is_taken, term),), constant(0, body.shape)))
    return reduce(plus, terms)
