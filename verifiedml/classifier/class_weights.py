"""Class weights as a shift of the scores.

Weighting class k by wₖ moves the minimiser of the risk by log wₖ in that score, and no more. The
shift is made after the fit, since boosting would undo weights on the rows as it fits them.
"""

from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.numerics.arrays import Floats, finite_floats


def class_offsets(class_weight: object, classes: list[Any], training: TrainingSet) -> Floats:
    """log wₖ, less that of the largest. A weight of 0 gives a finite offset, far below the rest."""
    if class_weight is None:
        return np.zeros(len(classes))
    if isinstance(class_weight, dict):
        weights = _listed(class_weight, classes)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(training.labels, training.weights, len(classes))
        weights = totals[totals > 0].min() / np.where(totals > 0, totals, np.inf)
    else:
        raise InvalidInput(f'class_weight must be a dict, "balanced" or None, not {class_weight!r}')
    return np.asarray(np.log(np.maximum(weights / weights.max(), np.finfo(float).tiny)))


def _listed(class_weight: dict[Any, Any], classes: list[Any]) -> Floats:
    unknown = [label for label in class_weight if label not in classes]
    # A fold may lack a class, so such a key is only taken for a slip if some class has no key.
    if unknown and not all(label in class_weight for label in classes):
        raise InvalidInput(f"class_weight has the class {unknown[0]!r}, which y lacks")
    weights = finite_floats([class_weight.get(label, 1) for label in classes], "class_weight", 1)
    if weights.min() < 0 or not weights.any():
        raise InvalidInput("class_weight must not be negative, or zero for every class")
    return weights
