"""The process in which a Python solver runs: pickled instances in, pickled replies out."""

import pickle
import sys

from verifiedml.auditing.blame import summary
from verifiedml.workers.child import connect_to_parent


def serve() -> None:
    """Load the solver, say whether that worked, and answer until the input ends."""
    questions, answer = connect_to_parent()
    sys.path[:], pickled_call = pickle.load(questions)
    try:
        call = pickle.loads(pickled_call)
    except Exception as error:
        answer(summary(error))
        return
    from verifiedml.auditing.calls import attempt

    answer(None)
    while questions.peek():
        answer(attempt(call, *pickle.load(questions)))


if __name__ == "__main__":
    serve()
