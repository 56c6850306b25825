"""A model from a JSON file, from options, or from both."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Context, Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifiedml.cli import typed
from verifiedml.errors import InvalidInput

if TYPE_CHECKING:
    from verifiedml.linear import Learner

ModelFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[MODEL]", help="JSON with loss, lam, w and perhaps b. Options override it."
    ),
]
Loss = Annotated[
    str | None,
    typer.Option("--loss", help="ridge, svm or logistic; for certify, also squared_hinge."),
]
Lam = Annotated[str | None, typer.Option("--lam", metavar="NUMBER", help="λ, such as 0.1 or 1/3.")]
Weights = Annotated[str | None, typer.Option("--w", metavar="VECTOR", help="Such as 2,-1.")]
Intercept = Annotated[
    str | None, typer.Option("--b", metavar="NUMBER", help="Without it there is no intercept.")
]
Penalty = Annotated[
    str | None,
    typer.Option("--penalty", metavar="MATRIX", help="A, such as '2,1;1,2', or its diagonal."),
]

_READERS = {"lam": typed.number, "w": typed.vector, "b": typed.number, "penalty": typed.matrix}
_DIGITS_OF_A_DOUBLE = Context(prec=15, traps=[])


@dataclass(frozen=True, eq=False)
class Model:
    """A learner and its coefficients, with the names that the file gives to its data."""

    learner: Learner
    w: list[Any]
    b: Any
    positive: str | None
    features: list[str] | None

    @classmethod
    def of(cls, path: Path | None, **options: str | None) -> Model:
        """A number means its exact value, unless it stands for a double in w, b or penalty."""
        from verifiedml.files import read_model
        from verifiedml.linear import Learner
        from verifiedml.numerics.arrays import first_row

        fields = read_model(path) if path else {}
        fields |= {name: text for name, text in options.items() if text is not None}
        for name in ("loss", "lam", "w"):
            if fields.get(name) is None:
                raise InvalidInput(f"give --{name}, or a model file with the key {name!r}")
        # w and b come from one fit, and about one double in 15 prints short by chance.
        is_fitted = any(_has_printed_double(fields.get(name)) for name in ("w", "b"))
        is_computed = _has_printed_double(fields.get("penalty"))
        are_doubles = {"lam": False, "w": is_fitted, "b": is_fitted, "penalty": is_computed}
        for name, read in _READERS.items():
            shown = name if options.get(name) is None else f"--{name}"
            value = fields.get(name)
            if isinstance(value, str):
                fields[name] = read(value, shown)
            else:
                fields[name] = _numbers(value, shown, are_doubles[name])

        w, b = first_row(fields["w"]), fields["b"]
        intercept = fields.get("intercept", b is not None)
        if intercept is True and b is None:
            raise InvalidInput("the model has an intercept, but no b")
        loss: Any = str(fields["loss"]).strip().lower()
        learner = Learner(loss, fields["lam"], intercept=intercept, penalty=fields["penalty"])
        w, positive = w if isinstance(w, list) else [w], fields.get("positive")
        features = _names(fields.get("features"), len(w))
        return cls(learner, w, b, None if positive is None else str(positive), features)


def _names(features: Any, count: int) -> list[str] | None:
    if features is None:
        return None
    names = [str(name).strip() for name in features] if isinstance(features, list) else []
    if not len(names) == len(set(names)) == count:
        raise InvalidInput(f"features must be a list of {count} different names, as w has {count}")
    return names


def _has_printed_double(value: Any, depth: int = 0) -> bool:
    """More than 15 digits is how a program writes a double, and the proof must be about that."""
    if isinstance(value, list) and depth < 2:
        return any(_has_printed_double(entry, depth + 1) for entry in value if entry)
    return isinstance(value, Decimal) and _DIGITS_OF_A_DOUBLE.plus(value) != value


def _numbers(value: Any, name: str, are_doubles: bool, depth: int = 0) -> Any:
    if isinstance(value, Decimal):
        # A double is far quicker to work with, and for 0.0 or 2.5 it is exact.
        return float(value) if are_doubles or not value or value == float(value) else value
    if isinstance(value, bool) or depth > 2:
        raise InvalidInput(f"{name} must hold numbers, in at most two levels of lists")
    if isinstance(value, list):
        return [_numbers(entry, name, are_doubles, depth + 1) for entry in value]
    return typed.number(value, name) if isinstance(value, str) else value
