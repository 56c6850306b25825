"""The author's macros: their definitions, and one round of expansion. Nothing is executed."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.derivations.documents.tokens import Source, Stream, Token, spelled, tokenize
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import commands

_COMMANDS = commands("newcommand renewcommand providecommand DeclareRobustCommand")
_DOCUMENT_COMMANDS = commands("NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand")
_ENVIRONMENTS = commands("newenvironment renewenvironment")
_DEFS = commands("def gdef edef xdef")
DEFINERS = (
    _COMMANDS
    | _DOCUMENT_COMMANDS
    | _ENVIRONMENTS
    | _DEFS
    | commands("let DeclareMathOperator DeclarePairedDelimiter DeclarePairedDelimiterX")
)
# The depth of a token that keeps its built-in meaning, as after \let\oldlog\log.
BUILT_IN = -1


@dataclass(frozen=True)
class Macro:
    """`endings` has, for each parameter, the tokens that end it; none for a usual argument."""

    body: list[Token]
    endings: tuple[tuple[str, ...], ...] = ()
    default: list[Token] | None = None
    prefix: tuple[str, ...] = ()
    takes_size: bool = False

    def expand(self, call: Token, stream: Stream) -> list[Token]:
        arguments = self._arguments(call, stream)
        last = stream.last or call
        end = max(call.end, last.end) if last.source is call.source else call.end
        result: list[Token] = []
        body = iter(self.body)
        for token in body:
            if token.text == "#":
                token = next(body, token)
                if token.text in arguments:
                    result += [_deeper(given, call) for given in arguments[token.text]]
                    continue
            depth = BUILT_IN if token.depth == BUILT_IN else call.depth + 1
            spaced = token.spaced if result else call.spaced
            result.append(Token(token.text, call.source, call.start, end, spaced, depth))
        return result

    def _arguments(self, call: Token, stream: Stream) -> dict[str, list[Token]]:
        if self.takes_size and not stream.accept("*"):
            stream.optional_argument()
        if not all(stream.accept(text) for text in self.prefix):
            raise Unreadable(f"the use of {call.text} does not match its definition")
        arguments: dict[str, list[Token]] = {}
        for number, ending in enumerate(self.endings, 1):
            if number == 1 and self.default is not None:
                given = stream.optional_argument()
                default = [call.reading(token.text) for token in self.default]
                arguments["1"] = default if given is None else given
            else:
                arguments[str(number)] = stream.until(*ending) if ending else stream.argument()
        return arguments


def _deeper(token: Token, call: Token) -> Token:
    """Arguments count too, since a macro can recur through them alone."""
    if token.depth == BUILT_IN or token.depth > call.depth:
        return token
    return Token(token.text, token.source, token.start, token.end, token.spaced, call.depth + 1)


def read_definition(definer: Token, stream: Stream, known: dict[str, Macro]) -> dict[str, Macro]:
    """The macros that one defining command makes. An environment makes two."""
    stream.accept("*")
    name = stream.word()
    if definer.text in _ENVIRONMENTS:
        opening = _command(stream)
        return {rf"\begin{{{name}}}": opening, rf"\end{{{name}}}": Macro(stream.argument())}
    try:
        macro = _macro(definer, stream, known)
    except Unreadable as error:
        macro = Macro([definer.fault(f"the definition of {name} cannot be read: {error}")])
    if not name.startswith("\\") or (definer.text == r"\providecommand" and name in known):
        return {}
    return {name: macro}


def _macro(definer: Token, stream: Stream, known: dict[str, Macro]) -> Macro:
    if definer.text in _COMMANDS:
        return _command(stream)
    if definer.text in _DEFS:
        macro = _def(stream)
        if definer.text in (r"\edef", r"\xdef") and any(t.text in known for t in macro.body):
            raise Unreadable(rf"use \def in place of {definer.text}")
        return macro
    if definer.text in _DOCUMENT_COMMANDS:
        kinds, body = stream.argument(), stream.argument()
        if any(kind.text != "m" for kind in kinds):
            raise Unreadable("only arguments of type m are read")
        return Macro(body, ((),) * len(kinds))
    if definer.text == r"\let":
        stream.accept("=")
        meaning = stream.take()
        return known.get(meaning.text) or Macro([meaning._replace(depth=BUILT_IN)])
    if definer.text == r"\DeclareMathOperator":
        return Macro([*_latex(r"\operatorname{"), *stream.argument(), *_latex("}")])
    count = _parameter_count(stream) or 1
    left, right = stream.argument(), stream.argument()
    inside = stream.argument() if definer.text.endswith("X") else _latex("#1")
    body = [*_latex(r"\left"), *left, *inside, *_latex(r"\right"), *right]
    return Macro(body, ((),) * count, takes_size=True)


def _latex(text: str) -> list[Token]:
    return list(tokenize(Source("", text)))


def _parameter_count(stream: Stream) -> int:
    count = spelled(stream.optional_argument() or []) or "0"
    if len(count) > 1 or count not in "0123456789":
        raise Unreadable(f"{count} is not a number of arguments")
    return int(count)


def _command(stream: Stream) -> Macro:
    count = _parameter_count(stream)
    default = stream.optional_argument()
    return Macro(stream.argument(), ((),) * count, default)


def _def(stream: Stream) -> Macro:
    parts: list[list[str]] = [[]]
    pattern = iter(stream.until("{"))
    for token in pattern:
        if token.text == "#":
            next(pattern, None)
            parts.append([])
        else:
            parts[-1].append(token.text)
    endings = tuple(tuple(part) for part in parts[1:])
    return Macro(stream.until("}"), endings, prefix=tuple(parts[0]))
