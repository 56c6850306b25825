"""`matches`: the claim that a function computes a formula of a document."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from verifiedml.derivations.documents.tokens import as_written, spelled
from verifiedml.derivations.reading.labelled import UNNAMED, LabelledFormula, read_labelled
from verifiedml.errors import InvalidInput
from verifiedml.formulas.binding import BoundFormula, listed, partners, unpartnered
from verifiedml.testing import TIMEOUT_SECONDS
from verifiedml.testing.claims import Claim, Instance, checked_options, declare
from verifiedml.testing.matching.comparison import FormulaComparison
from verifiedml.testing.matching.instances import FormulaInstances

_DTYPES = ("float64", "float32", "float16")


@dataclass(frozen=True, kw_only=True, eq=False)
class FormulaClaim(Claim):
    """What `matches` makes of a function. It can still be called as that function."""

    implementation: Callable[..., Any]
    formula: str

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.implementation(*arguments, **named)

    @property
    def statement(self) -> str:
        """The formula as written."""
        return self.formula

    @property
    def derivation(self) -> None:
        """The claim is about code, so the document's steps are not part of it."""


def matches(
    path: str | os.PathLike[str],
    label: str,
    *,
    id: str | None = None,
    dtype: Any = "float64",
    paper: str = "",
    examples: int = 100,
    pinned: Sequence[Instance] = (),
    timeout: float = TIMEOUT_SECONDS,
) -> Callable[[Callable[..., Any]], FormulaClaim]:
    r"""Declare that a function computes the formula with this `\label` or `\tag`.

    Its parameters are the document's symbols, such as `lam` for λ and `w_star` for w*. One that is
    annotated as `torch.Tensor` or `jax.Array` is given such an array.

    Args:
        path: the document, relative to the file that calls `matches`.
        id: the claim's. The default is the function's name, a slash and the label.
        dtype: that of the arrays that the function is given.

    The other options are those of `claim`.
    """
    caller = Path(sys._getframe(1).f_code.co_filename)
    if not isinstance(label, str) or not isinstance(path, str | os.PathLike):
        raise InvalidInput('write it as @matches("paper.tex", "eq:label")')
    formula = read_labelled(_from_here(caller.parent / path), label)

    def decorate(function: Callable[..., Any]) -> FormulaClaim:
        implementation = getattr(function, "implementation", function)  # under a second `matches`
        name = getattr(implementation, "__name__", type(implementation).__name__).strip("<>")
        own_id = f"{name}/{label}" if id is None else id
        try:
            parameters = _parameters(implementation)
            bound, chosen = _bind(formula, parameters), _dtype(dtype)
        except InvalidInput as error:
            raise InvalidInput(f"{own_id}: {error}") from None
        made = FormulaClaim(
            **checked_options(own_id, examples, pinned, timeout),
            paper=paper,
            source=f"{Path(path).name}, {label}",
            function=FormulaComparison(implementation, parameters, bound, chosen).as_property(),
            instances=FormulaInstances(bound, chosen).strategy(),
            cross_check=False,
            file=caller,
            implementation=implementation,
            formula=_statement(name, bound),
        )
        declare([made])
        return made

    return decorate


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those that are still open. A module of PyTorch has those of its `forward`."""
    function = getattr(function, "forward", function)
    fixed = function.keywords if isinstance(function, partial) else {}
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise InvalidInput(
            "its parameters have no names; wrap it, as in `def f(x): return np.tanh(x)`"
        ) from None
    names = getattr(inspect.unwrap(function), "__globals__", {})
    return [
        each.replace(annotation=_resolved(each.annotation, names))
        for each in signature.parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in fixed
    ]


def _resolved(annotation: object, names: dict[str, Any]) -> object:
    """Under `from __future__ import annotations`, it is a text such as "torch.Tensor"."""
    if not isinstance(annotation, str):
        return annotation
    first, *others = annotation.partition("|")[0].strip().split(".")
    found = names.get(first)
    for name in others:
        found = getattr(found, name, None)
    return found


def _bind(formula: LabelledFormula, parameters: list[inspect.Parameter]) -> BoundFormula:
    inputs = partners(formula, [each.name for each in parameters])
    for each in parameters:
        if each.name not in inputs and each.default is each.empty:
            raise InvalidInput(unpartnered(formula, each.name))
    # An option such as p=2 keeps its default if only other formulas of the document have a p.
    unused = BoundFormula(formula, inputs).unused
    options = {each.name for each in parameters if each.default is not each.empty} & unused
    bound = BoundFormula(formula, {name: x for name, x in inputs.items() if name not in options})
    if bound.missing:
        raise InvalidInput(f"the function has no parameter for {listed(bound.missing)}")
    return bound


def _dtype(dtype: Any) -> str:
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    name = np.dtype(float).name if dtype is float else name
    if name not in _DTYPES:
        raise InvalidInput(f"dtype must be one of {', '.join(_DTYPES)}, not {dtype!r}")
    return name


def _statement(name: str, bound: BoundFormula) -> str:
    chains = []
    for equation, sides in zip(bound.formula.equations, bound.results, strict=True):
        first = [] if spelled(equation.first) == UNNAMED else [as_written(equation.first)]
        chains.append(" = ".join(dict.fromkeys([*first, *(side.text for side in sides)])))
    return f"{name}({', '.join(bound.inputs)}) computes {', '.join(chains)}"
