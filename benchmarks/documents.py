"""Does `check` find the displays that other programs typeset, in documents from elsewhere?

    python benchmarks/documents.py FOLDER...

For each document it counts the displays that are found, those that pdfLaTeX or Pandoc finds, and
the findings that come from reading the document. pdfLaTeX runs on a copy, without a shell.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from verifiedml import VerifiedMLError
from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.documents.tokens import FAULT
from verifiedml.derivations.suffixes import LATEX, SUFFIXES

# It also goes on without the packages that are not installed.
COUNTING = (
    r"\AtBeginDocument{\everydisplay\expandafter{\the\everydisplay\wlog{A DISPLAY}}}"
    r"\expandafter\def\csname @missingfileerror\endcsname#1#2{}"
)
PANDOC_FORMATS = {".rst": "rst", ".ipynb": "ipynb+raw_tex"}
BARE_DISPLAY = re.compile(r"\\begin\{(equation|align|gather|multline|eqnarray)")


def typeset_by_latex(path: Path, root: Path) -> int | None:
    """None if the document does not get to its end here."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(root, copy, dirs_exist_ok=True)
        options = ["-no-shell-escape", "-draftmode", "-interaction=batchmode", "-jobname=job"]
        folder = Path(copy) / path.parent.relative_to(root)
        command = ["pdflatex", *options, rf"{COUNTING}\input{{{path.name}}}"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
        log = (folder / "job.log").read_text("latin-1")
    return None if "Fatal error" in log else log.count("\nA DISPLAY")


def found_by_pandoc(path: Path) -> int | None:
    format = PANDOC_FORMATS.get(path.suffix, "markdown+tex_math_single_backslash")
    command = ["pandoc", "--sandbox", "-f", format, "-t", "json", path]
    done = subprocess.run(command, capture_output=True)
    displays = []

    def note(node: dict) -> dict:
        is_raw = node.get("t") in ("RawInline", "RawBlock") and BARE_DISPLAY.match(node["c"][1])
        displays.append(bool(is_raw) or node.get("t") == "DisplayMath")
        return node

    if done.returncode:
        return None
    json.loads(done.stdout, object_hook=note)
    return sum(displays)


def main() -> None:
    totals: dict[str, Counter[str]] = {}
    for root in map(Path, sys.argv[1:]):
        for path in sorted(root.rglob("*")):
            suffix = path.suffix.lower()
            if suffix not in SUFFIXES or not path.is_file():
                continue
            if suffix in LATEX and not re.search(rb"(?m)^\s*\\documentclass", path.read_bytes()):
                continue
            total, started = totals.setdefault(suffix, Counter()), time.process_time()
            try:
                displays = [item for item in scan(path) if isinstance(item, Display)]
            except VerifiedMLError as error:
                print(error)
                total["refused"] += 1
                continue
            total["milliseconds"] += round(1000 * (time.process_time() - started))
            faults = ([t.text for t in d.tokens if t.text.startswith(FAULT)] for d in displays)
            findings = [
                d.problem or f[0] for d, f in zip(displays, faults, strict=True) if d.problem or f
            ]
            peer = typeset_by_latex(path, root) if suffix in LATEX else found_by_pandoc(path)
            total.update(
                documents=bool(displays or peer), displays=len(displays), findings=len(findings)
            )
            if peer is not None and (displays or peer):
                total.update(compared=1, same_count=peer == len(displays))
            if findings or peer not in (None, len(displays)):
                print(f"{path}: {len(displays)} against {peer}", *Counter(findings).most_common(2))
    for suffix, total in totals.items():
        print(suffix, dict(total))


if __name__ == "__main__":
    main()
