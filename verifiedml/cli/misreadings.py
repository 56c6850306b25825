"""Before a model is called wrong: is it the optimum of the same file, read in another way?

A file need not say which column is the label. The defaults are then a guess, and a model that fits
another reading shows that the guess was at fault. That leads to a refusal, and never to a pass.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from verifiedml import linear
from verifiedml.cli.model_options import Model
from verifiedml.errors import InvalidInput
from verifiedml.files.data import Data, read_data
from verifiedml.files.labels import as_label
from verifiedml.files.table import DataOptions
from verifiedml.numerics.arrays import Floats, floats, is_sparse
from verifiedml.numerics.exact import nearest_float

# The data as it may have been meant, and the end of a sentence that says how to settle that.
Reading: TypeAlias = tuple[Data, str]

# How many times nearer to the optimum a model must be, to show that a reading was meant.
_FAR_NEARER = 10
_LABELS_TRIED = 3
# Both are loose, so as to admit a model whose solver stopped early.
_MOST_IMBALANCE, _KINK_WIDTH = 0.1, 0.01
_LIKE_WEIGHTS = re.compile(r".*weight.*|s?w|wg?ts?", re.IGNORECASE)


@np.errstate(all="ignore")
def refuse_if_misread(
    path: Path, options: DataOptions, data: Data, model: Model, distance: float
) -> None:
    """`distance` is a lower bound on how far the model is from the optimum of `data`."""
    for other, advice in (
        *_with_other_labels(options, data, model),
        *_with_weights(path, options, data),
        *_without_numeric_header(options, data),
        *_without_totals(data),
    ):
        try:
            found = linear.certify(model.learner, other.X, other.y, model.w, model.b, other.weights)
        except InvalidInput:
            continue
        if _FAR_NEARER * found.distance[1] < distance:
            raise InvalidInput(f"{path}: the model is far nearer to the optimum if {advice}")


def _with_other_labels(options: DataOptions, data: Data, model: Model) -> Iterator[Reading]:
    """The few columns that the model fits best as the label, if the others are its features."""
    table = data.table
    if not table.label_choices or any(isinstance(label, str) for label in table.labels):
        return
    columns = np.insert(data.X.T, table.label_at, floats(table.labels, "y"), axis=0)
    if options.classes:
        others = ((at, _as_classes(column, options.classes)) for at, column in enumerate(columns))
        found = [(at, y) for at, y in others if y is not None and at != table.label_at]
    else:
        found = _best_fitted(columns, options, data, model)
    for at, y in found[:_LABELS_TRIED]:
        choice = table.label_choices[at]
        other = replace(data, X=np.delete(columns, at, axis=0).T, y=y)
        yield other, f"the labels are in {choice}; say which column holds them with --label"


def _as_classes(column: Floats, count: int) -> Floats | None:
    classes, numbers = np.unique(column, return_inverse=True)
    return numbers.astype(float) if len(classes) == count else None


def _best_fitted(
    columns: Floats, options: DataOptions, data: Data, model: Model
) -> list[tuple[int, Floats]]:
    """The places and labels of the columns on which the model is nearly stationary, best first."""
    w, learner = floats(model.w, "w"), model.learner
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    penalty_slope = learner.float_lam * float(w @ learner.A.times(w))
    penalty_slope += float(np.sum(floats(learner.l1, "l1") * np.abs(w)))
    scores, fits = w @ columns[1:] + nearest_float(learner.exact_intercept(model.b)), []
    for at, column in enumerate(columns):
        if at:  # weight at − 1 passes from this column to the one before it
            scores += w[at - 1] * (columns[at - 1] - column)
        if at != data.table.label_at and (y := _as_targets(column, options)) is not None:
            slopes = np.array(learner.loss_function.slopes(scores, y, _KINK_WIDTH))
            imbalance = _imbalance(slopes * weights * scores, penalty_slope)
            if imbalance < _MOST_IMBALANCE:
                fits.append((imbalance, at, y))
    return [(at, y) for _, at, y in sorted(fits)]


def _as_targets(column: Floats, options: DataOptions) -> Floats | None:
    if not options.is_classifier:
        return column
    least, greatest = column.min(), column.max()
    if not ((column == least) | (column == greatest)).all():
        return None
    return np.where(column == as_label(options.positive or str(greatest)), 1.0, -1.0)


def _imbalance(loss_slopes: Floats, penalty_slope: float) -> float:
    """The objective's slope as (w, b) is scaled, over the sum of its terms' sizes.

    It is 0 at an optimum, and takes one pass over the rows. Each row has two one-sided slopes.
    """
    least, greatest = np.sort(loss_slopes, axis=0).sum(axis=1) + penalty_slope
    return float(max(least, -greatest, 0) / (np.abs(loss_slopes).max(axis=0).sum() + penalty_slope))


def _with_weights(path: Path, options: DataOptions, data: Data) -> Iterator[Reading]:
    if data.weights is not None or not path.is_file():  # a pipe cannot be read again
        return
    for name in filter(_LIKE_WEIGHTS.fullmatch, data.table.unused):
        with suppress(InvalidInput):
            other = read_data(path, replace(options, weights=name))
            yield other, f"{name!r} holds the sample weights; say so with --weights"


def _without_numeric_header(options: DataOptions, data: Data) -> Iterator[Reading]:
    """Columns may be named by years, positions or wavelengths."""
    if options.header is not None or not data.table.lacks_header or len(data.y) < 2:
        return
    first, row = data.X[0], data.table.rows[0]
    are_different_integers = (first % 1 == 0).all() and len(set(first)) == len(first)
    if are_different_integers or len(set(np.sign(np.diff(first)))) == 1:
        advice = f"row {row} is the header; give --header {row}, or --header 0 if there is none"
        yield _rows(data, slice(1, None)), advice


def _without_totals(data: Data) -> Iterator[Reading]:
    if is_sparse(data.X):
        return
    X, row = floats(data.X, "X"), data.table.rows[-1]
    if len(X) < 3 or not X[-1].any():
        return
    # A spreadsheet may have rounded them.
    if np.allclose(X[:-1].sum(axis=0), X[-1], rtol=1e-3, atol=1e-9 * abs(X[-1]).max()):
        yield _rows(data, slice(-1)), f"row {row} holds the totals of the rows above; delete it"


def _rows(data: Data, kept: slice) -> Data:
    weights = None if data.weights is None else data.weights[kept]
    return replace(data, X=data.X[kept], y=data.y[kept], weights=weights)
