"""Where the parts of a picture, or of an error's gauge, go on the page."""

import math
from collections.abc import Iterable

from verifiedml.reporting.drawing import Mark, Panel, Picture, Point

SIZE = 240
_GAUGE_DECADES = 6


class Canvas:
    """Turns a panel's coordinates into those of a square SVG."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.left, self.top, self.side = (32, 6, SIZE - 40) if panel.axes else (0, 0, SIZE)
        self.bottom = self.top + self.side

    def x(self, value: float) -> float:
        return round(self.side * _share(value, self.panel.x), 1)

    def y(self, value: float) -> float:
        return round(self.side * (1 - _share(value, self.panel.y)), 1)

    def beside(self, x: float, y: float) -> Point:
        """The place for a point's label: on its side that faces away from the middle."""
        left, top = self.x(x), self.y(y)
        angle = math.atan2(top - self.side / 2, left - self.side / 2)
        return round(left + 15 * math.cos(angle), 1), round(top + 15 * math.sin(angle), 1)

    def path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in points)


def ticks(span: tuple[float, float]) -> list[float]:
    """Up to seven round numbers within the span."""
    low, high = span
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) < 7)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def legend(picture: Picture) -> list[Mark]:
    """One mark for each meaning."""
    marks = {mark.meaning: mark for panel in picture.panels for mark in panel.marks if mark.meaning}
    return list(marks.values())


def gauge(ratio: float) -> float:
    """Where error/tolerance falls on a logarithmic scale from 0 to 100, on which 1 is at 75."""
    if ratio <= 0:
        return 0
    place = 75 + 75 * math.log10(ratio) / _GAUGE_DECADES
    return 100 if math.isnan(place) else round(min(max(place, 0), 100), 1)


def _share(value: float, span: tuple[float, float]) -> float:
    return (value - span[0]) / (span[1] - span[0])
