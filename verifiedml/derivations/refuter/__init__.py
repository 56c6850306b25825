"""Counterexamples to steps, independent of the prover.

A step is refuted only at a point that provably meets every assumption, and at which the step, as
written, is provably false or undefined. That verdict rests on `scalars`, `powers`, `matrices`,
`operators`, `functions`, `evaluation` and `relations`; for long sums on `series`; for large
families on `repetition`; for sides that touch on `closed_forms`; and for irrational solutions of
equations on `polynomials`, `algebra`, `gram`, `roots` and `equations`; and for assumptions
about all points on `classes`; and for random symbols on `probability`. Sampling, descent and z3
only propose points.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from flint import ctx

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.classes.translation import Translation
from verifiedml.derivations.refuter.hunt import ENOUGH_INSTANCES, Hunt
from verifiedml.derivations.refuter.inquiry import Failure, Inquiry
from verifiedml.derivations.refuter.premises import Premises
from verifiedml.derivations.refuter.probability.variants import Variants
from verifiedml.derivations.refuter.shrinking import Shrinker
from verifiedml.derivations.refuter.witness import message, witness
from verifiedml.derivations.statements import differentiated
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.terms import Relation
from verifiedml.numerics.precision import decide

__all__ = ["ENOUGH_INSTANCES", "Counterexample", "Evidence", "Refuter"]

_BITS = 512
# Each stage has a limit of its own, and together they stay below this.
_GLANCE_WORK = 30_000
_WORK = 26_000_000
_BRIEF_WORK = 50_000
# For the probability spaces of one step together: the quick looks, and the thorough searches.
_MODELS_LOOK_WORK, _MODELS_SEARCH_WORK = 60_000, 1_500_000
_MODELS_SPOTTED = 4


@dataclass(frozen=True)
class Counterexample:
    """`message` gives both sides' values, or says what is undefined and what to assume.

    `witness` is plain JSON data: the sizes, indices and values, by name. A number is an integer or
    a string such as "1/3" or "1.28", and exact unless it starts with "≈".
    """

    message: str
    witness: dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    """What evaluating a step showed.

    Attributes:
        instances: the distinct points that provably meet every assumption, and at which the step
            holds or its sides are tight balls that overlap.
        admissible: whether any point provably meets every assumption.
    """

    counterexample: Counterexample | None
    instances: int
    admissible: bool


class Refuter:
    """Use one for a document: it keeps the points that meet each group of assumptions.

    The evidence depends only on the step and the seed. One that is `brief` gives up soon where
    the assumptions are hard to meet.
    """

    def __init__(self, seed: int = 0, *, brief: bool = False, work: int = _WORK) -> None:
        self._seed, self._brief = seed, brief
        self._work = _BRIEF_WORK if brief else work
        self._premises = Premises(seed, self._work // 2)
        self._translation = cache(Translation)
        self._variants = Variants()

    def spot_check(self, step: Step) -> Evidence:
        """Evaluates the step at about three generic points, of small unequal sizes."""
        return self._examine(step, thorough=False)

    def search(self, step: Step) -> Evidence:
        """Also tries special values, boundaries, large sizes, numerical search and z3's models."""
        return self._examine(step, thorough=True)

    def is_plainly_false(self, relation: Relation, assumptions: tuple[Assumption, ...]) -> bool:
        """A brief look, to spare the prover. It is not evidence that is ever reported."""
        if self._variants.are_needed(relation, assumptions):
            written = next(self._variants.of(relation, assumptions), None)
            return bool(written and self._glance(written.relation, written.assumptions))
        return self._glance(relation, assumptions)

    def _glance(self, relation: Relation, assumptions: tuple[Assumption, ...]) -> bool:
        def attempt() -> bool:
            budget = Budget(_GLANCE_WORK)
            with ctx.workprec(_BITS), budget.portion(_GLANCE_WORK):
                models = self._translation(assumptions, differentiated(relation))
                groups = self._premises.groups(models.assumptions)
                try:
                    Inquiry(models.explicit(relation), groups, self._seed, budget).spot_check()
                except Failure:
                    return True
            return False

        return decide("a step", attempt)

    def _examine(self, step: Step, thorough: bool) -> Evidence:
        if step.relation and self._variants.are_needed(step.relation, step.assumptions):
            return self._examine_models(step, step.relation, thorough)
        return self._examine_as_written(step, thorough, Budget(self._work))

    def _examine_models(self, step: Step, relation: Relation, thorough: bool) -> Evidence:
        """Looks quickly at several probability spaces, and then thoroughly at the first few."""
        instances = admitted = looked = searched = 0
        for written in self._variants.of(relation, step.assumptions):
            plain = replace(step, relation=written.relation, assumptions=written.assumptions)
            evidence = self._examine_as_written(plain, False, budget := Budget(self._work))
            looked += self._work - budget.left
            if thorough and not evidence.counterexample and searched < _MODELS_SEARCH_WORK:
                evidence = self._examine_as_written(plain, True, budget := Budget(self._work))
                searched += self._work - budget.left
            instances, admitted = instances + evidence.instances, admitted + evidence.admissible
            if found := evidence.counterexample:
                found = replace(found, witness=written.described(found.witness))
                return Evidence(found, instances, True)
            if self._brief and not admitted:
                break
            # A proof needs one space that meets the assumptions, which is worth more work.
            limit = _MODELS_LOOK_WORK * (10 if thorough else 1) * (1 if admitted else 10)
            if looked > limit or (admitted == _MODELS_SPOTTED and not thorough):
                break
        return Evidence(None, instances, admitted > 0)

    def _examine_as_written(self, step: Step, thorough: bool, budget: Budget) -> Evidence:
        def attempt() -> Evidence:
            with ctx.workprec(_BITS), budget.portion(_WORK):
                if step.relation is not None:
                    models = self._translation(step.assumptions, differentiated(step.relation))
                    groups = self._premises.groups(models.assumptions)
                    inquiry = Inquiry(models.explicit(step.relation), groups, self._seed, budget)
                    return _conclude(inquiry, models, thorough, self._brief)
            return Evidence(None, 0, False)

        return decide("a step", attempt)


def _conclude(inquiry: Inquiry, models: Translation, thorough: bool, brief: bool) -> Evidence:
    try:
        inquiry.spot_check(insist=not brief)
        if thorough:
            Hunt(inquiry).run()
    except Failure as found:
        failure = Shrinker(inquiry, found).run()
        text = message(failure, inquiry.relation, inquiry.scope)
        values = models.described(witness(failure, inquiry.scope))
        return Evidence(Counterexample(text, values), inquiry.instances, True)
    return Evidence(None, inquiry.instances, inquiry.admissible)
