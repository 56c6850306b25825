"""Assumptions about all points, and what they say of the smoothness of a function."""

from collections.abc import Sequence

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import rewritten, subterms, unknown
from verifiedml.derivations.steps import Assumption


def statement_of(assumption: Assumption) -> t.ForAll | t.InClass | None:
    left = assumption.relation.left
    if isinstance(left, t.ForAll | t.InClass) and assumption.relation == t.asserted(left):
        return left
    return None


def class_for_all(statement: t.ForAll) -> t.InClass | None:
    """The class, if the statement is such as `ℓ(·, z) convex for all z`."""
    inner = statement_of(Assumption(statement.claim, ""))
    return inner if isinstance(inner, t.InClass) else None


def as_bare_call(body: t.Term, symbol: t.Symbol) -> t.Call | None:
    """The body, if it is an unknown function of the symbol and of nothing else."""
    return body if isinstance(body, t.Call) and body.arguments == (unknown(symbol),) else None


def functions_in(*terms: t.Term) -> list[t.Function]:
    return list({x.function: None for x in subterms(*terms) if isinstance(x, t.Call)})


def differentiated(relation: t.Relation) -> frozenset[t.Function]:
    """The functions under a derivative. To write one is to take it to exist."""
    derivatives = (
        x for x in subterms(relation.left, relation.right) if isinstance(x, t.Derivative)
    )
    return frozenset(functions_in(*derivatives))


def may_have_kinks(assumptions: Sequence[Assumption]) -> set[t.Function]:
    """The functions that need not be differentiable.

    They are in a class or have a subgradient, and no class makes the whole family smooth.
    """
    rough: set[t.Function] = set()
    smooth: set[t.Function] = set()
    for assumption in assumptions:
        match statement_of(assumption):
            case t.InClass(kind="smooth" | "differentiable") as statement:
                call = as_bare_call(statement.body, statement.symbol)
                smooth.update([call.function] if call and covers(assumption, call) else [])
            case t.InClass() | t.ForAll(subgradient=(_, _)) as statement:
                rough.update(functions_in(statement))
            case t.ForAll() as statement if class_for_all(statement):
                rough.update(functions_in(statement))
    return rough - smooth


def covers(assumption: Assumption, call: t.Call) -> bool:
    """Whether, as the assumption's indices run, the call runs once over its whole family."""
    variables = [binder.variable for binder in assumption.binders if not binder.conditions]
    return (
        len(variables) == len(assumption.binders) == len(set(call.indices))
        and set(call.indices) == set(map(t.Index, variables))
        and call.function.family == tuple(i.variable and i.variable.range for i in call.indices)
    )


def constant_for(call: t.Call, assumption: Assumption) -> t.Term | None:
    """The constant of the class that the assumption surely puts the called function in, if any."""
    statement = statement_of(assumption)
    if not isinstance(statement, t.InClass):
        return None
    own = as_bare_call(statement.body, statement.symbol)
    if own is None or own.function is not call.function:
        return None
    if not covers(assumption, own):
        return (
            statement.constant if own.indices == call.indices and not assumption.binders else None
        )
    members = {old.variable: new for old, new in zip(own.indices, call.indices, strict=True)}
    sums = (x for x in subterms(statement.constant) if isinstance(x, t.Reduction))
    spans = filter(None, (each.binder.variable.range for each in sums))
    if any(end.variable in members for span in spans for end in (span.low, span.high)):
        return None  # `rewritten` does not reach into a range.

    def at_member(part: object) -> object:
        if isinstance(part, t.Index) and part.variable in members:
            return members[part.variable].plus(part.offset)
        return part

    return rewritten(statement.constant, at_member)
