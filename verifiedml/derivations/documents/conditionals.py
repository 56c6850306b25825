"""Following TeX's conditionals. Where the outcome is not known, every branch is read, in doubt."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.conditions import CONDITIONS, ifthen_condition
from verifiedml.derivations.documents.macros import (
    BUILT_IN,
    Doubtful,
    Meaning,
    one_of,
    unknown_outcome,
)
from verifiedml.derivations.documents.tokens import END_OF_FILE, SPACE, Token, doubt_in, doubted
from verifiedml.derivations.refusals import PastLimit, Unreadable

if TYPE_CHECKING:
    from verifiedml.derivations.documents.expansion import Expander

_ENDERS = (r"\else", r"\or", r"\fi")
_NAMED_LIKE_A_CONDITIONAL = re.compile(r"\\if(?!f.?$).*")
# What follows these is not yet a conditional, unless it is one already.
_NAMING = (r"\newif", r"\let", r"\def", r"\ifx", r"\ifdefined", r"\string")


class Conditionals:
    def __init__(self, expander: Expander) -> None:
        self._expander = expander
        self.in_force: list[Literal["testing", "in its branch"]] = []
        self.primitives: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(_ENDERS, self._end_branch),
            r"\unless": self._unless,
            r"\@either": self._either,
            r"\ifthenelse": self._if_then_else,
        }

    def is_opener(self, meaning: Meaning, ahead: int = 0) -> bool:
        """Whether \\fi ends a command of this meaning. What follows it is `ahead` in the stream."""
        if isinstance(meaning, Doubtful):
            return any(self.is_opener(each, ahead) for each in meaning.candidates)
        if not isinstance(meaning, str) or not _NAMED_LIKE_A_CONDITIONAL.fullmatch(meaning):
            return False
        if meaning in CONDITIONS:
            return True
        if (known := standard.is_conditional(meaning)) is not None:
            return known
        # Of a package that is not read. If it is a command, its branches are arguments.
        return not self._two_groups_follow(ahead)

    def open(self, opener: Token, *, negated: bool = False) -> bool:
        """Goes to the branch that TeX takes. False if it turns out to be no conditional."""
        meaning = self._expander.meanings[opener.text]
        condition = CONDITIONS.get(meaning) if isinstance(meaning, str) else None
        level = len(self.in_force)
        self.in_force.append("testing")
        try:
            branch = condition(self._expander) if condition else None
        except Unreadable:
            branch = None
        # A test may open conditionals of its own, and be over before they are.
        inner = len(self.in_force) - level - 1
        if isinstance(branch, bool):
            branch = 0 if branch != negated else 1
        if branch == 0:
            self.in_force[level] = "in its branch"
            return True
        del self.in_force[level:]
        enders = self._find_enders(inner)
        if not enders:
            if condition:
                raise PastLimit(rf"{opener.text} has no \fi in its file")
            return False
        if branch is None:
            doubt = meaning.doubt if isinstance(meaning, Doubtful) else unknown_outcome(opener)
            self._read_all_branches(enders, opener, doubt)
            return True
        cases = [at for at, name in enders if name == r"\or"]
        otherwise = next(at for at, name in enders if name != r"\or")
        start = cases[branch - 1] if 0 < branch <= len(cases) else otherwise
        if start != enders[-1][0]:
            self.in_force.append("in its branch")
        self._skip(start + 1, opener)
        return True

    def _end_branch(self, ender: Token) -> None:
        if self.in_force[-1:] == ["testing"]:
            self._expander.stream.put_back([ender.reading(BUILT_IN + r"\relax"), ender])
            return
        is_expected = bool(self.in_force and self.in_force.pop())
        if self._expander.meanings[ender.text] != r"\fi" and (enders := self._find_enders(0)):
            if is_expected:
                self._skip(enders[-1][0] + 1, ender)
            else:
                self._read_all_branches(enders, ender, unknown_outcome(ender))

    def _unless(self, _: Token) -> None:
        self.open(self._expander.stream.operand(), negated=True)

    def _either(self, call: Token) -> None:
        self._expander.choose(call, self._outcome(self._expander.stream.argument()))

    def _if_then_else(self, call: Token) -> None:
        condition = self._expander.stream.argument()
        self._expander.choose(call, ifthen_condition(self._expander, condition, self._outcome))

    def _outcome(self, test: list[Token]) -> bool | None:
        """Of a conditional with its operands and nothing else."""
        branches = test[-1].writing(r"\relax\else\relax\relax\fi") if test else []
        try:
            chosen = self._expander.expanded([*test, *branches])
        except Unreadable:
            return None
        outcomes = {(r"\relax",): True, (r"\relax", r"\relax"): False}
        return None if doubt_in(chosen) else outcomes.get(tuple(token.text for token in chosen))

    def _find_enders(self, depth: int) -> list[tuple[int, str]]:
        """Where each \\or, \\else and \\fi of this conditional is. Empty without a \\fi."""
        stream, meanings = self._expander.stream, self._expander.meanings
        enders, previous, count = [], "", 0
        for count, token in enumerate(reversed(stream.waiting)):
            text = token.text
            if text == END_OF_FILE:
                break
            if text[0] == "\\":
                meaning = meanings[text]
                if isinstance(meaning, str) and meaning in _ENDERS:
                    if depth == 0:
                        enders.append((count, meaning))
                    depth -= meaning == r"\fi"
                    if depth < 0:
                        return enders
                elif previous not in _NAMING or meaning in CONDITIONS:
                    depth += self.is_opener(meaning, count + 1)
            previous = text
        stream.spend_on_search(count)
        return []

    def _two_groups_follow(self, ahead: int) -> bool:
        stream = self._expander.stream
        if stream.peek(ahead).startswith("\\"):  # as in \ifempty\name{A}{B}
            ahead += 1
        if stream.peek(ahead) != "{":
            return False
        depth, start = 1, ahead
        while depth and (text := stream.peek(ahead := ahead + 1)):
            depth += (text == "{") - (text == "}")
        stream.spend_on_search(ahead - start)
        return stream.peek(ahead + 1 + (stream.peek(ahead + 1) == SPACE)) == "{"

    def _skip(self, count: int, cause: Token) -> None:
        """If `cause` is in doubt and the end of the skipped text is not, TeX may read that text."""
        stream = self._expander.stream
        *skipped, ender = stream.take_many(count)
        if cause.doubt and not ender.doubt:
            self._expander.put_back(doubted(skipped, cause.doubt))

    def _read_all_branches(self, enders: list[tuple[int, str]], opener: Token, doubt: str) -> None:
        tokens = self._expander.stream.take_many(enders[-1][0] + 1)
        starts = [0, *(at + 1 for at, _ in enders)]
        branches = [tokens[start:at] for start, (at, _) in zip(starts, enders, strict=False)]
        self._expander.put_back(one_of(branches, opener, doubt))
