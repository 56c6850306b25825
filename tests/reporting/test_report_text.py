"""The terminal, Markdown and JUnit XML."""

import itertools
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from sample_reports import DOUBLED, audit, awkward, family, report, step, wrong

from verifiedml.reporting import ClaimResult, junit, markdown, terminal, wording


def rendered(page):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page)
    return ElementTree.fromstring(f"<body>{html}</body>")


def rows(table):
    return [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]


def test_one_fault_is_one_finding_with_its_diagnosis_first(capsys):
    text = str(audit())
    lines = text.splitlines()
    assert lines[:2] == ["fit", f"wrong: {DOUBLED}"]
    assert lines[2].startswith("  In 20 families: f0, f1,")
    assert (text.count(DOUBLED), text.count("needs"), len(lines) < 20) == (1, 1, True)
    assert "    X = [[1.5]]" in lines
    assert lines[-2:] == [
        "Note: It ran at tight settings.",
        "1 pass, 2 refused, 20 wrong; 20 FAILED (seed 7).",
    ]
    terminal.print_report(audit())
    assert capsys.readouterr().out == f"{text}\n"


def test_different_faults_stay_apart():
    crashes = [family(text, "crashed", message=text) for text in ("it hung", "it gave NaN")]
    stalls = [family(f"s{strict}", "unconverged", strict=strict) for strict in (False, True)]
    text = str(report(*stalls, *crashes, wrong("a"), replace(wrong("b"), diagnosis="stops early")))
    assert text.count("In 1 family") == 6
    assert text.index("unconverged, which fails\n") < text.index("unconverged\n")


def test_the_summary_says_why_a_run_without_failures_is_not_ok():
    assert str(report(family("a", "refused"))).endswith("Nothing passed, so the audit is not ok.")
    assert "INCOMPLETE" in str(report(family("a"), complete=False))
    assert "Nothing was checked" in str(report(step(1, "unsupported", skipped=True)))
    assert str(report(family("a"))).endswith("\n1 pass (seed 7).")


def test_the_failure_of_a_family_has_all_that_it_takes_to_act():
    assert wording.failure(
        wrong("wide", message="it missed", reproducer="run()\n")
    ).splitlines() == [
        f"fit on wide: wrong: {DOUBLED}",
        "  it missed",
        "  Relative errors: 0.5 in w, 0.25 in b, 0.12 in the objective; the tolerance is 0.001.",
        "Reproducer:",
        "  run()",
    ]


def test_a_terminal_obeys_no_text():
    for text in (str(awkward()), *map(wording.failure, awkward().results)):
        assert text.replace("\n", "").isprintable()
        assert r"\x1b[2J" in text
    assert "[bold]x[/bold] :smile:" in str(report(notes=("[bold]x[/bold] :smile:",)))


def test_markdown_obeys_no_text():
    one_solver = replace(awkward(), results=awkward().results[:4])
    for page in (awkward(), one_solver, report(notes=("1. a", "- b", "+ c", "---"))):
        body = rendered(markdown.page(page))
        assert {element.tag for element in body.iter()}.isdisjoint(
            {"b", "i", "a", "em", "ol", "hr"}
        )
        assert len(body.findall(".//h1")) == 1
        assert body.find(".//li/ul") is None


def test_the_grid_has_every_verdict_in_its_place():
    names = [f"f{number}" for number in range(31)]
    first = [wrong(name) if name == "f20" else family(name) for name in names]
    second = family("f1", "crashed", solver="g", reproducer="SCRIPT")
    page = markdown.page(report(*first, second))
    left, right, _ = map(rows, rendered(page).iter("table"))
    assert left[2] == ["g", "", "C", *[""] * 14]
    assert dict(zip(*right[:2], strict=True)) == {
        "solver": "fit",
        **{str(number): "✗" if number == 21 else "·" for number in range(17, 32)},
    }
    assert ("**21** f20" in page, DOUBLED in page, "SCRIPT" in page) == (True, True, False)


def test_a_solver_does_not_hide_behind_another_of_its_name():
    page = markdown.page(report(wrong("a"), family("a")))
    assert rows(rendered(page).find("table"))[1:] == [["fit", "✗"], ["fit", "·"]]


OUTCOMES = [
    (ClaimResult(id="c", verdict="tested"), None),
    (ClaimResult(id="e", verdict="refuted", expect_refuted=True), None),
    (ClaimResult(id="e", verdict="tested", expect_refuted=True), "failure"),
    (ClaimResult(id="c", verdict="refuted"), "failure"),
    (ClaimResult(id="c", verdict="unsupported"), "error"),
    (ClaimResult(id="c", verdict="tested", steps=(step(1, "refuted"),)), "failure"),
    (step(1, "tested", require_proof=True), "failure"),
    (step(1, "unsupported", skipped=True), "skipped"),
    (family("f"), None),
    (wrong("f"), "failure"),
    (family("f", "crashed"), "error"),
    (family("f", "unconverged"), "skipped"),
    (family("f", "refused", strict=True), "failure"),
]


def counts(run):
    suite = ElementTree.fromstring(junit.document(run).encode()).find("testsuite")
    tags = {"testcase": "tests", "failure": "failures", "error": "errors", "skipped": "skipped"}
    found = {tag: len(list(suite.iter(tag))) for tag in tags}
    assert found == {tag: int(suite.get(name)) for tag, name in tags.items()}
    return found


@pytest.mark.parametrize(("result", "tag"), OUTCOMES)
def test_junit_outcomes(result, tag):
    found = counts(report(family("other"), result))
    assert found.pop("testcase") == 2 + len(getattr(result, "steps", ()))
    assert found == {name: int(name == tag) for name in found}


def test_junit_is_green_exactly_when_the_report_is_ok():
    results = [result for result, _ in OUTCOMES]
    for size, complete in itertools.product(range(3), (True, False)):
        for chosen in itertools.combinations(results, size):
            run = report(*chosen, complete=complete)
            found = counts(run)
            assert run.ok == (found["failure"] + found["error"] == 0)


def test_junit_holds_any_text():
    root = ElementTree.fromstring(junit.document(awkward()).encode())
    assert root.find(".//testcase").get("name").startswith("\"'><b id=x>*a*</b>")
    assert r"]]>{{7*7}}\x1b[2J\x00" in root.find(".//failure").text
