import numpy as np

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._shared import (
    confirm_certified,
    confirm_teaches,
    multiples_of_tau_max,
    strength,
    with_choices,
)


@claim(
    "teaching/proposition-6",
    paper=PAPER,
    source="Proposition 6",
    instances=with_choices("logistic", intercept=True),
)
def proposition_6(check, lam, penalty, w, b, branch, offset):
    """n = 2⌈Λ/(2τmax)⌉ items, half in each class, teach logistic regression with an intercept.

    For w* ≠ 0 and t = τ⁻¹(Λ/n) on either branch: any x₊ with x₊ᵀw* + b* = t, and
    x₋ = x₊ − 2t·w*/‖w*‖². With any A ≻ 0 in place of the identity, the direction is Aw*/‖w*‖²_A.
    """
    learner = vml.Learner("logistic", lam, intercept=True, penalty=penalty)
    data = teaching.construct(learner, w, b, branch=branch, offset=offset)
    needed = strength(learner, w)
    half = multiples_of_tau_max(needed / 2)
    check.same(data.y.tolist(), [1] * half + [-1] * half, "the labels")
    conditioning = tolerances.LinearConditioning(learner, data.X, data.y, np.append(w, b))
    confirm_teaches(check, learner, data.X, data.y, w, b, conditioning=conditioning)
    confirm_certified(check, learner, data.X, data.y, w, b, conditioning=conditioning)
