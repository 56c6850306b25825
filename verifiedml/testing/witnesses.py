"""Failing instances on disk, to be checked first in later runs. docs/ci.md gives the format.

Each is a file of its own, named after its content, so that writers need no lock and version control
no merge.
"""

import hashlib
import inspect
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from verifiedml import __version__
from verifiedml.errors import InvalidInput
from verifiedml.files.text import errors_naming, open_text
from verifiedml.reporting import ClaimResult
from verifiedml.reporting.files import OutputKind, write_atomically
from verifiedml.testing.claims import Claim
from verifiedml.testing.plain import canonical, decode, encode

FORMAT = 1
_OPENING = re.compile(r'\{\s*"format": ?\d+,\s*"claim":')
_WITNESS = OutputKind("witness", lambda file: bool(_OPENING.match(file.read(100))))


@dataclass(frozen=True)
class Witness:
    """A saved instance, as JSON. `edited` if the claim's hypotheses may have changed since."""

    file: str
    instance: str
    edited: bool


@dataclass(frozen=True)
class Saved:
    """What is on disk for one claim. `damage` describes each file that cannot be read."""

    witnesses: tuple[Witness, ...] = ()
    damage: tuple[str, ...] = ()


class Store:
    """A folder of witnesses, named from `start`. It comes into being with the first."""

    def __init__(self, folder: Path, start: Path) -> None:
        self._shown, self._folder = folder, start / folder
        self._definitions: dict[Claim, str] = {}
        if self._folder.exists() and not self._folder.is_dir():
            raise InvalidInput(f"{folder} is to hold witnesses, but it is not a folder")

    def read(self, claim: Claim) -> Saved:
        """The claim's witnesses. Call it before the claim runs, since its file may be edited."""
        definition, name = self._definition(claim), _folder_name(claim.id)
        try:
            files = sorted((self._folder / name).iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return Saved()
        except OSError as error:
            return Saved(damage=(f"{self._shown / name}: {error.strerror}",))
        witnesses, damage = [], []
        for file in files:
            if file.suffix == ".json" and not file.name.startswith("."):
                shown = self._shown / name / file.name
                try:
                    with errors_naming(shown), open_text(file) as stream:
                        instance, then = _parse(stream.read(), claim.id)
                    witnesses.append(Witness(str(shown), instance, then != definition))
                except InvalidInput as error:
                    damage.append(str(error))
        return Saved(tuple(witnesses), tuple(damage))

    def save(self, claim: Claim, result: ClaimResult) -> str:
        """Keep the witness of a failure. Returns a note on where it is, or why it is not."""
        instance = json.dumps(result.witness)
        name = Path(_folder_name(claim.id), f"{_digest(canonical(decode(instance)))}.json")
        fields = {
            "format": FORMAT,
            "claim": claim.id,
            "instance": result.witness,
            "definition": self._definition(claim),
            "verdict": result.verdict,
            "message": result.message,
            "verifiedml": __version__,
        }
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
        try:
            write_atomically(self._folder / name, ["{\n", ",\n".join(lines), "\n}\n"], _WITNESS)
        except InvalidInput as error:
            return f"The witness of {claim.id} is not saved: {error}."
        return f"The witness of {claim.id} is saved as {self._shown / name}."

    def _definition(self, claim: Claim) -> str:
        """A digest of what states the hypotheses: the claim's file, and its strategy."""
        if claim not in self._definitions:
            try:
                text = Path(inspect.getfile(inspect.unwrap(claim.function))).read_bytes()
            except (OSError, TypeError):
                text = b""
            with warnings.catch_warnings(action="ignore"):
                strategy = re.sub(r" at 0x\w+", "", repr(claim.instances))
            self._definitions[claim] = _digest(repr((text.split(), strategy)))
        return self._definitions[claim]


def _parse(text: str, id: str) -> tuple[str, object]:
    try:
        fields = json.loads(text)
        if fields["format"] != FORMAT:
            raise InvalidInput(f"its format is {fields['format']!r}; this release reads {FORMAT}")
        if fields["claim"] != id:
            raise InvalidInput(f"it belongs to the claim {fields['claim']!r}")
        return encode(decode(json.dumps(fields["instance"]))), fields.get("definition")
    except InvalidInput:
        raise
    except KeyError as error:
        raise InvalidInput(f"it lacks the field {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInput(f"it is not a JSON object: {error}") from None


def _folder_name(id: str) -> str:
    """Legal on every system, and distinct even where case is ignored. It must never change."""
    words = "-".join(re.findall(r"[a-z0-9]+", id.lower()))[:60]
    return f"{words or 'claim'}-{_digest(id)[:8]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
