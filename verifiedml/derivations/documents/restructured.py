"""Finding the mathematics and directives of reStructuredText, with Sphinx's additions.

Indentation alone tells what belongs to a directive, a comment or a literal block. So the content
of a directive that is not known, such as a theorem, is read like any other text.
"""

import re
import textwrap
from collections.abc import Callable, Iterator

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.pieces import Piece
from verifiedml.derivations.documents.tokens import Source, tokenize

_LINE = re.compile(
    r"""^(?P<margin>(?:[ ]|[-*+•][ ]|(?:\d+|\#|\(?\w)[.)][ ]|:[^:\n`]+:[ ])*+)
    (?: \.\.[ ]+(?:\|[^|\n]+\|[ ]+)?(?P<directive>[\w.+-]+(?::[\w.+-]+)*)[ ]?::(?=\s|\Z)
      | (?P<comment>\.\.(?=\s|\Z)(?![ ]+(?:\[[^\]\s]+\]\s|_)))
      | (?P<text>.*))""",
    re.VERBOSE | re.MULTILINE,
)
_CODE = re.compile(
    r"code.*|sourcecode|literalinclude|parsed-literal|raw|.*test(code|output|setup)?|ipython.*"
    r"|jupyter-.*|plot|graphviz|tikz|mermaid"
)
_ROLE = re.compile(r":math:`([^`]+)`")
_IN_A_TABLE = re.compile(r"(\| *|\S  +)\.\. +math::")


def restructured_pieces(
    source: Source, include: Callable[[Source, str], Iterator[Piece]]
) -> Iterator[Piece]:
    source = source.part(source.text.expandtabs(8), 0)
    text, at = source.text, 0
    while at < len(text) and (line := _LINE.search(text, at)):
        indent, name = len(line["margin"]), (line["directive"] or "").lower()
        has_block = name in ("math", "vml", "include") or _CODE.fullmatch(name) or line["comment"]
        is_literal = (line["text"] or "").rstrip().endswith("::")
        end = _end_of_block(text, line.end(), indent) if has_block or is_literal else line.end()
        block, at = source.part(text[line.end() : end], line.end()), end + (not name)
        if name == "math":
            argument, _, rest = block.text.partition("\n")
            yield from pieces.equations(block.part(f"{argument}\n{textwrap.dedent(rest)}", 0))
        elif name == "vml":
            yield pieces.directives(block.part("vml:" + block.text, 0))
        elif name == "include" and not re.search(r":(literal|code):|^ *<", block.text):
            yield from include(block, block.text.strip().partition("\n")[0])
        elif name == "raw" and block.text.split()[:1] == ["latex"]:
            yield list(tokenize(block.part(block.text.replace("latex", "", 1), 0)))
        elif line["comment"] and block.text.startswith("\n\n"):
            at = line.end() + 1  # An empty comment ends what is before it, and holds nothing.
        elif line["comment"]:
            yield pieces.directives(block)
        elif line["text"] and _IN_A_TABLE.search(line["text"]):
            yield pieces.finding(block, "a display in a table is not read; use a list-table")
        else:
            for role in _ROLE.finditer(text, line.start(), line.end() + 2_000):
                if role.start() < line.end():
                    yield pieces.inline(source.part(role[1], role.start()))


def _end_of_block(text: str, start: int, indent: int) -> int:
    """The end of the last line before one that is indented no further than `indent`."""
    following = re.compile(rf"\n {{0,{indent}}}\S").search(text, start)
    return following.start() if following else len(text)
