"""The lemmas that the laws give for a goal, the cheapest first."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, Atom, OutOfReach, Polynomial, lone
from verifiedml.derivations.core.universals import UniversalRules
from verifiedml.derivations.tactics.instances import (
    distinct,
    instances,
    rewrites,
    shifts,
    statements,
)
from verifiedml.derivations.tactics.points.gram import (
    Gram,
    subtracted_root,
    vectors_in,
    without_root,
)
from verifiedml.derivations.tactics.points.laws import Instantiation
from verifiedml.derivations.tactics.points.multipliers import Multipliers
from verifiedml.derivations.tactics.points.semidefinite import proposed_squares
from verifiedml.derivations.tactics.points.survey import Survey
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.subgoals import as_one_sum

_FEW = 8
_MAX_VECTORS = 10
_MAX_PROGRAMS = 12


class _Stage(NamedTuple):
    """What one linear program may draw on.

    Attributes:
        missing: how many calls an instance may bring in that the goal lacks.
        new_vectors: the same for the vectors of an equation. With −1, no equations or squares.
        completes_squares: whether to try squares with the constants in them.
    """

    missing: int
    new_vectors: int
    completes_squares: bool = False


_JENSEN, _SUMMED = _Stage(missing=1, new_vectors=-1), _Stage(missing=1, new_vectors=1)
_FACTS = _Stage(missing=0, new_vectors=-1)
_SEMIDEFINITE = _Stage(missing=2, new_vectors=2)
_STAGES = _Stage(0, 1), _Stage(1, 1, completes_squares=True), _Stage(3, 2, completes_squares=True)


class Points:
    """One for each proof."""

    def __init__(self, prover: Prover, rules: UniversalRules) -> None:
        self._prover, self._rules = prover, rules
        self._laws = Instantiation(prover, rules)
        self._surveyor = self._laws.surveyor
        self._programs_left, self._may_solve_semidefinite = _MAX_PROGRAMS, True
        self._program = Multipliers(prover, self._surveyor).program

    def prove(self, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Theorem | None:
        """As a linear combination, first of lemmas on the calls that it has, and then of more."""
        if not self._rules.laws or order == "≠":
            return None
        try:
            return self._prove(goal, order, given)
        except (OutOfReach, OverflowError):  # Such as a number that no float holds.
            self._prover.algebra.spend(0)  # raises again if the cause was the work limit
            return None

    def _prove(self, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Theorem | None:
        kernel, laws = self._prover.kernel, self._laws
        laws.patterns()
        own = self._surveyor([goal])
        if not (own.labels or own.vectors):
            return None
        adopted = self._adopted(goal, given)
        known = [*given, *(adopted if order == "=" else []), *self._facts_on(goal)]
        if order != "=":
            known += laws.inequalities(own, [goal], missing=0)
        if theorem := kernel.by_signs(goal, order, known):
            return theorem
        if order == "=" or any(atom.kind == "max" for atom in goal.atoms):
            return None
        if theorem := self._by_squaring(goal, order, given):
            return theorem
        if not own.running:
            return self._combined(goal, order, known, _STAGES)
        return (
            self._combined(goal, order, known, [_FACTS, _JENSEN])
            or self._termwise(goal, order, given)
            or self._combined(goal, order, known, [_SUMMED])
        )

    def _combined(
        self, goal: Polynomial, order: str, known: Sequence[Theorem], stages: Sequence[_Stage]
    ) -> Theorem | None:
        for stage in stages[: self._programs_left]:
            self._programs_left -= 1
            chosen = self._program(goal, self._pool(goal, known, stage)).solution()
            if not chosen and stage is _STAGES[-1] and self._may_solve_semidefinite:
                self._may_solve_semidefinite = False
                chosen = self._with_further_squares(goal, known)
            if chosen:
                answer = self._prover.kernel.by_arithmetic(goal, order, chosen)
                return answer if isinstance(answer, Theorem) else None
        return None

    def _with_further_squares(self, goal: Polynomial, known: Sequence[Theorem]) -> list[Theorem]:
        pool = self._pool(goal, known, _SEMIDEFINITE)
        vectors = self._surveyor([goal, *statements(pool)]).vectors
        gram = Gram(self._prover, vectors if len(vectors) <= _MAX_VECTORS else (), ())
        squares = gram.squares(proposed_squares(self._prover, self._program(goal, pool), gram))
        return self._program(goal, pool + squares).solution() if squares else []

    def _by_squaring(
        self, goal: Polynomial, order: str, given: Sequence[Theorem]
    ) -> Theorem | None:
        """a ≥ r for a norm r, if a ≥ 0 and a² ≥ r²."""
        prover, root = self._prover, subtracted_root(goal)
        if root is None or not (sign := prover.prove(goal + root, "≥", quickly=True)):
            return None
        squared = prover.algebra.times(goal, goal + root.scaled(2))
        if not (theorem := self.prove(squared, order, given)):
            return None
        answer = prover.kernel.by_arithmetic(goal, order, [sign, theorem])
        return answer if isinstance(answer, Theorem) else None

    def _termwise(self, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Theorem | None:
        """For one sum, and a rest with no member of the families that the sum runs over."""
        prover, algebra, rows = self._prover, self._prover.algebra, self._surveyor.rows
        ways = (way for way in as_one_sum(prover, goal) if algebra.span(way[0]) not in rows)
        for name, body, rest in islice(ways, 1):
            members = {
                a.label
                for a in body.all_atoms(under_binders=True)
                if a.kind == "var" and name in a.free
            }
            if members.isdisjoint(atom.label for atom in rest.all_atoms(under_binders=True)):
                share = algebra.times(rest, prover.reciprocal(algebra.sum([name], ONE)))
                if theorem := self.prove(body + share, order, given):
                    answer = prover.kernel.by_arithmetic(
                        goal, order, [prover.kernel.summed(theorem, [name])]
                    )
                    return answer if isinstance(answer, Theorem) else None
        return None

    def _facts_on(self, *goals: Polynomial) -> list[Theorem]:
        """Those on the terms of their sums too. Equations between vectors are left out."""
        kernel, algebra = self._prover.kernel, self._prover.algebra
        rows = self._surveyor.rows.keys() - set(map(algebra.span, algebra.generic(goals[0])))
        facts = [
            fact
            for fact in kernel.facts
            if fact.order != "="
            or rows.isdisjoint(map(algebra.span, algebra.generic(fact.polynomial)))
        ]
        terms = self._surveyor(goals).terms
        return instances(kernel, facts, [*goals, *terms], links=2, with_sums=False)

    def lemmas(self, goal: Polynomial, known: Sequence[Theorem]) -> Iterator[list[Theorem]]:
        """A few for the other tactics, which take over where the goal is no linear combination."""
        kernel, goals = self._prover.kernel, [goal, *statements(known)]
        atoms = (atom for each in goals for atom in each.all_atoms(under_binders=True))
        has_equations = any(fact.order == "=" for fact in kernel.facts)
        if self._rules.laws or (has_equations and any(atom.kind == "call" for atom in atoms)):
            self._laws.patterns()
            count, adopted = len(kernel.facts), self._adopted(goal, known)
            is_new = len(kernel.facts) > count or self._rules.laws
            yield adopted + rewrites(kernel, goals, widely=False) if is_new else []
            yield self._laws.inequalities(self._surveyor([goal]), [goal], missing=0)[:_FEW]
            if any(atom.kind in ("abs", "max") for atom in goal.atoms):
                yield self._laws.inequalities(self._surveyor([goal]), [goal], missing=1)[: 2 * _FEW]

    def _adopted(self, goal: Polynomial, known: Sequence[Theorem]) -> list[Theorem]:
        """Equations from the laws and from congruence. They are facts from now on."""
        kernel, goals = self._prover.kernel, [goal, *statements(known)]
        count, survey = len(kernel.facts), self._survey(goals)[0]
        self._laws.adopt_equations(survey)
        self._laws.adopt_congruences(survey)
        return instances(kernel, kernel.facts[count:], goals, with_sums=False)

    def _survey(
        self, goals: Sequence[Polynomial], new_vectors: int = 1
    ) -> tuple[Survey, list[Theorem]]:
        """With the facts that equate one of the vectors to others, which it covers too."""
        kernel, survey = self._prover.kernel, self._surveyor(goals)
        sites = [site for site in (*survey.vectors, *survey.labels) if site.row]
        facts = [fact for fact in kernel.facts if fact.order == "=" and new_vectors >= 0]
        entries = [site.entry for site in sites]
        equations = []
        for each in instances(kernel, facts, entries, links=new_vectors or 1, with_sums=False):
            own = set(vectors_in(self._surveyor, [each]))
            # Π(x) = x says where x lies, and is of no use in an inner product.
            is_membership = len(own) == 2 and own & self._surveyor([each.polynomial]).labels.keys()
            if own and len(own.difference(sites)) <= (0 if is_membership else new_vectors):
                equations.append(each)
        survey.include(self._surveyor(statements(equations)))
        survey.vectors |= dict.fromkeys(vectors_in(self._surveyor, equations))
        return survey, equations

    def _pool(self, goal: Polynomial, known: Sequence[Theorem], stage: _Stage) -> list[Theorem]:
        kernel, laws = self._prover.kernel, self._laws
        survey, _ = self._survey([goal], stage.new_vectors)
        if stage.missing:
            survey.include(self._surveyor(statements(known)))
        lemmas = [*known, *laws.inequalities(survey, [goal], missing=stage.missing)]
        if stage.missing > 2:  # Such as a lower bound, at the points that the others brought in.
            added = self._surveyor(statements(lemmas))
            added.labels = {
                site: own for site, own in added.labels.items() if site not in survey.labels
            }
            lemmas += laws.inequalities(added, [goal], missing=0, single_points=True)
        lemmas = distinct(lemmas + self._facts_on(goal, *statements(lemmas)))
        lemmas += [squared for each in lemmas if (squared := without_root(self._prover, each))]
        whole, equations = self._survey([goal, *statements(lemmas)], stage.new_vectors)
        if stage.new_vectors >= 0:
            gram = Gram(self._prover, islice(whole.vectors, _MAX_VECTORS), whole.running)
            sides = [*gram.vectors, *gram.differences(laws.points(survey))]
            for form in [goal, *statements(lemmas)] if stage.completes_squares else ():
                sides += gram.completions(form)
            lemmas += gram.squares(sides) + gram.multiples(equations)
        if not whole.running:
            return lemmas
        lemmas = [summed for each in lemmas for summed in laws.summed(each, whole)]
        sums = [goal, *statements(lemmas)]
        # Each pair of sums is tried, so gradients, which seldom telescope, are left out.
        terms = {
            atom: None
            for each in sums[: 1 if stage.new_vectors < 0 else None]
            for atom in each.atoms
        }
        lemmas += shifts(kernel, [lone(a) for a in terms if a in goal.atoms or _is_plain_sum(a)])
        is_weighted = any(set(weights) - {ONE} for weights in whole.running.values())
        return lemmas + (rewrites(kernel, sums, widely=False) if is_weighted else [])


def _is_plain_sum(atom: Atom) -> bool:
    inside = atom.parts[0].all_atoms(under_binders=True) if atom.kind == "sum" else ()
    calls = sum(each.kind == "call" for each in inside)
    return atom.kind == "sum" and (not calls or calls == len(atom.bound) == 1)
