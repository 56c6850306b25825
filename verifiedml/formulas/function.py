"""`vml.formula`: a labelled formula as a plain function."""

from __future__ import annotations

import inspect
import os
from pathlib import Path
from typing import Any

import numpy as np

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.labelled import LabelledFormula, read_labelled
from verifiedml.errors import Inconclusive, InvalidInput
from verifiedml.formulas.binding import (
    ArraySide,
    BoundFormula,
    listed,
    needs,
    partners,
    unpartnered,
)
from verifiedml.formulas.foreign_arrays import coarsest, read_array
from verifiedml.formulas.points import FormulaPoint, point_from
from verifiedml.formulas.spelling import python_name
from verifiedml.formulas.values import NoValue, value_of
from verifiedml.numerics.environment import ieee_defaults


def formula(path: str | os.PathLike[str], label: str) -> FormulaFunction:
    r"""The formula with this `\label` or `\tag`, as a function of the document's symbols.

    Pass them by name, such as `lam` for λ, or in the order of their declarations. The value is
    computed rigorously and then rounded to doubles, except that an optimum is cvxpy's.

    Raises:
        InvalidInput: the formula is not found or not read.
    """
    return FormulaFunction(read_labelled(Path(path), label))


class FormulaFunction:
    """A call gives a float or an array, or a tuple of them for several equations.

    It raises `InvalidInput` if the arguments break an assumption, or the formula is undefined
    there, and `Inconclusive` if its value cannot be told.
    """

    def __init__(self, formula: LabelledFormula) -> None:
        self._formula = formula
        self._bound: dict[tuple[str, ...], BoundFormula] = {}
        self._names = [python_name(each.name) for each in needs(formula)]
        partners(formula, self._names)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in self._names])

    def __repr__(self) -> str:
        return f"<the formula at {self._formula.location}, of {self.__signature__}>"

    @ieee_defaults()
    def __call__(self, /, *positional: object, **named: object) -> Any:
        arguments = dict(zip(self._names, positional, strict=False))
        if len(positional) > len(self._names) or arguments.keys() & named.keys():
            raise InvalidInput(f"the formula takes {listed(needs(self._formula))}, each once")
        read = {name: read_array(value, name) for name, value in (arguments | named).items()}
        for name, (array, _) in read.items():
            if not np.isfinite(array).all():
                raise InvalidInput(f"{name} must be finite")
        bound = self._bind(tuple(read))
        arrays = {name: array for name, (array, _) in read.items()}
        point = point_from(bound.inputs, arrays, self._formula.scope.whole)
        if broken := bound.broken_assumption(point, coarsest(each for _, each in read.values())):
            raise InvalidInput(f"the arguments do not meet the assumption {broken.text}")
        values = tuple(_first_value(sides, point) for sides in bound.results)
        return values if len(values) > 1 else values[0]

    def _bind(self, names: tuple[str, ...]) -> BoundFormula:
        if names not in self._bound:
            inputs = partners(self._formula, names)
            if strangers := [name for name in names if name not in inputs]:
                raise InvalidInput(unpartnered(self._formula, strangers[0]))
            bound = BoundFormula(self._formula, inputs)
            if bound.missing:
                raise InvalidInput(f"the formula also needs {listed(bound.missing)}")
            self._bound[names] = bound
        return self._bound[names]


def _first_value(sides: list[ArraySide], point: FormulaPoint) -> Any:
    """That of the first side that has one. A solver's comes last."""
    failures = []
    for side in sorted(sides, key=lambda each: isinstance(each.term, t.Optimisers | t.Optimum)):
        try:
            array = value_of(side, point).array
        except NoValue as error:
            raise InvalidInput(str(error)) from None
        except Inconclusive as error:
            failures.append(error)
        else:
            return array if array.ndim else float(array)
    raise failures[-1]
