"""The sets of directives to try on a display, from the barest to the fullest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.guessing.facts import ChosenFact, FactChooser
from verifiedml.derivations.guessing.kinds import DerivativeRule, KindSolver
from verifiedml.derivations.guessing.notation import Habits, habits_of
from verifiedml.derivations.guessing.passages import Passage
from verifiedml.derivations.guessing.roles import WrittenStep, conclusions
from verifiedml.derivations.guessing.shapes import Shapes, solver_for
from verifiedml.derivations.guessing.survey import usage_of
from verifiedml.derivations.guessing.usage import Usage
from verifiedml.derivations.guessing.writing import DirectiveWriter, Guess
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.nodes import Nodes
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable

Level: TypeAlias = Literal["bare", "defined", "earlier", "derived", "close"]
# Declarations and properties alone; also the definitions and equations in force; the same with the
# earlier of two formulas for a name; and also what the text cites or has just derived.
# "close" is only for a long shot.
_LEVELS: tuple[Level, ...] = ("bare", "defined", "earlier", "derived")
_LAYOUTS: dict[str, DerivativeRule] = {"numerator": "row derivative", "denominator": "derivative"}


@dataclass(frozen=True)
class Guesses:
    """Directives to put before a display, after the author's own.

    Attributes:
        steps: those that they are for, all of one chain. None of them is assumed.
        overruled: the names whose use does not fit what the prose declares.
        has_choice: whether some capital is a matrix here though it could be a number.
        unlikely: the shapes in them that nobody would mean, such as "x is a number" beside xᵀ.
    """

    guesses: tuple[Guess, ...]
    steps: tuple[WrittenStep, ...]
    level: Level
    overruled: tuple[str, ...] = ()
    has_choice: bool = False
    unlikely: tuple[str, ...] = ()


def attempts(
    passage: Passage, unsettled: list[WrittenStep], *, plain: bool = False
) -> Iterator[Guesses]:
    """Each is for the steps that are still in `unsettled`, from which the caller may remove.

    With `plain`, a capital that can be a number is one.
    """
    for chain in dict.fromkeys(step.chain for step in passage.steps):
        tried: list[set[str]] = []
        for level in _LEVELS:
            steps = [step for step in unsettled if step.chain == chain]
            if not steps:
                break
            own, facts = _usage_and_facts(passage, steps, level)
            if (texts := {fact.saying.text for fact in facts}) not in tried:
                tried.append(texts)
                yield _guesses(passage, steps, level, own, facts, plain=plain)


def by_itself(passage: Passage, step: WrittenStep) -> Guesses:
    """For a step that is not read together with the rest of its chain."""
    return _guesses(
        passage, [step], "bare", *_usage_and_facts(passage, [step], "bare"), plain=False
    )


def long_shots(passage: Passage, step: WrittenStep) -> Iterator[Guesses]:
    """For a step that the `attempts` did not prove. A failure under these shows nothing."""
    own, facts = _usage_and_facts(passage, [step], "close")
    if facts:
        yield _guesses(passage, [step], "close", own, facts, plain=False)
    if own.variables and all(each.keyword != "layout" for each in passage.directives):
        for layout, rule in _LAYOUTS.items():
            own, facts = _usage_and_facts(passage, [step], "defined", rule)
            found = _guesses(passage, [step], "defined", own, facts, plain=False)
            if any(r"\mathbb{R}^" in each.text for each in found.guesses):
                yield replace(found, guesses=(Guess(f"layout {layout}"), *found.guesses))


def _usage_and_facts(
    passage: Passage, steps: list[WrittenStep], level: Level, rule: DerivativeRule = "derivative"
) -> tuple[Usage, list[ChosenFact]]:
    chain = steps[0].chain
    whole = [step.nodes for step in passage.steps if step.chain == chain]
    habits = habits_of(whole, replace(passage.habits, derivative=rule))
    spans = {letter: span for step in steps for letter, span in step.spans.items()}
    own = usage_of([nodes for step in steps for nodes in (step.nodes, *step.others)], habits, spans)
    chooser = FactChooser(own, habits, [(step.left, step.right) for step in steps])
    beside = [step.saying for step in passage.given if step.saying]
    known = [*passage.sayings, *beside]
    if level == "earlier":
        known += passage.replaced
    if level == "derived":
        earlier = list(conclusions([step for step in passage.steps if step.chain < chain]))
        chooser.require([*passage.cited, *(earlier[-2:] or passage.previous)])
    if level == "bare":
        chooser.reveal_dependence([saying for saying in known if saying in passage.recent])
        known = [saying for saying in known if saying.is_property]
    if level == "close":
        chooser.choose_closely(known)
    else:
        chooser.choose(known, {*passage.recent, *passage.replaced, *beside})
    return own, chooser.facts


def _guesses(
    passage: Passage,
    steps: list[WrittenStep],
    level: Level,
    own: Usage,
    facts: list[ChosenFact],
    *,
    plain: bool,
) -> Guesses:
    displays = tuple(step.nodes for step in passage.steps), *passage.neighbours
    usages = [own, *(fact.usage for fact in facts)]
    nearby = [_kinds_shown_by(each, passage.transposes_by_prime) for each in displays]
    shapes = Shapes(usages, passage.typings, nearby, plain=plain)
    writer = DirectiveWriter(shapes, passage.typings, _scope_of(passage.directives))
    if passage.transposes_by_prime:
        writer.add(Guess("transpose '"))
    writer.write(facts)
    overruled, unlikely = tuple(shapes.overruled), tuple(shapes.unlikely())
    guesses = tuple(writer.guesses)
    return Guesses(guesses, tuple(steps), level, overruled, shapes.has_choice, unlikely)


@lru_cache(maxsize=64)
def _kinds_shown_by(formulas: tuple[Nodes, ...], transposes_by_prime: bool) -> KindSolver:
    habits = habits_of(formulas, Habits(transposes_by_prime=transposes_by_prime))
    return solver_for(usage_of(formulas, habits, {}))


def _scope_of(directives: Iterable[Directive]) -> Scope:
    scope = Scope()
    for directive in directives:
        if directive.keyword != "forget":
            with suppress(Unreadable):
                declare(scope, directive)
    return scope
