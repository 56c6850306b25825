"""The nearest point of a polyhedron, by Goldfarb and Idnani's dual method in rationals."""

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.polyhedra import ExactPolyhedron
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    exact_solution,
    nearest_floats,
    pivot_columns,
)

_MAX_STEPS = 300
# A step costs about its active rows times the columns times the bits of a number in the point.
_MAX_WORK = 3e8


def projection_multipliers(polyhedron: ExactPolyhedron, point: Rationals) -> dict[int, fmpq]:
    """Those of the active rows. They prove nothing if the polyhedron is empty."""
    rows, limits, equations = polyhedron.rows, polyhedron.limits, polyhedron.equations
    active = pivot_columns(exact_matrix(rows[:equations].T))
    values = _in_span(rows[active], rows[active] @ point - limits[active])
    point, matrix, entering = point - values @ rows[active], exact_matrix(rows), None
    lengths = np.linalg.norm(nearest_floats(rows), axis=1) + 1e-300
    work = 0
    for _ in range(_MAX_STEPS):
        work += len(active) * sum(int(entry.q.bit_length()) for entry in point)
        if work > _MAX_WORK:
            break
        if entering is None:
            excess = exact_product(matrix, point[:, None])[:, 0] - limits
            if not (violated := np.flatnonzero(excess[equations:] > 0) + equations).size:
                break
            entering = int(
                violated[np.argmax(nearest_floats(excess[violated]) / lengths[violated])]
            )
            own = fmpq(0)
        shares = _in_span(rows[active], rows[active] @ rows[entering])
        normal = rows[entering] - shares @ rows[active]
        # The step ends where the row is met, or where an active row's multiplier reaches 0.
        ends = [
            (values[k] / shares[k], k)
            for k, row in enumerate(active)
            if row >= equations and shares[k] > 0
        ]
        if normal.any():
            ends.append(((rows[entering] @ point - limits[entering]) / (normal @ normal), -1))
        if not ends:
            break
        length, leaving = min(ends)
        point, values, own = point - length * normal, values - length * shares, own + length
        if leaving < 0:
            active, values, entering = [*active, entering], np.append(values, own), None
        else:
            del active[leaving]
            values = np.delete(values, leaving)
    return dict(zip(active, values, strict=True))


def _in_span(rows: Rationals, products: Rationals) -> Rationals:
    """The coefficients of the combination of independent rows that has these products with them."""
    return exact_solution(exact_product(rows, rows.T), products[:, None])[:, 0]
