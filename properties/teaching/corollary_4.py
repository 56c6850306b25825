import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import confirm_dimension, confirm_teaches


@st.composite
def instances(draw):
    instance = draw(strategies.teaching_targets("ridge", intercept=True))
    X, y = draw(strategies.training_sets("ridge", 1, len(instance["w"])))
    return instance | {
        "w": instance["w"] * draw(st.sampled_from([1, 1, 1, 1, 0])),
        "X": X * np.sqrt(float(instance["lam"])),
        "y": y,
    }


@claim("teaching/corollary-4", paper=PAPER, source="Corollary 4", instances=instances())
def corollary_4(check, lam, penalty, w, b, X, y):
    """Ridge regression with an intercept has TD = 2, or 1 if w* = 0.

    For A ≻ 0. A single item (x, y) always teaches w = 0 and b = y. The property also tests that
    the size is the bound of Theorem 1.
    """
    learner = vml.Learner("ridge", lam, intercept=True, penalty=penalty)
    size = 2 if w.any() else 1
    check.same(teaching.rank_bound(learner, w, b), size, "the lower bound")
    confirm_dimension(check, learner, w, b, size)
    confirm_teaches(check, learner, X, y, 0 * w, y[0])
