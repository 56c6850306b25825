"""The files of one document."""

from pathlib import Path

from verifiedml.derivations.documents.tokens import Source, Token
from verifiedml.derivations.refusals import MAX_DOCUMENT_CHARACTERS, MAX_FILES
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming, open_text


class Files:
    """Opens the main file and those that it includes, which are named relative to `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._characters = 0
        self._ancestry: dict[Source, tuple[Path, ...]] = {}
        self._packages: set[str] = set()

    def from_text(self, name: str, text: str) -> Source:
        self._characters += len(text)
        if self._characters > MAX_DOCUMENT_CHARACTERS:
            raise TooLarge(
                f"{name}: the document has more than {MAX_DOCUMENT_CHARACTERS:,} characters"
            )
        return Source(name, text)

    def open(self, path: Path, ancestors: tuple[Path, ...] = ()) -> Source:
        if len(self._ancestry) >= MAX_FILES:
            raise TooLarge(f"{path}: the document includes more than {MAX_FILES} files")
        with errors_naming(path), open_text(path) as file:
            text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
            if "\0" in text:
                raise InvalidInput("it is not UTF-8 text; save it as UTF-8")
        source = self.from_text(str(path), text)
        self._ancestry[source] = (*ancestors, path.resolve())
        return source

    def include(self, command: Token, name: str) -> Source:
        place = f"{command.location}: {command.text}{{{name}}}"
        path = self._find(name + ".tex") or self._find(name)
        if path is None:
            raise InvalidInput(f"{place}: there is no such file in {self._folder}")
        ancestors = self._ancestry.get(command.source, ())
        if path.resolve() in ancestors:
            cycle = " → ".join(file.name for file in (*ancestors, path))
            raise InvalidInput(f"{place}: the files include each other in a cycle: {cycle}")
        return self.open(path, ancestors)

    def package(self, name: str) -> Source | None:
        """The author's own package of that name, the first time that it is asked for."""
        path = None if name in self._packages else self._find(name + ".sty")
        self._packages.add(name)
        return self.open(path) if path else None

    def _find(self, name: str) -> Path | None:
        path = self._folder / name
        try:
            return path if path.is_file() else None
        except OSError:
            return None
