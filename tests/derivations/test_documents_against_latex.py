"""The displays that are checked are those that a real LaTeX run typesets."""

import shutil
from collections import Counter

import pytest
from random_documents import Project, typeset

from verifiedml.derivations.documents.formats import scan
from verifiedml.derivations.documents.tokens import FAULT

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def displays_of(path):
    """The text of each display that is read with certainty, and the numbers of the others."""
    certain, doubtful = [], set()
    for display in scan(path):
        texts = [token.text for token in display.tokens]
        text = "".join(text for text in texts if text.isalnum() or text in "=!")
        if display.problem or any(text.startswith(FAULT) for text in texts):
            doubtful.add(text.partition("=")[0][-4:])
        else:
            certain.append(text)
    return certain, doubtful


@pytest.mark.parametrize("seed", range(15))
def test_the_same_displays_are_read_as_are_typeset(seed, tmp_path):
    Project(seed, knowable=True).write(tmp_path)
    assert displays_of(tmp_path / "main.tex") == (typeset(tmp_path), set())


@pytest.mark.parametrize("seed", range(15))
def test_what_cannot_be_known_is_reported_and_never_guessed(seed, tmp_path):
    Project(seed, knowable=False).write(tmp_path)
    certain, doubtful = displays_of(tmp_path / "main.tex")
    page = Counter(typeset(tmp_path))
    assert Counter(certain) <= page
    assert {text[:4] for text in page - Counter(certain)} <= doubtful
