"""Calls the function on one instance, and compares what it returns with the formula."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from verifiedml.derivations import terms as t
from verifiedml.errors import Inconclusive, InvalidInput
from verifiedml.formulas.binding import ArraySide, BoundFormula
from verifiedml.formulas.foreign_arrays import coarsest, is_from_jax, maker_for, read_array
from verifiedml.formulas.overflow import extreme_part
from verifiedml.formulas.points import FormulaPoint, Input, point_from
from verifiedml.formulas.precision import PRECISIONS, SINGLE, Precision
from verifiedml.formulas.tolerance import allowances, is_ill_posed
from verifiedml.formulas.values import NoValue, SideValue, value_of
from verifiedml.numerics.arrays import Floats
from verifiedml.testing import accidents
from verifiedml.testing.checks import Check, CheckMisuse, Violation
from verifiedml.testing.claims import Property
from verifiedml.testing.matching.optimality import confirm_optimal

Values = dict[ArraySide, SideValue]


class FormulaComparison:
    def __init__(
        self,
        function: Callable[..., Any],
        parameters: list[inspect.Parameter],
        bound: BoundFormula,
        dtype: str,
    ) -> None:
        self._function, self._bound, self._dtype = function, bound, dtype
        self._parameters = parameters
        self._makers = {each.name: maker_for(each.annotation) for each in parameters}

    def as_property(self) -> Property:
        """It has the inputs as its parameters, so that a witness with others is passed over."""
        first = inspect.Parameter("_check", inspect.Parameter.POSITIONAL_ONLY)
        others = [inspect.Parameter(name, first.KEYWORD_ONLY) for name in self._bound.inputs]
        function = partial(self._compare)
        function.__signature__ = inspect.Signature([first, *others])  # type: ignore[attr-defined]
        return function

    def _compare(self, check: Check, /, **instance: Any) -> None:
        arguments, point, precision = self._prepared(instance)
        if broken := self._bound.broken_assumption(point, precision):
            raise UnsatisfiedAssumption(broken.text)
        references = [_values(sides, point) for sides in self._bound.results]
        try:
            returned = self._call(arguments)
        except UnsatisfiedAssumption:
            raise
        except Exception as error:
            for values in references:
                _require_well_posed(values, point, precision)
            if isinstance(error, OverflowError):
                message = _overflow(f"raises {error!r}", references[0], point, precision)
                raise Violation(message) from None
            if isinstance(error, TypeError | AttributeError) and self._may_want_tensors:
                advice = "If it takes tensors, annotate its parameters as torch.Tensor"
                raise CheckMisuse(f"{accidents.crashed(error).rstrip('.')}. {advice}") from None
            raise
        for result, values in zip(self._results(returned), references, strict=True):
            try:
                array, own = read_array(result, "the result")
            except InvalidInput as error:
                raise Violation(f"failed: {error}") from None
            if own.bits < precision.bits and not (own is SINGLE and is_from_jax(result)):
                raise Violation(
                    f"failed: the result is of {own.name}, though the arguments are of "
                    f"{precision.name}; if that is meant, tell `matches` the dtype"
                )
            _confirm(check, array, values, point, coarsest([precision, own]))

    @property
    def _may_want_tensors(self) -> bool:
        return "torch" in sys.modules and not any(self._makers.values())

    def _prepared(
        self, instance: Mapping[str, Any]
    ) -> tuple[dict[str, Any], FormulaPoint, Precision]:
        """The arguments, and the point that they are. JAX may round them on the way."""
        inputs, whole = self._bound.inputs, self._bound.formula.scope.whole
        try:
            given = {name: read_array(instance[name], name)[0] for name in inputs}
            point_from(inputs, given, whole)
        except InvalidInput as error:
            raise UnsatisfiedAssumption(str(error)) from None
        arguments = {name: self._argument(name, each, given[name]) for name, each in inputs.items()}
        read = {name: read_array(value, name) for name, value in arguments.items()}
        point = point_from(inputs, {name: array for name, (array, _) in read.items()}, whole)
        return arguments, point, coarsest([PRECISIONS[self._dtype], *(p for _, p in read.values())])

    def _argument(self, name: str, symbol: Input, value: Floats) -> Any:
        array = value.astype(int if self._bound.is_integer(symbol) else self._dtype)
        if make := self._makers[name]:
            return make(array)
        return array if array.ndim else array.item()

    def _call(self, arguments: dict[str, Any]) -> Any:
        """By position as far as may be, since `jax.grad` and `jax.vmap` count positions."""
        leading = [each for each in self._parameters if each.kind < each.KEYWORD_ONLY]
        while leading and leading[-1].name not in arguments:
            leading.pop()
        if not _takes_positions(self._function):
            leading = []
        positional = [arguments.pop(each.name, each.default) for each in leading]
        return self._function(*positional, **arguments)

    def _results(self, returned: Any) -> list[Any]:
        count = len(self._bound.results)
        if count == 1:
            return [returned]
        if not isinstance(returned, tuple | list) or len(returned) != count:
            raise Violation(f"failed: the formula has {count} equations; return a tuple of as many")
        return list(returned)


def _takes_positions(function: Callable[..., Any]) -> bool:
    """A decorator may show the signature of what it wraps, and yet pass on only keywords."""
    code = getattr(function, "__code__", None)
    return code is None or bool(code.co_argcount or code.co_flags & inspect.CO_VARARGS)


def _values(sides: list[ArraySide], point: FormulaPoint) -> Values:
    """The last side first, since code mostly follows that. One that cannot be told is left out."""
    values, doubt = {}, None
    for side in reversed(sides):
        try:
            values[side] = value_of(side, point)
        except NoValue:
            raise
        except Inconclusive as error:
            doubt = doubt or error
    if doubt and not values:
        raise doubt
    return values


def _confirm(
    check: Check, result: Floats, values: Values, point: FormulaPoint, precision: Precision
) -> None:
    _require_moderate(values, precision)
    if not np.isfinite(result).all():
        _require_well_posed(values, point, precision)
        if any(extreme_part(side, point, precision) for side in values):
            found = f"returns {result[~np.isfinite(result)][0]}"
            raise Violation(_overflow(found, values, point, precision))
    computed = {side: v for side, v in values.items() if not isinstance(side.term, t.Optimisers)}
    further, allowed, matched = allowances(computed, point, precision), 0.0, ""
    for side, value in values.items():
        what = f"the result is {side.text}{matched}"
        expected = value.array
        if result.squeeze().shape != expected.squeeze().shape:
            raise Violation(f"failed: {what}: got shape {result.shape}, expected {expected.shape}")
        actual = result.reshape(expected.shape)
        if isinstance(side.term, t.Optimisers):
            confirm_optimal(check, actual, side, value, point, precision, what)
        else:
            error = np.abs(actual - expected).max()
            with suppress(StopIteration):
                while not error < allowed:
                    allowed = max(allowed, next(further))
            check.equal(actual, expected, allowed, what)
            is_zero = not (actual.any() or expected.any())
            if allowed > precision.sharp * np.abs(expected).max() and not is_zero:
                raise Inconclusive("the formula is too ill-conditioned for a sharp comparison")
        matched = f" (it is {side.text}, so the formula's own sides differ)"


def _require_moderate(values: Values, precision: Precision) -> None:
    if not all(np.abs(value.array).max() < precision.moderate for value in values.values()):
        raise Inconclusive(f"the formula's value is too large for {precision.name}")


def _require_well_posed(values: Values, point: FormulaPoint, precision: Precision) -> None:
    """Code is not to blame for failing where rounding leaves no digit, as at a singular matrix."""
    _require_moderate(values, precision)
    for side, value in values.items():
        if not isinstance(side.term, t.Optimisers) and is_ill_posed(side, value, point, precision):
            raise Inconclusive(f"the formula is too ill-conditioned for {precision.name}")


def _overflow(found: str, values: Values, point: FormulaPoint, precision: Precision) -> str:
    side, value = next(iter(values.items()))
    cause = next(filter(None, (extreme_part(each, point, precision) for each in values)), "")
    entries = np.array2string(value.array, threshold=6, precision=6, separator=", ")
    message = f"overflow: the function {found}, though {side.text} is {' '.join(entries.split())}"
    return f"{message}; on the way, {cause}" if cause else message
