"""Whether a step only repeats an assumption. That changes its message, never its verdict."""

from dataclasses import is_dataclass

from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.terms import IndexVariable, Relation, Symbol

_MIRRORED = {"=": "=", "≠": "≠", "<": ">", "≤": "≥", ">": "<", "≥": "≤"}


def restated_assumption(step: Step) -> Assumption | None:
    relation = step.relation
    assert relation is not None
    forms = [relation]
    if mirrored := _MIRRORED.get(relation.operator):
        forms.append(Relation(relation.right, mirrored, relation.left))  # type: ignore[arg-type]
    for given in step.assumptions:
        if any(_alike(given.relation, form, {}) for form in forms):
            return given
    return None


def _alike(a: object, b: object, renamed: dict[IndexVariable, IndexVariable]) -> bool:
    """Equal as written, but for the names of running indices."""
    if a is b:
        return True
    if isinstance(a, IndexVariable) and isinstance(b, IndexVariable):
        return bool(a.range and b.range) and renamed.setdefault(a, b) is b
    if isinstance(a, Symbol) and isinstance(b, Symbol):
        return a.name == b.name  # Each call of a defined function has parameters of its own.
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(_alike(*pair, renamed) for pair in zip(a, b, strict=True))
    if is_dataclass(a) and type(a) is type(b):
        return _alike(tuple(vars(a).values()), tuple(vars(b).values()), renamed)
    return a == b
