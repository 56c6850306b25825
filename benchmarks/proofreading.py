"""`proofread` on documents of your choice: python benchmarks/proofreading.py FILE...

Prints the count of each verdict, the processor time, and every suspect, to be read. It then plants
one typo at a time in steps that held, and counts what becomes of them. The typos are made here,
from the document's tokens, and not by the code that looks for corrections. A typo may leave its
step true, so those that still hold are printed too.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from verifiedml.derivations.documents.formats import scan_with_prose
from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.guessing import Passage, passages
from verifiedml.derivations.guessing.macros import with_guessed_macros
from verifiedml.derivations.proofreading.displays import proofread_display

VERDICTS = ("holds", "suspect", "given", "open")
REVERSED = {r"\leq": r"\geq", r"\le": r"\ge", "<": ">"}
REVERSED |= {new: old for old, new in REVERSED.items()}
OTHER_INDEX = {"i": "j", "j": "i", "k": "k+1", "t": "t+1", "s": "s+1", "n": "n-1"}
# Typos are planted this many displays apart, so that one seldom bears on another.
SPACING = 4


class Typo(NamedTuple):
    """`changes` has new LaTeX for some of the display's tokens, by their numbers."""

    kind: str
    changes: dict[int, str]


def typos(tokens: list[Token], start: int, end: int) -> Iterator[Typo]:
    """Those between two offsets of the source."""
    places = [at for at, token in enumerate(tokens) if token.text != " "]
    texts = [tokens[at].text for at in places]
    for n, (at, text) in enumerate(zip(places, texts, strict=True)):
        if not start <= tokens[at].start < end:
            continue
        before, after = "".join(texts[max(n - 4, 0) : n]), texts[n + 1 : n + 4]
        if text in ("+", "-"):
            yield Typo("sign", {at: "+" if text == "-" else "-"})
        elif text in REVERSED:
            yield Typo("direction", {at: REVERSED[text]})
        elif text == "^" and after[:1] in ([r"\top"], ["T"], [r"\intercal"]):
            yield Typo("transpose", dict.fromkeys(places[n : n + 2], ""))
        elif text == "^" and after in (["{", r"\top", "}"], ["{", "T", "}"]):
            yield Typo("transpose", dict.fromkeys(places[n : n + 4], ""))
        elif text == "^" and after[:1] == ["2"]:
            yield Typo("exponent", dict.fromkeys(places[n : n + 2], ""))
        elif text.isdigit() and before.endswith("=") and "_{" in before:
            yield Typo("limit", {at: "1" if text == "0" else str(int(text) + 1)[-1]})
        elif text in "123456789" and not before.endswith(("_", "_{")):
            is_power = before.endswith(("^", "^{", "^{-"))
            yield Typo("exponent" if is_power else "factor", {at: str(int(text) + 1)[-1]})
            is_coefficient = before.endswith(("+", "-", "=")) and "".join(after)[:1] not in ")}+-="
            if text == "2" and is_coefficient:
                yield Typo("factor", {at: ""})
        elif text in OTHER_INDEX and before.endswith("_"):
            yield Typo("index", {at: f"{{{OTHER_INDEX[text]}}}"})
        elif text == "(" and before.endswith(("-", "2", ")")) and ")" in texts[n:]:
            close = texts.index(")", n)
            inside = set(texts[n + 1 : close])
            if inside & {"+", "-"} and not inside & {"(", r"\right"}:
                yield Typo("bracket", {at: "", places[close]: ""})


def planted(display: Display, typo: Typo) -> Display:
    tokens = [
        new
        for at, token in enumerate(display.tokens)
        for new in (token.writing(typo.changes[at]) if at in typo.changes else [token])
    ]
    return replace(display, tokens=tokens)


def chosen_typo(passage: Passage, held: list[int], rng: Random) -> tuple[Typo, int] | None:
    """One in the relation or right side of a step that held, with each kind equally likely."""
    number = rng.choice(held)
    claim = passage.steps[number].claim
    side = claim.chain.sides[claim.number + 1]
    end = max(token.end for token in side)
    by_kind = defaultdict(list)
    for typo in typos(passage.display.tokens, claim.place.start, end):
        by_kind[typo.kind].append(typo)
    return (rng.choice(by_kind[rng.choice(sorted(by_kind))]), number) if by_kind else None


def plant(
    items: list[Any], held: dict[int, tuple[Passage, list[int]]], rng: Random
) -> Iterator[tuple[str, str]]:
    """The kind and the verdict of one typo in each display that has steps which held."""
    places = [at for at, item in enumerate(items) if isinstance(item, Display)]
    waiting = sorted(held)
    while waiting:
        changed, chosen, later, last = list(items), {}, [], -SPACING
        for display in waiting:
            if display - last < SPACING:
                later.append(display)
            elif found := chosen_typo(*held[display], rng):
                changed[places[display]] = planted(items[places[display]], found[0])
                chosen[display], last = found, display
        waiting = later
        for display, passage in zip(range(last + 1), passages(changed), strict=False):
            if display in chosen:
                typo, number = chosen[display]
                results = proofread_display(passage, 0)
                result = results[min(number, len(results) - 1)]
                is_found = any(each.verdict == "suspect" for each in results[number : number + 2])
                verdict = "suspect" if is_found else result.verdict
                if verdict != "suspect":
                    print(f"{typo.kind} typo, {verdict}: {result.id}: {result.latex}")
                    print(f"    {result.message}")
                yield typo.kind, verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of the displays, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, seconds = Random(options.seed), 0.0
    verdicts: Counter[str] = Counter()
    outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in options.paths:
        started = time.process_time()
        items, held = list(with_guessed_macros(scan_with_prose(path), path, None)), {}
        for display, passage in enumerate(passages(items)):
            results = proofread_display(passage, 0) if rng.random() < options.share else []
            verdicts.update(result.verdict for result in results)
            suspects = [result for result in results if result.verdict == "suspect"]
            for result in suspects:
                print(f"suspect: {result.id}: {result.statement}\n    {result.message}")
                print(f"    {result.suggestion or 'no suggestion'}")
            numbers = [n for n, result in enumerate(results) if result.verdict == "holds"]
            if numbers and not suspects:
                held[display] = passage, numbers
        seconds += time.process_time() - started
        for kind, verdict in plant(items, held, rng):
            outcomes[kind][verdict] += 1
    steps = max(verdicts.total(), 1)
    print(f"\n{verdicts.total()} steps in {seconds:.1f} s, {1000 * seconds / steps:.0f} ms a step")
    print(f"\n| | {' | '.join(VERDICTS)} | share suspect |\n{'| --- ' * 6}|")
    rows = {"as written": verdicts} | {f"{kind} typo": outcomes[kind] for kind in sorted(outcomes)}
    rows["all typos"] = sum(outcomes.values(), Counter())
    for name, counts in rows.items():
        cells = " | ".join(str(counts[verdict]) for verdict in VERDICTS)
        print(f"| {name} | {cells} | {counts['suspect'] / max(counts.total(), 1):.1%} |")


if __name__ == "__main__":
    main()
