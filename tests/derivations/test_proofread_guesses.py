import pytest

import verifiedml as vml
from verifiedml.derivations.proofreading.annotating.plans import plan_for
from verifiedml.derivations.proofreading.displays import proofread_display
from verifiedml.derivations.proofreading.running import passages_in


@pytest.fixture
def last(tmp_path):
    def run(text, name="paper.tex"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        result = vml.proofread(path, jobs=1).results[-1]
        assert "INTERNAL" not in result.message
        return result

    return run


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \Sigma_{12} \Sigma_{22}^{-1} = \Sigma_{22}^{-1} \Sigma_{12} \]",
        r"\[ x y^\top = y^\top x \]",
        r"Then \[ L(u^*) = p \] and so \[ p \geq L(v) \]",
        r"\[ x^\top A x = x x^\top A \]",
        r"\[ |2A| = 2 |A| \]",
        r"\[ \nabla_w (y - z)^2 = 0 \]",
        r"\[ \frac{\partial L}{\partial w} + w = w \]",
        r"Let $y = x^2$. \[ \frac{d}{dx} (x y) = y \]",
        r"\[ \sqrt{a - b} = \sqrt{b - a} \]",
        r"We want to show that \[ z = a + b \] Indeed, \[ z - a = b \]",
        r"Let $a = b$ in the special case. In general, \[ (a + b)^2 = 4ab \]",
        r"\[ g + E[X] \leq E[g] + E[X] \]",
        r"Let $f$ be a function. \[ (a f)(x + y) = f(ax + ay) \]",
        r"Let $z = a x$. \[ E[z^2] = E[z]^2 \]",
    ],
)
def test_no_guess_makes_a_wrong_step_hold(last, text):
    assert last(text).verdict != "holds"


@pytest.mark.parametrize(
    ("prose", "right", "wrong"),
    [
        (
            "",
            r"\frac{\partial}{\partial x} x^\top A x = x^\top (A + A^\top)",
            r"\frac{\partial}{\partial x} x^\top A x = x^\top (A - A^\top)",
        ),
        (
            r"Let $x \in \mathbb{R}^d$.",
            r"\frac{\partial (Ax)}{\partial x} = A^\top",
            r"\frac{\partial (Ax)}{\partial x} = 2 A^\top",
        ),
        (
            r"Let $A = U S V^\top$, where $U$ and $V$ are orthogonal matrices.",
            r"A^\top A = V S^\top S V^\top",
            r"A^\top A = V S S^\top V^\top",
        ),
        (
            r"Let $a_k \geq 0$.",
            r"\sum_{i=1}^k a_i + \sum_{j=1}^n a_j \geq \sum_{i=1}^k a_i",
            r"\sum_{i=1}^k a_i \geq \sum_{j=1}^n a_j",
        ),
        (
            "",
            r"\sum_{i=1}^n a_i + b_i = \sum_{i=1}^n b_i + \sum_{i=1}^n a_i",
            r"\sum_{i=1}^n a_i + b = \sum_{i=1}^n (a_i + b)",
        ),
        (
            "",
            r"\sum_{s=1}^T f(x_s) - f(x^*) = \sum_{s=1}^T (f(x_s) - f(x^*))",
            r"\sum_{s=1}^T f(x_s) - f(x^*) = \sum_{s=1}^T (f(x_s) + f(x^*))",
        ),
        (
            "",
            r"\sum_{t=1}^T 2 r_{a_t} = 2 \sum_{t=1}^T r_{a_t}",
            r"\sum_{t=1}^T r_{a_t} = \sum_{t=1}^T r_{b_t}",
        ),
        (
            "",
            r"a (b + 1) = ab + a \quad \text{(for odd $k$, $c^k + 1 = 0$)}",
            r"a (b + 1) = ab \quad \text{(for odd $k$, $c^k + 1 = 0$)}",
        ),
        (
            "",
            r"\sup_{x \in S} f(x) \leq 2 (R(S) + c) = 2 R(S) + 2c",
            r"\sup_{x \in S} f(x) \leq 2 (R(S) + c) = 2 R(S) + c",
        ),
        ("", r"\E[X + Y] = \E[X] + \E[Y]", r"\E[X Y] = \E[X] \E[Y]"),
        ("", r"\norm{2x} = 2 \norm{x}", r"\norm{x + y} = \norm{x} + \norm{y}"),
        ("", r"E[2X \bigm| Y] = 2 E[X \bigm| Y]", r"E[X \bigm| Y] = E[X]"),
    ],
)
def test_a_guess_makes_a_step_hold_but_not_its_wrong_twin(last, prose, right, wrong):
    assert last(rf"{prose} \[ {right} \]").verdict == "holds"
    assert last(rf"{prose} \[ {wrong} \]").verdict != "holds"


@pytest.mark.parametrize(
    ("file", "settings", "document"),
    [
        ("main.tex", r"\newcommand{\twice}[1]{2 #1} \input{missing}", "chapter.tex"),
        ("_macros.tex", r"\def\twice#1{2 #1}", "page.md"),
        ("conf.py", r"""config = {"macros": {"twice": ["2 \\cdot #1", 1]}}""", "part/page.md"),
    ],
)
def test_macros_are_taken_from_the_files_nearby(last, tmp_path, file, settings, document):
    text = "$$\n\\twice{a} - a = a\n$$\n"
    assert last(text, document).verdict == "open"
    (tmp_path / file).write_text(settings, encoding="utf-8")
    assert last(text, document).verdict == "holds"


def test_the_documents_own_macro_wins(last, tmp_path):
    (tmp_path / "other.tex").write_text(r"\newcommand{\R}{3}", encoding="utf-8")
    assert last(r"\newcommand{\R}{2} \[ \R a - a = a \]").verdict == "holds"


def test_the_patch_skips_a_step_that_needs_a_guessed_macro(tmp_path):
    path = tmp_path / "paper.tex"
    path.write_text(r"\[ \norm{2x} = 2 \norm{x} \]", encoding="utf-8")
    (passage,) = passages_in(path)
    plan = plan_for(passage, proofread_display(passage, 0), 0)
    assert plan.skips == (r"skip the document does not define \norm",)
