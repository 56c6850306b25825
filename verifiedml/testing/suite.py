"""Finds the claims that a command names, among the shipped ones and in users' files."""

import difflib
import importlib
import importlib.util
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from verifiedml.errors import InvalidInput
from verifiedml.testing.claims import Claim
from verifiedml.testing.loading import Loader, module_claims

_SUITE = "_verifiedml_suite"
_PATH = re.compile(r"[./~\\].*|.*\.(py|tex|md)", re.S)


@cache
def shipped_claims() -> dict[str, Claim]:
    """Every claim by id: the theorems in order, then the errata."""
    package = Path(__file__).parents[1]
    # A wheel has the suite inside the package, and a checkout beside it.
    folder = package / "properties"
    folder = folder if folder.is_dir() else package.parent / "properties"
    spec = importlib.util.spec_from_file_location(_SUITE, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[_SUITE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[_SUITE])

    claims: dict[str, Claim] = {}
    for file in sorted(folder.glob("*/[!_]*.py")):
        module = importlib.import_module(f"{_SUITE}.{file.parent.name}.{file.stem}")
        for found in module_claims(module):
            if claims.setdefault(found.id, found) is not found:
                raise InvalidInput(f"two claims have the id {found.id}")
    return dict(sorted(claims.items(), key=lambda item: (item[1].is_erratum, _rank(item[0]))))


def select(claims: dict[str, Claim], patterns: Sequence[str]) -> list[Claim]:
    """The claims whose id, or else its last part, starts with a pattern. No pattern means all."""
    chosen: set[str] = set()
    folded = {id: _folded(id) for id in claims}
    for pattern in patterns:
        wanted = _folded(pattern)
        starts = re.compile(f"([^/]*/)??{re.escape(wanted)}")
        matches = (
            [id for id in claims if id == pattern]
            or [id for id in claims if folded[id] == wanted]
            or [id for id in claims if folded[id].startswith(wanted)]
            or [id for id in claims if starts.match(folded[id])]
        )
        if not wanted or not matches:
            nearest = difflib.get_close_matches(wanted, claims, n=3, cutoff=0)
            raise InvalidInput(
                f"no claim matches {pattern!r}; the nearest are {', '.join(nearest)}"
            )
        chosen.update(matches)
    return [claim for claim in claims.values() if claim.id in chosen or not patterns]


@dataclass
class Selection:
    """The claims of one run, by id.

    Attributes:
        files: for each of the user's claims, its file as the command named it.
    """

    claims: dict[str, Claim] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    loader: Loader = field(default_factory=Loader)

    def add(self, claim: Claim, file: Path | None = None) -> None:
        """A claim that is named twice, or imported into a second file, runs once."""
        if claim.id not in self.claims and file is not None:
            self.files[claim.id] = file
        if self.claims.setdefault(claim.id, claim) is not claim:
            places = [
                str(place or "the shipped suite") for place in (self.files.get(claim.id), file)
            ]
            raise InvalidInput(duplicate(claim.id, places))

    def argument(self, id: str) -> str:
        """What names this one claim on the command line."""
        if id not in self.files:
            return f"::{id}" if Path(id).exists() else id
        file = str(self.files[id])
        return f"./{file}::{id}" if file.startswith("-") else f"{file}::{id}"


def gather(arguments: Sequence[str]) -> Selection:
    """Each argument is `PATH`, `PATH::PATTERN` or a pattern of the suite, which is the default."""
    selection = Selection()
    for argument in arguments:
        path, marked, pattern = argument.partition("::")
        if marked and not path:
            _add_shipped(selection, [pattern])
        elif marked or (path and (_PATH.fullmatch(path) or Path(path).exists())):
            _add_own(selection, Path(path), [pattern] if marked else [])
        else:
            _add_shipped(selection, [argument])
    if not arguments:
        _add_shipped(selection, [])
    # Shipped claims keep the suite's order, however they were named.
    if len(selection.files) < len(selection.claims):
        order = [*selection.files, *shipped_claims()]
        selection.claims = {id: selection.claims[id] for id in order if id in selection.claims}
    return selection


def duplicate(id: str, places: Sequence[str]) -> str:
    """The complaint about an id that is used twice."""
    return f"two claims have the id {id!r}, in {' and in '.join(dict.fromkeys(places))}"


def _add_own(selection: Selection, path: Path, patterns: Sequence[str]) -> None:
    found = Selection()
    for claim, file in selection.loader.load(path):
        found.add(claim, file)
    for claim in select(found.claims, patterns):
        selection.add(claim, found.files[claim.id])


def _add_shipped(selection: Selection, patterns: Sequence[str]) -> None:
    shipped = shipped_claims()
    try:
        chosen = select(shipped, patterns)
    except InvalidInput as error:
        raise InvalidInput(
            f"{error}. It is no file or folder either; one of your own claims is named as PATH::ID"
        ) from None
    for claim in chosen:
        selection.add(claim)


def _folded(id: str) -> str:
    return id.strip().lower().replace("_", "-")


def _rank(id: str) -> tuple[str, int, str]:
    """Puts theorems before propositions, corollaries and what follows from them."""
    paper, _, name = id.partition("/")
    kinds = ["theorem", "proposition", "corollary"]
    kind = name.partition("-")[0]
    return paper, kinds.index(kind) if kind in kinds else len(kinds), name
