"""The losses ℓ(z, y) of a score z = xᵀw + b. `base.py` says what the file of each must offer.

One with a parameter is given to `Learner` as an object, such as `Quantile(0.9)`.
"""

from typing import Any, Literal, TypeAlias

from verifiedml.linear.losses.base import Loss
from verifiedml.linear.losses.epsilon_insensitive import EpsilonInsensitive
from verifiedml.linear.losses.hinge import Hinge
from verifiedml.linear.losses.huber import Huber
from verifiedml.linear.losses.logistic import Logistic
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.losses.quantile import Quantile
from verifiedml.linear.losses.squared import Squared
from verifiedml.linear.losses.squared_hinge import SquaredHinge
from verifiedml.linear.losses.tweedie import Tweedie

__all__ = ["LOSSES", "EpsilonInsensitive", "Huber", "Loss", "LossName", "Quantile", "Tweedie"]

LossName: TypeAlias = Literal[
    "ridge", "svm", "logistic", "squared_hinge", "poisson", "gamma", "multinomial"
]

LOSSES: dict[str, Loss] = {
    "ridge": Squared(),
    "svm": Hinge(),
    "logistic": Logistic(),
    "squared_hinge": SquaredHinge(),
    "poisson": Tweedie(1),
    "gamma": Tweedie(2),
    "multinomial": Multinomial(),
}
# Each of these is a dataclass with one field.
WITH_A_PARAMETER: dict[str, Any] = {
    "tweedie": Tweedie,
    "huber": Huber,
    "quantile": Quantile,
    "epsilon_insensitive": EpsilonInsensitive,
}
