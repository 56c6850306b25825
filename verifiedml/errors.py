"""The errors that verifiedml raises on purpose. Each message names its cause."""


class VerifiedMLError(Exception):
    """Base class of every deliberate error."""


class InvalidInput(VerifiedMLError, ValueError):
    """An argument or file that has no meaning for the operation."""


class TooLarge(InvalidInput):
    """Input or output past a stated limit of size."""


class NotTeachable(InvalidInput):
    """No training set makes the target the learner's only minimiser."""


class LostToRounding(NotTeachable):
    """A teaching set exists, but no construction of it survives rounding to doubles."""


class NoMinimiser(InvalidInput):
    """The objective approaches its infimum without reaching it."""


class Inconclusive(VerifiedMLError):
    """A reference solver gave no answer that can be relied on. A claim counts that apart."""


class NoOptimum(Inconclusive):
    """A cvxpy program is infeasible or unbounded. A claim fails on that: it may be false."""


class Undecided(VerifiedMLError):
    """One of this library's own computations ran out of range or precision."""
