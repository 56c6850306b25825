"""What `check.equal`, `at_most` and `same` accept as evidence."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifiedml.testing import Check, claim, run_claim
from verifiedml.testing.checks import Violation

INF, NAN = math.inf, math.nan
FLOATS = st.fixed_dictionaries({"x": st.floats(1, 100)})


def run(function):
    return run_claim(claim("toy", instances=FLOATS, examples=20, cross_check=False)(function))


def passes(method, *arguments, **options):
    try:
        method(Check(), *arguments, **options)
    except Violation:
        return False
    return True


@pytest.mark.parametrize(
    "compare",
    [
        lambda check: check.equal(INF, INF, 1e-9, "it"),
        lambda check: check.equal([1, -INF], [1, -INF], 0, "it"),
        lambda check: check.equal([10**400, INF], [10**400, INF], 0, "it"),
        lambda check: check.equal(INF, INF, what="it", relative=1e-9),
        lambda check: check.equal(NAN, NAN, 1.0, "it"),
        lambda check: check.at_most(INF, INF, 1.0, "it"),
        lambda check: check.at_most(-INF, INF, 1.0, "it"),
        lambda check: check.same(INF, np.float64(INF), "it"),
        lambda check: check.same([NAN], [NAN], "it"),
        lambda check: check.same(np.array([1, INF]), [1, INF], "it"),
        lambda check: check.equal(0.0, 2 * 0.0, what="it", relative=1e-9),
    ],
)
def test_no_evidence_is_not_made_up_for_by_another_check(compare):
    result = run(lambda check, x: (check.true(x > 0, "x is positive"), compare(check)))
    assert (result.verdict, result.instances) == ("unsupported", 0)
    assert re.search("it: (both sides|got nan, expected nan)", result.message)


def test_infinity_on_one_side_decides():
    assert run(lambda check, x: check.at_most([x, -INF], [INF, x])).verdict == "tested"
    for pair in [(1.0, INF), (INF, 1.0), (INF, -INF), (10**400, INF), (NAN, 1)]:
        assert not passes(Check.equal, *pair, relative=0.5)


@pytest.mark.parametrize("method", [Check.equal, Check.at_most])
def test_only_the_expected_value_may_be_one_number(method):
    assert passes(method, np.zeros((2, 3)), 0)
    for actual, expected in [(0, [0, 0]), (0.0, [0.0]), (0, []), ([0, 0], [0]), ([[0]], [0])]:
        with pytest.raises(Violation, match="got shape"):
            method(Check(), actual, expected)


@pytest.mark.parametrize("method", [Check.equal, Check.at_most, Check.same])
@pytest.mark.parametrize("convert", [list, np.array, lambda rows: np.array(rows, float)])
def test_a_failure_names_its_index(method, convert):
    with pytest.raises(Violation, match=r"got 7, expected (at most )?4.* at index \[1, 0\]$"):
        method(Check(), convert([[1, 2], [7, 5]]), convert([[1, 2], [4, 5]]), what="it")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (2**60 + 1, 2.0**60),
        (np.int64(2**60 + 1), np.float64(2**60)),
        (np.array([2**60 + 1]), np.array([2.0**60])),
        ([2**63 + 1, -1], [2**63, -1]),
        pytest.param(10**5000 + 1, 10**5000, id="too long to print"),
        pytest.param(10**5000, 1.0, id="too large for a double"),
        (Fraction(1, 3), 1 / 3),
    ],
)
@pytest.mark.parametrize("method", [Check.equal, Check.at_most, Check.same])
def test_integers_are_compared_exactly_at_any_size(method, left, right):
    assert not passes(method, left, right, what="it")
    assert passes(method, left, left, what="it")


@given(*[st.integers(-(10**400), 10**400) | st.integers(-9, 9)] * 3, st.sampled_from([0, 0.25]))
def test_the_tolerances_add_up(actual, expected, tolerance, relative):
    allowed = abs(tolerance) + Fraction(relative) * abs(expected)
    arguments = actual, expected, abs(tolerance)
    assert passes(Check.equal, *arguments, relative=relative) == (abs(actual - expected) <= allowed)
    assert passes(Check.at_most, *arguments, relative=relative) == (actual - expected <= allowed)


@pytest.mark.parametrize("size", [1e-290, 1.0, -1e300])
def test_a_relative_tolerance_holds_at_every_size(size):
    assert passes(Check.equal, size * (1 + 1e-13), size, relative=1e-12)
    assert not passes(Check.equal, size * (1 + 1e-11), size, relative=1e-12)


def test_underflow_is_no_false_alarm():
    def splits(factor):
        return lambda check, x: check.equal(
            np.exp(-8 * x), factor * np.exp(-3 * x) * np.exp(-5 * x), relative=1e-12
        )

    assert (run(splits(1)).verdict, run(splits(2)).verdict) == ("tested", "refuted")
    assert passes(Check.equal, 5e-324, 1e-323, relative=1e-12)
    assert not passes(Check.equal, 5e-324, 1e-323)


def test_a_relative_tolerance_must_be_sharp_against_cvxpy():
    for relative, is_sharp in [(1e-6, True), (0.1, False)]:
        check = Check()
        check.cvxpy.equal(1.0, 1.0, relative=relative, scale=1)
        assert check.cvxpy.agreed == is_sharp


def test_float32_underflows_sooner():
    check = Check()
    check.equal(np.exp(np.float32([-1, -96])), np.exp([-1.0, -96.0]), relative=1e-5)
    assert check.count == 1
    with pytest.raises(Violation):
        check.equal(np.float32(1e-36), 2e-36, relative=1e-5)


def test_a_relative_tolerance_that_overflows_is_no_evidence():
    check = Check()
    check.equal(1.7e308, -1.7e308, relative=1.5)
    assert check.count == 0
    assert "overflowed" in check.doubt
