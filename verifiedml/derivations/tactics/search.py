"""Proof search: gives z3 batches of lemmas, the cheapest first."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import Polynomial
from verifiedml.derivations.tactics import (
    convexity,
    elimination,
    expectations,
    sequences,
    single_terms,
    squares,
    subgoals,
)
from verifiedml.derivations.tactics.antiderivatives import antiderivative
from verifiedml.derivations.tactics.instances import (
    distinct,
    instances,
    rewrites,
    shifts,
    statements,
)
from verifiedml.derivations.tactics.matrices import MatrixTactics
from verifiedml.derivations.tactics.points.batches import Points
from verifiedml.derivations.tactics.prover import Prover, has_free_sign
from verifiedml.derivations.tactics.shapes import atoms_of, guess_factors

_MAX_REFINEMENTS = 25


class Search(Prover):
    """The order in which tactics are tried, for one proof."""

    guess_factors = staticmethod(guess_factors)
    antiderivative = antiderivative

    @cached_property
    def _points(self) -> Points:
        return Points(self, self.universals)

    @cached_property
    def _matrix_tactics(self) -> MatrixTactics:
        return MatrixTactics(self)

    def simplify_determinant(self, value: Polynomial) -> Theorem | None:
        return self._matrix_tactics.simplify_determinant(value)

    def _search(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], quickly: bool
    ) -> Theorem | None:
        if (theorem := self.kernel.by_signs(goal, order, given)) or goal.value is not None:
            return theorem
        if order == "=" and (theorem := self._matrix_tactics.identity(goal)):
            return theorem
        if order == "=" and not quickly and (theorem := elimination.combination(self, goal)):
            return theorem
        is_direct = not quickly and not expectations.is_about_means(self, goal)
        if is_direct and (theorem := self._points.prove(goal, order, given)):
            return theorem
        known = self._near_facts([goal], given)
        if theorem := self.kernel.by_signs(goal, order, known):
            return theorem
        is_plain_product = len(goal.terms) == 1 and not self.kernel.definite
        if quickly and is_plain_product and has_free_sign(goal, known):
            return None
        result = self.kernel.by_arithmetic(goal, order, known)
        if isinstance(result, Theorem):
            return result
        if theorem := self._matrix_tactics.prove(goal, order, given, known, quickly):
            return theorem
        for batch, keep in self._batches(goal, order, given, known, quickly):
            if batch:
                batch = batch + self._near_facts([goal, *statements(batch)], given)
                result = self.kernel.by_arithmetic(goal, order, distinct([*known, *batch]))
                if isinstance(result, Theorem):
                    return result
                known += batch if keep else []
        is_top = not quickly and self._depth == 1
        return self._refine(goal, order, known) if is_top and order != "=" else None

    def _near_facts(self, goals: list[Polynomial], given: Sequence[Theorem]) -> list[Theorem]:
        """What the assumptions, the laws of max and the signs of sums say of the goals' atoms."""
        laws = subgoals.laws_of_maxima(self.kernel, goals)
        goals = goals + [law.polynomial for law in laws if law.order == "="]
        laws += expectations.means_of_facts(self, goals)
        found = instances(self.kernel, [*self.kernel.facts, *laws], goals) + list(given)
        sums = [atom for atom in atoms_of([*goals, *statements(found)]) if atom.kind == "sum"]
        found += sequences.bounds_on_products(self, [*goals, *statements(found)])
        return distinct(found + [lemma for atom in sums for lemma in self.sign_of_sum(atom)])

    def _far_facts(self, goal: Polynomial, known: list[Theorem]) -> list[Theorem]:
        """The rest of a long chain of assumptions, of which `_near_facts` follows a few links."""
        near, facts = set(statements(known)), self.kernel.facts
        chain = instances(self.kernel, facts, [goal], links=len(facts))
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
        kernel = self.kernel

        def so_far() -> list[Polynomial]:
            return [goal, *statements(known)]

        def each(batches: Iterator[list[Theorem]]) -> Iterator[tuple[list[Theorem], bool]]:
            return ((batch, False) for batch in batches)

        numerator = self.algebra.without_common_factor(goal)
        yield rewrites(kernel, [goal, numerator], widely=False), True
        by_words = self._matrix_tactics.takes_forms(goal) and any(
            a.kind == "sum" for a in goal.atoms
        )
        if order != "=":
            yield squares.nonzero_vectors(self, goal, given), False
            if not by_words:
                yield squares.quadratic_forms(self, so_far(), given), True
        if any(atom.kind == "floor" for atom in goal.atoms):
            yield [kernel.whole(goal.scaled(sign)) for sign in (1, -1)], True
        yield sequences.closed_forms(self, so_far()), True
        if quickly:
            return
        yield single_terms.past_the_end(self, [goal]), True
        yield single_terms.at_equal_indices(self, so_far()), True
        yield single_terms.all_but_one(self, so_far()), False
        yield from expectations.batches(self, goal, order, given, is_random=False)
        if expectations.is_about_means(self, goal):
            yield list(filter(None, [self._points.prove(goal, order, given)])), False
        yield from ((batch, True) for batch in self._points.lemmas(goal, known))
        yield self._far_facts(goal, known), False
        yield from expectations.batches(self, goal, order, given, is_random=True)
        yield shifts(kernel, so_far()), True
        yield sequences.shifted_series(self, goal), True
        yield sequences.compared_series(self, so_far()), True
        yield from each(sequences.summed_assumptions(self, goal))
        if order == "≠":
            signs = (self.prove(goal.scaled(sign), ">", given) for sign in (1, -1))
            yield list(islice(filter(None, signs), 1)), False
        elif order == "=":
            yield convexity.equal_exponents(self, goal, known), False
            yield convexity.tangents_at_labels(self, goal, known), False
            yield from each(subgoals.termwise(self, goal, order, given))
            yield rewrites(kernel, [goal, numerator], widely=True), False
            yield convexity.tangents(self, [goal], pairwise=True), False
            yield from each(subgoals.as_a_norm(self, goal, given))
        else:
            yield squares.quadratic_forms(self, so_far(), given) if by_words else [], True
            yield list(subgoals.terms_of_sums(self, so_far())), True
            yield convexity.tangents(self, [goal], pairwise=False), False
            yield subgoals.at_the_maximum(self, goal), False
            yield squares.cauchy_schwarz(self, [goal]), False
            yield from each(subgoals.termwise_but_one(self, goal, given))
            yield from each(subgoals.termwise(self, goal, order, given))
            jensen = list(convexity.jensen(self, goal))
            yield jensen + rewrites(kernel, statements(jensen), widely=False), False
            yield convexity.tangents(self, so_far(), pairwise=True), False
            yield from each(subgoals.simpler(self, goal, order, given))
            yield rewrites(kernel, [goal], widely=True), False
            yield squares.cauchy_schwarz(self, so_far()), False
            yield from each(subgoals.by_elimination(self, goal, order, given))
            closed = [f for f in kernel.facts if not self.algebra.generic(f.polynomial)]
            bounds = list(subgoals.terms_of_sums(self, [goal, *statements(closed)]))
            yield closed + bounds if bounds else [], False

    def _refine(self, goal: Polynomial, order: str, known: list[Theorem]) -> Theorem | None:
        """Adds tangents wherever z3 thinks that the goal fails."""
        lemmas = distinct(known + convexity.tangents(self, [goal], pairwise=False))
        for _ in range(_MAX_REFINEMENTS if convexity.exponents([goal]) else 0):
            result = self.kernel.by_arithmetic(goal, order, lemmas)
            if isinstance(result, Theorem):
                return result
            more = distinct(lemmas + convexity.tangents_near(self, [goal], result))
            if len(more) == len(lemmas):
                break
            lemmas = more
        return None
