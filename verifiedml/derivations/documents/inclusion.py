"""Which files LaTeX reads, where it finds them, and where it stops."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.files import Files, OpenFile, first_file
from verifiedml.derivations.documents.macros import Macro
from verifiedml.derivations.documents.packages import Packages
from verifiedml.derivations.documents.tokens import (
    END_OF_FILE,
    SPACE,
    Source,
    Stream,
    Token,
    doubted,
    tokenize,
)
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.vocabulary import commands
from verifiedml.errors import InvalidInput

_IMPORTS = commands("import inputfrom includefrom subimport subinputfrom subincludefrom")
_SUBFILES = commands("subfile subfileinclude includestandalone")
# Files of a TeX installation, which are not beside the document.
_INSTALLED_SUFFIXES = (".sty", ".cls", ".clo", ".cfg", ".def", ".fd", ".ldf", ".bbl")
_INSTALLED_NAMES = ("glyphtounicode", "xy", "xypic", "epsf", "amssym", "insbox", "binhex")


class FileInclusion:
    def __init__(self, expander: Expander, files: Files) -> None:
        self._expander = expander
        self._files = files
        self._packages = Packages(expander, files)
        self._include_only: list[str] | None = None
        self._include_doubt = ""
        self._hooks: dict[str, list[Token]] = {r"\AtBeginDocument": [], r"\AtEndDocument": []}
        self._has_class = self._in_body = False
        job = Source("", files.current.path.stem)
        expander.meanings.assign(r"\jobname", Macro(list(tokenize(job))))
        self.commands: dict[str, Callable[[Token], None]] = {
            END_OF_FILE: lambda _: files.leave(),
            r"\input": self._input,
            r"\include": self._include,
            r"\includeonly": self._set_include_only,
            **dict.fromkeys(_IMPORTS, self._import),
            **dict.fromkeys(_SUBFILES, self._subfile),
            r"\IfFileExists": self._if_file_exists,
            r"\endinput": self._end_input,
            r"\documentclass": self._document_class,
            r"\document": self._begin_document,
            r"\enddocument": self._end_document,
            r"\@stop": lambda call: self._expander.discard(len(self._stream.waiting), call.doubt),
            **dict.fromkeys(self._hooks, self._add_to_hook),
            **self._packages.commands,
        }

    @property
    def in_preamble(self) -> bool:
        return self._files.current.is_package or (self._has_class and not self._in_body)

    @property
    def _stream(self) -> Stream:
        return self._expander.stream

    def _input(self, call: Token) -> None:
        self._stream.skip_spaces()
        name = self._stream.argument() if self._stream.peek() == "{" else self._bare_file_name()
        self._read(call, name, self._files.current.folders)

    def _bare_file_name(self) -> list[Token]:
        name = []
        while (token := self._expander.next()) and len(token.text) == 1 and token.text not in " }":
            name.append(token)
        self._stream.put_back([token] if token and token.text != SPACE else [])
        return name

    def _include(self, call: Token) -> None:
        name, only = self._stream.argument(), self._include_only
        is_wanted = only is None or self._expander.text(name)[0].removesuffix(".tex") in only
        if is_wanted or self._include_doubt:
            self._read(call.in_doubt(self._include_doubt), name, self._files.current.folders)

    def _set_include_only(self, call: Token) -> None:
        names, doubt = self._expander.listed(self._stream.argument())
        self._include_only = [name.removesuffix(".tex") for name in names]
        self._include_doubt = call.doubt or doubt

    def _import(self, call: Token) -> None:
        self._stream.accept("*")
        folder, doubt = self._expander.text(self._stream.argument())
        folders = self._files.current.folders
        base = folders[0] if folders and call.text.startswith(r"\sub") else self._files.folder
        self._read(call.in_doubt(doubt), self._stream.argument(), (base / folder, *folders))

    def _subfile(self, call: Token) -> None:
        self._stream.optional_argument()
        name, doubt = self._expander.text(self._stream.argument())
        folders = self._files.current.folders
        path = (*folders, self._files.folder)[0] / name
        self._in_body = True
        self._expander.meanings.open(r"\begingroup", call)
        self._stream.put_back([call.reading(r"\endgroup")])
        letters = [call.reading(letter) for letter in path.name]
        self._read(call.in_doubt(doubt), letters, (path.parent, *folders))

    def _read(self, call: Token, argument: list[Token], folders: tuple[Path, ...]) -> None:
        name, doubt = self._expander.text(argument)
        call, is_package = call.in_doubt(doubt), self._files.current.is_package
        if path := self._find(name, folders):
            file = OpenFile(path, folders, is_package)
            self._stream.put_back(self._files.enter_latex(file, call))
        elif not (is_package or _is_installed(name)):
            folder = self._files.name_of((*folders, self._files.folder)[0])
            missing = f"{call.text}{{{name}}}: there is no such file in {folder}"
            if call.doubt or "\\" in name:
                raise PastLimit(f"{missing}; {call.doubt or 'its name is not known'}")
            raise InvalidInput(f"{call.location}: {missing}")

    def _find(self, name: str, folders: tuple[Path, ...]) -> Path | None:
        setting = self._expander.meanings[r"\input@path"]
        listed = self._expander.text(setting.body)[0] if isinstance(setting, Macro) else ""
        last = [self._files.folder / folder for folder in listed.strip("{}").split("}{")]
        places = (*folders, self._files.folder, *last)
        name = name.replace('"', "")
        return first_file(place / (name + suffix) for place in places for suffix in (".tex", ""))

    def _if_file_exists(self, call: Token) -> None:
        name, doubt = self._expander.text(self._stream.argument())
        exists = self._find(name, self._files.current.folders) is not None
        is_unknown = doubt or "\\" in name or (not exists and _is_installed(name))
        self._expander.choose(call, None if is_unknown else exists, doubt)

    def _rest_of_file(self) -> int:
        waiting = self._stream.waiting
        ends = (at for at, token in enumerate(reversed(waiting)) if token.text == END_OF_FILE)
        return next(ends, len(waiting))

    def _end_input(self, call: Token) -> None:
        """TeX still reads the rest of the line."""
        rest, line = self._stream.take_many(self._rest_of_file()), call.source.line(call.end)
        later = (at for at, t in enumerate(rest) if t.source is call.source and t.line > line)
        cut = next(later, len(rest))
        in_doubt = doubted(rest[cut:], call.doubt) if call.doubt else []
        self._expander.put_back([*rest[:cut], *in_doubt])

    def _document_class(self, call: Token) -> None:
        if self._in_body:
            # A part that also compiles alone. Its own preamble is then left out.
            with suppress(Unreadable):
                opening = [token.text for token in call.writing(r"\begin{document}")]
                count = self._stream.distance_to(*opening, outside_braces=False)
                self._expander.discard(count, call.doubt)
            return
        options, doubt = self._expander.listed(self._stream.optional_argument() or [])
        name = self._expander.text(self._stream.argument())[0]
        self._has_class = True
        if name == "subfiles" and options and (path := self._find(options[0], ())):
            main = OpenFile(path, (path.parent,), only_preamble=True)
            self._stream.put_back(self._files.enter_latex(main, call))
        else:
            self._packages.load_class(call, name, dict.fromkeys(options, call.doubt or doubt))

    def _begin_document(self, call: Token) -> None:
        if self._files.current.only_preamble:
            self._expander.discard(self._rest_of_file(), call.doubt)
        elif self._in_body:
            self._files.current.is_own_document = True
            doubt = f"it is not known whether the part at {call.location} is a group"
            self._expander.meanings.open("document", call.in_doubt(doubt))
        else:
            self._in_body = True
            self._expander.put_back(self._hooks[r"\AtBeginDocument"])

    def _end_document(self, call: Token) -> None:
        if self._files.current.is_own_document:
            self._expander.discard(self._rest_of_file(), call.doubt)
            self._expander.meanings.close("document", call)
        else:
            hook = [] if call.doubt else self._hooks[r"\AtEndDocument"]
            self._expander.put_back([*hook, call.reading(r"\@stop")])

    def _add_to_hook(self, call: Token) -> None:
        code = self._stream.argument()
        if call.text == r"\AtBeginDocument" and (self._in_body or not self._has_class):
            self._stream.put_back(code)
        else:
            self._hooks[call.text] += code


def _is_installed(name: str) -> bool:
    return name.endswith(_INSTALLED_SUFFIXES) or name.removesuffix(".tex") in _INSTALLED_NAMES
