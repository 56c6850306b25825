"""Nothing in a display is dropped in silence.

Each relation sign of a generated display has a number of its own on its right, so the results show
what became of it.
"""

import re
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifiedml.derivations import checking, step_results
from verifiedml.derivations.documents.formats import scan_text
from verifiedml.derivations.documents.items import Display
from verifiedml.derivations.reading import cleaning, read_text
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.refuter import Evidence

DECLARATIONS = r"""% vml: let a, b \in \mathbb{R}
% vml: let p_i \in \mathbb{R} for i = 1..9
"""
# Each # becomes a number.
TERMS = [
    "#",
    "# + a",
    r"# \underbrace{a b}_{= #}",
    r"# (\overbrace{b}^{\text{if $a < #$}})",
    r"# \phantom{{} = #}",
    r"# \sum_{i=#}^{999} a",
    r"# \begin{cases} a & \text{if } a > # \\ b & \text{if $a \leq #$} \end{cases}",
]
RELATIONS = ["=", r"&\leq", r"\\ &=", r"\overset{a > #}{=}", r"\stackrel{(a)}{\geq}", r"\approx"]
WORDS = ["since", "by", "by Lemma", "if", "for", "for all", "so that", "where", "and", "or", "wenn"]
REMARKS = [
    "",
    r"\quad \text{(Jensen)}",
    r"\quad (a > #)",
    r"\quad \text{by } (3)",
    r"\quad \forall a \neq #",
    r"\quad \text{a > #}",
    r"\tag{$a = #$}",
    r"\label{a=b}",
    r"\intertext{Now $b > #$}",
    *(rf"\quad \text{{{words} }} a > #" for words in WORDS),
    *(rf"&& \text{{({words} $a > #, b = #$)}}" for words in WORDS),
    *(rf"\\ \text{{ {words} }}" for words in WORDS),
]
JOINTS = [",", r", \quad", r"\\", r"\implies", r"\iff", r"\\ \impliedby", r"\text{ and }", "&&"]

links = st.tuples(*map(st.sampled_from, (RELATIONS, TERMS, REMARKS))).map(" ".join)
chains = st.lists(links, min_size=1, max_size=3).map(lambda found: f"a {' '.join(found)}")
rests = st.lists(st.tuples(st.sampled_from(JOINTS), chains).map(" ".join), max_size=2)
displays = st.tuples(chains, rests.map(" ".join)).map(" ".join)
seeded = settings(max_examples=300, derandomize=True, database=None, deadline=None)


def numbered(rows):
    numbers = count(101)
    rows = re.sub("#", lambda _: str(next(numbers)), rows)
    return rf"{DECLARATIONS}\begin{{align}} {rows} \end{{align}}", range(101, next(numbers))


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    """Every step that is read counts as proved, since that is when a loss would be silent."""
    path = tmp_path_factory.mktemp("signs") / "a.tex"

    def run(text):
        path.write_text(text)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                step_results, "judge", lambda *given: replace(given[-1], verdict="proved")
            )
            patch.setattr(step_results.Refuter, "search", lambda *_: Evidence(None, 0, False))
            return checking.Checker().check_file(path).results

    return run


@seeded
@given(displays)
def test_every_sign_is_read_or_reported(results_of, rows):
    text, numbers = numbered(rows)
    results = results_of(text)
    shown = " ".join(f"{r.reading if r.ok else r.statement} {r.message}" for r in results)
    assert "INTERNAL" not in shown
    assert [number for number in numbers if str(number) not in shown] == []


@seeded
@given(displays, st.integers(1, 200))
def test_a_fault_spoils_a_step_wherever_it_stands(rows, place):
    *directives, display = scan_text(numbered(rows)[0], "a.tex", ".tex")
    assert isinstance(display, Display)
    tokens = list(display.tokens)
    place %= len(tokens)
    tokens.insert(place + 1, tokens[place].fault("planted"))
    steps = read_document([*directives, replace(display, tokens=tokens)]).steps
    assert any(step.reason for step in steps)


def test_a_sign_that_the_layout_loses_is_a_finding(monkeypatch):
    monkeypatch.setattr(cleaning._Cleaner, "_hide", lambda *_: None)
    steps = read_text(DECLARATIONS + r"\[ a = a \phantom{< b} \]").steps
    assert [step.reason.partition(";")[0] for step in steps] == ["", "the sign < stands in no step"]
