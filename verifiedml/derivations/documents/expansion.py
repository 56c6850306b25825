"""Expanding macros and conditionals, as TeX does before it typesets or defines anything."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from verifiedml.derivations.documents.conditionals import Conditionals
from verifiedml.derivations.documents.layout_macros import LayoutMacros
from verifiedml.derivations.documents.macros import Macro, one_of, unknown_outcome
from verifiedml.derivations.documents.meanings import Meanings
from verifiedml.derivations.documents.standard import built_in_macros
from verifiedml.derivations.documents.tokens import (
    DIRECTIVE,
    END_OF_BRANCH,
    END_OF_FILE,
    PARAGRAPH,
    SPACE,
    Source,
    Stream,
    Token,
    doubt_in,
    doubted,
)
from verifiedml.derivations.refusals import (
    MAX_DOCUMENT_EXPANSION,
    MAX_EXPANSION,
    MAX_NESTING,
    PastLimit,
    Unreadable,
    too_deep,
)
from verifiedml.errors import TooLarge

_T = TypeVar("_T")
# A call takes about as long as this many tokens.
_WORK_OF_A_CALL = 5
_MAX_NAME = 200
_ARGUMENT_BRACKETS = {"{": "}", "[": "]", "<": ">"}


class Expander:
    def __init__(self, meanings: Meanings) -> None:
        self.meanings: Meanings = meanings
        self.stream: Stream = Stream()
        self.conditionals = Conditionals(self)
        self.primitives: dict[str, Callable[[Token], None]] = {
            r"\expandafter": self._expand_after,
            r"\csname": self._command_by_name,
            r"\string": lambda token: self._spell(token, [self.stream.operand()]),
            r"\meaning": self._meaning,
            r"\detokenize": lambda token: self._spell(token, self.group()),
            r"\@ifnextchar": self._if_next,
            **self.conditionals.primitives,
        }
        self._built_in = built_in_macros()
        self._layout = LayoutMacros(meanings)
        self._nesting = 0
        # A call that the author wrote may grow by only so much, with all that it leads to.
        self._calls: set[tuple[Source, int]] = set()
        self._outermost = ""
        self._growth = self._work = 0
        self._expanded: set[str] = set()
        self.in_layout = False

    def next(self) -> Token | None:
        """The next token that expands no further."""
        stream = self.stream
        while stream.waiting:
            token = stream.take()
            if token.text[0] != "\\" or not self.expand(token):
                return token
        return None

    def expand(self, token: Token) -> bool:
        """Puts back what the token gives in one round. False if it is not expandable."""
        meaning = self.meanings[token.text]
        if isinstance(meaning, str):
            meaning = self._built_in.get(meaning, meaning)
        if not isinstance(meaning, Macro) and self.conditionals.is_opener(meaning):
            return self._nested(self.conditionals.open, token)
        if isinstance(meaning, str):
            if meaning in self.primitives:
                self._nested(self.primitives[meaning], token)
            return meaning in self.primitives
        self._start_call(token)
        if meaning.is_layout and not self.meanings.in_formula:
            if self._growth > MAX_EXPANSION or not self._layout.is_followed(token.text):
                return False
            self.in_layout = True
        if self._growth > MAX_EXPANSION:
            limit = f"expands to over {MAX_EXPANSION} tokens"
            raise PastLimit(f"the macro {self._outermost} is recursive, or {limit}")
        waiting = len(self.stream.waiting)
        try:
            self.put_back(meaning.expand(token, self.stream))
        except Unreadable as error:
            self.doubt_arguments(
                f"the use of {token.text} at {token.location} is not read: {error}"
            )
            raise
        if token.text in self._expanded:  # A long macro is no sign of recursion.
            self._growth += max(1, len(self.stream.waiting) - waiting)
        self._expanded.add(token.text)
        return True

    def put_back(self, tokens: list[Token]) -> None:
        self._work += len(tokens) + _WORK_OF_A_CALL
        if self._work > MAX_DOCUMENT_EXPANSION and self.stream.last:
            raise TooLarge(
                f"{self.stream.last.location}: the macros of the document expand to more than "
                f"{MAX_DOCUMENT_EXPANSION:,} tokens"
            )
        self.stream.put_back(tokens)

    def discard(self, count: int, doubt: str) -> None:
        """Drops tokens. If it is in doubt whether TeX does, they stay, in doubt themselves."""
        taken = self.stream.take_many(count)
        if doubt:
            self.put_back(doubted(taken, doubt))

    @contextmanager
    def reading(self, tokens: list[Token]) -> Iterator[None]:
        """Reads these tokens alone, and then goes on where it was."""
        outer = self.stream, self.conditionals.in_force
        self.stream, self.conditionals.in_force = Stream(tokens), []
        try:
            yield
        finally:
            self.stream, self.conditionals.in_force = outer

    def expanded(self, tokens: list[Token]) -> list[Token]:
        """As in the body of an \\edef."""
        result: list[Token] = []
        with self.reading(tokens):
            while self.stream:
                token = self.stream.take()
                meaning = self.meanings[token.text]
                if meaning in (r"\noexpand", r"\protect"):
                    result.append(self.stream.operand())
                elif meaning == r"\unexpanded":
                    result += self.group()
                elif _is_protected(meaning) or not self.expand(token):
                    result.append(token)
        return result

    def text(self, tokens: list[Token]) -> tuple[str, str]:
        """What the tokens spell when expanded, as a name does, and any doubt about it."""
        expanded = self.expanded(tokens)
        text = "".join(token.text for token in expanded if token.text != END_OF_BRANCH)
        return text.strip(), doubt_in(expanded)

    def listed(self, tokens: list[Token]) -> tuple[list[str], str]:
        """As `text`, for names with commas between them."""
        text, doubt = self.text(tokens)
        return [name.strip() for name in text.split(",") if name.strip()], doubt

    def group(self) -> list[Token]:
        """The argument of a primitive, which expands what comes before the brace."""
        if token := self.next():
            self.stream.put_back([token])
        return self.stream.argument()

    def choose(self, call: Token, outcome: bool | None, doubt: str = "") -> None:
        """Keeps the first or the second of the next two arguments, or both if it is not known."""
        doubt = doubt or unknown_outcome(call)
        try:
            branches = [self.stream.argument(), self.stream.argument()]
        except Unreadable:
            self.doubt_arguments(doubt)
            raise
        if outcome is None:
            self.put_back(one_of(branches, call, doubt))
        else:
            self.put_back(doubted(branches[0 if outcome else 1], call.doubt))

    def doubt_arguments(self, doubt: str, *, but_not_text: bool = False) -> None:
        """Doubts the groups that come next, since it is not known what a command does with them.

        With `but_not_text`, they are taken as shown, and only their scope and directives are not.
        """
        stream, taken = self.stream, []
        with suppress(Unreadable):
            while stream:
                if stream.peek() in _ARGUMENT_BRACKETS:
                    taken.append(opener := stream.take().in_doubt(doubt))
                    count = stream.distance_to(_ARGUMENT_BRACKETS[opener.text])
                    content = stream.take_many(count + 1)
                    taken += [
                        t if but_not_text and t.text != DIRECTIVE else t.in_doubt(doubt)
                        for t in content
                    ]
                elif stream.peek() == SPACE or _ends_a_branch(stream.waiting[-1]):
                    taken.append(stream.take())
                else:
                    break
        stream.put_back(taken)

    def _nested(self, action: Callable[[Token], _T], token: Token) -> _T:
        if self._nesting > MAX_NESTING:
            raise too_deep()
        self._nesting += 1
        try:
            return action(token)
        finally:
            self._nesting -= 1

    def _start_call(self, call: Token) -> None:
        if (call.source, call.start) not in self._calls:
            self._calls.add((call.source, call.start))
            self._outermost, self._growth, self._expanded = call.text, 0, set()
            self.in_layout = False

    def _expand_after(self, _: Token) -> None:
        first = self.stream.operand()
        try:
            second = self.stream.take()
            if not self.expand(second):
                self.stream.put_back([second])
        finally:
            self.stream.put_back([first])

    def read_name(self) -> tuple[str, str]:
        """The command that is spelled up to \\endcsname, and any doubt about it."""
        letters: list[Token] = []
        while (token := self.next()) and self.meanings[token.text] != r"\endcsname":
            letters.append(token)
            if token.text in (PARAGRAPH, END_OF_FILE, DIRECTIVE) or len(letters) > _MAX_NAME:
                self.put_back(letters)
                raise Unreadable(r"a closing \endcsname is missing")
        name = "\\" + "".join(token.text for token in letters if token.text != END_OF_BRANCH)
        unknown = next((token for token in letters if len(token.text) > 1), None)
        return name, doubt_in(letters) or (unknown_outcome(unknown) if unknown else "")

    def _command_by_name(self, call: Token) -> None:
        name, doubt = self.read_name()
        if self.meanings.is_defined(name) is False:
            self.meanings.assign(name, r"\relax", doubt or call.doubt)
        self.put_back(doubted([call.reading(name)], doubt))

    def _spell(self, call: Token, tokens: list[Token]) -> None:
        # A look-alike stands for each character that has a role, so that it has none.
        text = "".join(token.text for token in tokens).translate(_WITHOUT_ROLES)
        self.put_back(doubted(map(call.reading, text), doubt_in(tokens)))

    def _meaning(self, call: Token) -> None:
        self.stream.operand()
        self.put_back(one_of([[]], call, unknown_outcome(call)))

    def _if_next(self, call: Token) -> None:
        self.stream.skip_spaces()
        wanted = self.meanings[self.stream.operand().text]
        branches = [self.stream.argument(), self.stream.argument()]
        self.stream.skip_spaces()
        following = self.stream.waiting[-1] if self.stream else call
        if following.text == END_OF_BRANCH:
            self.put_back(one_of(branches, call, following.doubt))
        else:
            chosen = branches[0 if self.meanings[following.text] == wanted else 1]
            self.put_back(doubted(chosen, call.doubt))


_WITHOUT_ROLES = str.maketrans("\\{}$%#&", "＼｛｝＄％＃＆")


def _is_protected(meaning: object) -> bool:
    return isinstance(meaning, Macro) and r"\protected" in meaning.prefixes


def _ends_a_branch(token: Token) -> bool:
    """Whether it may stand between a command in a branch and its arguments after the \\fi."""
    return token.text == END_OF_BRANCH or bool(token.doubt and token.text[0] == "\\")
