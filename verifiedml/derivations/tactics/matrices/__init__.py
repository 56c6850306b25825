"""Tactics that see matrices, where the normal form has only their entries."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import MATRIX_KINDS, Polynomial
from verifiedml.derivations.tactics.instances import instances, statements
from verifiedml.derivations.tactics.matrices.determinants import Determinants, of_logarithms
from verifiedml.derivations.tactics.matrices.forms import SPECTRAL_KINDS, Forms, Spectra
from verifiedml.derivations.tactics.matrices.rewriting import Rewriter
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import atoms_of


class MatrixTactics:
    def __init__(self, prover: Prover) -> None:
        self._prover, self._kernel, self._algebra = prover, prover.kernel, prover.algebra

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self._prover)

    @cached_property
    def _determinants(self) -> Determinants:
        return Determinants(self._rewriter)

    @cached_property
    def _spectra(self) -> Spectra:
        return Spectra(self._rewriter)

    def simplify_determinant(self, value: Polynomial) -> Theorem | None:
        atom = value.lone_atom
        return self._determinants.simplified(atom) if atom and atom.kind == "determinant" else None

    def identity(self, goal: Polynomial) -> Theorem | None:
        """goal = 0 by rewriting, where there are equations between matrices."""
        if not self._has_rules(goal):
            return None
        rewriter, entry = self._rewriter, self._rewriter.words.around(goal)
        if theorem := rewriter.identity(entry):
            return theorem
        return rewriter.identity(entry) if rewriter.invert_units() else None

    def _has_rules(self, goal: Polynomial) -> bool:
        equations = (fact.polynomial for fact in self._kernel.facts if fact.order == "=")
        sums = (atom for each in equations for atom in each.atoms if atom.kind == "sum")
        return any(len(self._algebra.generic(atom)) == 2 for atom in sums) or any(
            atom.kind in MATRIX_KINDS for atom in goal.all_atoms(under_binders=True)
        )

    def prove(
        self,
        goal: Polynomial,
        order: str,
        given: Sequence[Theorem],
        known: list[Theorem],
        quickly: bool,
    ) -> Theorem | None:
        """`known` is what the assumptions say of the goal's atoms."""
        for lemmas in self._attempts(goal, order, given, known, quickly):
            if lemmas:
                near = instances(self._kernel, self._scalar_facts(), statements(lemmas))
                premises = {(x.polynomial, x.order): x for x in [*known, *lemmas, *near]}
                result = self._kernel.by_arithmetic(goal, order, list(premises.values()))
                if isinstance(result, Theorem):
                    return result
        return None

    def _scalar_facts(self) -> list[Theorem]:
        return [
            fact for fact in self._kernel.facts if len(self._algebra.generic(fact.polynomial)) < 2
        ]

    def _attempts(
        self,
        goal: Polynomial,
        order: str,
        given: Sequence[Theorem],
        known: list[Theorem],
        quickly: bool,
    ) -> Iterator[list[Theorem]]:
        kinds = {atom.kind for atom in atoms_of([goal])}
        bounds = [
            fact
            for fact in self._kernel.facts
            if any(atom.kind in SPECTRAL_KINDS for atom in fact.polynomial.all_atoms())
        ]
        if "determinant" in kinds:
            yield from self._of_determinants(goal, order, quickly)
        if order == ">" and given and "sum" in kinds and self._may_be_invertible(goal):
            yield list(filter(None, [self._determinants.strict_form(goal, given)]))
        if order == "=" and not kinds.isdisjoint(SPECTRAL_KINDS) and not quickly:
            first = self._prover.prove(goal, "≥", given)
            second = first and self._prover.prove(-goal, "≥", given)
            yield [first, second] if first and second else []
        elif order != "=" and (bounds or not kinds.isdisjoint(SPECTRAL_KINDS)):
            if "sum" in kinds or not kinds.isdisjoint(SPECTRAL_KINDS):
                bounds = instances(self._kernel, bounds, statements(bounds)) or bounds
                for laws in self._spectra.lemmas(goal, [*known, *bounds]):
                    yield self._with_forms(goal, laws, [*given, *laws], is_spectral=True)
        elif order != "=" and "sum" in kinds and self.takes_forms(goal):
            yield self._in_normal_form(goal, order, given)
            yield self._with_forms(goal, [], given, is_spectral=False)

    def takes_forms(self, goal: Polynomial) -> bool:
        """Whether to choose quadratic forms by words. By entries is quicker only for one matrix."""
        sizes = [len(self._algebra.generic(each.entry)) for each in self._kernel.definite]
        return sum(sizes) > 2 or self._may_be_invertible(goal)

    def _in_normal_form(
        self, goal: Polynomial, order: str, given: Sequence[Theorem]
    ) -> list[Theorem]:
        if self._algebra.generic(goal) or not self._has_rules(goal):
            return []
        equation = self._rewriter.lemmas(self._rewriter.words.around(goal))[0]
        rest = goal - equation.polynomial
        theorem = self._prover.prove(rest, order, given, quickly=True) if rest != goal else None
        return [equation, theorem] if theorem else []

    def _may_be_invertible(self, goal: Polynomial) -> bool:
        facts = statements(self._kernel.facts)
        return self._has_rules(goal) or any(a.kind == "determinant" for f in facts for a in f.atoms)

    def _with_forms(
        self, goal: Polynomial, laws: list[Theorem], given: Sequence[Theorem], *, is_spectral: bool
    ) -> list[Theorem]:
        laws = laws + self._rewriter.scalar_lemmas([goal, *statements(laws)])
        has_norms = is_spectral and any(a.kind == "norm" for a in atoms_of(statements(laws)))
        forms = Forms(self._rewriter, [goal, *statements(laws)], given).lemmas(has_norms=has_norms)
        return laws + forms + self._rewriter.scalar_lemmas(statements(forms))

    def _of_determinants(
        self, goal: Polynomial, order: str, quickly: bool
    ) -> Iterator[list[Theorem]]:
        if order == "=" and not quickly:
            yield of_logarithms(self._rewriter, goal)
        determinants = self._determinants
        lemmas = determinants.known_signs([goal])
        yield lemmas
        sources = [] if quickly else [determinants.expansions(goal), determinants.signs([goal])]
        for batch in chain(*(sources if order in ("=", "≠") else sources[::-1])):
            if batch and order != "=":
                batch += determinants.known_signs(statements(batch))
                batch = self._with_forms(goal, batch, (), is_spectral=False)
            lemmas = lemmas + batch
            yield lemmas if batch else []
