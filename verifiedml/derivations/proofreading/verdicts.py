"""The verdict on a claim that does not hold under any of the guesses."""

from dataclasses import replace

from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.reporting import ProofreadResult

_TELLING = {"refuted": 2, "plausible": 2, "undecided": 1}


def verdict_on_failure(
    passage: Passage, trials: list[StepTrial], seed: int, blank: ProofreadResult
) -> ProofreadResult:
    """`trials` go from the barest guesses to the fullest. `blank` is the result as `open`."""
    trial = max(reversed(trials), key=lambda each: _TELLING.get(each.outcome, 0))
    guesses = tuple(guess.text for guess in trial.guesses.guesses)
    reason = trial.reason
    if trial.outcome == "refuted":
        reason = f"it is false under the guesses, but the text may assume more: {reason}"
    return replace(blank, message=reason, witness=trial.witness, guesses=guesses)
