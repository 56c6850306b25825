"""Reducing a goal, by the rules of logic, to relations for the prover."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias, assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.binding import free_in, normal_form
from verifiedml.derivations.theorems.formulas import Formula
from verifiedml.derivations.theorems.instances import Chooser, choose
from verifiedml.derivations.theorems.substitution import substitute

# A contradiction is looked for with so many of the latest relations.
_OPPOSED = 3


@dataclass(frozen=True, eq=False)
class Known:
    """A formula that holds once the steps of `after` are proved.

    `assumptions` is what the prover can take of it, and `names` are those by which `use` and
    `apply` find it.
    """

    formula: Formula
    assumptions: tuple[Assumption, ...]
    after: tuple[Step, ...] = ()
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, formula: Formula, after: Sequence[Step] = ()) -> Known:
        found = (f.as_assumption(piece, text_of(piece)) for piece in f.pieces(formula))
        return cls(formula, tuple(filter(None, found)), tuple(after))

    @cached_property
    def normal_forms(self) -> frozenset[Hashable]:
        return frozenset(map(normal_form, f.pieces(self.formula)))

    @cached_property
    def unknowns(self) -> frozenset[object]:
        return frozenset(free_in(self.formula))

    @property
    def is_whole(self) -> bool:
        """Whether its assumptions say all that it does."""
        return len(self.assumptions) >= len(list(f.pieces(self.formula)))


def text_of(formula: Formula) -> str:
    """Its conclusions as written, for a message."""
    if isinstance(formula, f.Universal | f.Existential):
        return text_of(formula.body)
    if isinstance(formula, f.Holds):
        return formula.text
    sign = " and " if isinstance(formula, f.Conjunction) else " or "
    return sign.join(dict.fromkeys(map(text_of, formula.parts))) or "a contradiction"


@dataclass(frozen=True)
class ToProve:
    """The relation, from the premises and what the obligation offers."""

    relation: t.Relation
    premises: tuple[Assumption, ...]
    text: str


@dataclass(frozen=True)
class EachOf:
    parts: tuple[Task, ...]


@dataclass(frozen=True)
class OneOf:
    """With no parts it cannot be done. `failure` is what to say if none of them is."""

    parts: tuple[Task, ...]
    failure: str


Task: TypeAlias = ToProve | EachOf | OneOf

DONE = EachOf(())


class GoalReducer:
    """`matched` gains what a part of a goal was found among."""

    def __init__(self, witnesses: Chooser, kinks: Collection[t.Function]) -> None:
        self._witnesses, self._kinks = witnesses, kinks
        self.matched: list[Known] = []

    def reduce(self, goal: Formula, known: Sequence[Known], premises: Sequence[Known] = ()) -> Task:
        """A task that, once done, shows the goal. `known` ends in what is most to the point."""
        tasks = (self._piece(piece, known, premises) for piece in f.pieces(goal))
        return EachOf(tuple(task for task in tasks if task != DONE))

    def _piece(self, goal: Formula, known: Sequence[Known], premises: Sequence[Known]) -> Task:
        wanted = normal_form(goal)
        if same := next(
            (each for each in (*premises, *known) if wanted in each.normal_forms), None
        ):
            self.matched.append(same)
            return DONE
        match goal:
            case f.Holds() if chords := f.convexity(goal):
                return self.reduce(chords, known, premises)
            case f.Holds(relation=t.Relation(left=t.InClass() | t.LawStatement())):
                return OneOf((), f"{goal.text} is not known; assume it, or apply a theorem")
            case f.Holds():
                assumed = tuple(each for premise in premises for each in premise.assumptions)
                return ToProve(goal.relation, assumed, goal.text)
            case f.Conjunction():
                return self.reduce(goal, known, premises)
            case f.Universal():
                fresh = substitute(goal, {})
                return self.reduce(fresh.body, known, [*premises, *map(Known.of, fresh.premises)])
            case f.Existential():
                return self._by_witnesses(goal, known, premises)
            case f.Disjunction(parts=()):
                opposed = _opposites([*known, *premises])
                self.matched += [source for source, _ in opposed]
                goals = [x for _, x in opposed] or [f.compared(t.ONE, "<", t.ONE)]
                tasks = (self._piece(x, known, premises) for x in goals)
                return OneOf(tuple(tasks), "no contradiction was found")
            case f.Disjunction():
                places = reversed(range(len(goal.parts)))
                ways = (way for at in places for way in self._ways_to(goal, at, known, premises))
                return OneOf(tuple(ways), f"no proof was found of {text_of(goal)}")
        assert_never(goal)

    def _by_witnesses(
        self, goal: f.Existential, known: Sequence[Known], premises: Sequence[Known]
    ) -> Task:
        try:
            values, conditions = choose(goal.variables, self._witnesses, self._kinks)
            if missing := [each.name for each in goal.variables if each not in values]:
                raise Unreadable(f"it needs a witness for {missing[0]}; give one with `take`")
            return self.reduce(
                f.all_of([*conditions, substitute(goal.body, values)]), known, premises
            )
        except Unreadable as error:
            return OneOf((), str(error))

    def _ways_to(
        self, goal: f.Disjunction, place: int, known: Sequence[Known], premises: Sequence[Known]
    ) -> Iterator[Task]:
        """One part holds if the others do not, or else by itself."""
        part, others = goal.parts[place], goal.parts[:place] + goal.parts[place + 1 :]
        if negations := list(filter(None, map(f.negation, others))):
            condition = self.reduce(f.all_of(pair[1] for pair in negations), known, premises)
            failing = [Known.of(pair[0]) for pair in negations]
            yield EachOf((self.reduce(part, known, [*premises, *failing]), condition))
        yield self.reduce(part, known, premises)


def _opposites(known: Sequence[Known]) -> list[tuple[Known, f.Holds]]:
    """To prove any of these is to reach a contradiction. Each is with what it contradicts."""
    opposed = [
        (each, replace(piece, relation=other))
        for each in known
        for piece in f.pieces(each.formula)
        if isinstance(piece, f.Holds) and (other := f.opposite(piece.relation))
    ]
    return opposed[: -_OPPOSED - 1 : -1]
