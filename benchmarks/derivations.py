"""`vml.check` beside SymPy's parse and simplify, step by step: python benchmarks/derivations.py

Needs the extra `bench`. Each step is timed once, as both sides keep caches. Our time is the whole
check, with an equal share of reading the file. SymPy gets the step with its macros expanded, and no
declarations, definitions or premises. It "parses" a step if it returns a relation, right or not.
"""

import argparse
import re
import signal
import statistics
import time
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import sympy
from sympy.logic.boolalg import BooleanAtom
from sympy.parsing.latex import parse_latex
from timing import duration, print_header, print_row

import verifiedml as vml
from verifiedml.derivations.reading import claims, read
from verifiedml.reporting import StepResult

ROOT = Path(__file__).parents[1]
GROUPS = {"papers": "properties/*/*.tex", "corpus": "tests/derivations/corpus/*.tex"}
VERDICTS = ("proved", "tested", "unsupported", "refuted")
# From the reader's spellings to those that SymPy knows.
SPELLINGS = {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "⪰": r"\succeq", "≻": r"\succ"}
SPELLINGS |= {r"\lvert": "|", r"\rvert": "|", r"\lVert": r"\|", r"\rVert": r"\|", r"\top": "T"}
SPELLINGS |= {"&": "", "\\\\": "", r"\quad": ""}


@dataclass
class Timing:
    result: StepResult
    ours: float
    theirs: float
    parsed: bool
    timed_out: bool


class Timeout(BaseException):
    """Not an Exception, which SymPy would catch."""


def raise_timeout(*_):
    raise Timeout


def expanded(tokens):
    words = (SPELLINGS.get(token.text, token.text) for token in tokens)
    return "".join(word + " " * bool(re.fullmatch(r"\\[A-Za-z]+", word)) for word in words).strip()


def expanded_steps(path):
    with mock.patch.object(claims, "as_written", expanded):
        return [step.text.rpartition(r"\implies")[2].strip() for step in read(path).steps]


def with_sympy(text, limit):
    """The seconds taken, whether the step parsed, and whether it was stopped at the limit."""
    parsed = timed_out = False
    start = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        relation = parse_latex(text)
        parsed = isinstance(relation, sympy.Rel | BooleanAtom)
        if parsed:
            is_equation = isinstance(relation, sympy.Eq)
            sympy.simplify(relation.lhs - relation.rhs if is_equation else relation)
    except Timeout:
        timed_out = True
    except Exception:
        pass  # the time to an error counts as its time
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return time.perf_counter() - start, parsed, timed_out


def timings(path, limit):
    start = time.perf_counter()
    results = vml.check(path).results
    reading = (time.perf_counter() - start - sum(r.seconds for r in results)) / len(results)
    return [
        Timing(result, result.seconds + reading, *with_sympy(text, limit))
        for result, text in zip(results, expanded_steps(path), strict=True)
        if not result.skipped
    ]


def print_times(name, steps):
    if steps:
        ours = statistics.median(step.ours for step in steps)
        theirs = statistics.median(step.theirs for step in steps)
        medians = duration(ours), duration(theirs), f"{theirs / ours:.1f}×"
        print_row(name, str(len(steps)), *medians, str(sum(step.timed_out for step in steps)))


def print_verdicts(name, results):
    counts = Counter(result.verdict for result in results)
    print_row(name, str(len(results)), *(str(counts[verdict]) for verdict in VERDICTS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timeout", type=float, default=2, help="SymPy's seconds for one step")
    parser.add_argument("--only", choices=GROUPS, help="time one group of files")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, raise_timeout)
    warnings.simplefilter("ignore")

    # Neither side pays for its imports. A missing parser must raise here, not count as a refusal.
    sympy.simplify(parse_latex(r"\frac{(a + b)^2}{2} \leq \exp(a)"))
    vml.check(*(ROOT / "tests/derivations" / name for name in ("true.tex", "false.tex")))

    groups = {
        name: [step for path in sorted(ROOT.glob(glob)) for step in timings(path, options.timeout)]
        for name, glob in GROUPS.items()
        if options.only in (None, name)
    }
    everything = [step for steps in groups.values() for step in steps]
    print_header("steps", "count", "our median", "SymPy's median", "ratio", "SymPy's timeouts")
    for name, steps in (groups | {"all": everything}).items():
        print_times(name, steps)
        parsed = [step for step in steps if step.parsed]
        print_times(f"{name}, that SymPy parses", parsed)
    print_times("of those, the true ones", [s for s in parsed if not s.result.expect_refuted])
    print()
    print_header("steps", "count", *VERDICTS)
    for name, steps in groups.items():
        for kind, is_false in (("true", False), ("false", True)):
            results = [step.result for step in steps if step.result.expect_refuted == is_false]
            print_verdicts(f"{name}, {kind}", results)
