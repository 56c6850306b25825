"""Why a piece of a document is not read, and the limits on what is."""

MAX_DOCUMENT_CHARACTERS = 2_000_000
MAX_NOTEBOOK_CHARACTERS = 200_000_000
MAX_FILES = 500
MAX_DOCUMENT_EXPANSION = 4_000_000
MAX_EXPANSION = 10_000
MAX_IN_FORCE = 2_000
MAX_NESTING = 40
MAX_TERM_SIZE = 5_000
MAX_TERM_DEPTH = 120
MAX_DIGITS = 60
MAX_EXPONENT = 1_000
MAX_MATRIX_POWER = 8
MAX_INDEX = 1_000


class Unreadable(Exception):
    """Makes one step or directive unsupported. The message is the reason given to the author."""


class NoArgument(Unreadable):
    def __init__(self) -> None:
        super().__init__("a command lacks an argument")


class ShapeMismatch(Unreadable):
    """The notation is known, but not for values of these shapes."""


class PastLimit(Unreadable):
    """No other reading of the same notation is worth trying."""


def too_deep() -> PastLimit:
    return PastLimit(f"it is nested more than {MAX_NESTING} deep")


def too_large() -> PastLimit:
    return PastLimit(
        f"with its definitions written out it has more than {MAX_TERM_SIZE} parts, "
        f"or more than {MAX_TERM_DEPTH} levels; split it into smaller steps"
    )


def raised_evaluation() -> Unreadable:
    return Unreadable("put brackets around an evaluation before raising it to a power")
