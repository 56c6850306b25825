"""Every claim on a range of seeds, with each failure.

    python benchmarks/false_alarms.py FIRST LAST [CLAIM...]

Errata and derivations draw no instances, and are left out.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # before numpy loads

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

from verifiedml.reporting.wording import failure
from verifiedml.testing import run_claim, suite


def run(task):
    id, seed = task
    return run_claim(suite.shipped_claims()[id], seed=seed, derivation=False)


def tally(results):
    worst = max(results, key=lambda result: result.worst_ratio)
    return (
        f"{sum(not result.ok for result in results)} failures in {len(results):,} runs of "
        f"{sum(result.instances for result in results):,} instances, "
        f"{sum(result.cross_checked for result in results):,} of them cross-checked; "
        f"worst error/tolerance {worst.worst_ratio:.2f} in {worst.id}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("claims", nargs="*")
    options = parser.parse_args()
    ids = [c.id for c in suite.select(suite.shipped_claims(), options.claims) if not c.is_erratum]
    seeds, results = range(options.first, options.last + 1), []
    with ProcessPoolExecutor() as pool:
        pending = pool.map(run, [(id, seed) for seed in seeds for id in ids])
        for seed in seeds:
            batch = list(islice(pending, len(ids)))
            failures = [failure(result) for result in batch if not result.ok]
            print(f"seed {seed}: {tally(batch)}", *failures, sep="\n", flush=True)
            results += batch
    print(f"In all: {tally(results)}.")
    return not all(result.ok for result in results)


if __name__ == "__main__":
    sys.exit(main())
