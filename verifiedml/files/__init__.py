"""Readers for the data and model files that users bring."""

from verifiedml.files.data import read_data
from verifiedml.files.model import read_model
from verifiedml.files.table import DataOptions

__all__ = ["DataOptions", "read_data", "read_model"]
