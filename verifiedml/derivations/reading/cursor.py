"""Moving along one row, and finding where each of its remarks starts and ends."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.cleaning import MIXED_TEXT, words_of
from verifiedml.derivations.reading.remarks import is_label
from verifiedml.derivations.reading.rows import Unit
from verifiedml.derivations.reading.signs import (
    is_bound,
    items_of,
    looks_like_a_condition,
    signs_in,
)
from verifiedml.derivations.vocabulary import ARROWS, GAPS, JOINERS, OPERATORS

PUNCTUATION = frozenset(",;.")


class Cursor:
    """`place` counts the units that are taken. `is_name` tells a \\text that is mathematics."""

    def __init__(self, units: list[Unit], is_name: Callable[[str], bool]) -> None:
        self.units = units
        self.heads = [unit[0].text for unit in units]
        self.place = 0
        self._is_name = is_name
        self._last_relation = max(
            (at for at, head in enumerate(self.heads) if head in JOINERS), default=-1
        )

    def __bool__(self) -> bool:
        return self.place < len(self.units)

    def peek(self, ahead: int = 0) -> str:
        place = self.place + ahead
        return self.heads[place] if 0 <= place < len(self.heads) else ""

    def peek_past_gaps(self) -> str:
        return next((head for head in islice(self.heads, self.place, None) if head not in GAPS), "")

    def take(self) -> Unit:
        self.place += 1
        return self.units[self.place - 1]

    def taken_since(self, start: int) -> list[Token]:
        return [token for unit in self.units[start : self.place] for token in unit]

    def skip_gaps(self) -> None:
        while self.peek() in GAPS:
            self.place += 1

    @property
    def has_relation_ahead(self) -> bool:
        return self._last_relation >= self.place

    def at_punctuation(self) -> bool:
        """Not a decimal point, the comma of 1,000, or a full stop that does not end anything."""
        if self.peek() not in PUNCTUATION:
            return False
        if self.peek(1) in ("", *GAPS) or self._is_text(self.units[self.place + 1][0]):
            return True
        following = self.units[self.place + 1][0]
        in_number = self.peek(-1).isdigit() and following.text.isdigit() and not following.spaced
        return self.peek() != "." and not in_number

    def at_range(self) -> bool:
        """Whether a range with no \\forall follows, as in `i = 1, \\dots, n`."""
        sign = self._after_names()
        rest = self.heads[self.place + sign + 1 : self.place + sign + 13]
        for count, head in enumerate(rest if self.peek(sign) in ("=", r"\in") else ()):
            if head in JOINERS or head in GAPS:
                break
            if rest[count : count + 2] in ([".", "."], [",", r"\dots"]):
                return True
        return False

    def at_membership(self) -> bool:
        """Whether such as `s, t \\in [0, 1]` follows."""
        return self.peek(self._after_names()) == r"\in"

    def _after_names(self) -> int:
        ahead = 1
        while ahead < 9 and self.peek(ahead) == "," and self.peek(ahead - 1).isalpha():
            ahead += 2
        return ahead

    def _is_text(self, token: Token) -> bool:
        words = words_of(token)
        return token.text in MIXED_TEXT or (words is not None and not self._is_name(words))

    def at_remark(self, *, is_apart: bool = False) -> bool:
        """A bracket is one only if it `is_apart` from a whole term."""
        if not self or self.peek(-1) in ("^", "_") or self._at_new_name():
            return False
        head, *inside = self.units[self.place]
        if head.text == r"\forall" or self._is_text(head):
            return True
        if not (is_apart and inside and head.text in ("(", "[", "{")):
            return False
        has_words = self._is_text(inside[0]) or inside[0].text == r"\forall"
        return has_words or (head.text != "{" and bool(signs_in(inside[:-1])))

    def _at_new_name(self) -> bool:
        """Whether the row starts as \\text{MSE} = or \\text{MSE}(w) = does."""
        words = words_of(self.units[0][0]) if self.place == 0 else None
        if not words or not wording.may_be_a_name(words):
            return False
        following = [head for head in self.heads[1:4] if head != "&"]
        return following[:1] in (["="], ["_"]) or following[:2] == ["(", "="]

    def at_term(self) -> bool:
        ends = self.peek() in JOINERS or self.peek() in GAPS or self.peek() in PUNCTUATION
        return bool(self) and not ends and not self.at_remark()

    def _take_formula(self) -> None:
        while self and not (self.peek() in GAPS or self.peek() in ARROWS or self.at_remark()):
            self.place += 1
            if self.peek(-1) == ")":
                # It closes the bracket that the words opened.
                break

    def _at_and(self) -> bool:
        return bool(self) and wording.core(words_of(self.units[self.place][0]) or "") == "and"

    def take_references(self) -> bool:
        """Takes the labels of `by (3) and (4)`, unless one is the start of a term."""
        start = end = self.place
        while self and (is_label(self.units[self.place]) or self.peek() == "," or self._at_and()):
            end = self.place + 1 if is_label(self.units[self.place]) else end
            self.place += 1
        self.place = end
        if self.at_term() or self.peek() in OPERATORS:
            self.place = start
        return self.place > start

    def take_formulas(self) -> None:
        """Takes a formula, those that `and` joins to it, and any mere bounds after a gap."""
        self._take_formula()
        if self and wording.property_named(words_of(self.units[self.place][0]) or ""):
            self.place += 1
        while True:
            end = self.place
            self.skip_gaps()
            if self._at_and():
                self.place += 1
                self.skip_gaps()
            is_apart, start = not GAPS.isdisjoint(self.heads[end : self.place]), self.place
            if self.heads[end - 1] in (")", ".", ";") or not self.at_term():
                break
            self._take_formula()
            if is_apart and (
                self.at_remark() or not all(map(is_bound, items_of(self.taken_since(start))))
            ):
                break
        self.place = end

    def take_indices(self) -> list[Token]:
        """What a quantifier after its claim says."""
        start = self.place
        while self and self.peek() not in ARROWS and not self.at_remark():
            self.place += 1
        return _trimmed(self.taken_since(start))

    def take_leading_quantifier(self) -> list[Token]:
        """It ends at a gap or colon, or else at the last comma, if that leaves it one range."""
        start = cut = self.place
        while self and self.peek() not in ARROWS and not self.at_remark():
            head = self.take()[0].text
            if head in GAPS or head == ":":
                break
            if head in PUNCTUATION and self.peek() not in ("", *GAPS):
                is_decimal_point = head == "." and not self.units[self.place][0].spaced
                cut = cut if is_decimal_point else self.place
        following, rest = self.peek_past_gaps(), _trimmed(self.taken_since(cut))
        # A quantifier may have a row to itself, as in `\forall a, b > 0`.
        is_claim = signs_in(rest) and not (is_bound(rest) or looks_like_a_condition(rest))
        holds_the_claim = following in JOINERS or (is_claim and not following)
        ranges = _trimmed([token for unit in self.units[start:cut] for token in unit])
        if holds_the_claim and ranges and not any(map(signs_in, items_of(ranges)[1:])):
            self.place = cut
        return _trimmed(self.taken_since(start))


def _trimmed(tokens: list[Token]) -> list[Token]:
    tokens = [token for token in tokens if token.text not in GAPS]
    while tokens and tokens[-1].text in PUNCTUATION | {":"}:
        tokens.pop()
    return tokens
