"""What it takes to confirm a teaching set, and its size."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import linear, reference, teaching
from verifiedml.testing import strategies, tolerances

DIGITS = 80
branches = st.sampled_from(["lower", "upper"])
perturbations = st.just(0.0) | strategies.magnitudes(-8, 0)
classifiers = st.sampled_from(["svm", "logistic"])
signs = st.sampled_from([1, -1])


@cache
@st.composite
def with_choices(draw, loss, *, intercept):
    """A target, and a value for each free choice of its construction."""
    instance = draw(strategies.teaching_targets(loss, intercept=intercept))
    length = np.linalg.norm(instance["w"])
    if loss == "ridge":
        size = draw(strategies.magnitudes(-2, 2)) * np.sqrt(float(instance["lam"])) / length
        instance["a"] = size * draw(signs)
    if loss == "logistic":
        instance["branch"] = draw(branches)
    if intercept:
        instance["offset"] = draw(strategies.arrays(len(instance["w"]))) / length
    return instance


def strength(learner, w):
    """Λ = λ·wᵀAw, exactly."""
    w, w_unit = as_integers(w)
    A, A_unit = (w**0, 1) if learner.penalty is None else as_integers(learner.penalty)
    squared_norm = Fraction(w @ (A @ w if A.ndim == 2 else A * w), w_unit**2 * A_unit)
    return Fraction(learner.lam) * squared_norm


def as_integers(values):
    """The array's numerators over one denominator, and that denominator."""
    ratios = [value.as_integer_ratio() for value in np.ravel(values).tolist()]
    common = math.lcm(*(below for _, below in ratios))
    numerators = np.array([above * (common // below) for above, below in ratios], dtype=object)
    return numerators.reshape(np.shape(values)), common


def to_decimal(value):
    return Decimal(value.numerator) / value.denominator


def multiples_of_tau_max(value):
    """⌈value/τmax⌉, from t ≤ τmax ⇔ t·e^(t + 1) ≤ 1 and without Lambert's W."""
    count = max(1, int(value / Fraction(28, 100)))
    with localcontext(prec=DIGITS):
        while (t := to_decimal(value / count)) * (t + 1).exp() > 1:
            count += 1
    return count


def as_point(w, b):
    return np.append(np.asarray(w, dtype=float), [] if b is None else [float(b)])


def confirm_teaches(check, learner, X, y, w, b=None, *, conditioning=None):
    """(w, b) meets the KKT conditions on (X, y), cvxpy finds it, and nothing else is optimal."""
    point = as_point(w, b)
    conditioning = conditioning or tolerances.LinearConditioning(learner, X, y, point)

    kink_width = conditioning.scores.max(initial=0.0)
    residuals = linear.kkt_residuals(learner, X, y, w, b, kink_width=kink_width)
    in_w, in_b = conditioning.gradient
    check.at_most(residuals.stationarity, 0, in_w, "KKT: stationarity in w")
    check.at_most(residuals.intercept, 0, in_b, "KKT: stationarity in b")
    check.at_most(residuals.feasibility, 0, 0, "KKT: the multipliers are subgradients")
    check.at_most(residuals.complementarity, 0, conditioning.objective, "KKT: complementarity")

    program = reference.learner_program(learner, X, y)
    gap = tolerances.optimal_value(program.optimum) + conditioning.objective
    value = linear.objective(learner, X, y, w, b)
    check.cvxpy.equal(value, program.optimum.value, gap, "the least value", scale=program.unit)

    spreads = conditioning.spreads()
    sizes = np.full(len(point), np.abs(point[: len(w)]).max() or 1.0)
    sizes[len(w) :] = abs(point[-1]) + np.abs(y).max(initial=0.0) or 1.0
    allowed = tolerances.location(spreads, gap)
    check.cvxpy.equal(point, program.optimum.point, allowed, "the minimiser", scale=sizes)

    # With A ≻ 0 the objective is strictly convex whatever the points are, except in the SVM's b.
    if not learner.A.nullity and len(X) and not (learner.loss == "svm" and learner.intercept):
        return
    # So the last coordinate is where a tie could hide. With a singular A the spreads are finite
    # only if the Hessian is positive definite.
    last = np.eye(1, len(point), len(point) - 1)[0]
    extent = program.extent(last, tilt=tolerances.tilt(program, spreads[-1]), reach=sizes[-1])
    allowed = tolerances.single_point(extent, spreads[-1]) + allowed[-1]
    check.cvxpy.at_most(extent.width, 0, allowed, "the minimiser is unique", scale=sizes[-1])


def confirm_certified(check, learner, X, y, w, b=None, *, conditioning=None):
    """The certificate puts every minimiser of the rounded set within rounding of the target."""
    conditioning = conditioning or tolerances.LinearConditioning(learner, X, y, as_point(w, b))
    allowed = conditioning.minimiser()
    certificate = vml.certify(learner, X, y, w, b)
    check.at_most(certificate.distance[1], 0, allowed, "the proven distance to the minimiser")
    if learner.loss == "svm" and learner.intercept:
        # At Λ = n, rounding can open an interval of intercepts, though only a tiny one.
        check.equal(certificate.optimal_b, b, allowed, "the proven range of b")
    else:
        check.same(certificate.unique, True, "the minimiser is proven unique")


def confirm_dimension(check, learner, w, b, size):
    """The teaching dimension is `size`, and `teach` builds a teaching set of that size."""
    check.same(vml.teaching_dimension(learner, w, b), size, "the teaching dimension")
    data = vml.teach(learner, w, b)
    check.same(len(data.y), size, "the size of the set from teach")
    confirm_teaches(check, learner, data.X, data.y, w, b)


def confirm_carries_less(check, learner, w, positives, negatives=None):
    """By cvxpy, no set with these class sizes has a minimiser as large as w."""
    most, needed = (
        reference.largest_strength(learner.loss, positives, negatives),
        strength(learner, w),
    )
    allowed = tolerances.optimal_value(most)
    check.cvxpy.at_most(most.value, needed, allowed, "fewer items fall short", scale=float(needed))


@st.composite
def sets_to_bound(draw, *, intercept):
    """Arbitrary training sets, and sets on or near the bound: teaching sets, more or less bent."""
    loss = draw(classifiers)
    if draw(st.booleans()):
        target = draw(strategies.teaching_targets(loss, intercept=intercept))
        lam, penalty = target["lam"], target["penalty"]
        learner = vml.Learner(loss, lam, intercept=intercept, penalty=penalty)
        data = teaching.construct(learner, target["w"], target.get("b"))
        perturbation = draw(perturbations)
        X, y = data.X * (1 + perturbation * draw(strategies.arrays(*data.X.shape))), data.y
    else:
        rows, dimension = draw(st.integers(1 + intercept, 12)), draw(strategies.dimensions())
        X, y = draw(strategies.training_sets(loss, rows, dimension, both_classes=intercept))
        lam, penalty = (
            draw(strategies.magnitudes(-2, 2)),
            draw(strategies.definite_penalties(dimension)),
        )
    return {"loss": loss, "lam": lam, "penalty": penalty, "X": X, "y": y}


def confirm_lower_bound(check, learner, X, y, bound):
    """The set is as large as `bound` asks for its own minimiser, whose w this returns.

    The bound is also compared with the supremum in its denominator, as cvxpy finds it.
    """
    optimum = reference.learner_program(learner, X, y).optimum
    w = optimum.point[: X.shape[1]]
    # The objective exceeds its least value by at least ½λ‖w − w*‖²_A.
    error = tolerances.location(np.sqrt(2), tolerances.optimal_value(optimum))
    norm = np.sqrt(float(strength(learner, w)))
    assume(error < tolerances.SHARP * norm)  # the theorems exclude w* = 0
    least = bound(learner, w * (1 - error / norm))
    check.true(len(X) >= least, f"{len(X)} items reach the bound of {least}")

    supremum, needed = reference.largest_strength(learner.loss, 1), bound(learner, w)
    allowed = needed * tolerances.optimal_value(supremum)
    ratio, slack = norm**2 / supremum.value, allowed / supremum.value
    check.cvxpy.at_most(ratio, needed, slack, "the bound is at least λ/sup αg", scale=1.0)
    check.cvxpy.at_most(needed - 1, ratio, slack, "the bound is its ceiling", scale=1.0)
    return w
