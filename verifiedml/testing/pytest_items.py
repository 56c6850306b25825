"""Claims and derivations as pytest items."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from verifiedml.errors import InvalidInput
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.reporting import ClaimResult, Result, StepResult, wording
from verifiedml.testing.plugin import STDERR
from verifiedml.workers.watchdog import may_end_process

if TYPE_CHECKING:
    from verifiedml.testing.claims import Claim


class Checked:
    """An item, or a test's argument, that leaves results and notes for the run's report."""

    results: tuple[Result, ...] = ()
    notes: tuple[str, ...] = ()

    def unfinished(self, reason: str) -> Result:
        """What stands for it in a report if it reached no verdict."""
        raise NotImplementedError


class CheckedItem(pytest.Item, Checked):
    """A claim or a derivation."""

    @property
    def shown_path(self) -> Path:
        """Its file, from the working directory if it is below that."""
        here = Path.cwd()
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path


class ClaimItem(CheckedItem):
    """Runs a claim as `verifiedml verify` does."""

    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim
        self.duplicate_error = ""

    @ieee_defaults()
    def runtest(self) -> None:
        try:
            with may_end_process(self.config.stash[STDERR]):
                result = self._run()
        except InvalidInput as error:
            result = self.unfinished(str(error))
        if result.witness is not None:
            node = f"{self.shown_path}::{self.nodeid.partition('::')[2]}"
            command = ["pytest", node, "--vml-replay", json.dumps(result.witness)]
            result = replace(result, replay=shlex.join(command))
        self.results = (result,)
        for name in ("verdict", "instances", "cross_checked", "worst_ratio"):
            self.user_properties.append((name, getattr(result, name)))
        if not result.ok:
            text = "\n".join([wording.failure(result), *self.notes])
            pytest.fail(wording.visible(text), pytrace=False)

    def unfinished(self, reason: str) -> ClaimResult:
        from verifiedml.testing.runner import unfinished

        return unfinished(self.claim, reason)

    def reportinfo(self) -> tuple[Path, int, str]:
        code = getattr(self.claim.function, "__code__", None)
        is_here = code is not None and Path(code.co_filename) == self.path
        return self.path, code.co_firstlineno - 1 if code and is_here else 0, self.claim.id

    def _run(self) -> ClaimResult:
        from verifiedml.testing import replay_claim, rounds, witnesses
        from verifiedml.testing.claims import with_timeout

        options = self.config.option
        claim = with_timeout(self.claim, options.vml_timeout)
        if self.duplicate_error:
            raise InvalidInput(self.duplicate_error)
        if options.vml_replay is not None:
            return replay_claim(claim, options.vml_replay)
        store = None
        if not options.vml_no_witnesses:
            store = witnesses.Store(Path(options.vml_witnesses), self.config.invocation_params.dir)
        saved = store.read(claim) if store else witnesses.Saved()
        round = rounds.ClaimRound(claim.id, options.vml_seed, options.vml_examples, saved=saved)
        outcome = rounds.run_round(claim, round)
        self.notes = outcome.notes
        if store and outcome.has_new_witness:
            self.notes += (store.save(claim, outcome.result),)
        return outcome.result


class DerivationFile(pytest.File):
    """One item for the whole file, since a step may use those before it."""

    def collect(self) -> Iterator[pytest.Item]:
        yield DerivationItem.from_parent(self, name="derivation")


class DerivationItem(CheckedItem):
    """Checks a file as `verifiedml check` does."""

    def runtest(self) -> None:
        from verifiedml.derivations.checking import Checker

        options = self.config.option
        checker = Checker(require=options.vml_require, seed=options.vml_seed)
        checked = checker.check_file(self.shown_path)
        self.results, self.notes = checked.results, tuple(checked.notes)
        self.user_properties.append(("steps", wording.tally(self.results)))
        if findings := [wording.finding(step) for step in checked.results if not step.ok]:
            pytest.fail("\n".join(findings), pytrace=False)

    def unfinished(self, reason: str) -> StepResult:
        file = str(self.shown_path)
        return StepResult(id=file, file=file, verdict="unsupported", message=reason)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


def without_repeats(items: list[pytest.Item]) -> list[pytest.Item]:
    """A claim that two modules hold runs once. Two claims with one id both fail."""
    first: dict[Claim, ClaimItem] = {}
    by_id: dict[str, list[ClaimItem]] = {}
    for item in items:
        if isinstance(item, ClaimItem) and first.setdefault(item.claim, item) is item:
            by_id.setdefault(item.claim.id, []).append(item)
    for id, group in by_id.items():
        if len(set(group)) > 1:
            from verifiedml.testing.suite import duplicate

            for item in group:
                item.duplicate_error = duplicate(id, [other.location[0] for other in group])
    return [item for item in items if not isinstance(item, ClaimItem) or first[item.claim] is item]
