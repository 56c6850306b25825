"""An audit as pytest tests, one for each family."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pytest

from verifiedml.auditing.families import FAMILIES, named_families
from verifiedml.auditing.running import Options, open_session
from verifiedml.auditing.sessions import Session
from verifiedml.errors import InvalidInput
from verifiedml.reporting import AuditResult, wording
from verifiedml.testing.pytest_items import Checked


class AuditFailure(AssertionError):
    """The solver did not pass on a family. `result` has the details."""

    def __init__(self, result: AuditResult) -> None:
        super().__init__(wording.failure(result))
        self.result = result


@dataclass(eq=False)
class FamilyAudit(Checked):
    """The argument `family` of a test under `parametrize_audit`."""

    name: str
    _session: Session
    _is_expected_to_fail: bool = False
    _expected_verdict: str | None = None

    def check(self) -> AuditResult:
        """Audit the solver on this family."""
        __tracebackhide__ = True
        report = self._session.run()
        if not report.complete:
            pytest.fail(str(report), pytrace=False)
        if not report.audits:
            pytest.skip(report.notes[-1])
        (result,) = report.audits
        is_foreseen = self._expected_verdict in (None, result.verdict) or result.ok
        excused = self._is_expected_to_fail and is_foreseen
        self.results = (replace(result, id=self._id, expect_refuted=excused),)
        self.notes = tuple(f"{result.solver}: {note}" for note in report.notes)
        if not is_foreseen:
            pytest.fail(f"expected {self._expected_verdict}, but {wording.failure(result)}", False)
        if not result.ok:
            raise AuditFailure(result)
        if result.declined:  # so that a solver that refuses everything passes no test
            pytest.skip(wording.outcome_line(result))
        return result

    def unfinished(self, reason: str) -> AuditResult:
        solver = self._session.solver.name
        return AuditResult(
            id=self._id,
            verdict="refused",
            solver=solver,
            family=self.name,
            message=reason,
            strict=True,
        )

    @property
    def _id(self) -> str:
        return f"{self._session.solver.name}/{self.name}"

    def __repr__(self) -> str:
        return f"<{self._session.solver.name} on {self.name}>"


def parametrize_audit(
    solver: Any = None,
    *,
    expected_failures: Mapping[str, str | tuple[str, str]] | None = None,
    **options: Unpack[Options],
) -> pytest.MarkDecorator:
    """Run a test `def test(family): family.check()` for each family that the solver takes.

    `expected_failures` gives a reason, or a (verdict, reason), for each family that is known to
    fail. Such a test fails once the family passes, or gets another verdict. The other
    arguments are those of `audit`.
    """
    defaults: Options = {"jobs": 1, "reproducers": ".verifiedml/reproducers"}
    settings: Options = {**defaults, **options}
    session = open_session(solver, **settings)
    audits = {
        family.name: FamilyAudit(family.name, replace(session, families=[family]))
        for family in session.families
    }
    marks = {}
    for given, entry in (expected_failures or {}).items():
        (name,) = named_families(given, [*FAMILIES, *audits])
        verdict, reason = entry if isinstance(entry, tuple) else (None, entry)
        if name not in audits:
            raise InvalidInput(f"{name} is expected to fail, but is not among the families")
        if not (isinstance(reason, str) and reason.strip()):
            raise InvalidInput(f"give the reason why {name} is expected to fail")
        strict = replace(audits[name]._session, plan=replace(session.plan, strict=True))
        audits[name] = FamilyAudit(name, strict, True, verdict)
        marks[name] = [pytest.mark.xfail(reason=reason, strict=True, raises=AuditFailure)]
    return pytest.mark.parametrize(
        "family",
        [pytest.param(audit, id=name, marks=marks.get(name, [])) for name, audit in audits.items()],
    )
