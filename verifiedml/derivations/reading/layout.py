"""Sorting the rows and columns of a display into chains of relations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading import remarks
from verifiedml.derivations.reading.cleaning import LABELS, TEXT
from verifiedml.derivations.reading.nodes import upright_name
from verifiedml.derivations.vocabulary import (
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
    quantifier_leads: bool = False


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
    provisos = {row: label[5:-1] for row, label in labels if _is_proviso(label)}
    for number, row in enumerate(rows):
        sorter.add_row(number, row)
        if number in provisos:
            sorter.refuse(remarks.objection_to(provisos[number]))
    return Layout(sorter.statements, labels)


def _is_proviso(label: str) -> bool:
    return label.startswith(r"\tag{") and remarks.has_proviso(label[5:-1])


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
        # A remark that starts a row may govern the rows after it.
        self.problem_from_here = ""
        self.ended = self.has_columns = self.had_columns = False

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
                self._remark(remark, unit, starts_row=starts_row)
            elif self._range_follows():
                self.place -= 1
                self._quantifier()
            else:
                self._mathematics(unit, starts_row=starts_row)
                starts_row = self.ended = False
            self.gap = ""

    def refuse(self, problem: str) -> None:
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
            if self.had_columns and (starts_row or self.gap.count("&") > 1):
                self._start_statement()
                self.refuse("it is unclear which column this row continues; repeat its left side")
            self.chain.relations.append(token)
            self.chain.relation_rows.append(self.number)
            self.chain.sides.append([])
            self.chain.rows.append(self.number)
            return
        side = self.chain.sides[-1]
        if self.is_complete and starts_row:
            self._start_row(token)
        elif starts_row and side and token.text == side[-1].text == "-":
            self._blur(token, "a minus stands at the end of one row and at the start of the next")
        elif self.chain and self.ended:
            self.clause.chains.append(Chain())
        elif self.is_complete and self.gap:
            self._cross_gap(token)
        self.chain.sides[-1] += unit
        self.chain.rows[-1] = self.number

    def _start_row(self, token: Token) -> None:
        """Decides whether a row that starts with a term goes on with the term before it."""
        has_relation = self.last_relation >= self.place
        is_minus = token.text == "-"
        if token.text in OPERATORS and not (is_minus and has_relation):
            return
        if self.ended:
            self._start_statement()
        elif is_minus and (self.one_formula or not self.chain.relations or r"\quad" in self.gap):
            return
        elif is_minus and "&" in self.gap:
            self._blur(token, "a row that starts with - may be new or go on with the last")
        elif has_relation and not self.one_formula and self.chain.relations:
            self._start_statement()
        else:
            self._blur(token, "a row that starts with a term may be new or go on with the last")

    def _start_statement(self) -> None:
        self.statements.append(Statement(problem=self.problem_from_here))

    def _range_follows(self) -> bool:
        """Whether the row ends in a range with no \\forall, as in `, i = 1, \\dots, n`."""
        if not (self.chain.relations and self.is_complete and (self.gap or self.ended)):
            return False
        rest = self.heads[self.place - 1 : self.place + 30]
        if rest[1:2] not in (["="], [r"\in"]) or not OPERATORS.isdisjoint(rest[:4]):
            return False
        return rest[3:5] in ([".", "."], [",", r"\dots"]) or rest[3:7] == [",", "2", ",", r"\dots"]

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
            self._start_statement()
        self.clause.quantifier_leads |= leads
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
            self.refuse(r"\forall names no index")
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

    def _remark(self, words: str, unit: Unit, *, starts_row: bool) -> None:
        core = words.strip(" ,;.")
        is_apart = self.gap or self.ended or remarks.gives_reason(core) or core[:1] in ("(", "[")
        following = self.heads[self.place] if self.place < len(self.heads) else ","
        if core in ("", "and"):
            self.ended = True
        elif remarks.is_for_all(core) and self.chain:
            self._quantifier()
        elif not (is_apart and self.is_complete and remarks.is_harmless(core)):
            self.refuse(remarks.objection_to(words))
            if starts_row:
                self.problem_from_here = remarks.objection_to(words)
            self.ended = self.is_complete
            if not self.ended:
                self.chain.sides[-1] += unit
        elif remarks.leads_on(core):
            self._skip_reason()
        elif following not in _JOINERS | GAPS | _PUNCTUATION and TEXT not in following:
            self.refuse(remarks.objection_to(words))
            self.problem_from_here = remarks.objection_to(words) if starts_row else ""

    def _skip_reason(self) -> None:
        """Passes over the formula in a remark such as `\\text{since } a > 0`."""
        while self.place < len(self.units) and self.heads[self.place] not in GAPS:
            head = self.heads[self.place]
            self.place += 1
            if head.startswith(TEXT) and remarks.has_proviso(head[:-1]):
                self.refuse(remarks.objection_to(head[len(TEXT) : -1]))
            if head.startswith(TEXT) and ")" in head:
                break


def _is_script(side: list[Token]) -> bool:
    """Whether the last token is a script without braces, as in w^* and x_+."""
    return len(side) > 1 and side[-2].text in ("^", "_")
