"""Instances as plain JSON data, so that a witness outlives any version of Hypothesis.

Arrays are nested lists, {"empty": shape} is an array without entries, and {"fraction": "1/3"} is
exact. docs/reports.md describes the format.
"""

import json
import reprlib
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.testing.claims import Instance
from verifiedml.testing.integers import IntegerArray, IntegerList, exact_array, holds_integers


def encode(instance: Instance) -> str:
    """One line of JSON, which keeps every double exactly."""
    if not isinstance(instance, Mapping) or not all(isinstance(name, str) for name in instance):
        raise InvalidInput(
            "an instance must be a dictionary of arguments by name, as st.fixed_dictionaries "
            f"draws, not {reprlib.repr(instance)}"
        )
    return "{" + ",".join(map(_field, instance.items())) + "}"


def canonical(instance: Instance) -> str:
    """The same text in whichever order the arguments come. Hypothesis shuffles them."""
    if isinstance(instance, Mapping):  # anything else is for `encode` to refuse
        instance = {name: instance[name] for name in sorted(instance, key=str)}
    return encode(instance)


def decode(text: str) -> Instance:
    """The instance that `encode` wrote."""
    try:
        fields = json.loads(text, object_hook=_special)
        return {
            name: _array(v) if isinstance(v, list) else _nested(v) for name, v in fields.items()
        }
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InvalidInput(f"the instance is not a JSON object of plain data: {error}") from None


def _array(values: list[Any]) -> Any:
    array = np.array(values)
    # numpy would round [2⁶³ + 1, −1] to doubles.
    may_be_whole = array.dtype.kind in "iuO" or (array.dtype == float and (array >= 2**63).any())
    if may_be_whole and holds_integers(entries := np.array(values, object)):
        return exact_array(entries)
    return array.view(IntegerArray) if array.dtype == bool else array


def _nested(value: Any) -> Any:
    """The lists inside a dictionary stay lists, since they may be ragged."""
    if isinstance(value, dict):
        return {name: _nested(part) for name, part in value.items()}
    if not isinstance(value, list):
        return value
    parts = list(map(_nested, value))
    is_whole = parts and all(type(part) in (int, IntegerList) for part in parts)
    return IntegerList(parts) if is_whole else parts


def _field(field: tuple[str, object]) -> str:
    name, value = field
    try:
        if isinstance(value, list | tuple):
            _require_array(value)
        if isinstance(value, Mapping) and not all(isinstance(key, str) for key in value):
            raise TypeError("its keys are not strings")
        return f"{_to_json(name)}:{_to_json(value)}"
    except (TypeError, ValueError) as error:
        raise InvalidInput(
            f"{name} = {reprlib.repr(value)} is not plain data, which is finite numbers, strings, "
            f"None, Fractions and arrays of them: {error}"
        ) from None


def _require_array(values: list[Any] | tuple[Any, ...]) -> None:
    """A list reaches the property as an array, which must hold the same values."""
    try:
        is_text = np.array(values).dtype.kind == "U"
    except ValueError:
        raise ValueError("its rows differ in length") from None
    if is_text and not all(isinstance(value, str) for value in np.array(values, object).flat):
        raise ValueError("it mixes strings and numbers")


def _plain(value: object) -> object:
    if isinstance(value, Fraction):
        return {"fraction": str(value)}
    if isinstance(value, np.ndarray) and not value.size:
        return {"empty": value.shape}
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and value.dtype != float:
            raise TypeError(f"{value.dtype} would arrive as float64; convert it in the function")
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


_to_json = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":")).encode


def _special(fields: dict[str, Any]) -> object:
    if fields.keys() == {"fraction"}:
        return Fraction(*map(int, fields["fraction"].split("/")))
    if fields.keys() == {"empty"}:
        return np.reshape([], fields["empty"])
    return fields
