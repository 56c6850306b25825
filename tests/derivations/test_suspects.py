import re
from pathlib import Path

import pytest

import verifiedml as vml

ERRATA = sorted((Path(__file__).parent / "errata").glob("*.tex"))
SQUARE = r"(a - b)^2 &= (a - b)(a - b) \\ &= %s \\ &= a(a - 2b) + b^2"


@pytest.fixture
def results(tmp_path):
    def run(text):
        path = tmp_path / "paper.tex"
        path.write_text(text, encoding="utf-8")
        return vml.proofread(path, jobs=1).results

    return run


@pytest.fixture
def last(results):
    return lambda step, prose="We have": results(rf"{prose} \[ {step} \]")[-1]


@pytest.mark.parametrize("erratum", ERRATA, ids=lambda path: path.stem)
def test_an_erratum_is_suspect_and_its_correction_holds(results, erratum):
    right, wrong = results(re.sub(r"% vml:.*\n", "", erratum.read_text(encoding="utf-8")))
    assert (right.verdict, wrong.verdict) == ("holds", "suspect")
    assert wrong.witness is not None


@pytest.mark.parametrize(
    ("left", "wrong", "right"),
    [
        ("(a - b)^2", "= a^2 + 2ab + b^2", "= a^2 - 2ab + b^2"),
        ("(a + b)^2", "= a^2 + ab + b^2", "= a^2 + 2ab + b^2"),
        ("(a + b)(a - b)", "= a^2 - b", "= a^2 - b^2"),
        ("a^2 + 2ab + b^2 + c", "= (a - b)(a - b) + c", "= (a + b)(a + b) + c"),
        ("a c - (a + b) c", "= b c", "= -b c"),
        ("2a - 2b + c", "= c + 2 a - b", "= c + 2 a - 2b"),
        ("c - a - b", "= c - (a - b)", "= c - (a + b)"),
        ("c a + c b + c e", "= c a + b + e", "= c (a + b + e)"),
        (r"\sum_{t=0}^{T-1} (a_{t+1} - a_t)", "= a_T - a_1", "= a_T - a_0"),
        (r"\sum_{i=1}^n a_i - n m", r"= \sum_{i=1}^n a_i - m", r"= \sum_{i=1}^n (a_i - m)"),
        (r"\nabla_w \|Xw - y\|^2", "= 2X(Xw - y)", r"= 2X^\top(Xw - y)"),
        (r"(AB)^\top", r"= A^\top B^\top", r"= B^\top A^\top"),
        (r"\|x + y\|", r"\geq \|x\| + \|y\|", r"\leq \|x\| + \|y\|"),
    ],
)
def test_the_suggestion_is_the_step_with_its_slip_undone(last, left, wrong, right):
    result = last(f"{left} {wrong}")
    assert (result.verdict, result.suggestion) == ("suspect", f"{left} {right}")
    assert last(result.suggestion).verdict == "holds"


def test_a_suggestion_keeps_the_macros_of_its_author(last):
    macros = r"\newcommand{\norm}[1]{\left\|#1\right\|} \newcommand{\x}{\mathbf{x}} We have"
    result = last(r"\norm{\x - y}^2 = \norm{\x + y}^2 + 4 \x^\top y", macros)
    assert result.suggestion == r"\norm{\x - y}^2 = \norm{\x + y}^2 - 4 \x^\top y"
    result = last(r"\norm{\x}^2 - 2 \x^\top y + \norm{y}^2 = \norm{\x + y}^2", macros)
    assert result.suggestion.endswith(r"= \norm{\x - y}^2")


def test_a_slip_within_a_chain_is_reported_once(results):
    found = results(r"We have \begin{align} %s \end{align}" % (SQUARE % "a^2 + 2ab + b^2"))
    assert [each.verdict for each in found] == ["holds", "suspect", "open"]
    assert "same slip" in found[2].message


def test_a_false_rearrangement_is_suspect_though_no_edit_mends_it(results):
    found = results(r"We have \begin{align} %s \end{align}" % (SQUARE % "a^3 + 5ab + b"))
    assert [each.verdict for each in found] == ["holds", "suspect", "open"]
    assert "same slip" in found[2].message
    found = results(r"We have \[ (a - b)^2 = (a - b)(a - b) = a^3 + 5ab + b \]")
    assert [each.verdict for each in found] == ["holds", "suspect"]


def test_a_fact_that_makes_a_term_zero_does_not_hide_its_sign(last):
    prose = r"Note that $\langle x, y \rangle = 0$. We have"
    step = r"\|x + y\|^2 = \|x\|^2 %s 2 \langle x, y \rangle + \|y\|^2"
    assert [last(step % sign, prose).verdict for sign in "+-"] == ["holds", "suspect"]


def test_a_mean_that_is_written_out_is_not_taken_for_zero(last):
    step = r"\mathrm{Var}[X] + 1 = \mathbb{E}[X^2] - \mathbb{E}[X] + 1"
    assert last(step, "We center it later. We have").suggestion.endswith("[X]^2 + 1")


def test_a_slip_does_not_pass_for_a_definition(results):
    text = r"The loss is \[ L(w) = \|Xw - y\|^2. \] "
    text += r"Its gradient is \[ \nabla L(w) = X^\top (Xw - y). \]"
    assert [each.verdict for each in results(text)] == ["given", "suspect"]


def test_shapes_that_the_text_states_must_fit(last):
    prose = r"Let $X \in \mathbb{R}^{n \times d}$ and $W \in \mathbb{R}^{n \times h}$. Put"
    result = last("H = X W", r"Let $H \in \mathbb{R}^{d \times h}$. " + prose)
    assert (result.verdict, result.suggestion) == ("suspect", r"H = X^\top W")
    assert (
        last(result.suggestion, r"Let $H \in \mathbb{R}^{d \times h}$. " + prose).verdict == "given"
    )


@pytest.mark.parametrize(
    ("step", "hypothesis"),
    [
        (r"a + b^2 \geq b^2", "a > 0"),
        (r"x^\top A y = y^\top A x", "A symmetric"),
        (r"\mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y]", "X, Y independent"),
        (r"\mathrm{Var}[X] + 1 = \mathbb{E}[X^2] + 1", r"\mathbb{E}[X] = 0"),
        (r"\sum_{i=1}^n w_i (a_i - c) = \sum_{i=1}^n w_i a_i - c", "w_i = 1"),
        (r"u u^\top u + v = u + v", r"u^\top u = 1"),
        (r"\|x + y\|^2 = \|x\|^2 + \|y\|^2", r"\langle x, y \rangle = 0"),
        (r"-\|h\|^2 < 0", "equality"),
    ],
)
def test_a_step_that_a_natural_hypothesis_makes_true_is_open_and_names_it(last, step, hypothesis):
    result = last(step)
    assert result.verdict == "open"
    assert hypothesis in result.message


@pytest.mark.parametrize(
    ("prose", "step"),
    [
        ("We have", "(a + b)^2 = a^2 + c"),
        ("We have", "f(-x) + 1 = f(x) + 1"),
        ("We have", r"x^2 + 1 = 3 x"),
        ("We have $a = 1$ in Asia, $b = 1$ in Europe and $c = 1$ elsewhere. So", "c + a = 1 - b"),
        ("Let $a, b > 0$. In general", r"(a + b)^2 \neq a^2 + b^2 + 2 a^2"),
        ("Let $F(x) = x^3$. We have", r"\frac{dF}{dx}(x) = 3 x^2"),
        (r"Put $e = \sqrt{a / (2n)}$. It follows by taking", r"e = \sqrt{2 a / n}"),
        ("We have", r"\sum_{i=1}^n a_i (b_i + 1) = \sum_{i=1}^n a_i b_i + a_i"),
        ("It is not true that", "(a - b)^2 = a^2 + 2ab + b^2"),
        ("Let $x$ be a root. It must satisfy", "x^3 + x = 5 x^2 + 7"),
        ("Put $z = a + b$. In the second model we get", "z = a - b"),
    ],
)
def test_what_may_be_meant_is_not_suspect(last, prose, step):
    assert last(step, prose).verdict != "suspect"


@pytest.mark.parametrize(
    ("prose", "step"),
    [
        ("We have", r"12 E(I_1) = 12 \big( \frac{11}{12} \big)^n"),
        ("We have", r"\int_y f(x, y) dx dy = \big( \int_y f(x, y) dy \big) dx"),
        ("We have", r"\frac{6 (y - 1)^4}{3} = 2 (y - 1)^4 \;\;\; y \in (1, 2)"),
        ("We have", r"\frac{t^2}{2 t} = \frac{t}{2} ~~~~ t > 0"),
        ("We have", r"u_t - \eta \frac{\partial L}{\partial u_t} = u_{t+1}"),
        ("We have", r"2 b k m + m^2 \geq -2 |c k m| + m^2"),
        ("Let $b = c$. Then", r"\frac{\partial (c a b)}{\partial c} = a b"),
    ],
)
def test_right_steps_that_a_guess_gets_wrong_are_not_suspect(results, prose, step):
    assert "suspect" not in [result.verdict for result in results(rf"{prose} \[ {step} \]")]
