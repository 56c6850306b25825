import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER

rotations = strategies.class_counts().flatmap(lambda M: strategies.orthogonal_matrices(M - 1))


@claim(
    "mcboost/simplex-optimality",
    paper=PAPER,
    source="Theorem 2",
    instances=st.fixed_dictionaries({"rotation": rotations}),
    # Each M has one simplex to get right, so none is left to chance.
    pinned=[{"rotation": -np.eye(classes - 1)} for classes in range(3, 17)],
)
def simplex_optimality(check, rotation, *, library=multiclass):
    """A regular simplex in ℝ^(M−1), however rotated, has the largest minimum distance.

    Its vertices have unit length, and all its squared distances are 2M/(M − 1), the bound of
    Lemma 1.

    Without d = M − 1: it still holds in a larger space, as Lemma 1 is for any dimension. A smaller
    space has no regular simplex.
    """
    classes = len(rotation) + 1
    codewords = library.simplex_codewords(classes) @ rotation
    noise = tolerances.rounding(4.0, classes)
    check.equal(np.linalg.norm(codewords, axis=1), 1, noise, "the codewords have length 1")
    check.equal(codewords.sum(axis=0), 0, noise, "they sum to zero, (72)")
    nearest = multiclass.min_squared_distance(codewords)
    check.equal(nearest, multiclass.distance_bound(classes), noise, "they attain (77)")

    best = reference.best_gram_matrix(classes)
    gap = tolerances.optimal_value(best) + noise
    check.cvxpy.equal(nearest, best.value, gap, "the minimum distance", scale=nearest)
    # The distances' sum is capped, so one gains at most what all the others lose.
    allowed = gap * classes * (classes - 1) / 2
    gram = codewords @ codewords.T
    check.cvxpy.equal(gram, best.point, allowed, "the Gram matrix", scale=1 / classes)
