"""The lemmas that the laws give for a goal, the cheapest first."""

from collections.abc import Iterator, Sequence

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import Atom, Polynomial, lone
from verifiedml.derivations.core.universals import UniversalRules
from verifiedml.derivations.tactics.instances import instances, rewrites, statements
from verifiedml.derivations.tactics.points.combination import Program, signed_constants
from verifiedml.derivations.tactics.points.gram import Gram, vectors_in
from verifiedml.derivations.tactics.points.laws import Instantiation
from verifiedml.derivations.tactics.points.survey import Survey
from verifiedml.derivations.tactics.prover import Prover

_FEW = 8
_MAX_VECTORS = 10
_MAX_SLACKS = 4


class Points:
    """One for each proof."""

    def __init__(self, prover: Prover, rules: UniversalRules) -> None:
        self._prover, self._rules = prover, rules
        self._laws = Instantiation(prover, rules)
        self._surveyor = self._laws.surveyor

    def likely(
        self, goal: Polynomial, order: str, known: Sequence[Theorem]
    ) -> Iterator[tuple[list[Theorem], bool]]:
        """Those that speak only of calls which the goal and the facts near it have."""
        kernel, laws, goals = self._prover.kernel, self._laws, [goal, *statements(known)]
        has_equations = any(fact.order == "=" for fact in kernel.facts)
        atoms = (atom for each in goals for atom in each.all_atoms(under_binders=True))
        if not (self._rules.laws or (has_equations and any(a.kind == "call" for a in atoms))):
            return
        laws.patterns()
        count, survey = len(kernel.facts), self._surveyor(goals)
        laws.adopt_equations(survey)
        if has_equations:
            laws.adopt_congruences(survey)
        if len(kernel.facts) > count:
            yield (
                instances(kernel, kernel.facts[count:], goals)
                + rewrites(kernel, goals, widely=False),
                True,
            )
        if not self._rules.laws:
            return
        lemmas = laws.inequalities(self._surveyor([goal]), [goal], missing=0)
        if theorem := kernel.by_signs(goal, order, lemmas):
            yield [theorem], False
        yield lemmas[:_FEW], True
        if order in "≥>":
            yield self._combination(goal, known, missing=0), False

    def unlikely(
        self, goal: Polynomial, order: str, known: Sequence[Theorem]
    ) -> Iterator[tuple[list[Theorem], bool]]:
        for missing in (1, 3) if self._rules.laws and order in "≥>" else ():
            yield self._combination(goal, known, missing=missing), False

    def _combination(
        self, goal: Polynomial, known: Sequence[Theorem], missing: int
    ) -> list[Theorem]:
        kernel, laws = self._prover.kernel, self._laws
        goals = [goal, *statements(known)]
        survey = self._surveyor(goals)
        equations = self._vector_equations(survey, goals)
        survey.include(self._surveyor(statements(equations)))
        lemmas = laws.inequalities(survey, goals, missing=missing)
        lemmas += instances(kernel, kernel.facts, [goal, *statements(lemmas)], links=2)
        whole = self._surveyor([*goals, *statements(lemmas)])
        equations = self._vector_equations(whole, goals)
        vectors = dict.fromkeys([*whole.vectors, *vectors_in(self._surveyor, equations)])
        plain = [v for v in vectors if v.entry.free.isdisjoint(whole.running)]
        gram = Gram(self._prover, plain[:_MAX_VECTORS])
        sides = [*gram.vectors, *gram.differences(laws.points(survey))]
        sides += [v for form in [goal, *statements(lemmas)] for v in gram.completions(form)]
        squares = gram.squares(v for v in sides if v.entry.free.isdisjoint(whole.running))
        scalars = [
            f
            for f in kernel.facts
            if f.order == "=" and not f.polynomial.free & whole.running.keys()
        ]
        more = (
            rewrites(kernel, statements(lemmas), widely=False) if whole.running and scalars else []
        )
        pool = [*known, *lemmas, *squares, *gram.multiples(equations), *more]
        return self._program(goal, pool).solution()

    def _program(self, goal: Polynomial, pool: list[Theorem]) -> Program:
        pool = list(
            {
                (e.polynomial, e.order): e for e in pool if e.order != "≠" and e.polynomial.terms
            }.values()
        )
        atoms = {atom: None for each in [goal, *statements(pool)] for atom in each.atoms}
        plain = {atom: None for atom in atoms if self._is_constant(atom)}
        constants = signed_constants(self._prover, list(plain), pool)
        slacks = [
            each
            for each in pool
            if each.order != "="
            and len(each.polynomial.terms) > 1
            and constants.keys() >= set(each.polynomial.atoms)
        ][:_MAX_SLACKS]
        columns: list[tuple[Theorem, ...]] = [(each,) for each in pool]
        columns += [(slack, each) for slack in slacks for each in pool if each.order != "="]
        return Program(self._prover, constants, goal, [(), *columns])

    def _is_constant(self, atom: Atom) -> bool:
        """Whether it holds no call and no entry of a point."""
        algebra, rows = self._prover.algebra, self._surveyor.rows
        inside = list(lone(atom).all_atoms(under_binders=True))
        names = (name for each in inside for name in each.bound)
        return all(a.kind != "call" for a in inside) and rows.keys().isdisjoint(
            map(algebra.span, names)
        )

    def _vector_equations(self, survey: Survey, goals: Sequence[Polynomial]) -> list[Theorem]:
        """The facts that equate one of the vectors to others, at the row of that."""
        kernel, rows = self._prover.kernel, self._surveyor.rows.values()
        entries = [vector.entry for vector in (*survey.vectors, *survey.labels) if vector.row]
        facts = [fact for fact in kernel.facts if fact.order == "="]
        found = instances(kernel, facts, entries, links=2)
        return [each for each in found if not each.polynomial.free.isdisjoint(rows)]
