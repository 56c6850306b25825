"""The constructions of teaching sets: their free choices, limits and accuracy."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx, fmpq
from numpy.testing import assert_allclose
from scipy import special

import verifiedml as vml
from verifiedml import teaching
from verifiedml.numerics import exact
from verifiedml.teaching import capacity, constructions, smallest_sets, tau_function
from verifiedml.teaching.target import TEACHABLE_LOSSES

RIDGE = vml.Learner("ridge", intercept=True)
SVM = vml.Learner("svm", intercept=True)
LOGISTIC = vml.Learner("logistic", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]
every_loss = pytest.mark.parametrize("loss", TEACHABLE_LOSSES)
either_way = pytest.mark.parametrize("intercept", [False, True])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: teaching.tau_inverse(0.1, branch="left"), "branch must be"),
        (lambda: capacity.class_margins(3, fmpq(1, 2), "left"), "branch must be"),
        (lambda: teaching.logistic_capacity(1), "at least 2"),
        (lambda: teaching.logistic_capacity(2.0), "whole number"),
        (lambda: teaching.intercept_bound(RIDGE, [1], 0), "Theorem 3 is for"),
        (lambda: teaching.intercept_bound(SVM, [0], 1), "nonzero w"),
        (lambda: teaching.boundary_scale(SVM, [0], 1), "nonzero w"),
        (lambda: teaching.construct(SVM, [0], 1), "nonzero w"),
        (lambda: teaching.construct(vml.Learner("ridge"), [0]), "nonzero w"),
        (lambda: teaching.construct(replace(RIDGE, penalty=[0]), [0], 1), "singular"),
        (
            lambda: teaching.homogeneous_bound(vml.Learner("svm", penalty=[0, 1]), [1, 1]),
            "singular",
        ),
        (lambda: teaching.construct(SVM, [1], 0, offset=[[1]]), "offset must be a vector"),
        (lambda: teaching.construct(SVM, [1], 0, branch="upper"), "`branch`"),
        (lambda: teaching.construct(vml.Learner("svm"), [1], offset=[1]), "`offset`"),
        (lambda: teaching.homogeneous_bound(vml.Learner("svm"), [0]), "Theorem 2"),
        (lambda: vml.teach("svm", [1]), "Learner"),
        (lambda: teaching.teach_boundary(SVM, [1], 0, scale=0), "positive"),
        (lambda: teaching.plant(SVM, X, Y, [0], 1), "w ≠ 0"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize("items", [2, 3, 4, 9])
@pytest.mark.parametrize("share", [1e-6, 0.5, 1 - 1e-9])
def test_both_branches_carry_the_strength_with_balanced_classes(items, share):
    strength = share * teaching.logistic_capacity(items)
    lower, upper = (
        np.array(capacity.class_margins(items, exact.rational(strength, ""), branch))
        for branch in ("lower", "upper")
    )
    assert (lower < upper).all()
    for margins in (lower, upper):
        pulls = special.expit(-margins) * capacity.even_split(items)
        assert pulls[0] == pytest.approx(pulls[1], rel=1e-12)
        assert pulls @ margins == pytest.approx(strength, rel=1e-8)


@every_loss
def test_the_limit_on_a_set_counts_its_numbers(loss, monkeypatch):
    learner, w = vml.Learner(loss, intercept=True), [1, 1, 1]
    numbers = teaching.construct(learner, w, 0).X.size
    monkeypatch.setattr(constructions, "MAX_ENTRIES", numbers)
    teaching.construct(learner, w, 0)
    monkeypatch.setattr(constructions, "MAX_ENTRIES", numbers - 1)
    with pytest.raises(vml.TooLarge):
        teaching.construct(learner, w, 0)


@every_loss
def test_an_offset_moves_the_points_and_not_the_optimum(loss):
    learner, w = vml.Learner(loss, 0.3, intercept=True, penalty=[1, 2]), np.array([2.0, -1])
    plain, moved = (teaching.construct(learner, w, 3, offset=o) for o in (None, [5, 7]))
    assert_allclose((moved.X - plain.X) @ [1, 1], 12)  # across Aw
    assert vml.certify(learner, moved.X, moved.y, w, 3).distance[1] < 1e-8


def test_capacities_are_decided_a_hundred_digits_from_their_value():
    with ctx.workprec(600):
        middle, power = (4 * tau_function.tau_max_ball()).mid().man_exp()
    edge, near = middle * fmpq(2) ** power, fmpq(1, 10**100)
    assert [capacity.can_carry(4, edge + shift) for shift in (-near, near)] == [True, False]


def test_the_rank_bound_counts_free_directions_and_one_for_a_penalised_target():
    learner = replace(SVM, penalty=[0, 0, 1])
    assert [teaching.rank_bound(learner, [1, 1, last], 0) for last in (0, 1)] == [3, 4]


@pytest.mark.parametrize(
    ("learner", "b", "size"),
    [(vml.Learner("svm"), 0, 0), (RIDGE, 7, 1), (LOGISTIC, 0, 2), (SVM, 1, 3), (SVM, -1, 3)],
)
def test_zero_weights_take_few_items(learner, b, size):
    assert vml.teaching_dimension(learner, [0], b) == len(vml.teach(learner, [0], b)) == size


def test_one_entry_beyond_doubles_is_enough_to_refuse_a_set():
    with pytest.raises(vml.LostToRounding):
        teaching.construct(vml.Learner("ridge", penalty=[1, 1e300]), [1, 1e-280], a=10**290)


def test_a_construction_that_overflows_gives_way_to_the_next(monkeypatch):
    honest = smallest_sets.logistic_set

    def only_upper(target, size, branch):
        if branch == "lower":
            raise vml.LostToRounding
        return honest(target, size, branch)

    monkeypatch.setattr(smallest_sets, "logistic_set", only_upper)
    assert vml.teach(vml.Learner("logistic", 0.1), [1]).X.item() > 1 + teaching.TAU_MAX


@pytest.mark.parametrize(("intercept", "lam"), [(False, 1.5), (True, 2.5)])
def test_a_scale_that_needs_one_more_item_is_refused(intercept, lam):
    with pytest.raises(vml.InvalidInput, match="at most"):
        vml.teach_boundary(vml.Learner("svm", lam, intercept=intercept), [1], scale=1)


def test_a_lone_number_is_a_target_and_a_zero_entry_does_not_make_one_zero():
    assert teaching.homogeneous_bound(vml.Learner("ridge"), 3) == 0
    assert len(teaching.construct(RIDGE, [0, 1], 0)) == 2


def test_a_set_past_the_documented_limit_is_refused():
    learner = vml.Learner("svm", 10**8)
    assert len(teaching.construct(learner, [1])) == 10**8
    with pytest.raises(vml.TooLarge):
        teaching.construct(replace(learner, lam=10**8 + 1), [1])


def test_the_defaults_of_the_free_choices():
    assert teaching.construct(vml.Learner("ridge"), [3]).X.tolist() == [[3]]
    shifted = teaching.construct(RIDGE, [0], 5, offset=[2])
    assert (shifted.X.tolist(), shifted.y.tolist()) == ([[2]], [5])


@either_way
@pytest.mark.parametrize("lam", [1e-3, 1e-9, 1e-15, 1e-17, 1e-19, 1e-30])
def test_a_weak_logistic_target_is_carried_to_the_last_digits(lam, intercept):
    for branch in ("lower", "upper"):
        data = teaching.construct(
            vml.Learner("logistic", lam, intercept=intercept), [1], branch=branch
        )
        carried = teaching.tau(data.X[:, 0] * data.y).sum()
        assert carried == pytest.approx(lam, rel=1e-13, abs=0)


@either_way
@pytest.mark.parametrize("loss", ["svm", "logistic"])
@pytest.mark.parametrize("w", [1e-3, 0.6, 1, 1.4, 2, 3, 7, 1e3, 3e40])
def test_the_default_scale_is_the_largest_power_of_two_that_fits(loss, intercept, w):
    learner = vml.Learner(loss, intercept=intercept)
    most = teaching.boundary_scale(learner, [w])
    scale = vml.teach_boundary(learner, [w]).w[0] / w
    assert scale == min(1, 2.0 ** math.floor(math.log2(most)))
    for factor, fits in [(most, True), (math.nextafter(most, math.inf), False)]:
        bound = teaching.intercept_bound if intercept else teaching.homogeneous_bound
        assert (bound(learner, [Fraction(factor) * Fraction(w)]) <= 1 + intercept) == fits


def test_ridge_keeps_its_scale():
    assert vml.teach_boundary(RIDGE, [1e3], 1).w.tolist() == [1e3]
    assert teaching.boundary_scale(RIDGE, [1e3], 1) == math.inf


@pytest.mark.parametrize(
    ("teach", "w", "b", "part", "allowed"),
    [
        (vml.teach, 1e3, 0, "w", 1e-6),
        (vml.teach, 1e-3, 0, "w", 1e-12),
        (vml.teach, 0, 1, "w", 1e-9),
        (vml.teach, 1, 1e-3, "b", 1e-9),
        (vml.teach_boundary, 1, 1e-3, "b", 1e-9),
        (vml.teach_boundary, 1e-5, 0, "b", 1e-9),
        (vml.teach_boundary, 1e-5, 1e-4, "b", 1e-11),
        (vml.teach_boundary, 1e-5, -0.1, "b", 1e-10),
    ],
)
def test_the_promised_accuracy_is_what_is_enforced(teach, w, b, part, allowed, monkeypatch):
    honest = smallest_sets.locate

    def attempt(error):
        def vague(*given):
            found, ends = honest(*given), (b - error, b + error)
            doubt = {"w_radius": error} if part == "w" else {"least_b": ends, "greatest_b": ends}
            return replace(found, enclosure=replace(found.enclosure, **doubt))

        monkeypatch.setattr(smallest_sets, "locate", vague)
        return teach(RIDGE, [w], b)

    attempt(0.8 * allowed)
    with pytest.raises(vml.LostToRounding):
        attempt(1.2 * allowed)


@pytest.mark.parametrize(("lam", "w", "b"), [(1e-20, 1, 1), (1e-9, 1e-3, -1e6), (1, 1e-9, 1e3)])
def test_a_large_intercept_does_not_swamp_ridges_labels(lam, w, b):
    learner = replace(RIDGE, lam=lam)
    data = vml.teach(learner, [w], b)
    assert vml.certify(learner, data.X, data.y, [w], b).w_distance[0] <= 1e-9 * w


def test_the_construction_for_zero_weights_teaches_them():
    for loss, b in [("svm", 1), ("svm", -1), ("logistic", 0)]:
        learner = vml.Learner(loss, intercept=True)
        data = vml.teach(learner, [0], b)
        assert vml.solve(learner, data.X, data.y).certificate.optimal_b == pytest.approx(
            (b, b), abs=1e-9
        )


@pytest.mark.parametrize("start", [0.1, 0.6])
def test_a_capacity_is_enclosed_wherever_newtons_method_ends(start, monkeypatch):
    truth, phi = teaching.logistic_capacity(5), capacity._phi
    monkeypatch.setattr(capacity, "TAU_MAX", start)
    monkeypatch.setattr(capacity, "_phi", lambda *given: (*phi(*given)[:2], -1e30))
    assert capacity._capacity_ball(5).contains(truth)
