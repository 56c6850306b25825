"""Displays, macros, files and directives."""

import pytest

from verifiedml.derivations.reading import read_text, show

DECLARATIONS = r"""% vml: size n
% vml: let a, b, c \in \mathbb{R}
% vml: let p_i \in \mathbb{R} for i = 1..n
"""


def steps_of(*lines):
    return read_text(DECLARATIONS + "\n".join(lines)).steps


def readings(steps):
    return [show(step.relation) if step.relation else None for step in steps]


def assumed(step):
    return [show(assumption.relation) for assumption in step.assumptions]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("$$", "$$"),
        (r"\[", r"\]"),
        (r"\begin{equation*}\begin{split}", r"\end{split}\end{equation*}"),
        (r"\begin{alignat}{2}", r"\end{alignat}"),
        (r"\[\begin{array}{rl}", r"\end{array}\]"),
        *(
            (rf"\begin{{{name}}}", rf"\end{{{name}}}")
            for name in ["align", "flalign*", "gather", "multline", "eqnarray"]
        ),
    ],
)
def test_containers(opening, closing):
    steps = steps_of(opening, r"a &:= b \nonumber \\[2pt]", r"&\le c.", closing)
    assert readings(steps) == ["a = b", "b ≤ c"]
    assert [(step.line, step.text) for step in steps] == [(5, "a := b"), (6, r"b \le c")]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (r"a &= b \\ &\quad - c \\ &= 1", ["a = (b - c)", "(b - c) = 1"]),
        (r"a &= b \\ -a &= c", ["a = b", "(-a) = c"]),
        (r"a &= b \\ & -a = c", [None, None]),
        (r"a &= b \\ & c", [None]),
        (r"a &= b - \\ & - c", [None]),
        (r"a &= 2 \left( b \right. \\ & \left. + c \right)", ["a = (2 * (b + c))"]),
        (r"a &= (b \\ &= c \\ &= 1", [None, None, "c = 1"]),
        (r"a &= b & c &= 1 \\ &= 2", ["a = b", "c = 1", None]),
        (r"a &= b & c &= 1 \\ b &= 2 & &= 3", ["a = b", "c = 1", "b = 2", None]),
        (
            r"a = b, \quad b = c \qquad c = 1 \text{ and } a = 2",
            ["a = b", "b = c", "c = 1", "a = 2"],
        ),
        (r"a = 1, 2", [None, None]),
        (r"a = b \quad (2)", [None]),
        (r"a \overset{(i)}{=} b \approx c \stackrel{d}{=} 1 = 1", ["a = b", None, None, "1 = 1"]),
        (r"\boxed{a = b}", ["a = b"]),
        (
            r"a &= b && \text{(tangent at one)} \\ &= c \quad \text{since } b > 0",
            ["a = b", "b = c"],
        ),
        (r"a = b \quad (\text{by } \eqref{x})", ["a = b"]),
        (r"a = b \text{ by (3)} \le c", ["a = b", "b ≤ c"]),
        (r"a = b \quad \text{(for $a > 0$)}", ["a = b"]),
        (r"a = b \quad \text{if } a > 0", ["a = b"]),
        (r"a = b \quad \text{for } n > 1", ["a = b"]),
        (r"a = b \\ \text{when } a > 0", [None]),
        (r"a = b \tag{if $a > 0$}", ["a = b"]),
        (r"a = b + \text{const}", [None]),
        (r"a = b \text{ or } a = c", [None]),
        (r"p_i > 0 \quad \forall i", ["p[i] > 0"]),
        (r"p_i > 0, \quad i = 1, \dots, n.", ["p[i] > 0"]),
        (r"a + b", [None]),
        ("", [None]),
    ],
)
def test_rows(rows, expected):
    steps = steps_of(rf"\begin{{align}} {rows} \end{{align}}")
    assert readings(steps) == expected
    assert all(step.reason for step in steps if not step.relation)


def test_a_display_may_continue_the_one_before():
    assert readings(steps_of(r"\[ a = b \] so \[ = c \]")) == ["a = b", "b = c"]


def test_an_unclosed_display_does_not_swallow_the_next():
    assert readings(steps_of(r"\[ a = b", "", r"\[ a = c \]")) == [None, "a = c"]


def test_implications():
    steps = steps_of(r"\[ a > 0, b > 0 \implies c > 0 \]", r"\[ a = 1 \iff b = 1 \]")
    assert readings(steps) == ["c > 0", "b = 1", "a = 1"]
    assert [assumed(step) for step in steps] == [["a > 0", "b > 0"], ["a = 1"], ["b = 1"]]


def test_a_quantifier_on_one_side_of_an_equivalence_stays_there():
    forward, backward = steps_of(r"\[ \sum_i p_i^2 = 0 \iff p_i = 0 \quad \forall i \]")
    assert not forward.assumptions[0].binders
    assert len(backward.assumptions[0].binders) == 1


def test_definitions_cannot_blow_up():
    doubling = [f"% vml: define d_{{{k + 1}}} = d_{{{k}}} d_{{{k}}}" for k in range(40)]
    steps = steps_of("% vml: define d_0 = a", *doubling, r"\[ d_{40} = 1 \]", r"\[ b = c \]")
    assert "smaller steps" in steps[0].reason
    assert readings(steps[-2:]) == [None, "b = c"]


@pytest.mark.parametrize(
    ("directive", "expected"),
    [
        (r"let s \in (0, 1]", ["s > 0", "s ≤ 1"]),
        (r"let s \in [a, \infty)", ["s ≥ a"]),
        (r"let s \in \mathbb{R}_+^n", ["s ≥ filled(0, n, 1)"]),
        (r"let s \in \{-1, 1\}", ["((s - (-1)) * (s - 1)) = 0"]),
        (r"assume 0 \leq a < 1", ["0 ≤ a", "a < 1"]),
        (r"assume a, b > 0", ["a > 0", "b > 0"]),
        (r"assume n \geq 2 and a invertible", None),
        (r"assume a invertible", ["a invertible"]),
        (r"assume p_i \neq p_j for i = 1..n, j = 1..n, j \neq i", ["p[i] ≠ p[j]"]),
        (r"assume 0 < a, b < 1", None),
    ],
)
def test_assumptions(directive, expected):
    steps = steps_of(f"% vml: {directive}", r"\[ a = b \]")
    if expected is None:
        assert readings(steps) == [None, None]
    else:
        assert [assumed(step) for step in steps] == [expected]


def test_declaring_again_drops_what_was_said_of_the_old_name():
    first, second, stale = steps_of(
        "% vml: assume a > 0",
        "% vml: assume b > 0",
        "% vml: define D = a + 1",
        r"\[ a = b \]",
        r"% vml: let a \in \mathbb{R}",
        r"\[ a = b \] \[ D = b \]",
    )
    assert first.relation.left.symbol is not second.relation.left.symbol
    assert second.assumptions == first.assumptions[1:]
    assert "repeat its definition" in stale.reason


def test_forget_keeps_memberships_and_reset_keeps_nothing():
    lines = [
        r"% vml: let s \in (0, \infty)",
        "% vml: assume a > 0",
        "% vml: forget",
        r"\[ s = a \]",
    ]
    kept, lost = steps_of(*lines, "% vml: reset", r"\[ s = a \]")
    assert assumed(kept) == ["s > 0"]
    assert "s is not declared" in lost.reason


@pytest.mark.parametrize(
    ("directive", "term"),
    [(r"let r_i \in \mathbb{R}", r"\sum_{i=1}^n r_i"), ("define F(a) = D", "F(b)")],
)
def test_a_name_is_never_captured_or_missed_in_silence(directive, term):
    steps = steps_of("% vml: define D = 2a", f"% vml: {directive}", rf"\[ {term} = 0 \]")
    assert steps[-1].relation is None


def test_an_unread_assumption_spoils_the_steps_that_it_could_bear_on():
    steps = steps_of(
        "% vml: assume b > a",
        r"% vml: assume \cot a > 0",
        r"\[ a > 0 \] \[ b > 0 \] \[ c > 0 \]",
        "% vml: forget",
        r"\[ a > 0 \]",
    )
    assert readings(steps) == [None, None, None, "c > 0", "a > 0"]
    assert "<text>:5" in steps[2].reason


@pytest.mark.parametrize(
    ("directive", "term"),
    [(r"let a \in \mathbb{C}", "a"), (r"let e \in \mathbb{C}", "e"), ("asume a > 0", "a")],
)
def test_an_unread_declaration_leaves_no_older_meaning(directive, term):
    assert readings(steps_of(f"% vml: {directive}", rf"\[ {term} > 0 \]")) == [None, None]


def test_marks_apply_to_the_next_display():
    steps = steps_of(
        r"\begin{align} a &= b \label{one} \\ &= c \tag{2} \end{align}",
        "% vml: use one",
        "% vml: expect refuted",
        r"\[ a = b = c \]",
        "% vml: use previous, 2",
        r"\[ a = c \]",
        "% vml: skip an integral",
        r"\[ \int a = b \]",
    )
    assert [step.label for step in steps[:3]] == ["one", "2", None]
    assert [step.display for step in steps] == [1, 1, 2, 2, 3, 4]
    assert [step.expect_refuted for step in steps] == [False, False, True, True, False, False]
    assert steps[2].uses == (steps[0],)
    assert steps[4].uses == (steps[2], steps[3], steps[1])
    assert (steps[5].skipped, steps[5].reason) == (True, "an integral")


@pytest.mark.parametrize("directive", ["expect refuted", "skip why", "use previous", "use missing"])
def test_a_dangling_mark_is_a_finding(directive):
    _, finding = steps_of(r"\[ a = b \]", f"% vml: {directive}")
    assert (finding.relation, finding.line, finding.skipped) == (None, 5, False)


def test_prose():
    assert read_text("% vml: prose The limit exists.").prose == ("The limit exists.",)
