"""Opening a user's file."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from verifiedml.errors import InvalidInput

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_BLOCK_BYTES = 4096
_SAMPLE_BYTES = 1 << 20

# Beautiful Soup would print a warning about replaced characters for an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@contextmanager
def errors_naming(path: Path | str) -> Iterator[None]:
    """Turns what goes wrong in reading `path` into one message that starts with it."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path}: it mixes encodings; save it as UTF-8") from None
    except InvalidInput as error:
        raise type(error)(f"{path}: {error}") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file's text, in the encoding that `as_text` finds."""
    with path.open("rb") as file:
        yield as_text(file)


def as_text(file: IO[bytes]) -> TextIO:
    """In the encoding of its byte-order mark, or else the first of `_ENCODINGS` that fits."""
    from bs4.dammit import UnicodeDammit

    stream = file if file.seekable() else io.BytesIO(file.read())
    sample = _sample(stream)
    found = UnicodeDammit(sample, user_encodings=_ENCODINGS)
    if "\0" in str(found.unicode_markup):
        raise InvalidInput(
            "it is not text in UTF-8, Windows-1252, Latin-1, or UTF-16 with a byte-order mark"
        )
    stream.seek(len(sample) - len(found.markup))  # past the byte-order mark
    return io.TextIOWrapper(stream, found.original_encoding)


def _sample(stream: IO[bytes]) -> bytes:
    """The start, and blocks that hold more than ASCII. A large table is never held in memory."""
    sample = bytearray(stream.read(_BLOCK_BYTES))
    while block := stream.read(_BLOCK_BYTES):
        if not block.isascii():
            sample += block
            if len(sample) > _SAMPLE_BYTES and block[-1:].isascii():  # no character is cut in two
                break
    return bytes(sample)
