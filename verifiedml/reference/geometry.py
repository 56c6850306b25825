"""Programs about where codewords can lie."""

from functools import cache

import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.reference.program import Optimum


@cache
def best_gram_matrix(classes: int) -> Optimum:
    """The largest min ‖yⁱ − yʲ‖² of M unit vectors in any dimension, and their Gram matrix."""
    gram = cp.Variable((classes, classes), PSD=True)
    nearest = cp.Variable()
    i, j = np.triu_indices(classes, 1)
    distances = gram[i, i] + gram[j, j] - 2 * gram[i, j]
    return Optimum.of(cp.Maximize(nearest), gram, [cp.diag(gram) == 1, distances >= nearest])


def largest_invisible_component(codewords: Floats, direction: Floats) -> Optimum:
    """The largest ⟨direction, v⟩ with every ⟨v, yᵏ⟩ equal and every |vⱼ| ≤ 1."""
    v, level = cp.Variable(codewords.shape[1]), cp.Variable()
    return Optimum.of(cp.Maximize(direction @ v), v, [codewords @ v == level, v >= -1, v <= 1])
