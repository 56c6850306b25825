"""Going through a document once, to note what is known at each display."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.prose import Boundary, Division, Prose
from verifiedml.derivations.documents.tokens import spelled
from verifiedml.derivations.guessing import roles
from verifiedml.derivations.guessing.mentions import Mention, lone_name
from verifiedml.derivations.guessing.notation import Habits
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.guessing.sayings import Saying, Typing, is_quantity
from verifiedml.derivations.guessing.sentences import (
    Sentence,
    nodes_of,
    sentences_of,
    statements_in,
    statements_of,
)
from verifiedml.derivations.guessing.spelling import shows_primes_as_transposes
from verifiedml.derivations.reading.declarations import DECLARING, declare
from verifiedml.derivations.reading.nodes import Nodes, texts
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable

# These keep the work for one display bounded, however long the document is.
_MOST_SAYINGS = 150
_MOST_DIRECTIVES = 200
_SETTING = 8
# In displays.
_RECENT, _OLDEST = 15, 100
_NEIGHBOURS = 4

_GOES_ON = re.compile(r"[ ,]*(where|with|for|since|because|as|in which|here|using|when|provided)\b")
_INTRODUCES = re.compile(r"\b(let|consider|suppose|given|fix)\b")
_STATES = re.compile(
    r"\b(let|assum\w+|suppose|consider|given|fix|where|with|for|since|because|recall|note|is|are"
    r"|satisf\w+|such|choose|take|have)\b"
)
# Of a theorem. Its proof must not lean on that.
_CONCLUSION = re.compile(r"\bthen\b(?!,? (for|if|with|when)\b).*?(?=\b(where|for|with)\b|$)")
_LABEL = re.compile(r"\\label ?\{([^{}]*)\}")
_GENERALISES = re.compile(r"\b(in general|generally|otherwise)\b")
_PASSING = re.compile(r"\b(if|when|whenever|case|example|instance|e\.g)\b")


@dataclass(frozen=True, eq=False)
class Passage:
    """A display with all that is known where it stands.

    Attributes:
        given: for each step that need not be a claim, what it is taken for.
        typings: by the base of the name, oldest first.
        sayings: those in force, oldest first. `recent` are those of the last few displays.
        cited: what it refers to, and `previous` what the display before it states, if the text
            infers something from it.
        neighbours: the formulas of the displays before it, nearest first.
        directives: the author's own that are in force, and `marks` those about this display.
        continued: the display that it goes on from, if it starts with a relation.
        words: those that lead to it.
        replaced: for the names that have a newer formula, the one before.
        setting: the last sentences before it, and `words_after` the rest of its own sentence.
    """

    display: Display
    steps: list[WrittenStep]
    given: dict[WrittenStep, str]
    typings: dict[str, tuple[Typing, ...]]
    sayings: tuple[Saying, ...]
    recent: frozenset[Saying]
    cited: tuple[Saying, ...]
    previous: tuple[Saying, ...]
    neighbours: tuple[tuple[Nodes, ...], ...]
    directives: tuple[Directive, ...]
    marks: tuple[Directive, ...]
    continued: Display | None
    words: str
    replaced: tuple[Saying, ...]
    transposes_by_prime: bool
    setting: tuple[Sentence, ...]
    words_after: str

    def is_settled(self, step: WrittenStep) -> bool:
        """Whether it is given, with nothing known from which it could follow."""
        name = step.subject
        stems = {each.defined.stem for each in self.sayings if each.defined}
        is_new = name is not None and name.stem not in stems and not self.previous
        return step in self.given and (step.is_marked or not step.saying or is_new)

    @cached_property
    def habits(self) -> Habits:
        """A letter is a function if it was last said to be one, or is defined as one."""
        called = {b for b, each in self.typings.items() if each[-1].role in ("function", "density")}
        called |= {each.nodes[0].text for each in self.sayings if each.parameters}
        return Habits(frozenset(called), transposes_by_prime=self.transposes_by_prime)


def passages(items: Iterable[Directive | Display | Prose | Boundary]) -> Iterator[Passage]:
    memory, found = _Memory(), list(items)
    for at, item in enumerate(found):
        match item:
            case Boundary():
                memory.enter(item.division)
            case Prose():
                memory.read(item)
            case Directive():
                memory.obey(item)
            case Display():
                after = found[at + 1] if at + 1 < len(found) else None
                yield memory.passage(item, after if isinstance(after, Prose) else Prose("", []))


@dataclass
class _Remembered:
    """With the division, the section and the number of the display that it is said at."""

    saying: Saying
    division: Division
    section: int
    display: int


class _Memory:
    def __init__(self) -> None:
        self._typings: dict[str, tuple[Typing, ...]] = {}
        self._sayings: dict[str, _Remembered] = {}
        self._labelled: dict[str, list[Saying]] = {}
        self._directives: list[Directive] = []
        self._authors = Scope()
        self._marks: list[Directive] = []
        self._before: list[Passage] = []
        self._previous: list[Saying] = []
        self._leading: list[Sentence] = []
        self._setting: list[Sentence] = []
        self._is_ended = self._is_at_start = False
        self._labels: list[str] = []
        self._theorems: dict[str, tuple[list[Saying], dict[str, tuple[Typing, ...]]]] = {}
        self._passing: list[Saying] = []
        self._supposed: list[Saying] = []
        self._division: Division = "section"
        self._section = self._displays = 0
        self._replaced: dict[str, Saying] = {}
        # Positive while transposes are written as primes.
        self._primes = 0

    def enter(self, division: Division) -> None:
        # What a theorem assumes lasts through its proof.
        ends_all = division != "proof" and (division, self._division) != ("end", "theorem")
        if self._division == "theorem":
            own = [each.saying for each in self._sayings.values() if each.division == "theorem"]
            self._theorems |= dict.fromkeys(self._labels, (own, dict(self._typings)))
        self._labels, self._is_at_start = [], True
        self._section += division in ("chapter", "section")
        for topic, each in list(self._sayings.items()):
            is_local = each.division == "example" or (
                each.division in ("theorem", "proof") and not each.saying.defined
            )
            is_lasting = each.saying.relation in ("=", "") or each.division == "definition"
            if (is_local and ends_all) or (division == "chapter" and not is_lasting):
                del self._sayings[topic]
        if division == "chapter":
            self._replaced = {}
            self._typings = {
                base: tuple(typing.faded() for typing in typings)
                for base, typings in self._typings.items()
            }
        self._division, self._leading, self._passing, self._previous = division, [], [], []

    def read(self, prose: Prose) -> None:
        sentences = sentences_of(prose)
        if not any(each.words or each.references for each in sentences):
            return
        self._labels += _LABEL.findall(prose.text)
        if self._is_at_start and (self._division == "proof" or "proof" in sentences[0].words):
            self._recall([x for each in sentences[:2] for x in each.references])
        self._is_ended, self._is_at_start = not sentences[-1].words, False
        sentences = [each for each in sentences if each.words or each.references]
        for sentence in sentences:
            # What was supposed for a moment holds for one more sentence.
            self._passing = [each for each in self._passing if each in self._supposed]
            self._supposed = []
            if _GENERALISES.search(sentence.words):
                self._passing = []
            self._hear(sentence)
        self._leading = [*self._leading, *sentences][-2:]
        self._setting = [*self._setting, *sentences][-_SETTING:]

    def _recall(self, labels: list[str]) -> None:
        """A proof may stand far from the theorem that it names."""
        for sayings, typings in filter(None, map(self._theorems.get, labels)):
            self._typings |= typings
            for saying in sayings:
                self._note(saying)

    def _hear(self, sentence: Sentence) -> None:
        if self._division == "theorem":
            sentence = sentence._replace(words=_CONCLUSION.sub("", sentence.words))
        for statement in statements_in(sentence):
            if isinstance(statement, Typing) and _INTRODUCES.search(sentence.words):
                self._forget(statement.name)
            if isinstance(statement, Saying) and self._is_passing(statement, sentence.words):
                self._passing.append(statement)
                self._supposed.append(statement)
            else:
                self._note(statement)

    def _is_passing(self, saying: Saying, words: str) -> bool:
        if saying.trait or self._division == "theorem":
            return False
        is_stated = saying.relation in ("=", r"\sim", r"\in") or _STATES.search(words)
        return bool(_PASSING.search(words)) or not is_stated

    def _note(self, statement: Typing | Saying) -> None:
        if isinstance(statement, Typing):
            known = self._typings.get(statement.name.base, ())
            self._typings[statement.name.base] = (*known[-5:], statement)
            return
        if statement.defined:
            self._forget(statement.defined)
        old = self._sayings.pop(statement.topic, None)
        if old and statement.defined and old.saying.text != statement.text:
            self._replaced.setdefault(statement.topic, old.saying)
        self._sayings[statement.topic] = _Remembered(
            statement, self._division, self._section, self._displays
        )
        if len(self._sayings) > _MOST_SAYINGS:
            del self._sayings[next(iter(self._sayings))]

    def _forget(self, name: Mention) -> None:
        """What earlier sections said of a name is void once it is introduced anew."""
        for topic, each in list(self._sayings.items()):
            is_old = each.section < self._section and each.division != "definition"
            if is_old and each.saying.nodes[0].text == name.base:
                subject = each.saying.defined or lone_name(each.saying.sides[0])
                if subject and subject.stem == name.stem:
                    del self._sayings[topic]

    def obey(self, directive: Directive) -> None:
        if directive.keyword == "reset":
            self._directives, self._authors = [], Scope()
        elif directive.keyword == "forget":
            self._directives.append(directive)
        elif directive.keyword in DECLARING:
            self._declare(directive)
        elif directive.keyword in ("skip", "given", "expect"):
            self._marks.append(directive)

    def _declare(self, directive: Directive) -> None:
        """One that needs a declaration which the author left out counts as if the prose said it."""
        letters = "".join(token.text[0] for token in directive.tokens)
        head = directive.tokens[: letters.index("for")] if "for" in letters else directive.tokens
        statements = list(statements_of(nodes_of(head), directive.place))
        try:
            declare(self._authors, directive)
        except Unreadable:
            pass
        else:
            self._directives = [*self._directives[-_MOST_DIRECTIVES:], directive]
            statements = [each for each in statements if isinstance(each, Typing)]
        for statement in statements:
            self._note(statement)

    def passage(self, display: Display, after: Prose) -> Passage:
        last = self._before[-1] if self._before else None
        try:
            steps = roles.written_steps(
                display, last.steps[-1].right if last and last.steps else ()
            )
        except Unreadable:
            steps = []
        words = self._leading[-1].words if self._leading and not self._is_ended else ""
        is_inferred = any(roles.concludes(each.words) for each in self._leading)
        references = [label for each in self._leading for label in each.references]
        references += re.findall(r"ref\{([^{}]*)\}", spelled(display.tokens))
        following = next((each for each in sentences_of(after) if each.words.strip(", ")), None)
        if following and _GOES_ON.match(following.words):
            references += following.references
            self._hear(following)
        given = {step: role for step in steps if (role := self._role(step, words))}
        written = [step.nodes for step in steps]
        if shows_primes_as_transposes(written):
            self._primes = _RECENT
        remembered = [each for each in self._sayings.values() if self._lasts(each)]
        recent = [each.saying for each in remembered if self._displays - each.display <= _RECENT]
        is_continued = bool(last and steps and not steps[0].claim.chain.sides[0])
        passage = Passage(
            display,
            steps,
            given,
            dict(self._typings),
            (*(each.saying for each in remembered), *self._passing),
            frozenset([*recent, *self._passing]),
            tuple(said for label in references for said in self._labelled.get(label, ())),
            tuple(self._previous) if is_inferred else (),
            tuple(tuple(step.nodes for step in each.steps) for each in reversed(self._before)),
            tuple(self._directives),
            tuple(self._marks),
            last.display if last and is_continued else None,
            words,
            tuple(self._replaced.values()),
            self._primes > 0,
            tuple(self._setting),
            following.words if following and _GOES_ON.match(following.words) else "",
        )
        self._learn(passage, re.findall(r"^\s*:eqlabel:`([^`]*)`", after.text))
        return passage

    def _lasts(self, remembered: _Remembered) -> bool:
        """A value such as t = 1 is mostly given for the moment, and 0 makes too much hold."""
        saying, age = remembered.saying, self._displays - remembered.display
        longest = (0 if texts(saying.sides[1]) == ["0"] else 2) if saying.is_value else _OLDEST
        return remembered.division == "definition" or age <= longest

    def _role(self, step: WrittenStep, words: str) -> str:
        if any(mark.keyword == "given" for mark in self._marks) and step.claim.number == 0:
            return "given, as its author says"
        if step.saying and any(
            step.saying.restates(each.saying)
            for each in self._sayings.values()
            if self._lasts(each)
        ):
            return "a repetition"
        name = step.subject
        known = self._sayings.get(name.spelling) if name else None
        is_known = bool(known and known.section == self._section)
        is_assumed = roles.assumes(words) or self._division == "definition"
        is_known |= self._division == "theorem"
        return roles.role(step, words, is_assumed=is_assumed, is_known=is_known)

    def _learn(self, passage: Passage, labels: list[str]) -> None:
        stated = list(roles.conclusions(passage.steps))
        # A proof must not lean on the theorem that it proves.
        is_result = self._division == "theorem" and not roles.assumes(passage.words)
        is_result |= roles.is_goal(passage.words)
        for saying in [] if is_result else stated:
            if saying.relation == "=" and is_quantity(saying.sides[0]) and not saying.is_identity:
                self._note(saying)
        for step in passage.steps:
            if step.saying and step in passage.given and (step.is_marked or not is_result):
                self._note(step.saying)
            if step.sign in (r"\in", r"\sim") and step.left and step.right:
                for statement in statements_of(step.nodes, step.claim.place):
                    self._note(statement)
        for label in labels + _LABEL.findall(spelled(passage.display.tokens)):
            self._labelled[label] = stated
        self._previous = [] if is_result or self._division == "theorem" else stated
        self._before = [*self._before[1 - _NEIGHBOURS :], passage]
        self._leading, self._marks = [], []
        self._displays += 1
        self._primes -= 1
