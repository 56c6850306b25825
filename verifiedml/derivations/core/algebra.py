"""The normal form: expanded products, merged exponentials, and sums with nameless indices.

Each operation keeps the value and the invariant of `polynomials`. Those whose name ends in
`_unchecked` are partial: their caller must know that the result is defined.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, groupby, islice, permutations, product

from verifiedml.derivations import operators
from verifiedml.derivations.core.indices import NO_END, Indices
from verifiedml.derivations.core.polynomials import (
    MATRIX_KINDS,
    ONE,
    ZERO,
    Atom,
    Monomial,
    OutOfReach,
    Place,
    Polynomial,
    Rational,
    constant,
    lone,
    shifted,
    total,
)

# About a second.
MAX_WORK = 120_000
MAX_POWER = 40
_MAX_KEY_LENGTH = 20_000
# Each level of binders within a call's arguments is renamed whenever the call is rebuilt.
_NESTED_CALL_WORK = 8
_MAX_NAMINGS = 24


class Algebra:
    def __init__(self) -> None:
        self.indices = Indices()
        # The labels of the symbols that are symmetric in their last two indices.
        self.symmetric: set[tuple[str, ...]] = set()
        # The labels of the functions whose values are positive.
        self.positive: set[tuple[str, ...]] = set()
        # Those of the random symbols, whose first index is the outcome.
        self.random: set[tuple[str, ...]] = set()
        self.work = 0
        self._atoms: dict[str, Atom] = {}
        self._variables: dict[tuple[object, ...], Polynomial] = {}
        self._sums: dict[tuple[tuple[str, ...], Monomial], Polynomial] = {}
        self._rebuilt_atoms: dict[tuple[Atom, tuple[tuple[str, Place], ...]], Polynomial] = {}

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise OutOfReach("the work limit was reached")

    def times(self, *factors: Polynomial) -> Polynomial:
        result = factors[0] if factors else ONE
        for factor in factors[1:]:
            self.spend(len(result.terms) * len(factor.terms))
            pairs = product(result.terms.items(), factor.terms.items())
            result = total([self.monomial_unchecked(a + b, c * d) for (a, c), (b, d) in pairs])
        return result

    def monomial_unchecked(
        self, powers: Iterable[tuple[Atom, Rational]], coefficient: Rational = 1
    ) -> Polynomial:
        """The product, by δⁿ = δ for what is 0 or 1, |a|² = a², and expanding whole powers."""
        exponents: dict[Atom, Rational] = {}
        for atom, exponent in powers:
            exponents[atom] = exponents.get(atom, 0) + exponent
        kept, expanded = [], []
        for atom, exponent in sorted(exponents.items(), key=lambda power: power[0].key):
            if atom.kind in ("delta", "step") and exponent:
                exponent = 1
            elif atom.kind == "abs" and not -2 < exponent < 2:
                whole = 2 * int(exponent / 2)
                expanded.append(self.power_unchecked(atom.parts[0], whole))
                exponent -= whole
            elif atom.kind == "group" and (exponent >= 1 or not atom.parts[0].atoms):
                whole = math.floor(exponent)
                expanded += [self.power_unchecked(atom.parts[0], whole)] if whole else []
                exponent -= whole
            if exponent:
                kept.append((atom, int(exponent) if exponent.denominator == 1 else exponent))
        result = Polynomial({tuple(kept): coefficient})
        return self.times(result, *expanded) if expanded else result

    def power_unchecked(self, base: Polynomial, exponent: Rational) -> Polynomial:
        if base.lone_atom and base.lone_atom.kind == "exp":
            return self.monomial_unchecked([(base.lone_atom, exponent)])
        if not -MAX_POWER <= exponent <= MAX_POWER:
            raise OutOfReach("an exponent is too large")
        if exponent.denominator == 1 and exponent >= 0:
            return self.times(*[base] * int(exponent))
        if not base.terms and exponent > 0:
            return ZERO
        if len(base.terms) == 1:
            ((monomial, factor),) = base.terms.items()
            if exponent.denominator == 1:
                powers = [(atom, power * exponent) for atom, power in monomial]
                return self.monomial_unchecked(powers, Fraction(factor) ** int(exponent))
            if base.lone_atom or base == ONE:
                return self.monomial_unchecked((atom, exponent) for atom in base.atoms)
        return self.monomial_unchecked([(self._atom("group", parts=[base]), exponent)])

    def exp(self, argument: Polynomial) -> Polynomial:
        """exp Σ c·u = Π (exp u)ᶜ, where exp log v = v."""
        factors = []
        for monomial, factor in argument.terms.items():
            part = Polynomial({monomial: 1})
            if part.lone_atom and part.lone_atom.kind == "log":
                factors.append(self.power_unchecked(part.lone_atom.parts[0], factor))
            else:
                factors.append(self.monomial_unchecked([(self._atom("exp", parts=[part]), factor)]))
        return self.times(*factors)

    def whole_power(self, base: Polynomial, low: Place, high: Place) -> Polynomial:
        """base to the power high − low, if the ranges show that this is not negative."""
        least = self.indices.gap(low, high)
        if not 0 <= least <= MAX_POWER:
            raise OutOfReach("an exponent may be negative, or is too large")
        if low[0] == high[0] or base == ONE:
            return self.power_unchecked(base, int(least))
        places = (low[0], 0), shifted(high, -low[1] - int(least))
        rest = lone(self._atom("power", (), places, [base]))
        return self.times(self.power_unchecked(base, int(least)), rest)

    def apply_unchecked(self, kind: str, argument: Polynomial) -> Polynomial:
        """The step function, or a scalar function of `operators`."""
        if kind == "exp":
            return self.exp(argument)

        def atom(part: Polynomial) -> Polynomial:
            return lone(self._atom(kind, parts=[part]))

        if kind == "step":
            return atom(argument) if argument.value is None else constant(int(argument.value > 0))
        return operators.functions()[kind].simplify(argument, atom)

    def variable(self, label: tuple[str, ...], places: Sequence[Place]) -> Polynomial:
        if label in self.symmetric:
            places = [*places[:-2], *sorted(places[-2:])]
        if (key := (label, *places)) not in self._variables:
            self._variables[key] = lone(self._atom("var", label, places))
        return self._variables[key]

    def index(self, place: Place) -> Polynomial:
        name, offset = place
        if self.indices.is_continuous(name):
            raise OutOfReach("the points of an integral cannot be counted")
        return constant(offset) + (lone(self._atom("index", (), [(name, 0)])) if name else ZERO)

    def delta(self, first: Place, second: Place) -> Polynomial:
        """On a continuum it is 0 by definition, since one point has no share in an integral."""
        low, high = sorted([first, second])
        if self.indices.is_continuous(low[0]) or self.indices.is_continuous(high[0]):
            return ZERO
        if low == high:
            return ONE
        if any(self.indices.at_most(shifted(a, 1), b) for a, b in [(low, high), (high, low)]):
            return ZERO
        return lone(self._atom("delta", (), [shifted(low, -high[1]), shifted(high, -high[1])]))

    def sum(self, names: Sequence[str], body: Polynomial) -> Polynomial:
        """The sum over these generic variables."""
        if len(set(names) & self.indices.generic) != len(names):
            raise OutOfReach("only distinct generic variables can be summed")
        self._require_ends(names)
        sums = []
        for monomial, factor in body.terms.items():
            key = tuple(names), monomial
            if key not in self._sums:
                self._sums[key] = self._sum_monomial(*key)
            sums.append(self._sums[key].scaled(factor))
        return total(sums)

    def bind_unchecked(
        self,
        kind: str,
        names: Sequence[str],
        parts: Sequence[Polynomial],
        label: tuple[str, ...] = (),
        places: Sequence[Place] = (),
    ) -> Polynomial:
        """An atom that binds `names`, which are renamed after their depth, order and range."""
        self._require_ends(() if kind == "series" else names)
        height = 1 + max((atom.height for part in parts for atom in part.atoms), default=0)
        bound = [f"#{height}.{at}{self.indices.spans[name]}" for at, name in enumerate(names)]
        for name, old in zip(bound, names, strict=True):
            if any(name in part.free for part in parts):
                raise OutOfReach("a bound index would be captured")
            self.indices.new(self.indices.spans[old], generic=True, name=name)
        renaming = {old: (name, 0) for old, name in zip(names, bound, strict=True)}
        parts = [self.substitute_unchecked(part, renaming) for part in parts]
        if kind == "call":
            self.spend(_NESTED_CALL_WORK * (height - 1))
            label, places = _with_sorted_partials(label, places)
        if label == ("symmetric",):
            places = sorted(places)
        return lone(self._atom(kind, label, places, parts, bound))

    def _require_ends(self, names: Sequence[str]) -> None:
        if any(self.indices.spans[name][1][0] == NO_END[0] for name in names):
            raise OutOfReach("a range has no end")

    def opened(self, atom: Atom, values: Mapping[str, Place]) -> tuple[list[str], list[Polynomial]]:
        """The atom's parts at `values`, with new generic variables for the bound ones."""
        names = [self.indices.like(name) for name in atom.bound]
        values = {**values, **{old: (new, 0) for old, new in zip(atom.bound, names, strict=True)}}
        return names, [self.substitute_unchecked(part, values) for part in atom.parts]

    def substitute_unchecked(self, body: Polynomial, values: Mapping[str, Place]) -> Polynomial:
        if body.free.isdisjoint(values):
            return body
        self.spend(len(body.atoms))
        new = {}
        for atom in body.atoms:
            if changes := tuple((name, values[name]) for name in sorted(atom.free & values.keys())):
                if (atom, changes) not in self._rebuilt_atoms:
                    self._rebuilt_atoms[atom, changes] = self._rebuilt(atom, dict(changes))
                new[atom] = self._rebuilt_atoms[atom, changes]
        terms = []
        for monomial, factor in body.terms.items():
            # Most atoms stay atoms, and need no multiplying out.
            atoms = [(new[a].lone_atom if a in new else a, e) for a, e in monomial]
            kept = self.monomial_unchecked([(a, e) for a, e in atoms if a], factor)
            others = (power for power, (a, _) in zip(monomial, atoms, strict=True) if not a)
            terms.append(self.times(kept, *(self.power_unchecked(new[a], e) for a, e in others)))
        return total(terms)

    def settled(self, body: Polynomial) -> Polynomial:
        """The same value, with j replaced by i in each term that has the factor δᵢⱼ."""
        terms = []
        for monomial, factor in body.terms.items():
            term = Polynomial({monomial: factor})
            for atom, _ in monomial:
                if atom.kind == "delta" and (values := self._solved(atom, self.indices.generic)):
                    term = self.times(lone(atom), self.substitute_unchecked(term, values))
            terms.append(term)
        return total(terms)

    def rigidly_settled(self, body: Polynomial) -> Polynomial:
        """As `settled`, for the first δ of each term, whose indices may be rigid."""
        terms = []
        for monomial, factor in body.terms.items():
            delta = next((atom for atom, _ in monomial if atom.kind == "delta"), None)
            term = self._with_equal_indices(delta, monomial) if delta else Polynomial({monomial: 1})
            terms.append(term.scaled(factor))
        return total(terms)

    def _with_equal_indices(self, delta: Atom, monomial: Monomial) -> Polynomial:
        """What is assumed at j may fail at i, so only factors that are always defined change."""
        other, (name, offset) = delta.indices
        values = {name: shifted(other, -offset)}
        span = self.indices.spans.get(name)
        if span is None or not self.indices.within(values[name], span):
            return Polynomial({monomial: 1})
        entire = tuple(power for power in monomial if _is_entire(*power))
        rest = tuple(power for power in monomial if power not in entire)
        changed = self.substitute_unchecked(Polynomial({entire: 1}), values)
        return self.times(Polynomial({rest: 1}), changed)

    def _solved(self, delta: Atom, names: Iterable[str]) -> dict[str, Place] | None:
        """The value, within its range, at which one of `names` makes the δ equal to 1."""
        for (name, offset), other in (delta.indices[::-1], delta.indices):
            values = {name: shifted(other, -offset)}
            if name in names and self.indices.may_set(values):
                return values
        return None

    def _rebuilt(self, atom: Atom, values: Mapping[str, Place]) -> Polynomial:
        places = [shifted(values.get(name, (name, 0)), offset) for name, offset in atom.indices]
        if atom.kind == "var":
            return self.variable(atom.label, places)
        is_entry = atom.kind == "inverse" or atom.kind in MATRIX_KINDS
        if is_entry and all(part.free.isdisjoint(values) for part in atom.parts):
            # Another entry of the same matrix, which need not be put into normal form again.
            places = sorted(places) if atom.label == ("symmetric",) else places
            return lone(self._atom(atom.kind, atom.label, places, atom.parts, atom.bound))
        names, parts = self.opened(atom, values) if atom.parts else ([], [])
        return self.rebuilt_unchecked(atom, places, names, parts)

    def mapped_unchecked(
        self, whole: Polynomial, value: Callable[[Atom], Polynomial]
    ) -> Polynomial:
        """With `value` in place of each atom."""
        new = {atom: value(atom) for atom in whole.atoms}
        products = (
            self.times(*(self.power_unchecked(new[a], n) for a, n in monomial)).scaled(factor)
            for monomial, factor in whole.terms.items()
        )
        return total(list(products))

    def rebuilt_unchecked(
        self, atom: Atom, places: Sequence[Place], names: list[str], parts: list[Polynomial]
    ) -> Polynomial:
        """An atom of the same kind and label, with these indices, bound names and parts."""
        match atom.kind:
            case "weight" | "conditional":
                return self.bind_unchecked(atom.kind, names, parts, atom.label, places)
            case "var":
                return self.variable(atom.label, places)
            case "index":
                return self.index(*places)
            case "delta":
                return self.delta(*places)
            case "group":
                return parts[0]
            case "sum":
                return self.sum(names, *parts)
            case "power":
                return self.whole_power(parts[0], *places)
            case "series" | "product" | "max" | "call" | "inverse":
                return self.bind_unchecked(atom.kind, names, parts, atom.label, places)
            case kind if kind in MATRIX_KINDS:
                return self.bind_unchecked(kind, names, parts, atom.label, places)
            case function:  # raises unless it is known
                return self.apply_unchecked(function, *parts)

    def _sum_monomial(self, names: tuple[str, ...], monomial: Monomial) -> Polynomial:
        self.spend(1 + len(monomial))
        whole = Polynomial({monomial: 1})
        for atom, exponent in monomial:
            if atom.kind == "delta" and (values := self._solved(atom, names)):
                rest = [name for name in names if name not in values]
                return self.sum(rest, self.substitute_unchecked(whole, values))
            if (
                atom.kind == "sum"
                and exponent >= 1
                and exponent.denominator == 1
                and atom.free & set(names)
            ):
                inner, (body,) = self.opened(atom, {})
                others = self.monomial_unchecked([*monomial, (atom, -1)])
                return self.sum([*names, *inner], self.times(others, body))

        # A sum splits into a product wherever its indices share no factor.
        groups = [{name} for name in names]
        for atom, _ in monomial:
            linked = [group for group in groups if group & atom.free]
            if linked:
                groups = [g for g in groups if g not in linked] + [set().union(*linked)]
        factors = [Polynomial({tuple(p for p in monomial if p[0].free.isdisjoint(names)): 1})]
        for group in groups:
            powers = tuple(power for power in monomial if power[0].free & group)
            factors.append(self._connected_sum([name for name in names if name in group], powers))
        return self.times(*factors)

    def _connected_sum(self, names: list[str], monomial: Monomial) -> Polynomial:
        """A sum that does not split into a product."""
        if not monomial:
            low, high = self.indices.spans[names[0]]
            if self.indices.is_continuous(names[0]):
                is_unit = high[0] == self.indices.continua.get("unit")
                return ONE if is_unit else self.bind_unchecked("sum", names, [ONE])
            return self.index(high) - self.index(low) + ONE
        is_weight = [(atom.kind, times) for atom, times in monomial] == [("weight", 1)]
        if is_weight and self.indices.is_outcome(names[0]):
            return ONE
        whole = Polynomial({monomial: 1})
        for name in names:
            if values := self.indices.listed(name):
                terms = [self.substitute_unchecked(whole, {name: value}) for value in values]
                return self.sum([other for other in names if other != name], total(terms))
        # Indices are summed first if that cancels a divisor, as in a softmax or a conditional.
        divisors = [atom for atom, exponent in monomial if atom.kind == "sum" and exponent < 0]
        counts = sorted({1, *(len(atom.bound) for atom in divisors)}) if divisors else []
        for first in (c for n in counts if n < len(names) for c in combinations(names, n)):
            powers = tuple(p for p in monomial if not p[0].free.isdisjoint(first))
            if len(first) > 1 and any(atom in divisors for atom, _ in powers):
                continue
            inner = self.sum(first, Polynomial({powers: 1}))
            if inner.lone_atom in divisors:
                others = Polynomial({tuple(p for p in monomial if p not in powers): 1})
                return self.sum([n for n in names if n not in first], self.times(others, inner))

        def role(name: str) -> str:
            """What the index does, whatever the indices are called."""
            uses = [(a.kind, a.label, str(e), len(a.free)) for a, e in monomial if name in a.free]
            return f"{self.indices.spans[name]}{sorted(uses)}"

        # Any order of the indices gives the same sum; the least key makes equal sums one atom.
        rank = _refined({name: role(name) for name in names}, monomial, self.symmetric).__getitem__
        ties = [permutations(group) for _, group in groupby(sorted(names, key=rank), rank)]
        orders = islice(product(*(islice(tie, _MAX_NAMINGS) for tie in ties)), _MAX_NAMINGS)
        sums = (self.bind_unchecked("sum", [n for tie in o for n in tie], [whole]) for o in orders)
        return min(sums, key=lambda named: named.key)

    def _atom(
        self,
        kind: str,
        label: tuple[str, ...] = (),
        places: Sequence[Place] = (),
        parts: Sequence[Polynomial] = (),
        bound: Sequence[str] = (),
    ) -> Atom:
        key = f"{kind}{label}{list(places)}{list(bound)}({';'.join(part.key for part in parts)})"
        if key not in self._atoms:
            if len(key) > _MAX_KEY_LENGTH:
                raise OutOfReach("a term is too large")
            inner = frozenset().union(*(part.free for part in parts)).difference(bound)
            free = inner.union(name for name, _ in places if name)
            height = bool(bound) + max((a.height for part in parts for a in part.atoms), default=0)
            fields = tuple(places), tuple(bound), tuple(parts), key, free, height
            self._atoms[key] = Atom(kind, label, *fields)
        return self._atoms[key]


def _is_entire(atom: Atom, exponent: Rational) -> bool:
    """Whether the power is defined whatever values the symbols have."""
    is_natural = exponent > 0 and exponent.denominator == 1
    return (atom.kind == "exp" or (is_natural and atom.kind in ("var", "call", "sum"))) and all(
        _is_entire(*power) for part in atom.parts for monomial in part.terms for power in monomial
    )


def _with_sorted_partials(
    label: tuple[str, ...], places: Sequence[Place]
) -> tuple[tuple[str, ...], list[Place]]:
    """Mixed derivatives of a smooth function commute."""
    own, partials = list(places), []
    for mark in reversed(label[1:]):
        width = 2 if mark.endswith("×") else 1
        own, entry = own[:-width], own[-width:]
        partials.append((mark, entry))
    partials.sort()
    marks = [mark for mark, _ in partials]
    return (label[0], *marks), own + [place for _, entry in partials for place in entry]


def _refined(
    roles: dict[str, str], monomial: Monomial, symmetric: set[tuple[str, ...]]
) -> dict[str, str]:
    """Tells indices of one role apart by their neighbours, as along a long product of matrices."""

    def description(name: str) -> str:
        uses = []
        for atom in (atom for atom, _ in monomial if name in atom.free):
            places = ["*" if at == name else roles.get(at, at) for at, _ in atom.indices]
            if atom.kind == "delta" or atom.label in (("symmetric",), *symmetric):
                places[-2:] = sorted(places[-2:])
            inside = [part.key for part in atom.parts if part.free.isdisjoint(roles)]
            uses.append((atom.kind, atom.label, places, inside))
        return f"{roles[name]}{sorted(uses)}"

    count = 0
    while len(roles) > 2 and count < (count := len(set(roles.values()))) < len(roles):
        described = {name: description(name) for name in roles}
        order = sorted(set(described.values()))
        roles = {name: f"{order.index(text):03}" for name, text in described.items()}
    return roles
