"""A regularised linear learner: which objective it minimises."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses import LOSSES, LossName
from verifiedml.linear.losses.base import Loss
from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real, brief, nearest_float, rational, rationals


@dataclass(frozen=True, eq=False)
class Learner:
    """Minimises Σᵢ sᵢ·ℓ(xᵢᵀw + b, yᵢ) + (λ/2)·wᵀAw, where sᵢ are the sample weights.

    Args:
        loss: "ridge" for ½(z − y)², "svm" for max(1 − yz, 0), "logistic" for log(1 + e^(−yz)),
            or "squared_hinge" for max(1 − yz, 0)².
        lam: λ > 0. A float means its binary value, and a Fraction or Decimal itself.
        intercept: whether there is a b. It is never penalised.
        penalty: A ⪰ 0, as a matrix or its diagonal. The default is the identity.
    """

    loss: LossName
    lam: Real = 1.0
    _: KW_ONLY
    intercept: bool = False
    penalty: Numbers = None

    @ieee_defaults()
    def __post_init__(self) -> None:
        if not isinstance(self.loss, str) or self.loss not in LOSSES:
            raise InvalidInput(f"loss must be one of {', '.join(LOSSES)}, not {self.loss!r}")
        if not isinstance(self.intercept, bool | np.bool_):
            raise InvalidInput(f"intercept must be True or False, not {self.intercept!r}")
        if self.exact_lam <= 0:
            raise InvalidInput(f"lam (λ) must be positive, not {brief(self.exact_lam)}")
        if self.penalty is not None:
            object.__setattr__(self, "penalty", self.A.given)  # checked, and no longer the caller's

    @cached_property
    @ieee_defaults()
    def A(self) -> PenaltyMatrix:
        """The penalty matrix, checked."""
        return PenaltyMatrix(self.penalty)

    @cached_property
    @ieee_defaults()
    def exact_lam(self) -> fmpq:
        """λ as an exact rational."""
        return rational(self.lam, "lam (λ)")

    @cached_property
    @ieee_defaults()
    def float_lam(self) -> float:
        """λ as the nearest double."""
        lam = nearest_float(self.exact_lam)
        if not 0 < lam < math.inf:
            raise InvalidInput(f"lam (λ) = {brief(self.exact_lam)} is outside the range of doubles")
        return lam

    @property
    def loss_function(self) -> Loss:
        """ℓ."""
        return LOSSES[self.loss]

    def exact_intercept(self, b: Real | None) -> fmpq:
        """The b of a model for this learner. None means 0."""
        values = rationals(0 if b is None else b, "b").ravel()
        if len(values) != 1:
            raise InvalidInput(f"b must be one number, but has {len(values)}")
        exact: fmpq = values[0]
        if exact != 0 and not self.intercept:
            raise InvalidInput(
                f"b is {brief(exact)}, but the learner has no intercept; set intercept=True"
            )
        return exact

    def __getstate__(self) -> dict[str, object]:
        # The cached values hold flint's numbers, and are cheap to compute again.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def require_learner(learner: object) -> None:
    """Refuse anything else in a learner's place."""
    if not isinstance(learner, Learner):
        raise InvalidInput(f"learner must be a Learner, not a {type(learner).__name__}")
