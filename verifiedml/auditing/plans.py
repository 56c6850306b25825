"""How an audit is run, as opposed to what it audits."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from verifiedml.auditing.contract import require_positive
from verifiedml.auditing.tolerances import DEFAULT_TOLERANCE
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.numerics.arrays import whole_number
from verifiedml.workers import Lost, run_tasks

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_INSTANCES = 3
MAX_INSTANCES = 100_000
LOOSEST_TOLERANCE = 0.5


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The options of `audit` with these names, checked."""

    seed: int = 0
    instances: int = DEFAULT_INSTANCES
    tolerance: float = DEFAULT_TOLERANCE
    strict: bool = False
    expected: Sequence[str] = ()
    budget: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    reproducers: str | Path | None = None

    def __post_init__(self) -> None:
        whole_number(self.seed, "seed", 0)
        if whole_number(self.instances, "instances", 1) > MAX_INSTANCES:
            raise TooLarge(f"instances must be at most {MAX_INSTANCES:,}; for more, set a budget")
        require_positive(self.tolerance, "tolerance")
        if self.tolerance > LOOSEST_TOLERANCE:
            raise InvalidInput(f"tolerance is relative, and must be at most {LOOSEST_TOLERANCE}")
        if self.budget is not None:
            require_positive(self.budget, "budget")
        if self.jobs is not None:
            whole_number(self.jobs, "jobs", 1)

    def run(
        self, function: Callable[[T], R], tasks: Iterable[T]
    ) -> Generator[tuple[T, R | Lost], None, None]:
        """Each task with its result. A task's thread mostly waits for the solver's process."""
        if tasks:
            yield from run_tasks(
                function, tasks, jobs=self.jobs, scheduler=self.scheduler, threads=True
            )
