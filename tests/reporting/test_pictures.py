import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from sample_reports import audit, report

from verifiedml import multiclass
from verifiedml.pictures import codewords, dimensions, pictures_for, teaching_sets
from verifiedml.reporting import ClaimResult
from verifiedml.testing import suite


def about(*ids):
    return report(*(ClaimResult(id=id, verdict="tested") for id in ids))


def points(panel, pen):
    return np.array([point for mark in panel.marks if mark.pen == pen for point in mark.points])


def test_a_picture_is_shown_only_with_what_it_explains():
    assert [*pictures_for(audit()), *pictures_for(about("lasso/soft-threshold"))] == []
    (picture,) = pictures_for(about("teaching/corollary-6", "teaching/theorem-1"))
    assert picture.explains == ["teaching/corollary-6"]
    assert [panel.title for panel in picture.panels] == ["Logistic regression"]


def test_pictures_name_claims_that_exist():
    assert {*codewords.CLAIMS, *dimensions.CLAIMS, *teaching_sets.CLAIMS} <= {
        *suite.shipped_claims()
    }


def test_the_triangle_is_regular():
    corners = points(list(codewords.panels([]))[1], "dot")
    assert [math.dist(*pair) ** 2 for pair in combinations(corners, 2)] == pytest.approx([3] * 3)


@pytest.mark.parametrize("claim", teaching_sets.CLAIMS)
def test_the_fitted_boundary_is_the_targets(claim):
    (panel,) = teaching_sets.panels([claim])
    b = 0.5 * teaching_sets.CLAIMS[claim][1].intercept
    assert points(panel, "main") @ [1, -0.5] + b == pytest.approx([0, 0], abs=1e-8)
    assert all(points(panel, "positive") @ [1, -0.5] + b > 0)


@pytest.mark.parametrize(
    ("claim", "pen", "rises"),
    [
        ("teaching/exact-svm", "dashed", [1, 2, 3, 4, 5]),
        ("teaching/exact-svm", "faint", [2, 4]),
        ("teaching/exact-svm", "main", [2, 4]),
        ("teaching/corollary-3", "main", 0.278465 * np.arange(1, 6)),
    ],
)
def test_the_staircases_rise_where_the_theorems_say(claim, pen, rises):
    (panel,) = dimensions.panels([claim])
    found = [x for (x, low), (_, high) in pairwise(points(panel, pen)) if high > low]
    assert found == pytest.approx(rises, abs=1.1e-3)


def test_a_fault_in_the_library_does_not_lose_the_page(monkeypatch, tmp_path):
    monkeypatch.setattr(multiclass, "simplex_codewords", lambda classes: 1 / 0)
    about("mcboost/distance-bound").write(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Not drawn: the library raised ZeroDivisionError" in page
