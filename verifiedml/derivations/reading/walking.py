"""Looking through a term, without recursion and within the limits of size."""

import math
from collections.abc import Iterator
from typing import assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.refusals import MAX_TERM_DEPTH, MAX_TERM_SIZE, too_large


def parts(whole: t.Term) -> Iterator[t.Term]:
    waiting = [(whole, 1)]
    count = 0
    while waiting:
        term, depth = waiting.pop()
        count += 1
        if count > MAX_TERM_SIZE or depth > MAX_TERM_DEPTH:
            raise too_large()
        yield term
        for child in t.children(term):
            waiting.append((child, depth + 1))


def check_size(term: t.Term) -> None:
    for _ in parts(term):
        pass


def mentions(term: t.Term, symbol: t.Symbol) -> bool:
    return any(isinstance(part, t.Variable) and part.symbol is symbol for part in parts(term))


def mentions_index(term: t.Term, variable: t.IndexVariable) -> bool:
    return any(index and index.variable is variable for p in parts(term) for index in _indices(p))


def _indices(term: t.Term) -> tuple[t.Index | None, ...]:
    match term:
        case t.Variable() | t.Call():
            return term.indices
        case t.IndexValue():
            return (term.index,)
        case t.Indicator():
            return term.condition.left, term.condition.right
        case t.Entry():
            return term.row, term.column
        case t.Derivative():
            return term.entry or ()
        case t.Reduction():
            span = term.binder.variable.range
            compared = [end for test in term.binder.conditions for end in (test.left, test.right)]
            return (*compared, span.low, span.high) if span else tuple(compared)
        case t.ForAll() | t.InClass() | t.Optimum() | t.Optimisers():
            return ()
        case t.Expectation() | t.Average() | t.LawStatement():
            return ()
        case t.Integral() | t.Density():
            return ()
        case t.Number() | t.Pi() | t.Identity() | t.Inclusion() | t.Binary() | t.Unary():
            return ()
        case t.At() | t.Cases():
            return ()
        case _:
            assert_never(term)


def rough_value(term: t.Term) -> float | None:
    """The value of plain arithmetic on numbers, in floating point; None for any other term."""
    if isinstance(term, t.Number):
        return float(term.value)
    if not isinstance(term, t.Unary | t.Binary):
        return None
    values = [rough_value(child) for child in t.children(term)]
    try:
        match term.operator, *values:
            case "-", float(a):
                return -a
            case "exp", float(a):
                return math.exp(a)
            case "+" | "-", float(a), float(b):
                return a + b if term.operator == "+" else a - b
            case "*" | "/", float(a), float(b):
                return a * b if term.operator == "*" else a / b
            case "^", float(a), float(b):
                return math.pow(a, b)
    except OverflowError:
        return math.inf
    except (ValueError, ZeroDivisionError):
        pass
    return None
