"""Cross-checked instances a second on one core, beside plain Hypothesis with fresh cvxpy problems.

    python benchmarks/throughput.py [--seeds 3] [CLAIM...]

Both sides draw from the same strategy, take turns, and are timed in processor seconds. Where they
differ the plain side has the benefit: its repeated instances count, and it writes no witness.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # before numpy loads

import argparse
import contextlib
import time
import warnings
from dataclasses import replace
from functools import partial
from unittest import mock

import cvxpy as cp
import hypothesis
import numpy as np
from timing import print_header, print_row

import verifiedml as vml
from verifiedml import linear, reference
from verifiedml.reference import Program
from verifiedml.reference.terms import SumProgram
from verifiedml.testing import Check, run_claim, suite, tolerances

LOSSES = {
    "teaching/proposition-4": "ridge",
    "teaching/proposition-5": "svm",
    "teaching/proposition-6": "logistic",
}


def forget_solutions():
    reference.best_gram_matrix.cache_clear()
    reference.largest_strength.cache_clear()


def by_runner(claim, seed):
    forget_solutions()
    result = run_claim(replace(claim, pinned=()), seed=seed, derivation=False)
    assert result.ok, result.message
    return result.cross_checked


def by_given(test, claim, seed):
    """How often `test` returns True under plain Hypothesis. Other draws are replaced."""
    counted = []

    @hypothesis.seed(f"{seed}:{claim.id}")
    @hypothesis.settings(
        max_examples=claim.examples,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(claim.instances)
    def plain(instance):
        counted.append(hypothesis.assume(test(claim, instance)))

    plain()
    return len(counted)


def every_check(claim, instance):
    check = Check()
    forget_solutions()
    try:
        claim.function(check, **instance)
    except vml.Inconclusive:
        return False
    return check.cvxpy.agreed


@mock.patch.multiple(SumProgram, minima=Program.minima, gradient_at=Program.gradient_at)
def by_fresh_problems(claim, seed):
    """The whole claim under plain Hypothesis, with cvxpy compiling each problem from scratch."""
    return by_given(every_check, claim, seed)


def teaching_set(claim, lam, penalty, w, b, **choices):
    learner = vml.Learner(LOSSES[claim.id], lam, intercept=True, penalty=penalty)
    return learner, linear.construct(learner, w, b, **choices)


def one_fresh_solve(claim, instance):
    """The least that a test can do: one solve at the default accuracy, and one comparison.

    Every example counts, even where the solver fails or misses the target.
    """
    learner, data = teaching_set(claim, **instance)
    w, b = cp.Variable(len(data.w)), cp.Variable()
    scores = data.X @ w + b
    if learner.loss == "ridge":
        loss = cp.sum_squares(scores - data.y) / 2
    else:
        margins = cp.multiply(data.y, scores)
        loss = cp.sum(cp.pos(1 - margins) if learner.loss == "svm" else cp.logistic(-margins))
    penalty = cp.quad_form(w, learner.float_lam / 2 * learner.A.dense(w.size), assume_PSD=True)
    with contextlib.suppress(cp.SolverError):
        cp.Problem(cp.Minimize(loss + penalty)).solve(solver=cp.CLARABEL)
    if w.value is not None:
        np.allclose(np.append(w.value, b.value), np.append(data.w, data.b), rtol=1e-3)
    return True


def cut_to_one_solve(claim):
    """The claim with one solve and one comparison, which counts only if it is sharp."""

    def least_value(check, **instance):
        learner, data = teaching_set(claim, **instance)
        program = reference.learner_program(learner, data.X, data.y)
        point = np.append(data.w, data.b)
        rounding = tolerances.LinearConditioning(learner, data.X, data.y, point).objective
        allowed = tolerances.optimal_value(program.optimum) + rounding
        value = linear.objective(learner, data.X, data.y, data.w, data.b)
        check.cvxpy.equal(value, program.optimum.value, allowed, "the value", scale=program.unit)

    return replace(claim, function=least_value)


def rates(claim, seeds, *runs):
    """For each run, its instances a second over all the seeds."""
    totals = np.zeros((len(runs), 2))
    for run in runs:
        run(replace(claim, examples=10), seed=0)  # pays for the imports
    for seed in range(1, seeds + 1):
        for total, run in zip(totals, runs, strict=True):
            start = time.process_time()
            count = run(claim, seed=seed)
            total += count, time.process_time() - start
    return totals[:, 0] / totals[:, 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("claims", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    selected = suite.select(suite.shipped_claims(), options.claims)
    claims = [claim for claim in selected if claim.cross_check and not claim.is_erratum]
    warnings.simplefilter("ignore")

    print_header("claim", "runner", "plain", "ratio")
    for claim in claims:
        ours, plain = rates(claim, options.seeds, by_runner, by_fresh_problems)
        print_row(claim.id, f"{ours:.0f}", f"{plain:.0f}", f"{ours / plain:.1f}")

    print()
    print_header("claim", "plain, one solve", "runner, one solve", "ratio", "whole claim", "ratio")
    for claim in (claim for claim in claims if claim.id in LOSSES):
        plain, *ours = rates(
            claim,
            options.seeds,
            partial(by_given, one_fresh_solve),
            lambda claim, seed: by_runner(cut_to_one_solve(claim), seed),
            by_runner,
        )
        cells = (text for rate in ours for text in (f"{rate:.0f}", f"{rate / plain:.1f}"))
        print_row(claim.id, f"{plain:.0f}", *cells)


if __name__ == "__main__":
    main()
