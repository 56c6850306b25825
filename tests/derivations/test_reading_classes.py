"""Assumptions for all points, classes of functions, and declared sets, as they are read."""

import pytest

from verifiedml.derivations.reading import read, show

DECLARATIONS = r"""
% vml: size d, n
% vml: let x, x^*, g \in \mathbb{R}^d
% vml: let L, s, \mu \in \mathbb{R}
% vml: let p \in [0, 1]
% vml: let L_i \in \mathbb{R} for i = 1..n
% vml: function f, h: \mathbb{R}^d \to \mathbb{R}
% vml: function f_i: \mathbb{R}^d \to \mathbb{R} for i = 1..n
% vml: function \ell: \mathbb{R} \times \mathbb{R}^d \to \mathbb{R}
% vml: set \mathcal{X} \subseteq \mathbb{R}^d convex
"""


def steps_after(directive, tmp_path, display="x = x"):
    path = tmp_path / "paper.tex"
    path.write_text(f"{DECLARATIONS}% vml: {directive}\n\\[ {display} \\]\n", encoding="utf-8")
    return read(path).steps


@pytest.mark.parametrize(
    ("directive", "expected"),
    [
        ("assume f convex", "(u ↦ f(u) is convex, with 0)"),
        ("assume f is L-smooth", "L > 0; (u ↦ f(u) is smooth, with L)"),
        ("assume f, h are concave", "(u ↦ f(u) is concave, with 0); (u ↦ h(u) is concave, with 0)"),
        (
            r"assume f \mu-strongly convex and (2L)-smooth",
            r"\mu > 0; (2 * L) > 0; (u ↦ f(u) is convex, with \mu); "
            "(u ↦ f(u) is smooth, with (2 * L))",
        ),
        (
            "assume f_i convex, L_i-Lipschitz for i = 1..n",
            "L[i] > 0; (u ↦ f[i](u) is convex, with 0); (u ↦ f[i](u) is Lipschitz, with L[i])",
        ),
        (r"assume \ell(s, \cdot) convex", r"(u ↦ \ell(s, u) is convex, with 0)"),
        (r"assume f(x) \geq f(x^*) for all x \in \mathbb{R}^d", "(for all x: f(x) ≥ f(x^*))"),
        (r"assume f(x) \geq 0 for all x", "(for all x: f(x) ≥ 0)"),
        (r"assume f(t x) > 0 \forall t \in (0, 1]", "(for all t, t > 0, t ≤ 1: f((t * x)) > 0)"),
        (
            r"assume f(s x) > 0 for all s \in [0, 2], s > 1",
            "(for all s, s ≥ 0, s ≤ 2, s > 1: f((s * x)) > 0)",
        ),
        (r"assume f(s x) > 0 for s > 0", "(for all s, s > 0: f((s * x)) > 0)"),
        (
            r"assume f_i(y) > 0 for all y \in \mathcal{X}, i = 1..n",
            r"(for all y, projection(\mathcal{X}, y) = y: f[i](y) > 0)",
        ),
        (r"assume x \in \mathcal{X}", r"projection(\mathcal{X}, x) = x"),
        (r"assume x = \Pi_{\mathcal{X}}(g)", r"x = projection(\mathcal{X}, g)"),
        (r"assume x = \operatorname{proj}_\mathcal{X}(g)", r"x = projection(\mathcal{X}, g)"),
        (
            r"assume g \in \partial f(x)",
            "(for all u: f(u) ≥ (f(x) + (transpose(g) * (u - x))))",
        ),
    ],
)
def test_what_an_assumption_says(directive, expected, tmp_path):
    [step] = steps_after(directive, tmp_path)
    assert "; ".join(show(given.relation) for given in step.assumptions[3:]) == expected


@pytest.mark.parametrize(
    ("directive", "advice"),
    [
        ("assume f smooth", "write it as `f convex`"),
        ("assume f strongly convex", "write it as `f convex`"),
        ("assume f strictly convex", "write it as `f convex`"),
        ("assume f nonconvex", "write it as `f convex`"),
        ("assume f not convex", "write it as `f convex`"),
        (r"assume f convex on \mathcal{X}", "write it as `f convex`"),
        ("assume x convex", "x is no function"),
        (r"assume \ell convex", "takes 2 argument(s)"),
        (r"assume (s) f(x) \leq (p) f(x) for all s \leq p", "whether p runs too"),
        ("assume f(p x) > 0 for all p", "its declared set or over all values"),
        (r"assume \mathcal{X}(x) = x", "is a set"),
        (r"assume s \in \mathcal{X}", "shape mismatch"),
    ],
)
def test_what_is_refused(directive, advice, tmp_path):
    assert advice in steps_after(directive, tmp_path)[0].reason
