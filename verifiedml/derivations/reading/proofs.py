"""The directives from `theorem` to `qed`: each is read, and handed to the move that it names."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.cleaning import clean_directive
from verifiedml.derivations.reading.declarations import find_word, split_tokens_at_for
from verifiedml.derivations.reading.indices import Binding
from verifiedml.derivations.reading.logic import StatementReader, hide, inner_scope, note
from verifiedml.derivations.reading.nodes import split, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.random_dependence import second_reading
from verifiedml.derivations.reading.relations import read_in
from verifiedml.derivations.reading.scope import Declaration, Name, Scope
from verifiedml.derivations.reading.values import Assignments, spellings_of
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.statements import differentiated, may_have_kinks
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems import moves
from verifiedml.derivations.theorems.binding import free_in
from verifiedml.derivations.theorems.branches import Branch, Obligation, ProofStep
from verifiedml.derivations.theorems.finiteness import granted_as_finite
from verifiedml.derivations.theorems.formulas import Formula, Quantifiable
from verifiedml.derivations.theorems.goals import Known, OneOf, text_of
from verifiedml.derivations.theorems.moves import TheoremStep, WholeTheorem
from verifiedml.derivations.theorems.satisfiability import Satisfiability

# Gives the theorem of a name, from a file if one is named.
TheoremFinder: TypeAlias = Callable[[str, str, Token], TheoremStep]

_APPLY = re.compile(r"(\S+)(?:\s+from\s+(\S+))?(?:\s+part\s+(\d{1,3}))?(?=\s+with\s|\s+for\s|$)")
_NEVER = Obligation(OneOf((), "it is not proved"), is_written=True)


def step_at(place: Token, text: str) -> Step:
    return Step(file=place.source.name, cell=place.source.cell, line=place.line, text=text)


@dataclass
class _Block:
    """A theorem, lemma or example whose `qed` is yet to come.

    Attributes:
        outer: the state before it. `first_step` counts the steps of the proof until then.
        shared: the state in which each case starts, once there is one, with its latest `lemmas`.
        waiting: the step of an induction, during its base.
    """

    name: str
    place: Token
    statement: Formula
    outer: tuple[Branch, Scope]
    first_step: int
    labels: Sequence[str] = ()
    is_example: bool = False
    is_untouched: bool = True
    shared: tuple[Branch, Scope] | None = None
    lemmas: list[Known] = field(default_factory=list)
    cases: list[Formula] = field(default_factory=list)
    waiting: Callable[[], None] | None = None


class ProofReader:
    """One theorem. What comes next is read in its `scope`, and `steps` grows as it goes."""

    def __init__(self, scope: Scope, find: TheoremFinder) -> None:
        self.scope = inner_scope(scope)
        self.steps: list[ProofStep] = []
        self.statements = StatementReader()
        self._find = find
        self._blocks: list[_Block] = []
        self._applied: list[TheoremStep] = []
        self._has_example = False
        # What `use` has named, what a move has just given, and what the last display has.
        self._used: list[Known] = []
        self._gained: list[Known] = []
        self._previous: list[Known] = []
        self._offered: list[Known] = []
        self._instances: set[Known] = set()
        self._witnesses = Assignments([])
        stated = [fact.statement for fact in scope.facts if fact.statement]
        self.scope.facts = [fact for fact in scope.facts if not fact.statement]
        in_force = [Known(f.formula_of(each), (each,)) for each in scope.assumptions]
        self._branch = Branch(f.FALSE).assuming(*in_force, *map(Known.of, stated))
        for known in self._branch.in_force[len(in_force) :]:
            note(self.scope, known)
        self._doubt = next((fact.doubt for fact in self.scope.facts if fact.doubt), "")

    @property
    def is_open(self) -> bool:
        return bool(self._blocks)

    def begin(
        self, name: str, place: Token, statement: Formula, labels: Sequence[str] = ()
    ) -> None:
        if not self._blocks:
            self._keep_indices_with_values(statement)
        outer = self._branch, self.scope
        self._blocks.append(_Block(name, place, statement, outer, len(self.steps), labels))
        self._enter(replace(self._branch, goal=statement), self.scope)
        if isinstance(statement, f.Universal):
            self._introduce([self.statements.names.get(each) for each in statement.variables])
        if len(self._blocks) == 1:
            self._start = self._branch if self._branch.goal != f.FALSE else outer[0]
            self._theorem = WholeTheorem.stated(name, outer[0], statement)
            self._theorem = replace(self._theorem, kinks=self._kinks(self._branch.assumptions))
            kinks = self._kinks_anywhere()
            finite = granted_as_finite(self._theorem.hypotheses, statement)
            self._branch = replace(self._branch, kinks=kinks, finite=finite)
            self._blocks[0].outer = replace(outer[0], kinks=kinks, finite=finite), outer[1]
            if self._doubt:
                raise Unreadable(self._doubt)
        self._admit(statement)

    def _keep_indices_with_values(self, statement: Formula) -> None:
        """An index that the theorem does not mention must not tell that its range has a value."""
        kept = free_in(statement, *(known.formula for known in self._branch.in_force))
        for index in _indices_in(self.scope):
            is_anchored = all(x in kept for x in free_in(index.range) if getattr(x, "range", None))
            if index not in kept and is_anchored and not moves.has_a_value(index):
                kept.append(index)
        self._branch = self._branch.declaring(kept)
        _drop_indices(self.scope, but=kept)

    def as_fact(self) -> WholeTheorem:
        """The theorem that was just begun, taken on trust."""
        return replace(
            self._theorem, kinks=self._branch.kinks, facts=frozenset([self._theorem.name])
        )

    def _kinks_anywhere(self) -> frozenset[t.Function]:
        """With those that only a part of the statement puts in a class, or gives a subgradient."""
        relations = (each.relation for each in f.relations_in(self._theorem.whole))
        classes = [each for each in relations if isinstance(each.left, t.InClass)]
        rough = (*classes, *f.subgradients_in(self._theorem.whole))
        parts = ([*self._branch.assumptions, Assumption(each, "")] for each in rough)
        return self._theorem.kinks.union(*map(self._kinks, parts))

    def _kinks(self, assumptions: Sequence[Assumption]) -> frozenset[t.Function]:
        """A derivative in the theorem's own statement is taken to exist."""
        written = (differentiated(each.relation) for each in f.relations_in(self._theorem.whole))
        return frozenset(may_have_kinks(assumptions)).difference(*written)

    def _enter(self, branch: Branch, scope: Scope) -> None:
        self._branch, self.scope = branch, inner_scope(scope)
        self._used, self._gained, self._previous = [], [], []

    def _introduce(self, names: Sequence[Name | None]) -> None:
        """Only a quantifier that is written in front declares its variables."""
        goal = self._branch.goal
        if isinstance(goal, f.Universal) and (any(names) or not goal.variables):
            known = len(self._branch.in_force)
            self._branch = self._branch.introducing(goal)
            self._declare(zip(names, goal.variables, strict=False))
            for premise in self._branch.in_force[known:]:
                note(self.scope, premise)

    def _declare(self, variables: Iterable[tuple[Name | None, Quantifiable]]) -> None:
        for name, variable in variables:
            if name:
                meaning = variable if isinstance(variable, t.Symbol) else t.Index(variable)
                hide(self.scope, Declaration(name, meaning))

    def _assume(self, *more: Known) -> None:
        for known in more:
            self._admit(known.formula)
            self._branch = self._branch.assuming(known)
            note(self.scope, known)

    def _admit(self, formula: Formula) -> None:
        """It has one reading only, and to write it assumes nothing."""
        self._branch.admit(formula)
        written = [Assumption(each.relation, each.text) for each in f.relations_in(formula)]
        for own in written:
            beside = *self._branch.assumptions, *(each for each in written if each is not own)
            if reason := second_reading(own.relation, beside):
                raise Unreadable(reason)

    def _obligation(self, goal: Formula, named: Sequence[Known]) -> Obligation:
        self._blocks[-1].is_untouched = False
        found = self._branch.obligation(goal, named, partial(self._witnesses.value, self.scope))
        # A counterexample might break a hypothesis that was not read.
        is_in_doubt = any(fact.doubt for fact in self.scope.facts)
        return replace(found, is_refutable=found.is_refutable and not is_in_doubt)

    def _demand(self, goal: Formula, place: Token, text: str) -> Step:
        """An obligation of a move."""
        named = self._used or [*self._gained, *self._previous]
        self.steps.append(ProofStep.of(step_at(place, text), self._obligation(goal, named)))
        return self.steps[-1]

    def _gain(self, formula: Formula, text: str, after: Sequence[Step], *names: str) -> Known:
        self._branch = self._branch.with_lemma(formula, text, after, names)
        return self._branch.lemmas[-1]

    def _moved(self) -> None:
        """What was meant for this move or display is not for the next."""
        self._used, self._witnesses = [], Assignments([])

    def leave_open(self, step: Step) -> Step:
        """Whatever is in a proof and is not proved keeps the theorem from being so."""
        self.steps.append(ProofStep.of(replace(step, skipped=False, uses=()), _NEVER))
        return self.steps[-1]

    def start_display(self) -> None:
        """The steps of one display are offered the same lemmas."""
        self._offered, self._previous, self._gained = [*self._used, *self._gained], [], []

    def claim(self, step: Step, labels: Sequence[str], formula: Formula | None = None) -> None:
        """A step of a display. It says the formula, or else its own relation."""
        try:
            if step.reason:
                raise Unreadable(step.reason)
            formula = formula or _formula_of(step)
            obligation = self._obligation(formula, self._offered)
        except Unreadable as error:
            formula = f.TRUE
            self.leave_open(replace(step, reason=str(error)))
        else:
            is_refutable = obligation.is_refutable and not (step.proviso or step.other_layouts)
            obligation = replace(obligation, is_written=True, is_refutable=is_refutable)
            self.steps.append(ProofStep.of(step, obligation))
        text = f"{step.text} (line {step.line})"
        self._previous.append(self._gain(formula, text, self.steps[-1:], *labels))

    def end_display(self) -> None:
        self._moved()

    def use(self, label: str) -> None:
        self._used += self._named(label)

    def _named(self, label: str) -> list[Known]:
        if label == "previous":
            found = self._gained or self._previous
        else:
            found = [x for x in self._branch.lemmas if {label, label.strip("()")} & set(x.names)]
        if not found:
            raise Unreadable(f"no earlier step of this proof, or of this case, is named {label}")
        return found

    def declared(self, directive: Directive, before: Sequence[Assumption]) -> None:
        """Accounts for what a declaration or a `given` has added to the scope."""
        self._blocks[-1].is_untouched = False
        old = set(before)
        if assumed := [each for each in self.scope.assumptions if each not in old]:
            self.assumed(f.all_of(map(f.formula_of, assumed)), directive)
        for index in _indices_in(self.scope):
            if index not in self._branch.indices:
                for condition in moves.has_a_value(index):
                    step = self._demand(condition, directive.place, text_of(condition))
                    self._assume(Known.of(condition, [step]))
                self._branch = self._branch.declaring([index])

    def assumed(self, formula: Formula, directive: Directive) -> None:
        """It is put in force, so that the rest of the proof is still checked."""
        reason = (
            "nothing is assumed within a proof; prove it, make it a `case`, `obtain` its symbols, "
            "or assume it before `theorem`"
        )
        step = self.leave_open(replace(step_at(directive.place, directive.argument), reason=reason))
        self._assume(Known.of(formula, [step]))

    def move(self, directive: Directive) -> None:
        tokens = clean_directive(directive.tokens)
        if directive.keyword in ("qed", "step", "contradiction") and tokens:
            raise Unreadable(f"nothing may follow `{directive.keyword}`")
        if directive.keyword == "take":
            self._witnesses = Assignments(tokens)
            return
        try:
            MOVES[directive.keyword](self, directive, tokens)
        finally:
            self._moved()

    def _reach_goal(self, place: Token) -> None:
        block = self._blocks[-1]
        what = "this example" if block.is_example else block.name
        where = f", in the case {text_of(block.cases[-1])}" if block.cases else ""
        self._demand(self._branch.goal, place, f"the goal of {what}{where}")

    def _case(self, directive: Directive, tokens: list[Token]) -> None:
        block = self._blocks[-1]
        if block.shared:
            self._reach_goal(directive.place)
        else:
            block.shared, block.is_untouched = (self._branch, self.scope), False
            block.lemmas = self._used or [*self._gained, *self._previous]
        self._enter(*block.shared)
        condition = self.statements.read(self.scope, tokens)
        if f.is_random(condition):
            raise Unreadable("a random case may hold at some outcomes only")
        block.cases.append(condition)
        self._assume(Known.of(condition))
        self._previous = block.lemmas

    def _close(self, place: Token) -> None:
        """The goal is reached, and if that was by cases, then they cover everything."""
        block = self._blocks[-1]
        self._reach_goal(place)
        if block.shared:
            self._enter(*block.shared)
            self._previous = block.lemmas
            self._demand(
                f.any_of(block.cases), place, f"the cases of {block.name} cover everything"
            )
        block.shared, block.cases = None, []

    def _contradiction(self, directive: Directive, tokens: list[Token]) -> None:
        condition, branch = moves.by_contradiction(self._branch)
        self._demand(condition, directive.place, "the goal is defined")
        self._branch = branch
        note(self.scope, branch.in_force[-1])

    def _induction(self, directive: Directive, tokens: list[Token]) -> None:
        block = self._blocks[-1]
        statement, word = block.statement, find_word(tokens, "on")
        if not (word and word[0] == 0 and tokens[word[1] :]):
            raise Unreadable("write it as `induction on t`")
        if not block.is_untouched or block.is_example or not isinstance(statement, f.Universal):
            raise Unreadable(r"it must come right after a statement that starts with \forall")
        name, names = spellings_of(structure(tokens[word[1] :]))[1][0], self.statements.names
        variable = next((each for each in statement.variables if names.get(each) == name), None)
        if not isinstance(variable, t.IndexVariable):
            raise Unreadable(rf"{name} is no index or size of the \forall of the statement")
        others = [names.get(each) for each in statement.variables if each is not variable]

        def start(value: t.Index, branch: Branch) -> None:
            self._enter(branch, block.outer[1])
            hide(self.scope, Declaration(name, value))
            for known in branch.in_force[len(block.outer[0].in_force) :]:
                note(self.scope, known)
            self._introduce(others)

        if len(self._blocks) == 1:
            # The premises of the statement need not be in force throughout.
            self._theorem = replace(self._theorem, kinks=self._kinks(block.outer[0].assumptions))
        base, step = moves.by_induction(block.outer[0], statement, variable)
        block.waiting, block.is_untouched = partial(start, *step), False
        start(*base)

    def _step(self, directive: Directive, tokens: list[Token]) -> None:
        block = self._blocks[-1]
        if (start := block.waiting) is None:
            raise Unreadable("`step` follows the base of an `induction`")
        self._close(directive.place)
        block.waiting = None
        start()

    def _obtain(self, directive: Directive, tokens: list[Token]) -> None:
        written = [spellings_of(nodes) for nodes in split(structure(tokens))]
        self._blocks[-1].is_untouched = False
        for known in reversed(self._used or self._branch.order):
            for piece in reversed(list(f.pieces(known.formula))):
                for names in ([each[0] for each in written], [each[1] for each in written]):
                    if found := moves.witnesses(piece, [(str(x), len(i)) for x, i in names]):
                        self._declare(zip((name for name, _ in names), found[0], strict=True))
                        self._branch = self._branch.declaring(found[0])
                        self._assume(Known.of(found[1], known.after))
                        return
        raise Unreadable(r"no \exists is known with such variables; state it, or apply a theorem")

    def _apply(self, directive: Directive, tokens: list[Token]) -> None:
        if (head := _APPLY.match(directive.argument)) is None:
            raise Unreadable("write it as `apply NAME from FILE part 2 with x = ... for i = 1..n`")
        name, file, part = head[1], head[2] or "", int(head[3] or 0)
        tokens, clause = split_tokens_at_for(tokens)
        word = find_word(tokens, "with")
        given = Assignments(tokens[word[1] :] if word else [])
        scope = inner_scope(self.scope)
        binders = read_in(scope, partial(_bind, scope, clause))[0] if clause else ()
        chooser = partial(given.value, scope)
        self._blocks[-1].is_untouched = False
        indices = [binder.variable for binder in binders]
        branch, conditions = self._branch.declaring(indices), list[Formula]()
        if known := [] if file else self._statement_named(name, given):
            formula, after = f.all_of(x.formula for x in known), [s for x in known for s in x.after]
        else:
            applied = self._find(name, file, directive.place)
            conditions, formula = moves.instance_of(applied.theorem, chooser, branch)
            after = [applied]
            self._applied.append(applied)
        for number in dict.fromkeys((part, 0)):
            is_named = isinstance(formula, f.Universal) and given.name_any_of(formula.variables)
            more, formula = moves.specialised(
                formula, chooser if is_named else lambda _: None, branch
            )
            conditions, formula = conditions + more, _part(formula, number)
        given.refuse_unused()
        tests = [f.compared(x.left, x.operator, x.right) for b in binders for x in b.conditions]
        for condition in conditions:
            text = f"{text_of(condition)}, to apply {name}"
            after.append(self._demand(f.for_all(indices, tests, condition), directive.place, text))
        if known:
            self._branch, branch = self._branch.knowing(formula), branch.knowing(formula)
        branch.admit(formula)
        text = f"{name} (line {directive.place.line})"
        self._gained.append(self._gain(f.for_all(indices, tests, formula), text, after, name))
        self._instances.add(self._gained[-1])

    def _statement_named(self, name: str, given: Assignments) -> list[Known]:
        if name == "previous":
            return self._named(name)[-1:]
        if name != "hypothesis":
            stated = [
                x for x in self._branch.lemmas if name in x.names and x not in self._instances
            ]
            return stated[-1:]
        for known in reversed(self._branch.in_force):
            for piece in reversed(f.conjuncts(known.formula)):
                if isinstance(piece, f.Universal) and given.name_only(piece.variables):
                    return [replace(known, formula=piece)]
        raise Unreadable(r"no assumption has \implies, or a \forall with the variables of `with`")

    def _example(self, directive: Directive, tokens: list[Token]) -> None:
        """A proof, from no assumption, that these values meet the hypotheses."""
        if len(self._blocks) > 1:
            raise Unreadable("it belongs to the theorem itself, and not to a lemma")
        self._blocks[0].is_untouched = False
        empty, scope, given = Branch(f.TRUE), inner_scope(self.scope), Assignments(tokens)
        scope.facts, scope.assumptions = [], ()
        _drop_indices(scope)
        outer = self._branch, self.scope
        block = _Block("", directive.place, f.TRUE, outer, len(self.steps), is_example=True)
        self._blocks.append(block)
        self._enter(empty, scope)
        stated = WholeTheorem.stated(self._theorem.name, self._start, f.TRUE)
        stated = replace(stated, kinks=self._theorem.kinks)
        conditions, _ = moves.instance_of(stated, partial(given.value, scope), empty)
        self._branch, self._has_example = Branch(f.all_of(conditions)), True

    def _qed(self, directive: Directive, tokens: list[Token]) -> None:
        block = self._blocks[-1]
        try:
            if block.waiting:
                raise Unreadable("the induction has no `step`")
            self._close(directive.place)
        except Unreadable as error:
            self.leave_open(replace(step_at(directive.place, "qed"), reason=str(error)))
        self._blocks.pop()
        self._enter(*block.outer)
        if self._blocks and not block.is_example:
            self._blocks[-1].is_untouched = False
            text, after = f"{block.name} (line {block.place.line})", self.steps[block.first_step :]
            self._gained = [self._gain(block.statement, text, after, block.name, *block.labels)]
        elif not (self._blocks or self._has_example):
            step = step_at(block.place, f"some values meet the hypotheses of {block.name}")
            self.steps.append(ProofStep.of(step, Satisfiability.of(self._start)))
            self._theorem = replace(self._theorem, example=self.steps[-1])

    def abandon(self) -> None:
        """The document has ended."""
        while self._blocks:
            block = self._blocks.pop()
            step = step_at(block.place, f"the proof of {block.name}")
            self.leave_open(replace(step, reason="it has no `qed`"))

    def theorem(self) -> WholeTheorem:
        """Once the last `qed` is read."""
        steps = (
            *dict.fromkeys(self._applied),
            *(x for x in self.steps if x is not self._theorem.example),
        )
        facts = frozenset(fact for each in self._applied for fact in each.theorem.facts)
        return replace(self._theorem, facts=facts, steps=steps)


def _formula_of(step: Step) -> Formula:
    assert step.relation is not None
    premises = f.all_of(map(f.formula_of, step.premises))
    if f.is_random(premises):
        raise Unreadable("a random premise may hold at some outcomes only")
    return f.for_all(step.quantified, [premises], f.Holds(step.relation, step.text))


def _indices_in(scope: Scope) -> list[t.IndexVariable]:
    """Those with a range, each after any at which that ends."""
    meanings = [each.meaning for names in scope.names.values() for each in names]
    found = free_in(*(each for each in meanings if isinstance(each, t.Index)))
    return [each for each in found if isinstance(each, t.IndexVariable) and each.range]


def _drop_indices(scope: Scope, but: Collection[object] = ()) -> None:
    dropped = {t.Index(index) for index in _indices_in(scope) if index not in but}
    for base, names in scope.names.items():
        scope.names[base] = tuple(each for each in names if each.meaning not in dropped)


def _bind(scope: Scope, clause: list[Token], parser: Parser) -> tuple[t.Binder, ...]:
    """Declares the indices of a `for` clause in the scope."""
    binding = Binding(parser, structure(clause), hides=True)
    binders = binding.binders()
    for name, binder in zip(binding.names, binders, strict=True):
        hide(scope, Declaration(name, t.Index(binder.variable)))
    return binders


def _part(formula: Formula, number: int) -> Formula:
    """Counted from 1, within any quantifier. 0 is the whole."""
    if not number:
        return formula
    if isinstance(formula, f.Universal):
        return f.for_all(formula.variables, formula.premises, _part(formula.body, number))
    if number > len(parts := f.conjuncts(formula)):
        raise Unreadable(f"the conclusion has no part {number}")
    return parts[number - 1]


MOVES: dict[str, Callable[[ProofReader, Directive, list[Token]], None]] = {
    "case": ProofReader._case,
    "contradiction": ProofReader._contradiction,
    "induction": ProofReader._induction,
    "step": ProofReader._step,
    "obtain": ProofReader._obtain,
    "apply": ProofReader._apply,
    "example": ProofReader._example,
    "qed": ProofReader._qed,
}
