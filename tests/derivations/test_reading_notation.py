"""Each formula is read in exactly one way, or refused with a reason."""

import pytest

from verifiedml.derivations.reading import read_text, show
from verifiedml.derivations.steps import Step

DECLARATIONS = r"""
% vml: size n, d, T
% vml: let a, b, c, t \in \mathbb{R}
% vml: let x, v, w, w^*, \hat{w}, w', x_+, \mathbf{x} \in \mathbb{R}^d
% vml: let A, B \in \mathbb{R}^{d \times d}
% vml: let X \in \mathbb{R}^{n \times d}
% vml: let y^k, z^{(k)} \in \mathbb{R}^d for k = 1..n
% vml: let p_i \in \mathbb{R} for i = 1..n
% vml: let w_t \in \mathbb{R}^d for t = 0..T
% vml: let \eta_{k,j} \in \mathbb{R} for k, j = 1..n
% vml: let \rho, \tau_{\max} \in \mathbb{R}
% vml: let \rho^k \in \mathbb{R} for k = 1..n
% vml: let k, l \in 1..n
% vml: function f: \mathbb{R}^d \to \mathbb{R}
% vml: function g: \mathbb{R} \to \mathbb{R}
% vml: define S(s) = s^\top s
% vml: define L = x^\top x
% vml: define q_i = 2 p_i for i = 1..n
"""


def step_of(term: str) -> Step:
    (step,) = read_text(rf"{DECLARATIONS} \[ {term} = 0 \]").steps
    return step


READINGS = [
    (r"a(b + c)", "(a * (b + c))"),
    (r"g(b + c)", "g((b + c))"),
    (r"-a^2 - b - c", "(((-(a ^ 2)) - b) - c)"),
    (r"\frac12 a", "((1 / 2) * a)"),
    (r"{a \over b}", "(a / b)"),
    (r"0.25", "(1/4)"),
    (r"ab/c \cdot t", "(((a * b) / c) * t)"),
    (r"\log a \ln b", "(log(a) * log(b))"),
    (r"\log a^2 + b", "(log((a ^ 2)) + b)"),
    (r"\log_2(a) b", "((log(a) / log(2)) * b)"),
    (r"\cosh a", "((exp(a) + exp((-a))) / 2)"),
    (r"\sqrt[3]{a} e^{-t} \pi", "(((a ^ (1/3)) * exp((-t))) * π)"),
    (r"\max\{a, b\} + (c)_+", "(max(a, b) + max(c, 0))"),
    (r"||a| - |b||", "abs((abs(a) - abs(b)))"),
    (r"|a||b| - 2|c|", "((abs(a) * abs(b)) - (2 * abs(c)))"),
    (r"\big| 2|a| - 1 \big|", "abs(((2 * abs(a)) - 1))"),
    (r"||x||^2", "(norm(x) ^ 2)"),
    (r"\|x\|_1 \lVert x \rVert_\infty \|A\|_F", "((norm1(x) * norm∞(x)) * norm(A))"),
    (r"\|x\|_A", "(((transpose(x) * A) * x) ^ (1/2))"),
    (r"\left< x, v \right>_A", "((transpose(x) * A) * v)"),
    (r"2 x \cdot A v", "(transpose((2 * x)) * (A * v))"),
    (r"A x^T v", "(A * (transpose(x) * v))"),
    (r"(1 - a)^T", "((1 - a) ^ T)"),
    (r"A^{-\top} B^2", "(transpose(inverse(A)) * (B * B))"),
    (r"\operatorname{Tr}(A + aI)", "trace((A + (a * identity(d))))"),
    (r"\mathbf{1}^\top X \mathbf{1}", "((transpose(filled(1, n, 1)) * X) * filled(1, d, 1))"),
    (r"\operatorname{diag}(x \odot v)", "diag((x ⊙ v))"),
    (r"e_k + 1_l", "(entry(identity(n), :, k) + entry(identity(n), :, l))"),
    (r"\delta_{kl} + \mathbb{1}[k < l]", "([k = l] + [k < l])"),
    (r"\mathbb{1}\{a > 0\}", "cases(1 if a > 0; 0 otherwise)"),
    (r"w^{*\top} \widehat w", r"(transpose(w^*) * \hat{w})"),
    (r"w^\prime + x_+ + {\bf x}", r"((w' + x_+) + \mathbf{x})"),
    (r"\tau_{\max}", r"\tau_{\max}"),
    (r"y^2 + y^{k+1}", "(y[2] + y[k+1])"),
    (r"{z^{(k)}}^T z^{(l)}", "(transpose(z[k]) * z[l])"),
    (r"w_0 - w_{T+1}", "(w[0] - w[T+1])"),
    (r"x^2_1 + y^k_1", "((entry(x, 1, 1) ^ 2) + entry(y[k], 1, 1))"),
    (r"A_{12} + (Ax)_1", "(entry(A, 1, 2) + entry((A * x), 1, 1))"),
    (r"X_{k,:}", "entry(X, k, :)"),
    (r"\sum_{i=1}^n p_i a + b", "(sum(i = 1..n: (p[i] * a)) + b)"),
    (r"\sum_{i,j=1}^n p_i", "sum(i = 1..n: sum(j = 1..n: p[i]))"),
    (r"\sum_j x_j", "sum(j = 1..d: entry(x, j, 1))"),
    (r"\sum_{j \neq k} q_j", "sum(j = 1..n, j ≠ k: (2 * p[j]))"),
    (r"\sum_{i<j} \eta_{ij}", r"sum(i = 1..n: sum(j = 1..n, i < j: \eta[i, j]))"),
    (r"\sum_{1 \le i < j \le n} 1", "sum(i = 1..n: sum(j = 1..n, i < j: 1))"),
    (r"\prod_{\substack{j=1 \\ j \ne k}}^n p_j", "product(j = 1..n, j ≠ k: p[j])"),
    (r"p_k \max_{k \neq l} p_k", "(p[k] * max(k#2 = 1..n, k#2 ≠ l: p[k#2]))"),
    (r"\sum_{t \in \{1, \dots, T\}} t", "sum(t = 1..T: t)"),
    (r"S(x) + S(a)", "(((transpose(s) * s) at s = x) + ((transpose(s#2) * s#2) at s#2 = a))"),
    (r"\nabla f(0)", "(derivative(f(u), u) at u = filled(0, d, 1))"),
    (r"g''(a)", "(derivative(derivative(g(u), u), u) at u = a)"),
    (r"\nabla_x x^\top v + v", "(derivative((transpose(x) * v), x) + v)"),
    (r"\nabla_x f(x)^\top v", "(transpose(derivative(f(x), x)) * v)"),
    (r"\nabla_x^2 f(x) v", "(derivative(derivative(f(x), x), x) * v)"),
    (r"\frac{\partial L}{\partial x_1}", "derivative((transpose(x) * x), entry(x, 1, 1))"),
    (r"\frac{\partial^2 g(t)}{\partial t^2}", "derivative(derivative(g(t), t), t)"),
    (r"\frac{d}{dt} g(t) \Big|_{t=0}", "(derivative(g(t), t) at t = 0)"),
    (r"\left. t + a \right|_{t=1}", "((t + a) at t = 1)"),
    (r"t \left. \frac{d}{dt} e^t \right|_{t=0}", "(t * (derivative(exp(t), t) at t = 0))"),
    (r"t + \left. t a \right|_{t=0} t", "(t + (((t * a) at t = 0) * t))"),
    (r"a / \left. t \right|_{t=1}", "(a / (t at t = 1))"),
    (r"\sum_i p_i \left. t \right|_{t=p_i}", "sum(i = 1..n: (p[i] * (t at t = p[i])))"),
    (r"\frac{d}{dt} \left. t a \right|_{a=1}", "derivative(((t * a) at a = 1), t)"),
    (r"\left. t \right|_{t = \left. a \right|_{a=2}}", "(t at t = (a at a = 2))"),
    (
        r"\begin{cases} a & \text{if } a \ge 0, \\ b & \text{otherwise.} \end{cases}",
        "cases(a if a ≥ 0; b otherwise)",
    ),
    (r"\underbrace{a + b}_{\geq 0} + \textcolor{red}{c} \,", "((a + b) + c)"),
    ("‖x‖² − xᵀA⁻¹x₊", r"((norm(x) ^ 2) - ((transpose(x) * inverse(A)) * x_+))"),
]


@pytest.mark.parametrize(("term", "reading"), READINGS)
def test_reading(term, reading):
    step = step_of(term)
    assert step.relation, step.reason
    assert show(step.relation.left) == reading


REFUSALS = [
    (r"a/bc", "a/(bc)"),
    (r"1/2 a", "ambiguous"),
    (r"\log a b", r"write \log(...)"),
    (r"\log a / b", r"write \log(...)"),
    (r"\log(a)^2", "ambiguous"),
    (r"2 \frac{1}{2}", r"\cdot"),
    (r"1\,000", r"\cdot"),
    (r"1,000", "comma"),
    (r"1e-3", "10^"),
    (r"a^23", "braces"),
    (r"|2|a| - 1|", "nested"),
    (r"|a|b|c|", "nested"),
    (r"|x|", "must be a scalar"),
    (r"\|A\|", r"\|A\|_F"),
    (r"{a + b}^2", "(a+b)"),
    (r"a - \underbrace{b + c}_{t}", "(b+c)"),
    (r"\overline{a^2}", "part of a name"),
    (r"A^T", r"write ^\top"),
    (r"(x^\top v)^T", r"write ^\top"),
    (r"\rho^2", "may be a power"),
    (r"a^{(2)}", "declared family"),
    (r"A^{-1}_{12}", "entry is taken first"),
    (r"A^{1/3}", "k or k/2"),
    (r"A x \odot v", "brackets"),
    (r"\sum_{j=1}^d w_j", "both a vector and a family"),
    (r"\sum_{j \neq i} p_j", "stray index i"),
    (r"a / \sum_i p_i \cdot b", "unclear where"),
    (r"\log \sum_i p_i / n", "unclear where"),
    (r"\log \frac{1}{n} \sum_i p_i", "unclear where"),
    (r"\log a \exp(b)", "unclear where"),
    (r"\log 2 \cosh a", "unclear where"),
    (r"\cos \frac{1}{n} \log a", "unclear where"),
    (r"\sum_i a", "range is unknown"),
    (r"\sum_i p_i x_i", "ambiguous"),
    (r"\sum_i p_i + p_i", "stray index i"),
    (r"\max_i p_i \max_j p_j", "unclear where"),
    (r"\max_{i<j} \eta_{ij}", "ordered pairs"),
    (r"q_{n+1}", "outside the range"),
    (r"\nabla_x f(v)", "another point"),
    (r"\nabla_x^2 f(x)^{-1}", "how far"),
    (r"\frac{d}{dt} g(t) g(t)", "how far"),
    (r"t + g(t) \big|_{t=0}", "how far"),
    (r"x + a", "cannot add a vector of size d and a scalar"),
    (r"X A X", "cannot multiply"),
    (r"f(a)", "takes a vector of size d"),
    (r"\operatorname{tr}(I)", "I_d"),
    (r"\gamma", r"`% vml: let \gamma \in \mathbb{R}`"),
    (r"\sum_{i=1}^n r_i", r"`% vml: let r_i \in \mathbb{R} for i = 1..n`"),
    (r"\mathbb{E}[a]", "vml: random"),
    (r"\int a", "differential"),
    (r"\begin{pmatrix} n \\ b \end{pmatrix}", "binomial"),
    (r"a^{10^{10}}", "exponent"),
    (r"((a^{100})^{100})^{100}", "exponent"),
    pytest.param("9" * 5000, "digits", id="long number"),
    pytest.param("(" * 3000 + "a" + ")" * 3000, "nested", id="deep brackets"),
    pytest.param(r"\log " * 3000 + "a", "nested", id="deep functions"),
    (r"\frac{d}{dt} \left. t^2 \right|_{t=1}", "put the derivative inside"),
    (r"\left. t \right|_{t=0} \, ^1", "before raising it"),
    (r"t + t^2 \big|_{t=0}", "how far the bar reaches"),
    pytest.param("a + " * 3000 + "a", "smaller steps", id="long sum"),
    pytest.param("p_{" + "1 + " * 3000 + "1}", "smaller steps", id="long index"),
]


@pytest.mark.parametrize(("term", "advice"), REFUSALS)
def test_refusal(term, advice):
    step = step_of(term)
    assert step.relation is None, show(step.relation)
    assert advice in step.reason


def test_each_use_of_a_definition_binds_a_fresh_index():
    text = DECLARATIONS + "% vml: define P = \\sum_i p_i\n\\[ P = P \\]"
    relation = read_text(text).steps[0].relation
    assert relation.left.binder.variable is not relation.right.binder.variable


def test_a_reversed_matrix_order_swaps_its_sides():
    (step,) = read_text(DECLARATIONS + r"\[ A \preceq I \]").steps
    assert show(step.relation) == "identity(d) ⪰ A"
