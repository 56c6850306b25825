"""The verdict on one step, from the prover's and the refuter's findings."""

from collections.abc import Sequence
from dataclasses import replace

from verifiedml.derivations.refuter import ENOUGH_INSTANCES, Evidence, Refuter
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.tactics import attempt_proof
from verifiedml.derivations.terms import Relation
from verifiedml.reporting import StepResult

INTERNAL_ERROR = "INTERNAL ERROR in verifiedml, please report it"

_NO_VALUES = "no values were found that meet the assumptions"


def judge(
    step: Step, lemmas: Sequence[Assumption], refuter: Refuter, blank: StepResult
) -> StepResult:
    """`blank`, which is `unsupported`, with the verdict and its evidence filled in."""
    assert step.relation is not None
    # First, so that a plainly false step pays for no proof search.
    spot = refuter.spot_check(step)
    if spot.counterexample:
        return _refuted(blank, spot)
    attempt = attempt_proof(step.relation, [*step.assumptions, *lemmas])
    # Assumptions that nothing meets would prove anything.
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
    held = f"{attempt.obstacle}; it held in {count} instance{'s' * (count != 1)}"
    if count < needed:
        return replace(blank, instances=count, message=f"{held}, and needs {needed} to be tested")
    return replace(blank, verdict="tested", instances=count, message=held)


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
