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


def test_the_tutorial(tmp_path):
    def run(line):
        command = [sys.executable, "-m", *shlex.split(line)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    for language, name in [("python", "test_lasso.py"), ("latex", "test_lasso.tex")]:
        (text,) = blocks(PAGE, language)
        assert text == (ROOT / "examples/theorems" / name).read_text(encoding="utf-8")
        (tmp_path / name).write_text(text, encoding="utf-8")
    (verify, pytest), (passing, failing) = blocks(PAGE, "sh"), blocks(PAGE, "text")

    for line, expected in [(verify, passing), (pytest, "...1 passed")]:
        done = run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        assert shows(expected, done.stdout), done.stdout
        assert "lasso/soft-threshold" in (tmp_path / "report.html").read_text(encoding="utf-8")
        (tmp_path / "report.html").unlink()

    right, wrong = (line[1:] for line in blocks(PAGE, "diff")[0].splitlines())
    source = tmp_path / "test_lasso.py"
    source.write_text(source.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    done = run(verify)
    assert done.returncode == 1
    assert shows(failing, done.stdout), done.stdout
