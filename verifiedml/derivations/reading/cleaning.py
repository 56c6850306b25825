"""Removing what only changes the look of a formula, and giving each symbol one spelling."""

import re

from verifiedml.derivations.documents.items import DISPLAYS
from verifiedml.derivations.documents.tokens import FAULT, Stream, Token, spelled
from verifiedml.derivations.refusals import Unreadable, raised_evaluation
from verifiedml.derivations.vocabulary import (
    ANY_RELATION,
    ARROWS,
    BRACKETS,
    CLOSERS,
    EVALUATED_AT,
    OPERATORS,
    ROW_BREAK,
    SCRIPTS,
    SIZES,
    SYNONYMS,
    commands,
)

TEXT = r"\text{"
LABELS = (r"\label{", r"\tag{")

_INVISIBLE = commands(
    ", ; : ! > / thinspace medspace thickspace enspace enskip negthinspace negmedspace nonumber "
    "notag displaystyle textstyle scriptstyle limits nolimits allowbreak nobreak qedhere qed "
    "relax protect xspace mathstrut strut small footnotesize scriptsize normalsize large "
    "IEEEnonumber IEEEyesnumber delimsize"
) | {"~", r"\ "}
_INVISIBLE_WITH_ARGUMENT = commands("color phantom hphantom vphantom vspace noalign")
_WRAPPERS = commands(
    "boxed ensuremath smash mathop mathrel mathbin mathord mathopen mathclose mathinner mathclap "
    "mathllap mathrlap lefteqn shoveleft shoveright underbrace overbrace textcolor Aboxed"
)
_TEXTS = commands("text textrm textnormal textup textit textsf texttt textsc emph mbox hbox")
_CONTAINERS = DISPLAYS | {"split", "aligned", "alignedat", "gathered", "multlined"}
_WITH_COLUMNS = {"alignat", "xalignat", "alignedat", "IEEEeqnarray", "empheq", "array"}
_OPENING_SIZES = commands("left mleft bigl Bigl biggl Biggl")
_CLOSING_SIZES = commands("right mright bigr Bigr biggr Biggr")
_OPENING = {"|": r"\lvert", r"\|": r"\lVert", "<": r"\langle"}
_CLOSING = {"|": r"\rvert", r"\|": r"\rVert", ">": r"\rangle"}
_PAIRS = {":=": "=", "=:": "=", "<=": "≤", ">=": "≥", r"\not=": "≠"}
_PAIR_STARTS = frozenset(":=<>") | {r"\not"}
_JOINERS = ANY_RELATION | ARROWS
# Over an equals sign, these make it another relation.
_QUALIFIERS = re.compile(r"(\\[a-z]+\{)?(d|D|p|P|!|\+|c|\.|\\cdot|a\.s\.?|set|law)\}?")


def clean(tokens: list[Token]) -> list[Token]:
    """A remark, label or tag becomes one token. What cannot be read becomes a fault."""
    return _Cleaner(tokens).run()


def has_relation(tokens: list[Token]) -> bool:
    depth = 0
    for token in tokens:
        text = SYNONYMS.get(token.text, token.text)
        depth += (text in BRACKETS) - (text in CLOSERS)
        if depth == 0 and text in _JOINERS:
            return True
    return False


class _Cleaner:
    def __init__(self, tokens: list[Token]) -> None:
        self.stream = Stream(tokens)
        self.result: list[Token] = []
        # For each open \left, where it stands if it is the invisible `\left.`.
        self.lefts: list[tuple[int, Token] | None] = []
        self.in_layout_array = False

    def run(self) -> list[Token]:
        while self.stream:
            token = self.stream.take()
            text = SYNONYMS.get(token.text, token.text)
            try:
                self._token(token if text == token.text else token.reading(text))
            except Unreadable as error:
                self.result.append(token.fault(error))
        return self.result

    def _token(self, token: Token) -> None:
        text, stream = token.text, self.stream
        if text in _PAIR_STARTS and text + stream.peek() in _PAIRS:
            self._emit(token, _PAIRS[text + stream.take().text])
        elif text == "|" and self._evaluation_follows():
            self._emit(token, EVALUATED_AT)
        elif text == "}" and self._braces_hold_one_operator():
            self.result[-2:] = self.result[-1:]
        elif text in _INVISIBLE:
            if stream:
                stream.put_back([stream.take()._replace(spaced=True)])
        elif text[0] == "\\":
            self._command(token)
        else:
            self.result.append(token)

    def _emit(self, token: Token, text: str) -> None:
        """Adds one token that spans all from `token` to the last one taken."""
        last = self.stream.last or token
        self.result.append(token._replace(text=text, end=max(token.end, last.end)))

    def _command(self, token: Token) -> None:
        text, stream = token.text, self.stream
        if text in _OPENING_SIZES or text in _CLOSING_SIZES or text in SIZES:
            self._delimiter(token)
        elif text in _INVISIBLE_WITH_ARGUMENT:
            stream.optional_argument()
            stream.argument()
        elif text in _WRAPPERS:
            self._unwrap(token)
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            self._annotated(token)
        elif text in _TEXTS or text == r"\textbf":
            self._text(token)
        elif text in (r"\eqref", r"\ref", r"\cref"):
            self._emit(token, f"{TEXT}({stream.word()})}}")
        elif text in (r"\label", r"\tag"):
            stream.accept("*")
            self._emit(token, f"{text}{{{stream.word()}}}")
        elif text == r"\hspace":
            stream.accept("*")
            if not stream.word().startswith("-"):
                self._emit(token, r"\quad")
        elif text in (r"\intertext", r"\shortintertext"):
            stream.argument()
            self._emit(token, ROW_BREAK)
        elif text in (ROW_BREAK, r"\displaybreak", r"\MoveEqLeft"):
            self._row_break(token)
        elif text.startswith((r"\begin{", r"\end{")):
            self._environment(token)
        else:
            if text == r"\mathrm":
                stream.accept("*")
            self.result.append(token)

    def _row_break(self, token: Token) -> None:
        stream = self.stream
        if stream.peek() == "*" and not stream.waiting[-1].spaced:
            stream.take()
        ahead = "".join(stream.peek(count) for count in range(16))
        length = r"\[-?[\d.]*(pt|em|ex|mm|cm|in|\\jot|\\[a-z]+skip[a-z]*)\]"
        if re.match(length if token.text == ROW_BREAK else r"\[[\d.]+\]", ahead):
            stream.optional_argument()
        if token.text == ROW_BREAK:
            self.result.append(token)

    def _environment(self, token: Token) -> None:
        command, _, name = token.text[:-1].partition("{")
        name, opens = name.rstrip("*"), command == r"\begin"
        # An array that is the whole display only lays it out.
        is_layout = name == "array" and (
            all(t.text.startswith(LABELS) for t in self.result) if opens else self.in_layout_array
        )
        if name == "array":
            self.in_layout_array = is_layout and opens
        if name not in _CONTAINERS and not is_layout:
            self.result.append(token.reading(f"{command}{{{name.replace('dcases', 'cases')}}}"))
        elif opens:
            if self.stream.peek(1) in ("t", "b", "c") and self.stream.peek(2) == "]":
                self.stream.optional_argument()
            if name in _WITH_COLUMNS:
                self.stream.optional_argument()
                self.stream.argument()

    def _delimiter(self, size: Token) -> None:
        written = self.stream.take().text
        text = SYNONYMS.get(written, written)
        left = self.lefts.pop() if size.text.endswith("right") and self.lefts else None
        if size.text.endswith("left"):
            self.lefts.append((len(self.result), size) if text == "." else None)
        if text in ("|", r"\rvert") and self._evaluation_follows():
            if left:
                self._enclose_evaluation(*left, size)
            else:
                self._emit(size, EVALUATED_AT)
        elif text == ".":
            return
        elif size.text in SIZES:
            self._emit(size, size.text + text if text in ("|", r"\|") else text)
        else:
            self._emit(
                size, (_OPENING if size.text in _OPENING_SIZES else _CLOSING).get(text, text)
            )

    def _enclose_evaluation(self, start: int, left: Token, right: Token) -> None:
        """Writes ((body)|_{point}), so that the bar reaches nothing outside its group."""
        stream = self.stream
        self.result[start:start] = [left.reading("(")] * 2
        self._emit(right, ")")
        self._emit(right, EVALUATED_AT)
        mark, opening = stream.take(), stream.take()
        point = stream.until("}")
        closing = stream.last or opening
        ahead = 0
        while stream.peek(ahead) in _INVISIBLE:
            ahead += 1
        # It may be the upper end of a difference, as in F|_{t=0}^1.
        is_raised = stream.peek(ahead) in SCRIPTS
        stream.put_back([mark, opening, *point, closing, closing.reading(")")])
        if is_raised:
            raise raised_evaluation()

    def _evaluation_follows(self) -> bool:
        if self.stream.peek() != "_" or self.stream.peek(1) != "{":
            return False
        depth = 0
        for ahead in range(1, 100):
            text = self.stream.peek(ahead)
            depth += (text == "{") - (text == "}")
            if depth == 0 or (depth == 1 and text == "="):
                return depth == 1
        return False

    def _braces_hold_one_operator(self) -> bool:
        texts = ["", "", "", *(token.text for token in self.result[-3:])]
        is_operator = texts[-1] in _JOINERS or texts[-1] in OPERATORS
        return is_operator and texts[-2] == "{" and texts[-3] not in ("^", "_")

    def _unwrap(self, wrapper: Token) -> None:
        stream = self.stream
        if wrapper.text in (r"\textcolor", r"\smash"):
            stream.optional_argument()
        if wrapper.text == r"\textcolor":
            stream.argument()
        content = stream.argument()
        if wrapper.text.endswith("brace") and stream.accept(
            "_" if "under" in wrapper.text else "^"
        ):
            note = stream.argument()
            if len(note) == 1 and stream.peek() == "{" and note[0].text[0] == "\\":
                stream.argument()
        if has_relation(content) or wrapper.text in (r"\mathopen", r"\mathclose"):
            stream.put_back(content)
        else:
            stream.put_back([wrapper.reading("{"), *content, (stream.last or wrapper).reading("}")])

    def _annotated(self, command: Token) -> None:
        note, base = self.stream.argument(), self.stream.argument()
        if command.text == r"\underset" and spelled(base) in (r"\max", r"\min", r"\sum"):
            opening = [command.reading(text) for text in (base[0].text, "_", "{")]
            self.stream.put_back([*opening, *note, command.reading("}")])
        elif not has_relation(base):
            raise Unreadable(f"{command.text} is read only on a relation")
        elif _QUALIFIERS.fullmatch(spelled(note)):
            self._emit(command, r"\overset")
        else:
            self.stream.put_back(base)

    def _text(self, command: Token) -> None:
        content = self.stream.argument()
        self.result += [token for token in content if token.text.startswith(FAULT)][:1]
        words = spelled([t.reading(" ") if t.text in _INVISIBLE else t for t in content])
        if command.text == r"\textbf" and len(words) == 1:
            self._emit(command, rf"\mathbf{{{words}}}")
        elif words:
            self._emit(command, f"{TEXT}{words}}}")
