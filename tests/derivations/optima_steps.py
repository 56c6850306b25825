"""Steps about optima, under one list of declarations."""

from verifiedml.derivations.reading import read_text
from verifiedml.derivations.steps import Step

DECLARATIONS = r"""
size n, d
let a, b, c, s, t, B, \lambda \in \mathbb{R}
let x, y, w, v \in \mathbb{R}^d
let A \in \mathbb{R}^{d \times d}
let X \in \mathbb{R}^{n \times d}
let Y \in \mathbb{R}^n
let p_i, q_i \in \mathbb{R} for i = 1..n
let z_i \in \mathbb{R}^d for i = 1..n
let k \in 1..n
function f, g: \mathbb{R}^d \to \mathbb{R}
function h: \mathbb{R} \times \mathbb{R} \to \mathbb{R}
set S, T \subseteq \mathbb{R}^d
set U, V \subseteq \mathbb{R}
set \mathcal{F}: \mathbb{R}^d \to \mathbb{R}
""".strip().splitlines()


def read(line: str) -> Step:
    """The step of `directive; directive; formula`."""
    *directives, formula = line.split("; ")
    comments = "".join(f"% vml: {each}\n" for each in DECLARATIONS + directives)
    [step] = read_text(f"{comments}\\[ {formula} \\]\n").steps
    return step
