"""Indices, their ranges, and what stands under a sum or after `for`."""

from __future__ import annotations

from typing import cast

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.context import range_text
from verifiedml.derivations.reading.linear import LinearIndex, as_linear
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.reading.order import IndexOrder
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.walking import check_size
from verifiedml.derivations.refusals import MAX_INDEX, PastLimit, Unreadable
from verifiedml.derivations.terms import ONE, Binder, Index, IndexCondition, IndexVariable, Range
from verifiedml.derivations.vocabulary import SCRIPTS, SIGNS

ORDERS = frozenset("=≠<≤>≥")
_DOTS = ("..", r"\dots")
# Stands for a comma between the first terms of a range.
_THEN = ", "


def index_name(nodes: Nodes) -> Name | None:
    """A letter, perhaps with primes."""
    if nodes and nodes[0].is_name and all(node.text == "'" for node in nodes[1:]):
        return Name(nodes[0].text, len(nodes) - 1)
    return None


class CompoundIndex(Unreadable):
    """An index such as t − k, which a sum over k may yet be rid of."""

    def __init__(self, nodes: Nodes, value: LinearIndex) -> None:
        super().__init__(
            f"{latex(nodes)} is not an index or size, plus or minus a whole number, "
            "and no sum around it can be shifted or reversed to make all its indices so"
        )
        self.value = value


def read_index(parser: Parser, nodes: Nodes, span: Range | None = None) -> Index:
    """`span` is only for the advice about a stray index."""
    value = read_linear(parser, nodes, span)
    if (index := value.index) is None:
        raise CompoundIndex(nodes, value)
    if abs(index.offset) > MAX_INDEX:
        raise PastLimit(f"an index or size is larger than {MAX_INDEX}")
    return index


def read_linear(parser: Parser, nodes: Nodes, span: Range | None = None) -> LinearIndex:
    name = index_name(nodes[:1])
    if name and not parser.context.candidates(name.base):
        raise stray(name, span)
    term = parser.read(nodes)
    if isinstance(term, t.Binary):
        check_size(term)
    value = as_linear(term)
    if value is None:
        raise Unreadable(f"{latex(nodes)} is not an index or size, plus or minus a whole number")
    return value


def _read_end(parser: Parser, nodes: Nodes) -> Index:
    is_endless = texts(nodes) in ([], [r"\infty"], ["+", r"\infty"])
    return t.ENDLESS if is_endless else read_index(parser, nodes)


def stray(name: Name, span: Range | None) -> Unreadable:
    if span is None:
        return Unreadable(f"{name} is not declared; for a size, add `% vml: size {name}`")
    return Unreadable(
        f"stray index {name}: no sum binds it here (a sum ends at the next + or -); "
        f"for a fixed index, add `% vml: let {name} \\in {range_text(span)}`"
    )


def index_parts(nodes: Nodes, expected: int) -> list[Nodes]:
    """The indices of a script, with or without commas between them."""
    found = texts(nodes)
    if "," in found or not SIGNS.isdisjoint(found):
        return split(nodes)
    if expected == 2 and len(found) == 1 and len(found[0]) == 2 and found[0].isdigit():
        return [(Node(digit),) for digit in found[0]]
    parts: list[Nodes] = []
    for node in nodes:
        if parts and node.text in SCRIPTS:
            parts[-1] += (node,)
        else:
            parts.append((node,))
    return parts


def is_range(nodes: Nodes) -> bool:
    if texts(nodes) == ["["]:
        return "," not in texts(nodes[0].children)
    inside = nodes[0].children if texts(nodes) == [r"\{"] else nodes
    return any(node.text in _DOTS for node in inside)


def read_range(parser: Parser, nodes: Nodes) -> Range:
    """1..n, n..1, 0..∞, [n] or \\{1, \\dots, n\\}."""
    if texts(nodes) == ["["] and is_range(nodes):
        return Range(ONE, read_index(parser, nodes[0].children))
    inside = nodes[0].children if texts(nodes) == [r"\{"] else nodes
    ends = split(_joined_ranges(inside), _DOTS)
    if len(ends) != 2:
        raise Unreadable(f"{latex(nodes)} is not a range such as 1..n")
    first, *following = (read_index(parser, part) for part in split(ends[0], (_THEN,)))
    last = _read_end(parser, ends[1])
    counts_down = descends(first, last)
    step = -1 if counts_down else 1
    if following != [first.plus(step * count) for count in range(1, len(following) + 1)]:
        raise Unreadable(f"{latex(nodes)} does not count in steps of 1")
    if not counts_down:
        return Range(first, last)
    # The first may be the last plus one, or stand for a parameter of a definition.
    if first.variable is last.variable:
        may_be_empty = first == last.plus(1) or parser.context.is_in_definition
    else:
        may_be_empty = last.variable is None and last.offset > 2
    if may_be_empty and not following:
        raise Unreadable(f"{latex(nodes)} may be empty or count down; put the smaller end first")
    return Range(last, first)


def descends(first: Index, last: Index) -> bool:
    """Whether the first is the larger once the sizes are large, as in n..1, n..k and k..1."""
    if first.variable is last.variable:
        return first.offset > last.offset
    if first.variable is None or last == t.ENDLESS:
        return False
    if last.variable is None:
        return first.variable.range is None or IndexOrder().at_most(last, Index(first.variable))
    return IndexOrder().at_most(Index(last.variable, min(last.offset, 0)), Index(first.variable))


def _joined_ranges(nodes: Nodes) -> Nodes:
    """Takes the commas out of 1, 2, \\dots, n, so that those which remain part a list's items."""
    result: list[Node] = []
    for node in nodes:
        if node.text in _DOTS:
            if result and result[-1].text == ",":
                result.pop()
            for place in reversed(range(len(result))):
                if result[place].text in ("=", r"\in"):
                    break
                if result[place].text == ",":
                    result[place] = Node(_THEN)
        if not (node.text == "," and result and result[-1].text in _DOTS):
            result.append(node)
    return tuple(result)


def _with_shared_bounds(items: list[Nodes]) -> list[Nodes]:
    """Writes 1 ≤ i, j ≤ n as 1 ≤ i ≤ n, 1 ≤ j ≤ n."""
    (low, *first), below = split_at(items[0], ORDERS)
    (*last, high), above = split_at(items[-1], ORDERS)
    if len(items) < 2 or len(below) != 1 or len(above) != 1 or not low or not low[0].is_number:
        return items
    names = [*first, *items[1:-1], *last]
    if not {*below, *above} <= {"<", "≤"} or not all(map(index_name, names)):
        return items
    return [(*low, Node(below[0]), *name, Node(above[0]), *high) for name in names]


def read_condition(parser: Parser, left: Nodes, order: str, right: Nodes) -> IndexCondition:
    return IndexCondition(read_index(parser, left), cast(t.Order, order), read_index(parser, right))


def _with_limits(binder: Binder) -> Binder:
    """In a range without an end, conditions such as t ≥ 0 and s ≤ t are the ends."""
    span, kept = binder.variable.range, []
    if span is None or span.high != t.ENDLESS:
        return binder
    for test in binder.conditions:
        match binder.limit(test):
            case "high", end if span.high == t.ENDLESS:
                span = Range(span.low, end)
            case "low", end if IndexOrder().at_most(span.low, end):
                span = Range(end, span.high)
            case _:
                kept.append(test)
    # The terms read so far hold this very object, so it is completed in place.
    object.__setattr__(binder.variable, "range", span)
    return Binder(binder.variable, tuple(kept))


class Binding:
    """Reads a list of indices with their ranges and conditions, and binds them in the context.

    With `counts`, as under a sum, even `0 ≤ t ≤ 1` can only be about whole numbers. With
    `hides`, as after the `for` of a directive, `t ≥ 0` binds t even if that is a size.
    """

    def __init__(
        self,
        parser: Parser,
        nodes: Nodes,
        upper: Nodes | None = None,
        *,
        counts: bool = False,
        hides: bool = False,
    ) -> None:
        self._counts, self._hides = counts, hides
        # No range shows that these are whole numbers, so the body must use them as indices.
        self._may_be_real: list[IndexVariable] = []
        self._parser = parser
        self._context = parser.context
        self._upper = _read_end(parser, upper) if upper else None
        self._upper_is_used = False
        self.names: list[Name] = []
        self._variables: list[IndexVariable] = []
        self._conditions: list[IndexCondition] = []
        # These are bound only because they mean nothing else, so the body must bear that out.
        self._paired: list[Name] = []
        self._hidden: dict[IndexVariable, Range | None] = {}
        waiting: list[Name] = []
        items = split(_joined_ranges(nodes), (",", ":", ";", r"\mathrm{and}"))
        for item in _with_shared_bounds(items):
            name = index_name(item)
            if name:
                waiting.append(name)
            else:
                self._item(item, waiting)
                waiting = []
        self._bind_all(waiting, None)
        if not self._variables:
            raise Unreadable(f"{latex(nodes)} names no index")
        self._context.order.local += tuple(self._conditions)
        for variable in self._variables:
            limits = filter(None, map(Binder(variable).limit, self._conditions))
            starts = [end for side, end in limits if side == "low" and end.variable is None]
            if starts and variable.range is None:
                self._context.starts[variable] = starts[0]
        self._context.as_numbers.difference_update(self._variables)

    def _item(self, item: Nodes, waiting: list[Name]) -> None:
        sides, orders = split_at(item, ORDERS | {r"\in"})
        first = index_name(sides[0])
        if first and orders in (["="], [r"\in"]) and is_range(sides[1]):
            self._bind_all([*waiting, first], read_range(self._parser, sides[1]))
        elif first and orders == ["="] and self._upper and first not in self.names:
            self._upper_is_used = True
            self._bind_all([*waiting, first], self._limits(sides[1], self._upper))
        elif not orders or r"\in" in orders or (orders == ["="] and not self.names + waiting):
            raise Unreadable(f"{latex(item)} is not an index with a range such as i = 1..n")
        elif len(orders) > 1 and set(orders) <= {"<", "≤"} and self._opens(sides, waiting):
            self._between(sides, orders)
        elif len(orders) > 1 and set(orders) <= {">", "≥"} and self._opens(sides, waiting):
            self._between(sides[::-1], ["<" if order == ">" else "≤" for order in orders[::-1]])
        else:
            if waiting and first and first not in waiting and self._is_known(first):
                raise Unreadable(f"it is unclear whether {first} is bound; give each index a range")
            self._bind_all(waiting, None)
            self._bind_compared(sides, alone=not self.names)
            self._compare(sides, orders)

    def _limits(self, lower: Nodes, upper: Index) -> Range:
        low = read_index(self._parser, lower)
        if descends(low, upper) and low != upper.plus(1):
            raise Unreadable(
                f"from {range_text(Range(low, upper))} may be empty or count down; "
                "put the smaller limit below"
            )
        return Range(low, upper)

    def _opens(self, sides: list[Nodes], waiting: list[Name]) -> bool:
        """Whether a chain of inequalities brings in the names in its middle."""
        names = [index_name(side) for side in sides[1:-1]]
        are_new = all(name and not self._is_known(name) for name in names)
        return not waiting and (not self.names or are_new)

    def _between(self, sides: list[Nodes], orders: list[str]) -> None:
        """1 ≤ i < j ≤ n."""
        low = read_index(self._parser, sides[0]).plus(orders[0] == "<")
        high = read_index(self._parser, sides[-1]).plus(-(orders[-1] == "<"))
        for side in sides[1:-1]:
            name = index_name(side)
            if name is None:
                raise Unreadable(f"{latex(side)} is not the name of an index")
            self._bind_all([name], Range(low, high), is_listed=False)
        self._compare(sides[1:-1], orders[1:-1])

    def _is_known(self, name: Name) -> bool:
        return self._context.find(name) is not None

    def _bind_compared(self, sides: list[Nodes], *, alone: bool) -> None:
        """In j ≠ i the first is bound, and so is any that means nothing yet."""
        names = [name for name in map(index_name, sides) if name]
        new = [name for name in dict.fromkeys(names) if not self._is_known(name)]
        first = index_name(sides[0])
        if alone and first and first not in new:
            if new:
                raise Unreadable(
                    f"it is unclear whether {first} is bound along with {new[0]}; "
                    "put the bound index first, or give each its range"
                )
            declared = self._context.find(first)
            meaning = declared.meaning if declared else None
            variable = meaning.variable if isinstance(meaning, Index) else None
            if not (
                variable and (variable.range or variable in self._context.inferred or self._hides)
            ):
                raise Unreadable(
                    rf"{first} is not an index; state a condition with `% vml: assume` or \implies"
                )
            new = [first]
        if not alone:
            new = [name for name in new if name == first]
        self._bind_all(new, None)
        self._paired += new[1:]

    def _compare(self, sides: list[Nodes], orders: list[str]) -> None:
        for left, order, right in zip(sides, orders, sides[1:], strict=False):
            self._conditions.append(read_condition(self._parser, left, order, right))

    def _bind_all(self, names: list[Name], span: Range | None, *, is_listed: bool = True) -> None:
        for name in names:
            if name in self.names:
                raise Unreadable(f"the index {name} is bound twice")
            variable = IndexVariable(str(name), span)
            hidden = self._context.find(name)
            meaning = hidden.meaning if hidden else None
            is_whole = isinstance(meaning, Index) or (self._counts and meaning is None)
            if not (is_whole or (span and is_listed)):
                self._may_be_real.append(variable)
            if span is None:
                if isinstance(meaning, Index) and meaning.variable:
                    self._hidden[variable] = meaning.variable.range
                self._context.inferred.add(variable)
            self._context.bind(name, Index(variable))
            self.names.append(name)
            self._variables.append(variable)

    def finite_binders(self) -> tuple[Binder, ...]:
        """As `binders`, where each range needs an upper end."""
        binders = self.binders()
        for variable in self._variables:
            if variable.range and variable.range.high == t.ENDLESS:
                raise Unreadable(f"give {variable.name} an upper limit; only a sum may have none")
        return binders

    def binders(self) -> tuple[Binder, ...]:
        """To be called after the body is read, since that may settle the ranges."""
        for name, variable in zip(self.names, self._variables, strict=True):
            if name in self._paired and variable.range is None:
                raise stray(name, self._variables[0].range)
            self._settle_range(variable)
        for variable in self._may_be_real:
            if variable in self._context.as_numbers and variable not in self._context.as_indices:
                raise Unreadable(
                    f"{variable.name} is no index here, so it may run over a real interval; write "
                    rf"whole numbers as {variable.name} \in 1..n, and state a claim about reals "
                    r"with \forall and a `let` of its variable"
                )
        binders = []
        conditions = self._conditions
        for variable in reversed(self._variables):
            own = [c for c in conditions if variable in (c.left.variable, c.right.variable)]
            conditions = [c for c in conditions if c not in own]
            is_outermost = variable is self._variables[0]
            binder = Binder(variable, tuple(own + conditions if is_outermost else own))
            binders.append(_with_limits(binder))
        return tuple(reversed(binders))

    def _settle_range(self, variable: IndexVariable) -> None:
        if variable.range is None:
            pairs = [(c.left.variable, c.right.variable) for c in self._conditions]
            spans = [v.range for pair in pairs if variable in pair for v in pair if v and v.range]
            span = spans[0] if spans else self._hidden.get(variable)
            if span is None and variable in self._context.starts:
                span = Range(self._context.starts[variable], t.ENDLESS)
            if span is None:
                raise Unreadable(
                    f"{variable.name} is not used as an index, so its range is unknown; "
                    f"write it out, as in {variable.name} \\in 1..n"
                )
            self._context.note_range(Index(variable), span)
        unused_upper = self._upper and not self._upper_is_used
        if unused_upper and variable.range and variable.range.high != self._upper:
            raise Unreadable(f"give {variable.name} a lower limit as well as an upper one")
        self._context.inferred.discard(variable)
