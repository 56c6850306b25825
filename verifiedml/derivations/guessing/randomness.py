"""Which names are random, and which are densities."""

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.facts import ChosenFact
from verifiedml.derivations.guessing.sayings import Typing
from verifiedml.derivations.guessing.shapes import Shapes, Typings, typings_of
from verifiedml.derivations.guessing.usage import Occurrence
from verifiedml.derivations.reading.advice import letters_of


def random_names(shapes: Shapes, typings: Typings, facts: list[ChosenFact]) -> set[str]:
    """Within an expectation, all is random that is not seen or said to be a constant.

    Otherwise E[XY] = E[X] E[Y] would hold because X might be a number.
    """
    values = [each for each in shapes.occurrences if each.arguments is None]
    values = [each for each in values if each.subject not in each.spans]
    if all(each.averaged is None for each in values):
        return set()
    outside = {each.subject for each in shapes.usages[0].occurrences if each.averaged is None}
    random = set()
    for each in values:
        is_said = any(typing.role == "random" for typing in typings_of(each.name, typings)[:3])
        letter = letters_of(each.name.base)
        is_usual = letter in conventions.RANDOM or not (
            _is_parameter(each) or each.subject in outside
        )
        if is_said or (each.averaged is not None and is_usual):
            random.add(each.subject)
    # Nobody takes the expectation of constants alone.
    for number in {each.averaged for each in shapes.usages[0].occurrences} - {None}:
        inside = [each for each in values if each.averaged == number]
        if random.isdisjoint(each.subject for each in inside):
            only_inside = [each.subject for each in inside if each.subject not in outside]
            random.update(only_inside or (e.subject for e in inside if not _is_parameter(e)))
    for fact in (each for each in facts if each.saying.defined and each.usage.occurrences):
        _follow_formula(fact.usage.occurrences, random, outside)
    random |= {whole.name.stem for subject, whole in shapes.wholes.items() if subject in random}
    return random


def _follow_formula(names: list[Occurrence], random: set[str], outside: set[str]) -> None:
    """The first name is given by a formula in the others. It is random just if one of them is."""
    head, *rest = names
    parts = [e for e in rest if e.arguments is None and e.averaged is None]
    parts = [each for each in parts if each.subject not in each.spans]
    if head.arguments is not None:
        return
    if any(each.subject in random for each in parts):
        random.add(head.subject)
    elif head.subject in random:
        varying = [each for each in parts if not _is_parameter(each)] or parts
        inside = [each for each in varying if each.subject not in outside]
        random.update(each.subject for each in inside or varying)


def _is_parameter(each: Occurrence) -> bool:
    return conventions.without_bold(each.name.base) in conventions.PARAMETERS


def is_density(calls: list[Occurrence], typings: list[Typing]) -> bool:
    name = calls[0].name
    is_said = any(typing.role == "density" for typing in typings[:2])
    has_bar = any(mark not in ",;:" for call in calls for mark in call.separators)
    return is_said or has_bar or letters_of(name.base) in conventions.DENSITIES
