"""A finding as a Python script that needs only numpy and the solver."""

import inspect
from typing import Any

import numpy as np

from verifiedml.auditing.calling_code import calling_code
from verifiedml.auditing.handing import as_handed
from verifiedml.auditing.solvers import AuditedSolver, PythonSolver
from verifiedml.auditing.tolerances import UNLIMITED
from verifiedml.auditing.trials import Trial
from verifiedml.reporting.wording import printable

# Of the scores z, the targets t and the loss's parameter p.
_LOSSES = {
    "ridge": "(z - t) ** 2 / 2",
    "svm": "np.maximum(1 - t * z, 0)",
    "squared_hinge": "np.maximum(1 - t * z, 0) ** 2",
    "logistic": "np.logaddexp(0, -t * z)",
    "multinomial": "np.logaddexp.reduce(z, axis=1) - z[np.arange(len(t)), t.astype(int)]",
    "poisson": "np.exp(z) - t * z",
    "gamma": "z + t * np.exp(-z)",
    "tweedie": "np.exp((2 - {p}) * z) / (2 - {p}) - t * np.exp((1 - {p}) * z) / (1 - {p})",
    "huber": "np.where(abs(z - t) < {p}, (z - t) ** 2 / 2, {p} * (abs(z - t) - {p} / 2))",
    "quantile": "np.maximum({p} * (t - z), ({p} - 1) * (t - z))",
    "epsilon_insensitive": "np.maximum(abs(z - t) - {p}, 0)",
}

_SCRIPT = '''\
"""Reproduces a finding of `verifiedml audit`.

The exit status is 1 while the fault is there, 0 once it is fixed, and 2 if the solver is missing.
"""

# {finding}

import faulthandler
import sys
import traceback
from typing import Any

import numpy as np

X = np.array({X})
y = np.array({y})
lam = {lam!r}
sample_weight = {weights}

# The certified optimum, and how far from it a correct solver may be.
best_w, w_tolerance = np.array({best_w}), {w_tolerance!r}
least_b, greatest_b, b_tolerance = np.array({least_b}), np.array({greatest_b}), {b_tolerance!r}
value_tolerance = {value_tolerance!r}
lower, upper = float("{lower!r}"), float("{upper!r}")


def cannot_run(*error):
    """An error outside the fit, as in importing the solver, says nothing about the fault."""
    traceback.print_exception(*error)
    sys.exit(2)


sys.excepthook = cannot_run

{imports}


def objective_value(w, b):
    """{contract}"""
    w = np.clip(w, lower, upper)
    z, t = X @ w.T + b, {targets}
    losses = {losses}
    penalised = {penalised}
    penalty = {half_l2!r} * np.sum(penalised**2) + {l1!r} * np.sum(abs(penalised))
    return float(np.sum({weighted}losses) + penalty)


def ask_solver(X, y, sample_weight, lam):
{fit}


{handing}

form = {form!r}
faulthandler.dump_traceback_later({timeout!r} + 5, exit=True)
try:
    handed = as_handed(X, y, sample_weight, **form)
{earlier}    w, b = ask_solver(*handed, lam)
    w = np.asarray(w, dtype=float).reshape(best_w.shape)
    b = np.zeros(least_b.shape) + np.asarray(0 if b is None else b, dtype=float).squeeze()
except (Exception, SystemExit):
    traceback.print_exc()
    sys.exit("Reproduced: the solver gave no answer.")
finally:
    faulthandler.cancel_dump_traceback_later()
value, least_value = objective_value(w, b), objective_value(best_w, least_b)
print(f"solver: w = {{w}}, b = {{b}}, value = {{value:.12g}}")
print(f"optimum: w = {{best_w}}, b = {{least_b}}, value = {{least_value:.12g}}")
for before, after in {unchanged}:
    if np.any(before != (after.toarray() if hasattr(after, "toarray") else after)):
        sys.exit("Reproduced: the solver changed its input.")
off_w, off_b = w - best_w, b - np.clip(b, least_b, greatest_b)
{shifts}is_near = np.linalg.norm(off_w) <= w_tolerance and np.linalg.norm(off_b) <= b_tolerance
is_in_bounds = np.linalg.norm(w - np.clip(w, lower, upper)) <= {bounds_tolerance!r}
is_level = value - least_value < {flat!r}  # as low as the optimum, wherever it lies
if not (is_in_bounds and value - least_value <= value_tolerance and (is_near or is_level)):
    sys.exit("Reproduced: the answer is not the optimum.")
print("The answer is right.")
'''

_EARLIER_FITS = """\
    ask_solver(*as_handed(2 * X[::-1], y, sample_weight, **form), lam)
    handed[0][1:-1] *= 2
    ask_solver(*handed, lam)
    handed[0][:] = X
    turned = [None if part is None else part[::-1].copy() for part in handed[1:]]
    ask_solver(handed[0], *turned, 3 * lam)
"""
_SHIFTS = "{0} -= {0}.mean(axis=0)  # a shift of all classes changes nothing\n"


def script(solver: AuditedSolver, trial: Trial, finding: str) -> str:
    """Every value of the user's stands in it as a literal."""
    case, task, optimum = trial.case, trial.case.task, trial.case.optimum
    contract, instance, declared = case.contract, case.instance, case.contract.plain()
    imports, fit = calling_code(solver, case)
    call = solver.call if isinstance(solver, PythonSolver) else None
    form = instance.form if call else dict.fromkeys(instance.form, False)
    # A program that dies may do so only on its second request.
    fits_twice = instance.refit or (trial.reply.fatal and not call)
    w_tolerance, b_tolerance, value_tolerance = (
        case.allowance.absolute + np.array([optimum.radius, optimum.radius, 0])
    ).tolist()
    weights = "" if instance.sample_weight is None else "sample_weight * "
    shifted = ["off_w"] * optimum.w_shifts + ["off_b"] * (len(task.shape) > 1)
    return _SCRIPT.format(
        finding=printable(finding),
        imports=imports,
        X="[\n" + "".join(f"    {row},\n" for row in instance.X.tolist()) + "]",
        y=instance.y.tolist(),
        lam=float(instance.lam),
        weights=_array(instance.sample_weight),
        best_w=optimum.w.tolist(),
        least_b=np.asarray(optimum.least_b).tolist(),
        greatest_b=np.asarray(optimum.greatest_b).tolist(),
        w_tolerance=w_tolerance,
        b_tolerance=b_tolerance,
        value_tolerance=value_tolerance,
        bounds_tolerance=float(case.tolerances[0] * case.allowance.sizes[0]),
        flat=float(case.allowance.flat or -UNLIMITED),
        lower=task.bounds[0],
        upper=task.bounds[1],
        contract=f"A multiple of {contract}.",
        targets=f"np.where(y == {contract.labels[1]:g}, 1, -1)" if contract.labels else "y",
        losses=_LOSSES[declared["loss"]].format(p=declared["loss_parameter"]),
        weighted=f"{_array(task.weights)} * " if contract.class_weight else weights,
        penalised=f"np.append(w, {task.b_penalty**0.5!r} * b)" if task.b_penalty else "w",
        half_l2=float(task.l2 / 2),
        l1=float(task.l1),
        fit=fit,
        handing=inspect.getsource(as_handed),
        form=form | {"whole_labels": bool(call and call.whole_labels)},
        timeout=solver.timeout,
        earlier=_EARLIER_FITS if fits_twice else "",
        unchanged="()" if call and call.may_overwrite else "zip((X, y, sample_weight), handed)",
        shifts="".join(map(_SHIFTS.format, shifted)),
    )


def _array(values: Any) -> str:
    return "None" if values is None else f"np.array({values.tolist()})"
