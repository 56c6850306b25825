"""The directive `density`, and marginals and conditionals of what it declares."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import describe, divide
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration, DensityName
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.supports import (
    declared_value,
    is_one_name,
    named_by,
    new_support,
    support_of,
)
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GIVEN_BARS, GREEK, GROUPING

_MAX_VARIABLES = 8


@dataclass(frozen=True)
class Arguments:
    """Those of p(x, y | z; θ): the `values` x and y, what is `given`, and the `parameters`."""

    values: list[Nodes]
    given: list[Nodes]
    parameters: list[Nodes]

    @staticmethod
    def of(content: Nodes) -> Arguments:
        front, *back = split(tuple(node for node in content if node.text != r"\middle"), (";",))
        values, *given = split(front, GIVEN_BARS)
        # A bar after the semicolon, as in p(x; θ | z), parts nothing more.
        lists = [
            [item for part in parts for item in split(part, (",", *GIVEN_BARS))]
            for parts in ([values], given, back)
        ]
        if len(given) > 1 or not all(item for items in lists for item in items):
            raise Unreadable(f"({latex(content)}) is not of the form (x, y | z; a)")
        return Arguments(*lists)

    @property
    def conditions(self) -> list[Nodes]:
        return self.given + self.parameters

    def bracket(self) -> Node:
        def joined(mark: str, items: list[Nodes]) -> list[Node]:
            marks = [mark, *[","] * len(items)]
            return [n for m, item in zip(marks, items, strict=False) for n in (Node(m), *item)]

        nodes = joined(",", self.values) + joined("|", self.given) + joined(";", self.parameters)
        return Node("(", tuple(nodes[1:]))


def declare_densities(parser: Parser, nodes: Nodes) -> None:
    """Those of one name are parts of one joint density, unless their parameters differ."""
    scope = parser.context.scope
    for item in split(nodes):
        if len(item) < 2 or item[-1].text != "(":
            raise Unreadable(r"write it as `density q(z)`, `p(x, z)` or `q_\phi(z | x)`")
        written, arguments = item[:-1], Arguments.of(item[-1].children)
        name = declared_name(written)[0]
        variables, conditions = (
            [_variable(parser, each) for each in names]
            for names in (arguments.values, arguments.conditions)
        )
        if len({each.name for each in variables + conditions}) < len(variables + conditions):
            raise Unreadable(f"{latex(item)} has a variable twice")
        parameters = [each.name for each in conditions[len(arguments.given) :]]
        scripts = _subscript_parameters(parser, written, variables)
        old = scope.find(name)
        joints = (
            dict(old.meaning.by_parameters) if old and isinstance(old.meaning, DensityName) else {}
        )
        if earlier := joints.get(tuple(parameters)):
            shared = [each for each in conditions if each in earlier.conditions]
            merged = (*earlier.variables, *earlier.conditions, *variables, *conditions)
            variables, conditions = [v for v in dict.fromkeys(merged) if v not in shared], shared
        if len(variables + conditions) > _MAX_VARIABLES:
            raise Unreadable(f"a density has at most {_MAX_VARIABLES} variables")
        joints[tuple(parameters)] = t.JointDensity.of(str(name), variables, conditions, scripts)
        scope.declare(Declaration(name, DensityName(written, joints)))


def _declared(parser: Parser, name: Nodes) -> Term:
    """A name that has no meaning yet becomes a scalar, or a copy of its letter, as s' of s."""
    if not is_one_name(name):
        raise Unreadable(f"{latex(name)} is not the name of a variable")
    if declared := declared_value(parser, name):
        return declared
    letter = declared_value(parser, name[:1])
    symbol = t.Symbol(latex(name), letter.shape if letter else SCALAR)
    parser.context.scope.declare(Declaration(declared_name(name)[0], symbol))
    return t.Variable(symbol.shape, symbol)


def _variable(parser: Parser, name: Nodes) -> t.Support:
    declared = _declared(parser, name)
    shared = support_of(parser, name)
    if shared and shared.name == latex(name) and shared.shape == declared.shape:
        return shared
    support = new_support(parser, name, declared)
    parser.context.scope.spellings[support] = name
    return support


def _subscript_parameters(
    parser: Parser, written: Nodes, variables: list[t.Support]
) -> list[t.Shape]:
    """The shapes of those in p_θ. In p_X and p_{data} the subscript is part of the name."""
    names = [part for node in written if node.text == "_" for part in split(node.children)]
    values = [
        _declared(parser, name) if name[0].text in GREEK else declared_value(parser, name)
        for name in names
        if is_one_name(name) and not named_by(name, variables)
    ]
    shapes = [value.shape for value in values if value]
    if shapes and (len(shapes) < len(names) or any(shape[1] != t.ONE for shape in shapes)):
        raise Unreadable("the parameters in a subscript must all be declared scalars or vectors")
    return shapes


def find_density(parser: Parser, written: Nodes) -> tuple[DensityName, list[Term]] | None:
    """The density of that name, with the values of the parameters in its subscript."""
    context = parser.context
    named = [d for d in context.candidates(written[0].text) if isinstance(d.meaning, DensityName)]
    for is_exact in (True, False):
        for declaration in named:
            meaning = declaration.meaning
            assert isinstance(meaning, DensityName)
            if not (
                meaning.written == written if is_exact else _has_other_values(meaning, written)
            ):
                continue
            context.note_use(declaration)
            parts = [part for node in written if node.text == "_" for part in split(node.children)]
            if meaning.joints[0].parameters:
                return meaning, [parser.read(part) for part in parts]
            variables = [each for joint in meaning.joints for each in joint.variables]
            if any(
                isinstance(declared_value(parser, part), t.Variable)
                for part in parts
                if not named_by(part, variables)
            ):
                raise Unreadable(f"{latex(written)} was declared before its parameter; repeat it")
            return meaning, []
    return None


def _has_other_values(meaning: DensityName, written: Nodes) -> bool:
    """As π_{θ + δ} has, for π_θ. An index may be replaced by any other."""
    if not meaning.joints[0].parameters or texts(written) != texts(meaning.written):
        return False
    for own, other in zip(meaning.written, written, strict=True):
        names, values = split(own.children), split(other.children)
        if own != other and (own.text != "_" or len(names) != len(values)):
            return False
        for name, value in zip(names, values, strict=True):
            if name and name[0].text in GREEK and name[0] not in value:
                return False
    return True


def density(parser: Parser, base: Node) -> Term | None:
    """p(x | z) and the like, if a density of that name is declared."""
    start = parser.place
    written = (base, *parser.scripts())
    powers = [n for n in written[-1:] if n.text == "^" and n.children[0].is_number]
    found = parser.peek() in GROUPING and find_density(
        parser, written[: len(written) - len(powers)]
    )
    if not found:
        parser.place = start
        return None
    arguments = Arguments.of(parser.take().children)
    value = _value(parser, *found, arguments, latex(written))
    return apply_scripts(parser, value, powers + parser.scripts())


def _value(
    parser: Parser, meaning: DensityName, parameters: list[Term], arguments: Arguments, name: str
) -> Term:
    fitting = [
        (joint, places) for joint in meaning.joints if (places := _places(parser, joint, arguments))
    ]
    if len(fitting) != 1:
        raise Unreadable(
            f"{name}{latex([arguments.bracket()])} is not a marginal or conditional of just one "
            f"declared density; declare it with `density`, "
            f"or name each variable, as in {name}(x = 1)"
        )
    joint, places = fitting[0]
    values = {
        support: _fitted(parser, parser.read(split(nodes, ("=",))[-1]), support.shape, name)
        for support, nodes in places.items()
    }
    fixed = (
        *(values[each] for each in joint.conditions),
        *(_fitted(parser, *pair, name) for pair in zip(parameters, joint.parameters, strict=True)),
    )

    def marginal(kept: list[t.Support]) -> Term:
        point = tuple(values[each] if each in kept else None for each in joint.variables)
        return t.Density(SCALAR, joint, point, fixed)

    everything = list(places)
    given = [each for each in everything[len(arguments.values) :] if each in joint.variables]
    return divide(marginal(everything), marginal(given)) if given else marginal(everything)


def _fitted(parser: Parser, value: Term, shape: t.Shape, name: str) -> Term:
    if fit := parser.algebra.fitted(value, shape):
        return fit
    raise ShapeMismatch(
        f"shape mismatch: {name} takes {describe(shape)}, not {describe(value.shape)}"
    )


def _places(
    parser: Parser, joint: t.JointDensity, arguments: Arguments
) -> dict[t.Support, Nodes] | None:
    """The variable that each argument stands for, in the order written."""
    supports, written = (
        [*joint.variables, *joint.conditions],
        arguments.values + arguments.conditions,
    )
    if any(texts(nodes).count("=") > 1 for nodes in written):
        return None
    found = [
        next(filter(None, (named_by(side, supports) for side in split(nodes, ("=",)))), None)
        for nodes in written
    ]
    is_whole = len(written) == len(supports) and len(arguments.values) == len(joint.variables)
    if is_whole and (None in found or len(set(found)) < len(found)):
        fits = (_may_stand_for(parser, *pair) for pair in zip(written, supports, strict=True))
        found = list(supports) if all(fits) else found
    places = {support: nodes for support, nodes in zip(found, written, strict=True) if support}
    is_complete = len(places) == len(written) and all(each in places for each in joint.conditions)
    are_random = all(each in joint.variables for each in found[: len(arguments.values)])
    return places if is_complete and are_random else None


def _may_stand_for(parser: Parser, nodes: Nodes, support: t.Support) -> bool:
    """By its position. But p(y), for a declared y, is mostly another density than p(x)."""
    name = split(nodes, ("=",))[0]
    if not is_one_name(name):
        return "=" not in texts(nodes)
    letter = name[0].text
    is_copy = support.name.startswith(letter) and not support.name[len(letter) :][:1].isalpha()
    return is_copy or not ("=" in texts(nodes) or letter in parser.context.names)
