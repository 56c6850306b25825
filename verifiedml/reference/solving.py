"""One call to Clarabel through cvxpy, with an estimate of how wrong its value may be."""

from typing import Any

import cvxpy as cp
import numpy as np

from verifiedml.errors import Inconclusive
from verifiedml.numerics.balls import UNIT

# (tolerance, share of the longest step). Short steps get exponential cones out of most stalls.
ATTEMPTS = ((1e-12, 0.99), (1e-11, 0.8), (1e-10, 0.9), (1e-9, 0.7), (1e-8, 0.99))


def solve_accurately(problem: cp.Problem) -> tuple[float, float]:
    """Solve in place, as tightly as Clarabel will. Returns the optimal value and its error."""
    data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts={})
    for tolerance, step in ATTEMPTS:
        options = {
            "tol_gap_abs": tolerance,
            "tol_gap_rel": tolerance,
            "tol_feas": tolerance,
            "max_step_fraction": step,
            "max_threads": 1,
        }
        try:
            raw = chain.solve_via_data(problem, data, warm_start=False, solver_opts=options)
        except ValueError as error:  # numbers beyond the range of doubles
            raise Inconclusive(f"cvxpy refused the problem: {error}") from error
        if str(raw.status) == "Solved":
            problem.unpack_results(raw, chain, inverse)
            return float(problem.solution.opt_val), _value_error(data, raw)
    raise Inconclusive(f"Clarabel ended with status {raw.status}")


def _value_error(data: dict[str, Any], raw: Any) -> float:
    """The duality gap, plus what the residuals of both feasibility conditions are worth."""
    x, z, slack = np.array(raw.x), np.array(raw.z), np.array(raw.s)
    bend = data["P"] @ x if "P" in data else np.zeros_like(x)
    primal_residual = data["A"] @ x + slack - data["b"]
    dual_residual = bend + data["A"].T @ z + data["c"]
    size = np.abs(x) @ (np.abs(bend) + np.abs(data["c"])) + np.abs(z) @ np.abs(data["b"])
    return float(
        abs(raw.obj_val - raw.obj_val_dual)
        + np.abs(z) @ np.abs(primal_residual)
        + np.abs(x) @ np.abs(dual_residual)
        + UNIT * size
    )
