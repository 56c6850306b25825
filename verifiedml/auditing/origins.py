"""Where a solver comes from: loading it by name, and getting it into a reproducer."""

from __future__ import annotations

import importlib
import sys
import sysconfig
from dataclasses import dataclass
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from verifiedml.auditing.blame import users_code
from verifiedml.errors import InvalidInput
from verifiedml.files.modules import import_file, root_and_name, search_first


@dataclass(frozen=True)
class Origin:
    """The dotted `name` in `module`, which is found from `folder`, or else is installed."""

    module: str
    name: str
    folder: str | None

    @classmethod
    def of(cls, thing: Any) -> Origin | None:
        """None if no module that is safe to import has a name for it."""
        homes = getattr(getattr(thing, "func", thing), "__module__", None), "__main__"
        for module in filter(None, (sys.modules.get(str(home)) for home in homes)):
            name = next((key for key, value in vars(module).items() if value is thing), None)
            if name and _is_safe_to_import(module):
                return cls.within(module, name)
        return None

    @classmethod
    def within(cls, module: ModuleType, name: str) -> Origin:
        """That of a module's attribute."""
        file = getattr(module, "__file__", None)
        if file is None or is_installed(file):
            return cls(module.__name__, name, None)
        folder, dotted = root_and_name(Path(file), module.__name__)
        return cls(dotted, name, str(folder))

    def import_as(self, alias: str) -> str:
        """The Python that binds it to `alias`."""
        path = f"sys.path.insert(0, {self.folder!r})\n" if self.folder else ""
        first, dot, rest = self.name.partition(".")
        if all(part.isidentifier() for part in self.module.split(".")):
            lines = f"{path}from {self.module} import {first} as {alias}"
            return f"{lines}\n{alias} = {alias}.{rest}" if dot else lines
        return f"{path}{alias} = __import__({self.module!r}, fromlist='_').{self.name}"


def load(target: str) -> tuple[Any, Origin]:
    """`MODULE:NAME` or `FILE.py:NAME`. A module is also looked for in the working folder."""
    module, _, name = (part.strip() for part in target.rpartition(":"))
    if not module or not all(part.isidentifier() for part in name.split(".")):
        raise InvalidInput(f"name the solver as MODULE:NAME, such as mymodule:fit, not {target!r}")
    if not module.endswith(".py"):
        search_first(Path.cwd())
        found = _import(module)
    elif Path(module).is_file():
        found = import_file(Path(module), _import)
    else:
        raise InvalidInput(f"there is no file {module}")
    with users_code(f"import {found.__name__}"):  # a lazy module imports on access
        try:
            return attrgetter(name)(found), Origin.within(found, name)
        except AttributeError:
            raise InvalidInput(f"{getattr(found, '__file__', module)} has no {name!r}") from None


def _import(name: str) -> ModuleType:
    with users_code(f"import {name}"):
        return importlib.import_module(name)


def is_installed(file: str) -> bool:
    """Whether a file lies in one of Python's own folders, as opposed to the user's."""
    return file.startswith(tuple(map(sysconfig.get_path, ("purelib", "platlib", "stdlib"))))


def can_be_imported_again(module: ModuleType) -> bool:
    """Whether a new process finds it by name, and would not start an audit by importing it."""
    top = module.__name__.partition(".")[0]
    is_hooked = type(module.__loader__).__module__.startswith("_pytest")  # perhaps on no path
    return not (_is_running(module) or (is_hooked and PathFinder.find_spec(top) is None))


def _is_running(module: ModuleType) -> bool:
    return module.__name__ == "__main__" or getattr(module.__spec__, "_initializing", False)


def _is_safe_to_import(module: ModuleType) -> bool:
    """A script without a guard would run its audit again."""
    file = getattr(module, "__file__", None)
    if not _is_running(module):
        return True
    return bool(file and Path(file).is_file() and b"__name__" in Path(file).read_bytes())
