"""Steps about classes of functions, sets and assumptions for all points, with their verdicts."""

import gc
import re

import pytest

from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.lemmas import Lemmas
from verifiedml.derivations.reading import read
from verifiedml.derivations.refuter import Refuter

DECLARATIONS = r"""
% vml: size d, n
% vml: let x, y, z, g, h \in \mathbb{R}^d
% vml: let a, b, c, L, G, \mu \in \mathbb{R}
% vml: let s \in [0, 1]
% vml: let x_i \in \mathbb{R}^d for i = 1..n
% vml: function f: \mathbb{R}^d \to \mathbb{R}
% vml: function \phi: \mathbb{R} \to \mathbb{R}
% vml: function \ell_i: \mathbb{R}^d \to \mathbb{R} for i = 1..n
% vml: define F(x) = \frac1n \sum_{i=1}^n \ell_i(x)
% vml: define D = \langle \nabla f(x) - \nabla f(y), x - y \rangle
% vml: define B = f(y) - f(x) - \nabla f(x)^\top (y - x)
"""
SET = r"set C \subseteq \mathbb{R}^d convex"
LEAST = r"assume f(u) \geq f(z) for all u \in \mathbb{R}^d"
WEIGHTS = r"let p_i \in [0, 1] for i = 1..n; assume \sum_i p_i = 1"

# The directives, a right step, and a wrong one.
CASES = [
    ("assume f convex", r"D \geq 0", r"D > 0"),
    ("assume f concave", r"B \leq 0", r"B \geq 0"),
    (
        "assume f convex",
        r"f(s x + (1 - s) y) \leq s f(x) + (1 - s) f(y)",
        r"f(c x + (1 - c) y) \leq c f(x) + (1 - c) f(y)",
    ),
    (
        f"assume f convex; {WEIGHTS}",
        r"f(\sum_i p_i x_i) \leq \sum_i p_i f(x_i)",
        r"f(\sum_i x_i) \leq \sum_i f(x_i)",
    ),
    (r"assume \phi convex", r"2 \phi(\frac{a + b}{2}) \leq \phi(a) + \phi(b)", r"\phi'(a) \geq 0"),
    (r"assume \phi convex", r"\phi''(a) \geq 0", r"\phi''(a) > 0"),
    (r"assume f \mu-strongly convex", r"D \geq \mu \|x - y\|^2", r"D \geq 2 \mu \|x - y\|^2"),
    (r"assume f \mu-strongly convex", r"\nabla^2 f(x) \succeq \mu I", r"\nabla^2 f(x) = \mu I"),
    (
        r"assume f \mu-strongly convex",
        r"\|\nabla f(x) - \nabla f(y)\| \geq \mu \|x - y\|",
        r"\|\nabla f(x)\| \geq \mu \|x\|",
    ),
    ("assume f L-smooth", r"|B| \leq \frac{L}{2} \|x - y\|^2", r"B \geq 0"),
    ("assume f L-smooth", r"y^\top \nabla^2 f(x) y \leq L \|y\|^2", r"\nabla^2 f(x) \succeq 0"),
    (
        "assume f convex; assume f L-smooth",
        r"L D \geq \|\nabla f(x) - \nabla f(y)\|^2",
        r"L D \geq 2 \|\nabla f(x) - \nabla f(y)\|^2",
    ),
    (
        r"assume f L-smooth; assume f(u) \geq c for all u \in \mathbb{R}^d",
        r"\|\nabla f(x)\|^2 \leq 2 L (f(x) - c)",
        r"\|\nabla f(x)\|^2 \leq L (f(x) - c)",
    ),
    (
        r"assume f \mu-strongly convex and L-smooth",
        r"(L + \mu) D \geq \mu L \|x - y\|^2 + \|\nabla f(x) - \nabla f(y)\|^2",
        r"L D \geq \mu L \|x - y\|^2 + \|\nabla f(x) - \nabla f(y)\|^2",
    ),
    ("assume f G-Lipschitz", r"|f(x) - f(y)| \leq G \|x - y\|", r"f(x) - f(y) \leq G \|x - y\|^2"),
    (
        r"assume f convex and G-Lipschitz; assume g \in \partial f(x); assume h \in \partial f(y)",
        r"\langle g - h, x - y \rangle \geq 0",
        r"\|g - h\| \leq G \|x - y\|",
    ),
    (r"assume f G-Lipschitz; assume g \in \partial f(x)", r"\|g\| \leq G", r"2 \|g\| \leq G"),
    (r"assume f convex; assume g, h \in \partial f(x)", r"g^\top y \leq f(x + y) - f(x)", "g = h"),
    (r"assume f L-smooth; assume g \in \partial f(x)", r"g = \nabla f(x)", "g = 0"),
    (
        rf"assume f 1-strongly convex and 3-smooth; {LEAST}",
        r"\|x - \frac12 \nabla f(x) - z\|^2 \leq \frac14 \|x - z\|^2",
        r"\|x - \frac12 \nabla f(x) - z\|^2 \leq \frac15 \|x - z\|^2",
    ),
    (
        rf"assume f convex and 1-smooth; {LEAST}",
        r"f(x - \nabla f(x)) - f(z) \leq \frac16 \|x - z\|^2",
        r"f(x - \nabla f(x)) - f(z) \leq \frac{2}{13} \|x - z\|^2",
    ),
    (LEAST, r"\nabla f(z) = 0", r"\nabla f(x) = 0"),
    (
        rf"{SET}; assume z, y \in C; assume f(u) \geq f(z) for all u \in C",
        r"\nabla f(z)^\top (y - z) \geq 0",
        r"\nabla f(z) = 0",
    ),
    (SET, r"\|\Pi_C(x) - \Pi_C(y)\| \leq \|x - y\|", r"\|\Pi_C(x)\| \leq \|x\|"),
    (SET, r"\Pi_C(\Pi_C(x)) = \Pi_C(x)", r"\Pi_C(x + y) = \Pi_C(x) + \Pi_C(y)"),
    (rf"{SET}; assume y = \Pi_C(x)", r"y \in C", r"x \in C"),
    (
        rf"{SET}; assume \|u - v\| \leq c for all u, v \in C; assume x, y \in C",
        r"\|x - y\|^2 \leq c^2",
        r"\|x - z\| \leq c",
    ),
    (r"assume \phi(t) \leq 1 for all t \in [0, 1]", r"\phi(s^2) \leq 1", r"\phi(2 s) \leq 1"),
    (
        r"assume \ell_i convex and L-smooth for i = 1..n",
        r"F(y) \leq F(x) + \nabla F(x)^\top (y - x) + \frac{L}{2} \|y - x\|^2",
        r"F(y) \leq F(x) + \nabla F(x)^\top (y - x) + \frac{L}{2 n} \|y - x\|^2",
    ),
    (
        r"assume \ell_i convex for i = 2..n; assume n \geq 2",
        r"\ell_2(x) + \ell_2(-x) \geq 2 \ell_2(0)",
        r"\ell_1(x) + \ell_1(-x) \geq 2 \ell_1(0)",
    ),
    (
        r"assume F \mu-strongly convex",
        r"F(y) \geq F(x) + \nabla F(x)^\top (y - x) + \frac{\mu}{2} \|y - x\|^2",
        r"\ell_1(y) \geq \ell_1(x) + \nabla \ell_1(x)^\top (y - x)",
    ),
    (
        r"define q(c) = f(x + c y); assume q convex",
        r"q(s) \leq s q(1) + (1 - s) q(0)",
        r"B \geq 0",
    ),
    (
        r"assume f(v) \geq f(u) + \nabla f(u)^\top (v - u) for all u, v \in \mathbb{R}^d",
        r"D \geq 0",
        r"D \leq 0",
    ),
    (
        r"function q: \mathbb{R} \times \mathbb{R} \to \mathbb{R}; "
        r"assume q(\cdot, u) convex for all u \in \mathbb{R}",
        r"2 q(\frac{a + b}{2}, c) \leq q(a, c) + q(b, c)",
        r"2 q(\frac{a + b}{2}, c) \geq q(a, c) + q(b, c)",
    ),
    (r"assume x - y = z", r"\nabla f(x) = \nabla f(y + z)", r"\nabla f(x) = \nabla f(z)"),
]


def step_of(directives, display, tmp_path):
    lines = "".join(f"% vml: {line}\n" for line in directives.split("; "))
    path = tmp_path / "paper.tex"
    path.write_text(f"{DECLARATIONS}{lines}\\[ {display} \\]\n", encoding="utf-8")
    [step] = read(path).steps
    assert step.reason == ""
    return step


@pytest.mark.parametrize(("directives", "right", "_"), CASES)
def test_a_right_step_is_proved_and_has_a_model(directives, right, _, tmp_path):
    step = step_of(directives, right, tmp_path)
    evidence = Refuter().spot_check(step)
    assert (evidence.admissible, evidence.counterexample) == (True, None)
    assert attempt_proof(step.relation, step.assumptions).uses is not None


@pytest.mark.parametrize(("directives", "_", "wrong"), CASES)
def test_a_wrong_step_is_refuted_and_not_proved(directives, _, wrong, tmp_path):
    step = step_of(directives, wrong, tmp_path)
    assert Refuter().search(step).counterexample
    assert attempt_proof(step.relation, step.assumptions, 30_000).uses is None


def test_a_witness_shows_the_function_and_the_set_and_nothing_behind_them(tmp_path):
    directives = rf"{SET}; assume f convex; assume g, h \in \partial f(\Pi_C(x))"
    witness = Refuter().search(step_of(directives, "g = h", tmp_path)).counterexample.witness
    assert set(witness) == {"d", "x", "g", "h", "f", "C"}
    assert re.fullmatch(r"\(u\) ↦ .*\|u.*\|", witness["f"])
    assert re.fullmatch(r"\[\S+, \S+\]", witness["C"])


@pytest.mark.parametrize(("kind", "is_proved"), [("differentiable", True), ("convex", False)])
def test_a_difference_is_stationary_at_a_shared_minimum_only_without_kinks(
    kind, is_proved, tmp_path
):
    """|u| and |u| + u are least at 0, and their difference is convex."""
    least = LEAST.replace("f(", "q(")
    directives = (
        r"function q: \mathbb{R}^d \to \mathbb{R}; define H(x) = f(x) - q(x); assume H convex; "
        f"assume f {kind}; assume q {kind}; {LEAST}; {least}"
    )
    step = step_of(directives, r"H(y) \geq H(z)", tmp_path)
    assert (attempt_proof(step.relation, step.assumptions, 40_000).uses is not None) == is_proved


def test_a_step_that_rules_out_kinks_says_so_and_is_no_lemma_where_they_may_occur(tmp_path):
    below = r"assume \phi(u) \geq \phi(a) + b (u - a) for all u \in \mathbb{R}"
    displays = r"\phi'(a) = b", r"b^2 \geq 0", r"\phi'(a)^2 = b^2"
    path = tmp_path / "paper.tex"
    directives = "".join(f"% vml: {each}\n" for each in (r"assume \phi convex", below))
    path.write_text(DECLARATIONS + directives + "".join(f"\\[ {x} \\]\n" for x in displays))
    first, rough, smooth = read(path).steps
    uses = attempt_proof(first.relation, first.assumptions).uses
    assert any(r"with \phi differentiable" in each for each in uses)
    lemmas = Lemmas()
    lemmas.add(first)
    assert (len(lemmas.near(rough)), len(lemmas.near(smooth))) == (0, 1)


@pytest.mark.parametrize(
    ("directives", "advice"),
    [
        (r"assume \phi(a) is L-smooth", "without (a)"),
        (r"assume \phi convex for a > 0", "on a subset"),
        (rf"{SET}; assume f L-smooth for all u \in C", "on a subset"),
    ],
)
def test_a_class_is_not_read_as_another(directives, advice, tmp_path):
    path = tmp_path / "paper.tex"
    path.write_text(DECLARATIONS + "".join(f"% vml: {x}\n" for x in directives.split("; ")))
    assert advice in read(path).steps[0].reason


def test_a_proof_leaves_the_garbage_collector_as_it_was(tmp_path):
    step, usual = step_of("assume f convex", r"D \geq 0", tmp_path), gc.get_threshold()
    assert attempt_proof(step.relation, step.assumptions).uses
    assert gc.get_threshold() == usual
