"""The normal form of an expectation, conditional or not.

It is linear, and what is known is taken out. Then come the tower rule, independence and named laws.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Protocol

from verifiedml.derivations.core import outcomes
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.independence import Dependencies, Independence, Seat, moved
from verifiedml.derivations.core.moments import LoweredLaw, moment
from verifiedml.derivations.core.outcomes import RandomInput, conditions, flattened, sources
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    Monomial,
    OutOfReach,
    Place,
    Polynomial,
    Rational,
    total,
)

EXISTENCE = "the existence of each expectation"
INTERCHANGE = "the interchange of derivative and expectation"
TOWER = "the tower rule"


class Domains(Protocol):
    """What is asked of `core.lowering`, which proves each result defined."""

    def power(self, base: Polynomial, exponent: Rational) -> Polynomial: ...
    def running_product(self, name: str, body: Polynomial, weight: Polynomial) -> Polynomial: ...


@dataclass(frozen=True)
class Averaging:
    """E[· | given] over `outcome`, as it is at the outcome `at`.

    Attributes:
        simplifies: whether independence and named laws are used.
        distinct: pairs of places. The result need be right only where they differ.
    """

    outcome: str
    given: tuple[RandomInput, ...] = ()
    at: Place = ("", 0)
    simplifies: bool = True
    distinct: frozenset[frozenset[Place]] = frozenset()


class Expectations:
    def __init__(self, algebra: Algebra, domains: Domains, uses: set[str]) -> None:
        self._algebra, self._domains, self._uses = algebra, domains, uses
        self.dependencies = Dependencies(algebra.indices, uses)
        # Each source with its law, and the name of the assumption.
        self.laws: list[tuple[RandomInput, LoweredLaw, str]] = []
        # The labels of bound variables whose law may vary, so that no atom may hold them.
        self.transient: set[str] = set()
        # If set, a result is not simplified, and this is told the equation that would do so.
        self.on_equation: Callable[[Polynomial], None] | None = None

    def of(self, body: Polynomial, how: Averaging) -> Polynomial:
        self._uses.add(EXISTENCE)
        simplified = self._linear(body, how)
        if self.on_equation and (self.laws or self.dependencies.independent):
            with suppress(OutOfReach):
                plain = self._linear(body, replace(how, simplifies=False))
                self.on_equation(plain - simplified)
                return plain
        return simplified

    def _linear(self, body: Polynomial, how: Averaging) -> Polynomial:
        algebra, terms = self._algebra, []
        for names, fixed, random in flattened(algebra, body, how.outcome):
            known = tuple(power for power in random if self._is_known(power[0], how))
            unknown = tuple(power for power in random if power not in known)
            self._uses.update([TOWER] if known else [])
            outside = algebra.substitute_unchecked(Polynomial({known: 1}), {how.outcome: how.at})
            mean = self._of_monomial(unknown, how) if unknown else ONE
            terms.append(algebra.sum(names, algebra.times(fixed, outside, mean)))
        return total(terms)

    def _is_known(self, atom: Atom, how: Averaging) -> bool:
        return bool(how.given) and self._are_known(sources(atom, how.outcome), how.given)

    def _are_known(self, found: Iterable[RandomInput], given: Sequence[RandomInput]) -> bool:
        return all(self.dependencies.is_known(source, given) for source in found)

    def _of_monomial(self, monomial: Monomial, how: Averaging) -> Polynomial:
        algebra, whole = self._algebra, Polynomial({monomial: 1})
        algebra.spend(len(monomial))
        found = list(dict.fromkeys(s for atom, _ in monomial for s in sources(atom, how.outcome)))
        rules = [self._by_tower]
        if how.simplifies and how.given:
            rules += [self._without_condition]
        elif how.simplifies:
            rules += [self._by_independence, self._by_law, self._by_identical_laws]
        for rule in rules:
            with suppress(outcomes.NotSubstituted):
                if (result := rule(monomial, found, how)) is not None:
                    return result
        others = [name for name in whole.free if algebra.indices.is_outcome(name)]
        if others != [how.outcome] or any(source.label in self.transient for source in found):
            raise OutOfReach("an expectation over a bound variable has no closed form")
        if how.given:
            return outcomes.conditional(algebra, how.outcome, whole, how.given, how.at)
        weighted = algebra.times(outcomes.weight(algebra, how.outcome), whole)
        return algebra.sum([how.outcome], weighted)

    def _by_tower(
        self, monomial: Monomial, found: list[RandomInput], how: Averaging
    ) -> Polynomial | None:
        """If 𝒢 ⊆ ℋ, then E[Y | 𝒢] = E[E[Y | ℋ] | 𝒢].

        It is read from right to left where just one factor is E[· | ℋ] and ℋ knows the others.
        """
        algebra, here = self._algebra, (how.outcome, 0)
        finer = [
            (atom, times)
            for atom, times in monomial
            if atom.kind == "conditional" and self._are_known(how.given, conditions(atom))
        ]
        for atom, times in finer:
            given = conditions(atom)
            if not self._are_known(found, given):
                inner = algebra.indices.like(how.outcome)
                body = algebra.substitute_unchecked(
                    Polynomial({monomial: 1}), {how.outcome: (inner, 0)}
                )
                result = self._linear(body, Averaging(inner, given, here, how.simplifies))
            elif times == 1 and sum(conditions(other) == given for other, _ in finer) == 1:
                (inner,), (body,) = algebra.opened(atom, {})
                others = algebra.monomial_unchecked([*monomial, (atom, -1)])
                result = algebra.times(others, algebra.substitute_unchecked(body, {inner: here}))
            else:
                continue
            self._uses.add(TOWER)
            return self._linear(result, how)
        return None

    def _without_condition(
        self, monomial: Monomial, found: list[RandomInput], how: Averaging
    ) -> Polynomial | None:
        """E[Y | 𝒢] = E Y if Y is independent of 𝒢. Of E[YZ | 𝒢], a Y independent of both leaves."""
        for statement, seats in self.dependencies.seatings([*found, *how.given]):
            blocks = self._blocks(monomial, seats, how)
            given = [seats[each] for each in how.given]
            free = [block for block, own in blocks if self._are_apart(own, given, how)]
            if free:
                self._uses.add(statement.name)
                rest = tuple(power for power in monomial if power not in free[0])
                mean = self._of_monomial(free[0], replace(how, given=()))
                return self._algebra.times(mean, self._linear(Polynomial({rest: 1}), how))
        return None

    def _by_independence(
        self, monomial: Monomial, found: list[RandomInput], how: Averaging
    ) -> Polynomial | None:
        """E[YZ] = E Y·E Z for independent Y and Z. Members of a family may be one, or two."""
        for statement, seats in self.dependencies.seatings(found):
            blocks = self._blocks(monomial, seats, how)
            if len(blocks) > 1:
                result = self._algebra.times(*(self._of_monomial(each, how) for each, _ in blocks))
            elif pair := self._undecided(monomial, seats, how):
                result = self._by_cases(monomial, *pair, how)
            elif (product := self._of_product(monomial, statement, how)) is not None:
                result = product
            else:
                continue
            self._uses.add(statement.name)
            return result
        return None

    def _are_apart(self, first: Iterable[Seat], second: Sequence[Seat], how: Averaging) -> bool:
        def differ(a: Seat, b: Seat) -> bool:
            if a.group != b.group:
                return True
            if a.place is None or b.place is None or a.is_bound or b.is_bound:
                return False
            pair = frozenset((a.place, b.place))
            return pair in how.distinct or not self._algebra.delta(a.place, b.place).terms

        return all(differ(a, b) for a in first for b in second)

    def _blocks(
        self, monomial: Monomial, seats: dict[RandomInput, Seat], how: Averaging
    ) -> list[tuple[Monomial, list[Seat]]]:
        """Its factors in independent parts, each with its seats."""
        blocks: list[tuple[Monomial, list[Seat]]] = []
        for power in monomial:
            own = [seats[source] for source in sources(power[0], how.outcome)]
            linked = [block for block in blocks if not self._are_apart(own, block[1], how)]
            members = {power, *(each for block, _ in linked for each in block)}
            merged = tuple(each for each in monomial if each in members)
            own += [seat for _, others in linked for seat in others]
            blocks = [*(block for block in blocks if block not in linked), (merged, own)]
        return blocks

    def _undecided(
        self, monomial: Monomial, seats: dict[RandomInput, Seat], how: Averaging
    ) -> tuple[Place, Place] | None:
        """Two values of the running index that may or may not be equal."""
        for a, b in combinations(seats.values(), 2) if len(monomial) > 1 else ():
            is_open = not (a.is_bound or b.is_bound or self._are_apart([a], [b], how))
            if a.place and b.place and a.place != b.place and is_open:
                return a.place, b.place
        return None

    def _by_cases(self, monomial: Monomial, i: Place, j: Place, how: Averaging) -> Polynomial:
        algebra, whole, delta = self._algebra, Polynomial({monomial: 1}), self._algebra.delta(i, j)
        settled = algebra.settled(algebra.times(delta, whole))
        if settled == algebra.times(delta, whole):  # Both are rigid.
            same = algebra.times(delta, self._linear(whole, replace(how, simplifies=False)))
        else:
            same = self._linear(settled, how)
        apart = replace(how, distinct=how.distinct | {frozenset((i, j))})
        return same + algebra.times(ONE - delta, self._of_monomial(monomial, apart))

    def _of_product(
        self, monomial: Monomial, statement: Independence, how: Averaging
    ) -> Polynomial | None:
        """E Πₖ Yₖ = Πₖ E Yₖ, where Yₖ is a function of group k. Mostly it is written exp Σₖ."""
        if not statement.running:
            return None
        algebra, factors, k = self._algebra, [], ""
        for atom, times in monomial:
            is_product = atom.kind == "product" and times == 1
            if atom.kind != "exp" and not is_product:
                return None
            if is_product:
                names, (body,) = algebra.opened(atom, {})
            else:
                names, body = _as_one_sum(algebra, atom.parts[0].scaled(times), how.outcome)
            inside = (each for part in body.atoms for each in sources(part, how.outcome))
            running = {name for each in inside for name, _ in each.places}.intersection(names)
            if len(running) != 1:
                return None
            [own] = running
            k = k or algebra.indices.like(own)
            if algebra.indices.spans[k] != algebra.indices.spans[own]:
                return None
            body = algebra.sum([name for name in names if name != own], body)
            body = algebra.substitute_unchecked(body, {own: (k, 0)})
            factors.append(body if is_product else algebra.exp(body))
        factor = algebra.times(*factors)
        found = [source for atom in factor.atoms for source in sources(atom, how.outcome)]
        for instance, seats in self.dependencies.seatings(found):
            indices = {seat.place for seat in seats.values()}
            if instance == statement and [index and index[0] for index in indices] == [k]:
                return self._domains.running_product(k, self._linear(factor, how), ONE)
        return None

    def _by_law(
        self, monomial: Monomial, found: list[RandomInput], how: Averaging
    ) -> Polynomial | None:
        for pattern, law, name in self.laws if len(found) == 1 and not found[0].is_bound else ():
            if (values := self.dependencies.match(pattern, found[0])) is not None:
                own = law.at(self._algebra, values)
                result = moment(self._algebra, own, monomial, how.outcome, self._reciprocal)
                if result is not None:
                    self._uses.update((name, f"the moments of a {law.name} law"))
                    return result
        return None

    def _reciprocal(self, base: Polynomial) -> Polynomial:
        return self._domains.power(base, -1)

    def _by_identical_laws(
        self, monomial: Monomial, found: list[RandomInput], how: Averaging
    ) -> Polynomial | None:
        """A function of one of several groups with the same law has its mean at the first."""
        algebra = self._algebra
        for statement, seats in self.dependencies.seatings(found):
            is_one_group = len({(seat.group, seat.place) for seat in seats.values()}) == 1
            if not (statement.is_identical and is_one_group) or any(
                seat.position is None or seat.is_bound for seat in seats.values()
            ):
                continue
            running = statement.running
            start = {running: algebra.indices.spans[running][0]} if running else {}
            first = [moved(each, start) for each in statement.groups[0]]
            twins = {source: first[seat.position or 0] for source, seat in seats.items()}
            if all(source == twin for source, twin in twins.items()):
                continue

            def at_first(entry: Atom, twins: dict[RandomInput, RandomInput] = twins) -> Polynomial:
                label, places = twins[next(sources(entry, how.outcome))]
                return algebra.variable((label,), [entry.indices[0], *places, *entry.indices[-2:]])

            self._uses.add(statement.name)
            body = outcomes.substituted(algebra, Polynomial({monomial: 1}), how.outcome, at_first)
            return self._linear(body, replace(how, simplifies=False))
        return None


def _as_one_sum(algebra: Algebra, term: Polynomial, outcome: str) -> tuple[list[str], Polynomial]:
    """A monomial as a sum over the indices of its random sum, or over none."""
    parts = list(flattened(algebra, term, outcome))
    if len(parts) != 1:
        return [], term
    [(names, fixed, random)] = parts
    return names, algebra.times(fixed, Polynomial({random: 1}))
