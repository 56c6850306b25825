"""Writing reports, from Python and from the commands, and opening stored ones."""

import json
import math
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sample_reports import DOUBLED, audit, awkward, family, report

import verifiedml as vml
from verifiedml.reporting import Report

STORED = Path(__file__).parents[1] / "stored"
STARTS = {"json": "{", "xml": "<?xml", "md": "# ", "HTML": "<!doctype html>"}
OPTIONS = ["--json", "r.json", "--junit", "r.xml", "--markdown", "r.md", "--html", "r.HTML"]
PAPER = "% vml: let a \\in \\mathbb{R}\n\\[ a + a = 3a \\]\n% vml: prose The rest is clear.\n"


@pytest.mark.parametrize("suffix", STARTS)
@pytest.mark.parametrize("sample", [audit, awkward, report])
def test_the_suffix_names_the_format(tmp_path, sample, suffix):
    path = tmp_path / "new" / f"r.{suffix}"
    sample().write(str(path))
    assert path.read_text(encoding="utf-8").startswith(STARTS[suffix])
    assert list(path.parent.iterdir()) == [path]


def test_a_format_can_be_named_but_is_never_guessed(tmp_path):
    audit().write(tmp_path / "r.json", "junit")
    assert ElementTree.parse(tmp_path / "r.json").getroot().tag == "testsuites"
    for format in (None, "xml"):
        with pytest.raises(vml.InvalidInput, match="json, junit, markdown, html"):
            audit().write(tmp_path / "r.txt", format)


def test_infinite_errors_stay_strict_json_and_come_back(tmp_path):
    lost = report(family("f", "wrong", worst_ratio=math.inf, errors={"w": math.inf, "b": math.nan}))
    json.loads(lost.to_json(), parse_constant=pytest.fail)
    opened = Report.from_json(lost.to_json())
    (result,) = opened.results
    assert result.worst_ratio == result.errors["w"] == math.inf
    assert math.isnan(result.errors["b"])
    opened.write(tmp_path / "r.html")


def test_each_kind_of_result_comes_back_as_itself_from_entries_with_the_same_fields():
    text = awkward().to_json()
    assert Report.from_json(text) == awkward()
    stored = json.loads((STORED / "report-format-1-audit.json").read_text(encoding="utf-8"))
    (keys,) = {frozenset(entry) for entry in json.loads(text)["results"]}
    assert keys >= stored["results"][0].keys()


def test_a_value_of_another_kind_is_refused_and_not_dropped():
    text = audit().to_json().replace('"reading": ""', '"reading": "a = a"')
    with pytest.raises(vml.InvalidInput, match="reading"):
        Report.from_json(text)


def test_a_stored_audit_opens_whole():
    text = (STORED / "report-format-1-audit.json").read_text(encoding="utf-8")
    stored, opened = json.loads(text), Report.from_json(text)
    now = json.loads(opened.to_json())
    for old, new in zip(stored.pop("results"), now["results"], strict=True):
        assert old.items() <= new.items()
    assert stored.items() <= now.items()
    assert DOUBLED in str(opened)


@pytest.mark.parametrize("stored", sorted(STORED.glob("report-*.json")), ids=lambda path: path.name)
def test_a_stored_report_becomes_any_format(tmp_path, stored):
    opened = Report.from_json(stored.read_text(encoding="utf-8"))
    for suffix in STARTS:
        opened.write(tmp_path / f"r.{suffix}")
        assert opened.results[0].id in (tmp_path / f"r.{suffix}").read_text(encoding="utf-8")


def test_check_writes_every_format(cli, tmp_path):
    (tmp_path / "a.tex").write_text(PAPER)
    for _ in ("new files", "over its own files"):
        assert cli("check", "a.tex", *OPTIONS).returncode == 1
    for suffix in STARTS:
        text = (tmp_path / f"r.{suffix}").read_text(encoding="utf-8")
        assert "a.tex:2" in text
        assert "a.tex: prose, not checked: The rest is clear." in text


def test_certify_writes_every_format(cli, tmp_path):
    (tmp_path / "d.csv").write_text("1,1\n")
    model = ["--loss", "ridge", "--lam", 1, "--w", 0.75, "--tolerance", 0.125]
    assert cli("certify", "d.csv", *model, *OPTIONS).returncode == 1
    for suffix in STARTS:
        assert "proven not to be within 0.125" in (tmp_path / f"r.{suffix}").read_text("utf-8")
    (result,) = Report.from_json((tmp_path / "r.json").read_text()).results
    assert result.worst_ratio == pytest.approx(2)
    assert cli("certify", "d.csv", *model, "--json", "d.csv").returncode == 2
    assert (tmp_path / "d.csv").read_text() == "1,1\n"


def test_an_unwritable_path_loses_no_other_report(cli, tmp_path):
    (tmp_path / "a.tex").write_text(PAPER)
    done = cli("check", "a.tex", "--json", "a.tex/r.json", "--junit", "r.xml")
    assert (done.returncode, "1 refuted" in done.stdout) == (2, True)
    assert done.stderr.startswith("error: cannot write")
    assert (tmp_path / "r.xml").exists()


@pytest.mark.parametrize("arguments", ["--markdown a.md b.md", "a.md --html ./a.md"])
def test_a_report_never_replaces_a_document(cli, tmp_path, arguments):
    (tmp_path / "a.md").write_text("My notes")
    done = cli("check", *arguments.split())
    assert (done.returncode, "would replace" in done.stderr) == (2, True)
    assert (tmp_path / "a.md").read_text() == "My notes"


def test_a_page_without_pictures_loads_no_mathematics(tmp_path):
    code = (
        "import sys; from verifiedml.reporting import Report; import verifiedml.cli;"
        "assert 'jinja2' not in sys.modules; Report((), 0).write('r.html'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert {"numpy", "flint"}.isdisjoint(loaded.split())
