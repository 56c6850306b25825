"""Which earlier steps a proof may use as lemmas. A `proved` verdict trusts this choice."""

from collections.abc import Sequence

from verifiedml.derivations.core.laws import taken_as_smooth
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.statements import differentiated
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.terms import Binder, Function

# Of the last so many proved steps, so many are offered without being named.
_LOOKED_AT, _OFFERED = 24, 6


class Lemmas:
    """The proved steps of one document."""

    def __init__(self) -> None:
        # Each with the assumptions and axioms that it rests on.
        self._proved: dict[Step, set[str]] = {}
        # For each, the functions that its proof may have taken to be differentiable.
        self._smooth: dict[Step, set[Function]] = {}
        self._latest: list[Step] = []

    def add(self, proved: Step, uses: Sequence[str] = ()) -> set[str]:
        """Given what its proof used, returns the assumptions and axioms that it rests on."""
        grounds = set(uses)
        for earlier in (*proved.uses, *self._latest):
            name = _name(earlier, proved)
            if cited := {use for use in uses if use == name or use.startswith(f"{name} [")}:
                grounds = (grounds - cited) | self._proved.get(earlier, set())
        self._proved[proved] = grounds
        assert proved.relation is not None
        self._smooth[proved] = taken_as_smooth(proved.relation, proved.assumptions)
        self._latest = [proved, *self._latest][:_LOOKED_AT]
        return grounds

    def named_by(self, step: Step) -> list[Assumption]:
        """The available steps that it uses."""
        return [_as_lemma(each, step) for each in step.uses if not self._obstacle(each, step)]

    def near(self, step: Step) -> list[Assumption]:
        """The latest other available steps that share an unknown with it."""
        wanted = _unknowns(step)
        found = [
            each
            for each in self._latest
            if each not in step.uses and not self._obstacle(each, step) and wanted & _unknowns(each)
        ]
        return [_as_lemma(each, step) for each in found[:_OFFERED]]

    def remarks_on(self, step: Step) -> list[str]:
        """One for each step that it uses, but is not available. A given one is simply in force."""
        remarks = [
            f"the step on {_place(each, step)} was not available, as {obstacle}"
            for each in step.uses
            if not each.given and (obstacle := self._obstacle(each, step))
        ]
        return list(dict.fromkeys(remarks))

    def _obstacle(self, earlier: Step, step: Step) -> str:
        if earlier not in self._proved:
            return "it is not proved"
        if (smooth := self._smooth[earlier]) and (rough := smooth - _differentiated_in(step)):
            return f"it takes {min(function.name for function in rough)} to be differentiable"
        in_force = set(step.assumptions)
        missing = (given.text for given in earlier.assumptions if given not in in_force)
        return next((f"it assumes {text}" for text in missing), "")


def _differentiated_in(step: Step) -> set[Function]:
    assert step.relation is not None
    relations = step.relation, *(given.relation for given in step.assumptions)
    return {function for relation in relations for function in differentiated(relation)}


def _unknowns(step: Step) -> set[object]:
    assert step.relation is not None
    return set(mentions(step.relation).unknowns)


def _place(earlier: Step, step: Step) -> str:
    return f"line {earlier.line}" + ("" if earlier.file == step.file else f" of {earlier.file}")


def _name(earlier: Step, step: Step) -> str:
    return f"{earlier.text} ({_place(earlier, step)})"


def _as_lemma(earlier: Step, step: Step) -> Assumption:
    assert earlier.relation is not None
    return Assumption(earlier.relation, _name(earlier, step), _general_indices(earlier))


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
