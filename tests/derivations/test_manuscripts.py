import gzip
import io
import tarfile
import tempfile
import zipfile

import pytest

import verifiedml as vml
from verifiedml.derivations.proofreading import manuscripts
from verifiedml.files import unpacking

STEP = "\\[ (a + b)^2 = a^2 + 2ab + b^2 \\]\n"


def document(body, preamble="\\documentclass{article}"):
    return f"{preamble}\n\\begin{{document}}\n{body}\\end{{document}}\n"


PROJECT = {
    "paper.tex": document("\\input{parts/one}\n", "\\input{setup}"),
    "setup.tex": "\\documentclass{article}\\newcommand{\\sq}[1]{(#1)^2}\n",
    "parts/one.tex": "\n\\[ \\sq{a + b} = a^2 + 2ab + b^2 \\]\n",
    "unused.tex": f"% \\documentclass{{article}}\n{STEP}",
    "__MACOSX/._paper.tex": "\0",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")
    return path.name


def as_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path.name


def as_tar(path, files):
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path.name


def holding(*paths):
    results = vml.proofread(*paths, jobs=1).results
    assert {result.verdict for result in results} == {"holds"}
    return [result.id for result in results]


@pytest.mark.parametrize(
    ("pack", "name"),
    [(as_zip, "a.zip"), (as_tar, "a.tar"), (as_tar, "a.tgz"), (as_tar, "2301.01234v2")],
)
def test_an_archive_is_read_from_its_main_file_and_then_removed(pack, name, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert holding(pack(tmp_path / name, PROJECT)) == ["parts/one.tex:2"]
    assert not list(scratch.iterdir())


def test_a_note_names_the_main_file(tmp_path):
    report = vml.proofread(as_zip(tmp_path / "a.zip", PROJECT), jobs=1)
    assert report.notes == ("In a.zip, the main file is paper.tex.",)


def test_several_archives_are_told_apart(tmp_path):
    names = [as_zip(tmp_path / name, PROJECT) for name in ("a.zip", "b.zip")]
    assert holding(*names) == ["a.zip/parts/one.tex:2", "b.zip/parts/one.tex:2"]


@pytest.mark.parametrize(
    ("name", "inner"), [("p.tex.gz", "p.tex"), ("2301.01234", "2301.01234.tex")]
)
def test_a_lone_gzipped_file(name, inner, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(document(STEP).encode()))
    assert holding(name) == [f"{inner}:3"]


@pytest.mark.parametrize(
    ("files", "places"),
    [
        (PROJECT, ["parts/one.tex:2"]),
        ({"a.tex": document(STEP), "b.tex": document(STEP)}, ["a.tex:3", "b.tex:3"]),
        (dict.fromkeys(["a.tex", "b.tex"], document("\\input c ")) | {"c.tex": STEP}, ["c.tex:1"]),
        ({"b.tex": "\\input{a}", "a.tex": STEP}, ["a.tex:1"]),
        (
            {"a.md": STEP, "b/c.md": STEP, "_build/a.md": STEP, ".d/a.md": STEP},
            ["a.md:1", "b/c.md:1"],
        ),
    ],
)
def test_a_folder(files, places, tmp_path):
    assert holding(as_folder(tmp_path / "p", files)) == [f"p/{place}" for place in places]


@pytest.mark.parametrize(
    ("pack", "files", "message"),
    [
        (as_zip, {"figure.png": ""}, "^given: it has no file that ends in"),
        (as_zip, {"a.tex": "\\input{b}"}, r"^a.tex:1: .* no such file in \.$"),
        (as_zip, {"a.ipynb": "{"}, "^a.ipynb: it is not a notebook"),
        (as_tar, {"../a.tex": STEP}, "leads out of the archive"),
    ],
)
def test_errors_name_no_temporary_path(pack, files, message, tmp_path):
    with pytest.raises(vml.InvalidInput, match=message):
        vml.proofread(pack(tmp_path / "given", files))


def test_an_archive_includes_nothing_from_outside(tmp_path):
    (tmp_path / "mine.tex").write_text(STEP, encoding="utf-8")
    as_zip(tmp_path / "a.zip", {"a.tex": f"\\input{{{tmp_path}/mine}}"})
    with pytest.raises(vml.InvalidInput, match="from outside the archive"):
        vml.proofread("a.zip")


@pytest.mark.parametrize("pack", [as_zip, as_tar])
@pytest.mark.parametrize(
    ("module", "limit"),
    [(unpacking, "MAX_ENTRIES"), (unpacking, "MAX_UNPACKED_BYTES"), (manuscripts, "MAX_DOCUMENTS")],
)
def test_limits(pack, module, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(vml.TooLarge, match="more than 3 "):
        vml.proofread(pack(tmp_path / "given", PROJECT))


def test_the_limit_of_a_lone_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * (unpacking.MAX_LONE_FILE_BYTES + 1), 1))
    with pytest.raises(vml.TooLarge, match="one file of more than"):
        vml.proofread("a.gz")


@pytest.mark.parametrize("pack", [as_zip, as_tar])
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.8])
def test_a_download_that_was_cut_short(pack, share, tmp_path):
    path = tmp_path / pack(tmp_path / "given", PROJECT)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(vml.InvalidInput, match=r"^given: "):
        vml.proofread("given")
