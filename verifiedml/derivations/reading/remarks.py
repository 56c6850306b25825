"""Telling a remark that only explains a step from one that may change what it claims."""

import re

_REASON = re.compile(r"\W*(by|since|because|using|from|see|cf)\b", re.IGNORECASE)
_PROVISO = re.compile(
    r"\b(if|iff|when|whenever|unless|provided|assuming)\b|\bfor\W*(\$|$)", re.IGNORECASE
)
_CONDITION = re.compile(
    r"""\b(for|where|assume|suppose|supposing|only|otherwise|else|subject|such\ that|except|up\ to
        |almost|mod|modulo|holds?|valid|true|false|s\.t|a\.s|a\.e|w\.p|w\.h\.p|approx\w*)\b
    | ^\W*(at|with|as|on|in|or|not|then|case|given|some|under|near)\b
    | \b(at|with|as|on|given)\ \$
    | [=<>≤≥≠≻⪰] | \\([lgn]eq?|in|to|succ|succeq)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LEADS_ON = re.compile(r"\b(by|since|because|using|from|of|and|that)$|\([^)]*$", re.IGNORECASE)
_FOR_ALL = re.compile(r"for( all| every| each| any)?", re.IGNORECASE)


def gives_reason(remark: str) -> bool:
    return bool(_REASON.match(remark))


def has_proviso(remark: str) -> bool:
    return bool(_PROVISO.search(remark))


def is_harmless(remark: str) -> bool:
    return not has_proviso(remark) and (gives_reason(remark) or not _CONDITION.search(remark))


def leads_on(remark: str) -> bool:
    """Whether the formula after it is part of it, as after "since"."""
    return bool(_LEADS_ON.search(remark))


def is_for_all(remark: str) -> bool:
    return bool(_FOR_ALL.fullmatch(remark))


def objection_to(remark: str) -> str:
    if remark.isalpha() and is_harmless(remark):
        return (
            rf"\text{{{remark}}} is neither a declared name nor a remark; "
            r"set a remark apart after the step, as in \quad \text{(...)}"
        )
    return (
        f'the remark "{remark}" may change what is claimed; state a condition with '
        r"`% vml: assume` or \implies, and start a reason with \text{by ...}"
    )
