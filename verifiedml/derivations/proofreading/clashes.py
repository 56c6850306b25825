"""Products that the shapes stated just before them do not allow. Nothing here is guessed."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from verifiedml.derivations.guessing import Guess, Passage, conventions
from verifiedml.derivations.guessing.kinds import COLUMN, MATRIX, SCALAR
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.guessing.sayings import Typing, letters_in
from verifiedml.derivations.guessing.sentences import statements_in
from verifiedml.derivations.proofreading.mending import candidates
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.meanings import ClaimReader
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Step

_CLASH = "shape mismatch: cannot multiply"
_MOST_TOKENS = 200


class Clash(NamedTuple):
    message: str
    guesses: tuple[str, ...]
    suggestion: str


def stated_clash(passage: Passage, step: WrittenStep) -> Clash | None:
    """Only a product counts: a sum of unequal shapes may be broadcast."""
    letters = letters_in(step.nodes)
    typings = [each[-1] for base, each in passage.typings.items() if base in letters]
    is_possible = any(len(each.sizes) == 2 for each in typings) and len(typings) > 1
    if not is_possible or len(step.claim.chain.link(step.claim.number)) > _MOST_TOKENS:
        return None
    scope, declarations = Scope(), _declarations(passage, letters)
    for text in declarations:
        with suppress(Unreadable):
            declare(scope, Guess(text).directive)
    reason = _refusal(scope, step.claim)
    if not reason.startswith(_CLASH):
        return None
    sides = [step.claim.number + 1, step.claim.number]
    edited = candidates(step.claim, ("transpose", "order"), sides)
    fitting = [each.text for each in edited if not _refusal(scope, each.claim)]
    message = f"with the shapes that the text states, one{reason.removeprefix('shape mismatch:')}"
    return Clash(message, declarations, fitting[0] if fitting else "")


def _declarations(passage: Passage, letters: frozenset[str]) -> tuple[str, ...]:
    stated = {
        typing.name.written: typing
        for sentence in passage.setting
        for typing in statements_in(sentence)
        if isinstance(typing, Typing) and typing.name.base in letters and _has_shape(typing)
    }
    sizes = [size.letter for each in stated.values() for size in each.sizes if size and size.letter]
    spaces = {name: r" \times ".join(map(str, each.sizes)) for name, each in stated.items()}
    numbers = sorted(letters & conventions.COEFFICIENTS - {*sizes, *passage.typings})
    spaces |= dict.fromkeys(numbers, "")
    return (
        *(f"size {size}" for size in dict.fromkeys(sizes)),
        *(rf"let {x} \in \mathbb{{R}}" + (y and f"^{{{y}}}") for x, y in spaces.items()),
    )


def _has_shape(typing: Typing) -> bool:
    is_whole = {SCALAR: 0, COLUMN: 1, MATRIX: 2}.get(typing.kinds) == len(typing.sizes)
    return typing.role == "value" and is_whole and all(typing.sizes)


def _refusal(scope: Scope, claim: WrittenClaim) -> str:
    try:
        return ClaimReader(scope).read(claim, Step(file="", line=0, text="")).reason
    except Unreadable as error:
        return str(error)
