"""Imports users' files as pytest does, and finds their claims."""

import contextlib
import importlib
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from verifiedml.derivations.suffixes import SUFFIXES
from verifiedml.errors import InvalidInput
from verifiedml.files.modules import comes_from, file_of, import_file, root_and_name
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.testing import DECLARED, has_directive
from verifiedml.testing.claims import Claim

_NOT_THEOREMS = {"conftest.py", "setup.py"}
_NOT_SOURCES = {"build", "node_modules", "site-packages", "venv", "__pycache__"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Not by parsing: a file with a syntax error must be found, and then reported.
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]*)", re.M)


class Loader:
    """Imports files by their full names, from the folders above their packages.

    Attributes:
        roots: those folders, and the working directory. All are on `sys.path`.
        modules: the name of the module in which each claim was first found.
    """

    def __init__(self) -> None:
        self.roots: list[Path] = []
        self.modules: dict[Claim, str] = {}
        self._passed_over: list[Path] = []
        self._set_aside: list[Path] = []

    def load(self, path: Path) -> Iterator[tuple[Claim, Path]]:
        """The claims of a file, or of a folder and those below it, each with its file."""
        if not path.exists():
            raise InvalidInput(f"{path}: there is no such file or folder")
        if not path.is_dir() and path.suffix != ".py":
            is_derivation = path.suffix.lower() in SUFFIXES
            advice = "; a derivation is for `verifiedml check`" if is_derivation else ""
            raise InvalidInput(f"{path}: claims stand in .py files{advice}")
        found = False
        for file in self._theorem_files(path) if path.is_dir() else [path]:
            module = self._import(file)
            for claim in module_claims(module):
                found = True
                self.modules.setdefault(claim, module.__name__)
                yield claim, file
        if not found:
            raise InvalidInput(
                f"{path}: no claim was found; declare one with @verifiedml.testing.claim or "
                "@matches, at the top level of a file"
            )

    def passed_over(self) -> list[Path]:
        """The files in the folders that were never imported, not even as helpers."""
        imported = set(map(file_of, list(sys.modules.values())))
        return [file for file in self._passed_over if file.resolve() not in imported]

    def left_out(self) -> list[Path]:
        """The folders' derivations that belong to no claim, and their `_` files with claims."""
        used = (path for claim in self.modules for path in (claim.derivation, claim.file) if path)
        resolved = {path.resolve() for path in used}
        return [file for file in self._set_aside if file.resolve() not in resolved]

    def _theorem_files(self, folder: Path) -> list[Path]:
        """Importing runs a file, so a script that has nothing to do with us is left alone."""
        found = list(_source_files(folder))
        imports = {f: imported_names(f.read_bytes()) for f in found if f.suffix == ".py"}
        self._set_aside += [
            file
            for file in found
            if (file.name.startswith("_") and "claim" in imports.get(file, ()))
            or (file not in imports and has_directive(file))
        ]
        relevant, chosen = {"verifiedml", ""}, set[Path]()
        while more := {file for file, names in imports.items() if names & relevant} - chosen:
            chosen |= more
            relevant |= {f.parent.name if f.stem == "__init__" else f.stem for f in more}
        files = [f for f in imports if not f.name.startswith("_") and f.name not in _NOT_THEOREMS]
        self._passed_over += [file for file in files if file not in chosen]
        return [file for file in files if file in chosen]

    def _import(self, path: Path) -> ModuleType:
        root, _ = root_and_name(path)
        if self.roots[:1] != [root]:
            if str(Path.cwd()) not in sys.path:
                sys.path.append(str(Path.cwd()))
            self.roots = list(dict.fromkeys([root, *self.roots, Path.cwd()]))
            self._refuse_name_clashes(root)
        return import_file(path, lambda name: import_checked(name, str(path)))

    def _refuse_name_clashes(self, root: Path) -> None:
        """Python would hand this folder's claims the helper of another, without a word."""
        for sibling in root.glob("*.py"):
            module = sys.modules.get(sibling.stem)
            if module is None or comes_from(module, root):
                continue
            if any(comes_from(module, other) for other in self.roots):
                raise InvalidInput(
                    f"{sibling} and {file_of(module)} are both the module {sibling.stem!r}; "
                    "rename one, or give each folder an __init__.py"
                )


def import_checked(name: str, shown: str) -> ModuleType:
    """Import a user's module. Whatever stops it, even `sys.exit(0)`, is `InvalidInput`."""
    try:
        with contextlib.chdir(Path.cwd()), ieee_defaults():
            return importlib.import_module(name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        ours = (str(Path(__file__).parents[1]), str(Path(importlib.__file__).parent), "<")
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
        # The innermost module level is the line that the user wrote.
        theirs = [frame for frame in theirs if frame.name == "<module>"]
        where = f" at {Path(theirs[-1].filename).name}:{theirs[-1].lineno}" if theirs else ""
        raise InvalidInput(
            f"{shown} cannot be imported: {type(error).__name__}{where}: {error}"
        ) from None


def claims_in(value: Any) -> list[Claim]:
    """The value if it is a claim, or the claims in it if it is a list or tuple."""
    # isinstance would wake the lazy proxies of other libraries.
    members = value if type(value) in (list, tuple) else [value]
    return [member for member in members if issubclass(type(member), Claim)]


def module_claims(module: ModuleType) -> list[Claim]:
    """Its top-level claims, those in its top-level lists and tuples, and its strays."""
    return _held(module) + stray_claims(module)


def stray_claims(module: ModuleType) -> list[Claim]:
    """Claims that it declares but does not hold, as when two functions have one name.

    Of a group from `claims_for`, the module may keep some and drop the others.
    """
    held = {claim.function for claim in _held(module)}
    groups = vars(module).get(DECLARED, [])
    return [claim for group in groups if not held & {c.function for c in group} for claim in group]


def _held(module: ModuleType) -> list[Claim]:
    return [claim for value in list(vars(module).values()) for claim in claims_in(value)]


def imported_names(source: bytes) -> set[str]:
    """Each part of each name in the import statements. A relative import adds ''."""
    # Only ASCII matters, and dropping the zeros lets UTF-16 get as far as its error message.
    statements = _IMPORT.findall(source.replace(b"\0", b"").decode("ascii", "ignore"))
    names = {name for parts in statements for name in re.findall(r"\w+", " ".join(parts))}
    return names | {"" for origin, _ in statements if origin.startswith(".")}


def _source_files(folder: Path, above: Iterable[Path] = ()) -> Iterator[Path]:
    if folder.resolve() in above:
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            if entry.suffix.lower() in (".py", ".tex", ".md"):
                yield entry
        elif entry.name not in _NOT_SOURCES and not _is_environment(entry):
            yield from _source_files(entry, [*above, folder.resolve()])


def _is_environment(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)
