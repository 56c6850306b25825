"""A file's insertions as a unified diff, in the file's own encoding."""

import difflib
import io
import json
import os
import re
from pathlib import Path

from verifiedml.derivations.proofreading.annotating.spots import Insertion, with_insertions
from verifiedml.files.text import open_text


def can_patch(path: Path) -> bool:
    """git and patch take UTF-16 for binary data."""
    with open_text(path) as file:
        return "\n".encode(file.encoding) == b"\n"


def patch(path: Path, name: str, insertions: list[Insertion]) -> bytes:
    with open_text(path) as file:
        encoding = file.encoding
    old = path.read_bytes()
    is_notebook = insertions[0].spot.cell is not None
    edit = _in_notebook if is_notebook else with_insertions
    new = edit(old.decode(encoding), insertions).encode(encoding, errors="replace")
    # A tab ends a name that has spaces.
    names = [os.fsencode(f"{side}/{name}" + ("\t" if " " in name else "")) for side in "ab"]
    before, after = (io.BytesIO(content).readlines() for content in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, names[0], names[1])
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def _in_notebook(text: str, insertions: list[Insertion]) -> str:
    """It is written as Jupyter writes it, with the file's own indentation and line endings."""
    start, end = text.index("{"), text.rindex("}") + 1
    notebook = json.loads(text[start:end])
    for number, cell in enumerate(notebook["cells"], 1):
        if own := [each for each in insertions if each.spot.cell == number]:
            source = with_insertions("".join(cell["source"]), own)
            is_list = isinstance(cell["source"], list)
            cell["source"] = source.splitlines(keepends=True) if is_list else source
    layout = re.match(r"\{(\r?\n)([ \t]*)", text[start:])
    newline, indent = layout.groups() if layout else ("\n", None)
    written = json.dumps(notebook, indent=indent, ensure_ascii=text.isascii() and "\\u" in text)
    return text[:start] + written.replace("\n", newline) + text[end:]
