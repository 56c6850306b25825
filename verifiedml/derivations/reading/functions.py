"""The built-in functions, norms, inner products, sums and case splits."""

import re
from typing import Literal

from verifiedml.derivations import terms as t
from verifiedml.derivations.operators import MatrixOperator
from verifiedml.derivations.reading import matrices
from verifiedml.derivations.reading.algebra import (
    divide,
    is_zero,
    number,
    repeating,
    root,
    scalar,
)
from verifiedml.derivations.reading.dots import Listed, filled_in, is_dots, reduction_of
from verifiedml.derivations.reading.entrywise import entrywise, refuse_square, softmax
from verifiedml.derivations.reading.indices import Binding, CompoundIndex
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.norms import p_norm, without_ell
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.reindexing import reindexed
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.walking import mentions_index
from verifiedml.derivations.refusals import MAX_EXPONENT, ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Term
from verifiedml.derivations.vocabulary import FUNCTIONS, GROUPING, REDUCTIONS, ROW_BREAK, SIGNS

_REDUCTIONS: dict[str, Literal["sum", "product", "max", "min"]] = {
    r"\sum": "sum",
    r"\prod": "product",
    r"\max": "max",
    r"\min": "min",
}
_IF = re.compile(r"\\mathrm\{,? ?(if|for|when)\}")
_OTHERWISE = re.compile(r"\\mathrm\{,? ?(otherwise|else|o\.w)[.,]?\}")


def limits(scripts: list[Node], owner: str) -> tuple[Nodes | None, Nodes | None]:
    found = {node.text: node.children for node in scripts}
    if len(found) < len(scripts) or "'" in found:
        raise Unreadable(f"{owner}{latex(scripts)} has scripts that are not read")
    return found.get("_"), found.get("^")


def function(parser: Parser, name: str) -> Term:
    operator, notation = FUNCTIONS[name]
    scripts = parser.scripts()
    primes = scripts.count(Node("'"))
    base, power = limits([node for node in scripts if node.text != "'"], name)
    if (base and not notation.has_base) or (power and not (len(power) == 1 and power[0].is_number)):
        raise Unreadable(f"this script on {name} is not read")
    after: list[Node] = []
    if parser.peek() in GROUPING:
        argument = parser.read(parser.take().children)
        after = parser.scripts()
        if after and "script" in notation.ambiguous_before:
            raise Unreadable(f"{name}(x)^p is ambiguous; write ({name} x)^p or {name}(x^p)")
        if not after and "bracket" in notation.ambiguous_before and parser.peek() in GROUPING:
            raise Unreadable(
                rf"{name}(a)(b) is ambiguous; write {name}((a)(b)) or {name}(a) \cdot (b)"
            )
        is_sum = isinstance(argument, t.Binary) and argument.operator in SIGNS
        if is_sum and not after and "factor" in notation.ambiguous_before and _at_operand(parser):
            raise Unreadable(
                rf"{name}(a + b)c is ambiguous; write {name}((a + b)c) or {name}(a + b) \cdot c"
            )
    else:
        head = parser.peek()
        argument = parser.factor()
        parser.refuse_loose_end(head)
        if parser.peek() == "/" or _may_continue(parser, name, argument):
            raise Unreadable(f"it is unclear where the argument of {name} ends; write {name}(...)")
    role = "the argument of " + name.removeprefix(r"\mathrm{").removesuffix("}")
    algebra = parser.algebra

    def value_at(x: Term) -> Term:
        symbol = t.Symbol("u", x.shape)
        value = algebra.apply(operator.name, t.Variable(x.shape, symbol) if primes else x, role)
        if base:
            value = divide(value, algebra.apply(operator.name, parser.read(base), role))
        for _ in range(primes):
            value = t.Derivative(SCALAR, value, t.Variable(SCALAR, symbol))
        value = t.At(SCALAR, value, symbol, x) if primes else value
        return algebra.power(value, parser.read(power)) if power else value

    if isinstance(operator, MatrixOperator):
        if primes:
            raise Unreadable(f"a prime on {name} is not read")
        return apply_scripts(parser, value_at(argument), after)
    if not notation.is_activation:
        refuse_square(algebra, name, argument)
    return apply_scripts(parser, entrywise(algebra, value_at, argument), after)


def softmax_call(parser: Parser) -> Term:
    """softmax(z), and its entry softmax(z)_i or softmax_i(z)."""
    entry = parser.scripts()
    if parser.peek() not in GROUPING or texts(tuple(entry)) not in ([], ["_"]):
        raise Unreadable(r"write it as \mathrm{softmax}(z), or an entry as \mathrm{softmax}(z)_i")
    value = softmax(parser.algebra, parser.read(parser.take().children))
    return apply_scripts(parser, value, entry + parser.scripts())


def _at_operand(parser: Parser) -> bool:
    """Whether a factor follows that could belong to the argument of the function before it."""
    return parser.at_factor() and parser.peek() not in FUNCTIONS and parser.peek() not in REDUCTIONS


def _may_continue(parser: Parser, name: str, argument: Term) -> bool:
    """Whether an argument without brackets may go on, as in log 2 cosh x and log w exp x."""
    following = parser.peek()
    if following in (r"\exp", *REDUCTIONS):
        return following != name
    if following in FUNCTIONS:
        is_fraction = isinstance(argument, t.Binary) and argument.operator == "/"
        lead = t.children(argument)[0] if is_fraction else argument
        return following != name and isinstance(lead, t.Number | t.Pi)
    return parser.at_factor()


def radical(parser: Parser, node: Node) -> Term:
    *degree, radicand = node.children
    term = parser.read_entrywise(radicand.children, True)
    if not degree:
        is_matrix = ONE not in term.shape
        return (
            parser.algebra.matrix_root(term) if is_matrix else entrywise(parser.algebra, root, term)
        )
    order = parser.read(degree[0].children)
    if isinstance(order, t.Number) and order.value in range(1, MAX_EXPONENT + 1):
        return root(term, int(order.value))
    return parser.algebra.power(scalar(term, "what is under a root"), divide(number(1), order))


def absolute_value(parser: Parser, term: Term) -> Term:
    """Of a square matrix, the bars mean its determinant."""
    name = "abs" if ONE in term.shape else "det"
    value = parser.algebra.apply(name, term, r"what is between | and | (a norm is \|x\|)")
    return apply_scripts(parser, value, parser.scripts())


def _subscript_and_rest(parser: Parser) -> tuple[Nodes, list[Node]]:
    scripts = parser.scripts()
    for node in scripts:
        if node.text == "_":
            return node.children, [other for other in scripts if other is not node]
    return (), scripts


def norm(parser: Parser, term: Term) -> Term:
    kind, rest = _subscript_and_rest(parser)
    kind = without_ell(kind)
    written = latex(kind)
    is_vector = ONE in term.shape
    weight = parser.context.find(Name("F")) if written == "F" and is_vector else None
    if written in ("F", r"\mathrm{F}", r"\mathrm{Fro}", r"\mathsf{F}") and not weight:
        value = parser.algebra.apply("norm", term)
    elif not is_vector:
        value = parser.algebra.apply(matrices.norm_named(parser, kind), term)
    elif written in ("", "2"):
        value = parser.algebra.apply("norm", term)
    elif written in ("1", r"\infty") and term.shape[1] == ONE:
        value = parser.algebra.apply("norm1" if written == "1" else "norm∞", term)
    elif written in ("*", r"\star"):
        raise Unreadable(r"a dual norm is not read; name the norm, as in \|x\|_2 or \|x\|_q")
    elif term.shape != SCALAR and (p := parser.read(kind)).shape == SCALAR:
        value = p_norm(parser.algebra, term, p)
    else:
        matrix = _weight(parser, kind, term)
        value = root(repeating(term, lambda x: parser.algebra.inner(x, x, matrix)))
    return apply_scripts(parser, value, rest)


def _weight(parser: Parser, script: Nodes, vector: Term) -> Term:
    weight = parser.read(script)
    if weight.shape == SCALAR or vector.shape[1] != ONE:
        raise ShapeMismatch(
            rf"_{{{latex(script)}}} is not read: a norm takes a number, \infty, F or a matrix"
        )
    return weight


def inner_product(parser: Parser, content: Nodes) -> Term:
    parts = split(content)
    if len(parts) != 2:
        raise Unreadable(r"an inner product has two arguments: \langle x, y \rangle")
    left, right = parser.read(parts[0]), parser.read(parts[1])
    kind, rest = _subscript_and_rest(parser)
    is_frobenius = latex(kind) in ("F", r"\mathrm{F}") and ONE not in left.shape
    weight = _weight(parser, kind, left) if kind and not is_frobenius else None
    return apply_scripts(parser, parser.algebra.inner(left, right, weight), rest)


def reduction(parser: Parser, name: str) -> Term:
    operator = _REDUCTIONS[name]
    lower, upper = limits(parser.scripts(), name)
    if lower is None and upper is None and operator in ("sum", "product"):
        lower = _only_stray_index(parser)
    if lower is None:
        if upper or operator in ("sum", "product") or parser.peek() not in GROUPING:
            raise Unreadable(f"{name} needs an index, as in {name}_{{i=1}}^n")
        return _extreme(parser, "max" if operator == "max" else "min")
    start = parser.place
    try:
        with parser.context.binding():
            binding = Binding(parser, lower, upper, counts=operator in ("sum", "product"))
            body = parser.signed_product()
            binders = binding.binders()
    except CompoundIndex as obstacle:
        parser.place = start
        body, binders = reindexed(parser, lower, upper, obstacle)
    factors = parser.last_factors
    parser.has_loose_end = len(factors) > 1 and not any(
        mentions_index(factors[-1], binder.variable) for binder in binders
    )
    if operator != "sum":
        scalar(body, f"the body of {name}")
        parser.refuse_loose_end(name)
    is_ordered = any(c.operator != "≠" for binder in binders[1:] for c in binder.conditions)
    if operator in ("max", "min") and is_ordered:
        raise Unreadable(rf"{name} over ordered pairs is not read; use i \neq j, or nest two")
    for binder in reversed(binders):
        body = reduction_of(operator, binder, body)
    return body


def _only_stray_index(parser: Parser) -> Nodes | None:
    """The i of Σ x_i y_i: the one subscript up to the next + or − that has no meaning yet."""
    waiting, found = list(split(parser.nodes[parser.place :], SIGNS)[0]), set()
    for node in waiting:
        if node.text in REDUCTIONS:
            return None
        waiting += node.children
        script = node.children[0].children if texts(node.children) == ["("] else node.children
        if node.text == "_" or (node.text == "^" and script is not node.children):
            letters = (each for each in script if len(each.text) == 1 and each.is_name)
            found |= {each for each in letters if not parser.context.candidates(each.text)}
    return tuple(found) if len(found) == 1 else None


def _extreme(parser: Parser, operator: Literal["max", "min"]) -> Term:
    role = f"an argument of \\{operator}"
    parts = split(parser.take().children)
    if dots := [part for part in parts if is_dots(part)]:
        with parser.context.trial():
            items = [Listed(part, None if part in dots else parser.read(part)) for part in parts]
        values = [term for _, term in filled_in(parser, operator, items)]
    else:
        values = [parser.read(part) for part in parts]
    arrays = [each for each in values if each.shape != SCALAR]
    if len(values) == 2 and arrays and number(0) in values:
        return apply_scripts(parser, clipped(parser, operator, arrays[0]), parser.scripts())
    value, *others = (scalar(each, role) for each in values)
    if len(parts) == 1:
        raise Unreadable(f"\\{operator} needs an index, or two arguments")
    for other in others:
        value = t.Binary(SCALAR, operator, value, other)
    return apply_scripts(parser, value, parser.scripts())


def clipped(parser: Parser, operator: Literal["max", "min"], term: Term) -> Term:
    """max(x, 0) or min(x, 0), of each entry."""
    refuse_square(parser.algebra, "the positive or negative part", term)
    return entrywise(parser.algebra, lambda x: t.Binary(SCALAR, operator, x, number(0)), term)


def cases(parser: Parser, content: Nodes) -> Term:
    rows = [_case(parser, row) for row in split(content, (ROW_BREAK,)) if row]
    if not rows or not rows[0][0] or not all(tests for tests, _ in rows[:-1]):
        raise Unreadable("every case but the last needs a condition")
    conditional = [row for row in rows if row[0]]
    if not _are_in_order([tests for tests, _ in conditional]):
        context = parser.context
        context.overlapping = max(context.overlapping, len(conditional))
        rows.insert(0, rows.pop(context.first_case % len(conditional)))
    model = next((value for _, value in rows if not is_zero(value)), rows[0][1])
    result: Term | None = None
    branches: list[tuple[t.Relation, Term]] = []
    for tests, value in reversed(rows):
        value = parser.algebra.alike(model, value, "have as cases")[1]
        if not tests:
            result = value
        elif len(tests) == 1:
            branches.insert(0, (tests[0], value))
        else:
            rest = t.Cases(model.shape, tuple(branches), result) if branches else result
            for test in reversed(tests):
                value = t.Cases(model.shape, ((test, value),), rest)
            result, branches = value, []
    return t.Cases(model.shape, tuple(branches), result) if branches or not result else result


def _are_in_order(conditions: list[list[t.Relation]]) -> bool:
    """Whether they are steps of one ladder, as in t < 0, t < 1. Each then means `else if`."""
    tests = [test for condition in conditions for test in condition]
    orders = {test.operator for test in tests} - {"="}
    return len(conditions) == 1 or (
        len(tests) == len(conditions)
        and all(test.left == tests[0].left for test in tests)
        and (orders <= {"<", "≤"} or orders <= {">", "≥"})
    )


def _case(parser: Parser, row: Nodes) -> tuple[list[t.Relation], Term]:
    cells = [_without_punctuation(cell) for cell in split(row, ("&",)) if cell]
    if len(cells) != 2 or not cells[1]:
        raise Unreadable(r"write each case as: value & \text{if } condition")
    value, condition = parser.read(cells[0]), cells[1]
    if len(condition) == 1 and _OTHERWISE.fullmatch(condition[0].text):
        return [], value
    if _IF.fullmatch(condition[0].text):
        condition = condition[1:]
    parts = split(condition, (r"\mathrm{and}",))
    return [test for part in parts for test in parser.tests(part)], value


def _without_punctuation(nodes: Nodes) -> Nodes:
    return nodes[:-1] if texts(nodes[-1:]) in ([","], ["."], [";"]) else nodes
