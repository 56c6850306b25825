"""The directives for one display. Its steps may have held under different guesses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.guessing import Guess, Guesses, Passage
from verifiedml.derivations.guessing.macros import DisplayWithGuessedMacros
from verifiedml.derivations.guessing.roles import WrittenStep, conclusions
from verifiedml.derivations.judging import INTERNAL_ERROR
from verifiedml.derivations.proofreading.trials import counterpart, try_step
from verifiedml.derivations.reading.declarations import DECLARING, declare
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.rendering import show_step
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Step
from verifiedml.reporting import ProofreadResult
from verifiedml.reporting.proofreading import brief_reason
from verifiedml.reporting.wording import crash, shortened

Texts = tuple[str, ...]
_GUESSED = Guess("").directive.place.source.name
_VECTOR = re.compile(r"let (.+) \\in \\mathbb\{R\}\^(\w)")
_LONGEST_REASON = 120
_ELSEWHERE = "it holds under other declarations than the rest of its display"


class AnnotationPlan(NamedTuple):
    """`guesses` must be in force, after the author's own. With None, nothing is checked."""

    guesses: Texts | None
    skips: Texts


def skipping_all(reason: str) -> AnnotationPlan:
    return AnnotationPlan(None, (f"skip {reason}",))


def plan_for(passage: Passage, results: list[ProofreadResult], seed: int) -> AnnotationPlan:
    if any(mark.keyword in ("skip", "given") for mark in passage.marks):
        return AnnotationPlan((), ())  # its author has seen to it
    if not any(result.verdict in ("holds", "suspect") for result in results):
        reasons = dict.fromkeys(map(_reason, results))
        return skipping_all("; ".join(list(reasons)[:2]) or "it has no relation")
    if isinstance(passage.display, DisplayWithGuessedMacros):
        return skipping_all(f"the document does not define {passage.display.macros[0]}")
    try:
        return _Chooser(passage, results, seed).plan()
    except Exception as error:
        return skipping_all(f"{INTERNAL_ERROR}: {crash('annotating', error)}")


def steps_under(passage: Passage, guesses: Iterable[str]) -> list[Step] | None:
    """None if some guess is refused."""
    items: list[Directive | Display] = [*passage.directives]
    items += [Guess(text).directive for text in guesses]
    if passage.continued:
        items += [Guess("skip it is only continued").directive, passage.continued]
    steps = read_document([*items, passage.display]).steps
    own = [step for step in steps if step.display == 1 + bool(passage.continued)]
    return None if any(step.file == _GUESSED for step in steps) else own


def reading(step: Step) -> str:
    return step.reason if step.reason or step.relation is None else show_step(step, [])


def redeclares(scope: Scope, directive: Directive) -> bool:
    """Obeys it, and says whether a name lost its meaning by that, or it is refused."""
    before = {each for declarations in scope.names.values() for each in declarations}
    try:
        if directive.keyword in DECLARING:
            declare(scope, directive)
    except Unreadable:
        return True
    return not before <= {each for declarations in scope.names.values() for each in declarations}


def _reason(result: ProofreadResult) -> str:
    if result.verdict == "holds":
        return _ELSEWHERE
    return shortened(brief_reason(result), _LONGEST_REASON) or "no proof was found"


class _Chooser:
    def __init__(self, passage: Passage, results: list[ProofreadResult], seed: int) -> None:
        self._passage, self._seed = passage, seed
        self._results = dict(zip(passage.steps, results, strict=True))
        self._holding = [s for s, result in self._results.items() if result.verdict == "holds"]
        self._suspects = [s for s, result in self._results.items() if result.verdict == "suspect"]

    def plan(self) -> AnnotationPlan:
        """The leanest directives under which the most steps keep their verdicts."""
        wanted = [*self._suspects, *self._holding]
        lean = [self._without_idle_assumptions(step) for step in wanted]
        full = [self._results[step].guesses for step in wanted]
        best: Texts = full[0]
        kept: list[WrittenStep] = []
        for guesses in dict.fromkeys([_merged(lean), _merged(full), *full]):
            steps = self._agreeing(wanted, guesses)
            if self._worth(steps) > self._worth(kept):
                best, kept = guesses, steps
            if kept == wanted:
                break
        fewer = self._without_idle_names(best, kept)
        if fewer != best and self._agreeing(kept, fewer) == kept:
            best = fewer
        # A suspect step is never skipped, since it must go on failing.
        return AnnotationPlan(best, self._skips(best, [*kept, *self._suspects]))

    def _worth(self, steps: Sequence[WrittenStep]) -> tuple[int, int]:
        return sum(step in self._suspects for step in steps), len(steps)

    def _without_idle_assumptions(self, step: WrittenStep) -> Texts:
        result = self._results[step]
        used = {f"assume {text}" for text in result.uses}
        idle = {text for text in result.guesses if text.startswith("assume ")} - used
        return tuple(text for text in result.guesses if step in self._suspects or text not in idle)

    def _without_idle_names(self, guesses: Texts, kept: list[WrittenStep]) -> Texts:
        def readings(texts: Texts) -> list[str] | None:
            steps = steps_under(self._passage, texts)
            return [reading(counterpart(step, steps)) for step in kept] if steps else None

        meant = readings(guesses)
        for text in guesses[::-1]:
            others = tuple(other for other in guesses if other != text)
            if not text.startswith(("assume ", "layout ")) and readings(others) == meant:
                guesses = others
        return guesses

    def _agreeing(self, wanted: list[WrittenStep], guesses: Texts) -> list[WrittenStep]:
        steps = steps_under(self._passage, guesses)
        return [step for step in wanted if steps and self._agrees(step, steps, guesses)]

    def _agrees(self, written: WrittenStep, steps: list[Step], guesses: Texts) -> bool:
        own = self._results[written].guesses
        if guesses == own:
            return True
        # A later step may assume what this one concludes, which must not prove this one.
        chain = [step for step in self._passage.steps if step.chain == written.chain]
        concluded = tuple(saying.text for saying in conclusions(chain))
        if any(text.partition(" ")[2].startswith(concluded) for text in guesses if text not in own):
            return False
        trial = try_step(counterpart(written, steps), Guesses((), (written,), "bare"), self._seed)
        return trial.outcome == ("refuted" if written in self._suspects else "proved")

    def _skips(self, guesses: Texts, checked: list[WrittenStep]) -> Texts:
        steps = steps_under(self._passage, guesses) or []
        numbers: dict[str, list[str]] = {}
        written = {id(counterpart(each, steps)): each for each in self._results} if steps else {}
        for number, step in enumerate(steps, 1):
            source = written.get(id(step))
            if source not in checked:
                reason = _reason(self._results[source]) if source else "it was not proofread"
                numbers.setdefault(reason, []).append(str(number))
        return tuple(
            f"skip {'steps' if own[1:] else 'step'} {', '.join(own)}: {reason}"
            for reason, own in numbers.items()
        )


def _merged(sets: list[Texts]) -> Texts:
    """Of two declarations of a name, the one in the largest set, which has the definitions."""
    largest, *others = sorted(dict.fromkeys(sets), key=len, reverse=True)
    kept = list(largest)
    for text in (text for each in others for text in _with_sizes_of(largest, each)):
        scope = Scope()
        for earlier in kept:
            redeclares(scope, Guess(earlier).directive)
        if text not in kept and not redeclares(scope, Guess(text).directive):
            kept.append(text)
    return tuple(kept)


def _with_sizes_of(model: Texts, texts: Texts) -> Texts:
    """Two steps may have given the length of one vector different names."""
    lengths = {found[1]: found[2] for found in map(_VECTOR.fullmatch, model) if found}
    for found in filter(None, map(_VECTOR.fullmatch, texts)):
        if (length := lengths.get(found[1])) and f"size {length}" not in texts:
            texts = tuple(re.sub(rf"(?<![\\\w]){found[2]}\b", length, text) for text in texts)
    return texts
