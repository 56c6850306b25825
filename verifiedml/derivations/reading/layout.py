"""Sorting the rows and columns of a display into chains of relations."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from verifiedml.derivations.reading.cleaning import LABELS, TEXT
from verifiedml.derivations.reading.nodes import upright_name
from verifiedml.derivations.reading.tokens import Token, as_written
from verifiedml.derivations.reading.vocabulary import (
    ANY_RELATION,
    ARROWS,
    BRACKETS,
    CLOSERS,
    GAPS,
    OPERATORS,
    ROW_BREAK,
)

# One token, or a bracket with all that is in it.
Unit: TypeAlias = list[Token]

_PUNCTUATION = frozenset(",;.")
_JOINERS = ANY_RELATION | ARROWS
_CONDITION = re.compile(
    r"\b(if|iff|for|when|whenever|where|unless|provided|assum\w+|suppos\w+|given|with|at|only|or|"
    r"not|otherwise|else|subject|such|except|up to|some|almost|mod|modulo|as|on|then|case|"
    r"s\.t|a\.s|a\.e|w\.p|w\.h\.p|approx\w*|const\w*)\b|[<>≤≥≠]|\\[lgn]eq?\b|\\in\b",
    re.IGNORECASE,
)
_REASON = re.compile(r"\W*(by|since|because|using|from|see|cf)\b", re.IGNORECASE)
_PROVISO = re.compile(r"\b(if|when|whenever|unless|provided|assuming)\b|\bfor\W*(\$|$)", re.I)
_LEADS_ON = re.compile(r"\b(by|since|because|using|from|of|and|that)$|\([^)]*$", re.IGNORECASE)
_FOR_ALL = re.compile(r"for( all| every| each| any)?", re.IGNORECASE)


@dataclass
class Chain:
    """`rows` has the row where each side ends."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    relation_rows: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=lambda: [0])

    def __bool__(self) -> bool:
        return bool(self.relations or self.sides[0])


@dataclass
class Clause:
    """Chains that are claimed together, for every index that `quantifier` names."""

    chains: list[Chain] = field(default_factory=lambda: [Chain()])
    quantifier: list[Token] = field(default_factory=list)


@dataclass
class Statement:
    """Clauses with arrows between them. A `problem` makes all of it unreadable."""

    clauses: list[Clause] = field(default_factory=lambda: [Clause()])
    arrows: list[Token] = field(default_factory=list)
    problem: str = ""


@dataclass
class Layout:
    statements: list[Statement]
    labels: list[tuple[int, str]]


def lay_out(tokens: list[Token], is_name: Callable[[str], bool], *, one_formula: bool) -> Layout:
    """With `one_formula`, as in multline, a new row never starts a new equation."""
    rows, labels = _rows(tokens)
    sorter = _Sorter(is_name, one_formula)
    for number, row in enumerate(rows):
        sorter.add_row(number, row)
    return Layout(sorter.statements, labels)


def _rows(tokens: list[Token]) -> tuple[list[list[Unit]], list[tuple[int, str]]]:
    rows: list[list[Unit]] = [[]]
    labels: list[tuple[int, str]] = []
    opened: list[str] = []
    for place, token in enumerate(tokens):
        text = token.text
        if text.startswith(LABELS):
            labels.append((len(rows) - 1, text))
        elif text == ROW_BREAK and (
            not opened or _left_open(opened, tokens[place + 1 : place + 60])
        ):
            opened.clear()
            rows.append([])
        else:
            if opened:
                rows[-1][-1].append(token)
            else:
                rows[-1].append([token])
            if text in BRACKETS or text.startswith(r"\begin{"):
                opened.append(text)
            elif opened and (text in CLOSERS or text.startswith(r"\end{")):
                opened.pop()
    return rows, labels


def _left_open(opened: list[str], ahead: list[Token]) -> bool:
    """Whether the next row has a step of its own, which a bracket left open must not swallow."""
    if any(text.startswith(r"\begin") for text in opened[-50:]):
        return False
    previous = "&"
    for token in ahead:
        if token.text == ROW_BREAK or token.text.startswith(r"\begin"):
            break
        if previous == "&" and token.text in ANY_RELATION:
            return True
        previous = token.text
    return False


def _is_harmless(remark: str) -> bool:
    if _REASON.match(remark):
        return not _PROVISO.search(remark)
    return not _CONDITION.search(remark)


class _Sorter:
    def __init__(self, is_name: Callable[[str], bool], one_formula: bool) -> None:
        self.is_name = is_name
        self.one_formula = one_formula
        self.statements = [Statement()]
        self.number = 0
        self.units: list[Unit] = []
        self.heads: list[str] = []
        self.place = self.last_relation = 0
        self.gap = ""
        self.ended = self.has_columns = self.had_columns = self.is_aligned_on_relation = False

    @property
    def clause(self) -> Clause:
        return self.statements[-1].clauses[-1]

    @property
    def chain(self) -> Chain:
        return self.clause.chains[-1]

    @property
    def is_complete(self) -> bool:
        """Whether the side so far could be a whole term."""
        side = self.chain.sides[-1]
        return bool(side) and (side[-1].text not in OPERATORS or _is_script(side))

    def add_row(self, number: int, units: list[Unit]) -> None:
        self.number, self.units, self.place, self.gap = number, units, 0, ""
        self.heads = heads = [unit[0].text for unit in units]
        self.last_relation = max((at for at, h in enumerate(heads) if h in _JOINERS), default=-1)
        self.had_columns, self.has_columns = self.has_columns, False
        starts_row = True
        while self.place < len(units):
            unit, head = units[self.place], heads[self.place]
            self.place += 1
            if head in GAPS:
                self.gap += head
                continue
            if head in _PUNCTUATION and not self._is_inside_number(unit[0]):
                self.ended = True
            elif head == r"\forall":
                self._quantifier()
            elif (remark := self._remark_in(unit)) is not None:
                self._remark(remark, unit)
            else:
                self._mathematics(unit, starts_row=starts_row)
                starts_row = self.ended = False
            self.gap = ""

    def _refuse(self, problem: str) -> None:
        self.statements[-1].problem = self.statements[-1].problem or problem

    def _is_inside_number(self, token: Token) -> bool:
        """A decimal point, the comma of 1,000, or a full stop that does not end anything."""
        following = self.units[self.place][0] if self.place < len(self.units) else None
        if following is None or following.text in GAPS or following.text.startswith(TEXT):
            return False
        if token.text == ".":
            return True
        previous = self.heads[self.place - 2] if self.place > 1 else ""
        return previous.isdigit() and following.text.isdigit() and not following.spaced

    def _mathematics(self, unit: Unit, *, starts_row: bool) -> None:
        token = unit[0]
        if token.text in ARROWS:
            self.statements[-1].arrows.append(token)
            self.statements[-1].clauses.append(Clause())
            return
        if token.text in ANY_RELATION:
            if starts_row and self.had_columns:
                self.statements.append(Statement())
                self._refuse("it is unclear which column this row continues; repeat its left side")
            self.chain.relations.append(token)
            self.chain.relation_rows.append(self.number)
            self.chain.sides.append([])
            self.chain.rows.append(self.number)
            return
        if self.is_complete and starts_row:
            self._start_row(token)
        elif self.chain and self.ended:
            self.clause.chains.append(Chain())
        elif self.is_complete and self.gap:
            self._cross_gap(token)
        self.chain.sides[-1] += unit
        self.chain.rows[-1] = self.number

    def _start_row(self, token: Token) -> None:
        """Decides whether a row that starts with a term goes on with the term before it."""
        has_relation = self.last_relation >= self.place
        if token.text in OPERATORS and not (token.text == "-" and has_relation):
            return
        if has_relation and self.ended:
            self.statements.append(Statement())
        elif (token.text == "-" and (self.one_formula or not self.chain.relations)) or (token.text == "-" and r"\quad" in self.gap):
            return
        elif has_relation and token.text == "-" and "&" in self.gap:
            self._blur(
                token, "a row that starts with - may be a new equation or go on with the last"
            )
        elif (has_relation and not self.one_formula and (self.chain.relations or not self.gap)) or self.ended:
            self.statements.append(Statement())
        else:
            self._blur(token, "a row starts with a term, and may be new or go on with the last")

    def _blur(self, token: Token, doubt: str) -> None:
        advice = r"end the last with a comma, or go on with + or \cdot"
        self.chain.sides[-1].append(token.fault(f"{doubt}; {advice}"))

    def _cross_gap(self, token: Token) -> None:
        if token.text in OPERATORS and token.text != "-":
            return
        if self.chain.relations and self.last_relation >= self.place:
            self.has_columns = self.has_columns or "&" in self.gap
            self.clause.chains.append(Chain())
        elif token.text != "-" and (self.chain.relations or self.gap != "&"):
            self._blur(token, "a term is set apart, and may be a remark or a factor")

    def _quantifier(self) -> None:
        leads = not self.chain or (self.ended and self.place <= 2 and ":" in self.heads)
        if leads and self.chain:
            self.statements.append(Statement())
        quantifier = self.clause.quantifier
        if quantifier:
            quantifier.append(self.units[self.place - 1][0].reading(","))
        while self.place < len(self.units):
            unit, head = self.units[self.place], self.heads[self.place]
            if head in ARROWS or self._remark_in(unit) is not None:
                break
            self.place += 1
            if leads and (head in GAPS or head == ":"):
                break
            if head not in GAPS and head != r"\forall":
                quantifier += unit
        while quantifier and quantifier[-1].text in _PUNCTUATION:
            quantifier.pop()
        if not quantifier:
            self._refuse(r"\forall names no index")
        self.ended = not leads

    def _remark_in(self, unit: Unit) -> str | None:
        head = unit[0].text
        if head.startswith(TEXT):
            words = head[len(TEXT) : -1]
            is_script = self.place > 1 and self.heads[self.place - 2] in ("^", "_")
            return None if is_script or self.is_name(upright_name(words)) else words
        if head in ("(", "[", "{") and len(unit) > 1 and self.is_complete and self.gap:
            words = unit[1].text[len(TEXT) : -1]
            if unit[1].text.startswith(TEXT) and not self.is_name(upright_name(words)):
                pieces = [t.text[len(TEXT) : -1] if TEXT in t.text else t.text for t in unit[1:-1]]
                return f"({' '.join(pieces)})"
        return None

    def _remark(self, words: str, unit: Unit) -> None:
        core = words.strip(" ,;.")
        is_apart = bool(self.gap or self.ended or _REASON.match(core) or core[:1] in ("(", "["))
        if core in ("", "and"):
            self.ended = True
        elif _FOR_ALL.fullmatch(core) and self.chain:
            self._quantifier()
        elif not (is_apart and self.is_complete and _is_harmless(core)):
            if self.is_complete and self.heads.index(unit[0].text) < 2 and self.ended:
                self._refuse(_meaningful(words, unit))
                self.statements.append(Statement())
            self._refuse(_meaningful(words, unit))
            self.ended = self.is_complete
            if not self.ended:
                self.chain.sides[-1] += unit
        elif _LEADS_ON.search(core):
            self._skip_reason()
        elif self.place < len(self.heads) and self.heads[self.place] not in _JOINERS:
            following = self.heads[self.place]
            if not (following in GAPS or following in _PUNCTUATION or TEXT in following):
                self._refuse(_meaningful(words, unit))

    def _skip_reason(self) -> None:
        """Passes over the formula in a remark such as `\\text{since } a > 0`."""
        while self.place < len(self.units) and self.heads[self.place] not in GAPS:
            head = self.heads[self.place]
            if head.startswith(TEXT) and _PROVISO.search(head):
                self._refuse(_meaningful(head[len(TEXT) : -1], self.units[self.place]))
            self.place += 1
            if head.startswith(TEXT) and ")" in head:
                break


def _is_script(side: list[Token]) -> bool:
    """Whether the last token is a script without braces, as in w^* and x_+."""
    return len(side) > 1 and side[-2].text in ("^", "_")


def _meaningful(words: str, unit: Unit) -> str:
    if not words.replace("-", "").isalpha() or _CONDITION.search(words):
        return (
            f'the remark "{words}" may change what is claimed; state a condition with '
            r"`% vml: assume` or \implies, and start a reason with \text{by ...}"
        )
    return (
        f"{as_written(unit)} is neither a declared name nor a remark; "
        r"set a remark apart after the step, as in \quad \text{(...)}"
    )
