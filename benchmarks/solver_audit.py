"""Audits the solvers of scikit-learn, statsmodels and cvxpy, and writes reports/solver-audit.md.

Each finding's reproducer is run as a program of its own, and must show the finding again.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from peer_solvers import catalogue

import verifiedml as vml
from verifiedml.reporting import Report

PEERS = ("scikit-learn", "statsmodels", "cvxpy", "clarabel", "osqp", "scs")
NOTES = (
    "The command is: python benchmarks/solver_audit.py. Each call is in peer_solvers.py beside it.",
    "Estimators of scikit-learn ran at tight settings, statsmodels and Clarabel at their defaults, "
    "and OSQP and SCS at a tolerance of 1e-9.",
    "Errors are relative. The tolerance is 0.001, plus what conditioning allows.",
    "An unconverged family fails if the solver diverged, or if most families are unconverged.",
    "A finding compares a solver with the textbook objective. Some are documented behaviour: "
    "LinearSVC penalises the intercept, and stochastic descent expects scaled data.",
)


def is_reproduced(script):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "finding.py").write_text(script, encoding="utf-8")
        done = subprocess.run([sys.executable, "finding.py"], cwd=folder, capture_output=True)
    return done.returncode == 1 and b"Reproduced: " in done.stderr


def main(*outputs):
    results = []
    for name, (solver, options) in catalogue().items():
        report = vml.audit(solver, **options)
        scripts = [result.reproducer for result in report.results if result.reproducer]
        if not (report.complete and all(map(is_reproduced, scripts))):
            sys.exit(f"{name}: the audit is incomplete, or a reproducer shows nothing\n{report}")
        print(f"{name}: {len(scripts)} confirmed", flush=True)
        results += [replace(r, id=f"{name}/{r.family}", solver=name) for r in report.results]
    confirmed = sum(bool(result.reproducer) for result in results)
    notes = (*NOTES, f"Each of the {confirmed} findings was confirmed by running its reproducer.")
    versions = report.versions | {peer: metadata.version(peer) for peer in PEERS}
    for output in outputs or [Path(__file__).parents[1] / "reports/solver-audit.md"]:
        Report(tuple(results), report.seed, versions, notes).write(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
