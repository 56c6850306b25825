from functools import partial
from itertools import product

import cvxpy as cp
import numpy as np
import pytest

import verifiedml as vml
from verifiedml import reference
from verifiedml.reference import solving, terms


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


def whole(program):
    """The same objective, for cvxpy to compile from scratch."""
    return reference.Program(program.objective, program.variable, program.scale, program.unit)


def learner_program(loss, penalty, intercept, seed=0):
    rng, copies = np.random.default_rng(seed), [1, 3, 1, 2, 1, 1]
    X, y = np.repeat(rng.normal(size=(6, 3)), copies, axis=0), np.repeat([1, -1] * 3, copies)
    y[[1, 5]] *= -1  # the same point under both labels is no copy
    learner = vml.Learner(loss, 0.3, intercept=intercept, penalty=penalty)
    return reference.learner_program(learner, X, y, rng.uniform(0, 2, len(y)))


def risk_program():
    return reference.risk_program(np.array([0.5, 0.3, 0.2]), np.array([[1.0, 0], [0, 1], [-1, 0]]))


def line_program():
    labels, codewords = np.array([0, 0, 0, 1]), np.array([[1.0], [-1.0]])
    start = np.array([[0.5], [0.5], [0.1], [0.2]])
    return reference.span_program(labels, codewords, np.ones((1, 4, 1)), start)


PENALTIES = None, [1, 0, 5], [[2, 1, 0], [1, 2, 0], [0, 0, 1]]
PROGRAMS = [
    risk_program,
    line_program,
    *(
        partial(learner_program, *settings)
        for settings in product(("ridge", "svm", "logistic"), PENALTIES, (False, True))
    ),
]


@pytest.mark.parametrize("build", PROGRAMS)
def test_repeated_terms_are_the_problem_that_cvxpy_compiles(build):
    ours, theirs = build(), whole(build())
    found, expected = ours.optimum, theirs.optimum
    assert abs(found.value - expected.value) <= 8 * (found.error + expected.error) < 1e-6
    assert found.point == pytest.approx(expected.point, abs=1e-4)

    direction = np.linspace(1, 2, len(found.point))
    for reach in 1e-3, 10:  # the first stops the tilted optimum, and the second does not
        a, b = (program.extent(direction, tilt=1.0, reach=reach) for program in (ours, theirs))
        assert (a.low, a.high) == pytest.approx((b.low, b.high), abs=2e-4)
    assert ours.gradient_at(direction) == pytest.approx(theirs.gradient_at(direction), rel=1e-12)


def test_constraints_mean_the_same_when_cvxpy_compiles_them(monkeypatch):
    codewords = np.array([[1.0, 0, 0], [0, 1, 0], [0.6, 0.8, 0]])

    def values():
        least = reference.least_loss(codewords, 0, 1, gap=0.25, radius=0.5)
        hidden = reference.largest_invisible_component(codewords, np.array([1.0, 0, -2]))
        return least.value, hidden.value, *least.point[:2], *hidden.point

    expected = 1 + np.exp(-0.25) + np.exp(-0.2), 2, 0, -0.5, 0, 0, -1
    assert values() == pytest.approx(expected, abs=1e-6)
    monkeypatch.setattr(terms, "MAX_REPEATED_ENTRIES", 0)
    assert values() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("loss", ["ridge", "svm", "logistic"])
def test_no_solve_depends_on_an_earlier_one(loss):
    def solve(seed):
        program = learner_program(loss, None, True, seed=seed)
        extent = program.extent(np.ones(4), tilt=1e-3, reach=1.0)
        return program.optimum.point.tolist(), program.optimum.error, extent

    terms._compiled.cache_clear()
    assert solve(0) == (solve(1), solve(0))[1]


def test_numbers_out_of_range_are_inconclusive():
    start = np.array([[np.nan]])
    program = reference.span_program(np.array([0]), np.eye(2, 1), np.ones((1, 1, 1)), start)
    with pytest.raises(vml.Inconclusive, match="range of doubles"):
        _ = program.optimum


def test_a_term_that_cannot_be_repeated_is_refused():
    affine = terms.Terms(lambda u: cp.pos(u) + u, np.ones((1, 1)), np.zeros(1))
    with pytest.raises(NotImplementedError):
        _ = terms.SumProgram(affine).optimum


def test_a_program_of_the_users_own():
    x = cp.Variable(1)
    lasso = reference.Program(cp.sum_squares(x - 3) / 2 + cp.norm1(x), x)
    assert (lasso.optimum.value, *lasso.optimum.point) == pytest.approx((2.5, 2))
    assert (lasso.value_at(np.ones(1)), *lasso.gradient_at(np.ones(1))) == (3, -1)
    assert lasso.extent(np.ones(1), tilt=0.25, reach=1).width == pytest.approx(0.5)
