"""The settings that say when a solver stops, and their values at each effort."""

import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from verifiedml.linear.estimators.settings import library_of

_TOLERANCE = re.compile(r"(\w+\.)?([a-z]?|\w+_)tol(erance)?")
_COUNT = re.compile(r"(\w+\.)?((max|n|num)_?)?(iter(ation)?s?|steps|epochs|sweeps|passes)")

_TIGHT_TOLERANCE = 1e-10
_MANY_ITERATIONS = 100_000
# Stochastic descent has no test of convergence, only of a stall. It runs until it says it gave up.
_SGD_PASSES = 3_000
_SAG_PASSES = 5_000  # where it diverges, it uses them all
# Newton's method or a working set needs some 50. Short of the tolerance, it uses them all.
_OUTER_STEPS = 500
_LIBSVM_ITERATIONS = 5_000_000  # it counts updates of two rows, not passes


def more(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Ten times the iterations, and a far smaller tolerance."""
    return {name: 10 * value for name, value in _counts(settings).items()} | {
        name: value / 1e3 for name, value in _tolerances(settings).items()
    }


def no_looser(settings: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `others` that make it stop later than `settings` do."""
    counts, tolerances = _counts(settings), _tolerances(settings)
    return {
        name: value for name, value in _counts(others).items() if value > counts.get(name, value)
    } | {
        name: value
        for name, value in _tolerances(others).items()
        if value < tolerances.get(name, value)
    }


def tight(settings: Mapping[str, Any], known: type | None) -> dict[str, Any]:
    """The changes under which a correct estimator reaches the optimum, or says that it did not."""
    # glum's gradient_tol is None until its fit chooses one.
    unset = [name for name in ("gradient_tol", "max_iter") if settings.get(name, 0) in (None, -1)]
    wanted: dict[str, Any] = dict.fromkeys(_tolerances(settings), _TIGHT_TOLERANCE)
    for name, count in _counts(settings).items():
        if not wanted and not unset:
            return more(settings)  # it will use them all
        if name.endswith("max_iter") or known is None:
            wanted[name] = max(count, _iterations(settings, known))
    changes = no_looser(settings, wanted)
    for name in unset:
        changes[name] = _iterations(settings, known) if name == "max_iter" else _TIGHT_TOLERANCE
    if "n_iter_no_change" in settings:
        changes["n_iter_no_change"] = _SGD_PASSES
    return changes


def _iterations(settings: Mapping[str, Any], known: type | None) -> int:
    solver = str(settings.get("solver"))
    if "n_iter_no_change" in settings:
        return _SGD_PASSES
    if solver in ("sag", "saga"):
        return _SAG_PASSES
    if known is None or solver == "lbfgs":
        return _MANY_ITERATIONS
    if known.__name__ in ("SVC", "SVR"):
        return _LIBSVM_ITERATIONS
    is_outer = solver.startswith("newton") or library_of(known) != "sklearn"
    return _OUTER_STEPS if is_outer else _MANY_ITERATIONS


def _counts(settings: Mapping[str, Any]) -> dict[str, Any]:
    return _positive(settings, _COUNT, Integral)


def _tolerances(settings: Mapping[str, Any]) -> dict[str, Any]:
    return _positive(settings, _TOLERANCE, Real)


def _positive(settings: Mapping[str, Any], names: re.Pattern[str], kind: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in settings.items()
        if names.fullmatch(name) and isinstance(value, kind) and float(str(value)) > 0
    }
