"""Kernels are plain Python, which numba compiles where it is installed.

Without it they give the same answers slowly, which is enough for the suite's small instances.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

try:
    import numba
except ImportError:
    numba = None
else:
    from verifiedml.multiclass.trees import lowering  # noqa: F401

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on the first call, and keep the code on disk.

    There is no fast-math: sums keep their order, so threads cannot change a result. A kernel
    cannot allocate arrays, which spares it counting references to them at every call.

    numba only looks at a kernel's own file to see if its code is stale. After a change to one that
    is called from another file, delete the `__pycache__` folder.
    """
    if numba is None or numba.config.DISABLE_JIT:
        return function
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
    )
    # numba tries the package's folder, then the user's cache, and raises if both are read-only.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def writable(table: NDArray[Any]) -> NDArray[Any]:
    """A model that was loaded as a read-only map would otherwise need kernels of its own."""
    return table if table.flags.writeable else np.array(table)
