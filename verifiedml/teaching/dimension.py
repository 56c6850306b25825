"""The exact teaching dimension. docs/mathematics.md proves the cases with an intercept."""

from verifiedml.errors import NotTeachable
from verifiedml.linear.learner import Learner
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real, brief
from verifiedml.teaching.bounds import items_to_carry
from verifiedml.teaching.capacity import can_carry
from verifiedml.teaching.target import Target


@ieee_defaults()
def teaching_dimension(learner: Learner, w: Numbers, b: Real | None = None) -> int:
    """The fewest training items that make (w, b) the learner's only minimiser, for A ≻ 0.

    Raises:
        NotTeachable: if no training set does.
    """
    return smallest_size(Target.of(learner, w, b))


def smallest_size(target: Target) -> int:
    """The teaching dimension of a checked target."""
    target.require_definite("the exact teaching dimension")
    if target.squared_norm == 0:
        return _size_for_zero_weights(target)
    size = paper_size(target)
    may_drop_one = target.learner.loss == "logistic" and target.learner.intercept and size > 2
    return size - 1 if may_drop_one and can_carry(size - 1, target.strength) else size


def paper_size(target: Target) -> int:
    """The size of the set of Propositions 1 to 6, which has equal classes under an intercept."""
    classes = 2 if target.learner.intercept else 1
    return classes * max(items_to_carry(str(target.learner.loss), target.strength / classes), 1)


def _size_for_zero_weights(target: Target) -> int:
    loss, b = target.learner.loss, target.b
    if not target.learner.intercept:
        return 0
    if loss == "ridge":
        return 1
    if loss == "svm":
        if abs(b) == 1:
            return 3
        raise NotTeachable(
            f"no set teaches the SVM w = 0 with b = {brief(b)}: "
            "with w = 0, only b = 1 or b = -1 can be its only minimiser"
        )
    if b == 0:
        return 2
    raise NotTeachable(
        f"no set teaches logistic regression w = 0 with b = {brief(b)}: exp(b) would be the ratio "
        "of the class sizes, and it is irrational for every rational b but 0"
    )
