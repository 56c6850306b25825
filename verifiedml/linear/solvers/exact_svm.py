"""An active-set method for the SVM's dual in rationals, started from a solution in doubles."""

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.exact import ExactSVM
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    exact_solution,
    nearest_floats,
    pivot_columns,
    rationals,
)

# Entries of X that may be visited, over all pivots.
_WORK = 4_000_000
_MAX_PIVOTS = 300


def exact_duals(svm: ExactSVM, multipliers: Floats) -> Rationals:
    """The merged rows' optimal dual variables aᵢyᵢ, or the best found within the work limit."""
    intercept = svm.problem.learner.intercept
    rows = np.column_stack([svm.X, np.full(len(svm.y), fmpq(int(intercept)))])
    duals = _feasible_start(svm, multipliers)
    to_bound = nearest_floats(np.minimum(duals, svm.weights - duals))
    most_interior = np.argsort(-to_bound)[: min(np.count_nonzero(to_bound), 2 * rows.shape[1])]
    basis = most_interior[pivot_columns(exact_matrix(rows[most_interior].T))].tolist()

    for _ in range(min(_MAX_PIVOTS, _WORK // max(svm.X.size, 1))):
        _, kinks = svm.kinks(duals)
        level = kinks[basis[0]] if intercept and basis else fmpq(0)
        if np.all(kinks[basis] == level):
            entering = _violators(svm, duals, kinks, None if intercept and not basis else level)
            if not entering:
                break
            basis += entering
        direction, longest = _ascent(svm, rows[basis], kinks[basis])
        rates = direction * svm.y[basis]
        stops = [
            ((svm.weights[row] - duals[row] if rate > 0 else -duals[row]) / rate, row)
            for row, rate in zip(basis, rates, strict=True)
            if rate != 0
        ]
        length, blocking = min(stops)
        if longest is not None and longest < length:
            length, blocking = longest, None
        duals[basis] += rates * length
        basis = [row for row in basis if row != blocking]
    return duals


def _feasible_start(svm: ExactSVM, multipliers: Floats) -> Rationals:
    problem = svm.problem
    guess = np.clip(np.nan_to_num(multipliers * problem.y), 0, problem.weights)
    duals = np.full(len(svm.y), fmpq(0))
    np.add.at(duals, svm.group, rationals(guess, "a dual variable"))
    excess = svm.y @ duals if problem.learner.intercept else 0
    # The heavier class gives up the excess, starting with rows that are off their bound already.
    for row in np.argsort(duals == svm.weights, kind="stable"):
        if excess == 0:
            break
        given = min(duals[row], max(excess * int(svm.y[row]), 0))
        duals[row] -= given
        excess -= given * int(svm.y[row])
    return duals


def _violators(svm: ExactSVM, duals: Rationals, kinks: Rationals, b: fmpq | None) -> list[int]:
    """The row that b suits least or, with b still free, the pair that no b suits."""
    floors, ceilings = svm.limits(duals)
    top = [int(floors[np.argmax(kinks[floors])])] if len(floors) else []
    bottom = [int(ceilings[np.argmin(kinks[ceilings])])] if len(ceilings) else []
    if b is None:
        return top + bottom if top and bottom and kinks[top[0]] > kinks[bottom[0]] else []
    misses = [(kinks[row] - b, row) for row in top] + [(b - kinks[row], row) for row in bottom]
    miss, row = max(misses, default=(0, 0))
    return [row] if miss > 0 else []


def _ascent(svm: ExactSVM, rows: Rationals, gradient: Rationals) -> tuple[Rationals, fmpq | None]:
    """A change of these rows' multipliers that raises the dual, and its best length if finite."""
    reduced, rank = exact_matrix(rows.T).rref()
    if rank < len(rows):
        # The last row depends on the others, so trading it against them leaves w as it is.
        trade = np.array([*(reduced[i, rank] for i in range(rank)), fmpq(-1)], dtype=object)
        return (trade if trade @ gradient >= 0 else -trade), None
    system = exact_product(rows[:, :-1], svm.weights_for(rows[:, :-1].T))
    if svm.problem.learner.intercept:
        system = np.block([[system, rows[:, -1:]], [rows[:, -1:].T, np.full((1, 1), fmpq(0))]])
        gradient = np.append(gradient, fmpq(0))
    return exact_solution(system, gradient[:, None])[: len(rows), 0], fmpq(1)
