"""Lemmas about sums and products along a sequence, and the inductions that are worth trying."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.induction import Sequent, free_variables, index_bounds, parts
from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, Atom, OutOfReach, Polynomial
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.tactics.instances import instances, shifts, statements
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone, atoms_of, unfoldings, without

_MAX_DEGREE = 8
_MAX_SHIFTS = 2

# A variable, its first value, and whether it counts up (1) or down (−1).
Induction: TypeAlias = tuple[t.IndexVariable, t.Index, int]


def bounds_on_products(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Whether each product is positive and whether it is at most 1, as its factors show."""
    kernel, algebra = prover.kernel, prover.algebra

    def plainly(term: Polynomial, *orders: str) -> Theorem | None:
        known = instances(kernel, kernel.facts, [term])
        answers = (kernel.by_arithmetic(term, order, known) for order in orders)
        return next((each for each in answers if isinstance(each, Theorem)), None)

    def bounds(atom: Atom) -> Iterator[Theorem]:
        if atom.kind == "product":
            (name,), (factor,) = algebra.opened(atom)
            signs = plainly(factor, "≥", "≠"), plainly(ONE - algebra.times(factor, factor), "≥")
            yield from (kernel.multiplied(atom, name, sign) for sign in signs if sign)
        # A product of positive factors is exp Σ log.
        elif (inner := atom.parts[0].lone_atom) and inner.kind == "sum":
            name, term = next(unfoldings(algebra, inner))
            if any(a.kind == "log" for a in term.atoms) and (sign := plainly(-term, ">", "≥")):
                yield kernel.summed(sign, [name])

    found = []
    for atom in atoms_of(goals):
        if atom.kind in ("product", "exp"):
            key = atom, len(kernel.facts)
            if key not in prover.known_bounds:
                prover.known_bounds[key] = list(bounds(atom))
            found += prover.known_bounds[key]
    return found


def summed_assumptions(prover: Prover, goal: Polynomial) -> Iterator[list[Theorem]]:
    """The assumptions, summed over the range of a sum of the goal, and then telescoped."""
    kernel, algebra = prover.kernel, prover.algebra
    sums = [atom for atom in goal.atoms if atom.kind == "sum"]
    lemmas: dict[Polynomial, Theorem] = {}
    for atom in sums:
        for name, term in unfoldings(algebra, atom):
            running = {each for each in atoms_of([term]) if name in each.free}
            for fact in instances(kernel, kernel.facts, [term], links=1):
                if fact.order != "≠" and not running.isdisjoint(fact.polynomial.all_atoms()):
                    summed = kernel.summed(fact, [name])
                    lemmas[summed.polynomial] = summed
    if lemmas:
        yield [*lemmas.values(), *shifts(kernel, [goal, *lemmas])]


def shifted_series(prover: Prover, goal: Polynomial) -> list[Theorem]:
    """Each of several series with its first term taken apart, and so on for a few terms."""
    lemmas: dict[Atom, Theorem] = {}
    for _ in range(_MAX_SHIFTS if sum(a.kind == "series" for a in goal.atoms) > 1 else 0):
        for atom in atoms_of([goal, *statements(list(lemmas.values()))]):
            if atom.kind == "series" and atom not in lemmas:
                lemmas[atom] = prover.series.shifted(atom)
    return list(lemmas.values())


def compared_series(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """The assumptions on the members of a series, each discounted as they are, and summed."""
    kernel, algebra, lemmas = prover.kernel, prover.algebra, []
    for atom in (each for each in atoms_of(goals) if each.kind == "series"):
        (name,), (term,) = algebra.opened(atom)
        powers = [power for monomial in term.terms for power in monomial]
        weight = alone(*(power for power in powers if power[0].kind in ("exp", "power")))
        members = alone(*(power for power in powers if power[0].kind not in ("exp", "power")))
        if not (sign := prover.prove(weight, "≥", quickly=True)):
            continue
        known = instances(kernel, kernel.facts, [members], links=1)
        # A bound on |r| is two bounds on r.
        for fact in list(known):
            for size in (a for a in fact.polynomial.atoms if a.kind == "abs"):
                rest = Polynomial(
                    {m: c for m, c in fact.polynomial.terms.items() if m != ((size, 1),)}
                )
                sides = (
                    prover.prove(rest + size.parts[0].scaled(s), "≥", quickly=True) for s in (1, -1)
                )
                known += filter(None, sides)
        for fact in known:
            if fact.order != "≠" and name in fact.polynomial.free:
                try:
                    weighted = (
                        kernel.multiple(fact, weight)
                        if fact.order == "="
                        else kernel.product(fact, sign)
                    )
                    lemmas.append(prover.series.summed(weighted, name))
                except OutOfReach:
                    algebra.spend(0)  # raises again if the cause was the work limit
    return lemmas


def closed_forms(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Sums of powers of the index, and geometric sums, from the differences that telescope."""
    kernel, algebra, lemmas = prover.kernel, prover.algebra, []
    for atom in atoms_of(goals):
        if atom.kind != "sum" or len(atom.bound) > 1 or algebra.is_continuous(atom.bound[0]):
            continue
        (name,), (term,) = algebra.opened(atom)
        for before, after in _differences(prover, name, term):
            try:
                lemmas.append(kernel.telescope(name, before, after))
            except OutOfReach:
                algebra.spend(0)  # raises again if the cause was the work limit
    return lemmas


def _differences(
    prover: Prover, name: str, term: Polynomial
) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Guesses at f(k) and f(k + 1) whose difference has the term in it. `name` is k."""
    algebra, k, degree = prover.algebra, prover.algebra.index((name, 0)), 0
    # The term grows by the factor `rise` / `fall`, apart from its power of k.
    rise, fall, rest = ONE, ONE, []
    for atom, times in (power for monomial in term.terms for power in monomial):
        if atom.kind == "index" and times in range(_MAX_DEGREE):
            degree = int(times)
            continue
        rest.append((atom, times))
        if atom.kind == "power" and times in range(_MAX_DEGREE):
            base = algebra.times(*[atom.parts[0]] * int(times))
            is_rising = atom.indices[1][0] == name
            rise, fall = (
                (algebra.times(rise, base), fall)
                if is_rising
                else (rise, algebra.times(fall, base))
            )
        elif atom.kind == "exp" and (k.atoms[0], 1) in (
            monomial := next(iter(atom.parts[0].terms))
        ):
            rise = algebra.times(rise, algebra.exp(without(monomial, k.atoms[0]).scaled(times)))
        else:
            return
    for count in range(degree + 1 + (not rest)):
        before = algebra.times(alone(*rest), fall, *[k] * count)
        yield before, algebra.times(alone(*rest), rise, *[k + ONE] * count)


def has_unlike_ranges(claim: Sequent) -> bool:
    """Whether a sum or product is over anything but all of 1..n, for a size n."""
    relations = claim.relation, *(given.relation for given in claim.assumptions)
    binders = [part.binder for part in parts(relations) if isinstance(part, t.Reduction)]
    is_ordered = any(test.operator != "≠" for binder in binders for test in binder.conditions)
    spans = [binder.variable.range for binder in binders if binder.variable.range]
    return is_ordered or not all(map(is_plain, spans))


def is_one_step(relation: t.Relation) -> bool:
    """Whether it only relates neighbouring members, which the recurrence does without induction."""
    everything = list(parts(relation))
    indices = {i for part in everything if isinstance(part, t.Variable) for i in part.indices}
    has_sums = any(_is_sequence(part) for part in everything)
    return not has_sums and any(i.variable and i.plus(1) in indices for i in indices)


def inductions(claim: Sequent) -> Iterator[Induction]:
    """On each free index that ends a range, stands in an exponent, or numbers a recurrence."""
    relation, assumptions = claim.relation, claim.assumptions
    everything = list(parts(relation))
    if not any(isinstance(part, t.Index) and part.variable for part in everything):
        return
    free = free_variables(relation)
    spans = [p.binder.variable.range for p in everything if isinstance(p, t.Reduction)]
    exponents = [p.right for p in everything if isinstance(p, t.Binary) and p.operator == "^"]
    recurring = {symbol for given in assumptions for symbol in _recurring(given)}
    members = [p for p in everything if isinstance(p, t.Variable) and p.symbol in recurring]
    counted = [p for p in parts(tuple(exponents)) if isinstance(p, t.Index)]
    counted += [index for member in members for index in member.indices]
    # A sum over all members of a family is compared term by term, which induction adds little to.
    is_special = bool(counted) or any(_is_sequence(p) for p in everything)
    rising = [span.high for span in spans if span and is_special] + counted
    falling = [span.low for span in spans if span]
    # Last, a recurrence may be given from its end.
    for way, indices in (
        (-1, falling),
        (1, rising),
        (-1, [i for i in counted if i not in falling]),
    ):
        for variable in dict.fromkeys(index.variable for index in indices):
            if variable is not None and variable in free:
                for start in _starts(variable, way, assumptions):
                    yield variable, start, way


def _is_sequence(part: object) -> bool:
    """Whether it is a product, or a sum with more to it than the members of whole families."""
    if not isinstance(part, t.Reduction) or not (span := part.binder.variable.range):
        return False
    own = part.binder.variable
    inside = list(parts(part.body))
    is_counted = any(isinstance(p, t.IndexValue) and p.index.variable is own for p in inside)
    is_shifted = any(isinstance(p, t.Index) and p.variable is own and p.offset for p in inside)
    return part.operator == "product" or is_counted or is_shifted or not is_plain(span)


def is_plain(span: t.Range) -> bool:
    """Whether it runs from 1 to a size."""
    size = span.high.variable
    return span.low == t.ONE and size is not None and size.range is None and not span.high.offset


def _recurring(given: Assumption) -> set[t.Symbol]:
    """The families of which it relates different members."""
    running = {binder.variable for binder in given.binders}
    offsets: dict[t.Symbol, set[int]] = {}
    for part in parts(given.relation) if running else ():
        if isinstance(part, t.Variable):
            own = (index.offset for index in part.indices if index.variable in running)
            offsets.setdefault(part.symbol, set()).update(own)
    return {symbol for symbol, found in offsets.items() if len(found) > 1}


def _starts(
    variable: t.IndexVariable, way: int, assumptions: Sequence[Assumption]
) -> list[t.Index]:
    """The end of its range that the induction moves away from, or an assumed bound."""
    span = variable.range or t.Range(t.ONE, t.ENDLESS)
    start = span.low if way == 1 else span.high
    for given in assumptions:
        for ends in () if given.binders else index_bounds(given.relation):
            bound, index = ends[::way]
            if index.variable is variable and bound.variable is not variable:
                start = bound.plus(-index.offset)
    return [] if start == t.ENDLESS else [start]
