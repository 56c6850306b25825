"""Obeying a document's definitions, groups and inclusions, to leave the tokens that it shows."""

from __future__ import annotations

import re
from collections.abc import Callable

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.assignments import Assignments
from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.foreign_commands import ForeignCommands
from verifiedml.derivations.documents.inclusion import FileInclusion
from verifiedml.derivations.documents.items import DISPLAY_COMMANDS
from verifiedml.derivations.documents.macros import spanning
from verifiedml.derivations.documents.meanings import Meanings
from verifiedml.derivations.documents.tokens import END_OF_FILE, Token, doubted, is_word
from verifiedml.derivations.refusals import NoArgument, PastLimit, Unreadable

_CLOSE_ENVIRONMENT = "%close "
_CLOSERS = {"}": "{", r"\right": r"\left"}
_TEXT_IN_MATH = re.compile(r"\\([hmf]box|text(?!color|style).*|(short)?intertext|tag)")
_TABLE = re.compile(r".*tabu.*|(long|sideways|wrap|sub)?table\*?|tabbing")


class Interpreter:
    def __init__(self, files: Files, *, all_global: bool) -> None:
        self.meanings = Meanings(files.own_internals, all_global=all_global)
        self.expander = Expander(self.meanings)
        self.inclusion = FileInclusion(self.expander, files)
        assignments = Assignments(self.expander, files, self._is_carried_out)
        self._foreign = ForeignCommands(self.expander, assignments)
        self._files = files
        self._previous = ""
        # Each gives the token that the page shows in its place, if any.
        self._commands: dict[str, Callable[[Token], Token | None]] = {
            **self.inclusion.commands,
            **assignments.commands,
            r"\begin": self._begin,
            r"\end": self._end,
            r"\begingroup": lambda token: self.meanings.open(token.text, token),
            r"\endgroup": self._end_group,
            r"\comment": self._hide_environment,
            r"\@comment": self._hide_environment,
            r"\@withbody": self._with_body,
        }

    def next(self) -> Token | None:
        """An environment's \\begin or \\end is one token, and what cannot be read is a fault.

        In prose, a macro may be named without its arguments, and a package may do what it likes.
        """
        stream = self.expander.stream
        while stream.waiting:
            token = stream.take()
            if token.text[0] not in "\\{}&%":
                self._previous = token.text
                return token
            try:
                if shown := self._obey(token):
                    self._previous = shown.text
                    return shown
            except Unreadable as error:
                is_excused = isinstance(error, NoArgument) or self._files.current.is_package
                is_excused = is_excused or bool(token.doubt) or self.expander.in_layout
                if self.meanings.in_formula or isinstance(error, PastLimit) or not is_excused:
                    return token.fault(error)
        return None

    def plain_text(self) -> list[Token]:
        """The letters, digits and the like that come next, which mean nothing to TeX."""
        stream, count = self.expander.stream, 0
        for token in reversed(stream.waiting):
            if token.text[0] in "\\{}&%$[]":
                break
            count += 1
        return stream.take_many(count)

    def _is_carried_out(self, name: str) -> bool:
        is_expanded = name in self.expander.primitives or name in standard.built_in_macros()
        return name != r"\comment" and (is_expanded or name in self._commands)

    def _obey(self, token: Token) -> Token | None:
        if token.text[0] == "\\":
            if self.expander.expand(token):
                return None
            meaning = self.meanings[token.text]
            token = token.reading(meaning) if isinstance(meaning, str) else token
        text = token.text
        if command := self._commands.get(text):
            return command(token)
        if text in DISPLAY_COMMANDS:  # as they are written inside \newenvironment
            return token.reading(_long_form(text))
        if text.startswith(_CLOSE_ENVIRONMENT):
            self.meanings.close(text.removeprefix(_CLOSE_ENVIRONMENT), token)
            return None
        self._follow_groups(token)
        if is_word(text) and not self.meanings.in_formula:
            self._foreign.guard(token)
        return token

    def _follow_groups(self, token: Token) -> None:
        text, meanings = token.text, self.meanings
        if text in ("{", r"\left"):
            is_text = _TEXT_IN_MATH.fullmatch(self._previous)
            is_math = self._previous == r"\ensuremath" or (meanings.in_math and not is_text)
            meanings.open(text, token, is_math=is_math)
            meanings.groups[-1].stored = meanings.stored or self._foreign.storing
            self._foreign.storing = ""
        elif text in _CLOSERS:
            meanings.close(_CLOSERS[text], token)
        elif text in ("&", "\\\\"):
            meanings.next_cell(token)

    def _environment_name(self, command: Token) -> tuple[str, Token]:
        stream = self.expander.stream
        name, doubt = self.expander.text(stream.argument())
        return name, spanning(command, stream).in_doubt(doubt)

    def _begin(self, command: Token) -> Token | None:
        name, command = self._environment_name(command)
        if name != "document":
            has_cells = self.meanings.in_math or bool(_TABLE.fullmatch(name))
            self.meanings.open(name, command, has_cells=has_cells)
        return self._call(command, f"\\{name}")

    def _end(self, command: Token) -> Token | None:
        name, command = self._environment_name(command)
        self.expander.stream.put_back([command.reading(_CLOSE_ENVIRONMENT + name)])
        return self._call(command, rf"\end{name}")

    def _call(self, command: Token, name: str) -> Token | None:
        meaning = self.meanings[name]
        is_comment = meaning == r"\comment" and meaning not in self.meanings.declared
        if isinstance(meaning, str) and not (self._is_carried_out(meaning) or is_comment):
            return command.reading(_long_form(meaning))
        self.expander.stream.put_back([command.reading(name)])
        return None

    def _end_group(self, token: Token) -> None:
        groups = self.meanings.groups
        if groups and groups[-1].kind != "{":
            self.meanings.close(groups[-1].kind, token)

    def _hide_environment(self, call: Token) -> Token | None:
        group = self.meanings.groups[-1] if self.meanings.groups else None
        if group is None or (group.opener.source, group.opener.start) != (call.source, call.start):
            return call
        end = [token.text for token in call.writing(rf"\end{{{group.kind}}}")]
        count = self.expander.stream.distance_to(*end, outside_braces=False)
        self.expander.discard(count, call.doubt)
        return None

    def _with_body(self, call: Token) -> None:
        """Reads its argument, in which \\BODY is the content of the environment that it starts."""
        stream = self.expander.stream
        code, count, depth = stream.argument(), 0, 0
        for count, token in enumerate(reversed(stream.waiting)):  # noqa: B007
            depth += (token.text == r"\begin") - (token.text == r"\end")
            if depth < 0 or token.text == END_OF_FILE:
                break
        stream.spend_on_search(count)
        if depth >= 0:
            raise PastLimit("this environment never ends")
        content = stream.take_many(count)
        tokens = [*call.writing(r"\def\BODY{"), *content, call.reading("}")]
        for token in code:
            tokens += content if token.text == r"\BODY" else [token]
        if call.doubt:  # Another meaning of the environment may show its content.
            tokens += content
        self.expander.put_back(doubted(tokens, call.doubt))


def _long_form(command: str) -> str:
    """\\begin{name} calls \\name, and \\end{name} calls \\endname."""
    if command.startswith(r"\end"):
        return rf"\end{{{command[4:]}}}"
    return rf"\begin{{{command[1:]}}}"
