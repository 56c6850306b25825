"""Every claim on a range of seeds, with each failure: python benchmarks/false_alarms.py 1 20"""

import sys
from concurrent.futures import ProcessPoolExecutor

from verifiedml.reporting.wording import failure
from verifiedml.testing import run_claim, suite


def run(task):
    id, seed = task
    return run_claim(suite.shipped_claims()[id], seed=seed)


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:3])
    claims = suite.select(suite.shipped_claims(), sys.argv[3:])
    tasks = [(c.id, seed) for seed in range(first, last + 1) for c in claims if not c.is_erratum]
    failures = instances = 0
    with ProcessPoolExecutor() as pool:
        for result in pool.map(run, tasks):
            instances += result.instances
            failures += not result.ok
            if not result.ok:
                print(failure(result), flush=True)
    print(f"{failures} failures in {len(tasks)} runs of {instances:,} instances.")
    sys.exit(failures > 0)
