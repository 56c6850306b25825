"""Removes each hypothesis, step and move of a file's theorems in turn, and sees what is lost.

    python tools/removal.py [--hypotheses] FILE...

It prints each part without which every theorem is still proved. Such a step is there for the reader
only. Such a hypothesis is needless, or else the proof is false, and the exit status is then 1.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from verifiedml import check
from verifiedml.derivations.documents.formats import scan, scan_text
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.obligations import is_discharged
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.loading import FileLoader
from verifiedml.derivations.reading.proofs import MOVES
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.theorems.branches import ProofStep
from verifiedml.derivations.theorems.moves import TheoremStep

Item = Directive | Display

# The sign under an R, and an interval or a finite set.
_SIGN = re.compile(r"_(\+|\{(\+\+?|(>|\\geq?|\\neq?) *0)\})")
_SUBSET = re.compile(r"(?<=\\in) *([(\[].*?[)\]]|\\\{[^.]*?\\\})(?=\^| for | *$)")
_REMOVABLE = {*MOVES, "take"} - {"qed", "example"}


class Removal(NamedTuple):
    kind: Literal["hypothesis", "step"]
    item: Item
    rest: list[Item]


def removals(path: Path) -> Iterator[Removal]:
    """A step is a display or a move of a proof. A declared set such as (0, 1) is a hypothesis."""
    items, depth, is_conclusion = list(scan(path)), 0, False
    for place, item in enumerate(items):
        keyword = item.keyword if isinstance(item, Directive) else "display"
        before = items[place - 1]
        is_marked = isinstance(before, Directive) and before.keyword in ("given", "expect")
        rest = items[:place] + items[place + 1 :]
        if depth and (keyword in _REMOVABLE or keyword == "display"):
            if not (keyword == "display" and (is_conclusion or is_marked)):
                yield Removal("step", item, rest)
        elif not depth and _is_in_force_at_a_theorem(item, items[place + 1 :]):
            if keyword == "assume":
                yield Removal("hypothesis", item, rest)
            elif keyword == "let" and (widened := _widened(path, item)):
                yield Removal("hypothesis", item, widened)
        is_conclusion = keyword == "theorem"
        depth += (keyword in ("theorem", "example")) - (keyword == "qed")


def _is_in_force_at_a_theorem(item: Item, later: list[Item]) -> bool:
    ends = ("theorem", "reset", "forget" if getattr(item, "keyword", "") == "assume" else "")
    keywords = (each.keyword for each in later if isinstance(each, Directive))
    return next((keyword for keyword in keywords if keyword in ends), "") == "theorem"


def _widened(path: Path, item: Item) -> list[Item] | None:
    """The file with all reals in the place of a declared set."""
    source, start, end = item.place.source, item.place.start, item.place.end
    written = source.text[start:end]
    names, sign, where = written.partition(r"\in")
    wider = _SUBSET.sub(r" \\mathbb{R}", names + sign + _SIGN.sub("", where))
    if wider == written or source.name != str(path):
        return None
    return list(scan_text(source.text[:start] + wider + source.text[end:], str(path), path.suffix))


def loses_a_proof(path: Path, removal: Removal, refuter: Refuter) -> bool:
    """Only what comes after the removed part can change, and for a step only its own theorem."""
    steps = read_document(removal.rest, load=FileLoader((path.resolve(),))).steps
    changed: list[ProofStep] = []
    for step in steps:
        if isinstance(step, ProofStep) and step.line >= removal.item.place.line:
            changed.append(step)
        elif isinstance(step, TheoremStep) and changed and removal.kind == "step":
            break
    if any(step.reason for step in changed):
        return True
    return not all(is_discharged(step.obligation, refuter) for step in changed)


def needless(path: Path, *, only_hypotheses: bool = False) -> Iterator[tuple[Removal, bool]]:
    """Each removal, with whether every proof survives it. The file's theorems must be proved."""
    refuter = Refuter()
    for removal in removals(path):
        if removal.kind == "hypothesis" or not only_hypotheses:
            yield removal, not loses_a_proof(path, removal, refuter)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hypotheses", action="store_true", help="remove no steps")
    options = parser.parse_args()
    counts: Counter[tuple[str, bool]] = Counter()
    for path in options.files:
        if not all(step.ok for step in check(path, jobs=1).steps if step.theorem):
            parser.error(f"{path} has a theorem that is not proved")
        for removal, survives in needless(path, only_hypotheses=options.hypotheses):
            counts[removal.kind, survives] += 1
            if survives:
                place = removal.item.place.location
                print(f"{place}: this {removal.kind} is not needed", flush=True)
    for kind in "hypothesis", "step":
        print(f"{kind}: {counts[kind, False]} needed, {counts[kind, True]} not")
    return int(counts["hypothesis", True] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
