"""Unknown functions with vector and matrix values, families of them, and subscript parameters."""

import pytest
from verdicts import verdict

DECLARATIONS = r"""
% vml: size n, d, m
% vml: let x, y, \theta, \theta' \in \mathbb{R}^d
% vml: let a, b \in \mathbb{R}
% vml: let A \in \mathbb{R}^{m \times d}
% vml: let k \in 1..n
% vml: let j, l \in 1..d
% vml: let p, q \in 1..m
% vml: function g: \mathbb{R}^d \to \mathbb{R}^m
% vml: function F: \mathbb{R}^{m \times d} \to \mathbb{R}
% vml: function M: \mathbb{R} \to \mathbb{R}^{d \times d}
% vml: function f_i: \mathbb{R}^d \to \mathbb{R} for i = 1..n
% vml: function h_\theta: \mathbb{R}^d \to \mathbb{R}
% vml: define r_\theta(x) = \theta^\top x
% vml: define s_{a,b}(t) = a t - b
"""
SECOND = r"\frac{\partial^2 F(A)}{\partial A_{pj} \partial A_{ql}}"


@pytest.mark.parametrize(
    "step",
    [
        r"\|g(x) - g(y)\|^2 = \|g(x)\|^2 - 2 g(x)^\top g(y) + \|g(y)\|^2",
        r"\nabla_x \|g(x)\|^2 = 2 \left( \frac{\partial g(x)}{\partial x} \right)^\top g(x)",
        r"\frac{d}{da} F(aA) = \langle \nabla F(aA), A \rangle",
        SECOND + r" = \frac{\partial^2 F(A)}{\partial A_{ql} \partial A_{pj}}",
        r"\frac{d}{da} (M(a) M(a)) = M'(a) M(a) + M(a) M'(a)",
        r"\nabla_x \sum_i f_i(x) = \sum_{i=1}^n \nabla f_i(x)",
        r"\nabla_\theta (h_\theta(x)^2) = 2 h_\theta(x) \nabla_\theta h_\theta(x)",
        r"r_{\theta + \theta'}(\theta) = r_\theta(\theta) + \theta^\top \theta'",
        r"s_{b,a}(2) = 2b - a",
    ],
)
def test_true_steps_are_proved(tmp_path, step):
    assert verdict(tmp_path, DECLARATIONS, step) == "proved"


@pytest.mark.parametrize(
    "step",
    [
        r"g(x)_p = g(x)_q",
        r"M(a) = M(a)^\top",
        SECOND + r" = \frac{\partial^2 F(A)}{\partial A_{pl} \partial A_{qj}}",
        r"\frac{d}{da} (M(a) M(a)) = 2 M'(a) M(a)",
        r"f_k(x) = f_1(x)",
        r"f_{k+1}(x) = f_{k+1}(x)",
        r"h_\theta(x) = h_{\theta'}(x)",
        r"\nabla_\theta h_\theta(x) = 0",
        r"s_{b,a}(2) = 2a - b",
    ],
)
def test_false_steps_are_refuted(tmp_path, step):
    assert verdict(tmp_path, DECLARATIONS, step) == "refuted"


@pytest.mark.parametrize(
    "step",
    [
        r"\nabla h_\theta(x) = 0",
        r"\nabla_\theta h_\theta(\theta) = 0",
        r"h_a(x) = 0",
        r"s_{1,2}(0) = -2",
    ],
)
def test_doubtful_calls_are_refused(tmp_path, step):
    assert verdict(tmp_path, DECLARATIONS, step) == "unsupported"
