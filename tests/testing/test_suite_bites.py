"""Each claim refutes a planted fault in what it checks."""

import dataclasses

import numpy as np
import pytest

import verifiedml as vml
from properties.teaching._shared import confirm_teaches
from verifiedml import multiclass, teaching
from verifiedml.linear import losses
from verifiedml.linear.penalties import quadratic, separable
from verifiedml.multiclass import boosting
from verifiedml.teaching import dimension
from verifiedml.testing import Check, run_claim, runner, suite
from verifiedml.testing.checks import Violation

SLIGHTLY = 1 + 1e-6


def scaled(value):
    return value * SLIGHTLY


def scaled_clearly(value):
    return value * 1.0001


def stretched(data):
    return dataclasses.replace(data, points=data.points * SLIGHTLY)


def relabelled(data):
    return dataclasses.replace(data, labels=data.labels * SLIGHTLY)


def one_more(size):
    return size + 1


FAULTS = [
    ("mcboost/margin-bound", multiclass, "margin", scaled),
    ("mcboost/margin-bound", multiclass, "margin_loss", lambda loss: loss / SLIGHTLY),
    ("mcboost/risk-derivatives", multiclass, "risk_gradient", scaled),
    ("mcboost/risk-derivatives", multiclass, "risk_hessian", scaled),
    ("mcboost/strict-convexity", multiclass, "risk_hessian", lambda H: H + 1e-9 * np.eye(len(H))),
    ("mcboost/bayes-consistency", multiclass, "bayes_predictor", scaled),
    ("mcboost/underdetermined", multiclass, "invisible_directions", lambda V: np.roll(V, 1, 1)),
    ("mcboost/distance-bound", multiclass, "distance_bound", scaled),
    ("mcboost/simplex-optimality", multiclass, "simplex_codewords", np.abs),
    ("mcboost/cd-direction", multiclass, "cd_weights", scaled),
    ("mcboost/cd-direction", multiclass, "line_search", lambda step: step * 1.001),
    ("mcboost/gd-direction", multiclass, "gd_weights", scaled),
    ("mcboost/convergence", boosting, "best_step", scaled),
    ("mcboost/convergence", boosting, "weighted_differences", np.sign),
    ("mcboost/adaboost-reduction", boosting, "best_step", scaled),
    ("teaching/theorem-1", teaching, "rank_bound", one_more),
    ("teaching/theorem-1", teaching, "rank_bound", lambda size: max(size - 1, 0)),
    ("teaching/theorem-2", teaching, "homogeneous_bound", one_more),
    ("teaching/theorem-3", teaching, "intercept_bound", one_more),
    ("teaching/theorem-3", teaching, "intercept_bound", lambda size: size - 1),
    *((f"teaching/proposition-{n}", teaching, "construct", stretched) for n in range(1, 7)),
    *((f"teaching/corollary-{n}", vml, "teaching_dimension", one_more) for n in range(1, 7)),
    *((f"teaching/corollary-{n}", vml, "teach", stretched) for n in range(1, 7)),
    ("teaching/decision-boundary", vml, "teach_boundary", stretched),
    ("teaching/decision-boundary", teaching, "boundary_scale", lambda scale: scale / SLIGHTLY),
    ("teaching/exact-svm", vml, "teaching_dimension", lambda size: size - 1),
    ("teaching/exact-logistic", dimension, "can_carry", lambda _: False),
    ("teaching/exact-logistic", teaching, "logistic_capacity", scaled),
    ("teaching/zero-weights", vml, "teaching_dimension", lambda size: min(size, 2)),
    ("formulas/weights-cd", multiclass, "cd_weights", scaled),
    ("formulas/weights-gd", multiclass, "gd_weights", scaled),
    *(
        (id, teaching, "construct", relabelled if "label" in id else stretched)
        for id in suite.shipped_claims()
        if id.startswith("formulas/") and "weights" not in id
    ),
    ("objectives/ridge", losses.Squared, "slope", scaled_clearly),
    ("objectives/svm", losses.Hinge, "value", scaled_clearly),
    ("objectives/squared-hinge", losses.SquaredHinge, "slope", scaled_clearly),
    ("objectives/logistic", losses.Logistic, "slope", scaled_clearly),
    ("objectives/multinomial", losses.Multinomial, "probabilities", scaled_clearly),
    ("objectives/poisson", losses.Tweedie, "slope", scaled_clearly),
    ("objectives/gamma", losses.Tweedie, "slope", scaled_clearly),
    ("objectives/tweedie", losses.Tweedie, "slope", scaled_clearly),
    ("objectives/huber", losses.Huber, "slope", scaled_clearly),
    ("objectives/quantile", losses.Quantile, "value", scaled_clearly),
    ("objectives/epsilon-insensitive", losses.EpsilonInsensitive, "value", scaled_clearly),
    ("objectives/quadratic", quadratic.QuadraticPenalty, "value", scaled_clearly),
    ("objectives/l1", separable, "finite_floats", scaled_clearly),
    ("objectives/box", separable, "_ends", scaled_clearly),
]


@pytest.mark.parametrize(("id", "module", "name", "spoil"), FAULTS)
def test_a_planted_fault_is_refuted(monkeypatch, id, module, name, spoil):
    claim, correct = suite.shipped_claims()[id], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **options: spoil(correct(*args, **options)))
    monkeypatch.setattr(runner, "_MAX_SHRINK_CHECKS", 1)
    result = run_claim(claim, derivation=False)
    assert result.verdict == "refuted", result.message


def test_each_claim_has_a_fault_and_there_are_six_errata():
    claims = suite.shipped_claims()
    theorems = {id for id, claim in claims.items() if not claim.is_erratum}
    planted = {id for id, *_ in FAULTS}
    # The two claims about trees have their faults beside the tests of the trees.
    assert theorems == planted | {"mcboost/newton-step", "mcboost/tree-search"}
    assert (len(planted), len(claims) - len(theorems)) == (55, 6)
    assert {claim.corrected_by for claim in claims.values()} <= theorems | {None}


@pytest.mark.parametrize("lam", [4.0, 2.01])
def test_an_interval_of_intercepts_is_not_taught(lam):
    learner = vml.Learner("svm", lam, intercept=True)
    X, y = np.array([[1.0], [-1.0]]), np.array([1.0, -1.0])
    with pytest.raises(Violation, match="the minimiser is unique"):
        confirm_teaches(Check(), learner, X, y, [2 / lam], 0.0)
