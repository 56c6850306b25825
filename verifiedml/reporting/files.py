"""Output files, written whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from verifiedml.errors import InvalidInput


def write_atomically(path: Path, chunks: Iterable[str]) -> None:
    """Write UTF-8 text. If that fails or is interrupted, an earlier file stays as it was."""
    try:
        if path.exists() and not path.is_file():
            _write(path, chunks)  # a pipe or a device must not be replaced
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            _write(draft, chunks)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _write(path: Path, chunks: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)
