"""One round of one claim: its saved witnesses, then fresh instances. pytest runs this too."""

import hashlib
import inspect
import json
from dataclasses import dataclass, field, replace

from verifiedml.errors import InvalidInput
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.reporting import ClaimResult, Verdict
from verifiedml.reporting.wording import counted
from verifiedml.testing import accidents
from verifiedml.testing.claims import Claim, Instance, with_timeout
from verifiedml.testing.plain import canonical, decode, encode
from verifiedml.testing.runner import run_claim, unfinished, with_derivation
from verifiedml.testing.witnesses import Saved, Witness
from verifiedml.workers import Lost

# Far apart, so that campaigns with neighbouring seeds share no round.
_SEED_STRIDE = 2**32
# Hypothesis starts every search with the simplest instance, so a smaller round brings little.
_LEAST_EXAMPLES = 10


@dataclass(frozen=True)
class ClaimRound:
    """Round 0 is the claim's ordinary run. Later ones only draw, each from a seed of its own.

    Attributes:
        listed: whether to report which instances were drawn.
        timeout: in place of the claim's own.
    """

    id: str
    seed: int
    examples: int | None
    number: int = 0
    saved: Saved = field(default_factory=Saved)
    derivation: bool = True
    listed: bool = False
    timeout: float | None = None


@dataclass(frozen=True)
class RoundOutcome:
    """What a round found.

    Attributes:
        drawn: a 128-bit digest of each instance that it may have counted, if they are `listed`.
        has_new_witness: whether the result has a witness that is neither pinned nor saved.
    """

    result: ClaimResult
    notes: tuple[str, ...] = ()
    drawn: frozenset[bytes] = frozenset()
    has_new_witness: bool = False


def run_round(claim: Claim, round: ClaimRound) -> RoundOutcome:
    """The outcome. Nothing that a claim raises, not even `SystemExit`, ends the run."""
    try:
        return _run_round(with_timeout(claim, round.timeout), round)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return RoundOutcome(unfinished(claim, accidents.crashed(error)))


def lost_round(claim: Claim, round: ClaimRound, lost: Lost) -> RoundOutcome:
    """The outcome of a round that took its worker with it."""
    if lost.timed_out:
        seconds = with_timeout(claim, round.timeout).timeout
        reason = accidents.timed_out(seconds, drawing=not lost.subject)
    else:
        reason = f"{accidents.CRASHED if lost.subject else 'it could not be run'}: {lost.reason}"
    result = replace(unfinished(claim, reason), witness=lost.subject and json.loads(lost.subject))
    return RoundOutcome(result, has_new_witness=_has_new_witness(claim, result))


@ieee_defaults()
def _run_round(claim: Claim, round: ClaimRound) -> RoundOutcome:
    witnesses = [witness for witness in round.saved.witnesses if _fits(claim, witness)]
    notes = [
        f"{witness.file} does not fit the arguments of {claim.id} any more, and was passed over."
        for witness in round.saved.witnesses
        if witness not in witnesses
    ]
    unreadable = [f"a saved witness cannot be read: {damage}" for damage in round.saved.damage]
    failing: list[ClaimResult] = []
    for witness in witnesses:
        again = run_claim(_only(claim, witness), derivation=False)
        if again.ok:
            continue
        if not witness.edited:
            result = _explained(again, again.verdict, f"It is the saved witness {witness.file}")
            if round.derivation:
                result = with_derivation(result, claim, round.seed)
            return RoundOutcome(result, tuple(notes))
        advice = (
            "The claim was edited after this witness was saved. If it lies outside the hypotheses "
            f"now, delete {witness.file}"
        )
        failing.append(_explained(again, "unsupported", advice))
    if held := len(witnesses) - len(failing):
        count = counted(held, "saved witness", "saved witnesses")
        notes.append(f"{claim.id} no longer fails on {count}.")

    result, drawn = _draw(claim, round)
    if result.as_expected and failing:
        first = failing[0]
        result = replace(
            result, verdict=first.verdict, message=first.message, witness=first.witness
        )
        return RoundOutcome(result, (*notes, *map(_sentence, unreadable)), drawn)
    if result.as_expected and unreadable:
        message = "; ".join(unreadable) + ". Repair or delete it"
        return RoundOutcome(
            replace(result, verdict="unsupported", message=message), tuple(notes), drawn
        )
    return RoundOutcome(
        result, (*notes, *map(_sentence, unreadable)), drawn, _has_new_witness(claim, result)
    )


def _draw(claim: Claim, round: ClaimRound) -> tuple[ClaimResult, frozenset[bytes]]:
    drawn: set[bytes] = set()

    def listed(instance: Instance) -> Instance:
        try:
            text = canonical(instance)
        except InvalidInput:
            return instance  # the runner says what is wrong with it
        drawn.add(hashlib.blake2b(f"{claim.id}\0{text}".encode(), digest_size=16).digest())
        return instance

    examples = round.examples
    if round.number:
        claim = replace(claim, pinned=())
        examples = max(examples or claim.examples, _LEAST_EXAMPLES)
    if round.listed and claim.instances is not None:
        pinned = list(map(listed, claim.pinned))
        claim = replace(claim, instances=claim.instances.map(listed), pinned=pinned)
    seed = round.seed + round.number * _SEED_STRIDE
    result = run_claim(claim, seed=seed, examples=examples, derivation=round.derivation)
    return result, frozenset(drawn)


def _fits(claim: Claim, witness: Witness) -> bool:
    try:
        inspect.signature(claim.function).bind(None, **json.loads(witness.instance))
    except TypeError:
        return False
    return not claim.is_erratum


def _only(claim: Claim, witness: Witness) -> Claim:
    return replace(claim, pinned=[decode(witness.instance)], instances=None)


def _explained(result: ClaimResult, verdict: Verdict, remark: str) -> ClaimResult:
    return replace(result, verdict=verdict, message=f"{result.message.rstrip('.')}. {remark}")


def _has_new_witness(claim: Claim, result: ClaimResult) -> bool:
    """A pinned instance is in the claim already, and must leave with its line."""
    if result.witness is None:
        return False
    try:
        return all(json.loads(encode(pinned)) != result.witness for pinned in claim.pinned)
    except InvalidInput:
        return False


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
