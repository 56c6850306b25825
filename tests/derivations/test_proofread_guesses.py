import pytest

import verifiedml as vml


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
        r"\[ x^\top A x = x x^\top A \]",
        r"\[ |2A| = 2 |A| \]",
        r"\[ \nabla_w (y - z)^2 = 0 \]",
        r"\[ \frac{\partial L}{\partial w} + w = w \]",
        r"Let $y = x^2$. \[ \frac{d}{dx} (x y) = y \]",
        r"\[ \sqrt{a - b} = \sqrt{b - a} \]",
        r"We want to show that \[ z = a + b \] Indeed, \[ z - a = b \]",
        r"Let $a = b$ in the special case. In general, \[ (a + b)^2 = 4ab \]",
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
    ],
)
def test_a_guess_makes_a_step_hold_but_not_its_wrong_twin(last, prose, right, wrong):
    assert last(rf"{prose} \[ {right} \]").verdict == "holds"
    assert last(rf"{prose} \[ {wrong} \]").verdict != "holds"
