"""What every tactic may call on: the kernel, and proofs of subgoals, which are remembered."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from verifiedml.derivations.building import subterms
from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import FIRST, Atom, OutOfReach, Polynomial, Span
from verifiedml.derivations.core.proof import Toolkit
from verifiedml.derivations.tactics import relevance
from verifiedml.derivations.tactics.instances import instances, statements
from verifiedml.derivations.tactics.shapes import atoms_of, unfoldings
from verifiedml.derivations.terms import SCALAR, Relation, Term

_MAX_DEPTH = 4


class Prover(ABC):
    def __init__(self, toolkit: Toolkit, relation: Relation) -> None:
        self.kernel, self.algebra = toolkit.kernel, toolkit.kernel.algebra
        self.reciprocal, self.log = toolkit.reciprocal, toolkit.log
        self.universals = toolkit.universals
        self.mean, self.expectation = toolkit.mean, toolkit.expectation
        # The expectation of each theorem so far, given what the atom is given.
        self.means: dict[tuple[Theorem, Atom | None], Theorem | None] = {}
        self.matrices, self.inverse = toolkit.matrices, toolkit.inverse
        self.definite = toolkit.definite
        self.is_strict = relation.operator in ("<", ">", "≠", "≻")
        self._relation, self._vector = relation, toolkit.vector
        self.series = toolkit.series
        self.known_bounds: dict[tuple[Atom, int], list[Theorem]] = {}
        self._depth = 0
        self._proved: dict[tuple[Polynomial, str], Theorem] = {}
        self._tried: set[tuple[object, ...]] = set()
        self._sum_signs: dict[tuple[Atom, int], list[Theorem]] = {}
        self._running: dict[tuple[Span, int], str] = {}
        self._spares: dict[Span, list[str]] = {}
        self._vectors: list[tuple[str, Polynomial]] | None = None

    def index_over(self, span: Span) -> str:
        """A generic index for this range. Each depth of the search has its own."""
        key = span, self._depth
        if key not in self._running:
            self._running[key] = self.algebra.new_index(span)
        return self._running[key]

    def vectors(self) -> Iterator[tuple[str, Polynomial]]:
        """The step's own vectors, each as an index and its entry there."""
        if self._vectors is None:
            self._vectors = []  # set first, since lowering may search in turn
            for term in islice(relevance.vectors(self._relation), 16):
                with suppress(OutOfReach):
                    self._vectors.append(self._vector(term))
        for name, vector in self._vectors:
            over = self.index_over(self.algebra.span(name))
            yield over, self.algebra.at(vector, {name: (over, 0)})

    def points(self, choose: Callable[[Term], Term | None]) -> Iterator[tuple[str, Polynomial]]:
        """The same for what `choose` finds in its parts. A scalar has the empty index."""
        for term in map(choose, subterms(self._relation.left, self._relation.right)):
            if term and term.shape[1] == SCALAR[1]:
                with suppress(OutOfReach):
                    name, entry = self._vector(term)
                    is_scalar = term.shape == SCALAR
                    yield (
                        ("", self.algebra.at(entry, {name: FIRST})) if is_scalar else (name, entry)
                    )

    def prove(
        self, goal: Polynomial, order: str, given: Sequence[Theorem] = (), *, quickly: bool = False
    ) -> Theorem | None:
        """A theorem that `goal order 0`. `quickly` tries only what is cheap."""
        quickly |= self._depth >= _MAX_DEPTH - 1
        attempt = goal, order, quickly, len(self.kernel.facts) + len(self.kernel.definite), *given
        if (goal, order) not in self._proved and attempt not in self._tried:
            self._tried.add(attempt)
            self._depth += 1
            try:
                if theorem := self._search(goal, order, given, quickly):
                    self._proved[goal, order] = theorem
            finally:
                self._depth -= 1
        return self._proved.get((goal, order))

    def remember(self, goal: Polynomial, order: str, lemmas: Sequence[Theorem]) -> bool:
        """Whether `goal order 0` follows from the lemmas. If so, `prove` finds it at once."""
        theorem = self.kernel.by_arithmetic(goal, order, lemmas)
        if isinstance(theorem, Theorem):
            self._proved[goal, order] = theorem
        return (goal, order) in self._proved

    def sign_of_sum(self, atom: Atom) -> list[Theorem]:
        """That the sum is positive, or not negative, if each of its terms is."""
        key = atom, len(self.kernel.facts)
        if key not in self._sum_signs:
            self._sum_signs[key] = []
            for fresh, unfolded in unfoldings(self.algebra, atom):
                name = self._spare_index(self.algebra.span(fresh), atom)
                term = self.algebra.at(unfolded, {fresh: (name, 0)})
                known = instances(self.kernel, self.kernel.facts, [term])
                known += [s for a in term.atoms if a.kind == "sum" for s in self.sign_of_sum(a)]
                sign = self.kernel.by_signs(term, "≥", known)
                is_random = any(map(self.algebra.is_outcome, term.free)) or any(
                    self.algebra.is_outcome(name) for each in term.atoms for name in each.bound
                )
                if is_random:  # Most facts about its factors only tie them to other unknowns.
                    own = {each for each in term.all_atoms() if each.kind != "sum"}
                    known = [each for each in known if own.issuperset(each.polynomial.atoms)]
                if not sign and (known or not is_random) and not has_free_sign(term, known):
                    sign = self._sign_by_arithmetic(term, known)
                if sign:
                    self._sum_signs[key] = [self.kernel.summed(sign, [name])]
                    break
        return self._sum_signs[key]

    def _sign_by_arithmetic(self, term: Polynomial, known: list[Theorem]) -> Theorem | None:
        """Most terms have no sign, and most new facts do not bear on them."""
        if (attempt := (term, *((each.polynomial, each.order) for each in known))) in self._tried:
            return None
        weak = self.kernel.by_arithmetic(term, "≥", known)
        if not isinstance(weak, Theorem):
            self._tried.add(attempt)
            return None
        strict = self.kernel.by_arithmetic(term, ">", known)
        return strict if isinstance(strict, Theorem) else weak

    def _spare_index(self, span: Span, atom: Atom) -> str:
        """One that is not free in the atom. With few of them, the facts need few instances."""
        spares = self._spares.setdefault(span, [])
        if atom.free.issuperset(spares):
            spares.append(self.algebra.new_index(span))
        return next(name for name in spares if name not in atom.free)

    @abstractmethod
    def _search(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], quickly: bool
    ) -> Theorem | None:
        """Looks for a proof of a goal that has not been tried."""


def has_free_sign(term: Polynomial, known: Sequence[Theorem]) -> bool:
    """Whether an odd power of an unknown, of which nothing is known, can flip the term's sign."""
    constrained = atoms_of(statements(known))
    odd = (atom for monomial in term.terms for atom, times in monomial if times % 2 == 1)
    return any(a.kind == "var" and a.indices and a not in constrained for a in odd)
