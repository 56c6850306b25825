"""Sorting the rows and columns of a display into chains of relations, with their remarks."""

from __future__ import annotations

from dataclasses import dataclass, replace

from verifiedml.derivations.documents.tokens import FAULT, Token, spelled
from verifiedml.derivations.reading import remarks, wording
from verifiedml.derivations.reading.chains import REACH, Chain, Clause, Statement
from verifiedml.derivations.reading.cleaning import MIXED_TEXT, TEXT, Note, clean
from verifiedml.derivations.reading.cursor import Cursor
from verifiedml.derivations.reading.nodes import upright_name
from verifiedml.derivations.reading.remarks import Part, Remark, Role
from verifiedml.derivations.reading.rows import Row, Unit, rows_of
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.signs import letters_in, shares_bounds
from verifiedml.derivations.vocabulary import (
    ANY_RELATION,
    ARROWS,
    FUNCTIONS,
    GAPS,
    OPERATORS,
    REDUCTIONS,
)


@dataclass
class Layout:
    """`labels` has each with its row. `names` are the remarks that have no effect."""

    statements: list[Statement]
    labels: list[tuple[int, Token]]
    names: list[Remark]


def lay_out(tokens: list[Token], scope: Scope, *, one_formula: bool) -> Layout:
    """With `one_formula`, as in multline, a new row never starts a new equation."""
    cleaned, notes = clean(tokens)
    rows = rows_of(cleaned)
    sorter = _Sorter(scope, notes, one_formula)
    for number, row in enumerate(rows):
        sorter.add_row(number, row)
    sorter.finish()
    labels = [(number, label) for number, row in enumerate(rows) for label in row.labels]
    return Layout(sorter.statements, labels, sorter.names)


class _Sorter:
    def __init__(self, scope: Scope, notes: list[Note], one_formula: bool) -> None:
        self.scope = scope
        self.notes = notes
        self.one_formula = one_formula
        self.statements = [Statement()]
        self.names: list[Remark] = []
        self.number = 0
        self.cursor = Cursor([], self._is_name)
        self.gap = ""
        self.starts_row = True
        # A remark above a row belongs to the next link, and may govern all that come after.
        self.for_next_link: list[Remark] = []
        self.preamble: list[Remark] = []
        self.problem_from_here = ""
        # The remark that ends just here, with no gap after it.
        self.last_remark: Remark | None = None
        self.ended = self.has_columns = self.had_columns = False
        # The chains that only a comma parts from the one before.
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

    def _is_name(self, words: str) -> bool:
        name = upright_name(words)
        return name in self.scope.names or name in FUNCTIONS or name in REDUCTIONS

    def add_row(self, number: int, row: Row) -> None:
        self.number, self.gap, self.starts_row, self.last_remark = number, "", True, None
        self.cursor = cursor = Cursor(row.units, self._is_name)
        self.had_columns, self.has_columns = self.has_columns, False
        notes = [(place, self.notes[index]) for place, index in reversed(row.notes)]
        # Wherever a tag is written, it stands at the end of its row.
        notes.sort(key=lambda pair: pair[1].place != "tag")
        while cursor:
            while notes and notes[-1][0] <= cursor.place and notes[-1][1].place != "tag":
                self._note(notes.pop()[1])
            self._next_unit()
        for _, note in reversed(notes):
            self._note(note)

    def _next_unit(self) -> None:
        cursor = self.cursor
        if cursor.peek() in GAPS:
            self.gap += cursor.take()[0].text
            self.last_remark = None
            return
        if cursor.at_punctuation():
            cursor.take()
            self.ended = True
            return
        is_apart = self.is_complete and bool(self.gap or self.ended)
        if cursor.at_remark(is_apart=is_apart):
            self._remark()
        elif is_apart and self.chain.relations and cursor.at_range():
            self._add_indices(cursor.take_indices(leads=False))
        elif is_apart and self.chain.relations and cursor.at_membership() and not self.starts_row:
            self._membership()
        else:
            self._mathematics(cursor.take())
            self.starts_row = self.ended = False
            self.last_remark = None
        self.gap = ""

    def finish(self) -> None:
        for remark in self.for_next_link:
            if remark.role is Role.REASON:
                self.chain.attach(remark, self.chain.last_link)
        for statement, first, second in self.listed:
            are_single = len(first.relations) == len(second.relations) == 1
            if are_single and shares_bounds(first.link(0), second.link(0)):
                statement.problem = statement.problem or (
                    r"0 < a, b < 1 is ambiguous; part two claims with \quad, "
                    "or give each term both bounds"
                )

    def _refuse(self, problem: str) -> None:
        self.statements[-1].problem = self.statements[-1].problem or problem

    def _mathematics(self, unit: Unit) -> None:
        token = unit[0]
        if token.text in ARROWS:
            self.statements[-1].arrows.append(token)
            self.statements[-1].clauses.append(Clause())
            return
        if token.text in ANY_RELATION:
            self._relation(token)
            return
        side = self.chain.sides[-1]
        if self.is_complete and self.starts_row:
            self._start_row(token)
        elif self.starts_row and side and token.text == side[-1].text == "-":
            self._blur(token, "a minus stands at the end of one row and at the start of the next")
        elif self.chain and self.ended:
            self.clause.chains.append(Chain())
            if not self.gap and self.cursor.peek(-2) == ",":
                self.listed.append((self.statements[-1], self.clause.chains[-2], self.chain))
        elif self.is_complete and self.gap:
            self._cross_gap(token)
        self.chain.sides[-1] += unit
        self.chain.rows[-1] = self.number

    def _relation(self, token: Token) -> None:
        if self.had_columns and (self.starts_row or self.gap.count("&") > 1):
            self._start_statement()
            self._refuse("it is unclear which column this row continues; repeat its left side")
        chain = self.chain
        chain.relations.append(token)
        chain.relation_rows.append(self.number)
        chain.sides.append([])
        chain.rows.append(self.number)
        while self.for_next_link:
            chain.attach(self.for_next_link.pop(0), chain.last_link)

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
        preamble = self.preamble[-REACH:]
        self.statements.append(Statement(problem=self.problem_from_here, preamble=preamble))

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

    def _note(self, note: Note) -> None:
        parts = remarks.parts_of(note.tokens, self._is_name)
        remark = remarks.of_note(note, parts, self.scope.declares)
        chain = self.chain
        if remark.role is Role.NAME or note.place == "tag":
            self._end_row_with(remark, parts)
        elif note.place == "between":
            self.for_next_link.append(remark)
            self.preamble.append(remark)
            self.statements[-1].preamble.append(remark)
        elif note.place == "brace":
            chain.attach(remark, *{chain.last_link, len(chain.relations)})
        else:
            chain.attach(remark, chain.last_link)

    def _remark(self) -> None:
        cursor, start = self.cursor, self.cursor.place
        unit = cursor.take()
        is_bracket = len(unit) > 1 and unit[0].text not in MIXED_TEXT
        parts = remarks.parts_of(unit[1:-1] if is_bracket else unit, self._is_name)
        words = wording.core(parts[0].words) if len(unit) == 1 else None
        follows_reason = self.last_remark is not None and self.last_remark.role is Role.REASON
        if words is not None and wording.SEPARATOR.fullmatch(words) and "(" not in unit[0].text:
            self.ended = self.ended or ")" not in unit[0].text
            return
        if words and wording.FOR_ALL.fullmatch(words) and not follows_reason and self._quantifier():
            return
        if not self.is_complete:
            self._misplaced(remarks.of_text(unit, parts, self.scope.declares))
            return
        is_open = not is_bracket and not parts[-1].formula and self._take_rest(parts)
        remark = remarks.in_row(cursor.taken_since(start), parts, self.scope.declares)
        opening = parts[0].words
        is_apart = self.gap or self.ended or self.last_remark or opening.startswith(("(", "["))
        may_be_a_term = not (is_apart or wording.STARTS_REASON.match(opening)) or cursor.at_term()
        if remark.is_premise and follows_reason:
            remark = Remark(remark.written, Role.REASON)
        elif any(token.text.startswith(FAULT) for token in remark.written) or (
            cursor.at_term()
            if remark.is_premise
            else may_be_a_term or (is_open and remarks.may_hide_a_step(parts[-1]))
        ):
            remark = replace(remark, role=Role.UNCLEAR)
            # The chain may go on from the formula of the remark.
            self.chain.attach(remark, len(self.chain.relations))
        is_comment = self.gap and not cursor and (remark.is_premise or is_bracket or "(" in opening)
        if (
            self.starts_row
            and not is_comment
            and (remark.is_premise or remark.role is Role.UNCLEAR)
        ):
            remark = replace(remark, role=Role.UNCLEAR)
            self.chain.attach(remark, len(self.chain.relations))
            self.problem_from_here = remark.objection
        self._end_row_with(remark, parts)
        self.last_remark = remark

    def _membership(self) -> None:
        """The t ∈ [0, 1] after a step is its range, unless the step gives the value of t."""
        cursor, start = self.cursor, self.cursor.place
        is_value = spelled(self.chain.sides[0]) == cursor.peek()
        cursor.take_formulas()
        parts = [Part("for", cursor.taken_since(start))]
        remark = remarks.of_text(parts[0].formula, parts, self.scope.declares)
        self._end_row_with(replace(remark, role=Role.UNCLEAR) if is_value else remark, parts)

    def _take_rest(self, parts: list[Part]) -> bool:
        """Adds the formulas that follow the last words in the row, and says if there were any."""
        cursor, words = self.cursor, parts[-1].words
        lead = wording.core(words)
        if words.endswith((")", "]")):
            return False
        end = cursor.place
        if wording.ENDS_IN_REASON.search(lead) or not wording.STARTS_REASON.match(words):
            cursor.skip_gaps()
        start = cursor.place
        if not cursor.at_term():
            cursor.place = end
            return False
        if not (wording.STARTS_REASON.match(words) and cursor.take_references()):
            cursor.take_formulas()
        taken = remarks.parts_of(cursor.taken_since(start), self._is_name)
        formula = list(taken[0].formula)
        for part in taken[1:]:
            formula += [formula[-1].reading(","), *part.formula]
        parts[-1] = Part(words, formula)
        return True

    def _misplaced(self, remark: Remark) -> None:
        """A remark where a term should be. At the start of a row, it may govern all the rest."""
        first, last = remark.written[0], remark.written[-1]
        is_name, is_apart = remark.role is Role.NAME, self.cursor.peek() in GAPS
        if not self.chain and is_name and is_apart and first.text.startswith(f"{TEXT}("):
            self.names.append(remark)
            return
        fault = first.fault(remark.objection)._replace(end=max(first.end, last.end))
        if self.chain or self.cursor.peek() in ANY_RELATION or (is_name and not is_apart):
            self.chain.sides[-1].append(fault)
        else:
            self._refuse(remark.objection)
            self.clause.remarks.append(replace(remark, role=Role.UNCLEAR))
            self.problem_from_here = remark.objection

    def _end_row_with(self, remark: Remark, parts: list[Part]) -> None:
        """Gives it to the links that end in this row, and as a premise only to the last chain."""
        if remark.role is Role.NAME:
            self.names.append(remark)
            return
        if remark.role is Role.QUANTIFIER and self._names_indices(parts[0].formula):
            for part in parts:
                self._add_indices(part.formula)
            return
        own = self.chain
        own.attach(remark, *(self._links_in_row(own) or [own.last_link]))
        for chain in self.clause.chains[-REACH:-1]:
            if chain.last_link not in chain.remarks:
                chain.attach(replace(remark, role=Role.REASON), *self._links_in_row(chain))

    def _links_in_row(self, chain: Chain) -> range:
        first = len(chain.relations)
        while first > max(len(chain.relations) - REACH, 0) and chain.rows[first] == self.number:
            first -= 1
        return range(first, len(chain.relations))

    def _quantifier(self) -> bool:
        """Takes one that names indices or leads its claim. Any other is a remark like the rest."""
        cursor, start = self.cursor, self.cursor.place
        leads = not self.chain or (self.ended and start <= 2 and ":" in cursor.heads)
        tokens = cursor.take_indices(leads=leads)
        if leads and self.chain:
            self._start_statement()
        if not tokens:
            self._refuse(r"\forall names no index")
        elif self._names_indices(tokens):
            self._add_indices(tokens)
        elif leads:
            written, parts = cursor.taken_since(start - 1), [Part("for all", tokens)]
            self.clause.remarks.append(remarks.of_text(written, parts, self.scope.declares))
        else:
            cursor.place = start
            return False
        self.clause.quantifier_leads |= leads
        self.ended = not leads
        return True

    def _names_indices(self, tokens: list[Token]) -> bool:
        """Whether a quantifier is over whole numbers, and not over values that are declared."""
        subject, written = next(iter(letters_in(tokens)), ""), spelled(tokens)
        if r"\dots" in written or ".." in written or not self.scope.declares_value(subject):
            return True
        claim = "".join(token.text for side in self.chain.sides[-2:] for token in side)
        return any(f"{script}{subject}" in claim for script in ("_", "_{", "^{("))

    def _add_indices(self, tokens: list[Token]) -> None:
        quantifier = self.clause.quantifier
        if quantifier and tokens:
            quantifier.append(tokens[0].reading(","))
        quantifier += tokens
        self.ended = True


def _is_script(side: list[Token]) -> bool:
    """Whether the last token is a script without braces, as in w^* and x_+."""
    return len(side) > 1 and side[-2].text in ("^", "_")
