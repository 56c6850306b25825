"""`verifiedml check`, and the derivations that stand beside claims."""

import json
import runpy
import signal
import subprocess
import sys

import pytest

from verifiedml.reporting import ClaimResult, Report, StepResult, markdown, wording
from verifiedml.testing import replay_claim, run_claim, suite

LET = "% vml: let a \\in \\mathbb{R}\n"
TRUE, FALSE = "\\[ a + a = 2a \\]\n", "\\[ a^2 > 0 \\]\n"
CLAIM = """
from hypothesis import strategies as st
from verifiedml.testing import claim

@claim("toy/small", paper="", source="", instances=st.builds(dict, n=st.integers(0, 9)), examples=4)
def small(check, n):
    check.cvxpy.at_most(n, 100, 0, "n is small", scale=1)
"""


def test_a_finding_has_its_place_and_witness(cli, tmp_path):
    (tmp_path / "a.tex").write_text(LET + TRUE + FALSE)
    done = cli("check", "a.tex", "--seed", 4, "--json", "r.json")
    finding, *rest = done.stdout.splitlines()
    assert done.returncode == 1
    assert finding.startswith("a.tex:3: refuted: the left side is 0")
    assert rest == [
        "  step: a^2 > 0",
        "  witness: a = 0",
        "1 proved, 1 refuted; 1 FAILED (seed 4).",
    ]
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["format"], report["ok"], report["seed"]) == (1, False, 4)
    assert [(r["line"], r["verdict"]) for r in report["results"]] == [(2, "proved"), (3, "refuted")]


def test_explain(cli, tmp_path):
    (tmp_path / "a.tex").write_text(LET + TRUE + "% vml: prose The rest is clear.")
    done = cli("check", "a.tex", "--explain", "--require", "proved")
    assert done.returncode == 0
    assert "a.tex:2: proved\n" in done.stdout
    assert "  read as: (a + a) = (2 * a)\n  uses: " in done.stdout
    assert "prose, not checked: The rest is clear." in done.stdout


def test_an_unreadable_file_hides_no_other(cli, tmp_path):
    (tmp_path / "a.tex").write_text(LET + FALSE)
    done = cli("check", "missing.tex", "a.tex", "--json", "r.json")
    assert done.returncode == 2
    assert done.stderr.startswith("error: missing.tex")
    assert "a.tex:2: refuted" in done.stdout
    results = Report.from_json((tmp_path / "r.json").read_text()).results
    assert [(r.id, r.ok) for r in results] == [("missing.tex", False), ("a.tex:2", False)]


@pytest.mark.parametrize(
    ("arguments", "status"), [([], 2), (["a.tex", "--require", "true"], 2), (["a.tex"], 1)]
)
def test_checking_nothing_is_never_status_0(cli, tmp_path, arguments, status):
    (tmp_path / "a.tex").write_text("Only prose.")
    assert cli("check", *arguments).returncode == status


def test_a_step_stays_text():
    text = "|a| <b> \x1b[2J"
    step = StepResult(id="a:1", verdict="refuted", file="a", line=1, statement=text, message=text)
    assert "\x1b" not in wording.finding(step)
    claim = ClaimResult(id="c", verdict="tested", steps=(step,), prose=("<i>",))
    page = markdown.verification_page(Report((claim,), seed=0))
    assert r"| 1 | \|a\| \<b\>" in page
    assert "Prose, not checked:\n\n- \\<i\\>" in page


def test_a_failing_step_fails_its_claim_but_not_a_replay(tmp_path):
    (tmp_path / "toy.py").write_text(CLAIM)
    (tmp_path / "toy.tex").write_text(LET + TRUE + FALSE + "% vml: expect refuted\n" + FALSE)
    claim = runpy.run_path(str(tmp_path / "toy.py"))["small"]
    result = run_claim(claim)
    assert (result.verdict, result.ok, wording.cells(result)[-1]) == ("tested", False, "1/2")
    assert "toy.tex:3: refuted" in wording.failure(result)
    assert run_claim(claim, derivation=False).ok
    assert replay_claim(claim, '{"n": 1}').ok


def test_an_interrupted_check_keeps_its_results(tmp_path):
    (tmp_path / "a.tex").write_text(LET + FALSE + "\\[ e^a \\geq 1 + a \\]\n" * 5_000)
    command = [sys.executable, "-m", "verifiedml", "check", "a.tex", "--json", "r.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        assert "a.tex:2: refuted" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    report = Report.from_json((tmp_path / "r.json").read_text())
    assert (process.returncode, errors, report.complete) == (130, "", False)
    assert report.results[0].verdict == "refuted"
    assert {result.verdict for result in report.results[1:]} <= {"proved"}


def test_pytest_collects_each_format_and_names_a_notebooks_cell(pytester):
    let, false = "vml: let a \\in \\mathbb{R}", "a^2 > 0"
    cells = [{"cell_type": "markdown", "source": t} for t in (f"<!--\n{let}\n-->", f"$${false}$$")]
    pytester.makefile(".ipynb", a=json.dumps({"cells": cells}))
    pytester.makefile(".rst", b=f".. {let}\n\n.. math:: {false}", plain=f".. math:: {false}")
    pytester.makefile(".qmd", c=f"<!-- {let} -->\n$${false}$$")
    pytester.makefile(".txt", d="")
    pytester.makeini("[pytest]\nvml_derivations = d.txt")
    result = pytester.runpytest_subprocess("--vml-derivations")
    result.assert_outcomes(failed=4)
    places = ["a.ipynb:cell 2:1: refuted*", "b.rst:3: refuted*", "c.qmd:2: *", "*.txt file is not*"]
    result.stdout.fnmatch_lines(places)


def test_pytest_shows_a_failing_step(pytester):
    pytester.makepyfile(test_toy=CLAIM)
    pytester.makefile(".tex", test_toy=LET + FALSE)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["test_toy.tex:2: refuted*"])


def test_verify_reports_the_steps(cli, tmp_path):
    done = cli("verify", "corollary-1", "--examples", 4, "--json", "r.json", "--reports", ".")
    (result,) = Report.from_json((tmp_path / "r.json").read_text()).results
    count = len(result.steps)
    assert (done.returncode, result.verdict, count > 0) == (0, "proved", True)
    page = (tmp_path / "verification.md").read_text(encoding="utf-8")
    for output in (done.stdout, page):
        assert f"{count}/{count}" in output
        assert f"Steps: {count} proved." in output
    assert page.count("| proved |") == count + 1  # and the claim
    assert "corollary_1.tex" not in page.replace("\\", "")


def test_every_theorem_has_a_derivation_and_no_erratum_repeats_it():
    for claim in suite.shipped_claims().values():
        assert (claim.derivation is None) == (claim.is_erratum or claim.id.startswith("formulas/"))
