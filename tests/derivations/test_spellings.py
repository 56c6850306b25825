"""The names and layouts that authors use beside the usual ones."""

import pytest
from verdicts import cases, verdict

import verifiedml as vml

DECLARATIONS = r"""
% vml: size n, d, L
% vml: let \mathbf{w}, \hat{\mathbf{y}}, \theta, \Delta\theta, u \in \mathbb{R}^d
% vml: let \mathbf{X} \in \mathbb{R}^{n \times d}
% vml: let \vec{x}^{(i)}, \mathbf{z}_i \in \mathbb{R}^d for i = 1..n
% vml: let W^{[l]} \in \mathbb{R}^{d \times d} for l = 1..L
% vml: let c^{(i),l} \in \mathbb{R} for i = 1..n, l = 1..L
% vml: let a, b, t \in \mathbb{R}
% vml: let p, \sigma_x \in \mathbb{R}_{>0}
% vml: let s \in \mathbb{R}_{>0}^d
% vml: function f: \mathbb{R} \to \mathbb{R}
% vml: define MSE(\mathbf{v}) = \frac{1}{d} \sum_j v_j^2
% vml: define g(x | m, r) = (x - m) r
"""
PROVED = r"""
\sum_j w_j \hat{y}_j = \mathbf{w}^\top \hat{\mathbf{y}}
\sum_{i,j} X_{ij}^2 = \|\mathbf{X}\|_F^2
\sum_i \|\vec{x}^{(i)}\|^2 = \sum_{i,j} (x_j^{(i)})^2
\sum_i \|\mathbf{z}_i\|^2 = \sum_{i,j} z_{ij}^2
\sum w_j^2 = \left|\left| \mathbf{w} \right|\right|^2
\sum_l \mathrm{tr}(W^{[l]}) = \sum_l \sum_j W^{[l]}_{jj}
\sum_{i,l} c^{(i),l} = \sum_l \sum_i c^{(i),l}
\|\theta + \Delta \theta\|^2 \leq 2 \|\theta\|^2 + 2 \|\Delta\theta\|^2
d \cdot MSE(u) = \|u\|_{\ell_2}^2
\nabla MSE(u) = \frac{2}{d} u
g(a \mid b, |t|) = (a - b) |t|
\frac{d^3}{dt^3} f(t) + f'(t) \equiv f^{(3)}(t) + \dot{f}(t)
\sigma_x^2 \stackrel{\text{def}}{=} \sigma_x \sigma_x
\vec{I}_d u = u
\text{\bf X} u = \mathbf{X} u
[a > 0] + [a \leq 0] = 1
\|u\|_4^4 = \sum_j u_j^4
\|s\|_p^p = \sum_j s_j^p
\|u\|_0 \leq d
\frac{u}{\sqrt{s + p}} \odot \sqrt{s + p} = u
a^2 = b, \quad \text{where } b = a \cdot a
\sqrt{a^2} = a \text{ where } a > 0
transpose ' ;; (\mathbf{X} u)' (\mathbf{X} u) = u' \mathbf{X}' \mathbf{X} u
"""
REFUTED = r"""
\sum_j w_j = \sum_j \hat{y}_j
\|u\|_3 = \|u\|_2
\|u\|_p \leq \|u\|_1
\|u\|_0 = d
g(a | b, t) = (b - a) t
\ddot{f}(t) = f'(t)
a^3 = b, \quad \text{where } b = a \cdot a
"""
UNSUPPORTED = r"""
\sum_i z_i = \sum_i \mathbf{z}_i
\|w\| = \|\mathbf{w}\|
\sum X_{ij} = 0
\|u\|_* = \|u\|
u' u = \|u\|^2
transpose ' ;; (a t)' = a t
let ab \in \mathbb{R} ;; ab = b a
a^2 = b, \quad \text{where } a + b = 2
\min(a, b) \equiv \max(-a, -b)
"""


@pytest.mark.parametrize(("step", "expected"), cases(PROVED, REFUTED, UNSUPPORTED))
def test_each_step_has_its_verdict(tmp_path, step, expected):
    assert verdict(tmp_path, DECLARATIONS, step) == expected


@pytest.mark.parametrize(
    ("definition", "step"),
    [
        (r"\text{NLL}(\mathbf{v}) = \sum_j v_j^2", r"\text{NLL}(u) = u^\top u"),
        (r"RSS = a^2 + b^2", r"RSS \geq 2ab"),
        (r"ab = t", r"ba = t"),
        (r"\mathrm{Ber}(x | p) \equiv p^x", r"\mathrm{Ber}(2 | \sigma_x) = \sigma_x^2"),
    ],
)
def test_a_given_display_may_bring_in_a_name(tmp_path, definition, step):
    path = tmp_path / "given.tex"
    path.write_text(f"{DECLARATIONS}% vml: given\n$${definition}$$\n$${step}$$")
    assert vml.check(path, require="proved").ok
