"""Going through what a document shows for its displays and directives."""

from __future__ import annotations

from collections.abc import Iterator

from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.interpreter import Interpreter
from verifiedml.derivations.documents.items import DISPLAYS, INNER_DISPLAYS, Directive, Display
from verifiedml.derivations.documents.prose import ProseCollector
from verifiedml.derivations.documents.stray import (
    MATRICES,
    UNREAD_DISPLAYS,
    StrayMathematics,
    unread,
)
from verifiedml.derivations.documents.tokens import (
    DIRECTIVE,
    END_OF_BRANCH,
    FAULT,
    PARAGRAPH,
    SPACE,
    WORDS,
    Token,
    doubt_in,
    tokenize,
)

_INLINE = "$"
_DISPLAY = "$$"
_INLINE_OPENERS = (r"\(", r"\begin{math}")
_INLINE_CLOSERS = (r"\)", r"\end{math}", PARAGRAPH)
_WITHOUT_CELLS = ("", "equation", "displaymath", "dmath")
_WITHOUT_MATHEMATICS = ("prose", "skip", "use", "theorem", "fact")


class Scanner:
    """One document. Its macros carry over from one call of `scan` to the next."""

    def __init__(self, files: Files, prose: ProseCollector | None, *, all_global: bool) -> None:
        self._prose = prose
        self._tex = Interpreter(files, all_global=all_global)
        self._meanings = self._tex.meanings

    def scan(self, tokens: list[Token]) -> Iterator[Directive | Display]:
        self._tex.expander.stream.put_back(tokens)
        stray, reported = StrayMathematics(), set()
        while token := self._tex.next():
            text, in_prose = token.text, not self._meanings.in_formula
            name = text[7:-1].rstrip("*") if text.startswith(r"\begin{") else ""
            if text == DIRECTIVE:
                yield self._directive(token)
            elif text == WORDS and self._prose:
                self._prose.add_words([token])
            elif name in MATRICES and self._in_table():
                continue
            elif text.startswith(FAULT) and in_prose:
                if (text, token.location) not in reported:
                    reported.add((text, token.location))
                    yield Display(token, "", [token], text.removeprefix(FAULT))
            elif text == "$" and self._innermost_group() == _INLINE:
                self._meanings.close(_INLINE, token)
            elif text == "$" and self._second_dollar():
                yield from self._display(token, "", "$")
            elif text == "$" or text in _INLINE_OPENERS:
                self._meanings.open(_INLINE, token, is_math=True)
            elif text == r"\[":
                yield from self._display(token, "", r"\]")
            elif name in DISPLAYS or (in_prose and name in INNER_DISPLAYS | UNREAD_DISPLAYS):
                yield from self._display(token, name, rf"\end{{{name}}}")
            elif text in _INLINE_CLOSERS and not in_prose:
                self._meanings.close(_INLINE, token)
            elif in_prose and not (self._tex.inclusion.in_preamble or self._in_table()):
                plain_text = self._tex.plain_text()
                if self._prose:
                    self._prose.add_words([token, *plain_text])
                yield from stray.follow(token, plain_text, self._innermost_group())
            elif self._prose and not (in_prose or self._in_table()):
                self._prose.add_to_formula(token)
        yield from stray.end_of_run()

    def _innermost_group(self) -> str:
        return self._meanings.groups[-1].kind if self._meanings.groups else ""

    def _in_table(self) -> bool:
        """Its cells may be inline formulas, by the type of their column."""
        return any(group.has_cells for group in self._meanings.groups)

    def _second_dollar(self) -> bool:
        stream = self._tex.expander.stream
        return stream.peek() == "$" and stream.accept("$")

    def _directive(self, place: Token, *, inside_display: bool = False) -> Directive:
        text = place.source.text[place.start : place.end]
        keyword = next(iter(text.split()), "")
        start = text.find(keyword) + len(keyword)
        problem, tokens = place.doubt or self._meanings.stored, []
        written = tokenize(place.source, place.start + start, place.end)
        with self._tex.expander.reading(list(written)), self._meanings.apart(place):
            while keyword not in _WITHOUT_MATHEMATICS and (token := self._tex.next()):
                tokens.append(token)
        if inside_display:
            problem = "it stands inside a display; put it before"
        problem = "" if keyword == "prose" else problem or doubt_in(tokens)
        return Directive(place, keyword, text[start:].strip(), _mathematics(tokens), problem)

    def _display(self, place: Token, name: str, closer: str) -> Iterator[Directive | Display]:
        meanings, tokens, depth = self._meanings, [], 0
        assignments, doubt = meanings.assignments, place.doubt or meanings.stored
        meanings.open(_DISPLAY, place, is_math=True, has_cells=name not in _WITHOUT_CELLS)
        problem = "the display is not closed before a blank line or the end of the file"
        while (token := self._tex.next()) and token.text != PARAGRAPH:
            if token.text == DIRECTIVE:
                yield self._directive(token, inside_display=True)
            elif not meanings.in_formula:
                problem = "the display is not closed before the end of its group"
                break
            elif token.text.replace("*}", "}") == closer and (
                closer != "$" or (depth <= 0 and self._second_dollar())
            ):
                problem = unread(name) if name in UNREAD_DISPLAYS else doubt or token.doubt
                break
            else:
                depth += (token.text == "{") - (token.text == "}")
                tokens.append(token)
        meanings.close(_DISPLAY, token or place)
        tokens = _mathematics(tokens) if problem else _mathematics(_with_faults(tokens))
        # In Markdown, a display is the place for macros.
        is_empty = all(token.text in "{}" for token in tokens)
        if problem or not is_empty or assignments == meanings.assignments:
            yield Display(place, name, [place, *tokens] if name else tokens, problem)


def _with_faults(tokens: list[Token]) -> list[Token]:
    """A fault stands before each token in doubt, and so spoils the step that it is in."""
    return [
        each
        for token in tokens
        for each in ((token.fault(token.doubt), token) if token.doubt else (token,))
    ]


def _mathematics(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.text not in (SPACE, END_OF_BRANCH)]
