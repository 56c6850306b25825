"""Hypothesis strategies that reach the places where theorems and implementations break."""

from verifiedml.testing.strategies.audits import audit_cases
from verifiedml.testing.strategies.classes import (
    class_counts,
    codeword_sets,
    labelled_predictions,
    probability_vectors,
    simplices,
)
from verifiedml.testing.strategies.learners import (
    definite_penalties,
    semidefinite_penalties,
    teaching_targets,
    training_sets,
)
from verifiedml.testing.strategies.numbers import (
    arrays,
    dimensions,
    magnitudes,
    nonzero_vectors,
    orthogonal_matrices,
    whole_arrays,
)

__all__ = [
    "arrays",
    "audit_cases",
    "class_counts",
    "codeword_sets",
    "definite_penalties",
    "dimensions",
    "labelled_predictions",
    "magnitudes",
    "nonzero_vectors",
    "orthogonal_matrices",
    "probability_vectors",
    "semidefinite_penalties",
    "simplices",
    "teaching_targets",
    "training_sets",
    "whole_arrays",
]
