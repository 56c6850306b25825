"""Numbers in a table, whose decimal mark may be a point or a comma."""

import math
import re

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import BOOLEANS, is_missing

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER = {".": ",", ",": "."}
_TYPOGRAPHY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None})
_USUAL_BOOLEANS = {
    spell(word): value
    for word, value in BOOLEANS.items()
    for spell in (str.lower, str.title, str.upper)
}


class NumberReader:
    """Learns the decimal mark from the cells. 1,234 alone does not show it, and is not guessed."""

    def __init__(self, mark: str | None, delimiter: str) -> None:
        self._given = mark
        # Where commas separate the cells, or blanks do, a point is always a decimal mark.
        self._points_may_group = delimiter == ";"
        self._has_booleans = False
        self._sure: dict[str, tuple[int, str]] = {}
        self._unsure: dict[str, tuple[int, str]] = {}

    def row(self, cells: list[str]) -> list[float] | None:
        """The cells' values if all are finite numbers in the form seen so far. This is fast."""
        mark = self._given or next(iter(self._sure), None)
        text = "\0".join(cells)
        if (mark != "." and "." in text) or (mark != "," and "," in text) or "_" in text:
            return None
        plain = text.replace(",", ".").split("\0") if mark == "," else cells
        numbers = map(_USUAL_BOOLEANS.get, plain, plain) if self._has_booleans else plain
        try:
            values = list(map(float, numbers))
        except ValueError:
            return None
        return values if len(values) == len(cells) and math.isfinite(sum(values)) else None

    def cell(self, text: str, row: int) -> float | None:
        """The cell's value, or None if it is not a finite number. True is 1, and False is 0."""
        plain = text.translate(_TYPOGRAPHY).strip()
        if plain.lower() in BOOLEANS:
            self._has_booleans = True
            return BOOLEANS[plain.lower()]
        marks = [mark for mark in ".," if mark in plain]
        decimal = self._given or max(marks, key=plain.rindex, default=".")
        whole, mark, rest = plain.partition(decimal)
        if _GROUPED[_OTHER[decimal]].fullmatch(whole):
            whole = whole.replace(_OTHER[decimal], "")
        value = (
            None
            if _OTHER[decimal] in whole + rest
            else _finite(whole + mark.replace(",", ".") + rest)
        )
        if value is not None and marks and not self._given:
            may_group = _GROUPED[decimal].fullmatch(plain) and (
                decimal == "," or self._points_may_group
            )
            (self._unsure if may_group else self._sure).setdefault(decimal, (row, text))
        return value

    def confirm_marks(self) -> None:
        """Refuse a table whose numbers could be read in two ways."""
        for mark, (row, text) in (self._unsure | self._sure).items():
            if mark not in self._sure or _OTHER[mark] in self._sure:
                raise InvalidInput(
                    f"row {row}: the {mark!r} in {text.strip()!r} could be a decimal mark or "
                    "separate thousands; give the decimal mark with --decimal"
                )


def is_number(text: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return _finite(text) is not None or any(
        NumberReader(mark, "").cell(text, 0) is not None for mark in ".,"
    )


def count_numbers(cells: list[str]) -> int:
    """How many of the cells are numbers. In a wide table, the first hundred tell enough."""
    return sum(map(is_number, cells[:100]))


def not_a_number(text: str) -> str:
    """Why a cell was refused."""
    if is_missing(text):
        return "the value is missing"
    return f"{text.strip()!r:.40} is not a finite number"


def _finite(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None
