"""The mathematics of Markdown and reStructuredText, as the tokens of LaTeX that means the same."""

import re

from verifiedml.derivations.documents.macros import BUILT_IN
from verifiedml.derivations.documents.tokens import DIRECTIVE, PARAGRAPH, Source, Token, tokenize

# Each is read alone, so that what one leaves open cannot swallow the next.
Piece = list[Token]

_DEFINITION = re.compile(r"command|\\[gex]?def|\\let|\\Declare|environment")
_DIRECTIVE = re.compile(r"^[- \t]*vml[ \t]*::?(.*)", re.MULTILINE | re.IGNORECASE)
# Of a MyST or reStructuredText directive.
_OPTIONS = re.compile(r"\s*?(?:^---\n(?s:.*?)^---$|(?:^[ \t]*:[\w-]+:.*\n?)*)", re.MULTILINE)
_LABEL = re.compile(r"^[ \t]*:?(?:label|name):[ \t]*(\S+)", re.MULTILINE)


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


def inline(source: Source) -> Piece:
    """An inline formula counts only for the macros that it defines."""
    if not _DEFINITION.search(source.text):
        return []
    place = Token(BUILT_IN + r"\(", source, 0, 0)
    return [place, *latex(source), place.reading(PARAGRAPH)]


def directives(comment: Source) -> Piece:
    return [
        Token(DIRECTIVE, comment, *match.span(1)) for match in _DIRECTIVE.finditer(comment.text)
    ]


def finding(source: Source, reason: str) -> Piece:
    return [Token("", source, 0, 0).fault(reason)]


def without_options(body: Source) -> tuple[Source, str | None]:
    """The body of a directive after its options, and the label among them."""
    options = _OPTIONS.match(body.text)
    end = options.end() if options else 0
    label = _LABEL.search(body.text[:end])
    return body.part(body.text[end:], end), label[1] if label else None
