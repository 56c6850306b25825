"""Finding the documents in what an author gives: a file, a folder or an archive."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.tokens import Source
from verifiedml.derivations.refusals import MAX_DOCUMENT_CHARACTERS
from verifiedml.derivations.suffixes import LATEX, SUFFIXES
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming

MAX_DOCUMENTS = 2_000

_NOT_SOURCES = ("__MACOSX", "_build", "_site", "_book", "node_modules", "site-packages")
_COMMENT = re.compile(rb"(?<!\\)%[^\r\n]*")
_WHOLE_DOCUMENT = re.compile(rb"\\document(class|style)|\\begin\s*\{document\}")
_INCLUDED = re.compile(
    rb"\\(?:input|include\w*|subfile\w*|(?:sub)?import\*?\{([^{}]*)\})"
    rb"\s*[{ ]\s*([^{}\\\s][^{}\\\r\n]*)"
)


@dataclass(frozen=True)
class Manuscript:
    """A main file. One from an archive lies in `unpacked`, which is shown as `shown_as`."""

    path: Path
    unpacked: Path | None = None
    shown_as: Path = Path()

    def name_of(self, path: Path) -> str:
        if self.unpacked is None:
            return str(path)
        return (self.shown_as / os.path.relpath(path, self.unpacked)).as_posix()


class ManuscriptFiles(Files):
    """Notes the path behind each name. `edit` may change the text of a file or cell."""

    def __init__(
        self, manuscript: Manuscript, edit: Callable[[Source], str] = lambda source: source.text
    ) -> None:
        super().__init__(manuscript.path)
        self.paths: dict[str, Path] = {}
        self._manuscript, self._edit = manuscript, edit

    def name_of(self, path: Path) -> str:
        name = self._manuscript.name_of(path)
        self.paths[name] = path
        return name

    def open(self, path: Path) -> Source:
        unpacked = self._manuscript.unpacked
        if unpacked and not path.resolve().is_relative_to(unpacked):
            including = self.name_of(self.current.path)
            raise InvalidInput(f"{including}: it includes {path.name} from outside the archive")
        return super().open(path)

    def from_text(self, name: str, text: str, cell: int | None = None) -> Source:
        return super().from_text(name, self._edit(Source(name, text, cell)), cell)


@contextmanager
def manuscripts_in(path: Path, *, is_one_of_many: bool = False) -> Iterator[list[Manuscript]]:
    """An archive's files last as long as the context. Among many, they carry its name."""
    if os.path.isdir(path):  # noqa: PTH112 - never raises
        yield [Manuscript(main) for main in _main_files(path, path)]
    elif path.suffix.lower() in SUFFIXES:
        yield [Manuscript(path)]
    else:
        from verifiedml.files.unpacking import unpack

        with TemporaryDirectory(prefix="verifiedml-") as name:
            folder, shown_as = Path(name).resolve(), path if is_one_of_many else Path()
            if not unpack(path, folder):
                raise InvalidInput(
                    f"{path}: it is not read; give the sources as a folder, a zip, tar or gzip "
                    f"archive, or one of {', '.join(SUFFIXES)}"
                )
            yield [Manuscript(main, folder, shown_as) for main in _main_files(folder, path)]


def _main_files(folder: Path, given: Path) -> list[Path]:
    """Each whole LaTeX document that no other includes, and each page or notebook."""
    found = list(islice(_documents(folder), MAX_DOCUMENTS + 1))
    if len(found) > MAX_DOCUMENTS:
        raise TooLarge(f"{given}: it has more than {MAX_DOCUMENTS:,} documents; give a part of it")
    if not found:
        raise InvalidInput(f"{given}: it has no file that ends in {', '.join(SUFFIXES)}")
    latex = {path: _commands(path) for path in found if path.suffix.lower() in LATEX}
    included = {each for path, text in latex.items() for each in _included_by(path, text)}
    outermost = [path for path in latex if _plain(path) not in included] or list(latex)
    whole = [path for path in outermost if _WHOLE_DOCUMENT.search(latex[path])]
    return [*(whole or outermost), *(path for path in found if path not in latex)]


def _documents(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_SOURCES)
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            if path.suffix.lower() in SUFFIXES and path.is_file():
                yield path


def _commands(path: Path) -> bytes:
    """Its text without comments. Commands are ASCII, so that dropping zeros will do for UTF-16."""
    with errors_naming(path), path.open("rb") as file:
        return _COMMENT.sub(b"", file.read(MAX_DOCUMENT_CHARACTERS).replace(b"\0", b""))


def _included_by(path: Path, text: bytes) -> set[str]:
    names = (os.fsdecode(folder + name.strip()) for folder, name in _INCLUDED.findall(text))
    return {_plain(path.parent / name) for name in names} - {_plain(path)}


def _plain(path: Path) -> str:
    return os.path.normpath(path).removesuffix(".tex")
