"""Runs one claim to a verdict. The command line and pytest both end up here."""

import inspect
import json
import math
import shlex
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption

from verifiedml.errors import Inconclusive, InvalidInput
from verifiedml.numerics.arrays import whole_number
from verifiedml.reporting import Result, Verdict
from verifiedml.reporting.wording import crash
from verifiedml.testing.checks import Check, PrintedStatementFails
from verifiedml.testing.claims import Claim, Instance
from verifiedml.testing.plain import decode, encode

# Every step of shrinking may call a solver, so their number is capped.
_MAX_SHRINK_CHECKS = 400
_MAX_UNDECIDED_RATIO = 2


def run_claim(
    claim: Claim, *, seed: int = 0, examples: int | None = None, derivation: bool = True
) -> Result:
    """Check the pinned instances, then draw until `examples` are cross-checked or one fails.

    An instance that cvxpy cannot decide is counted apart and replaced. With fewer than half of
    `examples` cross-checked, or under a third of all instances, the verdict is `unsupported`.

    With `derivation`, the steps of the claim's derivation are checked too, if it has one.
    """
    result = _run_instances(claim, seed, examples)
    path = claim.derivation if derivation else None
    if path is None:
        return result
    from verifiedml.derivations.checking import Checker

    started = time.perf_counter()
    checked = Checker(seed=seed).check_file(path)
    seconds = round(result.seconds + time.perf_counter() - started, 3)
    return replace(result, steps=checked.results, prose=checked.prose, seconds=seconds)


def _run_instances(claim: Claim, seed: int, examples: int | None) -> Result:
    wanted = claim.examples if examples is None else whole_number(examples, "examples", 1)
    run = _Run(claim)
    run.check_all(map(encode, claim.pinned))
    if run.failure or claim.instances is None:
        return run.result()

    def attempt(instance: Instance) -> None:
        outcome = run.outcome_of(encode(instance))
        if outcome.failure:
            run.failure = outcome.failure  # Hypothesis ends on the smallest
            raise _Failed
        hypothesis.assume(outcome.cross_checked)

    pinned = run.cross_checked
    try:
        _search(claim, attempt, seed, wanted)
    except (_Failed, Unsatisfiable):
        pass
    except Exception as error:
        run.failure = run.failure or _Failure("unsupported", crash("the strategy", error), None)
    drawn, needed = run.cross_checked - pinned, math.ceil(wanted / 2)
    if not run.failure and drawn < needed:
        reason = f"only {drawn} drawn instances were cross-checked, and {needed} are needed"
        run.failure = _Failure("unsupported", reason + run.last_doubt, None)
    # Replacing undecided instances must not turn into avoiding most of the claim's domain.
    if not run.failure and run.undecided > _MAX_UNDECIDED_RATIO * max(run.cross_checked, 20):
        reason = f"{run.undecided} instances were not cross-checked, against {run.cross_checked}"
        run.failure = _Failure("unsupported", reason + run.last_doubt, None)
    return run.result()


def replay_claim(claim: Claim, instance: str) -> Result:
    """Check one instance, given as the JSON that a failure prints."""
    arguments = decode(instance)
    try:
        inspect.signature(claim.function).bind(None, **arguments)
        text = encode(arguments)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"that is not an instance of {claim.id}: {error}") from None
    run = _Run(claim)
    run.check_all([text])
    if not run.failure and not run.cross_checked and not claim.is_erratum:
        reason = "the instance was not cross-checked" + run.last_doubt
        run.failure = _Failure("unsupported", reason, None)
    return run.result()


class _Failed(Exception):
    """Tells Hypothesis to shrink."""


@dataclass(frozen=True)
class _Failure:
    verdict: Verdict
    message: str
    instance: str | None


@dataclass(frozen=True)
class _Outcome:
    checked: bool = False
    cross_checked: bool = False
    worst_ratio: float = 0.0
    gave_up: bool = False
    failure: _Failure | None = None


class _Run:
    """The tally of one claim. Each distinct instance is checked and counted once."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.failure: _Failure | None = None
        self.instances = self.cross_checked = self.undecided = 0
        self.worst_ratio = 0.0
        self.last_doubt = ""
        self._outcomes: dict[str, _Outcome] = {}
        self._shrink_checks = 0
        self._started = time.perf_counter()

    def check_all(self, instances: Iterable[str]) -> None:
        for instance in instances:
            outcome = self.outcome_of(instance)
            self.failure = self.failure or outcome.failure
            if outcome.gave_up and not self.failure:
                reason = "a fixed instance could not be decided" + self.last_doubt
                self.failure = _Failure("unsupported", reason, instance)

    def outcome_of(self, instance: str) -> _Outcome:
        if instance in self._outcomes:
            return self._outcomes[instance]
        if self._shrink_checks >= _MAX_SHRINK_CHECKS:
            return _Outcome()
        outcome = self._outcomes[instance] = self._evaluate(instance)
        if self.failure:
            self._shrink_checks += 1
        else:
            self.instances += outcome.checked
            self.cross_checked += outcome.cross_checked
            self.undecided += (outcome.checked or outcome.gave_up) and not outcome.cross_checked
            self.worst_ratio = max(self.worst_ratio, outcome.worst_ratio)
        return outcome

    def result(self) -> Result:
        claim, failure = self.claim, self.failure
        if failure is None and claim.is_erratum:
            verdict: Verdict = "tested" if self.instances else "unsupported"
            failure = _Failure(verdict, "the witness does not refute it" + self.last_doubt, None)
        instance = failure.instance if failure else None
        return Result(
            id=claim.id,
            verdict=failure.verdict if failure else "tested",
            expect_refuted=claim.is_erratum,
            source=claim.source,
            paper=claim.paper,
            statement=claim.statement,
            message=failure.message if failure else "",
            instances=self.instances,
            cross_checked=self.cross_checked,
            worst_ratio=self.worst_ratio,
            seconds=round(time.perf_counter() - self._started, 3),
            corrected_by=claim.corrected_by,
            witness=json.loads(instance) if instance else None,
            replay=instance
            and shlex.join(["verifiedml", "verify", claim.id, "--replay", instance]),
        )

    def _evaluate(self, instance: str) -> _Outcome:
        check, finished = Check(), False
        try:
            # From the plain data, so that a replay sees exactly the same arguments.
            arguments = decode(instance)
            # A warning filter must not change a verdict, and NaN passes no check in any case.
            with warnings.catch_warnings(action="ignore"):
                self.claim.function(check, **arguments)
            finished = True
        except Inconclusive as doubt:
            self.last_doubt = f" ({doubt})"
        except UnsatisfiedAssumption:
            return _Outcome()
        except AssertionError as violation:
            refutes = isinstance(violation, PrintedStatementFails) == self.claim.is_erratum
            verdict: Verdict = "refuted" if refutes else "unsupported"
            return _Outcome(
                failure=_Failure(verdict, str(violation) or "an assertion failed", instance)
            )
        except Exception as error:
            return _Outcome(failure=_Failure("unsupported", crash("the check", error), instance))
        return _Outcome(
            check.count > 0, finished and check.cvxpy.agreed, check.worst_ratio, not finished
        )


def _search(claim: Claim, attempt: Callable[[Instance], None], seed: int, examples: int) -> None:
    # Each setting is named, so that no profile of the user's or of CI changes a verdict.
    settings = hypothesis.settings(
        max_examples=examples,
        phases=[Phase.generate, Phase.shrink],
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    assert claim.instances is not None
    hypothesis.seed(f"{seed}:{claim.id}")(settings(hypothesis.given(claim.instances)(attempt)))()
