r"""Reading a statement: relations joined by \forall, \exists, \implies, \lor and \land."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import takewhile

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.cleaning import LABELS, MIXED_TEXT, words_of
from verifiedml.derivations.reading.conditions import leaves_sizes
from verifiedml.derivations.reading.declarations import DECLARING, find_word, split_tokens_at_for
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import split, structure
from verifiedml.derivations.reading.random_dependence import hidden_by_a_quantifier
from verifiedml.derivations.reading.scope import (
    Declaration,
    Definition,
    Fact,
    Name,
    Scope,
    with_declaration,
)
from verifiedml.derivations.reading.signs import is_number, items_of, sides_of, signs_in
from verifiedml.derivations.refusals import MAX_NESTING, Unreadable, too_deep
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.binding import Unknown, free_in
from verifiedml.derivations.theorems.formulas import Formula, Quantifiable
from verifiedml.derivations.theorems.goals import Known
from verifiedml.derivations.theorems.substitution import substitute
from verifiedml.derivations.vocabulary import (
    ARROWS,
    BRACKETS,
    CLOSERS,
    JOINERS,
    OPERATORS,
    ROW_BREAK,
    commands,
)

_AND, _OR, _NOT, _FALSE = r"\land", r"\lor", r"\neg", r"\bot"
_QUANTIFIERS = commands("forall exists")
_SYNONYMS = {r"\wedge": _AND, r"\vee": _OR, r"\lnot": _NOT, "∧": _AND, "∨": _OR, "¬": _NOT}
_SYNONYMS |= {"∃": r"\exists", "⊥": _FALSE}
_WORDS = {"and": _AND, "or": _OR}
_GAP, _NEW_ROW = r"\quad", "%new row"
_BREAKS = _GAP, ROW_BREAK, "&"
_CONNECTIVES = ARROWS | {_AND, _OR}
_LOGIC = _CONNECTIVES | {r"\exists", _NOT, _FALSE}
# A break beside one of these only lays the statement out.
_UNFINISHED = JOINERS | OPERATORS | _CONNECTIVES | {":"}


def is_statement(tokens: list[Token]) -> bool:
    """Whether the cleaned tokens have more logic than a chain of relations with a range has."""
    tokens = _with_usual_signs(tokens)
    if not tokens:
        return False
    outer = {text for _, text in _top_level(tokens)}
    is_quantified = tokens[0].text == r"\forall" and ":" in outer
    is_enclosed = _is_enclosed(tokens) and is_statement(tokens[1:-1])
    has_word = any(words_of(token) == "or" for token in tokens) or find_word(tokens, "or")
    return bool(is_quantified or is_enclosed or has_word or not outer.isdisjoint(_LOGIC))


def inner_scope(scope: Scope) -> Scope:
    """One whose declarations and assumptions do not reach the given one."""
    inner = copy(scope)
    inner.names = dict(scope.names)
    return inner


def hide(scope: Scope, new: Declaration) -> None:
    """Declares a name, and keeps what is assumed about any older one."""
    scope.names[new.name.base] = with_declaration(scope.names, new)


def declarations_in(scope: Scope, formula: Formula) -> frozenset[Declaration]:
    free = set(free_in(formula))
    return frozenset(
        each
        for declarations in scope.names.values()
        for each in declarations
        if (each.meaning.variable if isinstance(each.meaning, t.Index) else each.meaning) in free
    )


def note(scope: Scope, known: Known) -> None:
    """Lets the reader know it too, since an index must be seen to be within its range."""
    about = declarations_in(scope, known.formula)
    scope.add(Fact(assumption, about) for assumption in known.assumptions or [None])


def assume_statement(scope: Scope, formula: Formula, tokens: list[Token]) -> None:
    refuse_namesakes(formula)
    named = (each for token in tokens for each in scope.names.get(token.text, ()))
    defined = {each for each in named if isinstance(each.meaning, Definition)}
    reason = f"the assumption at {tokens[0].location} has logic that only a theorem can use"
    about = declarations_in(scope, formula) | defined
    scope.add([Fact(None, about, doubt=reason, statement=formula)])


class StatementReader:
    """`names` has those of the variables that a quantifier has declared."""

    def __init__(self) -> None:
        self.names: dict[Quantifiable, Name] = {}
        self._depth = 0

    def read(self, scope: Scope, tokens: list[Token]) -> Formula:
        """The tokens are cleaned."""
        self._depth = 0
        return self._statement(scope, _without_layout(_with_usual_signs(tokens)))

    def _statement(self, scope: Scope, tokens: list[Token]) -> Formula:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep()
        if not tokens:
            raise Unreadable("a part of the statement is missing")
        formula = self._loosest(scope, tokens)
        self._depth -= 1
        return formula

    def _loosest(self, scope: Scope, tokens: list[Token]) -> Formula:
        if _starts_with_quantifier(tokens):
            return self._quantified(scope, tokens)
        _refuse_unclear_reach(tokens)
        if len(sides := _split(tokens, r"\iff")) > 1:
            if len(sides) > 2:
                raise Unreadable(r"put brackets around each \iff but one")
            ways = [self._implication(scope, *way) for way in (sides, sides[::-1])]
            return f.Conjunction(tuple(ways))
        if len(sides := _split(tokens, r"\implies")) > 1:
            if len(sides) > 2:
                raise Unreadable(r"two \implies may be a chain or be nested; add brackets")
            return self._implication(scope, *sides)
        if len(sides := _split(tokens, _OR)) > 1:
            return _not_random(f.any_of(self._statement(scope, side) for side in sides))
        if len(sides := _split(tokens, _AND, _GAP, _NEW_ROW)) > 1:
            return f.all_of(self._statement(scope, side) for side in sides)
        if tokens[0].text == _NOT:
            return f.for_all((), [_not_random(self._statement(scope, tokens[1:]))], f.FALSE)
        if _is_enclosed(tokens):
            return self._statement(scope, tokens[1:-1])
        if [token.text for token in tokens] == [_FALSE]:
            return f.FALSE
        return _obeyed(inner_scope(scope), "assume", tokens)

    def _implication(self, scope: Scope, first: list[Token], second: list[Token]) -> Formula:
        premise, inner = _not_random(self._statement(scope, first)), inner_scope(scope)
        note(inner, Known.of(premise))
        return f.for_all((), [premise], self._statement(inner, second))

    def _quantified(self, scope: Scope, tokens: list[Token]) -> Formula:
        is_unique = tokens[0].text == r"\exists" and tokens[1].text == "!"
        colon = next(place for place, text in _top_level(tokens) if text == ":")
        inner = inner_scope(scope)
        declared, condition = _declare(inner, tokens[0], tokens[1 + is_unique : colon])
        self.names |= declared
        body = self._statement(inner, tokens[colon + 1 :])
        whole = f.Existential(tuple(declared), f.all_of([condition, body]))
        if reason := hidden_by_a_quantifier(whole, scope.assumptions):
            raise Unreadable(reason)
        if tokens[0].text == r"\forall":
            return f.for_all(declared, [_not_random(condition)], body)
        plain = f.exists(declared, whole.body)
        return f.Conjunction((plain, _uniqueness(whole))) if is_unique else plain


def _refuse_unclear_reach(tokens: list[Token]) -> None:
    """A row, or an item of a list, may be meant as a statement of its own."""
    if len(_split(tokens, _NEW_ROW)) > 1 and len(_split(tokens, _OR, *ARROWS)) > 1:
        raise Unreadable(r"a new row stands beside \implies or \lor; write \land, or add brackets")
    sides = _split(tokens, _OR) if len(_split(tokens, *ARROWS)) == 1 else []
    for side in sides if len(sides) > 1 else ():
        if side and not _starts_with_quantifier(side) and not _is_enclosed(side):
            is_list = len(items_of(split_tokens_at_for(side)[0])) > 1
            if is_list or len(_split(side, _GAP)) > 1:
                raise Unreadable(r"a list stands beside \lor; write \land, or add brackets")


def refuse_namesakes(formula: Formula) -> None:
    """After `define g = 2x`, the g of `∀x: g > 0` does not move with that x, as it seems to."""
    free = {_spelling(each) for each in free_in(formula)}
    for variable in f.quantified_in(formula):
        if _spelling(variable) in free:
            raise Unreadable(
                f"{variable.name} is quantified, but a definition or another part has the "
                f"{variable.name} that was declared before; rename one, or make it a parameter"
            )


def _spelling(unknown: Unknown) -> tuple[str, int]:
    return unknown.name, 0 if isinstance(unknown, t.IndexVariable) else len(unknown.family)


def _uniqueness(existence: f.Existential) -> Formula:
    first, second = substitute(existence, {}), substitute(existence, {})
    equalities: list[Formula] = []
    for a, b in zip(first.variables, second.variables, strict=True):
        text = f"there is only one {a.name}"
        if isinstance(a, t.IndexVariable) and isinstance(b, t.IndexVariable) and a.range:
            equalities.append(f.compared(t.Index(a), "=", t.Index(b), text))
        elif isinstance(a, t.Symbol) and isinstance(b, t.Symbol):
            indices = [t.IndexVariable("i", span) for span in a.family]
            left, right = (t.Variable(x.shape, x, tuple(map(t.Index, indices))) for x in (a, b))
            equalities.append(f.for_all(indices, (), f.Holds(t.Relation(left, "=", right), text)))
        else:
            raise Unreadable(r"\exists! is not read for a size")
    variables = *first.variables, *second.variables
    return f.for_all(variables, [_not_random(first.body), second.body], f.all_of(equalities))


def _not_random(formula: Formula) -> Formula:
    if f.is_random(formula):
        raise Unreadable("a random premise or alternative may hold at some outcomes only")
    return formula


def _obeyed(scope: Scope, keyword: str, tokens: list[Token]) -> Formula:
    """What the directive adds to the assumptions."""
    before = set(scope.assumptions)
    DECLARING[keyword](scope, tokens, as_written(tokens))
    return f.all_of(f.formula_of(each) for each in scope.assumptions if each not in before)


def _declare(
    scope: Scope, quantifier: Token, tokens: list[Token]
) -> tuple[dict[Quantifiable, Name], Formula]:
    """The variables between a quantifier and its colon, and the conditions on them."""
    head, clause = split_tokens_at_for(tokens)
    if not head:
        raise Unreadable("a quantifier needs a variable")
    indices = {x.text for item in items_of(clause) for x in sides_of(item)[0]} - {","}
    declared: dict[Quantifiable, Name] = {}
    conditions = []
    for item in items_of(head):
        signs, sides = signs_in(item), sides_of(item)
        is_family = not indices.isdisjoint(token.text for token in item[1:])
        tail = [item[0].reading(r"\forall"), *clause] if is_family else []
        before = {each for names in scope.names.values() for each in names}
        if signs == [r"\in"] and "".join(x.text for x in sides[1]) in (r"\mathbb{N}", r"\mathbbN"):
            for name in _names(sides[0]):
                hide(scope, Declaration(name, t.Index(t.IndexVariable(str(name)))))
        elif signs == [r"\in"] or (signs == ["="] and ".." in as_written(sides[1])):
            member = [*sides[0], item[0].reading(r"\in"), *sides[1], *tail]
            conditions.append(_obeyed(scope, "let", member))
        else:
            subjects = sides[1:-1] or [side for side in sides if not is_number(side)][:1]
            for name in [] if is_family else _names(*subjects):
                if name not in declared.values():
                    _refuse_possible_bound(scope, name, item, declared.values())
                    hide(
                        scope, Declaration(name, _like_its_namesake(scope, name, quantifier, item))
                    )
            conditions += [_obeyed(scope, "assume", [*item, *tail])] if signs else []
        new = [each for names in scope.names.values() for each in names if each not in before]
        for each in sorted(new, key=_place_among(item)):
            variable = each.meaning.variable if isinstance(each.meaning, t.Index) else each.meaning
            if not isinstance(variable, t.IndexVariable | t.Symbol):
                raise Unreadable(f"{each.name} cannot be quantified")
            declared[variable] = each.name
        if not (new or signs):
            raise Unreadable(rf"give {as_written(item)} its set, as in x \in \mathbb{{R}}^d")
    return declared, f.all_of(conditions)


def _refuse_possible_bound(
    scope: Scope, name: Name, item: list[Token], earlier: Iterable[Name]
) -> None:
    """In `∃ x ∈ ℝ, a < x`, a declared a may be a second variable, or only a bound on x."""
    declared, written = scope.find(name), {token.text for token in item}
    is_real = declared and isinstance(declared.meaning, t.Symbol)
    if is_real and any(each.base in written - {name.base} for each in earlier):
        raise Unreadable(
            f"{name} may be quantified, or be the one that is declared; "
            "give it a set, or put the quantified variable first in the relation"
        )


def _place_among(item: list[Token]) -> Callable[[Declaration], int]:
    """The variables of one item are kept in the order in which they are written."""
    bases = [nodes[0].text for nodes in split(structure(sides_of(item)[0])) if nodes]
    return lambda each: bases.index(each.name.base) if each.name.base in bases else 0


def _names(*sides: list[Token]) -> list[Name]:
    return [declared_name(part)[0] for side in sides for part in split(structure(side))]


def _like_its_namesake(
    scope: Scope, name: Name, quantifier: Token, item: list[Token]
) -> t.Symbol | t.Index:
    """The bound of `∀ x > 0` takes the place of a declared set, as it does beside a step."""
    declared, is_bounded = scope.find(name), bool(signs_in(item))
    meaning = declared.meaning if declared else None
    if isinstance(meaning, t.Symbol) and not meaning.is_random:
        has_a_set = any(declared in fact.about for fact in scope.facts if fact.lasting)
        if has_a_set and not (is_bounded and quantifier.text == r"\forall"):
            raise Unreadable(
                rf"{name} may run over its declared set or over all values; write {name} \in ..."
            )
        return t.Symbol(str(name), meaning.shape)
    if isinstance(meaning, t.Index) and meaning.variable and not meaning.offset:
        span = meaning.variable.range
        if leaves_sizes(item) and not (span and span.low == t.Index(None, 0)):
            raise Unreadable(rf"{name} may run beyond its declared range; write {name} \in ...")
        return t.Index(replace(meaning.variable))
    if is_bounded and meaning is None and name.base not in "ijklmn":
        return t.Symbol(str(name), t.SCALAR)
    raise Unreadable(rf"give {name} its set, as in {name} \in \mathbb{{R}}^d or {name} \in 1..n")


def _with_usual_signs(tokens: list[Token]) -> list[Token]:
    return [
        token.reading(_SYNONYMS[token.text]) if token.text in _SYNONYMS else token
        for token in tokens
        if not token.text.startswith(LABELS) and token.text not in MIXED_TEXT
    ]


def _without_layout(tokens: list[Token]) -> list[Token]:
    """Each word of the language becomes its sign, and each break between two relations an `and`."""
    tokens = [
        word
        for token in tokens
        for word in (_for_all(token) if words_of(token) == "for all" else [token])
    ]
    for word, sign in _WORDS.items():
        while found := _find_connective(tokens, word):
            tokens = [*tokens[: found[0]], tokens[found[0]].reading(sign), *tokens[found[1] :]]
    result: list[Token] = []
    breaks, depth = set[str](), 0
    for place, token in enumerate(tokens):
        text = token.text
        depth += text.startswith(r"\begin{") - text.startswith(r"\end{")
        if not depth and text in _BREAKS:
            breaks.add(text)
            continue
        has_comma = bool(result) and result[-1].text in (",", ";")
        if has_comma and (breaks or text in _CONNECTIVES):
            result.pop()
        if breaks and result and _starts_a_part(result, tokens[place:], has_comma):
            result.append(token.reading(_NEW_ROW if ROW_BREAK in breaks else _GAP))
        result.append(token._replace(spaced=token.spaced or bool(breaks)))
        breaks = set()
    return result[:-1] if result and result[-1].text in (".", ",", ";") else result


def _starts_a_part(before: list[Token], after: list[Token], has_comma: bool) -> bool:
    """Whether the break between them ends a relation, rather than only laying it out."""
    last, first = before[-1], after[0]
    if last.text in _UNFINISHED or last.text in BRACKETS or words_of(last) == "for":
        return False
    if first.text in OPERATORS:
        row = list(takewhile(lambda token: token.text not in (ROW_BREAK, _GAP), after))
        if not has_comma and signs_in(row) and any(x.text in JOINERS for x in before):
            raise Unreadable(rf"{first.text} may go on with a relation or start one; add \land")
        return has_comma
    if first.text == r"\forall":
        return _starts_with_quantifier(after)
    goes_on = first.text in _UNFINISHED or first.text in CLOSERS or first.text in ",."
    return not (goes_on or words_of(first) == "for")


def _for_all(token: Token) -> list[Token]:
    return [token.reading(r"\text{for}"), token.reading(r"\text{all}")]


def _find_connective(tokens: list[Token], word: str) -> tuple[int, int] | None:
    """The first with a relation after it. In `f convex and L-smooth` the word is none."""
    start = 0
    while found := find_word(tokens[start:], word):
        start, length = start + found[1], found[1] - found[0]
        if word != "and" or any(token.text in JOINERS | _LOGIC for token in tokens[start:]):
            return start - length, start
    return None


def _top_level(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    depth = 0
    for place, token in enumerate(tokens):
        text = token.text
        depth += text in BRACKETS or text.startswith(r"\begin{")
        if depth == 0:
            yield place, text
        depth -= text in CLOSERS or text.startswith(r"\end{")
        if depth < 0:
            return


def _starts_with_quantifier(tokens: list[Token]) -> bool:
    """A range after a relation has no colon before the next part of the statement."""
    if not tokens or tokens[0].text not in _QUANTIFIERS:
        return False
    ends = _CONNECTIVES | _QUANTIFIERS | {":", ROW_BREAK, _NEW_ROW}
    has_colon = next((x for _, x in _top_level(tokens[1:]) if x in ends), "") == ":"
    if not has_colon and tokens[0].text == r"\exists":
        raise Unreadable(r"put a colon after the variables of \exists")
    return has_colon


def _split(tokens: list[Token], *signs: str) -> list[list[Token]]:
    """At each sign that is not within brackets or the reach of a quantifier."""
    cuts = []
    for place, text in _top_level(tokens):
        if text in _QUANTIFIERS and _starts_with_quantifier(tokens[place:]):
            break
        cuts += [place] if text in signs else []
    return [tokens[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def _is_enclosed(tokens: list[Token]) -> bool:
    is_opened = tokens[0].text in ("(", "[") and tokens[-1].text == BRACKETS[tokens[0].text]
    return is_opened and not any(True for _ in _top_level(tokens))
