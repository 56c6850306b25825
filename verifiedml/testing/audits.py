"""An audit as pytest tests, one for each family."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pytest

from verifiedml.auditing.families import FAMILIES, chosen_families
from verifiedml.auditing.running import Options, open_session
from verifiedml.auditing.sessions import Session
from verifiedml.errors import InvalidInput
from verifiedml.reporting import AuditResult, wording


class AuditFailure(AssertionError):
    """The solver did not pass on a family. `result` has the details."""

    def __init__(self, result: AuditResult) -> None:
        super().__init__(wording.failure(result))
        self.result = result


@dataclass(frozen=True)
class FamilyAudit:
    """The argument `family` of a test under `parametrize_audit`."""

    name: str
    _session: Session
    _expected_verdict: str | None = None

    def check(self) -> AuditResult:
        """Audit the solver on this family.

        Only `pass` passes: a skipped test would let a solver that refuses everything through.
        """
        __tracebackhide__ = True
        report = replace(self._session, families=[FAMILIES[self.name]]).run()
        if not report.complete:
            pytest.fail(str(report), pytrace=False)
        (result,) = report.audits
        if not report.ok and self._expected_verdict not in (None, result.verdict):
            pytest.fail(f"expected {self._expected_verdict}, but {wording.failure(result)}", False)
        if not report.ok:
            raise AuditFailure(result)
        return result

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
    settings: Options = {**defaults, **options, "strict": True}
    session = open_session(solver, **settings)
    marks = {}
    verdicts: dict[str, str | None] = {}
    for name, entry in (expected_failures or {}).items():
        (family,) = chosen_families(name, session.solver.contract)
        verdicts[family.name], reason = entry if isinstance(entry, tuple) else (None, entry)
        if family not in session.families:
            raise InvalidInput(f"{family.name} is expected to fail, but is not among the families")
        if not (isinstance(reason, str) and reason.strip()):
            raise InvalidInput(f"give the reason why {family.name} is expected to fail")
        marks[family.name] = [pytest.mark.xfail(reason=reason, strict=True, raises=AuditFailure)]
    return pytest.mark.parametrize(
        "family",
        [
            pytest.param(
                FamilyAudit(name, session, verdicts.get(name)), id=name, marks=marks.get(name, [])
            )
            for name in (family.name for family in session.families)
        ],
    )
