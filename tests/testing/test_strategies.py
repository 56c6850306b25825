"""A default run of each claim reaches its hard places, several times."""

import dataclasses
import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import strategies as st

import verifiedml as vml
from properties.teaching._shared import strength
from verifiedml import linear, multiclass
from verifiedml.testing import claim, run_claim, strategies, suite


@cache
def drawn(id):
    seen = []

    def record(check, **instance):
        seen.append(instance)
        check.cvxpy.equal(0, 0, 0, "", scale=1)

    run_claim(dataclasses.replace(suite.shipped_claims()[id], function=record, pinned=()))
    return seen


def past_step(lam, penalty, w, unit=1):
    """Λ/unit less the nearest whole number, relative to its size."""
    ratio = strength(vml.Learner("svm", lam, penalty=penalty), w) / Fraction(unit)
    return (ratio - round(ratio)) / ratio


def saves_an_item(lam, penalty, w, b, **_):
    learner = vml.Learner("logistic", lam, intercept=True, penalty=penalty)
    return vml.teaching_dimension(learner, w, b) % 2


TAU = linear.TAU_MAX
TARGETS = {
    "d = 1": lambda w, **_: len(w) == 1,
    "large d": lambda w, **_: len(w) >= 20,
    "tiny w": lambda w, **_: 0 < np.abs(w).max() < 1e-2,
    "huge w": lambda w, **_: np.abs(w).max() > 1e3,
    "full A": lambda penalty, **_: np.ndim(penalty) == 2,
    "A = I": lambda penalty, **_: penalty is None,
}
INTEGERS = {
    "at an integer": lambda lam, penalty, w, **_: past_step(lam, penalty, w) == 0,
    "just above": lambda lam, penalty, w, **_: 0 < past_step(lam, penalty, w) < 1e-15,
    "just below": lambda lam, penalty, w, **_: 0 > past_step(lam, penalty, w) > -1e-15,
}
MULTIPLES = {
    "just above k·τmax": lambda lam, penalty, w, **_: 0 <= past_step(lam, penalty, w, TAU) < 1e-15,
    "just below": lambda lam, penalty, w, **_: -1e-16 > past_step(lam, penalty, w, TAU) > -1e-15,
}
CLASSES = {
    "M = 2": lambda codewords, **_: len(codewords) == 2,
    "large M": lambda codewords, **_: len(codewords) >= 10,
    "d = 1": lambda codewords, **_: codewords.shape[1] == 1,
}
RARE = {"a rare class": lambda beta, **_: ((beta > 0) & (beta < 1e-6)).any()}
PLACES = {
    "teaching/proposition-1": TARGETS | {"a < 0": lambda a, **_: a < 0},
    "teaching/proposition-2": TARGETS | INTEGERS,
    "teaching/proposition-3": MULTIPLES | {"upper": lambda branch, **_: branch == "upper"},
    "teaching/proposition-4": {"w = 0": lambda w, **_: not w.any()},
    "teaching/proposition-5": TARGETS | INTEGERS | {"offset": lambda offset, **_: offset.any()},
    "teaching/proposition-6": TARGETS | MULTIPLES,
    "teaching/exact-svm": INTEGERS,
    "teaching/exact-logistic": MULTIPLES | {"odd size": saves_an_item},
    "teaching/theorem-1": {
        "singular A": lambda penalty, **_: 0 < np.linalg.matrix_rank(penalty) < len(penalty),
        "A = 0": lambda penalty, **_: not penalty.any(),
        "too few items": lambda penalty, X, **_: (
            len(X) < X.shape[1] - np.linalg.matrix_rank(penalty)
        ),
    },
    "teaching/theorem-2": {"copies": lambda X, **_: len(X) > 1 and (X[0] == X).all()},
    "mcboost/margin-bound": CLASSES | {"huge margins": lambda f, **_: np.abs(f).max() > 700},
    "mcboost/risk-derivatives": CLASSES | RARE | {"β = 0": lambda beta, **_: not beta.all()},
    "mcboost/bayes-consistency": CLASSES | RARE,
    "mcboost/gd-direction": CLASSES,
    "mcboost/strict-convexity": {
        "spanning": lambda codewords, **_: not len(multiclass.invisible_directions(codewords)),
        "not spanning": lambda codewords, **_: len(multiclass.invisible_directions(codewords)),
    },
    "mcboost/underdetermined": {
        "d > M": lambda codewords, **_: codewords.shape[1] > len(codewords),
        "dependent": lambda case, **_: case == "d = M, dependent",
        "independent": lambda codewords, **_: (
            np.linalg.matrix_rank(codewords) == codewords.shape[1]
        ),
    },
    "mcboost/distance-bound": {
        "on the bound": lambda codewords: math.isclose(
            multiclass.min_squared_distance(codewords), multiclass.distance_bound(len(codewords))
        )
    },
}


@pytest.mark.parametrize("id", PLACES)
def test_hard_places_are_reached(id):
    visits = {
        place: sum(bool(is_there(**instance)) for instance in drawn(id))
        for place, is_there in PLACES[id].items()
    }
    assert min(visits.values()) >= 2, visits


def test_a_shared_strategy_draws_arrays_of_their_own():
    @st.composite
    def spoiled(draw):
        rotation = draw(strategies.orthogonal_matrices(2))
        length = float(np.linalg.norm(rotation))
        rotation *= 2
        return {"length": length, "salt": draw(st.integers())}

    @claim("fresh", instances=spoiled(), cross_check=False)
    def fresh(check, length, salt):
        check.equal(length, math.sqrt(2), 1e-9, "no earlier draw has changed it")

    assert run_claim(fresh).ok


def test_strength_is_exact():
    w, A = np.array([0.1, -5e-324]), np.array([[Fraction(1, 3), 1], [1, 7]])
    exact = np.array([Fraction(entry) for entry in w])
    assert strength(vml.Learner("svm", 2, penalty=A), w) == 2 * exact @ A @ exact
    assert strength(vml.Learner("svm", 2), [3, 4]) == 50
