"""Reading a document in the format that its suffix names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from verifiedml.derivations.documents.files import Files, OpenFile, first_file
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.notebooks import typeset_cells
from verifiedml.derivations.documents.pieces import Content, Include, InlineFormula, Piece, Words
from verifiedml.derivations.documents.prose import Boundary, Prose, ProseCollector
from verifiedml.derivations.documents.restructured import restructured_parts
from verifiedml.derivations.documents.scanner import Scanner
from verifiedml.derivations.documents.tokens import Source, Token, tokenize
from verifiedml.derivations.suffixes import LATEX, MARKDOWN, NOTEBOOK, RESTRUCTURED, SUFFIXES
from verifiedml.errors import InvalidInput


def scan(path: Path, files: Files | None = None) -> Iterator[Directive | Display]:
    return _scan(*_opened(path, files))


def scan_with_prose(
    path: Path, files: Files | None = None
) -> Iterator[Directive | Display | Prose | Boundary]:
    collector = ProseCollector()
    for item in _scan(*_opened(path, files), collector):
        yield from collector.take()
        yield item
    yield from collector.take()


def _opened(path: Path, files: Files | None) -> tuple[list[Source], str, Files]:
    files, suffix = files or Files(path), path.suffix.lower()
    if suffix not in SUFFIXES:
        kind = f"a {suffix} file" if suffix else "a file with no suffix"
        kind = "a folder" if os.path.isdir(path) else kind  # noqa: PTH112 - never raises
        raise InvalidInput(f"{path}: {kind} is not read; give one of {', '.join(SUFFIXES)}")
    if suffix in NOTEBOOK:
        name = files.name_of(path)
        sources = [files.from_text(name, text, cell) for cell, text in typeset_cells(path, name)]
    else:
        sources = [files.open(path)]
    return sources, suffix, files


def scan_text(text: str, name: str, suffix: str) -> Iterator[Directive | Display]:
    files = Files(Path(name))
    return _scan([files.from_text(name, text)], suffix, files)


def _scan(
    sources: Iterable[Source], suffix: str, files: Files, prose: ProseCollector | None = None
) -> Iterator[Directive | Display]:
    # Outside LaTeX, the mathematics is typeset by MathJax.
    scanner = Scanner(files, prose, all_global=suffix not in LATEX)
    for source in sources:
        for part in _pieces(source, suffix, files):
            piece = part if isinstance(part, list) else part.piece(with_prose=bool(prose))
            if piece:
                yield from scanner.scan(piece)


def _pieces(source: Source, suffix: str, files: Files) -> Iterator[Piece | Words | InlineFormula]:
    for part in _parts(source, suffix):
        if isinstance(part, Include):
            call = Token(part.name, part.place, 0, 0)
            path = _find(part.name, files, call)
            own = path.suffix.lower()
            included = part.cut(files.enter(OpenFile(path), call))
            yield from _pieces(
                included, own if own in LATEX + RESTRUCTURED + MARKDOWN else suffix, files
            )
            files.leave()
        else:
            yield part


def _parts(source: Source, suffix: str) -> Iterable[Content]:
    if suffix in LATEX:
        return [list(tokenize(source))]
    if suffix in RESTRUCTURED:
        return restructured_parts(source)
    # Imported here, since it would add a tenth to the time that a short paper takes.
    from verifiedml.derivations.documents.markdown import markdown_parts

    return markdown_parts(source, suffix)


def _find(name: str, files: Files, call: Token) -> Path:
    """Some programs look from the root of the project, which is one of the folders above."""
    folders = files.current.path.parent, files.folder, *files.folder.resolve().parents
    names = name.lstrip("/"), f"{name}.tex"
    if path := first_file(folder / each for folder in folders for each in names):
        return path
    raise InvalidInput(f"{call.location}: there is no file {name} to include")
