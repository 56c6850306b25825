"""Spellings that the reader takes only once it is told: names of several letters, and A' for Aᵀ."""

from collections.abc import Iterable
from itertools import pairwise

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.mentions import is_letter
from verifiedml.derivations.reading.nodes import Node, Nodes, texts
from verifiedml.derivations.vocabulary import GROUPING, SIGNS

_PRIME = Node("'")
_TRANSPOSE = Node("^", (Node(r"\top"),))


def with_long_names(nodes: Nodes) -> Nodes:
    """Makes one node of Δθ, and of the letters of MSE(w)."""
    result: list[Node] = []
    for node in nodes:
        count = 0
        while count < len(result) and result[-1 - count].text.isalpha():
            count += 1
        word = "".join(texts(tuple(result[len(result) - count :])))
        is_call = node.text in GROUPING and SIGNS.isdisjoint(texts(node.children))
        is_word = count > 2 and len(set(word)) > 1 and not word[1:].istitle()
        if is_call and (is_word or word == "KL"):
            result[-count:] = [Node(word)]
        if result and result[-1].text == r"\Delta" and is_letter(node):
            result[-1] = Node(rf"\Delta {node.text}")
        else:
            result.append(
                Node(node.text, with_long_names(node.children)) if node.children else node
            )
    return tuple(result)


def shows_primes_as_transposes(formulas: Iterable[Nodes]) -> bool:
    """As (Ax)'y, x'Ax and X'X do."""
    for nodes in formulas:
        plain = tuple(node for node in nodes if node.text != "_")
        for (before, prime), (_, after) in pairwise(pairwise([*plain, Node("")])):
            if prime == _PRIME and is_letter(after) and _is_array(before, after):
                return True
        if shows_primes_as_transposes(node.children for node in plain if node.children):
            return True
    return False


def _is_array(transposed: Node, factor: Node) -> bool:
    if transposed.text in GROUPING:
        return True
    is_bold = conventions.is_bold(transposed.text) and conventions.is_bold(factor.text)
    return is_letter(transposed) and (is_bold or conventions.is_capital(factor.text))


def with_transposes(nodes: Nodes) -> Nodes:
    """A prime stays where it is a derivative, as in f'(x)."""
    result = []
    for at, node in enumerate(nodes):
        is_derivative = at > 0 and nodes[at - 1].text in conventions.FUNCTIONS
        if node == _PRIME and not is_derivative:
            result.append(_TRANSPOSE)
        else:
            result.append(Node(node.text, with_transposes(node.children)))
    return tuple(result)
