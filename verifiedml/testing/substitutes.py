"""The multiclass claims, with a user's function in the place of one of the library's."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import hypothesis
import numpy as np

from verifiedml import multiclass
from verifiedml.errors import InvalidInput
from verifiedml.multiclass.codewords import as_codewords
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats
from verifiedml.reporting.wording import crash
from verifiedml.testing.accidents import CRASHED
from verifiedml.testing.checks import Check, Violation
from verifiedml.testing.claims import Claim, declare
from verifiedml.testing.suite import shipped_claims

Function: TypeAlias = Callable[..., Numbers]


def claims_for(
    *,
    codewords: Function | None = None,
    loss: Function | None = None,
    gradient: Function | None = None,
    weights: Function | None = None,
    name: str = "own",
) -> list[Claim]:
    """The shipped claims that use each function given, with that function in the place of ours.

    A claim holds one substitute, and its id says which: `own-loss/margin-bound`. For M classes in
    d dimensions and n rows, f is n×d, labels has n classes from 0, and codewords is M×d.

    Args:
        codewords: `codewords(M)`, the M×(M − 1) vertices of a regular simplex on the unit sphere.
        loss: `loss(f, labels, codewords)`, each row's Σₖ exp(−½⟨f, y − yᵏ⟩).
        gradient: `gradient(f, probabilities, codewords)`, that of Σₖ βₖ·L(yᵏ, f) at one f ∈ ℝᵈ.
        weights: `weights(f, labels, codewords)`, each row's ½ Σₖ (y − yᵏ)·exp(−½⟨f, y − yᵏ⟩).
        name: starts each id, to tell two implementations apart in one run.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
        raise InvalidInput(f"name must be lower-case letters, digits and hyphens, not {name!r}")
    given = {_Codewords: codewords, _Loss: loss, _Gradient: gradient, _Weights: weights}
    claims = []
    for kind, function in given.items():
        if function is not None:
            kind.require_fit(function)
            claims += [_substituted(theorem, kind, function, name) for theorem in kind.theorems]
    if not claims:
        raise InvalidInput("claims_for needs at least one of codewords, loss, gradient and weights")
    declare(claims)
    return claims


def _substituted(theorem: str, kind: "type[_Library]", function: Function, name: str) -> Claim:
    shipped = shipped_claims()[f"mcboost/{theorem}"]

    # Without functools.wraps, which would attach the derivation: that proves nothing of `function`.
    def with_substitute(check: Check, **instance: Any) -> None:
        library = kind(function)
        shipped.function(check, **instance, library=library)
        hypothesis.assume(library.was_called)  # any other instance is no evidence about it

    signature = inspect.signature(shipped.function)
    with_substitute.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[p for p in signature.parameters.values() if p.name != "library"]
    )
    with_substitute.__doc__ = f"{shipped.statement}\n\nWith the given {kind.role} in place of ours."
    return replace(shipped, id=f"{name}-{kind.role}/{theorem}", function=with_substitute, file=None)


class _Library:
    """`verifiedml.multiclass`, but for the functions that a subclass builds on the user's."""

    role: str
    parameters: tuple[str, ...]
    theorems: tuple[str, ...]

    def __init__(self, function: Function) -> None:
        self._function = function
        self.was_called = False

    def __getattr__(self, name: str) -> Any:
        return getattr(multiclass, name)

    @classmethod
    def usage(cls) -> str:
        return f"{cls.role}({', '.join(cls.parameters)})"

    @classmethod
    def require_fit(cls, function: Function) -> None:
        wanted = f"{cls.role} must be a function that can be called as {cls.usage()}"
        if not callable(function):
            raise InvalidInput(f"{wanted}, but its type is {type(function).__name__}")
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            return  # compiled code may publish no signature
        try:
            signature.bind(*cls.parameters)
        except TypeError as error:
            raise InvalidInput(f"{wanted}: {error}") from None

    def _call(self, *arguments: Any, shape: tuple[int, ...]) -> Floats:
        """The function's answer. Nothing that it does can reach the property's own arrays."""
        self.was_called = True
        lent = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        try:
            answer = self._function(*lent)
        except SystemExit:
            raise self._fault("called sys.exit") from None
        except Exception as error:
            raise Violation(f"{CRASHED}: {crash(self.usage(), error)}") from error
        for parameter, before, after in zip(self.parameters, arguments, lent, strict=True):
            if not np.array_equal(before, after):
                raise self._fault(f"changed its argument {parameter}")
        return self._checked(answer, shape)

    def _checked(self, answer: Numbers, shape: tuple[int, ...]) -> Floats:
        if answer is None:
            raise self._fault("returned None")
        try:
            values = finite_floats(answer, "the result")
        except InvalidInput as error:
            raise self._fault(f"gave no usable answer: {error}") from None
        if values.shape != shape:
            raise self._fault(f"returned shape {values.shape}, where {shape} is needed")
        precision = np.asarray(answer).dtype
        if precision in (np.float16, np.float32):
            raise self._fault(f"returned {precision}, but the tolerances are those of float64")
        return values.copy()

    def _fault(self, what: str) -> Violation:
        return Violation(f"failed: {self.usage()} {what}")


class _Codewords(_Library):
    role = "codewords"
    parameters = ("classes",)
    theorems = (
        *("simplex-optimality", "margin-bound", "bayes-consistency"),
        *("underdetermined", "adaboost-reduction"),
    )

    def simplex_codewords(self, classes: int) -> Floats:
        try:
            return as_codewords(self._call(classes, shape=(classes, classes - 1)))
        except InvalidInput as error:
            raise self._fault(f"gave no unit vectors for {classes} classes: {error}") from None


class _Loss(_Library):
    role = "loss"
    parameters = ("f", "labels", "codewords")
    theorems = (
        *("margin-bound", "risk-derivatives", "strict-convexity", "bayes-consistency"),
        *("underdetermined", "cd-direction", "gd-direction", "convergence"),
    )

    def margin_loss(self, f: Floats, labels: Numbers, codewords: Floats) -> Floats:
        rows = np.atleast_2d(f)
        losses = self._call(rows, np.atleast_1d(labels), codewords, shape=(len(rows),))
        return losses.reshape(np.shape(labels))[()]

    def conditional_risk(self, f: Floats, probabilities: Floats, codewords: Floats) -> Floats:
        classes = np.flatnonzero(probabilities)
        losses = self.margin_loss(np.tile(f, (len(classes), 1)), classes, codewords)
        return probabilities[classes] @ losses


class _Gradient(_Library):
    role = "gradient"
    parameters = ("f", "probabilities", "codewords")
    theorems = ("risk-derivatives", "bayes-consistency")

    def risk_gradient(self, f: Floats, probabilities: Floats, codewords: Floats) -> Floats:
        return self._call(f, probabilities, codewords, shape=f.shape)


class _Weights(_Library):
    role = "weights"
    parameters = ("f", "labels", "codewords")
    theorems = ("cd-direction", "gd-direction", "convergence")

    def gd_weights(self, f: Floats, labels: Numbers, codewords: Floats) -> Floats:
        return self._call(f, labels, codewords, shape=f.shape)

    def cd_weights(self, f: Floats, labels: Numbers, codewords: Floats, coordinate: int) -> Floats:
        return self.gd_weights(f, labels, codewords)[:, coordinate]
