"""The losses ℓ(z, y) of a score z = xᵀw + b. `base.py` says what the file of each must offer."""

from typing import Literal, TypeAlias

from verifiedml.linear.losses.base import Loss
from verifiedml.linear.losses.hinge import Hinge
from verifiedml.linear.losses.logistic import Logistic
from verifiedml.linear.losses.squared import Squared
from verifiedml.linear.losses.squared_hinge import SquaredHinge

LossName: TypeAlias = Literal["ridge", "svm", "logistic", "squared_hinge"]

LOSSES: dict[str, Loss] = {
    "ridge": Squared(),
    "svm": Hinge(),
    "logistic": Logistic(),
    "squared_hinge": SquaredHinge(),
}
