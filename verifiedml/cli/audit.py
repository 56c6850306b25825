"""`verifiedml audit`."""

from __future__ import annotations

import ast
import contextlib
import copy
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifiedml.cli import data_options, model_options, outputs, typed
from verifiedml.cli.interruption import Interruption
from verifiedml.errors import InvalidInput

if TYPE_CHECKING:
    from verifiedml.auditing.contract import Contract
    from verifiedml.reporting import Report

REPRODUCERS = Path(".verifiedml/reproducers")


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def audit(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[MODULE:NAME]", help="A function, an estimator or its class."),
    ] = None,
    command: Annotated[
        str | None, _option("Audit a program that speaks JSON lines.", metavar="PROGRAM")
    ] = None,
    export: Annotated[
        Path | None, _option("Write the instances and their answers; audit nothing.", metavar="DIR")
    ] = None,
    results: Annotated[
        tuple[Path, Path] | None,
        _option("Judge a file of results for exported instances.", metavar="DIR FILE"),
    ] = None,
    list_only: Annotated[bool, _option("List the families; audit nothing.", "--list")] = False,
    settings: Annotated[
        list[str] | None, _option("An estimator's setting.", "--set", metavar="NAME=VALUE")
    ] = None,
    as_given: Annotated[
        bool, _option("Keep an estimator's tol and max_iter.", "--as-given")
    ] = False,
    data: Annotated[
        Path | None, _option(f"Your own data too: {data_options.FORMATS}.", metavar="FILE")
    ] = None,
    label: data_options.Label = None,
    decimal: data_options.DecimalMark = None,
    header: data_options.Header = None,
    sheet: data_options.Sheet = None,
    loss: Annotated[str | None, _option(f"{model_options.LOSSES}.")] = None,
    l1_ratio: Annotated[
        str | None, _option("The L1 share of its penalty. Default: 0.", metavar="NUMBER")
    ] = None,
    bounds: Annotated[
        str | None, _option("Those of every weight, such as 0,inf.", metavar="LOW,HIGH")
    ] = None,
    class_weight: Annotated[
        str | None, _option("balanced, balanced-rows, or such as 0:1,1:5.", metavar="RULE")
    ] = None,
    multinomial: Annotated[
        bool | None, _option("Whether it also fits three or more classes, by that loss.")
    ] = None,
    intercept: Annotated[bool | None, _option("Whether it fits b. Default: it does.")] = None,
    mean_loss: Annotated[
        bool, _option("It divides the loss by the total weight.", "--mean-loss")
    ] = False,
    mean_over_rows: Annotated[
        bool, _option("It divides the loss by the number of rows.", "--mean-over-rows")
    ] = False,
    takes_c: Annotated[bool, _option("Its parameter is C = 1/λ.", "--takes-c")] = False,
    penalty_factor: Annotated[
        str | None,
        _option("The k of its penalty k·λ‖w‖². Default: 1/2; 0 for none.", metavar="NUMBER"),
    ] = None,
    penalised_intercept: Annotated[
        bool, _option("It penalises b like a coefficient.", "--penalised-intercept")
    ] = False,
    labels: Annotated[
        str | None, _option("Its negative and positive label, such as 0,1.", metavar="PAIR")
    ] = None,
    weights: Annotated[bool | None, _option("Whether it takes sample weights.")] = None,
    sparse: Annotated[bool | None, _option("Whether it takes sparse input.")] = None,
    float32: Annotated[bool | None, _option("Whether it takes float32 input.")] = None,
    families: Annotated[
        list[str] | None, _option("Run only these families.", "--family", metavar="NAME,...")
    ] = None,
    skip: Annotated[list[str] | None, _option("Leave these out.", metavar="NAME,...")] = None,
    expected: Annotated[
        list[str] | None, _option("It may be unconverged or refuse on these.", metavar="NAME,...")
    ] = None,
    tolerance: Annotated[
        str | None, _option("The relative error allowed. Default: 1e-3.", metavar="NUMBER")
    ] = None,
    strict: Annotated[
        bool, _option("Fail on unconverged and refused in harsh families too.", "--strict")
    ] = False,
    seed: Annotated[int | None, _option("Seed for the instances. Default: 0.")] = None,
    instances: Annotated[int | None, _option("Instances of each family. Default: 3.")] = None,
    budget: Annotated[
        str | None, _option("Keep drawing instances for 90s, 10m, 2h.", metavar="TIME")
    ] = None,
    timeout: Annotated[
        str | None, _option("The time that one fit may take. Default: 30s.", metavar="TIME")
    ] = None,
    isolate: Annotated[
        bool | None, _option("Whether a Python solver gets processes of its own. Default: yes.")
    ] = None,
    jobs: Annotated[int | None, _option("Processes. Default: every core.")] = None,
    scheduler: Annotated[
        str | None, _option("Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    reproducers: Annotated[
        Path | None, _option(f"Where reproducers go. Default: {REPRODUCERS}.", metavar="DIR")
    ] = None,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Test a solver against certified optima, and diagnose it."""
    from verifiedml import auditing
    from verifiedml.reporting import terminal

    if sum(map(bool, (target, command is not None, export, results, list_only))) != 1:
        raise InvalidInput("give one of MODULE:NAME, --command, --export, --results and --list")
    if (settings and not target) or (mean_loss and mean_over_rows):
        raise InvalidInput("--set needs MODULE:NAME" if settings else "choose one way to average")
    if (export or list_only) and (json or junit or markdown or html):
        raise InvalidInput("--export and --list audit nothing, so they have no report")
    inputs = [results[1], *map(results[0].joinpath, auditing.EXPORTED_FILES)] if results else []
    outputs.protect([*inputs, data], json, junit, markdown, html)
    judging = _given(tolerance=tolerance and float(typed.number(tolerance, "--tolerance")))
    drawing = _given(
        loss=loss and model_options.loss_of(loss),
        l1_ratio=l1_ratio and float(typed.number(l1_ratio, "--l1-ratio")),
        bounds=bounds and typed.bounds(bounds, "--bounds"),
        class_weight=class_weight and _class_weight(class_weight),
        multinomial=multinomial,
        intercept=intercept,
        mean_loss="rows" if mean_over_rows else mean_loss or None,
        takes_c=takes_c or None,
        penalty_factor=penalty_factor and float(typed.number(penalty_factor, "--penalty-factor")),
        penalised_intercept=penalised_intercept or None,
        labels=labels and [float(x) for x in typed.vector(labels.replace("/", ","), "--labels")],
        weights=weights,
        sparse=sparse,
        float32=float32,
        families=_names(families),
        skip=_names(skip),
        seed=seed,
        instances=instances,
    )
    reading = _given(
        label=label, decimal=decimal, header=header and typed.rows(header, "--header"), sheet=sheet
    )
    if reading and not data:
        raise InvalidInput(f"--{min(reading)} needs --data")
    excusing = _given(strict=strict or None, expected=_names(expected))
    running = _given(
        data=data and partial(_read_data, data, reading),
        as_given=as_given or None,
        budget=budget and typed.seconds(budget, "--budget"),
        timeout=timeout and typed.seconds(timeout, "--timeout"),
        isolate=isolate,
        jobs=jobs,
        scheduler=scheduler,
        reproducers=reproducers,
    )

    if list_only:
        rows = [
            ((family.name, "harsh" if family.harsh else "ordinary", family.description), "")
            for family in auditing.FAMILIES.values()
        ]
        terminal.print_table(("family", "kind", "instances"), rows, text_columns=3)
        return
    if export:
        _refuse(running | excusing, "--export")
        count = auditing.export_instances(export, **drawing, **judging)
        print(f"Wrote {count} instances and their answers to {export}.")
        return
    if results:
        _refuse(drawing | running, "--results")
        report, status = auditing.read_results(results[0], results[1], **excusing, **judging), 0
    else:
        options = {"reproducers": REPRODUCERS} | excusing | judging | drawing | running
        report, status = _run(target and _solver(target, settings or []), command, options)
    try:
        outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    finally:
        terminal.print_report(report)
    raise typer.Exit(status or (0 if report.ok else 1))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _names(lists: list[str] | None) -> list[str] | None:
    return ",".join(lists).replace(",", " ").split() if lists else None


def _class_weight(text: str) -> str | dict[float, float]:
    pairs = [re.split("[:=]", pair) for pair in re.split("[,;]", text.strip("{} "))]
    if any(len(pair) != 2 for pair in pairs):
        return text.strip().lower().replace("_", "-")
    number = partial(typed.number, name="--class-weight")
    return {float(number(label)): float(number(factor)) for label, factor in pairs}


def _read_data(path: Path, reading: dict[str, Any], contract: Contract) -> tuple[Any, ...]:
    from verifiedml import files

    options = files.DataOptions(features=None, is_classifier=contract.is_classifier, **reading)
    found = files.read_data(path, options)
    print(f"Read {len(found.y)} rows of {found.X.shape[1]} features. {found.source}")
    return found.X, found.y, found.weights


def _refuse(options: dict[str, Any], mode: str) -> None:
    if options:
        raise InvalidInput(f"--{min(options).replace('_', '-')} has no effect with {mode}")


def _solver(target: str, settings: list[str]) -> Any:
    from verifiedml.auditing.blame import users_code
    from verifiedml.auditing.origins import load

    if not settings:
        return target
    with users_code(f"apply --set to {target}"):
        return _with_settings(load(target)[0], settings)


def _with_settings(solver: Any, settings: list[str]) -> Any:
    from verifiedml.auditing.adapters import constructed, settings_of

    changes = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not hasattr(solver, "fit"):
            raise InvalidInput(f"--set takes NAME=VALUE for an estimator, not {setting!r}")
        changes[name] = {"true": True, "false": False, "none": None}.get(text.lower(), text)
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):  # then it is a word
            changes[name] = ast.literal_eval(text)
    if isinstance(solver, type):
        return constructed(solver, changes)
    if unknown := changes.keys() - settings_of(solver).keys():
        raise InvalidInput(f"{type(solver).__name__} has no setting {min(unknown)!r}")
    solver = copy.copy(solver)
    vars(solver).update(changes)
    return solver


def _run(solver: Any, command: str | None, options: dict[str, Any]) -> tuple[Report, int]:
    """The report, and a nonzero exit status if the run was cut short."""
    from rich.console import Console

    from verifiedml import auditing

    with Interruption() as interruption, Console(stderr=True).status("Auditing"):
        try:
            return auditing.audit(solver, command=command, **options), 0
        except auditing.Interrupted as stop:
            interruption.disarm()
            return stop.report, interruption.exit_status
