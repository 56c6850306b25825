"""What the reader and the prover know of each operator. All of it is trusted.

Every module here defines one `OPERATOR`, and is found without being listed. Unless it is an
`Abbreviation`, it needs a module of the same name in `refuter.operators`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal, Protocol, TypeAlias

from verifiedml.derivations.core.axes import Matrix
from verifiedml.derivations.core.expressions import Expression
from verifiedml.derivations.core.polynomials import Place, Polynomial, Rational
from verifiedml.derivations.terms import Shape, Term


@dataclass(frozen=True)
class Notation:
    r"""How an operator is written before its argument.

    Attributes:
        command: the usual spelling. `synonyms` are other commands for it.
        words: those that mean it in upright type, as in \operatorname{ln}.
        has_base: whether f_b(x) is read, as f(x) / f(b).
        takes_exponent: whether its argument is held to the limit on exponents.
        is_activation: whether it acts on each entry even of a square matrix, as exp does not.
        ambiguous_before: what must not follow f(x), since authors may mean it to be inside f.
            A "factor" is doubtful only after a sum, as in sin(n + 1)θ.
    """

    command: str
    synonyms: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    has_base: bool = False
    takes_exponent: bool = False
    is_activation: bool = False
    ambiguous_before: tuple[Literal["script", "bracket", "factor"], ...] = ()


class Lowerer(Protocol):
    """What a function may ask of `core.lowering`, where each method is described."""

    def require(self, polynomial: Polynomial, order: str, what: str) -> None: ...
    def apply_unchecked(self, name: str, argument: Polynomial) -> Polynomial: ...
    def magnitudes(self, whole: Polynomial) -> list[tuple[Polynomial, Rational]]: ...
    def magnitude_power(self, base: Polynomial, exponent: Rational) -> Polynomial: ...
    def power(self, base: Polynomial, exponent: Rational) -> Polynomial: ...
    def product(self, factors: list[tuple[Polynomial, Rational]]) -> Polynomial: ...
    def is_positive(self, polynomial: Polynomial) -> bool: ...
    def pi(self) -> Polynomial: ...
    def cancelled(self, whole: Polynomial) -> Polynomial: ...


class Exponentials(Protocol):
    """What the formula of an inverse may ask of `core.algebra`."""

    def times(self, *factors: Polynomial) -> Polynomial: ...
    def exp(self, argument: Polynomial) -> Polynomial: ...


# Makes the function's own atom, for a given argument.
MakeAtom: TypeAlias = Callable[[Polynomial], Polynomial]
# The SMT-LIB term for a named function, at the argument in question.
ValueOf: TypeAlias = Callable[[str], str]


def as_odd(a: Polynomial, atom: MakeAtom) -> Polynomial:
    """f(0) = 0, and f(−a) = −f(a). Comparing keys lets a and −a share one atom."""
    if not a.terms:
        return a
    return atom(a) if a.key > (-a).key else -atom(-a)


@dataclass(frozen=True, kw_only=True)
class ScalarFunction:
    """A function f of one scalar a. To leave out an optional field can only lose proofs.

    Attributes:
        name: that of its terms and atoms. It is shown as name(a).
        notation: None if the grammar has a rule for it, as for |a|.
        derivative: f′(a), which must be undefined wherever f is not smooth.
        lower: f(a) in normal form. It must first prove that a is in the domain.
        simplify: f(a) for an a in the domain, by rules that need no proof.
        sign: how f(a) compares with 0, if that is the same for every a.
        axioms: true SMT-LIB formulas about y = f(a), given y and a.
        inverse: a, given y = f(a).
        enclose: f on a ball, to bound a constant such as f(2).
        cited_as: what a proof that meets f lists among the axioms that it used.
    """

    name: str
    notation: Notation | None
    derivative: Callable[[Expression], Expression]
    lower: Callable[[Polynomial, Lowerer], Polynomial]
    simplify: Callable[[Polynomial, MakeAtom], Polynomial] = lambda a, atom: atom(a)
    sign: Literal[">", "≥"] | None = None
    axioms: Callable[[str, str, ValueOf], list[str]] = lambda y, a, value_of: []
    inverse: Callable[[Polynomial, Exponentials], Polynomial] | None = None
    enclose: Callable[[Any], Any] | None = None
    cited_as: str | None = None


@dataclass(frozen=True, kw_only=True)
class MatrixOperator:
    """An operator on a vector or matrix. Its domain and derivative follow from its entries.

    Attributes:
        shape: that of the result, given the argument's.
        entry: entry (i, j) of the result.
    """

    name: str
    notation: Notation | None
    takes: Literal["vector", "square", "any"]
    shape: Callable[[Shape], Shape]
    entry: Callable[[Matrix, Place, Place], Expression]


@dataclass(frozen=True, kw_only=True)
class Abbreviation:
    """A function of one scalar that the reader replaces by its definition."""

    name: str
    notation: Notation
    definition: Callable[[Term], Term]


Operator: TypeAlias = ScalarFunction | MatrixOperator | Abbreviation


@cache
def table() -> Mapping[str, Operator]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {module.OPERATOR.name: module.OPERATOR for module in modules}


@cache
def functions() -> Mapping[str, ScalarFunction]:
    return {name: each for name, each in table().items() if isinstance(each, ScalarFunction)}
