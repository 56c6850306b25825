"""pandas frames and series mean what arrays of the same numbers do, and cost as little."""

import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verifiedml as vml
from verifiedml.linear.problem import Problem
from verifiedml.numerics import exact

RIDGE = vml.Learner("ridge", intercept=True)
DTYPES = ["bool", "boolean", "Int64", "UInt8", "Float64", "Float32", "category", "Sparse[int]"]
ARROW = ["bool[pyarrow]", "int64[pyarrow]", "double[pyarrow]"]
NULLABLE = ["boolean", "Int64", "Float64", "category", *ARROW]


def column(values, dtype):
    if dtype in ARROW:
        pytest.importorskip("pyarrow")
    return pd.Series(values).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES + ARROW)
def test_no_entry_becomes_an_object(dtype, monkeypatch):
    monkeypatch.setattr(exact, "rationals", None)
    rng = np.random.default_rng(0)
    flags, sizes = rng.integers(0, 2, 20_000), 1e18 * rng.normal(size=(20_000, 9))
    series = column(flags, dtype)
    frame = pd.DataFrame(sizes).assign(flag=series)
    tracemalloc.start()
    problem = Problem.of(RIDGE, frame, series, series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * problem.X.nbytes
    assert np.array_equal(problem.X, np.column_stack([sizes, flags]))
    assert np.array_equal([problem.y, problem.weights], [flags, flags])


def test_objects_that_are_doubles_need_no_rationals(monkeypatch):
    monkeypatch.setattr(exact, "rationals", None)
    objects = pd.DataFrame({"a": [True, False], "b": [0.1, 2], "c": [3, 4]}).to_numpy()
    assert Problem.of(RIDGE, objects, [0, 1], None).X.tolist() == [[1, 0.1, 3], [0, 2, 4]]


@pytest.mark.parametrize("dtype", ["int64", "Int64", "UInt64", "int64[pyarrow]", "category", "O"])
def test_a_long_integer_stays_exact(dtype):
    long = column([2**53 + 1, 1], dtype)
    frame = pd.concat([long, pd.Series([0.5, 1]), pd.Series([True, False])], axis=1, keys=[*"aab"])
    problem = Problem.of(RIDGE, frame, long, None)
    assert list(map(exact.fraction, problem.exact_X[0])) == [2**53 + 1, Fraction(1, 2), 1]
    assert problem.exact_y[0] == 2**53 + 1
    with pytest.raises(vml.InvalidInput, match="must hold doubles"):
        Problem.of(RIDGE, frame, long, long)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize("number", [Decimal("0.1"), 2**53 + 1])
def test_other_frames_keep_a_number_that_stands_beside_a_float(library, number):
    module = pytest.importorskip(library)
    frame = (module.DataFrame if library == "polars" else module.table)({"a": [number], "b": [0.5]})
    assert list(map(exact.fraction, Problem.of(RIDGE, frame, [1], None).exact_X[0])) == [
        number,
        0.5,
    ]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant == 52, reason="no wider type here")
def test_a_long_double_stays_exact():
    frame = pd.DataFrame({"a": np.ones(1, np.longdouble) / 3, "b": [True]})
    assert Problem.of(RIDGE, frame, [1], None).exact_X is not None


@pytest.mark.parametrize("dtype", NULLABLE)
def test_a_missing_value_is_named(dtype):
    holed, X = column([1, 0], dtype).where([True, False]), pd.DataFrame({"a": [1.0, 2.0]})
    for place, data in {
        r"X\[1, 1\]": (X.assign(b=holed), [0, 1]),
        r"y\[1\]": (X, holed),
        r"sample_weight\[1\]": (X, [0, 1], holed),
    }.items():
        with pytest.raises(vml.InvalidInput, match=f"{place} is NaN or missing"):
            vml.solve(RIDGE, *data)


@pytest.mark.parametrize("dtype", ["string", "category", "O", "datetime64[s]"])
def test_text_and_dates_are_refused(dtype):
    frame = pd.DataFrame({"a": [True], "b": column(["2020"], dtype)})
    with pytest.raises(vml.InvalidInput, match="not an array of real numbers"):
        vml.solve(RIDGE, frame, [1])
