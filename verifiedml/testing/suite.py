"""Finds the shipped claims, selects among them, and runs them on every core."""

import difflib
import importlib
import importlib.util
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

from verifiedml.errors import InvalidInput
from verifiedml.reporting import Result
from verifiedml.testing.claims import Claim
from verifiedml.testing.runner import run_claim

_SUITE = "_verifiedml_suite"


@cache
def shipped_claims() -> dict[str, Claim]:
    """Every claim by id: the theorems in order, then the errata."""
    package = Path(__file__).parents[1]
    # A wheel has the suite inside the package, and a checkout beside it.
    folder = package / "properties"
    folder = folder if folder.is_dir() else package.parent / "properties"
    spec = importlib.util.spec_from_file_location(_SUITE, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[_SUITE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[_SUITE])

    claims: dict[str, Claim] = {}
    for file in sorted(folder.glob("*/[!_]*.py")):
        module = importlib.import_module(f"{_SUITE}.{file.parent.name}.{file.stem}")
        for found in vars(module).values():
            if isinstance(found, Claim) and claims.setdefault(found.id, found) is not found:
                raise InvalidInput(f"two claims have the id {found.id}")
    return dict(sorted(claims.items(), key=lambda item: (item[1].is_erratum, _rank(item[0]))))


def select(claims: dict[str, Claim], patterns: Sequence[str]) -> list[Claim]:
    """The claims whose id, or else its last part, starts with a pattern. No pattern means all."""
    chosen: set[str] = set()
    for pattern in patterns:
        wanted = pattern.strip().lower().replace("_", "-")
        starts = re.compile(f"([^/]*/)??{re.escape(wanted)}")
        matches = [wanted] if wanted in claims else [id for id in claims if id.startswith(wanted)]
        matches = matches or [id for id in claims if starts.match(id)]
        if not wanted or not matches:
            nearest = difflib.get_close_matches(wanted, claims, n=3, cutoff=0)
            raise InvalidInput(
                f"no claim matches {pattern!r}; the nearest are {', '.join(nearest)}"
            )
        chosen.update(matches)
    return [claim for claim in claims.values() if claim.id in chosen or not patterns]


def run_shipped(
    ids: Sequence[str], *, seed: int, examples: int | None, jobs: int
) -> Iterator[Result]:
    """The result of each claim, as it finishes."""
    if min(jobs, len(ids)) <= 1:
        yield from (_run_by_id(id, seed, examples) for id in ids)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(jobs, len(ids)), context, _leave_interrupts_to_parent) as pool:
        futures = {pool.submit(_run_by_id, id, seed, examples): id for id in ids}
        try:
            for future in as_completed(futures):
                try:
                    yield future.result()
                except BrokenProcessPool:
                    reason = "a worker process died; try --jobs 1"
                    yield Result(id=futures[future], verdict="unsupported", message=reason)
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def usable_cores() -> int:
    """The cores that this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _rank(id: str) -> tuple[str, int, str]:
    """Puts theorems before propositions, corollaries and what follows from them."""
    paper, _, name = id.partition("/")
    kinds = ["theorem", "proposition", "corollary"]
    kind = name.partition("-")[0]
    return paper, kinds.index(kind) if kind in kinds else len(kinds), name


def _run_by_id(id: str, seed: int, examples: int | None) -> Result:
    return run_claim(shipped_claims()[id], seed=seed, examples=examples)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
