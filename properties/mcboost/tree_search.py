from itertools import islice

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._trees import ROUNDS, newton_sums, tree_problems, written_out

instances = st.builds(
    lambda problem, variant: problem | {"variant": variant},
    tree_problems(),
    st.sampled_from(["gd", "cd", "newton"]),
)


# The risk falls forever along each tree, with steps of 100 to 230.
LONG_STEP = {
    "X": [[0.0]],
    "is_missing": [[0]],
    "labels": [0],
    "repeats": [1],
    "classes": 17,
    "depth": 1,
    "variant": "cd",
}


@claim(
    "mcboost/tree-search",
    paper=PAPER,
    source="Beyond the paper",
    instances=instances,
    pinned=[LONG_STEP],
)
def tree_search(check, X, is_missing, labels, repeats, classes, depth, variant):
    """Each node of a histogram tree takes the split that an exhaustive search takes.

    For features of at most 255 values each, and trees that try every feature at every node.
    The search tries every threshold of every feature, with missing values on either side, and the
    weights (85) and (94) of the f so far. For CD and GD each leaf is the steepest, and the step is
    the best. The risk that the trees keep by multiplication is the risk of f.
    """
    X = np.where(is_missing, np.nan, X)
    rounds = multiclass.tree_rounds(
        X, labels, variant=variant, max_depth=depth, classes=classes, sample_weight=repeats
    )
    (X, labels), codewords = written_out(X, labels, repeats), multiclass.simplex_codewords(classes)
    f = travelled = np.zeros((len(X), classes - 1))
    for count, update in enumerate(islice(rounds, ROUNDS), 1):
        leaves, g = update.predictor.leaves(X), update.direction(X, classes - 1)
        P, N, mu = newton_sums(codewords, X, labels, f)
        weights = multiclass.gd_weights(f, labels, codewords)
        worth = {
            "newton": newton_worth(P, N, mu),
            "gd": steepest_leaf(weights @ codewords.T),
            "cd": steepest_leaf(np.outer(weights[:, update.coordinate or 0], [1, -1])),
        }[variant]
        noise = count * tolerances.exponentials(N.sum(), travelled, N.size)
        is_best = is_greedy(X, leaves, np.ones(len(X), bool), depth, worth, noise)
        check.true(is_best, f"every split of round {count} is the best")
        if variant != "newton":
            steepest = worth(leaves == np.unique(leaves)[:, None]).sum()
            check.equal(np.sum(g * weights), steepest, noise, "each leaf is the steepest")

        start, f, travelled = f, f + update.step * g, travelled + np.abs(update.step * g)
        risk = multiclass.margin_loss(f, labels, codewords).sum()
        allowed = count * tolerances.exponentials(risk, travelled, N.size)
        check.equal(update.risk, risk, allowed, "the reported risk")

    line = reference.span_program(labels, codewords, g[None], start=start)
    check.cvxpy.equal(risk, line.value_at(np.array([update.step])), allowed, "the risk", scale=risk)
    if variant != "newton":
        allowed += tolerances.optimal_value(line.optimum)
        check.cvxpy.at_most(risk, line.optimum.value, allowed, "no step is better", scale=risk)


def newton_worth(P, N, mu):
    """For sets of rows as masks: Σₖ (Pₖ − Nₖ)²/(Pₖ + Nₖ + μ)."""
    return lambda sets: ((sets @ (P - N)) ** 2 / (sets @ (P + N) + mu)).sum(axis=-1)


def steepest_leaf(rates):
    """For sets of rows as masks: the largest rate of descent of any of a leaf's values."""
    return lambda sets: (sets @ rates).max(axis=-1)


def is_greedy(X, leaves, members, depth, worth, noise):
    """Whether best splits, with ties broken any way, can divide these rows into their leaves."""
    is_leaf = len(set(leaves[members])) == 1
    if depth == 0:
        return is_leaf
    lefts = members & np.array(
        [
            (column <= value) | (np.isnan(column) & missing_left)
            for column in X.T
            for value in np.unique(column[members])
            for missing_left in (False, True)
        ]
    )
    lefts = np.unique(lefts[lefts.any(axis=1) & (lefts != members).any(axis=1)], axis=0)
    rights = members & ~lefts
    gains = worth(lefts) + worth(rights) - worth(members)
    best = gains.max(initial=0.0)
    if is_leaf:
        return bool(best <= noise)
    return any(
        set(leaves[left]).isdisjoint(leaves[right])
        and all(is_greedy(X, leaves, side, depth - 1, worth, noise) for side in (left, right))
        for left, right, gain in zip(lefts, rights, gains, strict=True)
        if gain >= best - noise
    )
