"""A finding as a Python script that needs only numpy and the solver."""

import ast
import inspect
from typing import Any

import numpy as np

from verifiedml.auditing import protocol
from verifiedml.auditing.calls import EstimatorCall, FunctionCall
from verifiedml.auditing.cases import Case, optimal_b
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.origins import Origin
from verifiedml.auditing.solvers import CommandSolver, PythonSolver, Solver
from verifiedml.reporting.wording import printable

_LOSSES = {
    "ridge": "(scores - targets) ** 2 / 2",
    "svm": "np.maximum(1 - targets * scores, 0)",
    "logistic": "np.logaddexp(0, -targets * scores)",
}

_SCRIPT = '''\
"""Reproduces a finding of `verifiedml audit`. The exit status is 1 while the fault is there."""

# {finding}

import faulthandler
import sys
import traceback

import numpy as np

{imports}

X = np.array({X})
y = np.array({y})
lam = {lam!r}
sample_weight = {weights}

# The certified optimum, and how far from it a correct solver may be.
best_w, w_tolerance = np.array({best_w}), {w_tolerance!r}
least_b, greatest_b, b_tolerance = {least_b!r}, {greatest_b!r}, {b_tolerance!r}


def objective(w, b):
    """{contract}"""
    scores, targets = X @ w + b, {targets}
    losses = {losses}
    return float(np.sum({weighted}losses) + {half_lam!r} * (w @ w{b_penalty}))


def fit(X, y, lam, sample_weight):
{fit}


def as_handed(X):
    return [{handed}]


faulthandler.dump_traceback_later({timeout!r}, exit=True)
try:
{earlier}    X_in, y_in, weights_in = as_handed(X)
    w, b = fit(X_in, y_in, lam, weights_in)
    w = np.asarray(w, dtype=float).reshape(best_w.shape)
    b = np.asarray(0 if b is None else b, dtype=float).item()
except (Exception, SystemExit):
    traceback.print_exc()
    sys.exit("Reproduced: the solver gave no answer.")
finally:
    faulthandler.cancel_dump_traceback_later()
for name, point in (("solver", (w, b)), ("optimum", (best_w, least_b))):
    print(f"{{name}}: w = {{point[0]}}, b = {{point[1]:.6g}}, value = {{objective(*point):.9g}}")
if {changed}:
    sys.exit("Reproduced: the solver changed its input.")
is_near = np.linalg.norm(w - best_w) <= w_tolerance
if not (is_near and least_b - b_tolerance <= b <= greatest_b + b_tolerance):
    sys.exit("Reproduced: the answer is not the optimum.")
print("The answer is right.")
'''

_EARLIER_FIT = """\
    X_in, y_in, weights_in = as_handed(2 * X[::-1])
    fit(X_in, y_in, 10 * lam, weights_in)
"""

_ASK_PROGRAM = """\
    request = {fields!r}
    request.update(X=X.tolist(), y=y.tolist(), lam=lam)
    request["sample_weight"] = None if sample_weight is None else sample_weight.tolist()
    print(json.dumps(request), file=program.stdin, flush=True)
    answer = json.loads(next(line for line in program.stdout if line.lstrip().startswith("{{")))
    answer = {{key.lower(): value for key, value in answer.items()}}
    if "w" not in answer:
        raise RuntimeError(f"the program answered {{answer}}")
    return answer["w"], answer.get("b")"""


def script(solver: Solver, case: Case, finding: str) -> str:
    """Every value of the user's stands in it as a literal."""
    contract, instance = case.contract, case.instance
    imports, fit = _calling(solver, instance)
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
        weighted="sample_weight * " * is_weighted,
        half_lam=contract.problem(instance).learner.float_lam / 2,
        b_penalty=f" + {b_penalty!r} * b**2" if b_penalty else "",
        fit=fit,
        handed=f"{X}, y.astype({dtype}), {weights}",
        timeout=solver.timeout,
        earlier=_EARLIER_FIT * instance.refit,
        changed="False" if may_overwrite else " or ".join(f"np.any({test})" for test in changed),
    )


def _calling(solver: Solver, instance: Instance) -> tuple[str, str]:
    """The lines that make the solver ready, and the body of `fit`."""
    if isinstance(solver, CommandSolver):
        fields = protocol.request("1", solver.contract, instance)
        fields = {
            key: fields[key] for key in fields if key not in ("X", "y", "lam", "sample_weight")
        }
        start = (
            "import json\nfrom subprocess import PIPE, Popen\n\n"
            f"program = Popen({solver.command!r}, stdin=PIPE, stdout=PIPE, encoding='utf-8')"
        )
        return start, _ASK_PROGRAM.format(fields=fields)
    assert isinstance(solver, PythonSolver)
    if isinstance(solver.call, FunctionCall):
        return _import(solver.call.function), _function_body(solver.call, instance)
    return _estimator_lines(solver.call, instance)


def _import(thing: Any) -> str:
    origin = Origin.of(thing)
    if origin is None:
        return (
            'if "solver" not in globals():\n'
            '    print("The solver has no importable name. Define it here as `solver`.")\n'
            "    sys.exit(2)"
        )
    path = f"sys.path.insert(0, {origin.folder!r})\n" if origin.folder else ""
    if all(part.isidentifier() for part in (*origin.module.split("."), origin.name)):
        return f"{path}from {origin.module} import {origin.name} as solver"
    return f"{path}solver = getattr(__import__({origin.module!r}, fromlist='_'), {origin.name!r})"


def _function_body(call: FunctionCall, instance: Instance) -> str:
    weights = "np.ones_like(y)" if instance.sample_weight is None else "sample_weight"
    weights = f", {call.weights_keyword}={weights}" if call.weights_keyword else f", {weights}"
    is_passed = call.needs_weights or instance.sample_weight is not None
    fit = f"solver(X, y, lam{weights * is_passed})"
    if call.intercept:
        return f"    return {fit}"
    return f"    answer = {fit}\n    return answer if isinstance(answer, tuple) else (answer, 0)"


def _estimator_lines(call: EstimatorCall, instance: Instance) -> tuple[str, str]:
    defaults = {name: p.default for name, p in inspect.signature(call.kind).parameters.items()}
    arguments, omitted = [], ""
    for name, value in call.settings_for(instance.lam, instance.refit).items():
        text = repr(value.item() if isinstance(value, np.generic) else value)
        if name in defaults and text == repr(defaults[name]):
            continue
        if name.isidentifier() and _is_literal(text):
            arguments.append(f"{name}={text}")
        else:
            omitted += f"\n# The audit also set {printable(f'{name} to {text}')}"
    start = f"{_import(call.kind)}\n{omitted}\nestimator = solver({', '.join(arguments)})"
    weights = ", sample_weight=sample_weight" * (instance.sample_weight is not None)
    return start, (
        f"    estimator.{call.parameter} = lam\n"
        f"    estimator.fit(X, y{weights})\n"
        '    w, b = estimator.coef_, getattr(estimator, "intercept_", 0)\n'
        '    return w.toarray() if hasattr(w, "toarray") else w, b'
    )


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True
