"""Finding the displays and directives of a Markdown file."""

import re
from collections.abc import Iterator

from verifiedml.derivations.documents.tokens import DIRECTIVE, PARAGRAPH, Source, Token, tokenize

_PIECE = re.compile(
    r"""^(?:[ \t>]|[-*+][ ]|\d+\.[ ])*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)[ \t]*(?P<language>[^\n]*)
        (?P<fenced>(?s:.*?))(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|(?P<unfenced>\Z))
    | <!--(?P<comment>(?s:.*?))(?:-->|\Z)
    | <(?P<element>pre|code)\b[^<>]*>(?s:.*?)(?:</(?P=element)>|\Z)
    | (?P<ticks>`++)(?:[^\n]|\n(?![ \t]*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)
    | \$\$(?P<dollars>(?s:\\.|[^\\])*?)(?:\$\$|(?P<unclosed>\\?\Z))
    | \$(?P<inline>(?![\s$])(?:\\.|[^$\n\\`<]){1,2000}+)(?<!\s)\$(?!\d)
    | (?P<bare>\\begin\{(?P<name>(?:equation|align|alignat|flalign|gather|multline|eqnarray)\*?)\}
        (?s:.*?)(?:\\end\{(?P=name)\}|\Z))
    | ^[ \t]*\\\[(?P<bracketed>(?:[^\n]|\n(?![ \t]*\n)){1,5000}?)\\\][ \t]*$
    | \\.""",
    re.VERBOSE | re.MULTILINE,
)
_DIRECTIVE = re.compile(r"^[- \t]*vml[ \t]*:(.*)", re.MULTILINE | re.IGNORECASE)


def tokenize_markdown(source: Source) -> Iterator[Token]:
    """The tokens of a LaTeX file with the same displays, macros and directives."""
    for match in _PIECE.finditer(source.text):
        if match["comment"] is not None:
            offset = match.start("comment")
            for directive in _DIRECTIVE.finditer(match["comment"]):
                yield Token(
                    DIRECTIVE, source, offset + directive.start(1), offset + directive.end()
                )
        elif match["fence"] and match["language"].strip() in ("math", "{math}"):
            yield from _display(source, match, "fenced", closed=match["unfenced"] is None)
        elif match["dollars"] is not None:
            yield from _display(source, match, "dollars", closed=match["unclosed"] is None)
        elif match["bracketed"]:
            yield from _display(source, match, "bracketed", closed=True)
        elif match["bare"]:
            yield from _mathematics(source, *match.span())
        elif match["inline"] and re.search(r"command|\\def|\\let|\\Declare", match["inline"]):
            yield from _mathematics(source, *match.span("inline"))


def _display(source: Source, match: re.Match[str], part: str, *, closed: bool) -> Iterator[Token]:
    start, end = match.span(part)
    yield Token(r"\[", source, start, start)
    yield from _mathematics(source, start, end)
    yield Token(r"\]" if closed else PARAGRAPH, source, end, end)


def _mathematics(source: Source, start: int, end: int) -> Iterator[Token]:
    """Leaves out blank lines, and the marks of a block quotation that the display stands in."""
    text = source.text

    def before(offset: int) -> str:
        return text[max(0, offset - 200) : offset].rpartition("\n")[2]

    opening = before(start)
    levels = opening.removesuffix(opening.lstrip("> \t")).count(">")
    for token in tokenize(source, start, end):
        if levels and token.text == ">":
            margin = before(token.start)
            if not margin.strip("> \t") and margin.count(">") < levels:
                continue
        if token.text != PARAGRAPH:
            yield token
