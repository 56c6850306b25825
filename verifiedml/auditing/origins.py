"""Where a solver comes from: loading it by name, and naming it for a reproducer."""

from __future__ import annotations

import importlib
import sys
import sysconfig
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from verifiedml.errors import InvalidInput


@dataclass(frozen=True)
class Origin:
    """`name` in `module`, which is found from `folder`, or else is installed."""

    module: str
    name: str
    folder: str | None

    @classmethod
    def of(cls, thing: Any) -> Origin | None:
        """None if no module has a name for it, as with a closure or in a notebook."""
        homes = getattr(getattr(thing, "func", thing), "__module__", None), "__main__"
        for module in (sys.modules.get(str(home)) for home in homes):
            file = getattr(module, "__file__", None)
            name = file and next(
                (key for key, value in vars(module).items() if value is thing), None
            )
            if module and file and name:
                return cls._in_file(module.__name__, name, Path(file).absolute())
        return None

    @classmethod
    def _in_file(cls, module: str, name: str, file: Path) -> Origin:
        if is_installed(str(file)):
            return cls(module, name, None)
        module = file.stem if module == "__main__" else module
        depth = module.count(".") + (file.stem == "__init__")
        return cls(module, name, str(file.parents[min(depth, len(file.parents) - 1)]))


def is_installed(file: str) -> bool:
    """Whether a file lies in one of Python's own folders, as opposed to the user's."""
    return file.startswith(tuple(map(sysconfig.get_path, ("purelib", "platlib", "stdlib"))))


def load(target: str) -> Any:
    """`MODULE:NAME` or `FILE.py:NAME`. A module is also looked for in the working folder."""
    module, _, name = (part.strip() for part in target.rpartition(":"))
    if not module or not name:
        raise InvalidInput(f"name the solver as MODULE:NAME, such as mymodule:fit, not {target!r}")
    folder = Path.cwd()
    if module.endswith(".py"):
        if not Path(module).is_file():
            raise InvalidInput(f"there is no file {module}")
        folder, module = Path(module).absolute().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        found = importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"cannot import {module}: {type(error).__name__}: {error}") from None
    try:
        return attrgetter(name)(found)
    except AttributeError:
        raise InvalidInput(f"{getattr(found, '__file__', module)} has no {name!r}") from None
