import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.files.text import errors_naming, open_text

WITH_MARK = ["utf-8-sig", "utf-16", "utf-32"]


def read(path, content):
    path.write_bytes(content)
    with open_text(path) as file:
        return file.read()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", *WITH_MARK])
@pytest.mark.parametrize("word", ["é", "Größe", "£", "µg/m²", "“€”", "BMI", "# coding: koi8-r ñ"])
@pytest.mark.parametrize("ascii_before", [0, 4095, 50_000])
def test_western_text_wherever_it_stands(tmp_path, encoding, word, ascii_before):
    text = "1" * ascii_before + word + "\n" + "2" * 10_000 + word
    assert read(tmp_path / "a", text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_that_is_longer_than_its_sample(tmp_path, encoding):
    text = "𝔼≤é,\n" * 300_001
    assert read(tmp_path / "a", text.encode(encoding)) == text
    with pytest.raises(vml.InvalidInput, match="mixes encodings"), errors_naming(tmp_path):
        read(tmp_path / "a", text.encode(encoding) + b"\xe9")


def test_latin_1_and_big_endian_utf_16(tmp_path):
    assert read(tmp_path / "a", b"\xe9\x81\r\n") == "é\x81\n"
    assert read(tmp_path / "a", "\ufeffλ ≤ 𝔼\r".encode("utf-16-be")) == "λ ≤ 𝔼\n"


@seed(0)
@settings(max_examples=200, deadline=None)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"), min_size=1),
    st.integers(4080, 4100),
    st.sampled_from(["utf-8", *WITH_MARK]),
)
def test_any_unicode_is_read_back(tmp_path_factory, word, gap, encoding):
    text = (word + " " * gap) * 2 + " " * 9000 + word
    assert read(tmp_path_factory.getbasetemp() / "any.txt", text.encode(encoding)) == text


@pytest.mark.parametrize("content", [b"PK\x03\x04\x14\x00", "a,b\n".encode("utf-16-le")])
def test_what_is_not_text_is_refused(tmp_path, content):
    with pytest.raises(vml.InvalidInput, match="not text in UTF-8"):
        read(tmp_path / "a", content)


def test_an_empty_file_prints_nothing(tmp_path):
    (tmp_path / "a").touch()
    code = "from verifiedml.files.text import *\nwith open_text(Path('a')) as f: print(f.read())"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"", b"")


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs a path for a pipe")
def test_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, b"caf\xe9")
    os.close(writer)
    with open_text(Path(f"/dev/fd/{reader}")) as file:
        assert file.read() == "café"
    os.close(reader)
