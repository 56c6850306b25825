"""Reads the objective and the model off another library's fit, without importing that library.

A wrong translation would be a false alarm, so a class or a setting that is not known is refused.
"""

from collections.abc import Iterator
from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators import celer, glum, scikit_learn, skglm, statsmodels, wrappers
from verifiedml.linear.estimators.fit import Fit, Training
from verifiedml.linear.estimators.settings import BY_HAND, library_of

__all__ = ["LIBRARIES", "Fit", "Training", "translate"]

LIBRARIES = {"sklearn": scikit_learn, "glum": glum, "skglm": skglm, "celer": celer}


def translate(estimator: Any, data: Training) -> Iterator[Fit]:
    """The separate problems that the estimator solved: one, or one for each output or class."""
    kind = type(estimator)
    library, name = library_of(kind), kind.__name__
    if library == "statsmodels":
        yield statsmodels.fit_of(estimator, data)
    elif parts := wrappers.WRAPPERS.get((library, name)):
        for part in parts(estimator, data):
            yield from translate(*part)
    elif library in LIBRARIES and name in LIBRARIES[library].READERS:
        yield from LIBRARIES[library].fits_of(estimator, data)
    else:
        raise InvalidInput(_why_unknown(kind))


def _why_unknown(kind: type) -> str:
    name = kind.__name__
    if library_of(kind) in LIBRARIES:
        return f"certify cannot state the objective of {library_of(kind)}'s {name}. {BY_HAND}"
    for parent in kind.__mro__:
        if library_of(parent) in (*LIBRARIES, "statsmodels"):
            return f"{name} extends {parent.__name__}, and may minimise something else. {BY_HAND}"
    return (
        "expected a Learner, or a linear model fitted by scikit-learn, glum, skglm, celer or "
        f"statsmodels, not {name}"
    )
