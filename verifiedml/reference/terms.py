"""Sums of many like terms, for which cvxpy compiles one term once.

cvxpy takes milliseconds to compile a problem that Clarabel solves in microseconds. Its cone program
for Σ sᵢ·φ(uᵢ) is one block for each term, so the block is compiled once and repeated, with each uᵢ
filled in. No solver or solution is kept, so no result depends on an earlier one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

import clarabel
import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats, dense
from verifiedml.reference.program import Optimum, Polyhedron, Program, derivative
from verifiedml.reference.solving import ConeProgram

# A convex function φ in cvxpy that acts entry by entry.
Atom: TypeAlias = Callable[[cp.Expression], cp.Expression]

# The blocks are repeated in dense arrays. Past this size cvxpy compiles the whole problem instead.
MAX_REPEATED_ENTRIES = 400_000


@dataclass(frozen=True, eq=False)
class Terms:
    """`constant` + Σ weightsᵢ·atom(rowsᵢ·v + offsetsᵢ) + ½·vᵀQv, as a function of v.

    `quadratic` is Q ⪰ 0 or its diagonal. Without `weights`, each is 1.
    """

    atom: Atom
    rows: Floats
    offsets: Floats
    weights: Floats | None = None
    quadratic: Floats | None = None
    constant: float = 0.0

    def expression(self, variable: cp.Variable) -> cp.Expression:
        """The whole sum in cvxpy."""
        parts: list[Any] = [self.constant] if self.constant else []
        if self.quadratic is not None and self.quadratic.ndim == 1:
            parts.append(self.quadratic / 2 @ cp.square(variable))
        elif self.quadratic is not None:
            parts.append(cp.quad_form(variable, self.quadratic / 2, assume_PSD=True))
        if len(self.rows):
            values = self.atom(self.rows @ variable + self.offsets)
            parts.append(cp.sum(values) if self.weights is None else self.weights @ values)
        return sum(parts[1:], parts[0]) if parts else cp.Constant(0.0)

    def merged(self) -> tuple[Floats, Floats, Floats]:
        """The rows, offsets and weights, with each run of equal terms as one heavier term."""
        rows, offsets = self.rows, self.offsets
        weights = np.ones(len(rows)) if self.weights is None else self.weights
        is_new = np.ones(len(rows), dtype=bool)
        is_new[1:] = (rows[1:] != rows[:-1]).any(axis=1) | (offsets[1:] != offsets[:-1])
        if is_new.all():
            return rows, offsets, weights
        return rows[is_new], offsets[is_new], np.add.reduceat(weights, is_new.nonzero()[0])


class SumProgram(Program):
    """A `Program` over `Terms`, which builds its cvxpy expression only if that is asked for."""

    def __init__(self, terms: Terms, scale: Floats | float = 1.0, unit: float = 1.0) -> None:
        self.terms, self.scale, self.unit = terms, scale, unit

    @cached_property
    def variable(self) -> cp.Variable:
        return cp.Variable(self.terms.rows.shape[1])

    @cached_property
    def objective(self) -> cp.Expression:
        return self.terms.expression(self.variable)

    def gradient_at(self, point: Floats) -> Floats:
        """The gradient, from cvxpy's derivative of each term."""
        terms, v = self.terms, point / self.scale
        if terms.quadratic is not None or terms.weights is not None or not len(terms.rows):
            return super().gradient_at(point)
        u = cp.Variable(len(terms.rows))
        slopes = derivative(terms.atom(u), u, terms.rows @ v + terms.offsets)
        slopes = slopes.diagonal() if u.size > 1 else np.ravel(dense(slopes))
        return np.asarray(self.unit * (slopes @ terms.rows) / self.scale)

    def minima(self, slopes: Sequence[Floats | None], region: Polyhedron | None) -> list[Optimum]:
        if self._cones is None:
            return super().minima(slopes, region)
        cones, size = self._cones, self.terms.rows.shape[1]
        if region is not None:
            cones = cones.within(region.rows, region.limits, region.equalities)
        return [
            Optimum(x[:size], value + self.terms.constant, error)
            for x, value, error in map(cones.solve, slopes)
        ]

    @cached_property
    def _cones(self) -> ConeProgram | None:
        """Over v and then each term's own variables. None if it is too large."""
        block, quadratic = _compiled(self.terms.atom), self.terms.quadratic
        rows, offsets, weights = self.terms.merged()
        (count, size), (height, width) = rows.shape, block.A.shape
        columns = size + count * width
        if max(count * height, columns) * columns > MAX_REPEATED_ENTRIES:
            return None
        each = np.arange(count)
        own = size + width * each[:, None] + np.arange(width)
        A = np.zeros((count, height, columns))
        A[:, :, :size] = block.argument[:, None] * rows[:, None]
        A[each[:, None], :, own] = block.A.T
        P, c = np.zeros((columns, columns)), np.zeros(columns)
        P[own[:, :, None], own[:, None]] = weights[:, None, None] * block.P
        c[own] = weights[:, None] * block.c
        if quadratic is not None:
            P[:size, :size] = np.diag(quadratic) if quadratic.ndim == 1 else quadratic
        b = block.b - offsets[:, None] * block.argument
        return ConeProgram(P, c, A.reshape(-1, columns), b.ravel(), block.cones * count)


@dataclass(frozen=True, eq=False)
class _Block:
    """φ(u) as the least ½·tᵀPt + cᵀt for which b − u·argument − At lies in the cones."""

    P: Floats
    c: Floats
    argument: Floats
    A: Floats
    b: Floats
    cones: list[Any]


@cache
def _compiled(atom: Atom) -> _Block:
    u = cp.Variable(1)
    # As an expression, u gets the treatment of a row's score, which a bare variable may not.
    term = cp.sum(atom(np.eye(1) @ u))
    data, tilted = (
        cp.Problem(cp.Minimize(term + slope * u)).get_problem_data(cp.CLARABEL, solver_opts={})[0]
        for slope in (0.0, 1.0)
    )
    is_own = data["c"] == tilted["c"]  # cvxpy does not say which column is u's
    A, dims = data["A"].toarray(), data["dims"]
    P = data["P"].toarray() if "P" in data else np.zeros((len(is_own),) * 2)
    if dims.zero + dims.nonneg + 3 * dims.exp != len(A) or P[~is_own].any() or data["c"][~is_own]:
        raise NotImplementedError("cvxpy compiles this term to a form that cannot be repeated")
    cones = [
        *[clarabel.ZeroConeT(dims.zero)] * bool(dims.zero),
        *[clarabel.NonnegativeConeT(dims.nonneg)] * bool(dims.nonneg),
        *[clarabel.ExponentialConeT()] * dims.exp,
    ]
    argument = A[:, ~is_own].ravel()
    return _Block(P[is_own][:, is_own], data["c"][is_own], argument, A[:, is_own], data["b"], cones)
