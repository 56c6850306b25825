"""What a command in prose may do, if neither the document nor the reader defines it.

Its name is all there is to go by. Whatever it is, its arguments are not trusted to be groups, nor
to be shown, unless it is one of LaTeX's own.
"""

import re

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.assignments import Assignments
from verifiedml.derivations.documents.expansion import Expander
from verifiedml.derivations.documents.macros import BUILT_IN, Macro, unknown_outcome
from verifiedml.derivations.documents.tokens import SPACE, Token
from verifiedml.derivations.refusals import PastLimit
from verifiedml.derivations.vocabulary import commands

_UNSEEN = commands("phantom hphantom vphantom index")
_INCLUDING = re.compile(r"\\(ExecuteMetaData|CatchFile).*")
_STORING = commands("setbox write")
_SHOWING_A_BOX = commands("usebox box copy unvbox unhbox unvcopy unhcopy")
_NOT_A_GROUP = _SHOWING_A_BOX | commands("lastbox vsplit par")
# They decide whether, when or how often their arguments are read.
_BRANCHING = re.compile(
    r"\\(@?[iI]f..+|.*TF|(At[A-Z]|AddTo|After|Before|every|while|process).*"
    r"|note|todo|mode|opt|(un)?tagged|deleted|replaced)"
)
_DEFINING = re.compile(
    r"\\((re)?new|provide|declare).*(command|cmd|delimiter|operator).*"
    r"|\\.*(cmd|appto|preto|macro|def|foreach|robustify)|\\(g|future)?let(cs)?|\\@t?for",
    re.IGNORECASE,
)
_DECLARING = re.compile(r"\\(new|declare)(?!line|page|block).+", re.IGNORECASE)
_WITHOUT_A_GROUP = commands("lowercase uppercase")


class ForeignCommands:
    def __init__(self, expander: Expander, assignments: Assignments) -> None:
        self._expander = expander
        self._assignments = assignments
        # The doubt about the next group, which goes into a box or a file.
        self.storing = ""

    def guard(self, command: Token) -> None:
        """Doubts what the command may do with what follows it."""
        name, expander = command.text, self._expander
        if name in _UNSEEN:
            expander.stream.argument()
        elif _INCLUDING.fullmatch(name):
            raise PastLimit(f"what {name} includes is not read")
        elif name in _STORING and not self._ends_by_showing_a_box():
            self.storing = f"it is stored by {name} at {command.location}, and may not be shown"
        elif name in _NOT_A_GROUP:
            self.storing = ""
        elif _BRANCHING.fullmatch(name):
            expander.doubt_arguments(unknown_outcome(command))
        elif _DEFINING.fullmatch(name) and self._doubt_what_it_names(command):
            expander.doubt_arguments(f"it is code for {name} at {command.location}")
        elif name in _WITHOUT_A_GROUP or not standard.is_basic(name):
            doubt = f"it is in an argument of {name} at {command.location}, which is not followed"
            expander.doubt_arguments(doubt, but_not_text=True)
        if _DECLARING.fullmatch(name):
            self._note_declaration()

    def _doubt_what_it_names(self, definer: Token) -> bool:
        r"""As in \patchcmd{\a} and \foreach \a/\b. The names are then not carried out."""
        stream, found = self._expander.stream, False
        for ahead in range(min(10, len(stream.waiting))):
            text = stream.peek(ahead)
            if text[0] == "\\" and (not found or stream.peek(ahead - 1) == "/"):
                self._assignments.doubt_meaning(text, definer)
                stream.waiting[-1 - ahead] = definer.reading(BUILT_IN + r"\relax")
                found = True
            elif text not in ("*", "{", "/", SPACE) or (found and text == "{"):
                break
        return found

    def _note_declaration(self) -> None:
        r"""After \newtheorem{lemma} or \newlength\gap, the name is not undefined any more."""
        following = "".join(map(self._expander.stream.peek, range(60)))
        if named := re.match(r"\*?(?:\[[^\]]*\])?\{?\\?([A-Za-z@]+)", following):
            self._expander.meanings.declare(f"\\{named[1]}")

    def _ends_by_showing_a_box(self) -> bool:
        """Whether an environment is open that collects its content, to put a frame around it."""
        meanings = self._expander.meanings
        ends = (meanings[rf"\end{group.kind}"] for group in meanings.groups[-3:])
        code = (token.text for end in ends if isinstance(end, Macro) for token in end.body)
        return not _SHOWING_A_BOX.isdisjoint(code)
