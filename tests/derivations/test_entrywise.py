"""Functions of one scalar on each entry of a vector, activations, and softmax."""

import pytest
from verdicts import cases, verdict

DECLARATIONS = r"""
% vml: size n, d, m
% vml: let x, y, z \in \mathbb{R}^d
% vml: let p \in \mathbb{R}_{>0}^d
% vml: let W \in \mathbb{R}^{m \times d}
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let a, t \in \mathbb{R}
% vml: let i, j \in 1..d
% vml: function \phi: \mathbb{R} \to \mathbb{R}
% vml: function f: \mathbb{R} \to \mathbb{R}
% vml: define \sigma(z) = \frac{1}{1 + e^{-z}}
% vml: define s(t) = t \cdot \sigma(t)
% vml: define q(x) = \|x\|^2
% vml: define l(x) = y \cdot \exp(x)
% vml: define S = \mathrm{softmax}(z)
"""
PROVED = r"""
\exp(x + y) = \exp(x) \odot e^y
\log(\exp x) = x
\exp(\log p) = p
\sigma'(z) = \sigma(z) \odot (1 - \sigma(z))
\sigma(-z) = 1 - \text{sigmoid}(z)
s(z) = z \odot \sigma(z)
l(x) = \sum_k y_k e^{x_k}
\tanh'(z) = 1 - \tanh^2(z)
\nabla_x (y^\top \phi(A x)) = A^\top (y \odot \phi'(A x))
\frac{\partial \phi(x)}{\partial x} = \mathrm{diag}(\phi'(x))
\phi(W)^\top = \phi(W^\top)
\phi(A)_{ij} = \phi(A_{ij})
\exp(W) \odot \exp(-W) = W^{\odot 0}
\sqrt{p} \odot \sqrt{p} = p
\mathrm{ReLU}(x) - \operatorname{relu}(-x) = x
\max(0, x) = (x)_+
a \, \mathrm{sign}(a) = |a|
x^\top \operatorname{sgn}(x) = \|x\|_1
\mathbf{1}^\top \mathrm{softmax}(z) = 1
\text{softmax}(z + a \mathbf{1}) = \mathrm{softmax}(z)
\partial_{z_j} S_i = \mathrm{softmax}_i(z) (\delta_{ij} - \mathrm{softmax}(z)_j)
\frac{\partial S}{\partial z} = \mathrm{diag}(S) - S S^\top
\nabla_z \log \sum_k e^{z_k} = \mathrm{softmax}(z)
\frac{d}{dt} \arctan t = \frac{1}{1 + t^2}
|\arctan t| \leq |t|
\cos t \neq 0 \implies \tan' t = 1 + \tan^2 t
t > 0 \implies \mathrm{ReLU}'(t) = 1
"""
REFUTED = r"""
\exp(\log x) = x
\sigma'(z) = \sigma(z) \odot (1 + \sigma(z))
\nabla_x (y^\top \phi(A x)) = A (y \odot \phi'(A x))
\text{softmax}(a z) = \mathrm{softmax}(z)
\mathrm{ReLU}'(t) \geq 0
x_j \neq 0 \implies \frac{\delta_{ij}}{x_j} = \frac{\delta_{ij}}{x_i}
\delta_{ij} x_i y_j = \delta_{ij} x_1 y_i
"""
UNSUPPORTED = r"""
q'(x) = 2x
\exp(A) = e^A
f(A) = f(A)
x + 1 = 1 + x
\sigma(x) \cdot \sigma(y) = 0
"""


@pytest.mark.parametrize(("step", "expected"), cases(PROVED, REFUTED, UNSUPPORTED))
def test_each_step_has_its_verdict(tmp_path, step, expected):
    assert verdict(tmp_path, DECLARATIONS, step) == expected
