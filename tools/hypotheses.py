"""Drop each hypothesis of each claim in turn: python tools/hypotheses.py [CLAIM...]

Exits with 1 unless each has a counterexample or a note in its claim, and every claim is listed.
"""

import argparse
import sys
from collections import Counter

from dropping import boosting, objectives, teaching, trees
from dropping.trial import KINDS, OPEN, try_dropping

import verifiedml as vml
from verifiedml.testing import suite

HYPOTHESES = boosting.HYPOTHESES | trees.HYPOTHESES | teaching.HYPOTHESES | objectives.HYPOTHESES


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", nargs="*", help="ids or their beginnings; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--witnesses", action="store_true", help="print each counterexample")
    options = parser.parse_args(arguments)
    theorems = {id: claim for id, claim in suite.shipped_claims().items() if claim.derivation}
    try:
        claims = suite.select(theorems, options.claims)
    except vml.InvalidInput as error:
        parser.error(str(error))

    counts = Counter()
    print("| claim | dropped | own check | outcome | evidence |\n" + "| --- " * 5 + "|")
    for claim in claims:
        for drop in HYPOTHESES.get(claim.id, []):
            found = try_dropping(claim, drop, options.seed)
            counts[found.kind] += 1
            shown = f" at `{found.witness}`" if options.witnesses and found.witness else ""
            cells = claim.id, drop.hypothesis, found.own_check, found.kind, found.detail + shown
            print(f"| {' | '.join(cells)} |", flush=True)

    print("\n| outcome | hypotheses |\n| --- | --- |")
    for kind in KINDS:
        print(f"| {kind} | {counts[kind]} |")
    print(f"\n{counts.total()} hypotheses of {len(claims)} claims.")
    unlisted = [id for id in theorems if not HYPOTHESES.get(id)]
    unknown = [id for id in HYPOTHESES if id not in theorems]
    for ids, what in ((unlisted, "Claims with no hypotheses listed"), (unknown, "Not claims")):
        if ids:
            print(f"{what}: {', '.join(ids)}")
    return int(bool(counts[OPEN] or unlisted or unknown))


if __name__ == "__main__":
    sys.exit(main())
