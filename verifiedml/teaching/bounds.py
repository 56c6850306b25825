"""The three lower bounds of Liu and Zhu on the teaching dimension, as exact integers."""

from flint import arb, fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real
from verifiedml.numerics.precision import decide
from verifiedml.teaching.target import Target
from verifiedml.teaching.tau_function import tau_max_ball


@ieee_defaults()
def rank_bound(learner: Learner, w: Numbers, b: Real | None = None) -> int:
    """Theorem 1: one item for each unpenalised direction, b included, and one more if Aw ≠ 0."""
    target = Target.of(learner, w, b)
    return learner.A.nullity + int(learner.intercept) + int(target.squared_norm != 0)


@ieee_defaults()
def homogeneous_bound(learner: Learner, w: Numbers) -> int:
    """Theorem 2, without an intercept: ⌈Λ⌉ for the SVM, ⌈Λ/τmax⌉ for logistic, 0 for ridge."""
    if learner.intercept:
        raise InvalidInput("Theorem 2 is for learners without an intercept; use intercept_bound")
    target = Target.of(learner, w, None)
    target.require_nonzero("Theorem 2")
    return items_to_carry(str(learner.loss), target.strength)


@ieee_defaults()
def intercept_bound(learner: Learner, w: Numbers, b: Real | None = None) -> int:
    """Theorem 3, with an intercept: ⌈Λ⌉ for the SVM and ⌈Λ/τmax⌉ for logistic regression."""
    if not learner.intercept or learner.loss == "ridge":
        raise InvalidInput("Theorem 3 is for the SVM and logistic regression with an intercept")
    target = Target.of(learner, w, b)
    target.require_nonzero("Theorem 3")
    return items_to_carry(str(learner.loss), target.strength)


def items_to_carry(loss: str, strength: fmpq) -> int:
    """⌈Λ / sup −m·ℓ′(m)⌉, where the supremum is ∞, 1 or τmax."""
    if loss == "ridge":
        return 0
    if loss == "svm":
        return int(strength.ceil())
    # τmax is irrational, so enough precision always separates the ratio from the integers.
    return int(decide("⌈Λ/τmax⌉", lambda: (arb(strength) / tau_max_ball()).ceil().unique_fmpz()))
