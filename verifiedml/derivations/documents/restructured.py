"""Finding the mathematics and directives of reStructuredText, with Sphinx's additions.

Indentation alone tells what belongs to a directive, a comment or a literal block. So the content
of a directive that is not known, such as a theorem, is read like any other text.
"""

import re
import textwrap
from collections.abc import Iterator

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.pieces import Content, InlineFormula, Words
from verifiedml.derivations.documents.tokens import Source, tokenize

_LINE = re.compile(
    r"""(?P<margin>(?:[ ]|[-*+•][ ]|(?:\d+|\#|\(?(?:\w|[ivx]+))[.)][ ]|:[^:\n`]+:[ ])*+)
    (?: \.\.[ ]+(?:\|[^|\n]+\|[ ]+)?(?P<directive>[\w.+-]+(?::[\w.+-]+)*)[ ]?::(?=\s|\Z)
      | (?P<comment>\.\.(?=\s|\Z)(?![ ]+(?:\[[^\]\s]+\]\s|_)))
      | (?P<text>.*))""",
    re.VERBOSE | re.MULTILINE,
)
_ROLE = re.compile(r":math:`([^`]+)`")
_WITHIN_A_LINE = re.compile(r"(?<![`.])\.\. +math::")


def restructured_parts(source: Source) -> Iterator[Content]:
    source = source.part(source.text.expandtabs(8), 0)
    text, at = source.text, 0
    said = 0  # where the prose goes on, since a role may end on a later line
    while at < len(text) and (line := _LINE.match(text, at + text.startswith("\n", at))):
        # What follows a directive on its line belongs to it, at its indentation.
        start = text.rfind("\n", 0, line.start()) + 1
        margin = line["margin"] if start == line.start() else re.sub(r"\S.*", "", text[start:at])
        indent, name = len(margin), (line["directive"] or "").lower()
        has_block = (
            name in ("math", "vml", "include")
            or pieces.CODE_DIRECTIVES.fullmatch(name)
            or line["comment"]
        )
        is_literal = start == line.start() and (line["text"] or "").rstrip().endswith("::")
        end = _end_of_block(text, line.end(), indent) if has_block or is_literal else line.end()
        block, at = source.part(text[line.end() : end], line.end()), end
        if name == "math":
            argument, _, rest = block.text.partition("\n")
            yield from pieces.equations(block.part(f"{argument}\n{textwrap.dedent(rest)}", 0))
        elif name == "vml":
            yield pieces.directives(block.part("vml:" + block.text, 0))
        elif name == "include":
            yield from pieces.included(block)
        elif name == "raw" and block.text.split()[:1] == ["latex"]:
            yield list(tokenize(block.part(block.text.replace("latex", "", 1), 0)))
        elif line["comment"] and block.text.startswith("\n\n"):
            at = line.end() + 1  # An empty comment ends what is before it, and holds nothing.
        elif line["comment"]:
            yield pieces.directives(block)
        elif line["text"] and _WITHIN_A_LINE.search(line["text"]):
            yield pieces.finding(block, "a display in a table or after other text is not read")
        else:
            said = max(said, line.start())
            for role in _ROLE.finditer(text, line.start(), line.end() + 2_000):
                if role.start() < line.end():
                    yield Words(source, said, role.start())
                    yield InlineFormula(source.part(role[1], role.start()))
                    said = role.end()
            yield Words(source, said, line.end() + 1)


def _end_of_block(text: str, start: int, indent: int) -> int:
    """The end of the last line before one that is indented no further than `indent`."""
    following = re.compile(rf"\n {{0,{indent}}}\S").search(text, start)
    return following.start() if following else len(text)
