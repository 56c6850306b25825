"""The hypotheses that authors often leave to the prose, or take for granted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.proofreading.doubts import hints_at_rare_hypothesis
from verifiedml.derivations.proofreading.variations import Variations, with_relation, with_sides
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.claims import WrittenClaim

_DECLARATION = re.compile(r"(let|random|event|function) (.+?)(?: \\in |: |$)(.*?)( for .*)?$")
_WEAKER = {"<": "≤", ">": "≥", "≻": "⪰", "≺": "⪯"}
_ZERO_MEAN = r"\mathbb{E}[@] = 0"
_MOST_TRIED = 12


class _Declared(NamedTuple):
    """`clause` has the ranges of a family, as in ` for i = 1..n`."""

    keyword: str
    name: str
    space: str
    clause: str

    @property
    def is_number(self) -> bool:
        return self.keyword in ("let", "random") and "^" not in self.space

    @property
    def is_matrix(self) -> bool:
        return self.keyword == "let" and r"\times" in self.space

    @property
    def is_vector(self) -> bool:
        return self.keyword == "let" and not (self.is_number or self.is_matrix)

    def says(self, pattern: str) -> str:
        name = f"{{{self.name}}}" if "^" in self.name and "@^" in pattern else self.name
        return pattern.replace("@", name) + self.clause


def missing_hypothesis(
    passage: Passage, variations: Variations, claim: WrittenClaim, *, is_mended: bool
) -> str:
    """The first under which the step is likely to be true, as it would follow `assume`.

    If an edit mends the step too, the rare ones, such as that a vector has length 1, count only
    where the text hints at them. Nor is a mean then zero that the author has written out.
    """
    rare = not is_mended or hints_at_rare_hypothesis(passage)
    trial = variations.trial
    assert trial.step.relation
    found = (_DECLARATION.match(guess.text) for guess in trial.guesses.guesses)
    names = [_Declared(*each.groups("")) for each in found if each]
    candidates = dict.fromkeys(filter(None, _candidates(trial.step.relation, names, rare)))
    needless = {each.text for each in trial.step.assumptions}
    written = trial.step.latex.replace(" ", "") if is_mended else ""
    needless |= {x.says(_ZERO_MEAN) for x in names if rf"\mathbb{{E}}[{x.name}]" in written}
    for hypotheses in [each for each in candidates if not needless >= set(each)][:_MOST_TRIED]:
        step = variations.read(claim, *hypotheses)
        if step and variations.is_likely(step) and not _is_idle(variations, claim, hypotheses):
            return " and ".join(hypotheses)
    return ""


def only_lacks_strictness(variations: Variations, claim: WrittenClaim) -> bool:
    sign = _WEAKER.get(claim.place.text)
    weaker = variations.read(with_relation(claim, sign)) if sign else None
    return weaker is not None and variations.is_likely(weaker)


def _is_idle(variations: Variations, claim: WrittenClaim, hypotheses: tuple[str, ...]) -> bool:
    """Whether they only make an equation between two formulas say 0 = 0."""
    sides = claim.chain.sides[claim.number : claim.number + 2]
    if claim.place.text != "=" or min(map(len, sides)) == 1:
        return False
    zero = variations.read(
        with_sides(claim, {claim.number + 1: [claim.place.reading("0")]}), *hypotheses
    )
    return zero is not None and variations.looks_true(zero)


def _is_rectangular(name: str) -> bool:
    """By convention: it holds data, weights, features or a basis."""
    return letters_of(re.split("[_^]", name)[0]) in ("X", "Z", "W", "U", "V", "J", r"\Phi")


def _candidates(
    relation: t.Relation, names: list[_Declared], rare: bool
) -> Iterator[tuple[str, ...]]:
    """Each for one name alone, and then for all that it may be said of."""
    parts = list(subterms(relation.left, relation.right))
    operators = {x.operator for x in parts if isinstance(x, t.Unary | t.Binary | t.Reduction)}
    is_order = relation.operator != "="
    numbers = [each for each in names if each.is_number]
    matrices = [each for each in names if each.is_matrix]
    vectors = [each for each in names if each.is_vector]
    random = [each for each in names if each.keyword in ("random", "event")]

    def for_some(pattern: str, subjects: list[_Declared]) -> Iterator[tuple[str, ...]]:
        said = tuple(each.says(pattern) for each in subjects)
        yield from ((each,) for each in said[:3])
        yield said

    if is_order or operators & {"abs", "norm", "max", "min", "^", "sign"}:
        yield from for_some("@ > 0", numbers)
    yield from for_some("@ independent", [each for each in random if each.clause])
    if len(single := [each.name for each in random if not each.clause]) > 1:
        yield (f"{', '.join(single)} independent",)
    if is_order:
        yield from for_some("@ positive semidefinite", matrices)
        yield from for_some("@ convex", [each for each in names if each.keyword == "function"])
        yield from for_some(r"0 \leq @ \leq 1", numbers)
    elif "transpose" in operators or any(isinstance(x, t.Derivative | t.Entry) for x in parts):
        yield from for_some("@ symmetric", [m for m in matrices if not _is_rectangular(m.name)])
    for each in numbers if "sum" in operators else ():
        if each.clause and "," not in each.clause:
            index, _, ends = each.clause.removeprefix(" for ").partition(" = ")
            low, _, high = ends.partition("..")
            total = rf"\sum_{{{index}={low}}}^{{{high}}} {each.name}"
            yield (f"{total} = 1", *[each.says(r"@ \geq 0")] * is_order)
            yield (f"{total} = 0",)
    if not rare:
        return
    yield from for_some(_ZERO_MEAN, random)
    if operators & {"transpose", "norm"}:
        yield from for_some(r"@^\top @ = I", matrices)
        yield from for_some(r"@^\top @ = 1", vectors)
    for first, second in combinations([each for each in vectors if not each.clause][:3], 2):
        yield (rf"\langle {first.name}, {second.name} \rangle = 0",)
