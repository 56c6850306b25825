"""What each data reader is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifiedml.numerics.arrays import Floats, Matrix


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """What the model says about its data, and the choices that a file can leave open.

    Attributes:
        features: their number. None if there is no model; classes are then numbered from 0.
        names: the features' names, in the order of w, if the model has them.
        label, weights: a column's name, or its number from 1.
        positive: the label that means +1.
        classes: for the multinomial loss, how many there are.
        class_names: their labels, in the order of w's rows, if the model has them.
        decimal: "." or ",".
        header: the header's rows, of which the first has the names. Empty if there is none.
        sheet: the name of a workbook's sheet.
        first_index: the index of a LIBSVM file's first feature, 0 or 1.
    """

    features: int | None
    is_classifier: bool
    names: Sequence[str] | None = None
    label: str | None = None
    weights: str | None = None
    positive: str | None = None
    classes: int | None = None
    class_names: Sequence[str] | None = None
    decimal: str | None = None
    header: range | None = None
    sheet: str | None = None
    first_index: int | None = None

    def may_have_spare(self, columns: int) -> bool:
        """Whether so many columns may be more than the features and the label."""
        return columns > (self.features or 1) + 1

    @property
    def last_header_row(self) -> int:
        """0 if no header's rows were given."""
        return self.header[-1] if self.header else 0


@dataclass(frozen=True, eq=False)
class Table:
    """A data set as its file has it.

    Attributes:
        labels: numbers, or else words.
        rows: each row's number in the file.
        source: sentences that say which parts of the file were used for what.
        label_choices: if the label's column was a guess, it and the features', in the file's order.
        label_at: the label's place among those.
        unused: the names of the columns or arrays that were not read.
        lacks_header: whether the file could have had a header, and none was found.
    """

    X: Matrix
    labels: Sequence[float | str]
    rows: Sequence[int]
    source: str
    weights: Floats | None = None
    label_choices: Sequence[str] = ()
    label_at: int = 0
    unused: Sequence[str] = ()
    lacks_header: bool = False
