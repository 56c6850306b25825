"""Reading Markdown in its dialects: which one a file is, and what each kind of fence holds."""

import re
from collections.abc import Iterator

from verifiedml.derivations.documents import pieces
from verifiedml.derivations.documents.markdown_text import (
    SHOWS_A_DISPLAY,
    Dialect,
    Nested,
    Text,
    too_deep,
)
from verifiedml.derivations.documents.pieces import Content, Include, Words
from verifiedml.derivations.documents.restructured import restructured_parts
from verifiedml.derivations.documents.stray import has_relation
from verifiedml.derivations.documents.tokens import DIRECTIVE, Source, tokenize
from verifiedml.derivations.refusals import MAX_NESTING

_BY_SUFFIX: dict[str, Dialect] = {".qmd": "pandoc", ".rmd": "pandoc", ".ipynb": "plain"}
_JEKYLL_PAGE = re.compile(r"---\n(?:.+\n){0,50}?layout:")
_MYST_DIRECTIVE = re.compile(r"^ *(```+|:::+)\{[a-z]|\{(eq|ref|cite|doc)\}`", re.MULTILINE)
_KRAMDOWN = "vml: prose formulas within a line of text, since $$ is inline there, as in kramdown"
_INFO = re.compile(r"\s*(?P<brace>\{?)\s*(?P<name>[^\s,{}]*)[^{}]*\}?(?P<argument>.*)")
_CHILD = re.compile(r"(?:\bchild\s*=|^#\|\s*child:)\s*(\w[\w.]*\([^)]*|\S+)", re.MULTILINE)
_NOT_EVALUATED = re.compile(r"\beval\s*[=:]\s*(F|false)")
_NOT_ALWAYS_SHOWN = re.compile(r"content-hidden|content-visible|\{only\}|\{ifconfig\}")
# The engines of knitr whose content is Markdown. Any other runs code.
_PROSE_ENGINES = re.compile(
    r"theorem|lemma|corollary|proposition|conjecture|definition|example|exercise|hypothesis|proof"
    r"|remark|solution|block2?|asis"
)
# The directives of MyST whose content is code. Any other is a theorem, a note or the like.
_CODE_DIRECTIVES = re.compile(
    rf"{pieces.CODE_DIRECTIVES.pattern}|toctree|bibliography|r|python|julia|bash|sh|sql|ojs"
)


def markdown_parts(source: Source, suffix: str) -> Iterator[Content]:
    dialect = _BY_SUFFIX.get(suffix) or _dialect_of(source.text)
    if dialect == "kramdown":
        yield pieces.directives(source.part(_KRAMDOWN, 0))
    yield from _parts(source, dialect, 0)


def _dialect_of(text: str) -> Dialect:
    """Kramdown writes its symbols as $$x$$, and the others as $x$."""
    single = double = 0
    for line in text.split("\n"):
        parts = line.split("$$")
        outside = "".join(parts[::2])
        formulas = parts[1:-1:2] if any(map(str.isalpha, outside)) else []
        double += sum(not has_relation(tokenize(Source("", formula))) for formula in formulas)
        single += outside.count("$") // 2
    if _JEKYLL_PAGE.match(text) or double > single:
        return "kramdown"
    return "myst" if _MYST_DIRECTIVE.search(text) else "plain"


def _parts(source: Source, dialect: Dialect, depth: int) -> Iterator[Content]:
    if depth > MAX_NESTING:
        raise too_deep(source)
    for part in Text(source, dialect).parts():
        if not isinstance(part, Nested):
            yield part
        elif part.block.type == "code_block":
            yield from _parts(part.source.part(part.block.content, 0), dialect, depth + 1)
        elif _holds_markdown(part, dialect):
            yield from _container(part, dialect, depth + 1)
        else:
            yield from _fence(part)


def _info(fence: Nested) -> tuple[bool, str, str]:
    """Whether its name is in braces, the name, and what follows."""
    info = _INFO.match(fence.block.info)
    assert info
    return (
        bool(info["brace"]),
        "math" if info["name"].lower() in ("math", ".math") else info["name"],
        info["argument"].strip(),
    )


def _holds_markdown(fence: Nested, dialect: Dialect) -> bool:
    is_braced, name, argument = _info(fence)
    if name == "=html" or (name, argument) == ("raw", "html"):
        return True
    if name in ("math", "include", "eval-rst") or (is_braced and _CODE_DIRECTIVES.fullmatch(name)):
        return False
    if fence.block.type == "colon_fence":
        return True
    if dialect == "pandoc":
        return is_braced and bool(_PROSE_ENGINES.fullmatch(name))
    return is_braced and name[:1].isalpha()


def _container(fence: Nested, dialect: Dialect, depth: int) -> Iterator[Content]:
    """Its title and content. Where it may be hidden, the directives in it are in doubt."""
    doubt = (
        "it is in a block that may be hidden" if _NOT_ALWAYS_SHOWN.search(fence.block.info) else ""
    )
    _, name, title = _info(fence)
    yield _environment_mark("begin", name)
    for part in _parts(fence.source.part(f"{title}\n{fence.block.content}", 0), dialect, depth):
        if isinstance(part, list):
            yield [token.in_doubt(doubt) if token.text == DIRECTIVE else token for token in part]
        else:
            yield part
    yield _environment_mark("end", name)


def _environment_mark(command: str, name: str) -> Words:
    """In the prose, a container is bounded as an environment of LaTeX is."""
    text = f"\n\n\\{command}{{{name.lstrip('.')}}}\n\n"
    return Words(Source("", text), 0, len(text))


def _fence(fence: Nested) -> Iterator[Content]:
    block, source = fence
    is_braced, name, argument = _info(fence)
    body = source.part(block.content, source.text.find("\n") + 1)
    directive = source.part(f"{argument}\n{block.content}", 0)
    if name == "math" and is_braced and _is_closed(fence):
        yield from pieces.equations(directive)
    elif name == "math":
        yield pieces.display(body, closed=_is_closed(fence))
    elif not _is_closed(fence) and SHOWS_A_DISPLAY.search(block.content):
        yield pieces.finding(source, "this fence is never closed, so all after it is code")
    elif not is_braced:
        return
    elif name == "include":
        yield from pieces.included(directive)
    elif name == "eval-rst":
        yield from restructured_parts(body)
    elif name in ("=latex", "=tex") or (name, argument) == ("raw", "latex"):
        yield list(tokenize(body))
    elif (child := _CHILD.search(source.text)) and not _NOT_EVALUATED.search(source.text):
        names = re.findall(r"['\"]([^'\"]+)['\"]", child[1]) or [child[1].rstrip(",}")]
        is_list = child[1].startswith(("c(", "["))
        yield from (Include(source, name) for name in (names if is_list else ["/".join(names)]))


def _is_closed(fence: Nested) -> bool:
    _, *lines = fence.source.text.rstrip("\n").split("\n")
    last = lines[-1].strip("> \t") if lines else ""
    is_marker = last.startswith(fence.block.markup) and not last.strip("`~")
    return is_marker or fence.block.type == "colon_fence"
