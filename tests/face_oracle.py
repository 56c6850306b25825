"""A minimiser of any objective in 80 digits, with none of the library's formulas.

A guess only suggests which kinks are active. The point on that face is solved for anew, and is
returned only if it meets every optimality condition strictly, which makes it the only minimiser.
"""

from fractions import Fraction

import mpmath
import numpy as np
from oracles import DIGITS, Truth, exact, formula, precise

from verifiedml import losses

NEAR, STRICT = 1e-9, mpmath.mpf(10) ** -30


def kinks_of(loss, y):
    if isinstance(loss, losses.EpsilonInsensitive):
        return sorted({y - loss.epsilon, y + loss.epsilon})
    return [y] if loss == "svm" or isinstance(loss, losses.Quantile) else []


def slope(function, z, order=1, direction=0):
    with mpmath.workdps(3 * DIGITS):
        step = mpmath.mpf(10) ** -60 * (1 + abs(z))
        return mpmath.diff(function, z + 4 * step * direction, order, h=step)


@mpmath.workdps(DIGITS)
def confirmed_optimum(learner, X, y, weights, guess):
    rows, features = np.shape(X)
    Z = precise(exact(np.column_stack([X, np.ones(rows, dtype=int)])))
    y, s, loss = precise(exact(y)), precise(exact(weights)), formula(learner.loss)
    A = np.ones(features) if learner.penalty is None else learner.penalty
    A = exact(np.diag(A) if np.ndim(A) == 1 else A)
    P = precise(np.pad((A + A.T) / 2 * exact(learner.lam), (0, 1), constant_values=exact(0).item()))
    l1 = precise(exact(np.append(np.full(features, learner.l1, dtype=object), Fraction(0))))
    lower, upper = (
        np.append(
            np.full(features, open_end if end is None else end),
            open_end if learner.intercept else 0,
        )
        for end, open_end in zip(learner.bounds or (None, None), (-np.inf, np.inf), strict=True)
    )

    def objective(point):
        with mpmath.workdps(DIGITS):
            if not ((lower <= point) & (point <= upper)).all():
                return mpmath.inf
            return s @ list(map(loss, Z @ point, y)) + point @ P @ point / 2 + l1 @ np.abs(point)

    point = precise(exact(guess))
    held = (guess == lower) | (guess == upper) | ((guess == 0) & (l1 > 0))
    functions = [lambda z, label=label: loss(z, label) for label in y]
    on = {
        row: kink
        for row in np.flatnonzero(weights)
        for kink in kinks_of(learner.loss, y[row])
        if abs(Z[row] @ point - kink) < NEAR * (1 + abs(kink))
    }
    off = np.array([0 if row in on else weight for row, weight in enumerate(s)])
    on_rows, free = Z[list(on)], np.flatnonzero(~held)

    def derivatives(order):
        return off * [slope(f, z, order) for f, z in zip(functions, Z @ point, strict=True)]

    def gradient():
        return P @ point + derivatives(1) @ Z

    multipliers = np.zeros(len(on))
    for _ in range(12 if len(free) or on else 0):
        hessian = (P + Z.T * derivatives(2) @ Z)[free][:, free]
        system = np.block(
            [[hessian, -on_rows[:, free].T], [on_rows[:, free], np.zeros((len(on),) * 2)]]
        )
        wanted = [
            *-(gradient() + l1 * np.sign(guess))[free],
            *(list(on.values()) - on_rows @ point),
        ]
        system = mpmath.matrix(system.tolist())
        try:
            if mpmath.cond(system) > 1e40:
                return None
        except (ZeroDivisionError, TypeError):
            return None
        step, multipliers = np.split(np.array(list(mpmath.lu_solve(system, wanted))), [len(free)])
        point[free] += step
        if mpmath.norm(list(step)) <= 1e-45 * (mpmath.norm(list(point)) + 1e-20):
            break
    else:
        if len(free) or on:
            return None

    pull = multipliers @ on_rows - gradient()
    least = np.where(point == lower, -mpmath.inf, np.where(point > 0, l1, -l1))
    greatest = np.where(point == upper, mpmath.inf, np.where(point < 0, -l1, l1))
    is_balanced = np.where(
        held,
        (least + STRICT < pull) & (pull < greatest - STRICT),
        (np.abs(pull - least) < STRICT) & (lower < point) & (point < upper),
    )
    is_on_kinks = [
        slope(functions[row], kink, 1, -1) + STRICT
        < -a / s[row]
        < slope(functions[row], kink, 1, 1) - STRICT
        for (row, kink), a in zip(on.items(), multipliers, strict=True)
    ]
    if not (is_balanced.all() and all(is_on_kinks)):
        return None
    return Truth(point[:-1], point[-1], point[-1], objective)
