"""The verdict on one step, from the prover's and the refuter's findings."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from verifiedml.derivations import tactics
from verifiedml.derivations.core.algebra import MAX_WORK
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.core.laws import consequences
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.inducting import Attempt, attempt_in_parts
from verifiedml.derivations.reducing import attempt_by_reduction, needs_reduction
from verifiedml.derivations.refuter import ENOUGH_INSTANCES, Evidence, Refuter
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.terms import Index, Relation
from verifiedml.reporting import StepResult

INTERNAL_ERROR = "INTERNAL ERROR in verifiedml, please report it"
# For a second attempt, with lemmas that the author did not name.
BRIEF_WORK = MAX_WORK // 3

_NO_VALUES = "no values were found that meet the assumptions"
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A proof keeps most of what it makes until it ends, so to look for garbage sooner is waste."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_rarely()
def attempt_proof(
    relation: Relation, assumptions: Sequence[Assumption], work: int = MAX_WORK
) -> Attempt:
    """One plan gets up to `work`, and all plans, cases and inductions together 1.5 times that."""
    claim, effort = Sequent(relation, tuple(assumptions)), _Effort(work * 3 // 2)
    if needs_reduction(claim):
        return attempt_by_reduction(claim, effort.in_parts, work)
    return effort.in_parts(claim, work)


class _Effort:
    """The attempts at one step. Each plan's work is counted here, whether or not it succeeds."""

    def __init__(self, work: int) -> None:
        self._work_left = work

    def in_parts(self, claim: Sequent, work: int) -> Attempt:
        return attempt_in_parts(claim, self._directly, work)

    def _directly(self, claim: Sequent, cuts: Sequence[Index], work: int) -> Attempt:
        """Tries each plan of the tactics. A plan may order and drop assumptions, but add none."""
        relation, assumptions = claim.relation, claim.assumptions
        assumptions += tuple(consequences(relation, assumptions))
        in_force, obstacle, doubtful, spent = frozenset(assumptions), "", None, 0
        for chosen, rewrite in tactics.plans(relation, assumptions):
            if self._work_left <= 0:
                return Attempt(None, obstacle or "the work limit was reached", None, spent + work)
            planned = Sequent(relation, tuple(each for each in chosen if each in in_force))
            attempt = _follow_plan(planned, cuts, rewrite, min(work, self._work_left))
            self._work_left -= attempt.work
            if attempt.uses is not None:
                return Attempt(attempt.uses)
            obstacle, doubtful = obstacle or attempt.obstacle, doubtful or attempt.doubtful
            spent += attempt.work
            work = max(work - attempt.work, work // 4)
        return Attempt(None, obstacle, doubtful, spent)


@cache
def _keep_freed_memory() -> None:
    """glibc keeps twice the largest block that it has freed, and each context of z3 needs 16 MB."""
    bytes(24 << 20)


def _follow_plan(claim: Sequent, cuts: Sequence[Index], rewrite: bool, work: int) -> Attempt:
    _keep_freed_memory()
    proof, withheld = Proof(claim.relation, tactics.Search, rewrite=rewrite), MAX_WORK - work
    algebra = proof.theory.algebra
    algebra.spend(withheld)
    try:
        proof.assume(claim.assumptions, cuts)
        proof.establish()
    except OutOfReach as error:
        obstacle = str(error)
    except RecursionError:
        obstacle = "the step is nested too deeply for the prover"
    else:
        return Attempt(tuple(sorted(proof.uses)), work=algebra.work - withheld)
    finally:
        proof.theory.release()
    return Attempt(None, obstacle, proof.doubtful_range, algebra.work - withheld)


def judge(
    step: Step, lemmas: Sequence[Assumption], refuter: Refuter, blank: StepResult
) -> StepResult:
    """Fills in the verdict and its evidence. `blank` is the step's result as `unsupported`."""
    assert step.relation is not None
    # First, so that a plainly false step pays for no proof search.
    spot = refuter.spot_check(step)
    if spot.counterexample:
        return _refuted(blank, spot)
    attempt = attempt_proof(step.relation, [*step.assumptions, *lemmas])
    # Contradictory assumptions would prove anything, so some point must be seen to meet them.
    if attempt.uses is not None and spot.admissible:
        return replace(blank, verdict="proved", uses=attempt.uses, instances=spot.instances)

    evidence = refuter.search(step)
    if evidence.counterexample:
        refuted = _refuted(blank, evidence)
        if attempt.uses is None:
            return refuted
        message = f"{INTERNAL_ERROR}: the prover accepts this step, but {refuted.message}"
        return replace(refuted, verdict="unsupported", message=message, uses=attempt.uses)
    if not evidence.admissible:
        return replace(blank, message=_NO_VALUES)
    if attempt.uses is not None:
        return replace(blank, verdict="proved", uses=attempt.uses, instances=evidence.instances)

    count, needed = evidence.instances, _instances_needed(step.relation)
    held = f"{attempt.obstacle}; it held in {count} {'instance' if count == 1 else 'instances'}"
    if count < needed:
        return replace(blank, instances=count, message=f"{held}, and needs {needed} to be tested")
    return replace(blank, verdict="tested", instances=count, message=held)


def refute(step: Step, refuter: Refuter, blank: StepResult) -> StepResult:
    """`blank`, unless a counterexample is found."""
    evidence = refuter.search(step)
    return _refuted(blank, evidence) if evidence.counterexample else blank


def _refuted(blank: StepResult, evidence: Evidence) -> StepResult:
    found = evidence.counterexample
    assert found is not None
    return replace(
        blank,
        verdict="refuted",
        message=found.message,
        witness=found.witness,
        instances=evidence.instances,
    )


def _instances_needed(relation: Relation) -> int:
    """A relation between constants has only one."""
    free = mentions(relation)
    return ENOUGH_INSTANCES if free.unknowns or free.variables else 1
