"""A model as a JSON object."""

import json
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from pathlib import Path
from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.files.text import errors_naming, open_text

_OF_THE_OBJECTIVE = "loss", "lam", "intercept", "penalty", "l1", "bounds"
KEYS = (*_OF_THE_OBJECTIVE, "w", "b", "positive", "classes", "features")


def read_model(path: Path) -> dict[str, Any]:
    """The object's fields, with keys in lower case. Its numbers are ints and Decimals."""
    with errors_naming(path), open_text(path) as file:
        text = file.read()
        try:
            # The cache lets the zeros of a large penalty share one object.
            decimal = lru_cache(maxsize=64)(Decimal)
            fields = json.loads(text, object_pairs_hook=_without_repeats, parse_float=decimal)
        except InvalidOperation:
            raise InvalidInput("a number's exponent is too large") from None
        except RecursionError:
            raise InvalidInput("its lists are nested too deeply") from None
        except InvalidInput:
            raise
        except ValueError as error:
            raise InvalidInput(f"it is not JSON, as a model file must be: {error}") from None
        if not isinstance(fields, dict):
            raise InvalidInput(f"it must be a JSON object with keys from {', '.join(KEYS)}")
        # A key such as "C" or "scaler" would change the objective, so none is passed over.
        unknown = sorted(fields.keys() - set(KEYS))
        if unknown:
            raise InvalidInput(f"unknown key {unknown[0]!r}; the keys are {', '.join(KEYS)}")
        return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if name in fields:
            raise InvalidInput(f"the key {name!r} is given twice")
        fields[name] = value
    return fields
