"""The mathematics of Markdown and reStructuredText, as the tokens of LaTeX that means the same."""

import re
from collections.abc import Iterator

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
