"""The patch of `--annotate` applies, and `check` then proves the steps that held."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml.derivations.proofreading.annotating import annotate
from verifiedml.derivations.proofreading.running import Inputs, proofread_in_parts

ERRATA = sorted((Path(__file__).parent / "errata").glob("*.tex"))
SQUARE, PRODUCT = "(a + b)^2 = a^2 + 2ab + b^2", r"x^\top y = y^\top x"
OPEN = r"\unknown{a} + 1 = b"
TOOLS = {"git": ["git", "apply"], "patch": ["patch", "-p1"]}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def annotated(name):
    inputs = Inputs([Path(name)])
    with ExitStack() as stack:
        inputs.find(stack)
        inputs.read()
        parts = list(proofread_in_parts(inputs.passages, 0, 1))
        return annotate(inputs, parts, 0, 1), [result for part in parts for result in part]


def round_trip(name, tool="git"):
    """The results of proofreading, and those of `check` on the patched files."""
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    annotation, results = annotated(name)
    subprocess.run(TOOLS[tool], input=annotation.patch, check=True, capture_output=True)
    return results, vml.check(name, jobs=1).results


def assert_proves(count, name, tool="git"):
    results, checked = round_trip(name, tool)
    held = [result.statement for result in results if result.verdict == "holds"]
    proved = [result.statement for result in checked if result.verdict == "proved"]
    assert len(held) == len(proved) == count
    assert all(map(str.endswith, proved, held))
    assert all(result.ok for result in checked)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def directives(name):
    lines = Path(name).read_text(encoding="utf-8").splitlines()
    return [line.partition("vml: ")[2] for line in lines if "vml: " in line]


@pytest.mark.parametrize("erratum", ERRATA, ids=lambda path: path.stem)
def test_errata(erratum):
    write("p.tex", re.sub(r"% vml:.*\n", "", erratum.read_text(encoding="utf-8")))
    meant = {"holds": "proved", "suspect": "refuted", "given": "skipped", "open": "skipped"}
    results, checked = round_trip("p.tex")
    expected = [meant[result.verdict] for result in results]
    assert ["skipped" if each.skipped else each.verdict for each in checked[:2]] == expected


NOTEBOOK = {
    "cells": [{"cell_type": "markdown", "source": ["é\n", f"$${SQUARE}$$\n", f"$${PRODUCT}$$"]}]
}
DOCUMENTS = {
    "lines.tex": f"\\[ {SQUARE} \\]\n  \\[ {OPEN} \\]\n\\[ a + b \\]\nSo \\[ {PRODUCT} \\]",
    "one line.tex": f"\\[ {SQUARE} \\] and \\[\n{OPEN} \\] and \\[ {PRODUCT} \\]\n",
    "macro.tex": f"\\newcommand{{\\eq}}[1]{{\\[#1\\]}}\n\\eq{{{SQUARE}}}\n\\eq{{\n{PRODUCT}}}\n",
    "continued.tex": "\\[ (a + b)^2 = (a + b)(a + b) \\]\n\\[ = a^2 + 2ab + b^2 + c - c \\]\n",
    "mixed.tex": f"\\begin{{gather}}\n{OPEN} \\\\ {SQUARE} \\\\ 2c = c + c\n\\end{{gather}}\n",
    "sizes.tex": (
        "\\[ \\nabla_x (a^\\top x) = a, \\quad \\nabla_x (x^\\top A x) = (A + A^\\top) x \\]\n"
    ),
    "authors.tex": f"% vml: let c \\in \\mathbb{{R}}\n\\[ {SQUARE} \\]\n\\[ c {PRODUCT} c \\]\n",
    "nested.md": f"> $$\n> {SQUARE}\n> $$\n\n- So $${OPEN}$$ and $${PRODUCT}$$\n",
    "fences.md": (
        f"```math\n{SQUARE}\n```\n\n"
        f"```{{math}}\n:label: x\n\n\\begin{{split}}{PRODUCT}\\end{{split}}\n```\n"
    ),
    "page.rst": f".. math:: {SQUARE}\n\n.. note::\n\n   .. math::\n\n      {PRODUCT}\n",
    "book.ipynb": json.dumps(NOTEBOOK, indent=1, ensure_ascii=False) + "\n",
}


@pytest.mark.parametrize(("tool", "newline"), [("git", "\n"), ("git", "\r\n"), ("patch", "\r\n")])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_format(name, tool, newline):
    assert_proves(2, write(name, DOCUMENTS[name].replace("\n", newline)), tool)
    content = Path(name).read_bytes()
    assert content.count(newline.encode()) == content.count(b"\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "windows-1252"])
def test_the_rest_of_a_file_keeps_its_bytes(encoding):
    text = f"\\[ {SQUARE} \\] café\n"
    assert_proves(1, write("p.tex", text, encoding))
    expected = "% vml: let a, b \\in \\mathbb{R}\n" + text
    assert Path("p.tex").read_bytes() == expected.encode(encoding)


def test_directives_go_into_the_included_file_and_are_not_repeated():
    write("part.tex", f"\\[ {SQUARE} \\]\n\\[ 2a = a + a \\]\n")
    assert_proves(3, write("p.tex", "\\input{part}\n\\[ 2b = b + b \\]\n"))
    assert (directives("p.tex"), directives("part.tex")) == ([], [r"let a, b \in \mathbb{R}"])
    assert annotated("p.tex")[0].patch == b""


def test_an_assumption_does_not_outlast_its_display():
    write("p.tex", "\\[ \\log(ab) = \\log a + \\log b \\]\n\\[ 2a = a + a \\]\n")
    assert_proves(2, "p.tex")
    assert directives("p.tex")[-1] == "forget"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(f"\\[ {SQUARE} \\]", "utf-16"), (f"\\ifpdf\n\\[ {SQUARE} \\]\n\\fi", "utf-8")],
)
def test_a_display_that_can_have_no_directive_is_named(text, encoding):
    annotation, _ = annotated(write("p.tex", text, encoding))
    assert annotation.patch == b""
    assert "1 display, first at p.tex:" in annotation.notes[0]


def test_skip_can_name_steps():
    text = "% vml: skip steps 1, 3: not these\n\\[ 1 + 1 = 3 < 4 < 2 \\]\n"
    for results in (
        run(write("p.tex", text), jobs=1).results for run in (vml.check, vml.proofread)
    ):
        assert [each.message for each in results if each.skipped] == ["not these"] * 2
        assert not results[1].skipped


def test_a_second_run_adds_nothing():
    Path("paper.tex").write_text(r"Let $a > 0$." "\n" r"\[ \sqrt{a^2} = a \]" "\n")
    assert_proves(1, "paper.tex")
    assert not annotated("paper.tex")[0].patch
