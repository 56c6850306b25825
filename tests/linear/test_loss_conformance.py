"""What every loss must satisfy. test_certificate_soundness.py also runs over every loss."""

import math
from itertools import product
from pathlib import Path
from typing import get_args

import mpmath
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import verifiedml as vml
from verifiedml import linear, reference, teaching
from verifiedml.linear import losses
from verifiedml.linear.checker import Hint, enclose
from verifiedml.linear.locate import locate
from verifiedml.linear.losses import LOSSES, LossName
from verifiedml.linear.losses.base import Loss, PiecewiseLinearLoss, SmoothLoss
from verifiedml.linear.losses.squared import Squared
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide
from verifiedml.teaching.target import TEACHABLE_LOSSES

SCORES = np.array([0, 1e-9, 0.3, 0.7, 1 - 1e-9, 1, 1 + 1e-9, 1.1, 4, 30, 699, 700, 702, 800, 1e9])
SCORES = np.concatenate([SCORES, -SCORES])
RADII = [0, 1e-12, 1e-3, 0.9]


def function_of(name):
    return vml.Learner(name).loss_function


def each_loss(kind=Loss):
    names = [name for name in oracles.EVERY_LOSS if isinstance(function_of(name), kind)]
    return pytest.mark.parametrize("name", names, ids=str)


def label_vectors(name, rows):
    loss = function_of(name)
    labels = [1.0, -1.0] if loss.is_classifier else [1.0, -0.1, 3e5]
    if isinstance(loss, losses.Tweedie):
        labels[1] = 0.1 if loss.power == 2 else 0.0
    return [np.full(rows, label) for label in labels]


def representable(name, scores):
    """Those scores at which the loss does not overflow."""
    return scores[np.abs(scores) < 600] if isinstance(function_of(name), losses.Tweedie) else scores


def derivative(name, z, y, order):
    """From the oracle's own formula, by a difference of 1e-40."""
    with mpmath.workdps(160):
        step = mpmath.mpf(10) ** -40
        return mpmath.diff(lambda t: oracles.formula(name)(t, mpmath.mpf(y)), z, order, h=step)


def data_for(name, rows, features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    return X, oracles.labels_for(name, X[:, 0], rng), rng.uniform(0.5, 2, rows)


def test_every_file_is_a_listed_loss_with_an_oracle():
    files = {file.stem for file in Path(losses.__file__).parent.glob("*.py")} - {"__init__", "base"}
    every = list(map(function_of, [*oracles.EVERY_LOSS, "multinomial"]))
    assert files == {type(loss).__module__.rpartition(".")[2] for loss in every}
    assert set(LOSSES) == set(get_args(LossName)) == {*oracles.LOSSES, "multinomial"}
    assert len({loss.formula for loss in every}) == len(every)


@each_loss()
def test_slopes_and_curvatures_are_the_derivatives(name):
    loss, z = function_of(name), np.array([-3.0, -0.45, 0.01, 0.75, 2.5])
    for y, end in product(label_vectors(name, len(z)), (0, 1)):
        slope, curvature = ([float(derivative(name, t, y[0], k)) for t in z] for k in (1, 2))
        assert_allclose(loss.slopes(z, y, 0.0)[end], slope, rtol=1e-12, atol=1e-30)
        assert_allclose(loss.curvature(z, y), curvature, rtol=1e-12, atol=1e-30)


@each_loss()
@pytest.mark.parametrize("radius", RADII)
@mpmath.workdps(oracles.DIGITS)
def test_the_value_its_bounds_and_its_infimum(name, radius):
    loss, scores = function_of(name), representable(name, SCORES)
    for y in label_vectors(name, len(scores)):
        bounds = loss.value_bounds(Ball(scores, np.full(len(y), radius)), Ball(y))
        infimum = np.max(loss.infimum(Ball(y)))
        for z, mid, error in zip(map(mpmath.mpf, scores), bounds.mid, bounds.rad, strict=True):
            for moved in (z - radius, z, z + radius):
                value = oracles.formula(name)(moved, mpmath.mpf(y[0]))
                assert abs(value - mid) <= error
                assert infimum <= value
        assert_allclose(loss.value(scores, y), bounds.mid, rtol=1e-13, atol=1e-13)
        assert radius or (bounds.rad <= 1e-13 * (1 + np.abs(scores) + np.abs(bounds.mid))).all()
        if not isinstance(loss, losses.Tweedie):
            assert loss.value(np.append(scores[1:], y[0]), y).min() == pytest.approx(infimum)


@each_loss(SmoothLoss)
@pytest.mark.parametrize("radius", RADII)
@pytest.mark.parametrize("scores", [SCORES, np.array([-2, 0.5, 2])], ids=["many", "a long reach"])
@mpmath.workdps(oracles.DIGITS)
def test_the_bounds_on_the_derivatives(name, radius, scores):
    loss, low_part, scores = function_of(name), 2.0**-12, representable(name, scores)
    for y in label_vectors(name, len(scores)):
        found = loss.derivative_bounds(Wide(scores, low_part + 0 * y, radius + 0 * y), Ball(y))
        slopes, least = found.negative_slopes, found.least_curvatures + 0 * y
        reach = radius + min(found.reach, 1e3) * (1 - 1e-12)
        for row, high_part in enumerate(scores):
            z = mpmath.mpf(high_part) + low_part
            for moved in (z - radius, z + radius):
                assert abs(slopes.mid[row] + derivative(name, moved, y[0], 1)) <= slopes.rad[row]
            for moved in (z - reach, z, z + reach):
                assert least[row] <= derivative(name, moved, y[0], 2) * (1 + mpmath.mpf(1e-30))
        if not radius:
            size = np.abs(slopes.mid) + isinstance(loss, losses.Tweedie) * least  # two terms cancel
            assert (slopes.rad <= 1e-12 * size + 1e-300).all()
            assert least.sum() >= loss.curvature(scores + low_part, y).sum() / 10


@each_loss(PiecewiseLinearLoss)
@mpmath.workdps(oracles.DIGITS)
def test_the_levels_are_the_slopes_between_the_kinks(name):
    loss, weights = function_of(name), np.array([0.1, 7])
    for y in label_vectors(name, 2):
        levels = loss.levels(y, weights)
        for piece, offset in enumerate([loss.offsets[0] - 0.1, *np.add(loss.offsets, 0.1)]):
            slope = derivative(name, mpmath.mpf(y[0] + offset), y[0], 1)
            level = levels[piece]
            errors = np.abs(slope * weights + level.hi + level.lo)
            assert (errors <= level.rad + 1e-60).all()
            assert (level.rad < 1e-30).all()
        left, right = loss.slopes(y + loss.offsets[0], y, 1e-9)
        assert_allclose(levels.hi[:2], [-weights * left, -weights * right])


@each_loss()
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(40, 3), (8, 20)])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_optimum_is_cvxpys(name, intercept, shape, store):
    X, y, weights = data_for(name, *shape)
    learner = vml.Learner(name, 0.7, intercept=intercept, penalty=np.linspace(1, 2, shape[1]))
    best = vml.solve(learner, store(X), y, weights)
    theirs = reference.learner_program(learner, X, y, weights).optimum
    assert linear.objective(learner, X, y, best.w, best.b, weights) == pytest.approx(theirs.value)
    assert_allclose(np.append(best.w, best.b)[: len(theirs.point)], theirs.point, atol=1e-4)
    assert best.certificate.distance[1] < 1e-9
    assert best.certificate.exists


@each_loss()
@pytest.mark.parametrize("intercept", [False, True])
def test_on_one_class_a_minimiser_exists_or_the_loss_says_why_not(name, intercept):
    learner, X, y = vml.Learner(name, intercept=intercept), [[1.0], [2.0]], np.ones(2)
    answer = function_of(name).has_minimiser(y, intercept)
    exists = vml.certify(learner, X, y, [0], 0).exists
    assert exists == (not isinstance(answer, str))
    if not exists:
        values = [linear.objective(learner, X, y, [0], b) for b in (0, 10, 100)]
        assert values[0] > values[1] > values[2]


@pytest.mark.parametrize("name", ["svm", "squared_hinge"])
def test_a_flat_piece_on_which_b_is_free_is_not_called_unique(name):
    for b in (0, 1, 5):
        found = vml.certify(vml.Learner(name, intercept=True), [[1.0], [2.0]], [1, 1], [0], b)
        assert found.unique is not True
        assert found.distance[0] <= max(1 - b, 0) <= found.distance[1]


@pytest.mark.parametrize("name", sorted(set(LOSSES) - set(TEACHABLE_LOSSES)))
def test_teaching_refuses_a_loss_that_it_has_no_theory_for(name):
    plain, with_b = vml.Learner(name), vml.Learner(name, intercept=True)
    for function, *arguments in [
        (teaching.teach, plain),
        (teaching.teach_boundary, plain),
        (teaching.teaching_dimension, plain),
        (teaching.construct, plain),
        (teaching.boundary_scale, plain),
        (teaching.rank_bound, plain),
        (teaching.homogeneous_bound, plain),
        (teaching.intercept_bound, with_b),
        (teaching.plant, plain, [[1.0], [2.0]], [1, int(name == "gamma")]),
    ]:
        with pytest.raises(vml.InvalidInput, match=f"no theory for the loss {name}"):
            function(*arguments, [1])
    with pytest.raises(vml.InvalidInput, match="svm or logistic"):
        reference.largest_strength(name, 1)


def test_a_loss_of_an_unknown_kind_is_neither_solved_nor_checked(monkeypatch):
    methods = {name: getattr(Squared, name) for name in Loss.__abstractmethods__}
    monkeypatch.setitem(LOSSES, "new", type("New", (Loss,), {**methods, "formula": "?"})())
    problem = Problem.of(vml.Learner("new"), [[1.0]], [1], None)
    with pytest.raises(NotImplementedError, match="no solver"):
        locate(problem)
    with pytest.raises(NotImplementedError, match="no checker"):
        enclose(problem, Hint.in_doubles(np.zeros(2), np.zeros(1)), 1)


@pytest.mark.parametrize("penalty", [[1, 1], [0, 0]], ids=["enclosed", "not enclosed"])
def test_the_gap_of_an_objective_that_is_negative(penalty, monkeypatch):
    class Lowered(Squared):
        def value_bounds(self, z, y):
            return super().value_bounds(z, y) - Ball(5.0)

        def infimum(self, y):
            return -5.0

    monkeypatch.setitem(LOSSES, "lowered", Lowered())
    gaps = [
        vml.certify(vml.Learner(name, penalty=penalty), [[1, 1]], [2], [0, 0], 0, [3]).objective_gap
        for name in ("lowered", "ridge")
    ]
    assert 0 < gaps[0] == pytest.approx(gaps[1])
    assert gaps[0] < math.inf
