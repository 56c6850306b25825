"""The tutorial, followed step by step."""

import doctest
import shlex
import subprocess
import sys
from pathlib import Path

from test_docs import blocks

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/tutorial.md"


def shows(expected, output):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(expected.rstrip() + "...", output, flags)


def run(line, folder):
    command = [sys.executable, "-m", *shlex.split(line)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def save(part, examples, names, folder):
    for language, name in zip(("python", "latex"), names, strict=True):
        text = blocks(PAGE, language)[part]
        assert text == (ROOT / "examples" / examples / name).read_text(encoding="utf-8")
        (folder / name).write_text(text, encoding="utf-8")


def confirm_the_fault_shows(part, source, command, expected):
    right, wrong = (line[1:] for line in blocks(PAGE, "diff")[part].splitlines())
    source.write_text(source.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    done = run(command, source.parent)
    assert done.returncode == 1
    assert shows(expected, done.stdout), done.stdout


def test_a_formula_as_a_test(tmp_path):
    save(0, "formulas", ("test_notes.py", "notes.tex"), tmp_path)
    verify, (passing, failing) = blocks(PAGE, "sh")[0], blocks(PAGE, "text")[:2]
    done = run(verify, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert shows(passing, done.stdout), done.stdout
    confirm_the_fault_shows(0, tmp_path / "test_notes.py", verify, failing)


def test_a_theorem_of_your_own(tmp_path):
    save(1, "theorems", ("test_lasso.py", "test_lasso.tex"), tmp_path)
    (verify, pytest), (passing, failing) = blocks(PAGE, "sh")[1:], blocks(PAGE, "text")[2:]

    for line, expected in [(verify, passing), (pytest, "...1 passed")]:
        done = run(line, tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        assert shows(expected, done.stdout), done.stdout
        assert "lasso/soft-threshold" in (tmp_path / "report.html").read_text(encoding="utf-8")
        (tmp_path / "report.html").unlink()

    confirm_the_fault_shows(1, tmp_path / "test_lasso.py", verify, failing)
