"""Macros, scope, conditionals and files: what the page shows is what is read."""

import pytest

from verifiedml.derivations.reading import read, read_text, show
from verifiedml.errors import InvalidInput, TooLarge

DECLARATIONS = r"""% vml: size n
% vml: let a, b, c \in \mathbb{R}
% vml: let p_i \in \mathbb{R} for i = 1..n
"""


def steps_of(*lines):
    return read_text(DECLARATIONS + "\n".join(lines)).steps


def readings(steps):
    return [show(step.relation) if step.relation else None for step in steps]


def steps_of_project(folder, body, files, preamble=r"\documentclass{article}"):
    main = f"{preamble}\n\\begin{{document}}\n{DECLARATIONS}{body}\n\\end{{document}}"
    for name, text in {"main.tex": main, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return read(folder / "main.tex").steps


@pytest.mark.parametrize(
    ("preamble", "term", "expected"),
    [
        (r"\newcommand{\p}[2][2]{#2^{#1}}", r"\p{a} + \p[3]b", "((a ^ 2) + (b ^ 3))"),
        (r"\newcommand\s{a} \providecommand\s{b}", r"\s", "a"),
        (r"\def\s{a} \let\r\s \renewcommand{\s}{b}", r"\r - \s", "(a - b)"),
        (r"\def\s{a} \begin{proof}\def\s{b}\end{proof}", r"\s", "a"),
        (r"\let\old\log \def\log{2\old}", r"\log a", "(2 * log(a))"),
        (r"\def\q(#1,#2){\frac{#1}{#2}}", r"\q(a,b)", "(a / b)"),
        (r"\def\s{a+b}", r"2\s", "((2 * a) + b)"),
        (r"\DeclareMathOperator*{\m}{max}", r"\m_i p_i", "max(i = 1..n: p[i])"),
        (r"\DeclarePairedDelimiter\v{|}{|}", r"\v*{2\v[\big]{a} - 1}", "abs(((2 * abs(a)) - 1))"),
        (r"\newif\ifx \iffalse \def\s{a} \else \def\s{b} \fi", r"\s", "b"),
    ],
)
def test_macros(preamble, term, expected):
    assert readings(steps_of(preamble, rf"\[ {term} = 0 \]")) == [f"{expected} = 0"]


@pytest.mark.parametrize(
    "text",
    [
        r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be a = b \ee",
        r"\def\[#1\]{\begin{align}#1\end{align}} \[ a &= b \]",
        r"\newenvironment{eq}{\equation}{\endequation} \begin{eq} a = b \end{eq}",
        r"$a$$b$ and \$\$ and \verb|$$| then $$ a = b $$ % $$ a = c $$",
        r"\iffalse \[ a = c \] \fi \begin{comment} \[ a = c \] \end{comment} \[ a = b \]",
        r"\[ a = b \] \end{document} \[ a = c \]",
    ],
)
def test_exactly_the_typeset_displays_are_found(text):
    assert readings(steps_of(text)) == ["a = b"]


@pytest.mark.parametrize("macro", [r"\def\r{\r}", r"\def\r{a\r\r}", r"\def\w#1{#1#1}\def\r{\w\w}"])
def test_a_recursive_macro_spoils_only_its_step(macro):
    steps = steps_of(macro, r"\begin{align} a &= \r \\ b &= c \end{align}")
    assert readings(steps) == [None, "b = c"]
    assert "recursive" in steps[0].reason


@pytest.mark.parametrize(
    "text",
    [
        r"\def\K{1} \[ \def\K{2} \] \[ a = \K \]",
        r"\newcommand{\K}{1}\newcommand{\ignore}[1]{} \ignore{\renewcommand{\K}{2}} \[ a = \K \]",
        r"\begin{quote}\newcommand{\K}{2}\end{quote}\providecommand{\K}{1} \[ a = \K \]",
        r"\def\final{}\ifdefined\final \def\K{1} \else \def\K{2} \fi \[ a = \K \]",
        r"\newif\ifshort {\shorttrue} \ifshort\else \[ a = 1 \] \fi",
        r"\newif\ifshort \unless\ifshort \[ a = 1 \] \fi",
        r"\iffalse \ifpdf x \fi \ifunheard y \fi \[ a = 2 \] \fi \[ a = 1 \]",
        r"\iffalse $a \iff b$ \ifunheard{x}{y} \fi \[ a = 1 \]",
        r"\ifdefined\short\end{document}\fi \[ a = 1 \]",
        "\\ifdefined\\short\\endinput\\fi\n\\[ a = 1 \\]",
        "\\endinput \\[ a = 1 \\]\n\\[ a = 2 \\]",
        r"\newcommand{\blind}{1} \if1\blind \[ a = 1 \] \fi \if0\blind \[ a = 2 \] \fi",
        r"\ifpdf \def\other{2} \fi \def\K{1} \[ a = \K \]",
        r"\ifpdf \def\K{2} \fi \def\K{1} \[ a = \K \]",
        r"\newenvironment{hide}{\comment}{\endcomment}\begin{hide}{ \[ a = 2 \] \end{hide}$$a=1$$",
        r"\renewenvironment{comment}{}{} \begin{comment} \[ a = 1 \] \end{comment}",
        r"\NewDocumentEnvironment{hide}{+b}{}{} \begin{hide}\[ a = 2 \]\end{hide} \[ a = 1 \]",
        r"\lstnewenvironment{code}{}{} \begin{code} $$ a = 2 $$ \end{code} \[ a = 1 \]",
        r"\newcommandx{\K}[3][1={1}, 3=]{#1#2#3} \[ a = \K\relax \]",
        r"\def\K{\@ifstar{2}{1}} \[ a = \K \]",
        r"\def\K{\ifmmode 1\else 2\fi} \[ a = \K \]",
        r"\def\each#1{\ifx\each#1\else\@namedef{v#1}{#1}\expandafter\each\fi} \each a1\each"
        r"\[ \va = \csname v1\endcsname \]",
        r"\let\old\equation \let\endold\endequation \renewenvironment{equation}{\old}{\endold}"
        r"\begin{equation} a = 1 \end{equation}",
        r"\unheard{\[ a = 1 \]}",
        r"\apptocmd{\[}{}{}{} \[ \resizebox{1cm}{!}{$a = \uncover<2->{1}$} \pause \]",
        r"\newtheorem{comment}{Comment} \begin{comment} \[ a = 1 \] \end{comment}",
        r"\def\K{1} \includeversion{v} \begin{v} \def\K{2} \end{v} \[ a = \K \]",
        r"\ifx\my@flag\undefined \def\K{1} \fi \def\my@flag{} \[ a = \K \]",
        r"\def\K{1} \ifblank{ }{\[ a = \K \]}{} \ifdefempty\K{\[ a = 2 \]}{}",
        pytest.param(r"\def\A{\B} \def\B{" + "word " * 5_000 + r"\[ a = 1 \]} \A", id="long"),
        r"\phantom{\[ a = 2 \]} \begin{aligned} a &= 1 \end{aligned}",
        r"\newenvironment{framedbox}{\begin{lrbox}{\b}}{\end{lrbox}\fbox{\usebox{\b}}}"
        r"\begin{framedbox} \[ a = 1 \] \end{framedbox}",
    ],
)
def test_tex_is_followed(text):
    assert readings(steps_of(text)) == ["a = 1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\ifpdf \[ a = 1 \] \fi", r"\ifpdf at <text>:4"),
        (r"\ifpdf \def\K{1} \else \def\K{2} \fi \[ a = \K \]", r"\ifpdf"),
        (r"\[ a = 1 \ifpdf\else 0 \fi \]", r"\ifpdf"),
        (r"\newif\ifshort \ifpdf\shorttrue\fi \ifshort \[ a = 1 \] \fi", r"\ifpdf"),
        (r"\ifx\pdfoutput\undefined \[ a = 1 \] \fi", r"\ifx"),
        (r"\ifdefined\chapter \[ a = 1 \] \fi", r"\ifdefined"),
        (r"\ifunheard{\[ a = 1 \]}{}", r"\ifunheard"),
        (r"\ifunheard{x} \else \[ a = 1 \] \fi", r"\ifunheard"),
        (r"\ifpdf \def\note#1{#1} \else \def\note#1{} \fi \note{\[ a = 1 \]}", r"\ifpdf"),
        (r"\ifpdf \def\eq{\[ a = 1 \]} \else \def\eq{} \fi \eq", r"\ifpdf"),
        (r"\ifpdf \excludecomment{draft} \fi \begin{draft} \[ a = 1 \] \end{draft}", r"\ifpdf"),
        (r"\def\K{1} \unheard{\def\K{2}} \[ a = \K \]", r"\unheard"),
        (r"\def\K{1} \patchcmd{\K}{1}{2}{}{} \[ a = \K \]", r"\patchcmd"),
        (r"\def\K{1} \pgfmathsetmacro\K{2} \[ a = \K \]", r"\pgfmathsetmacro"),
        (r"\def\K{1} \ExplSyntaxOn \cs_set:Npn \K {2} \ExplSyntaxOff \[ a = \K \]", "Expl"),
        (r"\def\K{1} \AtBeginEnvironment{proof}{\def\K{2}} \[ a = \K \]", r"\AtBegin"),
        (r"\newcommand{\K}{1} \newcommand{\K}{2} \[ a = \K \]", "a second time"),
        (r"\NewDocumentCommand{\eq}{r()}{\[ a = 1 \]} \eq(x)", "type r"),
        (r"\setbox0\vbox\bgroup \[ a = 1 \] \egroup", r"\setbox"),
        (r"\begin{numcases}{|a| =} a & if $a \ge 0$ \end{numcases}", "numcases is not read"),
        (r"\begin{unheard} a + a = 3a \end{unheard}", "unheard is not read"),
        (r"\begin{restatable}{a}{b} \begin{unheard} a = 1 \end{unheard}", "unheard is not read"),
        (r"So \beq a^2 = 3a \eeq holds.", "no known display"),
        (r"\newtheorem{x}{X} \@ifundefined{x}{\[ a = 1 \]}{}", r"\@ifundefined"),
        (r"\def\K{1} \foreach \x/\K in {1/2} {\[ a = \K \]}", r"\foreach"),
        (r"\note{\[ a = 1 \]}", r"\note"),
        (r"\[ a = 1 \only<2>{+ 1} \]", r"\only"),
        (r"\ExplSyntaxOn \newcommand\eq[1]{\[#1\]} \ExplSyntaxOff \eq{a = 1}", "expl3"),
        (r"\def\eq#1\stop{\[ #1 \]} \eq a = 1", r"\stop is missing"),
        (r"\@namedef{proof\thesection}{\[ a = 1 \]}", "name that is not known"),
        (r"\let\mathcal\relax \usepackage{unheard} \[ \mathcal{a} = a \]", "not declared"),
        (r"\iffalse", r"no \fi"),
        (r"\begin{comment}", r"\end{comment} is missing"),
        (r"\begin{verbatim} \[ a = 1 \]", "never ends"),
    ],
)
def test_what_is_not_known_is_unsupported(text, cause):
    before, *steps = steps_of(r"\[ b = c \]" + text)
    assert readings([before]) == ["b = c"]
    assert steps
    assert all(step.relation is None and cause in step.reason for step in steps)


@pytest.mark.parametrize("ending", [r"\endinput", r"\end{document}"])
def test_all_is_in_doubt_after_what_may_be_the_end(ending):
    assert readings(steps_of(rf"\[ b = c \] \ifpdf{ending}\fi", r"\[ a = 1 \]")) == ["b = c", None]


def test_doubt_spoils_only_its_own_step():
    steps = steps_of(r"\ifpdf\def\K{1}\fi \begin{align} a &= \K \\ b &= c \end{align}")
    assert readings(steps) == [None, "b = c"]


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{tabular}{>{$}c<{$}} a^2 = \begin{cases} b \end{cases} \end{tabular}",
        r"\begin{theorem} Let n = 3. \end{theorem}",
        r"\begin{unheard} \parindent=0pt \includegraphics[width=1cm]{a} $a = b$ \end{unheard}",
        r"\begin{tikzpicture} \foreach \x in {1} \draw (\x^2, 0) let \p = (a); \end{tikzpicture}",
        r"\(a^2 = b\), \ensuremath{a^2 = b} and $\text{if $a^2 = b$} \le c$",
    ],
)
def test_prose_is_not_taken_for_a_display(text):
    assert steps_of(text) == ()


@pytest.mark.parametrize(
    ("opening", "closing", "assumed"),
    [
        (r"\if0", r"\fi", 0),
        (r"\newcommand{\ignore}[1]{}\ignore{", "}", 0),
        (r"\newcommand{\keep}[1]{#1}\keep{", "}", 1),
        (r"\newcommand{\setting}{", r"}\setting", 1),
        (r"\newcommand{\setting}{", "}", 0),
        (r"\ifpdf", r"\fi", None),
        (r"\unheard{", "}", None),
    ],
)
def test_a_directive_counts_where_the_page_shows_its_place(opening, closing, assumed):
    step = steps_of(opening, "% vml: assume a > 0", closing, r"\[ |a| = a \]")[-1]
    assert (len(step.assumptions) if step.relation else None) == assumed


TRUE, FALSE = r"\[ a = 1 \]", r"\[ a = 2 \]"


@pytest.mark.parametrize(
    ("body", "files"),
    [
        (r"\import{ch/}{one}", {"ch/one.tex": r"\input{b}", "ch/b.tex": TRUE, "b.tex": FALSE}),
        (r"\subimport{ch/}{one}", {"ch/one.tex": r"\subimport{s/}{b}", "ch/s/b.tex": TRUE}),
        (r"\input{ch/one}", {"ch/one.tex": r"\input{b}", "ch/b.tex": FALSE, "b.tex": TRUE}),
        (r"\newcommand{\dir}{ch} \input{\dir/one}", {"ch/one.tex": TRUE}),
        (r"\def\input@path{{x/}{ch/}} \input{one}", {"ch/one.tex": TRUE}),
        (r"\InputIfFileExists{one}{}{} \InputIfFileExists{lost}{}{}", {"one.tex": TRUE}),
        (r"\includeonly{b} \include{one} \include{b}", {"one.tex": FALSE, "b.tex": TRUE}),
        (rf"\input{{one}} {FALSE}", {"one.tex": rf"{TRUE} \end{{document}}"}),
        (r"\input{glyphtounicode} \input{my file}", {"my file.tex": TRUE}),
        (
            r"\input{one} \[ a = \K \]",
            {"one.tex": "\\ifdefined\\K\\endinput\\fi\n\\newcommand{\\K}{1} \\input{one}"},
        ),
        (
            r"\def\K{1} \input{one} \[ a = \K \]",
            {"one.tex": r"\documentclass{standalone}\def\K{2}\begin{document}\end{document}"},
        ),
    ],
)
def test_files_are_found_as_latex_finds_them(tmp_path, body, files):
    assert readings(steps_of_project(tmp_path, body, files)) == ["a = 1"]


def test_a_subfile_alone_has_the_main_files_preamble(tmp_path):
    part = rf"\documentclass[../main]{{subfiles}}\begin{{document}}{DECLARATIONS}\[a=\K\]"
    files = {"ch/one.tex": part, "macros.tex": r"\def\K{1}"}
    steps_of_project(tmp_path, FALSE, files, r"\documentclass{article}\input{macros}")
    assert readings(read(tmp_path / "ch/one.tex").steps) == ["a = 1"]


def test_a_class_gives_macros_and_switches_but_its_layout_is_passed_over(tmp_path):
    own = r"""\newif\if@final \DeclareOption{final}{\@finaltrue} \ProcessOptions
    \newcommand{\final}[1]{\if@final\@tempswatrue #1\fi} \def\K{1}
    \def\small{\@setfontsize\small} \def\spread#1{\@kern\spread}
    \def\equation{\@layout} \def\log{\mathop{\operator@font log}}"""
    body = r"\small\spread x \final{\begin{equation} \log a = \K \end{equation}}"
    for options, expected in ("final", ["log(a) = 1"]), ("", []):
        preamble = rf"\documentclass[{options}]{{own}}"
        assert readings(steps_of_project(tmp_path, body, {"own.cls": own}, preamble)) == expected


def test_included_files_are_relative_to_the_main_file(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "own.sty").write_text(r"\newcommand{\R}{\mathbb{R}} \endinput" + "\n\\def\\R{}")
    (tmp_path / "main.tex").write_text("\\usepackage{amsmath, own}\n\\include{parts/one}")
    (tmp_path / "parts/one.tex").write_text("% vml: let a \\in \\R\n\\input parts/two")
    (tmp_path / "parts/two.tex").write_text("\n\\[ a = 1 \\]")
    (step,) = read(tmp_path / "main.tex").steps
    assert (step.file, step.line) == (str(tmp_path / "parts/two.tex"), 2)
    assert show(step.relation) == "a = 1"


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (rb"\input{main}", InvalidInput, "main.tex → main.tex"),
        (rb"\input{lost}", InvalidInput, r"main.tex:1: \\input\{lost\}: there is no such file"),
        (b"a\0b\0", InvalidInput, "not text"),
        (b" " * 2_000_001, TooLarge, "2,000,000 characters"),
        (None, InvalidInput, "main.tex"),
    ],
    ids=["cycle", "missing input", "encoding", "size", "missing"],
)
def test_files_that_are_refused(tmp_path, content, error, message):
    if content is not None:
        (tmp_path / "main.tex").write_bytes(content)
    with pytest.raises(error, match=message):
        read(tmp_path / "main.tex")
