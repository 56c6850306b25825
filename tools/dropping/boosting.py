"""The hypotheses of the claims about multiclass boosting."""

from functools import cache

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from verifiedml import multiclass
from verifiedml.testing import strategies, suite

from . import boosting_conclusions as restated
from .trial import RARE, Drop


def unit_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def lengths(count):
    return st.lists(st.floats(0.5, 1.25), min_size=count, max_size=count).map(np.array)


@st.composite
def unit_vectors(draw, classes=(2, 4), dimensions=(1, 3)):
    """Directions in whole numbers, so that dependence is either exact or far off."""
    shape = draw(st.integers(*classes)), draw(st.integers(*dimensions))
    rows = draw(strategies.whole_arrays(*shape, bound=1))
    rows[~rows.any(axis=1), 0] = 1
    return unit_rows(rows)


@st.composite
def of_any_length(draw, sets):
    codewords = draw(sets)
    return codewords * draw(lengths(len(codewords)))[:, None]


def span(codewords):
    """The dimension of the span of the differences. Sets that are nearly flatter are left out."""
    stretches = np.linalg.svd(codewords[1:] - codewords[0], compute_uv=False)
    assume(not np.any((stretches > 1e-12) & (stretches < 0.1)))
    return np.sum(stretches >= 0.1)


def are_distinct(codewords):
    """Codewords that coincide break almost anything, and so would show little."""
    return multiclass.min_squared_distance(codewords) > 0.1


def is_independent(codewords):
    return span(codewords) == len(codewords) - 1


ANY = unit_vectors()
DISTINCT = ANY.filter(are_distinct)
PAIRS = unit_vectors(classes=(2, 2))
SIMPLICES = st.integers(2, 5).flatmap(strategies.simplices)
SPANNING = ANY.filter(lambda codewords: span(codewords) == codewords.shape[1])
INDEPENDENT = ANY.filter(is_independent)
# Four unit vectors in the plane are the fewest that are distinct but affinely dependent.
DEPENDENT = unit_vectors(classes=(4, 4), dimensions=(2, 2)).filter(are_distinct)
WIDE = ANY.filter(lambda codewords: codewords.shape[1] >= len(codewords))


@cache
@st.composite
def points(draw, sets, *, least_mass=1, normalised=True):
    """Codewords, and everything that the claims about a single prediction take."""
    codewords = draw(sets)
    classes, dimension = codewords.shape
    others = st.lists(st.integers(least_mass, 4), min_size=classes - 1, max_size=classes - 1)
    mass = np.array([4.0 * classes if least_mass < 0 else 1.0, *draw(others)])
    return {
        "codewords": codewords,
        "beta": mass / mass.sum() if normalised else mass,
        "label": draw(st.integers(0, classes - 1)),
        "f": draw(strategies.whole_arrays(dimension)),
        "direction": draw(strategies.nonzero_vectors(dimension)),
        "case": "d > M",
    }


@cache
@st.composite
def training_sets(draw, sets, *, every_class=False):
    codewords, rows = draw(sets), draw(st.integers(1, 5))
    classes = np.arange(len(codewords))
    X = draw(strategies.whole_arrays(rows, 1, bound=1))
    labels = draw(st.lists(st.sampled_from(classes.tolist()), min_size=rows, max_size=rows))
    if every_class:
        X, labels = np.repeat(X, len(classes), axis=0), np.tile(classes, rows)
    return {"codewords": codewords, "X": X, "labels": np.array(labels)}


@st.composite
def stretched(draw, instances, length):
    """The claim's own instances, with codewords of this length, or else of various ones."""
    instance = draw(instances)
    codewords = instance["codewords"]
    instance["codewords"] = codewords * (length or draw(lengths(len(codewords)))[:, None])
    if "f" in instance:
        # A row that was right by a wide margin could now be wrong by one, and overflow.
        instance["f"] = np.clip(instance["f"], -20, 20)
    return instance


def own_instances(name):
    return suite.shipped_claims()[f"mcboost/{name}"].instances


def unit_length(name, *, conclusion="", length=None):
    own = own_instances(name)
    return Drop("unit length", own, stretched(own, length), conclusion=conclusion, lift_guard=True)


@st.composite
def maps(draw, *, length=1.0, extra_dimensions=0):
    """A `rotation` of the simplex, which may also scale it or put it in a larger space."""
    dimension = draw(st.integers(1, 5))
    rotation = draw(strategies.orthogonal_matrices(dimension + extra_dimensions))
    return {"rotation": length * rotation[:dimension]}


@st.composite
def irregular_maps(draw):
    """Takes the regular tetrahedron to alternate corners of a box: unit, centred, not regular."""
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * draw(lengths(3))
    return {"rotation": np.linalg.lstsq(multiclass.simplex_codewords(4), unit_rows(corners))[0]}


ANTIPODES = strategies.simplices(2)

HYPOTHESES = {
    "mcboost/margin-bound": [
        unit_length("margin-bound"),
        Drop(
            "M = 2", points(PAIRS), points(DISTINCT), restated.loss_equals_its_bounds, built_in=True
        ),
        Drop(
            "a simplex",
            *(points(SIMPLICES), points(DEPENDENT), restated.upper_bound_is_attained),
            built_in=True,
        ),
    ],
    "mcboost/risk-derivatives": [
        unit_length("risk-derivatives"),
        Drop("Σ βₖ = 1", points(ANY), points(ANY, normalised=False), restated.derivatives),
        Drop("β ≥ 0", points(ANY), points(ANY, least_mass=-3), restated.derivatives),
    ],
    "mcboost/strict-convexity": [
        unit_length("strict-convexity"),
        Drop(
            "Σ βₖ = 1",
            *(points(SPANNING), points(SPANNING, normalised=False)),
            restated.risk_is_strictly_convex,
        ),
        Drop("β ≥ 0", points(ANY), points(ANY, least_mass=-3), restated.risk_is_convex),
        Drop(
            "spanning differences",
            *(points(SPANNING), points(DISTINCT), restated.risk_has_one_minimiser),
            built_in=True,
        ),
        Drop(
            "β > 0",
            *(points(SPANNING), points(SPANNING, least_mass=0), restated.risk_has_a_minimiser),
            built_in=True,
        ),
    ],
    "mcboost/bayes-consistency": [
        Drop(
            "unit length",
            *(points(INDEPENDENT), points(of_any_length(ANY).filter(is_independent))),
            restated.minimiser_follows_bayes,
        ),
        Drop(
            "Σ βₖ = 1",
            *(points(INDEPENDENT), points(INDEPENDENT, normalised=False)),
            restated.minimiser_follows_bayes,
        ),
        Drop(
            "affine independence",
            *(points(INDEPENDENT), points(DEPENDENT), restated.minimiser_follows_bayes),
        ),
        Drop(
            "β > 0",
            *(points(INDEPENDENT), points(INDEPENDENT, least_mass=0)),
            restated.risk_has_a_minimiser,
        ),
        Drop(
            "a simplex",
            *(points(SIMPLICES), points(INDEPENDENT), restated.closed_form_minimises),
            built_in=True,
        ),
    ],
    "mcboost/underdetermined": [
        Drop(
            "unit length",
            *(points(WIDE), points(of_any_length(WIDE)), restated.some_direction_is_invisible),
        ),
        Drop(
            "d > M − 1",
            own_instances("underdetermined"),
            *(points(SPANNING), restated.some_direction_is_invisible),
            conclusion="some v ≠ 0",
        ),
    ],
    "mcboost/distance-bound": [unit_length("distance-bound", conclusion=r"the bound, \(60\)")],
    "mcboost/simplex-optimality": [
        Drop("unit length", maps(), maps(length=0.5), restated.simplex_attains_the_bound),
        Drop(
            "regularity",
            *(maps(), irregular_maps(), restated.simplex_attains_the_bound),
            conclusion="they attain",
        ),
        Drop("d = M − 1", maps(), maps(extra_dimensions=2), conclusion=""),
    ],
    "mcboost/cd-direction": [unit_length("cd-direction")],
    "mcboost/gd-direction": [unit_length("gd-direction")],
    "mcboost/convergence": [
        unit_length("convergence", conclusion="the round's progress", length=1.9),
        Drop(
            "a simplex",
            *(training_sets(SIMPLICES), training_sets(DISTINCT)),
            restated.gd_stops_only_at_the_least_risk,
            conclusion="the step is",
            examples=RARE,
        ),
        Drop(
            "every class at every point",
            *(training_sets(SIMPLICES, every_class=True), training_sets(SIMPLICES)),
            restated.empirical_risk_has_a_minimiser,
            built_in=True,
        ),
    ],
    "mcboost/adaboost-reduction": [
        Drop(
            "M = 2",
            *(training_sets(ANTIPODES), training_sets(SIMPLICES), restated.first_step_is_adaboosts),
            built_in=True,
        ),
        Drop(
            "codewords ±1",
            training_sets(ANTIPODES),
            training_sets(PAIRS.filter(is_independent)),
            restated.first_step_is_adaboosts,
            built_in=True,
        ),
        Drop("ε > 0"),
    ],
}
