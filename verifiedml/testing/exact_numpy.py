"""numpy as a claim's own file sees it: the integer arrays that it builds never wrap around.

`np.array(x)` and `np.prod([a, b])` ask no argument how to proceed, so an `IntegerArray` cannot take
them over. Instead the file's names for numpy are rebound while an instance is checked. numpy itself
is not patched, so libraries, and code under test in other files, run as they do elsewhere.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from verifiedml.testing.integers import call_exactly

_MODULES = (np, np.linalg)


@contextmanager
def exact_numpy(function: Callable[..., Any]) -> Iterator[None]:
    """Rebinds the global names in the function's file that stand for numpy or its functions."""
    names = getattr(inspect.unwrap(function), "__globals__", {})
    originals = {name: value for name, value in names.items() if id(value) in _STAND_INS}
    names.update({name: _STAND_INS[id(value)] for name, value in originals.items()})
    try:
        yield
    finally:
        names.update(originals)


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        value = getattr(sys.modules[self.__name__], name)
        # A compiler such as numba reads the file's names too, and knows only numpy's own functions.
        is_compiler = sys._getframe(1).f_globals.get("__name__", "").startswith("numba.")
        return value if is_compiler else _STAND_INS.get(id(value), value)

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.__name__,)


class _Ufunc(partial[Any]):
    def __getattr__(self, name: str) -> Any:
        value = getattr(self.args[0], name)
        is_arithmetic = name in ("reduce", "accumulate", "reduceat", "outer")
        return partial(call_exactly, value) if is_arithmetic else value


def _stand_ins() -> Iterator[tuple[int, Any]]:
    for module in _MODULES:
        yield id(module), _Module(module.__name__)
        for value in vars(module).values():
            if isinstance(value, np.ufunc):
                yield id(value), _Ufunc(call_exactly, value)
            elif inspect.isroutine(value):
                yield id(value), update_wrapper(partial(call_exactly, value), value)


_STAND_INS = dict(_stand_ins())
