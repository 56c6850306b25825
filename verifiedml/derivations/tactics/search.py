"""Proof search: gives z3 batches of lemmas, the cheapest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from verifiedml.derivations.core.arithmetic import Query
from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import Atom, OutOfReach, Polynomial, Span
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.tactics import convexity, instances, relevance, squares, subgoals
from verifiedml.derivations.tactics.shapes import atoms_of, guess_factors, unfoldings
from verifiedml.derivations.terms import Relation

_MAX_DEPTH = 4
_MAX_REFINEMENTS = 25


class Search:
    """The tactics for one proof."""

    guess_factors = staticmethod(guess_factors)

    def __init__(self, proof: Proof, relation: Relation) -> None:
        self.proof, self.kernel, self._relation = proof, proof.kernel, relation
        self.algebra = proof.kernel.algebra
        self.is_strict = relation.operator in ("<", ">", "≠", "≻")
        self._depth = 0
        self._proved: dict[tuple[Polynomial, str], Theorem] = {}
        self._tried: set[tuple[object, ...]] = set()
        self._sum_signs: dict[tuple[Atom, int], list[Theorem]] = {}
        self._running: dict[tuple[Span, int], str] = {}
        self._vectors: list[tuple[str, Polynomial]] | None = None

    def index_over(self, span: Span) -> str:
        """A generic index for this range. Each depth of the search has its own."""
        key = span, self._depth
        if key not in self._running:
            self._running[key] = self.algebra.indices.new(span, generic=True)
        return self._running[key]

    def vectors(self) -> Iterator[tuple[str, Polynomial]]:
        """The step's own vectors, each as an index and its entry there."""
        if self._vectors is None:
            self._vectors = []  # set first, since lowering may search in turn
            for term, length, index in islice(relevance.vectors(self._relation), 16):
                with suppress(OutOfReach):
                    at = self.proof.running_index(length), 0
                    entry = (
                        self.proof.entry(term, scope={index: at})
                        if index
                        else self.proof.entry(term, at)
                    )
                    self._vectors.append((at[0], entry))
        for name, vector in self._vectors:
            over = self.index_over(self.algebra.indices.spans[name])
            yield over, self.kernel.at(vector, {name: (over, 0)})

    def prove(
        self, goal: Polynomial, order: str, given: Sequence[Theorem] = (), *, quickly: bool = False
    ) -> Theorem | None:
        """A theorem that `goal order 0`. `quickly` tries only what is cheap."""
        quickly |= self._depth >= _MAX_DEPTH - 1
        attempt = goal, order, quickly, len(self.proof.facts) + len(self.proof.definite), *given
        if (goal, order) not in self._proved and attempt not in self._tried:
            self._tried.add(attempt)
            self._depth += 1
            try:
                if theorem := self._search(goal, order, given, quickly):
                    self._proved[goal, order] = theorem
            finally:
                self._depth -= 1
        return self._proved.get((goal, order))

    def sign_of_sum(self, atom: Atom) -> list[Theorem]:
        """That the sum is positive, or not negative, if each of its terms is."""
        key = atom, len(self.proof.facts)
        if key not in self._sum_signs:
            self._sum_signs[key] = []
            for name, term in unfoldings(self.algebra, atom):
                known = instances.instances(self.kernel, self.proof.facts, [term])
                known += [s for a in term.atoms if a.kind == "sum" for s in self.sign_of_sum(a)]
                sign = self.kernel.by_signs(term, "≥", known)
                if not sign and not _has_free_sign(term, known):
                    answers = (self.kernel.by_arithmetic(term, order, known) for order in ">≥")
                    sign = next((each for each in answers if isinstance(each, Theorem)), None)
                if sign:
                    self._sum_signs[key] = [self.kernel.summed(sign, [name])]
                    break
        return self._sum_signs[key]

    def _search(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], quickly: bool
    ) -> Theorem | None:
        if (theorem := self.kernel.by_signs(goal, order, given)) or goal.value is not None:
            return theorem
        known = self._ground([goal], given)
        if theorem := self.kernel.by_signs(goal, order, known):
            return theorem
        if (
            quickly
            and len(goal.terms) == 1
            and _has_free_sign(goal, known)
            and not self.proof.definite
        ):
            return None
        result = self.kernel.by_arithmetic(goal, order, known)
        if isinstance(result, Theorem):
            return result
        for batch, keep in self._batches(goal, order, given, known, quickly):
            if batch:
                batch = batch + self._ground([goal, *_statements(batch)], given)
                result = self.kernel.by_arithmetic(goal, order, _distinct([*known, *batch]))
                if isinstance(result, Theorem):
                    return result
                known += batch if keep else []
        is_top = not quickly and self._depth == 1
        return self._refine(goal, order, known) if is_top and order != "=" else None

    def _ground(self, goals: list[Polynomial], given: Sequence[Theorem]) -> list[Theorem]:
        """What the assumptions say about the atoms in sight, and what their own laws do."""
        laws = subgoals.laws_of_maxima(self.kernel, goals)
        goals = goals + [law.polynomial for law in laws if law.order == "="]
        found = instances.instances(self.kernel, [*self.proof.facts, *laws], goals) + list(given)
        sums = [atom for atom in atoms_of([*goals, *_statements(found)]) if atom.kind == "sum"]
        return _distinct(found + [lemma for atom in sums for lemma in self.sign_of_sum(atom)])

    def _far_facts(self, goal: Polynomial, known: list[Theorem]) -> list[Theorem]:
        """The rest of a long chain of assumptions, which `_ground` follows only a few links."""
        near, facts = set(_statements(known)), self.proof.facts
        chain = instances.instances(self.kernel, facts, [goal], links=len(facts))
        return [fact for fact in chain if fact.polynomial not in near]

    def _batches(
        self,
        goal: Polynomial,
        order: str,
        given: Sequence[Theorem],
        known: list[Theorem],
        quickly: bool,
    ) -> Iterator[tuple[list[Theorem], bool]]:
        """Lemmas to try, each batch with whether to keep it for the later ones."""
        kernel, facts = self.kernel, self.proof.facts

        def in_sight() -> list[Polynomial]:
            return [goal, *_statements(known)]

        def each(batches: Iterator[list[Theorem]]) -> Iterator[tuple[list[Theorem], bool]]:
            return ((batch, False) for batch in batches)

        numerator = common_factor(self.algebra, goal)[1]
        yield instances.rewrites(kernel, facts, [goal, numerator], widely=False), True
        if order != "=":
            yield squares.nonzero_vectors(self, goal, given), False
            yield squares.quadratic_forms(self, in_sight(), given), True
        if quickly:
            return
        yield self._far_facts(goal, known), False
        yield instances.shifts(kernel, in_sight()), True
        if order == "≠":
            signs = (self.prove(goal.scaled(sign), ">", given) for sign in (1, -1))
            yield list(islice(filter(None, signs), 1)), False
        elif order == "=":
            yield convexity.equal_exponents(self, goal, known), False
            yield from each(subgoals.termwise(self, goal, order, given))
            yield instances.rewrites(kernel, facts, [goal, numerator], widely=True), False
            yield convexity.tangents(self, [goal], pairwise=True), False
            yield from each(subgoals.as_a_norm(self, goal, given))
        else:
            yield list(subgoals.terms_of_sums(self, in_sight())), True
            yield convexity.tangents(self, [goal], pairwise=False), False
            yield squares.cauchy_schwarz(self, [goal]), False
            yield from each(subgoals.termwise(self, goal, order, given))
            jensen = list(convexity.jensen(self, goal))
            yield (
                jensen + instances.rewrites(kernel, facts, _statements(jensen), widely=False),
                False,
            )
            yield convexity.tangents(self, in_sight(), pairwise=True), False
            yield from each(subgoals.simpler(self, goal, order, given))
            yield instances.rewrites(kernel, facts, [goal], widely=True), False
            yield squares.cauchy_schwarz(self, in_sight()), False
            yield from each(subgoals.by_elimination(self, goal, order, given))
            closed = [
                f for f in facts if f.polynomial.free.isdisjoint(self.algebra.indices.generic)
            ]
            bounds = list(subgoals.terms_of_sums(self, [goal, *_statements(closed)]))
            yield closed + bounds if bounds else [], False

    def _refine(self, goal: Polynomial, order: str, known: list[Theorem]) -> Theorem | None:
        """Adds tangents wherever z3 thinks that the goal fails."""
        lemmas = _distinct(known + convexity.tangents(self, [goal], pairwise=False))
        for _ in range(_MAX_REFINEMENTS if convexity.exponents([goal]) else 0):
            result: Theorem | Query = self.kernel.by_arithmetic(goal, order, lemmas)
            if isinstance(result, Theorem):
                return result
            more = _distinct(lemmas + convexity.tangents_near(self, [goal], result))
            if len(more) == len(lemmas):
                break
            lemmas = more
        return None


def _has_free_sign(term: Polynomial, known: Sequence[Theorem]) -> bool:
    """Whether an odd power of an unknown, of which nothing is known, can flip the term's sign."""
    constrained = atoms_of(_statements(known))
    odd = (atom for monomial in term.terms for atom, times in monomial if times % 2 == 1)
    return any(a.kind == "var" and a.indices and a not in constrained for a in odd)


def _statements(theorems: Sequence[Theorem]) -> list[Polynomial]:
    return [theorem.polynomial for theorem in theorems]


def _distinct(theorems: Sequence[Theorem]) -> list[Theorem]:
    return list({(each.polynomial, each.order): each for each in theorems}.values())
