"""One solver's run over some families, from the first instance to the report."""

from __future__ import annotations

import math
import re
import shlex
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, takewhile
from pathlib import Path

from verifiedml.auditing.calls import EstimatorCall
from verifiedml.auditing.cases import Case
from verifiedml.auditing.causes import UNKNOWN
from verifiedml.auditing.contract import INPUTS, Contract
from verifiedml.auditing.diagnosis import diagnose, investigate, shrink_each_fault
from verifiedml.auditing.drawing import Family
from verifiedml.auditing.families import chosen_families
from verifiedml.auditing.findings import Finding, remarks
from verifiedml.auditing.plans import Plan
from verifiedml.auditing.solvers import AuditedSolver, PythonSolver
from verifiedml.auditing.trials import DECLINED, FamilyTally, Trial
from verifiedml.errors import InvalidInput
from verifiedml.reporting import AuditResult, Report
from verifiedml.reporting.files import write_atomically
from verifiedml.workers import ClusterError, Lost

_LARGEST_BATCH = 24
_BATCH_SECONDS = 1.0
# Waiting out the timeout on every family says nothing more about a solver that never answers.
_HANGS_WITHOUT_AN_ANSWER = 4
_COMPARING_SECONDS = 2.0
# The next size can cost a cubic method this many times as much.
_GROWTH = 30
_FEW_FAMILIES = 4
_RAN_HERE = "The solver answered otherwise in a new process, so it was audited in the calling one."


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during an audit. `report` holds the results so far, and is marked as incomplete."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


@dataclass(frozen=True)
class Session:
    """A solver with its plan. Its processes stay up between runs, until it is closed.

    Attributes:
        is_guess: whether the solver's loss was taken from a name.
    """

    solver: AuditedSolver
    plan: Plan
    families: Sequence[Family]
    notes: tuple[str, ...]
    is_guess: bool = False

    def run(self) -> Report:
        """Fit, judge, diagnose and shrink.

        Raises:
            Interrupted: on Ctrl-C.
            InvalidInput: if an estimator raises an error whatever it is given, or if it does not
                minimise the loss that its name suggests.
        """
        tallies: dict[str, FamilyTally] = {}
        findings: list[Finding] = []
        try:
            gaps = self._fit(tallies)
            if here := self._differs_here(tallies):
                plan = replace(self.plan, jobs=1, scheduler=None)
                return replace(self, solver=here, plan=plan, notes=(*self.notes, _RAN_HERE)).run()
            findings = self._findings(tallies)
            diagnose(findings)
            investigate(findings, self.solver, self.plan)
            self._refuse_a_wrong_guess(findings)
            shrink_each_fault(findings, self.solver, self.plan)
        except KeyboardInterrupt:
            report = self._report(findings or self._findings(tallies), ["It was interrupted."])
            raise Interrupted(report) from None
        except ClusterError as error:
            if not tallies:
                raise
            findings, gaps = findings or self._findings(tallies), [f"It stopped early: {error}."]
        return self._report(findings, gaps)

    def close(self) -> None:
        """Stop the solver's processes."""
        self.solver.close()

    def _fit(self, tallies: dict[str, FamilyTally]) -> list[str]:
        """Fill in the tallies. Returns the reasons why they are incomplete."""
        gaps, task = [], partial(_fit_batch, self.solver, self.plan)
        with closing(self.plan.run(task, self._batches(tallies))) as finished:
            for (family, _), tally in finished:
                name = family.name
                if isinstance(tally, Lost):
                    gaps.append(f"Instances of {name} were lost: {tally.reason}.")
                    continue
                is_last_family = name not in tallies and len(tallies) + 1 == len(self.families)
                tallies.setdefault(name, FamilyTally()).merge(tally)
                if is_last_family and _only_raised(*tallies.values()):
                    self._refuse_a_broken_estimator(tallies)
        if _never_answers(tallies) and len(tallies) + len(gaps) < len(self.families):
            gaps.append("The solver never answered, so the other families were not tried.")
        if "data" in tallies and not tallies["data"].worst:
            gaps.append("No minimiser could be certified on your data, so it was not tested.")
        return gaps

    def _refuse_a_wrong_guess(self, findings: list[Finding]) -> None:
        """Where most answers fit no objective with the loss that was guessed, it is not known."""
        wrong = [found.diagnosis for found in findings if found.verdict == "wrong"]
        foreign = [words for words in wrong if words.startswith(UNKNOWN) or " loss" in words]
        if self.is_guess and 2 * len(foreign) > max(len(findings), _FEW_FAMILIES):
            raise InvalidInput(
                f"the name {self.solver.name} suggests {self.solver.contract}, but most of its "
                "answers fit nothing of that kind. Declare its loss and conventions"
            )

    def _refuse_a_broken_estimator(self, tallies: dict[str, FamilyTally]) -> None:
        """An error on some families is a finding. On all, chosen or not, nothing can be audited."""
        solver = self.solver
        if not (isinstance(solver, PythonSolver) and isinstance(solver.call, EstimatorCall)):
            return
        families = chosen_families(None, solver.contract)
        others = [(family, range(1)) for family in families if family.name not in tallies]
        with closing(self.plan.run(partial(_fit_batch, solver, self.plan), others)) as finished:
            if any(isinstance(t, Lost) or (t.worst and not _only_raised(t)) for _, t in finished):
                return
        if not self._differs_here(tallies):
            message = next(
                tally.worst[0].reply.message for tally in tallies.values() if tally.worst
            )
            raise InvalidInput(f"{solver.name} could not fit any instance: {message}")

    def _differs_here(self, tallies: dict[str, FamilyTally]) -> AuditedSolver | None:
        """The solver in this process, if it answers otherwise here than in its own.

        A patched module or a global setting does not reach a new process. Only fits that a child
        has survived are repeated.
        """
        trials = [
            tally.worst[0]
            for tally in tallies.values()
            if tally.worst and tally.seconds < _COMPARING_SECONDS * tally.counts.total()
        ]
        is_safe = not any(tally.died for tally in tallies.values())
        if not (is_safe and isinstance(self.solver, PythonSolver) and self.solver.is_isolated):
            return None
        here, deadline = self.solver.here(), time.monotonic() + _COMPARING_SECONDS
        for there in takewhile(lambda _: time.monotonic() < deadline, trials):
            pair = there, here.trial(there.case)
            clear_failures = (trial.reply.w is None or trial.ratio > 2 for trial in pair)
            if any(trial.verdict == "pass" for trial in pair) and any(clear_failures):
                return here
        return None

    def _batches(self, tallies: dict[str, FamilyTally]) -> Iterator[tuple[Family, range]]:
        """The planned instances of every family, then fresh ones while the budget lasts."""
        deadline = time.monotonic() + (self.plan.budget or 0)
        planned = {
            family.name: family.count(self.plan.instances, self.solver.contract)
            for family in self.families
        }
        done = dict.fromkeys(planned, 0)
        for family in cycle(self.families):
            name, is_over = family.name, time.monotonic() >= deadline
            is_open = {key: not (key in tallies and tallies[key].hung) for key in done}
            wanted = {k for k in done if is_open[k] and (done[k] < planned[k] or not is_over)}
            if not wanted or _never_answers(tallies):
                return
            if name in wanted:
                size = max(planned[name] - done[name], 0) or _batch_size(tallies.get(name))
                # Each batch climbs a family's sizes from the smallest.
                rungs = len(family.shapes) or 1
                size = rungs * math.ceil(min(size, _LARGEST_BATCH) / rungs)
                yield family, range(done[name], done[name] + size)
                done[name] += size

    def _findings(self, tallies: dict[str, FamilyTally]) -> list[Finding]:
        ran = [(f, tallies[f.name]) for f in self.families if f.name in tallies]
        return [Finding.of(family, tally, self.plan) for family, tally in ran if tally.worst]

    def _report(self, findings: list[Finding], gaps: list[str]) -> Report:
        results = tuple(self._saved(found.result(self.solver.name)) for found in findings)
        notes = [*self.notes, *remarks(findings, self.plan), *gaps]
        judged = {result.family for result in results}
        if not gaps and (empty := [f.name for f in self.families if f.name not in judged]):
            notes.append(f"For this objective, there is no instance of {', '.join(empty)}.")
        return Report(results, self.plan.seed, notes=tuple(notes), complete=not gaps)

    def _saved(self, result: AuditResult) -> AuditResult:
        if self.plan.reproducers is None or not result.reproducer:
            return result
        stem = re.sub(r"\W+", "_", f"{result.solver[-60:]}_{result.family}", flags=re.A).strip("_")
        # Two solvers may have one name.
        checksum = zlib.crc32(result.reproducer.encode())
        path = Path(self.plan.reproducers, f"reproduce_{stem}_{checksum:08x}.py")
        try:
            write_atomically(path, [result.reproducer])
        except InvalidInput as error:  # the verdicts are worth more than the file
            return replace(result, message=f"{result.message}; {error}")
        return replace(result, replay=shlex.join(["python", path.as_posix()]))


def standing_notes(contract: Contract, tolerance: float) -> tuple[str, ...]:
    """What the solver was held to, and what was left out."""
    kinds = [kind for kind in INPUTS if not getattr(contract, kind)]
    notes = [
        f"The objective is {contract}.",
        f"Errors are relative. The tolerance is {tolerance:g}, plus what conditioning allows.",
    ]
    if untested := ", ".join(kinds):
        notes.append(f"Not tested, as the solver is not declared to take it: {untested}.")
    return tuple(notes)


def _fit_batch(solver: AuditedSolver, plan: Plan, task: tuple[Family, range]) -> FamilyTally:
    family, indices = task
    tally, started, largest = FamilyTally(), time.perf_counter(), math.inf
    members = family.members(solver.contract)
    for index in indices:
        rung = index % len(family.shapes) if family.shapes else 0
        if rung > largest:
            tally.too_large += 1
        elif case := family.case(solver.contract, plan.seed, index, plan.tolerance):
            fit_started = time.perf_counter()
            tally.add(_graver_trial(solver, case, members[index % len(members)]))
            # The first fit also pays for starting the solver.
            if rung and time.perf_counter() - fit_started > solver.timeout / _GROWTH:
                largest = rung
        if tally.hung:
            break
    tally.seconds = time.perf_counter() - started
    return tally


def _graver_trial(solver: AuditedSolver, case: Case, family: Family) -> Trial:
    """What a solver does at tight settings does not excuse a silent fault at its defaults."""
    harsh = family.is_harsh(solver.contract)
    trial = solver.trial(case, harsh)
    is_open = trial.verdict in DECLINED or (trial.verdict == "pass" and not family.extreme)
    if is_open and "default" in solver.efforts:
        usual = solver.trial(case.at_default_settings(), harsh)
        if usual.verdict in ("wrong", "crashed"):
            return usual
    return trial


def _batch_size(tally: FamilyTally | None) -> int:
    """As many instances as take about `_BATCH_SECONDS`, so that the budget is hardly overrun."""
    return max(1, int(_BATCH_SECONDS * tally.counts.total() / tally.seconds)) if tally else 1


def _only_raised(*tallies: FamilyTally) -> bool:
    trials = [trial for tally in tallies for trial in tally.worst]
    has_passed = any(tally.counts["pass"] for tally in tallies)
    return bool(trials) and not has_passed and all(trial.reply.raised for trial in trials)


def _never_answers(tallies: dict[str, FamilyTally]) -> bool:
    only_hung = all(tally.hung and tally.counts.total() == 1 for tally in tallies.values())
    return only_hung and len(tallies) >= _HANGS_WITHOUT_AN_ANSWER
