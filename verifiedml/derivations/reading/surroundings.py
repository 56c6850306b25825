"""How far a condition may reach beyond the step that it stands beside."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise, product

from verifiedml.derivations.reading.chains import REACH, Chain, Clause
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.signs import letters_in, looks_like_a_condition


class Surroundings:
    """The links of one clause, and the remarks that are `attached` to each."""

    def __init__(self, clause: Clause, preamble: list[Remark]) -> None:
        chains = list(filter(None, clause.chains))
        self.links = [(c, number) for c in chains for number in range(len(c.relations) or 1)]
        self.attached = [chain.remarks.get(number, []) for chain, number in self.links]
        self._remarks = [remark for remarks in self.attached for remark in remarks]
        self._as_later = [replace(remark, restricts=False) for remark in self._remarks]
        self._places = [place for place, remarks in enumerate(self.attached) for _ in remarks]
        self._everywhere = preamble[-REACH:] + _possible_conditions(chains)[-REACH:]
        self._first_closed = self._reach_of_closing_quantifier()

    def closing(self, place: int) -> list[Remark]:
        """The quantifiers at the end of the clause, if they hold for this link."""
        last = self.attached[-1] if place >= self._first_closed else []
        return [remark for remark in last if remark.role is Role.QUANTIFIER]

    def nearby(self, place: int, own: list[Remark]) -> list[Remark]:
        """Of the later remarks, only a condition at the very end `restricts` this link."""
        cut = bisect_left(self._places, place)
        earlier, later = self._remarks[max(cut - REACH, 0) : cut], self._as_later[cut : cut + REACH]
        last = [remark for remark in self.attached[-1] if remark.role is not Role.REASON]
        others = {remark.text: remark for remark in (*later, *last, *self._everywhere, *earlier)}
        for remark in own:
            others.pop(remark.text, None)
        return [remark for remark in others.values() if remark.facts or remark.restricts]

    def _reach_of_closing_quantifier(self) -> int:
        """It stops at another quantifier, at another chain's condition, and at `hence`."""
        for place in reversed(range(1, len(self.links))):
            chain, number = self.links[place]
            roles = {remark.role for remark in self.attached[place - 1]}
            is_new_claim = number == 0 and (chain.is_conclusion or Role.CONDITION in roles)
            if is_new_claim or Role.QUANTIFIER in roles:
                return place
        return 0


def _possible_conditions(chains: list[Chain]) -> list[Remark]:
    """In `log t < t, t > 0` and `… if a > 0, a = b`, the last part is a claim or a condition."""
    found = []
    mentioned: set[str] = set()
    for before, chain in pairwise(chains):
        mentioned.update(*map(letters_in, before.sides))
        if chain.is_conclusion or chain.remarks or len(chain.relations) not in (1, 2):
            continue
        tokens = chain.link(0) + chain.link(1)[len(chain.sides[1]) :]
        is_range = looks_like_a_condition(tokens) and not mentioned.isdisjoint(letters_in(tokens))
        if is_range or _conditions(before, before.last_link):
            found.append(Remark(tokens, Role.REASON, [tokens]))
    return found


def doubt_about_cases(chain: Chain, number: int) -> str:
    """In `|a| = a if a > 0, = -a if a < 0`, the second link is about |a|, not about a."""
    for above, own in product(_conditions(chain, number - 1), _conditions(chain, number)):
        if above.text != own.text and _letters(above) & _letters(own):
            return "its row may be another case of the row above; repeat its left side"
    return ""


def _conditions(chain: Chain, number: int) -> list[Remark]:
    return [remark for remark in chain.remarks.get(number, ()) if remark.is_premise]


def _letters(remark: Remark) -> set[str]:
    return {letter for fact in remark.facts or () for letter in letters_in(fact)}
