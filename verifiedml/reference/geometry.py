"""Programs about where codewords can lie."""

from functools import cache

import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.reference.program import Optimum, Polyhedron
from verifiedml.reference.terms import SumProgram, Terms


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
    # The variable is v, and then the level that every ⟨v, yᵏ⟩ has.
    classes, dimension = codewords.shape
    level = np.column_stack([codewords, -np.ones(classes)])
    region = Polyhedron.flat_in_box(level, np.zeros(classes), np.eye(dimension, dimension + 1), 1.0)
    nothing = SumProgram(Terms(cp.pos, np.empty((0, dimension + 1)), np.empty(0)))
    [least] = nothing.minima([np.append(-direction, 0.0)], region)
    return Optimum(least.point[:-1], -least.value, least.error)
