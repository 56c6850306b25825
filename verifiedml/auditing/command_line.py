"""Splits a command into words, by the same rules on every platform."""

import re
import shlex

from verifiedml.errors import InvalidInput

# Nobody escapes a letter, a digit or a dot, so a backslash before one marks a Windows path,
# as does one after a drive's name.
# The other pieces are matched only so that no path is looked for inside them.
_PIECES = re.compile(
    r"""
      "(?P<quoted_share> \\\\ [^"\\]+ \\ [^"\\] [^"]* )"
    | " (?: [^"\\] | \\. )* "
    | ' [^']* '
    | (?P<bare_path> (?: [A-Za-z]:\\(?!\\) | (?: [^\s'"\\] | \\\\ )* \\ [\w.] ) [^\s'"]* )
    | (?: [^\s'"\\] | \\. )+
    """,
    re.VERBOSE | re.DOTALL,
)


def split(command: str) -> list[str]:
    """As a POSIX shell would, except that a Windows path keeps its backslashes."""
    try:
        return shlex.split(_PIECES.sub(_quoted_if_path, command))
    except ValueError as error:
        raise InvalidInput(f"the command cannot be split into words: {error}") from None


def _quoted_if_path(piece: re.Match[str]) -> str:
    path = piece["quoted_share"] or piece["bare_path"]
    return shlex.quote(path) if path else piece[0]
