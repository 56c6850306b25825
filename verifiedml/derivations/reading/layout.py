"""The layout of a display: its chains of relations, with their remarks and quantifiers."""

from __future__ import annotations

from dataclasses import dataclass, replace

from verifiedml.derivations.documents.tokens import FAULT, Token, spelled
from verifiedml.derivations.reading import remarks, wording
from verifiedml.derivations.reading.chains import REACH, Chain, Statement
from verifiedml.derivations.reading.cleaning import MIXED_TEXT, TEXT, Note, clean
from verifiedml.derivations.reading.cursor import Cursor
from verifiedml.derivations.reading.expectations import MOMENTS
from verifiedml.derivations.reading.nodes import upright_name
from verifiedml.derivations.reading.remarks import Part, Remark, Role
from verifiedml.derivations.reading.rows import Row, rows_of, with_closing_where_joined
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.signs import letters_in, signs_in
from verifiedml.derivations.reading.sorting import ChainSorter
from verifiedml.derivations.vocabulary import ANY_RELATION, FUNCTIONS, GAPS, REDUCTIONS, SOFTMAX


@dataclass
class Layout:
    """`labels` has each with its row. `names` are the remarks that have no effect."""

    statements: list[Statement]
    labels: list[tuple[int, Token]]
    names: list[Remark]


def lay_out(tokens: list[Token], scope: Scope, *, one_formula: bool) -> Layout:
    """With `one_formula`, as in multline, a new row never starts a new equation."""
    cleaned, notes = clean(tokens)
    rows = with_closing_where_joined(rows_of(cleaned))
    sorter = _Sorter(scope, notes, one_formula=one_formula)
    for number, row in enumerate(rows):
        sorter.add_row(number, row)
    sorter.finish()
    labels = [(number, label) for number, row in enumerate(rows) for label in row.labels]
    return Layout(sorter.statements, labels, sorter.names)


class _Sorter(ChainSorter):
    """Takes the remarks and quantifiers out of each row, and gives each to its links."""

    def __init__(self, scope: Scope, notes: list[Note], *, one_formula: bool) -> None:
        super().__init__(one_formula=one_formula)
        self.scope = scope
        self.notes = notes
        self.names: list[Remark] = []
        # The remark that ends just here, with no gap after it.
        self.last_remark: Remark | None = None

    def _is_name(self, words: str) -> bool:
        name = upright_name(words)
        is_operator = name in FUNCTIONS or name in (*REDUCTIONS, SOFTMAX) or words in MOMENTS
        return name in self.scope.names or is_operator

    def add_row(self, number: int, row: Row) -> None:
        cursor, self.last_remark = Cursor(row.units, self._is_name), None
        self._enter_row(number, cursor)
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
        is_apart = bool(self.gap or self.ended) and self.is_complete
        follows_step = is_apart and self.chain.relations
        if cursor.at_remark(is_apart=is_apart):
            self._remark()
        elif follows_step and cursor.at_range():
            self._add_indices(cursor.take_indices())
        elif follows_step and cursor.at_membership() and not self.starts_row:
            self._membership()
        else:
            self._add_unit(cursor.take())
            self.starts_row = self.ended = False
            self.last_remark = None
        self.gap = ""

    def finish(self) -> None:
        for remark in self.for_next_link:
            self.chain.attach(remark, self.chain.last_link)
        self._refuse_shared_bounds()
        # A condition on the last row is often meant for the rows above it too.
        closing = [r for r in self.chain.remarks.get(self.chain.last_link, ()) if r.is_premise]
        for statement in self.statements[:-1]:
            if not statement.clauses[-1].chains[-1].remarks:
                statement.preamble += closing[-REACH:]

    def _note(self, note: Note) -> None:
        parts = remarks.parts_of(note.tokens, self._is_name)
        remark = remarks.of_note(note, parts, self.scope.declares)
        chain = self.chain
        if remark.role is Role.NAME or note.place == "tag":
            self._end_row_with(remark, parts)
        elif note.place == "between":
            self.for_next_link.append(remark)
            self.preamble.append(remark)
            if wording.LOOKS_BACK.match(parts[0].words):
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
        if is_bracket and not parts[0].words and self._is_range(parts[0].formula):
            parts[0] = Part("for", parts[0].formula)
        follows_reason = self.last_remark is not None and self.last_remark.role is Role.REASON
        words = wording.core(parts[0].words)
        is_separator = len(unit) == 1 and wording.SEPARATOR.fullmatch(words)
        joins_a_sign = words and not self.starts_row and cursor.peek_past_gaps() in ANY_RELATION
        if is_separator and joins_a_sign:
            # `a > 0 and < 1` is about a, not about 0.
            self._unclear_on_both_sides(Remark(unit, Role.UNCLEAR))
        if len(unit) == 1 and "(" not in unit[0].text:
            if is_separator:
                self.ended = self.ended or ")" not in unit[0].text
                self.concludes |= bool(wording.CONSEQUENCE.search(words))
                return
            if wording.FOR_ALL.fullmatch(words) and not follows_reason and self._quantifier():
                return
        if not self.is_complete:
            self._misplaced(remarks.of_text(unit, parts, self.scope.declares))
            return
        is_open = not is_bracket and not parts[-1].formula and self._take_rest(parts)
        remark = remarks.in_row(cursor.taken_since(start), parts, self.scope.declares)
        is_enclosed = is_bracket or parts[0].words.startswith(("(", "["))
        if remark.is_premise and follows_reason:
            # As in `since x_i > 0 for all i`.
            remark = replace(remark, role=Role.REASON, facts=None)
        elif self._may_be_mathematics(remark, parts, is_open=is_open, is_enclosed=is_enclosed):
            remark = self._unclear_on_both_sides(remark)
        if self.starts_row and (remark.is_premise or remark.role is Role.UNCLEAR):
            is_indented_comment = self.gap and not cursor and (remark.is_premise or is_enclosed)
            if not is_indented_comment:
                remark = self._unclear_on_both_sides(remark)
                self._governs_the_rest(remark)
        self._end_row_with(remark, parts)
        self.last_remark = remark

    def _may_be_mathematics(
        self, remark: Remark, parts: list[Part], *, is_open: bool, is_enclosed: bool
    ) -> bool:
        """Whether it may be a part of the term before it, or hold the next link of the chain."""
        if self.cursor.at_term() or any(token.text.startswith(FAULT) for token in remark.written):
            return True
        if remark.is_premise or wording.qualifies(wording.core(parts[0].words)):
            return False
        is_apart = self.gap or self.ended or self.last_remark or is_enclosed
        if not (is_apart or wording.STARTS_REASON.match(parts[0].words)):
            return True
        return is_open and remarks.may_hide_a_step(parts[-1])

    def _unclear_on_both_sides(self, remark: Remark) -> Remark:
        """Also gives it to the next link, which may go on from the remark."""
        remark = replace(remark, role=Role.UNCLEAR)
        self.chain.attach(remark, len(self.chain.relations))
        return remark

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
            self._governs_the_rest(remark)

    def _governs_the_rest(self, remark: Remark) -> None:
        """The equations below `s.t.` may be constraints, so they are not refuted."""
        self.preamble.append(Remark(remark.written, Role.REASON, restricts=True))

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
        tokens = cursor.take_leading_quantifier() if leads else cursor.take_indices()
        if leads and self.chain:
            self._start_statement()
        if not tokens:
            self._refuse(r"\forall names no index")
        elif self._names_indices(tokens):
            self._add_indices(tokens)
        elif leads:
            written, parts = cursor.taken_since(start - 1), [Part("for all", tokens)]
            self.clause.remarks.append(remarks.of_text(written, parts, self.scope.declares))
            self.preamble += self.clause.remarks[-1:]
        else:
            cursor.place = start
            return False
        self.clause.quantifier_leads |= leads
        self.ended = not leads
        return True

    def _names_indices(self, tokens: list[Token]) -> bool:
        """Whether a quantifier is over whole numbers, and not over values that are declared."""
        subject, written = next(iter(letters_in(tokens)), ""), spelled(tokens)
        is_listed = r"\dots" in written or ".." in written
        return is_listed or not self.scope.declares_value(subject) or self._is_subscript(subject)

    def _is_range(self, tokens: list[Token]) -> bool:
        """Whether a bracket with no words is such as (i = 1, …, n) or (1 ≤ i ≤ n)."""
        subject, signs = next(iter(letters_in(tokens)), ""), signs_in(tokens)
        has_ends = len(signs) == 2 or r"\dots" in spelled(tokens)
        return has_ends and not self.scope.declares(subject) and self._is_subscript(subject)

    def _is_subscript(self, subject: str) -> bool:
        claim = "".join(token.text for side in self.chain.sides[-2:] for token in side)
        claim = claim.replace(r"\nabla_", "")
        return any(f"{script}{subject}" in claim for script in ("_", "_{", "^{("))

    def _add_indices(self, tokens: list[Token]) -> None:
        quantifier = self.clause.quantifier
        if quantifier and tokens:
            quantifier.append(tokens[0].reading(","))
        quantifier += tokens
        self.ended = True
