"""What a document holds for the checker: its displays and directives, with macros written out."""

from dataclasses import dataclass

from verifiedml.derivations.documents.tokens import Token

DISPLAYS = frozenset(
    {"equation", "displaymath", "dmath", "multline", "gather", "eqnarray", "IEEEeqnarray", "empheq"}
    | {"align", "alignat", "xalignat", "flalign"}
)
# They belong inside a display, but Markdown takes them for one, and LaTeX does after an error.
INNER_DISPLAYS = frozenset({"split", "aligned", "alignedat", "gathered", "multlined"})
DISPLAY_COMMANDS = frozenset(
    f"\\{end}{name}{star}" for name in DISPLAYS for end in ("", "end") for star in ("", "*")
)


def opens_a_display(code: list[Token]) -> bool:
    text = "".join(token.text for token in code if token.text != "\\\\")
    return any(
        opener in text for opener in (r"\[", "$$", *(rf"\begin{{{name}" for name in DISPLAYS))
    )


@dataclass(frozen=True)
class Directive:
    """`problem`, if any, says why it must not be obeyed."""

    place: Token
    keyword: str
    argument: str
    tokens: list[Token]
    problem: str = ""


@dataclass(frozen=True)
class Display:
    """`problem`, if any, says why none of its steps may be judged."""

    place: Token
    environment: str
    tokens: list[Token]
    problem: str = ""
