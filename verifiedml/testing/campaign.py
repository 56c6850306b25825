"""Runs the claims of `verifiedml verify` on workers, once or until a time budget is spent."""

import itertools
import json
import shlex
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.reporting import ClaimResult, Report
from verifiedml.testing.claims import Claim
from verifiedml.testing.loading import import_checked, module_claims
from verifiedml.testing.rounds import ClaimRound, RoundOutcome, lost_round, run_round
from verifiedml.testing.runner import with_derivation
from verifiedml.testing.snapshot import Snapshot
from verifiedml.testing.suite import Selection, shipped_claims
from verifiedml.testing.tally import ClaimTally, Seen
from verifiedml.testing.witnesses import Saved, Store
from verifiedml.workers import Lost, run_tasks, usable_cores


class Campaign:
    """Every claim gets its ordinary run. With a budget, they then take turns at further rounds.

    `report` is right at any moment, so a run may be cut short.
    """

    def __init__(
        self,
        selection: Selection,
        *,
        seed: int = 0,
        examples: int | None = None,
        timeout: float | None = None,
        budget: float | None = None,
        store: Store | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._selection, self._seed = selection, seed
        self._round = partial(ClaimRound, seed=seed, examples=examples, timeout=timeout)
        self._budget, self._store, self._jobs, self._scheduler = budget, store, jobs, scheduler
        seen = Seen()
        self._tallies = {id: ClaimTally(seen) for id in selection.claims}
        self._notes: dict[str, list[str]] = {id: [] for id in selection.claims}
        self._lost = False
        self._started = time.monotonic()

    @property
    def rounds(self) -> int:
        """How many have finished."""
        return sum(tally.rounds for tally in self._tallies.values())

    @property
    def budget_spent(self) -> float:
        """The share of the budget that has passed. Without a budget, all of it has."""
        return (time.monotonic() - self._started) / self._budget if self._budget else 1.0

    def run(self) -> Generator[ClaimResult | None, None, None]:
        """After each round, the claim's result if that is new, or None if only its counts grew."""
        jobs = self._jobs
        # A lone shipped claim needs no worker. A user's does: its C code might call exit(0).
        if self._scheduler is None and not (self._budget or self._selection.files):
            jobs = min(jobs or usable_cores(), len(self._tallies))
        worker = _RoundRunner(self._selection)
        isolate = jobs is None and bool(self._selection.files)  # also where there is one core
        done = run_tasks(
            worker, self._plan(), jobs=jobs, scheduler=self._scheduler, isolate=isolate
        )
        with closing(done):
            for round, outcome in done:
                yield self._record(round, outcome)

    def report(self, stopped: str | None = None) -> Report:
        """The results so far. `stopped` is a sentence on why the run ended early."""
        results = [result for tally in self._tallies.values() if (result := tally.result())]
        missing = [id for id, tally in self._tallies.items() if tally.first is None]
        notes = [stopped] if stopped else []
        if missing:
            notes.append(f"Not finished: {', '.join(missing)}.")
        if self._budget is not None:
            notes.append(self._about_budget())
        notes += itertools.chain(*self._notes.values())
        results = [with_replay(result, self._selection) for result in results]
        complete = not (stopped or missing or self._lost)
        return Report(tuple(results), self._seed, notes=tuple(notes), complete=complete)

    def _plan(self) -> Iterator[ClaimRound]:
        claims, listed = self._selection.claims, self._budget is not None
        saved = {id: self._store.read(claims[id]) if self._store else Saved() for id in claims}
        for id in claims:
            # A cluster may not see the user's .tex, nor the files which that includes.
            derivation = self._scheduler is None or id not in self._selection.files
            yield self._round(id, saved=saved[id], derivation=derivation, listed=listed)
        if self._budget is None:
            return
        drawing = [id for id, claim in claims.items() if claim.instances is not None]
        for number in itertools.count(1):
            if not (drawing := list(filter(self._wants_more, drawing))):
                return
            for id in filter(self._wants_more, drawing):
                if self.budget_spent >= 1:
                    return
                yield self._round(id, number=number, derivation=False, listed=True)

    def _wants_more(self, id: str) -> bool:
        return not (self._tallies[id].failed or self._tallies[id].exhausted)

    def _record(self, round: ClaimRound, outcome: RoundOutcome | Lost) -> ClaimResult | None:
        claim, tally = self._selection.claims[round.id], self._tallies[round.id]
        if isinstance(outcome, Lost):
            self._lost |= not outcome.timed_out
            outcome = lost_round(claim, round, outcome)
        if round.number == 0 and not round.derivation:
            outcome = replace(outcome, result=with_derivation(outcome.result, claim, self._seed))
        decides = tally.add(round.number, outcome)
        self._notes[claim.id] += outcome.notes
        if decides and outcome.has_new_witness and self._store:
            self._notes[claim.id].append(self._store.save(claim, outcome.result))
        return tally.result() if decides or round.number == 0 else None

    def _about_budget(self) -> str:
        rounds = f"{self.rounds} {'round' if self.rounds == 1 else 'rounds'}"
        note = (
            f"With a budget of {self._budget:g} s, {rounds} took "
            f"{time.monotonic() - self._started:.0f} s. No instance is counted twice."
        )
        exhausted = [
            id for id, tally in self._tallies.items() if tally.exhausted and not tally.failed
        ]
        if exhausted:
            note += f" Nothing new was left to draw for {', '.join(exhausted)}."
        return note


def with_replay(result: ClaimResult, selection: Selection) -> ClaimResult:
    """The result, with a command that names the claim's file too."""
    if result.witness is None:
        return result
    instance = json.dumps(result.witness, separators=(",", ":"))
    command = ["verifiedml", "verify", selection.argument(result.id), "--replay", instance]
    return replace(result, replay=shlex.join(command))


class _RoundRunner:
    """Runs rounds. It travels as source code, since strategies and closures pickle badly."""

    def __init__(self, selection: Selection) -> None:
        self._claims = dict(selection.claims)
        self._loader = selection.loader
        self._modules = {id: self._loader.modules[self._claims[id]] for id in selection.files}

    def __call__(self, round: ClaimRound) -> RoundOutcome:
        if round.id not in self._claims:
            self._claims[round.id] = self._find(round.id)
        return run_round(self._claims[round.id], round)

    def __getstate__(self) -> tuple[dict[str, str], Snapshot]:
        return self._modules, Snapshot(list(self._modules.values()), self._loader.roots)

    def __setstate__(self, state: Any) -> None:
        self._claims, (self._modules, snapshot) = {}, state
        snapshot.install()

    def _find(self, id: str) -> Claim:
        if name := self._modules.get(id):
            claims = module_claims(import_checked(name, f"on a worker, the module {name}"))
        else:
            claims = list(shipped_claims().values())
        for claim in claims:
            if claim.id == id:
                return claim
        raise InvalidInput(f"a worker finds no claim {id!r}; ids must not vary between processes")
