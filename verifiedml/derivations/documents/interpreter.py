"""Obeying a document's definitions, groups and inclusions, to leave the tokens that it shows."""

from __future__ import annotations

import re
from collections.abc import Callable

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.assignments import Assignments
from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.inclusion import Inclusion
from verifiedml.derivations.documents.items import DISPLAY_COMMANDS
from verifiedml.derivations.documents.macros import Macro, unknown_outcome
from verifiedml.derivations.documents.meanings import Meanings
from verifiedml.derivations.documents.tokens import Token, is_word
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.vocabulary import commands

_CLOSE_ENVIRONMENT = "%close "
_CLOSERS = {"}": "{", r"\right": r"\left"}
_TEXT_IN_MATH = re.compile(r"\\([hmf]box|text(?!color|style).*|(short)?intertext|tag)")
_TABLE = re.compile(r".*tab(ular|le|u|bing).*")
_STORING = commands("setbox write")
_SHOWING_A_BOX = commands("usebox box copy unvbox unhbox unvcopy unhcopy")
_NOT_A_GROUP = _SHOWING_A_BOX | commands("lastbox vsplit par")
_UNSEEN = commands("phantom hphantom vphantom index")
_HOOK = re.compile(r"\\(At[A-Z]|AddTo|After|Before|every).*")
_BRANCHING = re.compile(r"\\@?([iI]f..+|.*TF)")


class Interpreter:
    def __init__(self, files: Files, *, all_global: bool) -> None:
        self.meanings = Meanings(all_global=all_global)
        self.expander = Expander(self.meanings)
        self.inclusion = Inclusion(self.expander, files)
        self._assignments = Assignments(self.expander, files, self._is_carried_out)
        self._previous = ""
        # The doubt about the next group, which goes into a box or a file.
        self._storing = ""
        # Each gives the token that the page shows in its place, if any.
        self._commands: dict[str, Callable[[Token], Token | None]] = {
            **self.inclusion.commands,
            **self._assignments.commands,
            r"\begin": self._begin,
            r"\end": self._end,
            r"\begingroup": lambda token: self.meanings.open(token.text, token),
            r"\endgroup": self._end_group,
            r"\comment": self._hide_environment,
            r"\@comment": self._hide_environment,
        }

    def next(self) -> Token | None:
        """An environment's \\begin or \\end is one token, and what cannot be read is a fault.

        In prose, only a fault that may hide a display is given.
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
                if self.meanings.in_formula or isinstance(error, PastLimit):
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
            self._guard_arguments(token)
        return token

    def _follow_groups(self, token: Token) -> None:
        text, meanings = token.text, self.meanings
        if text in ("{", r"\left"):
            is_text = _TEXT_IN_MATH.fullmatch(self._previous)
            is_math = self._previous == r"\ensuremath" or (meanings.in_math and not is_text)
            meanings.open(text, token, is_math=is_math)
            meanings.groups[-1].stored = meanings.stored or self._storing
            self._storing = ""
        elif text in _CLOSERS:
            meanings.close(_CLOSERS[text], token)
        elif text in ("&", "\\\\"):
            meanings.next_cell(token)

    def _guard_arguments(self, command: Token) -> None:
        """Doubts what a command that is not carried out may do with its arguments."""
        name = command.text
        if name in _UNSEEN:
            self.expander.stream.argument()
        elif _BRANCHING.fullmatch(name):
            self.expander.doubt_arguments(unknown_outcome(command))
        elif name in _STORING and not self._ends_by_showing_a_box():
            self._storing = f"it is stored by {name} at {command.location}, and may not be shown"
        elif name in _NOT_A_GROUP:
            self._storing = ""
        elif self._assignments.may_define(command) or _HOOK.fullmatch(name):
            self.expander.doubt_arguments(f"it is code for {name} at {command.location}")
        elif not standard.is_standard(name) and self.expander.stream.peek() in ("{", "["):
            doubt = f"it is in an argument of {name} at {command.location}, which is not known"
            self.expander.doubt_arguments(doubt, but_not_text=True)

    def _ends_by_showing_a_box(self) -> bool:
        """Whether an environment is open that collects its content, to put a frame around it."""
        ends = (self.meanings[rf"\end{group.kind}"] for group in self.meanings.groups[-3:])
        code = (token.text for end in ends if isinstance(end, Macro) for token in end.body)
        return not _SHOWING_A_BOX.isdisjoint(code)

    def _environment_name(self, command: Token) -> tuple[str, Token]:
        stream = self.expander.stream
        name, doubt = self.expander.text(stream.argument())
        last = stream.last or command
        end = max(command.end, last.end) if last.source is command.source else command.end
        return name, command._replace(end=end).in_doubt(doubt)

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
        if isinstance(meaning, str) and not (
            self._is_carried_out(meaning) or meaning == r"\comment"
        ):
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
        stream = self.expander.stream
        end = [token.text for token in call.writing(rf"\end{{{group.kind}}}")]
        try:
            self.expander.discard(stream.distance_to(*end, outside_braces=False), call.doubt)
        except Unreadable as error:
            raise PastLimit(str(error)) from None
        return None


def _long_form(command: str) -> str:
    """\\begin{name} calls \\name, and \\end{name} calls \\endname."""
    if command.startswith(r"\end"):
        return rf"\end{{{command[4:]}}}"
    return rf"\begin{{{command[1:]}}}"
