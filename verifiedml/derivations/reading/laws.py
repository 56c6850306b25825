"""Named laws, such as 𝒩(m, s²), and the words that they are spelled with."""

from collections.abc import Iterator

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.algebra import describe, number, scalar
from verifiedml.derivations.reading.indices import is_range, read_range
from verifiedml.derivations.reading.nodes import Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING

_NAMES: dict[str, t.LawName] = {
    **dict.fromkeys(("N", "Normal", "Gaussian"), "normal"),
    **dict.fromkeys(("Ber", "Bern", "Bernoulli"), "Bernoulli"),
    **dict.fromkeys(("Rad", "Rademacher"), "Rademacher"),
    **dict.fromkeys(("U", "Unif", "Uniform", "unif", "uniform"), "uniform"),
}
_SIGNS = ("-1,1", "-1,+1", "1,-1", "+1,-1", r"\pm1")


def law_name(nodes: Nodes) -> t.LawName | None:
    word = nodes[:-1] if nodes and nodes[-1].text in GROUPING else nodes
    return _NAMES.get("".join(map(letters_of, texts(word))))


def whole_numbers(parser: Parser, nodes: Nodes) -> t.Range | None:
    """The range of a uniform law on one, as in U(1..n), U([n]) and U\\{1, \\dots, n\\}."""
    if law_name(nodes) == "uniform":
        for written in (nodes[-1:], nodes[-1].children):
            if is_range(written):
                return read_range(parser, written)
    return None


def read_law(parser: Parser, nodes: Nodes, shape: t.Shape | None) -> t.Law:
    """The law of a variable of this shape, or of the shape that the parameters have."""
    name = law_name(nodes)
    if name is None:
        raise Unreadable(
            rf"the law {latex(nodes)} is not read; use \mathcal{{N}}(m, s^2), Bernoulli(p), "
            "Rademacher, Uniform(a, b) or Uniform(1..n)"
        )
    if name != "normal" and shape not in (None, SCALAR):
        raise ShapeMismatch(f"shape mismatch: {latex(nodes)} is a law of a scalar")
    if span := whole_numbers(parser, nodes):
        return t.Law("uniform index", tuple(t.IndexValue(SCALAR, e) for e in (span.low, span.high)))
    bracket = nodes[-1]
    while name == "uniform" and len(bracket.children) == 1 and bracket.children[0].text in GROUPING:
        bracket = bracket.children[0]
    if bracket.text == r"\{":
        if name != "uniform" or latex(bracket.children) not in _SIGNS:
            raise Unreadable(rf"in {latex(nodes)}, only the sets 1..n and \{{-1, 1\}} are read")
        return t.Law("Rademacher", ())
    parameters = [parser.read(part) for part in split(bracket.children) if bracket.children]
    count = {"Rademacher": 0, "Bernoulli": 1}.get(name, 2)
    if len(parameters) != count:
        raise Unreadable(f"a {name} law has {count} parameter(s), unlike {latex(nodes)}")
    if any(any(t.random_variables(parameter)) for parameter in parameters):
        raise Unreadable(f"{latex(nodes)} has a random parameter; write the variable as a formula")
    if name == "normal":
        return t.Law(name, _normal_parameters(parser, *parameters, shape=shape))
    return t.Law(name, tuple(scalar(each, "the parameter of a law") for each in parameters))


def _normal_parameters(parser: Parser, *given: Term, shape: t.Shape | None) -> tuple[Term, Term]:
    mean, covariance = given
    rows, columns = shape or (covariance.shape[0], ONE)
    fitted_mean = parser.algebra.fitted(mean, (rows, ONE))
    fitted_covariance = parser.algebra.fitted(covariance, (rows, rows))
    if columns != ONE or fitted_mean is None or fitted_covariance is None:
        raise ShapeMismatch(
            f"shape mismatch: {describe((rows, columns))} cannot be normal with "
            f"{describe(mean.shape)} as mean and {describe(covariance.shape)} as variance"
        )
    return fitted_mean, fitted_covariance


def parameter_conditions(law: t.Law) -> Iterator[t.Relation]:
    """What must hold for there to be such a law."""
    match law.name, law.parameters:
        case "normal", [_, variance]:
            order: t.Order = "≥"
            zero = number(0, variance.shape)
            yield t.Relation(variance, order if variance.shape == SCALAR else "⪰", zero)
        case "Bernoulli", [chance]:
            yield from (t.Relation(chance, "≥", number(0)), t.Relation(chance, "≤", number(1)))
        case "uniform", [low, high]:
            yield t.Relation(low, "<", high)
        case "uniform index", [low, high]:
            yield t.Relation(low, "≤", high)
