"""Instances of the laws, from those that a goal surely needs to those that it may."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice, permutations, product

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, Atom, OutOfReach, Polynomial
from verifiedml.derivations.core.universals import UniversalLaw, UniversalRules
from verifiedml.derivations.tactics.instances import instances
from verifiedml.derivations.tactics.points.survey import Site, Survey, Surveyor
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import atoms_of, places_in
from verifiedml.derivations.terms import At, Term, Variable

_MAX_POINTS = 7
_MAX_INSTANCES = 40
_MAX_MEMBERS = 4
# For naming bound indices, which the algebra does not count.
_INSTANCE_WORK, _SUM_WORK = 150, 40


@dataclass
class _Pattern:
    """What a law speaks of.

    Attributes:
        slots: for each of its symbols, the row and the labels of the calls that take it.
        fixed: the other arguments of calls, where they depend on no symbol or index of the law.
        moves: whether it has calls at its symbols, and also at points that are made from those.
    """

    slots: list[tuple[str, set[tuple[str, ...]]]]
    fixed: list[Site]
    atoms: list[Atom]
    has_root: bool
    has_calls: bool
    moves: bool

    def doubt(self, goals: Sequence[Polynomial]) -> int:
        """Counts as so many missing calls. Roots are costly, and without calls any points fit."""
        is_idle = not self.has_calls and set(atoms_of(goals)).isdisjoint(self.atoms)
        is_costly = self.has_root and not any(map(_has_root, goals))
        return 2 * (is_idle + is_costly + self.moves)


class Instantiation:
    def __init__(self, prover: Prover, rules: UniversalRules) -> None:
        self._prover, self._rules = prover, rules
        self._kernel, self._algebra = prover.kernel, prover.algebra
        self.surveyor = Surveyor(prover)
        self._patterns: dict[UniversalLaw, _Pattern | None] = {}
        self._instances: dict[tuple[UniversalLaw, tuple[Site, ...]], list[Theorem]] = {}
        self._equations: dict[tuple[Polynomial, int], Theorem | None] = {}
        self._compared: set[object] = set()

    def patterns(self) -> dict[UniversalLaw, _Pattern]:
        for law in self._rules.laws:
            if law not in self._patterns:
                self._patterns[law] = None
                with self._attempt():
                    self._patterns[law] = self._pattern(law)
        return {law: pattern for law, pattern in self._patterns.items() if pattern}

    def _pattern(self, law: UniversalLaw) -> _Pattern:
        points, sides = self._rules.pattern(law)
        sites = [self.surveyor.site(*point) for point in points]
        whole, own = self.surveyor(sides), {site.entry.atoms[0].label for site in sites}

        indices = {name for _, (name, _) in law.scope}
        others = [site for site in whole.labels if site not in sites]
        moving = [
            site
            for site in others
            if any(atom.label in own for atom in site.entry.all_atoms(under_binders=True))
        ]
        slots = [(site.row, whole.labels.get(site, set())) for site in sites]
        return _Pattern(
            slots,
            fixed=[s for s in others if s not in moving and s.entry.free.isdisjoint(indices)],
            atoms=atoms_of(sides),
            has_root=any(map(_has_root, sides)),
            has_calls=bool(whole.calls),
            moves=bool(moving) and any(need for _, need in slots),
        )

    def _attempt(self) -> suppress:
        self._algebra.spend(0)  # raises if an earlier one ended at the work limit
        return suppress(OutOfReach)

    def points(self, survey: Survey) -> list[Site]:
        """The arguments of calls, then the values of projections and the plain vectors."""
        fixed = [site for pattern in self.patterns().values() for site in pattern.fixed]
        plain = [] if survey.vectors else self._symbols
        nearest = [v for v in survey.vectors if len(v.entry.atoms[0].label) == 1]
        return list(dict.fromkeys([*survey.labels, *self._arguments, *fixed, *nearest, *plain]))[
            :_MAX_POINTS
        ]

    @cached_property
    def _arguments(self) -> list[Site]:
        """Those of the step's defined functions, if a law may be about one. No call shows them."""
        is_needed = any(
            p.has_calls and not any(n for _, n in p.slots) for p in self.patterns().values()
        )
        return (
            [self.surveyor.site(*each) for each in self._prover.points(_argument)]
            if is_needed
            else []
        )

    @cached_property
    def _symbols(self) -> list[Site]:
        """The step's own, for where sums are so short that they are written out."""
        slots = [slot for pattern in self.patterns().values() for slot in pattern.slots]
        rows = {row for row, need in slots if not need}
        sites = (self.surveyor.site(*each) for each in self._prover.points(_symbol))
        return [site for site in sites if site.row in rows] if rows else []

    def adopt_equations(self, survey: Survey) -> None:
        """Adds the equations and the laws on matrices to the facts, where they bear on a call."""
        for law, pattern in self.patterns().items():
            if law.statement.claim.operator in "=⪰≻":
                # Conditions leave few points, so those may bring in a call.
                allowed = 2 if law.statement.conditions else 0
                for sites, missing in self._choices(pattern, survey):
                    is_argument = len(sites) == 1 or sites[0] in survey.labels
                    if missing <= allowed and is_argument and (law, sites) not in self._instances:
                        for theorem in self._instance(law, sites):
                            self._rules.adopt(theorem)

    def adopt_congruences(self, survey: Survey) -> None:
        """Adds to the facts that calls are equal where their arguments are."""
        for first, second in combinations(survey.calls, 2):
            is_alike = (first.label, first.indices) == (second.label, second.indices)
            if is_alike and (first, second) not in self._compared:
                self._compared.add((first, second))
                names, parts = self._algebra.opened(first)
                others, rivals = self._algebra.opened(second)
                places = {old: (new, 0) for old, new in zip(others, names, strict=True)}
                gaps = [a - self._algebra.at(b, places) for a, b in zip(parts, rivals, strict=True)]
                equal = [self._follows(gap, "=") for gap in gaps]
                if all(equal):
                    found = self._rules.congruence(first, second, names, list(filter(None, equal)))
                    self._rules.adopt(found)

    def inequalities(
        self,
        survey: Survey,
        goals: Sequence[Polynomial],
        *,
        missing: int,
        single_points: bool = False,
    ) -> list[Theorem]:
        """The instances that bring in at most that many calls which the survey lacks."""
        choices = [
            (count + doubt, law, sites)
            for law, pattern in self.patterns().items()
            if law.statement.claim.operator not in "=⪰≻"
            and (doubt := pattern.doubt(goals)) <= missing
            if not (single_points and (doubt or len(pattern.slots) > 1))
            for sites, count in self._choices(pattern, survey)
        ]
        likely = sorted((each for each in choices if each[0] <= missing), key=lambda each: each[0])
        places = [*places_in(goals), *((name, 0) for name in survey.running)]
        members = (
            member
            for _, law, sites in likely
            for theorem in self._instance(law, sites)
            for member in self._members(theorem, sites, places)
        )
        return list(islice(members, _MAX_INSTANCES))

    def _choices(self, pattern: _Pattern, survey: Survey) -> Iterator[tuple[tuple[Site, ...], int]]:
        points, slots = self.points(survey), pattern.slots
        for sites in permutations(points, len(slots)):
            if all(site.row == row for site, (row, _) in zip(sites, slots, strict=True)):
                pairs = zip(sites, slots, strict=True)
                yield sites, sum(len(need - survey.labels.get(s, set())) for s, (_, need) in pairs)

    def _instance(self, law: UniversalLaw, sites: tuple[Site, ...]) -> list[Theorem]:
        if (law, sites) not in self._instances:
            self._instances[law, sites] = []
            self._algebra.spend(_INSTANCE_WORK)
            with self._attempt():
                self._instances[law, sites] = self._rules.instance(law, sites, self._follows)
        return self._instances[law, sites]

    def _follows(self, goal: Polynomial, order: str) -> Theorem | None:
        """A cheap proof, since most conditions that are tried are false."""
        if theorem := self._kernel.by_signs(goal, order, []):
            return theorem
        if order != "=":
            return self._prover.prove(goal, order, quickly=True)
        # At the usual row, the facts need no new instances, and the answer can be remembered.
        rows, algebra = self.surveyor.rows, self._algebra
        usual = {
            name: rows[algebra.span(name)]
            for name in algebra.generic(goal)
            if algebra.span(name) in rows and rows[algebra.span(name)] not in goal.free
        }
        if len(set(usual.values())) < len(usual):
            usual = {}
        key = (
            algebra.at(goal, {old: (new, 0) for old, new in usual.items()}),
            len(self._kernel.facts),
        )
        if key not in self._equations:
            self._equations[key] = self._from_equations(key[0])
        found = self._equations[key]
        return found and self._kernel.instance(found, {new: (old, 0) for old, new in usual.items()})

    def _from_equations(self, goal: Polynomial) -> Theorem | None:
        equations = [fact for fact in self._kernel.facts if fact.order == "="]
        near = instances(self._kernel, equations, [goal])
        spoken_of = {atom for each in near for atom in each.polynomial.all_atoms()}
        if not spoken_of.issuperset(goal.atoms):
            return None
        answer = self._kernel.by_signs(goal, "=", near) or self._kernel.by_arithmetic(
            goal, "=", near
        )
        return answer if isinstance(answer, Theorem) else None

    def _members(
        self, theorem: Theorem, sites: tuple[Site, ...], places: Sequence[tuple[str, int]]
    ) -> Iterator[Theorem]:
        """With its own indices, of a family or an entry, set to those that the goal has."""
        algebra = self._algebra
        names = sorted(
            algebra.generic(theorem.polynomial).difference(*(s.entry.free for s in sites))
        )
        options = [
            [p for p in dict.fromkeys(places) if p[0] and algebra.may_set({name: p})]
            or [p for p in dict.fromkeys(places) if algebra.may_set({name: p})]
            for name in names
        ]
        for choice in islice(product(*options), _MAX_MEMBERS):
            yield self._kernel.instance(theorem, dict(zip(names, choice, strict=True)))

    def summed(self, theorem: Theorem, survey: Survey) -> list[Theorem]:
        """Over the indices of the sums that it came from, with each weight that they have."""
        found = [theorem]
        for name, weights in survey.running.items():
            if name in theorem.polynomial.free and theorem.order != "≠":
                self._algebra.spend(_SUM_WORK * len(theorem.polynomial.terms))
                signs = [self._prover.prove(w, "≥", quickly=True) for w in {ONE: None} | weights]
                products = [
                    self._kernel.multiple(each, sign.polynomial)
                    if each.order == "="
                    else self._kernel.product(sign, each)
                    for sign in filter(None, signs)
                    for each in found
                ]
                found = [self._kernel.summed(each, [name]) for each in products]
        return found


def _argument(part: Term) -> Term | None:
    return part.value if isinstance(part, At) else None


def _symbol(part: Term) -> Term | None:
    return part if isinstance(part, Variable) else None


def _has_root(polynomial: Polynomial) -> bool:
    """The absolute value of a call is none: it is how a function is said to be bounded."""

    def is_length(atom: Atom) -> bool:
        return atom.kind == "abs" and all(part.kind != "call" for part in atom.parts[0].atoms)

    powers = (power for monomial in polynomial.terms for power in monomial)
    return any(is_length(atom) or times.denominator == 2 for atom, times in powers)
