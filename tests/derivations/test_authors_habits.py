"""Habits of notation that real lecture notes and papers have."""

import pytest
from verdicts import cases, result, verdict

import verifiedml as vml

DECLARATIONS = r"""
% vml: size n, d
% vml: let a, b, c \in \mathbb{R}
% vml: let x, y, \theta \in \mathbb{R}^d
% vml: let s \in \mathbb{R}_{>0}^d
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let p_i \in \mathbb{R}_{>0} for i = 1..n
% vml: function f: \mathbb{R}^d \to \mathbb{R}
"""
DIRECTIVES = {
    "COUNTS": r"let k_i \in 0..\infty for i = 1..n",
    "IN_THETA": r"define \nabla = \nabla_\theta",
    "SEGMENT": r"define x_c = x + c (y - x)",
}
PROVED = r"""
assume f convex ;; f(y) \geq f(x) + \boldsymbol{\nabla} f(x)^\top (y - x)
\frac{\bm\partial}{\bm\partial a} a^2 = 2 a
\operatornamewithlimits{argmin}_{u \in \mathbb{R}} (u - a)^2 = a
\log \Pi_{i=1}^n p_i = \Sigma^n_{i=1} \log p_i
let \Sigma_i \in \mathbb{R} for i = 1..n ;; \sum_i \Sigma_i^2 \geq 0
(x ./ s) .* s = x
1 \oslash s \odot x = x \oslash s
x ./ 2 = \frac12 x
\begin{aligned} 2 a &= {} a \\ &\quad {} + a \end{aligned}
\begin{aligned} b &\geq 0, \\ \text{where} \quad b &:= a^2. \end{aligned}
\mathbb{1}\{(a, b) = (c, 1)\} = \mathbb{1}\{a = c\} \mathbb{1}\{b = 1\}
let a_j^i \in \mathbb{R}_{>0} for i = 1..n, j = 1..d ;; \sum_{i,j} a_j^i + a^2 > 0
COUNTS ;; \log \prod_i \frac{p_i^{k_i}}{k_i!} = \sum_i (k_i \log p_i - \log(k_i!))
let k_i \in 1..d for i = 1..n ;; \sum_i k_i \leq n d
IN_THETA ;; \nabla \log(1 + e^{\theta^\top x}) = \frac{x}{1 + e^{-\theta^\top x}}
SEGMENT ;; \int_0^1 x_c \, dc = \frac{x + y}{2}
SEGMENT ;; x_c + \int_0^1 (x_c - x_c) \, dc = x + c (y - x)
\mathbb{1}_{[a, b]}(c + 1) = \mathbb{1}[a \leq c + 1] \mathbb{1}[c + 1 \leq b]
\mathbf{1}_{(0, 1)}(1) = 0
let z \in \{0, 1\} ;; let q \in (0, 1) ;; q^z (1 - q)^{1 - z} = z q + (1 - z)(1 - q)
let z \in \{-1, 1\} ;; 2 e^{-a z} = (1 + z) e^{-a} + (1 - z) e^a
let x^*, x^{**} \in \mathbb{R} ;; x^\* + x^{*2} + x^{**} = x^{**} + (x^*)^2 + x^*
\triangledown_x \|x\|^2 = 2 x
IN_THETA ;; \nabla f(x) = \nabla_x f(x)
IN_THETA ;; define h_\theta(u) = \theta^\top u ;; \nabla h_\theta(x) = x
IN_THETA ;; density q_\theta(z) ;; \nabla q_\theta(z) = q_\theta(z) \nabla \log q_\theta(z)
"""
REFUTED = r"""
f(y) \geq f(x) + \boldsymbol{\nabla} f(x)^\top (y - x)
\Pi_{i=1}^n p_i = \Sigma_{i=1}^n p_i
x ./ s = s .* x
(x ./ y) .* y = x
\begin{aligned} 2 a &= {} a \\ &\quad {} - a \end{aligned}
\begin{aligned} b &\geq 1 \\ \text{where} \quad b &= a^2 \end{aligned}
\mathbb{1}\{(a, b) = (c, 1)\} = \mathbb{1}\{a = c\}
COUNTS ;; \sum_i k_i! \leq n
COUNTS ;; \sum_i k_i > 0
let x^*, x^{**} \in \mathbb{R} ;; x^{**} = x^*
SEGMENT ;; \int_0^1 x_c \, dc = x_c
\mathbb{1}_{[0, 1]}(1) = 0
let z \in \{0, 1\} ;; let q \in (0, 1) ;; q^z (1 - q)^{1 - z} = (1 - z) q + z (1 - q)
let z \in [-1, 1] ;; 2 e^{-a z} = (1 + z) e^{-a} + (1 - z) e^a
IN_THETA ;; \nabla (\theta^\top x) = \theta
IN_THETA ;; define h_\theta(u) = \theta^\top u ;; \nabla h_\theta(x) = \theta
"""
UNSUPPORTED = r"""
\hat{\nabla} f(x) = \nabla f(x)
A x ./ s = A (x ./ s)
x ./ 2 s = x
\mathbb{1}\{(a, b) \neq (c, 1)\} \leq 1
\mathbb{1}\{(a, b) = (c, 1, 2)\} \leq 1
a! \geq 1
define g(u) = c u ;; define x_c = g(x) + c y ;; \int_0^1 x_c \, dc = c x + y / 2
define u = c x ;; \int_0^1 u \, dc = x / 2
"""


@pytest.mark.parametrize(("line", "expected"), cases(PROVED, REFUTED, UNSUPPORTED))
def test_verdict(line, expected, tmp_path):
    line = " ;; ".join(DIRECTIVES.get(part, part) for part in line.split(" ;; "))
    assert verdict(tmp_path, DECLARATIONS, line) == expected


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (r"x \otimes y = x y^\top", r"write an outer product as x y^\top"),
        (r"\nabla \|x\|^2 = 2 x", r"define \nabla = \nabla_w"),
    ],
)
def test_advice(step, advice, tmp_path):
    assert advice in result(tmp_path, DECLARATIONS, step).message


def test_a_calculation_after_where_is_checked(tmp_path):
    path = tmp_path / "steps.tex"
    rows = r"b &\geq 0 \\ \text{where } b &= a a = a^2"
    path.write_text(DECLARATIONS + rf"\begin{{align}} {rows} \end{{align}}")
    assert vml.check(path).results[-1].verdict == "proved"
