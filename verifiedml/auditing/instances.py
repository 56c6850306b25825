"""What a solver is handed, and what it hands back."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, Integers, Matrix, floats


@dataclass(frozen=True, eq=False)
class Instance:
    """One fit, in the solver's own conventions.

    The arrays are dense doubles, and the flags say in what form the solver gets them. With
    `float32` they hold only numbers that float32 represents.

    Attributes:
        lam: the solver's own parameter, which may be C.
        refit: whether the solver fits `earlier` first, and must then forget it.
    """

    X: Floats
    y: Floats
    lam: float
    sample_weight: Floats | None = None
    sparse: bool = False
    float32: bool = False
    column_major: bool = False
    refit: bool = False

    def representable(self) -> Instance:
        """This instance, rounded to float32 if that is how it is handed over."""
        if not self.float32:
            return self
        arrays = {"X": self.X, "y": self.y, "sample_weight": self.sample_weight}
        rounded: dict[str, Any] = {
            name: None if values is None else values.astype(np.float32).astype(float)
            for name, values in arrays.items()
        }
        return replace(self, **rounded)

    @property
    def earlier(self) -> Instance:
        """Another problem of the same shape."""
        return replace(self, X=2 * self.X[::-1], refit=False)

    @property
    def form(self) -> tuple[bool, ...]:
        """What decides the path through a solver's code, as opposed to the numbers."""
        return self.sample_weight is None, self.sparse, self.float32, self.column_major, self.refit

    @property
    def is_far_from_origin(self) -> bool:
        """Whether every feature's mean dwarfs the spread of the features."""
        spread = self.X.std(axis=0).max()
        return len(self.y) > 10 and bool(np.abs(self.X.mean(axis=0)).min() > 2 * spread)

    def rows(self, kept: slice | Integers) -> Instance:
        """The instance on some of its rows."""
        weights = None if self.sample_weight is None else self.sample_weight[kept]
        return replace(self, X=self.X[kept], y=self.y[kept], sample_weight=weights)

    def arrays(self, whole_labels: bool = False) -> tuple[Matrix, Floats, Floats | None]:
        """Fresh copies of X, y and the weights, as the solver gets them."""
        dtype: Any = np.float32 if self.float32 else np.float64
        X: Matrix = np.array(self.X, dtype, order="F" if self.column_major else "C")
        if self.sparse:
            from scipy import sparse

            X = (sparse.csc_array if self.column_major else sparse.csr_array)(X)
        weights = None if self.sample_weight is None else self.sample_weight.astype(dtype)
        return X, self.y.astype(int if whole_labels else dtype), weights

    def plain(self) -> dict[str, Any]:
        """As JSON data."""
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }


@dataclass(frozen=True, eq=False)
class Reply:
    """A solver's answer, or why there is none. `w` is finite and of the right length.

    Attributes:
        fatal, timed_out: whether the solver's process ended, and whether because it took too long.
        raised: whether a Python solver raised an error, other than to say that it did not converge.
    """

    status: Literal["answered", "unconverged", "refused", "crashed"]
    message: str = ""
    w: Floats | None = None
    b: float = 0.0
    fatal: bool = False
    timed_out: bool = False
    raised: bool = False

    @property
    def gist(self) -> str:
        """The message, without the details that change from one instance to the next."""
        return re.split(r": |; | \(", self.message)[0]

    @classmethod
    def of(cls, w: Any, b: Any, features: int, doubt: str | None = None) -> Reply:
        """Check what came back. `doubt` is the solver's own word that it did not converge."""
        try:
            coefficients, intercept = floats(w, "w"), floats(0.0 if b is None else b, "b")
        except InvalidInput as error:
            return cls("crashed", f"its answer cannot be read: {error}")
        if not coefficients.size == max(coefficients.shape, default=1) == features:
            shape = coefficients.shape
            return cls("crashed", f"its w has shape {shape}, but X has {features} columns")
        if intercept.size != 1:
            return cls("crashed", f"its b has shape {intercept.shape}, but must be one number")
        if not np.isfinite(np.append(coefficients, intercept)).all():
            return cls("crashed", "its answer holds NaN or an infinity")
        status: Literal["answered", "unconverged"] = "answered" if doubt is None else "unconverged"
        return cls(status, doubt or "", coefficients.flatten(), intercept.item())
