"""Whole theorems: what is proved, what is not, and what an unfinished proof says."""

import json
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.derivations import obligations
from verifiedml.derivations.reading import read
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.theorems.moves import TheoremStep
from verifiedml.reporting import Report, wording
from verifiedml.reporting.github import annotation
from verifiedml.testing import claim
from verifiedml.testing.runner import _with_theorem, run_claim

ROOT = Path(__file__).parents[2]
MOVES, FALSE = (Path(__file__).parent / "proofs" / name for name in ("moves.tex", "false.tex"))

SQUARE = r"""
% vml: let x \in \mathbb{R}
% vml: assume x \neq 0
% vml: theorem square
\[ x^2 > 0 \]
% vml: qed
"""
UNFINISHED = r"""% vml: let x \in \mathbb{R}
% vml: theorem square
\[ x^2 > 0 \]
% vml: case x > 0
\[ x^3 > x \]
% vml: use previous
\[ x^3 + 1 > x \]
% vml: case x < 0
% vml: qed
"""
APPLYING = r"""
% vml: let y \in \mathbb{R}
% vml: theorem shifted
\[ (y^2 + 1)^2 > 0 \]
% vml: apply square from square.tex with x = y^2 + 1
% vml: qed
"""


def theorems_of(path):
    return {step.theorem: step for step in vml.check(path, jobs=1).steps if step.theorem}


def written(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.tex").write_text(text)
    return folder / f"{name}.tex"


def test_each_move_proves_its_theorem():
    assert [step.verdict for step in theorems_of(MOVES).values()] == ["proved"] * 10


def test_removing_a_needed_step_or_hypothesis_loses_a_proof():
    found = list(runpy.run_path(str(ROOT / "tools" / "removal.py"))["needless"](MOVES))
    lines = MOVES.read_text().splitlines()
    spared = [lines[removal.item.place.line - 1] for removal, survives in found if survives]
    assert Counter(removal.kind for removal, _ in found) == {"hypothesis": 6, "step": 18}
    assert spared == [r"\[ \sum_{i=1}^n a_i > 0 \]", lines[-2]]


def test_the_moves_alone_accept_no_false_theorem(monkeypatch):
    """The refuter is kept out of it, since it would hide a fault."""
    monkeypatch.setattr(Refuter, "is_plainly_false", lambda *_: False)
    monkeypatch.setattr(obligations, "MAX_WORK", obligations.MAX_WORK // 12)

    def is_proved(step):
        if isinstance(step, TheoremStep):
            return all(map(is_proved, step.theorem.steps))
        return not step.reason and obligations.is_discharged(step.obligation, Refuter())

    theorems = {s.theorem.name: s for s in read(FALSE).steps if isinstance(s, TheoremStep)}
    assert len(theorems) > 60
    wrong = [name for name, s in theorems.items() if is_proved(s) == name.startswith("false-")]
    assert wrong == ["false-hypotheses"], "that one is true, but of nothing"


def test_a_theorem_about_nothing_is_not_proved(tmp_path):
    theorem = theorems_of(written(tmp_path, a=SQUARE.replace(r"x \neq 0", "x^2 < 0")))["square"]
    assert theorem.obligations == ("line 4: some values meet the hypotheses of square",)


def test_each_report_lists_exactly_the_open_obligations(tmp_path, cli):
    reports = {name: tmp_path / f"{name}.txt" for name in ("json", "html", "markdown", "junit")}
    options = [word for name, path in reports.items() for word in (f"--{name}", path)]
    done = cli("check", written(tmp_path, a=UNFINISHED), "--jobs", 1, *options)
    assert done.returncode == 1
    listed = [line.strip() for line in done.stdout.splitlines() if line.startswith("  open: ")]
    assert listed == ["open: line 5: x^3 > x", "open: line 9: the cases of square cover everything"]
    annotations = "".join(map(annotation, vml.check(tmp_path / "a.tex", jobs=1).steps))
    for text in annotations, *(path.read_text() for path in reports.values()):
        assert "line 9: the cases of square cover everything" in text


def test_a_step_that_leans_on_an_open_one_is_not_proved(tmp_path):
    [step] = (x for x in vml.check(written(tmp_path, a=UNFINISHED), jobs=1).steps if x.line == 7)
    assert (step.verdict, step.skipped) == ("unsupported", True)
    assert step.message == "it holds if the open obligations do, at line 5"


def test_reports_keep_obligations_and_open_without_them(tmp_path):
    report = vml.check(written(tmp_path, a=UNFINISHED), jobs=1)
    assert Report.from_json(report.to_json()).results == report.results
    older = json.loads(report.to_json())
    for entry in older["results"]:
        del entry["theorem"], entry["facts"], entry["obligations"]
    assert len(Report.from_json(json.dumps(older)).results) == len(report.results)


def test_a_theorem_of_another_file_is_checked_again_once_it_changes(tmp_path):
    path = written(tmp_path, square=SQUARE, applying=APPLYING)
    assert theorems_of(path)["shifted"].verdict == "proved"
    written(tmp_path, square=SQUARE.replace("x^2 > 0", "x^2 > 1"))
    [obligation] = theorems_of(path)["shifted"].obligations
    assert obligation == f"{tmp_path / 'square.tex'}:6: the goal of square"


@pytest.mark.parametrize("jobs", [1, 2])
def test_files_that_share_a_theorem_are_checked_together(tmp_path, jobs):
    path = written(tmp_path, square=SQUARE, applying=APPLYING)
    report = vml.check(path, tmp_path / "square.tex", path, jobs=jobs)
    assert report.ok
    assert [step.theorem for step in report.steps] == ["shifted", "square", "shifted"]


@pytest.mark.parametrize("other", ["applying.tex", "square.tex", "absent.tex", "."])
def test_a_file_that_cannot_be_applied_leaves_the_proof_open(tmp_path, other):
    back = SQUARE.replace("% vml: qed", f"% vml: apply shifted from {other} with y = x\n% vml: qed")
    path = written(tmp_path, applying=APPLYING, square=back)
    assert theorems_of(path)["square"].verdict == "unsupported"


@pytest.fixture
def library(tmp_path, monkeypatch):
    for module in "theorems", "loading":
        monkeypatch.setattr(f"verifiedml.derivations.reading.{module}.LIBRARY", tmp_path.resolve())
    fact = SQUARE.replace("theorem", "fact").replace("% vml: qed\n", "")
    (tmp_path / "square.tex").write_text(fact)


def test_a_fact_is_stated_by_its_own_file_only(tmp_path, library):
    path = written(tmp_path, including="\\input{square}\n% vml: qed\n")
    assert "only the library states facts" in vml.check(path, jobs=1).steps[0].message


def claim_result(folder, derivation, *, holds=True):
    @claim("paper/shifted", instances=st.fixed_dictionaries({"y": st.just(1)}), cross_check=False)
    def shifted(check, y):
        check.equal(y, 1 if holds else 2, relative=1e-12)

    file = written(folder, claims=derivation).with_suffix(".py")
    return run_claim(type(shifted)(**vars(shifted) | {"file": file}))


def test_a_claim_is_proved_with_its_theorem_and_lists_its_facts(tmp_path, library):
    result = claim_result(tmp_path, APPLYING.replace(" from square.tex", ""))
    assert (result.verdict, result.facts, result.obligations) == ("proved", ("square",), ())
    assert wording.basis(result) == "Proved from the textbook facts square."


def test_each_report_says_what_a_claim_rests_on_or_lacks(tmp_path, library):
    proved = claim_result(tmp_path, APPLYING.replace(" from square.tex", ""))
    report = Report((proved, replace(claim_result(tmp_path, SQUARE), id="paper/other")), 0)
    for path in (tmp_path / f"report.{suffix}" for suffix in ("html", "md", "xml")):
        report.write(path)
        text = path.read_text(encoding="utf-8")
        assert "Proved from the textbook facts square" in text
        assert "Not proved: its derivation has no" in text


def test_a_proof_does_not_turn_an_erratum_into_a_proved_claim(tmp_path):
    proved = claim_result(tmp_path, SQUARE.replace("square", "shifted"))
    erratum = replace(proved, verdict="refuted", expect_refuted=True)
    assert (proved.verdict, _with_theorem(erratum).verdict) == ("proved", "refuted")


def test_a_proof_does_not_save_a_claim_whose_property_fails(tmp_path):
    result = claim_result(tmp_path, SQUARE.replace("square", "shifted"), holds=False)
    assert result.verdict == "refuted"


@pytest.mark.parametrize(
    ("derivation", "missing"),
    [
        (SQUARE, "its derivation has no `theorem shifted`"),
        (SQUARE.replace("square", "shifted:more"), "its derivation has no `theorem shifted`"),
        (UNFINISHED.replace("square", "shifted"), "line 5: x^3 > x"),
        (
            UNFINISHED.replace("square", "shifted:more") + SQUARE.replace("square", "shifted"),
            "line 5: x^3 > x",
        ),
    ],
)
def test_a_claim_that_is_not_proved_says_what_is_missing(tmp_path, derivation, missing):
    result = claim_result(tmp_path, derivation)
    assert (result.verdict, result.obligations[0]) == ("tested", missing)
