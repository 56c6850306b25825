import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import (
    confirm_teaches,
)

losses = st.sampled_from(["svm", "logistic", "ridge"])
shares = st.none() | st.floats(0.05, 1)


@st.composite
def instances(draw):
    loss = draw(losses)
    instance = draw(strategies.teaching_targets(loss, intercept=draw(st.booleans())))
    return {"loss": loss, "b": None, "share": draw(shares)} | instance


@claim(
    "teaching/decision-boundary",
    paper=PAPER,
    source="Section 4",
    instances=instances(),
    # The paper's section 6.3.
    pinned=[{"loss": "svm", "lam": 1, "penalty": None, "w": [2.0, -1.0], "b": 2.0, "share": 1.0}],
)
def decision_boundary(check, loss, lam, penalty, w, b, share):
    """One item teaches a decision boundary to a learner with no intercept, and two to any other.

    They teach t·(w*, b*), for w* ≠ 0, A ≻ 0 and any t > 0 up to a limit. No larger t will do.

    Without w* ≠ 0: it has no meaning, as there is no boundary to teach.

    Without t > 0: it has no meaning. At t = 0 there is no boundary, and t < 0 swaps the classes.
    """
    learner = vml.Learner(loss, lam, intercept=b is not None, penalty=penalty)
    items, limit = 1 + learner.intercept, teaching.boundary_scale(learner, w, b)
    scale = share and share * (1.0 if loss == "ridge" else limit)
    try:
        data = vml.teach_boundary(learner, w, b, scale=scale)
    except vml.LostToRounding:
        # The points lie about 1/‖t·w‖ apart, and doubles place their middle only so finely.
        is_tiny = np.linalg.norm(w) * (scale or min(limit, 1.0)) < 1e-5
        check.true(bool(b) and is_tiny, "only a boundary beyond the reach of doubles is refused")
        return
    check.same(len(data.y), items, "the size")
    check.same(teaching.rank_bound(learner, w, b), items, "Theorem 1 allows no fewer")

    t = scale or data.w @ w / (w @ w)
    check.true(0 < t <= limit, f"the scale {t} is positive and at most {limit}")
    confirm_teaches(check, learner, data.X, data.y, t * w, None if b is None else t * b)
    if loss != "ridge":
        beyond = [Fraction(math.nextafter(limit, math.inf)) * Fraction(entry) for entry in w]
        check.true(vml.teaching_dimension(learner, beyond) > items, "the limit is tight")
