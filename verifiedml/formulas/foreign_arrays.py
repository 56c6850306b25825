"""Arrays of numpy, PyTorch and JAX, read and made without importing the last two."""

import reprlib
import sys
from collections.abc import Callable, Iterable
from typing import Any, get_args

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.formulas.precision import DOUBLE, PRECISIONS, Precision
from verifiedml.numerics.arrays import Floats

# By the top module of an annotation: what makes such an array from numpy's.
_MAKERS: dict[str, Callable[[Any], Any]] = {
    "torch": lambda array: sys.modules["torch"].tensor(array),
    "jax": lambda array: sys.modules["jax"].numpy.asarray(array),
}


def read_array(value: Any, what: str) -> tuple[Floats, Precision]:
    """Its entries as doubles, and the precision that it had."""
    if isinstance(value, list | tuple) and value:
        parts = [read_array(part, what) for part in value]
        if len({array.shape for array, _ in parts}) > 1:
            raise InvalidInput(f"{what} has parts of different shapes")
        return np.array([array for array, _ in parts]), coarsest(each for _, each in parts)
    # `tolist` also reads a tensor that is on a GPU, needs a gradient or is of bfloat16.
    plain = value.tolist() if hasattr(value, "tolist") else value
    try:
        if plain is None or np.asarray(plain).dtype.kind not in "biufO":
            raise TypeError
        array = np.array(plain, float).reshape(getattr(value, "shape", np.shape(plain)))
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput(f"{what} must be real numbers, not {reprlib.repr(value)}") from None
    return array, PRECISIONS.get(str(getattr(value, "dtype", "")).removeprefix("torch."), DOUBLE)


def coarsest(precisions: Iterable[Precision]) -> Precision:
    return min(precisions, key=lambda each: each.bits, default=DOUBLE)


def is_from_jax(value: object) -> bool:
    """JAX computes in singles by default, whatever it is given."""
    if isinstance(value, list | tuple):
        return any(map(is_from_jax, value))
    return type(value).__module__.startswith("jax")


def maker_for(annotation: object) -> Callable[[Any], Any] | None:
    """What makes the array that a parameter asks for, unless that is numpy's or a number."""
    kinds = annotation, *get_args(annotation)[:1]  # as in `Tensor | None`
    modules = (str(getattr(kind, "__module__", "")).partition(".")[0] for kind in kinds)
    return next((_MAKERS[module] for module in modules if module in _MAKERS), None)
