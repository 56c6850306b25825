"""`matches` on functions of other libraries: its findings, and whether it catches an error of 1e-6.

python benchmarks/matches.py SAMPLE [SEEDS [LABEL ...]]

A sample is a pair of files in benchmarks/formulas. They need PyTorch and JAX.
"""

import functools
import runpy
import sys
import time
from pathlib import Path

import numpy as np
from timing import duration, print_header, print_row

from verifiedml.errors import InvalidInput
from verifiedml.testing import matches, run_claim


def slightly_wrong(function):
    return functools.wraps(function)(lambda **given: np.asarray(function(**given)) * (1 + 1e-6))


def main(sample, seeds="1", *labels):
    stem = Path(__file__).with_name("formulas").absolute() / sample
    functions = runpy.run_path(f"{stem}.py")["FUNCTIONS"]
    print_header("formula", "seeds passed", "1e-6 caught", "CPU time a run", "first finding")
    for label in labels or functions:
        try:
            declare = matches(f"{stem}.tex", label)
            right, wrong = declare(functions[label]), declare(slightly_wrong(functions[label]))
        except InvalidInput as error:
            print_row(label, "", "", "", str(error))
            continue
        start = time.process_time()
        results = [run_claim(right, seed=seed) for seed in range(int(seeds))]
        spent = (time.process_time() - start) / len(results)
        findings = [f"{r.verdict}: {r.message} at {r.witness}" for r in results if not r.ok]
        caught = "yes" if run_claim(wrong).verdict == "refuted" else "no"
        passed = f"{len(results) - len(findings)}/{len(results)}"
        print_row(label, passed, caught, duration(spent), next(iter(findings), ""))


if __name__ == "__main__":
    main(*sys.argv[1:])
