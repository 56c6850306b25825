"""The part of a formula that leaves the range of a format, though its value does not."""

from contextlib import suppress

from flint import arb, fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter.evaluation import Undefined
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Indeterminate, primal
from verifiedml.errors import Inconclusive
from verifiedml.formulas.binding import ArraySide
from verifiedml.formulas.evaluating import FormulaEvaluator
from verifiedml.formulas.points import FormulaPoint
from verifiedml.formulas.precision import Precision
from verifiedml.formulas.values import entries_of
from verifiedml.numerics.precision import decide


def extreme_part(side: ArraySide, point: FormulaPoint, precision: Precision) -> str:
    """Such as `exp(x_i) is 1.97e+434`, for the part that is farthest from moderate, if any is."""

    def attempt() -> str:
        watcher = _RangeWatcher(point, precision.moderate)
        with suppress(Indeterminate, Undefined, Inconclusive):
            entries_of(side, watcher)
        return watcher.found

    return decide("the range of a formula", attempt)


class _RangeWatcher(FormulaEvaluator):
    def __init__(self, point: FormulaPoint, moderate: float) -> None:
        super().__init__(point)
        self.found, self._limit = "", arb(moderate)

    def value(self, term: t.Term, indices: Indices) -> Entries:
        entries = super().value(term, indices)
        for x in map(primal, entries):
            if type(x) in (fmpq, arb) and abs(x) > 0:
                size = abs(arb(x)).max(1 / abs(arb(x)))
                if size > self._limit:
                    # What is made from this part is about as extreme, and is not the cause.
                    self._limit = size * size.sqrt()
                    self.found = f"{show(term)} is {arb(x).str(3, radius=False)}"
        return entries
