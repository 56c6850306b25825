"""Instances as plain JSON data, so that a witness outlives any version of Hypothesis.

Arrays are nested lists, {"empty": shape} is an array without entries, and {"fraction": "1/3"} is
exact. docs/reports.md describes the format.
"""

import json
from fractions import Fraction
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.testing.claims import Instance


def encode(instance: Instance) -> str:
    """One line of JSON, which keeps every double exactly."""
    return json.dumps(dict(instance), default=_plain, allow_nan=False, separators=(",", ":"))


def decode(text: str) -> Instance:
    """The instance that `encode` wrote."""
    try:
        fields = json.loads(text, object_hook=_special)
        return {name: np.array(v) if isinstance(v, list) else v for name, v in fields.items()}
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InvalidInput(f"the instance is not a JSON object of plain data: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, Fraction):
        return {"fraction": str(value)}
    if isinstance(value, np.ndarray) and not value.size:
        return {"empty": value.shape}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"an instance must be plain data, but it holds a {type(value).__name__}")


def _special(fields: dict[str, Any]) -> object:
    if fields.keys() == {"fraction"}:
        return Fraction(*map(int, fields["fraction"].split("/")))
    if fields.keys() == {"empty"}:
        return np.reshape([], fields["empty"])
    return fields
