"""How much of other people's mathematics does `check` read and decide?

    python benchmarks/reach.py draw FOLDER NAME DOCUMENT... [--seed N] [--count N] [--start N]
    python benchmarks/reach.py count FOLDER [--each]

`draw` shuffles all displayed relations of one text, and writes the first few to FOLDER/NAME-01.tex
and so on. Each file has the text before the display, as comments, and the display with its macros
written out. Work through the files in order. Add directives, and any earlier displays that the
relation needs, above the display. Then set `% kind:` to `claim`, or to `given` for a definition,
an assumption or an equation to solve. Files whose kind is still `?` are not counted.

`count` checks each claim, but not the other steps of its display. Times are processor times on one
core, with the reading of the file. Keep FOLDER out of the repository: it holds others' text.
"""

import argparse
import random
import re
import statistics
import time
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from timing import duration, print_header, print_row

import verifiedml as vml
from verifiedml.derivations.checking import Checker
from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.reading import read
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reading.meanings import NO_RELATION
from verifiedml.derivations.steps import Document, Step
from verifiedml.reporting import StepResult

CONTEXT_CHARACTERS = 3000
VERDICTS = ("proved", "refuted", "tested")
EXAMPLES = Path(__file__).parents[1] / "examples/derivations"


@dataclass
class DisplayedRelation:
    display: Display
    number: int
    step: Step


@dataclass
class Outcome:
    path: Path
    is_read: bool
    result: StepResult
    seconds: float


def relations_in(path):
    displays = [item for item in scan(path) if isinstance(item, Display)]
    for place, steps in groupby(read_document(displays).steps, lambda step: step.display):
        for number, step in enumerate(steps, 1):
            if step.latex and step.reason != NO_RELATION:
                yield DisplayedRelation(displays[place - 1], number, step)


def written_out(display):
    formula = ""
    for token in display.tokens[bool(display.environment) :]:
        joins_a_command = token.text[0].isalpha() and re.search(r"\\[A-Za-z]+$", formula)
        formula += f" {token.text}" if joins_a_command else token.with_space
    name = display.environment or "equation"
    return f"\\begin{{{name}}}\n{formula.strip()}\n\\end{{{name}}}\n"


def file_for(relation):
    place = relation.display.place
    before = place.source.text[: place.start]
    if len(before) < CONTEXT_CHARACTERS and Path(place.source.name).is_file():
        lines = Path(place.source.name).read_text(errors="replace").splitlines()
        before = "\n".join(lines[: place.line])
    context = [f"%| {line}" for line in before[-CONTEXT_CHARACTERS:].splitlines() if line.strip()]
    header = [f"% source: {place.location}", f"% step: {relation.number}"]
    header += [f"% relation: {' '.join(relation.step.latex.split())}", "% kind: ?"]
    return "\n".join([*context, *header, written_out(relation.display)])


def draw(options):
    relations = [relation for path in options.documents for relation in relations_in(path)]
    random.Random(options.seed).shuffle(relations)
    options.folder.mkdir(parents=True, exist_ok=True)
    drawn = list(enumerate(relations, 1))[options.start - 1 :][: options.count]
    for number, relation in drawn:
        path = options.folder / f"{options.name}-{number:02}.tex"
        if not path.exists():
            path.write_text(file_for(relation))
            copies = [step.latex for step in read(path).steps]
            if relation.step.latex not in copies[relation.number - 1 : relation.number]:
                print(f"{path}: it is read otherwise than in its source; compare them")
    print(f"{options.name}: {len(drawn)} of {len(relations)} relations")


def field(path, name):
    return re.search(rf"^% {name}: (.*)$", path.read_text(), re.MULTILINE)[1].strip()


def outcome_of(path):
    start = time.process_time()
    steps = read(path).steps
    last = max(step.display for step in steps)
    claim = [step for step in steps if step.display == last][int(field(path, "step")) - 1]
    earlier = [step for step in steps if 0 < step.display < last]
    parts = Checker(jobs=1).check_in_parts([(path, Document((*earlier, claim)))])
    result = [result for part in parts for result in part.results][len(earlier)]
    for finding in (step for step in steps if not step.display):
        print(f"{path}:{finding.line}: {finding.reason}")
    return Outcome(path, not claim.reason, result, time.process_time() - start)


def print_counts(name, others, outcomes):
    verdicts = Counter(outcome.result.verdict for outcome in outcomes)
    counts = [others, len(outcomes), sum(outcome.is_read for outcome in outcomes)]
    print_row(name, *map(str, counts + [verdicts[verdict] for verdict in VERDICTS]))


def print_times(name, outcomes):
    if times := [outcome.seconds for outcome in outcomes]:
        extremes = duration(statistics.median(times)), duration(max(times))
        slow = sum(seconds > 2 for seconds in times)
        print_row(name, str(len(times)), *extremes, str(slow), f"{len(times) / sum(times):.1f}")


def text_of(path):
    return path.stem.rpartition("-")[0]


def count(options):
    kinds = {path: field(path, "kind") for path in sorted(options.folder.glob("*.tex"))}
    others = [path for path, kind in kinds.items() if kind not in ("claim", "?")]
    vml.check(EXAMPLES / "backpropagation.tex", jobs=1)  # so that no step pays for the imports
    outcomes = []
    for path in (path for path, kind in kinds.items() if kind == "claim"):
        outcomes.append(outcome := outcome_of(path))
        if options.each:
            result = outcome.result
            details = result.verdict, duration(outcome.seconds), result.message, result.witness
            print(path.stem, *filter(None, details), sep=" | ", flush=True)
    print_header("text", "not claims", "claims", "read", *VERDICTS)
    for name, own in groupby(outcomes, lambda outcome: text_of(outcome.path)):
        print_counts(name, sum(text_of(path) == name for path in others), list(own))
    print_counts("all", len(others), outcomes)
    print()
    were_read = [outcome for outcome in outcomes if outcome.is_read]
    print_header("steps", "count", "median", "worst", "over 2 s", "steps a second")
    print_times("all", outcomes)
    print_times("read", were_read)
    print_times("read, not proved", [o for o in were_read if o.result.verdict != "proved"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    drawing, counting = commands.add_parser("draw"), commands.add_parser("count")
    for command, run in ((drawing, draw), (counting, count)):
        command.add_argument("folder", type=Path)
        command.set_defaults(run=run)
    drawing.add_argument("name", help="of the text, for its files")
    drawing.add_argument("documents", type=Path, nargs="+")
    drawing.add_argument("--seed", type=int, default=0)
    drawing.add_argument("--count", type=int, default=30)
    drawing.add_argument("--start", type=int, default=1, help="the first place in the shuffle")
    counting.add_argument("--each", action="store_true", help="print each claim's result")
    arguments = parser.parse_args()
    arguments.run(arguments)
