"""The thread's floating-point mode, which any library in the process can change.

Loading one that was linked with -ffast-math is enough to make subnormal numbers vanish.
"""

import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from verifiedml.errors import Undecided

# Read from bits, since arithmetic at import would already be subject to the mode.
_LEAST_NORMAL, _LEAST_SUBNORMAL = struct.unpack("<2d", struct.pack("<2Q", 1 << 52, 1))
_EPSILON = sys.float_info.epsilon
# More than any C library's fenv_t takes.
_ENVIRONMENT_BYTES = 256


def departures() -> list[str]:
    """The ways in which this thread's arithmetic differs from IEEE 754's defaults."""
    found = []
    # By its bits, because a comparison would be subject to denormals-are-zero.
    if struct.pack("d", _LEAST_NORMAL / 2) == bytes(8):
        found.append("flush-to-zero")
    if _LEAST_SUBNORMAL / _EPSILON == 0:
        found.append("denormals-are-zero")
    if 1 + _EPSILON / 4 != 1 or 1 - _EPSILON / 8 != 1:
        found.append("directed rounding")
    return found


@contextmanager
def ieee_defaults() -> Iterator[None]:
    """Runs a block, or a decorated function, with subnormal numbers and rounding to nearest.

    The caller's mode is put back afterwards. Threads that are already running keep their own.

    Raises:
        Undecided: if the mode is another one, and cannot be reset on this platform.
    """
    if not departures():
        yield
        return
    with _default_environment():
        if remaining := departures():
            raise Undecided(
                f"another library has set {' and '.join(remaining)}, which voids the bounds on "
                "rounding errors and cannot be undone here; run this in a process without it"
            )
        yield


@contextmanager
def _default_environment() -> Iterator[None]:
    """C's fesetenv(FE_DFL_ENV), on the platforms where the value of that macro is known."""
    import ctypes

    if sys.platform not in ("linux", "darwin"):
        yield
        return
    process = ctypes.CDLL(None)  # Python itself is linked with the C maths library
    default = (
        ctypes.c_void_p(-1)
        if sys.platform == "linux"
        else ctypes.byref(ctypes.c_char.in_dll(process, "_FE_DFL_ENV"))
    )
    saved = ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
    process.fegetenv(saved)
    try:
        process.fesetenv(default)
        yield
    finally:
        process.fesetenv(saved)
