"""Regularised linear learners: their optimality conditions and their teaching sets."""

from verifiedml.linear.bounds import homogeneous_bound, intercept_bound, rank_bound
from verifiedml.linear.capacity import logistic_capacity
from verifiedml.linear.certificate import Certificate
from verifiedml.linear.constructions import TeachingSet, construct
from verifiedml.linear.dimension import teaching_dimension
from verifiedml.linear.kkt import KKTResiduals, kkt_residuals
from verifiedml.linear.learner import Learner
from verifiedml.linear.oracle import Solution, certify, solve
from verifiedml.linear.planting import PlantedSet, plant
from verifiedml.linear.problem import objective
from verifiedml.linear.tau_function import TAU_MAX, tau, tau_inverse
from verifiedml.linear.teaching import boundary_scale, teach, teach_boundary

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
