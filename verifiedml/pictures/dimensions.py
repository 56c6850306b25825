"""The teaching dimension against Λ, between the bounds of the paper."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from verifiedml import linear, teaching
from verifiedml.reporting.drawing import Mark, Panel, Point

TITLE = "TD against Λ"
CAPTION = (
    "The teaching dimension, TD, is the size of a smallest teaching set, and Λ = λ‖w*‖². The "
    "paper’s lower bounds are Theorems 2 and 3, and its upper bounds are the sets that it builds."
)

_SVM, _LOGISTIC = (linear.Learner(loss, intercept=True) for loss in ("svm", "logistic"))
_PLAIN_SVM, _PLAIN_LOGISTIC = linear.Learner("svm"), linear.Learner("logistic")
CLAIMS = {
    "teaching/corollary-5": _SVM,
    "teaching/exact-svm": _SVM,
    "teaching/theorem-3": _SVM,
    "erratum/three-point-svm": _SVM,
    "teaching/corollary-6": _LOGISTIC,
    "teaching/exact-logistic": _LOGISTIC,
    "teaching/corollary-2": _PLAIN_SVM,
    "teaching/theorem-2": _PLAIN_SVM,
    "teaching/corollary-3": _PLAIN_LOGISTIC,
}

_LARGEST_STRENGTH = {"svm": Fraction(6), "logistic": Fraction(8, 5)}
_RESOLUTION = Fraction(1, 1000)


def panels(claims: Sequence[str]) -> Iterator[Panel]:
    for learner in list(dict.fromkeys(CLAIMS[claim] for claim in claims))[:3]:
        bound = teaching.intercept_bound if learner.intercept else teaching.homogeneous_bound
        sizes = bound, _size_of_construction, teaching.teaching_dimension
        lower, upper, exact = (_staircase(size, learner) for size in sizes)
        marks = [
            Mark("band", [*lower, *upper[::-1]], "between the bounds"),
            Mark("faint", upper, "upper bound"),
            Mark("dashed", lower, "lower bound"),
            Mark("main", exact, "TD"),
        ]
        yield Panel(
            "SVM" if learner.loss == "svm" else "Logistic regression",
            "with an intercept" if learner.intercept else "without one, the bounds meet",
            (0, exact[-1][0]),
            (0, upper[-1][1] + 0.5),
            marks,
            ("Λ", "items"),
        )


def _size_of_construction(learner: linear.Learner, w: Sequence[int]) -> int:
    return len(teaching.construct(learner, w))


def _staircase(size: Callable[..., int], learner: linear.Learner) -> list[Point]:
    """With w* = 1, Λ is λ. The sizes never fall as it grows, so bisection finds every rise."""

    @cache
    def at(strength: Fraction) -> int:
        return size(replace(learner, lam=strength), [1])

    def rises(low: Fraction, high: Fraction) -> list[Point]:
        if at(low) == at(high):
            return []
        if high - low <= _RESOLUTION:
            return [(float(high), at(low)), (float(high), at(high))]
        middle = (low + high) / 2
        return rises(low, middle) + rises(middle, high)

    first, last = _RESOLUTION, _LARGEST_STRENGTH[str(learner.loss)]
    return [(float(first), at(first)), *rises(first, last), (float(last), at(last))]
