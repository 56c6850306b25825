"""For each construct of the core, the shortest steps that it must prove and must not."""

from dataclasses import replace

import pytest
from random_steps import lines, read

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.differentiation import Differentiation
from verifiedml.derivations.core.expressions import Apply, PiLiteral
from verifiedml.derivations.core.lowering import Lowering
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.tactics.relevance import definitions_first
from verifiedml.derivations.tactics.search import Search
from verifiedml.derivations.terms import SCALAR, Unary

TRUE = r"""
% Entries
(A x)_r = \sum_{j=1}^d A_{rj} x_j
(A^\top)_{rs} = A_{sr}
A_{r,:} x = (A x)_r
M u = u_1 M e_1 + u_2 M e_2
I x = x
\operatorname{tr}(A) = \sum_{j=1}^d A_{jj}
\operatorname{diag}(x) y = x \odot y
\|u\|^2 = u_1^2 + u_2^2
\|u\|_1 = |u_1| + |u_2|
\|x\|_\infty \geq |x_r|
\|x\|^4 = (x^\top x)^2
\|x\|^3 = \|x\| x^\top x
\frac{x}{2} + \frac{x}{2} - x = 0
-a + a = 0
\max(a, b) \geq a
\min(a, b) \leq b
\max(a, b) + \min(a, b) = a + b
\max(1, 3) = 3
assume x^\top x > 0; (x^\top x)^{-1} x^\top x = 1

% Ranges and conditions
\sum_{i=1}^n 1 = n
\sum_{i=0}^n 1 = n + 1
\sum_{i=2}^{20} 1 = 19
\sum_{i=1}^8 i = 36
\sum_{i=3}^{10} i = 52
\sum_{i=3}^2 i = 0
\sum_{i=0}^n z_i = \sum_{i=1}^{n+1} z_{i-1}
\sum_{i=1}^n (z_i - z_{i-1}) = z_n - z_0
\sum_{i=k}^n 1 = n - k + 1
\sum_{i \neq k} p_i = \sum_{i=1}^n p_i - p_k
\sum_{i=1}^n \delta_{ik} p_i = p_k
\sum_{i=1}^n \delta_{i-1,k-1} p_i = p_k
\sum_{i=1}^n \sum_{j=1}^n p_i q_j = (\sum_{i=1}^n p_i) (\sum_{i=1}^n q_i)
\sum_{i=1}^n \sum_{j=1}^n e^{p_i q_j} = \sum_{j=1}^n \sum_{i=1}^n e^{p_i q_j}
\operatorname{tr}(A B) = \operatorname{tr}(B A)
x^\top (A y) = (x^\top A) y
\mathbb{1}[k < l] + \mathbb{1}[k \geq l] = 1
\mathbb{1}[k > l] + \mathbb{1}[k \leq l] = 1
\mathbb{1}[k < l] = \mathbb{1}[l > k]
\mathbb{1}[k \leq k] = 1
\mathbb{1}[k < k] = 0
\mathbb{1}[k \neq k] = 0
\delta_{kl}^2 = \delta_{kl}
\delta_{k,k+1} = 0
k \leq n
n \geq 1
(n - 1) (n - 2) \geq 0
assume n \geq 2; p_2 = p_2
assume n > 1; p_2 = p_2
assume n \geq 3; assume n \geq 2; p_3 = p_3
\max_{i=1}^n p_i \geq p_k
\min_{i=1}^n p_i \leq p_k
assume p_i \leq a for i = 1..n; \max_{i=1}^n p_i \leq a
assume n \geq 2; assume p_i \leq a for i = 1..n, i \neq k; \max_{i \neq k} p_i \leq a
assume p_i > 0 for i = 1..n; \log \prod_{i=1}^n p_i = \sum_{i=1}^n \log p_i

% Powers, roots and logarithms
a^0 = 1
a^{40} \geq 0
e^{41 a} = (e^a)^{41}
|a|^2 = a^2
|a|^3 = a^2 |a|
|a| |a| |a| |a| = a^4
|-3| = 3
|a b| = |a| |b|
|a - b| = |b - a|
\sqrt{0} = 0
\sqrt{1} = 1
\sqrt{4} = 2
\sqrt{2} \sqrt{2} = 2
\sqrt{a^2} = |a|
\sqrt{a^2 + 2 a b + b^2} = |a + b|
assume a \geq 0; \sqrt{a} \sqrt{a} = a
assume a \geq 0; \sqrt{a} \sqrt[3]{a} = a^{5/6}
assume a > 0; a^{-1/2} \sqrt{a} = 1
assume a < 0; \sqrt{a^2} = -a
assume a \neq 0; \frac{a}{a} = 1
assume a \neq 0; a^{-\top} a = 1
assume a \neq 0; (2 a)^{-2} = \frac{1}{4 a^2}
assume a \neq 0; \frac{1}{|a|} \frac{1}{|a|} \frac{1}{|a|} = \frac{|a|}{a^4}
assume a < b; \frac{1}{a - b} = -\frac{1}{b - a}
assume a < b; (a - b)^{-2} = (b - a)^{-2}
assume a < b; \frac{1}{(a - b)^2} > 0
assume a \neq b; \frac{a^2 - b^2}{a - b} = a + b
\frac{1}{1 + e^{-a}} = \frac{e^a}{1 + e^a}
\exp(\frac{a^3 + a}{a^2 + 1}) = e^a
e^{a + b} = e^a e^b
\log 1 = 0
\log e^a = a
assume a > 0; e^{2 \log a} = a^2
assume a > 0; a^b = e^{b \log a}
assume a > 0; assume b > 0; \log(a b^2) = \log a + 2 \log b
assume a < 0; \log(a^2) = 2 \log(-a)
assume a b > 0; \log(a b) = \log |a| + \log |b|
\log(1 + e^a) = a + \log(1 + e^{-a})
\sum_{i=1}^n \frac{e^{p_i}}{\sum_{j=1}^n e^{p_j}} = 1

% Derivatives
\frac{d}{dt} a = 0
\frac{d}{dt} (t^3 + a t) = 3 t^2 + a
\frac{d}{dt} t^0 = 0
\frac{d}{dt} |t|^2 = 2 t
\frac{d}{dt} e^{2 t} = 2 e^{2 t}
assume t > 0; \frac{d}{dt} \log t = \frac{1}{t}
assume t > 0; \frac{d}{dt} \sqrt{t} = \frac{1}{2 \sqrt{t}}
assume t > 0; \frac{d}{dt} \frac{d}{dt} \log t = -t^{-2}
assume t < 0; \frac{d}{dt} |t| = -1
\nabla_x \|x\|^2 = 2 x
assume x \neq 0; \nabla_x \|x\| = \frac{x}{\|x\|}
\nabla_x (A x) = A
\nabla_A (x^\top A y) = x y^\top
\nabla_x^2 (x^\top A x) = A + A^\top
\frac{\partial}{\partial x_r} (x^\top y) = y_r
\frac{\partial}{\partial A_{rs}} (x^\top A y) = x_r y_s
\frac{\partial}{\partial p_k} \sum_{i=1}^n p_i^2 = 2 p_k
\frac{d}{dt} (t x)_r = x_r
\frac{d}{dt} (t \max_{i=1}^n p_i) = \max_{i=1}^n p_i
\frac{d}{dt} g(2 t) = 2 g'(2 t)
\frac{d}{dt} f(x + t y) = y^\top \nabla f(x + t y)
\frac{\partial}{\partial a} \frac{\partial}{\partial b} h(a, b) = \frac{\partial}{\partial b}
    \frac{\partial}{\partial a} h(a, b)
(\nabla^2 f(x))_{rs} = (\nabla^2 f(x))_{sr}
assume A invertible; \nabla_A (x^\top A^{-1} y) = -A^{-\top} x y^\top A^{-\top}
\left. \frac{d}{dt} t^2 \right|_{t=a} = 2 a

% Cases
\begin{cases} a & a > 0 \\ -a & \text{otherwise} \end{cases} = |a|
\begin{cases} a & a \geq 0 \\ -a & a < 0 \end{cases} = |a|
\begin{cases} 0 & a = 0 \\ a & a \neq 0 \end{cases} = a
\begin{cases} 1 & a \leq a \\ 2 & \text{otherwise} \end{cases} = 1
\begin{cases} 1 & a < b \\ 2 & a < c \\ 3 & \text{otherwise} \end{cases} \leq 3

% Assumptions
assume a < b; b > a
assume a \leq b; b \geq a
assume a = b + 1; e^a = e e^b
assume a = a b; a b^2 = a
assume x = 2 y; f(x) = f(2 y)
assume p_i = q_i for i = 1..n; g(p_k) = g(q_k)
assume z_{i-1} = q_i for i = 1..n; g(z_{k-1}) = g(q_k)
assume p_k = a; g(p_k) = g(a)
assume \log a > 1; assume a > 0; a > 1
assume p_i > 0 for i = 1..n, i \neq k; (1 - \delta_{kl}) p_l + \delta_{kl} > 0
assume p_i \neq 0 for i = 1..n, i \neq k; (1 - \delta_{kl}) p_l + \delta_{kl} \neq 0
assume k \neq l; assume p_i = 0 for i = 1..n, i \neq k; p_l = 0
assume x \neq 0; x^\top x > 0
assume u_1 > 0; u \neq 0
assume a > 0; a \neq 0

% Matrices
assume A = A^\top; A_{rs} = A_{sr}
assume A \succeq 0; g(A_{rs}) = g(A_{sr})
assume A \succ 0; g(A_{rs}) = g(A_{sr})
assume A - B \succeq 0; A_{rs} - B_{rs} = A_{sr} - B_{sr}
assume A \succeq 0; x^\top A x \geq 0
assume A \succ 0; assume x \neq 0; x^\top A x > 0
assume A invertible; A A^{-1} = I
assume A invertible; A^{-1} A = I
assume A invertible; (A^\top)^{-1} = (A^{-1})^\top
assume A \succ 0; A^{-1} = A^{-\top}
assume A \succ 0; A^{-1} \succ 0
(I + I_d)^{-1} \succ 0
A^\top A \succeq 0
I + A^\top A \succ 0

% Constants and inequalities
2.718281828459045 < e
e < 2.718281828459046
\pi^2 > 9.8696
\log 2 < 0.693148
e^{-30} < 10^{-13}
e^{\pi} > 23.14
\sqrt{1 + e} < 1.9283
e^a \geq 1 + a
assume a \neq 0; e^a > 1 + a
assume a > 0; e^a > 1
assume a > 1; \log a > 0
|a| \geq a
a^2 + b^2 \geq 2 a b
(x^\top y)^2 \leq \|x\|^2 \|y\|^2
\log(e^a - a) = \log(e^a - a)
2 I_d \succeq I_d
assume A \succeq 0; (I + A)^{-1} \succ 0
assume A_{ij} > 0 for i = 1..d, j = 1..d; A_{rs} > 0
"""

# Both sides have the same normal form, so no rule is needed.
IDENTICAL = r"""
\sum_{i=2}^{n+1} z_{i-1} = \sum_{i=1}^n z_i
\sum_{i=k}^n \delta_{in} p_i = p_n
\begin{cases} 1 & a > b \\ 0 & \text{otherwise} \end{cases} = \begin{cases} 1 & b < a \\ 0 &
    \text{otherwise} \end{cases}
assume a < 0; |a| = -a
assume a + b > 0; |a + b| = a + b
assume a < b; \frac{1}{a - b} = -\frac{1}{b - a}
assume a \neq b; \exp(\frac{b - a}{a - b}) = e^{-1}
assume a \neq b; \exp(\frac{a - b}{b - a}) = e^{-1}
\exp(\frac{a^3 + a}{a^2 + 1}) = e^a
assume a = b + 1; a = b + 1
assume p_i = q_i + a for i = 1..n; assume q_j = z_j for j = 1..n; q_k = z_k
assume p_i = q_i + a for i = 1..n; p_k = q_k + a
assume z_i = z_{i-1} for i = 1..n; z_k = z_{k-1}
assume b = 2 c; assume a = b; a = 2 c
assume a = \sqrt{b}; assume b \geq 0; a^2 = b
"""

FALSE = r"""
\max(a, b) = a
\min_{i=1}^n p_i \geq p_k
\sum_{i=3}^{10} i = 45
\mathbb{1}[k < l] + \mathbb{1}[k > l] = 1
assume n \geq 1; p_2 = p_2
assume n + 1 \geq 2; p_2 = p_2
assume n \geq 2 for i = 2..n; p_2 = p_2
assume n \geq 1.5; p_3 = p_3
assume a \geq 0; \log a = \log a
assume a \geq 0; \frac{a}{a} = 1
assume a \geq 0; a > 0
assume a \leq 0; a < 0
0^{-1} = 0
\frac{d}{dt} \log t = \frac{d}{dt} \log t
\frac{\partial}{\partial x_2} (x^\top y) = \frac{\partial}{\partial x_2} (x^\top y)
(A x)_2 = (A x)_2
\frac{d}{dt} \max_{i=1}^n (t p_i) = 0
\begin{cases} 1 & a > 0 \end{cases} = \begin{cases} 1 & a > 0 \end{cases}
\begin{cases} 0 & a > 0 \end{cases} = 0
x \neq y
x x^\top \neq 0
assume u \neq 0; u_1 \neq 0
assume A \neq A^\top; A = A^\top
assume A = B; A = A^\top
assume A \geq A^\top - B; A = A^\top
assume A \succeq 0; A \succ 0
assume A \succeq 0; assume x \neq 0; x^\top A x > 0
assume A invertible; A^{-1} \succeq 0
assume A invertible; x^\top A^{-1} x \geq 0
assume a \geq b; g(a) = g(b)
assume p_i \geq 0 for i = 1..n, i \neq k; p_k \geq 0
assume p_i = 0 for i = 1..n, i \neq k; p_k = 0
assume p_i \neq 0 for i = 1..n, i \neq k; p_k \neq 0
assume p_i > 0 for i = 1..n, i \neq k; p_k > 0
assume p_i \geq 0 for i = 1..n, i \neq k; a > 0
e^a > 1
e < 2.718281828459045
-I_d \succeq 2 I_d
f(x) = f(x_1 e_1)
assume a \geq b; assume c = a; g(c) = g(b)
assume p_i > 0 for i = 1..n, i \neq k; (1 - \delta_{kl}) p_l > 0
assume p_i \neq 0 for i = 1..n, i \neq k; (1 - \delta_{kl}) p_l \neq 0
assume a \geq 0; \sqrt{a} > 0
assume a \geq 0; a^{-1/2} = a^{-1/2}
(A^\top A)^{-1} = (A^\top A)^{-1}
"""

# Beyond the refuter. For the first take any A = B that is not symmetric, and for the second n = 1.
ALSO_FALSE = r"""
assume A \succeq B; A = A^\top
assume A \succ 0 for i = 1..n, i \neq k; A = A^\top
"""


def attempt(line):
    step = read(line)
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions)


@pytest.mark.parametrize("line", lines(TRUE))
def test_a_true_step_is_proved(line):
    assert attempt(line).uses is not None


@pytest.mark.parametrize("line", lines(FALSE + ALSO_FALSE))
def test_a_false_step_is_not_proved(line):
    assert attempt(line).uses is None


def test_the_refuter_agrees_with_both_tables():
    assert not [
        line for line in lines(TRUE + IDENTICAL) if Refuter().spot_check(read(line)).counterexample
    ]
    assert not [line for line in lines(FALSE) if not Refuter().search(read(line)).counterexample]


@pytest.mark.parametrize(
    ("assumption", "step"),
    [
        ("a > 0", r"|a| = a"),
        ("a = b", "g(a) = g(b)"),
        (r"n \geq 2", "p_2 = p_2"),
        (r"A = A^\top", "g(A_{rs}) = g(A_{sr})"),
        ("A invertible", "A^{-1} = A^{-1}"),
    ],
)
def test_a_proof_names_the_assumption_that_it_needs(assumption, step):
    line = f"assume {assumption}; {step}"
    assert read(line).assumptions[-1].text in attempt(line).uses


def proof_of(step):
    proof = Proof(step.relation, Search, rewrite=True)
    proof.assume(definitions_first(step.assumptions))
    return proof


@pytest.mark.parametrize("line", lines(IDENTICAL))
def test_an_identity_ends_in_the_normal_form(line):
    step = read(line)
    proof = proof_of(step)
    assert proof.entry(step.relation.left) == proof.entry(step.relation.right)


@pytest.mark.parametrize("equation", ["a = a b", "a = g(a)", "p_k = q_i for i = 1..n"])
def test_an_equation_that_does_not_fix_its_symbol_is_no_rule(equation):
    assert not proof_of(read(f"assume {equation}; a = a")).lowering.definitions


def test_a_rule_rewrites_what_was_assumed_before_it():
    step = read("assume g(a) > 0; assume a = b; g(b) > 0")
    proof = proof_of(step)
    assert proof.entry(step.relation.left) in [fact.polynomial for fact in proof.theory.facts]


def test_each_fact_is_stated_once():
    step = read("assume a > 0; assume A invertible; (A^{-1})_{rs} = (A^{-1})_{sr}")
    proof = proof_of(step)
    proof.entry(step.relation.left), proof.entry(step.relation.right)
    assert [fact.order for fact in proof.theory.facts] == [">", "≠", "=", "="]


@pytest.mark.parametrize(("offset", "is_proved"), [(-1, True), (1, False)])
def test_a_least_size_allows_for_an_offset(offset, is_proved):
    step = read(r"assume n \geq 2; p_3 = p_3")
    [given] = step.assumptions
    left = replace(given.relation.left, index=replace(given.relation.left.index, offset=offset))
    shifted = replace(given, relation=replace(given.relation, left=left))
    assert (attempt_proof(step.relation, [shifted]).uses is not None) == is_proved


def test_an_unknown_term_or_operator_is_an_error():
    step = read("a = a")
    proof = proof_of(step)
    with pytest.raises(AssertionError, match="unreachable"):
        proof.entry(step.relation)
    with pytest.raises(KeyError, match="unheard of"):
        proof.entry(Unary(SCALAR, "unheard of", step.relation.left))


@pytest.mark.parametrize(
    ("node", "error"), [(("pi",), AssertionError), (Apply("unheard of", PiLiteral()), KeyError)]
)
def test_an_unknown_expression_has_no_value_and_no_derivative(node, error):
    algebra = Algebra()
    with pytest.raises(error):
        Lowering(algebra, None, None)(node)
    with pytest.raises(error):
        Differentiation(algebra, None).of(node)
