"""Each case needs one condition of the moves, which no whole proof in `proofs/` depends on."""

import pytest
from random_steps import read

import verifiedml as vml
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.statements import may_have_kinks
from verifiedml.derivations.theorems import formulas, instances

LENGTH = r"""
% vml: size d
% vml: let x \in \mathbb{R}^d
% vml: theorem length
\[ \|x + x\| \geq 0 \]
% vml: qed
% vml: reset
% vml: theorem other
\[ 1 > 0 \]
"""
INDUCTION = r"""
% vml: size n
% vml: function f: \mathbb{R} \to \mathbb{R}
% vml: theorem rough
\[ \forall k \in 1..n : f \text{ convex} \implies k \geq 1 \]
% vml: induction on k
% vml: step
% vml: qed
"""


def last_theorem(text):
    return read_text(text).steps[-1].theorem


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("apply length with d = 2", "needs a value for x"),
        ("apply length with d = 0, x = 0", "a dimension is a positive number"),
    ],
)
def test_a_theorem_needs_a_possible_value_for_each_unknown(move, reason):
    steps = last_theorem(f"{LENGTH}% vml: {move}\n% vml: qed").steps
    assert any(reason in step.reason for step in steps)


def test_a_premise_that_an_induction_may_drop_allows_no_kinks():
    assert not last_theorem(INDUCTION).kinks
    assert last_theorem(INDUCTION.replace("% vml: induction on k\n% vml: step\n", "")).kinks


def test_a_subgradient_still_allows_kinks_after_it_was_a_formula():
    step = read(r"assume y \in \partial f(x); f(x) = 0")
    again = formulas.as_assumption(formulas.formula_of(step.assumptions[-1]), "")
    assert may_have_kinks([again]) == {step.relation.left.function}


def test_a_relation_between_suprema_has_no_opposite():
    """At ∞ − ∞ it claims nothing, and neither would its opposite."""
    assert formulas.opposite(read(r"\sup_t g(t) - \sup_t h(t, a) > 0").relation) is None


@pytest.mark.parametrize(("end", "is_total"), [("n", True), (r"\infty", False)])
def test_a_series_must_be_shown_to_be_defined(end, is_total):
    assert instances._is_total(read(rf"\sum_{{i=1}}^{end} i = 0").relation.left) == is_total


def test_a_step_is_not_refuted_against_a_hypothesis_that_only_theorems_can_use(tmp_path):
    directives = r"let x \in \mathbb{R}", r"assume x > 1 \lor x < -1"
    path = tmp_path / "step.tex"
    path.write_text("".join(f"% vml: {each}\n" for each in directives) + r"\[ x^2 > 1 \]")
    [found] = vml.check(path).results
    assert found.verdict == "unsupported"


def test_a_case_makes_an_optimum_over_its_variable_ambiguous():
    lines = [r"let x \in \mathbb{R}", "theorem cases", r"\[ x^2 \geq 0 \]", "case x > 1"]
    lines += [r"\[ \inf_x x^2 = 0 \]", r"case x \leq 1", "qed"]
    text = "\n".join(line if line.startswith("\\") else f"% vml: {line}" for line in lines)
    assert any("may run over all values" in step.reason for step in last_theorem(text).steps)
