"""Proofs that say more about the guesses than about the step."""

from dataclasses import replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.guessing import Guesses
from verifiedml.derivations.reading.algebra import is_zero, number
from verifiedml.derivations.reading.nodes import Node
from verifiedml.derivations.reading.walking import mentions, parts
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.steps import Assumption, Step


def doubt_on_proof(step: Step, guesses: Guesses, uses: tuple[str, ...], seed: int) -> str:
    """Why the step does not hold although it was proved; or empty."""
    if guesses.unlikely:
        return f"its shapes fit only if {guesses.unlikely[0]}"
    if _differentiates_a_constant(step):
        return "under the guesses, what it differentiates does not depend on the variable"
    if _is_vacuous(step, guesses, seed):
        return "under the guesses, both of its sides are 0"
    if _has_no_interior(step, guesses, uses, seed):
        return "its terms are defined only where an inequality is tight"
    return ""


def _differentiates_a_constant(step: Step) -> bool:
    """As ∂L/∂w does where no formula for L was found. One term of a sum may well be constant."""
    assert step.relation is not None
    for side in (step.relation.left, step.relation.right):
        for part in (each for each in parts(side) if isinstance(each, t.Derivative)):
            is_constant = not mentions(part.body, part.variable.symbol)
            if is_constant and (part is side or isinstance(part.body, t.Variable)):
                return True
    return False


def _is_vacuous(step: Step, guesses: Guesses, seed: int) -> bool:
    """Such as with a stale x = 0, or a derivative of a name that was taken for a constant."""
    assert step.relation is not None
    left, right = step.relation.left, step.relation.right
    sides = [side for written in guesses.steps for side in (written.left, written.right)]
    has_derivative = any(isinstance(part, t.Derivative) for part in parts(left))
    has_equation = any(each.basis == "text" and " = " in each.text for each in guesses.guesses)
    is_meant = any(is_zero(side) for side in (left, right)) or (Node("0"),) in sides
    if is_meant or step.premises or not (has_derivative or has_equation):
        return False
    claims = (replace(step, relation=t.Relation(s, "=", number(0, s.shape))) for s in (left, right))
    found = (Refuter(seed, brief=True).spot_check(claim) for claim in claims)
    return all(each.instances and not each.counterexample for each in found)


def _has_no_interior(step: Step, guesses: Guesses, uses: tuple[str, ...], seed: int) -> bool:
    """As √(a − b) = √(b − a) has none, which is true wherever it is defined."""
    needed = {each.text.partition(" ")[2] for each in guesses.guesses if each.basis == "domain"}
    weak = [each for each in step.assumptions if each.relation.operator in ("≤", "≥")]
    weak = [each for each in weak if each.text in uses]
    if len(weak) < 2 or needed.isdisjoint(each.text for each in weak):
        return False
    strict = tuple(_strict(each) if each in weak else each for each in step.assumptions)
    return not Refuter(seed, brief=True).spot_check(replace(step, assumptions=strict)).admissible


def _strict(weak: Assumption) -> Assumption:
    left, right = weak.relation.left, weak.relation.right
    is_upper = weak.relation.operator == "≤"
    return replace(weak, relation=t.Relation(left, "<" if is_upper else ">", right))
