"""The proofs that are shipped typeset with pdfLaTeX."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")

ROOT = Path(__file__).parents[2]
FOLDERS = "examples", "properties", "verifiedml/derivations/theorems/library"
FILES = sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.tex"))
WHOLE = [path for path in FILES if r"\documentclass" in path.read_text(encoding="utf-8")]
PREAMBLE = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"


def errors_in(path, folder):
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-halt-on-error", path]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return done.stdout[-1000:] if done.returncode else ""


@pytest.mark.parametrize("path", WHOLE, ids=lambda path: path.name)
def test_a_whole_document_compiles(path, tmp_path):
    assert not errors_in(path, tmp_path)


def test_the_other_files_need_only_amsmath_and_amssymb(tmp_path):
    parts = (rf"{{\input{{{path.as_posix()}}}\par}}" for path in FILES if path not in WHOLE)
    (tmp_path / "all.tex").write_text("\n".join([PREAMBLE, *parts, r"\end{document}"]))
    assert not errors_in("all.tex", tmp_path)
