"""Finding the formulas and comments in one Markdown text.

markdown-it-py finds the blocks. The text outside code is then searched from left to right, since
a display may hold lines that look like a list or a heading.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token as Block
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.items import DISPLAYS, INNER_DISPLAYS
from verifiedml.derivations.documents.pieces import Content, Include, InlineFormula, Piece, Words
from verifiedml.derivations.documents.stray import (
    UNREAD_DISPLAYS,
    has_relation,
    is_unknown_display,
    unread,
)
from verifiedml.derivations.documents.tokens import Source, tokenize
from verifiedml.derivations.refusals import MAX_NESTING
from verifiedml.errors import TooLarge

Dialect = Literal["plain", "kramdown", "myst", "pandoc"]

_MARK = re.compile(
    r"""<!--
    | (?P<tagged_display><script[^<>]*mode=display[^<>]*>
        | \{%-?[ ]*(?:math|katex[ ]display)[ ]*-?%\}
        | \{\{<[ ]*katex[ ]display[^<>]*>\}\})
    | <(?P<element>pre|code|script|style)\b[^<>]*>
    | \{%-?[ ]*(?P<liquid>comment|highlight)\b[^%]*%\}
    | (?:\{\{<[ ]*include[ ]|\{%-?[ ]*include_relative[ ]|--8<--[ ]|\\input\{)
        [ "']*(?P<included>[^\s"'>{}]+)
    | \{::(?P<extension>comment)\} | (?m:^\[(?://|comment)\]:.*)
    | (?P<ticks>`+)
    | \$\$?
    | \\begin\{(?P<environment>[A-Za-z]+\*?)\}
    | \\\\?\[
    | (?P<command>\\[A-Za-z]+)
    | \\.""",
    re.VERBOSE,
)
# After a dollar sign. A price is followed by no second sign, or by one that starts something.
_INLINE = re.compile(
    r"""(?!\d[^$]*\$\$) (?P<formula>(?:\\\\|\\[^\[]|[^$\\`<]|<(?!!--)){1,2000}+) \$(?!\d)""",
    re.VERBOSE,
)
_DOLLARS_END = re.compile(r"(?s:\\.|[^\\$]|\$(?!\$))*+")
# Where Markdown takes one backslash for an escape, authors write two.
_BEFORE_A_BRACKET = {
    r"\[": re.compile(r"(?s:\\[^\[\]]|[^\\$]|\$(?!\$))*+"),
    r"\\[": re.compile(r"(?s:\\{4}|(?!\\\\[\[\]]|\$\$).)*+"),
}
_DEFINER = re.compile(r"\\((re)?newcommand|providecommand|Declare\w+|def|let)\*?\{?\\")
_LABEL_AFTER = re.compile(r"[ \t]*(?:\(([^\s()$]+)\)[ \t]*$|\{#([^\s{}]+)[^{}]*\})", re.MULTILINE)
_BOOKDOWN_LABEL = re.compile(r"\(\\#(eq:[\w/-]+)\)")
_MARGIN = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*")
SHOWS_A_DISPLAY = re.compile(r"\$\$|\\\[|\\begin\{|<!--\s*vml|\{math\}|```math")
# A tab of MkDocs and a list item of Pandoc, below which CommonMark takes indented text for code.
_OTHER_CONTAINER = re.compile(r"[ >]*(===\+? |\(?(@\w*|#|[A-Za-z]|[ivx]+)[.)] )")
# What may stand beside a formula that has its line to itself.
_DECORATION = re.compile(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}|[\s.,;]")


class Nested(NamedTuple):
    """A fence with its opening line, or an indented block that is not code."""

    block: Block
    source: Source


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 4 * MAX_NESTING})
    parser.use(colon_fence_plugin).use(admon_plugin).use(deflist_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser.disable(["inline", "reference"])


def too_deep(source: Source) -> TooLarge:
    return TooLarge(f"{source.name}: its blocks are nested more than {MAX_NESTING} deep")


class Text:
    """One text, with the blocks that are code and the margins of quotations."""

    def __init__(self, source: Source, dialect: Dialect) -> None:
        self._dialect, self._source, self._text = dialect, source, source.text
        lines = self._text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
        self._quotations = [0] * len(lines)
        self._code: list[tuple[int, int, Block]] = []
        self._paragraph_ends: list[int] = []
        for block in _parser().parse(self._text):
            if block.level > 2 * MAX_NESTING:  # before markdown-it-py leaves out what is deeper
                raise too_deep(source)
            first, after = block.map or (0, 0)
            span = self._line_starts[first], self._line_starts[after]
            if block.type in ("fence", "colon_fence", "code_block"):
                self._code.append((*span, block))
            elif block.type in ("inline", "html_block"):
                self._paragraph_ends.append(span[1])
            elif block.type == "blockquote_open":
                self._quotations[first:after] = [n + 1 for n in self._quotations[first:after]]
        self._paragraph_ends = [*sorted(self._paragraph_ends), len(self._text) + 1]
        # No display reaches into a fence, but an indented line of one may look like code.
        fences = [start for start, _, block in self._code if block.type != "code_block"]
        self._fence_starts = [*fences, len(self._text) + 1]
        self._at = 0

    def parts(self) -> Iterator[Content | Nested]:
        for start, end, block in self._code:
            yield from self._prose(start)
            if self._at <= start:
                if block.type != "code_block" or self._is_in_another_container(start):
                    yield Nested(block, self._source.part(self._text[start:end], start))
                self._at = end
        yield from self._prose(len(self._text))

    def _is_in_another_container(self, start: int) -> bool:
        paragraph = self._text[max(0, start - 2000) : start].rstrip().rpartition("\n\n")[2]
        return any(map(_OTHER_CONTAINER.match, paragraph.split("\n")))

    def _prose(self, end: int) -> Iterator[Content]:
        while mark := _MARK.search(self._text, self._at, end):
            yield Words(self._source, self._at, mark.start())
            self._at = mark.end()
            if self._dialect == "myst" and self._before(mark.start()).lstrip().startswith("%"):
                continue
            if mark["included"]:
                yield Include(self._part(*mark.span()), mark["included"])
            elif piece := self._piece(mark):
                yield piece
            elif mark["command"]:
                yield Words(self._source, *mark.span())
        yield Words(self._source, self._at, end)

    def _piece(self, mark: re.Match[str]) -> Content:
        """What starts at the mark. Moves past it."""
        text, start = mark.group(), mark.start()
        paragraph_end = self._paragraph_ends[bisect_right(self._paragraph_ends, start)]
        if text == "<!--":
            starts_block = _MARGIN.fullmatch(self._before(start))
            is_unbounded = starts_block or self._dialect in ("pandoc", "kramdown")
            comment = self._up_to("-->", len(self._text) if is_unbounded else paragraph_end)
            if starts_block and not comment and SHOWS_A_DISPLAY.search(self._text, start):
                self._at = len(self._text)
                return pieces.finding(self._part(*mark.span()), "this comment is never closed")
            return pieces.directives(comment) if comment else []
        if mark["element"]:
            is_inline = mark["element"] == "code"
            self._up_to(f"</{mark['element']}>", paragraph_end if is_inline else self._next_fence())
        elif mark["extension"]:
            self._up_to(r"\{:/(comment)?\}", len(self._text))
        elif mark["liquid"]:
            self._up_to(rf"\{{%-? *end{mark['liquid']} *-?%\}}", len(self._text))
        elif mark["tagged_display"]:
            content = self._up_to(r"</script>|\{%-? *end|\{\{< */", self._next_fence())
            return pieces.display(content or self._part(*mark.span()), closed=bool(content))
        elif mark["ticks"]:
            code = self._up_to(f"(?<!`){mark['ticks']}(?!`)", paragraph_end)
            if code and self._before(start).endswith("{math}"):
                return InlineFormula(code)
            return Words(self._source, start, self._at)
        elif text == "$":
            return self._inline(paragraph_end)
        elif mark["command"] and not re.search(r"(?<![\\\w])[^\W\d]{2}", self._before(start)):
            return self._bare_latex(start, paragraph_end)
        elif mark["environment"]:
            return self._environment(mark["environment"], start)
        elif text == "$$":
            return self._dollars(start)
        elif text in _BEFORE_A_BRACKET:
            return self._brackets(text)
        return []

    def _inline(self, paragraph_end: int) -> Content:
        found = _INLINE.match(self._text, self._at, paragraph_end)
        if not found or re.fullmatch(r"\s\$\$", self._text[found.end() - 2 : found.end() + 1]):
            return []
        self._at = found.end()
        return InlineFormula(self._part(*found.span("formula")))

    def _dollars(self, start: int) -> Content:
        content = _DOLLARS_END.match(self._text, self._at, self._next_fence())
        assert content
        if not self._text.startswith("$$", content.end()):
            return pieces.display(self._part(self._at, self._at), closed=False)
        formula, self._at = self._formula(*content.span()), content.end() + 2
        label = _LABEL_AFTER.match(self._text, self._at)
        after = self._text[label.end() if label else self._at :][:200].partition("\n")[0]
        beside = _DECORATION.sub("", _MARGIN.sub("", self._before(start), 1) + after)
        is_within_text = beside and "\\begin{" not in formula.text
        if is_within_text and (self._dialect == "kramdown" or not has_relation(tokenize(formula))):
            return InlineFormula(formula)
        return pieces.display(formula, label and (label[1] or label[2]))

    def _brackets(self, opener: str) -> Content:
        """Around words, or anything but a relation, they may be escaped brackets."""
        content = _BEFORE_A_BRACKET[opener].match(self._text, self._at, self._next_fence())
        assert content
        closer = opener[:-1] + "]"
        if self._text.startswith(closer, content.end()):
            formula = self._formula(*content.span())
            if opener == r"\\[":
                formula = formula.part(unescapeAll(formula.text), 0)
            is_prose = "\\" not in formula.text and re.search(r"[A-Za-z]{3}[.,]? +\w", formula.text)
            if is_prose or not has_relation(tokenize(formula)):
                return InlineFormula(formula)
            self._at = content.end() + len(closer)
            return pieces.display(formula)
        line = self._part(self._at, self._at + len(content[0].partition("\n")[0]))
        is_display = not line.text.strip() or has_relation(tokenize(line))
        return pieces.display(line, closed=False) if is_display and "]" not in line.text else []

    def _environment(self, name: str, start: int) -> Piece:
        resume = self._at
        content = self._up_to(re.escape(rf"\end{{{name}}}"), self._next_fence())
        if name.rstrip("*") in DISPLAYS | INNER_DISPLAYS | UNREAD_DISPLAYS:
            return pieces.latex(self._formula(start, self._at))
        if content and "$" not in content.text and is_unknown_display(name, pieces.latex(content)):
            return pieces.finding(content, unread(name))
        self._at = resume
        return []

    def _bare_latex(self, start: int, paragraph_end: int) -> Piece:
        """Of a line that starts with a command. Pandoc obeys any, and the others a definition."""
        if self._dialect != "pandoc" and not _DEFINER.match(self._text, start):
            return []
        end = re.compile(r"\$\$|<!--|`|\Z").search(self._text, start, paragraph_end)
        assert end
        self._at = end.start()
        return pieces.latex(self._part(start, self._at))

    def _up_to(self, closer: str, limit: int) -> Source | None:
        """The text before the closer, which is then passed. None if there is none."""
        found = re.compile(closer).search(self._text, self._at, limit)
        if not found:
            return None
        content, self._at = self._formula(self._at, found.start()), found.end()
        return content

    def _next_fence(self) -> int:
        return self._fence_starts[bisect_right(self._fence_starts, self._at - 1)]

    def _before(self, offset: int) -> str:
        return self._text[max(0, offset - 200) : offset].rpartition("\n")[2]

    def _formula(self, start: int, end: int) -> Source:
        part = self._part(start, end)
        return part.part(_BOOKDOWN_LABEL.sub(r"\\label{\1}", part.text), 0)

    def _part(self, start: int, end: int) -> Source:
        """Without the marks of the quotations that its first line stands in."""
        levels = self._quotations[bisect_right(self._line_starts, start) - 1]
        text = re.sub(rf"(?<=\n)(?:[ \t]*>){{0,{levels}}}", "", self._text[start:end])
        return self._source.part(text, start)
