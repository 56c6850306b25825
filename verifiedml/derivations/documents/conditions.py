"""The tests of conditionals. Each takes its operands, and gives None if the outcome is not known.

An outcome is true or false, or for \\ifcase the number of the branch.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from verifiedml.derivations.documents.macros import Doubtful, Macro
from verifiedml.derivations.documents.standard import built_in_macros
from verifiedml.derivations.documents.tokens import SPACE, Stream, Token, doubt_in, spelled
from verifiedml.derivations.refusals import MAX_DIGITS, Unreadable

if TYPE_CHECKING:
    from verifiedml.derivations.documents.expansion import Expander

_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
# Any other command of LaTeX's own may be a macro, with a body that is not known here.
_PRIMITIVES = (r"\relax", r"\iftrue", r"\iffalse", r"\BooleanTrue", r"\BooleanFalse")


def _same_meaning(expander: Expander) -> bool | None:
    names = expander.stream.operand().text, expander.stream.operand().text
    first, second = (_comparable(expander, name) for name in names)
    if isinstance(first, Doubtful) or isinstance(second, Doubtful):
        return None
    if first == second:
        return True
    defined = [
        meaning in _PRIMITIVES or expander.meanings.is_defined(name)
        for name, meaning in zip(names, (first, second), strict=True)
    ]
    if None in defined:
        return None
    if not all(defined):
        return not any(defined)
    is_simple = [isinstance(m, str) and (len(m) == 1 or m in _PRIMITIVES) for m in (first, second)]
    are_macros = isinstance(first, Macro) and isinstance(second, Macro)
    return False if any(is_simple) or are_macros else None


def _comparable(expander: Expander, name: str) -> Macro | Doubtful | str:
    meaning = expander.meanings[name]
    return built_in_macros()[r"\empty"] if meaning in (r"\empty", r"\@empty") else meaning


def _same_character(expander: Expander) -> bool:
    return _character(expander) == _character(expander)


def _character(expander: Expander) -> str:
    token = expander.next()
    meaning = expander.meanings[token.text] if token else ""
    if isinstance(meaning, str) and (len(meaning) == 1 or meaning == r"\relax"):
        assert token
        if not token.doubt:
            return meaning
    expander.stream.put_back([token] if token else [])
    raise Unreadable("it is not known what this stands for")


def _nonblank(expander: Expander) -> str:
    while (character := _character(expander)) == SPACE:
        pass
    return character


def _number(expander: Expander) -> int:
    sign, digits = 1, _nonblank(expander)
    while digits in ("+", "-"):
        sign, digits = -sign if digits == "-" else sign, _nonblank(expander)
    while (token := expander.next()) and token.text.isdecimal() and not token.doubt:
        digits += token.text
    if token and token.text != SPACE:
        expander.stream.put_back([token])
    # A command that is not known, such as \thepage, may give more digits.
    may_go_on = token and (token.doubt or token.text.startswith((r"\the", r"\number", r"\arabic")))
    if may_go_on or not digits.isdecimal() or len(digits) > MAX_DIGITS:
        raise Unreadable("it is not known what this number is")
    return sign * int(digits)


def _compared_numbers(expander: Expander) -> bool | None:
    left, compare = _number(expander), _COMPARISONS.get(_nonblank(expander))
    return bool(compare(left, _number(expander))) if compare else None


def _name_is_defined(expander: Expander) -> bool | None:
    name, doubt = expander.read_name()
    return None if doubt else expander.meanings.is_defined(name)


CONDITIONS: dict[object, Callable[[Expander], bool | int | None]] = {
    r"\iftrue": lambda _: True,
    r"\iffalse": lambda _: False,
    r"\ifmmode": lambda expander: expander.meanings.in_math,
    r"\ifx": _same_meaning,
    r"\if": _same_character,
    r"\ifnum": _compared_numbers,
    r"\ifodd": lambda expander: _number(expander) % 2 == 1,
    r"\ifcase": _number,
    r"\ifdefined": lambda expander: expander.meanings.is_defined(expander.stream.operand().text),
    r"\ifcsname": _name_is_defined,
}


def ifthen_condition(
    expander: Expander, condition: list[Token], outcome: Callable[[list[Token]], bool | None]
) -> bool | None:
    """A test of the package ifthen, without brackets. `outcome` evaluates a test of TeX's."""
    stream = Stream(condition)
    stream.skip_spaces()
    if not stream or doubt_in(condition):
        return None
    joiners = [at for at, token in enumerate(condition) if token.text.upper() in (r"\AND", r"\OR")]
    if joiners:  # They are taken from the left.
        parts = condition[: joiners[-1]], condition[joiners[-1] + 1 :]
        both = [ifthen_condition(expander, part, outcome) for part in parts if len(joiners) < 20]
        combine = all if condition[joiners[-1]].text.upper() == r"\AND" else any
        return None if not both or None in both else combine(both)
    head = stream.take()
    if head.text in (r"\not", r"\NOT"):
        inner = ifthen_condition(expander, stream.take_many(len(stream.waiting)), outcome)
        return None if inner is None else not inner
    try:
        if head.text == r"\boolean":
            found = outcome(head.writing(rf"\csname if{stream.word()}\endcsname"))
        elif head.text == r"\isundefined":
            found = outcome([*head.writing(r"\unless\ifdefined"), *stream.argument()])
        elif head.text == r"\isempty":
            found = not spelled(stream.argument())
        elif head.text == r"\equal":
            found = _equal_texts(*(expander.expanded(stream.argument()) for _ in range(2)))
        else:
            with expander.reading(condition):
                found, stream = _compared_numbers(expander), expander.stream
    except Unreadable:
        return None
    stream.skip_spaces()
    return None if stream else found


def _equal_texts(first: list[Token], second: list[Token]) -> bool | None:
    if doubt_in([*first, *second]):
        return None
    if [token.text for token in first] == [token.text for token in second]:
        return True
    # A command of LaTeX's own may expand to any text, but hardly to none.
    has_command = any(len(token.text) > 1 for token in (*first, *second))
    return None if has_command and first and second else False
