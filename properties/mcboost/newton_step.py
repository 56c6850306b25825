from itertools import islice

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._trees import COMPILING, ROUNDS, newton_sums, tree_problems, written_out

instances = st.builds(
    lambda problem, rate, tried: problem | {"rate": rate, "max_features": tried},
    tree_problems(),
    st.sampled_from([0.5, 1.0]) | st.floats(0.01, 1),
    st.sampled_from([None, 1]),
)


@claim(
    "mcboost/newton-step",
    paper=PAPER,
    source="Beyond the paper",
    instances=instances,
    timeout=COMPILING,
)
def newton_step(check, X, is_missing, labels, repeats, classes, depth, rate, max_features):
    """A Newton leaf moves each score sₖ = ½⟨f, yᵏ⟩ by rate·(Pₖ − Nₖ)/(Pₖ + Nₖ + μ).

    Nₖ − Pₖ and Pₖ + Nₖ are the risk's first and second derivatives in that score of that leaf. For
    any tree and any rate in (0, 1], the risk falls by at least rate·(1 − rate) times the sum of
    (Pₖ − Nₖ)²/(Pₖ + Nₖ + μ) over leaves and classes. So it needs no line search.
    """
    X = np.where(is_missing, np.nan, X)
    options = {"max_depth": depth, "learning_rate": rate, "max_features": max_features}
    rounds = multiclass.tree_rounds(X, labels, classes=classes, sample_weight=repeats, **options)
    (X, labels), codewords = written_out(X, labels, repeats), multiclass.simplex_codewords(classes)
    f = travelled = np.zeros((len(X), classes - 1))
    for count, update in enumerate(islice(rounds, ROUNDS), 1):
        _, leaves = np.unique(update.predictor.leaves(X), return_inverse=True)
        members = leaves == np.arange(leaves.max() + 1)[:, None]
        P, N, mu = newton_sums(codewords, X, labels, f)
        P, N, before = members @ P, members @ N, len(X) + N.sum()

        move = update.step * update.direction(X, classes - 1)
        start, f, travelled = f, f + move, travelled + np.abs(move)
        noise = count * tolerances.exponentials(1.0, travelled, len(X) * classes)
        steps = rate * (P - N) / (P + N + mu)
        # The scores of the simplex sum to 0, and a shift of them all changes no loss.
        centred = steps - steps.mean(axis=1, keepdims=True)
        check.equal(move @ codewords.T / 2, centred[leaves], noise, "the leaves are Newton steps")
        promised = before - (1 - rate) * np.sum(steps * (P - N))
        check.at_most(update.risk, promised, noise * before, "the round's progress")

    risk = reference.span_program(labels, codewords, move[None], start=start).value_at(np.ones(1))
    check.cvxpy.equal(update.risk, risk, noise * before, "the new risk", scale=before)
    confirm_derivatives(check, codewords, labels, start, members[0], P[0], N[0], noise * before)


def confirm_derivatives(check, codewords, labels, f, in_leaf, P, N, noise):
    """In one leaf's scores, cvxpy's gradient is N − P and its Hessian's diagonal is P + N."""
    classes = len(codewords)
    # Each of these raises one score by 1 against all the others.
    lifts = 2 * (1 - 1 / classes) * codewords[:, None, :] * in_leaf[:, None]
    program = reference.span_program(labels, codewords, lifts, start=f)
    size = program.value_at(np.zeros(classes))
    slopes = program.gradient_at(np.zeros(classes))
    check.cvxpy.equal(N - P, slopes, noise, "the gradient", scale=size)

    # Within h of the start, no derivative along one score exceeds twice the risk.
    h, slack = tolerances.central_difference(noise=noise, third_derivative=2 * size)
    k = int(np.argmax(P))
    nudge = h * np.eye(classes)[k]
    curvature = (program.gradient_at(nudge) - program.gradient_at(-nudge))[k] / (2 * h)
    check.cvxpy.equal(P[k] + N[k], curvature, slack, "the second derivative", scale=size)
