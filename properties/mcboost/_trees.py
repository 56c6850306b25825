"""What the two properties of trees share."""

import numpy as np
from hypothesis import strategies as st

from verifiedml.testing import strategies

from ._shared import rival_terms

ROUNDS = 3
COMPILING = 300  # seconds for an instance, since the first one waits for numba
# Compiled code takes eight classes at a time, and eight features.
_CLASSES = st.sampled_from([2, 3, 4, 2, 3, 5, 8, 9, 17])
_FEATURES = st.sampled_from([1, 2, 3, 1, 2, 3, 9])
_ROWS, _DEPTHS, _SEEDS = st.integers(1, 16), st.integers(1, 3), st.integers(0, 2**32 - 1)
_SHARES_MISSING, _MOST_REPEATS = st.sampled_from([0.0, 0.3]), st.sampled_from([1, 3])


@st.composite
def tree_problems(draw):
    """Rows with ties and missing values, some of them repeated; and the trees' depth."""
    classes, rows = draw(_CLASSES), draw(_ROWS)
    X = draw(strategies.arrays(rows, draw(_FEATURES)))
    random = np.random.default_rng(draw(_SEEDS))
    return {
        "X": X,
        "is_missing": (random.random(X.shape) < draw(_SHARES_MISSING)).astype(int),
        "labels": random.integers(classes, size=rows),
        "repeats": random.integers(draw(_MOST_REPEATS), size=rows) + 1,
        "classes": classes,
        "depth": draw(_DEPTHS),
    }


def written_out(X, labels, repeats):
    """The rows, each as often as it is repeated."""
    return np.repeat(X, repeats, axis=0), np.repeat(labels, repeats)


def newton_sums(codewords, X, labels, f):
    """Each row's share of P and of N, and the mean weight μ of a distinct row."""
    N = rival_terms(codewords, labels, f)
    P = N.sum(axis=1, keepdims=True) * (labels[:, None] == np.arange(len(codewords)))
    distinct = np.unique(np.column_stack([np.where(np.isnan(X), np.inf, X), labels]), axis=0)
    return P, N, N.sum() / len(distinct)
