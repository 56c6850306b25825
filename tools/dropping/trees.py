"""The hypotheses of the claims about trees, and their conclusions without them."""

from functools import cache

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference

from .conclusions import CLEAR
from .trial import Drop


@cache
@st.composite
def problems(draw, *, rates=(1.0, 0.5), variants=("gd", "cd"), rows=(2, 12), max_features=None):
    """Two features without ties, for trees of one split."""
    count, classes = draw(st.integers(*rows)), draw(st.integers(2, 3))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    X = random.permuted(np.arange(count).repeat(2).reshape(count, 2), axis=0).astype(float)
    return {
        "X": X,
        "is_missing": np.zeros(X.shape, int),
        "labels": random.integers(classes, size=count),
        "repeats": np.ones(count, int),
        "classes": classes,
        "depth": 1,
        "rate": draw(st.sampled_from(rates)),
        "variant": draw(st.sampled_from(variants)),
        "max_features": max_features,
    }


def line_from_zero(update, X, labels, classes):
    g = update.direction(X, classes - 1)
    return reference.span_program(labels, multiclass.simplex_codewords(classes), g[None])


def one_leaf_makes_its_progress(check, labels, classes, rate):
    """The first round, for a tree that does not split."""
    codewords, sizes = multiclass.simplex_codewords(classes), np.bincount(labels, minlength=classes)
    P, N = (classes - 1) * sizes, len(labels) - sizes
    steps = rate * (P - N) / (P + N + classes - 1)
    move = np.tile(2 * (1 - 1 / classes) * steps @ codewords, (1, len(labels), 1))
    risk = reference.span_program(labels, codewords, move).value_at(np.ones(1))
    promised = len(labels) * classes - (1 - rate) * steps @ (P - N)
    check.cvxpy.at_most(risk, promised, CLEAR, "the risk after the step", scale=1)


def split_is_the_steepest(check, X, labels, classes, variant, max_features):
    options = {"variant": variant, "classes": classes, "max_features": max_features}
    codewords = multiclass.simplex_codewords(classes)
    tree = next(multiclass.tree_rounds(X, labels, max_depth=1, **options))
    stump = next(multiclass.boosting_rounds(X, labels, variant=variant, codewords=codewords))
    taken, best = (line_from_zero(update, X, labels, classes) for update in (tree, stump))
    rates = [-line.gradient_at(np.zeros(1))[0] for line in (taken, best)]
    check.cvxpy.equal(*rates, CLEAR, "the tree's rate, against an exhaustive search", scale=1)


def step_is_the_best(check, X, labels, classes, variant):
    update = next(multiclass.tree_rounds(X, labels, variant=variant, classes=classes, max_depth=1))
    least = line_from_zero(update, X, labels, classes).optimum.value
    check.cvxpy.at_most(update.risk, least, CLEAR, "the risk after the step", scale=1)


HYPOTHESES = {
    "mcboost/newton-step": [
        Drop("rate ≤ 1", problems(), problems(rates=(2.0, 8.0)), one_leaf_makes_its_progress),
        Drop("rate > 0", problems(), problems(rates=(-1.0, -4.0)), one_leaf_makes_its_progress),
    ],
    "mcboost/tree-search": [
        Drop(
            "at most 255 values a feature",
            *(problems(rows=(250, 255)), problems(rows=(400, 500)), split_is_the_steepest),
            conclusion="every split",
        ),
        Drop(
            "every feature tried",
            *(problems(), problems(max_features=1), split_is_the_steepest),
            built_in=True,
        ),
        Drop(
            "CD or GD", problems(), problems(variants=("newton",)), step_is_the_best, built_in=True
        ),
    ],
}
