"""The moves of a proof. Each states its rule, and returns what must be shown for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Step
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.binding import Unknown, free_in
from verifiedml.derivations.theorems.branches import Branch
from verifiedml.derivations.theorems.formulas import Formula, Quantifiable
from verifiedml.derivations.theorems.goals import Known
from verifiedml.derivations.theorems.instances import Chooser, choose, is_plainly_at_most
from verifiedml.derivations.theorems.substitution import (
    Abstraction,
    Values,
    renewed,
    substitute,
)


@dataclass(frozen=True, eq=False)
class WholeTheorem:
    """For all values of the unknowns, the hypotheses imply the conclusion.

    Attributes:
        kinks: the functions among the unknowns that need not be smooth.
        facts: the textbook facts that it rests on. A fact rests on itself.
        steps: all that must be proved for it, with the theorems that it applies.
        example: the step which shows that some values meet the hypotheses, if no others do.
    """

    name: str
    unknowns: tuple[Unknown, ...]
    hypotheses: tuple[Formula, ...]
    conclusion: Formula
    kinks: frozenset[t.Function] = frozenset()
    facts: frozenset[str] = frozenset()
    steps: tuple[Step, ...] = ()
    example: Step | None = None

    @classmethod
    def stated(cls, name: str, branch: Branch, conclusion: Formula) -> WholeTheorem:
        hypotheses = tuple(known.formula for known in branch.in_force)
        return cls(name, tuple(free_in(hypotheses, conclusion)), hypotheses, conclusion)

    @property
    def whole(self) -> Formula:
        """All that its statement writes."""
        return f.Conjunction((*self.hypotheses, self.conclusion))


@dataclass(frozen=True, eq=False, kw_only=True)
class TheoremStep(Step):
    """The conclusion of a theorem. It comes after the steps of its proof."""

    theorem: WholeTheorem

    @classmethod
    def of(cls, step: Step, theorem: WholeTheorem) -> TheoremStep:
        return cls(**vars(step), theorem=theorem)


def has_a_value(index: t.IndexVariable) -> list[Formula]:
    span = index.range
    if span is None or span.high == t.ENDLESS or is_plainly_at_most(span.low, span.high):
        return []
    return [f.compared(span.low, "≤", span.high, f"the range of {index.name} is not empty")]


def instance_of(
    theorem: WholeTheorem, chooser: Chooser, branch: Branch
) -> tuple[list[Formula], Formula]:
    """A theorem holds for any values of its unknowns: its conditions then, and its conclusion."""
    values, conditions = choose(
        theorem.unknowns, branch.vetted(chooser), branch.kinks, theorem.kinks
    )
    for unknown in theorem.unknowns:
        # A density stands for itself.
        if unknown not in values and not isinstance(unknown, t.JointDensity):
            raise Unreadable(
                f"{theorem.name} needs a value for {unknown.name}; give it after `with`"
            )
    hypotheses, conclusion = substitute((theorem.hypotheses, theorem.conclusion), values)
    return [*conditions, *hypotheses], conclusion


def specialised(
    formula: Formula, chooser: Chooser, branch: Branch
) -> tuple[list[Formula], Formula]:
    """What holds for all values holds for the chosen ones. The other variables stay bound.

    Each premise that has none of those becomes a condition.
    """
    if not isinstance(formula, f.Universal):
        return [], formula
    values, conditions = choose(formula.variables, branch.vetted(chooser), branch.kinks)
    staying = tuple(each for each in formula.variables if each not in values)
    if not set(staying).isdisjoint(free_in(*values)):
        raise Unreadable("give the sizes a value too, and the indices at which a range ends")
    rest = substitute(replace(formula, variables=staying), values)
    kept = [each for each in rest.premises if not set(rest.variables).isdisjoint(free_in(each))]
    conditions += [each for each in rest.premises if each not in kept]
    if rest.variables:
        return conditions, replace(rest, premises=tuple(kept))
    return conditions, rest.body


def witnesses(
    formula: Formula, names: Sequence[tuple[str, int]]
) -> tuple[list[Quantifiable], Formula] | None:
    """New variables for what is known to exist, and what holds of them.

    `names` has the name of each, and the number of its indices. If there is a witness for each
    index of a fixed range, they form a family. None if the formula is not of such a form.
    """
    outer: list[t.IndexVariable] = []
    if isinstance(formula, f.Universal) and not formula.premises:
        outer = [each for each in formula.variables if isinstance(each, t.IndexVariable)]
        formula = formula.body if len(outer) == len(formula.variables) else formula
    if not isinstance(formula, f.Existential) or len(formula.variables) != len(names):
        return None
    spans = tuple(index.range for index in outer if index.range)
    if len(spans) < len(outer) or any(getattr(x, "range", None) for x in free_in(spans)):
        return None
    values: Values = {}
    found = []
    for variable, (name, count) in zip(formula.variables, names, strict=True):
        family = variable.family if isinstance(variable, t.Symbol) else ()
        if count != len(outer) + len(family) or (
            outer and (family or not isinstance(variable, t.Symbol))
        ):
            return None
        new = replace(renewed(variable, values)[0], name=name)
        value: t.Index | t.Symbol | Abstraction
        if isinstance(new, t.IndexVariable):
            value = t.Index(new)
        elif outer:
            new = replace(new, family=spans)
            value = Abstraction((), (), t.Variable(new.shape, new, tuple(map(t.Index, outer))))
        else:
            value = new
        values = {**values, variable: value}
        found.append(new)
    return found, f.for_all(outer, (), substitute(formula.body, values))


def by_contradiction(branch: Branch) -> tuple[Formula, Branch]:
    """A goal holds if its negation is absurd: the condition for that, and what is left to show."""
    if (negated := f.negation(branch.goal)) is None:
        raise Unreadable(
            "the goal has no negation: it orders arrays, or has a supremum, a class or randomness"
        )
    return negated[1], replace(branch.assuming(Known.of(negated[0])), goal=f.FALSE)


def by_induction(
    branch: Branch, statement: f.Universal, variable: t.IndexVariable
) -> list[tuple[t.Index, Branch]]:
    """P holds for every value if it does for the first, and for each next one if for the last.

    For the base and then the step, what the variable stands for, and what is to be shown.
    """
    span = variable.range or t.Range(t.ONE, t.ENDLESS)
    if not set(statement.variables).isdisjoint(free_in(span)):
        raise Unreadable(
            f"the range of {variable.name} depends on another variable of the statement"
        )
    others = [each for each in statement.variables if each is not variable]
    claim = f.for_all(others, statement.premises, statement.body)

    def at(value: t.Index) -> Formula:
        return substitute(claim, {variable: value})

    shorter = t.Range(span.low, span.high if span.high == t.ENDLESS else span.high.plus(-1))
    last = t.Index(t.IndexVariable(variable.name, variable.range and shorter))
    base = branch.assuming(*map(Known.of, has_a_value(variable)))
    step = branch.declaring([last.variable]).assuming(Known.of(at(last)))
    return [
        (span.low, replace(base, goal=at(span.low))),
        (last, replace(step, goal=at(last.plus(1)))),
    ]
