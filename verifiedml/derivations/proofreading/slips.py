"""Which edits count as evidence against a step, and what the rest of its chain adds."""

from __future__ import annotations

from collections.abc import Sequence

from verifiedml.derivations.proofreading import doubts
from verifiedml.derivations.proofreading.edits import Slip
from verifiedml.derivations.proofreading.links import TriedStep
from verifiedml.derivations.proofreading.mending import Correction, corrections
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.proofreading.variations import Variations, with_sides
from verifiedml.derivations.reading.nodes import latex, structure
from verifiedml.derivations.refuter.structure import mentions

# No natural hypothesis makes an equation true with either sign, or with either of two numbers.
FIRM: tuple[Slip, ...] = ("sign", "number")
OF_SHAPES: tuple[Slip, ...] = ("transpose", "order")
_OF_NAMES: set[Slip] = {"index", "factor"}
# The cheapest and likeliest are first.
_ALL: tuple[Slip, ...] = ("direction", *FIRM, *OF_SHAPES, "exponent", "index", "bracket", "factor")


def telling_slips(step: TriedStep, trial: StepTrial, *, is_informed: bool) -> list[Slip]:
    """It `is_informed` if the guesses have all that the text is seen to say of its names."""
    stray, slips = doubts.stray_names(trial.step, may_cancel=True), set(_ALL)
    name, passage = step.written.subject, step.passage
    if len(stray) > 2 or (stray and (name or not step.is_equation)):
        return []
    if stray:
        slips &= _OF_NAMES
    if trial.step.relation and not mentions(trial.step.relation).unknowns:
        # Between plain numbers, many edits fit by chance.
        slips &= {"direction", *FIRM, "index"}
    if name or not is_informed:
        slips -= {"factor"}
    if step.is_equation:
        has_formula = name and any(
            guess.text.startswith(f"define {name.base}") for guess in trial.guesses.guesses
        )
        slips -= _OF_NAMES if step.is_given and has_formula else set()
    else:
        # Some edit makes nearly any inequality true.
        slips &= slips if is_informed else {"direction"}
        slips &= {"sign"} if step.is_given else slips
        # It may follow from what is not read, even if its reverse always holds.
        is_inferred = doubts.has_condition(passage) or passage.previous or passage.cited
        if is_inferred and not step.neighbour_holds(-1, 1):
            return []
    return [slip for slip in _ALL if slip in slips]


def correction_of(
    step: TriedStep, variations: Variations, slips: Sequence[Slip]
) -> Correction | None:
    left, right = step.claim.number, step.claim.number + 1
    # A side that another step holds with is less likely to be at fault.
    if step.neighbour_holds(-1):
        sides = [right]
    else:
        sides = [left, right] if step.neighbour_holds(1) else [right, left]
    found = corrections(variations, step.claim, slips, sides)
    if step.written.subject and left == 0:
        found = (each for each in found if not _repeats_a_formula(each, variations.trial))
    return next(found, None)


def _repeats_a_formula(correction: Correction, trial: StepTrial) -> bool:
    """A name is often given a slightly different formula, for a variant or another example."""
    side = latex(structure(correction.claim.chain.sides[1]))
    return any(f"= {side}" in guess.text for guess in trial.guesses.guesses)


def also_mended(step: TriedStep, correction: Correction) -> TriedStep | None:
    """The next step, if it is false as written and looks true after the same edit."""
    following = step.neighbour(1)
    if not following or following.holds or correction.side != following.claim.number:
        return None
    if not (trial := following.last_refuted):
        trial = next((each for each in following.trials if each.outcome == "unread"), None)
    if trial is None:
        return None
    variations = following.variations(trial)
    mended = variations.read(with_sides(following.claim, {correction.side: correction.tokens}))
    return following if mended and variations.looks_true(mended) else None


def also_bypassed(step: TriedStep, variations: Variations) -> TriedStep | None:
    """The next step, if both are false and the chain holds without the side between them.

    That side must have no name of its own, which might stand for something.
    """
    following, number = step.neighbour(1), step.claim.number
    if not (following and step.is_equation and following.is_equation):
        return None
    if not following.trials or following.trials[-1].outcome != "refuted":
        return None
    direct = variations.read(
        with_sides(step.claim, {number + 1: step.claim.chain.sides[number + 2]})
    )
    written = variations.read(step.claim)
    if not (direct and direct.relation and written and written.relation):
        return None
    is_plain = (
        mentions(written.relation).unknowns.keys() <= mentions(direct.relation).unknowns.keys()
    )
    is_sound = is_plain and variations.looks_true(direct) and variations.has_proof(direct)
    return following if is_sound else None
