"""How the relations, sums, products, powers and calls of a formula use its names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from itertools import count, pairwise

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.kinds import (
    ANY,
    COLUMN,
    MATRIX,
    NOT_SCALAR,
    SCALAR,
    Kinds,
    Link,
    Rule,
    Subject,
)
from verifiedml.derivations.guessing.mentions import (
    Mention,
    Position,
    every_node,
    is_letter,
    lone_name,
    mention,
    position,
)
from verifiedml.derivations.guessing.notation import (
    SEPARATORS,
    Habits,
    Span,
    is_transposed,
    operator_at,
    with_paired_bars,
)
from verifiedml.derivations.guessing.sayings import is_quantity
from verifiedml.derivations.guessing.usage import DomainCondition, Occurrence, SetUse, Usage
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.laws import law_name
from verifiedml.derivations.reading.nodes import Node, Nodes, split, split_at, texts
from verifiedml.derivations.vocabulary import (
    ANY_RELATION,
    GROUPING,
    OPERATORS,
    SCRIPTS,
    SIGNS,
)

_PROJECTIONS = frozenset({r"\Pi", r"\mathrm{proj}", r"\mathrm{Proj}"})
_ORDERS_OF_GROWTH = frozenset({"O", "o", r"\Theta", r"\Omega"})
PART_NUMBERS = count()


class FactorRun:
    """A place in a run of factors."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes, self.at = nodes, 0

    def peek(self) -> str:
        return self.nodes[self.at].text if self.at < len(self.nodes) else ""

    def take(self) -> Node:
        self.at += 1
        return self.nodes[self.at - 1]

    def scripts(self) -> Nodes:
        start = self.at
        while self.peek() in SCRIPTS:
            self.at += 1
        return self.nodes[start : self.at]

    def rest(self) -> Nodes:
        start, self.at = self.at, len(self.nodes)
        return self.nodes[start:]


def script_in(scripts: Nodes, mark: str) -> Nodes:
    return next((script.children for script in scripts if script.text == mark), ())


class ArithmeticWalker(ABC):
    """Each method gives the subject that stands for the value of what it has read."""

    def __init__(self, habits: Habits, spans: dict[str, Span]) -> None:
        self.usage = Usage(spans=list(spans.items()))
        self._habits = habits
        self._spans = spans
        self._averaged: int | None = None
        self._varying: set[str] = set()

    @abstractmethod
    def _operator(self, operator: str, node: Node, factors: FactorRun) -> Subject: ...

    @abstractmethod
    def _leibniz(self, fraction: Node, factors: FactorRun) -> Subject | None:
        """None if the fraction is no derivative."""

    def _new(self, kinds: Kinds = ANY) -> Subject:
        return self._must(next(PART_NUMBERS), kinds)

    def _must(self, subject: Subject, kinds: Kinds) -> Subject:
        if kinds != ANY:
            self.usage.certain.append((subject, kinds))
        return subject

    def _link(self, rule: Rule, *subjects: Subject) -> Subject:
        self.usage.links.append(Link(rule, subjects))
        return subjects[-1]

    def _alike(self, subjects: list[Subject]) -> Subject:
        for pair in pairwise(subjects):
            self._link("same", *pair)
        return subjects[0] if subjects else self._new()

    def _needs(self, term: Nodes, subject: Subject, need: str) -> None:
        varying = self._varying.intersection(node.text for node in every_node(term))
        condition = DomainCondition(term, subject, need, self._spans, tuple(sorted(varying)))
        # Of the variable of an integral or a supremum, only a function's values can be assumed.
        if not varying or (is_quantity(term) and term[-1].text == "("):
            self.usage.conditions.append(condition)

    def _scalar(self, nodes: Nodes, need: str = "") -> Subject:
        subject = self._must(self.formula(nodes), SCALAR)
        if need:
            self._needs(nodes, subject, need)
        return subject

    def formula(self, nodes: Nodes) -> Subject:
        found = [self._chain(part) for part in split(with_paired_bars(nodes), SEPARATORS)]
        return found[0] if len(found) == 1 else self._new()

    def _chain(self, nodes: Nodes) -> Subject:
        sides, relations = split_at(nodes, ANY_RELATION)
        if r"\in" in relations:
            member, space = self._sum(sides[0]), sides[1]
            if texts(space) == [r"\mathbb{R}", "^"]:
                self._sized(member, split(space[1].children, (r"\times",))[:2])
            elif named := lone_name(space):
                kind = "indices" if member in self._spans else ""
                self.usage.sets.append(SetUse(named, member, kind))
            return member
        if relations == [r"\sim"]:
            return self._law(self._sum(sides[0]), sides[1])
        subjects = [self._sum(side) for side in sides]
        for relation, pair in zip(relations, pairwise(subjects), strict=True):
            self._link("same", *pair)
            if relation in "<≤>≥":
                self.usage.likely.append((pair[0], SCALAR))
            elif relation in "≺⪯≻⪰":
                self._link("square", self._must(pair[0], MATRIX))
        return subjects[0]

    def _sized(self, value: Subject, sizes: list[Nodes]) -> None:
        """As if an index ran up to each size."""
        spans = {f"up to {size}": Span(Position("", 1), position(size)) for size in sizes}
        self.usage.likely.append((value, (COLUMN, MATRIX)[len(sizes) - 1]))
        self.usage.entries.append((value, tuple(map(Position, spans)), spans))
        self.usage.spans += spans.items()

    def _law(self, variable: Subject, law: Nodes) -> Subject:
        parameters = split(law[-1].children) if law and law[-1].text in GROUPING else []
        values = [self.formula(parameter) for parameter in parameters]
        if law_name(law) == "normal" and len(values) == 2:
            self._link("outer", self._link("same", values[0], variable), values[1])
        return variable

    def _sum(self, nodes: Nodes) -> Subject:
        return self._alike([self._product(part) for part in split(nodes, SIGNS) if part])

    def _product(self, nodes: Nodes) -> Subject:
        runs, operators = [], ["*"]
        factors = FactorRun(nodes)
        while factors.peek():
            start = factors.at
            runs.append((self._run(factors), nodes[start : factors.at]))
            operators.append(factors.take().text if factors.peek() else "")
        total = runs[0][0] if runs else self._new()
        for operator, (run, written) in zip(operators[1:], runs[1:], strict=False):
            if operator == "/":
                self._needs(written, self._must(run, SCALAR), "nonzero")
            elif operator == r"\odot":
                self._link("same", total, run)
            else:
                total = self._link("dot", total, run, self._new())
        return total

    def _run(self, factors: FactorRun) -> Subject:
        total = None
        while factors.peek() and factors.peek() not in OPERATORS:
            factor = self._factor(factors)
            total = factor if total is None else self._link("times", total, factor, self._new())
        return self._new() if total is None else total

    def _factor(self, factors: FactorRun) -> Subject:
        operator = operator_at(factors.nodes, factors.at, self._habits)
        node = factors.take()
        if operator:
            return self._operator(operator, node, factors)
        if is_letter(node) or (node.text in ("0", "1") and factors.peek() == "_"):
            return self._name(node.text, factors)
        scripts = factors.scripts()
        if node.text == r"\frac":
            if (derivative := self._leibniz(node, factors)) is not None:
                return derivative
            value = self.formula(node.children[0].children)
            divisor = node.children[1].children
            is_chance = bool(divisor) and operator_at(divisor, 0, self._habits) == "probability"
            self._scalar(divisor, "positive" if is_chance else "nonzero")
        elif node.text in GROUPING:
            value = self.formula(node.children)
            return self._raised(self._entry(value, script_in(scripts, "_")), scripts, (node,))
        elif node.text in (r"\lVert", r"\langle"):
            value = self._norm(node, script_in(scripts, "_"))
        elif node.text == r"\sqrt":
            value = self._scalar(node.children[-1].children, "nonnegative")
        elif node.text == r"\lvert":
            # Around a matrix, bars are its determinant.
            kinds = MATRIX if any(map(conventions.may_be_matrix, texts(node.children))) else SCALAR
            self.usage.likely.append((self._link("square", self.formula(node.children)), kinds))
            value = self._new(SCALAR)
        elif node.text == r"\cases":
            rows = [split(row, ("&",)) for row in split(node.children, ("\\\\",)) if row]
            value = self._alike([self.formula(row[0]) for row in rows])
            for cell in (cell for row in rows for cell in row[1:]):
                self.formula(tuple(each for each in cell if r"\mathrm" not in each.text))
        else:
            self.formula(node.children)
            value = self._new(SCALAR if node.is_number and node.text != "0" else ANY)
        return self._raised(value, scripts, (node,))

    def _entry(self, whole: Subject, script: Nodes) -> Subject:
        indices = mention("", (Node("_", script),))[0].lower if script else ()
        if not 0 < len(indices) <= 2:
            return whole
        self._must(whole, (COLUMN, MATRIX)[len(indices) - 1])
        self.usage.entries.append((whole, indices, self._spans))
        return self._new(SCALAR)

    def _raised(self, value: Subject, scripts: Nodes, written: Nodes) -> Subject:
        for power in (script.children for script in scripts if script.text == "^"):
            if power[0].text == "-":
                self._needs(written, value, "nonzero")
            if is_transposed(power):
                self.usage.likely.append((value, NOT_SCALAR))
                self.usage.transposed.append(value)
                value = self._link("transpose", value, self._new())
                continue
            self._link("square", value)
            if not texts(power)[-1].isdecimal() or len(power) > 2:
                self._scalar(power)
                self.usage.likely.append((value, SCALAR))
                whole = position(power)
                if not whole or whole.letter not in conventions.SIZES | conventions.INDICES:
                    self._needs(written, value, "positive")
        return value

    def _norm(self, node: Node, script: Nodes) -> Subject:
        vector = self._alike([self.formula(part) for part in split(node.children)])
        if not script and node.text == r"\lVert":
            self.usage.measured.append(vector)
        if [letters_of(text) for text in texts(script)] in (["F"], ["op"]):
            self.usage.likely.append((vector, MATRIX))
        elif script and is_letter(script[0]) and conventions.is_capital(script[0].text):
            self._link("outer", vector, self._must(self.formula(script), MATRIX))
        self.usage.likely.append((vector, NOT_SCALAR))
        return self._new(SCALAR)

    def _name(self, base: str, factors: FactorRun) -> Subject:
        start, scripts = factors.at - 1, factors.scripts()
        following = factors.nodes[factors.at : factors.at + 2]
        if self._habits.is_call(base, following):
            own = tuple(script for script in scripts if script.text != "'")
            name = mention(base, own, is_iterate=True, is_called=True)[0]
            if base in _PROJECTIONS and (onto := lone_name(script_in(scripts, "_"))):
                point = self.formula(factors.take().children)
                self.usage.sets.append(SetUse(onto, point, "convex"))
                return self._raised(point, factors.scripts(), ())
            if letters_of(base) in _ORDERS_OF_GROWTH and not scripts:
                self.formula(factors.take().children)
                return self._new()
            call = self._call(name, factors.take().children)
            self._must(call.parameters[0], ANY if own == scripts else SCALAR)
            written = factors.nodes[start : factors.at]
            return self._raised(call.subject, factors.scripts(), written)
        name, rest = mention(base, scripts, is_iterate=self._habits.is_iterate(base))
        written = (Node(base), *(script for script in scripts if script not in rest))
        if (constant := self._constant(name, rest, factors)) is not None:
            return constant
        self.usage.occurrences.append(Occurrence(name, self._spans, self._averaged))
        return self._raised(name.stem, rest, written)

    def _constant(self, name: Mention, rest: Nodes, factors: FactorRun) -> Subject | None:
        """The value of a name that the reader knows without a declaration."""
        letter, is_bare = letters_of(name.base), not (name.labels or name.positions)
        is_bold, is_power = (
            conventions.is_bold(name.base),
            rest and not is_transposed(rest[0].children),
        )
        if is_bare and letter == "e" and not is_bold and is_power:
            return self._scalar(rest[0].children)
        if is_bare and letter in (r"\pi", "e") and name.base in (letter, r"\mathrm{e}"):
            return None if letter == "e" and rest else self._new(SCALAR)
        if name.base == r"\delta" and len(name.lower) == 2:
            identity = self._link("square", self._new(MATRIX))
            self.usage.entries.append((identity, name.lower, self._spans))
            return self._new(SCALAR)
        if letter not in ("I", "0", "1") or "{" in name.base.partition("{")[2]:
            return None
        test = factors.nodes[factors.at].children if factors.peek() in GROUPING else ()
        if not ANY_RELATION.isdisjoint(texts(test)):
            self.formula(factors.take().children)
            return self._new(SCALAR)
        if name.labels and letter != "I":
            self.formula(name.labels[0].children)
            return self._new(SCALAR)
        if letter == "I" and any(each.letter in conventions.INDICES for each in name.lower):
            return None
        value = self._link("square", self._new(MATRIX)) if letter == "I" else self._new(NOT_SCALAR)
        if name.lower:
            self._sized(value, [name.lower[0].nodes])
        return self._raised(value, rest, ())

    def _call(self, name: Mention, content: Nodes) -> Occurrence:
        arguments, separators = split_at(with_paired_bars(content), SEPARATORS)
        call = Occurrence(name, self._spans, self._averaged, tuple(arguments), tuple(separators))
        self.usage.occurrences.append(call)
        for parameter, argument in zip(call.parameters, arguments, strict=True):
            self._link("same", parameter, self.formula(argument))
        return call
