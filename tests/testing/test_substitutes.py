"""`claims_for` passes correct functions, refutes faulty ones, and never passes one unseen."""

import inspect
import json
import shlex
import sys
from dataclasses import replace

import hypothesis
import multiclass_substitutes as plain
import numpy as np
import pytest

import verifiedml as vml
from verifiedml import multiclass
from verifiedml.testing import claims_for, replay_claim, run_claim, runner, suite

OURS = {
    "codewords": multiclass.simplex_codewords,
    "loss": multiclass.margin_loss,
    "gradient": multiclass.risk_gradient,
    "weights": multiclass.gd_weights,
}
EVERY_CLAIM = [(role, claim.id) for role in OURS for claim in claims_for(**{role: OURS[role]})]


@pytest.fixture(autouse=True)
def _no_shrinking(monkeypatch):
    monkeypatch.setattr(runner, "_MAX_SHRINK_CHECKS", 1)


def claim_with(role, function, id):
    return next(claim for claim in claims_for(**{role: function}) if claim.id == id)


def first_failure(role, function):
    results = (run_claim(claim) for claim in claims_for(**{role: function}))
    return next((result for result in results if not result.ok), None)


def spoilt(role, spoil):
    """Ours, with `spoil(answer, *arguments)` for an answer."""
    return lambda *arguments: spoil(OURS[role](*arguments), *arguments)


def unit_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def factored_weights(f, labels, codewords):
    """(95), whose factors overflow where the weight itself is tiny."""
    up = np.exp(f @ codewords.T / 2)
    pull = up.sum(axis=1, keepdims=True) * codewords[labels] - up @ codewords
    return pull / up[np.arange(len(f)), labels, None] / 2


def clipped_loss(f, labels, codewords):
    return np.minimum(plain.terms(f, labels, codewords), np.exp(50)).sum(axis=1)


def halve_in_place(answer, f, *_):
    f /= 2
    return answer


def sort_labels(answer, f, labels, codewords):
    labels.sort()
    return answer


@pytest.mark.parametrize(("role", "function"), plain.CORRECT)
def test_a_correct_function_passes(role, function):
    for claim in claims_for(**{role: function}):
        result = run_claim(claim, examples=20)
        assert result.verdict == "tested", (claim.id, result.message)
        assert not result.steps  # a derivation says nothing about the user's code


FAULTS = {
    "codewords": {
        "not normalised": lambda Y, M: Y * np.sqrt((M - 1) / M),
        "a little long": lambda Y, M: Y * (1 + 1e-10),
        "not centred": lambda Y, M: unit_rows(Y + 1e-9),
        "one sign": lambda Y, M: Y * np.where(np.arange(M) == 2, -1, 1)[:, None],
        "centred but not regular": lambda Y, M: unit_rows(Y * [1, 1, 2]) if M == 4 else Y,
        "only for seven classes": lambda Y, M: Y[[0, 0, 2, 3, 4, 5, 6]] if M == 7 else Y,
        "rounded to ten places": lambda Y, M: Y.round(10),
    },
    "loss": {
        "no half": lambda L, f, *rest: plain.loss(2 * f, *rest),
        "sign": lambda L, f, *rest: plain.loss(-f, *rest),
        "no own term": lambda L, *_: L - 1,
        "a mean over classes": lambda L, f, labels, Y: L / len(Y),
        "a mean over rows": lambda L, *_: L / len(L),
        "rows reversed": lambda L, *_: L[::-1],
        "a little large": lambda L, *_: L * (1 + 1e-10),
        "past three classes": lambda L, f, labels, Y: L + 1e-6 * (len(Y) > 3),
        "clipped": lambda L, *arguments: clipped_loss(*arguments),
    },
    "gradient": {
        "no half": lambda g, *_: 2 * g,
        "sign": lambda g, *_: -g,
        "a little large": lambda g, *_: g * (1 + 1e-10),
        "even probabilities": lambda g, f, p, Y: plain.gradient(f, 0 * p + 1 / len(p), Y),
        "past three classes": lambda g, f, p, Y: g * (1 + 1e-6 * (len(Y) > 3)),
        "NaN at probability 0": lambda g, f, p, Y: g + 0 * np.log(p).sum(),
    },
    "weights": {
        "no half": lambda w, *_: 2 * w,
        "sign": lambda w, *_: -w,
        "a little large": lambda w, *_: w * (1 + 1e-10),
        "normalised": lambda w, *_: w / max(np.abs(w).sum(), 1e-300),
        "own term in one sum only": lambda w, f, labels, Y: w + Y[labels] / 2,
        "rows reversed": lambda w, *_: w[::-1],
        "past three classes": lambda w, f, labels, Y: w * (1 + 1e-6 * (len(Y) > 3)),
        "overflow": lambda w, *arguments: factored_weights(*arguments),
    },
}


@pytest.mark.parametrize(("role", "fault"), [(r, fault) for r in FAULTS for fault in FAULTS[r]])
def test_a_fault_is_refuted(role, fault):
    result = first_failure(role, spoilt(role, FAULTS[role][fault]))
    assert result is not None
    assert result.verdict == "refuted", result.message


@pytest.mark.parametrize(("role", "id"), EVERY_CLAIM)
def test_each_claim_judges_the_values_of_its_substitute(role, id):
    def spoil(answer, *_):
        return np.abs(answer) if role == "codewords" else answer * 1.001 + 0.001

    if id == "own-codewords/underdetermined":  # it asks only that the differences span
        function = spoilt(role, lambda Y, M: Y[[0] * M])
    else:
        function = spoilt(role, spoil)
    result = run_claim(claim_with(role, function, id))
    assert result.verdict == "refuted", result.message


def test_every_claim_that_takes_a_library_is_offered():
    offered = {id.partition("/")[2] for _, id in EVERY_CLAIM}
    assert offered == {
        id.partition("/")[2]
        for id, claim in suite.shipped_claims().items()
        if "library" in inspect.signature(claim.function).parameters
    }


def test_a_claim_that_never_calls_the_substitute_does_not_pass(monkeypatch):
    claims, id = suite.shipped_claims(), "mcboost/risk-derivatives"
    shipped = claims[id]

    def deaf(check, codewords, beta, f, direction, *, library):
        shipped.function(check, codewords, beta, f, direction)

    monkeypatch.setitem(claims, id, replace(shipped, function=deaf))
    result = run_claim(claims_for(gradient=plain.gradient)[0], examples=4)
    assert (result.verdict, result.instances) == ("unsupported", 0)


def give_up(*_):
    raise vml.Inconclusive("too hard")


@pytest.mark.parametrize(
    ("role", "spoil", "message"),
    [
        ("codewords", lambda Y, M: np.eye(M), "codewords(classes) returned shape (3, 3), where"),
        ("codewords", lambda Y, M: Y.T, "returned shape (2, 3), where (3, 2) is needed"),
        ("codewords", lambda Y, M: 2 * Y, "codewords[0] has length 2"),
        ("loss", lambda L, *_: L.sum(), "loss(f, labels, codewords) returned shape (), where (1,)"),
        ("loss", lambda L, *_: L[:, None], "returned shape (1, 1), where (1,) is needed"),
        ("loss", lambda L, *_: None, "returned None"),
        ("loss", lambda L, *_: L * np.nan, "the result[0] is NaN"),
        ("loss", lambda L, *_: L * np.inf, "the result[0] is inf"),
        ("loss", lambda L, *_: L + 0j, "not an array of real numbers"),
        ("loss", lambda L, *_: L.astype(str), "not an array of real numbers"),
        ("loss", lambda L, *_: L.astype(np.float32), "returned float32"),
        ("loss", lambda L, *_: 1 // 0, "raised ZeroDivisionError at test_substitutes.py:"),
        ("loss", lambda L, *_: sys.exit(0), "called sys.exit"),
        ("loss", lambda L, *_: hypothesis.assume(False), "raised UnsatisfiedAssumption"),
        ("loss", give_up, "raised Inconclusive"),
        ("gradient", halve_in_place, "changed its argument f"),
        ("weights", sort_labels, "weights(f, labels, codewords) changed its argument labels"),
    ],
)
def test_misbehaviour_is_named(role, spoil, message):
    result = first_failure(role, spoilt(role, spoil))
    assert result.verdict == "refuted"
    assert message in result.message


def test_a_witness_replays_on_the_fault_and_passes_once_it_is_mended():
    wrong = spoilt("loss", FAULTS["loss"]["no own term"])
    result = first_failure("loss", wrong)
    witness = json.dumps(result.witness)
    assert replay_claim(claim_with("loss", wrong, result.id), witness).verdict == "refuted"
    mended = claim_with("loss", plain.loss, result.id)
    assert replay_claim(mended, witness).verdict == "tested"
    with pytest.raises(vml.InvalidInput, match="not an instance of own-loss/margin-bound"):
        replay_claim(mended, json.dumps(result.witness | {"library": 1}))


USERS_MODULE = """
from verifiedml import multiclass
from verifiedml.testing import claims_for

right = claims_for(gradient=multiclass.risk_gradient)
wrong = claims_for(gradient=lambda *a: -multiclass.risk_gradient(*a), name="negated")
"""


def test_pytest_runs_a_users_module(pytester):
    pytester.makepyfile(test_mine=USERS_MODULE)
    run = pytester.runpytest_subprocess("--vml-examples", "10")
    run.assert_outcomes(passed=3, failed=1)  # at the minimiser, a gradient of 0 has no sign
    run.stdout.fnmatch_lines(["FAILED test_mine.py::negated-gradient/risk-derivatives*"])


def test_verify_runs_a_users_module_and_its_replay(cli, tmp_path):
    (tmp_path / "mine.py").write_text(USERS_MODULE)
    done = cli("verify", "mine.py", "--examples", 10, "--jobs", 2, "--json", "report.json")
    results = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["results"]
    [failed] = [result for result in results if result["verdict"] != "tested"]
    assert (done.returncode, len(results)) == (1, 4)
    assert failed["id"] == "negated-gradient/risk-derivatives"
    again = cli(*shlex.split(failed["replay"])[1:])
    assert again.returncode == 1
    assert "the gradient is (48)" in again.stdout


def test_a_fault_is_blamed_on_its_own_function_alone():
    claims = claims_for(loss=plain.loss, gradient=spoilt("gradient", FAULTS["gradient"]["sign"]))
    claims = [claim for claim in claims if claim.id.endswith("risk-derivatives")]
    claims.append(suite.shipped_claims()["mcboost/risk-derivatives"])
    verdicts = [run_claim(claim, examples=20, derivation=False).verdict for claim in claims]
    assert verdicts == ["tested", "refuted", "tested"]


def test_ids_are_distinct_from_each_other_and_from_the_shipped_ones():
    ids = [claim.id for claim in claims_for(**OURS) + claims_for(**OURS, name="fast")]
    assert len(set(ids) - set(suite.shipped_claims())) == len(ids) == 2 * len(EVERY_CLAIM)
    assert {"own-loss/margin-bound", "fast-weights/gd-direction"} <= set(ids)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs at least one of"),
        ({"codewords": np.eye(3)}, r"called as codewords\(classes\), but its type is ndarray"),
        ({"loss": lambda f, y: 0}, r"called as loss\(f, labels, codewords\): too many"),
        ({"weights": multiclass.cd_weights}, "missing a required argument: 'coordinate'"),
        ({"loss": plain.loss, "name": "mcboost/"}, "name must be lower-case letters"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises(vml.InvalidInput, match=message):
        claims_for(**arguments)
