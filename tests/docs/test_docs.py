"""The examples in the README and the docs run, and their links lead somewhere."""

import doctest
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from verifiedml.testing import suite

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def example_files(page, tmp_path, monkeypatch):
    """A page's examples find its last JSON and LaTeX blocks as files, and the tutorial's notes."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/formulas/notes.tex", tmp_path)
    for language, name in (("json", "model.json"), ("latex", "paper.tex")):
        for text in blocks(page, language):
            (tmp_path / name).write_text(text, encoding="utf-8")


@every_page
@pytest.mark.usefixtures("example_files")
def test_python_examples(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0
    for program in blocks(page, "python"):
        exec(program, {})


def test_the_audit_in_pytest_has_the_failure_that_it_expects(pytester):
    """Running the block only defines the tests, and a release may mend the fault."""
    pytester.makepyfile(test_solver=blocks(ROOT / "docs/audit.md", "python")[0])
    pytester.runpytest_subprocess().assert_outcomes(passed=2, xfailed=1)


@every_page
@pytest.mark.usefixtures("example_files")
def test_shell_examples(page, cli):
    for example in "".join(blocks(page, "console")).split("$ verifiedml ")[1:]:
        line, _, expected = example.partition("\n")
        done = cli(*shlex.split(line))
        status = 1 if "FAILED" in expected or ": suspect" in expected else 0
        assert done.returncode == status, done.stdout + done.stderr
        assert doctest.OutputChecker().check_output(
            expected or "...", done.stdout, doctest.ELLIPSIS
        )


def anchors(page):
    """GitHub's names for the page's headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = [text.content for tag, text in pairwise(tokens) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\(([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_reports_cover_every_claim():
    text = (ROOT / "reports/verification.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| (\w+/\S+) \|", text, re.M) == list(suite.shipped_claims())
    assert "FAILED" not in text
