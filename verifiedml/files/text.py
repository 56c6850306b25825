"""Opening a user's file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from verifiedml.errors import InvalidInput


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turns what goes wrong in reading `path` into one message that starts with it."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    except InvalidInput as error:
        raise type(error)(f"{path}: {error}") from None


def open_text(path: Path) -> TextIO:
    """UTF-8, with or without a byte-order mark."""
    return path.open(encoding="utf-8-sig")
