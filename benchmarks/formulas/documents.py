"""A document of directives and one formula, which may be taken from an installed docstring."""

import inspect
import pkgutil
import re
import textwrap

import jax
import torch

jax.config.update("jax_enable_x64", True)
torch.set_default_dtype(torch.float64)

_PREAMBLE = r"""\newcommand{\R}{\mathbb{R}}
\DeclareMathOperator{\prox}{prox} \DeclareMathOperator{\diag}{diag}
\DeclareMathOperator*{\argmin}{argmin}
"""
_MATH = re.compile(r"^( *)\.\. math::(.*(?:\n(?:\1 +.*| *$))*)", re.M)


def printed(name, block=0, paragraphs=slice(None)):
    """The LaTeX of a docstring's math block. As in Sphinx, each paragraph is a row."""
    text = _MATH.findall(inspect.getdoc(pkgutil.resolve_name(name)))[block][1]
    return " \\\\\n".join(re.split(r"\n\s*\n", textwrap.dedent(text).strip())[paragraphs])


def case(label, directives, function, formula=None):
    """The formula is by default the first in the docstring of what the label names."""
    comments = "".join(f"% vml: {line.strip()}\n" for line in directives.split(";"))
    display = f"\\begin{{split}}\n{formula or printed(label)}\n\\end{{split}}"
    document = f"{comments}\\begin{{equation}}\\label{{{label}}}\n{display}\n\\end{{equation}}\n"
    return {label: (_PREAMBLE + document, function)}
