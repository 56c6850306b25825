"""One call of a Python solver, whatever it does. This runs in the solver's own process."""

from __future__ import annotations

import dis
import re
import traceback
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from verifiedml.auditing.instances import Instance, Reply
from verifiedml.numerics.arrays import dense

# cvxpy's word for it is "inaccurate", and statsmodels has an IterationLimitWarning.
_NOT_CONVERGED = re.compile("converge|solution may be inaccurate|iterationlimit", re.I)


class UnreadableAnswer(Exception):
    """The solver returned, but not with (w, b)."""


@dataclass(frozen=True)
class FunctionCall:
    """`fit(X, y, lam[, sample_weight])`.

    Attributes:
        weights_keyword: the name to pass the weights by, or None to pass them fourth.
        needs_weights: whether they cannot be left out.
    """

    function: Callable[..., Any]
    intercept: bool
    weights_keyword: str | None
    needs_weights: bool
    own_packages: frozenset[str]
    may_overwrite = False

    def fitter(self, refit: bool) -> Callable[..., tuple[Any, Any]]:
        """Fits one instance after another, keeping whatever the solver keeps."""
        return self._fit

    def _fit(self, X: Any, y: Any, lam: float, weights: Any) -> tuple[Any, Any]:
        if weights is None and self.needs_weights:
            weights = np.ones_like(y)
        if weights is None:
            answer = self.function(X, y, lam)
        elif self.weights_keyword:
            answer = self.function(X, y, lam, **{self.weights_keyword: weights})
        else:
            answer = self.function(X, y, lam, weights)
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        if is_pair and (self.intercept or X.shape[1] != 2 or not np.isscalar(answer[0])):
            return answer[0], answer[1]
        if self.intercept or answer is None:
            raise UnreadableAnswer(f"it returned a {type(answer).__name__}, not a pair (w, b)")
        return answer, None


@dataclass(frozen=True)
class EstimatorCall:
    """A new estimator for each instance, with `parameter` set to its λ or C."""

    kind: type
    settings: dict[str, Any]
    parameter: str
    warm_start: bool
    own_packages: frozenset[str]

    @property
    def may_overwrite(self) -> bool:
        """Whether it was told that it may change X."""
        return self.settings.get("copy_X") is False

    def settings_for(self, lam: float, refit: bool) -> dict[str, Any]:
        """The arguments of its constructor."""
        warm = {"warm_start": True} if refit and self.warm_start else {}
        return {**self.settings, self.parameter: lam, **warm}

    def fitter(self, refit: bool) -> Callable[..., tuple[Any, Any]]:
        """Fits one estimator again and again."""
        estimator = None

        def fit(X: Any, y: Any, lam: float, weights: Any) -> tuple[Any, Any]:
            nonlocal estimator
            if estimator is None:
                estimator = self.kind(**deepcopy(self.settings_for(lam, refit)))
            else:
                setattr(estimator, self.parameter, lam)
            estimator.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
            if not hasattr(estimator, "coef_"):
                raise UnreadableAnswer("it has no coef_ after fit")
            return dense(estimator.coef_), getattr(estimator, "intercept_", None)

        return fit


def attempt(call: FunctionCall | EstimatorCall, instance: Instance) -> Reply:
    """Fit the instance, and turn every way of failing into a reply."""
    X, y, weights = given = instance.arrays()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            fit = call.fitter(instance.refit)
            if instance.refit:
                X_before, y_before, weights_before = instance.earlier.arrays()
                fit(X_before, y_before, instance.earlier.lam, weights_before)
                caught.clear()
            w, b = fit(X, y, instance.lam, weights)
    except UnreadableAnswer as error:
        return Reply("crashed", str(error))
    except (Exception, SystemExit) as error:
        return _failure(error, call.own_packages)

    originals = instance.X, instance.y, instance.sample_weight
    for name, after, before in zip(("X", "y", "sample_weight"), given, originals, strict=True):
        if not call.may_overwrite and not np.array_equal(dense(after), before):  # type: ignore[arg-type]
            return Reply("crashed", f"it changed its input {name}")
    said = (f"{warning.category.__name__}: {_first_line(warning.message)}" for warning in caught)
    return Reply.of(w, b, instance.X.shape[1], next(filter(_NOT_CONVERGED.search, said), None))


def _failure(error: BaseException, own_packages: frozenset[str]) -> Reply:
    """A refusal is an error about the input that the solver's own code raises on purpose."""
    last = error.__traceback__
    assert last is not None
    while last.tb_next:
        last = last.tb_next
    frame, code = last.tb_frame, last.tb_frame.f_code
    is_own = str(frame.f_globals.get("__name__")).partition(".")[0] in own_packages
    on_purpose = is_own and code.co_code[last.tb_lasti :][:1] == bytes([dis.opmap["RAISE_VARARGS"]])
    place = f"{Path(code.co_filename).name}:{last.tb_lineno}"
    said = f"{type(error).__name__} at {place}: {_first_line(error)}"
    if on_purpose and _NOT_CONVERGED.search(traceback.format_exception_only(error)[0]):
        return Reply("unconverged", said)
    is_about_input = isinstance(error, ValueError | TypeError)
    if isinstance(error, NotImplementedError) or (
        on_purpose and is_about_input and not isinstance(error, np.linalg.LinAlgError)
    ):
        return Reply("refused", said)
    return Reply("crashed", f"it raised {said}")


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:300]
