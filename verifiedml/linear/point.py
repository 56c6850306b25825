"""Names for the two parts of a point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide

Entries = TypeVar("Entries", Floats, Ball, Wide)


@dataclass(frozen=True, slots=True)
class Point(Generic[Entries]):
    """(w, b), or anything with an entry for each of theirs, such as a step or a gradient.

    `stacked` holds w and then b along its last axis, as a product with [X, 1] takes them. With
    several outputs it has a row for each, and so has w.
    """

    stacked: Entries

    @property
    def w(self) -> Entries:
        """The coefficients of the features."""
        return self.stacked[..., :-1]

    @property
    def b(self) -> Entries:
        """The intercept."""
        return self.stacked[..., -1]


def stack(w: Floats, b: Any) -> Floats:
    """w and b in one array, as `Point` holds them."""
    stacked = np.empty((*w.shape[:-1], w.shape[-1] + 1))
    stacked[..., :-1], stacked[..., -1] = w, b
    return stacked
