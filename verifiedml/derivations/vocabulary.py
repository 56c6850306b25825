"""The commands and characters that the reader knows."""

import unicodedata

from verifiedml.derivations import operators

# The operators that are written before their argument, by their usual spelling.
FUNCTIONS = {
    operator.notation.command: (operator, operator.notation)
    for operator in operators.table().values()
    if operator.notation
}


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {other: usual for usual, others in table.items() for other in others.split()}


SYNONYMS = {
    other: usual for usual, (_, notation) in FUNCTIONS.items() for other in notation.synonyms
} | _spellings(
    {
        "=": r"\coloneqq \coloneq \eqqcolon \triangleq",
        "≠": r"\neq \ne",
        "<": r"\lt",
        ">": r"\gt",
        "≤": r"\leq \le \leqslant \leqq ⩽",
        "≥": r"\geq \ge \geqslant \geqq ⩾",
        "≻": r"\succ",
        "⪰": r"\succeq \succcurlyeq ≽",
        "≺": r"\prec",
        "⪯": r"\preceq \preccurlyeq ≼",
        r"\implies": r"\Rightarrow \Longrightarrow",
        r"\impliedby": r"\Leftarrow \Longleftarrow",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow",
        r"\to": r"\rightarrow \longrightarrow",
        r"\frac": r"\tfrac \dfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\tbinom \dbinom",
        r"\top": r"\intercal",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm",
        r"\quad": r"\qquad \hfill",
        r"\cdot": r"\cdotp",
        r"\mathbf": r"\boldsymbol \bm \pmb \mathbold \symbf \bold",
        r"\mathbb": r"\mathbbm \mathds \Bbb",
        r"\mathrm": r"\operatorname \operatornamewithlimits \mathup",
        r"\hat": r"\widehat",
        r"\tilde": r"\widetilde",
        r"\bar": r"\overline",
        r"\|": r"\Vert",
        "|": r"\arrowvert \vert",
        "*": r"\ast \*",
        r"\nabla": r"\triangledown \bigtriangledown",
        ":": r"\colon \vcentcolon",
        "/": r"\div",
        "[": r"\lbrack",
        "]": r"\rbrack",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "\\\\": r"\cr \newline",
    }
)

RELATIONS = frozenset("=≠<≤>≥≻⪰≺⪯")
# Stands for a relation under a mark that changes it, as d does for equality in distribution.
QUALIFIED = "%qualified"
# These still split a chain, so that the steps around them are read.
OTHER_RELATIONS = commands(
    "approx propto sim simeq cong equiv doteq asymp ll gg lesssim gtrsim in notin subset subseteq "
    "supset supseteq to mapsto leftarrow gets perp nleq ngeq nless ngtr"
) | {QUALIFIED}
ANY_RELATION = RELATIONS | OTHER_RELATIONS
ARROWS = commands("implies impliedby iff")
JOINERS = ANY_RELATION | ARROWS
SIGNS = frozenset("+-")
TIMES = commands("cdot times") | {"*"}
OPERATORS = SIGNS | TIMES | {"/", r"\odot", r"\oslash", r"\circ"}
GAPS = frozenset({"&", r"\quad"})
ROW_BREAK = "\\\\"
BRACKETS = {
    "(": ")",
    "[": "]",
    "{": "}",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lvert": r"\rvert",
    r"\lVert": r"\rVert",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
}
CLOSERS = frozenset(BRACKETS.values())
GROUPING = frozenset({"(", "[", r"\{"})
SCRIPTS = frozenset("^_'")
SIZES = commands("big Big bigg Bigg bigm Bigm biggm Biggm")
BARS = frozenset(size + bar for size in ["", *SIZES] for bar in ["|", r"\|"])
EVALUATED_AT = "|_"
# Holds the rows and columns of a matrix that is written out.
MATRIX = "%matrix"

FONTS = commands("mathbf mathbb mathrm mathcal mathscr mathfrak mathsf mathit mathtt")
ACCENTS = commands("hat tilde bar vec check breve dot ddot underline mathring")
# Each with the least number of its differentials.
INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
# What stands before the conditions of a density.
GIVEN_BARS = frozenset({r"\mid"}) | {size + "|" for size in ["", *SIZES]}
OPTIMISERS = commands("argmin argmax")
EXTREMES = commands("max min sup inf") | OPTIMISERS
REDUCTIONS = commands("sum prod") | EXTREMES
DIFFERENCES = frozenset({r"\Delta", r"\mathrm{d}"})
LAYOUTS = "numerator", "denominator", "mixed"
SOFTMAX = r"\mathrm{softmax}"
NAMED_OPERATORS = {
    word: usual for usual, (_, notation) in FUNCTIONS.items() for word in notation.words
} | {"Softmax": SOFTMAX, "arg": r"\arg", "arg min": r"\argmin", "arg max": r"\argmax"}
NAMED_OPERATORS |= {command[1:]: command for command in EXTREMES}

GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda "
    "mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta "
    "Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)

UNSUPPORTED = _spellings(
    {
        "an expectation, variance or probability is no value; use `% vml: random`": (
            r"\mathbb{E} \mathbb{P} \mathbb{V} \Pr \mathrm{Var} \mathrm{Cov} \mathrm{E} "
            r"\mathrm{var} \mathrm{cov} \mathrm{Pr} \mathrm{Prob}"
        ),
        "contour integrals are not read": r"\oint",
        "limits are not read": r"\lim \limsup \liminf \infty",
        r"write it with \sin and \cos": r"\cot \sec \csc",
        r"write it with \arctan": r"\arcsin \arccos",
        "put the array in brackets if it is a matrix": r"\begin{array}",
        r"write it with \sum or \prod": r"\dots ..",
        r"write an outer product as x y^\top; other tensor products are not read": r"\otimes",
        "write one step for each sign": r"\pm \mp",
    }
)

RESERVED = (
    ANY_RELATION
    | {r"\begin{array}"}
    | ARROWS
    | OPERATORS
    | CLOSERS
    | BARS
    | REDUCTIONS
    | set(BRACKETS)
    | set(INTEGRALS)
    | {command for command in FUNCTIONS if "{" not in command}  # a word such as tr may be declared
    | commands("frac binom sqrt nabla partial top forall infty dots cases")
)


def _greek_characters() -> dict[str, str]:
    letters = {}
    for code in [*range(0x391, 0x3AA), *range(0x3B1, 0x3CA)]:
        name = unicodedata.name(chr(code), "?").split()[-1].replace("LAMDA", "LAMBDA")
        command = "\\" + (name.lower() if chr(code).islower() else name.title())
        if command in GREEK:
            letters[chr(code)] = command
    return letters


# Each character stands for the tokens listed.
UNICODE = _greek_characters() | _spellings(
    {
        "-": "− –",
        "=": "≔ ≜",
        r"\equiv": "≡",
        "*": "∗",
        "'": "′ ’",
        "' '": "″",
        "|": "∣",
        r"\|": "‖ ∥",
        r"\cdot": "· ⋅ ∙",
        r"\times": "×",
        r"\div": "÷",
        r"\odot": "⊙",
        r"\langle": "⟨ 〈",
        r"\rangle": "⟩ 〉",
        r"\lfloor": "⌊",
        r"\rfloor": "⌋",
        r"\lceil": "⌈",
        r"\rceil": "⌉",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\nabla": "∇",
        r"\partial": "∂",
        r"\infty": "∞",
        r"\in": "∈",
        r"\forall": "∀",
        r"\top": "⊤",
        r"^ \top": "ᵀ",
        r"\to": "→",
        r"\implies": "⇒ ⟹",
        r"\impliedby": "⇐ ⟸",
        r"\iff": "⇔ ⟺",
        r"\approx": "≈",
        r"\propto": "∝",
        r"\pm": "±",
        r"\dots": "… ⋯",
        r"\ell": "ℓ",
        r"\mu": "µ",
        r"\epsilon": "ϵ",
        r"\phi": "ϕ",
        r"\mathbb { R }": "ℝ",
        r"\frac 1 2": "½",
        r"\surd": "√",
        r"\mathbb { E }": "𝔼",
        r"\mathbb { P }": "ℙ",
    }
)
