"""One solver's run over some families, from the first instance to the report."""

from __future__ import annotations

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
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.families import FAMILIES, Family, chosen_families
from verifiedml.auditing.findings import (
    Finding,
    diagnose,
    findings_of,
    investigate_and_shrink,
    remarks,
)
from verifiedml.auditing.plans import Plan
from verifiedml.auditing.solvers import AuditedSolver, PythonSolver
from verifiedml.auditing.trials import FamilyTally, Trial
from verifiedml.errors import InvalidInput
from verifiedml.reporting import AuditResult, Report
from verifiedml.reporting.files import write_atomically
from verifiedml.workers import ClusterError, Lost

_LARGEST_BATCH = 24
_BATCH_SECONDS = 1.0
# Waiting out the timeout on every family says nothing more about a solver that never answers.
_HANGS_WITHOUT_AN_ANSWER = 4
_COMPARING_SECONDS = 2.0
_RAN_HERE = "The solver answered otherwise in a new process, so it was audited in the calling one."


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during an audit. `report` holds the results so far, and is marked as incomplete."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


@dataclass(frozen=True)
class Session:
    """A solver with its plan. Its processes stay up between runs, until it is closed."""

    solver: AuditedSolver
    plan: Plan
    families: Sequence[Family]
    notes: tuple[str, ...]

    def run(self) -> Report:
        """Fit, judge, diagnose and shrink.

        Raises:
            Interrupted: on Ctrl-C.
            InvalidInput: if an estimator raises an error whatever it is given.
        """
        tallies: dict[str, FamilyTally] = {}
        findings: list[Finding] = []
        try:
            gaps = self._fit(tallies)
            if here := self._differs_here(tallies):
                plan = replace(self.plan, jobs=1, scheduler=None)
                return Session(here, plan, self.families, (*self.notes, _RAN_HERE)).run()
            findings = self._findings(tallies)
            diagnose(findings)
            investigate_and_shrink(findings, self.solver, self.plan)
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
            for (name, _), tally in finished:
                if isinstance(tally, Lost):
                    gaps.append(f"Instances of {name} were lost: {tally.reason}.")
                    continue
                is_last_family = name not in tallies and len(tallies) + 1 == len(self.families)
                tallies.setdefault(name, FamilyTally()).merge(tally)
                if is_last_family and all(map(_only_raised, tallies.values())):
                    self._refuse_a_broken_estimator(tallies)
        if _never_answers(tallies) and len(tallies) + len(gaps) < len(self.families):
            gaps.append("The solver never answered, so the other families were not tried.")
        return gaps

    def _refuse_a_broken_estimator(self, tallies: dict[str, FamilyTally]) -> None:
        """An error on some families is a finding. On all, chosen or not, nothing can be audited."""
        solver = self.solver
        if not (isinstance(solver, PythonSolver) and isinstance(solver.call, EstimatorCall)):
            return
        families = chosen_families(None, solver.contract)
        others = [(family.name, range(1)) for family in families if family.name not in tallies]
        with closing(self.plan.run(partial(_fit_batch, solver, self.plan), others)) as finished:
            if any(isinstance(tally, Lost) or not _only_raised(tally) for _, tally in finished):
                return
        if not self._differs_here(tallies):
            message = tallies[self.families[0].name].worst[0].reply.message
            raise InvalidInput(f"{solver.name} could not fit any instance: {message}")

    def _differs_here(self, tallies: dict[str, FamilyTally]) -> AuditedSolver | None:
        """The solver in this process, if it answers otherwise here than in its own.

        A patched module or a global setting does not reach a new process. Only fits that a child
        has survived are repeated.
        """
        trials = [tally.worst[0] for tally in tallies.values()]
        is_safe = not any(tally.died for tally in tallies.values())
        if not (is_safe and isinstance(self.solver, PythonSolver) and self.solver.is_isolated):
            return None
        here, deadline = self.solver.here(), time.monotonic() + _COMPARING_SECONDS
        for there in takewhile(lambda _: time.monotonic() < deadline, trials):
            pair = there, Trial(there.case, here.fit(there.case.instance))
            clear_failures = (trial.reply.w is None or trial.ratio > 2 for trial in pair)
            if any(trial.verdict == "pass" for trial in pair) and any(clear_failures):
                return here
        return None

    def _batches(self, tallies: dict[str, FamilyTally]) -> Iterator[tuple[str, range]]:
        """The planned instances of every family, then fresh ones while the budget lasts."""
        deadline = time.monotonic() + (self.plan.budget or 0)
        planned, done = self.plan.instances, dict.fromkeys((f.name for f in self.families), 0)
        for name in cycle(done):
            is_open = {key: not (key in tallies and tallies[key].hung) for key in done}
            is_over = time.monotonic() >= deadline
            wanted = {key for key in done if is_open[key] and (done[key] < planned or not is_over)}
            if not wanted or _never_answers(tallies):
                return
            if name in wanted:
                size = (
                    planned - done[name] if done[name] < planned else _batch_size(tallies.get(name))
                )
                batch = range(done[name], done[name] + min(size, _LARGEST_BATCH))
                done[name] = batch.stop
                yield name, batch

    def _findings(self, tallies: dict[str, FamilyTally]) -> list[Finding]:
        names = [family.name for family in self.families if family.name in tallies]
        return findings_of({name: tallies[name] for name in names}, strict=self.plan.strict)

    def _report(self, findings: list[Finding], gaps: list[str]) -> Report:
        results = tuple(self._saved(found.result(self.solver.name)) for found in findings)
        notes = *self.notes, *remarks(findings, strict=self.plan.strict), *gaps
        return Report(results, self.plan.seed, notes=notes, complete=not gaps)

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
    kinds = [kind for kind in ("weights", "sparse", "float32") if not getattr(contract, kind)]
    notes = [
        f"The objective is {contract}.",
        f"Errors are relative. The tolerance is {tolerance:g}, plus what conditioning allows.",
    ]
    if untested := ", ".join(kinds):
        notes.append(f"Not tested, as the solver is not declared to take it: {untested}.")
    return tuple(notes)


def _fit_batch(solver: AuditedSolver, plan: Plan, task: tuple[str, range]) -> FamilyTally:
    family, tally, started = FAMILIES[task[0]], FamilyTally(), time.perf_counter()
    for index in task[1]:
        case = family.case(solver.contract, plan.seed, index, plan.tolerance)
        tally.add(Trial(case, solver.fit(case.instance)))
        if tally.hung:
            break
    tally.seconds = time.perf_counter() - started
    return tally


def _batch_size(tally: FamilyTally | None) -> int:
    """As many instances as take about `_BATCH_SECONDS`, so that the budget is hardly overrun."""
    return max(1, int(_BATCH_SECONDS * tally.counts.total() / tally.seconds)) if tally else 1


def _only_raised(tally: FamilyTally) -> bool:
    return not tally.counts["pass"] and all(trial.reply.raised for trial in tally.worst)


def _never_answers(tallies: dict[str, FamilyTally]) -> bool:
    only_hung = all(tally.hung and tally.counts.total() == 1 for tally in tallies.values())
    return only_hung and len(tallies) >= _HANGS_WITHOUT_AN_ANSWER
