"""What terms need in order to be defined, as assumptions on their plainest parts."""

from collections.abc import Iterator

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.mentions import every_node
from verifiedml.derivations.guessing.sayings import letters_in
from verifiedml.derivations.guessing.shapes import Shapes
from verifiedml.derivations.guessing.sizes import IndexRange, Sizes
from verifiedml.derivations.guessing.usage import DomainCondition
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.vocabulary import SIGNS

# The strongest is first.
_NEEDS = {"positive": "> 0", "nonzero": r"\neq 0", "nonnegative": r"\geq 0"}


def domain_assumptions(
    conditions: list[DomainCondition],
    shapes: Shapes,
    sizes: Sizes,
    counts: set[str],
    densities: set[str],
) -> Iterator[str]:
    """`counts` are the names of whole numbers from 1 up. The `densities` are positive as it is."""
    positive = set()
    conditions = [*conditions, *(found for each in conditions for found in _by_convention(each))]
    for need, written in _NEEDS.items():
        for condition in (each for each in conditions if each.need == need):
            kind = shapes.solver.kind(condition.subject)
            term = _plainest(condition.term, need if kind == "s" else "")
            if _is_evident(term, counts) or latex(term) in positive:
                continue
            if need == "positive":
                positive.add(latex(term))
            used = {node.text for node in every_node(term)}
            ranges = {
                letter: IndexRange(low, high) if low and high else sizes.range_of_index(letter)
                for letter, (low, high) in condition.spans.items()
                if letter in used
            }
            if condition.variables:
                if not (ranges or term[0].text in densities):
                    yield f"{latex(term)} {written} for all {', '.join(condition.variables)}"
            elif kind != "m":
                yield f"{latex(term)} {written}{for_clause(ranges)}"
            elif need == "nonzero":
                yield f"{latex(term)} invertible{for_clause(ranges)}"


def _by_convention(condition: DomainCondition) -> Iterator[DomainCondition]:
    term = condition.term
    if condition.need == "nonzero" and SIGNS.isdisjoint(texts(term)):
        for at, node in enumerate(term):
            name = term[at : at + 1 + (texts(term[at + 1 : at + 2]) == ["_"])]
            if node.text in conventions.POSITIVE and "(" not in texts(term[at:][len(name) :][:1]):
                yield condition._replace(term=name, need="positive")


def for_clause(ranges: dict[str, IndexRange]) -> str:
    listed = ", ".join(f"{letter} = {span}" for letter, span in ranges.items())
    return f" for {listed}" if listed else ""


def _plainest(term: Nodes, need: str) -> Nodes:
    """Without what cannot change whether it meets the need, as 2 and the square in 2πs² ≠ 0."""
    is_product = SIGNS.isdisjoint(texts(term)) and "^" not in texts(term[1:2])
    if len(term) == 1 and term[0].text in ("(", "[", "{"):
        return _plainest(term[0].children, need)
    if need and is_product and len(term) > 1 and (term[0].is_number or term[0].text == r"\pi"):
        return _plainest(term[1 + (term[1].text == r"\cdot") :], need) or term
    is_power = len(term) > 1 and term[-1].text == "^" and term[-1].children[0].is_number
    if need == "nonzero" and is_power and set(texts(term[1:-1])) <= {"_"}:
        return _plainest(term[:-1], need)
    return term


def _is_evident(term: Nodes, counts: set[str]) -> bool:
    """Whether it is positive as it stands."""
    if "-" in texts(term):
        return not letters_in(term)
    if letters_in(term) <= counts | (set() if "_" in texts(term) else {r"\pi", "e"}):
        return Node("-") not in every_node(term) or not letters_in(term)
    return all(_is_exponential(part) or not letters_in(part) for part in split(term, ("+",)))


def _is_exponential(term: Nodes) -> bool:
    found = texts(term[2:] if texts(term[:2]) == [r"\sum", "_"] else term)
    return found[-2:] in (["e", "^"], [r"\exp", "("]) and found[:-2] in ([], ["^"])
