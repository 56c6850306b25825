"""One call of a Python solver, whatever it does. This runs in the solver's own process."""

from __future__ import annotations

import dis
import re
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from verifiedml.auditing.blame import first_line
from verifiedml.auditing.instances import Effort, Instance, Reply
from verifiedml.numerics.arrays import dense

# cvxpy's word for it is "inaccurate", statsmodels has an IterationLimitWarning, and scipy
# has a LinAlgWarning for a system that it could not solve accurately.
_NOT_CONVERGED = re.compile(
    r"^\w*(convergence|iterationlimit)|\b(not|no|non|never|fail\w*|unable|without|before)\b"
    r"[ \w-]{0,20}converge|n't converge|unconverged|convergence (not|fail)"
    r"|solution may be inaccurate|^LinAlgWarning",
    re.I,
)
_NUMERICAL_TROUBLE = re.compile(r"\bnan\b|overflow|diverge|singular", re.I)
_ABOUT_THE_FUTURE = DeprecationWarning, PendingDeprecationWarning, FutureWarning


# From X, y, the weights and λ to (w, b).
Fit: TypeAlias = Callable[[Any, Any, Any, float], tuple[Any, Any]]


class UnreadableAnswer(Exception):
    """The solver returned, but not with (w, b)."""


@dataclass(frozen=True)
class FunctionCall:
    """`fit(X, y, lam[, sample_weight])`.

    Attributes:
        weights_keyword: the name to pass the weights by, or None to pass them fourth.
        needs_weights: whether they cannot be left out.
        efforts: the keywords to pass at each.
    """

    function: Callable[..., Any]
    intercept: bool
    weights_keyword: str | None
    needs_weights: bool
    efforts: dict[Effort, dict[str, Any]]
    own_packages: frozenset[str]
    may_overwrite = whole_labels = False

    @property
    def subject(self) -> Any:
        """What a reproducer has to import."""
        return self.function

    def fitter(self, instance: Instance) -> Fit:
        """Its calls keep whatever the solver keeps."""
        return partial(self._fit, self.efforts[instance.effort])

    def _fit(
        self, keywords: dict[str, Any], X: Any, y: Any, weights: Any, lam: float
    ) -> tuple[Any, Any]:
        if weights is None and self.needs_weights:
            weights = np.ones(len(y), y.dtype if y.dtype.kind == "f" else float)
        if weights is None:
            answer = self.function(X, y, lam, **keywords)
        elif self.weights_keyword:
            answer = self.function(X, y, lam, **{self.weights_keyword: weights}, **keywords)
        else:
            answer = self.function(X, y, lam, weights, **keywords)
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        if is_pair and (self.intercept or X.shape[1] != 2 or not np.isscalar(answer[0])):
            return answer[0], answer[1]
        if self.intercept or answer is None:
            advice = "" if answer is None else "; if it fits no b, declare that it has no intercept"
            raise UnreadableAnswer(
                f"it returned a {type(answer).__name__}, not a pair (w, b){advice}"
            )
        return answer, None


@dataclass(frozen=True)
class EstimatorCall:
    """A new estimator for each instance, with `parameter`, if any, set to its λ or C.

    A setting such as `solver.tol` is an attribute of one of its arguments.

    Attributes:
        efforts: the changes to `settings` at each.
        attributes: what the caller's estimator has that `settings` do not give it.
    """

    kind: type
    settings: dict[str, Any]
    attributes: dict[str, Any]
    efforts: dict[Effort, dict[str, Any]]
    parameter: str | None
    weights_keyword: str
    whole_labels: bool
    warm_start: bool
    own_packages: frozenset[str]

    @property
    def subject(self) -> Any:
        """What a reproducer has to import."""
        return self.kind

    @property
    def may_overwrite(self) -> bool:
        """Whether it was told that it may change X."""
        return self.settings.get("copy_X") is False

    def settings_for(self, instance: Instance) -> dict[str, Any]:
        """All that it is given."""
        strength = {self.parameter: instance.lam} if self.parameter else {}
        warm = {"warm_start": True} if instance.refit and self.warm_start else {}
        return self.settings | self.efforts[instance.effort] | strength | warm

    def fitter(self, instance: Instance) -> Fit:
        """Its calls fit one estimator, which keeps the instance's λ."""
        estimator = built(self.kind, self.settings_for(instance))
        for name, value in deepcopy(self.attributes).items():
            setattr(estimator, name, value)

        def fit(X: Any, y: Any, weights: Any, _: float) -> tuple[Any, Any]:
            estimator.fit(X, y, **({} if weights is None else {self.weights_keyword: weights}))
            if not hasattr(estimator, "coef_"):
                raise UnreadableAnswer("it has no coef_ after fit")
            return dense(estimator.coef_), getattr(estimator, "intercept_", None)

        return fit


def built(kind: type, settings: dict[str, Any]) -> Any:
    """An estimator that shares nothing with another."""
    arguments = deepcopy({name: value for name, value in settings.items() if "." not in name})
    for name in settings.keys() - arguments.keys():
        argument, attribute = name.split(".")
        setattr(arguments[argument], attribute, settings[name])
    return kind(**arguments)


def attempt(
    call: FunctionCall | EstimatorCall, instance: Instance, shape: tuple[int, ...]
) -> Reply:
    """Fit the instance, and turn every way of failing into a reply. `shape` is that of w."""
    X, y, weights = given = instance.arrays(call.whole_labels)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            fit = call.fitter(instance)
            for count, earlier in enumerate(instance.earlier):
                other_X, other_y, other_weights = earlier.arrays(call.whole_labels)
                X[:] = other_X  # after the first fit, the caller changes one array in place
                fit(X if count else other_X, other_y, other_weights, earlier.lam)
                caught.clear()
            w, b = fit(X, y, weights, instance.lam)
    except UnreadableAnswer as error:
        return Reply("crashed", str(error))
    except (Exception, SystemExit) as error:
        return _failure(error, call.own_packages)

    originals = instance.X, instance.y, instance.sample_weight
    for name, after, before in zip(("X", "y", "sample_weight"), given, originals, strict=True):
        if not call.may_overwrite and not np.array_equal(dense(after), before):  # type: ignore[arg-type]
            return Reply("crashed", f"it changed its input {name}")
    said = (
        f"{warning.category.__name__}: {first_line(warning.message)}"
        for warning in caught
        if not issubclass(warning.category, _ABOUT_THE_FUTURE)
    )
    return Reply.of(w, b, shape, next(filter(_NOT_CONVERGED.search, said), None))


def _failure(error: BaseException, own_packages: frozenset[str]) -> Reply:
    """A refusal is an error about the input that the solver's own code raises on purpose."""
    last = error.__traceback__
    assert last is not None
    while last.tb_next:
        last = last.tb_next
    frame, code = last.tb_frame, last.tb_frame.f_code
    is_own = str(frame.f_globals.get("__name__")).partition(".")[0] in own_packages
    on_purpose = is_own and code.co_code[last.tb_lasti :][:1] == bytes([dis.opmap["RAISE_VARARGS"]])
    place = f"{frame.f_globals.get('__name__')}:{last.tb_lineno}"
    said = f"{type(error).__name__} at {place}: {first_line(error)}"
    if on_purpose and _NOT_CONVERGED.search(f"{type(error).__name__}: {error}"):
        return Reply("unconverged", said)
    wraps_another = error.__cause__ or (error.__context__ and not error.__suppress_context__)
    is_trouble = isinstance(error, np.linalg.LinAlgError) or _NUMERICAL_TROUBLE.search(str(error))
    is_about_input = isinstance(error, ValueError | TypeError) and not (wraps_another or is_trouble)
    if isinstance(error, NotImplementedError) or (on_purpose and is_about_input):
        return Reply("refused", said, raised=True)
    return Reply("crashed", f"it raised {said}", raised=True)
