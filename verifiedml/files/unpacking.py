"""Unpacking the sources of a paper, as arXiv and Overleaf hand them out."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming

MAX_ENTRIES = 10_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_LONE_FILE_BYTES = 10_000_000

_Entry = TypeVar("_Entry")
# zipfile raises a RuntimeError for a password, or a compression that it lacks.
_DAMAGE = tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError


def unpack(archive: Path, folder: Path) -> bool:
    """False if it is no archive. Its content decides, since arXiv's downloads have no suffix."""
    with errors_naming(archive):
        with archive.open("rb") as file:
            start = file.read(2)
        try:
            if start == b"PK":
                _unpack_zip(archive, folder)
            elif tarfile.is_tarfile(archive):
                _unpack_tar(archive, folder)
            elif start == b"\x1f\x8b":
                _unpack_lone_file(archive, folder)
            else:
                return False
        except tarfile.FilterError as error:
            raise InvalidInput(f"its entry {error.tarinfo.name} leads out of the archive") from None
        except (*_DAMAGE, UnicodeError, KeyError) as error:
            raise InvalidInput(f"the archive cannot be unpacked: {error}") from None
    return True


def _unpack_zip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        # zipfile keeps each entry inside the folder, and to the size that it states.
        entries = list(_within_limits(zipped.infolist(), lambda entry: entry.file_size))
        for entry in entries:
            entry.filename = entry.filename.replace("\\", "/")  # as some tools of Windows write
        zipped.extractall(folder, entries)


def _unpack_tar(archive: Path, folder: Path) -> None:
    if not hasattr(tarfile, "data_filter"):
        raise InvalidInput("Python before 3.11.4 cannot unpack it safely; give its folder")
    with tarfile.open(archive) as tar:
        entries = _within_limits(tar, lambda entry: entry.size)
        tar.extractall(folder, (each for each in entries if not each.isdev()), filter="data")


def _unpack_lone_file(archive: Path, folder: Path) -> None:
    with gzip.open(archive) as file:
        content = file.read(MAX_LONE_FILE_BYTES + 1)
    if len(content) > MAX_LONE_FILE_BYTES:
        raise TooLarge(f"it unpacks to one file of more than {MAX_LONE_FILE_BYTES:,} bytes")
    name = archive.name.removesuffix(".gz")
    has_suffix = Path(name).suffix[1:].isalpha()
    (folder / (name if has_suffix else f"{name}.tex")).write_bytes(content)


def _within_limits(entries: Iterable[_Entry], size: Callable[[_Entry], int]) -> Iterator[_Entry]:
    total = 0
    for count, entry in enumerate(entries, 1):
        total += size(entry)
        if count > MAX_ENTRIES:
            raise TooLarge(f"it has more than {MAX_ENTRIES:,} entries")
        if total > MAX_UNPACKED_BYTES:
            raise TooLarge(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
        yield entry
