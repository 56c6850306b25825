"""Finding the mathematics and directives of Markdown, with MyST, Quarto, R Markdown and kramdown.

markdown-it-py finds the blocks. The text outside code is then searched from left to right, since
a display may hold lines that look like a list or a heading.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token as Block
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.items import DISPLAYS, INNER_DISPLAYS
from verifiedml.derivations.documents.pieces import Piece
from verifiedml.derivations.documents.restructured import restructured_pieces
from verifiedml.derivations.documents.stray import (
    UNREAD_DISPLAYS,
    has_relation,
    is_unknown_display,
    unread,
)
from verifiedml.derivations.documents.tokens import Source, tokenize
from verifiedml.derivations.refusals import MAX_NESTING
from verifiedml.errors import TooLarge

# The pieces of the file that a document includes by that name.
Include = Callable[[Source, str], Iterator[Piece]]

_MARK = re.compile(
    r"""<!--
    | <(?P<element>pre|code|script(?![^<>]*math/tex)|style)\b[^<>]*>
    | \{%-?[ ]*(?P<liquid>comment|highlight|math)\b[^%]*%\}
    | \{\{<[ ]*include[ ]+(?P<included>[^\s>]+)[ ]*>\}\}
    | (?P<ticks>`+)
    | \$\$?
    | \\begin\{(?P<environment>[A-Za-z]+\*?)\}
    | \\\\?\[
    | (?P<definition>\\(?:(?:re)?newcommand|providecommand|Declare\w+|def|let)\*?\{?\\[A-Za-z])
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
_LABEL_AFTER = re.compile(r"[ \t]*(?:\(([^\s()$]+)\)[ \t]*$|\{#([^\s{}]+)[^{}]*\})", re.MULTILINE)
_BOOKDOWN_LABEL = re.compile(r"\(\\#(eq:[\w/-]+)\)")
_MARGIN = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*")
_SHOWS_A_DISPLAY = re.compile(r"\$\$|\\\[|\\begin\{|<!--\s*vml|\{math\}|```math")
_JEKYLL_PAGE = re.compile(r"---\n(?:.+\n){0,50}?layout:")
# In braces, any other name is that of a theorem, a note or the like, whose content is Markdown.
_CODE = re.compile(
    r"""code.*|sourcecode|literalinclude|parsed-literal|raw.*|.*test(code|output|setup)?|toctree
    |ipython.*|jupyter-.*|plot|bibliography|comment|verbatim|embed|cat|exec|mermaid|graphviz|dot|tikz
    |r|rcpp|rscript|python|julia|ojs|bash|sh|zsh|sql|stan|js|node|css|sass|scss|c|cc|go|fortran.*
    |haskell|octave|matlab|perl|ruby|scala|sas|stata|awk|sed|webr.*|pyodide.*|shinylive.*""",
    re.VERBOSE | re.IGNORECASE,
)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 4 * MAX_NESTING})
    parser.use(colon_fence_plugin).use(admon_plugin).use(deflist_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser.disable(["inline", "reference"])


@dataclass
class Markdown:
    """In kramdown, $$ within a line is an inline formula. In MyST, % starts a comment."""

    include: Include
    is_kramdown: bool = False
    is_myst: bool = False
    depth: int = 0

    def pieces(self, source: Source) -> Iterator[Piece]:
        if self.depth > MAX_NESTING:
            raise _too_deep(source)
        self.depth += 1
        yield from _Text(self, source).pieces()
        self.depth -= 1

    def fenced(self, block: Block, fence: Source) -> Iterator[Piece]:
        """`fence` starts with the line that opens it."""
        body = fence.part(block.content, fence.text.find("\n") + 1)
        info = re.fullmatch(r"\s*(\{?)\s*([^\s,{}]*)[^{}]*\}?(.*)", block.info)
        braced, name, argument = info.groups() if info else ("", "", "")
        is_colons = block.type == "colon_fence"
        is_closed = is_colons or _is_closed(block, fence)
        if name == "math" and braced and is_closed:
            yield from pieces.equations(fence.part(f"{argument}\n{block.content}", 0))
        elif name == "math":
            yield pieces.display(body, closed=is_closed)
        elif braced and name == "include":
            yield from self.include(fence, argument.strip())
        elif braced and (child := re.search(r"\bchild\s*=\s*(c\([^)]*|\S+)", block.info)):
            for path in re.findall(r"['\"]([^'\"]+)['\"]", child[1]):
                yield from self.include(fence, path)
        elif braced and name == "eval-rst":
            yield from restructured_pieces(body, self.include)
        elif braced and (
            name in ("=latex", "=tex") or (name, argument.strip()) == ("raw", "latex")
        ):
            yield list(tokenize(body))
        elif not _CODE.fullmatch(name) and (is_colons or (braced and name[:1].isalpha())):
            yield from self.pieces(fence.part(argument, 0))
            yield from self.pieces(body)
        elif not is_closed and _SHOWS_A_DISPLAY.search(block.content):
            yield pieces.finding(fence, "this fence is never closed, so all after it is code")


def _too_deep(source: Source) -> TooLarge:
    return TooLarge(f"{source.name}: its blocks are nested more than {MAX_NESTING} deep")


def _is_closed(block: Block, fence: Source) -> bool:
    last_line = fence.text.rstrip("\n").rpartition("\n")[2] if "\n" in fence.text.strip() else ""
    return last_line.lstrip("> \t").startswith(block.markup) and not last_line.strip("> \t`~")


def looks_like_kramdown(source: Source) -> bool:
    """Whether it is a Jekyll page, or writes its symbols as $$x$$ more often than as $x$."""
    single = double = 0
    for line in source.text.split("\n"):
        parts = line.split("$$")
        is_within_text = len(parts) > 2 and any(map(str.isalpha, "".join(parts[::2])))
        formulas = parts[1:-1:2] if is_within_text else []
        double += sum(not has_relation(tokenize(Source("", formula))) for formula in formulas)
        single += "".join(parts[::2]).count("$") // 2
    return bool(_JEKYLL_PAGE.match(source.text)) or double > single


class _Text:
    """One text, with the blocks that are code and the margins of quotations."""

    def __init__(self, markdown: Markdown, source: Source) -> None:
        self._markdown, self._source, self._text = markdown, source, source.text
        lines = self._text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
        self._quotations = [0] * len(lines)
        self._code: list[tuple[int, int, Block]] = []
        self._paragraph_ends: list[int] = []
        for block in _parser().parse(self._text):
            if block.level > 2 * MAX_NESTING:  # before markdown-it-py leaves out what is deeper
                raise _too_deep(source)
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

    def pieces(self) -> Iterator[Piece]:
        for start, end, block in self._code:
            yield from self._prose(start)
            if self._at <= start:
                if block.type != "code_block":
                    fence = self._source.part(self._text[start:end], start)
                    yield from self._markdown.fenced(block, fence)
                self._at = end
        yield from self._prose(len(self._text))

    def _prose(self, end: int) -> Iterator[Piece]:
        while mark := _MARK.search(self._text, self._at, end):
            self._at = mark.end()
            if self._markdown.is_myst and self._before(mark.start()).lstrip().startswith("%"):
                continue
            if mark["included"]:
                yield from self._markdown.include(self._part(*mark.span()), mark["included"])
            elif piece := self._piece(mark):
                yield piece

    def _piece(self, mark: re.Match[str]) -> Piece:
        """What starts at the mark. Moves past it."""
        text, start = mark.group(), mark.start()
        paragraph_end = self._paragraph_ends[bisect_right(self._paragraph_ends, start)]
        if text == "<!--":
            starts_block = _MARGIN.fullmatch(self._before(start))
            comment = self._up_to("-->", len(self._text) if starts_block else paragraph_end)
            if starts_block and not comment and _SHOWS_A_DISPLAY.search(self._text, start):
                self._at = len(self._text)
                return pieces.finding(self._part(*mark.span()), "this comment is never closed")
            return pieces.directives(comment) if comment else []
        if mark["element"]:
            self._up_to(f"</{mark['element']}>", self._next_fence())
        elif mark["liquid"]:
            content = self._up_to(rf"\{{%-? *end{mark['liquid']} *-?%\}}", len(self._text))
            return pieces.display(content) if content and mark["liquid"] == "math" else []
        elif mark["ticks"]:
            code = self._up_to(f"(?<!`){mark['ticks']}(?!`)", paragraph_end)
            return pieces.inline(code) if code and self._before(start).endswith("{math}") else []
        elif text == "$":
            return self._inline(paragraph_end)
        elif mark["definition"]:
            return self._definition(start, paragraph_end)
        elif mark["environment"]:
            return self._environment(mark["environment"], start)
        elif text == "$$":
            return self._dollars(start)
        elif text in _BEFORE_A_BRACKET:
            return self._brackets(text)
        return []

    def _inline(self, paragraph_end: int) -> Piece:
        found = _INLINE.match(self._text, self._at, paragraph_end)
        if not found or (
            found["formula"][-1].isspace() and self._text.startswith("$", found.end())
        ):
            return []
        self._at = found.end()
        return pieces.inline(self._part(*found.span("formula")))

    def _dollars(self, start: int) -> Piece:
        content = _DOLLARS_END.match(self._text, self._at, self._next_fence())
        assert content
        if not self._text.startswith("$$", content.end()):
            return pieces.display(self._part(self._at, self._at), closed=False)
        formula, self._at = self._formula(*content.span()), content.end() + 2
        label = _LABEL_AFTER.match(self._text, self._at)
        after = self._text[label.end() if label else self._at :][:200].partition("\n")[0]
        stands_alone = _MARGIN.fullmatch(self._before(start)) and not after.strip(" \t.,;")
        if stands_alone or "\\begin{" in formula.text:
            return pieces.display(formula, label and (label[1] or label[2]))
        if self._markdown.is_kramdown or not has_relation(tokenize(formula)):
            return pieces.inline(formula)
        return pieces.display(formula, label and (label[1] or label[2]))

    def _brackets(self, opener: str) -> Piece:
        """Around anything but a relation, they may be escaped brackets."""
        content = _BEFORE_A_BRACKET[opener].match(self._text, self._at, self._next_fence())
        assert content
        closer = opener[:-1] + "]"
        if self._text.startswith(closer, content.end()):
            formula = self._formula(*content.span())
            if opener == r"\\[":
                formula = formula.part(unescapeAll(formula.text), 0)
            if not has_relation(tokenize(formula)):
                return pieces.inline(formula)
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

    def _definition(self, start: int, paragraph_end: int) -> Piece:
        """Pandoc obeys a macro's definition in the text. It ends with the line that closes it."""
        depth = 0
        for character in re.finditer(r"\\.|[{}\n]|\Z", self._text[start:paragraph_end]):
            depth += (character[0] == "{") - (character[0] == "}")
            self._at = start + character.end()
            if character[0] == "\n" and depth <= 0:
                break
        line = self._part(start, self._at)
        if "$$" in line.text:
            self._at = start + line.text.index("$$")
        return pieces.inline(self._part(start, self._at))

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
