"""Finding the displays that are not known for displays, so that none is passed over in silence."""

import re
from collections.abc import Iterable, Iterator

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.documents.tokens import PARAGRAPH, SPACE, Token
from verifiedml.derivations.vocabulary import ANY_RELATION, GREEK, REDUCTIONS, SYNONYMS, commands

MATRICES = frozenset({"array", "cases", "dcases", "matrix", "pmatrix", "bmatrix"})
UNREAD_DISPLAYS = MATRICES | {
    "numcases",
    "subnumcases",
    "darray",
    "dseries",
    "xxalignat",
    "subeqnarray",
    "mathpar",
    *("mini", "maxi", "argmini", "argmaxi"),
}
# LaTeX allows these only in mathematics.
_MATHEMATICAL = (
    GREEK | REDUCTIONS | commands("frac sqrt nabla partial cdot left log exp") | {"^"}
) | (ANY_RELATION - set("=<>"))
_PICTURE = re.compile(r".*(picture|axis|plot|scope|tikz|forest|circuit).*")
_WORD = re.compile(r"[^\W\d]{3}")


def unread(environment: str) -> str:
    return f"the environment {environment} is not read; write the display with align or equation"


def has_relation(tokens: Iterable[Token]) -> bool:
    return any(SYNONYMS.get(text, text) in ANY_RELATION for text in {t.text for t in tokens})


class StrayMathematics:
    """Watches prose for a formula that no known display or dollar sign has opened.

    A run is the text between two ends of paragraphs or environments, without what is in brackets.
    """

    def __init__(self) -> None:
        self._run: list[Token] = []
        self._environment = ""
        self._brackets = 0

    def follow(self, token: Token, plain_text: list[Token], group: str) -> Iterator[Display]:
        """Takes a token and the text after it. `group` is the kind of the innermost one."""
        if token.text == PARAGRAPH or token.text.startswith((r"\begin{", r"\end{")):
            yield from self.end_of_run()
        elif token.text in ("[", "]"):
            self._brackets = max(0, self._brackets + (1 if token.text == "[" else -1))
        else:
            plain_text.insert(0, token)
        if plain_text and group != "{" and not self._brackets:
            self._environment = (
                group if group[:1].isalpha() and not self._run else self._environment
            )
            self._run += plain_text

    def end_of_run(self) -> Iterator[Display]:
        run, environment = self._run, self._environment
        self._run, self._environment, self._brackets = [], "", 0
        if not has_relation(run) or _PICTURE.fullmatch(environment):
            return
        run = list(_without_assignments(run))
        if not has_relation(run):
            return
        tokens = [token for token in run if token.text != SPACE]
        if is_unknown_display(environment, run):
            yield Display(tokens[0], "", tokens, unread(environment))
        elif marks := [t for t in tokens if SYNONYMS.get(t.text, t.text) in _MATHEMATICAL]:
            problem = "this formula stands in no known display; is a macro's definition missing?"
            yield Display(marks[0], "", [marks[0].fault(problem)], problem)


def _without_assignments(tokens: list[Token]) -> Iterator[Token]:
    """Drops an equals sign that a macro gives, or that follows a command such as \\parindent."""
    before = ""
    for token in tokens:
        follows_register = before.startswith("\\") and before not in _MATHEMATICAL
        if token.text != "=" or not (follows_register or token.end > token.start + 1):
            yield token
        before = before if token.text in "0123456789 " else token.text


def is_unknown_display(environment: str, content: list[Token]) -> bool:
    """Whether an environment that LaTeX does not know holds a relation, and no word of prose."""
    letters = "".join(token.text if len(token.text) == 1 else " " for token in content)
    is_known = not environment or standard.is_standard(rf"\{environment}")
    is_prose = _WORD.search(letters) or any(token.text == r"\item" for token in content)
    return not is_known and not is_prose and has_relation(content)
