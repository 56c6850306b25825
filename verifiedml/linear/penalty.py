"""The matrix A of the penalty (λ/2)·wᵀAw."""

from functools import cached_property

import numpy as np

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.numerics.arrays import Floats, Matrix, Numbers, finite_floats, is_sparse
from verifiedml.numerics.balls import TINY, Ball, gamma
from verifiedml.numerics.definite import diagonal_floor, semidefinite_rank
from verifiedml.numerics.exact import Rationals, fraction, rationals

MAX_FULL_SIZE = 5000
MAX_EXACT_SIZE = 300
# A product such as Q·D·Qᵀ is this asymmetric from rounding alone; more is taken for a mistake.
_ASYMMETRY = 1e-6


class Penalty:
    """A positive semidefinite matrix, given whole, as its diagonal, or as None for the identity.

    `entries` holds it in doubles: a scalar, a diagonal or a full matrix. `nullity` is the exact
    dimension of its null space, and A ⪰ diag(`floor`) is proven.
    """

    def __init__(self, matrix: Numbers = None) -> None:
        self._given = np.array(1.0) if matrix is None else _compact(matrix)
        rounded = finite_floats(self._given, "penalty")
        self.is_full = rounded.ndim == 2
        self.size = len(rounded) if rounded.ndim else None
        self.ball = _symmetric_part(rounded) if self.is_full else Ball.rounded(rounded)
        self.entries: Floats = self.ball.mid
        self.floor, self.nullity = self._full_spectrum() if self.is_full else self._own_spectrum()

    @property
    def given(self) -> Numbers:
        """A copy of the caller's numbers: doubles, or else Fractions."""
        if self._given.dtype == object:
            return np.vectorize(fraction, otypes=[object])(self._given)
        return self._given.copy()

    @cached_property
    def exact(self) -> Rationals:
        """`entries` without rounding. Only the symmetric part of A enters the penalty."""
        given = rationals(self._given, "penalty")
        return (given + given.T) / 2 if self.is_full else given

    def times(self, w: Floats) -> Floats:
        """A·w."""
        return self.entries @ w if self.is_full else self.entries * w

    def times_exactly(self, w: Rationals) -> Rationals:
        """A·w, exactly."""
        if self.size is None:
            return w
        product: Rationals = self.exact @ w if self.is_full else self.exact * w
        return product

    def solve(self, rows: Matrix) -> Matrix:
        """rows·A⁻¹, for A ≻ 0."""
        return rows @ self._inverse if self.is_full else rows * (1 / self.entries)

    def dense(self, features: int) -> Floats:
        """A as a full matrix."""
        return self.entries if self.is_full else np.diag(self.entries * np.ones(features))

    def require_size(self, features: int, of: str) -> None:
        """Refuse a number of features that A does not fit."""
        if self.size not in (None, features):
            raise InvalidInput(f"penalty is {self.size}×{self.size}, but {of}")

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
        size = len(self.entries)
        floor = diagonal_floor(self.ball)
        if floor is not None:
            return floor, 0
        spectrum = np.linalg.eigvalsh(self.entries)
        if spectrum[0] < -10 * gamma(size) * np.abs(spectrum).max():
            raise InvalidInput(
                f"penalty is not positive semidefinite: it has the eigenvalue {spectrum[0]:.3g}"
            )
        if size > MAX_EXACT_SIZE and np.count_nonzero(self.entries) > MAX_EXACT_SIZE**2:
            raise TooLarge(
                "penalty is singular or nearly so, which takes exact arithmetic to decide; "
                f"the limit for that is {MAX_EXACT_SIZE**2:,} nonzero entries"
            )
        rank = semidefinite_rank(self.exact)
        if rank is None:
            raise InvalidInput(
                "penalty is not positive semidefinite: it has a negative eigenvalue of the size of "
                "rounding error. Give a singular matrix in integers or Fractions, or add a little "
                "to its diagonal"
            )
        return np.zeros(size), size - rank


def _compact(matrix: Numbers) -> Floats | Rationals:
    """A private copy of the caller's exact numbers; of the diagonal alone if that is all."""
    if is_sparse(matrix):
        _require_square(matrix.shape)
        if matrix.ndim == 2 and matrix.count_nonzero() == np.count_nonzero(matrix.diagonal()):
            return _compact(matrix.diagonal())
        _require_modest(matrix.shape)
        matrix = matrix.toarray()
    is_doubles = isinstance(matrix, np.ndarray) and matrix.dtype == np.float64
    given: Floats | Rationals = (
        np.array(finite_floats(matrix, "penalty", 1, 2))
        if is_doubles
        else rationals(matrix, "penalty", 1, 2)
    )
    _require_square(given.shape)
    if given.ndim == 2 and np.sum(given != 0) == np.sum(given.diagonal() != 0):
        return given.diagonal().copy()
    _require_modest(given.shape)
    return given


def _require_square(shape: tuple[int, ...]) -> None:
    if shape[0] != shape[-1] or not shape[0]:
        raise InvalidInput(f"penalty must be square and not empty, but has shape {shape}")


def _require_modest(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape[0] > MAX_FULL_SIZE:
        raise TooLarge(f"a penalty that is not diagonal may have at most {MAX_FULL_SIZE} rows")


def _symmetric_part(rounded: Floats) -> Ball:
    if np.abs(rounded / 2 - rounded.T / 2).max() > _ASYMMETRY * np.abs(rounded).max():
        raise InvalidInput("penalty is not symmetric")
    half = Ball.rounded(rounded / 2)
    return half + Ball(half.mid.T, half.rad.T)
