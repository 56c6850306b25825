"""A regularised linear learner: which objective it minimises."""

import math
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses import LOSSES, LossName
from verifiedml.linear.losses.base import Loss
from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real, brief, nearest_float, rational, rationals


@dataclass(frozen=True, eq=False)
class Learner:
    """Minimises Σᵢ sᵢ·ℓ(xᵢᵀw + b, yᵢ) + (λ/2)·wᵀAw + Σⱼ l1ⱼ·|wⱼ|, with sample weights sᵢ.

    Args:
        loss: "ridge" for ½(z − y)², "svm" for max(1 − yz, 0), "logistic" for log(1 + e^(−yz)),
            "squared_hinge" for max(1 − yz, 0)², "poisson" for eᶻ − yz, "gamma" for z + y·e^(−z),
            "multinomial" for log Σₖ e^(zₖ) − z_y, with a row of w and a b for each class,
            or an object of `verifiedml.losses`.
        lam: λ ≥ 0. A float means its binary value, and a Fraction or Decimal itself.
        intercept: whether there is a b. It is never penalised or bounded.
        penalty: A ⪰ 0, as a matrix or its diagonal. The default is the identity.
        l1: one number for all weights, or one for each.
        bounds: (lower, upper), each None, a number or one for each weight; as the nearest doubles.
    """

    loss: LossName | Loss
    lam: Real = 1.0
    _: KW_ONLY
    intercept: bool = False
    penalty: Numbers = None
    l1: Numbers = 0
    bounds: tuple[Numbers, Numbers] | None = None

    @ieee_defaults()
    def __post_init__(self) -> None:
        if isinstance(self.loss, str):
            object.__setattr__(self, "loss", self.loss.replace("-", "_"))
        if not (
            isinstance(self.loss, Loss) or (isinstance(self.loss, str) and self.loss in LOSSES)
        ):
            raise InvalidInput(
                f"loss must be one of {', '.join(LOSSES)}, "
                f"or an object such as vml.losses.Quantile(0.9), not {self.loss!r}. "
                "The lasso is 'ridge' with lam=0 and an l1"
            )
        if not isinstance(self.intercept, bool | np.bool_):
            raise InvalidInput(f"intercept must be True or False, not {self.intercept!r}")
        if self.exact_lam < 0:
            raise InvalidInput(f"lam (λ) must not be negative, but is {brief(self.exact_lam)}")
        # These are checked, and no longer the caller's.
        if self.penalty is not None:
            object.__setattr__(self, "penalty", self.A.given)
        if self.separable is not None:
            object.__setattr__(self, "l1", deepcopy(self.l1))
            object.__setattr__(self, "bounds", deepcopy(self.bounds))

    @cached_property
    @ieee_defaults()
    def separable(self) -> SeparablePenalty | None:
        """The L1 penalty and the box, checked. None if there is neither."""
        is_default = isinstance(self.l1, int) and self.l1 == 0 and self.bounds is None
        return None if is_default else SeparablePenalty.of(self.l1, self.bounds)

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
        if self.exact_lam and not 0 < lam < math.inf:
            raise InvalidInput(f"lam (λ) = {brief(self.exact_lam)} is outside the range of doubles")
        return lam

    @property
    def loss_function(self) -> Loss:
        """ℓ."""
        return LOSSES[self.loss] if isinstance(self.loss, str) else self.loss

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
