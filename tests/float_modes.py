"""Sets the floating-point mode as another library would, through x86's MXCSR register."""

import ctypes
import platform
import sys
from contextlib import contextmanager

import pytest

MODES = {
    "flush-to-zero": 0x8000,
    "denormals-are-zero": 0x0040,
    "fast-math": 0x8040,
    "downward": 0x2000,
    "upward": 0x4000,
    "toward zero": 0x6000,
}
_MXCSR = 7  # its place among the eight words of fenv_t

needs_mxcsr = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
)


@contextmanager
def float_mode(name):
    process, environment = ctypes.CDLL(None), (ctypes.c_uint32 * 8)()
    process.fegetenv(environment)
    saved = bytes(environment)
    environment[_MXCSR] |= MODES[name]
    process.fesetenv(environment)
    try:
        yield
    finally:
        process.fesetenv(saved)
