"""A theorem, or a known error, as an object that can be run."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeAlias

from verifiedml.errors import InvalidInput
from verifiedml.testing import DECLARED, TIMEOUT_SECONDS, has_directive

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The keyword arguments of a property: numbers, strings, None, Fractions and numpy arrays.
Instance: TypeAlias = Mapping[str, Any]
Property: TypeAlias = Callable[..., object]

# A year. The system's timers have a limit.
_LONGEST_TIMEOUT = 365 * 86_400


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """What `claim` and `erratum` make of a function. An erratum has no strategy."""

    id: str
    paper: str = ""
    source: str = ""
    function: Property
    instances: SearchStrategy[Instance] | None = None
    examples: int = 0
    pinned: Sequence[Instance] = ()
    cross_check: bool = True
    timeout: float = TIMEOUT_SECONDS
    corrected_by: str | None = None
    file: Path | None = None

    @property
    def statement(self) -> str:
        """The function's docstring."""
        return inspect.getdoc(self.function) or ""

    @property
    def is_erratum(self) -> bool:
        """Whether the claim is expected to be refuted."""
        return self.corrected_by is not None

    @property
    def derivation(self) -> Path | None:
        """The .tex or Markdown derivation with the stem of the file that declares it, if any.

        An erratum has none, since it shares its file with the claim that corrects it.
        """
        if self.is_erratum or self.file is None:
            return None
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        homes = [self.file, *([Path(code.co_filename)] if code else [])]
        beside = (home.with_suffix(suffix) for home in homes for suffix in (".tex", ".md"))
        found = (p for p in beside if p.is_file() and (p.suffix == ".tex" or has_directive(p)))
        if (path := next(found, None)) is None:
            return None
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def claim(
    id: str,
    *,
    instances: SearchStrategy[Instance],
    paper: str = "",
    source: str = "",
    examples: int = 250,
    pinned: Sequence[Instance] = (),
    cross_check: bool = True,
    timeout: float = TIMEOUT_SECONDS,
) -> Callable[[Property], Claim]:
    """Declare `function(check, **instance)` as a theorem, with its docstring as the statement.

    Args:
        instances: draws dictionaries of arguments.
        source: the place in the paper.
        examples: how many drawn instances a default run checks.
        pinned: fixed instances, checked first in every run.
        cross_check: whether an instance counts only if it was compared through `check.cvxpy`.
        timeout: the seconds that one instance may take.
    """
    from hypothesis.strategies import SearchStrategy

    options = checked_options(id, examples, pinned, timeout)
    if not isinstance(instances, SearchStrategy):
        raise InvalidInput(
            f"{id}: instances must be a Hypothesis strategy such as st.fixed_dictionaries({{…}}), "
            f"not a {type(instances).__name__}"
        )
    return _decorator(
        **options, paper=paper, source=source, instances=instances, cross_check=cross_check
    )


def checked_options(
    id: str, examples: int, pinned: Sequence[Instance], timeout: float
) -> dict[str, Any]:
    """The fields of a `Claim` that these options give."""
    from verifiedml.numerics.arrays import whole_number

    _require_id(id)
    if not isinstance(pinned, Sequence) or not all(isinstance(one, Mapping) for one in pinned):
        raise InvalidInput(f"{id}: pinned must be a list of dictionaries of arguments")
    return {
        "id": id,
        "examples": whole_number(examples, f"{id}: examples", 1),
        "pinned": pinned,
        "timeout": time_limit(timeout, f"{id}: timeout"),
    }


def erratum(
    id: str, *, witness: Instance, corrected_by: Claim, paper: str = "", source: str = ""
) -> Callable[[Property], Claim]:
    """Declare a statement that is false as printed.

    The function confirms the facts about its witness, and ends in `check.as_printed`, which must
    be the one check that fails.
    """
    _require_id(id)
    if not isinstance(corrected_by, Claim):
        raise InvalidInput(f"{id}: corrected_by must be the claim itself, not {corrected_by!r}")
    return _decorator(
        id=id,
        paper=paper,
        source=source,
        pinned=[witness],
        corrected_by=corrected_by.id,
    )


def time_limit(seconds: float, name: str) -> float:
    """A checked timeout."""
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not seconds > 0:
        raise InvalidInput(f"{name} must be a positive number of seconds, not {seconds!r:.60}")
    return float(min(seconds, _LONGEST_TIMEOUT))


def with_timeout(claim: Claim, seconds: float | None) -> Claim:
    """The claim, under the time limit of a run if that sets one."""
    return claim if seconds is None else replace(claim, timeout=time_limit(seconds, "the timeout"))


def declare(claims: Sequence[Claim]) -> None:
    """Note them in the module that is being imported, in case it loses their name."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame and frame.f_globals.get("__name__") != "__main__":
        frame.f_globals.setdefault(DECLARED, []).append(tuple(claims))


def _decorator(**fields: Any) -> Callable[[Property], Claim]:
    file = Path(sys._getframe(2).f_code.co_filename)

    def decorate(function: Property) -> Claim:
        lazy = inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction
        if any(is_kind(function) for is_kind in lazy):
            raise InvalidInput(f"{fields['id']}: a generator or async function would never run")
        made = Claim(function=function, file=file, **fields)
        declare([made])
        return made

    return decorate


def _require_id(id: object) -> None:
    if not isinstance(id, str) or not id.strip():
        raise InvalidInput(f"a claim needs an id such as 'lasso/soft-threshold', not {id!r}")
