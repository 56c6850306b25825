"""Multiclass boosting, after Saberian and Vasconcelos. Equation numbers are theirs."""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports
from verifiedml.multiclass.boosting import Ensemble, Round, WeakLearner, boost, boosting_rounds
from verifiedml.multiclass.codewords import (
    distance_bound,
    invisible_directions,
    min_squared_distance,
    simplex_codewords,
)
from verifiedml.multiclass.margins import (
    cd_weights,
    class_probabilities,
    gd_weights,
    log_margin_loss,
    margin,
    margin_loss,
    predict,
)
from verifiedml.multiclass.risk import (
    bayes_predictor,
    conditional_risk,
    risk_gradient,
    risk_hessian,
)
from verifiedml.multiclass.steps import line_search
from verifiedml.multiclass.stumps import Stump, StumpSearch

__all__ = [
    "Ensemble",
    "Round",
    "Stump",
    "StumpSearch",
    "WeakLearner",
    "bayes_predictor",
    "boost",
    "boosting_rounds",
    "cd_weights",
    "class_probabilities",
    "conditional_risk",
    "distance_bound",
    "gd_weights",
    "invisible_directions",
    "line_search",
    "log_margin_loss",
    "margin",
    "margin_loss",
    "min_squared_distance",
    "predict",
    "risk_gradient",
    "risk_hessian",
    "simplex_codewords",
    "tree_rounds",
]

if TYPE_CHECKING:
    from verifiedml.multiclass.trees.rounds import tree_rounds
else:
    # The trees import numba, which is slow.
    __getattr__ = lazy_exports(__name__, {".trees.rounds": ["tree_rounds"]})
