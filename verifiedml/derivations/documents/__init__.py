"""What the page shows: the displays and directives of a document, in order."""

from collections.abc import Iterator
from pathlib import Path

from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.markdown import tokenize_markdown
from verifiedml.derivations.documents.scanner import Scanner
from verifiedml.derivations.documents.tokens import tokenize


def scan(path: Path) -> Iterator[Directive | Display]:
    files = Files(path.parent)
    split = tokenize_markdown if path.suffix.lower() in (".md", ".markdown") else tokenize
    return Scanner(list(split(files.open(path))), files).scan()


def scan_text(text: str, name: str, *, markdown: bool) -> Iterator[Directive | Display]:
    files = Files(Path())
    split = tokenize_markdown if markdown else tokenize
    return Scanner(list(split(files.from_text(name, text))), files).scan()
