"""The JSON lines that a program reads and writes. docs/audit.md describes them."""

import contextlib
import json
from typing import Any

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Reply
from verifiedml.errors import InvalidInput

FORMAT = 1
ANSWER_KEYS = {"w", "b", "id", "converged", "refused", "error"}

_OBJECTIVE = "loss", "loss_parameter", "intercept", "l1_ratio", "bounds", "class_weight"


def request(id: str, case: Case) -> dict[str, Any]:
    """What a program needs for one fit."""
    fields = case.instance.plain()
    for name in ("refit", "storage"):  # a program chooses its own dtypes and layouts
        fields.pop(name, None)
    declared = case.contract.plain()
    objective = {name: declared[name] for name in _OBJECTIVE}
    return {"format": FORMAT, "id": id} | objective | fields


def line(fields: dict[str, Any]) -> str:
    """One line, which keeps every double exactly."""
    return json.dumps(fields, separators=(",", ":"), allow_nan=False) + "\n"


def parsed(text: str) -> dict[str, Any] | None:
    """The object on a line. Anything but an answer is a log line: None."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        fields = normalised(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{text.strip():.80} is not JSON: {error}") from None
    return fields if fields.keys() & ANSWER_KEYS else None


def normalised(fields: dict[str, Any]) -> dict[str, Any]:
    """An answer with its keys in lower case, and without the brackets that R puts on one value."""
    return {
        name.lower(): value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in fields.items()
    }


def reply(fields: dict[str, Any], case: Case) -> Reply:
    """What a program's answer says."""
    if isinstance(fields.get("error"), str | dict) and fields["error"]:
        return Reply("crashed", f"it reported an error: {fields['error']!s:.300}", raised=True)
    if fields.get("refused"):
        return Reply("refused", f"{fields['refused']!s:.300}")
    doubt = "it said that it did not converge" if fields.get("converged") in (False, 0) else None
    if doubt and fields.get("w") is None:
        return Reply("unconverged", doubt)
    for name in ("w", "b")[: 1 + case.contract.intercept]:
        if fields.get(name) is None:
            return Reply("crashed", f"its answer has no {name}")
    return Reply.of(_unquoted(fields["w"]), _unquoted(fields.get("b")), case.task.shape, doubt)


def _unquoted(value: Any) -> Any:
    """Some writers quote their numbers. Anything else is left for the reply to refuse."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        return None if value is None else np.asarray(value, dtype=float)
    return value
