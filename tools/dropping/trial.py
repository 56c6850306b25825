"""The search for a counterexample once a hypothesis is gone, and what counts as one."""

import inspect
import re
import sys
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from unittest import mock

import hypothesis
import numpy as np
from hypothesis.errors import NoSuchExample, Unsatisfiable, UnsatisfiedAssumption

import verifiedml as vml
from verifiedml.testing import Check, replay_claim
from verifiedml.testing.plain import decode, encode

OWN = "counterexample, by the claim's own check"
UNGUARDED = "counterexample, by the claim's own check with the library's guard lifted"
CVXPY = "counterexample, by cvxpy"
RANK = "counterexample, by the bound of Theorem 1"
SUPERFLUOUS = "noted: superfluous"
MEANINGLESS = "noted: no meaning without it"
OPEN = "UNSETTLED"
KINDS = (OWN, UNGUARDED, CVXPY, RANK, SUPERFLUOUS, MEANINGLESS, OPEN)

EXAMPLES = 200
# Most searches end at their first few instances. A rare counterexample gets this many.
RARE = 3000
LEAST_PASSES = 20


@dataclass(frozen=True, eq=False)
class Drop:
    """One hypothesis of a claim, with instances that keep it and instances that lack it.

    Attributes:
        dropped: None if the statement has no meaning without the hypothesis.
        restated: a check of the conclusion alone, which no guard of the library stops.
        conclusion: matches those comparisons of the claim's own check that are its conclusion.
        built_in: the claim's check constructs or tests this condition, so no input can drop it.
        lift_guard: also run the claim's check with codewords of any length allowed.
    """

    hypothesis: str
    kept: object = None
    dropped: object = None
    restated: object = None
    conclusion: str | None = None
    built_in: bool = False
    lift_guard: bool = False
    examples: int = EXAMPLES


@dataclass(frozen=True)
class Finding:
    kind: str
    own_check: str
    detail: str
    witness: str | None = None


@dataclass(frozen=True)
class _Search:
    tally: Counter
    witness: str | None = None
    message: str = ""

    @property
    def holds(self):
        """Whether many instances passed, and nothing else happened."""
        others = set(self.tally) - {"passes", "skips"}
        return not others and self.tally["passes"] >= LEAST_PASSES

    @property
    def summary(self):
        return "refutes" if self.witness else ", ".join(sorted(self.tally))


def try_dropping(claim, drop, seed):
    """What settles this hypothesis: a counterexample, or the claim's note. Never both."""
    is_noted = f"Without {drop.hypothesis}:" in " ".join(claim.statement.split())
    if drop.dropped is None:
        found = Finding(MEANINGLESS, "not run", "")
    else:
        found = _investigate(claim, drop, seed)
    if found.kind != OPEN and is_noted == bool(found.witness):
        missing = f'no counterexample, and no note "Without {drop.hypothesis}: …" in the claim'
        stale = f"the claim notes that there is no counterexample, but {found.detail}"
        return replace(found, kind=OPEN, detail=stale if is_noted else missing)
    return found


def _investigate(claim, drop, seed):
    routes = {}
    if not drop.built_in:
        routes[OWN] = claim.function, drop.conclusion, False
    if drop.lift_guard:
        routes[UNGUARDED] = claim.function, drop.conclusion, True
    if drop.restated:
        routes[CVXPY] = drop.restated, "", False
    searches = {
        kind: _search(*route, drop.dropped, EXAMPLES if kind != CVXPY else drop.examples, seed)
        for kind, route in routes.items()
    }
    own = searches[OWN].summary if OWN in searches else "builds it in"
    refuting = [kind for kind, search in searches.items() if search.witness]
    last = list(searches.values())[-1]
    if not refuting:
        if not last.holds:
            return Finding(OPEN, own, f"it neither fails nor holds: {dict(last.tally)}")
        return Finding(SUPERFLUOUS, own, f"holds on {last.tally['passes']} instances")

    for kind, search in searches.items():
        if search.holds:
            return Finding(OPEN, own, f"a counterexample exists, but this check misses it: {kind}")
    for kind in refuting:
        function, _, lifted = routes[kind]
        control = _search(function, "", lifted, drop.kept, EXAMPLES, seed)
        if not control.holds:
            reason = f"the check does not hold with the hypothesis either: {dict(control.tally)}"
            return Finding(OPEN, own, f"{reason} {control.message}", control.witness)
        with _guard(lifted):
            replayed = replay_claim(replace(claim, function=function), searches[kind].witness)
        if replayed.verdict != "refuted":
            return Finding(OPEN, own, f"the witness replays as {replayed.verdict}")
    kind, first = refuting[0], searches[refuting[0]]
    if kind == CVXPY and "Theorem 1" in first.message:
        kind = RANK
    messages = dict.fromkeys(searches[kind].message for kind in refuting)
    return Finding(kind, own, "; ".join(messages), first.witness)


@cache
def _search(function, conclusion, lifted, instances, examples, seed):
    """The smallest instance on which a comparison that matches `conclusion` fails."""
    names, outcomes = inspect.signature(function).parameters, {}

    def as_text(instance):
        return encode({name: value for name, value in instance.items() if name in names})

    def refutes(instance):
        text = as_text(instance)
        if text not in outcomes:
            outcomes[text] = _outcome(function, conclusion, text)
        return outcomes[text][0] == "refutes"

    settings = hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    )
    try:
        with _guard(lifted), warnings.catch_warnings(action="ignore"):
            found = hypothesis.find(instances, refutes, settings=settings, random=Random(seed))
        witness = as_text(found)
    except (NoSuchExample, Unsatisfiable):
        witness = None
    tally = Counter(outcome for outcome, _ in outcomes.values())
    return _Search(tally, witness, outcomes[witness][1] if witness else "")


def _outcome(function, conclusion, instance):
    try:
        function(Check(), **decode(instance))
    except (vml.Inconclusive, UnsatisfiedAssumption):
        return "skips", ""
    except vml.InvalidInput:
        return "refuses", ""
    except AssertionError as violation:
        message = str(violation).removeprefix("failed: ")
        # NaN fails every comparison, and shows nothing about the theorem.
        counts = conclusion is not None and re.match(conclusion, message)
        is_sound = counts and not re.search(r"\bnan\b", message)
        return "refutes" if is_sound else "fails elsewhere", message
    except Exception:
        return "crashes", ""
    return "passes", ""


def _guard(lifted):
    return _codewords_of_any_length() if lifted else nullcontext()


@contextmanager
def _codewords_of_any_length():
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("verifiedml.multiclass") and "as_codewords" in vars(module):
                stack.enter_context(mock.patch.object(module, "as_codewords", np.asarray))
        yield
