"""Labels as a learner takes them: numbers for ridge, and ±1 for a classifier."""

import math

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import BOOLEANS, MISSING
from verifiedml.files.table import DataOptions, Table
from verifiedml.numerics.arrays import Floats


def targets(table: Table, options: DataOptions) -> tuple[Floats, str]:
    """y, and a sentence that says how labels other than ±1 and 0/1 were read."""
    first_row: dict[float | str, int] = {}
    for label, row in zip(table.labels, table.rows, strict=True):
        if first_row.setdefault(label, row) != row:
            continue
        if _key(label) in MISSING or (isinstance(label, float) and not math.isfinite(label)):
            raise InvalidInput(f"row {row}: the label is missing or not finite")
        if isinstance(label, str) and not options.is_classifier:
            raise InvalidInput(
                f"row {row}: ridge needs a number as its label, not {label!r:.40}"
                + _header_advice(table)
            )
    if not options.is_classifier:
        return np.array(table.labels, dtype=float), ""

    spelling: dict[float | str, float | str] = {}
    for label, row in first_row.items():
        spelling.setdefault(_key(label), label)
        if len(spelling) > 2:
            first, second, third = map(_shown, spelling.values())
            raise InvalidInput(
                f"row {row}: {third} is a third label, after {first} and {second}. If these are "
                "not the labels, name their column with --label" + _header_advice(table)
            )
    positive = _positive_class(spelling, options.positive)
    signs = {label: 1.0 if _key(label) == positive else -1.0 for label in first_row}
    y = np.array([signs[label] for label in table.labels])
    if options.positive is None and positive == 1:
        return y, ""
    reading = (f"{_shown(label)} is {signs[label]:+g}" for label in spelling.values())
    return y, f"Labels: {', '.join(sorted(reading))}."


def _header_advice(table: Table) -> str:
    """A header such as 0,1,kind reads as a row whose label no other row has."""
    first = table.labels[0]
    may_be_header = table.rows[0] == 1 and isinstance(first, str) and table.labels.count(first) == 1
    return ". If row 1 is a header, give --header 1" if may_be_header else ""


def _positive_class(spelling: dict[float | str, float | str], named: str | None) -> float | str:
    classes = set(spelling)
    listed = " and ".join(map(_shown, spelling.values()))
    if named is not None:
        positive = _key(as_label(named))
        if positive not in classes and len(classes) > 1:
            raise InvalidInput(f"the positive label {named!r} is neither of {listed}")
        return positive
    if classes <= {-1.0, 1.0} or classes <= {0.0, 1.0}:
        return 1.0
    # As in scikit-learn, the later of the two in sorted order, unless letter case would decide.
    if len(classes) == 2 and len({type(label) for label in classes}) == 1:
        later = max(spelling.values())
        if _key(later) == max(classes):
            return _key(later)
    raise InvalidInput(f"say with --positive which label means +1; the file has {listed}")


def as_label(text: str) -> float | str:
    """A number if the text is one. True is 1, and False is 0."""
    try:
        return float(text)
    except ValueError:
        return BOOLEANS.get(text.strip().lower(), text.strip())


def _key(label: float | str) -> float | str:
    return label.casefold() if isinstance(label, str) else label


def _shown(label: float | str) -> str:
    return f"{label!r:.40}" if isinstance(label, str) else f"{label:g}"
