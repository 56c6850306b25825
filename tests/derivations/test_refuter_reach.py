"""Steps that fail only far out, at one point, or for an unusual matrix or function."""

from random import Random

import pytest
from test_refuter import refute, step

from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import ENOUGH_INSTANCES, Refuter, growth
from verifiedml.derivations.refuter.premises import Premises

H = r"function h: \mathbb{R} \times \mathbb{R} \to \mathbb{R}"
TRACE = r"\operatorname{tr}(A)^2"
SIMPLEX = r"p_i > 0 for i = 1..n", r"\sum_i p_i = 1"


def scalars(count):
    return "let " + ", ".join(f"z_{{{i}}}" for i in range(count)) + r" \in \mathbb{R}"


def links(pattern, count):
    """In no order, with #0, #1 and #2 for three scalars in a row."""
    found = []
    for i in range(count):
        link = pattern
        for k in range(3):
            link = link.replace(f"#{k}", f"z_{{{i + k}}}")
        found.append(link)
    Random(0).shuffle(found)
    return [scalars(count + 2), *found]


ORDERED = scalars(20), "0 < " + " < ".join(f"z_{{{i}}}" for i in range(20))


@pytest.mark.parametrize(
    ("display", "witness"),
    [
        (r"\log n \le 10", {"n": 22027}),
        (r"\log n \le 40", {"n": "235385266837019986"}),
        (r"\sum_{i=1}^n \frac{1}{i} \le 10", {"n": 12367}),
        (r"\sum_{i=1}^n \frac{1}{\sqrt{i}} \le 1.99 \sqrt{n}", {"n": 21227}),
        (r"(\log n - 10)^2 \ge 0.01", {"n": 19931}),
        (r"e^t > e t", {"t": 1}),
        (r"e^{3t - 7} > 3t - 6", {"t": "7/3"}),
        (r"\frac{d}{dt} \mathbb{1}[t > 0] = 0", {"t": 0}),
        (r"\frac{d}{dt} \mathbb{1}[t = 2] = 0", {"t": 2}),
        (r"\frac{e^t - e t}{e^t - e t} = 1", {"t": 1}),
        (r"\frac{1}{1 + e^{-t}} + \frac{1}{1 + e^t} > 1 - (t - 1)^2", {"t": 1}),
    ],
)
def test_the_least_or_only_witness_is_found(display, witness):
    assert refute(display).witness == witness


def test_a_large_witness_is_cut_down():
    assert refute(TRACE + r" \le 10 \|A\|_F^2").witness["d"] == 11


@pytest.mark.parametrize(
    "parts",
    [
        (r"\log t \le 60", "t > 0"),
        (r"\log n \le 30", r"0 < a_i \le s for i = 1..n"),
        (r"\|u\| \le 45 \|u\|_\infty",),
        (TRACE + r" - 50 \|A\|_F^2 \le 0",),
        (r"-\sum_i p_i \log p_i \le 5", *SIMPLEX),
        (r"t \log t > -1/e", "t > 0"),
        (r"t + 2/t > 2 \sqrt{2}", "t > 0"),
        (r"\log_2 (1 + t) > t", r"0 < t \le 1"),
        (r"-\sum_i p_i \log p_i < \log n", r"n \ge 3", *SIMPLEX),
        (r"\frac{t^2 - 2}{t^2 - 2} = 1",),
        ("A = A^T", r"A \succ B"),
        ("A = A^T", r"A + B \succeq 0"),
        ("A = A^T", r"A \succeq u v^T"),
        ("M_n = M_n^T", r"let M_i \in \mathbb{R}^{d \times d} for i = 1..n", r"M_1 \succ 0"),
        (r"\frac{\partial^2}{\partial s^2} \frac{\partial^2}{\partial t^2} h(s, t) = 0", H),
        ("g(0) = 0", r"n \ge 12", "g(i) = 0 for i = 1..n"),
        (r"z_{19} > z_{0} + 0.001", *ORDERED),
        ("z_{0} < 0.1", *ORDERED, " + ".join(f"z_{{{i}}}^2" for i in range(20)) + " = 1"),
        ("f(x_n) < f(x_0) - 1", r"n \ge 15", "f(x_{i+1}) < f(x_i) for i = 0..n-1"),
        (r"z_{19} < 1", *links("#0^2 < #1", 19)),
        (r"z_{0} < z_{30}", *links("#0 + #1 < 2 #2", 29)),
        ("a_1 < 1/2", r"n \ge 100", "a_1 > 0", "a_n < 1", "a_i < a_{i+1} for i = 1..n-1"),
    ],
    ids=lambda parts: parts[0],
)
def test_a_subtly_false_step_is_refuted(parts):
    refute(*parts)


@pytest.mark.parametrize(
    "parts",
    [
        (r"\sum_{i=1}^n \frac{1}{\sqrt{i}} < 2 \sqrt{n}",),
        (r"\sum_{i=1}^n \frac{1}{i (i + 1)} < 1",),
        (r"\sum_{i=1}^n i = \frac{n (n + 1)}{2}",),
        (r"e^t + e^{-1000} > e t",),
        (r"t \log t \ge -1/e", "t > 0"),
        (r"\frac{d}{dt} (t^2 \mathbb{1}[t > 0]) = 2 t \mathbb{1}[t > 0]",),
        (r"\frac{d}{dt} \mathbb{1}[s > 0] = 0",),
        ("A - B = A^T - B^T", r"A \succ B"),
    ],
    ids=lambda parts: parts[0],
)
def test_a_true_neighbour_is_left_alone(parts):
    evidence = Refuter().search(step(*parts))
    assert evidence.counterexample is None
    assert evidence.instances >= ENOUGH_INSTANCES


@pytest.mark.parametrize(
    "assumptions",
    [
        ("0 < a_i < 3 - i for i = 1..n",),
        ("0 < a_i < 3 - n for i = 1..n",),
        ("a_i > 1 for i = 1..n", r"\sum_i a_i < 3"),
        ("0 < a_i < 2 for i = 1..n", "a_{i+1} > a_i + 1 for i = 1..n-1"),
        ("a_i^2 = 1 for i = 1..n", r"a_i \neq a_j for i = 1..n, j = 1..n, j \neq i"),
        (r"let c_i \in \mathbb{R} for i = 3..n", "c_i^2 < 0 for i = 3..n"),
        (r"let c_i \in \mathbb{R} for i = 1..2", "c_i > 0 for i = 1..n"),
        ("y > \\mathbf{1}_n", r"\|y\|^2 < 3"),
    ],
)
def test_no_size_is_a_witness_at_which_other_assumptions_cannot_be_met(assumptions):
    limited = step(r"n \le 2", *assumptions)
    groups = Premises(0).groups(limited.assumptions)
    sizes = {size: 50 for group in groups for size in group.scope.variables}
    assert all(group.attempt(group.reduced(sizes), 0, False).point is None for group in groups)


def test_a_true_step_is_not_followed_to_dear_sizes(monkeypatch):
    spent = []
    try_huge_sizes = growth.Growth.try_huge_sizes

    def measured(self):
        before = self._budget.left
        try_huge_sizes(self)
        spent.append(before - self._budget.left)

    monkeypatch.setattr(growth.Growth, "try_huge_sizes", measured)
    assert Refuter().search(step(r"\|u\|_1 \le \sqrt{d} \|u\|")).counterexample is None
    assert 0 < spent[0] < 500_000


DESCENT = (
    r"x_{i+1} = x_i - \frac{1}{L} \nabla f(x_i) for i = 0..n-1",
    r"f(x_{i+1}) \le f(x_i) + \nabla f(x_i)^T (x_{i+1} - x_i)"
    r" + \frac{L}{2} \|x_{i+1} - x_i\|^2 for i = 0..n-1",
    r"let k \in 0..n-1",
    "L > 0",
)


@pytest.mark.parametrize(
    "parts",
    [
        ("z_{1} > 0", *ORDERED),
        ("z_{19} > z_{0}", *ORDERED),
        ("z_{24} = z_{0} + 24", *links("#1 = #0 + 1", 24)),
        (r"f(x_{k+1}) - f(x_k) \le -\frac{1}{2L} \|\nabla f(x_k)\|^2", *DESCENT),
    ],
    ids=lambda parts: parts[0],
)
def test_a_step_at_the_end_of_a_chain_has_values_and_a_proof(parts):
    chained = step(*parts)
    assert Refuter().spot_check(chained).admissible
    assert attempt_proof(chained.relation, chained.assumptions).uses is not None
