"""A model from a JSON file, from options, or from both."""

from __future__ import annotations

from dataclasses import dataclass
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
Loss = Annotated[str | None, typer.Option("--loss", help="ridge, svm or logistic.")]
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
        """Text, typed as an option or given as a JSON string, means its exact value."""
        from verifiedml.files import read_model
        from verifiedml.linear import Learner
        from verifiedml.numerics.arrays import first_row

        fields = read_model(path) if path else {}
        fields |= {name: text for name, text in options.items() if text is not None}
        for name in ("loss", "lam", "w"):
            if fields.get(name) is None:
                raise InvalidInput(f"give --{name}, or a model file with the key {name!r}")
        for name, read in _READERS.items():
            shown = name if options.get(name) is None else f"--{name}"
            value = fields.get(name)
            fields[name] = read(value, shown) if isinstance(value, str) else _exact(value, shown)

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


def _exact(value: Any, name: str, depth: int = 0) -> Any:
    if isinstance(value, bool) or depth > 2:
        raise InvalidInput(f"{name} must hold numbers, in at most two levels of lists")
    if isinstance(value, list):
        return [_exact(entry, name, depth + 1) for entry in value]
    return typed.number(value, name) if isinstance(value, str) else value
