"""A finding as a Python script that needs only numpy and the solver."""

import numpy as np

from verifiedml.auditing.calling_code import calling_code
from verifiedml.auditing.cases import optimal_b
from verifiedml.auditing.solvers import AuditedSolver, PythonSolver
from verifiedml.auditing.trials import Trial
from verifiedml.reporting.wording import printable

_LOSSES = {
    "ridge": "(scores - targets) ** 2 / 2",
    "svm": "np.maximum(1 - targets * scores, 0)",
    "logistic": "np.logaddexp(0, -targets * scores)",
}

_SCRIPT = '''\
"""Reproduces a finding of `verifiedml audit`.

The exit status is 1 while the fault is there, 0 once it is fixed, and 2 if the solver is missing.
"""

# {finding}

import faulthandler
import sys
import traceback

import numpy as np

X = np.array({X})
y = np.array({y})
lam = {lam!r}
sample_weight = {weights}

# The certified optimum, and how far from it a correct solver may be.
best_w, w_tolerance = np.array({best_w}), {w_tolerance!r}
least_b, greatest_b, b_tolerance = {least_b!r}, {greatest_b!r}, {b_tolerance!r}


def cannot_run(*error):
    """An error outside the fit, as in importing the solver, says nothing about the fault."""
    traceback.print_exception(*error)
    sys.exit(2)


sys.excepthook = cannot_run

{imports}


def objective_value(w, b):
    """{contract}"""
    scores, targets = X @ w + b, {targets}
    losses = {losses}
    return float(np.sum({weighted}losses) + {half_lam!r} * (w @ w{b_penalty}))


def ask_solver(X, y, sample_weight):
{fit}


def as_handed(X):
    return [{handed}]


faulthandler.dump_traceback_later({timeout!r} + 5, exit=True)
try:
{earlier}    X_in, y_in, weights_in = as_handed(X)
    w, b = ask_solver(X_in, y_in, weights_in)
    w = np.asarray(w, dtype=float).reshape(best_w.shape)
    b = np.asarray(0 if b is None else b, dtype=float).item()
except (Exception, SystemExit):
    traceback.print_exc()
    sys.exit("Reproduced: the solver gave no answer.")
finally:
    faulthandler.cancel_dump_traceback_later()
for name, point in (("solver", (w, b)), ("optimum", (best_w, least_b))):
    value = objective_value(*point)
    print(f"{{name}}: w = {{point[0]}}, b = {{point[1]:.6g}}, value = {{value:.9g}}")
if {changed}:
    sys.exit("Reproduced: the solver changed its input.")
is_near = np.linalg.norm(w - best_w) <= w_tolerance
if not (is_near and least_b - b_tolerance <= b <= greatest_b + b_tolerance):
    sys.exit("Reproduced: the answer is not the optimum.")
print("The answer is right.")
'''

_EARLIER_FIT = """\
    ask_solver(*as_handed(2 * X[::-1]))
"""


def script(solver: AuditedSolver, trial: Trial, finding: str) -> str:
    """Every value of the user's stands in it as a literal."""
    case, contract, instance = trial.case, trial.case.contract, trial.case.instance
    imports, fit = calling_code(solver, instance)
    is_python = isinstance(solver, PythonSolver)
    dtype = "np.float32" if instance.float32 and is_python else "float"
    X = f"np.array(X, {dtype}, order={'F' if instance.column_major else 'C'!r})"
    changed = ["X_in != X", "y_in != y", "weights_in != sample_weight"]
    if instance.sparse and is_python:
        imports = f"from scipy import sparse\n{imports}"
        X = f"sparse.{'csc' if instance.column_major else 'csr'}_array({X})"
        changed[0] = "X_in.toarray() != X"
    is_weighted = instance.sample_weight is not None
    weights = f"sample_weight.astype({dtype})" if is_weighted else None
    may_overwrite = isinstance(solver, PythonSolver) and solver.call.may_overwrite
    labels = "int" if isinstance(solver, PythonSolver) and solver.call.whole_labels else dtype
    # A program that dies may do so only on its second request.
    fits_twice = instance.refit or (trial.reply.fatal and not is_python)
    w_tolerance, b_tolerance = (case.tolerances * case.sizes).tolist()
    least_b, greatest_b = optimal_b(case.optimum)
    b_penalty = float(contract.penalised_intercept)
    return _SCRIPT.format(
        finding=printable(finding),
        imports=imports,
        X="[\n" + "".join(f"    {row},\n" for row in instance.X.tolist()) + "]",
        y=instance.y.tolist(),
        lam=float(instance.lam),
        weights=f"np.array({np.asarray(instance.sample_weight).tolist()})" if is_weighted else None,
        best_w=case.w.tolist(),
        w_tolerance=w_tolerance,
        least_b=float(least_b),
        greatest_b=float(greatest_b),
        b_tolerance=b_tolerance,
        contract=f"A multiple of {contract}.",
        targets=f"np.where(y == {contract.labels[1]:g}, 1, -1)" if contract.labels else "y",
        losses=_LOSSES[contract.loss],
        weighted="sample_weight * " if is_weighted else "",
        half_lam=contract.problem(instance).learner.float_lam / 2,
        b_penalty=f" + {b_penalty!r} * b**2" if b_penalty else "",
        fit=fit,
        handed=f"{X}, y.astype({labels}), {weights}",
        timeout=solver.timeout,
        earlier=_EARLIER_FIT if fits_twice else "",
        changed="False" if may_overwrite else " or ".join(f"np.any({test})" for test in changed),
    )
