"""Guessing the directives that a document lacks. Nothing here is trusted: it only writes text.

`passages` goes through a document once, and gives each display what is known where it stands.
`attempts` then writes the directives under which its steps may hold.
"""

from verifiedml.derivations.guessing.attempts import Guesses, attempts, by_itself, long_shots
from verifiedml.derivations.guessing.passages import Passage, passages
from verifiedml.derivations.guessing.writing import Guess

__all__ = ["Guess", "Guesses", "Passage", "attempts", "by_itself", "long_shots", "passages"]
