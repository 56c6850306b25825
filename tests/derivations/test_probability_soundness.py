"""The prover alone proves nothing about random symbols that some law refutes."""

import os
import re
from random import Random

import pytest
from probability_steps import step_of
from random_steps import lines

from verifiedml.derivations import tactics
from verifiedml.derivations.core import expectations, independence
from verifiedml.derivations.core.polynomials import OutOfReach, Polynomial
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter

EXAMPLES = int(os.environ.get("SOUNDNESS_EXAMPLES", "200")) // 2
WORK = 10_000
DECLARED = (
    r"size n; let a \in \mathbb{R}; random X, Y, Z \in \mathbb{R}; "
    r"random W_i \in \mathbb{R} for i = 1..n; filtration \mathcal{F}_i for i = 1..n; "
    r"let k, l \in 1..n"
)
# Each holds under some assumptions at most. #u and #v are random terms, and #G and #H conditions.
RULES = r"""
E[#u #v] = E[#u] \cdot E[#v]
E[#u #v] = E[#u] \cdot E[#v]
E[#u] = E[#v]
E[X + W_k] = E[Y + W_l]
E[W_k^2] = E[W_l^2]
E[E[#u \mid \mathcal{F}_n] \mid #G] = E[#u \mid \mathcal{F}_n]
E[#u \mid #G] = E[#u]
E[#u \mid #G] = #u
E[#u #v \mid #G] = #u E[#v \mid #G]
E[#u #v \mid #G] = E[#u] \cdot E[#v \mid #G]
E[E[#u \mid #G] \mid #H] = E[#u \mid #H]
E[E[#u \mid #G] \mid #H] = E[#u \mid #G]
E[#u E[#v \mid #G]] = E[#u #v]
E[E[#u \mid #G] \cdot E[#v \mid #H]] = E[#u #v]
E[#u \mid #G] \geq E[#v \mid #G]
E[#u] \geq #v
E[#u #v] \geq 0
Var(#u + #v) = Var(#u) + Var(#v)
Var(#u) \geq Var(E[#v \mid #G])
P(#u > a) \leq E[#v^2]
E[#u^2] = E[#u]
E[#u^2] = 1
E[#u^3] = a^3 + 3 a
E[e^{#u}] = e^{a + 1/2}
E[e^{\sum_i #u W_i}] = \prod_i E[e^{#u W_i}]
"""
TERMS = [*"XXYYZ", "W_k", "W_l", "W_1", "X Y", "X + Z", "e^Y", r"\sum_j W_j", "a", r"E[X \mid Y]"]
CONDITIONS = ["X", "Y", "Z", "Y, Z", "W_k", r"\mathcal{F}_k", r"\mathcal{F}_l", r"\mathcal{F}_n"]
ASSUMPTIONS = lines(r"""
X, Y independent
X, Y, Z independent
X independent of Y, Z
X, Y iid
W_i independent for i = 1..n
W_i iid for i = 1..n
W_i, X mutually independent for i = 1..n
W_i independent of \mathcal{F}_i for i = 1..n
W_i \mathcal{F}_i-measurable for i = 1..n
Y \mathcal{F}_k-measurable
k \neq l
k \leq l
X \sim N(a, 1)
Y \sim Bernoulli(a)
Z \sim Rademacher
W_i \sim Rademacher for i = 1..n
Z = X + Y
X \geq Y
E[X \mid Y] = 0
E[X] = 0
""")


def random_line(random):
    fillings = {hole: f"({random.choice(TERMS)} + 0)" for hole in "uv"}
    fillings |= {hole: random.choice(CONDITIONS) for hole in "GH"}
    formula = re.sub("#(.)", lambda hole: fillings[hole[1]], random.choice(lines(RULES)))
    assumptions = [f"assume {each}" for each in random.sample(ASSUMPTIONS, random.randint(1, 5))]
    return "; ".join([DECLARED, *assumptions, formula])


def proved_and_refuted(seeds):
    """For each random step that is proved, its line if it is refuted too, and else None."""
    for seed in seeds:
        step = step_of(line := random_line(Random(seed)))
        assert step.relation, f"{line}: {step.reason}"
        if attempt_proof(step.relation, step.assumptions, WORK).uses is not None:
            yield line if Refuter().spot_check(step).counterexample else None


def test_no_random_step_is_both_proved_and_refuted():
    found = list(proved_and_refuted(range(EXAMPLES)))
    assert len(found) >= EXAMPLES // 10
    assert not any(found)


FAULTS = {
    "all is known": (independence.Dependencies, "is_known", lambda *_: True),
    "all is independent": (expectations.Expectations, "_are_apart", lambda *_: True),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_search_finds_a_planted_fault(monkeypatch, fault):
    monkeypatch.setattr(*FAULTS[fault])
    assert any(proved_and_refuted(range(300)))


def test_only_a_random_variable_has_a_mean(monkeypatch):
    """A weight, or a sum over outcomes without one, means nothing on an infinite space."""
    refused = []

    class Probing(tactics.Search):
        def prove(self, goal, order, given=(), *, quickly=False):
            [atom] = goal.atoms
            (name,), (term,) = self.algebra.opened(atom)
            [x] = [Polynomial({((a, 1),): 1}) for a in term.atoms if a.kind == "var"]
            other = self.algebra.new_index(self.algebra.span(name))
            elsewhere = self.algebra.at(x, {name: (other, 0)})
            assert self.mean(x, name, None) == goal
            improper = term, self.algebra.sum([name], x), elsewhere, self.algebra.index((name, 0))
            for each in improper:
                with pytest.raises(OutOfReach, match="outside its conditions"):
                    self.mean(each, name, None)
                refused.append(each)

    monkeypatch.setattr(tactics, "Search", Probing)
    step = step_of(r"random X \in \mathbb{R}; E[X] = 0")
    attempt_proof(step.relation, step.assumptions)
    assert len(refused) >= 4
