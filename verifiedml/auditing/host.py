"""The process in which a Python solver runs: pickled instances in, pickled replies out."""

import os
import pickle
import sys
from typing import IO

from verifiedml.auditing.blame import summary


def serve() -> None:
    """Load the solver, say whether that worked, and answer until the input ends."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the solver reads or prints must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:], pickled_call = pickle.load(requests)
    try:
        call = pickle.loads(pickled_call)
    except Exception as error:
        _send(replies, summary(error))
        return
    from verifiedml.auditing.calls import attempt

    _send(replies, None)
    while requests.peek():
        _send(replies, attempt(call, pickle.load(requests)))


def _send(replies: IO[bytes], message: object) -> None:
    replies.write(pickle.dumps(message))
    replies.flush()


if __name__ == "__main__":
    serve()
