"""The unusual traits of an instance, on which a fault may depend."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Instance
from verifiedml.numerics.arrays import Integers

EARLIER_FIT = "an earlier fit"

_USUAL_ROWS, _USUAL_FEATURES = 250, 12
_WITHOUT: dict[str, dict[str, Any]] = {
    EARLIER_FIT: {"refit": False},
    "sparse input": {"sparse": False},
    "column-major input": {"column_major": False},
    "float32 input": {"float32": False},
    "weights": {"sample_weight": None},
}
_STORAGE = {"unsorted": "unsorted indices or stored zeros", "repeated": "entries stored in parts"}


def without_each_trait(case: Case) -> Iterator[tuple[str, Instance]]:
    """Each trait that the instance has, and the instance without it."""
    instance = case.instance
    for trait, change in _WITHOUT.items():
        if any(getattr(instance, name) is not value for name, value in change.items()):
            yield trait, replace(instance, **change)
    if storage := instance.storage:
        yield _STORAGE.get(storage, f"{storage} arrays"), replace(instance, storage=None)
    yield from _of_the_rows(case)
    yield from _of_the_columns(instance)


def _of_the_rows(case: Case) -> Iterator[tuple[str, Instance]]:
    instance, y = case.instance, case.instance.y
    shuffled = np.random.default_rng(0).permutation(len(y))
    if len(y) > 2 * _USUAL_ROWS and instance.X.shape[1] <= 2 * _USUAL_FEATURES:
        yield "many rows", instance.rows(np.sort(shuffled[:_USUAL_ROWS]))
    if len(y) > 10 and not ((np.diff(y) > 0).any() and (np.diff(y) < 0).any()):
        yield "rows sorted by label", instance.rows(shuffled)
    if len((distinct := instance.distinct_rows()).y) < len(y):
        yield "repeated rows", distinct
    if not (is_used := np.asarray(instance.X.any(axis=1))).all():
        yield "rows of zeros", instance.rows(is_used)
    if instance.sample_weight is not None and not instance.sample_weight.all():
        yield "weights of zero", instance.rows(instance.sample_weight > 0)
    if not case.contract.is_classifier and not 0.01 < (size := np.abs(y).mean() or 1.0) < 100:
        yield "labels of unusual size", replace(instance, y=y / size)


def _of_the_columns(instance: Instance) -> Iterator[tuple[str, Instance]]:
    X, (rows, features) = instance.X, instance.X.shape
    numbers = replace(instance, storage=None) if not instance.sparse else instance
    mean, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    if (is_far := instance.far_columns).any():
        yield "feature means far from 0", replace(numbers, X=X - mean * is_far)
    if spread.min() < 0.1 or spread.max() > 10:
        yield "features of unusual scale", replace(numbers, X=X / spread)
    if 1 < rows <= features:
        yield "no more rows than features", instance.columns(slice(rows // 2))
    elif 0 < len(independent := _independent_columns((X - mean) / spread)) < features:
        yield "constant or dependent columns", instance.columns(independent)
    elif features > 2 * _USUAL_FEATURES:
        yield "many features", instance.columns(slice(_USUAL_FEATURES))


def _independent_columns(standardised: Any) -> Integers:
    from scipy.linalg import qr

    triangle, order = qr(standardised, mode="r", pivoting=True)
    return np.sort(order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-8)])
