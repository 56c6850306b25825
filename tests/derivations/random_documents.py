"""Random LaTeX projects, and what a real LaTeX run shows of them.

Each display is `NUMBER = \\MACRO !`, and the page has no other text. So the page tells which
displays are typeset, and what each macro means there.
"""

import random
import re
import subprocess

PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath,comment,environ,etoolbox,ifpdf,ifthen,import,subfiles}
\pagestyle{empty}\showoutput
\def\A{1}\newcommand{\B}{2}\newcommand*{\C}{3}
\newif\ifone \newif\iftwo \newtoggle{t}\newboolean{b}\newsavebox{\store}
\newcommand{\ignore}[1]{}\newcommand{\keep}[1]{#1}\newcommand{\twice}[1]{#1#1}
\newcommand{\second}[2][]{#2}\long\def\upto#1\done{}
\NewDocumentCommand{\starred}{s+m}{\IfBooleanT{#1}{#2}}
\def\be{\begin{equation*}}\def\ee{\end{equation*}}
\newenvironment{own}{\def\B{8}}{\gdef\C{9}}\newenvironment{formula}{\[}{\]}
\NewEnviron{dropped}{}\NewEnviron{kept}{\BODY}\excludecomment{draft}
\let\copied\dropped \let\endcopied\enddropped
\newenvironment{wrapped}{\csname align*\endcsname}{\endalign}
\usepackage[OPTION]{local}
\begin{document}
"""
LOCAL_PACKAGE = r"""\DeclareOption{x}{\onetrue}\DeclareOption{y}{\def\A{7}}\ProcessOptions\relax
\AtBeginDocument{\ifone\def\C{6}\fi}
"""
DISPLAYS = [
    r"\[ FORMULA \]",
    r"$$ FORMULA $$",
    r"\begin{wrapped} FORMULA \end{wrapped}",
    r"\be FORMULA \ee",
    r"\begin{formula} FORMULA \end{formula}",
    r"\[ \def\MACRO{DIGIT} FORMULA \]",
    r"\[ {\def\MACRO{DIGIT}} FORMULA \]",
    r"\begin{align*} \def\MACRO{DIGIT} & FORMULA \end{align*}",
    r"\begin{gather*} \def\MACRO{DIGIT} \\ FORMULA \end{gather*}",
    r"\[ FORMULA \gdef\MACRO{DIGIT} \]",
]
ASSIGNMENTS = [
    *(rf"{definer}\MACRO{{DIGIT}}" for definer in (r"\def", r"\gdef", r"\global\long\def")),
    *(rf"{definer}\MACRO{{\OTHER}}" for definer in (r"\edef", r"\xdef")),
    r"\renewcommand{\MACRO}{DIGIT}",
    r"\renewcommand*\MACRO{DIGIT}",
    r"\providecommand{\MACRO}{DIGIT}",
    r"\let\MACRO\OTHER",
    r"\global\let\MACRO= \OTHER",
    r"\expandafter\def\csname MACRO\endcsname{DIGIT}",
    r"\expandafter\let\csname MACRO\expandafter\endcsname\csname OTHER\endcsname",
    r"\csgdef{MACRO}{DIGIT}",
    r"$\def\MACRO{DIGIT}$",
    r"\mbox{\def\MACRO{DIGIT}}",
    r"\providecommand{\maybe}{DIGIT}",
    r"\ifdefined\maybe\let\MACRO\maybe\fi",
    r"\let\maybe\undefined",
    *(
        rf"{scope}\{switch}{value}"
        for scope in ("", r"\global")
        for switch in ("one", "two")
        for value in ("true", "false")
    ),
    r"\toggletrue{t}",
    r"\global\togglefalse{t}",
    r"\setboolean{b}{true}",
    r"\boolfalse{b}",
]
TESTS = [
    *(r"\iftrue", r"\iffalse", r"\ifone", r"\iftwo", r"\unless\ifone", r"\ifmmode", r"\if0 "),
    *(r"\ifdefined\maybe", r"\ifx\maybe\undefined", r"\ifcsname maybe\endcsname"),
    *(r"\ifdefined\section", r"\ifdefined\chapter", r"\ifx\frac\undefined", r"\ifx\MACRO\empty"),
    *(r"\ifx\MACRO\OTHER", r"\if\MACRO\OTHER", r"\if DIGIT\MACRO", r"\ifodd\MACRO\relax"),
    *(r"\ifnum\MACRO>DIGIT ", r"\ifnum\MACRO = \OTHER\relax", r"\if\relax\detokenize{}\relax"),
]
BLOCKS = [
    r"TEST BODY \fi",
    r"TEST BODY \else BODY \fi",
    r"TEST BODY \else BODY \fi",
    r"\ifcase\MACRO\relax BODY \or BODY \or BODY \else BODY \fi",
    r"TEST \expandafter\keep\else\expandafter\ignore\fi{BODY}",
    r"\iftoggle{t}{BODY}{BODY}",
    r"\ifthenelse{\boolean{b}}{BODY}{BODY}",
    r"\ifthenelse{\NOT\equal{\MACRO}{DIGIT}}{BODY}{BODY}",
    r"\ifthenelse{\MACRO<DIGIT}{BODY}{BODY}",
    r"\ifthenelse{\boolean{b}\OR\boolean{one}\AND\NOT\boolean{two}}{BODY}{BODY}",
    r"\ifdefstring{\MACRO}{DIGIT}{BODY}{BODY}",
    r"\ifundef{\maybe}{BODY}{BODY}",
    r"\IfFileExists{part}{BODY}{BODY}",
    *(r"{BODY}", r"\begingroup BODY \endgroup", r"\bgroup BODY \egroup", r"\noindent{BODY}"),
    r"\begin{own} BODY \end{own}",
    # Without the braces, the package environ fails on an \end inside a conditional.
    *(rf"\begin{{{name}}} {{BODY}} \end{{{name}}}" for name in ("dropped", "copied", "kept")),
    *(rf"\{name}{{BODY}}" for name in ("ignore", "keep", "twice", "starred", "starred*")),
    r"\second[{BODY}]{BODY}",
    r"\upto{BODY}\done",
]
# Their outcome cannot be known without running TeX.
UNKNOWN_TESTS = [r"\ifpdf", r"\ifdim\textwidth>1pt ", r"\ifnum\value{page}>5 ", r"\ifhmode"]
UNKNOWN_BLOCKS = [
    r"\ifnumless{\MACRO}{DIGIT}{BODY}{BODY}",
    r"\setbox\store\vbox{BODY}",
    r"\ifpdf\begingroup\fi BODY \ifpdf\endgroup\fi",
    r"\ifvmode\begingroup\ifpdf\let\keep\ignore\fi\keep{BODY}\endgroup\fi",
]
FILES = ["part", "one/part", "one/two/part", "one/only"]


class Project:
    def __init__(self, seed, *, knowable):
        self.random = random.Random(seed)
        self.tests = TESTS if knowable else TESTS + 2 * UNKNOWN_TESTS
        self.blocks = BLOCKS if knowable else BLOCKS + UNKNOWN_BLOCKS
        self.numbers = iter(range(1000, 10_000))

    def write(self, folder):
        files = {f"{name}.tex": self.lines(4, r"\endinput") for name in FILES}
        files["one/nested.tex"] = self.lines(
            4, r"\input{part}", r"\input{only}", r"\subimport{two/}{part}", r"\import{./}{part}"
        )
        files["one/sub.tex"] = (
            "\\documentclass[../main]{subfiles}\\def\\A{5}\n\\begin{document}\n"
            + self.lines(3, r"\input{part}")
            + f"\\end{{document}}\n{self.statement(0)}"
        )
        inclusions = [r"\input{part}", r"\input one/only ", r"\inputfrom{one/}{nested}"]
        inclusions += [r"\subfile{one/sub}", r"\InputIfFileExists{lost}{}{\input{one/part.tex}}"]
        files["local.sty"] = LOCAL_PACKAGE
        files["main.tex"] = (
            PREAMBLE.replace("OPTION", self.random.choice(["", "x", "y", "y,x"]))
            + self.lines(30, *inclusions)
            + self.lines(3, r"\end{document}")
            + f"\\end{{document}}\n{self.statement(0)}"
        )
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def lines(self, count, *commands):
        """What must not stand in an argument comes only here."""
        forms = ["BODY"] * 4 + [r"TEST COMMAND \fi", r"TEST\else COMMAND\fi BODY", "COMMAND"]
        forms += [f"\\begin{{{name}}}\nBODY\n\\end{{{name}}}" for name in ("comment", "draft")]
        lines = (self.random.choice(forms) for _ in range(count))
        chosen = (line.replace("COMMAND", self.random.choice(commands)) for line in lines)
        return "".join(self.filled(line, 3) + "\n" for line in chosen)

    def statement(self, depth):
        kind = self.random.choice([DISPLAYS, ASSIGNMENTS, *[self.blocks] * bool(depth)])
        return self.filled(self.random.choice(kind), depth - 1) + " "

    def filled(self, form, depth):
        makers = {
            "BODY": lambda: "".join(
                self.statement(depth) for _ in range(self.random.randint(1, 3))
            ),
            "TEST": lambda: self.filled(self.random.choice(self.tests), 0) + " ",
            "FORMULA": lambda: rf"{next(self.numbers)} = \{self.random.choice('ABC')} !",
            "MACRO": lambda: self.random.choice("ABC"),
            "OTHER": lambda: self.random.choice("ABC"),
            "DIGIT": lambda: self.random.choice("01234"),
        }
        return re.sub("|".join(makers), lambda slot: makers[slot[0]](), form)


def typeset(folder, name="main"):
    """The displays on the page, each as the characters that it shows."""
    command = ["pdflatex", "-draftmode", "-interaction=batchmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    log = (folder / f"{name}.log").read_text("latin-1")
    assert done.returncode == 0, log[-2000:]
    characters = "".join(re.findall(r"^\.+\\O[TM]\w/\S+ (.)$", log, re.MULTILINE))
    return re.findall(r"[^!]*!", characters)
