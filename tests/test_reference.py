import cvxpy as cp
import numpy as np
import pytest

import verifiedml as vml
from verifiedml import reference
from verifiedml.reference import solving


def test_the_extent_reveals_an_interval_that_the_optimum_hides():
    program = reference.learner_program(vml.Learner("svm", 4, intercept=True), [[1], [-1]], [1, -1])
    assert program.optimum.point == pytest.approx([0.5, 0], abs=1e-6)
    extent = program.extent(np.array([0.0, 1.0]), tilt=1e-5, reach=10)
    assert (extent.low, extent.high) == pytest.approx((-0.5, 0.5), abs=1e-4)


def test_the_reported_error_covers_the_true_one(monkeypatch):
    monkeypatch.setattr(solving, "ATTEMPTS", [(1e-4, 0.99)])
    found = reference.risk_program(np.array([0.9, 0.1]), np.array([[1.0], [-1.0]])).optimum
    assert 1e-9 < abs(found.value - 1.6) <= found.error


def test_an_unreachable_accuracy_is_retried_and_never_accepted(monkeypatch):
    def solve():
        return reference.risk_program(np.array([0.9, 0.1]), np.array([[1.0], [-1.0]])).optimum

    monkeypatch.setattr(solving, "ATTEMPTS", [(1e-30, 0.99), (1e-9, 0.99)])
    assert solve().value == pytest.approx(1.6)
    monkeypatch.setattr(solving, "ATTEMPTS", [(1e-30, 0.99)])
    with pytest.raises(vml.Inconclusive, match="status"):
        solve()


def test_an_infeasible_problem_is_no_optimum():
    x = cp.Variable(1)
    with pytest.raises(vml.Inconclusive, match="Infeasible"):
        reference.Optimum.of(cp.Minimize(x), x, [x >= 1, x <= 0])
