"""Gathers the results of a pytest run into the report that `verifiedml verify` would write.

Results travel on pytest's own reports, which xdist sends back from its workers.
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import pytest

from verifiedml.errors import InvalidInput
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.reporting import Report
from verifiedml.reporting.formats import Format
from verifiedml.testing.pytest_items import Checked


class Reporter:
    """A plugin that is registered only if a report is asked for."""

    def __init__(self, config: pytest.Config, paths: dict[Format, Path]) -> None:
        self._config, self._paths = config, paths
        self._places: dict[pytest.Item, int] = {}
        self._parts: dict[int, Report] = {}
        self._expected = 0
        self._problems: list[str] = []
        self._lines: list[str] = []

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        ours = [item for item in session.items if _checked(item)]
        self._places = {item: place for place, item in enumerate(ours)}
        self._expected = len(ours)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._problems.append(f"{report.nodeid} could not be collected.")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        is_final = report.when == "call" or (report.when == "setup" and not report.passed)
        if (checked := _checked(item)) and is_final:
            # Several tests may share an argument.
            results, checked.results = checked.results, ()
            if not results:
                reason = "pytest skipped it" if report.skipped else "pytest could not run it"
                results = (replace(checked.unfinished(reason), skipped=report.skipped),)
            with ieee_defaults():
                part = Report(results, None, {}, checked.notes).to_json()
            vars(report)["verifiedml"] = [self._places[item], self._expected, part]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if carried := getattr(report, "verifiedml", None):
            place, self._expected, part = carried
            with ieee_defaults():
                self._parts[place] = Report.from_json(part)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            return
        report = self._report(session.exitstatus == pytest.ExitCode.INTERRUPTED)
        if not report.complete or all(result.skipped for result in report.results):
            self._lines += report.notes
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        for format, path in self._paths.items():
            try:
                with ieee_defaults():
                    report.write(path, format)
                self._lines.append(f"Wrote {path}")
            except InvalidInput as error:
                self._lines.append(f"error: {error}")
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("verifiedml")
        for line in self._lines:
            terminalreporter.write_line(line)

    def _report(self, interrupted: bool) -> Report:
        parts = [part for _, part in sorted(self._parts.items())]
        results = tuple(result for part in parts for result in part.results)
        problems = list(dict.fromkeys(self._problems))
        if interrupted:
            problems.append("The run was interrupted.")
        if missing := self._expected - len(parts):
            problems.append(
                f"Not finished: {missing} of {self._expected} claims, derivations and audits."
            )
        notes = [*problems, *dict.fromkeys(note for part in parts for note in part.notes)]
        if all(result.skipped for result in results):
            notes.append("No claim or derivation was checked.")
        seed = self._config.option.vml_seed
        return Report(results, seed, notes=tuple(notes), complete=not problems)


def _checked(item: pytest.Item) -> Checked | None:
    arguments = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return next((thing for thing in (item, *arguments) if isinstance(thing, Checked)), None)
