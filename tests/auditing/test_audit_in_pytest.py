"""The decorator, and the families as strategies."""

from pathlib import Path

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from sample_solvers import CORRECT, ridge

import verifiedml as vml
from verifiedml.reporting import Report
from verifiedml.testing import parametrize_audit, strategies


@parametrize_audit(ridge, loss="ridge", families=["wide", "zero-weights"])
def test_the_decorator_in_use(family):
    result = family.check()
    assert (result.family, result.verdict, result.instances) == (family.name, "pass", 3)


def test_expected_failures_carry_their_reason_and_fail_once_fixed(pytester):
    pytester.makepyfile(
        sample_solvers=(Path(__file__).parents[1] / "sample_solvers.py").read_text(
            encoding="utf-8"
        ),
        test_mine="""
        from sample_solvers import ridge
        from verifiedml.testing import parametrize_audit

        def fit(X, y, lam, sample_weight=None):
            if X.shape[1] == 1:
                raise ValueError("needs two features")
            return ridge(X, y, lam)

        @parametrize_audit(
            fit,
            loss="ridge",
            families=["full-rank", "wide", "one-feature", "zero-weights", "heavy-weights"],
            expected_failures={"zero-weights": "no weights yet", "wide": "fixed long ago",
                               "one-feature": ("wrong", "but it refuses")},
        )
        def test_fit(family):
            family.check()
        """,
    )
    result = pytester.runpytest_subprocess("-rx", "--vml-json=report.json")
    result.assert_outcomes(passed=1, xfailed=1, failed=3)
    for line in ("XPASS(strict)* fixed long ago", "weights are ignored", "XFAIL*no weights yet"):
        result.stdout.fnmatch_lines([f"*{line}*"])
    assert any(pytester.path.glob(".verifiedml/reproducers/reproduce_fit_heavy_weights_*.py"))
    reported = Report.from_json((pytester.path / "report.json").read_text(encoding="utf-8")).audits
    assert {result.family: result.verdict for result in reported} == {
        "full-rank": "pass",
        "wide": "pass",
        "one-feature": "refused",
        "zero-weights": "wrong",
        "heavy-weights": "wrong",
    }


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ({"wyde": "x"}, "no family"),
        ({"wide": ""}, "give the reason"),
        ({"offset": "x"}, "not among"),
    ],
)
def test_a_mistaken_expected_failure_is_refused(expected, words):
    with pytest.raises(vml.InvalidInput, match=words):
        parametrize_audit(ridge, loss="ridge", families="wide", expected_failures=expected)


@pytest.mark.parametrize("loss", CORRECT)
@settings(max_examples=60)
@given(data=st.data())
def test_drawn_cases_accept_the_optimum_and_nothing_far_from_it(loss, data):
    case = data.draw(strategies.audit_cases(loss=loss, weights=True, sparse=True, float32=True))
    w, b = CORRECT[loss](case.X, case.y.astype(float), case.lam, case.sample_weight)
    assert case.accepts(w, b)
    is_zero = abs(case.w).max() <= case.optimum.radius
    assert not case.accepts(w + case.allowance.sizes[0] if is_zero else 1.06 * w, b)
    assert not case.accepts(w * float("nan"), b)


def test_drawn_cases_shrink():
    cases = strategies.audit_cases("uneven-weights", loss="ridge")
    case = find(cases, lambda case: not case.accepts(*ridge(case.X, case.y, case.lam)))
    assert case.X.shape == (4, 1)
