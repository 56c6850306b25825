from dataclasses import replace
from xml.etree import ElementTree

import pytest

from verifiedml.reporting import ProofreadResult, Report, github

MARKUP = "<script>|\x1b[2J"


def result(line, verdict, **fields):
    return ProofreadResult(id=f"p.tex:{line}", file="p.tex", line=line, verdict=verdict, **fields)


SUSPECT = result(
    7, "suspect", statement="a = -a", message="it is false", suggestion="a = a", witness={"a": 1}
)
REPORT = Report(
    (
        result(1, "given", statement="b = 2"),
        result(2, "holds", statement="a = a", guesses=(r"let a \in \mathbb{R}",)),
        result(3, "open", statement="?", message='the remark "a; b" is unclear; reword it'),
        result(4, "open", statement="?", message="x is not declared; add it"),
        result(5, "open", statement="?", message="y is not declared; add it"),
        SUSPECT,
    ),
    0,
)


def written(report, path):
    report.write(path)
    report.write(path)  # it knows its own output
    return path.read_text(encoding="utf-8")


def test_the_suspects_come_first_and_the_rest_is_summed_up():
    assert str(REPORT).splitlines() == [
        "p.tex:7: suspect: it is false",
        "  step: a = -a",
        "  edit: a = a",
        "  witness: a = 1",
        "Checked 2 of 5 claims (40%): 1 holds, 1 suspect; 3 open, 1 given (seed 0).",
        "The commonest reasons for an open step:",
        "     2  what a symbol stands for could not be guessed (first at p.tex:4)",
        "     1  the remark … is unclear (at p.tex:3)",
    ]


def test_json_reopens_whole(tmp_path):
    assert Report.from_json(written(REPORT, tmp_path / "r.json")) == REPORT


def test_junit_fails_the_suspect_and_skips_what_was_not_checked(tmp_path):
    suite = ElementTree.fromstring(written(REPORT, tmp_path / "r.xml"))[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("6104")
    assert "edit: a = a" in suite.find("testcase/failure").text


def test_the_page_shows_the_suspects_and_then_each_step_in_order(tmp_path):
    page = written(REPORT, tmp_path / "r.html")
    marks = ['href="#r5"', *(f'id="r{number}"' for number in range(6))]
    assert sorted(marks, key=page.index) == marks
    assert r"let a \in \mathbb{R}" in page


@pytest.mark.parametrize("suffix", [".html", ".md", ".xml"])
def test_text_stays_text(suffix, tmp_path):
    texts = dict.fromkeys(["file", "statement", "message", "suggestion"], MARKUP)
    results = tuple(replace(each, guesses=(MARKUP,), **texts) for each in REPORT.results)
    text = written(replace(REPORT, results=results), tmp_path / f"r{suffix}")
    outside_code = [line for line in text.splitlines() if not (suffix == ".md" and line[:1] == " ")]
    assert "script" in text
    assert "\x1b" not in text
    assert not any("<script>" in line for line in outside_code)


def test_an_annotation_is_one_escaped_line(monkeypatch, tmp_path):
    (tmp_path / "paper").mkdir()
    monkeypatch.chdir(tmp_path / "paper")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    step = replace(SUSPECT, file="a,b:.tex", message="5%", suggestion="", witness=None)
    assert github.annotation(step) == (
        "::error file=paper/a%2Cb%3A.tex,title=verifiedml%3A suspect,line=7"
        "::a,b:.tex:7: suspect: 5%25%0A  step: a = -a"
    )
    assert "line=" not in github.annotation(replace(SUSPECT, id="p.tex:cell 2:7"))
