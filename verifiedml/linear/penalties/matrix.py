"""The matrix A of the penalty (λ/2)·wᵀAw."""

import operator
from functools import cached_property

import numpy as np

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.numerics.arrays import (
    Floats,
    Matrix,
    Numbers,
    dense,
    finite_floats,
    floats,
    is_sparse,
    shifted,
)
from verifiedml.numerics.balls import TINY, Ball, gamma
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.exact import (
    Rationals,
    as_objects,
    fits_doubles,
    fraction,
    rationals,
)
from verifiedml.numerics.factors import cholesky, least_eigenvalue
from verifiedml.numerics.inverses import LinearMap, sparse_inverse
from verifiedml.numerics.semidefinite import semidefinite_rank
from verifiedml.numerics.sparse_balls import entrywise, sparse_ball
from verifiedml.numerics.sparse_rationals import SparseRationals

MAX_FULL_SIZE = 5000
MAX_EXACT_ENTRIES = 250_000
# A matrix is stored sparse if it has more rows than this, and at most this share of nonzeros.
_SPARSE_SIZE, _SPARSE_SHARE = 300, 0.1
# A product such as Q·D·Qᵀ is this asymmetric from rounding alone; more is taken for a mistake.
_ASYMMETRY = 1e-6
# What `solve` adds to a sparse A, as a share of its diagonal.
_DAMPING = 1e-11


class PenaltyMatrix:
    """A positive semidefinite matrix, given whole, as its diagonal, or as None for the identity.

    `ball` holds it in doubles: a scalar, a diagonal, or a full matrix that may be stored sparse.
    `nullity` is the exact dimension of its null space, and A ⪰ diag(`floor`) is proven.
    """

    def __init__(self, matrix: Numbers = None) -> None:
        self._given = np.array(1.0) if matrix is None else _compact(matrix)
        self.is_full = self._given.ndim == 2
        self.size: int | None = self._given.shape[0] if self._given.ndim else None
        self.ball = (
            _symmetric_part(self._given)
            if self.is_full
            else Ball.rounded(finite_floats(self._given, "penalty"))
        )
        self.is_sparse = is_sparse(self.ball.mid)
        self.floor, self.nullity = self._full_spectrum() if self.is_full else self._own_spectrum()

    @property
    def given(self) -> Numbers:
        """A copy of the caller's numbers: doubles, or else Fractions."""
        given = self._given.copy()
        if given.dtype == object:
            given[given != 0] = list(map(fraction, given[given != 0]))
        return given

    @cached_property
    def entries(self) -> Floats:
        """A in doubles: a scalar, a diagonal or a dense matrix."""
        entries: Floats = dense(self.ball.mid)
        return entries

    @cached_property
    def exact(self) -> Rationals:
        """`entries` without rounding. Only the symmetric part of A enters the penalty."""
        return self._nonzeros.toarray() if self.is_full else rationals(self._given, "penalty")

    def times(self, w: Floats) -> Floats:
        """A·w."""
        product: Floats = self.ball.mid @ w if self.is_full else self.ball.mid * w
        return product

    def times_exactly(self, w: Rationals) -> Rationals:
        """A·w, exactly."""
        if self.size is None:
            return w
        product: Rationals = self._nonzeros.times(w) if self.is_full else self.exact * w
        return product

    def solve(self, rows: Matrix) -> Matrix:
        """rows·A⁻¹, for A ≻ 0. A sparse A is damped a little, so that it may be singular."""
        if self.is_sparse:
            return self._damped_inverse(dense(rows).T).T
        return rows @ self._inverse if self.is_full else rows * (1 / self.entries)

    def dense(self, features: int) -> Floats:
        """A as a full matrix."""
        return self.entries if self.is_full else np.diag(self.entries * np.ones(features))

    def require_size(self, features: int, of: str) -> None:
        """Refuse a number of features that A does not fit."""
        if self.size not in (None, features):
            raise InvalidInput(f"penalty is {self.size}×{self.size}, but {of}")

    @cached_property
    def _nonzeros(self) -> SparseRationals:
        return SparseRationals.symmetric_part(self._given)

    @cached_property
    def _damped_inverse(self) -> LinearMap:
        return sparse_inverse(self.ball.mid, _DAMPING)

    @cached_property
    def _inverse(self) -> Floats:
        root = np.sqrt(self.entries.diagonal())
        root = np.outer(root, root) + TINY
        return np.asarray(
            np.linalg.pinv(self.entries / root, 0, hermitian=True) / root, dtype=float
        )

    def _own_spectrum(self) -> tuple[Floats, int]:
        if np.any(self._given < 0):
            raise InvalidInput("penalty is not positive semidefinite: its diagonal is negative")
        return self.ball.smallest, int(np.sum(self._given == 0))

    def _full_spectrum(self) -> tuple[Floats, int]:
        size = self._given.shape[0]
        floor = diagonal_floor(self.ball)
        if floor is not None:
            return floor, 0
        if _is_plainly_indefinite(self.ball.mid):
            least = least_eigenvalue(self.ball.mid)  # a large matrix gives only 0
            culprit = f"the eigenvalue {least:.3g}" if least < 0 else "a negative eigenvalue"
            raise InvalidInput(f"penalty is not positive semidefinite: it has {culprit}")
        try:
            if _count_nonzero(self._given) > MAX_EXACT_ENTRIES:
                raise TooLarge(f"it has more than {MAX_EXACT_ENTRIES:,} nonzero entries")
            rank = semidefinite_rank(self._nonzeros)
        except TooLarge as excess:
            raise TooLarge(
                "penalty is singular or nearly so, which takes exact arithmetic to decide, "
                f"but {excess}. Add a little to its diagonal"
            ) from None
        if rank is None:
            raise InvalidInput(
                "penalty is not positive semidefinite: it has a negative eigenvalue of the size of "
                "rounding error. Give a singular matrix in integers or Fractions, with any factor "
                "in lam, or add a little to its diagonal"
            )
        return np.zeros(size), size - rank


def _compact(matrix: Numbers) -> Matrix:
    """A private copy of the caller's exact numbers; of the diagonal alone if that is all."""
    given = _sparse_copy(matrix) if is_sparse(matrix) else _dense_copy(matrix)
    _require_square(given.shape)
    if given.ndim == 2 and _count_nonzero(given) == _count_nonzero(given.diagonal()):
        return given.diagonal().copy()
    _require_modest(given.shape)
    return given


def _dense_copy(matrix: Numbers) -> Floats | Rationals:
    rounded = finite_floats(matrix, "penalty", 1, 2)
    if fits_doubles(matrix, rounded):
        return rounded.copy()
    objects = as_objects(matrix, "penalty")
    # Plain zeros are far quicker to pass over than rational ones.
    given, is_nonzero = np.zeros_like(objects), objects != 0
    given[is_nonzero] = rationals(objects[is_nonzero], "an entry of penalty")
    return given


def _sparse_copy(matrix: Matrix) -> Matrix:
    from scipy.sparse import csr_array

    _require_square(matrix.shape)
    if matrix.ndim == 1:
        return _dense_copy(matrix.toarray())
    stored = csr_array(matrix, copy=True)
    stored.sum_duplicates()
    if _count_nonzero(stored) == _count_nonzero(stored.diagonal()):
        return _dense_copy(stored.diagonal())
    _require_modest(stored.shape)
    rounded = floats(stored.data, "penalty")
    if np.isfinite(rounded).all() and fits_doubles(stored.data, rounded):
        return stored.astype(np.float64)
    return _dense_copy(stored.toarray())


def _count_nonzero(given: Matrix) -> int:
    return int((given != 0).sum())


def _require_square(shape: tuple[int, ...]) -> None:
    if shape[0] != shape[-1] or not shape[0]:
        raise InvalidInput(f"penalty must be square and not empty, but has shape {shape}")


def _require_modest(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape[0] > MAX_FULL_SIZE:
        raise TooLarge(f"a penalty that is not diagonal may have at most {MAX_FULL_SIZE} rows")


def _symmetric_part(given: Matrix) -> Ball:
    size = given.shape[0]
    if size > _SPARSE_SIZE and _count_nonzero(given) <= _SPARSE_SHARE * size**2:
        rows, columns = (given != 0).nonzero()
        halves = Ball.rounded(floats(given[rows, columns], "penalty") / 2)
        half = sparse_ball(size, rows, columns, halves)
    else:
        half = Ball.rounded(floats(dense(given), "penalty") / 2)
    if abs(half.mid - half.mid.T).max() > 2 * _ASYMMETRY * abs(half.mid).max():
        raise InvalidInput("penalty is not symmetric")
    return entrywise(operator.add, half, Ball(half.mid.T, half.rad.T))


def _is_plainly_indefinite(matrix: Matrix) -> bool:
    """Whether it has a negative eigenvalue that rounding cannot explain."""
    largest = abs(matrix).max()
    if not 1e-290 < largest < 1e290:
        return False
    rounding = 10 * gamma(matrix.shape[0]) * abs(matrix).sum(axis=1).max()
    return cholesky(shifted(matrix, rounding)) is None
