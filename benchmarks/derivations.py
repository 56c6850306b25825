"""`vml.check` beside SymPy's parse and simplify, step by step: python benchmarks/derivations.py

Needs the extra `bench`. Each step is timed once, as both sides keep caches. Times are processor
times. Ours is the step's whole check, with an equal share of reading the file. SymPy gets the step
with its macros expanded, and no declarations, definitions or premises. It "parses" a step if it
returns a relation, right or not. Theorems are counted apart, since SymPy has none.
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
from verifiedml.derivations.reading import claims, loading, read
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
    """By the line and text of each."""
    with mock.patch.object(claims, "as_written", expanded):
        others = read_afresh(path).steps
    pairs = zip(read_afresh(path).steps, others, strict=True)
    return {(a.line, a.text): b.text.rpartition(r"\implies")[2].strip() for a, b in pairs}


def read_afresh(path):
    """Nothing of a file that another has applied is read or proved already."""
    loading._remembered.clear()
    return read(path)


def with_sympy(text, limit):
    """The seconds taken, whether the step parsed, and whether it was stopped at the limit."""
    parsed = timed_out = False
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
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
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start, parsed, timed_out


def timings(path, limit):
    """Those of its steps, and the results of its theorems."""
    texts = expanded_steps(path)
    start = time.process_time()
    read_afresh(path)
    reading = time.process_time() - start
    with mock.patch("time.perf_counter", time.process_time):
        results = vml.check(path, jobs=1).results
    steps = [
        Timing(
            x, x.seconds + reading / len(results), *with_sympy(texts[x.line, x.statement], limit)
        )
        for x in results
        if not (x.skipped or x.theorem)
    ]
    return steps, [result for result in results if result.theorem]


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
    signal.signal(signal.SIGPROF, raise_timeout)
    warnings.simplefilter("ignore")

    # Neither side pays for its imports. A missing parser must raise here, not count as a refusal.
    sympy.simplify(parse_latex(r"\frac{(a + b)^2}{2} \leq \exp(a)"))
    vml.check(*(ROOT / "tests/derivations" / name for name in ("true.tex", "false.tex")))

    groups, theorems = {name: [] for name in GROUPS if options.only in (None, name)}, []
    for name, steps in groups.items():
        for path in sorted(ROOT.glob(GROUPS[name])):
            found, stated = timings(path, options.timeout)
            steps += found
            theorems += stated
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
    print_verdicts("whole theorems", theorems)
