"""A probability space of independent sources, and which of them each random symbol depends on.

`ProbabilitySpace.is_model` makes the assumed independence and laws true. The rest only proposes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import chain, combinations, product
from typing import Literal, NamedTuple, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, minus, plus, subterms, unknown
from verifiedml.derivations.refuter.probability.fixing import NoModel, values_in, whole
from verifiedml.derivations.terms import ONE, SCALAR, Term

# A random symbol, or one member of a random family, with constant indices.
RandomMember: TypeAlias = t.Variable

# A source without a named law has two outcomes. In an "entangled" space it has three, and what is
# given may be dependent. In a "least" one, what is known from the start is not random. In one of
# "coins", each member has a fair coin, and what is given need not tell the coins that define it.
# In a "coupled" one, members are functions of one with a named law, and iid families share sources.
SpaceStyle: TypeAlias = Literal["least", "plain", "entangled", "coins", "coupled"]

_MAX_CELLS = 9
_FAIR = (constant(Fraction(1, 2)),) * 2


@dataclass(frozen=True, eq=False)
class RandomSource:
    """A finite one has the `chances` of its outcomes, and a continuous one a `symbol`.

    `values` are those of its named law, if that is finite. `weights` are its unknown chances, all
    but the last.
    """

    chances: tuple[Term, ...] = ()
    values: tuple[Term, ...] = ()
    law: t.Law | None = None
    symbol: t.Symbol | None = None
    weights: t.Symbol | None = None


class ValueTable(NamedTuple):
    """`cells` has one unknown value for each outcome of the sources."""

    cells: t.Symbol
    sources: tuple[RandomSource, ...]

    def position(self, outcome: dict[RandomSource, int]) -> int:
        return reduce(lambda at, each: at * len(each.chances) + outcome[each], self.sources, 0)


class Independent(NamedTuple):
    groups: tuple[tuple[RandomMember, ...], ...]
    is_identical: bool


@dataclass
class Demands:
    """What the assumptions say of each member. `conditioners` are the symbols that are given."""

    members: list[RandomMember]
    conditioners: frozenset[t.Symbol]
    laws: dict[RandomMember, t.Law] = field(default_factory=dict)
    definitions: dict[RandomMember, Term] = field(default_factory=dict)
    independent: list[Independent] = field(default_factory=list)
    measurable: list[tuple[RandomMember, RandomMember]] = field(default_factory=list)


def members_of(symbol: t.Symbol) -> list[RandomMember]:
    places = product(*map(values_in, symbol.family))
    return [unknown(symbol, tuple(t.Index(None, at) for at in place)) for place in places]


def outcomes_of(sources: Sequence[RandomSource]) -> list[dict[RandomSource, int]]:
    choices = product(*(range(len(each.chances)) for each in sources))
    return [dict(zip(sources, choice, strict=True)) for choice in choices]


def name_of(member: RandomMember) -> str:
    places = ",".join(str(index.offset) for index in member.indices)
    return f"{member.symbol.name}[{places}]" if places else member.symbol.name


def source_with(law: t.Law, name: str) -> RandomSource:
    match law.name, law.parameters:
        case "Bernoulli", [t.Number(value=0 | 1) as certain]:
            return RandomSource((constant(1),), (certain,), law)
        case "Bernoulli", [chance]:
            return RandomSource(
                (minus(constant(1), chance), chance), (constant(0), constant(1)), law
            )
        case "Rademacher", _:
            return RandomSource(_FAIR, (constant(-1), constant(1)), law)
        case "uniform index", [t.IndexValue(index=low), t.IndexValue(index=high)]:
            values = tuple(map(constant, values_in(t.Range(low, high))))
            return RandomSource(
                tuple(constant(Fraction(1, len(values))) for _ in values), values, law
            )
    return RandomSource(law=law, symbol=t.Symbol(name, law.shape))


class ProbabilitySpace:
    def __init__(self, demands: Demands, style: SpaceStyle) -> None:
        self.demands, self._style, self._size = demands, style, 3 if style == "entangled" else 2
        self.named = {m: source_with(law, name_of(m)) for m, law in demands.laws.items()}
        self.sources = list(self.named.values())
        self.tables: dict[RandomMember, ValueTable] = {}
        # The sources of each member that is no definition. A σ-algebra has those that it adds.
        self._own: dict[RandomMember, tuple[RandomSource, ...]]
        self._own = {member: (source,) for member, source in self.named.items()}
        self._inputs = {member: _members_in(term) for member, term in demands.definitions.items()}
        # What is given, and may have one value at several outcomes of its sources.
        self.coarse = [
            m for m in demands.definitions if style == "coins" and m.symbol in demands.conditioners
        ]
        shared: dict[int, RandomSource] = {}
        for statement in demands.independent:
            if statement.is_identical:
                self._make_identical(statement.groups, shared if style == "coupled" else {})
        for member in sorted(demands.members, key=self._time):
            if member not in self._own and member not in demands.definitions:
                self._place(member)
        if not self.is_model():
            raise NoModel
        # An even number of these show their second outcome. Without any one, they are independent.
        self.tied = self._coins_to_tie() if style == "coins" else frozenset()

    def _coins_to_tie(self) -> frozenset[RandomSource]:
        """All fair coins, unless one statement of independence is about them all."""
        coins = frozenset(source for source in self.sources if source.chances == _FAIR)
        covered = (self.sources_of(chain(*each.groups)) for each in self.demands.independent)
        return frozenset() if len(coins) < 3 or any(map(coins.issubset, covered)) else coins

    def outcomes(self, sources: Sequence[RandomSource]) -> list[dict[RandomSource, int]]:
        """Those that are possible."""
        every = outcomes_of(sources)
        if not self.tied.issubset(sources):
            return every
        return [at for at in every if sum(at[coin] for coin in self.tied) % 2 == 0]

    def is_model(self) -> bool:
        """Independent groups share no source, and those with one law are copies of each other.

        A σ-algebra is that of its sources, which include those of what is measurable in it.
        """
        identical = (each.groups for each in self.demands.independent if each.is_identical)
        are_alike = all(len(set(map(self._pattern, groups))) <= 1 for groups in identical)
        return are_alike and self._are_independent()

    def _are_independent(self) -> bool:
        return all(
            set(a).isdisjoint(b)
            for statement in self.demands.independent
            for a, b in combinations(map(self.sources_of, statement.groups), 2)
        )

    def _pattern(self, group: tuple[RandomMember, ...]) -> tuple[object, ...]:
        """What fixes the joint law of the group."""
        if any(member in self.demands.definitions for member in group):
            raise NoModel
        used = list(dict.fromkeys(source for member in group for source in self._own[member]))
        layouts = tuple(tuple(map(used.index, self._own[member])) for member in group)
        cells = tuple(self.tables[each].cells if each in self.tables else None for each in group)
        return layouts, cells, tuple((source.law, source.weights) for source in used)

    def sources_of(self, members: Iterable[RandomMember]) -> list[RandomSource]:
        found: set[RandomSource] = set()
        reached = list(members)
        for member in reached:
            found.update(self._own.get(member, ()))
            reached += [each for each in self._parts(member) if each not in reached]
        return [source for source in self.sources if source in found]

    def _parts(self, member: RandomMember) -> list[RandomMember]:
        if member.symbol.kind != "filtration":
            return self._inputs.get(member, [])
        earlier = [m for m in members_of(member.symbol) if m.indices[0].offset < _index(member)]
        return earlier + [each for each, algebra in self.demands.measurable if algebra == member]

    def _time(self, member: RandomMember) -> tuple[float, int]:
        """What is known or given comes before what is not."""
        times = [_index(algebra) for each, algebra in self.demands.measurable if each == member]
        if times:
            return min(times), 0
        if member.symbol.kind == "filtration":
            return _index(member), 1
        if member.symbol in self.demands.conditioners:
            return _index(member) if member.indices else -math.inf, 2
        listed = (each for s in self.demands.independent for group in s.groups for each in group)
        return _index(member) if member.indices else math.inf, 3 if member in listed else 4

    def _new_source(self, like: RandomSource | None = None) -> RandomSource:
        if like is None and self._style == "coins":
            like = RandomSource(_FAIR)
        elif like is None:
            span = t.Range(ONE, t.Index(None, self._size - 1))
            weights = t.Symbol(f"chances #{len(self.sources)}", SCALAR, (span,))
            chances: list[Term] = [*members_of(weights)]
            last = minus(constant(1), reduce(plus, chances))
            like = RandomSource((*chances, last), weights=weights)
        self.sources.append(RandomSource(like.chances, weights=like.weights))
        return self.sources[-1]

    def _make_identical(
        self, groups: tuple[tuple[RandomMember, ...], ...], sources: dict[int, RandomSource]
    ) -> None:
        """`sources` has the one for each position, and gains those that it lacks."""
        for position, group in enumerate(groups):
            unplaced = [
                (m, twin) for m, twin in zip(group, groups[0], strict=True) if m not in self._own
            ]
            if unplaced and position not in sources:
                sources[position] = self._new_source(next(iter(sources.values()), None))
            for member, twin in unplaced:
                self._tabulate(member, (sources[position],), self.tables.get(twin))

    def _tabulate(
        self, member: RandomMember, sources: tuple[RandomSource, ...], like: ValueTable | None
    ) -> None:
        count = t.Index(None, math.prod(len(each.chances) for each in sources))
        cells = t.Symbol(f"{name_of(member)} by outcome", member.shape, (t.Range(ONE, count),))
        self._own[member] = sources
        self.tables[member] = ValueTable(like.cells if like else cells, sources)

    def _place(self, member: RandomMember) -> None:
        """Lets it depend on as many sources as it may, and on a new one if those are all known."""
        if member.symbol.kind == "filtration":
            earlier = [each for each in self._parts(member) if each.symbol is member.symbol]
            has_grown = self.sources_of([member]) != self.sources_of(earlier)
            self._own[member] = () if has_grown or self._style == "least" else (self._new_source(),)
            return
        if self._style == "coins":
            # Sums and maxima lose the most where their parts take the same values.
            tables = self.tables.values() if self.coarse else ()
            like = next((each for each in tables if each.cells.shape == member.shape), None)
            self._tabulate(member, (self._new_source(),), like)
            return
        is_given = member.symbol in self.demands.conditioners
        allowed: list[RandomSource] = []
        for source in reversed(self.sources if self._style == "entangled" or not is_given else ()):
            self._own[member] = (source, *allowed)
            cells = math.prod(len(each.chances) for each in self._own[member])
            if 0 < cells <= _MAX_CELLS and self._are_independent():
                allowed.insert(0, source)
        self._own[member] = ()
        is_early = any(each == member for each, _ in self.demands.measurable)
        is_varied = bool(allowed) or self._style == "least"
        if not (is_varied if is_early else set(allowed) - self._known(self._time(member))):
            while math.prod(len(each.chances) for each in allowed) * self._size > _MAX_CELLS:
                allowed.pop(0)
            allowed.append(self._new_source())
        self._tabulate(member, tuple(allowed), None)

    def _known(self, time: tuple[float, int]) -> set[RandomSource]:
        """The sources of named laws, and of what is given by then."""
        given = [m for m in self.demands.members if m.symbol in self.demands.conditioners]
        return {*self.named.values(), *self.sources_of(m for m in given if self._time(m) <= time)}


def _index(member: RandomMember) -> int:
    return whole(member.indices[0])


def _members_in(term: Term) -> list[RandomMember]:
    """All that it may depend on. One with an index that runs stands for its whole family."""
    found = t.random_variables(term)
    return [
        member
        for each in dict.fromkeys(found)
        for member in (members_of(each.symbol) if any(i.variable for i in each.indices) else [each])
    ]


def random_symbols(*terms: Term) -> list[t.Symbol]:
    variables = (each for each in subterms(*terms) if isinstance(each, t.Variable))
    return list({each.symbol: None for each in variables if each.symbol.is_random})
