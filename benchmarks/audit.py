"""Audits: the cost of their instances beside cvxpy, their whole time, and false alarms.

python benchmarks/audit.py              the two tables of times
python benchmarks/audit.py FIRST LAST   correct solvers on a range of seeds
"""

import sys
import warnings
from functools import partial

import peer_solvers
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor, Ridge
from timing import duration, noisy_linear_data, print_header, print_row, timed

import verifiedml as vml
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.families import chosen_families

LOSSES = "ridge", "svm", "logistic"


def make_cases(loss, seed):
    """Those of the families of one size, where cvxpy takes no minutes."""
    contract = Contract(loss, weights=True)
    families = [family for family in chosen_families(None, contract) if not family.shapes]
    cases = (
        family.case(contract, seed, index, 1e-3)
        for family in families
        for index in range(family.count(3, contract))
        if not family.harsh
    )
    return list(filter(None, cases))


def solve_with_cvxpy(loss, cases):
    for instance in (case.instance for case in cases):
        arrays = instance.X, instance.y, instance.lam, instance.sample_weight
        peer_solvers.with_cvxpy(loss, "CLARABEL", *arrays)


def instances_beside_cvxpy():
    print_header("loss", "instances and certified answers", "cvxpy, solving alone", "ratio")
    times = {}
    for loss in LOSSES:
        cases, ours = timed(partial(make_cases, loss, 7), 3)
        with warnings.catch_warnings(action="ignore"):
            times[loss] = ours, timed(partial(solve_with_cvxpy, loss, cases), 3)[1]
    times["all three"] = tuple(map(sum, zip(*times.values(), strict=True)))
    for name, (ours, theirs) in times.items():
        print_row(name, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")


def doubled(X, y, lam):
    model = Ridge(alpha=2 * lam).fit(X, y)
    return model.coef_, model.intercept_


def whole_audits():
    newton = {"solver": "newton-cholesky"}
    runs = {
        f"`audit({estimator})`": partial(vml.audit, estimator)
        for estimator in (Ridge(), ElasticNet(), PoissonRegressor(**newton), LogisticRegression())
    }
    runs["a wrong ridge function, with diagnosis"] = partial(vml.audit, doubled, loss="ridge")
    for rows in (100_000, 1_000_000):
        X, y = noisy_linear_data(rows, 20, 0)
        for loss in LOSSES:
            learner, labels = vml.Learner(loss, intercept=True), y if loss == "ridge" else y > 0
            near = vml.solve(learner, X[:20_000], labels[:20_000])
            runs[f"`plant`, {loss}, {rows:,} × 20"] = partial(
                vml.plant, learner, X, labels, near.w.round(3), near.b
            )
    print_header("run", "time")
    for name, run in runs.items():
        result, seconds = timed(run, 3)
        added = f", {result.added:,} rows added" if hasattr(result, "added") else ""
        print_row(name, duration(seconds) + added)


def false_alarms(first, last):
    correct = {
        "Ridge": Ridge(),
        "ElasticNet": ElasticNet(),
        "LogisticRegression, newton-cholesky": LogisticRegression(solver="newton-cholesky"),
    }
    print_header("solver", "fits", "false alarms", "worst error over tolerance")
    alarms = 0
    for name, solver in correct.items():
        reports = [vml.audit(solver, seed=s, isolate=False) for s in range(first, last + 1)]
        results = [result for report in reports for result in report.results]
        failed = [report for report in reports if not report.ok]
        worst = max(result.worst_ratio for result in results)
        print_row(name, f"{sum(r.instances for r in results):,}", str(len(failed)), f"{worst:.2g}")
        print(*failed, sep="\n", end="", file=sys.stderr)
        alarms += len(failed)
    sys.exit(bool(alarms))


if __name__ == "__main__":
    if sys.argv[1:]:
        false_alarms(*map(int, sys.argv[1:]))
    instances_beside_cvxpy()
    print()
    whole_audits()
