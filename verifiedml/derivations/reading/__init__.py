"""Reading a LaTeX or Markdown derivation into typed steps. See docs/derivation-format.md."""

from pathlib import Path

from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.files import Files
from verifiedml.derivations.reading.markdown import tokenize_markdown
from verifiedml.derivations.reading.rendering import show
from verifiedml.derivations.reading.scanner import Scanner
from verifiedml.derivations.reading.tokens import Source, tokenize
from verifiedml.derivations.steps import Document

__all__ = ["read", "read_text", "show"]


def read(path: Path) -> Document:
    """The steps of a file, which is Markdown if it ends in .md or .markdown and otherwise LaTeX.

    A display or directive that cannot be read gives a step with no relation, and its reason.

    Raises:
        InvalidInput: a file is missing or is not UTF-8 text, or files include each other.
        TooLarge: the document is past a limit of size.
    """
    files = Files(path.parent)
    return _read(files.open(path), files, markdown=path.suffix.lower() in (".md", ".markdown"))


def read_text(text: str, *, name: str = "<text>", markdown: bool = False) -> Document:
    """As `read`. Included files are looked for in the working directory."""
    files = Files(Path())
    return _read(files.from_text(name, text), files, markdown=markdown)


def _read(source: Source, files: Files, *, markdown: bool) -> Document:
    tokens = tokenize_markdown(source) if markdown else tokenize(source)
    return read_document(Scanner(list(tokens), files))
