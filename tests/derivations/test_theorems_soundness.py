"""Random theorems with random proofs, each judged by brute force over small sizes and values.

The conclusion is a slight change of the hypothesis, so that a slip in a move would prove it.
"""

import os
import random
from fractions import Fraction
from itertools import product

from verifiedml.derivations import obligations
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.refuter import Refuter

EXAMPLES = int(os.environ.get("SOUNDNESS_EXAMPLES", "60"))
VALUES = -1, 0, 1
DECLARATIONS = ["size n", r"let x \in \mathbb{R}", r"let a_i \in \mathbb{R} for i = 1..n"]
RANGES = {
    "1..n": lambda n: range(1, n + 1),
    "2..n": lambda n: range(2, n + 1),
    "1..n-1": lambda n: range(1, n),
    r"\{-1, 0, 1\}": lambda n: VALUES,
    r"\{0, 1\}": lambda n: (0, 1),
}
ORDERS = {"=": (0,), r"\neq": (-1, 1), "<": (-1,), r"\leq": (-1, 0), ">": (1,), r"\geq": (0, 1)}
INDICES, REALS = "jk", "uv"


def term(draw, bound):
    members = [f"a_{name}" for name in bound if name in INDICES]
    atom = draw.choice(["x", "0", "1", "2", "n", "a_1", "a_n", *bound * 2, *members * 3])
    return draw.choice([atom] * 8 + [f"1/{atom}", f"{atom}^2"])


def statement(draw, bound=(), depth=3):
    """A tuple of a connective and its parts."""
    kind = draw.choice(["relation"] + ["forall", "exists"] * depth + ["land", "lor", "implies"] * 2)
    unused = [name for name in INDICES + REALS if name not in bound]
    if kind == "relation" or not depth:
        return draw.choice(list(ORDERS)), term(draw, bound), term(draw, bound)
    if kind in ("forall", "exists"):
        name = draw.choice(unused)
        return kind, name, span_for(draw, name), statement(draw, (*bound, name), depth - 1)
    return kind, statement(draw, bound, depth - 1), statement(draw, bound, depth - 1)


def span_for(draw, name):
    return draw.choice([span for span in RANGES if (".." in span) == (name in INDICES)])


def changed(draw, whole, bound=()):
    kind, *parts = whole
    if kind in ORDERS:
        options = (draw.choice(list(ORDERS)), *parts), (kind, term(draw, bound), parts[1])
    elif kind in ("forall", "exists"):
        name, span, body = parts
        options = [
            (draw.choice(["forall", "exists"]), *parts),
            (kind, name, span_for(draw, name), body),
            (kind, name, span, changed(draw, body, (*bound, name))),
            (*body[:3], (kind, name, span, body[3])) if len(body) == 4 else whole,
        ]
    else:
        first, second = parts
        options = [
            *parts,
            (draw.choice(["land", "lor", "implies"]), second, first),
            (kind, changed(draw, first, bound), second),
            (kind, first, changed(draw, second, bound)),
        ]
    return draw.choice(options)


def written(whole):
    kind, *parts = whole
    if kind in ORDERS:
        return f"{parts[0]} {kind} {parts[1]}"
    if kind in ("forall", "exists"):
        return rf"\{kind} {parts[0]} \in {parts[1]} : {written(parts[2])}"
    return rf"[{written(parts[0])}] \{kind} [{written(parts[1])}]"


def value(text, point):
    if text.startswith("1/"):
        return 1 / Fraction(value(text[2:], point))
    if text.endswith("^2"):
        return value(text[:-2], point) ** 2
    if text.startswith("a_"):
        return point["a"][value(text[2:], point) - 1]
    return int(text) if text.isdigit() else point[text]


def holds(whole, point):
    kind, *parts = whole
    if kind in ORDERS:
        try:
            gap = value(parts[0], point) - value(parts[1], point)
        except ZeroDivisionError:
            return False
        return (gap > 0) - (gap < 0) in ORDERS[kind]
    if kind in ("forall", "exists"):
        name, span, body = parts
        found = (holds(body, point | {name: each}) for each in RANGES[span](point["n"]))
        return all(found) if kind == "forall" else any(found)
    first, second = (holds(part, point) for part in parts)
    return {"land": first and second, "lor": first or second, "implies": second or not first}[kind]


def counterexample(hypothesis, conclusion):
    families = (a for n in (1, 2, 3) for a in product(VALUES, repeat=n))
    points = ({"n": len(a), "a": a, "x": x} for a in families for x in VALUES)
    return next((p for p in points if holds(hypothesis, p) and not holds(conclusion, p)), None)


def move(draw, names):
    name, other = draw.choice(names), draw.choice(names)
    values = ["1", "n", "2", name] if name in INDICES else ["0", "1", "x", "1/x", "a_1", name]
    chosen = draw.choice(values + [other] * ((name in INDICES) == (other in INDICES)))
    test = term(draw, (name,)), term(draw, ())
    return draw.choice(
        [
            [f"obtain {name}"],
            [f"take {name} = {chosen}"],
            [f"apply hypothesis with {name} = {chosen}"],
            [f"apply hypothesis with {name} = {chosen}", f"obtain {other}"],
            [f"apply hypothesis with {name} = i for i = 2..n"],
            ["apply hypothesis"],
            ["contradiction"],
            [rf"let {name} \in {span_for(draw, name)}"],
            [f"induction on {name}", "step"],
            ["case {} > {}".format(*test), r"case {} \leq {}".format(*test)],
        ]
    )


def document(draw, hypothesis, conclusion):
    text = written(hypothesis) + written(conclusion)
    names = [name for name in INDICES + REALS if rf"{name} \in" in text] or ["j"]
    moves = [line for _ in range(draw.randrange(3)) for line in move(draw, names)]
    before = [*DECLARATIONS, f"assume {written(hypothesis)}", "theorem drawn"]
    lines = [f"% vml: {line}" for line in (*before, *moves, "qed")]
    lines.insert(len(before), rf"\[ {written(conclusion)} \]")
    return "\n".join(lines)


def test_no_random_proof_shows_a_false_theorem(monkeypatch):
    monkeypatch.setattr(Refuter, "is_plainly_false", lambda *_: False)
    monkeypatch.setattr(obligations, "MAX_WORK", obligations.MAX_WORK // 40)
    monkeypatch.setattr(obligations, "_GLANCE", obligations.MAX_WORK)
    proved = false = 0
    for seed in range(EXAMPLES):
        draw = random.Random(seed)
        hypothesis = statement(draw)
        conclusion = changed(draw, hypothesis)
        point = counterexample(hypothesis, conclusion)
        false += point is not None
        for _ in range(12 if point else 1):
            text = document(draw, hypothesis, conclusion)
            steps = read_text(text).steps[-1].theorem.steps
            if not any(step.reason for step in steps) and all(
                obligations.is_discharged(step.obligation, Refuter()) for step in steps
            ):
                assert point is None, f"seed {seed} is false at {point}:\n{text}"
                proved += 1
    assert min(proved, false) > EXAMPLES // 20
