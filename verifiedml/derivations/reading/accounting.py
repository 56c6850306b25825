"""The last check on the layout of a display: that it has lost no relation sign and no fault."""

from collections.abc import Iterable, Iterator

from verifiedml.derivations.documents.tokens import FAULT, Token
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.layout import Layout
from verifiedml.derivations.vocabulary import JOINERS, SYNONYMS


def lost_tokens(display: list[Token], layout: Layout, claims: list[WrittenClaim]) -> list[Token]:
    """The signs and faults that stand in no claim, and in no remark that is reported with one."""
    kept = list(_in_claims(claims))
    faults = {token.text for token in kept if token.text.startswith(FAULT)}
    # The key of a \label or \ref is not on the page, and a remark that is a name has no other sign.
    kept += [label for _, label in layout.labels if label.text.startswith(r"\label")]
    kept += [token for name in layout.names for token in name.written]
    kept += [arrow for statement in layout.statements for arrow in statement.arrows]
    spans = {(token.source, token.start, token.end) for token in kept if not token.text.isalnum()}
    covered = {(source, place) for source, start, end in spans for place in range(start, end)}
    return [
        token
        for token in display
        if (token.text.startswith(FAULT) and token.text not in faults)
        or (
            SYNONYMS.get(token.text, token.text) in JOINERS
            and (token.source, token.start) not in covered
        )
    ]


def _in_claims(claims: Iterable[WrittenClaim]) -> Iterator[Token]:
    for claim in claims:
        for chain, number in [*claim.given, (claim.chain, claim.number)]:
            yield from chain.link(number)
        yield from claim.quantifier
        yield from claim.premise_quantifier
        for remark in claim.remarks:
            yield from remark.written
