"""`verifiedml teach`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from verifiedml.cli import model_options as options
from verifiedml.numerics.environment import ieee_defaults

if TYPE_CHECKING:
    from verifiedml.teaching import TeachingSet


@ieee_defaults()
def teach(
    model: options.ModelFile = None,
    loss: Annotated[str | None, typer.Option("--loss", help="ridge, svm or logistic.")] = None,
    lam: options.Lam = None,
    w: options.Weights = None,
    b: options.Intercept = None,
    penalty: options.Penalty = None,
    boundary: Annotated[
        bool, typer.Option("--boundary", help="Teach only the decision boundary.")
    ] = False,
    size_only: Annotated[
        bool, typer.Option("--size", help="Print the teaching dimension; build no set.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Default: standard output."),
    ] = None,
) -> None:
    """Write a smallest teaching set as CSV. Typed numbers are exact."""
    from verifiedml import teaching
    from verifiedml.reporting.files import OutputKind, write_atomically

    wanted = options.Model.of(model, loss=loss, lam=lam, w=w, b=b, penalty=penalty)
    learner, target = wanted.learner, (wanted.w, wanted.b)
    if size_only and not boundary:
        lines: Iterator[str] = iter([f"{Decimal(teaching.teaching_dimension(learner, *target))}\n"])
    else:
        data = (teaching.teach_boundary if boundary else teaching.teach)(learner, *target)
        lines = iter([f"{len(data)}\n"]) if size_only else _csv_lines(data)
        if boundary:
            print(f"The set teaches w = {data.w.tolist()}, b = {data.b}.", file=sys.stderr)
    if output and output != Path("-"):
        write_atomically(output, lines, OutputKind("teaching set", _is_own_output), [model])
    else:
        sys.stdout.writelines(lines)
        sys.stdout.flush()


def _csv_lines(data: TeachingSet) -> Iterator[str]:
    yield _header(len(data.w))
    for point, label, count in zip(data.points, data.labels, data.counts, strict=True):
        yield from repeat(_row([*point.tolist(), float(label)]), count)


def _header(features: int) -> str:
    return ",".join([*(f"x{j}" for j in range(1, features + 1)), "y"]) + "\n"


def _row(values: Iterable[float]) -> str:
    return ",".join(repr(value).removesuffix(".0") for value in values) + "\n"


def _is_own_output(file: TextIO) -> bool:
    """A size, or a set. Real data may have the same header, but a set repeats at most two rows."""
    first = file.readline()
    rows = [row for row, _ in islice(groupby(file), 3)]
    if first.endswith("\n") and first[:-1].isdecimal():
        return not rows
    try:
        is_ours = all(row == _row(map(float, row.split(","))) for row in rows)
    except ValueError:
        return False
    return is_ours and len(rows) <= 2 and first == _header(first.count(","))
