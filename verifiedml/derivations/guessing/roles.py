"""The relations of a display, and which of them are definitions, assumptions or equations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.guessing.mentions import Mention, lone_name, mention, position
from verifiedml.derivations.guessing.notation import Habits, Span, operator_at, spans_of
from verifiedml.derivations.guessing.sayings import Saying, is_quantity, letters_in
from verifiedml.derivations.guessing.spelling import with_long_names
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.claims import WrittenClaim, claims_of
from verifiedml.derivations.reading.cleaning import clean, words_of
from verifiedml.derivations.reading.layout import lay_out
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, structure, texts, upright_name
from verifiedml.derivations.reading.scope import Broken, Declaration, Name, Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import OPERATORS, RELATIONS, SCRIPTS

_DEFINING_SIGN = re.compile(r":=|=:|\\(coloneq|eqqcolon|triangle|doteq)|(def|\\Delta\$?)\}+\{=")
_DEFINING_MACRO = re.compile(r"\\(def(eq|as|ined(as)?)|eq(ual)?def)\s*", re.IGNORECASE)
_ASSUMES = re.compile(
    r"\b(assum(e|es|ing)|suppose|if|iff|whenever|provided|such that|so that|s\.t|subject to"
    r"|satisf(y|ies|ying)|let|(?<!by )(?<!by the )defin(e|es|ed|ing)|denote|consider|constraints?"
    r"|conditions?|requires?|solves?|solutions? (to|of)|equations?:?$|system|model|to (zero|0)"
    r"|where$)\b"
)
_CONCLUDES = re.compile(
    r"\b(then|thus|hence|therefore|get|obtain|gives?|yields?|implies|follows|find|becomes?|see"
    r"|conclude|leads?|arrive|we have|rearrang\w+|simplif\w+|equivalent(ly)?|solving|substitut\w+"
    r"|plugging|combin\w+|so(?! that)|means|using|applying|dividing|multiplying|taking|summing"
    r"|reduces)\b"
)
_SOLVES = re.compile(r"\b(solving|rearrang\w+|substituting|plugging)\b")
_SHOWS = re.compile(r"\b(shows?|shown|proved?|implies|follows) that$")
_AIMS = re.compile(
    r"\b((want|wish|need|remains|suffices|enough|like|going|goal is) to|will|shall|must)"
    r" (now )?(show|prove|verify)( that)?:?$|\bwe claim( that)?:?$"
)
_CONSTRAINS = re.compile(r"s\.t\b|subject to|subj\.")
_REACH_OF_A_CUE = 14
_TO_ZERO = re.compile(r"\bto (zero|0|\$\d+\$)|first[- ]order|optimality condition|stationar")


@dataclass(frozen=True, eq=False)
class WrittenStep:
    """One relation of a display, before anything is declared.

    Attributes:
        left, right: its sides. One that cannot be parsed is empty.
        chain: the number of its chain within the display.
        others: its premises and remarks.
    """

    claim: WrittenClaim
    left: Nodes
    right: Nodes
    chain: int
    others: tuple[Nodes, ...]
    spans: dict[str, Span]
    is_marked: bool

    @property
    def sign(self) -> str:
        sign = self.claim.place.text
        return "=" if sign == r"\equiv" else sign

    @property
    def nodes(self) -> Nodes:
        return (*self.left, Node(self.sign), *self.right)

    @property
    def subject(self) -> Mention | None:
        """The name that it gives a value to, if its left side is such as z, σ² or f(x | y)."""
        left, saying = self.left, self.saying
        if saying and saying.defined:
            return saying.defined
        if self.sign != "=" or not is_quantity(left) or operator_at(left, 0, Habits()):
            return None
        scripts = tuple(node for node in left[1:] if node.text in SCRIPTS)
        name = mention(left[0].text, scripts, is_iterate=True, is_called=left[-1].text == "(")[0]
        is_member = bool(name.positions) and left[-1].text != "("
        return name if is_member or name.base not in letters_in(self.right) else None

    @cached_property
    def saying(self) -> Saying | None:
        """What it states, if it does so without a condition."""
        left = self.left
        is_plain = not (self.claim.problem or any(each.is_premise for each in self.claim.remarks))
        if left and self.right and is_plain and (self.sign in RELATIONS or self.sign == r"\sim"):
            return Saying((*left, Node(self.sign), *self.right), self.claim.place, spans=self.spans)
        return None


def written_steps(display: Display, last_side: Nodes) -> list[WrittenStep]:
    """`last_side` is what the display goes on from, if it starts with a relation."""
    layout = lay_out(
        display.tokens, _words_as_names(display), one_formula=display.environment == "multline"
    )
    chains: dict[int, list[Nodes]] = {}
    steps = []
    for claim in (claim for statement in layout.statements for claim in claims_of(statement)):
        chain, number = claim.chain, claim.number
        if not chain.relations:
            continue
        if id(chain) not in chains:
            chains[id(chain)] = [_parsed(side) for side in chain.sides]
            if len(chains) == 1 and not chain.sides[0]:
                chains[id(chain)][0] = last_side
        sides = chains[id(chain)]
        others = [given.link(at) for given, at in claim.given]
        others += [fact for remark in claim.remarks for fact in remark.facts or ()]
        steps.append(
            WrittenStep(
                claim,
                sides[number],
                sides[number + 1],
                chain=list(chains).index(id(chain)),
                others=tuple(map(_parsed, others)),
                spans=spans_of(_parsed(claim.quantifier), counts=False),
                is_marked=_is_marked(display, claim.place),
            )
        )
    return steps


def _parsed(tokens: list[Token]) -> Nodes:
    with suppress(Unreadable):
        return with_long_names(structure(tokens))
    return ()


def _words_as_names(display: Display) -> Scope:
    """A scope in which a word such as that of \\text{loss}(w) is a name, and not a remark."""
    scope = Scope()
    if not any(token.text.startswith((r"\text", r"\mbox")) for token in display.tokens):
        return scope
    tokens = clean(display.tokens)[0]
    beside = ["", *(token.text for token in tokens), ""]
    for before, token, after in zip(beside, tokens, beside[2:], strict=False):
        word = words_of(token) or ""
        is_operand = after in ("(", "[", "_", "^", "=") or before in OPERATORS
        is_remark = wording.IS_CONNECTIVE.match(word) or wording.STARTS_REASON.match(word)
        if word.isalnum() and is_operand and not is_remark:
            scope.declare(Declaration(Name(upright_name(word)), Broken("")))
    return scope


def _is_marked(display: Display, sign: Token) -> bool:
    """Whether the sign is one for definitions, such as :=."""
    if _DEFINING_MACRO.fullmatch(sign.source.text[sign.start : sign.end]):
        return True
    near = [
        t.text for t in display.tokens if sign.start - 24 <= t.start < max(sign.end, sign.start + 1)
    ]
    text = "".join(near)
    return any(found.end() >= len(text) - 6 for found in _DEFINING_SIGN.finditer(text))


def role(step: WrittenStep, words: str, *, is_assumed: bool, is_known: bool) -> str:
    """What the step is if it is not a claim. It may still turn out to hold.

    It `is_known` if its section has another formula for its subject, or it stands in a theorem.
    """
    claim = step.claim
    is_first = claim.number == 0 and bool(claim.chain.sides[0])
    if step.is_marked or (claim.place.text == r"\equiv" and step.subject):
        return "a definition"
    if step.sign in (r"\leftarrow", r"\gets"):
        return "an update"
    if step.sign in (r"\sim", r"\in") and is_first and is_quantity(step.left):
        return "an assumption"
    if claim.given:
        return ""
    sides = [list(map(letters_of, texts(side))) for side in (step.left, step.right)]
    if ["0"] in sides and _TO_ZERO.search(words):
        return "an equation to solve"
    if is_first and step.subject:
        is_derived = (
            _SOLVES.search(words) or (is_known and concludes(words)) or _SHOWS.search(words)
        )
        if is_assumed or not is_derived:
            return "a definition"
    if is_first and is_quantity(step.left) and re.fullmatch(r"\d*\.\d+", latex(step.right)):
        return "a value"
    is_plain = all(lone_name(side) or position(side) for side in (step.left, step.right))
    if step.chain and is_plain and step.sign != "=":
        return "a condition"
    if _CONSTRAINS.search(claim.problem + "".join(remark.text for remark in claim.nearby)):
        return "a constraint"
    return "an assumption" if is_assumed and (is_first or is_quantity(step.right)) else ""


def assumes(words: str) -> bool:
    """Whether the words before a display lead to an assumption, a definition or an equation."""
    cues = [found.end() for found in _ASSUMES.finditer(words)]
    is_near = bool(cues) and words.count(" ", cues[-1]) <= _REACH_OF_A_CUE
    return is_near and not _CONCLUDES.search(words, cues[-1])


def is_goal(words: str) -> bool:
    """Whether they lead to what is yet to be shown."""
    return bool(_AIMS.search(words))


def concludes(words: str) -> bool:
    return bool(_CONCLUDES.search(words))


def conclusions(steps: list[WrittenStep]) -> Iterator[Saying]:
    """What each chain comes to: its first side against its last, or else each of its links."""
    for chain in dict.fromkeys(step.chain for step in steps):
        links = [step for step in steps if step.chain == chain]
        signs = {step.sign for step in links} - {"="}
        last = links[-1]
        if len(links) > 1 and len(signs) <= 1 and last.saying and links[0].left:
            sign = Node(signs.pop() if signs else "=")
            yield replace(last.saying, nodes=(*links[0].left, sign, *last.right))
        else:
            yield from filter(None, (step.saying for step in links))
