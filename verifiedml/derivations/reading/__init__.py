"""Reading a derivation into typed steps. See docs/derivation-format.md."""

from pathlib import Path

from verifiedml.derivations.documents.formats import scan_text
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.loading import FileLoader
from verifiedml.derivations.reading.rendering import show
from verifiedml.derivations.steps import Document

__all__ = ["read", "read_text", "show"]


def read(path: Path) -> Document:
    """The steps of a file, in the format that its suffix names.

    A display or directive that cannot be read gives a step with no relation, and its reason.

    Raises:
        InvalidInput: a file is missing or is of another format, or files include each other.
        TooLarge: the document is past a limit of size.
    """
    return FileLoader()(path)


def read_text(text: str, *, name: str = "<text>", markdown: bool = False) -> Document:
    """As `read`. Included files are looked for in the working directory."""
    return read_document(scan_text(text, name, ".md" if markdown else ".tex"), load=FileLoader())
