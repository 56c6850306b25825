"""The mathematics of Markdown and reStructuredText, as the tokens of LaTeX that means the same."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from verifiedml.derivations.documents.items import DISPLAYS
from verifiedml.derivations.documents.macros import BUILT_IN
from verifiedml.derivations.documents.tokens import (
    DIRECTIVE,
    PARAGRAPH,
    WORDS,
    Source,
    Token,
    tokenize,
)
from verifiedml.errors import InvalidInput

# Each is read alone, so that what one leaves open cannot swallow the next.
Piece = list[Token]

CODE_DIRECTIVES = re.compile(
    r"code(-block|-cell)?|sourcecode|literalinclude|parsed-literal|raw.*|.*test(code|output|setup)?|ipython.*"
    r"|jupyter-.*|plot|graphviz|tikz|mermaid"
)
_DEFINITION = re.compile(r"command|\\[gex]?def|\\let|\\Declare|environment")
_DIRECTIVE = re.compile(r"^[- \t]*vml[ \t]*::?(.*)", re.MULTILINE | re.IGNORECASE)
# Of a MyST or reStructuredText directive.
_OPTIONS = re.compile(r"\s*?(?:^---\n(?s:.*?)^---$|(?:^[ \t]*:[\w-]+:.*\n?)*)", re.MULTILINE)
_LABEL = re.compile(r"^[ \t]*:?(?:label|name):[ \t]*(\S+)", re.MULTILINE)
_OPTION = re.compile(r"^[ \t]*:?([\w-]+):[ \t]*(.*?)[ \t]*$", re.MULTILINE)


class Include(NamedTuple):
    """A file to read here. `options` are those of reStructuredText's `include`."""

    place: Source
    name: str
    options: Mapping[str, str] = MappingProxyType({})

    def cut(self, source: Source) -> Source:
        """The part of the file that is included."""
        first, last = (self.options.get(name, "") for name in ("start-line", "end-line"))
        lines = source.text.splitlines(keepends=True)
        start = len("".join(lines[: int(first)])) if first.lstrip("-").isdecimal() else 0
        end = len("".join(lines[: int(last)])) if last.lstrip("-").isdecimal() else len(source.text)
        after, before = (
            self.options.get(name, "").strip("\"'") for name in ("start-after", "end-before")
        )
        text = source.text[start:end]
        if after not in text or before not in text[text.index(after) + len(after) :]:
            raise InvalidInput(
                f"{source.name} lacks the text at which its inclusion starts or ends"
            )
        start += text.index(after) + len(after)
        return source.part(
            source.text[start : source.text.index(before, start) if before else end], start
        )


class Words(NamedTuple):
    """A run of prose."""

    source: Source
    start: int
    end: int

    def piece(self, *, with_prose: bool) -> Piece:
        return [Token(WORDS, *self)] if with_prose else []


class InlineFormula(NamedTuple):
    """Without the prose, it counts only for the macros that it defines, or a display in it."""

    source: Source

    def piece(self, *, with_prose: bool) -> Piece:
        source = self.source
        if not DISPLAYS.isdisjoint(re.findall(r"\\begin\{(\w+)", source.text)):
            return display(source)
        if not (with_prose or _DEFINITION.search(source.text)):
            return []
        place = Token(BUILT_IN + r"\(", source, 0, 0)
        return [place, *latex(source), place.reading(PARAGRAPH)]


Content: TypeAlias = Piece | Include | Words | InlineFormula


def included(directive: Source) -> Iterator[Include]:
    """Of `include`, from its argument on. Code, and a file of docutils' own, are left out."""
    name, _, rest = directive.text.strip().partition("\n")
    options = dict(_OPTION.findall(rest))
    if not (options.keys() & {"literal", "code"} or name.startswith("<")):
        yield Include(directive, name.strip(), options)


def latex(source: Source) -> Piece:
    return [token for token in tokenize(source) if token.text != PARAGRAPH]


def display(source: Source, label: str | None = None, *, closed: bool = True) -> Piece:
    start, end = (Token(BUILT_IN + r"\[", source, at, at) for at in (0, len(source.text)))
    labelling = end.writing(rf"\label{{{label}}}") if label else []
    return [
        start,
        *latex(source),
        *labelling,
        end.reading(BUILT_IN + r"\]" if closed else PARAGRAPH),
    ]


def directives(comment: Source) -> Piece:
    return [
        Token(DIRECTIVE, comment, *match.span(1)) for match in _DIRECTIVE.finditer(comment.text)
    ]


def finding(source: Source, reason: str) -> Piece:
    return [Token("", source, 0, 0).fault(reason)]


def equations(directive: Source) -> Iterator[Piece]:
    """Of Sphinx's `math`, from its argument on. Blank lines part them, unless it has `nowrap`."""
    argument, _, body = directive.text.partition("\n")
    options = _OPTIONS.match(body)
    assert options
    label, blanked = _LABEL.search(options[0]), "\n" * options[0].count("\n")
    text = f"{argument}\n{blanked}{body[options.end() :]}"
    formulas = directive.part(text, 0)
    for formula in re.finditer(
        r"(?s)\S.*" if "wrap:" in options[0] else r"\S.*(?:\n.*\S.*)*", text
    ):
        yield display(formulas.part(formula[0], formula.start()), label and label[1])
