import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import true_optimum
from scipy import sparse

import verifiedml as vml
from verifiedml import linear, reference, teaching
from verifiedml.linear import problem
from verifiedml.numerics import inverses

every_loss = pytest.mark.parametrize("loss", ["ridge", "svm", "logistic"])
either_way = pytest.mark.parametrize("intercept", [False, True])


def sample(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    return X, np.sign(X[:, 0] + 0.3 + rng.standard_normal(rows))


def point(solution):
    return np.append(solution.w, solution.b)


@every_loss
@either_way
@pytest.mark.parametrize("shape", [(80, 5), (12, 40)])
@pytest.mark.parametrize("penalty", ["identity", "diagonal", "full"])
@pytest.mark.parametrize("store", [np.asfortranarray, sparse.csc_matrix])
def test_against_cvxpy(loss, intercept, shape, penalty, store):
    X, y = sample(*shape)
    rng = np.random.default_rng(1)
    diagonal = rng.uniform(0.5, 2, shape[1])
    A = {"identity": None, "diagonal": diagonal, "full": np.diag(diagonal) + 0.2}[penalty]
    weights = rng.uniform(0, 3, len(y)) * (rng.random(len(y)) > 0.2)
    learner = vml.Learner(loss, 0.7, intercept=intercept, penalty=A)
    best = vml.solve(learner, store(X), y, weights)
    assert best.certificate.distance[1] < 1e-9
    assert (best.certificate.unique, best.certificate.exists) == (True, True)
    assert best.certificate.objective_gap < 1e-9
    kkt = best.certificate.kkt
    assert max(kkt.stationarity, kkt.intercept, kkt.feasibility, kkt.complementarity) < 1e-10
    assert not kkt.multipliers[weights == 0].any()
    theirs = reference.learner_program(learner, X, y, weights).optimum
    value = linear.objective(learner, X, y, best.w, best.b, weights)
    assert value == pytest.approx(theirs.value, abs=8 * theirs.error)


@every_loss
@either_way
@pytest.mark.parametrize("shape", [(300, 40), (40, 300)])
@pytest.mark.parametrize("iterations", [1000, 2])
def test_conjugate_gradients_and_their_rescue(monkeypatch, loss, intercept, shape, iterations):
    X, y = sample(*shape)
    X, learner = sparse.csr_array(X * (X > 1.5)), vml.Learner(loss, intercept=intercept)
    direct = vml.solve(learner, X, y)
    monkeypatch.setattr(problem, "_SMALL_SQUARE", 0)
    monkeypatch.setattr(inverses, "_ITERATIONS", iterations)
    iterative = vml.solve(learner, X, y)
    assert iterative.certificate.distance[1] < 1e-8
    assert_allclose(point(iterative), point(direct), atol=1e-8)


@every_loss
@pytest.mark.parametrize("kind", ["tall", "wide", "sparse"])
def test_memory_stays_within_three_times_the_data(loss, kind):
    if kind == "sparse":
        X = sparse.random_array((2000, 20_000), density=0.02, format="csr", rng=0)
        y, size = sample(2000, 1)[1], X.data.nbytes + X.indices.nbytes
    else:
        X, y = sample(*{"tall": (20_000, 50), "wide": (100, 10_000)}[kind])
        size = X.nbytes
    learner = vml.Learner(loss, 100, intercept=True)
    vml.solve(learner, X[:600], y[:600])  # imports what it needs
    tracemalloc.start()
    best = vml.solve(learner, X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert best.certificate.distance[1] < 1e-7
    assert size + peak < 3 * size


@every_loss
def test_the_data_is_not_changed(loss):
    X, y = sample(30, 3)
    X += 100
    for array in (X, y):
        array.flags.writeable = False
    unsorted = sparse.csr_array(([1.0, 2.0, 3.0, -1.0], [1, 0, 0, 1], [0, 3, 4]), (2, 2))
    learner = vml.Learner(loss, intercept=True)
    assert vml.solve(learner, X, y, np.abs(y)).certificate.unique
    summed = vml.solve(learner, unsorted, [1, -1])
    assert unsorted.indices.tolist() == [1, 0, 0, 1]
    assert_allclose(point(summed), point(vml.solve(learner, [[5, 1], [0, -1]], [1, -1])))


class TestOneClass:
    X = ((1.0,), (2.0,))

    def test_logistic_regression_has_no_minimiser(self):
        learner = vml.Learner("logistic", intercept=True)
        with pytest.raises(vml.NoMinimiser, match="one class"):
            vml.solve(learner, self.X, [1, -1], [1, 0])
        certificate = vml.certify(learner, self.X, [1, 1], [0], 40)
        assert (certificate.exists, certificate.unique) == (False, False)
        assert certificate.distance == (np.inf, np.inf)
        assert "no minimiser" in str(certificate)

    @pytest.mark.parametrize("label", [1, -1])
    def test_the_svm_has_a_ray_of_them(self, label):
        learner = vml.Learner("svm", intercept=True)
        best = vml.solve(learner, self.X, [label] * 2)
        assert point(best) == pytest.approx([0, label])
        assert best.certificate.unique is False
        assert vml.certify(learner, self.X, [label] * 2, [0], 1e6 * label).distance[1] < 1e-9
        assert vml.certify(learner, self.X, [label] * 2, [0], 0).distance == pytest.approx((1, 1))

    def test_without_an_intercept_there_is_one(self):
        assert vml.solve(vml.Learner("logistic"), self.X, [1, 1]).certificate.unique


@every_loss
def test_no_rows(loss):
    certificate = vml.certify(vml.Learner(loss), np.empty((0, 2)), [], [3, 4])
    assert certificate.distance == pytest.approx((5, 5))
    assert vml.certify(vml.Learner(loss, intercept=True), [[1]], [1], [0], 0, [0]).unique is False


class TestUniquenessOfTheSVM:
    def test_copies_on_the_margin_beyond_the_reach_of_rationals(self):
        X, y = sample(400, 80)
        best = vml.solve(vml.Learner("svm", intercept=True), np.tile(X, (3, 1)), np.tile(y, 3))
        assert best.certificate.unique

    def test_an_interval_beyond_the_reach_of_rationals(self):
        X, y = sample(400, 80)[0], np.resize([1, -1], 400)
        best = vml.solve(vml.Learner("svm", 1e4, intercept=True), X, y, np.full(400, 0.1))
        assert best.certificate.unique is False
        assert best.b == pytest.approx(np.mean(best.certificate.optimal_b))

    def test_a_whole_class_on_the_margin(self):
        X, y = sample(300, 3)[0], np.resize([1, -1, -1, -1], 300)
        best = vml.solve(vml.Learner("svm", intercept=True), X, y)
        assert (point(best).tolist(), best.certificate.unique) == ([0, 0, 0, -1], True)

    @pytest.mark.parametrize(("lam", "unique"), [(2, True), (2 + Fraction(1, 10**40), False)])
    def test_an_interval_too_short_for_doubles(self, lam, unique):
        learner = vml.Learner("svm", lam, intercept=True)
        assert vml.certify(learner, [[1], [-1]], [1, -1], [1], 0).unique is unique


class TestSingularPenalties:
    @every_loss
    def test_an_unpenalised_column_acts_as_an_intercept(self, loss):
        X, y = sample(60, 2)
        padded = np.column_stack([X, np.ones(60)])
        best = vml.solve(vml.Learner(loss, penalty=[1, 1, 0]), padded, y)
        assert best.certificate.distance[1] < 1e-9
        assert_allclose(best.w, point(vml.solve(vml.Learner(loss, intercept=True), X, y)))

    def test_a_flat_direction_gives_a_line_of_minimisers(self):
        best = vml.solve(vml.Learner("ridge", penalty=[0, 0]), [[1, 1], [2, 2], [3, 3]], [1, 2, 3])
        assert best.w.sum() == pytest.approx(1)
        assert (best.certificate.distance[1] < 1e-12, best.certificate.unique) == (True, False)

    def test_separable_data_has_no_minimiser(self):
        certificate = vml.certify(vml.Learner("logistic", penalty=[0]), [[1], [-1]], [1, -1], [50])
        assert (certificate.distance, certificate.exists) == ((np.inf, np.inf), False)


def test_fractions_in_the_data_are_not_rounded():
    learner = vml.Learner("svm", 1, intercept=True)
    X, y = [[1, 3]] * 3 + [[Fraction(1, 5), Fraction(17, 5)]] * 3, [1] * 3 + [-1] * 3
    assert vml.certify(learner, X, y, [2, -1], 2).distance[1] < 1e-9
    # In doubles the two rows would be one, and the optimum 0.
    X, learner = [[2**60 + 1], [2**60]], vml.Learner("ridge", intercept=True)
    lower, upper = vml.certify(learner, X, [1, 0], [0], 0.5).distance
    assert (
        lower
        <= true_optimum(learner, np.array(X, dtype=object), [1, 0]).distance([0], 0.5)
        <= upper
    )


def test_the_kkt_conditions_point_at_the_fault():
    X, y = sample(50, 2)
    learner = vml.Learner("svm", intercept=True)
    best = vml.solve(learner, X, y)
    kkt = vml.certify(learner, X, y, best.w, best.b + 0.1).kkt
    assert kkt.complementarity > 1e-3
    assert max(kkt.stationarity, kkt.intercept, kkt.feasibility) < 1e-12


def test_teach_closes_an_interval_that_rounding_would_open():
    learner = vml.Learner("svm", Fraction(2, 9), intercept=True)
    plain, taught = teaching.construct(learner, [3], 0), vml.teach(learner, [3], 0)
    assert vml.certify(learner, plain.X, plain.y, [3], 0).unique is False
    assert vml.certify(learner, taught.X, taught.y, [3], 0).unique is True


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[1, np.nan]], [1], [0, 0], 0), r"X\[0, 1\] is NaN"),
        ((sparse.csr_array([[0, 0], [0, np.inf]]), [1, 1], [0, 0], 0), r"X\[1, 1\] is inf"),
        ((np.ma.masked_equal([[1.0]], 1), [1], [0], 0), "masked"),
        (([1, 2], [1, -1], [0], 0), "must be a matrix"),
        (([[1]], [1], [0, 0], 0), "w has 2 entries"),
        (([[1]], [1], [np.nan], 0), r"w\[0\] is NaN"),
        (([[1]], [1], [0]), "intercept b"),
        (([[1]], [1], [0], 0, [Fraction(1, 3)]), "must hold doubles"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        vml.certify(vml.Learner("svm", intercept=True), *arguments)


def test_overflow_is_an_error():
    with pytest.raises(vml.Undecided, match="overflowed"):
        vml.solve(vml.Learner("ridge", intercept=True), [[1e200], [-1e200]], [1, -1])
