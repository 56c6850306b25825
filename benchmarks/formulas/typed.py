"""Functions of other libraries, by the label of their formula in typed.tex."""

from pathlib import Path

import jax
import numpy as np
import torch
from scipy import optimize, special, stats
from scipy.spatial import distance
from sklearn import isotonic, linear_model, metrics
from sklearn.metrics import pairwise
from torch import tensor
from torch.nn import functional

jax.config.update("jax_enable_x64", True)


def doubles(x):
    return tensor(x, dtype=torch.float64)


def lasso(X, v, lam):
    return linear_model.Lasso(lam, fit_intercept=False, tol=1e-15, max_iter=10**6).fit(X, v).coef_


def attention(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor):
    return functional.scaled_dot_product_attention(Q, K, V)


FUNCTIONS = {
    "expit": lambda x: special.expit(x),
    "log_expit": lambda x: special.log_expit(x),
    "logit": lambda alpha: special.logit(alpha),
    "kl_div": lambda a, b: special.kl_div(a, b),
    "huber": lambda delta, x: special.huber(delta, x),
    "pseudo_huber": lambda delta, x: special.pseudo_huber(delta, x),
    "boxcox": lambda a, x: special.boxcox(a, x),
    "beta": lambda a, b: special.beta(a, b),
    "erf": lambda x: special.erf(x),
    "cosine": lambda u, v: distance.cosine(u, v),
    "canberra": lambda u, v: distance.canberra(u, v),
    "r2": lambda u, v: metrics.r2_score(u, v),
    "pinball": lambda u, v, alpha: metrics.mean_pinball_loss(u, v, alpha=alpha),
    "rbf": lambda u, v, lam: pairwise.rbf_kernel([u], [v], lam),
    "laplacian": lambda u, v, lam: pairwise.laplacian_kernel([u], [v], lam),
    "softplus": lambda x, lam: functional.softplus(doubles(x), lam),
    "gelu": lambda x: jax.nn.gelu(x, approximate=True),
    "mish": lambda x: functional.mish(doubles(x)),
    "bce": lambda x, alpha: functional.binary_cross_entropy_with_logits(doubles(x), doubles(alpha)),
    "normalize": lambda v, eps: functional.normalize(tensor(v), dim=0, eps=eps),
    "log_softmax": lambda v: jax.nn.log_softmax(v),
    "skew": lambda v: stats.skew(v),
    "layer_norm": lambda v, eps: functional.layer_norm(tensor(v), np.shape(v), eps=eps),
    "lasso": lasso,
    "nnls": lambda X, v: optimize.nnls(X, v)[0],
    "isotonic": lambda v, omega: isotonic.isotonic_regression(v, sample_weight=omega),
    "jensenshannon": lambda p, q: distance.jensenshannon(p, q),
    "normal": lambda u, v, Sigma: stats.multivariate_normal.pdf(u, v, Sigma),
    "attention": attention,
}
DOCUMENT = Path(__file__).with_suffix(".tex").read_text()
CASES = {label: (DOCUMENT, function) for label, function in FUNCTIONS.items()}
