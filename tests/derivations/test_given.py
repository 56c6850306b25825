"""`given` puts a display in force, and never more of it than the page says."""

import pytest

import verifiedml as vml
from verifiedml.reporting import Report
from verifiedml.reporting.wording import verdict

PREAMBLE = r"""
% vml: size n, d, T
% vml: let a, b, \eta \in \mathbb{R}
% vml: let w \in \mathbb{R}^d
% vml: let c_i \in \mathbb{R} for i = 1..n
% vml: let x_t, g_t \in \mathbb{R}^d for t = 0..T
"""


@pytest.fixture
def check(tmp_path):
    def run(given, *claims, directive="given"):
        displays = "".join(f"\\[ {formula} \\]\n" for formula in (given, *claims))
        (tmp_path / "paper.tex").write_text(f"{PREAMBLE}% vml: {directive}\n{displays}")
        return vml.check(tmp_path / "paper.tex")

    return run


def verdicts(report):
    return [verdict(result) for result in report.results]


@pytest.mark.parametrize(
    ("given", "true", "false"),
    [
        (r"R = a^2 + b", r"\frac{\partial R}{\partial a} = 2a", r"R \geq a^2"),
        (r"a^2 + b =: R", r"R \geq b", r"R \geq a^2"),
        (r"e := a - b", r"e + b = a", r"e > 0"),
        (r"L(v) = \|v\|^2", r"\nabla_w L(2w) = 8w", r"L(2w) = 2 L(w)"),
        (r"r_i = c_i - a, \quad i = 1, \dots, n", r"\sum_i r_i = \sum_i c_i - na", r"r_1 = c_1"),
        (r"c_i > 0 \quad \forall i", r"\sum_i c_i > 0", r"\sum_i c_i > 1"),
        (r"e = a - b", r"e + b = a", r"e > 0"),
        (r"I = a + b", r"I - b = a", r"I > 0"),
        (r"a + b =: \pi", r"\pi - b = a", r"\pi > 0"),
        (r"a = \pi", r"a > 3", r"a > 4"),
        (r"b = e^a", r"b > 0", r"b > 1"),
        (r"e^a = b", r"b > 0", r"b > 1"),
        (r"w = \mathbf{0}", r"\|w\|^2 = 0", r"\|w\|^2 = 1"),
        (r"\mathbf{1} = w", r"\|w\|^2 = d", r"\|w\|^2 = 1"),
        (r"w w^\top = I", r"\|w\|^2 = d", r"\|w\|^2 = 2"),
        (r"I := w w^\top", r"\mathrm{tr}(I) = \|w\|^2", r"\mathrm{tr}(I) = d"),
        (r"a = 2b", r"a^2 = 4b^2", r"a = b"),
        (r"a^2 = 4", r"a^4 = 16", r"a = 2"),
        (r"a > b \quad \text{(by assumption)}", r"a - b > 0", r"a > 0"),
    ],
)
def test_a_display_is_a_definition_or_an_assumption(check, given, true, false):
    assert verdicts(check(given, true, false)) == ["given", "proved", "refuted"]


def test_the_directive_may_supply_the_range(check):
    rule, ranges = r"x_{t+1} = x_t - \eta g_t", "given for t = 0..T-1"
    report = check(rule, r"x_0 - x_1 = \eta g_0", "x_1 = x_0", directive=ranges)
    assert verdicts(report) == ["given", "proved", "refuted"]
    assert any("for t = 0..T-1" in fact for fact in report.results[1].uses)


def test_the_rest_of_a_defining_chain_is_checked(check):
    assert verdicts(check("R = (a + b)^2 = a^2 + b^2")) == ["given", "refuted"]
    assert verdicts(check("a + a = 2a =: R", "R = 2a")) == ["proved", "given", "proved"]
    assert verdicts(check(r"0 < a \leq b", "b > 0")) == ["given", "given", "proved"]


def test_numbers_choose_the_relations(check):
    assert verdicts(check("a = 2b = 3b", directive="given 1")) == ["given", "refuted"]
    report = check("a = 2b", "a = b", directive="given 2")
    assert verdicts(report) == ["unsupported", "unsupported"]
    assert "relation 2 of 1" in report.results[0].message


@pytest.mark.parametrize(
    "given",
    [
        r"a = 0 \quad \text{if } b > 0",
        r"a = 0 \quad \text{(w.h.p.)}",
        r"b > 0 \implies a = 0",
        r"a = 0 \quad \text{or} \quad b = 0",
        r"a \approx 0",
        r"I = a w w^\top",
        r"a = \zeta + 1",
    ],
)
def test_what_cannot_be_taken_whole_is_a_finding_and_decides_nothing(check, given):
    report = check(given, "a = 0")
    assert not report.results[0].ok
    assert verdicts(report)[-1] == "unsupported"


def test_one_value_does_not_define_a_function(check):
    assert verdicts(check("f(a) = 0", "f(b) = 0")) == ["unsupported", "unsupported"]


def test_given_steps_alone_check_nothing(check):
    assert not check("a = b").ok


def test_the_report_keeps_what_was_given(check):
    report = check("a = b", "b + 1 = a + 1")
    assert report.ok
    assert Report.from_json(report.to_json()).results == report.results
    assert "1 proved, 1 given" in str(report)


@pytest.mark.parametrize("argument", ["a", "1 2", "first", "for"])
def test_a_wrong_argument_is_a_finding(check, argument):
    report = check("a = b", "a = b", directive=f"given {argument}")
    assert not report.ok
    assert "proved" not in verdicts(report)


def test_a_bracket_after_the_derivative_of_an_abbreviation_may_be_its_point(check):
    report = check("G = a^2", r"\frac{\partial G}{\partial a}(a) = 2a^2")
    assert verdicts(report) == ["given", "unsupported"]
    assert "may be its point" in report.results[1].message
