"""What the English words of a remark say about the step that it stands beside."""

import re
from collections.abc import Callable

from verifiedml.derivations.vocabulary import GREEK, JOINERS, SYNONYMS


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


_REASON = r"by|since|because|because\ of|using|from|see|cf"
_IF = r"if|when|whenever|provided(\ that)?|assuming(\ that)?|as\ long\ as"
_FOR_ALL = r"for(\ all|\ every|\ each|\ any)?"
_SO = r"""so(\ that)?|hence|whence|thus|therefore|consequently|i\.e|that\ is
    |which\ (gives|implies|means)"""
_RESTRICTION = r"""where|assume|suppose|supposing|only|subject|such\ that|almost|eventually
    |s\.t|a\.s|a\.e|w\.p|w\.h\.p"""

IF = _pattern(_IF)
FOR_ALL = _pattern(_FOR_ALL)
WHERE = _pattern("where|with")
# What follows these words is another claim.
SEPARATOR = _pattern(rf"(and\ )?({_SO})|and|but|")
CONSEQUENCE = _pattern(
    rf"\b({_SO}|then|impl(ies|ying)|giv(es|ing)|yield\w*|get|obtain|have|shows|follows)\b"
)
ADDITION = _pattern(r"\b(but|also|moreover|furthermore)\b | \w[,;.]\ and\W*$")
STARTS_REASON = _pattern(rf"\W*({_REASON})\b")
ENDS_IN_REASON = _pattern(rf"(\b({_REASON}|fact\ that)|^\W*(and)?)$")
# The formula after these words is said to hold.
ENDS_IN_FACT = _pattern(rf"\b({_IF}|{_FOR_ALL}|as|with|where|let|suppose|assume|that|and)$")
ENDS_IN_PREMISE = _pattern(rf"\b({_REASON}|{_IF}|{_FOR_ALL})$")
STARTS_STATEMENT = _pattern(r"(^|\b(since|because|as|that))$")
IS_CONNECTIVE = _pattern(rf"\W*({_REASON}|{_IF}|for|and|where|s\.t)(\s|\W*$)")
# Between two rows, these go on with the sentence of the row above.
LOOKS_BACK = re.compile(rf"(since|because|where|{_IF})\b")
NEGATION = _pattern(r"\b(not|or|unless|except|only|some)\b")
CITES_DEFINITION = _pattern(r"\b(def(inition|n)?|dfn)\b")
PROVISO = _pattern(r"\b(if|iff|when|whenever|unless|provided|assuming)\b | \bfor\W*(\$|$)")
_QUALIFIER = _pattern(
    rf"""\b({_RESTRICTION}|for|otherwise|else|except|up\ to|mod|modulo|holds?|valid|true|false
        |fails|wrong|never|conversely|vice\ versa|approx\w*)\b
    | ^\W*(at|with|on|in|or|not|then|case|given|some|under|near|plus|minus|times|strictly)\b
    | ^\W*as\b(?!\ (desired|required|claimed|above|before|in)\b)
    | \b(at|with|as|on|given)\ \$"""
)
_RESTRICTS = _pattern(rf"\b({_RESTRICTION}|let|case|under)\b | \bfor\b.*\$ | ^\W*(at|on|near)\b")
PROPERTY = _pattern(
    r"""\b((non-?)?((posi|nega)tiv(e|ity)|zero|singular)|symmetr(ic|y)|invertib(le|ility)|psd
    |(semi-?)?definite(ness)?|ortho(gonal|normal)(ity)?|diagonal|commute|small|large)\b"""
)
# What `$A$ is symmetric` says of A, which # stands for.
_PROPERTIES = {
    "symmetric": r"= # ^ \top",
    "positive definite": "≻ 0",
    "positive semidefinite": "⪰ 0",
    "positive": "> 0",
    "nonnegative": "≥ 0",
    "negative": "< 0",
    "nonzero": "≠ 0",
}
_REFERENCE = _pattern(r"\\([a-z]*ref|cite[a-z]*|label)\*?(\[[^]]*\])?\ ?\{[^{}]*\}")
# A letter that labels a part or a lemma, or the article a.
_NO_VARIABLE = _pattern(
    r"""\(\w\) | ^\W*\w\W*$ | \b(lemma|theorem|appendix|assumption|property|part|step)\ \w\b
    | (\b(by|using|from|is|of)|,)\ a\ (?=\w) | \\\W\{?\w | \w(\.\w)+ | '\w"""
)
_WORD = re.compile(r"\\[A-Za-z]+|\w+|\S")


def core(words: str) -> str:
    """Without the references, and the punctuation around it."""
    return " ".join(_REFERENCE.sub("1", words).split()).strip(" ,;.:()[]")


def may_be_a_name(words: str) -> bool:
    is_connective = SEPARATOR.fullmatch(words) or IS_CONNECTIVE.match(words) or qualifies(words)
    return words.isalnum() and not is_connective


def qualifies(words: str) -> bool:
    """Whether they may change what is claimed. A formula among them is written $."""
    if PROVISO.search(words):
        return True
    return not STARTS_REASON.match(words) and bool(_QUALIFIER.search(words) or has_sign(words))


def may_restrict(words: str) -> bool:
    """Whether they may confine the values of a symbol, for later steps too."""
    return has_sign(words) or any(each.search(words) for each in (PROVISO, PROPERTY, _RESTRICTS))


def property_named(words: str) -> list[str]:
    """The tokens that follow a name in the relation that the words state of it, if they do."""
    return _PROPERTIES.get(core(words).replace("-", "").removeprefix("is "), "").split()


def has_sign(words: str) -> bool:
    return any(SYNONYMS.get(word, word) in JOINERS for word in _WORD.findall(words))


def may_state_a_fact(words: str, is_declared: Callable[[str], bool]) -> bool:
    """Whether they hold mathematics, or name a property such as `symmetric`."""
    words = _REFERENCE.sub("1", words)
    if has_sign(words) or PROPERTY.search(words):
        return True
    found = _WORD.findall(_NO_VARIABLE.sub(" ", words))
    has_variable = any(word in GREEK or is_declared(word) for word in found)
    return has_variable and not CITES_DEFINITION.search(words)
