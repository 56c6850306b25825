"""A property's integers never wrap around, and still do all that numpy's do."""

import json
import math
import pickle
from collections import Counter
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from verifiedml.testing import claim, run_claim
from verifiedml.testing.plain import decode, encode

NAMES = {"np": np, "math": math, "cp": cp, "special": special, "pickle": pickle}
NAMES |= {"Fraction": Fraction, "Counter": Counter}


def given_as(value):
    return decode(json.dumps({"x": value}))["x"]


def value_of(expression, x):
    with np.errstate(all="ignore"):
        return eval(expression, {**NAMES, "x": x})


@pytest.mark.parametrize(
    "expression",
    [
        *("np.prod(x)", "x.prod()", "math.prod(x)", "np.cumprod(x)", "np.prod(x, dtype=int)"),
        *("x**20", "3 ** (x % 99)", "x[0] ** 30", "np.power(x[1], 30, dtype=int)", "x.sum() ** 30"),
        *("(x * 2**53).sum()", "x * 10**30", "1 << x % 99", "-(x**9) // 7", "x**9 % 1001"),
        *("(x**6) @ x**6", "(x**6).dot(x**6)", "np.dot(x**6, x**6)", "np.convolve(x**6, x**6)"),
        *("np.outer(x, x) ** 9", "np.kron(x**6, x**6)", "np.einsum('i,i', x**6, x**6)"),
        *("np.linalg.matrix_power(x.reshape(2, 4)[:, :2], 40)", "np.lcm.reduce(x**3)"),
        *("np.prod(x.reshape(2, 4) ** 3, axis=1)", "[row.prod() ** 3 for row in x.reshape(2, 4)]"),
        *("np.sort(x) ** 20", "np.concatenate([x, x]).prod()", "np.where(x > 5, x, 1) ** 20"),
        *("np.vander(x, 12)", "np.prod(x.copy())"),
        *("np.tile(x, 20) ** 7", "np.tile(x, 20) * 2**54", "np.tile(x, 20) << 60"),
        *("x[0] ** 30 + 1 > x[0] ** 30", "x**20 + 1 == x**20", "abs(-x.max()) ** 30"),
    ],
)
def test_results_are_those_of_pythons_integers(expression):
    for values in ([997, 2, 850, 613, 1000, 3, 991, 777], [2**40 + n for n in range(8)]):
        exact = value_of(expression.replace("dtype=int", "dtype=object"), np.array(values, object))
        result = value_of(expression, given_as(values))
        assert np.array(result, object).tolist() == np.array(exact, object).tolist()


@pytest.mark.parametrize(
    "expression",
    [
        *("np.sqrt(x)", "np.exp(-x)", "special.gammaln(x)", "np.isfinite(x)", "x / 0", "x * 0.5"),
        *("x.mean()", "x.reshape(2, 3).mean(axis=0)", "x.reshape(2, 3).std(axis=1)", "x.var()"),
        *("np.linalg.norm(x)", "np.linalg.svd(x.reshape(2, 3)).S", "np.median(x)", "x // 0"),
        *("np.bincount(x)", "np.argsort(x, stable=True)", "np.unique(x, return_counts=True)"),
        *("np.arange(9.0)[x % 9]", "np.eye(9)[x[0] % 9]", "np.repeat(x / 2, x % 3)", "x[x > 2]"),
        *("[0] * (x[0] % 5)", "list(range(x[0] % 5))", "np.zeros(x[:2] % 5)", "Counter(x)[x[0]]"),
        *("x[0] / 0", "x.sum() // 0", "x[0] ** 0.5", "~(x[0] > 1)", "(x.sum() > 0).all()"),
        *("x.max().item()", "x.sum().astype(float)", "f'{x[0]:3d}'", "x[0] * Fraction(1, 3)"),
        *("Fraction(x[0], x[1])", "x * Fraction(1, 3)", "x[0] * np.ones(2)", "np.int64(2) * x[0]"),
        *("np.allclose(x, x + 1e-12)", "np.diag(x) @ np.ones(6)", "np.clip(x, 1, 2)", "x.round()"),
        *("x.astype(float) ** 2", "np.histogram(x, 2)[0]", "np.isin(x, [3])", "np.shape(x)"),
        *("cp.sum(cp.multiply(x, np.ones(6))).value", "pickle.loads(pickle.dumps([x[0], x]))[1]"),
        *("np.average(x, weights=x)", "np.divmod(x, 2)", "sorted(x)", "x.take(0)", "x[0] != None"),
        *("np.tile(x, 20) + 1", "np.tile(x, 20) / 2", "np.tile(x, 20) > 2"),
    ],
)
@pytest.mark.parametrize("offset", [0, 40_000])
def test_ordinary_code_gives_what_it_gives_on_int64(expression, offset):
    values = [offset + n for n in (3, 1, 4, 1, 5, 0)]
    result, expected = (
        value_of(expression, given_as(values)),
        value_of(expression, np.array(values)),
    )
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(result, expected, rtol=1e-14, strict=True)
    else:
        assert np.asarray(result).tolist() == np.asarray(expected).tolist()


def test_a_change_in_place_works_or_raises():
    x = given_as([1, 2, 1000])
    view = x[:2]
    x *= 2
    np.add.at(x, [0, 0], 1)
    np.fill_diagonal(x[1:2].reshape(1, 1), 7)
    assert view.tolist() == [4, 7]
    with pytest.raises(OverflowError, match="in place"):
        x **= 20
    with pytest.raises(OverflowError, match="in place"):
        np.multiply.at(x, [2] * 9, 1000)
    assert x.tolist() == [4, 7, 2000]


def test_a_huge_result_still_has_a_logarithm():
    x = given_as([1000] * 20)
    assert np.log(np.prod(x)) == pytest.approx(np.log(x).sum())
    assert np.sqrt(x**20).tolist() == pytest.approx([1e30] * 20)


@given(st.lists(st.integers(-(2**70), 2**70) | st.just(2**63 + 1), min_size=1))
def test_integers_of_any_size_arrive_whole(values):
    x = given_as(values)
    assert (x.tolist(), np.prod(x)) == (values, math.prod(values))
    assert np.prod(given_as({"inner": values})["inner"]) == math.prod(values)
    assert json.loads(encode({"x": x, "first": x[0]})) == {"x": values, "first": values[0]}


@pytest.mark.parametrize(
    ("holds", "verdict"),
    [(lambda x: int(np.prod(x)) < 2**63, "refuted"), (lambda x: np.prod(x) > 0, "tested")],
)
def test_overflow_decides_no_claim(holds, verdict):
    lists = st.fixed_dictionaries({"x": st.lists(st.integers(2, 1000), min_size=8, max_size=8)})
    declare = claim("toy", instances=lists, examples=100, cross_check=False)
    assert run_claim(declare(lambda check, x: check.true(holds(x), ""))).verdict == verdict
