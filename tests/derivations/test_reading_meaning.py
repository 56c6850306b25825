"""The verdicts that remarks, ranges and doubtful notation must lead to.

A line is `verdicts | directive; directive; display`, with p for proved, r for refuted and u for
unsupported.
"""

import re

import pytest
from random_steps import lines

import verifiedml as vml

DECLARATIONS = r"""% vml: size n, d
% vml: let a, b, c, t \in \mathbb{R}
% vml: let x, v \in \mathbb{R}^d
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let p_i \in \mathbb{R} for i = 1..n
% vml: let z_i \in \mathbb{R} for i = 0..n
"""

REMARKS = r"""
% A name or a plain reason changes nothing
pr | a + a &= 2a && \text{(Jensen)} \\ &= 3a && \text{(Jensen)}
prr | a + a \overset{(a)}{=} 2a \stackrel{\text{def}}{=} 3a \overset{CS}{\leq} 2a
rr | a &= 2a \tag{$\star$} \\ &= 3a \tag{A}
r | a = 2a \quad \text{(by a direct computation, see Lemma A.1 and \eqref{if:a=b})}
r | a = 2a \quad \text{by (a) and (b)}
r | a = 2a \quad \text{(by the definition of $a$)}
pr | a + a &= 2a \intertext{Expanding the square, we get} &= 3a
r | \underbrace{a}_{T_1} = \underbrace{2a}_{\text{bias of $a$}}
pr | a + a &= 2a \\ &\quad \text{(by linearity)} \\ &= 3a
p | \text{(Jensen)} \quad a + a = 2a

% A condition is used
p | \sqrt{a^2} = a \quad \text{if } a > 0
p | \sqrt{a^2} = a \quad \text{if} \quad a > 0
p | \sqrt{a^2} = a \quad \mathrm{if}\ a > 0
p | \sqrt{a^2} = a \quad \text{(for $a > 0$)}
p | \sqrt{a^2} = a \quad (\text{when } a > 0).
p | \sqrt{a^2} = a \quad {\rm if}\ a > 0
p | \sqrt{a^2} = a \quad if \ a > 0
p | \sqrt{a^2} = a \tag{if $a > 0$}
p | |ab| = ab \text{ if } a > 0 \text{ and } b > 0
p | |ab| = ab \quad \text{for } a > 0, \quad b > 0
p | |ab| = ab \quad \text{for $a, b \in (0, 1]$}
p | n - 1 > 0 \quad \text{for } n > 1
p | assume p_i > 0 for i = 1..n; (n - 1) \sum_i p_i > 0 \quad \text{for } n > 1
r | \sqrt{a^2} = 2a \quad \text{if } a > 0
pp | |a| = a \text{ if } a > 0, \quad |a| = -a \text{ if } a < 0
ppr | \sqrt{a^2} &= |a| \\ &= a && \text{if } a > 0 \\ &= 2a
pr | \sqrt{a^2} &= a \\ &\qquad \text{(if $a > 0$)} \\ &= 2a
p | \sqrt{a^2} = a \quad \text{if } a \text{ is non-negative}
pur | \nabla_x x^\top A x &= 2 A x && \text{(if $A$ is symmetric)} \\ &= 2 A^\top x \\ &= A x

% What may be a condition never causes a refutation
u | \sqrt{a^2} \overset{a > 0}{=} a
u | \sqrt{a^2} \mathrel{\underset{(a > 0)}{=}} a
u | \sqrt{a^2} = a \tag{$a > 0$}
u | \sqrt{a^2} = a \quad (a > 0)
u | \sqrt{a^2} = a \quad \text{since } a > 0
u | \sqrt{a^2} = a \quad \because a > 0
u | \sqrt{a^2} = a \quad \text{(a is at least nought)}
u | \sqrt{a^2} = a \quad \text{(positive numbers)}
u | \sqrt{a^2} = a \quad \text{falls } a > 0
u | \sqrt{a^2} = a \quad \text{falls} \quad a > 0
u | \sqrt{a^2} = a \quad \text{since} \quad a > 0
u | \sqrt{a^2} \stackrel{\text{$a$ positive}}{=} a
u | \sum_i p_i \geq 0 \text{ if } p_i \geq 0 \quad \forall i
u | \sqrt{a^2} = a \\ \text{when } a > 0
u | \nabla_x x^\top A x = 2 A x \quad \text{($A$ symmetric)}
u | \nabla_x x^\top A x \overset{A = A^\top}{=} 2 A x
u | \underbrace{ab}_{= 0} + c = c
u | \underbrace{ab}_0 + c = c
pu | \sqrt{a^2} &= |a| \intertext{and if $a > 0$,} &= a
pu | \sqrt{a^2} &= |a| \\ \noalign{\hbox{and if $a > 0$,}} &= a
pu | \sqrt{a^2} &= a && \text{if } a > 0 \\ &= |a|
up | |a| = a, \quad \sqrt{a^2} = a \text{ if } a > 0
uu | \text{if } a > 0 \text{ then } |a| = a \\ \sqrt{a^2} = a
u | \sqrt{a^2} = a \quad \text{(positivity)}
pu | a + b &= a + \underbrace{b}_{\text{nonnegative}} \\ &\geq a

% Nor does it for the steps that may rely on it, which can still be proved
uup | \sqrt{a^2} &= a && \text{for positive } a \\ &= |a| \\ &\geq 0
uu | \sqrt{a^2} &= a \tag{$a \in \mathbb{N}$} \\ &= |a|
uu | x^\top A A x &= x^\top A x && \text{($A$ idempotent)} \\ &= x^\top A^2 x
uu | let \mathbf{y} \in \mathbb{R}; \mathbf{y}^2 &= 1 \tag{$\mathbf{y}$ a sign} \\ &= |\mathbf{y}|
rpuu | b &= 2b \intertext{Now let $a$ be positive.} \sqrt{a^2} &= |a| \\ &= a \\ |a| &= a
up | \sqrt{a^2} &= a \intertext{since $a$ is positive. Also} b &= b
up | |a| &= a \\ |2a| &= 2a \quad \text{for } a > 0
uu | a &= |a| \\ &= \sqrt{a^2} \quad \text{for natural } a
uupu | a^2 &\geq 0 \\ \text{s.t.} \quad a &\geq 1 \\ a + a &= 2a \\ b &\geq 1
pu | \sqrt{a^2} &= a \quad \text{if } a > 0 \end{align} \begin{align} &= |a|
pr | a + a &= 2a && \text{(add and subtract $b$)} \\ &= 3a
pr | a + a &= 2a && \text{(using $\log s \leq s - 1$)} \\ &= 3a
ppr | a + a &= 2a \intertext{Now for the second term,} &= a + a \\ &= 3a
pr | |a| &= a \quad \text{if } a > 0 \\ |a| &= a

% A relation after a step may be its condition
uu | \log t \leq t - 1, \qquad t > 0
uu | |a - b| = a - b, \quad a \geq b
uuu | a^2 \leq a, \quad 0 \leq a \leq 1
uu | a^2 = b^2 \quad \text{if } a > 0, \quad a = b
uuuu | |a| &= a, && a \geq 0 \\ &= -a, && a < 0
ru | \log t \leq t - 2, \qquad t > 0
pp | assume a > 0; 2a > a, \quad a > 0
pr | a^2 \geq 0, \quad b > 0
pr | a^2 \geq 0 \quad \text{so} \quad a \geq 0

% A step that is true without it is proved, and one that is false with it is refuted
pr | a + a &= 2a && \text{since } a > 0 \\ &= 3a \tag{$a > 0$}
p | a + a = 2a \quad \text{using } \log y \leq y - 1
p | a + a = 2a \quad \text{since } p_i > 0 \ \forall i
pur | \sqrt{a^2} &= |a| \intertext{and if $a > 0$,} &= a \\ &= 2a
rur | a &= 2a \\ &= 2 |a| && \text{if $f$ is convex} \\ &= 3a
rr | a &= 2a \quad \text{where } b > 0 \\ &= 3a
ruur | a = 2a = a + \text{const} = 3a = 4a

% A remark swallows no claim
pr | (a+b)^2 = (a+b)(a+b) \quad \text{by } (3) = a^2 + b^2
pr | (a+b)^2 = (a+b)(a+b) \quad \text{by } (A1) \text{ and } (*) = a^2 + b^2
pr | (a+b)^2 = (a+b)(a+b) \quad \text{by } \eqref{one} = a^2 + b^2
u | (a+b)^2 = (a+b)(a+b) \quad \text{by Lemma } 3 = a^2 + b^2
u | (a+b)^2 = (a+b)(a+b) \quad \text{by } 3.1 = a^2 + b^2
u | (a+b)^2 = (a+b)(a+b) \quad \text{by definition of } c = a^2 + b^2
u | (a+b)^2 = (a+b)(a+b) \quad \text{since } a > 0 = a^2 + b^2
u | (a+b)^2 = (a+b)(a+b) \quad \text{if } a > 0 = a^2 + b^2
u | a + a = 2a \quad \text{since } a > 0, a^2 + b^2 \geq 3ab
u | a + a = 2a \quad \text{(Jensen)} + b
u | a + a = 2a, \quad \forall t > 0, t^2 > 1
u | a + a = 2a \quad \text{(by Jensen, so $a^2 + b^2 \geq 3ab$)}
u | a + a = 2a \tag{hence $a^2 + b^2 \geq 3ab$}
u | |a| = a \text{ if } a \geq 0, |a| = a \text{ if } a \leq 0
pr | (a-b)^2 \geq 0 \quad \text{so that } a^2 + b^2 \geq 3ab
pr | (a-b)^2 \geq 0 \quad \text{and hence $a^2 + b^2 \geq 3ab$}
pr | (a-b)^2 \geq 0 \quad \text{but $a^2 + b^2 \geq 3ab$}
u | (a-b)^2 \geq 0 \quad (a^2 + b^2 \geq 3ab)
pr | a + a = 2a \quad \text{(since } b > 0) = 3a
pr | a + a = 2a \quad \text{since } a > 0. \quad b > 1
u | a + a = 2a \quad \text{by Jensen, and $b + b = 3b$}
u | a + a = 2a \quad \text{by Jensen, whence $b + b = 3b$}
u | a + a = 2a \quad \text{since } a > 0 \leq -1
u | a^2 \geq 0 \tag{$\leq -1$}
pu | a^2 \geq 0 \quad \text{and} \leq 1
pu | a^2 &\geq 0 \intertext{and therefore $a^2 \geq 1$, so} b^2 &\geq 0
pp | a + a &= 2a \intertext{Then, since $a > 0$,} &= a + a
u | a^2 = 1 \quad \text{if } a = 1, \text{ and conversely}
u | a = a \quad \text{plus a constant}
p | a + a = 2a \quad \text{as desired}
u | a^2 \geq 0 \quad \forall a, a + a = 3a
u | \forall a, a = 1, \quad a^2 = 1
pu | |a| &= a && \text{if } a > 0 \\ &= a && \text{if } a < 0
"""

RANGES = r"""
% Real intervals
r | (1-t)^2 \leq 1 - 2t \quad \text{for } 0 \leq t < 1
r | t^2 = t \quad \forall t \in [0, 1]
p | t^2 \leq t \quad \forall t \in [0, 1]
p | t^2 \leq t, \quad t \in [0, 1]
u | a \leq 1, \quad a \in [0, 1]
p | \forall t \in [0, 1]: t^2 \leq t
pp | t^3 &\leq t^2 \\ &\leq t \quad \text{for all } t \in [0, 1]
p | x^\top x \geq 0 \quad \forall x \in \mathbb{R}^d
p | \nabla_x x^\top x = 2x \quad \forall x
u | s^2 = s \quad \text{for } 0 \leq s \leq 1
u | assume t \leq 1; t^2 \leq t \quad \forall t \in [0, 2]
r | \max_{0 \leq t \leq 1} t (1 - t) = 0
r | \min_{1 \geq s \geq 0} s (s - 1) = 0
u | \sum_{0 \leq t \leq 1} t = 1
uu | assume a \geq s (1 - s) for 0 \leq s \leq 1; a > 0
p | \max_{1 \leq i \leq n} p_i = \max_{i=1}^n p_i
p | \sum_{0 \leq i \leq 2} i = 3
p | \sum_{1 \leq i, j \leq n} z_i z_j = (\sum_{i=1}^n z_i)^2
p | z_i z_j = z_j z_i, \quad i, j = 1, \dots, n
p | z_t^2 \geq 0 \quad \forall t
u | (n - 1)(n - 2) \geq 0 \quad \forall n \in [1, 2]
u | n \geq 1 \quad \forall n \geq 0
p | n^2 \geq n \quad \forall n > 0
r | i p_i = p_i \quad (i = 1, \dots, n)
p | p_i^2 \geq 0 \quad (1 \leq i \leq n)

% How far a quantifier reaches
p | \forall x \in \mathbb{R}^d,\ \|x\|^2 \geq 0
pr | \forall t \in [0, 1], t^2 &\leq t \\ &\leq t^3
r | \forall t \in [0, 1.5], t^2 \leq t
p | \forall i = 1, \dots, n, p_i^2 \geq 0
u | \forall a > 0, a + a = 3a, b^2 \geq 0
p | \forall a, b > c \\ b - c > 0
pp | |a| = a, \quad |2a| = 2a \quad \forall a > 0
up | |a| = a \quad \forall a, \quad \text{and} \quad |a| = a \quad \forall a > 0
up | a \geq 1 \quad \text{so} \quad a^2 \geq 1 \quad \forall a \geq 1

% Counting down
r | i p_i = p_i, \quad i = n, \dots, 1
r | i p_i = p_i, \quad i = n, n-1, \dots, 1
r | i z_i = 0 \quad \text{for $i = n-1, \dots, 0$}
r | i p_i = p_i, \quad i \in \{n, \dots, 1\}
r | let k \in 1..n; i p_i = p_i \quad \forall i = k..1
p | \sum_{i \in \{3, \dots, 1\}} i = 6
p | assume z_{i-1} = 2 z_i for i = n..1; z_0 = 2 z_1
u | \sum_{i=n}^1 p_i = \sum_{i=1}^n p_i
p | let k \in 1..3; \sum_{i=k}^3 1 = 4 - k
u | \prod_{i=3}^1 i = 1
u | p_i^2 \geq 0, \quad i = 1, 3, \dots, n
u | define S_k = \sum_{j \in 3..k} j for k = 1..3; S_1 = 6

% The range of a defined family
u | define w_i = 1 for i = 1..n; \sum_{i=0}^n w_i = n + 1
u | define w_i = 1 for i = 1..n; \sum_{i=1}^n w_{i+1} = n
u | define w_i = 1 for i = 1..n; \sum_{i=1}^d w_i = d
u | define w_i = 1 for i = 1..n; w_2 = 1
u | define w_i = 1 for i = 1..n; define w_1 = 5; \sum_{i=1}^n w_i = n
u | let w_0 \in \mathbb{R}; let w_i \in \mathbb{R} for i = 1..n; w_{i-1}^2 \geq 0, i = 1..n
p | define w_0 = 0; define w_i = 1 for i = 1..n; w_0 + \sum_{i=1}^n w_i = n
p | define w_i = 1 for i = 1..n; \sum_{i=0}^{n-1} w_{i+1} = n
p | define w_i = 1 for i = 1..n; assume n \geq 2; w_2 = 1
p | define w_i = 1 for i = 1..n; let k \in 1..n; k \neq n \implies w_{k+1} = 1
"""

NOTATION = r"""
% A call or a product
u | define L = a^2 + 1; L(0) = 0
u | define L = a^2 + 1; L(-a) = -L \cdot a
u | define L = x^\top x; L(x + v) = L x + L v
u | a(b) = ab
u | \pi(a + b) = \pi a + \pi b
u | let E \in \mathbb{R}; E[a + b] = E a + E b
u | let \mathrm{KL} \in \mathbb{R}; \mathrm{KL}(ab) = \mathrm{KL} ba
u | let \mathrm{\mathbb{E}} \in \mathbb{R}; \operatorname{\mathbb{E}} ab = a \mathrm{\mathbb{E}} b
u | function \mathbb{E}: \mathbb{R} \to \mathbb{R}; \mathbb{E}[2a] = 2 \mathbb{E}[a]
u | let \Delta \in \mathbb{R}; \Delta (ab) = a \Delta b
u | d(ab) = b \, da
u | \log (1 + a^2)(1 + b^2) = \log(1 + a^2) + \log(1 + b^2)
ppp | a(b + c) = a[b + c] = a \cdot (b) + (ac) = a(b + c)
p | a(bc) = (ab)c
p | define s = e^a; s(1 - s) = s - s^2
p | \pi \cdot (a + b) = \pi a + \pi b
p | 2 \pi (a + b) = 2 \pi a + 2 \pi b
p | let \Delta \in \mathbb{R}; \Delta (1 - \Delta) = \Delta - \Delta^2
u | let \sigma \in \mathbb{R}; \sigma(-a) = -\sigma \cdot a
p | let \sigma \in \mathbb{R}; \sigma(a + b) = \sigma a + \sigma b
p | \operatorname{tr}(a I_d) = d a

% Numbers and lists
u | 1\mathrm{e}{-3} < 0
u | 2\text{e-3} > 0
u | 1e^{-3} > 0.01
u | let e \in \mathbb{R}; 2e{-}3 = e + e - 3
pp | 2e - 3 > 2 e^{-3} > 0
uu | 0 \leq a^2, -b^2 \leq 1
pp | 0 \leq a^2, \quad -b^2 \leq 1
pp | a \leq |a|, b \leq |b|

% Derivatives beside an equation
u | b = a^2 \implies \frac{\partial b}{\partial a} = 0
p | assume b = a^2; \frac{\partial b}{\partial a} = 2a
u | assume b = a^2, c = 2b; \frac{d}{da} (a c) = c
u | assume a^2 + b^2 = 1; \frac{d}{da} (a b) = b
u | assume v = A x; \nabla_x v^\top x = v
u | let k \in 1..n; assume z_i = 2 z_{i-1} for i = 1..n; \frac{\partial z_k}{\partial z_{k-1}} = 0
u | \frac{\partial b}{\partial a} = 0 \quad \text{since } b = a^2
u | \frac{\partial c}{\partial a} = 2 \frac{\partial c}{\partial b} \frac{\partial b}{\partial a}
pp | \frac{d}{da} (a + b) = 1 + \partial_a b, \quad \partial_a b = 0
p | assume a = b + c; \frac{d}{da} (a - b - c)^2 = 0
p | assume A x = 2 v; \nabla_x \|A x - 2 v\|^2 = 0

% Cases that overlap
u | |a| = \begin{cases} a & a \geq 0 \\ -a & a \leq 1 \end{cases}
p | |a| = \begin{cases} a & \text{if $a \geq 0$} \\ -a & \text{if $a \leq 0$} \end{cases}
p | \min(|a|, 1) \geq \begin{cases} 0 & a < 0 \\ a & a < 1 \\ 1 & \text{otherwise} \end{cases}
"""


@pytest.fixture
def check(tmp_path):
    def run(line):
        *directives, rows = line.split("; ")
        comments = "".join(f"% vml: {each}\n" for each in directives)
        path = tmp_path / "a.tex"
        text = rf"{DECLARATIONS}{comments}\begin{{align}} {rows} \end{{align}}"
        path.write_text(text, encoding="utf-8")
        return vml.check(path).results

    return run


@pytest.mark.parametrize("line", lines(REMARKS + RANGES + NOTATION))
def test_verdicts(check, line):
    expected, document = line.split(" | ", 1)
    results = check(document)
    messages = [result.message for result in results]
    assert "".join(result.verdict[0] for result in results) == expected, messages
    assert not any("INTERNAL" in message for message in messages)


def test_a_condition_reaches_to_the_end_of_a_long_chain(check):
    results = check(r"\sqrt{a^2} = a \tag{$a > 0$}" + r" \\ = a" * 20 + r" \\ = |a|")
    assert results[-1].verdict == "unsupported"


@pytest.mark.parametrize(
    ("rows", "remark"),
    [
        (r"a + a = 2a \quad \text{since } b > 0", r"\text{since } b > 0"),
        (r"\underbrace{a + a}_{\geq b} = 2a", r"\geq b"),
        (r"a + a \overset{b > 0}{=} 2a", "b > 0"),
        (r"a + a = 2a \tag{$b > 0$}", "$b > 0$"),
        (r"a + a &= 2a \intertext{where $b > 0$}", "where $b > 0$"),
        (r"a + a = 2a \phantom{= b}", "= b"),
    ],
)
def test_a_remark_that_is_not_checked_is_reported(check, rows, remark):
    (result,) = check(rows)
    assert (result.verdict, result.message) == ("proved", f'the remark "{remark}" is not checked')


@pytest.mark.parametrize(
    ("line", "reading"),
    [
        (r"p_i = p_i, \quad i = n, \dots, 2", "p[i] = p[i] for all i = 2..n"),
        (r"let k \in 1..n; z_k = z_k", "z[k] = z[k] for all k = 1..n"),
        (r"t \leq 1 \quad \forall t \in [0, 1)", "t ≤ 1, given t ≥ 0 and t < 1"),
        (r"z_i = 0 \ \forall i \implies z_0 = 0", "z[0] = 0, given z[i] = 0 for all i = 0..n"),
    ],
)
def test_the_reading_shows_every_quantifier(check, line, reading):
    assert [result.reading for result in check(line)] == [reading]


def test_an_assumption_that_is_used_shows_its_range(check):
    (result,) = check(r"assume z_i > 0 for all i; \sum_i z_i > 0")
    assert "z_i > 0 for all i [for all i = 0..n]" in result.uses


OPERATORS = r"""
E[a] E_q[a] P(a) O(n) \mathcal{O}(n) \sigma(a) \operatorname{KL}(a\|b) \mathrm{Var}(a) 𝔼[a]
\operatorname{\mathbb{E}}[a] \operatorname{erf}a \Delta{a} \mathrm{d}a a+\text{const} \text{1e-3}
a^{\text{new}} \frac{\partial{L}}{\partial{a}} \nabla_a{L}
"""


@pytest.mark.parametrize("term", OPERATORS.split())
def test_no_advice_makes_a_number_of_an_operator(check, term):
    (result,) = check(f"{term} = 0")
    assert result.verdict == "unsupported"
    assert not re.search("vml: (let|function|size)", result.message)
