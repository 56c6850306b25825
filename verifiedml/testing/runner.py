"""Runs one claim to a verdict. The command line and pytest both end up here."""

import inspect
import json
import math
import shlex
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption

from verifiedml.errors import Inconclusive, InvalidInput, NoOptimum
from verifiedml.numerics.arrays import whole_number
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.reporting import ClaimResult, Verdict
from verifiedml.reporting.wording import crash
from verifiedml.testing import accidents
from verifiedml.testing.checks import BothSidesNaN, Check, CheckMisuse, PrintedStatementFails
from verifiedml.testing.claims import Claim, Instance
from verifiedml.testing.exact_numpy import exact_numpy
from verifiedml.testing.float_mode import restore_ieee_defaults
from verifiedml.testing.plain import canonical, decode
from verifiedml.testing.tolerances import SHARP
from verifiedml.workers.watchdog import TimedOut, Watchdog

# Every step of shrinking may call a solver, so their number is capped.
_MAX_SHRINK_CHECKS = 400
# How many instances may be set aside for each one that counts.
_MAX_SET_ASIDE = 2
_MAX_FURTHER_SEARCHES = 3


@ieee_defaults()
def run_claim(
    claim: Claim, *, seed: int = 0, examples: int | None = None, derivation: bool = True
) -> ClaimResult:
    """Check the pinned instances, then draw until `examples` count or one fails.

    An instance counts if it is cross-checked or, for a claim that waives that, checked. Any other
    is replaced. The verdict is `unsupported` if under a third of all instances count, or fewer
    than half of `examples` do and the strategy has more to draw.

    With `derivation`, the steps of the claim's derivation are checked too, if it has one.
    """
    result = _run_instances(claim, seed, examples)
    return with_derivation(result, claim, seed) if derivation else result


@ieee_defaults()
def with_derivation(result: ClaimResult, claim: Claim, seed: int) -> ClaimResult:
    """The result, with the steps of the claim's derivation if it has one."""
    if (path := claim.derivation) is None:
        return result
    from verifiedml.derivations.checking import Checker

    started = time.perf_counter()
    checked = Checker(seed=seed).check_file(path)
    seconds = round(result.seconds + time.perf_counter() - started, 3)
    result = replace(result, steps=checked.results, prose=checked.prose, seconds=seconds)
    return _with_theorem(result)


def _with_theorem(result: ClaimResult) -> ClaimResult:
    """The theorem of the claim `paper/name` is `name`, together with each `name:part`."""
    name = result.id.rpartition("/")[2]
    theorems = [step for step in result.steps if step.theorem.partition(":")[0] == name]
    if all(step.theorem != name for step in theorems):
        missing = f"its derivation has no `theorem {name}`", *result.prose
        return replace(result, obligations=missing)
    has_passed = result.ok and result.verdict == "tested"
    if not (has_passed and all(step.verdict == "proved" for step in theorems)):
        return replace(result, obligations=tuple(x for step in theorems for x in step.obligations))
    facts = sorted({fact for step in theorems for fact in step.facts})
    return replace(result, verdict="proved", facts=tuple(facts))


def unfinished(claim: Claim, reason: str) -> ClaimResult:
    """The result of a claim that reached no verdict."""
    return ClaimResult(
        id=claim.id,
        verdict="unsupported",
        expect_refuted=claim.is_erratum,
        source=claim.source,
        paper=claim.paper,
        statement=claim.statement,
        message=reason,
        corrected_by=claim.corrected_by,
    )


def _run_instances(claim: Claim, seed: int, examples: int | None) -> ClaimResult:
    wanted = claim.examples if examples is None else whole_number(examples, "examples", 1)
    run = _Run(claim)
    try:
        with run.watched():
            run.check_all(map(run.text_of, claim.pinned))
            if not run.failure and claim.instances is not None:
                _check_drawn(run, seed, wanted)
    except _Misuse as misuse:
        run.failure = run.failure or _Failure("unsupported", str(misuse), None)
    return run.result()


def _check_drawn(run: "_Run", seed: int, wanted: int) -> None:
    instances, pinned = run.claim.instances, run.counted
    assert instances is not None
    started = accepted = 0
    needed = math.ceil(wanted / 2)

    @st.composite
    def tallied(draw: st.DrawFn) -> Instance:
        nonlocal started
        started += 1
        with run.timing(None):
            return draw(instances)

    def attempt(instance: Instance) -> None:
        nonlocal accepted
        outcome = run.outcome_of(run.text_of(instance))
        if outcome.failure:
            run.failure = outcome.failure  # Hypothesis ends on the smallest
            raise _Failed
        hypothesis.assume(outcome.counts)
        accepted += 1

    try:
        _search(tallied(), attempt, f"{seed}:{run.claim.id}", wanted)
        # Hypothesis counts different draws of one instance as different examples.
        for repeat in range(_MAX_FURTHER_SEARCHES):
            if accepted >= wanted and run.counted - pinned < needed:
                _search(tallied(), attempt, f"{seed}:{run.claim.id}:{repeat}", wanted)
    except (_Failed, Unsatisfiable):
        pass
    except _Misuse:
        raise
    except Exception as error:
        run.failure = run.failure or _Failure("unsupported", crash("the strategy", error), None)
    if run.failure:
        return

    # Hypothesis stops early for two reasons: nothing is left to draw, or it gave up, which takes
    # at least nine rejections for each accepted draw.
    mostly_rejected = started - accepted > _MAX_SET_ASIDE * accepted
    exhausted = 0 < accepted < wanted and not mostly_rejected
    drawn = run.counted - pinned
    if drawn < needed and not exhausted:
        reason = f"only {drawn} drawn instances were {run.standard}, and {needed} are needed"
        if mostly_rejected and not run.undecided:
            run.doubt = run.doubt or f"{started - accepted} of {started} draws were rejected"
        run.fall_short(reason)
    # Replacing undecided instances must not turn into avoiding most of the claim's domain.
    elif run.undecided > _MAX_SET_ASIDE * max(run.counted, 20):
        run.fall_short(f"{run.undecided} instances were not {run.standard}, against {run.counted}")


@ieee_defaults()
def replay_claim(claim: Claim, instance: str) -> ClaimResult:
    """Check one instance, given as the JSON that a failure prints."""
    run, arguments = _Run(claim), decode(instance)
    try:
        text = run.text_of(arguments)
    except _Misuse as error:
        raise InvalidInput(f"that is not an instance of {claim.id}: {error}") from None
    with run.watched():
        run.check_all([text])
    if not run.failure and not run.counted and not claim.is_erratum:
        run.fall_short(f"the instance was not {run.standard}")
    return run.result()


class _Misuse(Exception):
    """An instance that cannot be handed to the claim's function."""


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
    counts: bool = False
    worst_ratio: float = 0.0
    gave_up: bool = False
    rejected: bool = False
    failure: _Failure | None = None


class _Run:
    """The tally of one claim. Each distinct instance is checked and counted once."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.failure: _Failure | None = None
        self.instances = self.cross_checked = self.counted = self.undecided = 0
        self.standard = "cross-checked" if claim.cross_check else "checked"
        self.worst_ratio = 0.0
        self.doubt = ""
        self._signature = inspect.signature(claim.function)
        self._outcomes: dict[str, _Outcome] = {}
        self._shrink_checks = 0
        self._started = time.perf_counter()
        self._watchdog = Watchdog(claim.timeout)
        self._timed: str | None = None

    @contextmanager
    def watched(self) -> Iterator[None]:
        """A timeout ends the run, since each step of shrinking would wait as long again."""
        try:
            with closing(self._watchdog):
                yield
        except TimedOut as error:
            reason = accidents.timed_out(self.claim.timeout, drawing=not self._timed, error=error)
            self.failure = self.failure or _Failure("unsupported", reason, self._timed)

    @contextmanager
    def timing(self, instance: str | None) -> Iterator[None]:
        """The time limit on checking an instance or, for None, on drawing one."""
        self._timed = instance
        try:
            with self._watchdog.timing(instance):
                yield
        finally:
            restore_ieee_defaults()

    def text_of(self, instance: Instance) -> str:
        try:
            text = canonical(instance)
            self._signature.bind(None, **instance)
        except InvalidInput as error:
            raise _Misuse(str(error)) from None
        except TypeError:
            takes, needed = ", ".join(self._signature.parameters), ", ".join(["check", *instance])
            raise _Misuse(f"the function takes ({takes}), but is given ({needed})") from None
        return text

    def fall_short(self, reason: str, instance: str | None = None) -> None:
        self.failure = _Failure("unsupported", self._with_doubt(reason), instance)

    def check_all(self, instances: Iterable[str]) -> None:
        for instance in instances:
            outcome = self.outcome_of(instance)
            self.failure = self.failure or outcome.failure
            if outcome.gave_up and not self.failure:
                self.fall_short("a fixed instance could not be decided", instance)
            # A saved witness comes without a strategy, and may well predate a hypothesis.
            if outcome.rejected and self.claim.instances is not None and not self.failure:
                self.fall_short("`assume` rejects a pinned instance", instance)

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
            self.counted += outcome.counts
            self.undecided += (outcome.checked or outcome.gave_up) and not outcome.counts
            self.worst_ratio = max(self.worst_ratio, outcome.worst_ratio)
        return outcome

    def result(self) -> ClaimResult:
        claim, failure = self.claim, self.failure
        if failure is None and claim.is_erratum:
            verdict: Verdict = "tested" if self.instances else "unsupported"
            failure = _Failure(verdict, self._with_doubt("the witness does not refute it"), None)
        instance = failure.instance if failure else None
        return replace(
            unfinished(claim, failure.message if failure else ""),
            verdict=failure.verdict if failure else "tested",
            instances=self.instances,
            cross_checked=self.cross_checked,
            worst_ratio=self.worst_ratio,
            seconds=round(time.perf_counter() - self._started, 3),
            witness=self._in_argument_order(instance) if instance else None,
            replay=instance
            and shlex.join(["verifiedml", "verify", claim.id, "--replay", instance]),
        )

    def _in_argument_order(self, instance: str) -> dict[str, object]:
        fields: dict[str, object] = json.loads(instance)
        return {
            name: fields[name] for name in self._signature.parameters if name in fields
        } | fields

    def _with_doubt(self, reason: str) -> str:
        return f"{reason} ({self.doubt})" if self.doubt else reason

    def _evaluate(self, instance: str) -> _Outcome:
        def fails(reason: str, verdict: Verdict = "unsupported") -> _Outcome:
            return _Outcome(failure=_Failure(verdict, reason, instance))

        check, finished = Check(), False
        try:
            # From the plain data, so that a replay sees exactly the same arguments.
            arguments = decode(instance)
            # A warning filter must not change a verdict, and NaN passes no check in any case.
            quiet = warnings.catch_warnings(action="ignore")
            with quiet, exact_numpy(self.claim.function), self.timing(instance):
                returned = self.claim.function(check, **arguments)
            finished = True
            if check.violation:  # the function caught it
                raise check.violation
        except NoOptimum as error:
            reason = f"{error}; if this instance is outside the hypotheses, `assume` that it is not"
            return fails(reason)
        except Inconclusive as doubt:
            self.doubt = str(doubt)
        except UnsatisfiedAssumption:
            return _Outcome(rejected=not check.count)
        except BothSidesNaN as undefined:
            return fails(str(undefined))
        except AssertionError as violation:
            refutes = isinstance(violation, PrintedStatementFails) == self.claim.is_erratum
            verdict: Verdict = "refuted" if refutes else "unsupported"
            return fails(str(violation) or "an assertion failed", verdict)
        except CheckMisuse as misuse:
            return fails(str(misuse))
        except (Exception, SystemExit) as error:
            return fails(accidents.crashed(error))
        if finished and isinstance(returned, bool | np.bool_):
            return fails("the function returns a condition; pass it to check.true instead")
        if check.doubt:
            self.doubt = check.doubt
            return _Outcome(gave_up=True)
        checked, cross_checked = check.count > 0, finished and check.cvxpy.agreed
        counts = cross_checked if self.claim.cross_check else finished and checked
        if finished and not counts and not self.claim.is_erratum:
            self.doubt = self._what_is_missing(check)
        return _Outcome(checked, cross_checked, counts, check.worst_ratio, not finished)

    def _what_is_missing(self, check: Check) -> str:
        if check.cvxpy.was_used:
            return f"a tolerance under check.cvxpy exceeded {SHARP:g} times its scale"
        if not check.count:
            return (
                "the function compared nothing through its first argument, as check.equal would; "
                "empty arrays and infinite tolerances do not count"
            )
        advice = "" if self.cross_checked else "; a claim with no cvxpy side says cross_check=False"
        return f"nothing went through check.cvxpy{advice}"


def _search(
    instances: st.SearchStrategy[Instance],
    attempt: Callable[[Instance], None],
    seed: str,
    examples: int,
) -> None:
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
    hypothesis.seed(seed)(settings(hypothesis.given(instances)(attempt)))()
