"""What each command means at one point of a document, and the groups that end its definitions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from verifiedml.derivations.documents import standard
from verifiedml.derivations.documents.macros import BUILT_IN, Doubtful, Macro, Meaning, either
from verifiedml.derivations.documents.tokens import Token

# TeX allows no more, so any beyond these were left open by branches that it does not read.
_MAX_GROUPS = 255


@dataclass
class Group:
    """`kind` is what opened it: a brace, a command, or the name of an environment.

    `has_cells` if each & and row break starts it anew. `stored` is the doubt about a box that
    the page need not show. `earlier` has the meanings to restore.
    """

    kind: str
    opener: Token
    is_math: bool
    has_cells: bool = False
    stored: str = ""
    earlier: dict[str, Meaning] = field(default_factory=dict)


class Meanings:
    """With `all_global`, as in MathJax, a definition outlives its group.

    `own_internals` are names with @ that are the document's, and so not LaTeX's.
    """

    def __init__(self, own_internals: set[str], *, all_global: bool) -> None:
        self.own_internals = own_internals
        self.all_global = all_global
        # The packages and the class whose files are not read, such as amsmath.sty.
        self.loaded: set[str] = set()
        self.may_load_more = False
        # What a command such as \newtheorem may have defined.
        self.declared: set[str] = set()
        self.groups: list[Group] = []
        self.assignments = 0
        self._table: dict[str, Meaning] = {r"\bgroup": "{", r"\egroup": "}", r"\repeat": r"\fi"}

    def __getitem__(self, name: str) -> Meaning:
        return self._table.get(name) or name.removeprefix(BUILT_IN)

    @property
    def in_math(self) -> bool:
        return bool(self.groups) and self.groups[-1].is_math

    @property
    def in_formula(self) -> bool:
        """Also in the text within one."""
        return any(group.is_math for group in self.groups)

    @property
    def stored(self) -> str:
        return self.groups[-1].stored if self.groups else ""

    def is_defined(self, name: str) -> bool | None:
        """None if it cannot be known."""
        meaning = self[name]
        if isinstance(meaning, Doubtful):
            return None
        if isinstance(meaning, Macro) or not meaning.startswith("\\"):
            return True
        if meaning in self.declared:
            return None
        if meaning in self.own_internals:
            return False
        return standard.is_defined(meaning.rstrip("*"), self.loaded, self.may_load_more)

    def assign(self, name: str, new: Meaning, doubt: str = "", *, is_global: bool = False) -> None:
        """With a `doubt`, TeX may not make the assignment, and the old meaning stays possible."""

        def replacing(old: Meaning) -> Meaning:
            return either(old, new, doubt) if doubt else new

        if is_global or self.all_global:
            for group in self.groups:
                if name in group.earlier:
                    group.earlier[name] = replacing(group.earlier[name])
        elif self.groups:
            self.groups[-1].earlier.setdefault(name, self[name])
        self._table[name] = replacing(self[name])
        self.assignments += 1

    def declare(self, name: str) -> None:
        """Notes that something which is not read may have defined it, if it had no meaning."""
        self.declared.add(name)
        if _is_cleared(self[name]):
            self.assign(name, name)

    def cleared(self) -> list[str]:
        """The commands whose meaning was taken away, as authors do before they get a new one."""
        return [n for n, meaning in self._table.items() if _is_cleared(meaning)]

    def open(
        self, kind: str, opener: Token, *, is_math: bool | None = None, has_cells: bool = False
    ) -> None:
        is_math = self.in_math if is_math is None else is_math
        self.groups.append(Group(kind, opener, is_math, has_cells, self.stored))
        del self.groups[:-_MAX_GROUPS]

    def close(self, kind: str, closer: Token) -> None:
        """Ends the innermost group of that kind, if any, and those inside it."""
        if any(group.kind == kind for group in reversed(self.groups)):
            while self._close_innermost(closer.doubt).kind != kind:
                pass

    def next_cell(self, separator: Token) -> None:
        if self.groups and self.groups[-1].has_cells:
            old = self._close_innermost(separator.doubt)
            self.open(old.kind, old.opener, is_math=old.is_math, has_cells=True)

    @contextmanager
    def apart(self, place: Token) -> Iterator[None]:
        """For mathematics that is no part of the page, and so can end none of its groups."""
        outer, self.groups = self.groups, []
        self.open("", place, is_math=True)
        try:
            yield
        finally:
            self.close("", place)
            self.groups = outer

    def _close_innermost(self, doubt: str) -> Group:
        group = self.groups.pop()
        doubt = doubt or group.opener.doubt
        for name, earlier in group.earlier.items():
            inner, self._table[name] = self[name], earlier
            if doubt:  # whether it was a group at all
                self.assign(name, inner, doubt)
        return group


def _is_cleared(meaning: Meaning) -> bool:
    return isinstance(meaning, str) and meaning in (r"\relax", r"\undefined", r"\@undefined")
