"""Asks LaTeX which commands it and the common packages define, and writes them for the reader.

    python tools/latex_names.py

It needs pdflatex with TeX Live's latex-extra collection.
"""

import re
import subprocess
import tempfile
from pathlib import Path

TABLE = Path(__file__).parents[1] / "verifiedml/derivations/documents/latex_names.txt"
CLASSES = "minimal article report book amsart amsbook beamer standalone"
PACKAGES = """
    algorithm algorithm2e algorithmic algpseudocode amsfonts amsmath amssymb amsthm appendix array
    babel bm booktabs calc cancel caption cite cleveref color comment docmute enumerate
    enumitem environ eso-pic etoolbox fancyhdr fancyvrb float fontenc framed fullpage geometry
    graphics graphicx hyperref ifpdf iftex ifthen import inputenc latexsym lineno listings lmodern
    longtable mathrsfs mathtools mdframed microtype multicol multirow natbib nicefrac physics
    setspace subcaption subfigure subfiles tabularx textcomp thm-restate tikz times titlesec url
    verbatim wrapfig xcolor xparse xspace xstring
    accents braket centernot commath diffcoeff esint mathdots mleftright relsize siunitx stmaryrd
    tensor upgreek xfrac
"""
# A conditional, which \fi ends, is printed with a question mark.
PROBE = r"""
\newwrite\found \immediate\openout\found=found.txt
\def\probe#1 {\ifcsname#1\endcsname \expandafter\ifx\csname#1\endcsname\relax\else
  \immediate\write\found{#1 \expandafter\meaning\csname#1\endcsname}\fi\fi}
\input{names}
\end{document}
"""


def candidates() -> set[str]:
    """Every word in the macro files of the installation."""
    article = subprocess.check_output(["kpsewhich", "article.cls"], text=True).strip()
    words: set[str] = set()
    for file in Path(article).parents[2].rglob("*"):
        if file.suffix in (".ltx", ".sty", ".cls", ".clo", ".def", ".tex"):
            words.update(re.findall(r"[\\{]([A-Za-z]{1,24})\b", file.read_text("latin-1")))
    return {"relax", *words, *(f"end{word}" for word in words)}


def defined(preamble: str, folder: Path) -> set[str] | None:
    """None if the preamble does not compile here."""
    (folder / "probe.tex").write_text(rf"{preamble}\begin{{document}}{PROBE}")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "probe"]
    if subprocess.run(command, cwd=folder, capture_output=True).returncode:
        return None
    lines = (folder / "found.txt").read_text("latin-1").split("\n")
    found = filter(None, (re.match(r"([A-Za-z]+) (\\if[a-z]*$)?", line) for line in lines))
    return {match[1] + ("?" if match[2] else "") for match in found} - {"probe", "found"}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "names.tex").write_text("".join(f"\\probe {word}\n" for word in candidates()))
        classes = {
            f"{name}.cls": defined(rf"\documentclass{{{name}}}", folder) for name in CLASSES.split()
        }
        packages = {
            f"{name}.sty": defined(rf"\documentclass{{article}}\usepackage{{{name}}}", folder)
            for name in PACKAGES.split()
        }
    kernel, article = classes["minimal.cls"], classes["article.cls"]
    assert kernel
    assert article
    table = {"latex": kernel | {"relax"}}
    for group, base in (classes, kernel), (packages, article):
        for file, names in group.items():
            if names is None:
                raise SystemExit(f"{file} does not compile here")
            table[file] = {name for name in names - base if not name.startswith("pgf")}
    TABLE.write_text("".join(f"{file} {' '.join(sorted(table[file]))}\n" for file in table))


if __name__ == "__main__":
    main()
