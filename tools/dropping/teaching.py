"""The hypotheses of the claims about teaching. Every learner also assumes λ > 0."""

import math
from functools import cache, partial

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from verifiedml.testing import strategies

from . import teaching_conclusions as restated
from .trial import Drop

CLASSIFIERS = ("svm", "logistic")
EVERY_LOSS = ("ridge", *CLASSIFIERS)
NO_B, SOME_B = (None,), (0.0, 1.0, -1.0, 2.0, 0.5)
EITHER = NO_B + SOME_B


@st.composite
def penalties(draw, dimension, kind):
    if kind == "symmetric":
        square = draw(strategies.whole_arrays(dimension, dimension, bound=1))
        return square + square.T
    rank = 1 if kind == "definite" else draw(st.integers(0, dimension - (kind == "singular")))
    factor = draw(strategies.whole_arrays(rank, dimension, bound=1))
    return factor.T @ factor + (kind == "definite") * np.eye(dimension)


@cache
@st.composite
def settings(
    draw,
    losses,
    intercepts,
    *,
    lams=(1.0, 0.5, 0.25, 2.0),
    kind="definite",
    w_scale=1,
    x_scale=1,
    slip_scale=0,
    shares=(1.0, 0.5),
):
    """A learner, a target, a training set, and everything else that a claim about them takes."""
    dimension, rows = draw(st.integers(1, 3)), draw(st.integers(4, 6))
    vectors = strategies.whole_arrays(dimension, bound=1)
    penalty, w = draw(penalties(dimension, kind)), draw(vectors)
    w[0] += not w.any()
    assume(kind != "singular" or w @ penalty @ w > 0)  # so that each construction has a meaning
    offset = draw(vectors)
    return {
        "loss": draw(st.sampled_from(losses)),
        "lam": draw(st.sampled_from(lams)),
        "penalty": penalty,
        "w": w_scale * w + 0.0,
        "b": draw(st.sampled_from(intercepts)),
        "X": x_scale * draw(strategies.whole_arrays(rows, dimension)) + 0.0,
        "y": np.resize([1.0, -1.0], rows),
        "a": draw(st.sampled_from([1.0, -2.0])),
        "branch": draw(st.sampled_from(["lower", "upper"])),
        "offset": offset,
        "x": offset,
        "slip": slip_scale * draw(vectors) + 0.0,
        "share": draw(st.sampled_from(shares)),
        "split": 0.5,
        "positives": draw(st.integers(1, 4)),
        "negatives": draw(st.integers(1, 4)),
    }


def varied(family, check, changes, **options):
    """One `Drop` for each hypothesis, from the options of `settings` that drop it."""
    kept = family()
    return [Drop(name, kept, family(**way), check, **options) for name, way in changes.items()]


SINGULAR, NO_PENALTY = {"A ≻ 0": {"kind": "singular"}}, {"λ > 0": {"lams": (0.0,)}}


def usual(target):
    return {f"{target}* ≠ 0": {"w_scale": 0}} | SINGULAR | NO_PENALTY


def proposition(loss, intercepts, changes):
    return varied(partial(settings, (loss,), intercepts), restated.printed_set_teaches, changes)


def first_point(loss, condition):
    family, slipped = partial(settings, (loss,), SOME_B), {condition: {"slip_scale": 1}}
    return varied(family, restated.printed_set_teaches, slipped, built_in=True)


def corollary(loss, intercepts, changes, formula=restated.between_the_papers_bounds):
    def family(**options):
        # Corollary 4 takes a single item.
        one_row = settings((loss,), intercepts, **options)
        return one_row.map(lambda given: given | {"X": given["X"][:1], "y": given["y"][:1]})

    # Only ridge's corollaries compare Theorem 1's bound with TD.
    own = "the lower bound" if loss == "ridge" else None
    return varied(family, restated.size_is(formula), changes, conclusion=own)


def lower_bound(intercepts, target):
    changes = usual(target) | {f"{target}* ≠ 0": {"x_scale": 0}}
    family = partial(settings, CLASSIFIERS, intercepts)
    return varied(family, restated.set_reaches_its_bound, changes)


def built_in(hypothesis, kept, dropped, check):
    return Drop(hypothesis, kept, dropped, check, built_in=True)


def size_of(items):
    return restated.size_is(lambda *_: (items, items))


def is_penalised(given):
    return np.any(given["penalty"] @ given["w"])


def has_even_bound(given):
    strength = given["lam"] * given["w"] @ given["penalty"] @ given["w"]
    return math.ceil(strength / restated.CARRY[given["loss"]]) % 2 == 0


def capacities(sizes):
    return st.fixed_dictionaries({"items": sizes})


def rank_settings(losses=EVERY_LOSS, kind="semidefinite", **options):
    return settings(losses, EITHER, kind=kind, **options)


def zero_weights(losses=("ridge",), intercepts=EITHER, w_scale=0, **options):
    return settings(losses, intercepts, w_scale=w_scale, **options)


HOMOGENEOUS, WITH_B = settings(CLASSIFIERS, NO_B), settings(CLASSIFIERS, SOME_B)
RIDGE_WITH_B, ZERO_RIDGE = settings(("ridge",), SOME_B), zero_weights(intercepts=SOME_B)
RATIOS = zero_weights(("logistic",))
ZERO_SIZE = restated.size_is(restated.zero_weights_size)

HYPOTHESES = {
    "teaching/theorem-1": [
        *varied(
            rank_settings,
            restated.too_few_items_leave_a_rival,
            {
                "a convex loss": {"losses": ("ramp", "wave")},
                "A ⪰ 0": {"kind": "symmetric"},
                "λ > 0": {"lams": (0.0, -1.0)},
            },
        ),
        built_in(
            "Aθ* ≠ 0",
            *(rank_settings().filter(is_penalised), rank_settings()),
            restated.the_nullity_is_too_few,
        ),
    ],
    "teaching/theorem-2": [
        *lower_bound(NO_B, "θ"),
        built_in("homogeneity", HOMOGENEOUS, WITH_B, restated.set_reaches_its_bound),
        built_in(
            "a classifier's loss",
            *(HOMOGENEOUS, settings(("ridge",), NO_B), restated.lower_bound_is_tight),
        ),
    ],
    "teaching/theorem-3": [
        *lower_bound(SOME_B, "w"),
        Drop("a margin loss"),
        built_in("an intercept", WITH_B, HOMOGENEOUS, restated.set_reaches_its_bound),
        built_in(
            "an even bound", WITH_B.filter(has_even_bound), WITH_B, restated.lower_bound_is_tight
        ),
    ],
    "teaching/proposition-1": [*proposition("ridge", NO_B, usual("θ")), Drop("a ≠ 0")],
    "teaching/proposition-2": proposition("svm", NO_B, usual("θ")),
    "teaching/proposition-3": proposition("logistic", NO_B, usual("θ")),
    "teaching/proposition-4": [
        *proposition("ridge", SOME_B, SINGULAR | NO_PENALTY),
        *first_point("ridge", "x₁ − x₂ = aAw*"),
        built_in("w* = 0", ZERO_RIDGE, RIDGE_WITH_B, restated.one_item_teaches),
        Drop("a ≠ 0"),
    ],
    "teaching/proposition-5": [
        *proposition("svm", SOME_B, usual("w")),
        *first_point("svm", "x₊ᵀw* + b* = 1"),
    ],
    "teaching/proposition-6": [
        *proposition("logistic", SOME_B, usual("w")),
        *first_point("logistic", "x₊ᵀw* + b* = t"),
    ],
    "teaching/corollary-1": corollary("ridge", NO_B, usual("θ")),
    "teaching/corollary-2": corollary("svm", NO_B, usual("θ")),
    "teaching/corollary-3": corollary("logistic", NO_B, usual("θ")),
    "teaching/corollary-4": [
        *corollary("ridge", SOME_B, SINGULAR | NO_PENALTY),
        built_in("w* ≠ 0", RIDGE_WITH_B, ZERO_RIDGE, size_of(2)),
        built_in("w* = 0", ZERO_RIDGE, RIDGE_WITH_B, size_of(1)),
    ],
    "teaching/corollary-5": corollary("svm", SOME_B, usual("w")),
    "teaching/corollary-6": corollary("logistic", SOME_B, usual("w")),
    "teaching/exact-svm": corollary("svm", SOME_B, usual("w"), restated.exact_size),
    "teaching/exact-logistic": [
        *corollary("logistic", SOME_B, usual("w"), restated.exact_size),
        built_in(
            "even n",
            capacities(st.integers(1, 24).map(lambda half: 2 * half)),
            capacities(st.integers(2, 48)),
            restated.capacity_is_a_multiple,
        ),
    ],
    "teaching/decision-boundary": [
        *varied(
            partial(settings, EVERY_LOSS, EITHER),
            restated.size_is(lambda loss, strength, b: (0, 1 if b is None else 2)),
            SINGULAR | NO_PENALTY,
        ),
        *varied(
            partial(settings, CLASSIFIERS, EITHER),
            restated.scaled_target_takes_few_items,
            {"t up to the limit": {"shares": (1.01, 2.0)}},
        ),
        built_in("no intercept", HOMOGENEOUS, WITH_B, size_of(1)),
        Drop("w* ≠ 0"),
        Drop("t > 0"),
    ],
    "teaching/zero-weights": [
        *varied(zero_weights, ZERO_SIZE, SINGULAR | NO_PENALTY),
        built_in("w* = 0", zero_weights(), zero_weights(w_scale=1), ZERO_SIZE),
        built_in(
            "b* = ±1",
            *(zero_weights(("svm",), (1.0, -1.0)), zero_weights(("svm",), SOME_B), ZERO_SIZE),
        ),
        built_in(
            "lowest terms",
            RATIOS.filter(lambda given: math.gcd(given["positives"], given["negatives"]) == 1),
            *(RATIOS, restated.ratio_takes_its_sum),
        ),
        built_in(
            "a rational b*",
            zero_weights(("logistic",), SOME_B[1:]),
            zero_weights(("logistic",), (math.log(2), math.log(3))),
            restated.no_small_set_teaches,
        ),
    ],
}
