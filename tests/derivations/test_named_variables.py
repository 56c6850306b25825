"""Derivatives through defined names and assumed equations, and their layouts."""

import pytest
from verdicts import cases, result, verdict

SYMBOLS = r"""
\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
% vml: size d, m
% vml: let x, u \in \mathbb{R}^d
% vml: let b \in \mathbb{R}^m
% vml: let W \in \mathbb{R}^{m \times d}
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let c, t \in \mathbb{R}
% vml: let s \in \mathbb{R}_{>0}
% vml: let j, l \in 1..m
% vml: let k \in 1..d
% vml: function \phi: \mathbb{R} \to \mathbb{R}
% vml: function f: \mathbb{R}^m \to \mathbb{R}
% vml: function g: \mathbb{R}^d \to \mathbb{R}^d
"""
LET = "% vml: let z, h \\in \\mathbb{R}^m\n% vml: let J \\in \\mathbb{R}\n"
EQUATIONS = "z = W x + b", r"h = \phi(z)", "J = f(h)"
ENTRIES = r"z_i = \sum_r W_{ir} x_r + b_i for i = 1..m", r"h_i = \phi(z_i) for i = 1..m", "J = f(h)"
NETWORKS = {
    "defined": "".join(f"% vml: define {each}\n" for each in EQUATIONS),
    "assumed": LET + "".join(f"% vml: assume {each}\n" for each in EQUATIONS),
    "from the top": LET + "".join(f"% vml: assume {each}\n" for each in reversed(EQUATIONS)),
    "by entries": LET + "".join(f"% vml: assume {each}\n" for each in ENTRIES),
}
CHAIN_RULE = cases(
    r"""
\pd{J}{z} = \pd{J}{h} \odot \phi'(z)
\nabla_W J = (\nabla_z J) x^\top
\pd{J}{W_{jk}} = \pd{J}{h_j} \phi'(z_j) x_k
\pd{J}{x_k} = \sum_i \pd{J}{z_i} \pd{z_i}{x_k}
\frac{\partial^2 h_j}{\partial z_j \partial z_l} = \delta_{jl} \phi''(z_j)
layout numerator ;; \pd{J}{x} = \pd{J}{h} \pd{h}{z} W
layout denominator ;; \pd{J}{x} = \pd{z}{x} \pd{h}{z} \pd{J}{h}
""",
    r"""
\pd{J}{z} = \pd{J}{h}
\pd{J}{W} = 0
\pd{J}{W_{jk}} = \pd{J}{h_j} \phi'(z_l) x_k
""",
    r"""
\pd{J}{W} = x \left( \pd{J}{z} \right)^\top
\pd{z}{h} = 0
""",
)
OTHERS = cases(
    r"""
define a_i = t b_i for i = 1..m ;; \pd{}{a_j} \sum_i a_i^2 = 2 a_j
define a_i = t b_i for i = 1..m ;; \pd{a_l}{a_j} = \delta_{jl}
define v = c t ;; \frac{\partial^2 v^2}{\partial t \partial v} = 2 c
\pd{}{s^2} \left( \log s + \frac{c}{s^2} \right) = \frac{1}{2 s^2} - \frac{c}{s^4}
\pd{s^3}{\log s} = 3 s^3
define L(x, c) = c \|x\|^2 ;; \pd{L}{x} = 2 c x
\pd{f}{b_j}(W x) = [\nabla f(W x)]_j
\frac{d \phi}{d t}(2 c) = \phi'(2 c)
\pd{g_k(x)}{x_1} = [J_g(x)]_{k1}
\mathbf{H}_f(b) = \nabla^2 f(b)
layout denominator ;; D g(x) = \nabla g(x)^\top
x \circ (1 - u) = x - u \odot x
\sum_i \partial_i f(b)^2 = \|\nabla f(b)\|^2
\pd{}{w_{jk}} (b^\top W x) = b_j x_k
define r_x(y) = \|x - y\|^2 ;; \nabla_x r_u(2 u)^\top u = -2 \|u\|^2
function r_c: \mathbb{R}^d \to \mathbb{R} ;; \nabla r_c(x) = \nabla_x r_c(x)
\pd{A x}{x} = A
\pd{A x}{x^\top} = A
\pd{x^\top A}{x} = A
\frac{\partial^2 x^\top A u}{\partial x \partial u^\top} = A
\pd{x^\top A u}{A^\top} = u x^\top
layout denominator ;; \pd{A x}{x} = A^\top
layout denominator ;; \nabla_x (u^\top g(x)) = \nabla g(x) u
layout numerator ;; \pd{u^\top x}{x} = u^\top
layout numerator ;; \nabla_x (u^\top x) = u
""",
    r"""
define a_i = t b_i for i = 1..m ;; \pd{a_l}{a_j} = 1
\pd{s^2}{s^2} = 2 s
J_g(x) = J_g(x)^\top
\pd{f}{b_j}(W x) = [\nabla f(b)]_j
\pd{A x}{x} = 2 A^\top
\pd{A x}{x^\top} = A^\top
\nabla_A (x^\top A u) = u x^\top
layout mixed ;; \pd{A x}{x} = A^\top
layout denominator ;; \pd{A x}{x} = A
""",
    r"""
define L(c) = c^2 ;; \pd{L}{t} = 0
define L(c) = c^2 ;; \pd{L}{c} (t + 1) = 2 (t + 1)
\frac{d \phi}{d t}(2 t) = 2 \phi'(2 t)
A \circ A = A A
define v = t^2 ;; define E = v t ;; \frac{dE}{dt} = \pd{E}{t} + \pd{E}{v} \frac{dv}{dt}
define v = c t ;; define E = v t ;; \frac{dE}{dt} = \pd{E}{t} + \pd{E}{v} \frac{dv}{dt}
define v = c t ;; define E = v t ;; \frac{dE}{dt} - \pd{E}{t} = c \cdot \pd{E}{v}
assume s = t^2 ;; assume c = s t ;; 3 t^2 = \pd{c}{t} + 2 t \pd{c}{s}
define v = s^2 ;; \frac{d}{dv} (v + s) = 1
define v = c t ;; assume s = v^2 ;; \pd{(s + v)}{v} = 1
assume c = s + t ;; assume s = t^2 ;; \pd{c}{t} = 1
assume c = t^2 ;; assume s = c^3 ;; \frac{\partial^2 s}{\partial t \partial c} = 0
assume c = t s ;; assume s = c^2 ;; \pd{c}{t} = s
""",
)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(("step", "expected"), CHAIN_RULE)
def test_the_chain_rule_goes_through_names(tmp_path, network, step, expected):
    if step == r"\pd{z}{h} = 0" and network != "defined":
        step = r"\pd{(h^\top z)}{z} = h"
    assert verdict(tmp_path, SYMBOLS + NETWORKS[network], step) == expected


@pytest.mark.parametrize(("step", "expected"), OTHERS)
def test_each_step_has_its_verdict(tmp_path, step, expected):
    assert verdict(tmp_path, SYMBOLS, step) == expected


@pytest.mark.parametrize(
    ("step", "layout"),
    [
        (r"\pd{A x}{x} = A^\top", "denominator"),
        (r"\pd{W x}{x} = W^\top", "denominator"),
        (r"\pd{u^\top x}{x} = u^\top", "numerator"),
        (r"\pd{x^\top A u}{A} = u x^\top", "numerator"),
    ],
)
def test_a_step_in_another_layout_is_neither_proved_nor_refuted(tmp_path, step, layout):
    found = result(tmp_path, SYMBOLS, step)
    assert found.verdict == "unsupported"
    assert f"vml: layout {layout}" in found.message


def test_layers_that_feed_each_other_are_not_taken_as_independent(tmp_path):
    layers = (
        r"let a_i, z_i \in \mathbb{R} for i = 0..m ;; assume z_i = c a_{i-1} for i = 1..m ;; "
        r"assume a_i = \phi(z_i) for i = 0..m ;; \pd{z_j}{z_{j-1}} = c \phi'(z_{j-1})"
    )
    assert verdict(tmp_path, SYMBOLS, layers) == "unsupported"


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (r"define L(x) = \|z\|^2 ;; \nabla L(u) = 0", "may move with the parameter"),
        (r"define L(x) = \|z\|^2 ;; L(u) = L(x)", "may move with the parameter"),
        (r"\left. \pd{\|z\|^2}{x} \right|_{z = 0} = 0", "set that variable instead"),
    ],
)
def test_an_assumed_equation_is_not_silently_passed_over(tmp_path, step, reason):
    found = result(tmp_path, SYMBOLS + LET, f"assume z = W x ;; {step}")
    assert found.verdict == "unsupported"
    assert reason in found.message
