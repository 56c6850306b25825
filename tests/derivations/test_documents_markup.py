"""Markdown in its dialects, notebooks and reStructuredText."""

import json

import pytest

import verifiedml as vml
from verifiedml.derivations.reading import read, show
from verifiedml.errors import InvalidInput, TooLarge

DECLARATIONS = "<!-- vml: let a, b \\in \\mathbb{R} -->\n\n"
RST_DECLARATIONS = ".. vml: let a, b \\in \\mathbb{R}\n\n"


@pytest.fixture
def steps_of(tmp_path):
    def steps(text, suffix=".md"):
        path = tmp_path / f"notes{suffix}"
        declarations = RST_DECLARATIONS if suffix == ".rst" else DECLARATIONS
        path.write_text(declarations + text, encoding="utf-8")
        return read(path).steps

    return steps


def readings(steps):
    return [show(step.relation) if step.relation else None for step in steps]


@pytest.mark.parametrize(
    "text",
    [
        "$$ a = 1 $$",
        "In 95% of runs $$ a = 1 $$",
        "$$\na\n=\n1\n$$",
        "$$\n\n    a = 1\n\n$$",
        "Text\n$$\na = 1\n$$ {#eq-one}\nmore, and $$x$$ or $y$",
        "It costs $5, so:$$a = 1$$",
        "$a$$b$ and \\$\\$ and `$$` then\n\n$$ a = 1 $$",
        "$ \\begin{aligned} a &= 2 \\end{aligned} $ and $b =\n\\begin{cases}\\end{cases}$ $$a=1$$",
        "Expanding gives \\[ a = 1 \\] as in \\[3\\].",
        "- \\[ a = 1 \\]",
        "\\\\[ a = 1 \\\\]",
        "\\begin{aligned}\na &= 1\n\\end{aligned}",
        "\\begin{theorem}\nAt 5%, $$a = 1$$\n\\end{theorem}",
        "```math\na = 1\n```",
        "```{math}\n:label: one\n\na = 1\n```",
        "```{math} a = 1\n```",
        ":::{math}\na = 1\n:::",
        "````{prf:proof}\n```{math}\na = 1\n```\n````",
        "::: {.callout-note}\n::: {#thm-one}\n$$ a = 1 $$\n:::\n:::\n\n:::{code}\n$$ a = 2 $$\n:::",
        "```{theorem, name='One'}\n$$ a = 1 $$\n```\n```{r, echo=FALSE}\n'$$ a = 2 $$'\n```",
        "```{note}\n% $$ a = 2 $$\n```\n$$ a = 1 $$",
        "```{eval-rst}\n.. math:: a = 1\n```",
        "```{=latex}\n\\[ a = 1 \\]\n```",
        '!!! note "Title"\n\n    $$ a = 1 $$',
        "[^note]: Text\n\n    $$ a = 1 $$",
        "1. Item\n\n    $$ a = 1 $$\n\nCode:\n\n    $$ a = 2 $$",
        "<div>\n    $$ a = 1 $$\n</div>\n<pre>\n\n$$ a = 2 $$</pre>",
        "> ```\n> code\n\n$$ a = 1 $$",
        "- a ` b\n- $$ a = 1 $$ and `",
        "<!--\n\n$$ a = 2 $$\n\n-->\n$$ a = 1 $$",
        "$\\begin{align} a &= 1 \\end{align}$",
        '<script type="math/tex; mode=display">a = 1</script>',
        '=== "Tab"\n\n    $$ a = 1 $$',
        "(a) First\n\n    $$ a = 1 $$",
        "[//]: # ($$ a = 2 $$)\n\nSee \\[Fig. 2, p < 0.05\\] and <code>.\n\n$$ a = 1 $$ </code>",
        "Let $$x$$ be so.\n\n<p>$$ a = 1 $$ (by symmetry)</p>",
        "$\\def\\K{1}$ Type \\def\\K{2} to change it.\n\n$$ a = \\K $$",
        "{% comment %} $$ a = 2 $$ {% endcomment %} {% math %} a = 1 {% endmath %}",
        "$\\newcommand{\\K}{2}$\n\n$$ {\\newcommand{\\K}{1}} $$\n\n$$ a = \\K $$",
        "\\newcommand{\\K}{\n1}\n\n$$ a = \\K $$",
    ],
)
def test_exactly_the_displays_of_markdown_are_found(steps_of, text):
    assert readings(steps_of(text)) == ["a = 1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```python\nx = 1\n\n$$ a = 1 $$", "fence is never closed"),
        ("<!-- note\n\n$$ a = 1 $$", "comment is never closed"),
        ("$$ a = 1", "not closed"),
        ("\\[\na = 1", "not closed"),
        ("\\begin{align}\na &= 1", "not closed"),
        ("\\begin{unheard}\na = 1\n\\end{unheard}", "unheard is not read"),
        ("\\begin{array}{l}\na = 1\n\\end{array}", "array is not read"),
    ],
)
def test_what_may_hide_a_display_is_reported(steps_of, text, cause):
    (step,) = steps_of(text)
    assert (step.relation, cause in step.reason) == (None, True)


def test_lines_survive_quotations_and_nesting(steps_of):
    text = "> $$\n> a\n> > b\n> $$\n\n:::{note}\n```{math}\n:label: x\n\na\n= 1\n```\n:::"
    steps = steps_of(text.replace("\n", "\r\n"))
    assert [(step.line, show(step.relation)) for step in steps] == [(5, "a > b"), (13, "a = 1")]


@pytest.mark.parametrize(
    "text",
    [
        "$$ a = 1 $$ (eq:one)",
        "$$ a = 1 $$ {#eq:one}",
        "```{math}\n---\nlabel: eq:one\n---\na = 1\n```",
        "\\begin{equation} a = 1 (\\#eq:one) \\end{equation}",
    ],
)
def test_labels(steps_of, text):
    assert [step.label for step in steps_of(text)] == ["eq:one"]


def test_kramdown_has_inline_formulas_in_double_dollars(steps_of, tmp_path):
    text = "Let $$a$$ be such that $$a > 0$$. Then\n\n$$ a = 1 $$"
    assert readings(steps_of(text)) == ["a = 1"]
    assert "kramdown" in read(tmp_path / "notes.md").prose[0]
    assert readings(steps_of(text, ".qmd")) == ["a > 0", "a = 1"]
    assert readings(steps_of(f"With $a$ and $b$. {text}")) == ["a > 0", "a = 1"]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".md", "```{include} parts/one.md\n```"),
        (".qmd", "{{< include parts/one.md >}}"),
        (".Rmd", "```{r child = 'parts/one.md'}\n```"),
        (".md", '--8<-- "parts/one.md"'),
        (".qmd", "```{r}\n#| child: parts/one.md\n```"),
        (".rst", ".. include:: parts/one.md"),
    ],
)
def test_included_files(steps_of, tmp_path, suffix, text):
    with pytest.raises(InvalidInput, match=r"no file parts/one\.md"):
        steps_of(text, suffix)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/one.md").write_text("\n$$ a = 1 $$")
    (step,) = steps_of(text, suffix)
    assert (step.file, step.line) == (str(tmp_path / "parts/one.md"), 2)


def test_only_the_chosen_part_of_a_file_is_included(steps_of, tmp_path):
    (tmp_path / "one.md").write_text("$$ a = 2 $$\nSTART\n$$ a = 1 $$\nEND\n$$ a = 3 $$")
    for options in ":start-after: START\n:end-before: END", ":start-line: 1\n:end-line: 3":
        steps = steps_of(f"```{{include}} one.md\n{options}\n```")
        assert [(step.line, step.text) for step in steps] == [(3, "a = 1")]
    with pytest.raises(InvalidInput, match="lacks the text"):
        steps_of("```{include} one.md\n:start-after: LOST\n```")


def test_pandoc_obeys_latex_and_may_hide_a_block(steps_of):
    macros = "\\newcommand{\\eq}[1]{\\[#1\\]}\n\n\\eq{a = 1}\n\n```{java}\n$$ a = 2 $$\n```\n"
    hidden = "::: {.content-hidden}\n<!-- vml: assume b > 0 -->\n:::\n\n$$ b > 0 $$"
    assert readings(steps_of(macros + hidden, ".qmd")) == ["a = 1", None, None]


def test_markdown_past_its_limits_is_refused(steps_of):
    with pytest.raises(InvalidInput, match="cycle"):
        steps_of("{{< include notes.md >}}")
    with pytest.raises(TooLarge, match="nested"):
        steps_of(":::{note}\n" * 50)
    with pytest.raises(TooLarge, match="nested"):
        steps_of("> " * 200 + "$$ a = 1 $$")


@pytest.mark.parametrize(
    "text",
    [
        ".. math:: a = 1",
        ".. math::\n   :label: one\n\n   a\n   = 1\n\nText :math:`a = 2`",
        ".. math::\n\ta = 1",
        ".. math::\n   :nowrap:\n\n   \\begin{align}\n   a &=\n\n   1\n   \\end{align}",
        ".. prf:theorem:: One\n   :label: x\n\n   - .. math:: a = 1\n\n   Text",
        ".. list-table::\n\n   * - .. math::\n\n         a = 1\n     - b = 2",
        ".. note:: .. math:: a = 1\n\n.. note:: Title::\n\n   Text",
        "(ii) .. math::\n\n        a = 1",
        ".. [1] Note\n\n   .. math:: a = 1",
        "..\n   .. math:: a = 2\n\n.. old\n\n   .. math:: a = 2\n\n..\n\n   .. math:: a = 1",
        "Type::\n\n   .. math:: a = 2\n\n.. code-block:: rst\n\n   .. math:: a = 2\n.. math:: a=1",
        "- Type::\n\n    .. math:: a = 2\n\n  .. math:: a = 1",
        ":math:`\\newcommand{\\K}{1}`\n\n.. math:: a = \\K",
        ".. raw:: latex\n\n   \\[ a = 1 \\]",
    ],
)
def test_exactly_the_displays_of_restructured_text_are_found(steps_of, text):
    assert readings(steps_of(text, ".rst")) == ["a = 1"]


def test_a_blank_line_parts_equations_in_restructured_text(steps_of):
    text = "..\n   vml: assume b > 0\n\n.. math::\n   :label: x\n\n   a = 1\n\n   b = \\begin{x}\n"
    steps = steps_of(text + "\n| .. math:: a = 3 |\n", ".rst")
    assert [(step.line, step.text) for step in steps[:2]] == [(9, "a = 1"), (11, r"b = \begin{x}")]
    assert len(steps[0].assumptions) == 1
    assert "in a table" in steps[2].reason


def test_a_finding_in_a_notebook_names_its_cell(tmp_path):
    cells = [
        ("markdown", [DECLARATIONS, "$\\newcommand{\\K}{3}$"]),
        ("code", "print('$$ a = 2 $$')"),
        ("markdown", ["Text\n", "\n", "$$ a + a = \\K a $$"]),
        ("markdown", "$$ a"),
        ("code", "%%latex\n\\[ a = a \\]"),
    ]
    path = tmp_path / "notes.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": k, "source": s} for k, s in cells]}))
    assert [(result.id, result.verdict) for result in vml.check(path).results] == [
        (f"{path}:cell 3:3", "refuted"),
        (f"{path}:cell 4:1", "unsupported"),
        (f"{path}:cell 5:2", "proved"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.docx", "", r"a \.docx file is not read; give one of \.tex"),
        ("notes.txt", r"\[ 1 = 1 \]", r"a \.txt file is not read"),
        ("notes", "", "no suffix"),
        ("notes.ipynb", "{", "not a notebook"),
        ("notes.ipynb", '{"worksheets": []}', "format 4"),
        ("notes.ipynb", '{"cells": [{"cell_type": "markdown", "source": 1}]}', "format 4"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InvalidInput, match=message):
        read(tmp_path / name)
