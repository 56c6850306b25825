"""What LaTeX and its common packages define, before a document defines anything."""

import re
from functools import cache
from importlib.resources import files

from verifiedml.derivations.documents.definitions import read_def
from verifiedml.derivations.documents.macros import Macro
from verifiedml.derivations.documents.tokens import Source, Stream, tokenize

# Internal names, and those that tell one TeX engine from another.
_UNLISTED = re.compile(r".*@.*|\\(pdf|pgf|lua|directlua|xetex|U[a-z]).*", re.IGNORECASE)


@cache
def built_in_macros() -> dict[str, Macro]:
    """The commands that latex_macros.tex states in terms of simpler ones."""
    stream = Stream(list(tokenize(Source("", _data("latex_macros.tex")))))
    macros = {}
    while stream:
        if (token := stream.take()).text == r"\def":
            name = stream.take().text
            macros[name] = read_def(token, stream)
    return macros


def is_listed(file: str) -> bool:
    """Whether the names are known that a package or class, such as amsmath.sty, defines."""
    return file in _names_by_file()


def is_standard(name: str) -> bool:
    """Whether LaTeX or any listed package has a command of that name."""
    return name in _conditional_by_name()


def is_basic(name: str) -> bool:
    """Whether LaTeX or its classes have a command of that name."""
    return any(name in _names_by_file()[file] for file in ("latex", "report.cls", "amsbook.cls"))


def is_conditional(name: str) -> bool | None:
    """Whether \\fi ends it. None if it is not a standard command."""
    return _conditional_by_name().get(name)


def is_defined(name: str, loaded: set[str], may_load_more: bool) -> bool | None:
    """Whether LaTeX defines it, with these packages and class. None if that cannot be known.

    A package that is not listed may load any that is, but is taken to add no names of its own.
    """
    if "undefined" in name.lower():
        return False
    if _UNLISTED.fullmatch(name):
        return None
    table = _names_by_file()
    if any(name in table.get(file, ()) for file in ("latex", *loaded)):
        return True
    is_all_known = all(map(is_listed, loaded)) and any(file.endswith(".cls") for file in loaded)
    return None if is_standard(name) and (may_load_more or not is_all_known) else False


def _data(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@cache
def _table() -> list[list[str]]:
    """As tools/latex_names.py writes it: a file, then its names, with ? after a conditional."""
    return [line.split() for line in _data("latex_names.txt").splitlines()]


@cache
def _names_by_file() -> dict[str, set[str]]:
    return {file: {"\\" + name.rstrip("?") for name in names} for file, *names in _table()}


@cache
def _conditional_by_name() -> dict[str, bool]:
    return {"\\" + name.rstrip("?"): name[-1] == "?" for _, *names in _table() for name in names}
