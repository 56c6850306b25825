"""The matrix A: what is accepted, and its limits."""

import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import verifiedml as vml
from verifiedml.linear.penalties import matrix
from verifiedml.numerics import exact


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.Learner("svm", penalty=[]), "not empty"),
        (lambda: vml.Learner("svm", penalty=np.ones((1, 1, 1))), "a vector or a matrix"),
        (lambda: vml.Learner("svm", penalty=[[[1]]]), "a vector or a matrix"),
        (lambda: vml.Learner("svm", penalty=sparse.eye_array(2, 3)), "square"),
        (lambda: vml.Learner("svm", penalty=[1, -1e-300]), "diagonal is negative"),
        (lambda: vml.Learner("svm", penalty=[[1e9, 1e9], [1e9, 1e9 - 1]]), "eigenvalue -0.5"),
        (lambda: vml.Learner("svm", penalty=[[1e-9, 2e-9], [2e-9, 1e-9]]), "eigenvalue -1e-09"),
        (lambda: vml.Learner("svm", penalty=[[-2, -1], [-1, -2]]), "eigenvalue -3"),
        (lambda: vml.Learner("ridge", penalty=[[1, 0.001], [0, 1]]), "symmetric"),
        (lambda: vml.Learner("ridge", penalty=[[1e-9, 1e-12], [0, 1e-9]]), "symmetric"),
        (lambda: vml.Learner("ridge", penalty=[[1, 0], [0.001, 1]]), "symmetric"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize("given", [None, [2, 1e-8], [[2e8, 1], [1, 3e-8]]])
def test_its_operations_agree(given):
    A, w = matrix.PenaltyMatrix(given), np.array([3.0, -7])
    assert_allclose(A.times(w), A.dense(2) @ w)
    assert_allclose(exact.nearest_floats(A.times_exactly(exact.rationals(w, "w"))), A.times(w))
    assert_allclose(A.solve(A.dense(2)), np.eye(2), atol=1e-6)


def test_a_learner_keeps_exact_entries_through_a_pickle():
    learner = vml.Learner("svm", penalty=[Fraction(1, 3)])
    assert vml.teaching_dimension(pickle.loads(pickle.dumps(learner)), [3]) == 3


def test_the_exact_limit_counts_entries(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_EXACT_ENTRIES", 9)
    assert matrix.PenaltyMatrix(np.ones((3, 3))).nullity == 2
    assert matrix.PenaltyMatrix(np.pad(np.ones((3, 3)), 2)).nullity == 6
    with pytest.raises(vml.TooLarge):
        matrix.PenaltyMatrix(np.ones((4, 4)))


def test_a_large_sparse_one_is_never_made_dense(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_FULL_SIZE", 100)
    diagonal = sparse.eye_array(1000, format="csr")
    banded = diagonal + sparse.eye_array(1000, k=1)
    tracemalloc.start()
    try:
        assert matrix.PenaltyMatrix(diagonal).size == 1000
        with pytest.raises(vml.TooLarge):
            matrix.PenaltyMatrix(banded)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_a_penalty_may_be_asymmetric_by_rounding():
    assert vml.Learner("ridge", penalty=[[1e9, 1e-7], [0, 1e9]]).A.nullity == 0


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_the_limit_on_a_full_penalty(stored, monkeypatch):
    monkeypatch.setattr(matrix, "MAX_FULL_SIZE", 2)
    assert matrix.PenaltyMatrix(stored(np.eye(2) + 1)).is_full
    assert not matrix.PenaltyMatrix(stored(np.eye(3))).is_full
    with pytest.raises(vml.TooLarge):
        matrix.PenaltyMatrix(stored(np.eye(3) + 1))


def test_a_large_singular_penalty_is_refused(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_EXACT_ENTRIES", 4)
    with pytest.raises(vml.TooLarge):
        matrix.PenaltyMatrix(np.ones((3, 3)))


def test_a_penalty_with_nothing_on_its_diagonal_is_not_diagonal():
    with pytest.raises(vml.InvalidInput, match="semidefinite"):
        matrix.PenaltyMatrix([[0, 1], [1, 0]])
