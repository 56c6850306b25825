"""No document crashes the reader, and every term that it gives is well-shaped."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import read_text, show
from verifiedml.derivations.reading.walking import parts
from verifiedml.errors import InvalidInput

PREAMBLE = r"""\newcommand{\ip}[2][x]{\left\langle #1, #2 \right\rangle}
% vml: size n, d
% vml: let a, t \in (0, 1]
% vml: let x, w^* \in \mathbb{R}^d
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let y^k \in \mathbb{R}^d for k = 1..n
% vml: let k \in 1..n
% vml: function f: \mathbb{R}^d \to \mathbb{R}
% vml: define p_i = \ip{y^i} for i = 1..n
% vml: define S(s) = s^T s
% vml: assume \|y^i\| = 1 for i = 1..n
"""
DISPLAYS = r"""\begin{align}
\nabla_x \sum_{i=1}^n e^{-\frac12 p_i} &= (A + a I)^{-1} \nabla f(x) \label{one} \\
  &\overset{(a)}{=} \mathbf{0} - w^* \max_{j \neq k} |p_j| && \text{(by 1)}
\end{align}
% vml: use one
\[ t > 0 \implies \left. \frac{d}{dt} S(t x) \right|_{t=0} \le \|y^i\|_A^2 \quad \forall i \]
$$ \log x_1 = \begin{cases} \sqrt{a} & \text{if } 0 < a < 1 \\ 0 & \text{otherwise} \end{cases} $$
"""
PIECES = re.findall(r"\\(?:begin|end)\{\w+\}|% vml: \w+|\\[a-zA-Z]+|\\.|\s+|.", PREAMBLE + DISPLAYS)
EXTRAS = r"\def \let \iffalse \fi \iff \odot \cdot \partial \big \prod \dots ' / : ; [ ] ² ∑"
VOCABULARY = sorted({*PIECES, *EXTRAS.split()})

seeded = settings(max_examples=200, derandomize=True, database=None, deadline=None)
pieces = st.sampled_from(VOCABULARY)


def shape_from_parts(term):
    match term:
        case t.Binary(operator="+" | "-" | "⊙"):
            assert term.left.shape == term.right.shape
            return term.left.shape
        case t.Binary(operator="*") if t.SCALAR not in (term.left.shape, term.right.shape):
            assert term.left.shape[1] == term.right.shape[0]
            return term.left.shape[0], term.right.shape[1]
        case t.Binary(operator="*" | "/"):
            return term.left.shape if term.right.shape == t.SCALAR else term.right.shape
        case t.Binary():
            assert term.left.shape == term.right.shape
            return t.SCALAR
        case t.Unary(operator="transpose"):
            return term.argument.shape[::-1]
        case t.Unary(operator="-" | "inverse" | "exp" | "log" | "abs"):
            return term.argument.shape
        case t.Reduction():
            assert term.binder.variable.range
            return term.body.shape
        case t.At():
            assert term.symbol.shape == term.value.shape
            return term.body.shape
        case t.Variable():
            assert len(term.indices) == len(term.symbol.family)
            return term.symbol.shape
    return term.shape


def check(text, *, markdown=False):
    with suppress(InvalidInput):
        for step in read_text(text, markdown=markdown).steps:
            assert step.relation or step.reason
            relations = [assumption.relation for assumption in step.assumptions]
            for relation in filter(None, [step.relation, *relations]):
                assert relation.left.shape == relation.right.shape
                assert "?" not in show(relation)
                for part in [*parts(relation.left), *parts(relation.right)]:
                    assert part.shape == shape_from_parts(part)


def test_the_document_that_is_mutated_is_readable():
    assert [step.reason for step in read_text(PREAMBLE + DISPLAYS).steps] == [""] * 4


@seeded
@given(st.lists(st.tuples(st.integers(0, len(PIECES)), st.integers(0, 3), pieces), max_size=6))
def test_mutated_documents(edits):
    document = list(PIECES)
    for place, removed, inserted in edits:
        document[place : place + removed] = [inserted]
    check("".join(document))


@seeded
@given(st.lists(pieces, max_size=10), st.lists(pieces, max_size=5))
def test_random_displays(left, right):
    check(rf"{PREAMBLE}\[ {' '.join(left)} = {' '.join(right)} \]")


@seeded
@given(
    st.lists(pieces | st.text(max_size=3) | st.sampled_from(["```", "<!-- vml:"])), st.booleans()
)
def test_random_text(fragments, markdown):
    check("".join(fragments), markdown=markdown)
