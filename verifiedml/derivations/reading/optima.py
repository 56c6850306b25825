"""Suprema and infima over real variables, and argmin and argmax."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, cast

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading import functions
from verifiedml.derivations.reading.algebra import number, scalar
from verifiedml.derivations.reading.domains import Domain, domain_of, read_space
from verifiedml.derivations.reading.indices import ORDERS, Binding, index_name, is_range
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import (
    Node,
    Nodes,
    latex,
    split,
    split_at,
    structure,
    texts,
)
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.supports import declared_value
from verifiedml.derivations.reading.walking import check_size, mentions, parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import (
    EXTREMES,
    GROUPING,
    OPERATORS,
    OPTIMISERS,
    SCRIPTS,
    SIGNS,
    TIMES,
)

_SUCH_THAT = (":", r"\mid", r"\mathrm{s.t.}")
_AND = (",", ";", r"\mathrm{and}")
_COMPARISONS = ORDERS | {"⪰", "≻"}
_MOSTLY_INDICES = frozenset("ijklmn")


@dataclass
class _Variable:
    """`members` lists its values, if they are finitely many numbers.

    Outside, its name stands for an entry or a member of `whole`, if there is one.
    """

    symbol: t.Symbol
    conditions: list[t.Relation] = field(default_factory=list)
    members: list[Term] = field(default_factory=list)
    whole: t.Symbol | None = None


def optimum(parser: Parser, name: str) -> Term:
    """What follows \\sup, \\inf, \\max or \\min."""
    if name in OPTIMISERS:
        raise Unreadable(
            f"{name} is a set of points, and is read only as one whole side of = or \\in; "
            f"declare a name for the point, and `assume` that it equals the {name[1:]}"
        )
    start, extreme = parser.place, r"\max" if name in (r"\sup", r"\max") else r"\min"
    lower, upper = functions.limits(parser.scripts(), name)
    if lower is None and parser.peek() == r"\{":
        body, *rest = split(parser.nodes[parser.place].children, _SUCH_THAT)
        if rest:
            parser.take()
            subscript = tuple(node for part in rest for node in (Node(","), *part))[1:]
            term = parser.read((Node(name), Node("_", subscript), Node("(", body)))
            return apply_scripts(parser, term, parser.scripts())
    if lower is None and parser.peek() not in GROUPING:
        raise Unreadable(f"{name} needs an index or a variable, as in {name}_x")
    if lower is None or upper or _is_over_indices(parser, lower):
        parser.place = start
        return functions.reduction(parser, extreme)
    with parser.context.binding():
        variables = _Subscript(parser, lower).variables
        term = scalar(_body(parser, name, variables), f"the body of {name}")
    _refuse_hidden_dependence(term, variables)
    for variable in reversed(variables):
        term = _over(variable, term, "sup" if extreme == r"\max" else "inf")
    return term


def optimisers(parser: Parser, nodes: Nodes) -> t.Optimisers | None:
    """The side of a relation, if it is an argmin or argmax. Its body is all the rest."""
    if not nodes or nodes[0].text not in OPTIMISERS:
        return None
    name, inner = nodes[0].text, type(parser)(parser.context, nodes[1:])
    lower, upper = functions.limits(inner.scripts(), name)
    if lower is None:
        raise Unreadable(f"{name} needs its variable, as in {name}_w")
    body, role, is_max = inner.nodes[inner.place :], f"the body of {name}", name == r"\argmax"
    with parser.context.binding():
        if upper or _is_over_indices(inner, lower):
            binding = Binding(parser, lower, upper)
            value = scalar(parser.read(body), role)
            binder, *others = binding.finite_binders()
            if not others:
                return t.Optimisers(
                    SCALAR, t.Reduction(SCALAR, "max" if is_max else "min", binder, value)
                )
        else:
            variable, *more = _Subscript(parser, lower).variables
            value = scalar(parser.read(body), role)
            _refuse_hidden_dependence(value, [variable, *more])
            _refuse_other_forms(value, [variable, *more])
            if not more:
                conditions, symbol = tuple(variable.conditions), variable.symbol
                problem = t.Optimum(SCALAR, "sup" if is_max else "inf", symbol, conditions, value)
                return t.Optimisers(symbol.shape, problem)
    raise Unreadable(f"{name} is read over one variable; put several in one vector")


def names_optimisers(tokens: list[Token]) -> bool:
    """Whether an argmin or argmax stands there, outside all brackets."""
    try:
        return not OPTIMISERS.isdisjoint(texts(structure(tokens)))
    except Unreadable:
        return False


def check_optimisers(first: Term, operator: str, second: Term) -> None:
    problem = first.problem if isinstance(first, t.Optimisers) else first
    if operator == "=" and isinstance(problem, t.Optimum) and _is_free_in(second, problem.symbol):
        raise Unreadable(
            f"{problem.symbol.name} is bound on the left and free on the right, so this may state "
            "a problem and its objective; rename one, or mark it with `% vml: skip`"
        )
    sets = [side for side in (first, second) if isinstance(side, t.Optimisers)]
    if sets and operator != "=":
        raise Unreadable("an argmin or argmax is a set of points, so only = and \\in are read")
    over_indices = [isinstance(each.problem, t.Reduction) for each in sets]
    points = [side for side in (first, second) if not isinstance(side, t.Optimisers)]
    if any(over_indices) and not (
        all(over_indices) and all(isinstance(point, t.IndexValue) for point in points)
    ):
        raise Unreadable(r"an argmin or argmax over indices is an index; write `let k \in 1..n`")


def _over(variable: _Variable, body: Term, operator: Literal["sup", "inf"]) -> Term:
    if variable.members:
        values: list[Term] = [t.At(SCALAR, body, variable.symbol, x) for x in variable.members]
        extreme: Literal["max", "min"] = "max" if operator == "sup" else "min"
        return reduce(lambda a, b: t.Binary(SCALAR, extreme, a, b), values)
    return t.Optimum(SCALAR, operator, variable.symbol, tuple(variable.conditions), body)


def _body(parser: Parser, name: str, variables: list[_Variable]) -> Term:
    """It reaches to the last summand that has a bound variable."""

    def is_bound(term: Term) -> bool:
        check_size(term)
        return any(_is_free_in(term, variable.symbol) for variable in variables)

    before = [text for text in texts(parser.nodes[: parser.place]) if text not in SCRIPTS][-2:-1]
    has_coefficient = not {"+", *EXTREMES}.issuperset(before)
    begin = parser.place
    body = longer = first = parser.signed_product()
    first_end = end = parser.place
    *leading, last = parser.last_factors
    while parser.peek() in SIGNS:
        sign, summand = parser.take().text, parser.signed_product()
        longer = parser.algebra.entrywise("+" if sign == "+" else "-", longer, summand)
        if summand == first and is_bound(summand):  # as in max_a Q(a) − Q(a)
            raise Unreadable(f"it is unclear where {name} ends; rename its variable")
        if is_bound(summand):
            body, end = longer, parser.place
    _refuse_other_forms(longer, variables)
    has_tail, parser.place = parser.place > end, end
    # A factor is inside, unless it follows a sign for times or is a second optimum.
    is_apart = isinstance(last, t.Optimum) or not TIMES.isdisjoint(texts(parser.nodes[begin:end]))
    is_loose = leading and is_apart and last.shape == SCALAR and not is_bound(last)
    if (has_tail and has_coefficient) if end > first_end else is_loose:
        raise Unreadable(f"it is unclear where {name} ends; put it, or its body, in brackets")
    parser.has_loose_end = False
    return body


def _refuse_hidden_dependence(body: Term, variables: list[_Variable]) -> None:
    """In max_θ L, the author takes L to depend on θ."""
    if not any(_is_free_in(body, variable.symbol) for variable in variables) and any(
        isinstance(part, t.Variable) for part in parts(body)
    ):
        name = variables[0].symbol.name
        raise Unreadable(
            f"nothing in the body depends on {name}; `define` the symbols there that should"
        )


def _refuse_other_forms(body: Term, variables: list[_Variable]) -> None:
    """Refuses ‖w‖ where w₁ is bound, and h(x) where x is bound and h is defined with x."""
    for variable in variables:
        x, sides = variable.symbol, [s for c in variable.conditions for s in (c.left, c.right)]
        has_whole = variable.whole and any(mentions(s, variable.whole) for s in (body, *sides))
        if has_whole or any(_is_call_that_captures(part, x) for part in parts(body)):
            raise Unreadable(f"the body has {x.name} in another form too; give it its own name")


def _is_call_that_captures(term: Term, symbol: t.Symbol) -> bool:
    if not (isinstance(term, t.At) and _is_free_in(term.value, symbol)):
        return False
    formula = term.body
    while isinstance(formula, t.At):  # its other arguments
        formula = formula.body
    is_defined_function = term.symbol is not symbol and not isinstance(formula, t.Derivative)
    return is_defined_function and _is_free_in(formula, symbol)


def _is_free_in(term: Term, symbol: t.Symbol) -> bool:
    if isinstance(term, t.Optimum) and term.symbol is symbol:
        return False
    if isinstance(term, t.At) and term.symbol is symbol:
        return _is_free_in(term.value, symbol)
    if isinstance(term, t.Variable):
        return term.symbol is symbol
    return any(_is_free_in(child, symbol) for child in t.children(term))


def _is_over_indices(parser: Parser, lower: Nodes) -> bool:
    if is_range(lower) or any(is_range(part) for part in split(lower, (r"\in",))[1:] if part):
        return True
    sides = split(lower, ORDERS | {*_AND, *_SUCH_THAT})
    names = [name for name in map(index_name, sides) if name]
    is_plain = all(node.is_name or node.is_number or node.text in SIGNS | {"'"}
                   for side in sides for node in side)  # fmt: skip
    if not (names and is_plain):
        return False
    has_size = any(_is_index(parser, name) for name in names)
    is_between = len(sides) == 3 and set(texts(lower)).isdisjoint(_AND)
    if index_name(sides[0]) is None or is_between:
        names = [name for name in map(index_name, sides[1:2]) if name] or names
    if _is_index(parser, names[0]):
        return True
    if names[0].base.isalpha() and _is_script(parser, names[0].base, parser.nodes[parser.place :]):
        return True
    if parser.context.find(names[0]):
        return False
    if has_size and is_between and names[0].base not in _MOSTLY_INDICES:
        raise Unreadable(
            f"{names[0]} may be whole or real in {latex(lower)}; declare it, or write its set"
        )
    return names[0].base in _MOSTLY_INDICES or has_size


def _is_index(parser: Parser, name: Name) -> bool:
    declared = parser.context.find(name)
    return declared is not None and isinstance(declared.meaning, t.Index)


def _is_script(parser: Parser, letter: str, nodes: Nodes) -> bool:
    """Whether the letter may pick a member of a family or an entry."""
    owner = ""
    for node in nodes:
        if node.text not in SCRIPTS:
            owner = node.text
        elif letter in texts(node.children) + texts(node.children and node.children[0].children):
            declared = parser.context.candidates(owner)
            has_entries = node.text == "_" and not any(each.subscripts for each in declared)
            has_entries &= bool(declared) or owner in ("(", "[", "e", r"\delta")
            if has_entries or any(each.family for each in declared):
                return True
        if _is_script(parser, letter, node.children):
            return True
    return False


class _Subscript:
    """Reads such as `x, y \\in S`, `\\|w\\| \\leq B` and `w : Aw = b`, and binds the variables."""

    def __init__(self, parser: Parser, nodes: Nodes) -> None:
        self._parser, self._context = parser, parser.context
        self.variables: list[_Variable] = []
        self._names: list[Name] = []
        head, *rest = split(nodes, _SUCH_THAT)
        self._is_bare = not rest and {*_COMPARISONS, r"\in"}.isdisjoint(texts(head))
        waiting: list[Nodes] = []
        for item in split(head, _AND):
            sides, orders = split_at(item, _COMPARISONS | {r"\in"})
            if not orders:
                waiting.append(item)
            elif orders == [r"\in"]:
                for written in [*waiting, sides[0]]:
                    self._bind(declared_name(written)[0], sides[1], _whole_of(parser, written))
                waiting = []
            elif waiting and len(orders) == 1 and _is_name(sides[0]):  # x, y > 0
                for written in [*waiting, sides[0]]:
                    self._restrict((*written, *item[len(sides[0]) :]), may_bind=True)
                waiting = []
            else:
                self._bind_all(waiting)
                self._restrict(item, may_bind=True)
                waiting = []
        self._bind_all(waiting)
        for item in (item for part in rest for item in split(part, _AND)):
            self._restrict(item, may_bind=False)

    def _bind_all(self, written: list[Nodes]) -> None:
        for nodes in written:
            self._bind(declared_name(nodes)[0], None)

    def _bind(self, name: Name, where: Nodes | None, whole: t.Symbol | None = None) -> None:
        """A declared symbol is bound itself, so that an abbreviation that has it moves with it."""
        context = self._context
        if name in self._names:
            raise Unreadable(f"{name} is bound twice")
        declared = context.find(name)
        meaning = declared.meaning if declared else None
        known = outer = meaning if isinstance(meaning, t.Symbol) else None
        may_be_member = name.scripts and context.candidates(name.base)
        if known is None and where is None and (declared or may_be_member or self._is_bare):
            raise Unreadable(rf"say what {name} runs over, as in {name} \in \mathbb{{R}}^d")
        shape = known.shape if known else SCALAR
        is_simplex = bool(where) and self._is_simplex(where or ())
        if is_simplex and shape == SCALAR:
            shape = self._simplex_shape(where or ())
        domain = domain_of(self._parser, where) if where and not is_simplex else Domain(shape)
        if known is None or known.shape != domain.shape or known.is_random or domain.labelled:
            known = t.Symbol(str(name), domain.shape)
            label = t.Variable(SCALAR, known) if domain.labelled else None
            context.bind(name, domain.labelled or known, label)
        point = t.Variable(known.shape, known)
        variable = _Variable(known, domain.relations(point), whole=whole)
        if is_simplex:
            total = self._parser.algebra.inner(number(1, shape), point)
            variable.conditions += [
                t.Relation(point, "≥", number(0, shape)),
                t.Relation(total, "=", number(1)),
            ]
        earlier = [each for other in self.variables for each in other.conditions]
        ends = [*(end for _, end in domain.bounds), *domain.members]
        ends += [side for each in earlier for side in (each.left, each.right)]
        if outer and any(_is_free_in(end, outer) for end in ends):
            raise Unreadable(f"{name} bounds a set before it is bound itself; put it first")
        if domain.shape == SCALAR:
            variable.members = domain.members
        if where is None and declared and not context.is_local(declared):
            variable.conditions += self._declared_conditions(name, known)
        self.variables.append(variable)
        self._names.append(name)

    def _is_simplex(self, where: Nodes) -> bool:
        is_bare = (SCRIPTS | {"("}).issuperset(texts(where[1:]))
        return where[0].text == r"\Delta" and is_bare and not self._context.candidates(r"\Delta")

    def _simplex_shape(self, where: Nodes) -> t.Shape:
        if texts(where[1:]) not in (["_"], ["("]):
            raise Unreadable(r"write the simplex in \mathbb{R}^n as \Delta_n, or declare its point")
        return read_space(self._parser, (Node(r"\mathbb{R}"), Node("^", where[1].children)))

    def _declared_conditions(self, name: Name, symbol: t.Symbol) -> list[t.Relation]:
        """Those of its `let`. A bound from `assume` may be meant for one value, or for all."""
        found, itself = [], t.Variable(symbol.shape, symbol)
        declared = self._context.find(name)
        assert declared
        self._context.note_use(declared)
        for fact in self._context.scope.facts:
            if fact.assumption and declared in fact.about:
                relation = fact.assumption.relation
                if fact.lasting and mentions(relation.left, symbol):
                    found.append(relation)
                elif self._is_bare and not fact.lasting and _bounds(relation, itself):
                    raise Unreadable(
                        f"{name} may run over all values or just those with "
                        f'"{fact.assumption.text}"; write its set in the subscript'
                    )
        return found

    def _restrict(self, item: Nodes, *, may_bind: bool) -> None:
        sides, orders = split_at(item, _COMPARISONS)
        if not orders:
            raise Unreadable(f"{latex(item)} is not a condition")
        if may_bind and not any(name.base in _letters(item) for name in self._names):
            self._bind(self._subject(item, sides, orders), None)
        for left, order, right in zip(sides, orders, sides[1:], strict=False):
            pair = self._parser.read(left), self._parser.read(right)
            first, second = self._parser.algebra.alike(*pair, "compare")
            owners = [
                variable
                for variable in self.variables
                if mentions(first, variable.symbol) or mentions(second, variable.symbol)
            ]
            owner = (owners or self.variables)[-1]
            owner.conditions.append(t.Relation(first, cast(t.Order, order), second))
            owner.members = []

    def _subject(self, item: Nodes, sides: list[Nodes], orders: list[str]) -> Name:
        """The variable of a condition such as 0 ≤ t ≤ 1, λ > 0 or ‖w‖ ≤ B."""
        side = sides[1] if len(sides) > 2 or not _letters(sides[0]) else sides[0]
        if _is_name(side) and not (orders == ["≠"] and _is_name(sides[1])):
            return declared_name(side)[0]
        found = []
        for letter in _letters(side):
            declared = self._context.find(Name(letter))
            meaning = declared.meaning if declared else None
            is_scalar = declared is None and side[0].text in ("|", r"\lvert")
            if (isinstance(meaning, t.Symbol) or is_scalar) and letter in _letters(self._body):
                found.append(Name(letter))
        if len(found) != 1 or _is_name(side):
            raise Unreadable(
                f"it is unclear what runs over {latex(item)}; "
                rf"name it first, as in w \in \mathbb{{R}}^d : {latex(item)}"
            )
        return found[0]

    @property
    def _body(self) -> Nodes:
        return self._parser.nodes[self._parser.place :]


def _whole_of(parser: Parser, name: Nodes) -> t.Symbol | None:
    """The w of an entry or a member w_i."""
    match declared_value(parser, name) if name[1:] else None:
        case t.Entry(matrix=t.Variable(symbol=whole)) | t.Variable(symbol=whole, indices=(_, *_)):
            return whole
    return None


def _bounds(relation: t.Relation, variable: t.Variable) -> bool:
    sides = (s.argument if isinstance(s, t.Unary) else s for s in (relation.left, relation.right))
    return variable in sides and not any(
        isinstance(side, t.Optimisers) for side in (relation.left, relation.right)
    )


def _is_name(nodes: Nodes) -> bool:
    """A power is none."""
    return (
        bool(nodes)
        and nodes[0].is_name
        and all(n.text in ("_", "'") or texts(n.children) == ["*"] for n in nodes[1:])
        and OPERATORS.isdisjoint(texts(nodes))
    )


def _letters(nodes: Nodes) -> set[str]:
    own = {node.text for node in nodes if node.is_name}
    return own.union(*(_letters(node.children) for node in nodes))
