"""cvxpy programs, written from the problem statements.

They share no formula with `linear` or `multiclass`, which they are there to check. A solve that
fails or ends inaccurate is retried, and then raises `Inconclusive`.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports

_HOMES = {
    ".program": ["Extent", "Optimum", "Program"],
    ".learners": ["largest_strength", "learner_program"],
    ".boosting": ["least_loss", "risk_program", "span_program"],
    ".geometry": ["best_gram_matrix", "largest_invisible_component"],
}

__all__ = [
    "Extent",
    "Optimum",
    "Program",
    "best_gram_matrix",
    "largest_invisible_component",
    "largest_strength",
    "learner_program",
    "least_loss",
    "risk_program",
    "span_program",
]

if TYPE_CHECKING:
    from verifiedml.reference.boosting import least_loss, risk_program, span_program
    from verifiedml.reference.geometry import best_gram_matrix, largest_invisible_component
    from verifiedml.reference.learners import largest_strength, learner_program
    from verifiedml.reference.program import Extent, Optimum, Program
else:
    __getattr__ = lazy_exports(__name__, _HOMES)  # cvxpy takes a second to import
