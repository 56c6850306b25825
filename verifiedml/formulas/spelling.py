"""The Python names of a document's symbols."""

import keyword
import re

from verifiedml.derivations.vocabulary import ACCENTS, FONTS, GREEK, UNICODE

_MARKS = {"*": "star", r"\star": "star", r"\ast": "star", "'": "prime", "+": "plus", "-": "minus"}
_ALSO_WRITTEN = {"lambda": "lam", "lamda": "lam", "lmbda": "lam", "lambd": "lam", "eps": "epsilon"}


def python_name(symbol: str) -> str:
    r"""Such as `lam` for \lambda, `w_star` for w^*, `y_hat` for \hat{y} and `x` for \mathbf{x}."""
    pieces = [p for p in re.findall(r"\\[A-Za-z]+|[A-Za-z0-9]+|[*'+-]", symbol) if p not in FONTS]
    while pieces[0] in ACCENTS:
        base = next(place for place, piece in enumerate(pieces) if piece not in ACCENTS)
        pieces.insert(0, pieces.pop(base))
    name = "_".join(map(_word, pieces))
    return f"{name}_" if keyword.iskeyword(name) else name


def is_spelling(parameter: str, symbol: str) -> bool:
    """Whether the parameter names the symbol. Underscores do not count, and λ may stand for lam."""
    words = (UNICODE.get(part, part) for part in re.findall(r"[A-Za-z]+|[^_]", parameter))
    return "".join(map(_word, words)) == python_name(symbol).replace("_", "")


def _word(piece: str) -> str:
    plain = piece.replace(r"\var", "\\") if piece in GREEK else piece
    word = _MARKS.get(plain, plain.removeprefix("\\"))
    return _ALSO_WRITTEN.get(word, word)
