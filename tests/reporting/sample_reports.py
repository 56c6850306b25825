"""Reports of each kind, built by hand."""

from verifiedml.reporting import AuditResult, ClaimResult, ModelResult, Report, StepResult

DOUBLED = "behaves as if λ were 2.00 times larger"
# Markup of every format, a terminal's escapes, and what UTF-8 or XML cannot hold.
AWKWARD = "\"'><b id=x>*a*</b>[l](u)|&amp;]]>{{7*7}}\x1b[2J\x00\u202e\udcff\uffff\n# h\n<i id=y>"


def step(line, verdict="proved", **fields):
    fields = {"statement": "a = a", "latex": "a=a", "file": "a.tex", **fields}
    return StepResult(id=f"a.tex:{line}", verdict=verdict, line=line, **fields)


def family(name, verdict="pass", solver="fit", **fields):
    return AuditResult(id=name, verdict=verdict, solver=solver, family=name, instances=3, **fields)


def wrong(name, **fields):
    errors = {"w": 0.5, "b": 0.25, "objective": 0.125, "tolerance": 0.001}
    return family(name, "wrong", diagnosis=DOUBLED, errors=errors, worst_ratio=500.0, **fields)


def report(*results, **fields):
    return Report(results, 7, {"verifiedml": "1"}, **fields)


def audit():
    """One fault in twenty families, of which one has the reproducer."""
    shown = wrong("small", witness={"X": [[1.5]], "sparse": False}, reproducer="print(1 < 2)\n")
    return report(
        family("easy"),
        *(family(f"n{n}", "refused", message=f"needs {n} rows") for n in (2, 30)),
        *(wrong(f"f{number}") for number in range(19)),
        shown,
        notes=("It ran at tight settings.",),
    )


def awkward():
    """`AWKWARD` in every field that holds text, in each kind of result."""
    names = "id source paper statement message replay"
    fields = dict.fromkeys(names.split(), AWKWARD)
    fields |= {"witness": {AWKWARD: AWKWARD, "A": [[AWKWARD]]}}
    of_step = dict.fromkeys(("file", "reading", "latex"), AWKWARD) | fields
    of_audit = dict.fromkeys(("family", "diagnosis", "reproducer"), AWKWARD) | fields
    bad_step = StepResult(verdict="refuted", line=1, uses=(AWKWARD,), **of_step)
    results = (
        ClaimResult(verdict="refuted", steps=(bad_step,), prose=(AWKWARD,), **fields),
        ClaimResult(verdict="refuted", expect_refuted=True, corrected_by=AWKWARD, **fields),
        bad_step,
        AuditResult(verdict="wrong", solver=AWKWARD, **of_audit),
        AuditResult(verdict="crashed", solver="other", **of_audit),
        ModelResult(verdict="refuted", certificate={AWKWARD: AWKWARD}, **fields),
    )
    return Report(results, 0, {AWKWARD: AWKWARD}, notes=(AWKWARD,))
