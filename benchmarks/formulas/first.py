"""Formulas as docstrings print them. skglm's are not LaTeX, so its operators are typed here."""

import jax
import numpy as np
import ot
from scipy import optimize, special
from scipy.spatial import distance
from skglm import penalties
from sklearn import metrics
from sklearn.gaussian_process import kernels
from torch import Tensor, tensor
from torch.nn import functional

from .documents import case, printed

VECTORS = r"size n; let u, v \in \R^n"
PROX = r"\operatorname{prox}(v) = \underset{x}{\operatorname{arg\,min}} \; "


def rms_norm(x: Tensor, gamma: Tensor, eps):
    return functional.rms_norm(x, x.shape, gamma, eps)


def margin_ranking(x1: Tensor, x2: Tensor, y: Tensor, margin):
    return functional.margin_ranking_loss(x1, x2, y, margin)


def triplet(a_i: Tensor, p_i: Tensor, n_i: Tensor, margin):
    return functional.triplet_margin_loss(a_i, p_i, n_i, margin, eps=0)


def soft_margin(x: Tensor, y: Tensor):
    return functional.soft_margin_loss(x, y)


def multi_margin(x: Tensor, y, margin):
    return functional.multi_margin_loss(x, tensor(y - 1), margin=margin)


def huber(x: Tensor, y: Tensor, delta):
    return functional.huber_loss(x, y, reduction="none", delta=delta)


def gaussian_nll(input: Tensor, target: Tensor, var: Tensor, eps):
    return functional.gaussian_nll_loss(input[None], target[None], var[None], eps=eps)


def linear_program(c, A_ub, b_ub, A_eq, b_eq, l, u):  # noqa: E741
    return optimize.linprog(c, A_ub, b_ub, A_eq, b_eq, np.column_stack([l, u])).fun


CASES = {
    **case("scipy.special.poch", r"let z, m \in \R_{>0}", lambda z, m: special.poch(z, m)),
    **case("scipy.special.rel_entr", r"let x, y \in \R_+", lambda x, y: special.rel_entr(x, y)),
    **case("scipy.special.softmax", r"size n; let x \in \R^n", lambda x: special.softmax(x)),
    **case(
        "scipy.special.gammainc",
        r"let a \in \R_{>0}; let x \in \R_+",
        lambda a, x: special.gammainc(a, x),
    ),
    **case(
        "scipy.spatial.distance.correlation",
        VECTORS + r"; define \bar{u} = \frac1n \sum_i u_i; define \bar{v} = \frac1n \sum_i v_i",
        lambda u, v: distance.correlation(u, v),
    ),
    **case(
        "scipy.spatial.distance.mahalanobis",
        r"size n; let u, v \in \R^{1 \times n}; let V \in \R^{n \times n}; assume V \succ 0",
        lambda u, v, V: distance.mahalanobis(u, v, np.linalg.inv(V)),
    ),
    **case(
        "scipy.spatial.distance.euclidean",
        VECTORS + r"; let w \in \R_+^n",
        lambda u, v, w: distance.euclidean(u, v, w),
        printed("scipy.spatial.distance.euclidean", paragraphs=slice(1, 2)),
    ),
    **case(
        "scipy.spatial.distance.minkowski",
        VECTORS + r"; let p \in [1, 10]",
        lambda u, v, p: distance.minkowski(u, v, p),
        printed("scipy.spatial.distance.minkowski", paragraphs=slice(1)),
    ),
    **case(
        "sklearn.metrics.pairwise.haversine_distances",
        r"let x_{lat}, y_{lat} \in [-1.5, 1.5]; let x_{lon}, y_{lon} \in [-3, 3]",
        lambda x_lat, x_lon, y_lat, y_lon: metrics.pairwise.haversine_distances(
            [[x_lat, x_lon]], [[y_lat, y_lon]]
        ),
    ),
    **case(
        "sklearn.metrics.brier_score_loss",
        r"size N; let y \in \{0, 1\}^N; let \hat{p} \in [0, 1]^N",
        lambda y, p_hat: metrics.brier_score_loss(y, p_hat, pos_label=1),
        printed("sklearn.metrics.brier_score_loss", 1),
    ),
    **case(
        "sklearn.gaussian_process.kernels.DotProduct",
        r"size n; let x_i, x_j \in \R^n; let \sigma_0 \in \R_+",
        lambda x_i, x_j, sigma_0: kernels.DotProduct(sigma_0)([x_i], [x_j]),
    ),
    **case(
        "sklearn.gaussian_process.kernels.ExpSineSquared",
        r"size n; let x_i, x_j \in \R^n; let l, p \in \R_{>0}; define d(a, b) = \|a - b\|",
        lambda x_i, x_j, l, p: kernels.ExpSineSquared(l, p)([x_i], [x_j]),  # noqa: E741
    ),
    **case(
        "torch.nn.MarginRankingLoss",
        r"let x1, x2, \text{margin} \in \R; let y \in \{-1, 1\}",
        margin_ranking,
    ),
    **case(
        "torch.nn.RMSNorm", r"size n; let x, \gamma \in \R^n; let \epsilon \in \R_{>0}", rms_norm
    ),
    **case(
        "torch.nn.TripletMarginLoss",
        r"size m; let a_i, p_i, n_i \in \R^m; let {\rm margin} \in \R_{>0};"
        r" define d(x, y) = \|x - y\|",
        triplet,
    ),
    **case(
        "torch.nn.SoftMarginLoss",
        r"size n; let x \in \R^n; let y \in \{-1, 1\}^n; define \text{x.nelement}() = n",
        soft_margin,
    ),
    **case(
        "torch.nn.MultiMarginLoss",
        r"size n; let x \in \R^n; let y \in 1..n; let \text{margin} \in \R; define p = 1;"
        r" define \text{x.size}(k) = n",
        multi_margin,
    ),
    **case(
        "torch.nn.HuberLoss",
        r"size N; let x, y \in \R^N; let n \in 1..N; let delta \in \R_{>0}",
        huber,
        printed("torch.nn.HuberLoss", 1),
    ),
    **case(
        "torch.nn.Softshrink",
        r"let x \in \R; let \lambda \in \R_+",
        lambda x, lam: functional.softshrink(tensor(x), lam),
    ),
    **case(
        "torch.nn.GaussianNLLLoss",
        r"let \text{input}, \text{target} \in \R; let \text{var}, \text{eps} \in \R_{>0};"
        r" define \text{const.} = 0",
        gaussian_nll,
    ),
    **case("jax.nn.soft_sign", r"let x \in \R", lambda x: jax.nn.soft_sign(x)),
    **case(
        "jax.nn.squareplus", r"let x \in \R; let b \in \R_+", lambda x, b: jax.nn.squareplus(x, b)
    ),
    **case(
        "jax.nn.logmeanexp",
        r"size n; let x \in \R^n; define \text{logsumexp}(v) = \log \sum_i \exp(v_i)",
        lambda x: jax.nn.logmeanexp(x),
    ),
    **case(
        "ot.utils.proj_simplex",
        r"size n; let \gamma, \mathbf{v} \in \R^n; let z \in \R_{>0}",
        lambda v, z: ot.utils.proj_simplex(v, z),
    ),
    **case(
        "ot.emd2",
        r"size n, m; let \gamma, \mathbf{M} \in \R^{n \times m}; let \mathbf{a} \in \R_+^n;"
        r" let \mathbf{b} \in \R_+^m;"
        r"assume \sum_i a_i = 1; assume \sum_j b_j = 1",
        lambda a, b, M: ot.emd2(a, b, M),
    ),
    **case(
        "scipy.optimize.linprog",
        r"size n, m, k; let x, c, l, u \in \R^n; let A_{ub} \in \R^{m \times n};"
        r" let b_{ub} \in \R^m;"
        r"let A_{eq} \in \R^{k \times n}; let b_{eq} \in \R^k; let z \in \R^n;"
        r" assume l \leq z \leq u;"
        r"assume b_{eq} = A_{eq} z; assume A_{ub} z \leq b_{ub}",
        linear_program,
    ),
    **case(
        "skglm.L1_plus_L2",
        r"let x, v \in \R; let \alpha, \tau \in \R_{>0}; let \rho \in [0, 1]",
        lambda v, alpha, rho, tau: penalties.L1_plus_L2(alpha, rho).prox_1d(v, tau, 0),
        PROX + r"\frac{1}{2\tau} (x - v)^2 + \alpha \rho |x| + \frac{\alpha (1 - \rho)}{2} x^2",
    ),
    **case(
        "skglm.L2_1",
        r"size d; let x, v \in \R^d; let \alpha, \tau \in \R_{>0}",
        lambda v, alpha, tau: penalties.L2_1(alpha).prox_1feat(v, tau, 0),
        PROX + r"\tfrac{1}{2} \lVert x - v \rVert_2^2 + \tau \alpha \lVert x \rVert_2",
    ),
    **case(
        "skglm.IndicatorBox",
        r"let x, v \in \R; let \alpha \in \R_{>0}",
        lambda v, alpha: penalties.IndicatorBox(alpha).prox_1d(v, 1.0, 0),
        r"\Pi(v) = \operatorname*{argmin}_{x \in [0, \alpha]} (x - v)^2",
    ),
    **case(
        "skglm.MCPenalty",
        r"let z \in \R; let \lambda \in \R_{>0}; let \gamma \in (1, \infty);"
        r"define S(a, b) = \operatorname{sign}(a) (|a| - b)_+",
        lambda z, lam, gamma: penalties.MCPenalty(lam, gamma).prox_1d(z, 1.0, 0),
        r"f(z) = \begin{cases} \frac{S(z, \lambda)}{1 - 1/\gamma}"
        r" & \text{if } |z| \leq \gamma \lambda, \\"
        r" z & \text{if } |z| > \gamma \lambda. \end{cases}",
    ),
}
