"""What is written with a density and means an integral: expectations, entropy, KL divergence."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import gaussians
from verifiedml.derivations.reading.algebra import divide, is_vector, negative
from verifiedml.derivations.reading.densities import Arguments, find_density
from verifiedml.derivations.reading.integrals import all_nodes, over_all_values
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition, DensityName
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.supports import (
    declared_densities,
    declared_value,
    in_case,
    is_one_name,
    named_by,
    support_of,
)
from verifiedml.derivations.reading.walking import mentions
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GIVEN_BARS, GROUPING

# Takes what reads the body, which must be read with the variables bound.
Mean = Callable[[Callable[[], Term]], Term]

_DOUBLE_BARS = (r"\|", r"\parallel", r"\big\|", r"\Big\|", r"\bigg\|", r"\Bigg\|")
_FONT = re.compile(r"\\math[a-z]+|[{} ]")
_DIVERGENCES = ("KL", "D_KL", "D_kl", "DKL", "kl", "D")
_DOT = (Node(r"\cdot"),)


@dataclass(frozen=True)
class WrittenLaw:
    """A density with all of its arguments. Its `values` are the names that are integrated over."""

    head: Nodes
    arguments: Arguments

    @property
    def names(self) -> list[Nodes]:
        return self.arguments.values

    def read(self, parser: Parser) -> Term:
        return parser.read((*self.head, self.arguments.bracket()))


def _law(parser: Parser, nodes: Nodes, names: list[Nodes] | None = None) -> WrittenLaw | None:
    """q, q(z), q(· | x) or 𝒩(0, 1), as a density of the `names` if those are known."""
    has_bracket = len(nodes) > 1 and nodes[-1].text == "("
    head = nodes[:-1] if has_bracket else nodes
    if not head or not head[0].is_name or not set(texts(head[1:])) <= {"_", "^", "'"}:
        return None
    arguments = Arguments.of(nodes[-1].children) if has_bracket else Arguments([_DOT], [], [])
    if found := find_density(parser, head):
        joint, spelled = found[0].joints[-1], parser.context.scope.spellings
        if not has_bracket:
            arguments = replace(arguments, given=[spelled[each] for each in joint.conditions])
        given = [named_by(each, list(joint.variables)) for each in arguments.conditions]
        names = names or [spelled[each] for each in joint.variables if each not in given]
    elif gaussians.is_gaussian(parser, head) and has_bracket:
        if not arguments.conditions:
            arguments = Arguments([_DOT], arguments.values, [])
    elif not _is_defined_function(parser, head):
        return None
    if arguments.values == [_DOT]:
        arguments = replace(arguments, values=names or [(Node(r"\mathit{u}"),)])
    if not all(map(is_one_name, arguments.values)):
        raise Unreadable(f"in {latex(nodes)}, the variable must be a name")
    return WrittenLaw(head, arguments)


def _is_defined_function(parser: Parser, head: Nodes) -> bool:
    meanings = (each.meaning for each in parser.context.candidates(head[0].text))
    return any(isinstance(each, Definition) and each.parameters for each in meanings)


def _laws(parser: Parser, nodes: Nodes, names: list[Nodes] | None = None) -> list[WrittenLaw]:
    """Those of a product such as p(x) q(z | x). Empty unless each factor is one."""
    cuts = [place + 1 for place, node in enumerate(nodes[:-1]) if node.text == "("]
    factors = [nodes[a:b] for a, b in zip([0, *cuts], [*cuts, len(nodes)], strict=True)]
    laws = [_law(parser, factor, None if cuts else names) for factor in factors]
    return [law for law in laws if law] if all(laws) else []


def _product(parser: Parser, laws: list[WrittenLaw]) -> Term:
    return parser.algebra.product([law.read(parser) for law in laws])


def _mean(parser: Parser, laws: list[WrittenLaw], body: Callable[[], Term]) -> Term:
    names = [name for law in laws for name in law.names]
    if len(set(names)) < len(names):
        raise Unreadable("a variable has two densities here")
    return over_all_values(
        parser, names, lambda: parser.algebra.times(_product(parser, laws), body())
    )


def _bare_mean(parser: Parser, law: WrittenLaw, body: Callable[[], Term]) -> Term:
    """Under E[x_i] or E[x′], a copy of the variable x may be meant to vary too."""
    mean = _mean(parser, [law], body)
    given = [declared_name(name)[0] for name in law.arguments.conditions if is_one_name(name)]
    for name in law.names:
        for copy in parser.context.names.get(in_case(name, str.lower)[0].text, ()):
            is_copy = (copy.family or copy.name.scripts) and copy.name not in given
            if is_copy and isinstance(copy.meaning, t.Symbol) and mentions(mean, copy.meaning):
                raise Unreadable(
                    f"it is unclear whether the mean is over {copy.name}; "
                    r"name what is drawn, as in E_{x \sim p}"
                )
    return mean


def drawn(parser: Parser, subscript: Nodes, operand: Nodes, condition: Nodes) -> Mean | None:
    """The mean that E_q, E_{q(z | x)}, E_{z ∼ q} or E_z takes, if a density says what that is.

    The `operand` and the `condition` are what the brackets of the E hold, on each side of a bar.
    """
    is_plain = r"\sim" not in texts(subscript) and not parser.context.scope.has_random_symbols
    if is_plain and (law := _law_of_subscript(parser, subscript, operand, condition)):
        return partial(_mean, parser, [law]) if subscript else partial(_bare_mean, parser, law)
    laws: list[WrittenLaw] = []
    waiting: list[Nodes] = []
    for item in split(subscript, (",", ";")) if subscript else ():
        *front, written = split(item, (r"\sim",))
        names = waiting + [name for each in front for name in _listed(each)]
        found = _laws(parser, written, names)
        if front and not found:
            return None
        if found and names and sorted(n for law in found for n in law.names) != sorted(names):
            raise Unreadable(f"{latex(item)} names different variables on its two sides")
        laws, waiting = laws + found, [] if found else [*waiting, item]
    if waiting or all(gaussians.is_gaussian(parser, law.head) for law in laws):
        return None
    if condition:
        raise Unreadable("write the condition in the density, as in E_{p(z | x)}")
    return partial(_mean, parser, laws)


def _law_of_subscript(
    parser: Parser, subscript: Nodes, operand: Nodes, condition: Nodes
) -> WrittenLaw | None:
    """That of E_z or E_{z | x}. A bare E is over all that is not given, if there is one density."""
    front, *after = split(subscript, GIVEN_BARS)
    given = [name for part in (*after, condition) if part for name in split(part)]
    if front:
        return _law_of_variables(parser, split(front), given)
    everything = [joint for _, joint in declared_densities(parser)]
    variables = list(everything[0].variables) if len(everything) == 1 else []
    fixed = [named_by(split(name, ("=",))[0], variables) for name in given]
    names = [parser.context.scope.spellings[each] for each in variables if each not in fixed]
    written = set(texts(tuple(all_nodes(operand))))
    # In E[(X − x)²], it is X that varies.
    capitals = [in_case(name, str.upper) for name in names]
    if any(name[0].text in written - set(parser.context.names) for name in capitals):
        names = capitals
    # A marginal is less work, but a definition may hide a variable.
    meanings = [each.meaning for text in written for each in parser.context.candidates(text)]
    if not any(isinstance(each, Definition | DensityName) for each in meanings):
        names = [name for name in names if name[0].text in written] or names
    return _law_of_variables(parser, names, given) if names else None


def _listed(nodes: Nodes) -> list[Nodes]:
    """The names in z, (x, z) and z | x."""
    nodes = nodes[0].children if texts(nodes) == ["("] else nodes
    return split(split(nodes, GIVEN_BARS)[0])


def _law_of_variables(
    parser: Parser, values: list[Nodes], given: Sequence[Nodes] = ()
) -> WrittenLaw | None:
    """The density of x given y, or of X given Y, if just one that is declared has them all."""
    found, spelled = [], parser.context.scope.spellings
    for head, joint in declared_densities(parser):
        supports = [*joint.variables, *joint.conditions]
        names = [*values, *given]
        letters = [*values, *(split(name, ("=",))[0] for name in given)]
        named = [named_by(name, supports) for name in letters]
        is_known = all(named) and all(support_of(parser, name) for name in letters)
        if is_known and all(each in joint.variables for each in named[: len(values)]):
            names += [spelled[each] for each in joint.conditions if each not in named]
            found.append(
                WrittenLaw(head, Arguments(names[: len(values)], names[len(values) :], []))
            )
    return found[0] if len(found) == 1 else None


def information(parser: Parser, base: Node) -> Term | None:
    """KL(q ‖ p), H(p), H(p, q), H(X | Y) or I(X; Y), if the undeclared name is one of those."""
    start = parser.place
    word = _FONT.sub("", latex([base, *parser.scripts()]))
    if word == "K" and parser.peek() == "L":
        word += parser.take().text
    term = None
    if parser.peek() in GROUPING:
        content = tuple(node for node in parser.take().children if node.text != r"\middle")
        if word in _DIVERGENCES:
            term = _divergence(parser, content, may_use_comma=word != "D")
        elif word in ("H", "h"):
            term = _entropy(parser, content)
        elif word == "I":
            term = _mutual_information(parser, content)
    if term is None:
        parser.place = start
        return None
    parser.context.has_entropy = True
    return apply_scripts(parser, term, parser.scripts())


def _log(parser: Parser, term: Term) -> Term:
    return parser.algebra.apply("log", term, "a density")


def _divergence(parser: Parser, content: Nodes, *, may_use_comma: bool) -> Term | None:
    sides = [side for side in split(content, (*_DOUBLE_BARS, r"\mid")) if side]
    if len(sides) == 1 and may_use_comma:
        sides = split(content, (",", ";", "|"))
    if len(sides) != 2 or sum(map(len, sides)) + 2 < len(content):
        return None
    return _compared(parser, sides[0], sides[1], lambda p, q: _log(parser, divide(p, q)))


def _compared(
    parser: Parser, first: Nodes, second: Nodes, loss: Callable[[Term, Term], Term]
) -> Term | None:
    """The mean of `loss(p, q)` under the first of two densities, or vectors of probabilities."""
    others = _laws(parser, second)
    is_named = others and second[-1].text == "(" and others[0].names != [(Node(r"\mathit{u}"),)]
    laws = _laws(parser, first, [n for law in others for n in law.names] if is_named else None)
    if not laws or not others:
        return None if laws or others else _of_vectors(parser, first, second, loss)
    names = [name for law in laws for name in law.names]
    others = _laws(parser, second, names)
    if sorted(name for law in others for name in law.names) != sorted(names):
        raise Unreadable(f"{latex(first)} and {latex(second)} must have the same variables")
    with gaussians.variable_shaped(parser, [(law.head, law.arguments) for law in laws + others]):
        return _mean(parser, laws, lambda: loss(_product(parser, laws), _product(parser, others)))


def _of_vectors(
    parser: Parser, first: Nodes, second: Nodes, loss: Callable[[Term, Term], Term]
) -> Term | None:
    p, q = (declared_value(parser, side) if side else None for side in (first, second))
    if p is None or q is None or not is_vector(p) or p.shape != q.shape:
        return None
    index = t.IndexVariable("k", t.Range(t.ONE, p.shape[0]))
    p, q = (t.Entry(SCALAR, vector, t.Index(index), t.ONE) for vector in (p, q))
    return t.Reduction(SCALAR, "sum", t.Binder(index), parser.algebra.times(p, loss(p, q)))


def _entropy(parser: Parser, content: Nodes) -> Term | None:
    arguments = Arguments.of(content)
    values, given = arguments.values, arguments.conditions
    law = _law_of_variables(parser, values + given)
    if law and (conditional := _law_of_variables(parser, values, given)):
        return negative(_mean(parser, [law], lambda: _log(parser, conditional.read(parser))))
    if given or len(values) > 2:
        return None
    mean = _compared(parser, values[0], values[-1], lambda _, q: _log(parser, q))
    return mean and negative(mean)


def _mutual_information(parser: Parser, content: Nodes) -> Term | None:
    """I(X; Y | Z) = H(X | Z) − H(X | Y, Z)."""
    front, *given = split(content, GIVEN_BARS)
    sides = split(front, (";",) if ";" in texts(front) else (",",))
    listed = [name for part in sides + given for name in split(part)]
    if len(sides) != 2 or len(given) > 1 or not _law_of_variables(parser, listed):
        return None
    before, after = (
        _entropy(parser, Arguments([sides[0]], known, []).bracket().children)
        for known in (given, [sides[1], *given])
    )
    return before and after and t.Binary(SCALAR, "-", before, after)
