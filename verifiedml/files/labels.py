"""Labels as a learner takes them: numbers, ±1 for two classes, or the numbers of several."""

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
                f"row {row}: this loss needs a number as its label, not {label!r:.40}"
                + _header_advice(table)
            )
    if not options.is_classifier:
        return np.array(table.labels, dtype=float), ""
    if options.features is None:
        keys = sorted({_key(label) for label in first_row}, key=lambda key: (type(key) is str, key))
        numbers = {key: number for number, key in enumerate(keys)}
        return np.array([numbers[_key(label)] for label in table.labels], dtype=float), ""
    if options.classes:
        return _class_numbers(table, first_row, options)

    spelling: dict[float | str, float | str] = {}
    for label, row in first_row.items():
        spelling.setdefault(_key(label), label)
        if len(spelling) > 2:
            first, second, third = map(_shown, spelling.values())
            raise InvalidInput(
                f"row {row}: {third} is a third label, after {first} and {second}. If these are "
                "not the labels, name their column with --label; for several classes, the loss "
                "is multinomial" + _header_advice(table)
            )
    positive = _positive_class(spelling, options.positive)
    signs = {label: 1.0 if _key(label) == positive else -1.0 for label in first_row}
    y = np.array([signs[label] for label in table.labels])
    if options.positive is None and positive == 1:
        return y, ""
    reading = (f"{_shown(label)} is {signs[label]:+g}" for label in spelling.values())
    return y, f"Labels: {', '.join(sorted(reading))}."


def _class_numbers(
    table: Table, first_row: dict[float | str, int], options: DataOptions
) -> tuple[Floats, str]:
    """Each label's row of w. Letter case does not tell classes apart."""
    spelling = {_key(label): label for label in reversed(first_row)}
    if options.class_names is None:
        order = _sorted_classes(list(spelling.values()))
    else:
        order = list(map(as_label, options.class_names))
    numbers = {_key(label): number for number, label in enumerate(order)}
    for label, row in first_row.items():
        if _key(label) not in numbers:
            advice = _header_advice(table)
            raise InvalidInput(f"row {row}: {_shown(label)} is none of the model's classes{advice}")
    if not len(numbers) == len(spelling) == options.classes:
        found = ", ".join(map(_shown, list(spelling.values())[:-11:-1]))
        raise InvalidInput(
            f"w has rows for {options.classes} classes, but the file has {len(spelling)}: {found}. "
            "If these are not the labels, name their column with --label" + _header_advice(table)
        )
    y = np.array([numbers[_key(label)] for label in table.labels], dtype=float)
    return y, f"Classes, in the order of w's rows: {', '.join(map(_shown, order))}."


def _sorted_classes(labels: list[float | str]) -> list[float | str]:
    """As in scikit-learn, unless letter case or a mix of words and numbers would decide."""
    if len({type(label) for label in labels}) == 1 and sorted(labels) == sorted(labels, key=_key):
        return sorted(labels)
    shown = ", ".join(map(_shown, labels[:-11:-1]))
    raise InvalidInput(f"say with --classes in which order w's rows have the labels {shown}")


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
