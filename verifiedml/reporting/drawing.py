"""What a picture is made of. Whoever knows the mathematics fills these in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Point: TypeAlias = tuple[float, float]
Pen: TypeAlias = Literal["main", "dashed", "faint", "band", "dot", "positive", "negative", "cross"]


@dataclass(frozen=True)
class Mark:
    """A line through the points, the region that they enclose, or a sign at each.

    Attributes:
        pen: "main", "dashed" and "faint" draw lines, "band" a region, and the others signs.
        meaning: its entry in the legend, if it needs one.
        labels: a text beside each sign.
    """

    pen: Pen
    points: Sequence[Point]
    meaning: str = ""
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Panel:
    """One plot, with the ranges that it shows.

    Attributes:
        axes: the names of x and y. Without them, no axes are drawn.
    """

    title: str
    subtitle: str
    x: tuple[float, float]
    y: tuple[float, float]
    marks: Sequence[Mark]
    axes: tuple[str, str] | None = None


@dataclass(frozen=True)
class Picture:
    """Panels side by side. `explains` has the ids of the results that they illustrate."""

    title: str
    caption: str
    panels: Sequence[Panel]
    explains: Sequence[str]
