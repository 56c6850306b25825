"""One call to Clarabel, with an estimate of how wrong its value may be."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import clarabel
import cvxpy as cp
import numpy as np
from scipy import sparse

from verifiedml.errors import Inconclusive, NoOptimum
from verifiedml.numerics.arrays import Floats, Matrix
from verifiedml.numerics.balls import UNIT

# (tolerance, share of the longest step). Short steps get exponential cones out of most stalls.
ATTEMPTS = ((1e-12, 0.99), (1e-11, 0.8), (1e-10, 0.9), (1e-9, 0.7), (1e-8, 0.99))


def solve_accurately(problem: cp.Problem) -> tuple[float, float]:
    """Solve in place, as tightly as Clarabel will. Returns the optimal value and its error."""
    data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts={})
    try:
        raw = _first_solved(
            lambda options: chain.solve_via_data(
                problem, data, warm_start=False, solver_opts=options
            ),
            may_lack_optimum=True,
        )
    except ValueError as error:  # numbers beyond the range of doubles
        raise Inconclusive(f"cvxpy refused the problem: {error}") from error
    problem.unpack_results(raw, chain, inverse)
    value_error = _value_error(data.get("P"), data["c"], data["A"], data["b"], np.array(raw.x), raw)
    return float(problem.solution.opt_val), value_error


class ConeProgram:
    """Minimise ½·xᵀPx + cᵀx while b − Ax lies in the cones: cvxpy's form, in dense arrays."""

    def __init__(
        self, P: Floats, c: Floats, A: Floats, b: Floats, cones: list[Any], upper: Matrix = None
    ) -> None:
        self._P, self._c, self._A, self._b, self._cones = P, c, A, b, cones
        self._upper = _by_columns(P, upper=True) if upper is None else upper
        self._columns = _by_columns(A)

    def within(self, rows: Floats, limits: Floats, equalities: int) -> ConeProgram:
        """With rows·x ≤ limits for the leading entries of x. So many of them come first as =."""
        A = np.zeros((len(self._A) + len(rows), len(self._c)))
        A[: len(self._A)], A[len(self._A) :, : rows.shape[1]] = self._A, rows
        cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(rows) - equalities)]
        b = np.concatenate([self._b, limits])
        return ConeProgram(self._P, self._c, A, b, self._cones + cones, self._upper)

    def solve(self, slope: Floats | None) -> tuple[Floats, float, float]:
        """x, the least value and its error, with `slope` added to the leading entries of c."""
        c = self._c.copy()
        if slope is not None:
            c[: len(slope)] += slope
        if not np.isfinite(
            np.concatenate([self._upper.data, c, self._columns.data, self._b])
        ).all():
            raise Inconclusive("the problem has numbers beyond the range of doubles")

        def attempt(options: dict[str, Any]) -> Any:
            settings = clarabel.DefaultSettings()
            for name, value in options.items():
                setattr(settings, name, value)
            settings.verbose = False
            data = self._upper, c.tolist(), self._columns, self._b.tolist(), self._cones
            return clarabel.DefaultSolver(*data, settings).solve()

        raw = _first_solved(attempt)
        x = np.array(raw.x)
        return x, raw.obj_val, _value_error(self._P, c, self._A, self._b, x, raw)


def _first_solved(
    attempt: Callable[[dict[str, Any]], Any], *, may_lack_optimum: bool = False
) -> Any:
    endings = set()
    for tolerance, step in ATTEMPTS:
        raw = attempt(
            {
                "tol_gap_abs": tolerance,
                "tol_gap_rel": tolerance,
                "tol_feas": tolerance,
                "max_step_fraction": step,
                "max_threads": 1,
            }
        )
        if str(raw.status) == "Solved":
            return raw
        endings.add(str(raw.status))
    if may_lack_optimum and endings in ({"PrimalInfeasible"}, {"DualInfeasible"}):
        kind = "infeasible" if "PrimalInfeasible" in endings else "unbounded"
        raise NoOptimum(f"the cvxpy program is {kind} (Clarabel's status is {raw.status})")
    raise Inconclusive(f"Clarabel ended with status {raw.status}")


def _by_columns(matrix: Floats, *, upper: bool = False) -> Matrix:
    """In CSC format. scipy's own conversion takes longer than a small solve."""
    columns, rows = (matrix.T != 0).nonzero()
    if upper:
        columns, rows = columns[rows <= columns], rows[rows <= columns]
    starts = columns.searchsorted(np.arange(matrix.shape[1] + 1))
    return sparse.csc_array((matrix[rows, columns], rows, starts), matrix.shape)


def _value_error(P: Matrix, c: Floats, A: Matrix, b: Floats, x: Floats, raw: Any) -> float:
    """The duality gap, plus what the residuals of both feasibility conditions are worth."""
    z, slack = np.array(raw.z), np.array(raw.s)
    Px = np.zeros_like(x) if P is None else P @ x
    primal_residual = A @ x + slack - b
    dual_residual = Px + A.T @ z + c
    x, z = np.abs(x), np.abs(z)
    size = x @ (np.abs(Px) + np.abs(c)) + z @ np.abs(b)
    return float(
        abs(raw.obj_val - raw.obj_val_dual)
        + z @ np.abs(primal_residual)
        + x @ np.abs(dual_residual)
        + UNIT * size
    )
