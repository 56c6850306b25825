"""The tool that drops hypotheses counts only what it should."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.testing import claim, suite

POSITIVE, ANY = (st.fixed_dictionaries({"x": st.integers(low, 60)}) for low in (1, -60))
NOTE = "Without x > 0: it still holds."


@pytest.fixture
def command(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    return importlib.import_module("hypotheses")


@pytest.fixture
def trial(command):
    return importlib.import_module("dropping.trial")


def own_absolute_value(check, x):
    check.cvxpy.equal(abs(x), x, 0, "the conclusion", scale=1)


def holds(check, x):
    check.true(x * x >= 0, "the conclusion")


def never_holds(check, x):
    check.true(False, "the conclusion")


def asserts_the_hypothesis(check, x):
    check.true(x > 0, "the hypothesis")


def refuses(check, x):
    if x <= 0:
        raise vml.InvalidInput("x must be positive")


def crashes(check, x):
    check.true(x > 0 or 1 // 0, "the conclusion")


def gives_nan(check, x):
    check.equal(0 if x > 0 else np.nan, 0, 0, "the conclusion")


@pytest.mark.parametrize(
    ("function", "restated", "note", "kind"),
    [
        (own_absolute_value, None, "", "OWN"),
        (refuses, own_absolute_value, "", "CVXPY"),
        (holds, None, NOTE, "SUPERFLUOUS"),
        (refuses, holds, NOTE, "SUPERFLUOUS"),
        (holds, None, "", "OPEN"),  # no note
        (own_absolute_value, None, NOTE, "OPEN"),  # a false note
        (holds, own_absolute_value, "", "OPEN"),  # the claim's check is too weak
        (never_holds, None, "", "OPEN"),  # the failure is not due to the hypothesis
        (refuses, never_holds, "", "OPEN"),
        *(
            (function, None, note, "OPEN")
            for function in (asserts_the_hypothesis, refuses, crashes, gives_nan)
            for note in ("", NOTE)
        ),
    ],
)
def test_what_settles_a_hypothesis(trial, function, restated, note, kind):
    def noted(check, x):
        function(check, x)

    noted.__doc__ = note
    drop = trial.Drop("x > 0", POSITIVE, ANY, restated, conclusion="the conclusion")
    found = trial.try_dropping(claim("example", instances=POSITIVE)(noted), drop, seed=0)
    assert found.kind == getattr(trial, kind), found


def test_every_claim_is_listed(command):
    theorems = {id for id, found in suite.shipped_claims().items() if found.derivation}
    assert {id for id, drops in command.HYPOTHESES.items() if drops} == theorems


def test_every_note_is_about_a_listed_hypothesis(command):
    for id, drops in command.HYPOTHESES.items():
        notes = suite.shipped_claims()[id].statement.split("\n\nWithout ")[1:]
        assert {note.partition(":")[0] for note in notes} <= {drop.hypothesis for drop in drops}


def test_the_exit_status(command, monkeypatch, capsys):
    id = "teaching/corollary-1"
    assert command.main([id]) == 0
    with monkeypatch.context() as patch:
        patch.delitem(command.HYPOTHESES, "teaching/theorem-1")
        assert command.main([id]) == 1
    assert "no hypotheses listed: teaching/theorem-1" in capsys.readouterr().out
    monkeypatch.setitem(command.HYPOTHESES, id, [replace(command.HYPOTHESES[id][0], dropped=None)])
    assert command.main([id]) == 1
    assert 'no note "Without θ* ≠ 0' in capsys.readouterr().out
