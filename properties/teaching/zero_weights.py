import math

import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import reference
from verifiedml.testing import claim, strategies, tolerances

from . import BEYOND
from ._shared import (
    confirm_dimension,
    confirm_teaches,
)

losses = st.sampled_from(["svm", "logistic", "ridge"])
intercepts = st.sampled_from([0.0, 1.0, -1.0, None]) | st.floats(-5, 5)


@st.composite
def instances(draw):
    dimension = draw(strategies.dimensions())
    return {
        "loss": draw(losses),
        "lam": draw(strategies.magnitudes(-3, 3)),
        "penalty": draw(strategies.definite_penalties(dimension)),
        "b": draw(intercepts),
        "x": draw(strategies.arrays(dimension)),
        "positives": draw(st.integers(1, 4)),
        "negatives": draw(st.integers(1, 4)),
    }


@claim("teaching/zero-weights", paper=BEYOND, source="New result 3", instances=instances())
def zero_weights(check, loss, lam, penalty, b, x, positives, negatives):
    """w* = 0 takes no items without an intercept. With one, only ridge can be taught any b*.

    For A ≻ 0. Ridge takes 1 item. The SVM takes 3 if b* = ±1, and no set teaches another b*.
    Logistic regression takes p + q if e^(b*) = p/q in lowest terms: 2 for b* = 0, and no set
    teaches another rational b*.
    """
    learner, w = vml.Learner(loss, lam, intercept=b is not None, penalty=penalty), 0 * x
    sizes = {"ridge": {b: 1}, "svm": {1: 3, -1: 3}, "logistic": {0: 2}}[loss] | {None: 0}
    if b in sizes:
        confirm_dimension(check, learner, w, b, sizes[b])
    else:
        check.true(is_refused(learner, w, b), f"b = {b} is refused")
    if b is None or loss == "ridge":
        return

    # At w = 0 only the class sizes matter, so these are all the intercepts that can be optimal.
    y = np.repeat([1.0, -1.0], [positives, negatives])
    X = np.tile(x * np.sqrt(lam), (len(y), 1))
    if loss == "logistic":
        confirm_teaches(check, learner, X, y, w, math.log(positives / negatives))
    elif positives != negatives:
        confirm_teaches(check, learner, X, y, w, np.sign(positives - negatives))
    else:
        program = reference.learner_program(learner, X, y)
        spread = tolerances.LinearConditioning(learner, X, y, np.append(w, 0)).spreads()[-1]
        extent = program.extent(np.append(w, 1), tilt=tolerances.tilt(program, 1 + spread), reach=4)
        allowed = tolerances.single_point(extent, spread)
        ends = [extent.low, extent.high]
        check.cvxpy.equal(ends, [-1, 1], allowed, "equal classes leave b in [−1, 1]", scale=2.0)


def is_refused(learner, w, b):
    try:
        vml.teaching_dimension(learner, w, b)
    except vml.NotTeachable:
        return True
    return False
