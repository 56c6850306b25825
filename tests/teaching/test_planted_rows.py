"""How many rows `plant` adds, where it puts them, and what it proves."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import verifiedml as vml
from verifiedml import teaching
from verifiedml.linear import kkt
from verifiedml.linear.problem import Problem
from verifiedml.teaching import planting
from verifiedml.teaching.target import TEACHABLE_LOSSES

RIDGE = vml.Learner("ridge", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]
every_loss = pytest.mark.parametrize("loss", TEACHABLE_LOSSES)
either_way = pytest.mark.parametrize("intercept", [False, True])


def background(loss, intercept, scale=1):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 3)) + 3, rng.choice([-1, 1], 40)
    X[:7], y[:7] = [[2.5 if intercept else 2, 0, i] for i in range(7)], 1  # on the margin
    learner = vml.Learner(loss, 0.7, intercept=intercept, penalty=[1, 2, 3])
    return Problem.of(learner, X * scale, y, rng.uniform(0.5, 2, 40))


@every_loss
@either_way
@pytest.mark.parametrize("w", [[0.5, -1, 0], [0.01, 0.02, -0.01], [9, -4, 2]])
@pytest.mark.parametrize("form", ["listed", "merged"])
def test_the_plan_meets_the_optimality_conditions_unaided(loss, intercept, w, form):
    w, b = np.array(w, float), -0.25 * intercept
    grown, hint = getattr(planting.plan(background(loss, intercept), w, b), form)()
    scores, a = grown.X @ w + b, hint.multipliers.hi
    found = kkt.residuals_for(grown, w, scores, a)
    assert max(found.stationarity, found.intercept, found.complementarity) < 1e-8
    low, high = grown.loss.slopes(scores, grown.y, 1e-9)
    assert (-a >= grown.weights * low - 1e-9).all()
    assert (-a <= grown.weights * high + 1e-9).all()


@every_loss
@either_way
@pytest.mark.parametrize("scale", [1, 1e3])
def test_the_rows_are_few_and_near_the_data(loss, intercept, scale):
    old, w = background(loss, intercept, scale), np.array([0.5, -1, 0]) / scale
    data = vml.plant(old.learner, old.X, old.y, w, -0.25 * intercept, old.weights)
    assert data.added * (teaching.TAU_MAX if loss == "logistic" else 1) <= 3 * len(old.y)
    assert np.abs(data.X).max() < 8 * np.abs(old.X).max()
    assert data.sample_weight.tolist() == [*old.weights] + [1] * data.added
    assert len(data.certificate.kkt.multipliers) == len(data.y)
    assert data.certificate.kkt.stationarity < 1e-9 * scale
    assert data.certificate.kkt.complementarity < 1e-9


@pytest.mark.parametrize("w", [1e-6, -1e-6, 1, -1e6])
@pytest.mark.parametrize("coupling", [30, -30])
def test_without_data_the_rows_keep_to_the_scale_of_the_margin(w, coupling):
    learner = vml.Learner("svm", 1 / w**2, penalty=[[1, coupling], [coupling, 1000]])
    data = vml.plant(learner, np.empty((0, 2)), [], [w, 0])
    assert data.added < 30
    assert np.abs(data.X).max() < 8 / abs(w)


@every_loss
def test_the_limit_counts_the_added_numbers(loss, monkeypatch):
    old, w = background(loss, True), np.ones(3)
    added = sum(row.count for row in planting.plan(old, w, 0.0).rows)
    monkeypatch.setattr(planting, "MAX_ENTRIES", 3 * added)
    planting.plan(old, w, 0.0)
    monkeypatch.setattr(planting, "MAX_ENTRIES", 3 * added - 1)
    with pytest.raises(vml.TooLarge):
        planting.plan(old, w, 0.0)


def test_a_weak_target_takes_one_pair():
    assert vml.plant(vml.Learner("svm", 0.1), np.empty((0, 1)), [], [1]).added == 2


def test_one_large_feature_lets_the_rows_be_large_and_few():
    assert vml.plant(vml.Learner("svm"), [[0, 1e6], [0, -1e6]], Y, [1, 0]).added < 10


@pytest.mark.parametrize("size", [1e-8, 1, 1e8])
def test_ridges_pair_splits_the_pull_between_its_points_and_their_residuals(size):
    data = vml.plant(vml.Learner("ridge", size), np.empty((0, 2)), [], [1, 0])
    assert_allclose(np.abs(data.X[:, 0]), np.abs(data.y - data.X[:, 0]))


def test_ridge_takes_a_target_that_is_the_optimum_already():
    data = vml.plant(RIDGE, X, [0, 0], [0], 0)
    assert (data.added, data.sample_weight) == (2, None)
    assert data.certificate.distance[1] < 1e-12


def test_a_planted_target_is_held_to_six_digits(monkeypatch):
    honest = planting.locate

    def plant(error):
        def vague(*given, **named):
            found = honest(*given, **named)
            return replace(found, enclosure=replace(found.enclosure, w_radius=error * 1e-3))

        monkeypatch.setattr(planting, "locate", vague)
        return teaching.plant(RIDGE, X, Y, [1e-3], 0)

    assert plant(1e-7).added == 2
    with pytest.raises(vml.LostToRounding):
        plant(1e-5)
