"""Numbers as people type them on a command line. Each means its exact value."""

import math
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, TypeAlias

from verifiedml.errors import InvalidInput

EntryReader: TypeAlias = Callable[[str, str], Any]


def number(text: str, name: str) -> Fraction:
    """A decimal such as 2.5e-3, or a ratio such as 1/3."""
    from verifiedml.numerics.exact import fraction, rational

    top, slash, bottom = text.replace("−", "-").partition("/")
    try:
        parts = [
            fraction(rational(Decimal(part), name)) for part in (top, bottom if slash else "1")
        ]
        return parts[0] / parts[1]
    except (InvalidOperation, ZeroDivisionError):
        raise InvalidInput(
            f"{name} must be a number such as 2.5 or 1/3, not {text!r:.60}"
        ) from None


def limit(text: str, name: str) -> Fraction | float | None:
    """A number, an infinity, or None for `none`, `null` or nothing."""
    word = text.replace("−", "-").strip().lower()
    if word.lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if word.startswith("-") else math.inf
    return None if word in ("", "none", "null") else number(text, name)


def seconds(text: str, name: str) -> float:
    """A time such as 90, 90s, 10m or 2h."""
    found = re.fullmatch(r"(\d{0,9}\.?\d{1,9}) *(s|sec|m|min|h|)", text.strip().lower())
    if not found or not float(found[1]):
        raise InvalidInput(f"{name} must be a time such as 90s, 10m or 2h, not {text!r:.60}")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2][:1], 1)


def rows(text: str, name: str) -> range:
    """A row such as 3, or rows such as 3-4. 0 means none."""
    if text.strip().lower() in ("0", "none"):
        return range(0)
    found = re.fullmatch(r"([1-9]\d{0,5})(?:-(\d{1,6}))?", text.strip())
    numbers = range(int(found[1]), int(found[2] or found[1]) + 1) if found else None
    if not numbers:
        raise InvalidInput(f"{name} must be a row such as 3, rows such as 3-4, or 0 for none")
    return numbers


def vector(text: str, name: str, read: EntryReader = number) -> list[Any]:
    """Numbers between commas or spaces, with or without brackets."""
    inner = text.strip().strip("[]()").strip()
    if re.search(r"\d,\d", inner) and re.search(r"[^,\s]\s+[^,\s]", inner):
        raise InvalidInput(
            f"{name} is ambiguous: separate its entries by commas or by spaces, not both, "
            "and write decimals with a point"
        )
    entries = re.split(r"\s*,\s*|\s+", inner)
    return [read(entry, f"entry {at} of {name}") for at, entry in enumerate(entries, 1)]


def matrix(text: str, name: str) -> list[Any]:
    """Rows between semicolons, or nested brackets. A single row is returned as a vector."""
    rows = [vector(row, name) for row in re.split(r";|\]\s*,?\s*\[", text.strip().rstrip(";"))]
    if len({len(row) for row in rows}) > 1:
        raise InvalidInput(f"{name} has rows of unequal length")
    return rows if len(rows) > 1 else rows[0]


def bounds(text: str, name: str) -> list[Any]:
    """`lower,upper` for all weights, or `lower;upper` where either may be a vector."""
    sides = [vector(side, name, limit) for side in re.split(r";|\]\s*,?\s*\[", text)]
    if len(sides) == 1:
        return sides[0]
    return [side if len(side) > 1 else side[0] for side in sides]
