"""Reading a document in the format that its suffix names."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.files import Files, OpenFile, first_file
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.notebooks import typeset_cells
from verifiedml.derivations.documents.pieces import Piece
from verifiedml.derivations.documents.restructured import restructured_pieces
from verifiedml.derivations.documents.scanner import Scanner
from verifiedml.derivations.documents.tokens import Source, Token, tokenize
from verifiedml.derivations.suffixes import LATEX, MARKDOWN, NOTEBOOK, RESTRUCTURED, SUFFIXES
from verifiedml.errors import InvalidInput

_MYST_DIRECTIVE = re.compile(r"^ *(```+|:::+)\{[a-z]", re.MULTILINE)
_KRAMDOWN = "vml: prose formulas within a line of text, since $$ is inline there, as in kramdown"


def scan(path: Path) -> Iterator[Directive | Display]:
    files, suffix = Files(path), path.suffix.lower()
    if suffix not in SUFFIXES:
        kind = (
            "a folder"
            if path.is_dir()
            else f"a {suffix} file"
            if suffix
            else "a file with no suffix"
        )
        raise InvalidInput(f"{path}: {kind} is not read; give one of {', '.join(SUFFIXES)}")
    if suffix in NOTEBOOK:
        sources = [files.from_text(str(path), text, cell) for cell, text in typeset_cells(path)]
    else:
        sources = [files.open(path)]
    return _scan(sources, suffix, files)


def scan_text(text: str, name: str, suffix: str) -> Iterator[Directive | Display]:
    files = Files(Path(name))
    return _scan([files.from_text(name, text)], suffix, files)


def _scan(sources: Iterable[Source], suffix: str, files: Files) -> Iterator[Directive | Display]:
    # Outside LaTeX, the mathematics is typeset by MathJax.
    scanner = Scanner(files, all_global=suffix not in LATEX)
    for source in sources:
        for piece in _pieces(source, suffix, files):
            yield from scanner.scan(piece)


def _pieces(source: Source, suffix: str, files: Files) -> Iterator[Piece]:
    def include(place: Source, name: str) -> Iterator[Piece]:
        call = Token(name, place, 0, 0)
        folders = files.current.path.parent, files.folder, *files.folder.resolve().parents
        # A name that starts with / is from the root of the project, which is one of these.
        path = first_file(
            f / name.lstrip("/") for f in (folders if name[:1] == "/" else folders[:2])
        )
        if path is None:
            raise InvalidInput(f"{call.location}: there is no file {name} to include")
        own = (
            path.suffix.lower()
            if path.suffix.lower() in LATEX + MARKDOWN + RESTRUCTURED
            else suffix
        )
        yield from _pieces(files.enter(OpenFile(path), call), own, files)
        files.leave()

    if suffix in LATEX:
        yield list(tokenize(source))
    elif suffix in RESTRUCTURED:
        yield from restructured_pieces(source, include)
    else:
        # Imported here, since it would add a tenth to the time that a short paper takes.
        from verifiedml.derivations.documents.markdown import Markdown, looks_like_kramdown

        is_plain = suffix in (".md", ".markdown")
        is_kramdown = is_plain and looks_like_kramdown(source)
        if is_kramdown:
            yield pieces.directives(source.part(_KRAMDOWN, 0))
        is_myst = is_plain and bool(_MYST_DIRECTIVE.search(source.text))
        yield from Markdown(include, is_kramdown, is_myst).pieces(source)
