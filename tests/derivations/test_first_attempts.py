"""What a newcomer writes gets no false alarm."""

import pytest

import verifiedml as vml

THEOREM = r"""
% vml: let x, y \in \mathbb{R}
% vml: assume HYPOTHESIS
% vml: assume y > 0
% vml: theorem means
\[ \sqrt{xy} \leq \frac{x + y}{2} \]
% vml: qed
"""


def written(tmp_path, text):
    path = tmp_path / "paper.tex"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("hypothesis", "verdicts"),
    [("x > 0", {"proved"}), ("x < 1", {"refuted", "unsupported"}), ("$x > 0$", {"unsupported"})],
)
def test_a_goal_is_not_refuted_without_a_hypothesis_that_was_not_read(
    tmp_path, hypothesis, verdicts
):
    results = vml.check(written(tmp_path, THEOREM.replace("HYPOTHESIS", hypothesis))).results
    assert {result.verdict for result in results} == verdicts
    assert ("dollar signs" in results[0].message) == ("$" in hypothesis)


def test_to_call_a_product_symmetric_is_no_slip(tmp_path):
    text = r"""Take $A = USV^T$. Its generalised inverse is the matrix $G$ with
    \[ AGA = A, \quad (AG)^T = AG. \]"""
    results = vml.proofread(written(tmp_path, text)).results
    assert [result.verdict for result in results if result.verdict != "given"][-1] == "open"


def test_a_transposed_name_is_not_taken_for_a_function(tmp_path):
    (result,) = vml.check(written(tmp_path, r"\[ X^\top (a + b) = 0 \]")).results
    assert "vml: let X" in result.message
