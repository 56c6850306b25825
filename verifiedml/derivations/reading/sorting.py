"""Sorting the mathematics of a display into chains: where each row and column goes."""

from __future__ import annotations

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.chains import REACH, Chain, Clause, Statement
from verifiedml.derivations.reading.cursor import Cursor
from verifiedml.derivations.reading.remarks import Remark
from verifiedml.derivations.reading.rows import Unit
from verifiedml.derivations.reading.signs import looks_like_a_condition, shares_bounds
from verifiedml.derivations.vocabulary import ANY_RELATION, ARROWS, OPERATORS

_DOTS = (r"\dots", r"\vdots", "...")


class ChainSorter:
    """
    Attributes:
        number, cursor: the row that is being sorted.
        gap: the spacing and column marks since the last unit.
        starts_row: whether the row has had no mathematics yet.
        ended: whether punctuation has ended the last term.
        row_of_dots: the dots, if the last row had nothing else.
        for_next_link: the remarks above the row, which belong to its first link.
        preamble: what rows above may say about every later statement.
        concludes: whether a word such as `hence` stands before the next term.
        listed: the pairs of chains that only a comma parts.
    """

    cursor: Cursor

    def __init__(self, *, one_formula: bool) -> None:
        self.one_formula = one_formula
        self.statements = [Statement()]
        self.number = 0
        self.gap = ""
        self.starts_row = True
        self.ended = self.concludes = self.has_columns = self.had_columns = False
        self.row_of_dots: Token | None = None
        self.for_next_link: list[Remark] = []
        self.preamble: list[Remark] = []
        self.listed: list[tuple[Statement, Chain, Chain]] = []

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

    def _enter_row(self, number: int, cursor: Cursor) -> None:
        self.number, self.cursor, self.gap, self.starts_row = number, cursor, "", True
        self.had_columns, self.has_columns = self.has_columns, False

    def _refuse_shared_bounds(self) -> None:
        for statement, first, second in self.listed:
            are_single = len(first.relations) == len(second.relations) == 1
            if are_single and shares_bounds(first.link(0), second.link(0)):
                statement.problem = statement.problem or (
                    r"0 < a, b < 1 is ambiguous; part two claims with \quad, "
                    "or give each term both bounds"
                )

    def _refuse(self, problem: str) -> None:
        self.statements[-1].problem = self.statements[-1].problem or problem

    def _add_unit(self, unit: Unit) -> None:
        token = unit[0]
        if token.text in ARROWS:
            self.statements[-1].arrows.append(token)
            self.statements[-1].clauses.append(Clause())
            return
        if token.text in ANY_RELATION:
            self._relation(token)
            return
        side = self.chain.sides[-1]
        if self.row_of_dots:
            self._blur(self.row_of_dots, "a row of dots is read only between two relations")
            self.row_of_dots = None
        is_alone = self.starts_row and not self.cursor.peek_past_gaps()
        if token.text in _DOTS and is_alone and self.is_complete and self.chain.relations:
            self.row_of_dots = token
            return
        if self.is_complete and self.starts_row:
            self._start_row(token)
        elif self.starts_row and side and token.text == side[-1].text == "-":
            self._blur(token, "a minus stands at the end of one row and at the start of the next")
        elif self.chain and self.ended:
            self.clause.chains.append(Chain(is_conclusion=self.concludes))
            if not self.gap and self.cursor.peek(-2) == ",":
                self.listed.append((self.statements[-1], self.clause.chains[-2], self.chain))
        elif self.is_complete and self.gap:
            self._cross_gap(token)
        self.chain.sides[-1] += unit
        self.chain.rows[-1] = self.number
        self.concludes = False

    def _relation(self, token: Token) -> None:
        follows_columns = self.had_columns and (self.starts_row or self.gap.count("&") > 1)
        if follows_columns or (self.starts_row and self._ends_in_a_condition()):
            self._start_statement()
            self._refuse("it is unclear which column this row continues; repeat its left side")
        chain = self.chain
        if self._joins_across_dots(token):
            return
        if self.row_of_dots:
            # The steps that are left out may be like the last, or like this one.
            if order := _order_across_dots(chain.relations[-1], token):
                token = token._replace(text=order)
                chain.dotted.add(len(chain.relations))
            else:
                self._refuse("the relations around a row of dots must be = and one of ≤ and ≥")
            self.row_of_dots = None
        chain.relations.append(token)
        chain.relation_rows.append(self.number)
        chain.sides.append([])
        chain.rows.append(self.number)
        while self.for_next_link:
            chain.attach(self.for_next_link.pop(0), chain.last_link)

    def _joins_across_dots(self, token: Token) -> bool:
        """Makes a ≤ ⋯ ≤ b one link."""
        chain = self.chain
        if not chain.relations or "".join(each.text for each in chain.sides[-1]) not in _DOTS:
            return False
        first = chain.relations[-1]
        order = _order_across_dots(first, token)
        if not order or first.source is not token.source:
            return False
        chain.relations[-1] = first._replace(text=order, end=max(first.end, token.end))
        chain.sides[-1], chain.rows[-1] = [], self.number
        chain.dotted.add(chain.last_link)
        while self.for_next_link:
            chain.attach(self.for_next_link.pop(0), chain.last_link)
        return True

    def _ends_in_a_condition(self) -> bool:
        """As the row `|a| = a, a ≥ 0` may, so that the next one does not go on from 0."""
        is_listed = len(self.clause.chains) > 1 and not self.chain.is_conclusion
        is_one_link = len(self.chain.relations) == 1
        return is_listed and is_one_link and looks_like_a_condition(self.chain.link(0))

    def _start_row(self, token: Token) -> None:
        """Decides whether a row that starts with a term goes on with the term before it."""
        has_relation = self.cursor.has_relation_ahead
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
        self.statements.append(Statement(preamble=self.preamble[-REACH:]))

    def _blur(self, token: Token, doubt: str) -> None:
        advice = r"end the last with a comma, or go on with + or \cdot"
        self.chain.sides[-1].append(token.fault(f"{doubt}; {advice}"))

    def _cross_gap(self, token: Token) -> None:
        if token.text in OPERATORS and token.text != "-":
            return
        if self.chain.relations and self.cursor.has_relation_ahead:
            self.has_columns = self.has_columns or "&" in self.gap
            self.clause.chains.append(Chain())
        elif token.text != "-" and (self.chain.relations or self.gap != "&"):
            self._blur(token, "a term is set apart, and may be a remark or a factor")


def _order_across_dots(first: Token, second: Token) -> str | None:
    """A strict one would be false where the dots stand for no steps."""
    orders = {first.text, second.text} - {"="} or {"="}
    return orders.pop() if len(orders) == 1 and orders <= set("=≤≥⪯⪰") else None


def _is_script(side: list[Token]) -> bool:
    """Whether the last token is a script without braces, as in w^* and x_+."""
    return len(side) > 1 and side[-2].text in ("^", "_")
