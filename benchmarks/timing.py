"""What the benchmarks share."""

import statistics
import time

import numpy as np


def timed(run, budget=1.5, clock=time.perf_counter):
    """The result of `run`, and its median time over as many runs as fit the budget in seconds."""
    times = []
    while sum(times) < budget and len(times) < 200:
        start = clock()
        result = run()
        times.append(clock() - start)
    return result, statistics.median(times)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def noisy_linear_data(rows, features, seed):
    """Normal features, and a real-valued target that a linear model explains in part."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    w = 2 * rng.standard_normal(features) / np.sqrt(features)
    return X, X @ w + 0.3 + rng.standard_normal(rows)
