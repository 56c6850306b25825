"""The rules for optima prove nothing false: at random, and at the edge of each rule."""

import os
from random import Random

import pytest
from optima_steps import read
from random_steps import lines

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.core import optima, problems
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter

WORK = 20_000
# Each fails just one condition of a rule.
FALSE = r"""
\inf_s \sup_t h(s, t) \leq \sup_t \inf_s h(s, t)
\sum_{i=1}^n \sup_{x \in S} f(x + z_i) \leq \sup_{x \in S} \sum_{i=1}^n f(x + z_i)
random Z \in \mathbb{R}; \mathbb{E}[\sup_{t \in U} h(t, Z)] \leq \sup_{t \in U} \mathbb{E}[h(t, Z)]
\sup_{t < 0} t < 0
f(y) \leq \sup_{x \in S} f(x)
c \sup_{x \in S} f(x) \leq \sup_{x \in S} c f(x) - 1
assume y \in S; c \sup_{x \in S} f(x) \geq c f(y)
assume a < 0; (\sup_{a \leq t \leq 0} t)^2 \geq a^2
assume a < 0; \frac{1}{\sup_{a \leq t \leq 1} t} \leq \frac{1}{a}
\exp(\sup_{t : t^2 < 0} t) \leq -1
\max(1, \sup_{t : t^2 < 0} t) \leq 0
\sum_{i=1}^n |\sup_{t \in U} (p_i + 0 t)| \leq |\sum_{i=1}^n p_i|
\sup_{\|w\| \leq B} w^\top v = B \|v\|
\sup_{\|w\| \leq 1} c w^\top v = c \|v\|
\sup_{\|w\|_1 \leq 1} w^\top v = \|v\|_1
\sup_{\|w\| \leq 1} (w^\top v + \|w\|^2) = \|v\|
\sup_{w \geq 0, \|w\|^2 = 1} w^\top v = \max_j v_j
\inf_t (t^3 - 3 t^2) = 0
\inf_t (1 - t^2) = 1
\inf_{t \geq 1} t^2 = 0
\arg\min_{t \geq 0} t^2 = \arg\min_{t \geq 1} t^2
\arg\min_t 0 \cdot t = \arg\min_t t^2
\arg\max_t -e^t = \arg\max_t t
\arg\min_{i \neq k} p_i = \arg\min_i p_i
\arg\min_t 0 \cdot t = \frac{1}{a}
assume a = \arg\min_{t \geq 1} t^2; a = 0
assume f convex; assume v = \arg\min_w f(w) + \|w\|^2; \nabla f(v) = 0
assume \sup_{x \in S} f(x) \geq c; assume y \in S; f(y) \geq c
assume (\sup_{a \leq t \leq 0} t)^2 \leq 0; assume a \leq 0; a = 0
assume c \leq \sup_{x \in S} f(x); \sup_{x \in S} f(x) \leq c
"""

SETS = [r"t \in U", r"t \in U", r"t \in V", "t", r"0 \leq t \leq 1", r"|t| \leq a^2", "t > a"]
BODIES = ["t", "a t", "(t - a)^2", "-t^2", "h(t, a)", "h(t, b)", "|t - b|", "t b - t^2", "c"]
AROUND = ["#", "#", "-#", "# + c", r"c \cdot #", "2 #", "|#|", "#^2", r"\exp#", r"\max(#, b)"]


def is_proved(line):
    step = read(line)
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions, WORK).uses is not None


def random_step(rng):
    """An optimum against its body at a point, or against a slightly different optimum."""
    parts = [[r"\sup", r"\inf"], SETS, BODIES, AROUND, AROUND]
    first = [rng.choice(each) for each in parts]
    second = [rng.choice(p) if rng.random() < 0.2 else x for p, x in zip(parts, first, strict=True)]
    if rng.random() < 0.5:
        second[3:] = second[4], second[3]

    def side(operator, where, body, inner, outer):
        value = f"{operator}_{{{where}}} ({inner.replace('#', f'({body})')})"
        if rng.random() < 0.15:
            value = inner.replace("#", f"({body.replace('t', 's')})")
        return outer.replace("#", f"({value})")

    order = rng.choice([r"\leq", r"\geq", r"\leq", r"\geq", "=", "<"])
    return f"{side(*first)} {order} {side(*second)}"


@pytest.mark.parametrize("line", lines(FALSE))
def test_a_step_just_outside_a_rule_is_not_proved(line):
    assert not is_proved(line)


def test_no_random_step_is_both_proved_and_refuted():
    rng = Random(0)
    steps = [random_step(rng) for _ in range(int(os.environ.get("SOUNDNESS_EXAMPLES", "25")))]
    proved = [line for line in steps if read(line).relation and is_proved(line)]
    assert len(proved) >= len(steps) // 10
    assert [line for line in proved if Refuter().spot_check(read(line)).counterexample] == []


def _one_point_for_all_terms(monkeypatch):
    arbitrary = optima.arbitrary
    monkeypatch.setattr(optima, "arbitrary", lambda problem, around: arbitrary(problem, []))


FAULTS = {
    1: _one_point_for_all_terms,
    2: lambda patch: patch.setattr(problems, "is_random", lambda relation: False),
    4: lambda patch: patch.setattr(optima._Rules, "_require_member", lambda *_: None),
    7: lambda patch: patch.setattr(optima._Rules, "_slope", lambda *_: 1),
    9: lambda patch: patch.setattr(optima, "some_member", lambda optimum: b.constant(0)),
    14: lambda patch: patch.setitem(optima.DUAL, "norm1", "norm1"),
    25: lambda patch: patch.setattr(optima, "is_box", lambda *_: True),
}


@pytest.mark.parametrize("row", FAULTS)
def test_a_planted_fault_is_caught(monkeypatch, row):
    FAULTS[row](monkeypatch)
    assert is_proved(lines(FALSE)[row])


def test_a_tactic_cannot_bring_in_an_index_or_an_assumption():
    step = read(r"\sup_t t^2 \geq 0")
    stray = t.IndexValue(t.SCALAR, t.Index(t.IndexVariable("j", t.Range(t.Index(None, 2), t.ONE))))
    [foreign] = read(r"assume \sup_t t^2 \geq 1; a = a").assumptions

    def follows(move):
        def moves(goal, direction):
            return [move if goal.relation is step.relation else None]

        reducer = optima.Reducer(moves, lambda goal: frozenset())
        return reducer.prove(Sequent(step.relation, ())) is not None

    assert follows(optima.Choose(("left",), b.constant(1)))
    assert not follows(optima.Choose(("left",), stray))
    assert not follows(optima.Choose(("left", "body"), b.constant(1)))
    assert not follows(optima.Cite(foreign, True, ("left",)))
    assert not follows(optima.Unfold(foreign, ("left",)))
