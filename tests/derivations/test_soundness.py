"""The prover proves nothing that is false or undefined somewhere."""

import os
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from random_steps import lines, random_steps, read

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter

# As for certificates, the default is 200. A step costs more than a certificate, so fewer are run.
EXAMPLES = max(60, int(os.environ.get("SOUNDNESS_EXAMPLES", "200")) * 3 // 10)

FALSE = r"""
% Bound indices
assume A invertible; \frac{\partial}{\partial A_{ss}} \frac{\partial}{\partial A_{rr}} (A^{-1})_{rr}
    = (A^{-1})_{rr} (A^{-1})_{ss} ((A^{-1})_{rs} + (A^{-1})_{sr})
\nabla^2 f(x) \mathbf{1}_d = d \nabla^2 f(x) e_r
\frac{d}{dt} \frac{d}{dt} f(x + t y) = (\sum_{j=1}^d y_j) \sum_{j=1}^d y_j (\nabla^2 f(x + t
    y))_{jj}
(\nabla_x^2 f(x))_{rs} = (\nabla_x^2 f(x))_{ss}
\operatorname{tr}(\nabla_x^2 f(x)) = \sum_{j=1}^d (\nabla_x^2 f(x))_{rj}
assume A \succ 0; \frac{\partial}{\partial A_{rr}} \frac{\partial}{\partial A_{ss}}
    \operatorname{tr}(A^{-1}) = 0
assume A \succ 0; \frac{\partial}{\partial A_{rr}} \frac{\partial}{\partial A_{rr}} (A^{-1})_{ss} =
    2 (A^{-1})_{sr} (A^{-1})_{rr} (A^{-1})_{rr}
assume t > 0; \frac{d}{dt} \frac{d}{dt} (t I_d)^{-1} = 2 t^{-3} d I_d
assume A \succ 0; \nabla_A \operatorname{tr}(A^{-1}) = -A^{-1}
assume A invertible; \nabla_A (x^\top A^{-1} y) = -A^{-1} x y^\top A^{-1}
\nabla_x f(A x) = A \nabla f(A x)
\nabla_x f(2 x) = \nabla f(2 x)
\frac{d}{dt} g(g(t)) = g'(t) g'(t)
\frac{\partial}{\partial a} h(a, b) = \frac{\partial}{\partial b} h(a, b)
h(a, b) = h(b, a)
define S(w) = \sum_{i=1}^n p_i w; S(S(a)) = \sum_{i=1}^n p_i^2 a
define S(w) = \sum_{i=1}^n p_i w; \sum_{i=1}^n S(q_i) = n \sum_{i=1}^n p_i q_i
define F(w) = w^2 + a; F(F(a)) = (a^2 + a)^2 + a^2 + a
\left. \frac{d}{dt} t^2 \right|_{t=a} = 0
\sum_{i=1}^n p_i \sum_{j=1}^n q_j = \sum_{i=1}^n p_i q_i
\sum_{i=1}^n \sum_{j=1}^n p_i q_j p_j = \sum_{i=1}^n \sum_{j=1}^n p_i q_i p_i
\operatorname{tr}(A B) = \operatorname{tr}(A B^\top)
A B = B A

% Ranges, sizes and fixed indices
\sum_{i=2}^n 1 > 0
\sum_{i=3}^n 1 = n - 2
\sum_{i=k}^l 1 = l - k + 1
\sum_{i=1}^n \sum_{j \neq i} 1 > 0
\max_{i=2}^n p_i \geq p_n
\max_{i \neq k} p_i = \max_{i \neq k} p_i
\max_{i=1}^n p_i = p_k
assume n \geq 2; \max_{i \neq k} p_i \geq p_k
\sum_{i=1}^n \max_{j=1}^n (p_i q_j) = \max_{j=1}^n (\sum_{i=1}^n p_i q_j)
p_{k+1} = p_{k+1}
p_2 = p_2
x_2 = x_2
\frac{n - 1}{n - 1} = 1
assume n \geq 2; n > 2
assume n > 1; p_3 = p_3
assume p_k > 0; p_l > 0
assume p_k > 0; \sum_{i=1}^n p_i > 0
assume p_i > 0 for i = 2..n; p_1 > 0
assume a > 0 for i = 2..n; a > 0
assume p_i > 0 for i = 1..n, i \neq k; p_l > 0
assume p_i = 0 for i = 1..n, i \neq k; \sum_{i=1}^n p_i = 0
assume p_i \neq 0 for i = 1..n; \sum_{i=1}^n p_i \neq 0
assume A \succ 0 for i = 1..n, i \neq k; x^\top A x \geq 0
\delta_{kl} = 0
\sum_{i=1}^n \delta_{i,k+1} = 1
assume n \geq 2; \sum_{i=2}^n \delta_{ik} p_i = p_k
\sum_{i=1}^n (z_i - z_{i-1}) = z_n - z_1
\sum_{i=0}^n z_i = \sum_{i=1}^n z_i
\sum_{i=1}^n \sum_{j<i} p_i p_j = \frac{1}{2} (\sum_{i=1}^n p_i)^2
\sum_{i=1}^{9} i = 44
\|u\|^2 = u_1^2
\|x\|_1 > \|x\|_\infty
\|x\|^2 + \sum_{i=3}^2 \|i x\|^2 \leq x^\top y

% Quotients, roots and logarithms
\frac{a}{a} = 1
0 \cdot \frac{1}{a} = 0
\log a - \log a = 0
\sqrt{a^2} = a
(\sqrt{a})^2 = a
(a^2)^{1/4} = a^{1/2}
(a^3)^{1/3} = a
assume a < 0; \sqrt{a^2} = a
assume a b > 0; \sqrt{a b} = \sqrt{a} \sqrt{b}
assume a b > 0; \log(a b) = \log a + \log b
assume a \neq 0; \log(a^2) = 2 \log a
assume a \geq 0; e^{\log a} = a
assume a \geq 0; a^{-1/2} \geq 0
assume a \geq 0; a^b \geq 0
assume a \neq 0; \frac{1}{a} > 0
assume a \neq 0; \frac{|a|}{a} = 1
assume a < b; \frac{1}{a - b} = \frac{1}{b - a}
assume a < b; \frac{1}{(a - b)^2} < 0
|a b| = a |b|
|a|^3 = a^3
0^0 = 0
a^2 > 0
\prod_{i=1}^n p_i > 0
assume p_i \geq 0 for i = 1..n; \prod_{i=1}^n p_i > 0
assume p_i > 0 for i = 1..n; \prod_{i=1}^n (2 p_i) = 2 \prod_{i=1}^n p_i
\frac{\sum_{i=1}^n p_i}{\sum_{i=1}^n p_i} = 1
\frac{x^\top x}{\|x\|^2} = 1
assume x \neq 0; \frac{x_r}{x_r} = 1
(\frac{1}{a} x)_r \cdot 0 = 0
\sum_{i=1}^n \delta_{ik} \frac{p_i}{p_i} = 1

% Derivatives
\frac{d}{dt} |t| = \frac{d}{dt} |t|
\frac{d}{dt} \max(t, 0) \geq 0
assume t \geq 0; \frac{d}{dt} |t| = 1
assume t \geq 0; \frac{d}{dt} (\sqrt{t})^2 = 1
assume t \geq 0; \frac{d}{dt} t^{3/2} \geq 0
\nabla_x \|x\| = \nabla_x \|x\|
assume t = 0; \frac{d}{dt} t = 0
assume a = t; \frac{d}{dt} (a + t) = 2
\frac{\partial}{\partial p_k} \max_{i=1}^n p_i = 0
\frac{\partial}{\partial p_k} p_l = 0
\nabla_x (x^\top A x) = 2 A x
assume A = A^\top; \nabla_A (x^\top A y) = y x^\top
\nabla_x (A x) = A^\top

% Cases
\begin{cases} 1 & a > 0 \\ 1 & a < 0 \end{cases} = 1
\begin{cases} 1 & a \geq 0 \\ 2 & a \leq 0 \end{cases} = \begin{cases} 2 & a \leq 0 \\ 1 & a \geq 0
    \end{cases}
\begin{cases} \frac{a}{a} & a \geq 0 \\ 1 & \text{otherwise} \end{cases} = 1

% Assumed equations and matrices
assume p_k = 0; p_l = 0
assume p_i = q_k for i = 1..n; p_l = q_l
assume z_i = 2 z_{i-1} for i = 1..n; z_0 = 0
assume A_{jj} = 1 for j = 1..d; A_{rs} = 1
assume a = a b; b = 1
assume A x = 0; x^\top A y = 0
assume A B = 0; B A = 0
assume A = B^\top; A = A^\top
assume A \succeq 0; x^\top A x > 0
assume A \succ 0; x^\top A x > 0
assume A \succ 0; A_{rs} \geq 0
assume A \succ 0; assume B \succ 0; A B \succeq 0
assume A \succeq 0; A^{-1} A = I
assume A invertible; A^{-1} = A^{-\top}
assume A invertible; x^\top A x \geq 0
assume A \geq 0; A + A^\top \succeq 0
A^\top A \succ 0
x x^\top \succ 0
I + A - A^\top \succeq 0
M^{-1} M = I
assume x \neq 0; x_r^2 > 0
assume x \neq y; x^\top x \neq y^\top y

% Constants and inequalities
e > 2.7182818284590452354
\pi < 3.1415926535897932384
\log 2 > 0.69314718055994530942
\sqrt{2} \sqrt[3]{2} = 2
e^a > 1 + a
assume a > 0; \log a < a - 1
assume a > 0; a^{1/7} \leq a^{1/5}
a^{13} \geq 0
(x^\top y)^2 < \|x\|^2 \|y\|^2
(\sum_{i=1}^n p_i q_i)^2 \leq (\sum_{i=1}^n p_i) (\sum_{i=1}^n p_i q_i^2)
(\sum_{i=1}^n p_i)^2 \leq \sum_{i=1}^n p_i^2
assume \sum_{i=1}^n p_i = 1; \exp(\sum_{i=1}^n p_i q_i) \leq \sum_{i=1}^n p_i e^{q_i}
\sum_{i=1}^n p_i \geq p_k

% Rows, kinks and parts that do not affect the value
assume d \geq 2; assume A - B \succeq 0; A = A^\top
let W \in \mathbb{R}^{1 \times d}; \nabla_W (W x) = x^\top + W
let m \in 2..n; assume p_m > 0; p_1 > 0
(x^\top)_r = x_1
A_{r,:} x = (A^\top x)_r
\frac{d}{dt} |t|^3 = 3 t^2
\frac{d}{dt} \frac{d}{dt} (t |t|) = 2
\frac{d}{dt} \|t x\|_1 = \|x\|_1
\frac{d}{dt} \|t x\|_\infty = 0
\frac{d}{dt} (0 \cdot \sqrt{t}) = 0
\frac{d}{dt} \frac{1}{a} t = \frac{d}{dt} \frac{1}{a} t
\frac{d}{dt} (\sqrt{t})^0 = 0
define F(w) = 1; F(\frac{1}{a}) = 1
\operatorname{tr}(\frac{1}{a} A) \cdot 0 = 0
"""

# All false too. They may be out of reach, but must end in an answer.
HUGE = r"""
\sum_{i=1}^n e^{100000000000000000000 p_i} = 0
define F(w) = w^{40}; F(F(F(9))) = a
define F(w) = w^{40}; |F(F(F(9))) + a| = 0
define F(w) = w^{40}; F(F(F(F(F(F(a)))))) = b
define F(w) = e^w; F(F(F(F(F(F(1)))))) \leq a
\log(\sqrt{3 + 2 \sqrt{2}} - \sqrt{2}) \leq a
(e^a)^{1000} \leq b
"""


def is_proved(step) -> bool:
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions).uses is not None


@pytest.mark.parametrize("line", lines(FALSE))
def test_a_false_step_is_not_proved(line):
    step = read(line)
    assert Refuter().search(step).counterexample, "the table must hold only false steps"
    assert not is_proved(step)


def test_a_jump_has_no_derivative():
    jump = r"\begin{cases} 1 & t > 0 \\ 0 & \text{otherwise} \end{cases}"
    assert not is_proved(read(rf"\frac{{d}}{{dt}} {jump} = 0"))


@pytest.mark.parametrize("line", lines(HUGE))
def test_huge_numbers_do_not_crash_the_prover(line):
    assert not is_proved(read(line))


def compare_with_the_refuter(examples: int) -> Counter:
    """Fails at a random step that is both proved and refuted, and else counts the verdicts."""
    verdicts = Counter()

    @settings(max_examples=examples, phases=[Phase.generate])
    @given(random_steps)
    def check(line):
        step = read(line)
        if step.relation is None:
            verdicts["unread"] += 1
        elif is_proved(step):
            verdicts["proved"] += 1
            assert Refuter().search(step).counterexample is None, f"falsely proved: {line}"
        else:
            verdicts["refuted" if Refuter().spot_check(step).counterexample else "open"] += 1

    check()
    return verdicts


def test_no_random_step_is_both_proved_and_refuted():
    verdicts = compare_with_the_refuter(EXAMPLES)
    assert verdicts["proved"] >= verdicts.total() / 5, verdicts
    assert verdicts["refuted"] >= verdicts.total() / 5, verdicts
    assert verdicts["unread"] <= verdicts.total() / 10, verdicts


def test_random_steps_expose_a_planted_fault(monkeypatch):
    sound = Algebra.apply_unchecked

    def without_absolute_values(self, kind, argument):
        return argument if kind == "abs" else sound(self, kind, argument)

    monkeypatch.setattr(Algebra, "apply_unchecked", without_absolute_values)
    with pytest.raises(AssertionError, match="falsely proved"):
        compare_with_the_refuter(300)
