"""Random steps whose two sides differ by rewrites, most of them valid and some slightly wrong.

A rule is a pair of templates. Each hole is filled with the two sides of another rule, or with a
leaf: #a and #b are scalars, #u and #v vectors, #A and #B matrices, and #f and #g scalars that may
use the rule's own index @. The rule's second index is ?. A filled hole is in brackets, so a name
before one needs \\cdot: the reader refuses n (a), which may be a call.
"""

import re

from hypothesis import strategies as st

from verifiedml.derivations.reading import read_text
from verifiedml.derivations.steps import Step

DECLARATIONS = [
    "size n, d",
    r"let a, b, c, t \in \mathbb{R}",
    r"let x, y \in \mathbb{R}^d",
    r"let u, v \in \mathbb{R}^2",
    r"let A, B \in \mathbb{R}^{d \times d}",
    r"let M \in \mathbb{R}^{2 \times 2}",
    r"let p_i, q_i \in \mathbb{R} for i = 1..n",
    r"let z_i \in \mathbb{R} for i = 0..n",
    r"let k, l \in 1..n",
    r"let r, s \in 1..d",
    r"function f: \mathbb{R}^d \to \mathbb{R}",
    r"function g: \mathbb{R} \to \mathbb{R}",
    r"function h: \mathbb{R} \times \mathbb{R} \to \mathbb{R}",
]


def read(line: str) -> Step:
    """The step of `directive; directive; formula`, under the declarations above."""
    *directives, formula = line.split("; ")
    comments = "".join(f"% vml: {each}\n" for each in DECLARATIONS + directives)
    [step] = read_text(f"{comments}\\[ {formula} \\]\n").steps
    return step


def lines(table: str) -> list[str]:
    """The lines of a table, without its headings. An indented line continues the one before."""
    joined = table.replace("\n    ", " ").splitlines()
    return [line for line in joined if line and not line.startswith("% ")]


def _rules(table: str) -> list[list[str]]:
    """Each line is `left => valid right => wrong right => ...`. Valid where it is defined."""
    return [line.split(" => ") for line in lines(table)]


_SCALAR_RULES = r"""
#a + #b => #b + #a => #a - #b
#a \cdot #b => #b \cdot #a => |#a| \cdot #b
(#a + #b)^2 => #a^2 + 2 #a \cdot #b + #b^2 => #a^2 + #b^2
\frac{#a \cdot #b}{#b} => #a => #b
\frac{1}{#a} + \frac{1}{#b} => \frac{#a + #b}{#a \cdot #b} => \frac{2}{#a + #b}
\frac{#a}{1 + #b^2} => #a \cdot (#b^2 + 1)^{-1} => #a
\sqrt{#a^2} => |#a| => #a
(\sqrt{#a})^2 => #a => -#a
\sqrt{#a \cdot #b} => \sqrt{|#a|} \sqrt{|#b|} => \sqrt{#a} \sqrt{#b}
(#a^2)^{3/2} => |#a|^3 => #a^3
|#a \cdot #b| => |#a| \cdot |#b| => #a \cdot |#b|
|#a - #b| => |#b - #a| => |#a| + |#b| => #a - #b
\max(#a, #b) => #a + #b - \min(#a, #b) => #a
\max(#a, 0) => \begin{cases} #a & #a > 0 \\ 0 & \text{otherwise} \end{cases} => |#a|
\lfloor #a + n \rfloor => n - \lceil -#a \rceil => #a + n => \lceil #a \rceil + n
\exp(#a + #b) => \exp(#a) \cdot \exp(#b) => 1 + #a + #b
\log(\exp(#a)) => #a => |#a|
\exp(\log(#a)) => #a => 1
\log(#a \cdot #b) => \log(|#a|) + \log(|#b|) => \log(#a) + \log(#b)
\log(1 + \exp(#a)) => #a + \log(1 + \exp(-#a)) => #a
\operatorname{LambertW}(#a^2) \cdot \exp(\operatorname{LambertW}(#a^2)) => #a^2 => #a
\operatorname{rank}(#A + #B) => \operatorname{rank}(#B + #A) => \operatorname{rank}(#A)
\sin^2(#a) + \cos^2(#a) => 1 => \cos(2 \cdot #a) => \sin(#a) + \cos(#a)
\sin(#a - #b) => -\sin(#b - #a) => \sin(#b - #a) => #a - #b => 1
\cos(#a - #b) => \cos(#b - #a) => -\cos(#b - #a) => 1 - (#a - #b)^2 / 2 => 1
(\frac{d}{dt} \sin(#a + t)) => \cos(#a + t) \cdot (\frac{d}{dt} (#a + t)) => \cos(#a + t)
(\frac{d}{dt} \cos(#a + t)) => -\sin(#a + t) \cdot (\frac{d}{dt} (#a + t)) => \sin(#a + t)
\sum_{@=1}^n (#f + #g) => (\sum_{@=1}^n #f) + (\sum_{@=1}^n #g) => (\sum_{@=1}^n #f)
\sum_{@=1}^n #a \cdot #f => #a \cdot (\sum_{@=1}^n #f) => n \cdot #a \cdot (\sum_{@=1}^n #f)
\sum_{@=1}^n #a => n \cdot #a => #a
\sum_{@=2}^n #a => (n - 1) #a => n \cdot #a
\sum_{@=1}^n #f^2 => \sum_{@=1}^n |#f|^2 => (\sum_{@=1}^n #f)^2
\sum_{\substack{@=1 \\ @ \neq k}}^n #f => \sum_{@=1}^n (1 - \delta_{@k}) #f => \sum_{@=1}^n #f
\sum_{@=1}^n \delta_{@k} p_@ \cdot #a => p_k \cdot #a => p_l \cdot #a
\sum_{@=1}^n \sum_{?=1}^n p_? \cdot #f => (\sum_{@=1}^n p_@) (\sum_{@=1}^n #f)
    => \sum_{@=1}^n p_@ \cdot #f
\sum_{@=1}^n \sum_{? < @} p_? \cdot #f => \sum_{?=1}^n \sum_{@ > ?} p_? \cdot #f q_@^0 => 0
\sum_{@=1}^n (z_@ - z_{@-1}) #a => (z_n - z_0) #a => (z_n - z_1) #a
\prod_{@=1}^n \exp(#f) => \exp(\sum_{@=1}^n #f) => \sum_{@=1}^n \exp(#f)
\max_{@=1}^n (#f + #a) => #a + (\max_{@=1}^n #f) => #a + (\min_{@=1}^n #f)
\max_{@=1}^n (#f + p_@) => -(\min_{@=1}^n (-#f - p_@)) => p_k + (\min_{@=1}^n #f)
#u^\top #v => #v^\top #u => \|#u\| \cdot \|#v\|
\|#u + #v\|^2 => \|#u\|^2 + 2 #u^\top #v + \|#v\|^2 => \|#u\|^2 + \|#v\|^2
\|#a \cdot #u\| => |#a| \cdot \|#u\| => #a \cdot \|#u\|
\|#u\|_1 => \|-#u\|_1 => \|#u\|_\infty => |#u_r|
#u^\top #A #v => #v^\top #A^\top #u => #v^\top #A #u
#u^\top #A #u => \operatorname{tr}(#A #u #u^\top) => 0
\operatorname{tr}(#A #B) => \operatorname{tr}(#B #A) => \operatorname{tr}(#A #B^\top)
#A_{rs} => (#A^\top)_{sr} => #A_{sr} => #A_{ss}
g(#a + #b) => g(#b + #a) => g(#a) + g(#b)
f(#u + #v) => f(#v + #u) => f(#u)
(\frac{d}{dt} (t \cdot #a)) => #a + t (\frac{d}{dt} (#a + t)) - t => #a
(\frac{d}{dt} g(#a + t)) => g'(#a + t) (\frac{d}{dt} (#a + t)) => g'(#a + t)
(\frac{d}{dt} |#a + t|) => \frac{|#a + t|}{#a + t} (\frac{d}{dt} (#a + t)) => 1
(\frac{d}{dt} f(t \cdot #u)) => (\nabla f(t \cdot #u))^\top (\frac{d}{dt} (t \cdot #u)) => 0
(\frac{\partial}{\partial p_k} (\sum_{@=1}^n p_@ q_@)) #a => q_k \cdot #a => q_l \cdot #a
"""
_VECTOR_RULES = r"""
#u + #v => #v + #u => #u - #v
#a \cdot (#u + #v) => #a \cdot #u + #a \cdot #v => #a \cdot #u + #v
#A (#B #u) => (#A #B) #u => (#B #A) #u
(#u #v^\top) #u => (#u^\top #v) #u => (#u^\top #u) #v
#u \odot #v => \operatorname{diag}(#u) #v => (#u^\top #v) \mathbf{1}_d
#A^{-1} (#A #u) => #u => #A #u
\sum_{@=1}^n #f \cdot #u => (\sum_{@=1}^n #f) #u => n \cdot #u
(\nabla_x (x^\top #u)) => #u + (\nabla_x (#u + x))^\top x - x => #u
(\nabla_x \|x + #u\|^2) => 2 (\nabla_x (x + #u))^\top (x + #u) => 2 (x + #u)
"""
_MATRIX_RULES = r"""
#A + #B => #B + #A => #A + #B^\top
(#A #B)^\top => #B^\top #A^\top => #A^\top #B^\top
#u #v^\top => (#v #u^\top)^\top => #v #u^\top
#A^\top #A => (#A^\top #A)^\top => #A #A^\top => 0 #A
#A #A^{-1} => I_d => 0 #A
(#A^{-1})^\top => (#A^\top)^{-1} => #A^{-1}
(\nabla_x^2 (x^\top A x)) #a => (A + A^\top) #a => 2 A \cdot #a
\nabla^2 f(#u) => (\nabla^2 f(#u))^\top => \mathbf{1}_d \mathbf{1}_d^\top \nabla^2 f(#u)
"""
_RULES = {"a": _rules(_SCALAR_RULES), "u": _rules(_VECTOR_RULES), "A": _rules(_MATRIX_RULES)}
_LEAVES = {
    "a": ["a", "b", "t", "t", "p_k", "q_l", "x_r", "2", "-1", "0", "n", r"\delta_{kl}", "e^a"],
    "u": ["x", "y", "x - y", "t x", "A y"],
    "A": ["A", "A", "B", "A^\\top", "I_d", "A + t B"],
}
_INDEXED_LEAVES = ["p_@", "q_@", "z_{@-1}", r"\delta_{@k}", "@"]
_SORTS = {"a": "a", "b": "a", "f": "a", "g": "a", "u": "u", "v": "u", "A": "A", "B": "A"}
_INDEX_NAMES = ["ij", "mo", "NP"]
_ASSUMPTIONS = [
    *(f"{name} {order} 0" for name in "abt" for order in (">", "<", r"\geq", r"\neq")),
    *lines(r"""
a = b
t = 0
a b = 1
a < b
n \geq 2
k \neq l
p_k > 0
p_i > 0 for i = 1..n
p_i \geq 0 for i = 1..n
p_i < 0 for i = 1..n, i \neq k
p_i = q_i for i = 1..n
z_i = z_{i-1} for i = 1..n
\sum_{i=1}^n p_i = 1
x \neq 0
x^\top y = 0
y = A x
A = A^\top
A \succ 0
A \succeq 0
A invertible
B = A^\top
"""),
]
_ORDERS = ["=", "=", "=", "=", r"\leq", r"\geq", r"\geq", "<", r"\neq"]


def _sides(random, sort: str, depth: int, bound: str) -> tuple[str, str]:
    """Two terms of one sort. `bound` holds the indices that they may use."""
    if depth == 0:
        indexed = [leaf.replace("@", name) for name in bound for leaf in _INDEXED_LEAVES]
        leaf = random.choice(indexed if indexed and random.random() < 0.7 else _LEAVES["a"])
        leaf = leaf if sort == "a" else random.choice(_LEAVES[sort])
        return leaf, leaf
    left, valid, *wrong = random.choice(_RULES[sort])
    right = random.choices([valid, left, random.choice(wrong)], [6, 1, 3])[0]
    own, second = _INDEX_NAMES[depth - 1]
    fillings = {
        hole: _sides(
            random,
            _SORTS[hole],
            random.choice([0, 0, depth - 1]),
            bound + own * (hole in "fg"),
        )
        for hole in sorted(set(re.findall("#(.)", left + right)))
    }

    def filled(template: str, side: int) -> str:
        template = template.replace("@", own).replace("?", second)
        return re.sub("#(.)", lambda hole: f"({fillings[hole[1]][side]})", template)

    return filled(left, 0), filled(right, 1)


def random_step(random) -> str:
    """A line for `read`."""
    sort = random.choice("aaaaauA")
    left, right = _sides(random, sort, random.choice([1, 2, 2, 3]), "")
    order = random.choice(_ORDERS + [r"\succeq", r"\succ"] * (sort == "A"))
    assumptions = random.sample(_ASSUMPTIONS, random.choice([0, 1, 2, 3, 4]))
    return "; ".join([*(f"assume {each}" for each in assumptions), f"{left} {order} {right}"])


# Drawing each choice through Hypothesis would favour the first rules and the plainest leaves.
random_steps = st.randoms(use_true_random=True).map(random_step)
