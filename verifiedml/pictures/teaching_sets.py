"""Teaching sets in the plane, with the boundary that `solve` finds on each."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from verifiedml import linear, teaching
from verifiedml.numerics.arrays import Floats
from verifiedml.reporting.drawing import Mark, Panel, Point
from verifiedml.reporting.wording import counted

TITLE = "Teaching sets"
CAPTION = (
    "The target is w* = (1, −½), with b* = ½ if there is an intercept, at λ = 1. A few items make "
    "it the only optimum, and fewer may teach its boundary. Each model is fitted to its items."
)
CLAIMS: dict[str, tuple[str, linear.Learner]] = {
    "teaching/proposition-5": ("SVM", linear.Learner("svm", intercept=True)),
    "teaching/proposition-6": ("Logistic", linear.Learner("logistic", intercept=True)),
    "teaching/decision-boundary": (
        "Its boundary",
        linear.Learner("logistic", intercept=True),
    ),
    "teaching/proposition-2": ("SVM, no b", linear.Learner("svm")),
    "teaching/proposition-3": ("Logistic, no b", linear.Learner("logistic")),
}

_W, _B = (1, Fraction(-1, 2)), Fraction(1, 2)
_REACH = 2.5


def panels(claims: Sequence[str]) -> Iterator[Panel]:
    for claim in claims[:3]:
        title, learner = CLAIMS[claim]
        build = teaching.teach_boundary if claim.endswith("boundary") else teaching.construct
        data = build(learner, _W, _B if learner.intercept else None)
        best = linear.solve(learner, data.X, data.y)
        reach = max(_REACH, 1.4 * np.abs(data.points).max())
        marks = [Mark("main", _level(best.w, best.b, reach), "fitted boundary")]
        if learner.loss == "svm":
            low, high = (_level(best.w, best.b + side, reach) for side in (-1, 1))
            marks.insert(0, Mark("band", [*low, *high[::-1]], "margin"))
        for point, label, count in zip(data.points, data.labels, data.counts, strict=True):
            if label > 0:
                marks.append(Mark("positive", [point.tolist()], "label +1", [f"×{count}"]))
            else:
                marks.append(Mark("negative", [point.tolist()], "label −1", [f"×{count}"]))
        model = ", ".join(f"{entry:.3g}" for entry in (*best.w, best.b)).replace("-", "−")
        span = -reach, reach
        subtitle = f"(w, b) = ({model})"
        yield Panel(
            f"{title}: {counted(len(data), 'item')}", subtitle, span, span, marks, ("x₁", "x₂")
        )


def _level(w: Floats, b: float, reach: float) -> list[Point]:
    """Two points of the line xᵀw + b = 0, beyond either edge of the panel."""
    foot, along = -b * w / (w @ w), np.array([-w[1], w[0]]) / np.linalg.norm(w)
    return [(foot + side * 2 * reach * along).tolist() for side in (-1, 1)]
