"""A counterexample's law, as tables that a reader can follow."""

from fractions import Fraction
from typing import Any

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter.probability.models import OUTCOME
from verifiedml.derivations.refuter.probability.spaces import (
    ProbabilitySpace,
    RandomMember,
    RandomSource,
    name_of,
    outcomes_of,
)


def described(
    witness: dict[str, Any], space: ProbabilitySpace, failing: list[RandomSource]
) -> dict[str, Any]:
    """Symbols that depend on each other share a list of chances, and have a value for each.

    Those of different lists are independent. If the step is about one outcome, of the sources
    `failing`, then the values there are given too.
    """
    shown = [member for member, table in space.tables.items() if table.cells.name in witness]
    hidden = {table.cells.name for table in space.tables.values()} | {OUTCOME}
    hidden |= {source.weights.name for source in space.sources if source.weights}
    result = {name: value for name, value in witness.items() if name not in hidden}

    def value(member: RandomMember, outcome: dict[RandomSource, int]) -> Any:
        if table := space.tables.get(member):
            return witness[table.cells.name][table.position(outcome)]
        if source := space.named.get(member):
            return int(_number(source.values[outcome[source]]))
        # A σ-algebra is shown by a label for each of the sets that it tells apart.
        known = [source for source in space.sources_of([member]) if source in outcome]
        return 1 + outcomes_of(known).index({source: outcome[source] for source in known})

    algebras = [member for member in space.demands.members if member.symbol.kind == "filtration"]
    result |= {name_of(each): value(each, {}) for each in shown if not space.tables[each].sources}
    shown = [member for member in shown if space.tables[member].sources]
    tied = tuple(source for source in space.sources if source in space.tied)
    for sources in _components([*(space.tables[member].sources for member in shown), tied]):
        members = [member for member in shown if {*space.tables[member].sources} <= {*sources}]
        members += [member for member, source in space.named.items() if source in sources]
        if not members:
            continue
        outcomes = space.outcomes(sources)
        share = Fraction(len(outcomes), len(outcomes_of(sources)))
        result[f"Pr({', '.join(map(name_of, members))})"] = [
            _chance(at, witness, share) for at in outcomes
        ]
        members += [each for each in algebras if set(space.sources_of([each])) & {*sources}]
        result |= {name_of(each): [value(each, at) for at in outcomes] for each in members}
    if failing:
        outcome = space.outcomes(failing)[witness[OUTCOME] - 1]
        present = [m for m in (*shown, *space.named) if outcome.keys() >= {*space.sources_of([m])}]
        result |= {f"{name_of(member)}(ω)": value(member, outcome) for member in present}
    return result


def _components(groups: list[tuple[RandomSource, ...]]) -> list[list[RandomSource]]:
    found: list[list[RandomSource]] = []
    for group in groups:
        linked = [each for each in found if not set(each).isdisjoint(group)]
        merged = dict.fromkeys([*(source for each in linked for source in each), *group])
        found = [*(each for each in found if each not in linked), list(merged)]
    return found


def _number(term: t.Term) -> Fraction:
    assert isinstance(term, t.Number)
    return term.value


def _chance(outcome: dict[RandomSource, int], witness: dict[str, Any], share: Fraction) -> str:
    """Given the `share` of outcomes that are possible. A factor that does not matter is named."""
    product: Fraction | float = 1 / share
    names, letters = [], iter("pqrstuvw")
    for source, place in outcome.items():
        chance = source.chances[place]
        if isinstance(chance, t.Number):
            product *= chance.value
        elif source.weights is None:  # the parameter of a Bernoulli law
            names.append(show(chance))
        elif written := witness.get(source.weights.name):
            first = [float(x[1:]) if str(x).startswith("≈") else Fraction(x) for x in written]
            product *= [*first, 1 - sum(first)][place]
        else:
            names.append(f"{next(letters)}{place + 1}")
    number = str(product) if isinstance(product, Fraction) else f"≈{product:.12g}"
    return "·".join(names if names and product == 1 else [number, *names])
