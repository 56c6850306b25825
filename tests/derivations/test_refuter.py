"""The refuter finds what is false, never refutes what is true, and meets awkward assumptions."""

import json
import subprocess
import sys
from fractions import Fraction

import pytest

from verifiedml.derivations.reading import read_text
from verifiedml.derivations.refuter import Counterexample, Refuter
from verifiedml.derivations.steps import Step

DECLARATIONS = [
    "size n, d",
    r"let s, t, b, L \in \mathbb{R}",
    r"let u, v, w \in \mathbb{R}^d",
    r"let A, B \in \mathbb{R}^{d \times d}",
    r"let X \in \mathbb{R}^{n \times d}",
    r"let y \in \mathbb{R}^n",
    r"let a_i, p_i \in \mathbb{R} for i = 1..n",
    r"let x_i \in \mathbb{R}^d for i = 0..n",
    r"function f: \mathbb{R}^d \to \mathbb{R}",
    r"function g: \mathbb{R} \to \mathbb{R}",
]


def step(display: str, *directives: str) -> Step:
    """A directive that starts with no keyword is an assumption."""
    lines = [
        d if d.startswith(("let ", "define ", "function ")) else f"assume {d}" for d in directives
    ]
    comments = "".join(f"% vml: {line}\n" for line in DECLARATIONS + lines)
    [found] = read_text(f"{comments}\\[ {display} \\]\n").steps
    assert found.relation is not None, found.reason
    return found


def refute(display: str, *directives: str) -> Counterexample:
    counterexample = Refuter().search(step(display, *directives)).counterexample
    assert counterexample is not None
    assert json.loads(json.dumps(counterexample.witness)) == counterexample.witness
    return counterexample


# Each has a true step, a false twin, and the assumptions of both.
TWINS = {
    "sphere": (r"|u^T v| \le \|v\|", r"u^T v < \|v\|", r"\|u\| = 1"),
    "orthonormal": (r"\|u + v\|^2 = 2", r"\|u + v\| = 2", r"\|u\| = 1", r"\|v\| = 1", "u^T v = 0"),
    "simplex code": (
        r"\sum_{i=0}^n x_i = 0",
        r"\|x_0 - x_1\|^2 = 3",
        r"n \ge 2",
        r"\|x_i\| = 1 for i = 0..n",
        r"x_i^T x_j = -1/n for i = 0..n, j = 0..n, j \neq i",
    ),
    "whitened": (r"\|X w\|^2 = n \|w\|^2", r"\|X^T y\|^2 = n \|y\|^2", "X^T X = n I"),
    "irrational radius": (r"\|u\|^4 = 9", r"\|u\|^4 = 3", r"\|u\|^2 = 3"),
    "ellipsoid": (r"u^T A u = 1", r"u^T u \le 1", r"A \succ 0", r"\|u\|_A = 1"),
    "1-norm": (r"\|u\| \le 1", r"\|u\| = 1", r"\|u\|_1 = 1"),
    "simplex": (
        r"\sum_i p_i^2 \le 1",
        r"\sum_i p_i^2 \ge 0.1",
        r"p_i > 0 for i = 1..n",
        r"\sum_i p_i = 1",
    ),
    "normal equations": (r"y^T X w = \|X w\|^2", "X w = y", r"X^T (X w - y) = 0"),
    "recurrence": (
        r"x_n = x_0 - s \sum_{i=0}^{n-1} \nabla f(x_i)",
        r"x_n = x_0 - n s \nabla f(x_0)",
        r"x_{i+1} = x_i - s \nabla f(x_i) for i = 0..n-1",
    ),
    "margins": (r"w^T (u - v) = 2", r"\|u - v\| \|w\| = 2", "u^T w + b = 1", "v^T w + b = -1"),
    "signs": (
        r"\sum_i p_i c_i^2 = \sum_i p_i",
        r"\sum_i p_i c_i^2 = 0",
        r"let c_i \in \{-1, 1\} for i = 1..n",
        r"p_i > 0 for i = 1..n",
        r"\sum_i p_i c_i = 0",
    ),
    "KKT conditions": (
        r"\|w\|^2 = \sum_i p_i",
        r"\|w\|^2 = 2 \sum_i p_i",
        r"let c_i \in \{-1, 1\} for i = 1..n",
        r"p_i \ge 0 for i = 1..n",
        r"w = \sum_{i=1}^n p_i c_i x_i",
        r"\sum_i p_i c_i = 0",
        r"c_i (w^T x_i + b) \ge 1 for i = 1..n",
        r"p_i (c_i (w^T x_i + b) - 1) = 0 for i = 1..n",
    ),
    "semidefinite": (r"u^T A u \ge 0", r"A \succ 0", r"A \succeq 0"),
    "between": (r"u^T A u \le L \|u\|^2", r"A \succeq I", r"A \succ 0", r"A \preceq L I"),
    "orthogonal": (r"\|A u\| = \|u\|", "A = A^T", "A^T A = I"),
    "projection": (r"\|A u\| \le \|u\|", r"\|A u\| = \|u\|", "A A = A", "A = A^T"),
    "square root": (r"\|B u\|^2 = u^T A u", "A = B", r"A \succ 0", r"B \succ 0", "B B = A"),
    "eigenvector": (r"u^T A u = s", r"s \ge 0", "A = A^T", "A u = s u", r"\|u\| = 1"),
    "solved form": (r"e^s = 1 + e^t", r"s \le t + 1", r"s = \log(1 + e^t)"),
    "transcendental root": (r"t < 1.28", r"t < 1.278", r"(t - 1) e^t = 1"),
    "two curves": (r"(s + t)^2 = 5", r"s + t = \sqrt{5}", "s^2 + t^2 = 3", "s t = 1"),
    "logistic stationarity": (
        r"\sum_{i=1}^n \frac{w^T x_i}{1 + e^{w^T x_i}} = \|w\|^2",
        r"\|w\|^2 = \|w\|_1^2",
        r"d \ge 2",
        r"\sum_{i=1}^n \frac{x_i}{1 + e^{w^T x_i}} = w",
    ),
    "sorted": (r"a_1 < a_n", r"a_1 + 1 < a_n", r"n \ge 10", "a_i < a_{i+1} for i = 1..n-1"),
    "narrow window": (r"s t \le 25.1", r"s t \le 25", r"10 < s + t < 10.001"),
    "convex function": (
        r"f(u) \ge f(v)",
        r"f(u) \ge f(v) + \|u - v\|^2",
        r"\nabla f(v) = 0",
        r"f(u) \ge f(v) + \nabla f(v)^T (u - v)",
    ),
    "large size": (r"n^2 > 99 n", r"n^2 > 100 n", r"n \ge 100"),
    "chain rule": (r"\frac{d}{dt} g(t^2) = 2 t g'(t^2)", r"\frac{d}{dt} g(t^2) = 2 t g'(t)"),
    "Hessian": (r"\nabla_w^2 (w^T A w) = A + A^T", r"\nabla_w^2 (w^T A w) = 2 A"),
    "smooth at 0": (r"\nabla_w \|w\|^2 = 0", r"\nabla_w \|w\| = 0", "w = 0"),
    "narrow peak": (r"\frac{t}{1 + e^t} \le 0.27846455", r"\frac{t}{1 + e^t} \le 0.27846454"),
    "narrow valley": (
        r"(s - 3.7)^2 + 50 (t - s^2)^2 \ge 0",
        r"(s - 3.7)^2 + 50 (t - s^2)^2 \ge 0.0001",
    ),
    "tight boundary": (r"s + t \le 7.3", r"s + t < 7.3", r"3 s + 3 t \le 21.9"),
    "equal irrationals": (r"\log(1 + e^t) \ge \log 2", r"\log(1 + e^t) > \log 2", r"t \ge 0"),
    "tiny difference": (r"1 + e^{-t} \ge 1", r"1 + e^{-t} = 1", r"t \ge 100"),
    "large magnitude": (r"\log t \le t", r"\log t \le 15", "t > 0"),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_true_step_is_admissible_and_its_twin_is_refuted(name: str) -> None:
    true, false, *assumptions = TWINS[name]
    evidence = Refuter().spot_check(step(true, *assumptions))
    assert evidence.counterexample is None
    assert evidence.admissible
    assert evidence.instances > 0
    refute(false, *assumptions)


@pytest.mark.parametrize(
    "display",
    [
        r"\sqrt{t^2} = |t|",
        r"\frac{d}{dt} (t |t|) = 2 |t|",
        r"\frac{d}{dt} \max(0, t)^2 = 2 \max(0, t)",
        r"\frac{d}{dt} (|t| - |-t|) = 0",
        r"\frac{d}{dt} \begin{cases} t^3 / t & t \neq 0 \\ 0 & \text{otherwise} \end{cases} = 2 t",
        r"e^t u u^T \succeq 0",
        r"\log e^t \le t",
        r"t^0 = 1",
    ],
)
def test_a_thorough_search_leaves_a_delicate_true_step_alone(display: str) -> None:
    evidence = Refuter().search(step(display))
    assert evidence.counterexample is None
    assert evidence.instances > 3


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (r"\frac{t^2}{t} = t", "assume t ≠ 0"),
        (r"\frac{t - 3.71}{t - 3.71} = 1", "≠ 0"),
        (r"e^{\log t} = t", "assume t > 0"),
        (r"\sqrt{t}^2 = t", "assume t ≥ 0"),
        (r"\left. \frac{d}{dt} \sqrt{t} \right|_{t = 0} > 0", "assume t > 0"),
        (r"A^{-1} A = I", "assume A invertible"),
        (r"\left| \frac{d}{dt} |7 t - 3| \right| = 7", "one-sided derivatives differ"),
        (r"\max_{i=2}^{n} a_i \le \max_{i=1}^{n} a_i", "range is empty"),
        (r"\sum_{i=1}^n a_{i+1} = \sum_{i=1}^n a_{i+1}", "out of range"),
    ],
)
def test_an_undefined_step_names_the_cause(display: str, expected: str) -> None:
    assert expected in refute(display).message


def test_the_witness_is_small_exact_and_has_only_what_matters() -> None:
    found = refute(r"\sum_i a_i^2 = \frac{1}{n} (\sum_i a_i)^2", "t > 0")
    assert found.witness.keys() == {"n", "a"}
    assert sorted(found.witness["a"]) == [0, 1]
    assert found.message == "the left side is 1 and the right side is 1/2"


def test_the_witness_meets_the_assumptions_exactly() -> None:
    found = refute(r"\|u\|_1 \le 1", r"\|u\| = 1")
    assert sum(Fraction(x) ** 2 for x in found.witness["u"]) == 1


def test_an_error_that_shows_only_at_a_large_size() -> None:
    assert refute(r"\sum_{i=1}^n \frac{1}{i} \le 4").witness == {"n": 31}


@pytest.mark.parametrize(
    "assumptions",
    [
        ("t > 1", "t < 1"),
        (r"\|u\|^2 = -1",),
        (r"let k \in 2..n", "n = 1", "a_k > 0"),
        # The two sides are balls that overlap, which proves nothing.
        (r"t = \log 2", r"t = \log 2 + e^{-1000}"),
    ],
)
def test_nothing_is_refuted_under_assumptions_that_cannot_be_met(
    assumptions: tuple[str, ...],
) -> None:
    evidence = Refuter().search(step("s = s + 1", *assumptions))
    assert (evidence.counterexample, evidence.instances, evidence.admissible) == (None, 0, False)


@pytest.mark.parametrize(
    "parts",
    [
        (r"e^{e^{e^{e^{e^{t^2}}}}} > 0",),
        (r"(2 + n)^{n^{900}} > 1",),
        (r"C C^T \succeq 0", r"let C \in \mathbb{R}^{1000 \times 1000}"),
        (r"\sum_{i=1}^{999} \sum_{j=1}^{999} \sum_{k=1}^{999} t^2 \ge 0",),
    ],
)
def test_huge_values_end_without_a_verdict(parts: tuple[str, ...]) -> None:
    evidence = Refuter().search(step(*parts))
    assert evidence.counterexample is None
    assert evidence.admissible


def test_the_evidence_does_not_depend_on_earlier_steps() -> None:
    false = step(r"u^T A u \ge 1", r"A \succ 0", r"\|u\| = 1")
    refuter = Refuter(seed=3)
    assert refuter.search(false) == refuter.search(false) == Refuter(seed=3).search(false)


def test_importing_the_refuter_does_not_load_z3() -> None:
    code = "import sys, verifiedml.derivations.refuter; sys.exit('z3' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
