"""The cells of a Jupyter notebook that are typeset."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from verifiedml.derivations.refusals import MAX_NOTEBOOK_CHARACTERS
from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.files.text import errors_naming, open_text

_TYPESET_BY_MAGIC = re.compile(r"\s*%%(markdown|latex|html)\b")
_COMMENT = re.compile(r"(?<!\\)%.*")


def typeset_cells(path: Path, name: str) -> Iterator[tuple[int, str]]:
    """Each one's number, counting all cells from 1, and its text. Outputs are left out."""
    with errors_naming(name), open_text(path) as file:
        text = file.read(MAX_NOTEBOOK_CHARACTERS + 1)
        if len(text) > MAX_NOTEBOOK_CHARACTERS:
            raise TooLarge(f"it has more than {MAX_NOTEBOOK_CHARACTERS:,} characters")
        try:
            cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(text)["cells"]]
        except json.JSONDecodeError as error:
            raise InvalidInput(f"it is not a notebook: {error}") from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InvalidInput("it is not a notebook of format 4; save it with Jupyter") from None
    for number, (kind, source) in enumerate(cells, 1):
        if kind == "markdown" or (kind == "code" and _TYPESET_BY_MAGIC.match(source)):
            yield number, _COMMENT.sub("", source) if "%%latex" in source[:20] else source
