"""The hunt for false proofs about matrices, with the prover alone. It must find planted faults."""

import os
import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from random_steps import lines, read

from verifiedml.derivations.core import blocks, matrices
from verifiedml.derivations.core.matrix_rules import MatrixRules
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter

EXAMPLES = int(os.environ.get("SOUNDNESS_EXAMPLES", "40"))
WORK = 25_000

# P and Q stand for matrices. Each line is `left => a right side that may hold => others`.
RULES = r"""
\det(P Q) => \det P \det Q => \det P + \det Q => \det P
\det(P^{-1}) => 1 / \det P => \det P
\det(P + x y^\top) => (1 + y^\top P^{-1} x) \det P => (1 + x^\top P^{-1} y) \det P
\det(I + P Q) => \det(I + Q P) => \det(I + P Q^\top)
\det(a P) => a^d \det P => a \det P
\det P => 0 => |\det P|
\det(M^\top M) => (M_{11} M_{22} - M_{12} M_{21})^2 => (M_{11} M_{22} + M_{12} M_{21})^2
\nabla_A \det(A P) => \det(A P) A^{-\top} => \det(A P) A^{-1}
(P Q)^{-1} => Q^{-1} P^{-1} => P^{-1} Q^{-1}
P^{-1} - Q^{-1} => P^{-1} (Q - P) Q^{-1} => 0 \cdot P
x^\top P x => \lambda_{\max}(P) x^\top x => \lambda_{\min}(P) x^\top x => \|P\|_2 x^\top x => 0
\|P\|_2 => \lambda_{\max}(P) => \|P\|_F => \sqrt{\lambda_{\max}(P^\top P)} => \|Q\|_2
\|P Q\|_2 => \|P\|_2 \|Q\|_2 => \|Q P\|_2
\lambda_{\max}(P + Q) => \lambda_{\max}(P) + \lambda_{\max}(Q) => \lambda_{\min}(P)
P^{1/2} P^{1/2} => P => P^{1/2} => P^\top
\det \begin{pmatrix} P & Q \\ 0 & A \end{pmatrix} => \det P \det A => \det P \det Q
\begin{pmatrix} P & Q \end{pmatrix} \begin{pmatrix} x \\ y \end{pmatrix} => P x + Q y => P y + Q x
"""
MATRICES = ["A", "A", "A", "B", "B", "(-A)", r"(A^\top)", r"(A^\top A)", "(A + B)", "(A + a I)"]
PROPERTIES = ["positive definite", "positive semidefinite", "symmetric", "invertible"]
ASSUMPTIONS = ["a > 0", "a < 0", r"A \succeq B", r"A^\top A = I", "B diagonal", r"x \neq 0"]


def random_step(rng):
    left, *rights = rng.choice(lines(RULES)).split(" => ")
    order = rng.choice(["=", "=", "=", r"\leq", r"\leq", r"\geq", ">", r"\neq"])
    chosen = {letter: rng.choice(MATRICES) for letter in "PQ"}
    formula = f"{left} {order} {rng.choice([rights[0], *rights])}"
    assumed = [f"{name} {rng.choice(PROPERTIES)}" for name in "AB" if rng.random() < 0.8]
    assumed += rng.sample(ASSUMPTIONS, rng.choice([0, 0, 1]))
    formula = re.sub("[PQ]", lambda hole: chosen[hole[0]], formula)
    return "; ".join([*(f"assume {each}" for each in assumed), formula])


def verdict(line):
    step = read(line)
    if step.relation is None:
        return "unread"
    if attempt_proof(step.relation, step.assumptions, WORK).uses is None:
        return "open"
    assert Refuter().search(step).counterexample is None, f"falsely proved: {line}"
    return "proved"


def test_no_random_step_is_both_proved_and_refuted():
    verdicts = Counter(verdict(random_step(Random(seed))) for seed in range(EXAMPLES))
    assert verdicts["proved"] >= EXAMPLES / 8, verdicts
    assert verdicts["unread"] <= EXAMPLES / 4, verdicts


def _also_claims(name, claim):
    """The rule, but with a wrong conclusion in place of its own."""
    sound = getattr(MatrixRules, name)
    return MatrixRules, name, lambda self, *given: claim(self, sound(self, *given), *given)


def _strictly(rules, theorem, *_):
    return rules._theory.record(theorem.polynomial, ">", [])


def _made_strict(rules, matrix, *_):
    rules._theory.definite.append(replace(matrix, is_strict=True))
    return rules._theory.definite[-1]


_minor, _laws = matrices._minor, blocks._laws
FAULTS = {
    r"assume A \succeq 0; \det A > 0": _also_claims("sign_of_determinant", _strictly),
    r"assume A symmetric; assume x \neq 0; x^\top A x < \lambda_{\max}(A) x^\top x": _also_claims(
        "eigenvalue_bound", _made_strict
    ),
    r"\det M = M_{12} M_{21} - M_{11} M_{22}": (
        matrices,
        "_minor",
        lambda algebra, a, rows, columns: _minor(algebra, a, rows, columns[::-1]),
    ),
    r"assume A symmetric; A^{1/2} A^{1/2} = A": (Proof, "_require_definite", lambda *_, **__: None),
    r"\begin{pmatrix} x \\ y \end{pmatrix}^\top \begin{pmatrix} x \\ y \end{pmatrix} = 0": (
        blocks,
        "_laws",
        lambda symbols: [replace(law, right=_laws(symbols)[1].right) for law in _laws(symbols)[:4]],
    ),
}


@pytest.mark.parametrize("line", FAULTS)
def test_a_planted_fault_is_exposed(monkeypatch, line):
    assert verdict(line) == "open"
    monkeypatch.setattr(*FAULTS[line])
    with pytest.raises(AssertionError, match="falsely proved"):
        verdict(line)
