import pickle
from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml.derivations.proofreading.displays import proofread_display
from verifiedml.derivations.proofreading.running import passages_in
from verifiedml.reporting import Report

ERRATA = sorted((Path(__file__).parent / "unannotated").glob("*.tex"))


@pytest.fixture
def proofread(tmp_path):
    def run(text, suffix=".tex"):
        path = tmp_path / f"paper{suffix}"
        path.write_text(text, encoding="utf-8")
        return vml.proofread(path, jobs=1)

    return run


@pytest.fixture
def holds(proofread):
    return lambda text: [result.verdict == "holds" for result in proofread(text).results]


@pytest.mark.parametrize(
    ("prose", "right", "wrong"),
    [
        ("", "(a + b)^2 = a^2 + 2ab + b^2", "(a + b)^2 = a^2 + b^2"),
        ("", "A(B + C) = AB + AC", "AB = BA"),
        ("", r"(AB)^\top = B^\top A^\top", r"(AB)^\top = A^\top B^\top"),
        ("", r"x^\top y = y^\top x", r"x y^\top = y x^\top"),
        ("", r"A^{-1} A B = B", r"A^{-1} B A = B"),
        ("", r"\|x + y\|^2 \leq 2\|x\|^2 + 2\|y\|^2", r"\|x\| \|y\| = |\langle x, y \rangle|"),
        ("", r"\log(ab) = \log a + \log b", r"\log(a + b) = \log a + \log b"),
        ("", r"\frac{a}{b} - 1 = \frac{a - b}{b}", r"\frac{a}{b} \geq 0"),
        ("", r"x^\top y = \sum_{i=1}^d x_i y_i", r"x^\top y = \sum_{i=1}^d x_i^2"),
        ("", r"\|\mathbf{x}\|^2 = \sum_j x_j^2", r"\|\mathbf{x}\| = \sum_j x_j^2"),
        ("", r"\sum_{t=0}^{T-1} (a_{t+1} - a_t) = a_T - a_0", r"\sum_{t=1}^T a_t \leq T a_T"),
        ("", r"\nabla_w \|Xw - y\|^2 = 2X^\top(Xw - y)", r"\nabla_w \|Xw - y\|^2 = X^\top(Xw - y)"),
        (r"Let $A, B \in \mathbb{R}$.", "AB = BA", "AB = A + B"),
        ("Let $A$ be a symmetric matrix.", r"x^\top A y = y^\top A x", r"x^\top A x \geq 0"),
        ("Let $A$ be positive definite.", r"x^\top A x \geq 0", r"x^\top A y \geq 0"),
        ("Put $z = a + b$.", "z^2 - b^2 = a^2 + 2ab", "z^2 - b^2 = a^2"),
        (r"We use $x_{t+1} = x_t - g_t$.", "x_k - x_{k+1} = g_k", "x_k - x_{k+1} = g_{k+1}"),
        ("", r"\mathbb{E}[aX + Y] = a\mathbb{E}[X] + \mathbb{E}[Y]", "E[XY] = E[X] E[Y]"),
        ("", r"E[(x - \mu)^2] = E[x^2] - 2\mu E[x] + \mu^2", "E[x^2] = E[x]^2"),
        ("", r"(Ax)'y = x'A'y", r"(Ax)'y = x'Ay"),
        ("", r"p(x \mid z) p(z) = p(z \mid x) p(x)", r"p(x \mid z) = p(z \mid x) p(z)"),
        (
            r"Let $X_1, \dots, X_n$ be i.i.d. with variance $v$.",
            r"\mathrm{Var}[\sum_{i=1}^n X_i] = n v",
            r"\mathrm{Var}[\sum_{i=1}^n X_i] = n^2 v",
        ),
        ("", r"\|Ax\| \leq \|A\| \|x\|", r"\|Ax\| \geq \|A\| \|x\|"),
        ("", r"p(x \lvert z) p(z) = p(x, z)", r"p(x \lvert z) p(x) = p(x, z)"),
        ("", r"\sum_{i=1}^{n_0} 2 a_i = 2 \sum_{i=1}^{n_0} a_i", r"\sum_{i=1}^{n_0} a_i = n_0 a_1"),
        (
            "",
            r"\sum_{x \in S} \log \frac{f(x)}{g(x)} = \sum_{x \in S} (\log f(x) - \log g(x))",
            r"\sum_{x \in S} \log \frac{f(x)}{g(x)} = \sum_{x \in S} (\log f(x) + \log g(x))",
        ),
        (
            "",
            r"\log \prod_{i=1}^n p(x_i | w) = \sum_{i=1}^n \log p(x_i | w)",
            r"\log \prod_{i=1}^n p(x_i | w) = n \log p(x_1 | w)",
        ),
        ("", r"\|x - 0_d\| = \|x\|", r"\|x - 1_d\| = \|x\|"),
        (r"Let $t \in (0, 1]$.", r"t^2 \leq t", r"t^2 < t"),
    ],
)
def test_a_step_holds_and_its_wrong_twin_does_not(holds, prose, right, wrong):
    assert holds(rf"{prose} We have \[ {right} \]") == [True]
    assert holds(rf"{prose} We have \[ {wrong} \]") == [False]


@pytest.mark.parametrize(
    "before",
    [
        "Here $A$ is not symmetric.",
        r"\begin{example} Let $A$ be symmetric. \end{example}",
        r"\begin{lemma} Let $A$ be symmetric. \end{lemma} \begin{proof} Easy. \end{proof}",
        r"We will show that $A^\top = A$.",
        r"If $A^\top = A$, all is simple. Now the general case.",
    ],
)
def test_what_is_not_in_force_is_not_assumed(holds, before):
    assert holds(rf"{before} We have \[ x^\top A y = y^\top A x \]") == [False]


def test_a_proof_has_the_hypotheses_of_its_theorem_but_not_its_conclusion(holds):
    theorem = r"\begin{theorem} Let $a > 0$. Then \[ b = a^2 \] \end{theorem}"
    proof = r"\begin{proof} We have \[ 2a > a \] Also \[ b + 1 = a^2 + 1 \] \end{proof}"
    assert holds(theorem + proof) == [False, True, False]


def test_a_proof_does_not_lean_on_an_inline_conclusion(holds):
    theorem = r"\begin{lemma} If $c > 0$, then $a \leq b$. \end{lemma} \begin{proof}"
    assert holds(theorem + r"We have \[ a - c \leq a \leq b + c \] \end{proof}") == [True, False]


def test_a_distant_proof_has_the_hypotheses_of_the_theorem_that_it_names(holds):
    text = r"\begin{theorem} \label{t} Let $a > 0$. \end{theorem} \section{Proofs} \begin{proof}"
    assert holds(text + r"[Proof of \ref{t}] We have \[ 2a > a \] \end{proof}") == [True]
    assert holds(text + r"We have \[ 2a > a \] \end{proof}") == [False]


def test_a_step_does_not_hold_by_being_assumed(holds):
    assert holds(r"Note that $a^2 \leq b$. Hence \[ a^2 \leq b \] Hence \[ b \geq a^2 \]") == [0, 0]


def test_a_step_does_not_hold_because_both_sides_were_guessed_to_be_zero(holds):
    assert holds(r"We have \[ \frac{d}{dw} (p + y) = \frac{d}{dw} (p - y) \]") == [False]
    assert holds(r"Note that $2x = 0$. We have \[ 3 x y = x y^2 \]") == [False]
    assert holds(r"Note that $2x = 0$. We have \[ 3 x y = 0 \]") == [True]


def test_contradictory_prose_proves_nothing(holds):
    assert holds(r"Let $a > 1$ and $a < 0$. Then \[ 2a \geq a + 5 \]") == [False]


def test_definitions_are_given_and_used_later(proofread):
    report = proofread(
        r"The loss is \[ L(w) = \|Xw - y\|^2 = (Xw - y)^\top (Xw - y). \]"
        r"Its gradient is \[ \nabla L(w) = 2 X^\top (Xw - y). \]"
        r"Setting it to zero, \[ X^\top (Xw - y) = 0, \] and so \[ X^\top X w = X^\top y. \]"
    )
    assert [each.verdict for each in report.results] == [
        "given",
        "holds",
        "holds",
        "given",
        "holds",
    ]
    assert Report.from_json(report.to_json()) == report


def test_a_cited_equation_is_used(holds):
    text = r"One shows \begin{equation} \label{eq:a} a + b \leq c \end{equation} Next, \[ 1 < 2 \]"
    assert holds(text + r"By \eqref{eq:a}, \[ a \leq c - b \]")[-1]
    assert not holds(text + r"Besides, \[ a \leq c - b \]")[-1]


def test_the_authors_directives_win(holds):
    assert holds("% vml: let A, B \\in \\mathbb{R}\n\\[ A B C = B A C \\]") == [True]
    assert holds("% vml: assume a > 0\n\\[ 2a > a \\]") == [True]


def test_the_guesses_make_check_prove_the_step(proofread, tmp_path):
    display = r"\[ \log \prod_{i=1}^n \frac{p_i}{z} = \sum_{i=1}^n \log p_i - n \log z \]"
    [result] = proofread(display).results
    annotated = tmp_path / "annotated.tex"
    annotated.write_text("".join(f"% vml: {guess}\n" for guess in result.guesses) + display)
    assert (result.verdict, vml.check(annotated).results[0].verdict) == ("holds", "proved")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".md", "# Title\n\nLet $A$ be *symmetric*. Then\n\n$$x^T A y = y^T A x$$\n"),
        (".rst", "Let :math:`A` be symmetric. Then\n\n.. math:: x^T A y = y^T A x\n"),
        (
            ".ipynb",
            '{"cells": [{"cell_type": "markdown", "source": "Let $A$ be symmetric."},'
            '{"cell_type": "markdown", "source": "$$x^T A y = y^T A x$$"}]}',
        ),
    ],
)
def test_the_prose_of_each_format_is_read(proofread, suffix, text):
    assert proofread(text, suffix).ok
    assert not proofread(text.replace("symmetric", "square"), suffix).ok


def test_a_where_clause_after_a_blank_line_belongs_to_its_display(proofread):
    assert proofread("We have\n\n$$z - b = a$$\n\nwhere $z = a + b$.\n", ".md").ok


def test_a_passage_can_be_sent_to_another_process():
    passage = passages_in(ERRATA[0])[0]
    assert proofread_display(pickle.loads(pickle.dumps(passage)), 0)[0].verdict == "holds"
