"""Going through a document for its displays and directives, with macros expanded."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.items import DISPLAYS, Directive, Display
from verifiedml.derivations.documents.macros import BUILT_IN, DEFINERS, Macro, read_definition
from verifiedml.derivations.documents.tokens import (
    DIRECTIVE,
    FAULT,
    PARAGRAPH,
    Stream,
    Token,
    spelled,
    tokenize,
)
from verifiedml.derivations.refusals import (
    MAX_DOCUMENT_EXPANSION,
    MAX_EXPANSION,
    MAX_MACRO_DEPTH,
    PastLimit,
    Unreadable,
)
from verifiedml.derivations.vocabulary import commands
from verifiedml.errors import TooLarge

# As they are written inside \newenvironment.
_LONG_FORMS = {f"\\{name}": rf"\begin{{{name}}}" for name in DISPLAYS} | {
    rf"\end{name}": rf"\end{{{name}}}" for name in DISPLAYS
}
_INPUTS = commands("input include subfile import subimport")
_PACKAGES = commands("usepackage RequirePackage")
_STRUCTURE = (
    DEFINERS | _INPUTS | commands("begin end [ ] iffalse fi") | {"$", DIRECTIVE, *_LONG_FORMS}
)
_TEX_CONDITIONALS = commands("if ifx ifnum ifdim ifodd ifcase ifcat ifmmode ifdefined ifcsname")


class Scanner:
    def __init__(self, tokens: list[Token], files: Files) -> None:
        self._stream = Stream(tokens)
        self._files = files
        self._macros: dict[str, Macro] = {}
        self._structural: dict[str, bool] = {}
        self._switches = {r"\iftrue": True, r"\iffalse": False}
        # For each open conditional, whether it is known to be in its true branch.
        self._conditionals: list[bool] = []
        # For each open group, the macros to restore at its end.
        self._groups: list[dict[str, Macro] | None] = []
        self._call: Token | None = None
        self._spent = self._spent_in_all = self._definitions = 0

    def scan(self) -> Iterator[Directive | Display]:
        inline, previous = False, ""
        while token := self._next(self._stream, in_prose=True):
            text = token.text
            if text == DIRECTIVE:
                yield self._directive(token)
            elif text == "$" and not inline and self._second_dollar():
                yield from self._display(token, "", "$")
            elif text in ("$", PARAGRAPH):
                inline = text == "$" and not inline
            elif text == r"\[":
                yield from self._display(token, "", r"\]")
            elif text.startswith(r"\begin{") and text[7:-1].rstrip("*") in DISPLAYS:
                yield from self._display(token, text[7:-1].rstrip("*"), r"\end" + text[6:])
            elif text == r"\end{document}" and not self._includes_more(token):
                return
            elif text.startswith(FAULT):
                yield Display(token, "", [token])
            elif text[0] in "\\{}":
                self._follow_structure(token, previous)
            previous = text

    def _second_dollar(self) -> bool:
        stream = self._stream
        return stream.peek() == "$" and not stream.waiting[-1].spaced and stream.accept("$")

    def _includes_more(self, token: Token) -> bool:
        """Drops the rest of the token's file, and says whether any other file goes on."""
        waiting = self._stream.waiting
        while waiting and waiting[-1].source is token.source:
            waiting.pop()
        return bool(waiting)

    def _follow_structure(self, token: Token, previous: str) -> None:
        text = token.text
        if text.startswith(r"\begin") or text == "{":
            # The braces of \AtBeginDocument{...} do not end a definition.
            is_argument = text == "{" and previous[1:].isalpha() and previous != PARAGRAPH
            self._groups.append(None if is_argument else {})
        elif text.startswith((r"\end{", r"\endgroup", "}")):
            if self._groups and (earlier := self._groups.pop()):
                self._macros.update(earlier)
                self._structural.clear()
        elif text == r"\endinput":
            self._includes_more(token)
        elif text in _PACKAGES:
            with suppress(Unreadable):
                self._stream.optional_argument()
                names = self._stream.word().split(",")
                sources = [self._files.package(name.strip()) for name in names]
                self._stream.put_back([t for found in sources if found for t in tokenize(found)])

    def _directive(self, place: Token, *, inside_display: bool = False) -> Directive:
        text = place.source.text[place.start : place.end]
        keyword = next(iter(text.split()), "")
        start = text.find(keyword) + len(keyword)
        stream = Stream(list(tokenize(place.source, place.start + start, place.end)))
        tokens = []
        while keyword not in ("prose", "skip", "use") and (token := self._next(stream)):
            tokens.append(token)
        problem = (
            "it stands inside a display; put it before"
            if inside_display and keyword != "prose"
            else ""
        )
        return Directive(place, keyword, text[start:].strip(), tokens, problem)

    def _display(self, place: Token, name: str, closer: str) -> Iterator[Directive | Display]:
        tokens: list[Token] = []
        definitions, depth, closed = self._definitions, 0, False
        while (token := self._next(self._stream)) and token.text != PARAGRAPH:
            if token.text == DIRECTIVE:
                yield self._directive(token, inside_display=True)
            elif token.text == closer and (closer != "$" or (depth <= 0 and self._second_dollar())):
                closed = True
                break
            else:
                depth += (token.text == "{") - (token.text == "}")
                tokens.append(token)
        # In Markdown, a display is the only place for macros.
        if tokens or not closed or definitions == self._definitions:
            if name:
                tokens.insert(0, place)
            problem = "the display is not closed before a blank line or the end of the file"
            yield Display(place, name, tokens, "" if closed else problem)

    def _next(self, stream: Stream, *, in_prose: bool = False) -> Token | None:
        """The next token that is no macro. An environment's \\begin or \\end is one token."""
        while stream.waiting:
            token = stream.take()
            if token.text[0] != "\\":
                return token
            try:
                if token.text in (r"\begin", r"\end") and stream.peek() == "{":
                    token = token.reading(f"{token.text}{{{stream.word()}}}")
                    token = token._replace(end=max(token.end, (stream.last or token).end))
                if token.text in self._macros and token.depth != BUILT_IN:
                    if in_prose and not self._is_structural(token.text):
                        return token
                    self._expand(token, stream)
                elif not self._obey(token, stream):
                    return token.reading(_LONG_FORMS.get(token.text, token.text))
            except Unreadable as error:
                if not in_prose or isinstance(error, PastLimit):
                    return token.fault(error)
        return None

    def _expand(self, call: Token, stream: Stream) -> None:
        if call.depth == 0:
            self._call, self._spent = call, 0
        outermost = (self._call or call).text
        if call.depth >= MAX_MACRO_DEPTH or self._spent > MAX_EXPANSION:
            # Its siblings would fail in the same way, each after as much work.
            self._spent = MAX_EXPANSION + 1
            raise PastLimit(
                f"the macro {outermost} is recursive, or expands to over {MAX_EXPANSION} tokens"
            )
        waiting = len(stream.waiting)
        expansion = self._macros[call.text].expand(call, stream)
        self._spent += max(1, len(expansion) + len(stream.waiting) - waiting)
        self._spent_in_all += len(expansion) + 1
        if self._spent_in_all > MAX_DOCUMENT_EXPANSION:
            raise TooLarge(
                f"{call.location}: the macros of the document expand to more than "
                f"{MAX_DOCUMENT_EXPANSION:,} tokens"
            )
        stream.put_back(expansion)

    def _is_structural(self, name: str) -> bool:
        """Whether a macro may open a display or define another. The rest of prose is not read."""
        if name not in self._structural:
            seen, unvisited = {name}, [name]
            while unvisited:
                texts = {token.text for token in self._macros[unvisited.pop()].body} - seen
                seen |= texts
                unvisited += [text for text in texts if text in self._macros]
            self._structural[name] = not seen.isdisjoint(_STRUCTURE)
        return self._structural[name]

    def _obey(self, token: Token, stream: Stream) -> bool:
        """Carries out a definition, inclusion or conditional. False if the token is none."""
        text = token.text
        if text in DEFINERS:
            self._define(token, stream)
        elif text in _INPUTS:
            name = stream.word() if stream.peek() == "{" else _bare_file_name(stream)
            if text.endswith("import"):
                name = f"{name or '.'}/{stream.word()}"
            stream.put_back(list(tokenize(self._files.include(token, name.strip('"')))))
        elif text == r"\newif":
            self._switches[stream.word()] = False
        elif text.endswith("true") and rf"\if{text[1:-4]}" in self._switches:
            self._switches[rf"\if{text[1:-4]}"] = True
        elif text.endswith("false") and rf"\if{text[1:-5]}" in self._switches:
            self._switches[rf"\if{text[1:-5]}"] = False
        elif text in self._switches:
            if self._switches[text] or self._skip_branch(stream) == r"\else":
                self._conditionals.append(True)
        elif text in _TEX_CONDITIONALS:
            self._conditionals.append(False)
            return False
        elif text in (r"\else", r"\fi") and self._conditionals:
            known = self._conditionals[-1]
            if text == r"\else" and known:
                self._skip_branch(stream)
            if text == r"\fi" or known:
                self._conditionals.pop()
            return known
        else:
            return False
        return True

    def _define(self, definer: Token, stream: Stream) -> None:
        macros = read_definition(definer, stream, self._macros)
        group = self._groups[-1] if self._groups else None
        if group is not None and definer.text not in (r"\gdef", r"\xdef"):
            for name in macros.keys() & self._macros.keys():
                group.setdefault(name, self._macros[name])
        self._macros.update(macros)
        self._structural.clear()
        self._definitions += 1

    def _skip_branch(self, stream: Stream) -> str:
        depth = 0
        while stream:
            text = stream.take().text
            if depth == 0 and text in (r"\else", r"\fi"):
                return text
            depth += (text in self._switches or text in _TEX_CONDITIONALS) - (text == r"\fi")
        raise PastLimit(r"a conditional has no \fi, so the rest of the document is not read")


def _bare_file_name(stream: Stream) -> str:
    name = [stream.take()]
    while len(stream.peek()) == 1 and not stream.waiting[-1].spaced:
        name.append(stream.take())
    return spelled(name)
