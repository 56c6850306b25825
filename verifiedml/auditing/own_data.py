"""The user's own data, as one more family."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.drawing import Family, emptying_l1
from verifiedml.auditing.instances import Instance
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.linear import Learner
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import dense, is_sparse

MAX_ENTRIES = 50_000_000

_STRENGTHS = 5
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, however many there are


@dataclass(frozen=True, eq=False)
class OwnData(Family):
    """One data set, at the parameter 1 and at strengths that suit its scale."""

    standard: Instance = field(kw_only=True)

    @classmethod
    def of(cls, data: Any, contract: Contract) -> OwnData:
        """From `(X, y)` or `(X, y, sample_weight)`. A classifier's labels may be any values."""
        if not (isinstance(data, tuple | list) and len(data) in (2, 3)):
            raise InvalidInput("data must be (X, y) or (X, y, sample_weight)")
        X, y, weights = (*data, None)[:3]
        if math.prod(getattr(X, "shape", ())) > MAX_ENTRIES:
            raise TooLarge(
                f"X may have {MAX_ENTRIES:,} entries, counting zeros; take fewer rows or features"
            )
        if weights is not None and not contract.weights:
            raise InvalidInput("the data has weights, but the solver is not declared to take them")
        classes = 0
        if contract.is_classifier:
            y, classes = _class_labels(y, contract)
        loss = "multinomial" if classes else contract.loss
        checked = Problem.of(Learner(loss, intercept=contract.intercept), X, y, weights)
        standard = Instance(
            np.asarray(dense(checked.X)),
            checked.y,
            1.0,
            None if weights is None else checked.weights,
            sparse=is_sparse(X) and contract.sparse,
            float32=getattr(X, "dtype", None) == np.float32 and contract.float32,
        )
        rows, features = standard.X.shape
        return cls(
            "data",
            f"your data, {rows:,} × {features:,}",
            classes=classes,
            standard=standard,
        )

    def missing_from(self, contract: Contract) -> list[str]:
        return []

    def count(self, instances: int, contract: Contract) -> int:
        return max(instances, _STRENGTHS) if contract.penalty_factor else 1

    def case(self, contract: Contract, seed: int, index: int, tolerance: float) -> Case | None:
        contract, standard = (
            contract.on_several_classes if self.classes else contract,
            self.standard,
        )
        weakness = (np.random.default_rng(seed).random() + index * _GOLDEN) % 1
        if contract.l1_ratio:
            lam = emptying_l1(contract, standard) / contract.l1_ratio * 0.8 * 0.005**weakness
        else:
            variances = standard.X.var(axis=0)
            total = contract.row_weights(contract.translated(standard)).sum()
            lam = total * np.median(variances[variances > 0] if variances.any() else 1.0)
            lam *= 1e-4**weakness
        instance = contract.translated(replace(standard, lam=float(lam) or 1.0))
        if index == 0 and contract.penalty_factor:
            instance = replace(instance, lam=1.0)
        return Case.of(contract, instance.representable(), tolerance)


def _class_labels(y: Any, contract: Contract) -> tuple[Any, int]:
    """±1 and 0 for two classes; for more, their numbers in sorted order, and their count."""
    try:
        labels, numbers = np.unique(np.asarray(y), return_inverse=True)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"the labels cannot be sorted into classes: {error}") from None
    if any(label != label for label in labels):
        raise InvalidInput("a label is missing")
    if len(labels) == 2 and contract.loss != "multinomial":
        is_reversed = contract.labels == tuple(labels[::-1])
        return np.where(numbers == is_reversed, -1.0, 1.0), 0
    if len(labels) > 2 and (contract.multinomial or contract.loss == "multinomial"):
        return numbers, len(labels)
    needed = "three or more" if contract.loss == "multinomial" else "two"
    raise InvalidInput(f"the data has {len(labels)} classes, but this solver is for {needed}")
