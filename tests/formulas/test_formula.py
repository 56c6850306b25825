"""`vml.formula`, and the reading of a labelled formula."""

import inspect
import math
from pathlib import Path

import numpy as np
import pytest

import verifiedml as vml
from verifiedml.errors import Inconclusive, InvalidInput
from verifiedml.formulas.spelling import is_spelling, python_name

PAPER = Path(__file__).with_name("paper.tex")
DECLARATIONS = r"""
% vml: size d
% vml: let x, v \in \mathbb{R}^d
% vml: let t \in \mathbb{R}
"""


@pytest.fixture
def read(tmp_path):
    def formula(latex, directives="", environment="equation"):
        display = rf"\begin{{{environment}}}\label{{it}} {latex} \end{{{environment}}}"
        (tmp_path / "paper.tex").write_text(f"{DECLARATIONS}{directives}\n{display}")
        return vml.formula(tmp_path / "paper.tex", "it")

    return formula


def test_it_is_a_function_of_the_symbols():
    gradient = vml.formula(PAPER, "gradient")
    assert list(inspect.signature(gradient).parameters) == ["X", "y", "w", "lam"]
    assert gradient([[1, 2]], [3], w=[1, 0], λ=0.5).tolist() == [-1.5, -4]
    assert vml.formula(PAPER, "L(w)")(X=[[1, 2]], y=[3], w=[1, 0], lam=2) == 3


def test_neither_overflow_nor_cancellation_costs_a_digit(read):
    assert vml.formula(PAPER, "lse")([1000, 1000]) == 1000 + math.log(2)
    assert read("e^t - 1 - t")(2.0**-200) == 2.0**-401


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"lam": 0}, "do not meet the assumption"),
        ({"lam": math.nan}, "lam must be finite"),
        ({"lam": "1"}, "lam must be real numbers"),
        ({"y": [1, 2]}, r"y must have the shape \(1,\), since n = 1"),
        ({"X": [1, 2]}, "X must be a matrix"),
        ({"z": 1}, "z is no symbol"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(InvalidInput, match=words):
        vml.formula(PAPER, "gradient")(
            **{"X": [[1, 2]], "y": [3], "w": [1, 0], "lam": 1} | arguments
        )


@pytest.mark.parametrize(
    ("latex", "directives", "words"),
    [
        ("s = q + t", "", "it is not read: q"),
        ("s = q", "% vml: let q > 0", "which was not read: this directive cannot be read"),
        (r"t \leq 1", "", "it has no equation"),
        ("s = f(t)", r"% vml: function f: \mathbb{R} \to \mathbb{R}", "the unknown f"),
        (r"s = \min_x \|x\| \text{ s.t. } x \geq q", "", "in the constraint"),
        (r"s = 1 + (\min_x \|x\|) \text{ s.t. } x \geq v", "", "a whole side"),
        (r"p = \arg\min_x \|x - v\|, \quad x \geq 0", "", r"if x \\geq 0 is a constraint"),
        (r"p = \arg\min_x \|x - v\| \\ \sum_i x_i = 1", "", "is a constraint"),
        ("s = v[1]", "", "may be a call"),
        (r"s = a \text{ where } a = b, b = a", "", "not read"),
    ],
)
def test_what_cannot_be_computed_is_refused(read, latex, directives, words):
    with pytest.raises(InvalidInput, match=words):
        read(latex, directives)


def test_the_conclusion_of_a_theorem_is_a_formula(read):
    assert read("(t + 1)^2 = t^2 + 2t + 1", "% vml: theorem square")(2) == 9


def test_an_undefined_value_is_refused(read):
    with pytest.raises(InvalidInput, match="log"):
        read(r"s = \log t")(-1)


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        (r"\quad \text{s.t.} \quad x \geq 0", [3, 0, 1]),
        (r"\text{ subject to } 0 \leq x_i \leq 1.5, \; i = 1, \dots, d.", [1.5, 0, 1]),
        (r"\\ \text{s.t. } & \sum_i x_i = 1, \\ & x_i \geq 0 \quad \forall i \in [d]", [1, 0, 0]),
        (r"\text{ s.t. } x_i \geq 0, x_i \leq 2 \text{ for all } i = 1..d", [2, 0, 1]),
        (r"\text{ s.t. } x_i \geq 0, i = 1..d, \quad x_1 = x_3", [2, 0, 2]),
        (r"\text{ s.t. } x_1 \geq x_2 \geq \cdots \geq x_d", [3, 0, 0]),
        (r"\text{ s.t. } x_i \leq x_j \text{ for all } i \leq j", [1, 1, 1]),
        (r"\\ s.t. \ x^T \mathbf{1} = 1 \\ x \geq 0", [1, 0, 0]),
        (r"\quad \mathrm{s.t.} \quad \|x\|_1 \leq 1", [1, 0, 0]),
    ],
)
def test_constraints(read, constraints, expected):
    project = read(rf"p = \arg\min_x & \|x - v\|^2 {constraints}", environment="align")
    assert project([3, -1, 1]) == pytest.approx(expected, abs=1e-5)


def test_each_row_keeps_its_label_and_its_constraints(tmp_path):
    (tmp_path / "rows.tex").write_text(
        DECLARATIONS
        + r"""\begin{align}
        a &= 2 v \label{before} \\
        p &= \arg\min_x \|x - v\|^2 \label{above} \\
          &\text{s.t. } x \geq 0 \label{bound} \\
        q &= \arg\min_x \|x - v\|^2 \text{ s.t. } x \leq 0 \label{below} \\
        b &= 3 v \label{after}
        \end{align}"""
    )
    rows = {"before": [2, -2], "above": [1, 0], "below": [0, -1]}
    for label, expected in rows.items():
        found = vml.formula(tmp_path / "rows.tex", label)([1, -1])
        assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "latex",
    [
        r"s = \sum_i v[i]^2",
        r"s = r^2, \quad \text{where} \quad r = \|v\|",
        r"s = f(v) \\ \text{where } f(u) = g(u)^2 \text{ and } g(u) = \|u\|.",
        r"s = \min_x f(x) \quad \text{where } f(x) = \|x - v\|^2 + \|v\|^2",
    ],
)
def test_entries_in_brackets_and_definitions_after_where(read, latex):
    assert read(latex)([3, 4]) == pytest.approx(25)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"y = v - \frac1d \sum_i v_i", [-2, 2]),
        (r"\arg\min_x \|x - v\|^2 \text{ s.t. } 0 \leq x \leq 2", [0, 2]),
        (r"f(v_i) = v_i / \sum_j v_j", [-0.5, 1.5]),
    ],
)
def test_a_number_stands_for_each_entry_and_an_argument_may_show_the_index(read, latex, expected):
    assert read(latex)([-1, 3]) == pytest.approx(expected, abs=1e-5)


def test_a_subscript_of_an_argument_need_not_be_an_index(read):
    assert read(r"k(a_i, a_j) = a_i - a_j", r"% vml: let a_i, a_j \in \mathbb{R}")(5, 3) == 2
    assert read(r"f(v_i) = \sum_i v_i")([5, 3]) == 8


def test_a_step_is_not_broadcast(tmp_path):
    (tmp_path / "step.tex").write_text(DECLARATIONS + r"\[ v - t = v - t \]")
    assert "shape mismatch" in vml.check(tmp_path / "step.tex").results[0].message


@pytest.mark.parametrize("entry", ["Z_{i, y_i}", "Z_{i y_i}"])
def test_a_label_may_be_an_index(read, entry):
    directives = (
        "% vml: size n\n% vml: let Z \\in \\mathbb{R}^{n \\times d}\n"
        "% vml: let y_i \\in 1..d for i = 1..n"
    )
    picked = read(f"s_i = {entry}", directives)
    assert picked(Z=[[1, 2, 3], [4, 5, 6]], y=[3, 1]).tolist() == [3, 4]


def test_an_infinite_case_has_no_value(read):
    barrier = read(r"\begin{cases} -\infty & t < 0 \\ 2 t & \text{otherwise} \end{cases}")
    assert barrier(3) == 6
    with pytest.raises(InvalidInput):
        barrier(-3)


def test_an_entropic_transport_plan_is_sinkhorns():
    a, b, C = np.array([0.25, 0.75]), np.array([0.5, 0.25, 0.25]), np.arange(6).reshape(2, 3) ** 0.5
    plan = np.exp(-C)
    for _ in range(100):
        plan *= (a / plan.sum(axis=1))[:, None]
        plan *= b / plan.sum(axis=0)
    assert vml.formula(PAPER, "entropic")(lam=1, a=a, b=b, C=C) == pytest.approx(plan, abs=1e-6)


@pytest.mark.parametrize(
    "objective", [r"\sum_i \sin(x_i - v_i)", r"\sum_i (x_i - v_i)^3", r"-\|x - v\|^2"]
)
def test_a_problem_that_is_not_convex_has_no_reference(read, objective):
    with pytest.raises(Inconclusive, match="convex"):
        read(rf"p = \arg\min_x {objective}")([1, 2])


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        (r"\lambda", "lam"),
        (r"\varepsilon", "epsilon"),
        ("w^*", "w_star"),
        (r"\hat{y}", "y_hat"),
        (r"\mathbf{x}", "x"),
        (r"\beta_1", "beta_1"),
        ("x'", "x_prime"),
    ],
)
def test_spelling(symbol, name):
    assert python_name(symbol) == name
    assert is_spelling(name.replace("_", ""), symbol)
    assert not is_spelling(name.upper(), symbol)
