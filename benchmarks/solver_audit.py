"""Audits well-known solvers, and writes reports/solver-audit.md.

python benchmarks/solver_audit.py           all of them
python benchmarks/solver_audit.py WORDS     prints the report on those with WORDS in their name

Each reproducer is saved, and run as a program of its own. Each wrong answer is also compared with
cvxpy's, so that no finding rests on our solver or certificate.
"""

import subprocess
import sys
from collections import defaultdict
from contextlib import closing
from importlib import metadata
from pathlib import Path
from platform import python_version
from types import SimpleNamespace

import numpy as np
from peer_solvers import catalogue

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.running import open_session
from verifiedml.reference import learner_program

REPORT = Path(__file__).parents[1] / "reports/solver-audit.md"
PACKAGES = "scikit-learn", "statsmodels", "glum", "skglm", "celer", "scipy", "numpy", "cvxpy"
OPTIONS = {"timeout": 10, "reproducers": ".verifiedml/reproducers"}
MOST_ENTRIES, MOST_NAMED = 40, 6
OPENING = """\
# Solver audit

Written by `python benchmarks/solver_audit.py`, at seed 0 and with 10 s for a fit (60 s for skglm,
which compiles its code), on Python {python} with {versions}.
The calls are in [peer_solvers.py](../benchmarks/peer_solvers.py). Add a part of a solver's name to
that command to audit it alone; the reproducers are saved in `.verifiedml/reproducers/`.

A finding compares a solver with its textbook objective, as [the manual](../docs/audit.md)
describes. Some are documented: `LinearSVC` penalises the intercept, glmnet scales y, and most
first-order methods ask for scaled data. A witness is the shrunk instance, in the solver's own
conventions. Its wrong answer is confirmed by cvxpy, which finds a lower objective.

| solver | families | pass | declined, harsh | declined, ordinary | crashed | wrong |
| --- | --: | --: | --: | --: | --: | --: |
"""


def is_reproduced(result):
    done = subprocess.run([sys.executable], input=result.reproducer.encode(), capture_output=True)
    return done.returncode == 1 and (b"Reproduced: " in done.stderr or b"Timeout" in done.stderr)


def cvxpy_answer(loss, task):
    """On centred features, since cvxpy too fails on large means."""
    means = task.X.mean(axis=0) * task.intercept
    learner = SimpleNamespace(
        loss=loss,
        lam=task.l2,
        l1=task.l1,
        bounds=task.bounds if np.isfinite(task.bounds).any() else None,
        intercept=task.intercept,
        penalty=None,
    )
    point = learner_program(learner, task.X - means, task.y, task.weights).optimum.point
    point = point.reshape(*task.shape[:-1], -1)
    w = point[..., : len(means)]
    return w, point[..., -1] - w @ means if task.intercept else 0.0


def confirmation(solver, witness):
    """The witness, and both answers on it."""
    instance = Instance(
        **{name: np.array(v) if isinstance(v, list) else v for name, v in witness.items()}
    )
    contract = solver.contract
    if contract.multinomial and instance.y.max() > 1:
        contract = contract.on_several_classes
    case = Case.of(contract, instance, 0.1)
    reply, task = solver.trial(case).reply, case.task
    best = cvxpy_answer(contract.loss, task)
    answers = {"solver": (reply.w, reply.b), "cvxpy": best}
    is_outside = not np.array_equal(reply.w, np.clip(reply.w, *task.bounds))
    if not (is_outside or task.value(*best) < task.value(reply.w, reply.b)):
        raise ArithmeticError(f"cvxpy finds nothing better than {solver.name} on {witness}")

    flags = [f"{name}={value!r}" for name, value in instance.form.items() if value]
    lines = [", ".join([f"parameter = {instance.lam:.6g}", *flags])]
    if is_small := instance.X.size <= MOST_ENTRIES:
        lines += [f"{n} = {witness[n]}" for n in ("X", "y", "sample_weight") if witness[n]]
    else:
        lines[0] += "; X is {} × {}, in the reproducer".format(*instance.X.shape)
    for name, (w, b) in answers.items():
        point = f"w = {brief(w)}, b = {brief(b)}, " if is_small else ""
        lines.append(f"{name}: {point}objective {task.value(w, b):.10g}")
    distance = np.linalg.norm(reply.w - best[0]) / (np.linalg.norm(best[0]) or 1.0)
    return ["```text", *lines, f"relative difference in w: {distance:.2g}", "```"]


def brief(values):
    text = np.array2string(np.asarray(values), separator=", ", formatter={"all": "{:.4g}".format})
    return " ".join(text.split())


def finding(solver, results):
    """One fault, which shows on the families of `results`."""
    shown = next((result for result in results if result.witness), results[0])
    names = [f"`{result.family}`" for result in results]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    said = shown.diagnosis or f"`{shown.message.replace('`', '')}`"
    if shown.diagnosis and "default settings" in shown.message:
        said += ". At the default settings"
    lines = [f"**{shown.verdict}** on {', '.join(names[:MOST_NAMED])}{more}: {said}.", ""]
    if shown.reproducer and not is_reproduced(shown):
        raise ArithmeticError(f"a reproducer shows nothing: {shown.replay}")
    if shown.verdict == "wrong" and shown.witness:
        lines += [*confirmation(solver, shown.witness), ""]
    return lines


def audited(name, options):
    """The solver's row of the table, and its section."""
    with closing(open_session(**OPTIONS | options)) as session:
        report = session.run()
        if not report.complete:
            raise ArithmeticError(f"the audit of {name} is incomplete\n{report}")
        faults, counts = defaultdict(list), defaultdict(int)
        for result in report.results:
            counts[("declined", result.ok) if result.declined else result.verdict] += 1
            if not result.ok:
                faults[result.verdict, result.diagnosis].append(result)
        lines = [line for group in faults.values() for line in finding(session.solver, group)]
    columns = "pass", ("declined", True), ("declined", False), "crashed", "wrong"
    cells = f"`{name}`", len(report.results), *(counts[column] or "" for column in columns)
    section = "\n".join([f"## {name}", "", *lines, ""]) if lines else ""
    return f"| {' | '.join(map(str, cells))} |\n", section


def page(parts):
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    glmnet = ["Rscript", "-e", 'cat(format(packageVersion("glmnet")))']
    versions += f" and glmnet {subprocess.check_output(glmnet, text=True)}"
    rows, sections = zip(*parts, strict=True)
    opening = OPENING.format(python=python_version(), versions=versions)
    return f"{opening}{''.join(rows)}\n{''.join(sections).rstrip()}\n"


if __name__ == "__main__":
    words = " ".join(sys.argv[1:])
    text = page([audited(name, options) for name, options in catalogue().items() if words in name])
    if words:
        print(text)
    else:
        REPORT.write_text(text, encoding="utf-8")
