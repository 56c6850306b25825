"""The suffixes of the documents that are read, in lower case. The pytest plugin imports this."""

LATEX = (".tex", ".ltx", ".latex")
MARKDOWN = (".md", ".markdown", ".qmd", ".rmd")
NOTEBOOK = (".ipynb",)
RESTRUCTURED = (".rst",)
SUFFIXES = LATEX + MARKDOWN + NOTEBOOK + RESTRUCTURED
