import math

import numpy as np

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._shared import (
    confirm_certified,
    confirm_teaches,
    strength,
    with_choices,
)


@claim(
    "teaching/proposition-5",
    paper=PAPER,
    source="Proposition 5",
    instances=with_choices("svm", intercept=True),
    pinned=[
        # The paper's section 6.2.
        {"lam": 1.0, "penalty": None, "w": [2.0, -1.0], "b": 2.0, "offset": [1.0, 3.0]},
        # The first entry of Aw cancels to rounding error.
        {"lam": 0.1, "penalty": [[0.1, 0.3], [0.3, 7]], "w": [2.1, -0.7], "b": 0, "offset": [0, 0]},
    ],
)
def proposition_5(check, lam, penalty, w, b, offset):
    """n = 2⌈Λ/2⌉ items, half on each margin, teach the SVM with an intercept.

    For w* ≠ 0: any x₊ with x₊ᵀw* + b* = 1, and x₋ = x₊ − 2w*/‖w*‖². With any A ≻ 0 in place of the
    identity, x₋ = x₊ − 2Aw*/‖w*‖²_A.
    """
    learner = vml.Learner("svm", lam, intercept=True, penalty=penalty)
    data, half = (
        teaching.construct(learner, w, b, offset=offset),
        math.ceil(strength(learner, w) / 2),
    )
    check.same(data.y.tolist(), [1] * half + [-1] * half, "the labels")
    conditioning = tolerances.LinearConditioning(learner, data.X, data.y, np.append(w, b))
    confirm_teaches(check, learner, data.X, data.y, w, b, conditioning=conditioning)
    confirm_certified(check, learner, data.X, data.y, w, b, conditioning=conditioning)
