"""Importing a user's Python file as pytest does: by its dotted name, from above its package."""

import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from verifiedml.errors import InvalidInput


def root_and_name(path: Path, imported_as: str = "") -> tuple[Path, str]:
    """The folder from which a file is imported, and its dotted name from there.

    A folder without an `__init__.py` counts as a package only if it is part of `imported_as`.
    """
    file = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own siblings
    root, name = file.parent, file.name.partition(".")[0]
    if name == "__init__" and root.name.isidentifier():
        root, name = root.parent, root.name
    while _is_package(root) or f".{imported_as}".endswith(f".{root.name}.{name}"):
        root, name = root.parent, f"{root.name}.{name}"
    return root, name


def import_file(path: Path, import_name: Callable[[str], ModuleType]) -> ModuleType:
    """The module in this very file, never another of the same name."""
    if "." in path.stem:
        raise InvalidInput(f"{path}: Python cannot import a file with a dot in its name")
    root, name = root_and_name(path)
    search_first(root)
    top = name.partition(".")[0]
    module = sys.modules.get(top)
    if module is None or comes_from(module, root):
        module = import_name(name)
    if file_of(module) != path.resolve():
        raise InvalidInput(
            f"{path}: the module name {top!r} is taken by "
            f"{file_of(module) or 'another module'}; rename one of them"
        )
    return module


def search_first(folder: Path) -> None:
    """Put a folder at the front of `sys.path`."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


def file_of(module: object) -> Path | None:
    """A module's file, without waking a lazy module."""
    file = module.__dict__.get("__file__") if type(module) is ModuleType else None
    return Path(file).resolve() if isinstance(file, str) else None


def comes_from(module: ModuleType, root: Path) -> bool:
    """Whether a top-level module or package lies in this folder."""
    places = (root / f"{module.__name__}.py", root / module.__name__ / "__init__.py")
    return file_of(module) in [place.resolve() for place in places]


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file() and folder.name.isidentifier()
