"""Macros that a document uses but does not define: those of the files near it, and usual ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from verifiedml.derivations.documents.files import Files
from verifiedml.derivations.documents.interpreter import Interpreter
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.prose import Boundary, Prose
from verifiedml.derivations.documents.standard import is_basic
from verifiedml.derivations.documents.tokens import SPACE, Source, Token, tokenize
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.suffixes import LATEX

Item = Directive | Display | Prose | Boundary

_USUAL = r"""
\def\R{\mathbb{R}}
\def\RR{\mathbb{R}}
\def\reals{\mathbb{R}}
\def\E{\mathbb{E}}
\def\EE{\mathbb{E}}
\def\P{\mathbb{P}}
\def\PP{\mathbb{P}}
\def\Prob{\mathbb{P}}
\def\Var{\operatorname{Var}}
\def\Cov{\operatorname{Cov}}
\def\cov{\operatorname{Cov}}
\def\diag{\operatorname{diag}}
\def\eps{\epsilon}
\def\norm#1{\left\|#1\right\|}
\def\abs#1{\left|#1\right|}
"""
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)\*?"
    r" *\{?(\\[A-Za-z]+).*"
)
_NEW = re.compile(r"^\\(?:new|provide)command")
# As in `E: "\\mathbb{E}"` and `"norm": ["\\|#1\\|", 1]`.
_MATHJAX_MACRO = re.compile(
    r"""\b([A-Za-z]{1,30})["']? *: *\[? *r?(["'])([^"'\n]*[\\^_][^"'\n]*)\2(?: *, *(\d))?"""
)
_COMMENT = re.compile(r"(?<!\\)%.*")
_PREAMBLES = ("*.tex", "*.sty")
_SITE_SETTINGS = ("_config.yml", "_quarto.yml", "conf.py", "_layouts/*.html", "_includes/*.html")
_FOLDERS_UP = 3
_MOST_FILES = 60
_MOST_BYTES = 50_000


@dataclass(frozen=True)
class DisplayWithGuessedMacros(Display):
    """`macros` have been written out, though the document does not define them."""

    macros: tuple[str, ...] = ()


def with_guessed_macros(items: Iterable[Item], path: Path, root: Path | None) -> Iterator[Item]:
    """`path` is the document. No file outside `root` is read, if there is one."""
    macros = _OutsideMacros(path, root)
    formulas: list[list[Token]] = []
    expanded: list[list[Token]] = []
    for item in items:
        if isinstance(item, Display) and (names := macros.among(item.tokens)):
            tokens = macros.expanded(item.tokens)
            yield DisplayWithGuessedMacros(
                item.place, item.environment, tokens, item.problem, names
            )
        elif isinstance(item, Prose):
            # The parts of one run of prose share their formulas.
            if item.formulas is not formulas:
                formulas, expanded = item.formulas, list(map(macros.expanded, item.formulas))
            yield replace(item, formulas=expanded)
        else:
            yield item


class _OutsideMacros:
    def __init__(self, path: Path, root: Path | None) -> None:
        self._path = path
        texts = [_USUAL, *map(_beginning_of, _files_near(path, root)[::-1])]
        found = {name: code for text in texts for name, code in _definitions_in(text)}
        # \P is a pilcrow, which no formula wants.
        self._code = {name: found[name] for name in found if name == r"\P" or not is_basic(name)}

    def among(self, tokens: list[Token]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(token.text for token in tokens if token.text in self._code))

    def expanded(self, tokens: list[Token]) -> list[Token]:
        if self.among(tokens):
            with suppress(Unreadable):
                expanded = self._tex.expander.expanded(tokens)
                return [token for token in expanded if token.text != SPACE] or tokens
        return tokens

    @cached_property
    def _tex(self) -> Interpreter:
        tex = Interpreter(Files(self._path), all_global=True)
        for code in self._code.values():
            with tex.expander.reading(
                list(tokenize(Source("", _NEW.sub(r"\\renewcommand", code))))
            ):
                tex.next()
        return tex


def _files_near(path: Path, root: Path | None) -> list[Path]:
    """Nearest first, up to the top of its repository. A whole LaTeX document has none."""
    is_latex = path.suffix.lower() in LATEX
    if is_latex and re.search(r"\\document(class|style)", _beginning_of(path)):
        return []
    found: list[Path] = []
    for level, folder in enumerate(islice(path.resolve().parents, _FOLDERS_UP + 1)):
        patterns = (_PREAMBLES if level == 0 else ()) + (() if is_latex else _SITE_SETTINGS)
        found += [file for pattern in patterns for file in sorted(folder.glob(pattern))]
        if folder == root or (folder / ".git").exists():
            break
    return [file for file in found if file != path.resolve() and file.is_file()][:_MOST_FILES]


def _beginning_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return file.read(_MOST_BYTES).decode("utf-8", "replace")
    return ""


def _definitions_in(text: str) -> Iterator[tuple[str, str]]:
    """Each name with the code that defines it, if that fits on one line."""
    preamble = _COMMENT.sub("", text.partition(r"\begin{document}")[0])
    for found in _DEFINITION.finditer(preamble):
        if code := _first_definition(found[0], found.end(1) - found.start()):
            yield found[1], code
    settings = re.split(r"""\b[Mm]acros["']? *:""", text, maxsplit=1)[1:]
    for name, _, body, count in _MATHJAX_MACRO.findall("".join(settings)):
        parameters = "".join(f"#{n + 1}" for n in range(int(count or 0)))
        code = rf"\def\{name}{parameters}{{{body}}}".replace("\\\\", "\\")
        if _first_definition(code, len(name)) == code:
            yield rf"\{name}", code


def _first_definition(line: str, end_of_name: int) -> str:
    """Up to the end of its body, so that nothing else on the line is carried out."""
    depth, groups = 0, 2 if line.startswith(r"\DeclarePaired") else 1
    for brace in re.finditer(r"\\.|[{}]", line):
        depth += (brace[0] == "{") - (brace[0] == "}")
        groups -= brace[0] == "}" and depth == 0 and bool(line[end_of_name : brace.start()].strip())
        if not groups:
            return line[: brace.end()]
    return ""
