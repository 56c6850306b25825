"""Steps about probability: those marked T are true, and those marked F false."""

from random_steps import lines

from verifiedml.derivations.reading import read_text

# The first line of a table has its declarations.
SCALARS = r"""
random X, Y, Z \in \mathbb{R}; let a, b \in \mathbb{R}
T E[aX + bY] = a E[X] + b \mathbb{E} Y
F E[XY] = E[X] E[Y]
T \operatorname{Var}(X) = E[X^2] - E[X]^2
T \text{Var}(aX + b) = a^2 Var(X)
F \text{Var}(aX + b) = a Var(X)
T \mathbb{V}[X + Y] = \mathbb{V}[X] + \mathbb{V}[Y] + 2 \mathrm{Cov}(X, Y)
T Var(X) \geq 0
F Var(X) > 0
T E[XY]^2 \leq E[X^2] E[Y^2]
T e^{E X} \leq E e^X
F e^{E X} \geq E e^X
T |E X| \leq E|X|
T E[E[X | Y]] = E[X]
F E[X | Y] = E[X]
F E[X | Y] = X
T E[X Y | Y] = Y E[X \mid Y]
T E[E[X | Y, Z] | Y] = E[X | Y]
F E[E[X | Y] | Z] = E[X | Z]
T Var(X) = E[Var(X | Y)] + Var(E[X | Y])
T Var(X | Y) \geq 0
T Var(X) \geq Var(E[X | Y])
F Var(X) \leq Var(E[X | Y])
T \Pr(X > a) = 1 - \Pr(X \leq a)
F \Pr(X > a) = 1 - \Pr(X < a)
T P(X > a \text{ or } Y > a) \leq P(X > a) + P(Y > a)
T P(X + Y > 2a) \leq P(X > a) + P(Y > a)
T P(X > a, Y > a) \leq P(X > a)
F P(X > a, Y > a) = P(X > a) P(Y > a)
T P(X > a) = E[1\{X > a\}]
T assume a > 0; P(|X - E X| \geq a) \leq \frac{Var(X)}{a^2}
F assume a > 0; P(|X - E X| \geq a) \leq \frac{Var(X)}{a}
T assume a > 0, X \geq 0; P(X \geq a) \leq E[X]/a
F assume a > 0; P(X \geq a) \leq E[X]/a
T assume a > 0; P(X \geq b) \leq e^{-ab} E[e^{aX}]
T assume a > 0; P(X \geq b) = P(e^{aX} \geq e^{ab})
T assume X \leq Y; E[X|Z] \leq E[Y|Z]
T assume X, Y independent; Var(X + Y) = Var(X) + Var(Y)
F assume X, Y independent; Var(X - Y) = Var(X) - Var(Y)
F assume X, Y independent; E[XYZ] = E[X] E[YZ]
T assume X, Y independent; E[X | Y] = E X
T assume X, Y independent; E_X E_Y [e^{XY}] = E[e^{XY}]
T assume X, Y independent; E_X [X Y] = Y E[X]
T assume X, Y iid; E[(X - Y)^2] = 2 Var(X)
F assume X, Y independent; E[(X - Y)^2] = 2 Var(X)
T assume X, Y independent; P(X > a, Y > a) = P(X > a) P(Y > a)
T assume E[X] = a, Var(X) = b; E[X^2] = a^2 + b
F assume E[X] = a, Var(X) = b; E[X^2] = a^2 + b^2
T assume E[X | Y] = 0; E[XY] = 0
F assume E[X | Y] = 0; E[X^2 Y] = 0
T assume X \sim \mathcal{N}(a, b^2); E[X^4] = a^4 + 6 a^2 b^2 + 3 b^4
F assume X \sim \mathcal{N}(a, b^2); E[X^4] = a^4 + 6 a^2 b^2 + b^4
T let s \in \mathbb{R}; assume X \sim \mathcal{N}(a, b^2); E[e^{sX}] = e^{sa + s^2 b^2/2}
F let s \in \mathbb{R}; assume X \sim \mathcal{N}(a, b^2); E[e^{sX}] = e^{sa + s^2 b^2}
T assume X \sim N(0, 1); E[X e^{aX}] = a e^{a^2/2}
T assume X \sim N(0, 1); assume a > 0; P(|X| \geq a) \leq 1/a^2
T assume X \sim N(0, 1); assume a > 0; P(X \geq a) \leq e^{-a^2} E[e^{aX}]
F assume X \sim N(0, 1); assume a > 0; P(X \geq a) \leq e^{-a^2}
F assume X \sim N(0, 1); X^2 \leq 1
T assume X \sim Bernoulli(a); Var(X) = a(1 - a)
F assume X \sim Bernoulli(a); Var(X) = a
F assume X \sim Bernoulli(a); E[X Y] = a E[Y]
T assume X \sim \mathrm{Ber}(a); P(X = 1) = a
T assume X \sim Rademacher; E e^{aX} = \cosh a
T assume X \sim U(a, b); Var(X) = (b - a)^2/12
F assume X \sim U(a, b); Var(X) = (b - a)^2/6
T E_{u \sim N(a, b^2)}[u^2] = a^2 + b^2
F E_{u \sim N(a, b^2)}[u^2] = a^2
T \frac{d}{da} E[(X - a)^2] = 2a - 2 E X
F \frac{d}{da} E[(X - a)^2] = a - E X
T E[(X - a)^2] \geq Var(X)
T random R \in \{0, 1\}; assume 0 < P(R = 1) < 1; E[X] = E[X | R = 1] P(R = 1)
    + E[X | R = 0] P(R = 0)
F random R \in \{-1, 1\}; P(R = 1) = E[R]
T random W \in [0, 1]; Var(W) \leq 1/4
F random W \in [0, 1]; Var(W) \leq 1/5
T function f: \mathbb{R} \to \mathbb{R}; assume f convex; f(E X) \leq E f(X)
F function f: \mathbb{R} \to \mathbb{R}; assume f convex; f(E X) \geq E f(X)
F function f: \mathbb{R} \to \mathbb{R}; f(E X) \leq E f(X)
F assume X, Y independent; E[X | Z] = E X
F assume X, Y independent; assume X, Z independent; E[X | Y, Z] = E[X] + Y
F assume X, Y iid; E[XZ] = E[YZ]
F assume X, Y iid; X = Y
F E[E[X | Y]^2] = E[X^2]
F E[E[X | Y] E[Z | Y]] = E[XZ]
F E[Z E[X | Y]] = E[XZ]
F E[X^2] \geq X^2
F assume E X > 0; X > 0
F assume X \neq 0; E X \neq 0
F E[1/X] = E[1/X]
F define v = \operatorname{argmin}_a (X - a)^2; E[v^2] = (E v)^2
F size T; define v_t = v_{t-1} + X for t = 1..T; Var(v_1) = 0
F assume X \sim Bernoulli(a); E[X] = 1 - a
F assume X \sim N(0, 1); assume Y \sim N(0, 1); E[XY] = 0 + E[X^2]
F E_{u \sim N(0, 1)} E_{v \sim N(0, 1)} [uv] = 1
F \frac{d}{da} E_{u \sim N(0, a^2)} [u^2] = 0
T \frac{d}{da} E_{u \sim N(a, 1)} [u^2] = 2a
T assume Z = X + a; Var(Z) = Var(X)
"""
EVENTS = r"""
event A, B; size n; event C_i for i = 1..n
T P(A \cup B) = P(A) + P(B) - P(A \cap B)
F P(A \cup B) = P(A) + P(B)
T P(A^c) = 1 - P(A)
T P(A) \leq 1
T assume P(A) > 0, P(B) > 0; P(A | B) = \frac{P(B | A) P(A)}{P(B)}
T P(\bigcup_{i=1}^n C_i) \leq \sum_i P(C_i)
F P(\bigcup_{i=1}^n C_i) = \sum_i P(C_i)
T Var(\mathbb{1}_A) = P(A)(1 - P(A))
"""
FAMILIES = r"""
size n; let \mu, \sigma, s \in \mathbb{R}; random X_i \in \mathbb{R} for i = 1..n; define \bar
    X = \frac1n \sum_i X_i
T assume X_i independent for i = 1..n; Var(\sum_i X_i) = \sum_i Var(X_i)
F Var(\sum_i X_i) = \sum_i Var(X_i)
T E_{X_1, \dots, X_n} \bar X = \frac1n \sum_i E X_i
T Var(\sum_i X_i) = \sum_{i,j} Cov(X_i, X_j)
T assume X_i iid for i = 1..n; Var(\bar X) = Var(X_1)/n
F assume X_i iid for i = 1..n; Var(\bar X) = Var(X_1)/n^2
T assume X_i independent for i = 1..n; assume E X_i = \mu, Var(X_i) = \sigma^2 for i = 1..n;
    E[\sum_i (X_i - \bar X)^2] = (n - 1)\sigma^2
T assume X_i iid for i = 1..n; assume E X_i = \mu, Var(X_i) = \sigma^2 for i = 1..n; E[\sum_i
    (X_i - \bar X)^2] = (n - 1)\sigma^2
F assume X_i iid for i = 1..n; assume E X_i = \mu, Var(X_i) = \sigma^2 for i = 1..n; E[\sum_i
    (X_i - \bar X)^2] = n\sigma^2
T assume X_i independent for i = 1..n; E e^{s \sum_i X_i} = \prod_i E e^{s X_i}
F E e^{s \sum_i X_i} = \prod_i E e^{s X_i}
T assume X_i iid for i = 1..n; E e^{s \sum_i X_i} = (E e^{s X_1})^n
T assume X_i independent for i = 1..n; E \prod_i X_i = \prod_i E X_i
T assume X_i \sim N(\mu, \sigma^2) iid for i = 1..n; E e^{s \bar X} = e^{s \mu + s^2
    \sigma^2/(2n)}
T assume X_i \sim Rademacher iid for i = 1..n; E[(\sum_i X_i)^4] = 3n^2 - 2n
T assume X_i \sim Rademacher iid for i = 1..n; E e^{s \sum_i X_i} = (\cosh s)^n
T assume X_i independent for i = 1..n; let i, j \in 1..n; assume i \neq j; Cov(X_i, X_j) = 0
F assume X_i independent for i = 1..n; let i, j \in 1..n; Cov(X_i, X_j) = 0
T P(\max_i X_i \geq s) \leq \sum_i P(X_i \geq s)
F assume X_i independent for i = 1..n; E[X_1] = E[X_n]
F assume X_i independent for i = 1..n; E e^{X_1 \sum_i X_i} = \prod_i E e^{X_1 X_i}
F assume X_i iid for i = 1..n; E[X_1 \sum_i X_i] = n (E X_1)^2
"""
VECTORS = r"""
size d, n; random x, y \in \mathbb{R}^d; let m \in \mathbb{R}^d; let A, S \in \mathbb{R}^{d
    \times d}
T E\|x - m\|^2 = \operatorname{tr} Cov(x) + \|E x - m\|^2
T Cov(A x) = A Cov(x) A^\top
F Cov(A x) = A^\top Cov(x) A
T Cov(x) \succeq 0
T \|E x\| \leq E \|x\|
T \|E x\|^2 \leq E \|x\|^2
T assume x \sim N(m, S); E[x^\top A x] = \operatorname{tr}(A S) + m^\top A m
F assume x \sim N(m, S); E[x^\top A x] = \operatorname{tr}(A S)
T assume x \sim N(0, I); E \|x\|^4 = d^2 + 2d
F assume x \sim N(0, I); E \|x\|^4 = d^2
T assume x \sim N(0, S); E e^{m^\top x} = e^{m^\top S m/2}
T E_{\epsilon \sim N(0, I_d)} \|m + \epsilon\|^2 = \|m\|^2 + d
T assume S \succ 0; E_{z \sim N(m, S)} [z z^\top] = S + m m^\top
T let g_i \in \mathbb{R}^d for i = 1..n; random I \in 1..n; assume I \sim Uniform(1..n); E
    \|g_I\|^2 = \frac1n \sum_i \|g_i\|^2
F let g_i \in \mathbb{R}^d for i = 1..n; random I \in 1..n; assume I \sim Uniform(1..n); E
    \|g_I\|^2 = \|\frac1n \sum_i g_i\|^2
T let g_i \in \mathbb{R}^d for i = 1..n; E_{i \sim U([n])} g_i = \frac1n \sum_i g_i
"""
FILTRATION = r"""
size d, T; filtration \mathcal{F}_t for t = 1..T; random x_t \in \mathbb{R}^d for t = 1..T+1;
    random g_t \in \mathbb{R}^d for t = 1..T; let \eta, G \in \mathbb{R}_{>0}; function f:
    \mathbb{R}^d \to \mathbb{R}; assume x_t \mathcal{F}_t-measurable for t = 1..T; assume x_{t+1}
    = x_t - \eta g_t for t = 1..T; assume E[g_t | \mathcal{F}_t] = \nabla f(x_t) for t = 1..T;
    assume E_t \|g_t\|^2 \leq G^2 for t = 1..T; let t \in 1..T
T E_t \|x_{t+1}\|^2 = \|x_t\|^2 - 2\eta \langle \nabla f(x_t), x_t \rangle + \eta^2 E_t
    \|g_t\|^2
F E_t \|x_{t+1}\|^2 = \|x_t\|^2 - 2\eta \langle \nabla f(x_t), x_t \rangle + \eta^2 \|\nabla
    f(x_t)\|^2
T E_t \|x_{t+1}\|^2 \leq \|x_t\|^2 - 2\eta \langle \nabla f(x_t), x_t \rangle + \eta^2 G^2
T E \|x_{t+1}\|^2 \leq E \|x_t\|^2 - 2\eta E \langle \nabla f(x_t), x_t \rangle + \eta^2 G^2
F E \|x_{t+1}\|^2 \leq E \|x_t\|^2 - 2\eta E \langle \nabla f(x_t), x_t \rangle
T \sum_{s=1}^T E \langle g_s, x_s \rangle = \sum_{s=1}^T E \langle \nabla f(x_s), x_s \rangle
T E_t \|g_t - \nabla f(x_t)\|^2 = E_t \|g_t\|^2 - \|\nabla f(x_t)\|^2
F E_t g_t = g_t
F E_1 x_t = x_t
"""

# Each false step takes more to be independent than is assumed.
DEPENDENCE = r"""
size n; random X, Y, Z \in \mathbb{R}; let a, b \in (0, 1); random u_i, v_i \in \mathbb{R} for i =
    1..n
F assume X, Y independent; assume Y, Z independent; assume X, Z independent; E[XYZ] = E[X] E[Y] E[Z]
F assume X independent of Y; assume X independent of Z; E[X | Y, Z] = E[X]
T assume X independent of Y; E[E[X | Y, Z] | Y] = E[X]
F assume X, Y independent; E[XY | Z] = E[X | Z] E[Y | Z]
F assume X, Y independent; assume Z = X + Y; E[XY | Z] = E[X | Z] E[Y | Z]
F assume X \sim N(0, a); assume Y \sim N(1, b); Var(X + Y) = a + b
F assume X \sim N(0, a); E[XY] = 0
F assume X \sim N(0, a); E[X | Y] = 0
F assume X \sim Uniform(0, a); assume Y \sim Uniform(0, b); E[XY] = ab/4
F assume X \sim Bernoulli(a); assume Y \sim Bernoulli(b); E[XY] = ab
F assume u_i \sim Bernoulli(a) for i = 1..n; Var(\sum_i u_i) = n a (1 - a)
F assume u_i iid for i = 1..n; assume v_i iid for i = 1..n; E[u_1 v_1] = E[u_1] E[v_1]
"""


def document(line):
    """Of `directive; directive; formula`."""
    *directives, formula = line.split("; ")
    return "".join(f"% vml: {each}\n" for each in directives) + f"\\[ {formula} \\]\n"


def step_of(line):
    return read_text(document(line)).steps[0]


def marked(mark):
    tables = map(lines, (SCALARS, EVENTS, FAMILIES, VECTORS, FILTRATION, DEPENDENCE))
    return [f"{head}; {row[2:]}" for head, *rows in tables for row in rows if row[0] == mark]
