"""What a remark does to the step that it stands beside.

A remark is words and formulas. Only one that is certainly a name, such as (Jensen), has no effect.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from verifiedml.derivations.documents.tokens import FAULT, Token, as_written, spelled
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.cleaning import MIXED_TEXT, TEXT, Note, words_of
from verifiedml.derivations.reading.signs import (
    are_names,
    is_bound,
    items_of,
    letters_in,
    shares_bounds,
    sides_of,
    signs_in,
)
from verifiedml.derivations.vocabulary import ANY_RELATION, GAPS, JOINERS

_LABEL = re.compile(r"[(\[] ?([A-Za-z]? ?[\d.]*[a-z']?|[ivx]+|\*+|\\star|\\dagger) ?[)\]]")


class Role(Enum):
    NAME = auto()  # It has no effect.
    HIDDEN = auto()  # The page does not show it. It is only reported.
    REASON = auto()  # It is reported. A proof does without it, and a counterexample must meet it.
    CONDITION = auto()  # It is a premise.
    QUANTIFIER = auto()  # It is a premise, and replaces what is assumed about its variables.
    UNCLEAR = auto()  # The step is unsupported.


class Part(NamedTuple):
    """Words, and the formula after them. Either may be empty."""

    words: str
    formula: list[Token]


@dataclass(frozen=True, eq=False)
class Remark:
    """
    Attributes:
        facts: its relations, one by one; None if it may say more than they do.
        restricts: whether it may be a condition that later steps rely on.
    """

    written: Sequence[Token]
    role: Role
    facts: list[list[Token]] | None = None
    restricts: bool = False

    @cached_property
    def text(self) -> str:
        return as_written(self.written).rstrip(" ,;.")

    @property
    def is_premise(self) -> bool:
        return self.role in (Role.CONDITION, Role.QUANTIFIER)

    @property
    def objection(self) -> str:
        faults = [token.text for token in self.written if token.text.startswith(FAULT)]
        if faults:
            return faults[0].removeprefix(FAULT)
        word = words_of(self.written[0]) if len(self.written) == 1 else None
        if word and word.isalpha() and not wording.qualifies(word):
            return (
                rf"\text{{{word}}} is neither a declared name nor a remark; "
                r"set a remark apart after the step, as in \quad \text{(...)}"
            )
        return (
            f'the remark "{self.text}" may change what is claimed; state a condition with '
            r"`% vml: assume` or \implies, give a claim its own row, "
            r"and set a reason apart as in \quad \text{(by ...)}"
        )


def parts_of(tokens: Sequence[Token], is_name: Callable[[str], bool]) -> list[Part]:
    parts = [Part("", [])]
    for before, token in pairwise([None, *tokens]):
        assert token is not None
        words = "for all" if token.text == r"\forall" else words_of(token)
        is_script = before is not None and before.text in ("_", "^", "{")
        if token.text in MIXED_TEXT or token.text in GAPS:
            continue
        if words is None or (parts[-1].formula and is_script) or is_name(words):
            parts[-1].formula.append(token)
        elif (stated := wording.property_named(words)) and are_names(parts[-1].formula):
            name = list(parts[-1].formula)
            for text in stated:
                parts[-1].formula.extend(name if text == "#" else [token.reading(text)])
        elif parts[-1].formula:
            parts.append(Part(words, []))
        else:
            parts[-1] = Part(f"{parts[-1].words} {words}".strip(), [])
    return parts


def is_label(tokens: Sequence[Token]) -> bool:
    """Such as (3), (a) and (*)."""
    return len(tokens) < 12 and bool(_LABEL.fullmatch(spelled(tokens)))


def of_text(
    written: Sequence[Token], parts: list[Part], is_declared: Callable[[str], bool]
) -> Remark:
    remark = replace(
        _reason(written, parts, is_declared), restricts=_may_restrict(parts, is_declared)
    )
    lead, *links = (wording.core(part.words) for part in parts)
    formulas = [part.formula for part in parts if part.formula]
    if formulas and set(links) <= {"", "and"}:
        if wording.IF.fullmatch(lead):
            return replace(remark, role=Role.CONDITION, facts=_facts(formulas))
        if wording.WHERE.fullmatch(lead) and all(map(_introduces, _facts(formulas) or [[]])):
            return replace(remark, role=Role.CONDITION, facts=_facts(formulas))
        if wording.FOR_ALL.fullmatch(lead):
            return replace(remark, role=Role.QUANTIFIER, facts=_facts(formulas))
    if wording.qualifies(_sentence(parts)) or _draws_a_conclusion(parts):
        return replace(remark, role=Role.UNCLEAR)
    return remark


def _introduces(fact: list[Token]) -> bool:
    """Whether it gives a name its value or range, as b = a² and b > 0 do, and claims no more."""
    return is_bound(fact) or (signs_in(fact) in (["="], [r"\in"]) and are_names(sides_of(fact)[0]))


def in_row(
    written: Sequence[Token], parts: list[Part], is_declared: Callable[[str], bool]
) -> Remark:
    """A relation in it may be a claim, unless it is a mere bound or is given as a reason."""
    remark = of_text(written, parts, is_declared)
    if remark.role is Role.REASON and _states_after(wording.ADDITION, parts):
        return replace(remark, role=Role.UNCLEAR)
    if remark.role is Role.REASON and not wording.STARTS_REASON.match(parts[0].words):
        items = [item for part in parts for item in items_of(part.formula)]
        if any(signs_in(item) and not is_bound(item) for item in items):
            return replace(remark, role=Role.UNCLEAR)
    return remark


def of_note(note: Note, parts: list[Part], is_declared: Callable[[str], bool]) -> Remark:
    """Notes are freer in their wording than the rows are, so less is refused."""
    written = note.written
    if note.place == "hidden":
        return Remark(written, Role.HIDDEN)
    words = _sentence(parts)
    is_proviso = bool(wording.PROVISO.search(words))
    has_sign = wording.has_sign(words) or any(t.text in JOINERS for p in parts for t in p.formula)
    only_names = note.place == "brace" or not any(part.words for part in parts)
    if only_names and not (has_sign or is_proviso or wording.PROPERTY.search(words)):
        return Remark(written, Role.NAME)
    remark = of_text(written, parts, is_declared)
    if note.place == "brace":
        # It is about its own term, which only two steps hold.
        remark = replace(remark, restricts=False)
    is_condition = note.place != "between" and (remark.is_premise or is_proviso)
    if is_condition or remark.role is Role.NAME or _draws_a_conclusion(parts):
        return remark
    return replace(remark, role=Role.REASON, facts=remark.facts or None)


def _sentence(parts: list[Part]) -> str:
    return " ".join(wording.core(part.words) + (" $" if part.formula else "") for part in parts)


def _draws_a_conclusion(parts: list[Part]) -> bool:
    """As `so $a = b$` does, and `$\\leq 1$`, which may go on with the chain."""
    starts_with_sign = any(signs_in(part.formula[:1]) and part.formula[1:] for part in parts)
    return starts_with_sign or _states_after(wording.CONSEQUENCE, parts)


def _states_after(lead: re.Pattern[str], parts: list[Part]) -> bool:
    """Whether a relation follows such words, other than as in `then, since $a > 0$`."""
    return any(
        lead.search(words)
        and signs_in(formula)
        and not wording.ENDS_IN_PREMISE.search(wording.core(words))
        for words, formula in parts
    )


def _may_restrict(parts: list[Part], is_declared: Callable[[str], bool]) -> bool:
    letters = [letter for part in parts for letter in letters_in(part.formula)]
    if letters and not any(map(is_declared, letters)):
        return False
    # As in `$P$ idempotent` and `since $A$ has full rank`.
    lead = wording.core(parts[0].words)
    if parts[1:] and are_names(parts[0].formula) and wording.STARTS_STATEMENT.search(lead):
        return True
    return any(signs_in(part.formula) for part in parts) or wording.may_restrict(_sentence(parts))


def _reason(
    written: Sequence[Token], parts: list[Part], is_declared: Callable[[str], bool]
) -> Remark:
    words = " ".join(wording.core(part.words) for part in parts)
    stated = [part for part in parts if not _only_refers(part)]
    if wording.may_state_a_fact(" ".join(part.words for part in parts), is_declared):
        return Remark(written, Role.REASON)
    if not stated:
        return Remark(written, Role.NAME, [])
    leads = [wording.core(part.words) for part in stated]
    if wording.NEGATION.search(words) or not all(
        wording.ENDS_IN_REASON.search(lead) or wording.ENDS_IN_FACT.search(lead) for lead in leads
    ):
        return Remark(written, Role.REASON)
    return Remark(written, Role.REASON, _facts([part.formula for part in stated]))


def _only_refers(part: Part) -> bool:
    """Whether its formula, if any, is a number, a label, or the subject of a definition."""
    if any(token.text in JOINERS for token in part.formula):
        return False
    return (
        all(token.text in "0123456789.,;()[]" for token in part.formula)
        or is_label(part.formula)
        or bool(wording.CITES_DEFINITION.search(part.words))
    )


def _facts(formulas: list[list[Token]]) -> list[list[Token]] | None:
    """None if a chain may have run on into them, or they can be read in two ways."""
    items = [item for formula in formulas for item in items_of(formula)]
    for item in items:
        signs = signs_in(item)
        is_interval = set(signs) <= set("<≤") or set(signs) <= set(">≥")
        if not ANY_RELATION.issuperset(signs) or (len(signs) > 1 and not is_interval):
            return None
    return None if any(shares_bounds(*pair) for pair in pairwise(items)) else items


def may_hide_a_step(part: Part) -> bool:
    """For a formula that follows words in the row, with no bracket to show where they end."""
    signs, lead = signs_in(part.formula), wording.core(part.words)
    if not signs:
        return not (wording.STARTS_REASON.match(part.words) or part.words.count("("))
    if not wording.ENDS_IN_REASON.search(lead) and part.words.count("(") <= part.words.count(")"):
        return True
    if len(signs) > 1:
        return not all(map(is_bound, items_of(part.formula)))
    # In `by 3.1 = x`, the left side is only a reference.
    left = spelled(part.formula[: [t.text for t in part.formula].index(signs[0])])
    is_reference = not re.search("[A-Za-z]", left) or left.startswith((r"\mathrm", TEXT))
    return is_reference and left not in ("0", "1") and lead.lower().endswith(("by", "from"))
