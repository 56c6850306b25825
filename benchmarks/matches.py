"""`matches` on functions of other libraries: its findings, and whether it catches an error of 1e-6.

python benchmarks/matches.py SAMPLE [SEEDS [LABEL ...]]

A sample is a module in benchmarks/formulas. They need PyTorch, JAX, POT, skglm, Optax and
PyProximal.
"""

import functools
import importlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import duration, print_header, print_row

from verifiedml.errors import InvalidInput
from verifiedml.testing import matches, run_claim


def slightly_wrong(function):
    return functools.wraps(function)(lambda **given: np.asarray(function(**given)) * (1 + 1e-6))


def measure(path, label, function, seeds):
    try:
        declare = matches(path, label)
        right, wrong = declare(function), declare(slightly_wrong(function))
    except InvalidInput as error:
        return "", "", "", str(error)
    start = time.process_time()
    results = [run_claim(right, seed=seed) for seed in range(seeds)]
    spent = (time.process_time() - start) / seeds
    findings = [f"{r.verdict}: {r.message} at {r.witness}" for r in results if not r.ok]
    caught = "yes" if run_claim(wrong).verdict == "refuted" else "no"
    return f"{seeds - len(findings)}/{seeds}", caught, duration(spent), next(iter(findings), "")


def main(sample, seeds="1", *labels):
    cases = importlib.import_module(f"formulas.{sample}").CASES
    print_header("formula", "seeds passed", "1e-6 caught", "CPU time a run", "first finding")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "formula.tex")
        for label in labels or cases:
            document, function = cases[label]
            path.write_text(document)
            print_row(label, *measure(path, label, function, int(seeds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
