"""LaTeX as MathML, whole or not at all: a page must not show another formula than was checked.

Every tag and attribute is a constant of this module, and all else is escaped.
"""

import re
from collections.abc import Container, Sequence
from html import escape
from itertools import groupby
from typing import Literal, NamedTuple

from verifiedml.reporting.html import symbols as s

MAX_LENGTH = 5_000
MAX_NESTING = 40

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_THIN = '<mspace width=".17em"></mspace>'
_TIGHT = ' lspace="0" rspace="0"'
_UPRIGHT = ' mathvariant="normal"'
_SCRIPTS = ("_", "^", "'")
_CELL_ENDS = ("&", "\\\\")


def typeset(latex: str) -> tuple[str, ...]:
    """The sides of a formula, with the relations between them. Empty if any of it is unknown.

    Each is a run of <math> elements, since browsers break lines only between those.
    """
    if len(latex) > MAX_LENGTH:
        return ()
    try:
        boxes = _Parser(latex).sequence({""})
    except _Unknown:
        return ()
    runs = groupby(boxes, lambda box: box.role == "relation")
    return tuple("".join(map(_math, _terms(list(run)))) for _, run in runs)


class _Unknown(Exception):
    pass


class _Box(NamedTuple):
    xml: str
    role: Literal["", "relation", "sign", "operator", "function", "large", "brackets"] = ""
    tall: bool = False
    has_limits: bool = False


def _terms(boxes: Sequence[_Box]) -> list[list[_Box]]:
    terms: list[list[_Box]] = []
    for box in boxes:
        if box.role == "sign" or not terms:
            terms.append([])
        terms[-1].append(box)
    return terms


def _math(boxes: Sequence[_Box]) -> str:
    return f"<math>{_spaced(boxes)}</math>"


def _spaced(boxes: Sequence[_Box]) -> str:
    """A function's name stands apart from the factors beside it."""
    xml, previous = [], "operator"
    for box in boxes:
        before = box.role == "function" and previous in ("", "brackets")
        after = previous == "function" and box.role in ("", "function")
        xml.append(_THIN + box.xml if before or after else box.xml)
        previous = box.role
    return "".join(xml)


def _row(boxes: Sequence[_Box]) -> _Box:
    if len(boxes) == 1:
        return boxes[0]
    return _Box(f"<mrow>{_spaced(boxes)}</mrow>", tall=any(box.tall for box in boxes))


def _leaf(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(text, quote=False)}</{tag}>"


def _branch(tag: str, *children: _Box, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{''.join(child.xml for child in children)}</{tag}>"


def _bracketed(opening: str, inside: _Box, closing: str) -> _Box:
    """A dot is no bracket, as after \\left."""
    stretch = ' stretchy="true" symmetric="true"' if inside.tall else ' stretchy="false"'
    left, right = ("" if c == "." else _leaf("mo", c, stretch + _TIGHT) for c in (opening, closing))
    return _Box(f"<mrow>{left}{inside.xml}{right}</mrow>", "brackets", inside.tall)


class _Parser:
    def __init__(self, latex: str) -> None:
        self._waiting: list[str] = _TOKEN.findall(latex)[::-1]
        self._depth = 0
        self._font = ""
        self._in_script = False

    def _peek(self) -> str:
        while self._waiting and self._waiting[-1].isspace():
            self._waiting.pop()
        return self._waiting[-1] if self._waiting else ""

    def _take(self) -> str:
        if not self._peek():
            raise _Unknown
        return self._waiting.pop()

    def _accept(self, token: str) -> bool:
        return self._peek() == token and bool(self._take())

    def sequence(self, ends: Container[str]) -> list[_Box]:
        """Stops before the first of `ends`, where "" is the end of the formula."""
        boxes: list[_Box] = []
        while (token := self._peek()) not in ends:
            if token in s.INVISIBLE:
                self._take()
            elif token in s.SIZES:
                boxes += self._sized_bar()
            elif token in s.SIGNS or token in s.PRODUCTS:
                starts = not boxes or boxes[-1].role not in ("", "brackets")
                boxes.append(self._scripted(self._operator(self._take(), is_prefix=starts)))
            else:
                boxes.append(self._scripted(_row([]) if token in _SCRIPTS else self._word()))
        return boxes

    def _enclosed(self, ends: Container[str]) -> tuple[_Box, str]:
        """What stands before the first of `ends`, and which that is."""
        return _row(self.sequence(ends)), self._take()

    def _operator(self, token: str, *, is_prefix: bool) -> _Box:
        sign = s.SIGNS.get(token) or s.PRODUCTS[token]
        spacing = _TIGHT if is_prefix or self._in_script else ' form="infix"'
        is_sum = token in s.SIGNS and not is_prefix
        return _Box(_leaf("mo", sign, spacing), "sign" if is_sum else "operator")

    def _sized_bar(self) -> list[_Box]:
        """Other brackets take their size from what they enclose."""
        size = s.SIZES[self._take()]
        if self._peek() not in s.BARS:
            return []
        attributes = f' stretchy="true" symmetric="true" minsize="{size}em" maxsize="{size}em"'
        bar = _Box(_leaf("mo", s.BARS[self._take()], attributes + _TIGHT))
        # Chromium stretches no operator that is itself the base of a script.
        return [self._scripted(_row([bar, _Box("<mi></mi>")]))]

    def _scripted(self, base: _Box) -> _Box:
        below: list[_Box] = []
        above: list[_Box] = []
        outer, self._in_script = self._in_script, True
        seen = ""
        while (mark := self._peek()) in _SCRIPTS:
            if mark.replace("'", "^") in seen:
                raise _Unknown  # x^2^3 is not x²³
            seen += self._take()
            script = _Box(_leaf("mi", "′")) if mark == "'" else self._atom()
            (below if mark == "_" else above).append(script)
        self._in_script = outer
        if not (below or above):
            return base
        if set(seen) == {"'"}:  # the glyph is raised already
            return _row([base, *above])._replace(role=base.role)
        low, high = ("under", "over") if base.has_limits else ("sub", "sup")
        tag = f"m{low * bool(below)}{high * bool(above)}"
        scripts = (_row(script) for script in (below, above) if script)
        return _Box(_branch(tag, base, *scripts), base.role, base.tall)

    def _word(self) -> _Box:
        """As `_atom`, but a number or an upright name is taken whole."""
        is_name = self._font == "UPRIGHT" and self._peek()[:1].isalpha()
        if not (is_name or (self._peek().isdecimal() and not self._font)):
            return self._atom()
        word = self._take()
        while self._peek().isalpha() if is_name else self._peek().isdecimal():
            word += self._take()
        if is_name:
            return _Box(_leaf("mi", word, _UPRIGHT), "function" if word[1:] else "")
        return _Box(_leaf("mn", word))

    def _atom(self) -> _Box:
        """One character, group, or command with its arguments."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise _Unknown
        token = self._take()
        box = self._group(token) or self._command(token) or self._symbol(token)
        self._depth -= 1
        return box

    def _group(self, token: str) -> _Box | None:
        if token == "{":
            return self._enclosed({"}"})[0]
        if token in s.OPENING:
            inside, closing = self._enclosed(s.CLOSING.keys() - {"}"})
            return _bracketed(s.OPENING[token], inside, s.CLOSING[closing])
        if token == r"\left":
            opening, (inside, _) = self._delimiter(), self._enclosed({r"\right"})
            return _bracketed(opening, inside, self._delimiter())
        if token.startswith(r"\begin") and (name := token[7:-1]) in s.TABLES:
            sides = s.TABLES[name]
            if name == "array" and self._accept("{"):  # the alignment of its columns
                self._enclosed({"}"})
            return _bracketed(sides[0], self._table(rf"\end{{{name}}}", name), sides[1])
        if token == r"\substack" and self._accept("{"):
            return self._table("}", "stack")
        return None

    def _delimiter(self) -> str:
        token = self._take()
        sign = s.OPENING.get(token) or s.CLOSING.get(token) or s.BARS.get(token)
        if not sign and token != ".":
            raise _Unknown
        return sign or token

    def _table(self, end: str, style: str) -> _Box:
        xml, mark = "", ""
        while mark != end:
            cell, mark = self._enclosed({*_CELL_ENDS, end})
            xml += _branch("mtd", cell) + ("</mtr><mtr>" if mark == "\\\\" else "")
        return _Box(f'<mtable class="{style}"><mtr>{xml}</mtr></mtable>', tall=True)

    def _command(self, token: str) -> _Box | None:
        if token in (r"\frac", r"\tfrac", r"\dfrac"):
            return _Box(_branch("mfrac", self._atom(), self._atom()), tall=not self._in_script)
        if token == r"\binom":
            stack = _branch("mfrac", self._atom(), self._atom(), attributes=' linethickness="0"')
            return _bracketed("(", _Box(stack, tall=True), ")")
        if token == r"\sqrt":
            degree = [self._enclosed({"]"})[0]] if self._accept("[") else []
            body = self._atom()
            return _Box(_branch("mroot" if degree else "msqrt", body, *degree), tall=body.tall)
        if token in s.ACCENTS and token[0] == "\\":
            body, accent = self._atom(), _Box(_leaf("mo", s.ACCENTS[token]))
            return _Box(_branch("mover", body, accent, attributes=' accent="true"'), tall=body.tall)
        if token in s.FONTS:
            has_limits = token == r"\operatorname" and self._accept("*")
            outer, self._font = self._font, s.FONTS[token]
            box, self._font = self._atom(), outer
            return box._replace(has_limits=has_limits)
        if token in s.TEXTS and self._accept("{"):
            return self._text()
        return None

    def _text(self) -> _Box:
        words = ""
        while self._waiting and self._waiting[-1] not in ("{", "}"):
            words += self._waiting.pop()
        if not self._accept("}"):
            raise _Unknown
        return _Box(_leaf("mtext", words), "function")

    def _symbol(self, token: str) -> _Box:
        tight = _TIGHT if self._in_script else ""
        if token in s.RELATIONS:
            attributes = f' form="infix" stretchy="false"{tight}'
            return _Box(_leaf("mo", s.RELATIONS[token], attributes), "relation")
        if token in s.SIGNS or token in s.PRODUCTS:
            return self._operator(token, is_prefix=True)
        if token in (",", ";"):
            return _Box(_leaf("mo", token, tight), "operator")
        if token in s.BARS:
            return _Box(_leaf("mo", s.BARS[token], f' stretchy="false"{_TIGHT}'))
        if token in s.LARGE:
            sign = s.LARGE[token]
            return _Box(_leaf("mo", sign), "large", True, has_limits=sign not in "∫∬∮")
        if token in s.FUNCTIONS or token in s.WITH_LIMITS:
            return _Box(_leaf("mi", token[1:]), "function", has_limits=token in s.WITH_LIMITS)
        if token in s.SPACES:
            return _Box(f'<mspace width="{s.SPACES[token]}em"></mspace>', "operator")
        return self._letter(token)

    def _letter(self, token: str) -> _Box:
        letter = s.LETTERS.get(token) or s.UPRIGHT.get(token) or token
        if letter == token and not (token.isalnum() or token in s.LETTERS or token in s.UPRIGHT):
            raise _Unknown
        if self._font not in ("", "UPRIGHT"):
            styled = s.in_font(letter, self._font)
            if styled is None:
                raise _Unknown
            return _Box(_leaf("mi", styled))
        if letter.isdecimal():
            return _Box(_leaf("mn", letter))
        return _Box(_leaf("mi", letter, _UPRIGHT if self._font or token in s.UPRIGHT else ""))
