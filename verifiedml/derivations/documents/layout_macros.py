"""Which of a package's macros of layout are followed in prose.

They may set or test a switch that decides what the page shows. But one that loops, or takes its
argument apart, depends on registers and boxes, and to follow it halfway would only do harm.
"""

from verifiedml.derivations.documents.items import opens_a_display
from verifiedml.derivations.documents.macros import Doubtful, Macro
from verifiedml.derivations.documents.meanings import Meanings
from verifiedml.derivations.refusals import MAX_NESTING
from verifiedml.derivations.vocabulary import commands

_NOT_FOLLOWED = commands("futurelet afterassignment aftergroup catcode loop")


class LayoutMacros:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._followed: dict[Macro, bool] = {}

    def is_followed(self, name: str) -> bool:
        meaning = self._meanings[name]
        return self._ends(name, 0) or (isinstance(meaning, Macro) and opens_a_display(meaning.body))

    def _ends(self, name: str, depth: int) -> bool:
        meaning = self._meanings[name]
        if isinstance(meaning, str):
            return meaning not in _NOT_FOLLOWED
        candidates = meaning.candidates if isinstance(meaning, Doubtful) else (meaning,)
        macros = [each for each in candidates if isinstance(each, Macro)]
        for macro in macros:
            if macro not in self._followed and depth < MAX_NESTING:
                self._followed[macro] = False  # which is the answer if it leads back to itself
                names = dict.fromkeys(token.text for token in macro.body)
                self._followed[macro] = all(self._ends(each, depth + 1) for each in names)
        return all(self._followed.get(macro, False) for macro in macros)
