"""Proof search: gathers lemmas of growing cost, and splits a goal into simpler ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from verifiedml.derivations.core.arithmetic import Query
from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import (
    ONE,
    ZERO,
    Atom,
    OutOfReach,
    Polynomial,
    Span,
    total,
)
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.tactics import convexity, instances, relevance, squares
from verifiedml.derivations.tactics.shapes import (
    atoms_of,
    guess_factors,
    places_in,
    unfoldings,
    without,
)
from verifiedml.derivations.terms import Relation

_MAX_DEPTH = 3
_MAX_BUNDLES = 6
_MAX_REFINEMENTS = 25


class Search:
    """The tactics for one proof."""

    guess_factors = staticmethod(guess_factors)

    def __init__(self, proof: Proof, relation: Relation) -> None:
        self.proof, self.kernel, self._relation = proof, proof.kernel, relation
        self._algebra = proof.kernel.algebra
        self.is_strict = relation.operator in ("<", ">", "≠", "≻")
        self._depth = 0
        self._results: dict[tuple[object, ...], Theorem | None] = {}
        self._atom_lemmas: dict[tuple[Atom, int], list[Theorem]] = {}
        self._running: dict[tuple[Span, int], str] = {}

    def index_over(self, span: Span) -> str:
        """A generic index for this range. Each depth of the search has its own."""
        key = span, self._depth
        if key not in self._running:
            self._running[key] = self._algebra.indices.new(span, generic=True)
        return self._running[key]

    @property
    def vectors(self) -> list[tuple[str, Polynomial]]:
        """The step's own vectors, each as an index and its entry there."""
        found = []
        for name, vector in self._vectors:
            over = self.index_over(self._algebra.indices.spans[name])
            found.append((over, self.kernel.at(vector, {name: (over, 0)})))
        return found

    @cached_property
    def _vectors(self) -> list[tuple[str, Polynomial]]:
        self.__dict__["_vectors"] = found = []  # lowering may search in turn
        for term in islice(relevance.vectors(self._relation), 16):
            name = self.proof.running_index(term.shape[0])
            try:
                found.append((name, self.proof.entry(term, (name, 0))))
            except OutOfReach:
                self._algebra.spend(0)
        return found

    def prove(
        self, goal: Polynomial, order: str, given: Sequence[Theorem] = (), *, quickly: bool = False
    ) -> Theorem | None:
        """A theorem that `goal order 0`. `quickly` tries only what is cheap."""
        quickly |= self._depth >= _MAX_DEPTH
        key = goal, order, quickly, len(self.proof.facts) + len(self.proof.definite), *given
        if key not in self._results:
            self._results[key] = None  # a goal must not wait for itself
            self._depth += 1
            try:
                self._results[key] = self._search(goal, order, given, quickly)
            finally:
                self._depth -= 1
        return self._results[key]

    def bundles(self, goal: Polynomial) -> Iterator[tuple[str, Polynomial, Polynomial]]:
        """Ways to write the goal as Σ over one index of a body, plus a rest."""
        algebra = self._algebra
        sums = [atom for atom in goal.atoms if atom.kind == "sum"]
        for span in {algebra.indices.spans[name]: None for atom in sums for name in atom.bound}:
            name, rest, choices = self.index_over(span), [], []
            for monomial, factor in goal.terms.items():
                ways = [
                    algebra.times(without(monomial, atom), term).scaled(factor)
                    for atom, times in monomial
                    if atom.kind == "sum" and times >= 1
                    for _, term in unfoldings(algebra, atom, name)
                ]
                choices += [ways] if ways else []
                rest += [] if ways else [Polynomial({monomial: factor})]
            for bodies in islice(product(*choices), _MAX_BUNDLES if choices else 0):
                yield name, total(list(bodies)), total(rest)

    def _search(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], quickly: bool
    ) -> Theorem | None:
        if theorem := self.kernel.by_signs(goal, order, given):
            return theorem
        if goal.value is not None:
            return None
        lemmas = self._ground(goal, given)
        if theorem := self.kernel.by_signs(goal, order, lemmas):
            return theorem
        if self._is_unconstrained(goal, order, lemmas):
            return None
        result = self.kernel.by_arithmetic(goal, order, lemmas)
        for more, keep in (
            self._lemmas(goal, order, given, lemmas, quickly) if isinstance(result, Query) else ()
        ):
            if more:
                extra = self._ground(goal, given, more)
                result = self.kernel.by_arithmetic(goal, order, _distinct([*lemmas, *more, *extra]))
                if isinstance(result, Theorem):
                    break
                lemmas += more + extra if keep else []
        if isinstance(result, Query) and not quickly and order != "=" and self._depth == 1:
            return self._refine(goal, order, lemmas)
        return result if isinstance(result, Theorem) else None

    def _is_unconstrained(self, goal: Polynomial, order: str, lemmas: Sequence[Theorem]) -> bool:
        """Whether the goal is about one plain unknown of which nothing is known."""
        is_plain = (
            len(goal.atoms) == 1 and goal.atoms[0].kind == "var" and goal.atoms[0].label != ("pi",)
        )
        return is_plain and len(goal.terms) == 1 and not lemmas and not self.proof.definite

    def _ground(
        self, goal: Polynomial, given: Sequence[Theorem], more: Sequence[Theorem] = ()
    ) -> list[Theorem]:
        """What the assumptions say about the atoms in sight, and what their own laws do."""
        goals = [goal, *(lemma.polynomial for lemma in more)]
        laws = [
            law
            for atom in atoms_of(goals)
            if atom.kind == "max"
            for law in self.kernel.maximum(atom)
        ]
        goals += [law.polynomial for law in laws if law.order == "="]
        found = instances.instances(self.kernel, [*self.proof.facts, *laws], goals) + list(given)
        sums = [a for a in atoms_of([*goals, *(f.polynomial for f in found)]) if a.kind == "sum"]
        return _distinct(found + [lemma for atom in sums for lemma in self._sign_of_sum(atom)])

    def _sign_of_sum(self, atom: Atom) -> list[Theorem]:
        key = atom, len(self.proof.facts)
        if key not in self._atom_lemmas:
            self._atom_lemmas[key] = []
            for name, term in unfoldings(self._algebra, atom):
                known = instances.instances(self.kernel, self.proof.facts, [term])
                known += [s for a in term.atoms if a.kind == "sum" for s in self._sign_of_sum(a)]
                sign = self.kernel.by_signs(term, "≥", known)
                if not sign and all(
                    e % 2 != 1 or a.kind != "var" or any(a in k.polynomial.atoms for k in known)
                    for m in term.terms
                    for a, e in m
                ):
                    sign = self.prove(term, ">", quickly=True) or self.prove(
                        term, "≥", quickly=True
                    )
                if sign:
                    self._atom_lemmas[key] = [self.kernel.summed(sign, [name])]
                    break
        return self._atom_lemmas[key]

    def _lemmas(
        self,
        goal: Polynomial,
        order: str,
        given: Sequence[Theorem],
        known: list[Theorem],
        quickly: bool,
    ) -> Iterator[tuple[list[Theorem], bool]]:
        """Batches of lemmas to try, each with whether to keep it for the later ones."""
        kernel, facts = self.kernel, self.proof.facts

        def goals() -> list[Polynomial]:
            return [goal, *(lemma.polynomial for lemma in known)]

        yield instances.rewrites(kernel, facts, [goal], widely=False), True
        if order != "=":
            yield squares.quadratic_forms(self, goals(), given), True
        if quickly:
            return
        numerator = common_factor(self._algebra, goal)[1]
        yield instances.shifts(kernel, goals()), True
        if order == "≠":
            signs = (self.prove(goal.scaled(sign), ">", given) for sign in (1, -1))
            yield list(islice(filter(None, signs), 1)), False
            return
        if order == "=":
            yield instances.rewrites(kernel, facts, [goal, numerator], widely=True), True
            yield from ((lemmas, False) for lemmas in self._termwise(goal, order, given))
            yield convexity.tangents(self, [goal], pairwise=True), True
            return
        yield list(self._terms_of_sums(goals())), True
        yield convexity.tangents(self, [goal], pairwise=False), False
        yield squares.cauchy_schwarz(self, [goal]), False
        yield from ((lemmas, False) for lemmas in self._termwise(goal, order, given))
        jensen = list(convexity.jensen(self, goal))
        yield (
            jensen
            + instances.rewrites(
                kernel, facts, [lemma.polynomial for lemma in jensen], widely=False
            ),
            False,
        )
        yield convexity.tangents(self, goals(), pairwise=True), False
        yield from ((lemmas, False) for lemmas in self._simpler_goals(goal, order, given))
        yield instances.rewrites(kernel, facts, [goal], widely=True), False
        yield squares.cauchy_schwarz(self, goals()), False

    def _terms_of_sums(self, goals: Sequence[Polynomial]) -> Iterator[Theorem]:
        """A sum of terms that are not negative is at least each of them."""
        algebra, kernel = self._algebra, self.kernel
        places = [place for place in places_in(goals) if place[0]]
        for atom in atoms_of(goals):
            for name, term in (
                unfoldings(algebra, atom) if atom.kind == "sum" and self._sign_of_sum(atom) else ()
            ):
                inside = [place for place in places if algebra.indices.may_set({name: place})][:3]
                if inside and (sign := self.prove(term, "≥", quickly=True)):
                    for left_out in [inside[:1], inside[1:2], inside[2:], inside[:2]][
                        : 1 + 3 * (len(inside) > 1)
                    ]:
                        others = algebra.times(
                            *(ONE - algebra.delta((name, 0), at) for at in left_out)
                        )
                        yield kernel.summed(kernel.product(kernel.square(others), sign), [name])

    def _termwise(
        self, goal: Polynomial, order: str, given: Sequence[Theorem]
    ) -> Iterator[list[Theorem]]:
        """Proves the goal's sums term by term, with the rest left out or shared among the terms."""
        algebra = self._algebra
        for name, body, rest in self.bundles(goal):
            shares = [ZERO]
            if rest.terms:
                shares.append(self.proof.lowering.power(algebra.sum([name], ONE), -1))
                for fact in self.proof.facts:  # weights that are assumed to sum to 1
                    atom = (fact.polynomial + ONE).lone_atom
                    if (
                        fact.order == "="
                        and atom
                        and atom.kind == "sum"
                        and atom.free.isdisjoint(algebra.indices.generic)
                    ):
                        shares += [term for _, term in unfoldings(algebra, atom, name)]
            for share in shares[::-1]:
                term = body + algebra.times(rest, share)
                for wanted in (">", "≥") if order == ">" else (order,):
                    if theorem := self.prove(term, wanted, given):
                        yield [self.kernel.summed(theorem, [name])]
                        break

    def _simpler_goals(
        self, goal: Polynomial, order: str, given: Sequence[Theorem]
    ) -> Iterator[list[Theorem]]:
        """Gets rid of an absolute value, a root, logarithms or denominators."""
        algebra = self._algebra

        def all_of(*goals: tuple[Polynomial, str]) -> list[Theorem]:
            theorems = []
            for each, wanted in goals:
                if not (theorem := self.prove(each, wanted, given)):
                    return []
                theorems.append(theorem)
            return theorems

        for monomial, factor in goal.terms.items():
            term = Polynomial({monomial: factor})
            for atom, times in monomial:
                if atom.kind == "abs" and times == 1 and factor < 0:
                    signed = algebra.times(without(monomial, atom), atom.parts[0]).scaled(factor)
                    yield all_of((goal - term + signed, order), (goal - term - signed, order))
            if factor < 0 and any(times.denominator == 2 for _, times in monomial):
                rest = goal - term
                yield all_of(
                    (rest, "≥"), (algebra.times(rest, rest) - algebra.times(term, term), order)
                )

        logs = [factor for m, factor in goal.terms.items() if len(m) == 1 and m[0][0].kind == "log"]
        if logs:
            scaled = goal.scaled(1 / Fraction(min(map(abs, logs))))
            if theorems := all_of((ONE - algebra.exp(-scaled), order)):
                yield [*theorems, self.kernel.tangent(-scaled, ZERO)]
        common, numerator = common_factor(algebra, goal)
        if common and len(goal.terms) > 1:
            yield all_of((numerator, order))

    def _refine(self, goal: Polynomial, order: str, lemmas: list[Theorem]) -> Theorem | None:
        """Adds tangents wherever z3 thinks that the goal fails."""
        lemmas = lemmas + convexity.tangents(self, [goal], pairwise=False)
        for _ in range(_MAX_REFINEMENTS if convexity.exponents([goal]) else 0):
            result = self.kernel.by_arithmetic(goal, order, lemmas)
            if isinstance(result, Theorem):
                return result
            more = _distinct(lemmas + convexity.tangents_near(self, [goal], result))
            if len(more) == len(_distinct(lemmas)):
                break
            lemmas = more
        return None


def _distinct(theorems: Sequence[Theorem]) -> list[Theorem]:
    return list({(each.polynomial, each.order): each for each in theorems}.values())
