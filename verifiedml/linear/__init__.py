"""Regularised linear learners: their objectives, solvers and certificates.

The names of `verifiedml.teaching` can be had here too. They load on first use.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports
from verifiedml.linear import losses
from verifiedml.linear.certificate import Certificate
from verifiedml.linear.kkt import KKTResiduals, kkt_residuals
from verifiedml.linear.learner import Learner
from verifiedml.linear.oracle import Solution, certify, solve
from verifiedml.linear.problem import objective

__all__ = [
    "TAU_MAX",
    "Certificate",
    "KKTResiduals",
    "Learner",
    "PlantedSet",
    "Solution",
    "TeachingSet",
    "boundary_scale",
    "certify",
    "construct",
    "homogeneous_bound",
    "intercept_bound",
    "kkt_residuals",
    "logistic_capacity",
    "losses",
    "objective",
    "plant",
    "rank_bound",
    "solve",
    "tau",
    "tau_inverse",
    "teach",
    "teach_boundary",
    "teaching_dimension",
]

if TYPE_CHECKING:
    from verifiedml.teaching import (
        TAU_MAX,
        PlantedSet,
        TeachingSet,
        boundary_scale,
        construct,
        homogeneous_bound,
        intercept_bound,
        logistic_capacity,
        plant,
        rank_bound,
        tau,
        tau_inverse,
        teach,
        teach_boundary,
        teaching_dimension,
    )
else:
    __getattr__ = lazy_exports(__name__, {"verifiedml.teaching": __all__})
