"""A theorem, or a known error, as an object that can be run."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The keyword arguments of a property: numbers, strings, None, Fractions and numpy arrays.
Instance: TypeAlias = Mapping[str, Any]
Property: TypeAlias = Callable[..., None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """What `claim` and `erratum` make of a function. An erratum has no strategy."""

    id: str
    paper: str
    source: str
    function: Property
    instances: SearchStrategy[Instance] | None = None
    examples: int = 0
    pinned: Sequence[Instance] = ()
    corrected_by: str | None = None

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
        """The .tex file of the same stem beside the function's file, if there is one.

        An erratum has none, since it shares its file with the claim that corrects it.
        """
        path = Path(inspect.unwrap(self.function).__code__.co_filename).with_suffix(".tex")
        if self.is_erratum or not path.is_file():
            return None
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def claim(
    id: str,
    *,
    paper: str,
    source: str,
    instances: SearchStrategy[Instance],
    examples: int = 250,
    pinned: Sequence[Instance] = (),
) -> Callable[[Property], Claim]:
    """Declare `function(check, **instance)` as a theorem, with its docstring as the statement.

    Args:
        source: the place in the paper.
        instances: draws dictionaries of arguments.
        examples: how many drawn instances a default run cross-checks.
        pinned: fixed instances, checked first in every run.
    """
    return lambda function: Claim(
        id=id,
        paper=paper,
        source=source,
        function=function,
        instances=instances,
        examples=examples,
        pinned=pinned,
    )


def erratum(
    id: str, *, paper: str, source: str, witness: Instance, corrected_by: Claim
) -> Callable[[Property], Claim]:
    """Declare a statement that is false as printed.

    The function confirms the facts about its witness, and ends in `check.as_printed`, which must
    be the one check that fails.
    """
    return lambda function: Claim(
        id=id,
        paper=paper,
        source=source,
        function=function,
        pinned=[witness],
        corrected_by=corrected_by.id,
    )
