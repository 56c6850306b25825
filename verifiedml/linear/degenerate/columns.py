"""Finds the columns that are combinations of others, such as copies and full one-hot blocks."""

import numpy as np

from verifiedml.linear.checker import exact
from verifiedml.linear.checker.dependent_columns import Dependence, minimisers_with
from verifiedml.linear.checker.polyhedra import MinimiserSet
from verifiedml.linear.locate import locate
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Integers
from verifiedml.numerics.exact import exact_matrix, nearest_floats
from verifiedml.numerics.products import Design

# A column is suspect if the others leave this share of its squared length.
_DEPENDENT = 1e-13
_MAX_COLUMNS, _MAX_ENTRIES = 2000, 10_000_000
# The columns of a polyhedron, and the bits in all the denominators of one dependence.
MAX_MOVING, _MAX_BITS = 400, 10_000_000


def suspect_columns(problem: Problem, order: Integers) -> dict[tuple[int, ...], list[int]]:
    """For each set of these `loose_columns`, those that seem to be combinations of just them."""
    if not 0 < len(order) <= _MAX_COLUMNS:
        return {}
    features = problem.X.shape[1]
    weights = order[order < features]
    gram = Design(problem.X[:, weights] * (1 / problem.design.scale[weights])).gram(
        np.ones(len(problem.y))
    )
    places = np.where(order < features, np.arange(len(order)) - problem.learner.intercept, -1)
    gram = gram[np.ix_(places, places)]
    lengths = np.sqrt(gram.diagonal()) + 1e-150
    gram /= lengths * lengths[:, None]
    basis = _independent(gram.copy())
    others = np.setdiff1d(np.arange(len(order)), basis)
    coefficients = np.linalg.lstsq(gram[np.ix_(basis, basis)], gram[np.ix_(basis, others)])[0]
    groups: dict[tuple[int, ...], list[int]] = {}
    for column, used in zip(order[others], np.abs(coefficients.T) > 1e-7, strict=True):
        groups.setdefault(tuple(sorted(order[basis][used].tolist())), []).append(int(column))
    return groups


def loose_columns(problem: Problem, w: Floats, multipliers: Floats | None = None) -> Integers:
    """Those that no ridge or kink holds: b first, then the weights that move the scores most."""
    A, scale = problem.penalty.A, problem.design.scale[:-1]
    is_loose = np.full(len(w), abs(A.ball.mid).sum(axis=0) == 0 if A.is_full else A.entries == 0)
    if (separable := problem.separable) and multipliers is not None:
        pull = multipliers @ problem.X
        nudge = 1e-9 * np.abs(multipliers).sum() * scale
        is_loose &= (separable.violations(w, nudge - pull) != 0) | (
            separable.violations(w, -nudge - pull) != 0
        )
    loose = np.flatnonzero(is_loose)
    loose = loose[np.argsort(-np.abs(w * scale)[loose], kind="stable")]
    return np.append([len(w)] * problem.learner.intercept, loose).astype(np.intp)


def _independent(gram: Floats) -> Integers:
    """Each column that adds to the span of those before it. Overwrites the matrix."""
    chosen: list[int] = []
    for column in range(len(gram)):
        rest = gram[column, column:] - gram[: len(chosen), column] @ gram[: len(chosen), column:]
        if rest[0] > _DEPENDENT:
            gram[len(chosen), column:] = rest / np.sqrt(rest[0])
            chosen.append(column)
    return np.array(chosen, dtype=np.intp)


def minimisers_by_columns(
    problem: Problem, groups: dict[tuple[int, ...], list[int]]
) -> MinimiserSet | None:
    """None unless they are exactly dependent, and the rest have one minimiser."""
    involved = involved_columns(groups)
    dependences = [
        _exactly(problem, *group) for group in groups.items() if len(involved) <= MAX_MOVING
    ]
    if not dependences or None in dependences:
        return None
    found = [each for each in dependences if each]
    reason = f"{column_names(problem, involved)} linearly dependent"
    return minimisers_with(problem, found, lambda reduced: locate(reduced).enclosure, reason)


def _exactly(problem: Problem, basis: tuple[int, ...], dependent: list[int]) -> Dependence | None:
    columns = np.array([*basis, *dependent])
    if len(columns) * len(problem.y) > _MAX_ENTRIES:
        return None
    rows = problem.distinct_exact_rows(columns)
    if len(basis) > exact.MAX_RANK and (nearest_floats(rows) % 1).any():
        return None  # the coefficients would have thousands of digits
    reduced, rank = exact_matrix(rows).rref()
    if rank != len(basis) or any(reduced[k, k] != 1 for k in range(rank)):
        # Standardised one-hot columns add up to a constant that is only a rounding error.
        b = problem.X.shape[1]
        may_add_b = problem.learner.intercept and b not in basis
        return _exactly(problem, (*basis, b), dependent) if may_add_b else None
    coefficients = np.array(reduced.entries(), dtype=object).reshape(rows.shape)[:rank, rank:]
    if sum(int(each.q.bit_length()) for each in coefficients.flat) > _MAX_BITS:
        return None
    return Dependence(columns[:rank], columns[rank:], coefficients)


def involved_columns(groups: dict[tuple[int, ...], list[int]]) -> list[int]:
    """All that take part, in order."""
    return sorted(
        {column for basis, dependent in groups.items() for column in (*basis, *dependent)}
    )


def column_names(problem: Problem, columns: list[int]) -> str:
    """Such as `columns 0 and 3 of X, with the intercept, are`."""
    own = [str(column) for column in columns if column < problem.X.shape[1]]
    listed = ", ".join(own if len(own) <= 12 else [*own[:10], "…", own[-1]])
    intercept = " and the intercept" if len(own) < len(columns) else ""
    verb = "are" if len(columns) > 1 else "is"
    return f"column{'s' if len(own) > 1 else ''} {listed} of X (counted from 0){intercept} {verb}"
