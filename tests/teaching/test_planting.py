import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_solvers import CORRECT
from scipy import sparse

import verifiedml as vml
from verifiedml.errors import TooLarge
from verifiedml.linear import locate
from verifiedml.teaching import planting


@given(
    loss=st.sampled_from(list(CORRECT)),
    intercept=st.booleans(),
    rows=st.sampled_from([0, 1, 5, 60]),
    features=st.integers(1, 4),
    lam=st.sampled_from([0.01, 1, 30]),
    weighted=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_an_independent_solver_finds_the_target(
    loss, intercept, rows, features, lam, weighted, seed
):
    rng = np.random.default_rng(seed)
    X, y = 2 + rng.standard_normal((rows, features)), rng.choice([-1.0, 1.0], rows)
    weights = rng.integers(0, 4, rows) if weighted else None
    w, b = rng.uniform(0.3, 2, features) * rng.choice([-1, 1], features), rng.normal() * intercept

    data = vml.plant(vml.Learner(loss, lam, intercept=intercept), X, y, w, b, weights)

    assert len(data.y) == rows + data.added
    assert np.array_equal(data.X[:rows], X)
    assert np.array_equal(data.y[:rows], y)
    assert len(np.unique(data.X[rows:], axis=0)) <= 4
    assert data.certificate.unique
    found = CORRECT[loss](data.X, data.y, lam, data.sample_weight, intercept=intercept)
    assert np.append(*found) == pytest.approx(np.append(w, b), abs=1e-4)


@pytest.mark.parametrize("loss", CORRECT)
def test_nothing_is_solved(loss, monkeypatch):
    monkeypatch.setattr(locate, "minimise_piecewise_linear", None)
    monkeypatch.setattr(locate, "minimise_smooth", None)
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 5), density=0.5, rng=rng)
    learner = vml.Learner(loss, 2, intercept=True, penalty=[1, 2, 3, 4, 5])
    data = vml.plant(learner, X, rng.integers(0, 2, 20_000), [0.1, 0, 0, -0.1, 0], 0.1)
    assert sparse.issparse(data.X)
    assert data.certificate.distance[1] < 1e-7


@pytest.mark.parametrize("decimals", [2, 17])
def test_an_svm_is_planted_in_many_rows_and_keeps_their_scale(decimals):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100_000, 20))
    y = X[:, 0] + rng.standard_normal(len(X)) > 0.3
    svm = vml.Learner("svm", intercept=True)
    # Unrounded, this target has rows of the data exactly on its margin.
    near = vml.solve(svm, X[:2000], y[:2000])
    data = vml.plant(svm, X, y, near.w.round(decimals), near.b)
    assert np.abs(data.X).max() < 50
    assert vml.certify(svm, data.X, data.y, data.w, data.b).distance[0] < 1e-8


def test_rows_that_miss_the_target_are_not_returned(monkeypatch):
    honest = planting._for_ridge
    monkeypatch.setattr(planting, "_for_ridge", lambda w, *rest: honest(2 * w, *rest))
    with pytest.raises(vml.LostToRounding):
        vml.plant(vml.Learner("ridge"), [[1.0]], [1.0], [3.0])


@pytest.mark.parametrize(
    ("lam", "w", "error", "words"),
    [
        (1, [0.0], vml.InvalidInput, "w ≠ 0"),
        (1, [1.0, 2.0], vml.InvalidInput, "2 entries"),
        (1e12, [1.0], TooLarge, "more rows"),
        (1e300, [1e300], vml.LostToRounding, "too large"),
    ],
)
def test_a_hopeless_target_is_refused(lam, w, error, words):
    with pytest.raises(error, match=words):
        vml.plant(vml.Learner("svm", lam), [[1.0]], [1], w)
