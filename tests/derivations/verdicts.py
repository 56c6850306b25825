"""Tables of steps, one a line, with the verdict that each must get."""

import verifiedml as vml
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read


def cases(proved, refuted, unsupported=""):
    tables = {"proved": proved, "refuted": refuted, "unsupported": unsupported}
    return [(line, name) for name, table in tables.items() for line in table.strip().splitlines()]


def result(tmp_path, declarations, line):
    """A line is directives and then a step, with ` ;; ` between them."""
    *directives, step = line.split(" ;; ")
    path = tmp_path / "step.tex"
    path.write_text("\n".join([declarations, *(f"% vml: {d}" for d in directives), f"$${step}$$"]))
    [found] = vml.check(path).results
    assert "INTERNAL ERROR" not in found.message
    if found.verdict == "refuted":
        [twin] = read(path).steps
        assert attempt_proof(twin.relation, twin.assumptions).uses is None
    return found


def verdict(tmp_path, declarations, line):
    return result(tmp_path, declarations, line).verdict
