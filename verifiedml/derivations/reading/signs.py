"""The relation signs of a formula, found without reading its terms."""

from collections.abc import Iterator, Sequence

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.vocabulary import (
    BARS,
    BRACKETS,
    CLOSERS,
    GREEK,
    JOINERS,
    RESERVED,
    SYNONYMS,
    commands,
)

_DIRECTIONS = {"<": "≤", "≤": "≤", ">": "≥", "≥": "≥", "≺": "⪯", "⪯": "⪯", "≻": "⪰", "⪰": "⪰"}
_BARS = BARS | commands("lvert rvert lVert rVert")
_IN_A_NUMBER = frozenset("0123456789.-{}/") | {r"\frac", r"\infty"}


def _outside_brackets(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    depth = 0
    for place, token in enumerate(tokens):
        text = SYNONYMS.get(token.text, token.text)
        depth += (text in BRACKETS) - (text in CLOSERS)
        if depth == 0:
            yield place, text


def signs_in(tokens: Sequence[Token]) -> list[str]:
    """Its relations and arrows, outside brackets."""
    return [text for _, text in _outside_brackets(tokens) if text in JOINERS]


def sides_of(tokens: list[Token]) -> list[list[Token]]:
    cuts = [place for place, text in _outside_brackets(tokens) if text in JOINERS]
    return [tokens[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def items_of(tokens: list[Token]) -> list[list[Token]]:
    """Splits `a, b > 0, c < 1.` into `a, b > 0` and `c < 1`."""
    end = len(tokens)
    unopened = sum((t.text in CLOSERS) - (t.text in BRACKETS) for t in tokens)
    while end and (tokens[end - 1].text in ",;." or (tokens[end - 1].text == ")" and unopened)):
        end -= 1
        unopened -= tokens[end].text == ")"
    tokens = tokens[:end]
    if tokens and tokens[0].text == "(" and len(list(_outside_brackets(tokens))) == 1:
        tokens = tokens[1:-1]
    items, start, has_sign = [], 0, False
    for place, text in _outside_brackets(tokens):
        has_sign = has_sign or text in JOINERS
        if has_sign and text in (",", ";"):
            items.append(tokens[start:place])
            start, has_sign = place + 1, False
    return [*items, tokens[start:]]


def letters_in(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens if token.text.isalpha() or token.text in GREEK]


def is_number(tokens: Sequence[Token]) -> bool:
    return bool(tokens) and all(token.text in _IN_A_NUMBER for token in tokens)


def are_names(tokens: Sequence[Token]) -> bool:
    """Such as `a, \\mathbf{x}_i`: there is no operation."""
    return bool(tokens) and all(
        token.text in "_{}," or (token.text.lstrip("\\").isalnum() and token.text not in RESERVED)
        for token in tokens
    )


def is_bound(item: list[Token]) -> bool:
    """Whether it only confines a name, as a > 0 and 0 < t ≤ 1 do."""
    signs = signs_in(item)
    if signs == [r"\in"]:
        return True
    sides = sides_of(item)
    if any(map(is_number, sides[1:-1])):
        return False
    others = [side for side in sides if not is_number(side)]
    return "=" not in signs and len(others) <= len(signs) and any(map(are_names, others))


def looks_like_a_condition(item: list[Token]) -> bool:
    """Whether it only compares names, their magnitudes and numbers, as a ≥ b and |a| < 1 do."""
    sides = [[token for token in side if token.text not in _BARS] for side in sides_of(item)]
    return "=" not in signs_in(item) and all(is_number(side) or are_names(side) for side in sides)


def shares_bounds(first: list[Token], second: list[Token]) -> bool:
    """Whether `0 ≤ a, b ≤ 1` may put both a and b between the outer sides."""
    directions = [_DIRECTIONS.get(sign) for sign in signs_in(first) + signs_in(second)]
    if len(directions) != 2 or directions[0] is None or directions[0] != directions[1]:
        return False
    low, *inner, high = (set(letters_in(side)) for side in sides_of(first) + sides_of(second))
    return all(inner) and (low | high).isdisjoint(inner[0] | inner[1])
