"""Reading a derivation into typed steps. See docs/derivation-format.md."""

from functools import partial
from pathlib import Path

from verifiedml.derivations.documents.formats import scan, scan_text
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.rendering import show
from verifiedml.derivations.steps import Document
from verifiedml.errors import InvalidInput, TooLarge

__all__ = ["read", "read_text", "show"]

_MAX_APPLYING = 12


def read(path: Path) -> Document:
    """The steps of a file, in the format that its suffix names.

    A display or directive that cannot be read gives a step with no relation, and its reason.

    Raises:
        InvalidInput: a file is missing or is of another format, or files include each other.
        TooLarge: the document is past a limit of size.
    """
    return _read(path, ())


def _read(path: Path, applying: tuple[Path, ...]) -> Document:
    """`applying` are the files that wait for a theorem of this one."""
    if path.resolve() in applying:
        raise InvalidInput(f"{path.name} would apply a theorem from itself")
    if len(applying) > _MAX_APPLYING:
        raise TooLarge(f"{path.name} is applied through more than {_MAX_APPLYING} files")
    return read_document(scan(path), load=partial(_read, applying=(*applying, path.resolve())))


def read_text(text: str, *, name: str = "<text>", markdown: bool = False) -> Document:
    """As `read`. Included files are looked for in the working directory."""
    return read_document(scan_text(text, name, ".md" if markdown else ".tex"), load=read)
