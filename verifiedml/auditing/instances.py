"""What a solver is handed, and what it hands back."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from verifiedml.auditing.handing import as_handed
from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, Integers, Mask, floats

Storage: TypeAlias = Literal[
    "int64", "uint8", "bool", "read-only", "strided", "sliced", "reversed", "unsorted", "repeated"
]
Effort: TypeAlias = Literal["default", "audited", "more"]


@dataclass(frozen=True, eq=False)
class Instance:
    """One fit, in the solver's own conventions.

    The arrays are dense doubles, and the flags say in what form the solver gets them. With
    `float32` they hold only numbers that float32 represents.

    Attributes:
        lam: the solver's own parameter, which may be C.
        refit: whether the solver fits `earlier` first, and must then forget it.
        storage: an unusual dtype or layout, which only a Python solver can be given.
        effort: the solver's stopping rules: its defaults, those that are audited, or tighter ones.
    """

    X: Floats
    y: Floats
    lam: float
    sample_weight: Floats | None = None
    sparse: bool = False
    float32: bool = False
    column_major: bool = False
    refit: bool = False
    storage: Storage | None = None
    effort: Effort = "audited"

    def representable(self) -> Instance:
        """This instance, rounded to the dtype in which it is handed over."""
        if self.storage in ("int64", "uint8", "bool"):
            return replace(self, X=self.X.round().astype(self.storage).astype(float))
        if not self.float32:
            return self
        arrays = {"X": self.X, "y": self.y, "sample_weight": self.sample_weight}
        rounded: dict[str, Any] = {
            name: None if values is None else values.astype(np.float32).astype(float)
            for name, values in arrays.items()
        }
        return replace(self, **rounded)

    @property
    def earlier(self) -> list[Instance]:
        """What a refit follows: another X, one with the same first and last rows, the same X."""
        if not self.refit:
            return []
        first, edited = replace(self, refit=False), self.X.copy()
        turned = first.rows(slice(None, None, -1))
        edited[1:-1] *= 2
        return [
            replace(first, X=2 * turned.X),
            replace(first, X=edited),
            replace(turned, X=self.X, lam=3 * self.lam),
        ]

    @property
    def form(self) -> dict[str, Any]:
        """What decides the path through a solver's code, as opposed to the numbers."""
        names = "sparse", "float32", "column_major", "storage"
        return {name: getattr(self, name) for name in names}

    @property
    def far_columns(self) -> Mask:
        """The features whose mean dwarfs their spread."""
        spread = self.X.std(axis=0)
        return np.asarray((spread > 0) & (np.abs(self.X.mean(axis=0)) > 10 * spread))

    def rows(self, kept: slice | Integers | Mask) -> Instance:
        """The instance on some of its rows."""
        weights = None if self.sample_weight is None else self.sample_weight[kept]
        return replace(self, X=self.X[kept], y=self.y[kept], sample_weight=weights)

    def columns(self, kept: slice | Integers | Mask) -> Instance:
        """The instance on some of its features."""
        return replace(self, X=self.X[:, kept])

    def distinct_rows(self) -> Instance:
        """The instance without the later copies of a row and its label."""
        _, first = np.unique(np.column_stack([self.X, self.y]), axis=0, return_index=True)
        return self.rows(np.sort(first))

    def arrays(self, whole_labels: bool = False) -> list[Any]:
        """Fresh copies of X, y and the weights, as the solver gets them."""
        return as_handed(self.X, self.y, self.sample_weight, **self.form, whole_labels=whole_labels)

    def plain(self) -> dict[str, Any]:
        """As JSON data."""
        fields = vars(self) | {"effort": None if self.effort == "audited" else self.effort}
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in fields.items()
            if name not in ("storage", "effort") or value
        }


@dataclass(frozen=True, eq=False)
class Reply:
    """A solver's answer, or why there is none. `w` and `b` are finite and of the right shape.

    Attributes:
        fatal, timed_out: whether the solver's process ended, and whether because it took too long.
        raised: whether it gave an error, other than to say that it did not converge.
    """

    status: Literal["answered", "unconverged", "refused", "crashed"]
    message: str = ""
    w: Floats | None = None
    b: Any = 0.0
    fatal: bool = False
    timed_out: bool = False
    raised: bool = False

    @property
    def gist(self) -> str:
        """The message, without the details that change from one instance to the next."""
        return re.split(r": |; | \(", self.message)[0]

    @classmethod
    def of(cls, w: Any, b: Any, shape: tuple[int, ...], doubt: str | None = None) -> Reply:
        """Check what came back. `doubt` is the solver's own word that it did not converge.

        `shape` is that of w: (features,), or (classes, features).
        """
        try:
            coefficients = floats(w, "w")
            intercept = floats(np.zeros(shape[:-1]) if b is None else b, "b")
        except InvalidInput as error:
            return cls("crashed", f"its answer cannot be read: {error}")
        if shape[:-1] == (2,) and coefficients.size == shape[1]:
            return cls("refused", "it fits one score to two classes")
        if coefficients.squeeze().shape != tuple(size for size in shape if size > 1):
            needed = "{:d} classes and ".format(*shape) if len(shape) > 1 else ""
            needed += f"{shape[-1]} columns"
            return cls("crashed", f"its w has shape {coefficients.shape}, but there are {needed}")
        if len(shape) > 1 and intercept.size == 1 and not intercept.any():
            intercept = np.zeros(shape[0])
        if intercept.size != math.prod(shape[:-1]):
            needed = "one number for each class" if len(shape) > 1 else "one number"
            return cls("crashed", f"its b has shape {intercept.shape}, but must be {needed}")
        if not np.isfinite(np.append(coefficients, intercept)).all():
            if doubt:
                return cls("unconverged", doubt)
            return cls("crashed", "its answer holds NaN or an infinity")
        status: Literal["answered", "unconverged"] = "answered" if doubt is None else "unconverged"
        b = intercept.flatten() if len(shape) > 1 else intercept.item()
        return cls(status, doubt or "", coefficients.reshape(shape).copy(), b)
