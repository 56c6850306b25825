"""Assumptions and steps that would be proved under a reading that their author may not mean."""

import pytest

from verifiedml.derivations.reading import read_text

DECLARED = [
    r"let \theta, a, m \in \mathbb{R}",
    r"function g: \mathbb{R} \to \mathbb{R}",
    r"random X, Y, Z \in \mathbb{R}",
]
TIED = r"assume m = g(\theta)"


def objections(*lines):
    written = (x if x.startswith(r"\[") else f"% vml: {x}" for x in (*DECLARED, *lines))
    return " ".join(step.reason for step in read_text("\n".join(written)).steps).strip()


@pytest.mark.parametrize(
    "lines",
    [
        (r"define h(\theta) = m + \theta", r"\[ h(1) - h(0) = 1 \]"),
        (r"define h(\theta) = m + \theta", r"assume h(a) = 0"),
        (r"assume a = \arg\min_\theta (m + \theta^2)",),
        (r"define b = \arg\min_\theta (m + \theta^2)",),
        (r"\[ \left. m + \theta \right|_{\theta = 0} = m \]",),
        (r"assume g(\theta) = m + \theta for all \theta",),
        (r"define h(\theta) = m + \theta^2", "assume h convex"),
        ("theorem zero", r"\[ \exists \theta \in \mathbb{R} : m + \theta = 0 \]", "qed"),
    ],
)
def test_what_is_tied_to_a_varied_symbol_is_not_held_fixed(lines):
    assert not objections(*lines)
    assert "may or may not follow it" in objections(TIED, *lines)


def test_a_tie_is_noticed_when_it_comes_second():
    assert "may or may not follow it" in objections(
        r"assume a = \arg\min_\theta (m + \theta^2)", TIED
    )


@pytest.mark.parametrize(
    ("first", "second", "is_one_law"),
    [("p(x)", "p", True), ("p(1)", "p(1)", True), ("p(1)", "p(2)", False), ("p(u)", "p(v)", False)],
)
def test_the_parameters_of_an_unknown_law_are_part_of_its_name(first, second, is_one_law):
    step = rf"\[ \mathbb{{E}}_{{X \sim {first}}}[X] = \mathbb{{E}}_{{X \sim {second}}}[X] \]"
    assert ("one random symbol for each law" not in objections(step)) == is_one_law


def test_a_tied_symbol_may_stand_in_a_function_at_the_declared_point():
    assert not objections(TIED, r"define h(\theta) = m + \theta", r"\[ h(\theta) = m + \theta \]")


@pytest.mark.parametrize(("left", "use"), [("k", "k"), ("k(z)", "k(1)")])
def test_a_parameter_does_not_hide_the_symbol_of_another_definition(left, use):
    inner = rf"define {left} = g(\theta)"
    assert not objections(inner, rf"define h(u) = {use} + u")
    assert r"here \theta is bound" in objections(inner, rf"define h(\theta) = {use} + \theta")


def test_nor_does_a_parameter_that_is_a_function():
    assert "here g is bound" in objections("define L(t) = g(t)^2", "define S(g) = g(0) + L(0)")


@pytest.mark.parametrize(
    ("subject", "read", "unread"),
    [
        ("g", "is convex", "is not convex"),
        ("g", "convex and differentiable", "quasi-convex"),
        ("g", "concave", "log-concave"),
        ("X, Y", "are independent", "are not independent"),
        ("X, Y, Z", "mutually independent", "pairwise independent"),
        ("X, Y", "i.i.d.", "independent given the rest"),
    ],
)
def test_no_word_beside_a_property_is_dropped(subject, read, unread):
    assert not objections(rf"assume {subject} \text{{ {read}}}")
    assert f'"{unread}" is not' in objections(rf"assume {subject} \text{{ {unread}}}")


def test_a_subgradient_anywhere_in_a_theorem_allows_a_kink():
    proof = "theorem slope", r"\[ g'(a) = g'(a) \]", "qed", "theorem any", r"\[ a = a \]"
    proof += "apply slope", "qed"
    assert not objections(*proof)
    hypothesis = r"assume \exists s \in \mathbb{R} : s \in \partial g(a)"
    assert "g must be smooth" in objections(*proof[:3], hypothesis, *proof[3:])
