"""Reading what a sentence says of the formulas in it. The prose is taken to be English."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from verifiedml.derivations.documents.prose import FORMULA, Prose
from verifiedml.derivations.documents.tokens import Source, Token, tokenize
from verifiedml.derivations.guessing.kinds import ANY, COLUMN, MATRIX, SCALAR, Kinds
from verifiedml.derivations.guessing.mentions import Mention, Position, lone_name, position, shifted
from verifiedml.derivations.guessing.sayings import Saying, Typing
from verifiedml.derivations.guessing.spelling import with_long_names
from verifiedml.derivations.reading.cleaning import clean_directive
from verifiedml.derivations.reading.nodes import (
    Node,
    Nodes,
    latex,
    split,
    split_at,
    structure,
    texts,
)
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import ANY_RELATION, RELATIONS


class Trait(NamedTuple):
    """`says` has @ for the name, and # for the formula within the words."""

    pattern: str
    kinds: Kinds = ANY
    role: str = "value"
    says: tuple[str, ...] = ()


_OF = r"(?: of| is| equal to)? #"
_TRAITS = [
    Trait(r"positive[- ]semi-? ?definite|\bpsd\b", MATRIX, says=(r"@ \succeq 0",)),
    Trait(r"positive[- ]definite", MATRIX, says=(r"@ \succ 0",)),
    Trait(r"(?<!-)symmetr(y|ic)(?! (about|around|function))", says=(r"@^\top = @",)),
    Trait(
        r"orthogonal( matri|$)|orthonormal matri", MATRIX, says=(r"@^\top @ = I", r"@ @^\top = I")
    ),
    Trait(r"invertible|non-?singular", says=("invertible",)),
    Trait(r"#-strongly[- ]convex", role="function", says=("#-strongly convex",)),
    Trait(r"#-smooth", role="function", says=("#-smooth",)),
    Trait(r"#-lipschitz", role="function", says=("#-Lipschitz",)),
    Trait(
        r"(?<!-)convex(?!( set| comb| hull| domain| subset| body))",
        role="function",
        says=("convex",),
    ),
    Trait(r"concav(e|ity)", role="function", says=("concave",)),
    Trait(r"i\.?i\.?d|independent,? (and )?identically", role="random", says=("iid",)),
    Trait(r"(?<!linearly )independen(ce|t(?! of))", role="random", says=("independent",)),
    Trait(r"(zero[- ]mean|mean[- ]zero|centered)", role="random", says=(r"\mathbb{E}[@] = 0",)),
    Trait(rf"(with|has|have|and) (mean|expectation){_OF}", says=(r"\mathbb{E}[@] = #",)),
    Trait(rf"(with|has|have|and) (finite )?variance{_OF}", says=(r"\mathrm{Var}[@] = #",)),
    Trait(r"random", role="random"),
    Trait(r"densit(y|ies)|\bpdf\b|mass function", role="density"),
    Trait(r"(positive )?(integer|natural number)", SCALAR, "size"),
    Trait(r"positive|step[- ]?size|learning rate|standard deviation", says=("@ > 0",)),
    Trait(r"non-?negative", says=(r"@ \geq 0",)),
    Trait(r"sum to (one|1)", COLUMN, says=(r"\mathbf{1}^\top @ = 1",)),
    Trait(r"unit(-norm| length)? vector", COLUMN, says=(r"@^\top @ = 1",)),
    Trait(r"matri(x|ces)|hessian|jacobian", MATRIX),
    Trait(r"vectors?\b(?! space|-valued)", COLUMN),
    Trait(r"scalars?\b(?!-)|constants?\b|numbers?\b(?! of)", SCALAR),
    Trait(r"function", role="function"),
]
_PATTERNS = [re.compile(trait.pattern.replace("#", r"\$(?P<formula>\d+)\$")) for trait in _TRAITS]

_MARKUP = re.compile(
    r":eqlabel:`[^`]*`|\\(?:label|cite\w*|index|footnote) ?\{[^{}]*\}|\\(?:begin|end)\{[^{}]*\}"
    r"|\\[a-z]+|[{}*_~`]|\\.|\]\([^()]*\)|\["
)
_REFERENCE = re.compile(r"(?:\\\w*ref ?\{|(?:\{eq\}|:eq(?:ref)?:)`|\\@ref\(|@(?=eq-))([^{}`()\s]+)")
_END = re.compile(r"(?<!i\.e)(?<!e\.g)(?<!i\.d)(?<!s\.t)(?<!\beq)(?<!r\.v)[.?!]\s|\\item|\n\s*\n")
_F = r"\$\d+\$"
_SUBJECTS = re.compile(rf"{_F}(?!-)(?:(?:,? and |, ){_F}(?!-))*")
_DESCRIBED = re.compile(
    r",? (?:to be|be|is|are|has|have|denotes?|an?|with)\b"
    r"(?:(?!\b(?:then|if|let|where|for|of|on|in|so|which|when|we|such)\b)[^$;:]"
    rf"|{_F}-|(?<=mean ){_F}|(?<=variance ){_F})*"
)
_ATTRIBUTES = re.compile(
    r"(?<!\S)(?:(?!(?:of|for|on|in|to|at|as|from|over|is|are|and|if|then|that|when|by|with)\b)"
    rf"(?:{_F})?[\w.-]+,? ){{1,4}}$"
    r"|(convexity|concavity|symmetry|independence) of $"
)
_NEGATION = re.compile(r"\bnot\b|n't|\bnon-?(?!negative|singular)|\bno longer")
# After these, a formula is a goal or a case that is ruled out.
_NOT_ASSERTED = re.compile(
    r"\b(show|prove|whether|unless|not|claim|verify|check|want|contradiction)\b"
)


class Sentence(NamedTuple):
    """`words` is in lower case and without markup. In it, $0$ stands for `formulas[0]`."""

    words: str
    formulas: list[list[Token]]
    references: list[str]


def sentences_of(prose: Prose) -> list[Sentence]:
    """The last one leads to what follows, and is empty if the prose ends with a full stop."""
    return [
        Sentence(
            " ".join(_MARKUP.sub(" ", _REFERENCE.sub(" ", text).lower()).split()),
            prose.formulas,
            [
                label.rstrip(".,")
                for found in _REFERENCE.findall(text)
                for label in found.split(",")
            ],
        )
        for text in _END.split(prose.text.rstrip() + " ")
    ]


def statements_in(sentence: Sentence) -> Iterator[Typing | Saying]:
    words = sentence.words
    for subjects in _SUBJECTS.finditer(words):
        names: list[Nodes] = []
        for number in FORMULA.findall(subjects[0]):
            tokens = sentence.formulas[int(number)]
            nodes = _with_running_index(nodes_of(tokens))
            is_asserted = not _NOT_ASSERTED.search(
                words, max(0, subjects.start() - 40), subjects.start()
            )
            for statement in statements_of(nodes, tokens[0]) if nodes else ():
                if is_asserted or isinstance(statement, Typing):
                    yield statement
            names += _subjects_of(nodes)
        before = _ATTRIBUTES.search(words, max(0, subjects.start() - 80), subjects.start())
        after = _DESCRIBED.match(words, subjects.end())
        description = f"{before[0] if before else ''}| {after[0] if after else ''}".strip()
        if names and not _NEGATION.search(description):
            yield from _described(names, description, sentence, tokens[0])


def nodes_of(tokens: list[Token]) -> Nodes:
    """Empty if it is not read. A half-open interval becomes the relations that it stands for."""
    cleaned = clean_directive(tokens)
    while cleaned and cleaned[-1].text in (".", ",", ";"):
        cleaned.pop()
    marks = [token.text for token in cleaned]
    with suppress(Unreadable):
        if r"\in" in marks[:-1] and marks[marks.index(r"\in") + 1] + marks[-1] in ("(]", "[)"):
            cut = marks.index(r"\in")
            ends = structure(cleaned[cut + 2 : -1])
            return (*structure(cleaned[: cut + 1]), Node(marks[cut + 1] + marks[-1], ends))
        return with_long_names(structure(cleaned))
    return ()


def _with_running_index(nodes: Nodes) -> Nodes:
    """Writes x_1, …, x_n as x_i."""
    items = split(nodes)
    if (Node(r"\dots"),) not in items[1:-1]:
        return nodes
    first, last = items[0], items[items.index((Node(r"\dots"),)) + 1]
    if not lone_name(first) or texts(last[: len(first)]) != texts(first):
        return nodes
    rest = nodes[nodes.index(Node(r"\dots")) + 2 + len(first) :]
    return (*shifted(shifted(first, "0", Position("i")), "1", Position("i")), *rest)


def _subjects_of(nodes: Nodes) -> list[Nodes]:
    """The names that a formula starts with, as in a, b > 0 and p(x)."""
    parts = split(split(nodes, ANY_RELATION | {":"})[0], (",", r"\dots"))
    return [part for part in parts if lone_name(_without_arguments(part))]


def _without_arguments(nodes: Nodes) -> Nodes:
    return nodes[:-1] if texts(nodes[1:][-1:]) == ["("] else nodes


def _described(
    names: list[Nodes], description: str, sentence: Sentence, place: Token
) -> Iterator[Typing | Saying]:
    for trait, pattern in zip(_TRAITS, _PATTERNS, strict=True):
        if not (found := pattern.search(description)):
            continue
        description = description.replace(found[0], " ")
        number = found.groupdict().get("formula")
        constant = nodes_of(sentence.formulas[int(number)]) if number else ()
        for nodes in names:
            name = lone_name(_without_arguments(nodes))
            assert name
            if trait.kinds != ANY or trait.role != "value":
                yield Typing(name, trait.kinds, role=trait.role)
            for template in (each for each in trait.says if "@" in each):
                text = template.replace("@", f" {latex(nodes)}").replace("#", latex(constant))
                if said := nodes_of([t for t in tokenize(Source("", text)) if t.text != " "]):
                    yield Saying(said, place)
        for words in (each for each in trait.says if "@" not in each):
            is_joint = trait.role == "random"
            for group in [names] if is_joint else [[_without_arguments(name)] for name in names]:
                listed = [node for nodes in group for node in (Node(","), *nodes)]
                yield Saying(tuple(listed[1:]), place, words, constant=constant)


def statements_of(nodes: Nodes, place: Token) -> Iterator[Typing | Saying]:
    """Those of a formula such as `x, y \\in \\mathbb{R}^d`, `0 < a < 1` or `f: X \\to Y`."""
    parts, marks = split_at(nodes, (":", r"\to", r"\mapsto"))
    if len(marks) == 2 and marks[0] == ":" and marks[1] == r"\to":
        for name in filter(None, map(lone_name, split(parts[0]))):
            spaces = [_in_space(name, space) for space in split(parts[1], (r"\times",))]
            yield replace(_in_space(name, parts[2]), role="function", parameters=tuple(spaces))
        return
    waiting: list[Nodes] = []
    for item in split(nodes):
        sides, relations = split_at(item, ANY_RELATION)
        if not relations:
            waiting += [item] if lone_name(item) else []
            continue
        if not all(sides):
            continue
        for first in [*waiting, sides[0]]:
            chain = [first, *sides[1:]]
            for at, relation in enumerate(relations):
                left = chain[0] if set(relations[:at]) == {"="} else chain[at]
                yield from _related(left, relation, chain[at + 1], place)
        waiting = []


def _related(left: Nodes, relation: str, right: Nodes, place: Token) -> Iterator[Typing | Saying]:
    name = lone_name(left)
    if relation == r"\in" and name:
        yield _in_space(name, right)
        if lone_name(right):
            yield Saying((*left, Node(relation), *right), place)
        ends = split(right[0].children)
        if len(right) == 1 and right[0].text in ("(", "[", "(]", "[)") and len(ends) == 2:
            orders = {"(": "<<", "[": "≤≤", "(]": "<≤", "[)": "≤<"}[right[0].text]
            for order, (low, high) in zip(orders, [(ends[0], left), (left, ends[1])], strict=True):
                if low and high and r"\infty" not in texts(low + high):
                    yield Saying((*low, Node(order), *high), place)
    elif relation == r"\sim" and name:
        yield Typing(name, role="random")
        yield Saying((*left, Node(relation), *right), place)
    elif relation in RELATIONS or (relation == r"\equiv" and name):
        yield Saying((*left, Node(relation if relation in RELATIONS else "="), *right), place)


def _in_space(name: Mention, space: Nodes) -> Typing:
    head = space[0].text if space else ""
    power = next((node.children for node in space[1:] if node.text == "^"), ())
    if head in (r"\mathbb{N}", r"\mathbb{Z}") and not power:
        return Typing(name, SCALAR, role="size" if head == r"\mathbb{N}" else "value")
    is_real = head in (r"\mathbb{R}", r"\mathbf{R}", r"\mathrm{R}", "R", r"\Re")
    if not (is_real or head in ("(", "[", "(]", "[)", r"\{")):
        return Typing(name)
    is_signed = texts(power) == ["+"]
    sizes = () if is_signed or not power else tuple(map(position, split(power, (r"\times",))))
    if len(sizes) > 2:
        return Typing(name)
    if len(sizes) == 2 and sizes[1] == ("", 1):
        sizes = sizes[:1]
    sign = next((node for node in space[1:] if node.text == "_"), None)
    members = texts(space[0].children)
    domain = ""
    if is_real and (sign or is_signed):
        domain = r"\mathbb{R}" + (latex([sign]) if sign else "_{>0}")
    elif head == r"\{":
        if not all(text.isdecimal() or text in (",", "-", "+", r"\pm") for text in members):
            return Typing(name)
        domain = latex(space[:1])
    return Typing(name, (SCALAR, COLUMN, MATRIX)[len(sizes)], sizes, domain=domain)
