"""An error in the user's own code, as one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from verifiedml.errors import InvalidInput, VerifiedMLError


@contextmanager
def users_code(action: str) -> Iterator[None]:
    """Whatever the block raises becomes "cannot `action`", with the error as its cause."""
    try:
        yield
    except VerifiedMLError:
        raise
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"cannot {action}: {summary(error)}") from error


def summary(error: BaseException) -> str:
    """Its type and the first line of its message."""
    return f"{type(error).__name__}: {first_line(error)}".removesuffix(": ")


def first_line(message: object) -> str:
    """Cut short if it is long."""
    return str(message).strip().partition("\n")[0][:300]
