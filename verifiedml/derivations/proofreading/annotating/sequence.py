"""Going through a document in order, to write only the directives that are not in force yet."""

import re
from itertools import groupby

from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.guessing import Guess, Passage
from verifiedml.derivations.proofreading.annotating.plans import (
    AnnotationPlan,
    Texts,
    reading,
    redeclares,
    steps_under,
)
from verifiedml.derivations.reading.scope import Scope

# A reader should not have to look further up than this for a declaration.
_MOST_IN_FORCE = 40
_LISTABLE = re.compile(r"(size|let|random|assume(?= \\?[A-Za-z]+ > 0$)) (\S+)( \\in .*| > 0)?")


class DirectiveSequence:
    def __init__(self) -> None:
        self._authors: tuple[Directive, ...] = ()
        self._added: Texts = ()
        self._is_known = True

    def lose_track(self) -> None:
        self._is_known = False

    def before(self, passage: Passage, plan: AnnotationPlan) -> Texts:
        """The directives to put before the next display."""
        if plan.guesses is None:
            return plan.skips
        if passage.directives != self._authors and self._added:
            self.lose_track()
        self._authors = passage.directives
        texts = self._additions(passage, plan.guesses)
        if texts is None and passage.continued:
            texts = self._overwriting(passage, plan.guesses)
        elif texts is None:
            authors = (f"{each.keyword} {each.argument}".strip() for each in passage.directives)
            texts = "reset", *authors, *plan.guesses
            self._added, self._is_known = plan.guesses, True
        if texts is None:
            return ("skip it goes on from a display that has other declarations",)
        return *(texts if passage.directives else _listed(texts)), *plan.skips

    def _additions(self, passage: Passage, guesses: Texts) -> Texts | None:
        """None unless the display then reads just as it does under its guesses alone."""
        if not self._is_known or len(self._added) > _MOST_IN_FORCE:
            return None
        declared = tuple(text for text in self._added if not text.startswith("assume "))
        meant = _meaning(passage, guesses)
        stated = [f"{each.keyword} {each.argument}" for each in passage.directives]
        for opening, kept in ((), self._added), (("forget",), declared):
            in_force = kept if opening else (*kept, *stated)
            missing = tuple(text for text in guesses if text not in in_force)
            is_same = _meaning(passage, (*self._added, *opening, *missing)) == meant
            if is_same and not _replaces_any(passage, kept, missing):
                self._added = *kept, *missing
                return *opening, *missing
        return None

    def _overwriting(self, passage: Passage, guesses: Texts) -> Texts | None:
        """After `reset`, a display could not go on from the one before."""
        texts = "forget", *guesses
        if _meaning(passage, (*self._added, *texts), lets=False) != _meaning(
            passage, guesses, lets=False
        ):
            return None
        self._added = *self._added, *texts
        self.lose_track()
        return texts


def _meaning(passage: Passage, texts: Texts, *, lets: bool = True) -> list[tuple[str, set[str]]]:
    """How each step is read, and what is assumed; without `lets`, apart from the sets of names."""
    stated = {text.removeprefix("assume ") for text in texts}
    return [
        (reading(step), {each.text for each in step.assumptions if lets or each.text in stated})
        for step in steps_under(passage, texts) or ()
    ]


def _replaces_any(passage: Passage, kept: Texts, missing: Texts) -> bool:
    scope = Scope()
    for directive in (*passage.directives, *(Guess(text).directive for text in kept)):
        redeclares(scope, directive)
    return bool(kept) and any(redeclares(scope, Guess(text).directive) for text in missing)


def _listed(texts: Texts) -> list[str]:
    """Within a run of plain declarations, those that differ only in the name become one."""
    listed = []
    for is_plain, run in groupby(texts, lambda text: bool(_LISTABLE.fullmatch(text))):
        names: dict[tuple[str, str], list[str]] = {}
        for text in run:
            if is_plain and (found := _LISTABLE.fullmatch(text)):
                names.setdefault((found[1], found[3] or ""), []).append(found[2])
            else:
                listed.append(text)
        listed += [f"{keyword} {', '.join(own)}{rest}" for (keyword, rest), own in names.items()]
    return listed
