import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._shared import confirm_certified, confirm_teaches, with_choices

mostly_one = st.sampled_from([1, 1, 1, 1, 0])


@st.composite
def instances(draw):
    instance = draw(with_choices("ridge", intercept=True))
    return instance | {"w": instance["w"] * draw(mostly_one)}


@claim("teaching/proposition-4", paper=PAPER, source="Proposition 4", instances=instances())
def proposition_4(check, lam, penalty, w, b, a, offset):
    """Two items with x₁ − x₂ = aw* teach ridge regression with an intercept; one, if w* = 0.

    The labels are y₁ = x₁ᵀw* + b* + λ/a and y₂ = y₁ − a‖w*‖² − 2λ/a, for any a ≠ 0, or b* for the
    single item. With any A ≻ 0 in place of the identity, x₁ − x₂ = aAw*.

    Without a ≠ 0: it has no meaning, as the labels divide by a.
    """
    learner = vml.Learner("ridge", lam, intercept=True, penalty=penalty)
    data = teaching.construct(learner, w, b, a=a, offset=offset)
    conditioning = tolerances.LinearConditioning(learner, data.X, data.y, np.append(w, b))
    if not w.any():
        check.same(data.y.tolist(), [b], "the label, as in (18)")
    confirm_teaches(check, learner, data.X, data.y, w, b, conditioning=conditioning)
    confirm_certified(check, learner, data.X, data.y, w, b, conditioning=conditioning)
