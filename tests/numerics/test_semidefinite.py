"""Each way to decide semidefiniteness, against the signs of the characteristic polynomial."""

from itertools import islice

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse

from verifiedml.errors import TooLarge
from verifiedml.numerics import definite, elimination, factors, semidefinite
from verifiedml.numerics.arrays import shifted
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.elimination import Elimination
from verifiedml.numerics.exact import exact_matrix, rationals
from verifiedml.numerics.sparse_balls import sparse_ball
from verifiedml.numerics.sparse_rationals import SparseRationals


def true_rank(entries):
    """The eigenvalues are real, so none is negative just if no coefficient of det(tI + A) is."""
    coefficients = (-exact_matrix(entries)).charpoly().coeffs()
    return None if min(coefficients) < 0 else sum(c > 0 for c in coefficients) - 1


def borderline(seed, nudge):
    """BᵀB for a sparse B of any rank, with one pair of entries moved by 0 or ±`nudge`."""
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 8)
    shape = rng.integers(size - 2, size + 1), size
    B = rng.integers(-9, 10, shape) * (rng.random(shape) < 0.7)
    entries = rationals(B.T @ B, "A") / 7
    entries[tuple(rng.integers(0, size, 2))] += int(rng.integers(-1, 2)) * nudge
    matrix = SparseRationals.symmetric_part(entries)
    assert np.array_equal(matrix.toarray(), (entries + entries.T) / 2)
    return matrix, true_rank(matrix.toarray())


def encloses(lower, rank, upper):
    lower, rank, upper = (-1 if r is None else r for r in (lower, rank, upper))
    return lower <= rank <= upper


@pytest.mark.parametrize("nudge", [fmpq(1, 100), fmpq(1, 10**15), fmpq(1, 10**200)])
def test_the_rank_is_exact(nudge):
    cases = [borderline(seed, nudge) for seed in range(150)]
    assert [semidefinite.semidefinite_rank(m) for m, _ in cases] == [rank for _, rank in cases]
    assert {None, 1, 2, 7} <= {rank for _, rank in cases}


@pytest.mark.parametrize("bits", [2, 5, 12, 30])
def test_rounded_eliminations_enclose_the_rank(bits):
    for seed in range(300):
        matrix, rank = borderline(seed, fmpq(1, 2**bits))
        run = Elimination(matrix)
        lower = run.rank(-1, bits)
        assert lower == rank or not run.is_exact
        assert encloses(lower, rank, run.rank(1, bits))


@pytest.mark.parametrize("nudge", [fmpq(1, 10**15), fmpq(1, 10**30)])
def test_deflation_encloses_the_rank_and_mostly_finds_it(nudge):
    found = 0
    for seed in range(60):
        matrix, rank = borderline(seed, nudge)
        enclosures = list(islice(semidefinite._by_deflation(matrix), 4))
        assert all(encloses(lower, rank, upper) for lower, upper in enclosures)
        found += (rank, rank) in enclosures
    assert found >= 30


def test_deflation_holds_for_any_proposal(monkeypatch):
    rng, count = np.random.default_rng(0), 0
    monkeypatch.setattr(semidefinite, "dependent_indices", lambda _: np.array([0, 0]))
    monkeypatch.setattr(
        semidefinite,
        "extensions",
        lambda _, kept, others: [rationals(rng.normal(size=(len(others), len(kept))) / 9, "z")],
    )
    for seed in range(100):
        matrix, rank = borderline(seed, fmpq(1, 10))
        for lower, upper in semidefinite._by_deflation(matrix):
            assert encloses(lower, rank, upper)
            count += 1
    assert count > 30


def test_elimination_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(elimination, "MAX_WORK", 100)
    with pytest.raises(TooLarge, match="100 steps"):
        Elimination(SparseRationals.symmetric_part(np.eye(10) + 1)).rank(1, 256)


def path(shift, radius=0.0, size=400):
    """A ball around a matrix whose least eigenvalue is `shift`."""
    steps = sparse.eye_array(size - 1, size) - sparse.eye_array(size - 1, size, k=1)
    matrix = (steps.T @ steps + shift * sparse.eye_array(size)).tocoo()
    return sparse_ball(size, *matrix.coords, Ball(matrix.data, radius))


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("radius", [0, 1e-4])
def test_a_large_floor_is_near_the_least_eigenvalue(is_dense, radius):
    ball = path(2**-10, radius)
    floor = diagonal_floor(Ball(ball.mid.toarray(), ball.rad.toarray()) if is_dense else ball)
    assert floor.mean() <= 2**-10 - 2.99 * radius
    assert floor.min() > 0.7 * 2**-10 - 3 * radius


def test_no_sparse_floor_rests_on_a_wrong_eigenvalue_or_factor(monkeypatch):
    monkeypatch.setattr(definite, "least_eigenvalue", lambda _: 1e-3)
    assert diagonal_floor(path(0.0)) is None
    monkeypatch.setattr(definite, "cholesky", lambda m: factors.cholesky(shifted(m, 1.1e-3)))
    assert diagonal_floor(path(0.0)) is None
