"""Each feature on a small and a large input: python benchmarks/interfaces.py"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import special
from sklearn.ensemble import AdaBoostClassifier
from timing import duration, noisy_linear_data, print_header, print_row, timed

import verifiedml as vml
from verifiedml import multiclass
from verifiedml.testing import matches, run_claim

CHECKOUT = Path(__file__).parents[1]
SOFTMAX = r"""
% vml: size d
% vml: let v \in \mathbb{R}^d
\begin{equation}\label{p} p_i = \frac{\exp(v_i)}{\sum_j \exp(v_j)} \end{equation}
"""


def command(*arguments):
    line = [sys.executable, "-m", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True, cwd=CHECKOUT)


def teaching(function, dimension):
    w = np.random.default_rng(0).standard_normal(dimension)
    return partial(function, vml.Learner("logistic", 3 / (w @ w), intercept=True), w, 1.0)


def classes(rows):
    X, target = noisy_linear_data(rows, 20, seed=0)
    return X, np.digitize(target, [-2, -0.5, 1, 2.5])


def certify_command(folder, rows):
    X, target = noisy_linear_data(rows, 50, seed=0)
    best = vml.solve(vml.Learner("svm", intercept=True), X, np.sign(target))
    data, model = folder / f"{rows}.csv", folder / f"{rows}.json"
    np.savetxt(data, np.column_stack([X, np.sign(target)]), fmt="%.17g", delimiter=",")
    model.write_text(json.dumps({"loss": "svm", "lam": 1, "w": best.w.tolist(), "b": best.b}))
    return command("verifiedml", "certify", data, model)


def teach_command(size):
    return command(
        "verifiedml", "teach", "--loss", "svm", "--lam", size, "--w", "0.6,0.8", "--b", 1
    )


def paper_with(folder, steps, *directives):
    lines = (rf"\[ (a + {k} b)^2 \leq 2 a^2 + {2 * k * k} b^2 \]" for k in range(1, steps + 1))
    paper = folder / f"{steps}-{len(directives)}.tex"
    paper.write_text("\n".join([*directives, *lines]))
    return paper


def check_command(folder, steps):
    paper = paper_with(folder, steps, r"% vml: let a, b \in \mathbb{R}")
    return command("verifiedml", "check", paper, "--html", paper.with_suffix(".html"))


def softmax_claim(folder, examples):
    (folder / "softmax.tex").write_text(SOFTMAX)
    claim = matches(folder / "softmax.tex", "p", id="softmax", examples=examples)
    return partial(run_claim, claim(lambda v: special.softmax(v)))


def on_predictions(function, rows, count=10):
    rng, codewords = np.random.default_rng(0), multiclass.simplex_codewords(count)
    f, g = rng.standard_normal((2, rows, count - 1))
    directions = [g] * (function is multiclass.line_search)
    return partial(function, f, *directions, rng.integers(0, count, rows), codewords)


def cases(folder):
    yield (
        "`teaching_dimension`",
        "d = 10; 100,000",
        [teaching(vml.teaching_dimension, d) for d in (10, 10**5)],
    )
    yield "`teach`", "d = 10; 100,000", [teaching(vml.teach, d) for d in (10, 10**5)]
    for function in (multiclass.margin_loss, multiclass.gd_weights, multiclass.line_search):
        runs = [on_predictions(function, rows) for rows in (100, 100_000)]
        yield f"`{function.__name__}`, 10 classes", "100; 100,000 rows", runs
    sets = [classes(rows) for rows in (1000, 30_000)]
    yield (
        "`boost`, 50 stumps",
        "1,000; 30,000 rows",
        [partial(multiclass.boost, *data) for data in sets],
    )
    yield (
        "scikit-learn's AdaBoost",
        "the same",
        [partial(AdaBoostClassifier().fit, *data) for data in sets],
    )
    models = [vml.MCBoostClassifier().fit(*data) for data in sets]
    for method, takes in (("fit", 2), ("predict_proba", 1)):
        runs = [partial(getattr(m, method), *d[:takes]) for m, d in zip(models, sets, strict=True)]
        yield f"`MCBoostClassifier.{method}`", "the same", runs
    yield "`verifiedml check --html`", "5; 500 steps", [check_command(folder, n) for n in (5, 500)]
    papers = [paper_with(folder, n) for n in (5, 500)]
    yield (
        "`verifiedml proofread`",
        "the same",
        [command("verifiedml", "proofread", p) for p in papers],
    )
    yield (
        "`matches`, softmax",
        "100; 1,000 instances",
        [softmax_claim(folder, n) for n in (100, 1000)],
    )
    audit = "verifiedml", "audit", "sklearn.linear_model:Ridge", "--instances"
    yield (
        "`verifiedml audit`, `Ridge`",
        "3; 30 instances a family",
        [command(*audit, n) for n in (3, 30)],
    )
    yield "`verifiedml teach`", "10; 10⁶ items", [teach_command(size) for size in (10, 10**6)]
    yield (
        "`verifiedml certify`",
        "CSV, 100; 100,000 rows",
        [certify_command(folder, n) for n in (100, 10**5)],
    )
    yield (
        "`verifiedml verify`",
        "one claim; all",
        [command("verifiedml", "verify", *ids) for ids in (["corollary-2"], [])],
    )
    files = ["properties/teaching/corollary_2.py"], ["properties", "-n", "auto"]
    yield (
        "`pytest properties`",
        "one claim; all, `-n auto`",
        [command("pytest", *paths) for paths in files],
    )


if __name__ == "__main__":
    print_header("feature", "inputs", "small", "large")
    with tempfile.TemporaryDirectory() as scratch:
        for feature, inputs, runs in cases(Path(scratch)):
            print_row(feature, inputs, *(duration(timed(run)[1]) for run in runs))
