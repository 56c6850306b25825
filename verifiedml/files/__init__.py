"""Readers for the data and model files that users bring.

Names load on first use, so that opening a text file needs no numpy.
"""

from typing import TYPE_CHECKING

from verifiedml._lazy import lazy_exports

_HOMES = {".data": ["read_data"], ".model": ["read_model"], ".table": ["DataOptions"]}

__all__ = ["DataOptions", "read_data", "read_model"]

if TYPE_CHECKING:
    from verifiedml.files.data import read_data
    from verifiedml.files.model import read_model
    from verifiedml.files.table import DataOptions
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
