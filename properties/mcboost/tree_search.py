from itertools import islice, product

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._trees import COMPILING, ROUNDS, newton_sums, tree_problems, written_out

_CATEGORIES, _NEAR_TIE = 5, 1e-6


def with_categories(problem, variant, columns, seed):
    """The problem, with categories in so many of its first columns."""
    X = np.array(problem["X"])
    X[:, :columns] = np.random.default_rng(seed).integers(_CATEGORIES, size=X[:, :columns].shape)
    return problem | {"X": X, "variant": variant, "categorical": min(columns, X.shape[1])}


instances = st.builds(
    with_categories,
    tree_problems(),
    st.sampled_from(["gd", "cd", "newton"]),
    st.sampled_from([0, 1, 0, 2]),
    st.integers(0, 2**32 - 1),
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
    timeout=COMPILING,
)
def tree_search(check, X, is_missing, labels, repeats, classes, depth, variant, categorical=0):
    """Each node of a histogram tree takes the split that an exhaustive search takes.

    For features of at most 255 values each, categories with a bin each, and trees that try every
    feature at every node. The search tries every threshold, with missing values on either side,
    and the weights (85) and (94) of the f so far. For two classes or CD it tries every set of
    categories. Otherwise a split is at least as good as any threshold on the categories'
    (Pₖ − Nₖ)/(Pₖ + Nₖ), for any class k. For CD and GD each leaf is the steepest, and the step is
    the best. The risk that the trees keep by multiplication is the risk of f.
    """
    X = np.where(is_missing, np.nan, X)
    options = {"variant": variant, "max_depth": depth, "categorical": range(categorical)}
    rounds = multiclass.tree_rounds(X, labels, classes=classes, sample_weight=repeats, **options)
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
        splits = splits_of(X, categorical, None if classes == 2 or variant == "cd" else (P, N))
        is_best = is_greedy(splits, leaves, np.ones(len(X), bool), depth, worth, noise)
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


def splits_of(X, categorical, sums):
    """For a node's rows: all left sides that a split may have, and those that it must match."""

    def splits(members):
        allowed = [left for column in X.T[categorical:] for left in thresholds(column, members)]
        promised = list(allowed)
        for column in X.T[:categorical]:
            values = np.where(np.isnan(column), np.inf, column)
            groups = members & (values == np.unique(values[members])[:, None])
            sets = list(np.array(list(product([False, True], repeat=len(groups)))) @ groups)
            allowed += sets
            promised += sets if sums is None else ordered_cuts(groups, *sums)
        return proper(allowed, members), proper(promised, members)

    return splits


def thresholds(column, members):
    return [
        members & ((column <= value) | (np.isnan(column) & missing_left))
        for value in np.unique(column[members])
        for missing_left in (False, True)
    ]


def ordered_cuts(groups, P, N):
    """The groups up to each gap in each class's order. Rounding may order near ties either way."""
    P, N = groups @ P, groups @ N
    return [
        (keys <= key) @ groups
        for keys in ((P - N) / np.where(P + N > 0, P + N, 1)).T
        for key in keys
        if not np.any((key < keys) & (keys < key + _NEAR_TIE))
    ]


def proper(lefts, members):
    """The distinct sets that leave rows on both sides."""
    lefts = np.array(lefts, bool).reshape(-1, len(members))
    return np.unique(lefts[lefts.any(axis=1) & (lefts != members).any(axis=1)], axis=0)


def is_greedy(splits, leaves, members, depth, worth, noise):
    """Whether best splits, with ties broken any way, can divide these rows into their leaves."""
    is_leaf = len(set(leaves[members])) == 1
    if depth == 0:
        return is_leaf
    lefts, promised = splits(members)

    def gains(sets):
        return worth(sets) + worth(members & ~sets) - worth(members)

    best = gains(promised).max(initial=0.0)
    if is_leaf:
        return bool(best <= noise)
    return any(
        set(leaves[left]).isdisjoint(leaves[members & ~left])
        and all(
            is_greedy(splits, leaves, side, depth - 1, worth, noise)
            for side in (left, members & ~left)
        )
        for left in lefts[gains(lefts) >= best - noise]
    )
