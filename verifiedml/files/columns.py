"""Which columns of a table hold the features, the label and the sample weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import is_missing
from verifiedml.files.decimals import is_number
from verifiedml.files.table import DataOptions, Table
from verifiedml.numerics.arrays import Floats

_LABEL_NAMES = ("y", "label", "labels", "target", "class")
_WEIGHT_NAME = "sample_weight"
# pandas gives the second to its index when it reads its own file back.
_NAME_OF_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)*")
_MOST_NAMES_LISTED = 40


@dataclass(frozen=True)
class Columns:
    """Each column's name, which may be empty, and its use. Columns count from 0."""

    names: list[str]
    features: list[int]
    label: int
    weights: int | None
    is_label_guessed: bool

    @property
    def numeric(self) -> list[int]:
        """The features, then the weights if there are any."""
        return self.features + ([] if self.weights is None else [self.weights])

    def uses(self, column: int) -> bool:
        """Whether the column is read at all."""
        return column == self.label or column in self.numeric

    def place(self, column: int) -> str:
        """The column, as an error names it."""
        name = self.names[column]
        return f"column {column + 1}" + (f" ({repr(name)[1:-1]:.40})" if name else "")

    def table(self, values: Floats, labels: Sequence[float | str], rows: Sequence[int]) -> Table:
        """`values` holds the `numeric` columns."""
        weights = None if self.weights is None else values[:, -1]
        if weights is not None and (weights < 0).any():
            raise InvalidInput(f"row {rows[int((weights < 0).argmax())]}: the weight is negative")
        uses = {
            "Features": self.features,
            "Label": [self.label],
            "Weights": self.numeric[len(self.features) :],
            "Not used": sorted(set(range(len(self.names))) - {self.label, *self.numeric}),
        }
        source = [f"{use}: {_listed(found, self.names)}." for use, found in uses.items() if found]
        source += [f"Rows {rows[0]} to {rows[-1]}."] if rows else []
        choices = sorted([*self.features, self.label])
        return Table(
            values[:, : len(self.features)],
            labels,
            rows,
            " ".join(source),
            weights,
            label_choices=list(map(self.place, choices)) if self.is_label_guessed else (),
            label_at=choices.index(self.label),
            unused=[self.names[column] for column in uses["Not used"]],
            lacks_header=not any(self.names),
        )


def has_known_name(names: list[str], options: DataOptions) -> bool:
    """Whether one of these is a name by which a column is looked for."""
    known = [*_LABEL_NAMES, _WEIGHT_NAME, options.label, options.weights, *(options.names or [])]
    wanted = {name.strip().casefold() for name in known if name}
    return any(name.strip().casefold() in wanted for name in names)


def choose_columns(names: list[str], sample: list[list[str]], options: DataOptions) -> Columns:
    """`sample` holds the first rows of data."""

    def cells(column: int) -> list[str]:
        return [row[column].strip() for row in sample if column < len(row)]

    named = _columns_named(options.names or [], names)
    others = [at for at, name in enumerate(names) if name or any(cells(at))]
    others = sorted(set(others) - set(named))
    weights = _find(options.weights, [_WEIGHT_NAME], names, others, "--weights")
    label = _find(options.label, _label_names(names, others), names, others, "--label")
    if label in named or weights in named or (label == weights and label is not None):
        raise InvalidInput("one column cannot be two of the label, the weights and a feature")
    others = [column for column in others if column != weights]
    while any(names) and options.may_have_spare(len(others) + len(named)):
        if others[0] == label or not _NAME_OF_ROW_NAMES.fullmatch(names[others[0]]):
            break
        del others[0]

    if label is None:
        if not others or (named and len(others) > 1) or _ends_in_a_series(others, names):
            raise InvalidInput("say with --label which column holds the labels")
        label = others[-1]
    features = named or [column for column in others if column != label]
    if options.features not in (None, len(features)):
        raise InvalidInput(
            f"it has {len(features)} columns beside the label, but the model has "
            f'{options.features} weights; a list "features" in the model picks columns by name, '
            "and --weights names a column of sample weights. " + _what_names_are(names)
        )
    is_guess = options.label is None and not named
    if is_guess and label != others[-1] and _may_be_feature(label, others, names):
        last = others[-1]
        if _could_be_labels(cells(last), options):
            raise InvalidInput(
                f"the labels could be {_listed([label], names)}, by its name, or "
                f"{_listed([last], names)}, as the last column; say which with --label"
            )
    return Columns(names, features, label, weights, is_guess)


def _label_names(names: list[str], columns: list[int]) -> Sequence[str]:
    """In x, y, class the y is a coordinate."""
    folded = [names[column].casefold() for column in columns]
    not_y = [name for name in _LABEL_NAMES if name != "y"]
    return not_y if "x" in folded and folded[-1] in not_y else _LABEL_NAMES


def _ends_in_a_series(columns: list[int], names: list[str]) -> bool:
    """As in price, x1, x2 or price, 0, 1, where the odd name is the likelier label."""
    stems = [names[column].rstrip("0123456789") for column in columns]
    last = names[columns[-1]]
    is_numbered = last.isdecimal() or (last != stems[-1] and stems[-1] in stems[:-1])
    return is_numbered and len(set(stems)) > 1


def _may_be_feature(label: int, columns: list[int], names: list[str]) -> bool:
    """Whether this column, which has a label's name but is not the last, may be a feature."""
    name = names[label].casefold()
    if name in ("label", "labels"):
        return False
    is_coordinate = name == "y" and len(columns) > 2 and "x" in map(str.casefold, names)
    return label != columns[0] or name == "class" or is_coordinate


def _could_be_labels(cells: list[str], options: DataOptions) -> bool:
    values = {cell.casefold() for cell in cells if not is_missing(cell)}
    if options.is_classifier:
        return len(values) <= (options.classes or 2)
    return all(map(is_number, values))


def _columns_named(wanted: Sequence[str], names: list[str]) -> list[int]:
    """Letter case matters only between names that differ in nothing else."""
    alike: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        alike.setdefault(name.casefold(), []).append(column)
    columns = []
    for name in wanted:
        found = alike.get(name.casefold(), [])
        found = [column for column in found if names[column] == name] or found
        if len(found) != 1:
            raise InvalidInput(
                f"{len(found)} columns are headed {name!r}, a feature of the model. "
                + _what_names_are(names)
            )
        columns += found
    if len(set(columns)) < len(columns):
        raise InvalidInput("two features of the model name the same column")
    return columns


def _find(
    given: str | None, usual: Sequence[str], names: list[str], free: list[int], option: str
) -> int | None:
    """The column that the option names or numbers, or else a `free` one with a usual name."""
    if given is None:
        found = [column for column in free if names[column].casefold() in usual]
    else:
        found = [at for at, name in enumerate(names) if name.casefold() == given.strip().casefold()]
        found = [column for column in found if names[column] == given] or found
    if len(found) > 1:
        candidates = " or ".join(f"{column + 1} ({names[column]})" for column in found)
        raise InvalidInput(f"say with {option} which column it is: {candidates}")
    if found or given is None:
        return found[0] if found else None
    if given.isdecimal() and len(given) < 10 and 1 <= int(given) <= len(names):
        return int(given) - 1
    raise InvalidInput(
        f"{option} {given!r:.60} is no column's name, nor a number from 1 to {len(names)}"
    )


def _what_names_are(names: list[str]) -> str:
    if any(names):
        return f"The header has {_listed(range(len(names)), names)}"
    return "No header was found; --header gives its row"


def _listed(columns: Sequence[int], names: list[str]) -> str:
    if not any(names) and len(columns) > 2 and columns[-1] - columns[0] == len(columns) - 1:
        return f"columns {columns[0] + 1} to {columns[-1] + 1}"
    shown = [repr(f"{names[at]:.60}") if names[at] else f"column {at + 1}" for at in columns]
    if len(shown) > _MOST_NAMES_LISTED:
        shown[10:-10] = [f"{len(shown) - 20} more"]
    return ", ".join(shown)
