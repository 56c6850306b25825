"""Members as functions of one with a named law, since a law does not make anything independent."""

from fractions import Fraction

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, minus, over, plus, scaled, unknown
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter.probability.spaces import (
    Demands,
    Independent,
    RandomMember,
    name_of,
)
from verifiedml.derivations.terms import SCALAR, Term


def couple(demands: Demands) -> dict[RandomMember, Term]:
    """Adds definitions and returns them. Each takes the place of any law that it implies."""
    coupled: dict[RandomMember, Term] = {}
    laws, demands.laws = demands.laws, {}
    demands.independent = [_without_implied_identity(each, laws) for each in demands.independent]
    # Each member that is still drawn, with itself and those that are formulas in it.
    followers: dict[RandomMember, list[RandomMember]] = {}
    free = [m for m in demands.members if m not in laws and m not in demands.definitions]
    for member in (*laws, *free):
        for drawn, others in followers.items():
            may_follow = all(_may_depend(member, other, demands) for other in others)
            if may_follow and (image := _image(drawn, member, laws.get(member), demands)):
                coupled[member] = image
                others.append(member)
                break
        if member in laws and member not in coupled:
            demands.laws[member], followers[member] = laws[member], [member]
    demands.definitions |= coupled
    return coupled


def _without_implied_identity(
    statement: Independent, laws: dict[RandomMember, t.Law]
) -> Independent:
    """Members that are each assumed to have one named law are iid if they are independent."""
    named = {laws.get(group[0]) if len(group) == 1 else None for group in statement.groups}
    return (
        Independent(statement.groups, False) if len(named) == 1 and None not in named else statement
    )


def _may_depend(member: RandomMember, other: RandomMember, demands: Demands) -> bool:
    """A guess, which the space checks."""
    return not any(
        any(member in group for group in groups)
        and (is_identical or any(other in group and member not in group for group in groups))
        for groups, is_identical in demands.independent
    )


def _image(
    drawn: RandomMember, member: RandomMember, wanted: t.Law | None, demands: Demands
) -> Term | None:
    """A formula in what is `drawn` for the member, which has the law that is `wanted`."""
    law = demands.laws[drawn]
    if drawn.shape != member.shape or member.symbol.kind != drawn.symbol.kind:
        return None
    if wanted is None:
        # A table of values can already depend on a finite law.
        return _affine(drawn, member, demands) if law.name in ("normal", "uniform") else None
    if law == wanted:
        return drawn
    if law.name == wanted.name == "Bernoulli":
        chance = over(wanted.parameters[0], law.parameters[0])
        coin = unknown(t.Symbol(f"[a new Bernoulli {show(chance)}]", SCALAR, kind="random"))
        demands.laws[coin] = t.Law("Bernoulli", (chance,))
        return scaled(coin, drawn)
    if law.name == wanted.name == "uniform":
        (low, high), (new_low, new_high) = law.parameters, wanted.parameters
        share = over(minus(drawn, low), minus(high, low))
        return plus(new_low, scaled(minus(new_high, new_low), share))
    if law.name == wanted.name == "normal":
        (mean, variance), (new_mean, new_variance) = law.parameters, wanted.parameters
        if law.shape != SCALAR:
            return plus(new_mean, minus(drawn, mean)) if variance == new_variance else None
        ratio = t.Binary(SCALAR, "^", over(new_variance, variance), constant(Fraction(1, 2)))
        return plus(new_mean, scaled(ratio, minus(drawn, mean)))
    return None


def _affine(drawn: RandomMember, member: RandomMember, demands: Demands) -> Term:
    """What is given is a copy, so that it tells what was drawn."""
    if member.symbol in demands.conditioners:
        return drawn
    shift = unknown(t.Symbol(f"shift({name_of(member)})", member.shape))
    return plus(shift, scaled(unknown(t.Symbol(f"slope({name_of(member)})", SCALAR)), drawn))
