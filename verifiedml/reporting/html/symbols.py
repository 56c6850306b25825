"""The LaTeX commands that are typeset, and the characters that they stand for."""

import unicodedata
from contextlib import suppress
from functools import cache


def _table(pairs: str) -> dict[str, str]:
    """From words such as `leq:≤`. A character also stands for itself."""
    named = {f"\\{name}": sign for name, _, sign in (pair.partition(":") for pair in pairs.split())}
    return named | {sign: sign for sign in named.values()}


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


LETTERS = _table(
    "alpha:α beta:β gamma:γ delta:δ epsilon:ϵ varepsilon:ε zeta:ζ eta:η theta:θ vartheta:ϑ iota:ι "
    "kappa:κ varkappa:ϰ lambda:λ mu:μ nu:ν xi:ξ pi:π varpi:ϖ rho:ρ varrho:ϱ sigma:σ varsigma:ς "
    "tau:τ upsilon:υ phi:ϕ varphi:φ chi:χ psi:ψ omega:ω ell:ℓ partial:∂"
)
UPRIGHT = _table(
    "Gamma:Γ Delta:Δ Theta:Θ Lambda:Λ Xi:Ξ Pi:Π Sigma:Σ Upsilon:Υ Phi:Φ Psi:Ψ Omega:Ω nabla:∇ "
    "varnothing:∅ complement:∁ "
    "infty:∞ top:⊤ intercal:⊤ prime:′ dagger:† forall:∀ exists:∃ emptyset:∅ dots:… ldots:… "
    "cdots:⋯ %:%"
) | {"/": "/", ".": ".", "!": "!"}
RELATIONS = _table(
    "leq:≤ le:≤ geq:≥ ge:≥ neq:≠ ne:≠ lt:< gt:> succ:≻ succeq:⪰ prec:≺ preceq:⪯ approx:≈ propto:∝ "
    "sim:∼ simeq:≃ cong:≅ equiv:≡ ll:≪ gg:≫ lesssim:≲ gtrsim:≳ in:∈ notin:∉ subset:⊂ subseteq:⊆ "
    "supset:⊃ supseteq:⊇ to:→ rightarrow:→ leftarrow:← gets:← mapsto:↦ perp:⊥ mid:∣ implies:⟹ "
    "parallel:∥ "
    "impliedby:⟸ iff:⟺ Rightarrow:⇒ Leftrightarrow:⇔ colon::"
) | {"=": "="}
SIGNS = _table("pm:± mp:∓") | {"+": "+", "-": "−"}
PRODUCTS = _table(
    "cdot:⋅ times:× div:÷ odot:⊙ otimes:⊗ oplus:⊕ circ:∘ ast:∗ star:⋆ cup:∪ cap:∩ setminus:∖ "
    "sqcup:⊔ uplus:⊎ land:∧ wedge:∧ lor:∨ vee:∨ neg:¬ lnot:¬"
) | {"*": "∗"}
LARGE = _table("sum:∑ prod:∏ bigcup:⋃ bigcap:⋂ int:∫ iint:∬ iiint:∭ oint:∮")
OPENING = _table("{:{ langle:⟨ lfloor:⌊ lceil:⌈") | {"(": "(", "[": "["}
CLOSING = _table("}:} rangle:⟩ rfloor:⌋ rceil:⌉") | {")": ")", "]": "]"}
OPENING |= {r"\lvert": "|", r"\lVert": "‖"}
CLOSING |= {r"\rvert": "|", r"\rVert": "‖"}
BARS = _table("vert:| |:‖ Vert:‖")
ACCENTS = _table(
    "hat:^ widehat:^ tilde:~ widetilde:~ bar:¯ overline:¯ vec:→ check:ˇ breve:˘ dot:˙ ddot:¨ "
    "mathring:˚"
)
FUNCTIONS = _commands(
    "exp log ln sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh det dim ker arg Pr"
)
WITH_LIMITS = _commands("max min argmax argmin sup inf lim limsup liminf")
TEXTS = _commands("text textrm textit textbf mbox")
INVISIBLE = _commands("\\ ! displaystyle textstyle limits nolimits") | {"&"}
SPACES = {r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, r"\ ": 0.33, "~": 0.33, r"\quad": 1, r"\qquad": 2}
SIZES = {
    f"\\{name}{side}": size
    for name, size in {"big": 1.2, "Big": 1.8, "bigg": 2.4, "Bigg": 3}.items()
    for side in ("", "l", "r")
}
# What stands to the left and the right of each environment.
TABLES = {"cases": "{.", "matrix": "..", "pmatrix": "()", "bmatrix": "[]", "vmatrix": "||"}
TABLES |= {"array": "..", "smallmatrix": ".."}
# As Unicode names them.
FONTS = {
    **dict.fromkeys(_commands("mathbf boldsymbol bm"), "BOLD"),
    **dict.fromkeys(_commands("mathcal mathscr"), "SCRIPT"),
    **dict.fromkeys(_commands("mathrm operatorname"), "UPRIGHT"),
    r"\mathbb": "DOUBLE-STRUCK",
    r"\mathfrak": "FRAKTUR",
    r"\mathsf": "SANS-SERIF",
    r"\mathtt": "MONOSPACE",
    r"\mathit": "",
}


@cache
def in_font(character: str, font: str) -> str | None:
    """Browsers have no fonts for MathML's variants, so each is a character of its own."""
    words = unicodedata.name(character, "").split()
    name = " ".join(word for word in words if word not in ("LATIN", "GREEK", "LETTER", "LUNATE"))
    # A few, such as ℝ, came to Unicode before the rest.
    for prefix in (f"MATHEMATICAL {font}", font.replace("FRAKTUR", "BLACK-LETTER")):
        with suppress(KeyError):
            return unicodedata.lookup(f"{prefix} {name}")
    return None
