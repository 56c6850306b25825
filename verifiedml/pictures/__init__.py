"""The pictures that explain the suite's claims, computed by the functions that they are about."""

from collections.abc import Iterator

from verifiedml.reporting import Report
from verifiedml.reporting.drawing import Picture
from verifiedml.reporting.wording import crash


def pictures_for(report: Report) -> Iterator[Picture]:
    """Those that bear on its claims, with only the panels that do."""
    claims = {claim.id for claim in report.claims}
    if not claims:
        return
    from verifiedml.pictures import codewords, dimensions, teaching_sets

    for subject in (codewords, teaching_sets, dimensions):
        explains = [id for id in subject.CLAIMS if id in claims]
        if not explains:
            continue
        try:
            caption, panels = subject.CAPTION, list(subject.panels(explains))
        except Exception as error:  # a fault in the library must not lose the report on it
            caption, panels = f"Not drawn: {crash('the library', error)}", []
        yield Picture(subject.TITLE, caption, panels, explains)
