"""Teaching sets for ridge regression, the SVM and logistic regression. Other losses are refused."""

from verifiedml.teaching.bounds import homogeneous_bound, intercept_bound, rank_bound
from verifiedml.teaching.capacity import logistic_capacity
from verifiedml.teaching.constructions import TeachingSet, construct
from verifiedml.teaching.dimension import teaching_dimension
from verifiedml.teaching.planting import PlantedSet, plant
from verifiedml.teaching.smallest_sets import boundary_scale, teach, teach_boundary
from verifiedml.teaching.tau_function import TAU_MAX, tau, tau_inverse

__all__ = [
    "TAU_MAX",
    "PlantedSet",
    "TeachingSet",
    "boundary_scale",
    "construct",
    "homogeneous_bound",
    "intercept_bound",
    "logistic_capacity",
    "plant",
    "rank_bound",
    "tau",
    "tau_inverse",
    "teach",
    "teach_boundary",
    "teaching_dimension",
]
