"""Reports as one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup

from verifiedml.reporting import audits, proofreading, wording
from verifiedml.reporting.drawing import Picture
from verifiedml.reporting.html import plots, views
from verifiedml.reporting.report import Report


def page(report: Report, pictures: Sequence[Picture] = ()) -> str:
    """The summary, the failures, and then every result, with each picture beside its claims."""
    template = _environment().get_template("page.html")
    return template.render(report=report, pictures=pictures, anchors=views.Anchors(report))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        audits=audits, plots=plots, proofreading=proofreading, views=views, wording=wording
    )
    return environment


def _visible(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and type(value) is not Markup else value
