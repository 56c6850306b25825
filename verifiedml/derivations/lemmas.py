"""Which earlier steps a proof may use as lemmas. A `proved` verdict trusts this choice."""

from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.terms import Binder


class Lemmas:
    """The proved steps of one document."""

    def __init__(self) -> None:
        self._proved: set[Step] = set()

    def add(self, proved: Step) -> None:
        self._proved.add(proved)

    def offered_to(self, step: Step) -> tuple[list[Assumption], list[str]]:
        """The steps that it uses, as assumptions, and a remark on each that is not available."""
        available, remarks = [], []
        for earlier in (each for each in step.uses if not each.given):
            place = f"line {earlier.line}"
            place += "" if earlier.file == step.file else f" of {earlier.file}"
            missing = [given.text for given in earlier.assumptions if given not in step.assumptions]
            if earlier.relation is None or earlier not in self._proved:
                remarks.append(f"the step on {place} was not available, as it is not proved")
            elif missing:
                remarks.append(f"the step on {place} was not available, as it assumes {missing[0]}")
            else:
                text = f"{earlier.text} ({place})"
                available.append(Assumption(earlier.relation, text, _general_indices(earlier)))
        return available, list(dict.fromkeys(remarks))


def _general_indices(step: Step) -> tuple[Binder, ...]:
    """A proved step holds for every value of an index that nothing is assumed about.

    Any other index stays free. It is in scope wherever the step is available, since the assumption
    that mentions it is in force there.
    """
    assert step.relation is not None
    fixed = {
        variable
        for given in step.assumptions
        for variable in mentions(given.relation, given.binders).variables
    }
    free = mentions(step.relation).variables
    return tuple(Binder(index) for index in free if index.range is not None and index not in fixed)
