"""`audit`."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from verifiedml.auditing.adapters import adapt
from verifiedml.auditing.contract import Contract, Declared, require_positive
from verifiedml.auditing.families import FAMILIES, chosen_families, named_families
from verifiedml.auditing.origins import Origin, load
from verifiedml.auditing.own_data import OwnData
from verifiedml.auditing.plans import DEFAULT_INSTANCES, Plan
from verifiedml.auditing.sessions import Session, standing_notes
from verifiedml.auditing.solvers import AuditedSolver, CommandSolver, PythonSolver
from verifiedml.auditing.tolerances import DEFAULT_TOLERANCE, LOOSE_TOLERANCE
from verifiedml.errors import InvalidInput
from verifiedml.reporting import Report

_LONGEST_TIMEOUT = 1e6


class Options(Declared, total=False):
    """The keywords of `audit`. docs/audit.md describes them."""

    command: str | Sequence[str] | None
    data: Sequence[Any] | Callable[[Contract], Sequence[Any]] | None
    families: Sequence[str] | str | None
    skip: Sequence[str] | str
    expected: Sequence[str] | str
    as_given: bool
    tolerance: float | None
    strict: bool
    seed: int
    instances: int
    budget: float | None
    timeout: float
    isolate: bool
    jobs: int | None
    scheduler: str | None
    reproducers: str | Path | None


def audit(solver: Any = None, **options: Unpack[Options]) -> Report:
    """Test a solver against certified optima, with one result for each family of instances.

    Args:
        solver: a function `fit(X, y, lam[, sample_weight]) -> (w, b)`, an estimator, or the
            "MODULE:NAME" of either.
        command: in its place, a program that speaks the JSON-lines protocol.
        loss, intercept, l1_ratio, bounds, class_weight, multinomial: what it minimises. They are
            read off an estimator; a function has an intercept by default.
        mean_loss, takes_c, penalty_factor, penalised_intercept, labels: its conventions.
        weights, sparse, float32: whether it takes such input.
        data: your own `(X, y)` or `(X, y, sample_weight)`, which becomes the family "data".
        families, skip: names from `auditing.FAMILIES`; by default all that it takes are run.
        expected: the ordinary families on which it may be `unconverged` or `refused`.
        as_given: run an estimator at its own settings, not at tight and at default ones.
        tolerance: the relative error allowed on a well-conditioned instance; by default 1e-3, or
            0.1 with `as_given`.
        strict: count `unconverged` and `refused` as failures on the harsh families too.
        seed, instances, budget: so many instances a family (3), then more for so many seconds.
        timeout: the seconds that one fit may take (30).
        isolate: run a Python solver in processes of its own, so that it may hang or crash (True).
        jobs, scheduler: the processes to use, by default one a core; or a Dask cluster.
        reproducers: a folder for the scripts that reproduce the findings.
    """
    with closing(open_session(solver, **options)) as session:
        return session.run()


def open_session(
    solver: Any = None,
    *,
    command: str | Sequence[str] | None = None,
    data: Sequence[Any] | Callable[[Contract], Sequence[Any]] | None = None,
    families: Sequence[str] | str | None = None,
    skip: Sequence[str] | str = (),
    expected: Sequence[str] | str = (),
    as_given: bool = False,
    tolerance: float | None = None,
    strict: bool = False,
    seed: int = 0,
    instances: int = DEFAULT_INSTANCES,
    budget: float | None = None,
    timeout: float = 30.0,
    isolate: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    reproducers: str | Path | None = None,
    **declared: Unpack[Declared],
) -> Session:
    """Check the arguments of `audit`. Nothing runs yet."""
    if (solver is None) == (command is None):
        raise InvalidInput("give either a solver or a command")
    if not isolate and (command is not None or scheduler is not None):
        raise InvalidInput("isolate=False is for a Python solver, without a scheduler")
    require_positive(timeout, "timeout")
    timeout = min(float(timeout), _LONGEST_TIMEOUT)
    if tolerance is None:
        tolerance = LOOSE_TOLERANCE if as_given else DEFAULT_TOLERANCE
    plan = Plan(
        seed=seed,
        instances=instances,
        tolerance=tolerance,
        strict=strict,
        budget=budget,
        jobs=jobs if isolate else 1,
        scheduler=scheduler,
        reproducers=reproducers,
    )
    running: AuditedSolver
    notes: tuple[str, ...] = ()
    is_guess = False
    if command is None:
        loaded, origin = load(solver) if isinstance(solver, str) else (solver, None)
        adapted = adapt(loaded, declared, as_given=as_given)
        call, notes, is_guess = adapted.call, adapted.notes, adapted.is_guess
        origin = origin if origin and call.subject is loaded else Origin.of(call.subject)
        runs: Any = "on a cluster" if scheduler else "in a child" if isolate else "here"
        running = PythonSolver(adapted.name, adapted.contract, timeout, call, origin, runs=runs)
    elif as_given:
        raise InvalidInput("as_given is for an estimator; for a looser test, set the tolerance")
    else:
        running = CommandSolver(command, Contract.of({"weights": True}, declared), timeout)
    contract, known = running.contract, FAMILIES
    if data is not None:
        # How a file's labels are read depends on the loss.
        known = {"data": OwnData.of(data(contract) if callable(data) else data, contract)} | known
    chosen = chosen_families(families, contract, skip=skip, is_python=command is None, known=known)
    if data is not None and chosen[0].name != "data":
        chosen = [known["data"], *(family for family in chosen if family.name != "data")]
    plan = replace(plan, expected=named_families(expected, known))
    return Session(running, plan, chosen, (*standing_notes(contract, tolerance), *notes), is_guess)
