"""Codewords: one unit vector yᵏ for each class, as the rows of a matrix."""

import numpy as np
from scipy.linalg import helmert, svd

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats, whole_number
from verifiedml.numerics.balls import gamma

MAX_CLASSES = 10_000


def simplex_codewords(classes: int) -> Floats:
    """The vertices of a regular simplex on the unit sphere of ℝ^(M−1). For M = 2: +1 and −1."""
    classes = whole_number(classes, "the number of classes", 2)
    if classes > MAX_CLASSES:
        raise TooLarge(f"{classes} classes are more than the limit of {MAX_CLASSES}")
    vertices = np.ascontiguousarray(helmert(classes).T, dtype=float)
    return np.asarray(vertices / np.linalg.norm(vertices, axis=1, keepdims=True))


def as_codewords(codewords: Numbers) -> Floats:
    """Check a caller's codewords."""
    matrix = finite_floats(codewords, "codewords", 2)
    if len(matrix) < 2:
        raise InvalidInput("there must be at least two codewords")
    lengths = np.linalg.norm(matrix, axis=1)
    worst = np.argmax(np.abs(lengths - 1))
    # Wide enough for vectors normalised in single precision.
    if abs(lengths[worst] - 1) > 1e-6:
        raise InvalidInput(f"codewords[{worst}] has length {lengths[worst]:.9g}; it must be 1")
    return matrix


def min_squared_distance(codewords: Numbers) -> float:
    """The least ‖yⁱ − yʲ‖² over i ≠ j."""
    from scipy.spatial.distance import pdist  # slow to import

    return float(pdist(as_codewords(codewords), "sqeuclidean").min())


def distance_bound(classes: int) -> float:
    """2M/(M − 1): no M unit vectors have a larger `min_squared_distance` (Lemma 1)."""
    classes = whole_number(classes, "the number of classes", 2)
    return 2 * classes / (classes - 1)


def invisible_directions(codewords: Numbers) -> Floats:
    """Orthonormal rows that span all v with every ⟨v, yᵏ⟩ equal, to within rounding.

    Adding such a v to a predictor changes no margin, loss or risk.
    """
    matrix = as_codewords(codewords)
    _, stretches, directions = svd(matrix[1:] - matrix[0])
    # Rounding error is relative to the unit codewords, however small their differences are.
    # Their lengths show if they were rounded more coarsely than to doubles.
    coarseness = 8 * np.abs(np.linalg.norm(matrix, axis=1) - 1).max()
    noise = (
        max(gamma(max(matrix.shape)), coarseness * (coarseness > 1e-12)) * 2 * np.sqrt(len(matrix))
    )
    return np.asarray(directions[np.count_nonzero(stretches > noise) :], dtype=float)
