"""The state at one point of a proof, and the obligations that arise there."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.statements import differentiated
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.binding import free_in
from verifiedml.derivations.theorems.finiteness import taken_as_finite
from verifiedml.derivations.theorems.formulas import Formula
from verifiedml.derivations.theorems.goals import GoalReducer, Known, Task
from verifiedml.derivations.theorems.instances import Chooser, Slot
from verifiedml.derivations.theorems.substitution import Abstraction

# Of the last so many lemmas, so many are offered without being named.
_LOOKED_AT, _OFFERED = 24, 6


@dataclass(frozen=True, eq=False)
class Obligation:
    """A task for the prover. It counts as proved only once all that it `leans_on` is.

    Attributes:
        in_force: the hypotheses, and what the moves have added to them.
        is_refutable: whether those are all that is assumed, so that a point meeting them counts.
        named, near: the lemmas to try first, and those to add if that fails.
        is_written: whether it is a step that the author wrote, rather than one of a move.
    """

    task: Task
    in_force: tuple[Assumption, ...] = ()
    is_refutable: bool = False
    named: tuple[Assumption, ...] = ()
    near: tuple[Assumption, ...] = ()
    leans_on: tuple[Step, ...] = ()
    is_written: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class ProofStep(Step):
    """A step that the author wrote in a proof, or one that a move asks for."""

    obligation: Obligation

    @classmethod
    def of(cls, step: Step, obligation: Obligation) -> ProofStep:
        return cls(**vars(step), obligation=obligation)


@dataclass(frozen=True)
class Branch:
    """Each of the `lemmas` follows from what is `in_force`, for all values of the variables.

    Attributes:
        indices: those that are declared. That each has a value is in force too.
        kinks: the functions that are not taken to be smooth.
        order: all that is in force or a lemma, oldest first.
        finite: the only means and integrals that are taken to exist, unless all are.
    """

    goal: Formula
    in_force: tuple[Known, ...] = ()
    lemmas: tuple[Known, ...] = ()
    indices: tuple[t.IndexVariable, ...] = ()
    kinks: frozenset[t.Function] = frozenset()
    order: tuple[Known, ...] = ()
    finite: frozenset[Hashable] | None = None

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(each for known in self.in_force for each in known.assumptions)

    def assuming(self, *more: Known) -> Branch:
        return replace(self, in_force=self.in_force + more, order=self.order + more)

    def declaring(self, variables: Iterable[object]) -> Branch:
        indices = [each for each in variables if isinstance(each, t.IndexVariable) and each.range]
        return replace(self, indices=(*self.indices, *indices))

    def introducing(self, statement: f.Universal) -> Branch:
        """Its variables must be new here."""
        inner = self.declaring(statement.variables).assuming(*map(Known.of, statement.premises))
        return replace(inner, goal=statement.body)

    def knowing(self, instance: Formula) -> Branch:
        """The means of what is known for all values exist at each value."""
        if self.finite is None:
            return self
        return replace(self, finite=self.finite | taken_as_finite(instance))

    def with_lemma(
        self, formula: Formula, text: str, after: Sequence[Step], names: Iterable[str] = ()
    ) -> Branch:
        """It holds for every value of an index that nothing is assumed about."""
        fixed = {each for known in self.in_force for each in known.unknowns}
        fixed.update(free_in(*(index.range for index in self.indices)))
        loose = set(free_in(formula)) - fixed
        general = f.for_all((index for index in self.indices if index in loose), (), formula)
        found = filter(None, (f.as_assumption(piece, text) for piece in f.pieces(general)))
        lemma = Known(formula, tuple(found), tuple(after), tuple(names))
        return replace(self, lemmas=(*self.lemmas, lemma), order=(*self.order, lemma))

    def obligation(self, goal: Formula, named: Sequence[Known], witnesses: Chooser) -> Obligation:
        """`named` must be among the lemmas."""
        assert set(self.order).issuperset(named)
        self.admit(goal)
        named = [each for each in self.lemmas if each in named]
        wanted = {each for each in free_in(goal) if not isinstance(each, t.IndexVariable)}
        near = [
            each
            for each in self.lemmas[-_LOOKED_AT:]
            if each.assumptions and each not in named and (wanted & each.unknowns or not wanted)
        ][-_OFFERED:]
        reducer = GoalReducer(self.vetted(witnesses), self.kinks)
        task = reducer.reduce(goal, [*(x for x in self.order if x not in named), *named])
        offered = *self.in_force, *named, *near, *reducer.matched
        return Obligation(
            task,
            self.assumptions,
            all(known.is_whole for known in self.in_force),
            tuple(each for known in named for each in known.assumptions),
            tuple(each for known in near for each in known.assumptions),
            tuple(dict.fromkeys(step for known in offered for step in known.after)),
        )

    def vetted(self, chooser: Chooser) -> Chooser:
        def choose(slot: Slot) -> t.Index | Abstraction | None:
            value = chooser(slot)
            if isinstance(value, Abstraction):
                self.admit(f.for_all(value.indices, (), f.is_defined(value.body, "")))
            else:
                self._refuse_strays(value)
            return value

        return choose

    def _refuse_strays(self, whole: object) -> None:
        """The prover takes the range of a free index not to be empty."""
        for each in free_in(whole):
            if isinstance(each, t.IndexVariable) and each.range and each not in self.indices:
                raise Unreadable(
                    f"{each.name} may have no value; declare it in the proof with `let`"
                )

    def admit(self, formula: Formula) -> None:
        """Refuses what assumes something just by being written, as a derivative does."""
        self._refuse_strays(formula)
        for each in f.relations_in(formula) if self.kinks else ():
            if rough := self.kinks & differentiated(each.relation):
                name = min(function.name for function in rough)
                raise Unreadable(f"it takes {name} to be differentiable, and the theorem does not")
        if self.finite is not None and not taken_as_finite(formula) <= self.finite:
            raise Unreadable(
                "it has a mean or an integral that may be infinite, which would matter here; "
                r"assume it to be in \mathbb{R} before `theorem`"
            )
