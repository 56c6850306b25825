"""How many faults in the mathematics the tests catch: python tools/mutation.py [AREA ...]

It works on a copy of a commit, and resumes where it stopped. docs/contributing.md has the method.
"""

import argparse
import contextlib
import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# Before numpy loads: a process with threads cannot safely fork.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import hypothesis
import pytest
from hypothesis.internal.conjecture import engine
from mutation_hunt import Forks, Hunt, Ledger
from mutation_operators import module_of, mutants_of
from scipy.stats import binomtest

HERE = Path(__file__).resolve().parent
KINDS = ("equivalent", "message", "sound", "unsound")
PRELOADED = ("linear", "teaching", "numerics", "derivations", "formulas", "reference")

TOPICS = ["entrywise", "function_classes", "integrals", "laws_of_classes", "matrices", "optima"]
TOPICS += ["named_variables", "probability", "sequences", "single_terms", "unknown_functions"]
OBJECTIVES = ["*penal*", "degenerate", "loss_conformance", "multinomial", "problem"]
KILLERS = {
    "certificates": [
        "tests/linear/test_certificate_*.py",
        "tests/numerics/test_*.py",
        *(f"tests/linear/test_{topic}.py" for topic in OBJECTIVES),
    ],
    "linear": [
        "tests/linear/test_*.py",
        "tests/numerics/test_*.py",
        "tests/teaching/test_*.py",
        "properties/teaching",
    ],
    "proofs": [
        "tests/derivations/test_soundness.py",
        "tests/derivations/test_signs.py",
        "tests/derivations/test_core_*.py",
        "tests/derivations/test_operators.py",
        "tests/derivations/test_check.py",
        "tests/derivations/test_check_corpus.py",
        "tests/derivations/test_*_soundness.py",
        *(f"tests/derivations/test_{topic}.py" for topic in TOPICS),
    ],
    "theorems": [
        "tests/derivations/test_theorems*.py",
        "tests/derivations/test_two_readings.py",
        "tests/derivations/test_library.py",
    ],
    "formulas": ["tests/formulas/test_*.py", "properties/formulas"],
    "multiclass": ["tests/multiclass/test_[!t]*.py", "properties/mcboost"],
}


@dataclass(frozen=True)
class Area:
    """A file belongs to the first area that matches it. `sample` is how many mutants are drawn."""

    patterns: list[str]
    killers: str
    sample: int


BOUNDS = [
    f"numerics/{name}.py"
    for name in ("balls", "wide", "products", "elementary", "*definite", "elimination", "sparse_*")
]
CHECKER = ("checker/*", "losses/*", "penalties/*", "certificate")
VERDICTS = ("building", "inducting", "judging", "lemmas", "reducing", "statements", "step_results")
READERS = ("loading", "logic", "proofs", "theorems")
MOVES = ("theorems/*", "obligations", *(f"reading/{name}" for name in READERS))
AREAS = {
    "checker": Area([f"linear/{name}.py" for name in CHECKER], "certificates", sample=112),
    "bounds": Area(BOUNDS, "certificates", sample=44),
    "core": Area(["derivations/core/*.py", "derivations/operators/*.py"], "proofs", sample=330),
    "verdicts": Area([f"derivations/{name}.py" for name in VERDICTS], "proofs", sample=60),
    "theorems": Area([f"derivations/{name}.py" for name in MOVES], "theorems", sample=66),
    "formulas": Area(["formulas/*.py"], "formulas", sample=150),
    "linear": Area(["linear/**/*.py", "teaching/*.py", "numerics/*.py"], "linear", sample=150),
    "multiclass": Area(["multiclass/*.py"], "multiclass", sample=100),
}


def files_of(name):
    owners = {}
    for owner, area in AREAS.items():
        for pattern in area.patterns:
            for path in Path("verifiedml").glob(pattern):
                owners.setdefault(path.as_posix(), owner)
    return sorted(path for path, owner in owners.items() if owner == name)


def drawn(mutants, size, seed):
    """A random sample, drawn by name so that most of it stays the same when the code changes."""
    return sorted(mutants, key=lambda m: hashlib.sha256(f"{seed}{m.name}".encode()).digest())[:size]


@contextlib.contextmanager
def inside_a_copy(revision):
    with tempfile.TemporaryDirectory() as copy, contextlib.chdir(copy):
        archive = subprocess.check_output(["git", "archive", revision], cwd=HERE.parent)
        subprocess.run(["tar", "x"], input=archive, check=True)
        sys.path.insert(0, copy)
        yield Path(copy).resolve()


class Driver:
    """A pytest plugin that hunts mutants in place of running the collected tests."""

    def __init__(self, mutants, ledger, cut):
        self.mutants, self.ledger, self.cut = mutants, ledger, cut

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            pytest.exit("the tests could not be collected", returncode=2)
        # What each fork would otherwise load for itself.
        for path in Path("verifiedml").rglob("[!_]*.py"):
            if path.parts[1] in PRELOADED:
                module_of(path.as_posix())
        __import__("z3")
        hypothesis.given(hypothesis.strategies.floats())(lambda _: None)()
        files = [path for name in AREAS for path in files_of(name)]
        Hunt(Forks(session), self.ledger, files, self.cut).settle(self.mutants)
        return True


def hunt(driver, killers):
    # A failure need not be small.
    engine.MAX_SHRINKING_SECONDS = 0
    phases = [hypothesis.Phase.explicit, hypothesis.Phase.generate]
    hypothesis.settings.register_profile("mutation", phases=phases, report_multiple_bugs=False)
    hypothesis.settings.load_profile("mutation")
    paths = [str(path) for pattern in killers for path in sorted(Path().glob(pattern))]
    options = ["-qq", "--capture=sys", "--assert=plain", "-p", "no:cacheprovider"]
    if status := pytest.main([*options, *paths], plugins=[driver]):
        sys.exit(status)


def rate(killed, among, *, is_sample):
    text = f"{killed}/{among} = {killed / among:.1%}"
    if not is_sample:
        return text
    low, high = binomtest(killed, among).proportion_ci(method="wilson")
    return f"{text} ({low:.0%} to {high:.0%})"


def report(name, mutants, population, ledger):
    """Prints the rates. A survivor that nobody has read counts as a change of behaviour."""
    listed = tomllib.loads((HERE / "mutation_survivors.toml").read_text(encoding="utf-8"))
    kinds = {mutant: kind for kind in KINDS for mutant in listed.get(kind, {})}
    alive = [mutant for mutant in mutants if not ledger.fate(mutant).killer]
    for mutant in sorted(alive, key=lambda mutant: (mutant.path, mutant.line)):
        if mutant.name not in kinds:
            print(f"unread, line {mutant.line}: {mutant.name}")
    counts = Counter(kinds.get(mutant.name, "unread") for mutant in alive)
    killed, hung = len(mutants) - len(alive), sum(ledger.fate(m).hung for m in mutants)
    changing = len(mutants) - counts["equivalent"]
    print(f"{name}: {len(mutants)} of {population} mutants, {hung} killed by the time limit")
    print("  survivors:", ", ".join(f"{counts[kind]} {kind}" for kind in (*KINDS, "unread")))
    for label, among in {
        "raw": len(mutants),
        "of those that change behaviour": changing,
        "of those that may be wrong": changing - counts["message"] - counts["sound"],
    }.items():
        print(f"  {label}: {rate(killed, among, is_sample=len(mutants) < population)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--revision", default="HEAD", help="the commit to copy")
    parser.add_argument("--results", type=Path, default=HERE.parent / "build" / "mutation")
    parser.add_argument("--seed", type=int, default=4, help="of the samples")
    parser.add_argument("--sample", type=int, help="mutants to draw from each area")
    parser.add_argument("--cut", type=float, help="CPU seconds after which a test stops")
    parser.add_argument("--killers", nargs="+", metavar="GLOB", help="run only these test files")
    options = parser.parse_args()
    names = options.areas or list(AREAS)
    if unknown := set(names) - set(AREAS):
        parser.error(f"no such area: {', '.join(unknown)}")
    results = options.results.resolve()
    results.mkdir(parents=True, exist_ok=True)
    with inside_a_copy(options.revision) as copy:
        assert Path(module_of("verifiedml/__init__.py").__file__).resolve().is_relative_to(copy)
        for suite, killers in KILLERS.items():
            samples = {}
            for name in (name for name in names if AREAS[name].killers == suite):
                everything = [mutant for path in files_of(name) for mutant in mutants_of(path)]
                size = options.sample or AREAS[name].sample
                samples[name] = drawn(everything, size, options.seed), len(everything)
            if samples:
                # One test of the moves reads a whole file of theorems.
                cut = options.cut or (6 if suite == "theorems" else 1)
                ledger = Ledger(results / f"{suite}-{cut:g}.pickle")
                mutants = [mutant for sample, _ in samples.values() for mutant in sample]
                hunt(Driver(mutants, ledger, cut), options.killers or killers)
            for name, (sample, population) in samples.items():
                report(name, sample, population, ledger)


if __name__ == "__main__":
    main()
