"""The files of one document: opening them within its limits of size, and which are being read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from verifiedml.derivations.documents.tokens import (
    END_OF_FILE,
    Source,
    Token,
    doubted,
    tokenize,
)
from verifiedml.derivations.refusals import MAX_DOCUMENT_CHARACTERS, MAX_FILES
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming, open_text

_OWN_INTERNAL = re.compile(r"\\(?:g?def|newcommand\*?\{?)(\\[A-Za-z]{2,}@[A-Za-z@]+)")


@dataclass
class OpenFile:
    """`folders` are searched before the main file's, innermost first, as with \\import.

    `options` are a package's, each with any doubt about it, and `option_code` is what they run.
    """

    path: Path
    folders: tuple[Path, ...] = ()
    is_package: bool = False
    only_preamble: bool = False
    is_own_document: bool = False
    options: dict[str, str] = field(default_factory=dict)
    option_code: dict[str, list[Token]] = field(default_factory=dict)


class Files:
    def __init__(self, main: Path) -> None:
        self.folder = main.parent
        self.being_read = [OpenFile(main)]
        self.own_internals: set[str] = set()
        self._characters = self._count = 0

    @property
    def current(self) -> OpenFile:
        return self.being_read[-1]

    def name_of(self, path: Path) -> str:
        """What places and messages call it."""
        return str(path)

    def from_text(self, name: str, text: str, cell: int | None = None) -> Source:
        self._characters += len(text)
        if self._characters > MAX_DOCUMENT_CHARACTERS:
            raise TooLarge(
                f"{name}: the document has more than {MAX_DOCUMENT_CHARACTERS:,} characters"
            )
        self.own_internals.update(_OWN_INTERNAL.findall(text))
        return Source(name, text, cell)

    def open(self, path: Path) -> Source:
        self._count += 1
        name = self.name_of(path)
        if self._count > MAX_FILES:
            raise TooLarge(f"{name}: the document includes more than {MAX_FILES} files")
        with errors_naming(name), open_text(path) as file:
            text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
            if "\0" in text:
                raise InvalidInput("it is not a text file")
        return self.from_text(name, text)

    def enter(self, file: OpenFile, call: Token) -> Source:
        """A file may come back once, since a guard at its top may then end it."""
        paths = [each.path for each in self.being_read]
        same = [at for at, path in enumerate(paths) if path.resolve() == file.path.resolve()]
        if len(same) > 1:
            cycle = " → ".join(path.name for path in paths[same[0] : same[1] + 1])
            raise InvalidInput(f"{call.location}: the files include each other in a cycle: {cycle}")
        source = self.open(file.path)
        self.being_read.append(file)
        return source

    def enter_latex(self, file: OpenFile, call: Token) -> list[Token]:
        tokens = doubted(tokenize(self.enter(file, call)), call.doubt)
        return [*tokens, call.reading(END_OF_FILE)]

    def leave(self) -> None:
        self.being_read.pop()


def first_file(paths: Iterable[Path]) -> Path | None:
    for path in paths:
        try:
            if path.is_file():
                return path
        except OSError:  # a name that is too long, say
            continue
    return None
