"""How the prover's and the refuter's findings become verdicts."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml.derivations import judging
from verifiedml.derivations.judging import Attempt
from verifiedml.derivations.refuter import Evidence, Refuter
from verifiedml.reporting import Report
from verifiedml.workers import ordered

# On one line each, so that a test's own lines count from 5.
DECLARATIONS = r"""% vml: size n
% vml: let a, b \in \mathbb{R}
% vml: let x_i \in \mathbb{R} for i = 1..n
% vml: let k \in 1..n
"""
TRUE, FALSE = r"\[ a + a = 2a \]", r"\[ a + a = a \]"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*lines, **options):
        Path("a.tex").write_text(DECLARATIONS + "\n".join(lines), encoding="utf-8")
        return vml.check("a.tex", **options)

    return run


@pytest.fixture
def prover_says(monkeypatch):
    return lambda attempt: monkeypatch.setattr(judging, "attempt_proof", lambda *_: attempt)


@pytest.fixture
def given(monkeypatch):
    """The assumptions of each call to the prover."""
    calls, attempt_proof = [], judging.attempt_proof

    def spy(relation, assumptions, *work):
        calls.append(assumptions)
        return attempt_proof(relation, assumptions, *work)

    monkeypatch.setattr(judging, "attempt_proof", spy)
    return calls


def outcomes(report):
    return [(result.verdict, result.ok) for result in report.results]


def test_a_result_says_where_its_step_is_and_how_it_was_proved(check):
    report = check("% vml: assume a > 1", r"\[ a^2 > a > 0 \]")
    first, second = report.results
    assert report.ok
    assert (first.id, second.id, second.file, second.line) == ("a.tex:6", "a.tex:6#2", "a.tex", 6)
    assert (first.verdict, first.statement, first.reading) == ("proved", "a^2 > a", "(a ^ 2) > a")
    assert any("a > 1" in fact for fact in first.uses)
    assert first.seconds > 0
    assert Report.from_json(report.to_json()) == report
    assert len({result.id for result in vml.check("a.tex", Path("a.tex")).results}) == 4


def test_a_plainly_false_step_pays_for_no_proof_search(check, given):
    (result,) = check(FALSE).results
    assert (result.verdict, result.ok, given) == ("refuted", False, [])
    assert result.witness["a"] != 0


def test_assumptions_that_nothing_meets_prove_nothing(check):
    (result,) = check("% vml: assume a > 1", "% vml: assume a < 0", r"\[ a = 7 \]").results
    assert (result.verdict, result.ok) == ("unsupported", False)
    assert "no values were found that meet the assumptions" in result.message


def test_an_unproved_step_is_tested_unless_proof_is_required(check, prover_says):
    prover_says(Attempt(None, "too hard"))
    assert outcomes(check(TRUE, r"\[ 1 < 2 \]")) == [("tested", True)] * 2
    (result,) = check(TRUE, require="proved").results
    assert (result.verdict, result.ok) == ("tested", False)
    assert result.message == f"too hard; it held in {result.instances} instances"


def test_too_few_instances_are_no_test(check, prover_says, monkeypatch):
    prover_says(Attempt(None, "too hard"))
    monkeypatch.setattr(Refuter, "search", lambda *_: Evidence(None, 2, True))
    assert outcomes(check(TRUE)) == [("unsupported", False)]


def test_a_wrong_proof_never_stands(check, prover_says, monkeypatch):
    prover_says(Attempt(()))
    assert outcomes(check(FALSE)) == [("refuted", False)]
    monkeypatch.setattr(Refuter, "spot_check", lambda *_: Evidence(None, 0, False))
    report = check(FALSE, "% vml: expect refuted", FALSE)
    assert outcomes(report) == [("unsupported", False)] * 2
    assert all(r.message.startswith("INTERNAL ERROR") and r.witness for r in report.results)


def test_a_crash_fails_only_its_step(check, monkeypatch):
    monkeypatch.setattr(judging, "attempt_proof", lambda *_: 1 / 0)
    report = check(TRUE, FALSE)
    assert outcomes(report) == [("unsupported", False), ("refuted", False)]
    assert "ZeroDivisionError" in report.results[0].message


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        ("a + a = 2a = a", [("proved", True), ("refuted", True)]),
        ("a = 2a = c", [("refuted", True), ("unsupported", False)]),
        ("a + a = 2a = 3a - a", [("proved", False), ("proved", False)]),
        ("a = c", [("unsupported", False)]),
    ],
)
def test_an_expected_error_needs_one_refuted_step(check, display, expected):
    report = check("% vml: expect refuted", rf"\[ {display} \]", FALSE)
    assert outcomes(report) == [*expected, ("refuted", False)]


def test_checking_nothing_is_never_ok(check):
    assert check("% vml: skip known", FALSE, TRUE).ok
    assert not check("% vml: skip known", FALSE).ok
    assert not check().ok
    assert not vml.check().ok
    Path("b.tex").write_text(r"\[ 1 = 1 \]")
    assert outcomes(vml.check("a.tex", "b.tex")) == [("unsupported", False), ("proved", True)]


def test_a_used_step_holds_for_every_index_that_nothing_is_assumed_about(check, given):
    lemma, total = r"\[ x_k \leq |x_k| \]", r"\[ \sum_i x_i \leq \sum_i |x_i| \]"
    assert check(lemma, "% vml: use previous", total, require="proved").ok
    assert [binder.variable.name for binder in given[-1][-1].binders] == ["k"]


def test_a_used_step_keeps_an_index_that_something_is_assumed_about(check, given):
    start = "% vml: assume x_k > 1", r"\[ x_k > 0 \]", "% vml: use previous"
    assert check(*start, r"\[ x_k > -1 \]").ok
    assert [assumption.binders for assumption in given[-1]] == [(), ()]
    assert outcomes(check(*start, r"\[ \sum_i x_i > 0 \]"))[-1] == ("refuted", False)


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        ([FALSE], "line 5 was not available, as it is not proved"),
        (["% vml: skip hard", TRUE], "line 6 was not available, as it is not proved"),
        (["% vml: assume a > 1", r"\[ a > 0 \]", "% vml: forget"], "as it assumes a > 1"),
        ([r"\[ a > 1 \implies a > 0 \]"], "as it assumes a > 1"),
    ],
)
def test_a_used_step_that_is_not_available(check, given, earlier, cause):
    result = check(*earlier, "% vml: use previous", TRUE).results[-1]
    assert (result.verdict, given[-1]) == ("proved", [])
    assert cause in result.message


@pytest.fixture
def needs_a_lemma(monkeypatch):
    """The prover gets an inequality only from an earlier step."""
    attempt_proof = judging.attempt_proof

    def weak(relation, assumptions, *work):
        if relation.operator == "≥" and not any("line" in given.text for given in assumptions):
            return Attempt(None, "too hard")
        return attempt_proof(relation, assumptions, *work)

    monkeypatch.setattr(judging, "attempt_proof", weak)


@pytest.mark.parametrize(
    ("earlier", "verdict"),
    [
        ([TRUE], "proved"),
        ([r"\[ b + b = 2b \]"], "tested"),
        ([FALSE], "tested"),
        (["% vml: assume a > 1", r"\[ a > 0 \]", "% vml: forget"], "tested"),
        ([r"\[ a > 1 \implies a > 0 \]"], "tested"),
    ],
)
def test_an_open_step_is_offered_what_is_proved_of_its_symbols(
    check, needs_a_lemma, earlier, verdict
):
    assert check(*earlier, r"\[ a^2 \geq 0 \]").results[-1].verdict == verdict


@pytest.mark.parametrize(
    ("step", "restates"),
    [("x_k > a", True), ("a < x_k", True), ("x_k + 1 > a", False), (r"x_k \geq a", False)],
)
def test_a_step_that_restates_an_assumption_says_so(check, step, restates):
    (result,) = check("% vml: assume x_i > a for i = 1..n", rf"\[ {step} \]").results
    assert result.verdict == "proved"
    assert ("only restates the assumption x_i > a" in result.message) == restates


def test_the_results_are_the_same_on_several_cores(monkeypatch):
    paths = sorted(Path(__file__).parent.glob("corpus/*least_squares.tex"))
    monkeypatch.setattr(ordered, "_START_SECONDS", 0)
    alone, shared = (
        [replace(result, seconds=0) for result in vml.check(*paths, jobs=jobs).results]
        for jobs in (1, 2)
    )
    assert alone == shared


def test_a_tested_step_is_no_lemma(check, prover_says):
    prover_says(Attempt(None, "too hard"))
    assert "not available" in check(TRUE, "% vml: use previous", TRUE).results[-1].message


@pytest.mark.parametrize(
    ("paths", "options", "cause"),
    [
        (["missing.tex"], {}, "missing.tex"),
        ([["a.tex"]], {}, "an argument of its own"),
        ([], {"require": "true"}, "require must be"),
        ([], {"seed": None}, "seed must be"),
        ([], {"jobs": 0}, "jobs must be"),
    ],
)
def test_wrong_input(paths, options, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        vml.check(*paths, **options)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("reading", {"numpy", "flint", "z3"}), ("checking", {"scipy", "cvxpy", "hypothesis", "rich"})],
)
def test_importing_loads_only_what_is_needed(module, unwanted):
    code = f"import sys, verifiedml.derivations.{module}; print(*sys.modules)"
    assert unwanted.isdisjoint(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
