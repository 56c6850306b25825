"""Removing what only changes the look of a formula, and giving each symbol one spelling."""

import re
from typing import Literal, NamedTuple, TypeAlias

from verifiedml.derivations.documents.items import DISPLAYS, INNER_DISPLAYS
from verifiedml.derivations.documents.tokens import FAULT, Stream, Token, spelled
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.signs import is_number, signs_in
from verifiedml.derivations.refusals import Unreadable, raised_evaluation
from verifiedml.derivations.vocabulary import (
    EVALUATED_AT,
    GAPS,
    JOINERS,
    OPERATORS,
    QUALIFIED,
    RELATIONS,
    ROW_BREAK,
    SCRIPTS,
    SIZES,
    SYNONYMS,
    commands,
)

TEXT = r"\text{"
# These enclose a \text that holds formulas.
MIXED_TEXT = (r"\begin{%text}", r"\end{%text}")
# With its number, this marks where a note belongs.
NOTE = "%note "
LABELS = (r"\label{", r"\tag{")

_INVISIBLE = commands(
    ", ; : ! > / thinspace medspace thickspace enspace enskip negthinspace negmedspace nonumber "
    "notag displaystyle textstyle scriptstyle limits nolimits allowbreak nobreak qedhere qed "
    "relax protect xspace mathstrut strut small footnotesize scriptsize normalsize large "
    "IEEEnonumber IEEEyesnumber delimsize"
) | {"~", r"\ "}
# Three of these in a row are as wide as \quad, and part a formula as it does.
_WIDE_SPACES = commands("; thickspace enspace") | {"~", r"\ "}
_INVISIBLE_WITH_ARGUMENT = commands("color phantom hphantom vphantom vspace")
_WRAPPERS = commands(
    "boxed ensuremath smash mathop mathrel mathbin mathord mathopen mathclose mathinner mathclap "
    "mathllap mathrlap lefteqn shoveleft shoveright underbrace overbrace textcolor Aboxed"
)
_TEXTS = commands("text textrm textnormal textup textit textsf texttt textsc emph mbox hbox")
_CONTAINERS = DISPLAYS | INNER_DISPLAYS
_WITH_COLUMNS = {"alignat", "xalignat", "alignedat", "IEEEeqnarray", "empheq", "array"}
_OPENING_SIZES = commands("left mleft bigl Bigl biggl Biggl")
_CLOSING_SIZES = commands("right mright bigr Bigr biggr Biggr")
_OPENING = {"|": r"\lvert", r"\|": r"\lVert", "<": r"\langle"}
_CLOSING = {"|": r"\rvert", r"\|": r"\rVert", ">": r"\rangle"}
_PAIRS = {":=": "=", "=:": "=", "<=": "≤", ">=": "≥", r"\not=": "≠"}
_PAIRS |= {".*": r"\odot", "./": r"\oslash"}
_PAIR_STARTS = frozenset(":=<>.") | {r"\not"}
_SIGNS_FOR_WORDS = {r"\because": "because", r"\therefore": "therefore"}
_INLINE = {"$": "$", r"\(": r"\)"}
_BOLD_LETTER = re.compile(r"\\(bf|textbf) ?\{?(\w)\}?")
_STATEMENTS = (RELATIONS - {"="}) | commands("min max inf sup arg argmin argmax")
# Over an equals sign, these make it another relation.
_QUALIFIERS = re.compile(r"(\\[a-z]+\{)?(d|D|p|P|!|\+|c|\.|\\cdot|a\.s\.?|set|law)\}?")
_TAKES_LIMITS = re.compile(r"\\sum|(.*arg)?[\\a-z{}*,;! ]*(max|min|sup|inf)[\\,; }]*")


Place: TypeAlias = Literal["tag", "relation", "brace", "between", "hidden"]


class Note(NamedTuple):
    """What is written off the line of the formula, and the same once it is cleaned."""

    place: Place
    written: list[Token]
    tokens: list[Token]


def clean(tokens: list[Token]) -> tuple[list[Token], list[Note]]:
    """Words, a label and the mark of a note each become one token. What is not read is a fault."""
    notes: list[Note] = []
    cleaned = _Cleaner(tokens, notes).run()
    # Between inequalities or optimization problems, ≡ says that they are equivalent.
    written = {token.text for token in cleaned}
    if r"\equiv" in written and written.isdisjoint(_STATEMENTS):
        cleaned = [token.reading("=") if token.text == r"\equiv" else token for token in cleaned]
    # With nothing to close it, as in p(x \lvert z), it stands before a condition.
    if r"\lvert" in written and written.isdisjoint({r"\rvert", "|"}):
        cleaned = [
            token.reading(r"\mid") if token.text == r"\lvert" else token for token in cleaned
        ]
    return cleaned, notes


def clean_directive(tokens: list[Token]) -> list[Token]:
    """A directive has no step to report a note with, so one that holds a relation is a fault."""
    cleaned, notes = clean(tokens)
    claims = [token for note in notes for token in note.tokens if token.text in JOINERS]
    faults = [token.fault("a note in a directive holds a relation") for token in claims[:1]]
    return _without_marks(cleaned) + faults


def words_of(token: Token) -> str | None:
    return token.text[len(TEXT) : -1] if token.text.startswith(TEXT) else None


def _without_marks(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if not token.text.startswith(NOTE)]


class _Cleaner:
    def __init__(self, tokens: list[Token], notes: list[Note]) -> None:
        self.stream = Stream(tokens)
        self.notes = notes
        # For the mark of each note such as `= 0`, where the term that it is about starts.
        self.subjects: dict[str, int] = {}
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
                self._emit(token, token.fault(error).text)
        return self.result

    def _token(self, token: Token) -> None:
        text, stream = token.text, self.stream
        if text in _PAIR_STARTS and text + stream.peek() in _PAIRS:
            self._emit(token, _PAIRS[text + stream.take().text])
        elif text + stream.peek() == "!=" and token.spaced and not stream.waiting[-1].spaced:
            raise Unreadable(r"!= may be \neq or follow a factorial; write \neq, or n! = ...")
        elif text == "|" and self._evaluation_follows():
            self._emit(token, EVALUATED_AT)
        elif text == "}" and self._braces_only_space():
            self.result.pop()
        elif text == "}" and self._braces_hold_one_operator():
            self.result[-2:] = self.result[-1:]
        elif _WIDE_SPACES.issuperset([text, self.stream.peek(0), self.stream.peek(1)]):
            while self.stream.peek(0) in _WIDE_SPACES:
                self.stream.take()
            self._token(token.reading(r"\quad"))
        elif text in _INVISIBLE:
            if stream:
                stream.put_back([stream.take()._replace(spaced=True)])
        elif (
            text == r"\rm"
            and self.result
            and self.result[-1].text == "{"
            and self._is_connective(0)
        ):
            stream.put_back([self.result.pop()])
            self._text(token)
        elif text.isalpha() and self.result and self.result[-1].text in GAPS:
            self._letter_after_gap(token)
        elif text[0] == "\\":
            self._command(token)
        elif text in self.subjects:
            subject = _without_marks(self.result[self.subjects.pop(text) :])
            self.notes[int(text.removeprefix(NOTE))].tokens[:0] = subject
            self.result.append(token)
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
            self._hide(token, stream.argument())
        elif text in _WRAPPERS:
            self._unwrap(token)
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            self._annotated(token)
        elif text in _TEXTS or text == r"\textbf":
            self._text(token)
        elif text in _SIGNS_FOR_WORDS:
            self._emit(token, f"{TEXT}{_SIGNS_FOR_WORDS[text]}}}")
        elif text in (r"\eqref", r"\ref", r"\cref"):
            stream.argument()
            self._emit(token, f"{TEXT}(1)}}")
        elif text in (r"\label", r"\tag"):
            stream.accept("*")
            content = stream.argument()
            self._emit(token, f"{text}{{{spelled(content)}}}")
            if text == r"\tag":
                self.result.append(self._note(token, "tag", content, self._in_text_mode(content)))
        elif text == r"\hspace":
            stream.accept("*")
            if not stream.word().startswith("-"):
                self._emit(token, r"\quad")
        elif text in (r"\intertext", r"\shortintertext", r"\noalign"):
            content = stream.argument()
            mark = self._note(token, "between", content, self._in_text_mode(content))
            self.result += [mark] if text == r"\noalign" else [token.reading(ROW_BREAK), mark]
        elif text in (ROW_BREAK, r"\displaybreak", r"\MoveEqLeft"):
            self._row_break(token)
        elif text.startswith((r"\begin{", r"\end{")):
            self._environment(token)
        elif text == r"\mathrm":
            stream.accept("*")
            if stream.peek() == "{" and self._is_connective(1):
                self._text(token)
            else:
                self.result.append(token)
        else:
            self.result.append(token)

    def _is_connective(self, start: int) -> bool:
        """Whether the braces ahead hold such a word as `if`, and not a name."""
        ahead = "".join(self.stream.peek(count) for count in range(start, 16)).partition("}")[0]
        return bool(wording.IS_CONNECTIVE.match(re.sub(r"\\[ ,;:]|~", " ", ahead)))

    def _letter_after_gap(self, letter: Token) -> None:
        """A condition is sometimes typed with no \\text, as in `\\quad if \\; a > 0`."""
        ahead = spelled([letter, *self.stream.waiting[:-7:-1]])
        if word := re.match(r"(if|for|when|where|since)\b", ahead):
            for _ in word[0][1:]:
                self.stream.take()
            self._emit(letter, f"{TEXT}{word[0]}}}")
        else:
            self.result.append(letter)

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
            all(t.text.startswith((*LABELS, NOTE)) for t in self.result)
            if opens
            else self.in_layout_array
        )
        if name == "array":
            self.in_layout_array = is_layout and opens
        if name not in _CONTAINERS and not is_layout:
            self.result.append(token.reading(f"{command}{{{name.replace('dcases', 'cases')}}}"))
        elif opens:
            if self.stream.peek(1) in ("t", "b", "c") and self.stream.peek(2) == "]":
                self.stream.optional_argument()
            if name in _WITH_COLUMNS:
                self._hide(token, self.stream.optional_argument() or [])
                self._hide(token, self.stream.argument())

    def _delimiter(self, size: Token) -> None:
        written = self.stream.take().text
        text = SYNONYMS.get(written, written)
        left = self.lefts.pop() if size.text.endswith("right") and self.lefts else None
        if size.text.endswith("left"):
            self.lefts.append((len(self.result), size) if text == "." else None)
        if text in ("|", r"\rvert") and left and self._two_ends_follow():
            self.result.insert(left[0], left[1].reading("["))
            self._emit(size, "]")
        elif text in ("|", r"\rvert") and self._evaluation_follows():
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

    def _two_ends_follow(self) -> bool:
        """As in F|_a^b."""
        depth = 0
        for ahead in range(1, 100 if self.stream.peek() in ("_", "^") else 0):
            depth += (self.stream.peek(ahead) == "{") - (self.stream.peek(ahead) == "}")
            if depth == 0:
                return {self.stream.peek(), self.stream.peek(ahead + 1)} == {"_", "^"}
        return False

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

    def _braces_only_space(self) -> bool:
        """As in `&\\quad {} + b`, where they make TeX space the sign as a binary one."""
        before, last = ["", "", *(token.text for token in self.result[-2:])][-2:]
        follows_a_break = before in GAPS or before in JOINERS or before == ROW_BREAK
        return last == "{" and follows_a_break and self.stream.peek() not in SCRIPTS

    def _braces_hold_one_operator(self) -> bool:
        texts = ["", "", "", *(token.text for token in self.result[-3:])]
        is_operator = texts[-1] in JOINERS or texts[-1] in OPERATORS
        return is_operator and texts[-2] == "{" and texts[-3] not in ("^", "_")

    def _unwrap(self, wrapper: Token) -> None:
        stream = self.stream
        if wrapper.text in (r"\textcolor", r"\smash"):
            stream.optional_argument()
        if wrapper.text == r"\textcolor":
            stream.argument()
        content = stream.argument()
        if not (signs_in(content) or wrapper.text in (r"\mathopen", r"\mathclose")):
            content = [wrapper.reading("{"), *content, (stream.last or wrapper).reading("}")]
        if wrapper.text.endswith("brace") and stream.accept(
            "_" if "under" in wrapper.text else "^"
        ):
            content.append(self._brace_note(wrapper))
        stream.put_back(content)

    def _brace_note(self, brace: Token) -> Token:
        stream = self.stream
        written = stream.argument()
        if len(written) == 1 and stream.peek() == "{" and written[0].text[0] == "\\":
            written += [stream.take(), *stream.until("}"), stream.last or brace]
        tokens = self._in_math_mode(written)
        if is_number(tokens):
            tokens.insert(0, tokens[0].reading("="))
        mark = self._note(brace, "brace", written, tokens)
        if tokens and tokens[0].text in JOINERS:
            self.subjects[mark.text] = len(self.result)
        return mark

    def _annotated(self, command: Token) -> None:
        stream = self.stream
        note, base = stream.argument(), stream.argument()
        if command.text == r"\underset" and _TAKES_LIMITS.fullmatch(spelled(base)):
            opening = [*base, command.reading("_"), command.reading("{")]
            stream.put_back([*opening, *note, command.reading("}")])
        elif _QUALIFIERS.fullmatch(spelled(note)) and signs_in(base):
            self._emit(command, QUALIFIED)
        elif any(SYNONYMS.get(token.text, token.text) in JOINERS for token in base):
            if self.result and self.result[-1].text == "{" and stream.accept("}"):
                self.result.pop()
            mark = self._note(command, "relation", note, self._in_math_mode(note))
            stream.put_back([*base, mark])
        else:
            raise Unreadable(f"{command.text} is read only on a relation")

    def _hide(self, command: Token, content: list[Token]) -> None:
        self._pass_on_fault(content)
        if any(SYNONYMS.get(token.text, token.text) in JOINERS for token in content):
            self.result.append(self._note(command, "hidden", content, []))

    def _note(
        self, command: Token, place: Place, written: list[Token], tokens: list[Token]
    ) -> Token:
        """Its mark."""
        self._pass_on_fault(written)
        self.notes.append(Note(place, written, _without_marks(tokens)))
        return command.reading(f"{NOTE}{len(self.notes) - 1}")

    def _pass_on_fault(self, content: list[Token]) -> None:
        self.result += [token for token in content if token.text.startswith(FAULT)][:1]

    def _text(self, command: Token) -> None:
        content = self.stream.argument()
        self._pass_on_fault(content)
        pieces = self._in_text_mode(content)
        words = words_of(pieces[0]) if pieces else None
        if words is not None and len(pieces) == 1:
            bold = _BOLD_LETTER.fullmatch(rf"\bf {words}" if command.text == r"\textbf" else words)
            self._emit(command, rf"\mathbf{{{bold[2]}}}" if bold else pieces[0].text)
        elif words and wording.core(words) and wording.SEPARATOR.fullmatch(wording.core(words)):
            # As in \text{and $a = b$}, whose formula is a claim like any other.
            self.result += pieces
        elif pieces:
            opening, closing = MIXED_TEXT
            last = self.stream.last or command
            self.result += [command.reading(opening), *pieces, last.reading(closing)]

    def _in_math_mode(self, content: list[Token]) -> list[Token]:
        return _Cleaner(content, self.notes).run()

    def _in_text_mode(self, content: list[Token]) -> list[Token]:
        """Each run of words as one token, and the formulas between them."""
        stream = Stream(content)
        pieces: list[Token] = []
        while stream:
            run = []
            while stream and stream.peek() not in _INLINE:
                run.append(stream.take())
            words = spelled([t.reading(" ") if t.text in _INVISIBLE else t for t in run])
            if words:
                pieces.append(run[0]._replace(text=f"{TEXT}{words}}}", end=run[-1].end))
            if stream:
                pieces += self._in_math_mode(stream.until(_INLINE[stream.take().text]))
        return pieces
