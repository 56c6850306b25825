"""The part of a reproducer that gets hold of the solver and calls it."""

import ast
import inspect
from typing import Any

import numpy as np

from verifiedml.auditing import protocol
from verifiedml.auditing.calls import EstimatorCall, FunctionCall
from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.solvers import AuditedSolver, CommandSolver, PythonSolver
from verifiedml.reporting.wording import printable

_START_PROGRAM = """\
import atexit
import json
import threading
from subprocess import PIPE, Popen

program = Popen({command!r}, cwd={folder!r}, stdin=PIPE, stdout=PIPE, text=True)
atexit.register(program.kill)
alarm = threading.Timer({timeout!r}, program.kill)
alarm.daemon = True
alarm.start()"""

_ASK_PROGRAM = """\
    request = {fields!r}
    request.update(X=X.tolist(), y=y.tolist(), lam=lam)
    request["sample_weight"] = None if sample_weight is None else sample_weight.tolist()
    print(json.dumps(request), file=program.stdin, flush=True)
    for line in program.stdout:
        answer = json.loads(line.lower()) if line.lstrip().startswith("{{") else {{}}
        if answer.keys() & {keys!r}:
            return answer["w"], answer.get("b")
    raise EOFError("the program ended, or was stopped for taking too long")"""


def calling_code(solver: AuditedSolver, case: Case) -> tuple[str, str]:
    """The lines that make the solver ready, and the body of `ask_solver`."""
    if isinstance(solver, CommandSolver):
        fields = protocol.request("1", case)
        for name in ("X", "y", "lam", "sample_weight"):
            del fields[name]
        start = _START_PROGRAM.format_map(vars(solver))
        return start, _ASK_PROGRAM.format(fields=fields, keys=sorted(protocol.ANSWER_KEYS))
    assert isinstance(solver, PythonSolver)
    call, origin, instance = solver.call, solver.origin, case.instance
    getting = origin.import_as("solver") if origin else _asking_for("solver", "The solver")
    if isinstance(call, FunctionCall):
        return getting, _function_body(call, instance)
    return f"{getting}\n\n{_constructing(call, instance)}", _estimator_body(call, instance)


def _asking_for(name: str, what: str) -> str:
    message = printable(f"{what} cannot be imported. Define it in this file as `{name}`.")
    return f"if {name!r} not in globals():\n    print({message!r})\n    sys.exit(2)"


def _function_body(call: FunctionCall, instance: Instance) -> str:
    weights = "np.ones(len(y))" if instance.sample_weight is None else "sample_weight"
    weights = f", {call.weights_keyword}={weights}" if call.weights_keyword else f", {weights}"
    is_passed = call.needs_weights or instance.sample_weight is not None
    fit = f"solver(X, y, lam{weights})" if is_passed else "solver(X, y, lam)"
    if call.intercept:
        return f"    return {fit}"
    is_pair = "isinstance(answer, (tuple, list)) and len(answer) == 2"
    if instance.X.shape[1] == 2:  # then w alone has two entries too
        is_pair += " and not np.isscalar(answer[0])"
    return f"    answer = {fit}\n    return answer if {is_pair} else (answer, 0)"


def _constructing(call: EstimatorCall, instance: Instance) -> str:
    defaults = {name: p.default for name, p in inspect.signature(call.kind).parameters.items()}
    lines: list[str] = []

    def written(name: str, value: Any) -> str:
        text = _literal(value.item() if isinstance(value, np.generic) else value)
        if text is None:
            text = f"setting_{len(lines) + 1}"
            lines.append(_asking_for(text, f"The estimator's {name}, {value!r:.80},"))
        return text

    given = {
        name: "lam" if name == call.parameter else written(name, value)
        for name, value in call.settings_for(instance).items()
        if name == call.parameter or name not in defaults or repr(value) != repr(defaults[name])
    }
    arguments = ", ".join(f"{name}={text}" for name, text in given.items() if "." not in name)
    later = [f"estimator.{name} = {text}" for name, text in given.items() if "." in name]
    later += [f"setattr(estimator, {n!r}, {written(n, v)})" for n, v in call.attributes.items()]
    return "\n".join([*lines, f"estimator = solver({arguments})", *later])


def _literal(value: Any) -> str | None:
    try:
        ast.literal_eval(text := repr(value))
    except (ValueError, SyntaxError):
        return None
    return text


def _estimator_body(call: EstimatorCall, instance: Instance) -> str:
    weights = "" if instance.sample_weight is None else f", {call.weights_keyword}=sample_weight"
    return (
        f"    estimator.fit(X, y{weights})\n"
        '    w, b = estimator.coef_, getattr(estimator, "intercept_", 0)\n'
        '    return w.toarray() if hasattr(w, "toarray") else w, b'
    )
