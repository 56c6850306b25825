"""Every output file is written here, whole or not at all.

One rule keeps the user's files safe: an output replaces only an empty file or an earlier output
of its own kind, and never an input.
"""

import filecmp
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from verifiedml.errors import InvalidInput


@dataclass(frozen=True)
class OutputKind:
    """A kind of output, and how to tell one from its text. That includes earlier releases' text."""

    name: str
    recognises: Callable[[TextIO], bool]


def protect(kind: OutputKind, paths: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that would break the rule, or replace each other."""
    sources = [path for path in inputs if path and os.path.isfile(path)]  # noqa: PTH113 - never raises
    taken = set()
    for path in filter(None, paths):
        with _errors_naming(path):
            target = _target(path)
            if target.is_file() and any(map(target.samefile, sources)):
                raise InvalidInput(_refusal(kind, f"the input {path}"))
            if _is_stream(path):
                continue
            # The shell turns `--json *.py` into a report that is named after the first source.
            if target.suffix in (".py", ".tex"):
                raise InvalidInput(_refusal(kind, f"the source {path}"))
            if _has_content(target) and not _is_of_kind(target, kind):
                foreign = f"{path}, which is not a {kind.name} that verifiedml wrote"
                raise InvalidInput(_refusal(kind, foreign))
            if target in taken:
                raise InvalidInput(f"two {kind.name}s would be written to {path}")
            taken.add(target)


def write_atomically(
    path: Path,
    chunks: Iterable[str],
    kind: OutputKind | None = None,
    inputs: Iterable[Path | None] = (),
) -> None:
    """Write UTF-8 text. If that fails or is interrupted, an earlier file stays as it was.

    Without a `kind`, only a file with the very same text counts as an earlier output.
    """
    if kind:
        protect(kind, [path], inputs)
    with _errors_naming(path):
        if _is_stream(path):
            _write(_descriptor(path) or path, "w", chunks)
            return
        target = _target(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            _write(draft, "x", chunks)
            if not kind and _has_content(target) and not filecmp.cmp(draft, target, shallow=False):
                raise InvalidInput(f"{path} exists with other content, and is left as it is")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _refusal(kind: OutputKind, replaced: str) -> str:
    return f"a {kind.name} would replace {replaced}; name another file"


def _target(path: Path) -> Path:
    """Where links and `..` lead. Unlike `Path.resolve`, it raises nothing for a loop of links."""
    return Path(os.path.realpath(path))


def _has_content(path: Path) -> bool:
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def _is_of_kind(path: Path, kind: OutputKind) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return kind.recognises(file)


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or the log that the shell sends our output to. None is ever replaced."""
    return path.exists() and not path.is_dir() and (not path.is_file() or bool(_descriptor(path)))


def _descriptor(path: Path) -> int | None:
    """1 or 2, if the path leads to standard output or standard error."""
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _write(place: Path | int, mode: str, chunks: Iterable[str]) -> None:
    is_ours = isinstance(place, Path)
    if not is_ours:
        sys.stdout.flush()
    with open(place, mode, encoding="utf-8", newline="", closefd=is_ours) as file:
        file.writelines(chunks)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
