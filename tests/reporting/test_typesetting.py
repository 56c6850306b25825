"""From a document's LaTeX to MathML."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.derivations.reading import read
from verifiedml.reporting.html import views
from verifiedml.reporting.html.mathml import typeset

ROOT = Path(__file__).parents[2]
CHILDREN = {
    **dict.fromkeys(["mi", "mn", "mo", "mtext", "mspace"], 0),
    **dict.fromkeys(["msqrt", "mtd"], 1),
    **dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2),
    **dict.fromkeys(["msubsup", "munderover"], 3),
    **dict.fromkeys(["formula", "math", "mrow", "mtable", "mtr"]),
}


def tree(latex):
    """Fails unless it is well-formed MathML."""
    root = ElementTree.fromstring(f"<formula>{''.join(typeset(latex))}</formula>")
    for element in root.iter():
        assert CHILDREN[element.tag] in (None, len(element))
    return root


def outline(element):
    parts = [outline(child) for child in element if child.tag != "mspace"]
    if element.tag in ("formula", "math", "mrow"):
        return "".join(parts)
    return f"{element.tag[1:]}<{' '.join(parts)}>" if parts else element.text or ""


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\frac12 x^23 - y_{10}", "frac<1 2>sup<x 2>3−sub<y 10>"),
        (r"\sum_{i=1}^n x^2_i \le \max_k a", "underover<∑ i=1 n>subsup<x i 2>≤under<max k>a"),
        (r"(a+b)^\top f''^2 g'", "sup<(a+b) ⊤>sup<f ′′2>g′"),
        (r"\sqrt[3]{x} \sqrt y \hat{w}_i", "root<x 3>sqrt<y>sub<over<w ^> i>"),
        (r"\mathbb{R} \mathbb1 \mathbf{\theta x} \mathcal L \mathrm{tr}", "ℝ𝟙𝛉𝐱ℒtr"),
        (r"\left. x \right|_{t} \in (0, 1]", "sub<x| t>∈(0,1]"),
        (r"\left\| x \right\| \Big\| \lVert y \rVert", "‖x‖‖‖y‖"),
        (r"\begin{cases} 1 & a \\ 0 & b \end{cases}", "{table<tr<td<1> td<a>> tr<td<0> td<b>>>"),
        (r"a < \text{<b> &lt; c}", "a<<b> &lt; c"),
    ],
)
def test_structure(latex, expected):
    assert outline(tree(latex)) == expected


@pytest.mark.parametrize(
    "latex",
    [
        *(r"\href{u}{a}", r"\color{red} a", r"\phantom{-} a", r"\def\a{b} \a", r"\mine{a}", "a \\"),
        *(r"\frac{a}", "{a", "a}", "(a", "a)", "x^2^3", "x_1_2", "x^", r"\left( a", r"\text{a"),
        *(r"\begin{cases} a", r"\mathbb{\alpha}", "{" * 2000, r"\hat" * 1000, "a+" * 10**6),
    ],
    ids=lambda latex: latex[:20],
)
def test_a_formula_is_typeset_whole_or_not_at_all(latex):
    assert typeset(latex) == ()


PIECES = r"""a b 7 { } { } ( ) ^ _ ' & \\ < - | \frac \sqrt \hat \left \right \big \sum \text
    \binom \mathrm \substack \begin{cases} \end{cases} [ ] " \,"""


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7))
def test_no_letter_is_lost(pieces):
    root = tree(" ".join(pieces))
    if len(root) and r"\text" not in pieces:
        shown = re.findall("[ab7]", "".join(root.itertext()))
        assert sorted(shown) == sorted(piece for piece in pieces if piece in "ab7")


def test_every_step_of_the_corpus_is_typeset():
    files = [*ROOT.glob("properties/*/*.tex"), *ROOT.glob("tests/derivations/corpus/*.tex")]
    formulas = [step.latex for file in files for step in read(file).steps if step.latex]
    assert len(formulas) > 500
    assert [latex for latex in formulas if not len(tree(latex))] == []


def test_macros_mean_what_they_meant_at_each_step(tmp_path):
    (tmp_path / "a.tex").write_text(
        r"""% vml: let a, t \in \mathbb{R}
        \newcommand{\f}[1]{#1^2}
        \[ \f{a} \geq 0 \label{one} \quad \text{(a square)} \]
        \renewcommand{\f}[1]{2#1}
        \[ a > 0 \implies \f{a} > 0 \]
        \[ \left. \f{t} \right|_{t=a} = \left( a + a \right) \]
        \[ = \f{a} \]
        \[ a \overset{d}{=} a \]
        % vml: nonsense"""
    )
    steps = vml.check(tmp_path / "a.tex").results
    assert steps[0].statement == r"\f{a} \geq 0"
    assert [outline(tree(views.latex(step))) for step in steps] == [
        *("sup<a 2>≥0", "a>0⟹2a>0", "sub<2t| t=a>=(a+a)", "(a+a)=2a"),
        *("", ""),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("e^(−m) and ‖w‖_A", "e<sup>−m</sup> and ‖w‖<sub>A</sub>"),
        ("max_n, n_rows, x^10, x^0.5 and <a>", "max_n, n_rows, x^10, x^0.5 and &lt;a&gt;"),
        (r"$x$ costs $5 or $6", "<math><mi>x</mi></math> costs $5 or $6"),
        (r"$\mine < 1$", r"$\mine &lt; 1$"),
    ],
)
def test_statements(text, expected):
    assert views.prose(text) == expected
