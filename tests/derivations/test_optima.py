"""Suprema, infima, sets of optimisers, and the sets that they run over."""

from dataclasses import replace

import pytest
from optima_steps import read
from random_steps import lines

from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.terms import Binder

PROVED = r"""
\sup_{x \in S} (f(x) + g(x)) \leq \sup_{x \in S} f(x) + \sup_{x \in S} g(x)
\sup_x (f(x) + g(x)) \leq \sup_x f(x) + \sup_x g(x)
\sup_{x \in S} (f(x) + c) = c + \sup_{y \in S} f(y)
assume c \geq 0; \sup_{x \in S} c f(x) = c \sup_{x \in S} f(x)
\inf_x f(x) = -\sup_x (-f(x))
f(y) \leq \sup_x f(x)
assume y \in S; \min_{x \in S} f(x) \leq f(y)
\sup_{x \in S} f(x) \leq \sup_{x \in \mathbb{R}^d} f(x)
\sup_{x \in S} f(x) \leq \sup_{x \in S} |f(x)|
|\sup_{x \in S} f(x) - \sup_{x \in S} g(x)| \leq \sup_{x \in S} |f(x) - g(x)|
\max_{s \in U} \min_{t \in V} h(s, t) \leq \min_{t \in V} \max_{s \in U} h(s, t)
\sup_s \sup_t h(s, t) = \sup_t \sup_s h(s, t)
\sup_{s, t} h(s, t) \geq \sup_s h(s, s)
\sup_{x \in S} \sum_{i=1}^n f(x + z_i) \leq \sum_{i=1}^n \sup_{x \in S} f(x + z_i)
\sum_{i=1}^n \sup_{x \in S} f(x + z_i) \leq \sum_{i=1}^n \sup_{x} f(x + z_i)
\sup_{f \in \mathcal{F}} \frac{1}{n} \sum_{i=1}^n p_i f(z_i) = \frac{1}{n} \sup_{f \in
    \mathcal{F}} \sum_{i=1}^n p_i f(z_i)
let u \in \mathcal{F}; u(x) \leq \sup_{f \in \mathcal{F}} f(x)
\exp(\sup_{x \in S} f(x)) = \sup_{x \in S} \exp(f(x))
\sup_{x \in S} f(x) \leq \max(0, \sup_{x \in S} f(x))
assume B \geq 0; \sup_{\|w\|_2 \leq B} \langle w, v \rangle = B \|v\|_2
assume B > 0; \sup_{w: \|w\|_1 \leq B} w^\top v = B \|v\|_\infty
\max_{\|w\|_\infty \leq 1} w^\top v = \|v\|_1
\min_{\|w\| = 1} w^\top v = -\|v\|
assume B > 0; \sup_{\|w\| \leq B} \frac{1}{n} \sum_{i=1}^n p_i \langle w, z_i \rangle =
    \frac{B}{n} \|\sum_{i=1}^n p_i z_i\|
\max_{w \in \Delta_d} w^\top v = \max_j v_j
\sup_{\|w\| \leq 1} f(w) \leq \sup_{\|w\| \leq 2} f(w)
assume a > 0; \min_t a t^2 + b t = -\frac{b^2}{4a}
\max_{0 \leq t \leq 1} t (1 - t) = \frac{1}{4}
\max_{t \in [0, 1)} (t - t^2) = \frac{1}{4}
assume a, b > 0; \inf_{\lambda > 0} \frac{a}{\lambda} + b \lambda = 2 \sqrt{a b}
assume s, t > 0; \inf_{\lambda > 0} \exp(\lambda^2 s^2 / 2 - \lambda t) = \exp(-\frac{t^2}{2 s^2})
assume s > 0; \sup_t (s t - e^t) = s \log s - s
assume s < 0; \sup_{t > 0} (s t + \log t) = -1 - \log(-s)
\sup_x \{ x^\top y - \frac{1}{2} \|x\|^2 \} = \frac{1}{2} \|y\|^2
assume A \succ 0; \sup_x (x^\top y - \frac{1}{2} x^\top A x) = \frac{1}{2} y^\top A^{-1} y
\sup \{ f(x) : x \in S \} = \sup_{y \in S} f(y)
\max_{s \in \{-1, 1\}} (s a) = |a|
\sup \{a, b, c\} \geq b
\sup_i p_i \geq p_k
\arg\min_x f(x) = \arg\max_x (-f(x))
\operatorname*{argmin}_{x \in S} (2 f(x) + c) = \underset{x \in S}{\arg\min} f(x)
\argmax_x \exp(f(x)) = \mathop{\mathrm{arg\,max}}_x f(x)
\arg\max_t \prod_{i=1}^n \exp(-(p_i - t)^2) = \arg\min_t \sum_{i=1}^n (p_i - t)^2
\arg\max_i p_i = \arg\max_i e^{p_i}
assume p_i > 0 for i = 1..n; \arg\max_i p_i = \arg\max_i \log p_i
assume k = \arg\max_i p_i; p_k \geq \frac{1}{n} \sum_i p_i
\arg\min_t \sum_{i=1}^n (p_i - t)^2 = \frac{1}{n} \sum_{i=1}^n p_i
y \in \arg\min_x \|x - y\|^2
assume \lambda > 0; \arg\min_w \|X w - Y\|^2 + \lambda \|w\|^2 = (X^\top X + \lambda I)^{-1}
    X^\top Y
assume \lambda > 0; assume v = \arg\min_w \|X w - Y\|^2 + \lambda \|w\|^2; X^\top (X v - Y) +
    \lambda v = 0
assume v = \arg\min_w f(w); \nabla f(v) = 0
assume v \in \arg\min_{w \in S} f(w); assume y \in S; f(v) \leq f(y)
assume v \in \arg\min_{w \in S} f(w); f(v) = \min_{w \in S} f(w)
assume \sup_{x \in S} f(x) \leq c; assume y \in S; f(y) \leq c
assume f(x) \leq g(x) for all x \in S; \sup_{x \in S} f(x) \leq \sup_{x \in S} g(x)
set \mathcal{B} \subseteq [n]; \frac{1}{|\mathcal{B}|} \sum_{i \in \mathcal{B}} c = c
set \mathcal{B} \subseteq [n]; \sum_{i \in \mathcal{B}} p_i + \sum_{i \notin \mathcal{B}} p_i =
    \sum_i p_i
set \mathcal{B} \subseteq [n]; \nabla_w \frac{1}{\lvert \mathcal{B} \rvert} \sum_{i \in
    \mathcal{B}} (w^\top z_i)^2 = \frac{2}{|\mathcal{B}|} \sum_{i \in \mathcal{B}} (w^\top z_i) z_i
set \mathcal{B} \subseteq [n]; |\mathcal{B}| \leq n
set D \subseteq \mathbb{R}^d finite; \frac{1}{|D|} \sum_{x \in D} f(x) \leq \max_{x \in D} f(x)
set D \subseteq \mathbb{R}^d finite; \log \prod_{x \in D} e^{f(x)} = \sum_{y \in D} f(y)
define u = \arg\min_w f(w); f(u) \leq f(y)
define j = \arg\max_i p_i; p_j \geq p_k
set C \subseteq \mathbb{R}^d convex; assume f convex; assume v = \arg\min_{w \in C} f(w); assume
    y \in C; \nabla f(v)^\top (y - v) \geq 0
set C \subseteq \mathbb{R}^d convex; \arg\min_{w \in C} \|w - y\|^2 = \Pi_C(y)
assume \sup_x f(x) \leq c; f(y) \leq c
assume c = \sup_{x \in S} f(x); \sup_{x \in S} (f(x) + 1) = c + 1
assume \sup_{x \in S} f(x) \leq a; assume \sup_{x \in S} g(x) \leq b; \sup_{x \in S} (f(x) +
    g(x)) \leq a + b
assume c \leq \sup_{x \in S} f(x); assume \sup_{x \in S} f(x) \leq b; c \leq b
assume |f(x)| \leq 1 for all f \in \mathcal{F}; \sup_{f \in \mathcal{F}} f(x) \leq 1
\max_{w \in \Delta(d)} \frac{1}{2} \|w\|_2^2 \leq \max_{w \in \Delta(d)} \frac{1}{2} \|w\|_1^2
\mathrm{\text{argmin}}_{w \in S} \|w + c v\|^2 = {\rm argmin}_{w \in S} \|w - (-c v)\|^2
assume a > 0; \max_t \|x\| t - \frac{a}{2} t^2 = \frac{1}{2a} \|x\|^2
\sup_{|t| \leq 1} t a = |a|
assume a, b > 0; \arg\max_{0 < t < 1} a \log t + b \log(1 - t) = \frac{a}{a + b}
assume a > 0; \arg\max_{s > 0} -\frac{n}{2} \log s - \frac{a}{2s} = \frac{a}{n}
\sup_{t > 0} (s t - t \log t) = e^{s - 1}
\sup_{\lambda \geq 0} \inf_x (f(x) + \lambda g(x)) \leq \inf_{x : g(x) \leq 0} f(x)
\min_x \|x - y\|^2 + \|x - v\|^2 = \frac{1}{2} \|y - v\|^2
\min_{t} \frac{1}{2} (t - a)^2 + |t| \leq |a|
\inf_t (t^2 + 1) > 0
random r_i \in \mathbb{R} for i = 1..n; \mathbb{E}_{r_1, \dots, r_n}[\sup_{t \in U} 2 t r_k]
    = 2 \mathbb{E}[\sup_{t \in U} t r_k]
assume A \succ 0; \arg\min_x \frac{1}{2} x^\top A x - y^\top x = A^{-1} y
\max_{\|x\| = 1} x^\top A x \geq \min_{\|x\| = 1} x^\top A x
\sup_{x \in S} f(x)^2 \geq (\sup_{x \in S} |f(x)|)^2
random Z \in \mathbb{R}; \arg\min_t \mathbb{E}[(Z - t)^2] = \mathbb{E}[Z]
random Z \in \mathbb{R}^d; \mathbb{E}[\sup_{x \in S} f(x + Z)] \geq \sup_{x \in S} \mathbb{E}[f(x
    + Z)]
assume s > 0; \arg\max_t \prod_{i=1}^n \mathcal{N}(p_i \mid t, s^2) = \arg\min_t \sum_i (p_i - t)^2
assume s > 0; \arg\max_t \sum_{i=1}^n \log \mathcal{N}(p_i \mid t, s^2) = \frac{1}{n} \sum_i p_i
assume s > 0; \arg\max_t \prod_{i=1}^n \mathcal{N}(p_i \mid t, s^2) = \frac{1}{n} \sum_i p_i
"""

REFUTED = r"""
\sup_{x \in S} (f(x) + g(x)) = \sup_{x \in S} f(x) + \sup_{x \in S} g(x)
\sup_{x \in S} c f(x) = c \sup_{x \in S} f(x)
f(y) \leq \sup_{x \in S} f(x)
f(y) \geq \sup_x f(x)
\max_{s \in U} \min_{t \in V} h(s, t) \geq \min_{t \in V} \max_{s \in U} h(s, t)
\sup_{x \in S} f(x) \leq \sup_{x \in T} f(x)
\sup_{f \in \mathcal{F}} (f(x) - f(y)) = \sup_{f \in \mathcal{F}} f(x) - \sup_{f \in \mathcal{F}}
    f(y)
\sup_{\|w\|_1 \leq 1} w^\top v = \|v\|_1
assume B > 0; \sup_{\|w\| \leq B} w^\top v = B^2 \|v\|
\max_{w \in \Delta_d} w^\top v = \|v\|_\infty
\min_t a t^2 + b t = -\frac{b^2}{4a}
\sup_t (a t) = 0
\max_{\|w\| = 1} -(w^\top v)^2 = 0
assume y = \arg\min_{x \geq 0} f(x); \nabla f(y) = 0
assume y = \arg\max_{x \in \mathbb{R}^d : \|x\| \leq 1} f(x); \nabla f(y) = 0
\max_{0 \leq t \leq 1} t (1 - t) = \frac{1}{2}
assume a, b > 0; \inf_{\lambda > 0} \frac{a}{\lambda} + b \lambda = \sqrt{a b}
assume s > 0; \sup_t (s t - e^t) = s \log s
assume s, t > 0; \inf_{\lambda > 0} \exp(\lambda^2 s^2 / 2 - \lambda t) = \exp(-\frac{t^2}{s^2})
\sup_x \{ x^\top y - \frac{1}{2} \|x\|^2 \} = \|y\|^2
\arg\min_{x \in S} f(x) = \arg\max_{x \in S} f(x)
\arg\max_i p_i = \arg\max_i p_i^2
\arg\min_t \sum_{i=1}^n (p_i - t)^2 = \sum_{i=1}^n p_i
assume \lambda > 0; \arg\min_w \|X w - Y\|^2 + \lambda \|w\|^2 = (X^\top X - \lambda I)^{-1}
    X^\top Y
assume v \in \arg\min_{w \in S} f(w); f(v) \leq f(y)
assume v \in \arg\min_{w \in S} f(w); \nabla f(v) = 0
assume a, b > 0; \arg\max_{0 < t < 1} a \log t + b \log(1 - t) = \frac{b}{a + b}
set \mathcal{B} \subseteq [n]; \frac{1}{|\mathcal{B}|} \sum_{i \in \mathcal{B}} p_i = \frac{1}{n}
    \sum_i p_i
set D \subseteq \mathbb{R}^d finite; \sum_{x \in D} f(x) \leq \max_{x \in D} f(x)
define u = \arg\min_w f(w); f(u) \geq f(y)
assume f(x) \leq g(x) for all x \in S; f(y) \leq g(y)
assume f(x) \leq g(x) for all x \in S; \sup_{x \in S} f(x) \leq \inf_{x \in S} g(x)
assume \sup_{x \in S} f(x) \geq 0; assume y \in S; (\sup_{x \in S} f(x))^2 \geq f(y)^2
set C \subseteq \mathbb{R}^d convex; \arg\min_{w \in C} \|w - y\|^2 = y
set C \subseteq \mathbb{R}^d convex; assume v = \arg\min_{w \in C} f(w); \nabla f(v) = 0
set C \subseteq \mathbb{R}^d convex; \sup_{x \in C} (f(x) + g(x)) \geq \sup_{x \in C} f(x) +
    \sup_{x \in C} g(x)
\sup_{\|w\| \leq 1} f(w) \geq \sup_{\|w\| \leq 2} f(w)
\sup_{\|w\| \leq 1} \|A w\| \leq \|v\|
\inf_{t > 0} t > 0
random Z \in \mathbb{R}^d; \mathbb{E}[\sup_{x \in S} f(x + Z)] \leq \sup_{x \in S} \mathbb{E}[f(x
    + Z)]
assume s > 0; \arg\max_t \prod_{i=1}^n \mathcal{N}(p_i \mid t, s^2) = \sum_i p_i
"""

# True, though a supremum is infinite or not attained, or a set is empty.
NOT_REFUTED = r"""
\min_{t > 0} t = 0
\sup_t t = \sup_t 2 t
assume a = 0; \sup_t (a \log t - t) = 0
\inf_t e^t \leq 0
\sup_{t : t^2 < 0} t \leq a
\sup_t (t - t^3) \geq a
\max_{0 < t < 1} \log t \leq 0
\sup_t \log(1 - t^2) = 0
\sup_{\|w\| \leq B} w^\top v \leq |B| \|v\|
\arg\min_t (t^2 - 1)^2 = -1
\arg\max_i 0 \cdot p_i = k
"""

REFUSED = {
    r"\sup_u u = 0": "say what u runs over",
    r"\sup_{\|x - y\| \leq 1} f(x + y) = 0": "unclear what runs over",
    r"\sup_{s \neq t} h(s, t) = 0": "unclear what runs over",
    r"assume t > 0; \inf_t t = 0": "all values or just those",
    r"\sup_x f(x) \cdot c = 0": "unclear where",
    r"-\sup_x f(x) + g(x) + c = 0": "unclear where",
    r"\min_x f(x) = \|x\|^2": "a problem and its objective",
    r"f(\arg\min_x f(x)) \leq f(y)": "one whole side",
    r"\arg\min_t t^2 \leq 1": "only = and",
    r"a = \arg\max_i p_i": "is an index",
    r"\max_{1 \leq i \leq n} i (n - i) = 0": "no index here",
    r"set D \subseteq [n]; D = 1": "finite set",
    r"set D \subseteq [n]; \max_{i \in D} p_i = 1": "is not read",
    r"\max_t a = a": "depends on t",
    r"\max_{x \in S} f(x) - f(x) = 0": "rename its variable",
    r"\sup_{s \in [0, t], t \in [0, 1]} s = 1": "before it is bound",
    r"\min_{1 \leq u \leq n} (u - 3/2)^2 = 0": "whole or real",
    r"set D \subseteq \mathbb{R}^d finite; \max_{x \in D} f(x) + g(x) = 0": "stops being bound",
    r"\min_{w_1 \in \mathbb{R}} w_1^2 + \|w\|^2 = 0": "in another form",
    r"\min_{p_k \in \mathbb{R}} (p_k + \sum_i p_i^2) = 0": "in another form",
    r"define m(u) = (u - t)^2; \max_t m(t) = 0": "in another form",
    r"\Pi_S(x) = x": "is not declared",
}

READ_AS = {
    r"\sup_x f(x) + g(x) + c": "(sup(x: (f(x) + g(x))) + c)",
    r"-\sup_x f(x) + \sup_x g(x)": "((-sup(x: f(x))) + sup(x: g(x)))",
    r"\inf_{t \in (0, 1]} t": "inf(t, t > 0, t ≤ 1: t)",
    r"\sup_{s, t > 0} h(s, t)": "sup(s, s > 0: sup(t, t > 0: h(s, t)))",
    r"\max_{0 \leq s \leq t} s": "sup(s, 0 ≤ s, s ≤ t: s)",
    r"let u \in [0, 1]; \max_u u": "sup(u, u ≥ 0, u ≤ 1: u)",
    r"define R = \|w\|; \min_w R": "inf(w: norm(w))",
    r"define m(u) = u t; \min_t m(2)": "inf(t: ((u * t) at u = 2))",
    r"\sup_{x_1 \in S} f(x_1)": "sup(x_1, S(x_1) = x_1: f(x_1))",
    r"\max_t p_t": "max(t = 1..n: p[t])",
}


def uses(step):
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions).uses


@pytest.mark.parametrize("line", lines(PROVED))
def test_a_true_step_is_proved(line):
    step = read(line)
    assert uses(step) is not None
    evidence = Refuter().spot_check(step)
    assert evidence.admissible
    assert not evidence.counterexample


@pytest.mark.parametrize("line", lines(REFUTED))
def test_a_false_step_is_refuted(line):
    assert Refuter().search(read(line)).counterexample


@pytest.mark.parametrize("line", lines(NOT_REFUTED))
def test_a_true_step_is_not_refuted_on_a_technicality(line):
    assert not Refuter().spot_check(read(line)).counterexample


@pytest.mark.parametrize("line", REFUSED)
def test_doubtful_notation_is_refused_with_advice(line):
    step = read(line)
    assert step.relation is None
    assert REFUSED[line] in step.reason


@pytest.mark.parametrize("written", READ_AS)
def test_what_an_optimum_reaches_and_runs_over(written):
    assert show(read(f"{written} \\geq 0").relation.left) == READ_AS[written]


def test_a_proof_names_its_conventions():
    assert any("∞ − ∞" in name for name in uses(read(r"f(y) \leq \max_x f(x)")))
    assert any("one of the optimisers" in name for name in uses(read(r"\arg\min_t t^2 = 0")))


def test_a_sign_at_one_index_does_not_unfold_a_lemma_for_all():
    step = read(r"let j \in 1..n; assume p_k > 0; assume p_k \sup_x f(x) \leq 0; p_j f(y) \leq 0")
    *others, lemma = step.assumptions
    for_all_k = replace(lemma, binders=(Binder(others[-1].relation.left.indices[0].variable),))
    assert attempt_proof(step.relation, [*others, for_all_k]).uses is None


def test_a_witness_shows_a_finite_set_or_an_infinite_side():
    found = Refuter().search(read(r"\sup_{t \in U} t \leq \inf_{t \in U} t")).counterexample
    assert found.witness["U"].startswith("{")
    assert found.witness["U"].count(",") == 1
    assert "left side is ∞" in Refuter().search(read(r"\sup_t a t = 0")).counterexample.message
