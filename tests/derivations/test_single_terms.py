"""Steps about single terms of sums, and equations that combine assumed ones."""

import pytest
from verdicts import cases, verdict

DECLARATIONS = r"""
% vml: size n, d
% vml: let a_i \in \mathbb{R} for i = 1..n
% vml: let A_{i,j} \in \mathbb{R} for i, j = 1..n
% vml: let x_i \in \mathbb{R}^d for i = 1..n
% vml: let k, l \in 1..n
% vml: let p \in 1..n+1
% vml: let r \in \mathbb{R}
"""
GRAM = r"assume x_i^\top x_j = r + (1 - r) \delta_{ij} for i, j = 1..n"
APART = r"assume \|x_i\| = 1 for i = 1..n ;; assume x_i^\top x_j = r for i, j = 1..n, j \neq i"
SIGNS = r"assume A_{i,j} \geq a_i for i, j = 1..n"

PROVED = rf"""
\sum_{{j=1}}^n \delta_{{pj}} = 1 - \delta_{{p,n+1}}
{APART} ;; x_k^\top x_l = r + (1 - r) \delta_{{kl}}
{GRAM} ;; x_k^\top \sum_i a_i x_i = r \sum_i a_i + (1 - r) a_k
{SIGNS} ;; \sum_i \sum_j (A_{{i,j}} - a_i) \geq A_{{k,l}} - a_k
assume n \geq 2 ;; \sum_{{i \neq k}} e^{{a_i - \max_{{j \neq k}} a_j}} \geq 1
assume n \geq 2 ;; \sum_{{i \neq k}} e^{{a_i - \max_{{j \neq k}} a_j}} \leq n - 1
"""
REFUTED = rf"""
\sum_{{j=1}}^n \delta_{{pj}} = 1
{APART} ;; x_k^\top x_l = r
{GRAM} ;; x_k^\top \sum_i a_i x_i = r \sum_i a_i + a_k
{SIGNS} ;; \sum_i \sum_j (A_{{i,j}} - a_i) \geq 2 (A_{{k,l}} - a_k)
assume n \geq 2 ;; \sum_{{i \neq k}} e^{{a_i - \max_j a_j}} \geq 1
assume n \geq 2 ;; \sum_i e^{{a_i - \max_{{j \neq k}} a_j}} \leq n
"""


@pytest.mark.parametrize(("line", "expected"), cases(PROVED, REFUTED))
def test_verdict(tmp_path, line, expected):
    assert verdict(tmp_path, DECLARATIONS, line) == expected
