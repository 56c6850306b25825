"""What reading a document yields: steps, each with all that it may assume."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.derivations.terms import Binder, IndexVariable, Relation


def location(file: str, cell: int | None, line: int | None) -> str:
    """Such as `paper.tex:12` and `notes.ipynb:cell 3:2`."""
    return ":".join(str(part) for part in (file, cell and f"cell {cell}", line) if part)


@dataclass(frozen=True, eq=False)
class Assumption:
    """The relation is defined and holds, for every value of the binders. `text` is as written."""

    relation: Relation
    text: str
    binders: tuple[Binder, ...] = ()


@dataclass(frozen=True)
class Proviso:
    """What a step may be meant to assume, though its proof must do without it.

    `step` is the same step with that assumed, or None if `text` could not be read.
    """

    text: str
    step: Step | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """One relation of a display. It claims to be defined and true wherever its assumptions hold.

    That is for all sizes, all values of the symbols, and all values of the free index variables.

    Attributes:
        file, cell, line: where its relation symbol stands. Only a notebook has cells.
        label: the `\\label` or `\\tag` of its row, if any.
        text, latex: the step as written, and with its macros written out.
        relation: None if it was skipped or could not be read.
        reason: if there is one, why it gets no verdict. A step with no relation always has one.
        assumptions: those in force, then its `premises`, which come from its own display. Steps
            under the same assumptions hold the same `Assumption` objects.
        quantified: the indices that its own quantifier names.
        remarks: those beside it that are more than a name, as written.
        proviso: if there is one, a counterexample counts only if it meets that too.
        other_readings: the step with each later case taken first, if its cases may overlap.
        other_layouts: the step in each named layout of derivatives that fits it too.
        uses: the earlier steps that it may lean on.
        given: whether it was put in force, as a definition or an assumption. It is `skipped` too.
        display: the number of its display, from 1 through the document; 0 for a finding about a
            directive. `expect_refuted` is set on every step of a display that is so marked.
    """

    file: str
    cell: int | None = None
    line: int
    text: str
    label: str | None = None
    relation: Relation | None = None
    reason: str = ""
    assumptions: tuple[Assumption, ...] = ()
    premises: tuple[Assumption, ...] = ()
    quantified: tuple[IndexVariable, ...] = ()
    remarks: tuple[str, ...] = ()
    proviso: Proviso | None = None
    other_readings: tuple[Step, ...] = ()
    other_layouts: tuple[tuple[str, Step], ...] = ()
    uses: tuple[Step, ...] = ()
    expect_refuted: bool = False
    skipped: bool = False
    given: bool = False
    display: int = 0
    latex: str = ""


@dataclass(frozen=True)
class Document:
    """The steps in order, and the parts of the argument that the author marks as prose."""

    steps: tuple[Step, ...]
    prose: tuple[str, ...] = ()
