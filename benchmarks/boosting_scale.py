"""The three libraries at their defaults on synthetic data that is long, wide or noisy.

    python benchmarks/boosting_scale.py [CASE...] [--threads N] [--only LIBRARY...]

Each fit has a process of its own. Memory is the most that the fit adds to it, read from Linux.
"""

import argparse
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from boosting import clock, contenders, quality
from sklearn.datasets import make_classification
from timing import duration, print_header, print_row

TEST_ROWS = 20_000
# Rows, features, informative features, classes, and the share of labels drawn at random.
CASES = {
    "tenth": (100_000, 28, 14, 5, 0.01),
    "million": (1_000_000, 28, 14, 5, 0.01),
    "classes": (50_000, 28, 20, 100, 0.01),
    "wide": (5_000, 500, 20, 5, 0.01),
    "noisy": (20_000, 30, 5, 2, 0.2),
}


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(case, library, threads):
    rows, features, informative, classes, noise = CASES[case]
    X, y = make_classification(
        rows + TEST_ROWS,
        features,
        n_informative=informative,
        n_classes=classes,
        flip_y=noise,
        random_state=1,
    )
    model = contenders(case, threads)[library]
    model.fit(X[:40], [0, 1] * 20)  # loads the code
    model, now = contenders(case, threads)[library], clock(threads)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = megabytes("VmRSS"), now()
    model.fit(X[:rows], y[:rows])
    seconds, memory = now() - start, megabytes("VmHWM") - before
    accuracy, loss = quality(model, X[rows:], y[rows:])
    return duration(seconds), f"{memory:.0f} MB", f"{accuracy:.2f}", f"{loss:.3f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=["MCBoost", "LightGBM", "XGBoost"])
    options = parser.parse_args()
    print_header("case", "model", "fit", "memory", "accuracy", "log loss")
    for case in options.cases or CASES:
        for library in options.only:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                figures = process.submit(measure, case, library, options.threads).result()
            print_row(case, library, *figures)
