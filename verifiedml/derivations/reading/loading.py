"""Reading files that apply one another's theorems. One that has not changed is read once."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.theorems import LIBRARY
from verifiedml.derivations.steps import Document
from verifiedml.errors import InvalidInput, TooLarge, VerifiedMLError

_MAX_DEPTH, _MAX_REMEMBERED = 12, 128


@dataclass(frozen=True)
class _Remembered:
    """`applied` has the files that it asked for, with None for one that could not be read."""

    content: Hashable
    applied: dict[Path, Document | None]
    document: Document


_remembered: dict[Path, _Remembered] = {}


@dataclass
class FileLoader:
    """For the last of the files that are `waiting`, each of which applies the next."""

    waiting: tuple[Path, ...] = ()
    loaded: dict[Path, Document] = field(default_factory=dict)
    applied: dict[Path, Document | None] = field(default_factory=dict)

    def is_in_library(self, name: str) -> bool:
        return self.waiting[-1:] == (LIBRARY / f"{name}.tex",)

    def __call__(self, path: Path) -> Document:
        self.applied[path] = None
        if path not in self.loaded:
            self.loaded[path] = self._read(path)
        self.applied[path] = self.loaded[path]
        return self.loaded[path]

    def _read(self, path: Path) -> Document:
        items = list(scan(path))
        if path.resolve() in self.waiting:
            raise InvalidInput(f"{path.name} would apply a theorem from itself")
        if len(self.waiting) > _MAX_DEPTH:
            raise TooLarge(f"{path.name} is applied through more than {_MAX_DEPTH} files")
        inner = FileLoader((*self.waiting, path.resolve()), self.loaded)
        if not any(isinstance(x, Directive) and x.keyword in ("theorem", "fact") for x in items):
            return read_document(items, load=inner)
        content, old = (path.resolve(), *map(_content, items)), _remembered.get(path)
        if not (old and old.content == content and inner._still_gives(old.applied)):
            inner.applied = {}
            old = _Remembered(content, inner.applied, read_document(items, load=inner))
            if len(_remembered) >= _MAX_REMEMBERED:
                _remembered.clear()
            _remembered[path] = old
        return old.document

    def _still_gives(self, applied: dict[Path, Document | None]) -> bool:
        try:
            return all(self(path) is document for path, document in applied.items())
        except VerifiedMLError:
            return False


def _content(item: Directive | Display) -> Hashable:
    """All that reading it depends on."""
    tokens = ((x.source.name, x.source.text, x.text, *x[2:]) for x in (item.place, *item.tokens))
    return item.place.location, item.problem, *tokens
