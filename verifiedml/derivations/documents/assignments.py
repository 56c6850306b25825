"""Carrying out the commands that give a command its meaning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.definitions import (
    COMMAND_DEFINERS,
    ENVIRONMENT_DEFINERS,
    UnreadDefinition,
    read_def,
)
from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.items import DISPLAY_COMMANDS, opens_a_display
from verifiedml.derivations.documents.macros import BUILT_IN, Doubtful, Macro, Meaning
from verifiedml.derivations.documents.tokens import (
    END_OF_BRANCH,
    SPACE,
    Token,
    doubt_in,
    doubted,
    spelled,
)
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.vocabulary import commands

_PREFIXES = commands("global long outer protected")
_GLOBAL = commands("gdef xdef")
_EXPANDING = commands("edef xdef protected@edef")
_COPIERS = commands("NewCommandCopy RenewCommandCopy DeclareCommandCopy LetLtxMacro")
_APPENDERS = commands("g@addto@macro gappto appto gpreto preto")
# Packages and classes write these anew for the sake of layout, in ways that cannot be followed.
_LAYOUT = DISPLAY_COMMANDS | commands(
    r"[ ] \ par label tag nonumber notag ref eqref split endsplit array endarray cases endcases"
)


class Assignments:
    """`is_carried_out` tells the commands that the reader has its own way to obey."""

    def __init__(self, expander: Expander, files: Files, is_carried_out: Callable[[str], bool]):
        self._expander = expander
        self._meanings = expander.meanings
        self._files = files
        self._is_carried_out = is_carried_out
        self._prefixes: frozenset[str] = frozenset()
        self.commands: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(_PREFIXES, self._prefix),
            **dict.fromkeys(COMMAND_DEFINERS, self._define_command),
            **dict.fromkeys(ENVIRONMENT_DEFINERS, self._define_environment),
            **dict.fromkeys(_COPIERS, self._copy),
            **dict.fromkeys(_APPENDERS, self._append),
            r"\let": self._let,
            r"\newif": self._new_switch,
            r"\ExplSyntaxOn": self._pass_over_expl3,
        }

    def doubt_meaning(self, name: str, cause: Token) -> None:
        if name not in _LAYOUT and not self._is_carried_out(name):
            doubt = f"{name} may be changed by {cause.text} at {cause.location}, which is not read"
            self._meanings.assign(name, Doubtful((), doubt), doubt)

    def _assign(self, definer: Token, name: Token, meaning: Meaning) -> None:
        file = self._files.current
        if len(name.text) < 2 or (file.is_package and name.text in _LAYOUT):
            return
        if file.is_package and not _is_plain(meaning):
            if self._is_carried_out(name.text):
                return
            if isinstance(meaning, Macro):
                if file.path.suffix != ".sty" and standard.is_basic(name.text):
                    return  # A class gives \vec, say, another look and the same meaning.
                meaning = replace(meaning, is_layout=True)
        if "\\" in name.text[2:] and isinstance(meaning, Macro) and opens_a_display(meaning.body):
            raise PastLimit("a display is stored under a name that is not known")
        is_global = r"\global" in self._prefixes or definer.text in _GLOBAL
        self._meanings.assign(name.text, meaning, definer.doubt or name.doubt, is_global=is_global)

    def _prefix(self, prefix: Token) -> None:
        prefixes, doubt = {prefix.text}, ""
        while token := self._expander.next():
            meaning = self._meanings[token.text]
            if meaning not in (*_PREFIXES, SPACE, r"\relax", END_OF_BRANCH):
                break
            prefixes.add(str(meaning))
            doubt = doubt or token.doubt
        if token and isinstance(meaning, str) and meaning in self.commands:
            self._prefixes = frozenset(prefixes & _PREFIXES)
            try:
                self.commands[meaning](token.reading(meaning).in_doubt(doubt))
            finally:
                self._prefixes = frozenset()
        elif token:
            self._expander.stream.put_back([token])

    def _name(self) -> Token:
        """The command that is being defined, with or without braces."""
        stream = self._expander.stream
        stream.skip_spaces()
        tokens = stream.argument() if stream.peek() == "{" else [stream.operand()]
        names = [token for token in tokens if token.text != SPACE]
        if self._meanings.all_global and spelled(names).isalpha():  # as MathJax allows
            return names[0].reading(f"\\{spelled(names)}")
        if len(names) != 1:
            raise Unreadable("a definition names no command")
        return names[0]

    def _define_command(self, definer: Token) -> None:
        stream, read = self._expander.stream, COMMAND_DEFINERS[definer.text]
        is_starred = read is not read_def and stream.accept("*")
        name = self._name()
        meaning: Meaning
        try:
            macro = read(definer, stream)
            body = self._expander.expanded(macro.body) if definer.text in _EXPANDING else macro.body
            prefixes = macro.prefixes - {r"\long"} if is_starred else macro.prefixes
            meaning = replace(macro, body=body, prefixes=prefixes | (self._prefixes - {r"\global"}))
            if doubt := doubt_in(token for token in body if token.text == END_OF_BRANCH):
                meaning = Doubtful((), doubt)
        except Unreadable as error:
            meaning = _unread(name, error)
        self._define(definer, {name: meaning})

    def _define_environment(self, definer: Token) -> None:
        stream = self._expander.stream
        stream.accept("*")
        text, doubt = self._expander.text(stream.argument())
        names = [definer.reading(f"\\{end}{text}").in_doubt(doubt) for end in ("", "end")]
        meanings: tuple[Meaning, Meaning]
        try:
            meanings = ENVIRONMENT_DEFINERS[definer.text](definer, stream)
        except Unreadable as error:
            meanings = _unread(names[0], error), _unread(names[1], error)
        self._define(definer, dict(zip(names, meanings, strict=True)))

    def _define(self, definer: Token, meanings: dict[Token, Meaning]) -> None:
        name = next(iter(meanings)).text
        old, verb = self._meanings[name], definer.text.lower()
        if verb.startswith(r"\provide") and old != r"\relax":
            if isinstance(old, Doubtful):
                definer = definer.in_doubt(old.doubt)
            elif self._meanings.is_defined(name):
                return
        if verb.startswith(r"\new") and isinstance(old, Macro) and not self._meanings.all_global:
            # LaTeX stops with an error, and if told to go on keeps the first definition.
            definer = definer.in_doubt(f"{name} is defined a second time at {definer.location}")
        for token, meaning in meanings.items():
            self._assign(definer, token, meaning)

    def _let(self, definer: Token) -> None:
        stream = self._expander.stream
        name = stream.operand()
        stream.accept("=")
        stream.accept(SPACE)
        self._give_meaning(definer, name, stream.operand())

    def _copy(self, definer: Token) -> None:
        self._give_meaning(definer, self._name(), self._name())

    def _give_meaning(self, definer: Token, name: Token, original: Token) -> None:
        self._assign(definer.in_doubt(original.doubt), name, self._meanings[original.text])

    def _append(self, definer: Token) -> None:
        name, code = self._name(), self._expander.stream.argument()
        old = self._meanings[name.text]
        if isinstance(old, Macro) and not old.parameters:
            body = [*code, *old.body] if "pre" in definer.text else [*old.body, *code]
            scope = r"\gdef" if definer.text.startswith(r"\g") else r"\def"
            self._assign(definer.reading(scope), name, Macro(body))
        else:
            self.doubt_meaning(name.text, definer)
            self._expander.stream.put_back([definer.reading("{"), *code, definer.reading("}")])
            self._expander.doubt_arguments(f"it is added to {name.text} at {definer.location}")

    def _new_switch(self, definer: Token) -> None:
        switch = self._name()
        self._assign(definer, switch, r"\iffalse")
        for value in ("true", "false"):
            texts = (BUILT_IN + r"\let", switch.text, rf"{BUILT_IN}\if{value}")
            setter = Macro([definer.reading(text) for text in texts])
            self._assign(definer, switch.reading(f"\\{switch.text[3:]}{value}"), setter)

    def _pass_over_expl3(self, call: Token) -> None:
        """That language is not followed, so it is in doubt, with the commands that it names."""
        stream = self._expander.stream
        code = stream.take_many(stream.distance_to(r"\ExplSyntaxOff", outside_braces=False))
        for name in {token.text for token in code if token.text[1:].isalpha()}:
            if not standard.is_standard(name) or self._meanings[name] != name:
                self.doubt_meaning(name, call)
        if opens_a_display(code):
            self._expander.put_back(doubted(code, f"it is code of expl3, at {call.location}"))


def _is_plain(meaning: Meaning) -> bool:
    """Whether it is a macro that does without LaTeX's internal commands."""
    return isinstance(meaning, Macro) and not any(
        "@" in token.text[1:] or token.text == r"\mathchoice" for token in meaning.body
    )


def _unread(name: Token, error: Unreadable) -> Doubtful:
    known = (Macro(error.body),) if isinstance(error, UnreadDefinition) else ()
    return Doubtful(known, f"the definition of {name.text} at {name.location} is not read: {error}")
