"""CPU time and size of each report format, on the corpus repeated to the length of a book."""

import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from timing import duration, print_header, print_row

import verifiedml as vml
from verifiedml.reporting import Report

FORMATS = ("json", "junit", "markdown", "html")


def main():
    corpus = Path(__file__).parents[1] / "tests/derivations/corpus"
    steps = vml.check(corpus / "least_squares.tex", corpus / "kl_and_jensen.tex").results
    print_header("steps", *FORMATS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report"
        for count in (500, 5_000, 50_000):
            pairs = zip(range(1, count + 1), cycle(steps))
            report = Report(tuple(replace(step, line=line) for line, step in pairs), seed=0)
            cells = []
            for format in FORMATS:
                started = time.process_time()
                report.write(path, format)
                seconds = time.process_time() - started
                cells.append(f"{duration(seconds)}, {path.stat().st_size / 1e6:.2g} MB")
            print_row(f"{count:,}", *cells)


if __name__ == "__main__":
    main()
