import math

import numpy as np

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim

from . import PAPER
from ._shared import (
    confirm_certified,
    confirm_teaches,
    strength,
    with_choices,
)


@claim(
    "teaching/proposition-2",
    paper=PAPER,
    source="Proposition 2",
    instances=with_choices("svm", intercept=False),
    pinned=[{"lam": 5e-5, "penalty": None, "w": np.ones(10_000)}],  # the paper's section 6.1
)
def proposition_2(check, lam, penalty, w):
    """n = ⌈Λ⌉ copies of (λθ*/n, +1) teach the SVM.

    For θ* ≠ 0. With any A ≻ 0 in place of the identity, the point is λAθ*/n.

    Without θ* ≠ 0: it still holds, as n = 0 and the empty set teaches 0.
    """
    learner = vml.Learner("svm", lam, penalty=penalty)
    data, n = teaching.construct(learner, w), math.ceil(strength(learner, w))
    check.same(data.y.tolist(), [1] * n, "the labels")
    confirm_teaches(check, learner, data.X, data.y, w)
    confirm_certified(check, learner, data.X, data.y, w)
