"""Ways in which a false theorem, or one that never ran, could look like a pass."""

import contextlib
from fractions import Fraction
from functools import partial

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.reference import Optimum
from verifiedml.testing import claim, run_claim, tolerances

NUMBERS = st.fixed_dictionaries({"x": st.integers(-10, 10)})
HEAD = """
import pytest
from hypothesis import strategies as st
from verifiedml.testing import claim
K = dict(instances=st.fixed_dictionaries({"x": st.integers(0, 9)}), cross_check=False)
def holds(check, x): check.true(x >= 0, "x ≥ 0")
def fails(check, x): check.true(x > 0, "x > 0")
"""
FALSE_STEP = "% vml: let a \\in \\mathbb{R}\n\\[ a + 1 = a \\]\n"


def run(function, instances=NUMBERS, **options):
    options = {"cross_check": False, "examples": 30} | options
    return run_claim(claim("toy", instances=instances, **options)(function))


@pytest.mark.parametrize("kind", ["infeasible", "unbounded"])
def test_a_program_without_an_optimum_is_not_set_aside(kind):
    def least_is_zero(check, x):
        w, holds = cp.Variable(), x < 5
        slope, limit = (
            (1, 1 if holds else -1) if kind == "infeasible" else (1 if holds else -1, None)
        )
        best = Optimum.of(cp.Minimize(slope * w), w, [w >= 0] + [w <= (limit or 0)] * bool(limit))
        check.cvxpy.equal(best.value, 0, tolerances.optimal_value(best) + 1e-9, "it is 0", scale=1)

    result = run(least_is_zero, cross_check=True)
    assert (result.verdict, result.witness) == ("unsupported", {"x": 5})
    assert kind in result.message


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (np.array([1j, -1j]), 0),
        (Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**30)),
        (2**60 + 1, 2**60),
        (np.array([2**62]), np.array([-(2**62) - 1])),
    ],
)
def test_no_digit_is_lost_before_a_comparison(left, right):
    assert run(lambda check, x: check.equal(left, right, 0, "equal")).verdict == "refuted"
    assert run(lambda check, x: check.equal(left, left, 0, "equal")).verdict == "tested"
    assert run(lambda check, x: check.same(left, right, "same")).verdict == "refuted"


def test_large_integers_do_not_wrap_around():
    lists = st.fixed_dictionaries({"v": st.lists(st.integers(10**5, 10**6), min_size=1)})
    assert run(lambda check, v: check.true(max(v**4) < 10**19, "small"), lists).verdict == "refuted"


def test_a_failure_cannot_be_swallowed():
    def swallows(check, x):
        check.true(True, "nothing")
        with contextlib.suppress(Exception):
            check.true(x > 5, "x > 5")

    assert run(swallows).verdict == "refuted"


def test_a_pinned_instance_is_not_assumed_away():
    def positive(check, x):
        assume(x > -10)
        check.true(x > -10, "x > −10")

    assert run(positive).verdict == "tested"
    assert "rejects a pinned" in run(positive, pinned=[{"x": -10}]).message


def test_the_order_of_the_arguments_makes_no_new_instance():
    pairs = st.fixed_dictionaries({"a": st.booleans(), "b": st.booleans()})
    assert run(lambda check, a, b: check.true(True, "nothing"), pairs).instances == 4


@pytest.mark.parametrize("value", [{1: 0.5}, np.ones(2, np.float32)])
def test_an_argument_that_would_change_is_refused(value):
    result = run(lambda check, x: check.true(True, "nothing"), st.just({"x": value}))
    assert "not plain data" in result.message


def test_a_partial_is_a_function_and_a_generator_is_none():
    def bounded(check, x, limit):
        yield check.true(x < limit, "small")

    assert run(partial(lambda check, x, limit: check.true(x < limit, "small"), limit=11)).ok
    with pytest.raises(vml.InvalidInput, match="would never run"):
        run(bounded)


def test_a_claim_that_loses_its_name_still_runs(cli, pytester):
    file = pytester.makepyfile(
        test_mine=HEAD
        + """
lemma = claim("shadowed", **K)(lambda check, x: fails(check, x))
lemma = claim("kept", **K)(holds)
marked = pytest.mark.filterwarnings(claim("marked", **K)(lambda check, x: fails(check, x)))
class TestLemmas:
    inner = claim("in-a-class", **K)(fails)
"""
    )
    done = cli("verify", file, "--jobs", 1)
    assert done.returncode == 1
    assert all(f"{id} is refuted" in done.stdout for id in ("shadowed", "marked", "in-a-class"))
    pytester.runpytest_subprocess().assert_outcomes(passed=1, failed=3)


def test_a_derivation_is_checked_or_named(cli, tmp_path):
    (tmp_path / "wrapping.py").write_text("def wrap(f): return lambda check, x: f(check, x)")
    module = HEAD + 'from wrapping import wrap\nlemma = claim("a", **K)(wrap(holds))'
    (tmp_path / "mine.py").write_text(module, encoding="utf-8")
    (tmp_path / "_more.py").write_text(HEAD, encoding="utf-8")
    (tmp_path / "other.tex").write_text(FALSE_STEP)
    done = cli("verify", ".")
    assert done.returncode == 0
    assert "leads to them: _more.py, other.tex" in done.stderr
    (tmp_path / "other.tex").rename(tmp_path / "mine.tex")
    assert cli("verify", ".").returncode == 1


def test_the_ini_file_s_derivations_are_found_or_missed_aloud(pytester):
    pytester.makefile(".tex", main=FALSE_STEP)
    pytester.makepyfile(**{"tests/test_it": "def test_it(): assert True"})
    pytester.makeini("[pytest]\ntestpaths = tests\nvml_derivations = ./main.tex")
    pytester.runpytest_subprocess().assert_outcomes(passed=1, failed=1)
    pytester.runpytest_subprocess("-n", "1").assert_outcomes(passed=1, failed=1)
    pytester.makeini("[pytest]\nvml_derivations = mian.tex")
    assert pytester.runpytest_subprocess().ret == pytest.ExitCode.USAGE_ERROR


def test_a_report_replaces_no_document_and_no_other_report(cli, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert cli("verify", "--markdown", "notes.md").returncode == 2
    assert "two reports" in cli("verify", "--json", "r", "--html", "./r").stderr
    assert (tmp_path / "notes.md").read_text() == "mine"
