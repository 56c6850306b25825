"""Reading \\newcommand, \\def and their kin into the meanings that they give."""

from collections.abc import Callable
from dataclasses import replace

from verifiedml.derivations.documents.macros import Bracketed, Macro, Parameter, Required, Star
from verifiedml.derivations.documents.tokens import SPACE, Stream, Token, spelled
from verifiedml.derivations.refusals import Unreadable

NO_VALUE = r"\NoValue"
_LONG = frozenset({r"\long"})
_PROTECTED = frozenset({r"\protected"})

# Each reads what follows the name of the command or environment.
CommandReader = Callable[[Token, Stream], Macro]
EnvironmentReader = Callable[[Token, Stream], tuple[Macro, Macro]]


def read_def(_: Token, stream: Stream) -> Macro:
    parts: list[list[str]] = [[]]
    pattern = iter(stream.until("{"))
    body = stream.until("}")
    for token in pattern:
        if token.text != "#":
            parts[-1].append(token.text)
        elif next(pattern, None):
            parts.append([])
        else:
            raise Unreadable("a parameter that ends at a brace is not read")
    return Macro(body, tuple(Required(tuple(part)) for part in parts[1:]), tuple(parts[0]))


def _command(_: Token, stream: Stream) -> Macro:
    parameters: list[Parameter] = [Required()] * _parameter_count(stream)
    if (default := stream.optional_argument()) is not None:
        parameters[:1] = [Bracketed(_texts(default))]
    return Macro(stream.argument(), tuple(parameters), prefixes=_LONG)


def _command_with_defaults(_: Token, stream: Stream) -> Macro:
    """Of the package xargs, where [1=a, 3=b] makes the first and third arguments optional."""
    parameters: list[Parameter] = [Required()] * _parameter_count(stream)
    settings, body = stream.optional_argument() or [], stream.argument()
    entries = Stream([*settings, *(token.reading(",") for token in settings[:1])])
    while entries:
        entry = Stream(entries.until(","))
        number = entry.word()
        if not (number.isdecimal() and 0 < int(number) <= len(parameters)):
            raise UnreadDefinition("only the numbers of arguments are read as its settings", body)
        entry.accept("=")
        default = entry.argument() if entry.peek() == "{" else []
        default += entry.take_many(len(entry.waiting))
        parameters[int(number) - 1] = Bracketed(_texts(default))
    return Macro(body, tuple(parameters), prefixes=_LONG)


def _robust_command(definer: Token, stream: Stream) -> Macro:
    return replace(_command(definer, stream), prefixes=_PROTECTED)


def _document_command(definer: Token, stream: Stream) -> Macro:
    kinds, body = Stream(stream.argument()), stream.argument()
    parameters: list[Parameter] = []
    while kinds:
        kind = kinds.take().text
        if kind == "m":
            parameters.append(Required())
        elif kind in ("o", "O"):
            parameters.append(Bracketed(_texts(kinds.argument()) if kind == "O" else (NO_VALUE,)))
        elif kind == "s":
            parameters.append(Star())
        elif kind == "b":  # the content of an environment, as the last argument
            earlier = [definer.writing(f"#{number + 1}") for number in range(len(parameters))]
            named = Macro(body).substitute([*earlier, definer.writing(r"\BODY")], definer)
            body = _with_body(named, definer)
        elif kind not in ("+", "!", SPACE):
            raise UnreadDefinition(f"arguments of type {kind} are not read", body)
    return Macro(body, tuple(parameters), prefixes=_PROTECTED)


def _operator(definer: Token, stream: Stream) -> Macro:
    body = [*definer.writing(r"\operatorname{"), *stream.argument(), definer.reading("}")]
    return Macro(body, prefixes=_PROTECTED)


def _paired_delimiter(definer: Token, stream: Stream) -> Macro:
    count = _parameter_count(stream) or 1
    left, right = stream.argument(), stream.argument()
    inside = stream.argument() if definer.text.endswith("X") else definer.writing("#1")
    body = [definer.reading(r"\left"), *left, *inside, definer.reading(r"\right"), *right]
    return Macro(body, (Required(),) * count, prefixes=_PROTECTED, takes_size=True)


def _environment(definer: Token, stream: Stream) -> tuple[Macro, Macro]:
    return _command(definer, stream), Macro(stream.argument())


def _document_environment(definer: Token, stream: Stream) -> tuple[Macro, Macro]:
    return _document_command(definer, stream), Macro(stream.argument())


def _environment_with_body(definer: Token, stream: Stream) -> tuple[Macro, Macro]:
    """Of the package environ, whose \\BODY is the environment's content."""
    opening, closing = _command(definer, stream), stream.optional_argument() or []
    return replace(opening, body=_with_body(opening.body, definer)), Macro(closing)


def _with_body(code: list[Token], place: Token) -> list[Token]:
    return [*place.writing(r"\@withbody{"), *code, place.reading("}")]


class UnreadDefinition(Unreadable):
    """Its body is known, but not how the arguments go into it."""

    def __init__(self, reason: str, body: list[Token]) -> None:
        super().__init__(reason)
        self.body = body


def _texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _parameter_count(stream: Stream) -> int:
    count = spelled(stream.optional_argument() or []) or "0"
    if len(count) > 1 or count not in "0123456789":
        raise Unreadable(f"{count} is not a number of arguments")
    return int(count)


_XPARSE = ("New", "Renew", "Provide", "Declare")
COMMAND_DEFINERS: dict[str, CommandReader] = {
    **dict.fromkeys([r"\def", r"\gdef", r"\edef", r"\xdef", r"\protected@edef"], read_def),
    **{rf"\{verb}command": _command for verb in ("new", "renew", "provide")},
    **{rf"\{verb}commandx": _command_with_defaults for verb in ("new", "renew", "provide")},
    **{rf"\{verb}robustcmd": _robust_command for verb in ("new", "renew", "provide")},
    **{rf"\{verb}DocumentCommand": _document_command for verb in _XPARSE},
    **{rf"\{verb}ExpandableDocumentCommand": _document_command for verb in _XPARSE},
    r"\DeclareRobustCommand": _robust_command,
    r"\DeclareMathOperator": _operator,
    r"\DeclarePairedDelimiter": _paired_delimiter,
    r"\DeclarePairedDelimiterX": _paired_delimiter,
}
ENVIRONMENT_DEFINERS: dict[str, EnvironmentReader] = {
    **dict.fromkeys([r"\newenvironment", r"\renewenvironment"], _environment),
    **{rf"\{verb}DocumentEnvironment": _document_environment for verb in _XPARSE},
    **dict.fromkeys([r"\NewEnviron", r"\RenewEnviron"], _environment_with_body),
}
