"""`verifiedml certify`."""

from __future__ import annotations

import math
import sys
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifiedml.cli import data_options, outputs, typed
from verifiedml.cli import model_options as options
from verifiedml.errors import InvalidInput
from verifiedml.numerics.environment import ieee_defaults

if TYPE_CHECKING:
    from verifiedml.linear import Certificate
    from verifiedml.reporting import Verdict


@ieee_defaults()
def certify(
    data: Annotated[Path, typer.Argument(metavar="DATA", help=f"{data_options.FORMATS}.")],
    model: options.ModelFile = None,
    tolerance: Annotated[
        str, typer.Option(metavar="NUMBER", help="The distance to the optimum that is accepted.")
    ] = "1e-6",
    loss: options.Loss = None,
    lam: options.Lam = None,
    w: options.Weights = None,
    b: options.Intercept = None,
    penalty: options.Penalty = None,
    l1: options.L1 = None,
    bounds: options.Box = None,
    label: data_options.Label = None,
    weights: Annotated[
        str | None, typer.Option(help=f"The sample weights: {data_options.COLUMN}.")
    ] = None,
    positive: Annotated[str | None, typer.Option(help="The label that means +1.")] = None,
    classes: options.Classes = None,
    decimal: data_options.DecimalMark = None,
    header: data_options.Header = None,
    sheet: data_options.Sheet = None,
    first_index: Annotated[
        int | None,
        typer.Option(min=0, max=1, metavar="0|1", help="Where LIBSVM's indices start."),
    ] = None,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Prove how far a fitted model is from the optimum.

    Exits 1 unless the model is proven to lie within the tolerance.
    """
    from verifiedml import files, linear
    from verifiedml.cli.misreadings import refuse_if_misread

    outputs.protect([data, model], json, junit, markdown, html)
    limit = typed.number(tolerance, "--tolerance")
    if limit < 0:
        raise InvalidInput("--tolerance must not be negative")
    fitted = options.Model.of(
        model,
        loss=loss,
        lam=lam,
        w=w,
        b=b,
        penalty=penalty,
        l1=l1,
        bounds=bounds,
        positive=positive,
        classes=classes,
    )
    class_count, features = fitted.shape
    reading = files.DataOptions(
        features=features,
        is_classifier=fitted.learner.loss_function.is_classifier,
        names=fitted.features,
        label=label,
        weights=weights,
        positive=fitted.positive,
        classes=class_count,
        class_names=fitted.classes,
        decimal=decimal,
        header=None if header is None else typed.rows(header, "--header"),
        sheet=sheet,
        first_index=first_index,
    )
    found = files.read_data(data, reading)
    certificate = linear.certify(
        fitted.learner, found.X, found.y, fitted.w, fitted.b, found.weights
    )
    verdict, message = _verdict(certificate, limit, tolerance)
    if verdict == "refuted":
        refuse_if_misread(data, reading, found, fitted, certificate.distance[0])

    rows = len(found.y)
    weighted = "" if found.weights is None else " weighted"
    what_was_read = f"Read {rows}{weighted} rows of {features} features. {found.note}".rstrip()
    print(what_was_read)
    print(found.source)
    print(certificate)
    print(message)
    if json or junit or markdown or html:
        from verifiedml.reporting import ModelResult, Report

        result = ModelResult(
            id=str(data),
            verdict=verdict,
            statement=str(certificate),
            message=message,
            worst_ratio=_worst_ratio(certificate, limit, verdict),
            certificate=_facts(certificate),
        )
        report = Report((result,), seed=None, notes=(what_was_read, found.source))
        outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    raise typer.Exit(0 if verdict == "proved" else 1)


def _verdict(certificate: Certificate, limit: Fraction, shown: str) -> tuple[Verdict, str]:
    lower, upper = certificate.distance
    if upper <= limit:
        return "proved", f"PASS: the model is proven to be within {shown} of a minimiser."
    if lower > limit:
        return "refuted", f"FAIL: the model is proven not to be within {shown} of a minimiser."
    return "unsupported", f"UNDECIDED: the bounds do not show whether it is within {shown}."


def _worst_ratio(certificate: Certificate, limit: Fraction, verdict: Verdict) -> float:
    """The bound that decides the verdict, over the tolerance. 0 where that is no finite number."""
    lower, upper = certificate.distance
    if verdict == "unsupported" or not sys.float_info.min < limit < sys.float_info.max:
        return 0.0
    ratio = (upper if verdict == "proved" else lower) / float(limit)
    return ratio if math.isfinite(ratio) else 0.0


def _facts(certificate: Certificate) -> dict[str, Any]:
    """As plain data."""
    facts = asdict(certificate)
    del facts["kkt"]["multipliers"], facts["optimal_w"], facts["held_fixed"]
    for name in ("zero", "nonzero", "at_bound", "inside_bounds"):
        facts[name] = facts[name].tolist()
    return facts | {
        "relative_distance": certificate.relative_distance,
        "converged": certificate.converged,
    }
