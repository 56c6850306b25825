"""Reports as JUnit XML, within the schema that Jenkins checks, which the other readers accept."""

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from verifiedml.reporting import wording
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import AuditResult, ClaimResult, ModelResult, Result, StepResult


def document(report: Report) -> str:
    """One test case for each result and each step. It has a failure unless the report is ok."""
    cases = [case for result in report.results for case in _cases(result)]
    reasons = wording.other_failures(report) if report.results else [wording.summary(report)]
    if reasons:
        cases.append(_element("testcase", classname="verifiedml", name="the run", time="0"))
        cases[-1].append(_element("error", " ".join(reasons), message=" ".join(reasons)))

    def count(tag: str) -> str:
        return str(sum(case.find(tag) is not None for case in cases))

    totals = {
        "name": "verifiedml",
        "tests": str(len(cases)),
        "failures": count("failure"),
        "errors": count("error"),
        "time": f"{sum(float(case.attrib['time']) for case in cases):.3f}",
    }
    suite = Element("testsuite", totals, skipped=count("skipped"))
    output = _element("system-out", "\n".join([*report.notes, wording.summary(report)]))
    suite.extend([_properties(report), *cases, output])
    root = Element("testsuites", totals)
    root.append(suite)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _properties(report: Report) -> Element:
    seed = {} if report.seed is None else {"seed": str(report.seed)}
    properties = Element("properties")
    for name, value in (seed | report.versions).items():
        properties.append(_element("property", name=name, value=value))
    return properties


def _cases(result: Result) -> Iterator[Element]:
    """A claim answers for itself alone, so that a failing step counts once."""
    match result:
        case ClaimResult():
            yield _case(replace(result, steps=()), "verify", result.id)
            yield from (_case(step, result.id, step.id) for step in result.steps)
        case StepResult():
            yield _case(result, result.file or "check", result.id)
        case AuditResult():
            yield _case(result, result.solver or "audit", result.family)
        case ModelResult():
            yield _case(result, "certify", result.id)
        case _:
            assert_never(result)


def _case(result: Result, group: str, name: str) -> Element:
    case = _element("testcase", classname=group, name=name, time=f"{result.seconds:.3f}")
    message = wording.outcome_line(result)
    if not result.ok:
        tag = "error" if result.verdict in ("crashed", "unsupported") else "failure"
        case.append(_element(tag, wording.failure(result), type=result.verdict, message=message))
    elif result.skipped or result.declined:
        case.append(_element("skipped", message=message))
    else:
        case.append(_element("system-out", "\n".join(filter(None, (message, _basis(result))))))
    return case


def _basis(result: Result) -> str:
    if isinstance(result, StepResult) and result.facts:
        return f"It rests on {', '.join(result.facts)}."
    return wording.basis(result) if isinstance(result, ClaimResult) else ""


def _element(tag: str, text: str = "", **attributes: str) -> Element:
    element = Element(tag, {name: wording.visible(value) for name, value in attributes.items()})
    element.text = wording.visible(text)
    return element
