"""Lemmas from the assumptions: at the goal's indices, summed, and multiplied into its sums."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, permutations, product
from weakref import WeakKeyDictionary

from verifiedml.derivations.core.kernel import Kernel, Theorem
from verifiedml.derivations.core.polynomials import (
    FIRST,
    Atom,
    Monomial,
    OutOfReach,
    Place,
    Polynomial,
    Span,
    shifted,
)
from verifiedml.derivations.tactics.shapes import alone, atoms_of, flattened, places_in, unfoldings

_MAX_INSTANCES = 40
_MAX_REWRITES = 120
# For each fact, its instance at each choice of indices so far, and under None its sum.
_INSTANCES: WeakKeyDictionary[Theorem, dict[tuple[Place, ...] | None, Theorem]] = (
    WeakKeyDictionary()
)


def statements(theorems: Sequence[Theorem]) -> list[Polynomial]:
    return [theorem.polynomial for theorem in theorems]


def distinct(theorems: Sequence[Theorem]) -> list[Theorem]:
    return list({(each.polynomial, each.order): each for each in theorems}.values())


def instances(
    kernel: Kernel,
    facts: Sequence[Theorem],
    goals: Sequence[Polynomial],
    links: int = 3,
    *,
    with_sums: bool = True,
) -> list[Theorem]:
    """Instances and sums of the facts that a chain of shared atoms links to the goals."""
    algebra = kernel.algebra
    unused = frozenset().union(*map(algebra.generic, statements(facts)))
    unused = unused.difference(*(goal.free for goal in goals))
    places = [place for place in places_in([*goals, *statements(facts)]) if place[0] not in unused]
    has_sums = with_sums and any(atom.kind == "sum" for atom in atoms_of(goals))
    has_first = any(a.kind == "var" and FIRST in a.indices[:-2] for a in atoms_of(goals))
    candidates = []
    for fact in (fact for fact in facts if fact.polynomial.terms):
        names, own = sorted(algebra.generic(fact.polynomial)), places_in([fact.polynomial])
        if not names:
            candidates.append(fact)
            continue
        choices, made = [], _INSTANCES.setdefault(fact, {})
        for name in names:
            found = [(p, shifted(p, -offset)) for p in places for n, offset in own if n == name]
            found = [(p, at) for p, at in dict.fromkeys(found) if algebra.may_set({name: at})]
            # Every scalar has an entry 1, which says nothing about where a fact is needed.
            telling = [pair for pair in found if pair[0] != FIRST or has_first] or found
            choices.append(list(dict.fromkeys(value for _, value in telling)))
        for choice in islice(product(*choices), _MAX_INSTANCES):
            if choice not in made:
                at = dict(zip(names, choice, strict=True))
                made[choice] = kernel.instance(fact, at)
            candidates.append(made[choice])
        if fact.order != "≠" and has_sums and all(map(algebra.has_end, names)):
            if None not in made:
                made[None] = kernel.summed(fact, names)
            candidates.append(made[None])

    known, chosen = set(atoms_of(goals)), []
    if any(atom.kind == "delta" for atom in known):
        known.update(atoms_of(algebra.index(p) for a in list(known) for p in a.indices))
    for _ in range(links):
        more = [c for c in candidates if not known.isdisjoint(c.polynomial.all_atoms())]
        if not more:
            break
        candidates = [c for c in candidates if c not in more]
        known.update(atoms_of(statements(more)))
        chosen += more
    return chosen


def rewrites(kernel: Kernel, goals: Sequence[Polynomial], *, widely: bool) -> list[Theorem]:
    """Multiples of assumed equations that contain a monomial of the goals, and so on from theirs.

    Unless `widely`, only an equation's largest monomial is looked for.
    """
    algebra, patterns = kernel.algebra, []
    for fact in kernel.facts:
        if fact.order == "=":
            # New names, since the goal may use the fact's own.
            own = sorted(algebra.generic(fact.polynomial))
            renaming = {name: (algebra.new_index(algebra.span(name)), 0) for name in own}
            fresh = kernel.instance(fact, renaming)
            flat = [flattened(algebra, monomial) for monomial in fresh.polynomial.terms if monomial]
            flat.sort(key=lambda each: (-_degree(each[1]), each[1].key))
            patterns += [
                (fresh, *each) for each in (flat if widely else flat[:1]) if len(each[1].terms) == 1
            ]
    parts = [*goals, *(part for atom in atoms_of(goals) if not atom.bound for part in atom.parts)]
    queue = list({monomial: None for part in parts for monomial in part.terms})
    lemmas: dict[Polynomial, Theorem] = {}
    # Rewriting towards larger monomials would never end.
    most = max((_degree(flattened(algebra, m)[1]) for m in queue if patterns), default=0) + 1
    for monomial in queue if patterns else ():
        names, body = flattened(algebra, monomial)
        if _degree(body) > most:
            continue
        for fact, own, pattern in patterns if len(body.terms) == 1 else ():
            for lemma in _multiples(kernel, fact, own, pattern, names, body):
                if lemma.polynomial not in lemmas:
                    lemmas[lemma.polynomial] = lemma
                    queue += [each for each in lemma.polynomial.terms if each not in queue]
        if len(lemmas) > _MAX_REWRITES:
            break
    return list(lemmas.values())


def shifts(kernel: Kernel, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Relations between sums whose terms, or ranges, differ by one step."""
    algebra = kernel.algebra
    sums = [atom for atom in atoms_of(goals) if atom.kind == "sum"]
    used = {algebra.span(name) for atom in sums for name in atom.bound}
    index_over = cache(algebra.new_index)

    def ranges(atom: Atom) -> list[Span]:
        names = (name for name in atom.bound if not algebra.is_outcome(name))
        return list(dict.fromkeys(map(algebra.span, names)))

    @cache
    def terms(atom: Atom, span: Span) -> list[Polynomial]:
        return [term for _, term in unfoldings(algebra, atom, index_over(span))]

    lemmas = [
        kernel.peel(index_over((low, high)), term)
        for atom in sums
        for low, high in ranges(atom)
        if (low, shifted(high, -1)) in used
        for term in terms(atom, (low, high))
    ]
    sums = [atom for atom in atoms_of([*goals, *statements(lemmas)]) if atom.kind == "sum"]
    offsets = {atom: _offsets(atom) for atom in sums}
    for first, second in permutations(sums, 2):
        if offsets[first] != offsets[second] and len(first.bound) == len(second.bound):
            for span in [span for span in ranges(first) if span in ranges(second)]:
                for term, following in product(terms(first, span), terms(second, span)):
                    try:
                        lemmas.append(kernel.telescope(index_over(span), term, following))
                    except OutOfReach:
                        algebra.spend(0)  # raises again if the cause was the work limit
    return lemmas


def _offsets(atom: Atom) -> int:
    inside = atom.parts[0].all_atoms(under_binders=True)
    return sum(offset for inner in inside for _, offset in inner.indices)


def _degree(body: Polynomial) -> float:
    return sum(abs(float(times)) for monomial in body.terms for _, times in monomial)


def _multiples(
    kernel: Kernel,
    fact: Theorem,
    own: list[str],
    pattern: Polynomial,
    names: list[str],
    body: Polynomial,
) -> Iterator[Theorem]:
    """Multiples of the fact in which Σ_own pattern becomes Σ_names body."""
    algebra = kernel.algebra
    (wanted,), (found,) = pattern.terms, body.terms
    generic = algebra.generic(fact.polynomial)
    for values in matches(kernel, wanted, found, generic | set(own), {}):
        image = algebra.at(pattern, values)
        left = dict(found)
        for atom, times in (power for monomial in image.terms for power in monomial):
            left[atom] = left.get(atom, 0) - times
        had = dict(found)
        if len(image.terms) != 1 or any(
            not 0 <= times / had.get(a, times or 1) <= 1 or (times and a not in had)
            for a, times in left.items()
        ):
            continue
        cofactor = alone(*left.items())
        summed_away = {values.get(name, ("", 0))[0] for name in own}
        at = {name: values[name] for name in generic if name in values}
        is_free = cofactor.free.union(place[0] for place in at.values()).isdisjoint(summed_away)
        if is_free and len(summed_away & set(names)) == len(own) and len(at) == len(generic):
            rest = [name for name in names if name not in summed_away]
            yield kernel.summed(kernel.multiple(kernel.instance(fact, at), cofactor), rest)


def matches(
    kernel: Kernel,
    wanted: Monomial,
    found: Monomial,
    names: frozenset[str],
    values: dict[str, Place],
) -> Iterator[dict[str, Place]]:
    """Values of the names under which each wanted atom resembles one that is found."""
    if not wanted:
        yield values
        return
    algebra, (atom, _) = kernel.algebra, wanted[0]
    algebra.spend(len(found))
    pattern = _free_places(atom)
    for other, _ in found:
        places = _free_places(other)
        if (other.kind, other.label, len(places)) != (atom.kind, atom.label, len(pattern)):
            continue
        swapped = (*places[:-2], *reversed(places[-2:]))
        for order in (places, swapped) if algebra.is_symmetric(atom) else (places,):
            more = algebra.match(pattern, order, names)
            if more is not None and all(values.get(name, at) == at for name, at in more.items()):
                yield from matches(kernel, wanted[1:], found, names, values | more)


def _free_places(atom: Atom) -> tuple[Place, ...]:
    inner = (
        a
        for part in atom.parts
        for a in sorted(part.all_atoms(under_binders=True), key=lambda a: a.label)
    )
    return (*(at for a in inner for at in a.indices if at[0][:1] != "#"), *atom.indices)
