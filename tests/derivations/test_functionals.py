"""Definitions that take a function as an argument."""

import pytest
from verdicts import cases, verdict

DECLARATIONS = r"""
% vml: size n
% vml: let a \in \mathbb{R}
% vml: let x_i, y_i \in \mathbb{R} for i = 1..n
% vml: random X, Y \in \mathbb{R}
% vml: function h, g: \mathbb{R} \to \mathbb{R}
% vml: set F: \mathbb{R} \to \mathbb{R}
% vml: define R(h) = \mathbb{E}[(h(X) - Y)^2]
% vml: define \hat{R}(h) = \frac1n \sum_i (h(x_i) - y_i)^2
% vml: define D(h, g, t) = h(t) - g(t)
"""
PROVED = r"""
R(g) = \mathbb{E}[g(X)^2] - 2 \mathbb{E}[g(X) Y] + \mathbb{E}[Y^2]
define k(t) = a t ;; \hat{R}(k) = \frac1n \sum_i (a x_i - y_i)^2
function u: \mathbb{R} \to \mathbb{R} ;; define k(t) = u(t) + 1 ;; D(k, u, a) = 1
D(g, h, a) = g(a) - h(a)
define G(h) = R(h) - \hat{R}(h) ;; G(g) + \hat{R}(g) = R(g)
let f \in F ;; \hat{R}(f) \geq \inf_{k \in F} \hat{R}(k)
define S(h) = h^2 ;; S(a) = a^2
"""
REFUTED = r"""
R(g) = R(h)
D(g, h, a) = h(a) - g(a)
define G(h) = R(h) - \hat{R}(h) ;; G(g) = G(h)
let f \in F ;; \hat{R}(f) \leq \inf_{k \in F} \hat{R}(k)
let f, k \in F ;; \hat{R}(f) = \hat{R}(k)
\sup_{h \in F} \hat{R}(h) = \hat{R}(h)
"""
UNSUPPORTED = r"""
R(a) \geq 0
R(h + g) \geq 0
R(h') \geq 0
R(h, g) \geq 0
\nabla R(h) = 0
define S(h) = h(a + 1) ;; \frac{\partial S}{\partial a}(a) = a + 1
"""


@pytest.mark.parametrize(("line", "expected"), cases(PROVED, REFUTED, UNSUPPORTED))
def test_verdict(line, expected, tmp_path):
    assert verdict(tmp_path, DECLARATIONS, line) == expected
