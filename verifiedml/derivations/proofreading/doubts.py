"""Reasons to think that a step which is false under the guesses is true as its author means it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.documents.prose import FORMULA
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.guessing.mentions import Mention, lone_name
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.guessing.sayings import letters_in
from verifiedml.derivations.guessing.sentences import Sentence, nodes_of
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.reading.nodes import Nodes, latex, split, texts
from verifiedml.derivations.refuter.evaluation import Unknown
from verifiedml.derivations.refuter.structure import mentions, term_mentions
from verifiedml.derivations.steps import Step
from verifiedml.derivations.vocabulary import RELATIONS

_DENIES = re.compile(
    r"\b(never|wrong\w*|incorrect\w*|false|mistakes?|contradict\w*|tempt\w+|naive\w*)\b"
    r"|(not|n't) (\w+ )?(true|hold|equal|correct|valid|case|have|follow|write|say|conclude)"
)
_CHOOSES = re.compile(
    r"\b(tak(e|ing)|choos\w+|pick\w*|set(ting)?|let(ting)?|defin\w+|instead|now)\b"
)
_CASE = re.compile(r"define .* = -?[01]")
_RARE = re.compile(r"ortho|unit|normali[sz]|eigenvec|sphere|rotat|zero|cent[er]|noise|unbiased")
_RESTRICTS = re.compile(
    r"\b(if|iff|when|whenever|unless|suppos\w+|assum\w+|must|need\w*|want|requir\w+|solv\w+|setting"
    r"|conditions?|satisf\w+|such that|case|property|called|say|said|means|exists?|constants?"
    r"|approx\w*|ignor\w+|omit\w*|dropp?\w*|neglect\w*|large|small|optim\w+|equat\w+)\b"
)
_SPECIAL = re.compile(
    r"ortho|eigen|basis|independen|uncorrelat|project|stochastic|one-hot|binary|indicator|symmetr"
    r"|diagonal|optim|minimi|maximi|stationar|unbiased|martingale|markov|normali[sz]|identical|i\.i\.d"
)


def other_meaning(passage: Passage, step: WrittenStep, trial: StepTrial) -> str:
    """Why the display may not claim what was refuted."""
    read = trial.step
    if read.other_layouts or read.other_readings or _has_evaluation(step.nodes):
        return "may be meant in another way"
    if step.sign == "≠":
        return "may only say that its sides can differ"
    if _has_loose_variable(read):
        return "a fact may be meant for all values of a variable"
    if misreading := _likely_misreading(step, trial):
        return misreading
    if case := next(filter(_CASE.fullmatch, (each.text for each in trial.guesses.guesses)), ""):
        return f"{case.removeprefix('define ')} may be meant for one case only"
    if " is undefined" in trial.reason:
        return "only where a term is undefined"
    is_formula = step.claim.number == 0 and step.saying and step.saying.defined
    if is_formula and _CHOOSES.search(passage.words):
        return "may be a new definition"
    return "the text may not assert it" if _DENIES.search(passage.words) else ""


def _likely_misreading(step: WrittenStep, trial: StepTrial) -> str:
    """Guesses under which a part of the step is something that nobody would write."""
    relation = trial.step.relation
    assert relation
    parts = list(subterms(relation.left, relation.right))
    if any(isinstance(part, t.Identity) and part.shape == t.SCALAR for part in parts):
        return "I may be an indicator"
    found = mentions(relation)
    names = {each.name for each in found.unknowns} | {each.name for each in found.variables}
    if "d" in names and r"\int" in latex(step.nodes):
        return "d may be a differential"
    for derivative in (part for part in parts if isinstance(part, t.Derivative)):
        variable = derivative.variable.symbol
        if variable not in term_mentions(derivative.body).unknowns:
            return f"what is differentiated may depend on {variable.name}"
        if _is_tied_to_a_factor(step, trial, variable.name):
            return "its derivative may hold a defined name fixed"
    return ""


def _is_tied_to_a_factor(step: WrittenStep, trial: StepTrial, variable: str) -> bool:
    """As in ∂(CB)/∂C, where B is elsewhere said to be Cᵀ."""
    fractions = (node for node in step.nodes if node.text == r"\frac")
    numerators = [letters_in(fraction.children[0].children) for fraction in fractions]
    beside = {name for letters in numerators if variable in letters for name in letters} - {
        variable
    }
    formulas = (guess.text.partition(" = ") for guess in trial.guesses.guesses)
    return any(
        variable in body and any(name in head for name in beside) for head, _, body in formulas
    )


def _has_loose_variable(step: Step) -> bool:
    """Whether it takes a supremum over λ, say, while a fact speaks of one fixed λ."""
    assert step.relation
    parts = subterms(step.relation.left, step.relation.right)
    bound = {part.symbol.name for part in parts if isinstance(part, t.Optimum)}
    facts = (mentions(given.relation) for given in step.assumptions)
    return bool(bound) and any(each.name in bound for fact in facts for each in fact.unknowns)


def _has_evaluation(nodes: Nodes) -> bool:
    """As in (df/dx)(x), which may have been read as a product."""
    return any(
        before.text == r"\frac"
        and latex(before.children).lstrip("{").startswith(("d", r"\partial", r"\mathrm{d}"))
        and after.text == "("
        and all(map(lone_name, split(after.children)))
        and len(before.children[0].children) > 1
        for before, after in pairwise(nodes)
    )


def hints_at_rare_hypothesis(passage: Passage) -> bool:
    return any(_RARE.search(each.words) for each in passage.setting)


def has_condition(passage: Passage) -> bool:
    """Whether its sentence hints at one, or at an equation to solve or an approximation."""
    return bool(_RESTRICTS.search(f"{passage.words} {passage.words_after}"))


def has_special_objects(passage: Passage, step: Step) -> bool:
    """Whether it has an unknown function, or the text nearby speaks of helpful properties."""
    assert step.relation
    if any(isinstance(each, t.Function) for each in mentions(step.relation).unknowns):
        return True
    is_annotated = any(token.text.endswith("brace") for token in passage.display.tokens)
    return is_annotated or any(_SPECIAL.search(each.words) for each in passage.setting)


def has_loose_index(step: Step) -> bool:
    """As in Σ aᵢ + bᵢ, whose sum many authors mean to reach over both terms."""
    assert step.relation
    parts = subterms(step.relation.left, step.relation.right)
    bound = {part.binder.variable.name for part in parts if isinstance(part, t.Reduction)}
    return any(each.range and each.name in bound for each in mentions(step.relation).variables)


def stray_names(step: Step, *, may_cancel: bool) -> list[str]:
    """The unknowns on one side only that no assumption ties to anything: they need a definition.

    If they `may_cancel`, those that stand twice do not count, nor those under a derivative.
    """
    relation = step.relation
    assert relation
    left, right = (term_mentions(side).unknowns for side in (relation.left, relation.right))
    explained = set(left) & set(right)
    explained |= {each for each in left | right if may_cancel and isinstance(each, t.JointDensity)}
    for given in step.assumptions:
        about = mentions(given.relation).unknowns
        is_bound = given.relation.operator != "=" and isinstance(given.relation.right, t.Number)
        is_statement = isinstance(given.relation.left, t.InClass | t.LawStatement | t.ForAll)
        if is_statement or not is_bound or (may_cancel and relation.operator != "="):
            explained |= set(about)
    if may_cancel:
        parts = list(subterms(relation.left, relation.right))
        explained |= {name for name, count in Counter(_unknowns(parts)).items() if count > 1}
        explained |= set(_unknowns([*subterms(*(x for x in parts if isinstance(x, t.Derivative)))]))
    return [unknown.name for unknown in left | right if unknown not in explained]


def _unknowns(parts: list[t.Term]) -> Iterator[Unknown]:
    for part in parts:
        if isinstance(part, t.Variable):
            yield part.symbol
        elif isinstance(part, t.Call):
            yield part.function


def unused_fact(passage: Passage, step: WrittenStep, trial: StepTrial) -> str:
    """A relation between its names that the text states or cites, and that the trial lacks."""
    letters = letters_in(step.nodes)
    used = {guess.place for guess in trial.guesses.guesses}
    for saying in [*passage.cited, *passage.previous, *passage.sayings]:
        if saying.defined and not _may_name(step, saying.defined):
            continue
        is_near = saying in passage.recent or saying not in passage.sayings
        subject = letters_in(saying.sides[0])
        is_about_it = saying.letters <= letters or (saying.defined and subject <= letters)
        if (
            is_near
            and not _is_sign(saying.nodes, step)
            and saying.letters
            and is_about_it
            and saying.place not in used
        ):
            return saying.text
    for formula in (each for sentence in passage.setting for each in _formulas_of(sentence)):
        nodes = nodes_of(formula)
        named = letters_in(nodes)
        is_relation = not RELATIONS.isdisjoint(texts(nodes)) or r"\perp" in texts(nodes)
        if is_relation and 2 * len(named & letters) > len(named) and used.isdisjoint(formula):
            return as_written(formula)
    return ""


def _may_name(step: WrittenStep, name: Mention) -> bool:
    """A step with a plain y does not speak of y_t."""
    written = latex(step.nodes)
    return not name.positions or any(name.base + mark in written for mark in "_^")


def _is_sign(fact: Nodes, step: WrittenStep) -> bool:
    """Whether it is such as p(x) > 0, which is tried as a hypothesis or idle in an equation."""
    return step.sign == "=" and texts(fact[-2:]) in ([">", "0"], ["≥", "0"])


def is_introduced(passage: Passage, step: WrittenStep) -> bool:
    """Whether the last sentence before it starts afresh with `let`, and names what the step has."""
    sentence = passage.setting[-1] if passage.setting else Sentence("", [], [])
    named = {x for formula in _formulas_of(sentence) for x in letters_in(nodes_of(formula))}
    relation = letters_in(step.nodes)
    return sentence.words.startswith("let ") and 2 * len(relation & named) >= len(relation) > 0


def _formulas_of(sentence: Sentence) -> list[list[Token]]:
    return [sentence.formulas[int(number)] for number in FORMULA.findall(sentence.words)]
