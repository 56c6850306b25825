"""What a document holds for the checker: its displays and directives, with macros written out."""

from dataclasses import dataclass

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.vocabulary import commands

DISPLAYS = frozenset(
    command[1:]
    for command in commands(
        "equation align alignat xalignat flalign gather multline eqnarray displaymath dmath "
        "IEEEeqnarray empheq"
    )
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
