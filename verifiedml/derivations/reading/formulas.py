"""Each step's formula with the author's macros written out, so that a page can typeset it."""

from collections.abc import Iterator, Sequence

from verifiedml.derivations.documents.tokens import FAULT, Token
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.cleaning import MIXED_TEXT
from verifiedml.derivations.vocabulary import EVALUATED_AT, QUALIFIED

_MAX_TOKENS = 2_000


def formula(claim: WrittenClaim) -> str:
    """The claim as LaTeX. Empty if a part of it could not be read, or it is too long to show."""
    given = claim.given
    links = [
        written_out(chain.link(number)) for chain, number in [*given, (claim.chain, claim.number)]
    ]
    if claim.problem or not all(links):
        return ""
    return rf"{', '.join(links[:-1])} \implies {links[-1]}" if given else links[-1]


def written_out(tokens: list[Token]) -> str:
    """As `formula`, for any cleaned tokens."""
    if len(tokens) > _MAX_TOKENS or any(
        token.text.startswith((FAULT, QUALIFIED)) for token in tokens
    ):
        return ""
    # A space matters only after a command.
    return "".join(f"{text} " if text[1:].isalpha() else text for text in _spelled(tokens)).strip()


def _spelled(tokens: Sequence[Token]) -> Iterator[str]:
    """Cleaning turns `\\left. x \\right|_{a}` into `((x)|_{a})`, with one token for both `(`."""
    closers: list[str] = []
    previous = ""
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        text = token.text
        if text == "(":
            pair = ("", "") if token is after else ("(", ")")
            text, closer = (r"\left.", r"\right|") if token is before else pair
            closers.append(closer)
        elif text == ")" and closers:
            text = closers.pop()
        elif text == EVALUATED_AT:
            text = "" if previous == r"\right|" else r"\Big|"
        if text != r"\quad" and text not in MIXED_TEXT:
            yield text
        previous = text
