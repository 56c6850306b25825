"""Each step's formula with the author's macros written out, so that a page can typeset it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from verifiedml.derivations.reading.claims import Claim, ClaimReader
from verifiedml.derivations.reading.document import _Reader
from verifiedml.derivations.reading.files import Files
from verifiedml.derivations.reading.layout import Chain
from verifiedml.derivations.reading.markdown import tokenize_markdown
from verifiedml.derivations.reading.scanner import Directive, Display, Scanner
from verifiedml.derivations.reading.tokens import FAULT, Token, tokenize
from verifiedml.derivations.reading.vocabulary import EVALUATED_AT
from verifiedml.derivations.steps import Document, Step

_MAX_TOKENS = 2_000


def formula(claim: Claim) -> str:
    """The claim as LaTeX. Empty if a part of it could not be read, or it is too long to show."""
    given = claim.premise.chains if claim.premise else []
    links = [_link(chain, number) for chain in given for number in range(len(chain.relations))]
    links.append(_link(claim.chain, claim.number))
    if claim.problem or not all(links):
        return ""
    return rf"{', '.join(links[:-1])} \implies {links[-1]}" if given else links[-1]


def _link(chain: Chain, number: int) -> str:
    left, *right = chain.sides[number : number + 2]
    tokens = [*left, *chain.relations[number : number + 1], *(right[0] if right else ())]
    if len(tokens) > _MAX_TOKENS or any(token.text.startswith(FAULT) for token in tokens):
        return ""
    # A space matters only after a command.
    return "".join(text + " " * (text[1:].isalpha()) for text in _spelled(tokens)).strip()


def _spelled(tokens: Sequence[Token]) -> Iterator[str]:
    """Cleaning turns `\\left. x \\right|_{a}` into `((x)|_{a})`, with one token for both `(`."""
    closers: list[str] = []
    previous = ""
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        text = token.text
        if text == "(":
            pair = ("", "") if token is after else ("(", ")")
            text, closer = (r"\left.", r"\right|") if token is before else pair
            closers.append(closer)
        elif text == ")" and closers:
            text = closers.pop()
        elif text == EVALUATED_AT:
            text = "" if previous == r"\right|" else r"\Big|"
        if text != r"\quad":
            yield text
        previous = text


def read_with_formulas(path: Path) -> tuple[Document, dict[Step, str]]:
    """What `read` gives, and the formula of each step that comes from a display."""
    files, reader = Files(path.parent), _FormulaReader()
    source = files.open(path)
    split = tokenize_markdown if path.suffix.lower() in (".md", ".markdown") else tokenize
    for item in Scanner(list(split(source)), files).scan():
        reader.directive(item) if isinstance(item, Directive) else reader.display(item)
    reader.report_dangling()
    return Document(tuple(reader.steps), tuple(reader.prose)), reader.formulas


class _FormulaReader(_Reader):
    def __init__(self) -> None:
        super().__init__()
        self.formulas: dict[Step, str] = {}

    def _step(
        self, display: Display, claim: Claim | None, reader: ClaimReader, label: str | None
    ) -> Step:
        step = super()._step(display, claim, reader, label)
        self.formulas[step] = formula(claim) if claim else ""
        return step
