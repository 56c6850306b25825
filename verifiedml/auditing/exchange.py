"""An audit by files: instances and their answers out, a solver's results back in."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from verifiedml.auditing import protocol
from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract, Declared
from verifiedml.auditing.diagnosis import diagnose, representatives
from verifiedml.auditing.families import FAMILIES, chosen_families, named_families
from verifiedml.auditing.findings import Finding, remarks
from verifiedml.auditing.instances import Instance, Reply
from verifiedml.auditing.plans import DEFAULT_INSTANCES, Plan
from verifiedml.auditing.sessions import standing_notes
from verifiedml.auditing.tolerances import DEFAULT_TOLERANCE
from verifiedml.auditing.trials import FamilyTally, Trial
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming, open_text
from verifiedml.numerics.arrays import finite_floats
from verifiedml.reporting import Report
from verifiedml.reporting.files import write_atomically

EXPORTED_FILES = SETTINGS, INSTANCES, ANSWERS = "audit.json", "instances.jsonl", "answers.jsonl"
MAX_EXPORTED = 1_000
MAX_RESULTS_BYTES = 2**28

_FIRST_ON_A_LINE = re.compile(r"^[ \t\[,]*\{", re.M)
_RIGHT_AFTER = re.compile(r"[\s,]*\{")


def export_instances(
    folder: str | Path,
    *,
    families: Sequence[str] | str | None = None,
    skip: Sequence[str] | str = (),
    tolerance: float | None = None,
    seed: int = 0,
    instances: int = DEFAULT_INSTANCES,
    **declared: Unpack[Declared],
) -> int:
    """Write what `audit` would ask a program, and the answers. Returns the number of instances."""
    contract, folder = Contract.of({"weights": True}, declared), Path(folder)
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    Plan(seed=seed, instances=instances, tolerance=tolerance)  # checks them
    if instances > MAX_EXPORTED:
        raise TooLarge(f"at most {MAX_EXPORTED:,} instances of a family can be exported")
    # A file cannot ask for one fit to follow another.
    offered = chosen_families(families, contract, skip=skip, is_python=False)
    chosen = [family for family in offered if not family.refit]
    if not chosen:
        raise InvalidInput("the family refit needs a running solver, and cannot be exported")
    if taken := [name for name in EXPORTED_FILES if (folder / name).exists()]:
        raise InvalidInput(f"{folder / taken[0]} exists; export to another folder, or delete it")
    settings = {"format": protocol.FORMAT, "seed": seed, "tolerance": tolerance} | contract.plain()
    answers = []

    def requests() -> Iterator[str]:
        for family in chosen:
            # More of the families of many sizes would fill the disk.
            share = min(instances, DEFAULT_INSTANCES) if family.shapes else instances
            for index in range(family.count(share, contract)):
                if case := family.case(contract, seed, index, tolerance):
                    request = protocol.request("", case)
                    id = f"{family.name}/{index}/{_checksum(request, settings)}"
                    answers.append(protocol.line(_answer(id, case)))
                    yield protocol.line(request | {"id": id})

    write_atomically(folder / INSTANCES, requests())
    write_atomically(folder / ANSWERS, answers)
    counted = settings | {"count": len(answers)}
    write_atomically(folder / SETTINGS, [json.dumps(counted, indent=2) + "\n"])
    return len(answers)


def read_results(
    folder: str | Path,
    results: str | Path,
    *,
    tolerance: float | None = None,
    strict: bool = False,
    expected: Sequence[str] | str = (),
) -> Report:
    """Judge a file of answers to the instances in an exported folder, which are certified anew."""
    contract, settings = _settings(Path(folder, SETTINGS))
    tolerance = settings["tolerance"] if tolerance is None else tolerance
    plan = Plan(
        seed=settings["seed"], tolerance=tolerance, strict=strict, expected=named_families(expected)
    )
    with errors_naming(Path(results)):
        answers = _answers(Path(results))
    tallies: dict[str, FamilyTally] = {}
    known = set()
    for id, case in _cases(Path(folder, INSTANCES), contract, settings, plan.tolerance):
        known.add(id)
        reply = Reply("crashed", "it has no result for an instance")
        if id in answers:
            reply = protocol.reply(answers[id], case)
        family = FAMILIES[id.partition("/")[0]]
        trial = Trial(case, reply, family.is_harsh(contract))
        tallies.setdefault(family.name, FamilyTally()).add(trial)
    if len(known) != settings["count"]:
        raise InvalidInput(f"{folder} has {len(known)} of its {settings['count']} instances")
    if strays := answers.keys() - known:
        raise InvalidInput(f"{results} answers {min(strays)!r:.60}, which is not in {folder}")

    findings = [Finding.of(FAMILIES[name], tally, plan) for name, tally in tallies.items()]
    diagnose(findings)
    for found in representatives(findings):
        found.witness = found.trial
    name = Path(results).name
    notes = *standing_notes(contract, plan.tolerance), *remarks(findings, plan)
    return Report(tuple(found.result(name) for found in findings), plan.seed, notes=notes)


def _answer(id: str, case: Case) -> dict[str, Any]:
    optimum = case.optimum
    point = {"w": optimum.w, "b": optimum.b, "optimal_b": [optimum.least_b, optimum.greatest_b]}
    names = "w_tolerance", "b_tolerance", "objective_tolerance"
    tolerances = dict(zip(names, case.allowance.absolute, strict=True))
    return {"id": id} | {
        key: np.asarray(value).tolist() for key, value in (point | tolerances).items()
    }


def _checksum(request: dict[str, Any], settings: dict[str, Any]) -> str:
    """It keeps results from being judged against another export, or against an edited one."""
    text = json.dumps([request | {"id": ""}, settings], sort_keys=True)
    return f"{zlib.crc32(text.encode()):08x}"


def _settings(path: Path) -> tuple[Contract, dict[str, Any]]:
    with errors_naming(path), open_text(path) as file:
        text = file.read()
        try:
            fields = dict(settings := json.loads(text))
            if (format := fields.pop("format")) != protocol.FORMAT:
                raise ValueError(f"its format is {format!r}, not {protocol.FORMAT}")
            del fields["count"], fields["seed"], fields["tolerance"]
            return Contract.from_plain(fields), settings
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InvalidInput(f"not an export that this release can read: {error}") from None


def _cases(
    path: Path, contract: Contract, settings: dict[str, Any], tolerance: float
) -> Iterator[tuple[str, Case]]:
    # The first release knew the count beforehand, and so has it in the checksum.
    uncounted = {name: value for name, value in settings.items() if name != "count"}
    with errors_naming(path), open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                fields = json.loads(line)
                name, _, checksum = str(fields["id"]).split("/")
                if checksum not in (_checksum(fields, signed) for signed in (uncounted, settings)):
                    raise ValueError(f"it or {SETTINGS} was changed after the export")
                own = contract.on_several_classes if fields["loss"] == "multinomial" else contract
                case = Case.of(own, _instance(fields), FAMILIES[name].widened(tolerance))
                if case is None:
                    raise ValueError("its optimum is not well determined")
                yield str(fields["id"]), case
            except (ValueError, TypeError, KeyError, ArithmeticError, RecursionError) as error:
                raise InvalidInput(f"line {number} is not an exported instance: {error}") from None


def _instance(fields: dict[str, Any]) -> Instance:
    weights = fields["sample_weight"]
    return Instance(
        finite_floats(fields["X"], "X", 2),
        finite_floats(fields["y"], "y", 1),
        float(fields["lam"]),
        None if weights is None else finite_floats(weights, "sample_weight", 1),
        sparse=bool(fields["sparse"]),
        float32=bool(fields["float32"]),
        column_major=bool(fields["column_major"]),
    )


def _answers(path: Path) -> dict[str, dict[str, Any]]:
    """By id. The objects may stand one a line, over several lines, or in one JSON array."""
    if path.stat().st_size > MAX_RESULTS_BYTES:
        raise TooLarge(f"it is larger than {MAX_RESULTS_BYTES >> 20} MiB")
    with open_text(path) as file:
        text = file.read()
    answers: dict[str, dict[str, Any]] = {}
    found = _FIRST_ON_A_LINE.search(text)
    while found:
        try:
            raw, end = json.JSONDecoder().raw_decode(text, found.end() - 1)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"it is not valid JSON: {error}") from None
        fields = protocol.normalised(raw)
        id = str(fields.get("id") or "").strip()
        if not id or id in answers:
            line = text.count("\n", 0, found.end()) + 1
            raise InvalidInput(
                f"line {line} " + (f"answers {id!r:.60} again" if id else "has no id")
            )
        answers[id] = fields
        found = _RIGHT_AFTER.match(text, end) or _FIRST_ON_A_LINE.search(text, end)
    if not answers:
        raise InvalidInput('it holds no results such as {"id": "…", "w": […], "b": …}')
    return answers
