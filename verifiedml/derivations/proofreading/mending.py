"""Finding the one small edit that makes a false step provable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.proofreading.edits import Edit, SideEditor, Slip
from verifiedml.derivations.proofreading.variations import Variations, with_relation, with_sides
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.steps import Step

_REVERSED = {"<": ">", ">": "<", "≤": "≥", "≥": "≤", "⪰": "⪯", "⪯": "⪰", "≻": "≺", "≺": "≻"}
_COMMANDS = {
    "≤": r"\leq",
    "≥": r"\geq",
    "⪰": r"\succeq",
    "⪯": r"\preceq",
    "≻": r"\succ",
    "≺": r"\prec",
}
# Each edit is read in full, so a longer step gets fewer.
_MOST_TOKENS_READ = 12_000
_MOST_PROOFS = 3


@dataclass(frozen=True)
class Correction:
    """`claim` is the step after the edit, which changed side number `side` of its chain, if any."""

    slip: Slip
    claim: WrittenClaim
    side: int | None = None
    edit: Edit | None = None

    @property
    def tokens(self) -> list[Token]:
        assert self.side is not None
        return self.claim.chain.sides[self.side]

    @property
    def text(self) -> str:
        chain, number = self.claim.chain, self.claim.number
        left, right = (
            self.edit.as_written() if self.edit and at == self.side else as_written(chain.sides[at])
            for at in (number, number + 1)
        )
        place = self.claim.place
        sign = as_written([place]) if self.edit else _COMMANDS.get(place.text, place.text)
        return f"{left} {sign} {right}"


def corrections(
    variations: Variations, claim: WrittenClaim, slips: Sequence[Slip], sides: Sequence[int]
) -> Iterator[Correction]:
    """Those that have a proof, in the order of `slips` and then of `sides`."""
    most = _MOST_TOKENS_READ // len(claim.chain.link(claim.number))
    edited = islice(candidates(claim, slips, sides), most)
    read = ((each, variations.read(each.claim)) for each in edited)
    telling = ((each, step) for each, step in read if step and _is_telling(each, step, variations))
    likely = ((each, step) for each, step in telling if variations.looks_true(step))
    return (each for each, step in islice(likely, _MOST_PROOFS) if variations.has_proof(step))


def _is_telling(correction: Correction, step: Step, variations: Variations) -> bool:
    """It is not if it drops a name, only copies the other side, or only makes a side negative."""
    old, edit = variations.trial.step.relation, correction.edit
    if not (old and step.relation and edit):
        return True
    if correction.slip == "transpose" and step.relation.left == step.relation.right:
        return False
    if correction.slip == "factor":
        chain, number = correction.claim.chain, correction.claim.number
        left, right = (sorted(_spelled(side)) for side in chain.sides[number : number + 2])
        keeps_names = len(mentions(step.relation).unknowns) >= len(mentions(old).unknowns)
        return keeps_names and left != right
    negates_a_side = edit.span.start == 0 and edit.pieces[0] in ("-", r"-\left(")
    return old.operator == "=" or not negates_a_side


def candidates(
    claim: WrittenClaim, slips: Sequence[Slip], sides: Sequence[int]
) -> Iterator[Correction]:
    written = claim.chain.sides
    others = {side: written[2 * claim.number + 1 - side] for side in sides}
    editors = {side: SideEditor(written[side], others[side]) for side in sides}
    # An edit that makes both sides the same shows nothing: Aᵀ = A is no slip for A = A.
    seen = {(side, _spelled(each)) for side in sides for each in (written[side], others[side])}
    for slip in slips:
        if slip == "direction":
            if sign := _REVERSED.get(claim.place.text):
                yield Correction(slip, with_relation(claim, sign))
            continue
        for side in sides:
            for edit in editors[side].edits(slip):
                tokens = edit.applied()
                if tokens and (key := (side, _spelled(tokens))) not in seen:
                    seen.add(key)
                    yield Correction(slip, with_sides(claim, {side: tokens}), side, edit)


def _spelled(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.text not in "{}")
