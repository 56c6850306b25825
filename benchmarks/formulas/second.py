"""The other half of the docstrings from which first.py was drawn."""

import jax
import numpy as np
import ot
import skglm
from scipy import optimize, special
from scipy.spatial import distance
from skglm.utils import prox_funcs
from sklearn import metrics
from sklearn.gaussian_process import kernels
from torch import Tensor, tensor
from torch.nn import functional

from .documents import case, printed

VECTORS = r"size n; let u, v \in \R^n"
KERNEL = r"size n; let x_i, x_j \in \R^n; let l, \alpha \in \R_{>0}; define d(a, b) = \|a - b\|"
PLAN = (
    r"size n, m; let \gamma, \mathbf{M} \in \R^{n \times m}; assume \mathbf{M} \geq 0;"
    r"let \mathbf{a} \in \R_{>0}^n; let \mathbf{b} \in \R_{>0}^m"
)
BALANCED = PLAN + r"; assume \sum_i a_i = 1; assume \sum_j b_j = 1"
DATA = r"size n, d; let X \in \R^{n \times d}; let w \in \R^d; let \alpha \in \R_{>0}"
TIGHT = {"fit_intercept": False, "tol": 1e-14, "max_iter": 200}


def cosine_embedding(x_1: Tensor, x_2: Tensor, y: Tensor, margin):
    return functional.cosine_embedding_loss(x_1, x_2, y, margin)


def multilabel(x: Tensor, y: Tensor):
    return functional.multilabel_soft_margin_loss(x, y)


def smooth_l1(x: Tensor, y: Tensor, beta):
    return functional.smooth_l1_loss(x, y, reduction="none", beta=beta)


def layer_norm(x: Tensor, gamma, beta, eps):
    return functional.layer_norm(x, x.shape, eps=eps) * gamma + beta


def sinkhorn(a, b, M, reg):
    return ot.sinkhorn(a, b, M, reg, method="sinkhorn_log", stopThr=1e-14, numItermax=2000)


def unbalanced(a, b, M, c, reg, reg_m1, reg_m2):
    return ot.sinkhorn_unbalanced(a, b, M, reg, (reg_m1, reg_m2), c=c, stopThr=1e-14)


CASES = {
    **case(
        "scipy.special.multigammaln",
        r"size d; let a \in \R; assume a > (d - 1) / 2",
        lambda a, d: np.exp(special.multigammaln(a, d)),
        printed("scipy.special.multigammaln", 1),
    ),
    **case("scipy.special.gammaln", r"let x \in \R", lambda x: special.gammaln(x)),
    **case("scipy.special.ndtr", r"let x \in \R", lambda x: special.ndtr(x)),
    **case("scipy.special.entr", r"let x \in \R_+", lambda x: special.entr(x)),
    **case(
        "scipy.special.binom",
        r"let x, y \in \R; define \mathrm{B}(a, b) = \frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}",
        lambda x, y: special.binom(x, y),
    ),
    **case("scipy.spatial.distance.braycurtis", VECTORS, lambda u, v: distance.braycurtis(u, v)),
    **case("scipy.spatial.distance.cityblock", VECTORS, lambda u, v: distance.cityblock(u, v)),
    **case("scipy.spatial.distance.chebyshev", VECTORS, lambda u, v: distance.chebyshev(u, v)),
    **case(
        "scipy.spatial.distance.seuclidean",
        VECTORS + r"; let V \in \R_{>0}^n",
        lambda u, v, V: distance.seuclidean(u, v, V),
    ),
    **case(
        "sklearn.metrics.log_loss",
        r"let y \in \{0, 1\}; let p \in (0, 1)",
        lambda y, p: metrics.log_loss([y], [p], labels=[0, 1]),
    ),
    **case(
        "sklearn.gaussian_process.kernels.RBF",
        KERNEL,
        lambda x_i, x_j, l: kernels.RBF(l)([x_i], [x_j]),  # noqa: E741
    ),
    **case(
        "sklearn.gaussian_process.kernels.RationalQuadratic",
        KERNEL,
        lambda x_i, x_j, l, alpha: kernels.RationalQuadratic(l, alpha)([x_i], [x_j]),  # noqa: E741
    ),
    **case(
        "torch.nn.CELU",
        r"let x \in \R; let \alpha \in \R_{>0}",
        lambda x, alpha: functional.celu(tensor(x), alpha),
    ),
    **case(
        "torch.nn.Softmin", r"size n; let x \in \R^n", lambda x: functional.softmin(tensor(x), 0)
    ),
    **case("torch.nn.Hardswish", r"let x \in \R", lambda x: functional.hardswish(tensor(x))),
    **case(
        "torch.nn.Hardshrink",
        r"let x \in \R; let \lambda \in \R_+",
        lambda x, lam: functional.hardshrink(tensor(x), lam),
    ),
    **case(
        "torch.nn.CosineEmbeddingLoss",
        r"size n; let x_1, x_2 \in \R^n; let y \in \{-1, 1\}; let \text{margin} \in [-1, 1];"
        r"define \cos(a, b) = \frac{a^\top b}{\|a\| \|b\|}",
        cosine_embedding,
    ),
    **case(
        "torch.nn.MultiLabelSoftMarginLoss",
        r"size C; let x \in \R^C; let y \in \{0, 1\}^C",
        multilabel,
    ),
    **case(
        "torch.nn.SmoothL1Loss",
        r"size N; let x, y \in \R^N; let n \in 1..N; let beta \in \R_{>0}",
        smooth_l1,
        printed("torch.nn.SmoothL1Loss", 1),
    ),
    **case(
        "torch.nn.LayerNorm",
        r"size n; let x \in \R^n; let \gamma, \beta \in \R; let \epsilon \in \R_{>0};"
        r"define \mathrm{E}[v] = \frac1n \sum_i v_i;"
        r"define \mathrm{Var}[v] = \frac1n \sum_i (v_i - \mathrm{E}[v])^2",
        layer_norm,
    ),
    **case("jax.nn.sparse_plus", r"let x \in \R", lambda x: jax.nn.sparse_plus(x)),
    **case(
        "jax.nn.selu",
        r"let x \in \R; define \lambda = 1.0507009873554804934193349852946;"
        r"define \alpha = 1.6732632423543772848170429916717",
        lambda x: jax.nn.selu(x),
    ),
    **case(
        "jax.nn.standardize",
        r"size n; let x \in \R^n; let \epsilon \in \R_{>0};"
        r" define \langle v \rangle = \frac1n \sum_i v_i",
        lambda x, eps: jax.nn.standardize(x, epsilon=eps),
    ),
    **case("ot.emd", BALANCED, lambda a, b, M: ot.emd(a, b, M)),
    **case(
        "ot.sinkhorn",
        BALANCED + r"; let \mathrm{reg} \in \R_{>0};"
        r"define \Omega(P) = \sum_{i,j} P_{i,j} \log(P_{i,j})",
        sinkhorn,
    ),
    **case(
        "ot.sinkhorn_unbalanced",
        PLAN + r"; let \mathbf{c} \in \R_{>0}^{n \times m};"
        r"let \mathrm{reg}, \mathrm{reg_{m1}}, \mathrm{reg_{m2}} \in \R_{>0};"
        r"define \mathrm{KL}(P, Q) = \langle P, \log(P \oslash Q) \rangle"
        r" - \langle P - Q, \mathbf{1} \rangle",
        unbalanced,
    ),
    **case(
        "scipy.optimize.isotonic_regression",
        r"size n; let x, y \in \R^n; let w \in \R_{>0}^n",
        lambda y, w: optimize.isotonic_regression(y, weights=w).x,
    ),
    **case(
        "skglm.ElasticNet",
        DATA + r"; let y \in \R^n; let \rho \in [0, 1]",
        lambda X, y, alpha, rho: skglm.ElasticNet(alpha, rho, **TIGHT).fit(X, y).coef_,
        r"\hat{w} \in \operatorname*{arg\,min}_{w \in \R^d} \frac{1}{2n} \|y - Xw\|_2^2"
        r" + \rho \alpha \|w\|_1 + (1 - \rho) \frac{\alpha}{2} \|w\|_2^2",
    ),
    **case(
        "skglm.Logistic",
        DATA + r"; let y \in \{-1, 1\}^n",
        lambda X, y, w: skglm.datafits.Logistic().gradient(X, y, X @ w),
        r"\nabla_w \frac{1}{n} \sum_{i=1}^n \log(1 + \exp(-y_i (Xw)_i))",
    ),
    **case(
        "skglm.BST",
        r"size d; let x, z \in \R^d; let u \in \R_{>0}",
        lambda x, u: prox_funcs.BST(x, u, positive=True),
        r"\arg\min_{z \geq 0} \frac{1}{2} \|z - x\|^2 + u \|z\|",
    ),
}
