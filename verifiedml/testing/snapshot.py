"""Users' modules as a run found them, for workers that may not share the disk."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path

from verifiedml.files.modules import file_of
from verifiedml.testing.loading import imported_names


class Snapshot(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """The source of each module under `roots` that `modules` import, directly or not.

    A package is taken whole. Nothing else is: no data, and no file that no import names.
    """

    def __init__(self, modules: Sequence[str], roots: Sequence[Path]) -> None:
        self._roots = list(map(str, roots))
        self._files: dict[str, str] = {}
        self._sources: dict[str, bytes] = {}
        wanted, seen = {name.partition(".")[0] for name in modules}, {"", "verifiedml"}
        while wanted := wanted - seen:
            seen.add(name := wanted.pop())
            for module, file in _modules_under(name, roots):
                source = file.read_bytes() if file.is_file() else b""
                self._files[module], self._sources[str(file)] = str(file), source
                wanted |= imported_names(source)

    def install(self) -> None:
        """Serve these modules from now on. They keep their paths, for data on a shared disk."""
        sys.meta_path.insert(0, self)
        sys.path += [root for root in self._roots if root not in sys.path]

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if fullname not in self._files:
            return None
        return importlib.util.spec_from_file_location(fullname, self._files[fullname], loader=self)

    def get_filename(self, fullname: str) -> str:
        return self._files[fullname]

    def get_data(self, path: str) -> bytes:
        return self._sources[path] if path in self._sources else Path(path).read_bytes()


def _modules_under(name: str, roots: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """The module or package `name` with all in it, if Python finds it under one of the roots."""
    loaded = sys.modules.get(name)
    for root in roots:
        single, folder = root / f"{name}.py", root / name
        if _is(loaded, folder / "__init__.py") or _is_namespace(loaded, folder):
            files = [
                file
                for file in folder.rglob("*.py")
                if all(part.isidentifier() for part in file.relative_to(root).parent.parts)
            ]
            # A folder without one is served as an empty package.
            above = {parent for file in files for parent in file.relative_to(root).parents[:-1]}
            files += [root / parent / "__init__.py" for parent in above]
        elif _is(loaded, single):
            files = [single]
        else:
            continue
        for file in files:
            parts = file.relative_to(root).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), file
        return


def _is(loaded: object, file: Path) -> bool:
    return file.is_file() and (loaded is None or file_of(loaded) == file.resolve())


def _is_namespace(loaded: object, folder: Path) -> bool:
    return file_of(loaded) is None and str(folder) in getattr(loaded, "__path__", ())
