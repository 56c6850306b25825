"""The pytest plugin: each claim in a collected module is one test.

pytest loads this in every run, so it imports nothing heavy until a claim runs.
"""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from verifiedml.testing.claims import Claim


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("verifiedml")
    group.addoption("--vml-seed", type=int, default=0, help="seed for claims (default 0)")
    group.addoption("--vml-examples", type=int, help="instances to cross-check for each claim")
    group.addoption("--vml-replay", metavar="JSON", help="check only this instance of a claim")


def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> pytest.Item | None:
    if type(obj) is not Claim:  # isinstance would wake the lazy proxies of other libraries
        return None
    return ClaimItem.from_parent(collector, name=obj.id, claim=obj)


class ClaimItem(pytest.Item):
    """Runs a claim as `verifiedml verify` does."""

    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        from verifiedml.reporting.wording import failure
        from verifiedml.testing.runner import replay_claim, run_claim

        options = self.config.option
        if options.vml_replay is None:
            result = run_claim(self.claim, seed=options.vml_seed, examples=options.vml_examples)
        else:
            result = replay_claim(self.claim, options.vml_replay)
        if result.witness is not None:
            command = ["pytest", self.nodeid, "--vml-replay", json.dumps(result.witness)]
            result = replace(result, replay=shlex.join(command))
        for name in ("verdict", "instances", "cross_checked", "worst_ratio"):
            self.user_properties.append((name, getattr(result, name)))
        if not result.ok:
            pytest.fail(failure(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.function.__code__.co_firstlineno - 1, self.claim.id
