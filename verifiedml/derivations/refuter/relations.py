"""Whether a relation holds at a point, and by how much."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations

import numpy as np
from flint import arb, fmpq

from verifiedml.derivations.refuter import bounds, matrices
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Evaluator, ExactEvaluator, Member, Undefined
from verifiedml.derivations.refuter.indices import ORDERS, Indices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.optima import OnlyBounded
from verifiedml.derivations.refuter.reuse import evaluator_for
from verifiedml.derivations.refuter.scalars import (
    ZERO,
    Indeterminate,
    OutsideDomain,
    Scalar,
    bounded,
    known_sign,
    subtract,
    to_float,
)
from verifiedml.derivations.terms import Binary, Optimisers, Relation

MATRIX_ORDERS = ("⪰", "≻", "invertible")
STRICT_ORDERS = ("<", ">", "≠")
UNDEFINED_SLACK = -1e3
_EXACT_WORK = 10_000
_TIGHT = fmpq(1, 1 << 100)
_HUGE = 1e100


class Truth(IntEnum):
    """Ordered so that a conjunction is a minimum.

    CLOSE means that the relation allows equality, and that its sides are tight balls that overlap.
    """

    FALSE = 0
    UNKNOWN = 1
    CLOSE = 2
    TRUE = 3


@dataclass(frozen=True)
class Outcome:
    """The sides are empty if either could not be evaluated. What is undefined is false."""

    truth: Truth
    operator: str
    left: Entries = ()
    right: Entries = ()
    undefined: Undefined | None = None
    # Why it is false, where the values of the sides do not say so.
    account: str = ""

    def slacks(self) -> list[float]:
        """Numbers that are negative where the relation fails. They only guide the search."""
        pairs = zip(self.left, self.right, strict=True)
        gaps = [clipped(subtract(a, b)) for a, b in pairs]
        if not gaps or self.operator in (">", "≥"):
            return gaps
        if self.operator in ("<", "≤"):
            return [-gap for gap in gaps]
        if self.operator in ("=", "≠"):
            return [max(map(abs, gaps)) * (1 if self.operator == "≠" else -1)]
        matrix = np.reshape(gaps, (math.isqrt(len(gaps)), -1))
        if self.operator == "invertible":
            return [float(np.linalg.svd(matrix, compute_uv=False)[-1])]
        return [float(np.linalg.eigvalsh(matrix)[0] - np.abs(matrix - matrix.T).max())]

    def least_slack(self) -> float:
        return min(self.slacks(), default=UNDEFINED_SLACK)

    def relative_slack(self) -> float:
        scale = max((abs(clipped(x)) for x in (*self.left, *self.right)), default=1.0)
        return self.least_slack() / (scale or 1.0)


def clipped(x: Scalar) -> float:
    """A finite float, even for a ball that is not finite."""
    return max(-_HUGE, min(_HUGE, to_float(x)))


def judge(
    relation: Relation, indices: Indices, values: Mapping[Member, Entries], budget: Budget
) -> Outcome:
    evaluator, operator = evaluator_for(relation, values, budget), relation.operator
    budget.spend(10)
    if isinstance(relation.left, Optimisers) or isinstance(relation.right, Optimisers):
        return _by_bounds(bounds.of_optimisers, relation, evaluator, indices)
    try:
        left = evaluator.value(relation.left, indices)
        right = evaluator.value(relation.right, indices)
    except Undefined as undefined:
        return Outcome(Truth.FALSE, operator, undefined=undefined)
    except OnlyBounded:
        return _by_bounds(bounds.within_bounds, relation, evaluator, indices)
    except Indeterminate:
        try:
            _exact_gaps(relation, indices, values, budget)
        except Undefined as undefined:
            return Outcome(Truth.FALSE, operator, undefined=undefined)
        return Outcome(Truth.UNKNOWN, operator)
    if operator in MATRIX_ORDERS:
        order = math.isqrt(len(left))
        budget.spend(order**3)
        gap = [a if b == 0 else subtract(a, b) for a, b in zip(left, right, strict=True)]
        truth = _invertible(gap, order) if operator == "invertible" else _definite(gap, operator)
    else:
        pairs = list(zip(left, right, strict=True))
        truths = [compare(a, operator, b) for a, b in pairs]
        may_touch = operator in STRICT_ORDERS and Truth.UNKNOWN in truths
        if may_touch and any(compare(a, "=", b) is Truth.CLOSE for a, b in pairs):
            with suppress(Undefined, Indeterminate):
                for j, exact in enumerate(_exact_gaps(relation, indices, values, budget)):
                    truths[j] = Truth.FALSE if known_sign(exact) == 0 else truths[j]
        truth = max(truths) if operator == "≠" else min(truths)
    return Outcome(truth, operator, left, right)


def _by_bounds(
    decide: Callable[[Relation, Evaluator, Indices], bounds.Verdict],
    relation: Relation,
    evaluator: Evaluator,
    indices: Indices,
) -> Outcome:
    evaluator.allows_bounds = True
    try:
        holds, left, right, account = decide(relation, evaluator, indices)
    except Undefined as undefined:
        return Outcome(Truth.FALSE, relation.operator, undefined=undefined)
    except Indeterminate:
        return Outcome(Truth.UNKNOWN, relation.operator)
    truth = {True: Truth.TRUE, None: Truth.CLOSE, False: Truth.FALSE}[holds]
    return Outcome(truth, relation.operator, left, right, account=account)


def _exact_gaps(
    relation: Relation, indices: Indices, values: Mapping[Member, Entries], budget: Budget
) -> Entries:
    """left − right in closed form, for where balls overlap. Empty if there is none."""
    with suppress(Indeterminate), budget.portion(_EXACT_WORK):
        difference = Binary(relation.left.shape, "-", relation.left, relation.right)
        return ExactEvaluator(values, budget).value(difference, indices)
    return ()


def compare(left: Scalar, operator: str, right: Scalar) -> Truth:
    gap = subtract(left, right)
    if (sign := known_sign(gap)) is not None:
        return Truth.TRUE if ORDERS[operator](sign, 0) else Truth.FALSE
    is_tight = arb(gap).abs_upper() < _TIGHT * (1 + arb(left).abs_lower())
    return Truth.CLOSE if is_tight and ORDERS[operator](0, 0) else Truth.UNKNOWN


def _invertible(matrix: Entries, order: int) -> Truth:
    try:
        matrices.inverse(matrix, order)
    except OutsideDomain:
        return Truth.FALSE
    except Indeterminate:
        return Truth.UNKNOWN
    return Truth.TRUE


def _definite(matrix: Entries, operator: str) -> Truth:
    """By Schur complements. What they show to be false is false whether symmetric or not."""
    order = math.isqrt(len(matrix))
    mirrored = zip(matrix, matrices.transpose(matrix, order), strict=True)
    truth = min(compare(a, "=", b) for a, b in mirrored)
    rows = matrices.split_rows(matrix, order)
    while rows and truth is not Truth.FALSE:
        pivot = next((i for i, row in enumerate(rows) if known_sign(row[i]) == 1), None)
        if pivot is None:
            return min(truth, _degenerate(rows, operator))
        top = rows.pop(pivot)
        scale = 1 / top.pop(pivot)
        factors = [row.pop(pivot) * scale for row in rows]
        rows = [
            [bounded(x - factor * y) for x, y in zip(row, top, strict=True)]
            for row, factor in zip(rows, factors, strict=True)
        ]
    return truth


def _degenerate(rows: list[list[Scalar]], operator: str) -> Truth:
    """With no positive entry on the diagonal, the minors of order 1 and 2 settle it."""
    diagonal = (compare(r[i], ">" if operator == "≻" else "≥", ZERO) for i, r in enumerate(rows))
    minors = (
        compare(rows[i][i] * rows[j][j], "≥", rows[i][j] * rows[j][i])
        for i, j in combinations(range(len(rows)), 2)
    )
    return min(*diagonal, *minors, Truth.TRUE)
