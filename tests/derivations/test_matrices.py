"""Determinants, eigenvalues, roots, blocks and inverses: read, proved, refuted and evaluated."""

from random import Random

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from random_steps import lines, read

from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.refuter import Refuter, operators

MORE = (
    r"let X, Y \in \mathbb{R}^{n \times d}; let C \in \mathbb{R}^{d \times d}; "
    r"let D \in \mathbb{R}^{n \times n}; let w \in \mathbb{R}^n; "
)

PROVED = r"""
assume a > 0; assume A \succeq 0; assume D \succ 0; (I + a X^\top D^{-1} X A)^{-1}
    = I - a X^\top (D + a X A X^\top)^{-1} X A
assume A, B invertible; (A B)^{-1} = B^{-1} A^{-1}
assume A invertible; (A^{-1})^{-1} = A
assume A, B invertible; A^{-1} - B^{-1} = A^{-1} (B - A) B^{-1}
assume A invertible; assume 1 + y^\top A^{-1} x \neq 0; (A + x y^\top)^{-1} = A^{-1} -
    \frac{A^{-1} x y^\top A^{-1}}{1 + y^\top A^{-1} x}
assume A \succ 0; (A^{-1} + x x^\top)^{-1} x = \frac{A x}{1 + x^\top A x}
assume A \succ 0; x^\top (A + x x^\top)^{-1} x = \frac{x^\top A^{-1} x}{1 + x^\top A^{-1} x}
assume A, D, D^{-1} + Y A^{-1} X^\top invertible; (A + X^\top D Y)^{-1} = A^{-1} - A^{-1}
    X^\top (D^{-1} + Y A^{-1} X^\top)^{-1} Y A^{-1}
assume A \succ 0; assume D \succ 0; (A^{-1} + X^\top D^{-1} X)^{-1} X^\top D^{-1} = A X^\top (X
    A X^\top + D)^{-1}
assume a > 0; (X^\top X + a I)^{-1} X^\top w = X^\top (X X^\top + a I)^{-1} w
assume a > 0; x^\top (X^\top X + a I)^{-1} X^\top w = x^\top X^\top (X X^\top + a I)^{-1} w
assume a > 0; \operatorname{tr}(X (X^\top X + a I)^{-1} X^\top) = d - a
    \operatorname{tr}((X^\top X + a I)^{-1})
assume I + A B invertible; (I + A B)^{-1} A = A (I + B A)^{-1}
assume X^\top X invertible; (X (X^\top X)^{-1} X^\top)^2 = X (X^\top X)^{-1} X^\top
assume X^\top X invertible; \operatorname{tr}(I - X (X^\top X)^{-1} X^\top) = n - d
assume A invertible; assume a \neq 0; (a A)^{-1} = \frac{1}{a} A^{-1}
assume A, B, A + B invertible; (A^{-1} + B^{-1})^{-1} = A (A + B)^{-1} B
\det(A B) = \det(A) \det(B)
\det(I_d) = 1
assume a > 0; \det(a A) = a^d \det A
assume A invertible; \det(A^{-1}) = 1 / \det A
assume A \succ 0; \log \det(A^{-1}) = -\log \det A
assume A \succ 0; |2 \pi A|^{-1/2} = (2 \pi)^{-d/2} |A|^{-1/2}
assume A \succ 0; assume B \succ 0; \log \frac{|A|}{|B|} = \log |A B^{-1}|
assume A invertible; \det(A + x y^\top) = (1 + y^\top A^{-1} x) \det A
assume A \succ 0; \log \det(A + x x^\top) = \log \det A + \log(1 + x^\top A^{-1} x)
\det(I + X Y^\top) = \det(I + Y^\top X)
assume a > 0; \det(X^\top X + a I) = a^{d - n} \det(X X^\top + a I)
assume A, D invertible; \det(A + X^\top D Y) = \det(D^{-1} + Y A^{-1} X^\top) \det D \det A
\det((A + B) C) = \det(A + B) \det C
\det(X^\top X) \geq 0
assume A^\top A = I; \det(A)^2 = 1
assume A^\top A = I; A A^\top = I
assume A^\top A = I; A^{-1} = A^\top
assume A^\top A = I; \|A x\| = \|x\|
assume A \succ 0; \det(A^{1/2}) = \sqrt{\det A}
assume A \succ 0; A^{-1/2} A A^{-1/2} = I
assume A \succ 0; \|A^{-1/2} x\|^2 = x^\top A^{-1} x
assume A \succeq 0; A^{1/2} A = A A^{1/2}
assume A \succ 0; A^{1/2} \succ 0
assume B \succ 0; assume A = A^\top; assume A \succeq B; B^{-1} \succeq A^{-1}
assume B \succ 0; assume A \succeq B; B^{-1} \succeq A^{-1}
assume A \succ 0; assume B invertible; B^\top A B \succ 0
assume X^\top X invertible; (X^\top X)^{-1} \succ 0
assume X^\top X invertible; I - X (X^\top X)^{-1} X^\top \succeq 0
\|A x\| \leq \|A\|_2 \|x\|
\|X (x - y)\| \leq \|X\|_2 \|x - y\|
\|X^\top w\|^2 \leq \|X\|_2^2 \|w\|^2
\|A B\|_2 \leq \|A\|_2 \|B\|_2
\|A + B\|_2 \leq \|A\|_2 + \|B\|_2
\|a A\|_2 = |a| \cdot \|A\|_2
\|I_d\|_2 = 1
x^\top A y \leq \|A\|_2 \|x\| \|y\|
assume \|A\|_2 \leq a; \|A x\| \leq a \|x\|
\|X\|_2 \leq \|X\|_F
\|A B\|_F \leq \|A\|_2 \|B\|_F
\|X\|_2^2 = \lambda_{\max}(X^\top X)
assume A = A^\top; x^\top A x \leq \lambda_{\max}(A) \|x\|^2
assume A = A^\top; x^\top A x \geq \lambda_{\min}(A) x^\top x
assume A = A^\top; \lambda_{\min}(A) \leq \lambda_{\max}(A)
assume A = A^\top; A \preceq \lambda_{\max}(A) I
assume A = A^\top; A_{rr} \leq \lambda_{\max}(A)
assume A = A^\top; assume B = B^\top; \lambda_{\max}(A + B) \leq \lambda_{\max}(A) +
    \lambda_{\max}(B)
assume A = A^\top; \lambda_{\min}(A + a I) = \lambda_{\min}(A) + a
assume A \succ 0; \lambda_{\min}(A) > 0
assume A \succeq 0; \|A\|_2 = \lambda_{\max}(A)
assume a > 0; \|(X^\top X + a I)^{-1}\|_2 \leq 1 / a
assume A = A^\top; assume t > 0; \|I - t A\|_2 = \max(1 - t \lambda_{\min}(A), t
    \lambda_{\max}(A) - 1)
\|A x\| \geq \sigma_{\min}(A) \|x\|
let S_i \in \mathbb{R}^{d \times d} for i = 1..n; assume S_i \succ 0 for i = 1..n; \sum_{i=1}^n
    \log \det(S_i^{-1}) = -\sum_{i=1}^n \log |S_i|
let S_i \in \mathbb{R}^{d \times d} for i = 1..n; assume S_i \succ 0 for i = 1..n; x^\top
    S_k^{-1} x \geq 0
assume A \succ 0; \nabla_A (\log \det A + x^\top A^{-1} x) = A^{-1} - A^{-1} x x^\top A^{-1}
assume A \succ 0; assume B \succeq 0; assume t > 0; \frac{d}{dt} \log \det(A + t B) =
    \operatorname{tr}((A + t B)^{-1} B)
\det \begin{pmatrix} a & b \\ c & t \end{pmatrix} = a t - b c
\begin{vmatrix} a & b \\ c & t \end{vmatrix} = a t - b c
\left| \begin{array}{cc} a & b \\ c & t \end{array} \right| = a t - b c
assume a t - b c \neq 0; \begin{bmatrix} a & b \\ c & t \end{bmatrix}^{-1} = \frac{1}{a t - b
    c} \begin{bmatrix} t & -b \\ -c & a \end{bmatrix}
M (1, 2)^\top = \left( {\begin{array}{*{20}{c}} {M_{11} + 2 M_{12}} \\ M_{21} + 2 M_{22}
    \end{array}} \right)
\nabla_u (u_1^2 + u_1 u_2) = [2 u_1 + u_2, u_1]^T
\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix} \succ 0
\lambda_{\max}\left(\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix}\right) = 3
\begin{pmatrix} x \\ b \end{pmatrix}^\top \begin{pmatrix} y \\ 1 \end{pmatrix} = x^\top y + b
\begin{pmatrix} A & X^\top \\ Y & D \end{pmatrix} \begin{pmatrix} x \\ w \end{pmatrix} =
    \begin{pmatrix} A x + X^\top w \\ Y x + D w \end{pmatrix}
assume A invertible; \begin{pmatrix} A & X^\top \\ Y & D \end{pmatrix} = \begin{pmatrix} I & 0
    \\ Y A^{-1} & I \end{pmatrix} \begin{pmatrix} A & 0 \\ 0 & D - Y A^{-1} X^\top \end{pmatrix}
    \begin{pmatrix} I & A^{-1} X^\top \\ 0 & I \end{pmatrix}
assume A invertible; \det \begin{pmatrix} A & X^\top \\ Y & D \end{pmatrix} = \det A \det(D - Y
    A^{-1} X^\top)
assume D invertible; \det \begin{pmatrix} A & X^\top \\ Y & D \end{pmatrix} = \det D \det(A -
    X^\top D^{-1} Y)
\det \begin{pmatrix} A & X^\top \\ 0 & D \end{pmatrix} = \det A \det D
assume A, D invertible; \begin{pmatrix} A & 0 \\ 0 & D \end{pmatrix}^{-1} = \begin{pmatrix}
    A^{-1} & 0 \\ 0 & D^{-1} \end{pmatrix}
assume A \succ 0; assume D symmetric; assume \begin{pmatrix} A & X^\top \\ X & D \end{pmatrix}
    \succeq 0; D - X A^{-1} X^\top \succeq 0
assume A \succ 0; assume D symmetric; assume D - X A^{-1} X^\top \succeq 0; \begin{pmatrix} A &
    X^\top \\ X & D \end{pmatrix} \succeq 0
assume A \succ 0; \det \begin{pmatrix} A & x \\ x^\top & c \end{pmatrix} = (c - x^\top A^{-1}
    x) \det A
\begin{pmatrix} I_d & 0 \\ 0 & I_n \end{pmatrix} = I
\operatorname{tr} \begin{pmatrix} A & X^\top \\ Y & D \end{pmatrix} = \operatorname{tr} A +
    \operatorname{tr} D
assume A orthogonal; A^{-1} = A^\top
assume A is orthogonal; \|A B\|_2 = \|B\|_2
assume A orthogonal; \det(A B A^\top) = \det B
assume A orthogonal; assume B invertible; (A B A^\top)^{-1} = A B^{-1} A^\top
assume A, B diagonal; A B = B A
assume A diagonal; x^\top A x = \sum_{j=1}^d A_{jj} x_j^2
assume A, B are symmetric and positive definite; A + B \succ 0
assume A positive semi-definite; x^\top A x \geq 0
define \|A\| = \|A\|_2; \|A x\| \leq \|A\| \|x\|
define \|A\| = \|A\|_F; \|A\|^2 = \operatorname{tr}(A^\top A)
assume x > 0; \det \operatorname{diag}(x) = \prod_{j=1}^d x_j
assume x > 0; \operatorname{diag}(x)^{-1} \operatorname{diag}(x) = I
assume 0 < a \leq b; assume a I \preceq A \preceq b I; \|I - \frac{1}{b} A\|_2 \leq 1 - a / b
assume 0 < a \leq b; assume a I \preceq A \preceq b I; \|I - \frac{2}{a + b} A\|_2 \leq \frac{b
    - a}{b + a}
assume A \succ 0; (A + x x^\top)^{-1} \preceq A^{-1}
assume A \succeq 0; assume D \succ 0; (I + X^\top D^{-1} X A)^{-1} = I - X^\top (D + X A
    X^\top)^{-1} X A
assume 0 < a \leq b; assume a I \preceq A \preceq b I; \|(I - \frac{2}{a+b} A) x\| \leq \|I -
    \frac{2}{a+b} A\|_2 \|x\|
assume 0 < a \leq b; assume a I \preceq A \preceq b I; \|A^{1/2} (x - A^{-1} y)\|^2 = x^\top A
    x - 2 x^\top y + y^\top A^{-1} y
assume A, B symmetric; |\lambda_{\min}(A) - \lambda_{\min}(B)| \leq \|A - B\|_2
\begin{pmatrix} a \\ x \end{pmatrix} + \begin{pmatrix} -a \\ 0 \end{pmatrix} = \begin{pmatrix}
    0 \\ x \end{pmatrix}
\begin{pmatrix} a \\ 0 \\ 0 \end{pmatrix} = a (1, 0, 0)^\top
u = \begin{pmatrix} u_1 \\ 0 \end{pmatrix} + \begin{pmatrix} 0 \\ u_2 \end{pmatrix}
assume A invertible; assume I - A B invertible; assume a \neq 0; (I + B (I - A B)^{-1} A)^{-1}
    = I - B A
"""

REFUTED = r"""
assume A, B invertible; (A B)^{-1} = A^{-1} B^{-1}
assume a t - b c \neq 0; \begin{bmatrix} a & b \\ c & t \end{bmatrix}^{-1} = \frac{1}{a t - b
    c} \begin{bmatrix} t & -c \\ -b & a \end{bmatrix}
assume A orthogonal; \det A = 1
assume A diagonal; A B = B A
assume 0 < a \leq b; assume a I \preceq A \preceq b I; \|I - \frac{2}{b} A\|_2 \leq 1 - a / b
\|A B\|_2 = \|A\|_2 \|B\|_2
\lambda_{\min}(A) \leq \lambda_{\max}(A)
assume A symmetric; A^{1/2} A^{1/2} = A
assume A \succeq 0; \det A > 0
assume A \succeq 0; \log \det A = \log \det A
assume A symmetric; \|A\|_2 = \lambda_{\max}(A)
\det(2 A) = 2 \det A
\det(X^\top X) = \det(X X^\top)
\|X x\| \geq \sigma_{\min}(X) \|x\|
assume A invertible; \nabla_A \det A = \det(A) A^{-1}
"""

REFUSED = [
    (r"\|A\|", "say which"),
    (r"\|A\|_1", "are read"),
    (r"\lambda_{\max} (x^\top x)", "must be a matrix"),
    (r"|X|", "must be square"),
    (r"\lambda_{\max}(X)", "must be square"),
    (r"a + \begin{array}{c} a \\ b \end{array}", "in brackets"),
    (r"\begin{pmatrix} a & b \\ c \end{pmatrix}", "as many entries"),
    (r"\begin{pmatrix} a \\ \vdots \\ c \end{pmatrix}", "dots"),
    (r"\begin{pmatrix} A & X \end{pmatrix}", "blocks of one row"),
    (r"(x, y)^\top", "stacked"),
]


def uses(step):
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions).uses


@pytest.mark.parametrize("line", lines(PROVED))
def test_a_true_step_is_proved(line):
    step = read(MORE + line)
    assert uses(step) is not None
    evidence = Refuter().spot_check(step)
    assert evidence.admissible
    assert not evidence.counterexample


@pytest.mark.parametrize("line", lines(REFUTED))
def test_a_false_step_is_refuted_and_not_proved(line):
    assert Refuter().search(read(MORE + line)).counterexample
    assert uses(read(MORE + line)) is None


@pytest.mark.parametrize(("term", "reason"), REFUSED)
def test_doubtful_notation_is_refused(term, reason):
    assert reason in read(f"{MORE}{term} = 0").reason


def test_a_declared_name_is_no_eigenvalue():
    step = read(
        r"let \lambda_{\max} \in \mathbb{R}; \lambda_{\max} (a + b) = (a + b) \lambda_{\max}"
    )
    assert uses(step) is not None


def test_a_proof_names_its_laws():
    named = uses(read(r"\|A x\| \leq \|A\|_2 \|x\|"))
    assert {"the laws of the spectral norm", "the laws of extreme eigenvalues"} <= set(named)


def _root(a):
    values, vectors = np.linalg.eigh(a)
    return vectors * np.sqrt(values) @ vectors.T


REFERENCES = {
    "det": np.linalg.det,
    "λmax": lambda a: np.linalg.eigvalsh(a)[-1],
    "σmax": lambda a: np.linalg.norm(a, 2),
    "sqrtm": _root,
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_values_match_numpy(name, order):
    rng = Random(order)
    factor = np.array([[rng.randint(-3, 3) for _ in range(order)] for _ in range(order)])
    matrix = factor if name in ("det", "σmax") else factor @ factor.T + np.eye(order, dtype=int)
    expected = pytest.approx(list(np.ravel(REFERENCES[name](matrix))), abs=1e-9)
    with ctx.workprec(512):
        for number in [fmpq] if name == "sqrtm" else [fmpq, arb]:
            values = operators.table()[name].evaluate([number(int(x)) for x in matrix.flat], order)
            assert [float(x) for x in values] == expected
