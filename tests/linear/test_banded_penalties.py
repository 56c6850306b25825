"""Difference penalties and graph Laplacians, through `Learner`, `solve` and `certify`."""

import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from enclosing import holds
from oracles import exact
from scipy import sparse
from scipy.interpolate import BSpline

import verifiedml as vml
from verifiedml.linear import locate
from verifiedml.linear.checker import Hint
from verifiedml.linear.penalties import matrix as penalty_matrix
from verifiedml.linear.point import Point
from verifiedml.linear.solvers import piecewise_linear
from verifiedml.numerics import semidefinite
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.products import Design
from verifiedml.numerics.wide import Wide


def differences(order, size):
    D = sparse.eye_array(size, format="csr")
    for _ in range(order):
        D = D[1:] - D[:-1]
    return (D.T @ D).tocsr()


def grid(order, side):
    return sparse.kronsum(differences(order, side), differences(order, side), format="csr")


def permuted(matrix):
    order = np.random.default_rng(0).permutation(matrix.shape[0])
    return matrix[order][:, order]


def thirds(matrix):
    entries = matrix.toarray().astype(int).astype(object)
    entries[entries != 0] *= Fraction(1, 3)
    return entries


def nullity(matrix):
    return vml.Learner("ridge", penalty=matrix).A.nullity


def splines(size):
    places = np.random.default_rng(0).uniform(0, size - 3, 4 * size)
    return BSpline.design_matrix(places, np.arange(-3.0, size + 1), 3)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "form",
    [permuted, thirds, sparse.coo_matrix, lambda A: 0.375 * A.toarray(), lambda A: A.astype(int)],
)
def test_differences_leave_polynomials_free(order, form):
    assert nullity(form(differences(order, 400))) == order


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_last_bit_of_one_entry_decides(order):
    A = differences(order, 2000)
    entry = A[700, 700]
    A[700, 700] = np.nextafter(entry, np.inf)
    assert nullity(A) == order - 1
    A[700, 700] = np.nextafter(entry, 0)
    with pytest.raises(vml.InvalidInput, match="of the size of rounding error"):
        nullity(A)


@pytest.mark.parametrize("order", [1, 2])
def test_a_grid_needs_no_elimination(order, monkeypatch):
    monkeypatch.setattr(semidefinite, "MAX_WORK", 0)
    A = permuted(grid(order, 30))
    assert nullity(A) == order**2
    nudge = sparse.diags_array(np.spacing(A.diagonal()))
    assert nullity(A + nudge) == 0
    with pytest.raises(vml.InvalidInput, match="of the size of rounding error"):
        nullity(A - nudge)


def test_blocks_and_sums():
    blocks = [differences(2, 350), sparse.csr_array((5, 5)), grid(1, 5), sparse.eye_array(3)]
    assert nullity(permuted(sparse.block_diag(blocks, format="csr"))) == 2 + 5 + 1
    assert nullity(differences(3, 400) + differences(4, 400)) == 3


def test_what_is_refused():
    A = differences(2, 400)
    with pytest.raises(vml.InvalidInput, match=r"has a negative eigenvalue$"):
        nullity(A - 1e-6 * sparse.eye_array(400))
    with pytest.raises(vml.InvalidInput, match="not symmetric"):
        nullity(sparse.triu(A))
    with pytest.raises(vml.InvalidInput, match=r"penalty\[0, 0\] is inf"):
        nullity(np.inf * A)
    with pytest.raises(vml.TooLarge, match="too wide"):
        nullity(sparse.kron(differences(2, 70), differences(2, 70)))


def test_an_entry_too_small_for_doubles_still_counts():
    A = thirds(differences(1, 400))
    A[0, 9] = A[9, 0] = -Fraction(1, 10**400)
    with pytest.raises(vml.InvalidInput, match="not positive semidefinite"):
        nullity(A)


def test_a_learner_keeps_its_own_copy():
    A = differences(1, 400)
    learner = vml.Learner("ridge", penalty=A)
    A.data[:] = 0
    for copy in (learner, pickle.loads(pickle.dumps(learner))):
        assert np.array_equal(copy.A.dense(400), differences(1, 400).toarray())


def test_the_largest_band_is_never_made_dense():
    X, A = splines(5000), differences(2, 5000)
    tracemalloc.start()
    found = vml.solve(vml.Learner("ridge", penalty=A), X, X @ np.arange(5000.0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 5000**2 / 4
    assert found.w == pytest.approx(np.arange(5000), abs=1e-8)
    assert found.certificate.unique


@pytest.mark.parametrize("data", ["splines", "identity", "wide"])
@pytest.mark.parametrize("order", [1, 2, 4])
def test_bounds_hold_around_a_known_optimum(data, order):
    """Residuals r give the optimum w if Xᵀr = Aw. The last rows are the differences themselves."""
    size, rng = 320, np.random.default_rng(order)
    w, D = rng.integers(-9, 10, size), np.diff(np.eye(size), order, axis=0)
    if data == "wide":  # a few rows, of which one pulls with all of Aw
        X = np.vstack([rng.integers(-9, 10, (60, size)), D.T @ D @ w / 64])
        y = X @ w + np.append(np.zeros(60), 64)
    else:
        rows = np.round(64 * splines(size).toarray()) if data == "splines" else np.eye(size)
        X, y = np.vstack([rows, D]), np.append(rows @ w, 2 * D @ w)
    learner = vml.Learner("ridge", penalty=differences(order, size))
    lower, upper = vml.certify(learner, X, y, w + np.eye(size)[7]).distance
    assert 1 - 1e-6 < lower <= 1 <= upper < 1 + 1e-6


@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("data", ["identity", "wide"])
def test_sparse_and_dense_storage_agree(loss, data, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.eye(320) if data == "identity" else rng.normal(size=(40, 320))
    y, A = rng.choice([-1, 1], len(X)), differences(2, 320) + 0.01 * sparse.eye_array(320)
    found = vml.solve(vml.Learner(loss, 3, intercept=True, penalty=A), X, y)
    monkeypatch.setattr(penalty_matrix, "_SPARSE_SIZE", 1000)
    check = vml.certify(vml.Learner(loss, 3, intercept=True, penalty=A), X, y, found.w, found.b)
    assert check.distance[0] <= found.certificate.distance[1] < 1e-6
    assert check.distance[1] < 1e-6


def test_an_svm_keeps_its_answer_when_late_stages_and_refinement_fail(monkeypatch):
    """Splines put so many rows on the margin that both do. Here they are made to."""
    X, rng, minimise = splines(100), np.random.default_rng(1), piecewise_linear._Stage.minimise
    y = np.sign(X @ np.sin(np.arange(100) / 25) + 0.3 * rng.normal(size=400))
    learner = vml.Learner("svm", 10, penalty=differences(2, 100) + 1e-3 * sparse.eye_array(100))
    failures = []

    def failing(stage, state, inside, resolution):
        if stage.stiffness[0] < 1e5:
            return minimise(stage, state, inside, resolution)
        state.point += 1
        failures.append(stage)
        return False

    monkeypatch.setattr(piecewise_linear, "_NARROW", 1e-2)
    monkeypatch.setattr(piecewise_linear._Stage, "minimise", failing)
    monkeypatch.setattr(locate, "refine", lambda *_: Hint(Point(Wide(np.ones(101))), Wide(0 * y)))
    assert vml.certify(learner, X, y, np.zeros(100)).distance[0] > 5
    assert len(failures) == 1


@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
def test_rows_without_weight_leave_a_singular_band_undecided(loss):
    learner = vml.Learner(loss, penalty=differences(1, 320))
    found = vml.certify(learner, np.eye(320)[:2], [1, -1], np.ones(320), sample_weight=0)
    assert (found.distance, found.unique) == ((0, np.inf), False)


def test_teaching_with_a_band():
    learner = vml.Learner("svm", penalty=differences(1, 400) + sparse.eye_array(400))
    assert len(vml.teach(learner, np.full(400, 0.125))) == 7


@pytest.mark.parametrize("unit", [1e-170, 1.0, 1e100])
def test_sparse_products_hold(unit):
    rng = np.random.default_rng(0)
    X, roots = rng.normal(size=(30, 6)) * (rng.random((30, 6)) < 0.3) * unit, rng.random(30)
    gram = Design(sparse.csr_array(X)).sparse_gram_ball(roots)
    weighted = exact(np.column_stack([X, np.ones(30)])) * exact(roots)[:, None]
    assert holds(Ball(gram.mid.toarray(), gram.rad.toarray()), weighted.T @ weighted)
    vector = rng.normal(size=7)
    assert holds(gram @ Ball(vector), weighted.T @ weighted @ exact(vector))
