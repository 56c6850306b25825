"""What the pytest plugin costs unrelated tests, and what a campaign gains from workers.

python benchmarks/gate.py plugin
python benchmarks/gate.py campaign [SECONDS [SCHEDULER]]
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import duration, print_header, print_row

EXAMPLE = Path(__file__).parents[1] / "examples/theorems"


def seconds(folder, *command):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def cpu_seconds(folder, *command):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds(folder, *command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def plugin():
    print_header("unrelated tests", "CPU time without the plugin", "with it", "median difference")
    for files, tests, repeats in [(1, 1, 41), (100, 20, 9)]:
        with tempfile.TemporaryDirectory() as folder:
            for index in range(files):
                source = "".join(f"def test_{n}(): pass\n" for n in range(tests))
                Path(folder, f"test_{index}.py").write_text(source)
                Path(folder, f"page_{index}.md").write_text("Prose.")
            seconds(folder, "pytest")
            pairs = [
                (
                    cpu_seconds(folder, "pytest", "-p", "no:verifiedml"),
                    cpu_seconds(folder, "pytest"),
                )
                for _ in range(repeats)
            ]
        medians = [duration(statistics.median(times)) for times in zip(*pairs, strict=True)]
        difference = statistics.median(on - off for off, on in pairs)
        print_row(f"{files * tests:,}", *medians, duration(difference))


def campaign(budget="20", scheduler=None):
    places = [["--jobs", "1"], [], *([["--scheduler", scheduler]] if scheduler else [])]
    print_header("options", "time", "distinct instances", "a second")
    for options in places:
        with tempfile.TemporaryDirectory() as folder:
            command = ["verifiedml", "verify", EXAMPLE, "--budget", budget, "--json", "r.json"]
            spent = seconds(folder, *command, *options)
            count = json.loads(Path(folder, "r.json").read_text())["results"][0]["instances"]
        print_row(
            " ".join(options) or "none", duration(spent), f"{count:,}", f"{count / spent:.0f}"
        )


if __name__ == "__main__":
    {"plugin": plugin, "campaign": campaign}[sys.argv[1]](*sys.argv[2:])
