"""Where a directive can stand before each display, and how it is written there.

Macros, conditionals and nested blocks make that hard to foresee. So a marker is put at each
likely spot, and the document is scanned again to see which markers reach their displays.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import Source, Token
from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.proofreading.manuscripts import Manuscript, ManuscriptFiles
from verifiedml.derivations.suffixes import LATEX, RESTRUCTURED, SUFFIXES
from verifiedml.reporting.wording import printable

Markup = Literal["latex", "markdown", "restructured"]

_MARKER = "skip the marker of display "
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARGINS = {"latex": r"[ \t]*", "markdown": r"[ \t>]*", "restructured": r"[ \t]*"}
_OPENERS = {
    "markdown": re.compile(r"\$\$|\\\\?\[|\\begin\{|```+|~~~+|:::+|\{%|<script|\{\{<"),
    "restructured": re.compile(r"\.\. +(math|raw) ?::"),
}
_MOST_LINES_OF_OPTIONS = 20


class Spot(NamedTuple):
    """Directives go on lines of their own before `line`, unless there is a `column`."""

    file: str
    cell: int | None
    markup: Markup
    line: int
    column: int = 0


class Insertion(NamedTuple):
    spot: Spot
    directives: Sequence[str]


def with_insertions(text: str, insertions: Iterable[Insertion]) -> str:
    """The text of a file or cell. Its line endings and byte-order mark stay."""
    body = text.removeprefix("\ufeff")
    lines = _LINE.findall(body)
    ending = re.search(r"\r\n?|\n|\Z", body)
    newline = (ending and ending[0]) or "\n"
    for spot, directives in sorted(insertions, key=lambda each: -each.spot.column):
        line, at = lines[spot.line - 1], spot.column
        follows_blank = spot.line == 1 or not lines[spot.line - 2].strip("> \t\r\n")
        written = _written(spot, directives, line, follows_blank=follows_blank)
        lines[spot.line - 1] = line[:at] + written.replace("\n", newline) + line[at:]
    return text[: len(text) - len(body)] + "".join(lines)


def _written(spot: Spot, directives: Sequence[str], line: str, *, follows_blank: bool) -> str:
    margin = "" if spot.column else re.findall(_MARGINS[spot.markup], line)[0]
    texts = [printable(" ".join(text.split())) for text in directives]
    match spot.markup:
        case "latex":
            comments = [f"% vml: {text}" for text in texts]
        case "restructured":
            comments = [*(f".. vml: {text}" for text in texts), ""]
        case "markdown":
            # Neither the comment may end early, nor a template of Jekyll's or Hugo's begin.
            texts = [re.sub(r"--(?=>)|\{(?=[{%])", r"\g<0> ", text) for text in texts]
            comments = [f"<!-- vml: {text.replace('$', '')} -->" for text in texts]
            if spot.column:
                return "".join(comments)
            comments += [""] if follows_blank else []  # kramdown needs that before a display
    return "".join(f"{margin}{comment}".rstrip() + "\n" for comment in comments)


def spots_in(
    manuscript: Manuscript, passages: Mapping[int, Passage]
) -> tuple[dict[int, Spot], dict[str, Path]]:
    """The spot of each display that has one, by its number; and the path of each file."""
    if not passages:
        return {}, {}
    lines: dict[tuple[str, int | None], list[str]] = {}

    def note(source: Source) -> str:
        lines[source.name, source.cell] = source.text.split("\n")
        return source.text

    files = ManuscriptFiles(manuscript, note)
    list(scan(manuscript.path, files))
    candidates = {}
    for number, passage in passages.items():
        place = passage.display.place
        if own := lines.get((place.source.name, place.source.cell)):
            candidates[number] = list(_likely(place, _markup(place, manuscript), own))
    found: dict[int, Spot] = {}
    while trying := {n: each.pop(0) for n, each in candidates.items() if each and n not in found}:
        # Of the displays that would share a spot, the first gets it.
        first = {spot: n for n, spot in [*found.items(), *trying.items()][::-1]}
        marked = {number: spot for spot, number in first.items()}
        found |= {n: marked[n] for n in _reached(manuscript, marked, passages)}
    used = {spot.file for spot in found.values()}
    return found, {name: path for name, path in files.paths.items() if name in used}


def _markup(place: Token, manuscript: Manuscript) -> Markup:
    own = Path(place.source.name).suffix.lower()
    suffix = own if own in SUFFIXES else manuscript.path.suffix.lower()
    return "latex" if suffix in LATEX else "restructured" if suffix in RESTRUCTURED else "markdown"


def _likely(place: Token, markup: Markup, lines: list[str]) -> Iterator[Spot]:
    """The best first."""
    spot = Spot(place.source.name, place.source.cell, markup, place.line)
    if markup == "latex":
        yield spot
        yield spot._replace(column=place.start - place.source.text.rfind("\n", 0, place.start) - 1)
        return
    opening = place.source.text.partition("\n")[0]
    for line in range(min(place.line, len(lines)), max(0, place.line - _MOST_LINES_OF_OPTIONS), -1):
        text = lines[line - 1]
        openers = list(_OPENERS[markup].finditer(text))
        own = [each for each in openers if opening and text.startswith(opening, each.end())]
        starts = [opener.start() for opener in own or openers]
        for start in starts[:5]:
            is_first = re.fullmatch(_MARGINS[markup], text[:start])
            if is_first or markup == "markdown":
                yield spot._replace(line=line, column=0 if is_first else start)
        # An environment may stand in a fence.
        if any(opener[0] != r"\begin{" for opener in openers):
            return


def _reached(
    manuscript: Manuscript, spots: dict[int, Spot], passages: Mapping[int, Passage]
) -> list[int]:
    """The numbers whose marker is obeyed just once, and before the right display."""
    markers: dict[tuple[str, int | None], list[Insertion]] = {}
    for number, spot in spots.items():
        markers.setdefault(spot[:2], []).append(Insertion(spot, [f"{_MARKER}{number}"]))

    def marked(source: Source) -> str:
        return with_insertions(source.text, markers.get((source.name, source.cell), []))

    seen: Counter[int] = Counter()
    reached, waiting = [], list[int]()
    for item in scan(manuscript.path, ManuscriptFiles(manuscript, marked)):
        if isinstance(item, Directive):
            digits = f"{item.keyword} {item.argument}".removeprefix(_MARKER)
            if digits.isdecimal() and int(digits) in spots:
                seen[int(digits)] += 1
                waiting += [] if item.problem else [int(digits)]
        else:
            reached += [n for n in waiting if _content(passages[n].display) == _content(item)][:1]
            waiting = []
    return [number for number in reached if seen[number] == 1]


def _content(display: Display) -> list[str]:
    """Without the reasons for faults, which name lines."""
    return [token.text.partition(" ")[0] for token in display.tokens]
