"""Lemmas about expectations, from what holds at every outcome."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, Atom, OutOfReach, Polynomial, lone, total
from verifiedml.derivations.tactics.instances import instances, matches, rewrites, statements
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone, atoms_of, flattened, unfoldings, without
from verifiedml.derivations.tactics.subgoals import Batches

_MAX_WAYS = 4
_MAX_LEMMAS = 40
# An equation among these is settled by the normal form, or by multiples of assumed ones.
_ALGEBRAIC = {"var", "sum", "delta", "index", "conditional"}


def batches(
    prover: Prover, goal: Polynomial, order: str, given: Sequence[Theorem], *, is_random: bool
) -> Iterator[tuple[list[Theorem], bool]]:
    """Each with whether to keep it. With `is_random`, they are for a goal with a free outcome."""
    if order == "≠" or is_random != any(map(prover.algebra.is_outcome, goal.free)):
        return
    yield _from_outcomes(prover, goal), True
    yield _variances(prover, goal), False
    yield from ((batch, False) for batch in _pointwise(prover, goal, order, given))
    yield _markov(prover, goal), False
    for root in (alone(power) for m in goal.terms for power in m if power[1] == Fraction(1, 2)):
        # As for ‖E X‖ ≤ E‖X‖, which is Cauchy–Schwarz once it is multiplied by ‖E X‖.
        product = prover.algebra.times(root, goal)
        yield from ((batch, False) for batch in _pointwise(prover, product, order, given))


def is_about_means(prover: Prover, goal: Polynomial) -> bool:
    """Whether it has an expectation as a factor, and is not itself random."""
    is_random = any(map(prover.algebra.is_outcome, goal.free))
    return not is_random and any(_is_mean(prover, atom) for atom in goal.atoms)


def _outcome_of(prover: Prover, whole: Polynomial) -> str | None:
    names = [name for name in prover.algebra.generic(whole) if prover.algebra.is_outcome(name)]
    return names[0] if len(names) == 1 else None


def _is_mean(prover: Prover, atom: Atom) -> bool:
    return any(map(prover.algebra.is_outcome, atom.bound))


def _means(prover: Prover, theorems: Sequence[Theorem], like: Atom | None) -> list[Theorem]:
    """The expectation of each theorem that is about one outcome."""
    found = []
    for theorem in theorems:
        if (theorem, like) not in prover.means:
            prover.means[theorem, like] = None
            if theorem.order != "≠" and (outcome := _outcome_of(prover, theorem.polynomial)):
                with suppress(OutOfReach):
                    prover.means[theorem, like] = prover.expectation(theorem, outcome, like)
                prover.algebra.spend(0)  # raises again if the cause was the work limit
        found.append(prover.means[theorem, like])
    return [theorem for theorem in found if theorem and theorem.polynomial.terms]


def _conditionals(goals: Sequence[Polynomial]) -> list[Atom]:
    """One for each σ-algebra."""
    atoms = (atom for atom in atoms_of(goals) if atom.kind == "conditional")
    return list({(atom.label, atom.indices): atom for atom in atoms}.values())


def means_of_facts(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Those of the assumptions that hold almost surely, if the goals have an expectation."""
    has_mean = any(atom.kind == "sum" and _is_mean(prover, atom) for atom in atoms_of(goals))
    return _means(prover, prover.kernel.facts, None) if has_mean else []


def _body(prover: Prover, atom: Atom, name: str) -> Polynomial:
    """What the atom is the expectation of, at the outcome `name`."""
    algebra = prover.algebra
    if atom.kind == "conditional":
        (own,), (body,) = algebra.opened(atom)
        return algebra.at(body, {own: (name, 0)})
    _, term = next(unfoldings(algebra, atom, name))
    weightless = (
        alone(*(power for power in monomial if power[0].kind != "weight")).scaled(factor)
        for monomial, factor in term.terms.items()
    )
    return total(list(weightless))


def _inside(prover: Prover, goal: Polynomial, like: Atom | None, name: str) -> list[Polynomial]:
    """Polynomials at the outcome `name` whose mean, given what `like` is, may be the goal."""
    algebra = prover.algebra

    def fits(atom: Atom) -> bool:
        if like is None:
            return atom.kind == "sum" and _is_mean(prover, atom)
        return (atom.kind, atom.label, atom.indices) == (like.kind, like.label, like.indices)

    def holds_one(atom: Atom) -> bool:
        inner = atom.parts[0].atoms if atom.kind == "sum" and not _is_mean(prover, atom) else ()
        return any(
            (each.kind, each.label) == (like.kind, like.label) if like else fits(each)
            for each in inner
        )

    def deviation(atom: Atom, tangent: bool) -> Polynomial:
        if fits(atom):
            return _body(prover, atom, name) - lone(atom)
        names, (part,) = algebra.opened(atom)
        return algebra.sum(names, opened(part, tangent)) - lone(atom)

    def opened(whole: Polynomial, tangent: bool) -> Polynomial:
        """Adds deviations, whose mean is 0: of one factor of each term, or the whole tangent."""
        terms = [whole]
        for monomial, factor in whole.terms.items():
            means = [(a, n) for a, n in monomial if n >= 1 and (fits(a) or holds_one(a))]
            for atom, times in means if tangent else means[:1]:
                term = algebra.times(without(monomial, atom), deviation(atom, tangent))
                terms.append(term.scaled(factor * times if tangent else factor))
        return total(terms)

    ways = dict.fromkeys(opened(goal, tangent) for tangent in (True, False))
    return [each for each in ways if each != goal]


def _openings(prover: Prover, goal: Polynomial) -> Iterator[tuple[Atom | None, str, Polynomial]]:
    """Each way to see the goal as an expectation: what is given, the outcome and the body."""
    inner = [a for a in goal.all_atoms(under_binders=True) if a.kind == "conditional"]
    means = [a for a in goal.all_atoms(under_binders=True) if _is_mean(prover, a)]
    if not means:
        return
    outcome = _outcome_of(prover, goal)
    if outcome is None:
        span = next(prover.algebra.span(n) for n in means[0].bound if prover.algebra.is_outcome(n))
        name = prover.index_over(span)
        yield from ((None, name, body) for body in _inside(prover, goal, None, name))
    elif inner:
        flat = [flattened(prover.algebra, monomial)[1] for monomial in goal.terms]
        for like in _conditionals(flat):
            yield from ((like, outcome, body) for body in _inside(prover, goal, like, outcome))


def _from_outcomes(prover: Prover, goal: Polynomial) -> list[Theorem]:
    """Expectations of the facts about what the goal averages, and of their multiples."""
    kernel, lemmas = prover.kernel, []
    for like, name, body in islice(_openings(prover, goal), _MAX_WAYS):
        near = instances(kernel, kernel.facts, [body]) + rewrites(kernel, [body], widely=False)
        bounds = [x for x in near if x.order == "≥" and len(x.polynomial.terms) <= 2][:_MAX_WAYS]
        near += [kernel.product(*pair) for pair in combinations(bounds, 2)]
        lemmas += _means(prover, near[:_MAX_LEMMAS], like)
        lemmas += _means(prover, list(_by_known_means(prover, body, name)), like)
    return lemmas


def _by_known_means(prover: Prover, body: Polynomial, name: str) -> Iterator[Theorem]:
    """Multiples Z·(E[Y | 𝒢] − …) of assumed equations, for each term YZ of the body."""
    kernel, algebra = prover.kernel, prover.algebra
    for fact in kernel.facts:
        outcome = _outcome_of(prover, fact.polynomial) if fact.order == "=" else None
        for atom in fact.polynomial.atoms if outcome else ():
            if atom.kind != "conditional":
                continue
            assert outcome
            pattern, generic = _body(prover, atom, outcome), algebra.generic(fact.polynomial)
            for names, term in (flattened(algebra, monomial) for monomial in body.terms):
                if len(pattern.terms) != 1 or len(term.terms) != 1:
                    continue
                (wanted,), (found,) = pattern.terms, term.terms
                for values in matches(kernel, wanted, found, generic, {}):
                    taken = {a: n for each in algebra.at(pattern, values).terms for a, n in each}
                    if all(0 < times <= dict(found).get(a, 0) for a, times in taken.items()):
                        cofactor = alone(*((a, times - taken.get(a, 0)) for a, times in found))
                        multiple = kernel.multiple(kernel.instance(fact, values), cofactor)
                        yield kernel.summed(multiple, names)


def _given_the_past(prover: Prover, body: Polynomial, name: str) -> Polynomial:
    """E[body | 𝒢], which has the same mean, if something is assumed of its terms given 𝒢."""
    multiples = statements(list(_by_known_means(prover, body, name)))
    flat = [flattened(prover.algebra, monomial)[1] for each in multiples for monomial in each.terms]
    for like in _conditionals(flat):
        if all(index in body.free or not index for index, _ in like.indices):
            return prover.mean(body, name, like)
    return body


def _pointwise(prover: Prover, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Batches:
    """Proves what the goal averages at every outcome."""
    for like, name, body in islice(_openings(prover, goal), _MAX_WAYS):
        body = body if like else _given_the_past(prover, body, name)
        if order == "=" and {atom.kind for atom in atoms_of([body])} <= _ALGEBRAIC:
            continue
        orders = (">", "≥") if order == ">" else (order,)
        if theorem := next(filter(None, (prover.prove(body, o, given) for o in orders)), None):
            yield [theorem, *_means(prover, [theorem], like)]


def _markov(prover: Prover, goal: Polynomial) -> list[Theorem]:
    """c·Pr(U ≥ c) ≤ E U and c²·Pr(U ≥ c) ≤ E U², for each such event of the goal."""
    lemmas, times = [], prover.algebra.times
    for like, name, body in islice(_openings(prover, goal), 1):
        for step in [atom for atom in body.atoms if atom.kind == "step" and name in atom.free][:2]:
            [gap] = step.parts
            fixed = Polynomial({m: c for m, c in gap.terms.items() if name not in alone(*m).free})
            for event, sign in ((lone(step), 1), (ONE - lone(step), -1)):
                u, c = (gap - fixed).scaled(sign), fixed.scaled(-sign)
                bounds = u - times(c, event), times(u, u) - times(c, c, event)
                proved = [prover.prove(each, "≥", quickly=True) for each in bounds]
                lemmas += _means(prover, list(filter(None, proved)), like)
    return lemmas


def _variances(prover: Prover, goal: Polynomial) -> list[Theorem]:
    """E[(Y − E[Y | 𝒢])²] ≥ 0 for each E[Y | 𝒢] of the goal, and the same given 𝒢."""
    kernel, algebra, lemmas = prover.kernel, prover.algebra, []
    openings = list(islice(_openings(prover, goal), _MAX_WAYS))
    for like, _, body in openings:
        for names, term in (flattened(algebra, m) for each in (goal, body) for m in each.terms):
            for atom in (a for a in term.atoms if a.kind == "conditional"):
                at = atom.indices[0][0]
                squares = [_body(prover, atom, at) - lone(atom)]
                if not like:  # and Var E[Y | 𝒢] ≥ 0
                    squares.append(lone(atom))
                for square in map(kernel.square, squares):
                    own = [each for each in names if each in square.polynomial.free]
                    lemmas += _means(prover, [kernel.summed(square, own)], like)
    return lemmas[:_MAX_LEMMAS]
