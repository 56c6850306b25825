from itertools import islice

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER
from ._shared import rival_terms, stump_signs, weight_sizes

INSPECTED_ROUNDS = 8
MAX_ROUNDS = 20_000
# An infimum that no f attains is approached only like 1/rounds, so it is followed this far.
UNATTAINED_GAP = 0.005


@st.composite
def instances(draw):
    classes, rows = draw(st.integers(2, 5)), draw(st.integers(1, 10))
    X = draw(strategies.whole_arrays(rows, draw(st.integers(1, 2)), bound=1))
    labels = np.array(draw(st.lists(st.integers(0, classes - 1), min_size=rows, max_size=rows)))
    if draw(st.booleans()):
        sites = np.unique(X, axis=0)
        X = np.vstack([X, np.repeat(sites, classes, axis=0)])
        labels = np.append(labels, np.tile(np.arange(classes), len(sites)))
    return {"codewords": draw(strategies.simplices(classes)), "X": X, "labels": labels}


@claim("mcboost/convergence", paper=PAPER, source="Abstract", instances=instances(), examples=150)
def convergence(check, codewords, X, labels, *, library=multiclass):
    """No round raises the risk, and both algorithms approach its least over the learners' span.

    Here with stumps, for codewords that are a regular simplex of unit vectors. A round whose
    steepest stump has rate r takes the risk R to at most √(R² − r²), and GD-MCBoost's step is
    ((M − 1)/M)·log(P/Q). Where every point has every class, the minimum is attained, and reached
    to the solver's accuracy.
    """
    classes, dimension = codewords.shape
    signs = stump_signs(X)
    stumps = np.einsum("ti,jd->tjid", signs, np.eye(dimension))
    best = reference.span_program(labels, codewords, stumps.reshape(-1, len(X), dimension)).optimum
    attained = len(np.unique(np.column_stack([X, labels]), axis=0)) == classes * len(
        np.unique(X, axis=0)
    )
    start = len(X) * classes
    allowed = tolerances.optimal_value(best) + tolerances.rounding(start, start)
    goal = best.value + (allowed if attained else UNATTAINED_GAP * start)

    for variant in ("cd", "gd"):
        rounds = multiclass.boosting_rounds(X, labels, variant=variant, codewords=codewords)
        f, risks = np.zeros((len(X), dimension)), [start]
        for update in islice(rounds, INSPECTED_ROUNDS):
            f = confirm_round(check, library, update, codewords, X, signs, labels, f)
            risks.append(update.risk)
        while risks[-1] > goal and len(risks) < MAX_ROUNDS:
            risks.append(next(rounds).risk)
        check.at_most(np.diff(risks), 0, tolerances.rounding(start, start), "no round raises it")
        check.true(risks[-1] <= goal, f"{variant} reaches {goal}; it is at {risks[-1]}")
        check.cvxpy.at_most(best.value, risks[-1], allowed, "the least risk", scale=best.value)


def confirm_round(check, library, update, codewords, X, signs, labels, f):
    """One round takes the steepest stump and the best step. Returns the next f."""
    classes, dimension = codewords.shape
    weights, g = library.gd_weights(f, labels, codewords), update.direction(X, dimension)
    if update.coordinate is None:
        sides = [((signs == side) @ weights @ codewords.T).max(axis=1) for side in (1, -1)]
        steepest = np.max(sides[0] + sides[1])
    else:
        steepest = np.abs(signs @ weights[:, update.coordinate]).max()
    terms, moved = rival_terms(codewords, labels, f), f + update.step * g
    size = weight_sizes(library, terms).sum()
    allowed = tolerances.exponentials(size, np.abs(f) + np.abs(moved), terms.size)
    check.equal(np.sum(g * weights), steepest, allowed, "the stump is the steepest")

    risk, before = library.margin_loss(moved, labels, codewords).sum(), len(X) + terms.sum()
    allowed += tolerances.rounding(before, terms.size)
    check.equal(update.risk, risk, allowed, "the reported risk")
    check.at_most(risk, np.sqrt(before**2 - steepest**2), allowed, "the round's progress")

    if update.coordinate is None:
        votes = multiclass.predict(g, codewords)
        P, Q = terms[votes == labels].sum(), terms[np.arange(len(X)), votes].sum()
        if P > 0 and Q > 0:
            step = (classes - 1) / classes * np.log(P / Q)
            allowed = tolerances.exponentials(1 + abs(step), f, terms.size)
            check.equal(update.step, step, allowed, "the step is ((M − 1)/M)·log(P/Q)")
    return moved
