"""Callers' numbers as exact rationals, and numbers beyond the range of doubles."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas
import pytest
from flint import ctx, fmpq
from numpy.testing import assert_allclose
from scipy import sparse, special

import verifiedml as vml
from verifiedml.numerics import arrays, exact, logspace, precision


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: arrays.whole_number(True, "n", 0), "whole number"),
        (lambda: exact.rationals([np.ones((2, 2)), np.ones((2, 3))], "w"), "unequal length"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


def test_each_kind_of_number_means_itself():
    for given, value in [(np.array(0.5), fmpq(1, 2)), (np.True_, 1), (np.float32(3), 3)]:
        assert exact.rational(given, "x") == value
    frame = pandas.DataFrame({"a": [2**60 + 1], "b": [0.5]})
    assert exact.rationals(frame, "X").tolist() == [[2**60 + 1, fmpq(1, 2)]]


def test_a_decimal_may_reach_the_limit_that_its_refusal_states():
    with pytest.raises(vml.TooLarge) as refusal:
        exact.rational(Decimal("1e99999"), "x")
    limit = int(str(refusal.value).rpartition("±")[2])
    assert exact.rational(Decimal(f"1e{limit}"), "x") == 10**limit
    with pytest.raises(vml.TooLarge):
        exact.rational(Decimal(f"1e{limit + 1}"), "x")


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("store", [list, np.array])
def test_the_first_integer_that_is_no_double_is_noticed(sign, store):
    for value, is_rounded in [(2**53, False), (2**53 + 1, True)]:
        given = store([sign * value, 1])
        found = exact.unrounded(given, arrays.floats(given, "x"), "x")
        assert (found is not None) == is_rounded


def test_extended_precision_is_kept():
    third = np.ones(1, np.longdouble) / 3
    is_wider = third[0] != float(third[0])
    assert (exact.unrounded(third, arrays.floats(third, "x"), "x") is not None) == is_wider


def test_magnitudes_beyond_doubles():
    assert [exact.nearest_float(fmpq(s * 10**400)) for s in (1, -1)] == [math.inf, -math.inf]
    for value in (0, -1, fmpq(1, 3), fmpq(-7, 3 * 10**400), 7 * 10**400):
        shown, true = Fraction(exact.brief(value)), exact.fraction(fmpq(value))
        assert abs(shown - true) <= abs(true) / 100
    assert (exact.brief(0), exact.brief(-1), exact.brief(fmpq(1, 2))) == ("0", "-1", "0.5")
    for power in (-2000, -3, 0, 5, 2000):
        assert abs(exact.binary_exponent(fmpq(2) ** power * 5 / 7) - (power - 0.49)) < 1


def test_pivot_columns():
    matrix = exact.exact_matrix(exact.rationals([[0, 1, 2, 0], [0, 2, 4, 1], [0, 3, 6, 1]], ""))
    assert exact.pivot_columns(matrix) == [1, 3]


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_equal_rows(store):
    rows = store([[9.0, 9], [1, -5], [2, -5], [1, 0], [1, -5]])
    assert arrays.equal_rows(rows, np.arange(1, 5), 1).tolist() == [True, False, False, True]


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_of_exponentials(axis):
    exponents = np.array([[1000.0, 999, -1000], [-2000, -2001, -1999]])
    assert_allclose(logspace.log_sum_exp(exponents, axis), special.logsumexp(exponents, axis))
    assert logspace.times_exp(np.array([0.0, 5e-324]), 1e9).tolist() == [0, math.inf]


def test_a_question_is_given_up_at_the_stated_precision():
    tried = []
    with pytest.raises(vml.Undecided) as refusal:
        precision.decide("this", lambda: tried.append(ctx.prec))
    assert f"at {tried[-1]} bits" in str(refusal.value)
    assert len(tried) < 20
    assert precision.decide("this", lambda: False) is False


def test_a_product_with_an_exponential_that_alone_would_overflow():
    assert np.log(logspace.times_exp(np.exp([-700.0]), 900.0)) == pytest.approx([200])
