"""The training rows as the kernels read them."""

from typing import NamedTuple

import numpy as np

from verifiedml.multiclass.trees.bins import Codes, Indices
from verifiedml.multiclass.trees.lanes import aligned_zeros
from verifiedml.numerics.arrays import Floats


class Rows(NamedTuple):
    """`terms[i, k]` is row i's term for a rival class k, and `weights[i]` is the sum of those.

    For the row's own class it is minus the weight, so that rows add up to N − P. With two classes
    a row's one term is its weight, and `terms` has no columns.
    """

    codes: Codes
    labels: Indices
    weights: Floats
    terms: Floats


def zero_terms(rows: int, classes: int) -> Floats:
    return np.empty((rows, 0)) if classes == 2 else aligned_zeros(rows, classes)


def zero_sums(sets: int, rows: Rows) -> Floats:
    """For each set of rows, room for its N − P as wide as the terms, and then for its P."""
    width = rows.terms.shape[1]
    return aligned_zeros(sets, 2 * width) if width else np.zeros((sets, 2))
