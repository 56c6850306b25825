"""The conclusions about teaching, asserted without their hypotheses. b is None for no intercept."""

import math
from itertools import count
from types import SimpleNamespace

import numpy as np
from scipy.linalg import block_diag, null_space

import verifiedml as vml
from verifiedml import linear, reference

from .conclusions import CLEAR, confirm_unique, is_only_minimiser

# The most Λ that one item carries.
CARRY = {"ridge": math.inf, "svm": 1.0, "logistic": linear.TAU_MAX}
LOSSES = {
    "ridge": lambda z, y: (z - y) ** 2 / 2,
    "svm": lambda z, y: np.maximum(1 - y * z, 0),
    "logistic": lambda z, y: np.logaddexp(0, -y * z),
    "ramp": lambda z, y: np.clip(1 - y * z, 0, 2),
    "wave": lambda z, y: -np.cos(z - y),
}


def program_for(loss, lam, penalty, b, X, y):
    """The objective in cvxpy, for settings that `Learner` might refuse."""
    settings = SimpleNamespace(loss=loss, lam=lam, intercept=b is not None, penalty=penalty)
    return reference.learner_program(settings, np.reshape(X, (len(y), len(penalty))), np.array(y))


def joined(w, b):
    return w if b is None else np.append(w, b)


def padded(penalty, b):
    return penalty if b is None else block_diag(penalty, 0)


def printed_size(loss, strength, b):
    """The size of the set in Propositions 1 to 6."""
    classes = 1 if b is None else 2
    return classes * (1 if loss == "ridge" else math.ceil(strength / classes / CARRY[loss]))


def printed_set(loss, lam, penalty, w, b, a, branch, offset, slip):
    """The set as Propositions 1 to 6 print it. `slip` breaks the condition on its first point."""
    pull = penalty @ w
    norm = w @ pull
    if loss == "ridge" and b is None:
        return [a * pull], [a * norm + lam / a]
    if loss == "ridge":
        y = (offset + slip) @ w + b + lam / a
        return [offset + slip, offset - a * pull], [y, y - a * norm - 2 * lam / a]
    n = printed_size(loss, lam * norm, b)
    if not n:
        return [], []
    share, u = lam * norm / n, pull / norm
    if b is None:
        t = share if loss == "svm" else linear.tau_inverse(share, branch=branch)
        return [t * u] * n, [1.0] * n
    t = 1.0 if loss == "svm" else linear.tau_inverse(share, branch=branch)
    x = offset + (t - b - offset @ w) * u + slip
    return [x, x - 2 * t * u] * (n // 2), [1.0, -1.0] * (n // 2)


def confirm_teaches(check, program, target):
    value, least = program.value_at(target), program.optimum.value
    check.cvxpy.at_most(value, least, CLEAR, "the objective at the target", scale=1)
    confirm_unique(check, program)


def printed_set_teaches(check, loss, lam, penalty, w, b, a, branch, offset, slip):
    X, y = printed_set(loss, lam, penalty, w, b, a, branch, offset, slip)
    confirm_teaches(check, program_for(loss, lam, penalty, b, X, y), joined(w, b))


def one_item_teaches(check, loss, lam, penalty, w, b, offset):
    confirm_teaches(check, program_for(loss, lam, penalty, b, [offset], [b]), joined(w, b))


def teaches_zero_weights(loss, lam, penalty, b, size):
    """Whether any set of this size teaches (0, b), for λA ≻ 0.

    If one does, so do its labels with every point at the origin: docs/mathematics.md, result 3.
    """
    X, target = np.zeros((size, len(penalty))), joined(np.zeros(len(penalty)), b)
    splits = [[1.0] * k + [-1.0] * (size - k) for k in range(size + 1)]
    labellings = [[b or 0.0] * size] if loss == "ridge" else splits
    programs = (program_for(loss, lam, penalty, b, X, y) for y in labellings)
    return any(is_only_minimiser(program, target) for program in programs)


def confirm_size(check, loss, lam, penalty, w, b, low, high):
    """low ≤ TD ≤ high. No sample of sets shows that none teaches; Theorem 1 does."""
    learner = vml.Learner(loss, intercept=b is not None, penalty=lam * penalty)
    if w.any() or np.linalg.matrix_rank(lam * penalty) < len(w):
        needed = linear.rank_bound(learner, w, b)
        check.true(needed <= high, f"TD ≤ {high}, but Theorem 1 asks for {needed}")
        return
    taught = [teaches_zero_weights(loss, lam, penalty, b, size) for size in range(high + 1)]
    check.cvxpy.equal(sum(taught[:low]), 0, 0, f"sizes below {low} that teach", scale=1)
    check.cvxpy.at_most(1, sum(taught), 0, f"some size up to {high} teaches", scale=1)


def size_is(formula):
    """The conclusion that TD lies in the range `formula(loss, Λ, b)`."""

    def conclusion(check, loss, lam, penalty, w, b):
        confirm_size(check, loss, lam, penalty, w, b, *formula(loss, lam * w @ penalty @ w, b))

    return conclusion


def between_the_papers_bounds(loss, strength, b):
    high = printed_size(loss, strength, b)
    return high if loss == "ridge" else math.ceil(strength / CARRY[loss]), high


def exact_size(loss, strength, b):
    if loss == "svm":
        return (printed_size(loss, strength, b),) * 2
    return (next(n for n in count(2) if linear.logistic_capacity(n) >= strength),) * 2


def zero_weights_size(loss, strength, b):
    return (0 if b is None else {"ridge": 1, "svm": 3, "logistic": 2}[loss],) * 2


def ratio_takes_its_sum(check, lam, penalty, w, positives, negatives):
    size, b = positives + negatives, math.log(positives / negatives)
    confirm_size(check, "logistic", lam, penalty, w, b, size, size)


def no_small_set_teaches(check, loss, lam, penalty, b):
    taught = sum(teaches_zero_weights(loss, lam, penalty, b, size) for size in range(5))
    check.cvxpy.equal(taught, 0, 0, "sizes up to 4 that teach", scale=1)


def confirm_carries(check, loss, strength, b, size):
    """Some split of so many items can have a minimiser with this Λ."""
    splits = [(size,)] if b is None else [(k, size - k) for k in range(1, size)]
    most = max((reference.largest_strength(loss, *split).value for split in splits), default=0.0)
    check.cvxpy.at_most(strength, most, CLEAR, f"Λ, against what {size} items carry", scale=1)


def lower_bound_is_tight(check, loss, lam, penalty, w, b):
    strength = lam * w @ penalty @ w
    size = math.ceil(strength / CARRY[loss])
    if loss == "ridge":
        confirm_size(check, loss, lam, penalty, w, b, size, size)
    else:
        confirm_carries(check, loss, strength, b, size)


def capacity_is_a_multiple(check, items):
    confirm_carries(check, "logistic", items * linear.TAU_MAX, 0.0, items)


def scaled_target_takes_few_items(check, loss, lam, penalty, w, b, share):
    size = 1 if b is None else 2
    confirm_carries(check, loss, share**2 * size * CARRY[loss], b, size)


def set_reaches_its_bound(check, loss, lam, penalty, b, X, y):
    """Theorems 2 and 3, for the set's own minimiser."""
    w = program_for(loss, lam, penalty, b, X, y).optimum.point[: len(penalty)]
    bound = lam * w @ penalty @ w / CARRY[loss]
    check.cvxpy.at_most(bound, len(X), 10 * CLEAR, "the bound", scale=1)


def too_few_items_leave_a_rival(check, loss, lam, penalty, X, y, w, b):
    """Theorem 1: below the bound, some other point is no worse than the target."""
    target, A = joined(w, b), padded(penalty, b)
    size = len(A) - np.linalg.matrix_rank(A) + np.any(A @ target) - 1
    if size < 0:
        return
    rows = np.column_stack([X, np.ones(len(X))])[:size, : len(A)]

    def objective(point):
        return LOSSES[loss](rows @ point, y[:size]).sum() + lam * point @ A @ point / 2

    unseen = null_space(np.vstack([rows, 0 * target]))
    moves = [
        -unseen @ unseen.T @ (lam * A @ target) / (1 + np.linalg.norm(lam * A)),
        *null_space(np.vstack([rows, lam * A])).T,
    ]
    rivals = [objective(target + v) for v in moves if np.linalg.norm(v) > 1e-9]
    check.at_most(min(rivals, default=np.inf), objective(target), 1e-9, "the best other point")


def the_nullity_is_too_few(check, lam, penalty, w, b):
    """Theorem 1's extra item: an exact fit along each unpenalised direction does not teach."""
    target, A = joined(w, b), padded(penalty, b)
    X = null_space(A).T
    teaches = is_only_minimiser(program_for("ridge", lam, A, None, X, X @ target), target)
    check.cvxpy.equal(teaches, False, 0, f"whether {len(X)} items teach", scale=1)
