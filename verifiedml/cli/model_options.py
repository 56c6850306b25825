"""A model from a JSON file, from options, or from both."""

from __future__ import annotations

import re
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
LOSSES = (
    "ridge, svm, logistic, squared_hinge, multinomial, poisson, gamma, tweedie:P, huber:DELTA, "
    "quantile:Q or epsilon_insensitive:EPSILON"
)
Loss = Annotated[str | None, typer.Option("--loss", help=f"{LOSSES}.")]
Lam = Annotated[str | None, typer.Option("--lam", metavar="NUMBER", help="λ, such as 0.1 or 1/3.")]
Weights = Annotated[
    str | None,
    typer.Option(
        "--w", metavar="VECTOR", help="Such as 2,-1; for multinomial, rows such as '2,-1;0,1'."
    ),
]
Intercept = Annotated[
    str | None,
    typer.Option(
        "--b",
        metavar="NUMBER",
        help="Without it there is no intercept. For multinomial, one for each class.",
    ),
]
Penalty = Annotated[
    str | None,
    typer.Option("--penalty", metavar="MATRIX", help="A, such as '2,1;1,2', or its diagonal."),
]
L1 = Annotated[
    str | None,
    typer.Option("--l1", metavar="NUMBER", help="The L1 penalty, or one for each weight."),
]
Box = Annotated[
    str | None,
    typer.Option("--bounds", metavar="LOW,HIGH", help="Such as 0,inf, or by weight: '0,-1;1,inf'."),
]
Classes = Annotated[
    str | None,
    typer.Option("--classes", metavar="LABELS", help="In the order of w's rows. Default: sorted."),
]

_DIGITS_OF_A_DOUBLE = Context(prec=15, traps=[])


@dataclass(frozen=True, eq=False)
class Model:
    """A learner and its coefficients, with the names that the file gives to its data."""

    learner: Learner
    w: list[Any]
    b: Any
    positive: str | None
    features: list[str] | None
    classes: list[str] | None

    @property
    def shape(self) -> tuple[int | None, int]:
        """The numbers of classes, for the multinomial loss, and of features."""
        if self.learner.loss == "multinomial":
            return len(self.w), len(self.w[0])
        return None, len(self.w)

    @classmethod
    def of(cls, path: Path | None, **options: str | None) -> Model:
        """A number means its exact value, unless it stands for a double in w, b or penalty."""
        from verifiedml.files import read_model
        from verifiedml.linear import Learner

        fields = read_model(path) if path else {}
        fields |= {name: text for name, text in options.items() if text is not None}
        for name in ("loss", "lam", "w"):
            if fields.get(name) is None:
                raise InvalidInput(f"give --{name}, or a model file with the key {name!r}")
        loss = loss_of(str(fields["loss"]))
        by_class = loss == "multinomial"
        readers = {
            "lam": typed.number,
            "w": typed.matrix,
            "b": typed.vector if by_class else typed.number,
            "penalty": typed.matrix,
            "l1": _one_or_each,
            "bounds": typed.bounds,
        }
        # w and b come from one fit, and about one double in 15 prints short by chance.
        is_fitted = any(_has_printed_double(fields.get(name)) for name in ("w", "b"))
        is_computed = _has_printed_double(fields.get("penalty"))
        are_doubles = {"w": is_fitted, "b": is_fitted, "penalty": is_computed}
        for name, read in readers.items():
            shown = name if options.get(name) is None else f"--{name}"
            value = fields.get(name)
            if isinstance(value, str):
                fields[name] = read(value, shown)
            else:
                entry = typed.limit if name == "bounds" else typed.number
                fields[name] = _numbers(value, shown, are_doubles.get(name, False), entry)

        w, b = _weights(fields["w"], by_class), fields["b"]
        intercept = fields.get("intercept", b is not None)
        if intercept is True and b is None:
            raise InvalidInput("the model has an intercept, but no b")
        learner = Learner(
            loss,
            fields["lam"],
            intercept=intercept,
            penalty=fields["penalty"],
            l1=0 if fields["l1"] is None else fields["l1"],
            bounds=fields["bounds"],
        )
        positive, classes = fields.get("positive"), fields.get("classes")
        if (positive if by_class else classes) is not None:
            raise InvalidInput(
                "classes goes with the multinomial loss, and positive with the others"
            )
        return cls(
            learner,
            w,
            b,
            None if positive is None else str(positive),
            _names(fields.get("features"), "features", len(w[0] if by_class else w)),
            _names(classes.split(",") if isinstance(classes, str) else classes, "classes", len(w)),
        )


def loss_of(text: str) -> Any:
    """A name, with its parameter as in quantile:0.9, quantile=0.9 or Quantile(0.9)."""
    from verifiedml.linear import losses

    families = losses.WITH_A_PARAMETER
    word, *parameter = re.split(r"[:=(]", text.strip().lower().removesuffix(")"), maxsplit=1)
    names = {name.replace("_", ""): name for name in (*losses.LOSSES, *families)}
    name = names.get(re.sub(r"[-_\s]", "", word))
    if name in losses.LOSSES and not parameter:
        return name
    if name in families and parameter:
        return families[name](typed.number(parameter[0], f"the parameter of {name}"))
    raise InvalidInput(
        f"loss must be one of {', '.join(losses.LOSSES)}, or one of {', '.join(families)} with "
        f"its parameter, as in quantile:0.9; not {text!r:.60}. "
        "The lasso is ridge with an L1 term"
    )


def _one_or_each(text: str, name: str) -> Any:
    values = typed.vector(text, name)
    return values if len(values) > 1 else values[0]


def _weights(w: Any, by_class: bool) -> list[Any]:
    """A vector, or for the multinomial loss a row for each class."""
    from verifiedml.numerics.arrays import first_row

    w = first_row(w)
    w = w if isinstance(w, list) else [w]
    lengths = {len(row) if isinstance(row, list) else None for row in w}
    if not by_class and lengths - {None}:
        raise InvalidInput("w has several rows, which only the multinomial loss takes")
    if by_class and (len(lengths) != 1 or None in lengths):
        raise InvalidInput("multinomial needs a row of w for each class, all of one length")
    return list(w)


def _names(given: Any, key: str, count: int) -> list[str] | None:
    if given is None:
        return None
    names = [str(name).strip() for name in given] if isinstance(given, list) else []
    if not len(names) == len(set(names)) == count:
        raise InvalidInput(f"{key} must be a list of {count} different names, as w has {count}")
    return names


def _has_printed_double(value: Any, depth: int = 0) -> bool:
    """More than 15 digits is how a program writes a double, and the proof must be about that."""
    if isinstance(value, list) and depth < 2:
        return any(_has_printed_double(entry, depth + 1) for entry in value if entry)
    return isinstance(value, Decimal) and _DIGITS_OF_A_DOUBLE.plus(value) != value


def _numbers(
    value: Any, name: str, are_doubles: bool, read: typed.EntryReader, depth: int = 0
) -> Any:
    if isinstance(value, Decimal):
        # A double is far quicker to work with, and for 0.0 or 2.5 it is exact.
        return float(value) if are_doubles or not value or value == float(value) else value
    if isinstance(value, bool) or depth > 2:
        raise InvalidInput(f"{name} must hold numbers, in at most two levels of lists")
    if isinstance(value, list):
        return [_numbers(entry, name, are_doubles, read, depth + 1) for entry in value]
    return read(value, name) if isinstance(value, str) else value
