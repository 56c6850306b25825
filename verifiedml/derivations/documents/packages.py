"""Loading packages and classes, with their options. Only those beside the document are read."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.files import Files, OpenFile, first_file
from verifiedml.derivations.documents.tokens import Token, doubted

# Each option, with any doubt about whether it is given.
Options = dict[str, str]


class Packages:
    def __init__(self, expander: Expander, files: Files) -> None:
        self._expander = expander
        self._files = files
        self._loaded: set[str] = set()
        self._passed: dict[str, Options] = {}
        self._class_options: Options = {}
        self.commands: dict[str, Callable[[Token], None]] = {
            r"\usepackage": partial(self._use, suffix=".sty"),
            r"\RequirePackage": partial(self._use, suffix=".sty"),
            r"\LoadClass": partial(self._use, suffix=".cls"),
            r"\PassOptionsToPackage": partial(self._pass_options, suffix=".sty"),
            r"\PassOptionsToClass": partial(self._pass_options, suffix=".cls"),
            r"\RequirePackageWithOptions": partial(self._use_with_options, suffix=".sty"),
            r"\LoadClassWithOptions": partial(self._use_with_options, suffix=".cls"),
            r"\@ifpackageloaded": partial(self._if_loaded, suffix=".sty"),
            r"\@ifclassloaded": partial(self._if_loaded, suffix=".cls"),
            r"\DeclareOption": self._declare_option,
            r"\ExecuteOptions": self._execute_options,
            r"\ProcessOptions": self._process_options,
        }

    def load_class(self, call: Token, name: str, options: Options) -> None:
        self._class_options = options
        self._load(call, f"{name}.cls", options)

    def _options(self, call: Token, tokens: list[Token]) -> Options:
        names, doubt = self._expander.listed(tokens)
        return dict.fromkeys(names, call.doubt or doubt)

    def _use(self, call: Token, suffix: str) -> None:
        stream = self._expander.stream
        options = stream.optional_argument() or []
        names, doubt = self._expander.listed(stream.argument())
        call = call.in_doubt(doubt)
        if names[1:]:
            others = call.writing(f"]{{{','.join(names[1:])}}}")
            self._expander.put_back([call, call.reading("["), *options, *others])
        if names:
            self._load(call, names[0] + suffix, self._options(call, options))

    def _use_with_options(self, call: Token, suffix: str) -> None:
        name, doubt = self._expander.text(self._expander.stream.argument())
        self._load(call.in_doubt(doubt), name + suffix, self._files.current.options)

    def _load(self, call: Token, name: str, options: Options) -> None:
        if name in self._loaded:
            return
        if not call.doubt:
            self._loaded.add(name)
        folders = self._files.current.folders
        path = first_file(place / name for place in (*folders, self._files.folder))
        # A copy of a common package is no different from the original, which is not read.
        if path and not (standard.is_listed(name) and b"\\ProvidesPackage" in path.read_bytes()):
            options = self._passed.get(name, {}) | options
            file = OpenFile(path, folders, is_package=True, options=options)
            self._expander.stream.put_back(self._files.enter_latex(file, call))
            return
        meanings = self._expander.meanings
        for command in meanings.cleared():
            if not standard.is_listed(name) or standard.is_defined(
                command, {name}, may_load_more=False
            ):
                meanings.declare(command)
        if call.doubt:
            meanings.may_load_more = True
        else:
            meanings.loaded.add(name)

    def _if_loaded(self, call: Token, suffix: str) -> None:
        """One that the document does not load may come with another."""
        name, doubt = self._expander.text(self._expander.stream.argument())
        is_loaded = not doubt and name + suffix in self._loaded
        self._expander.choose(call, True if is_loaded else None, doubt)

    def _pass_options(self, call: Token, suffix: str) -> None:
        options = self._options(call, self._expander.stream.argument())
        for name in self._expander.listed(self._expander.stream.argument())[0]:
            self._passed.setdefault(name + suffix, {}).update(options)

    def _declare_option(self, _: Token) -> None:
        stream = self._expander.stream
        name = "*" if stream.accept("*") else stream.word()
        self._files.current.option_code[name] = stream.argument()

    def _execute_options(self, call: Token) -> None:
        self._run(call, self._options(call, self._expander.stream.argument()))

    def _process_options(self, call: Token) -> None:
        """In the order of their declarations, or with a star as they are given."""
        declared = self._files.current.option_code
        given = {name: doubt for name, doubt in self._class_options.items() if name in declared}
        given |= self._files.current.options
        if not self._expander.stream.accept("*"):
            given = {name: given[name] for name in declared if name in given} | given
        self._run(call, given)

    def _run(self, call: Token, options: Options) -> None:
        declared, tokens = self._files.current.option_code, []
        for name, doubt in options.items():
            naming = [*call.writing(r"\def\CurrentOption{"), *map(call.reading, f"{name}}}")]
            code = declared.get(name, declared.get("*", []))
            tokens += doubted([*naming, *code], call.doubt or doubt)
        self._expander.put_back(tokens)
