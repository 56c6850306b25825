"""The words for a claim that crashed or hung, with the place in the user's own code."""

import os
import site
import traceback
from pathlib import Path

_LIBRARIES = (
    *(f"{folder}{os.sep}" for folder in (Path(os.__file__).parent, Path(__file__).parents[1])),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "<",
)

CRASHED = "the code under test crashed"


def crashed(error: BaseException) -> str:
    """What was raised, and where."""
    frame = _own_frame(error)
    culprit = frame.name if frame.name.isidentifier() else "it"
    return f"{CRASHED}: {culprit} raised {type(error).__name__} at {_place(frame)}: {error}"


def timed_out(seconds: float, *, drawing: bool, error: BaseException | None = None) -> str:
    """Without an `error`, the process had to be ended."""
    what = "drawing an instance" if drawing else "an instance"
    where = f"it was at {_place(_own_frame(error))}" if error else "its process had to be ended"
    return (
        f"timed out: {what} took more than {seconds:g} s, and {where}. "
        "If it is only slow, give the claim a longer timeout"
    )


def _own_frame(error: BaseException) -> traceback.FrameSummary:
    """The innermost that is not a library's, if there is one."""
    frames = traceback.extract_tb(error.__traceback__)
    return ([frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames)[-1]


def _place(frame: traceback.FrameSummary) -> str:
    return f"{Path(frame.filename).name}:{frame.lineno}"
