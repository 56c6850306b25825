"""How often certificates are tight on ill-scaled data: python benchmarks/tightness.py"""

import numpy as np
from timing import noisy_linear_data, print_header, print_row

import verifiedml as vml
from verifiedml.linear.losses import LOSSES

PROBLEMS = 300


def relative_width(loss, seed):
    """Means near 100, columns scaled from 0.01 to 100, and a candidate up to 1e6 away."""
    rng = np.random.default_rng([seed, 1])
    rows, features = int(10 ** rng.uniform(1, 3.5)), int(10 ** rng.uniform(0, 2.2))
    Z, target = noisy_linear_data(rows, features, seed)
    X = Z * 10 ** rng.uniform(-2, 2, features) + rng.uniform(90, 110, features)
    y = np.where(target > np.quantile(target, 0.4), 1, -1) if LOSSES[loss].is_classifier else target
    learner = vml.Learner(loss, 10 ** rng.uniform(-4, 3), intercept=seed % 3 > 0)
    weights = rng.uniform(0.1, 10, rows) if seed % 2 else None
    best = vml.solve(learner, X, y, weights)
    w = best.w + 10 ** rng.uniform(-9, 6) * rng.standard_normal(features)
    certificate = vml.certify(learner, X, y, w, best.b, weights)
    lower, upper = certificate.distance
    size = 1 + np.hypot(np.linalg.norm(best.w), best.b)
    return (upper - lower) / size, certificate.unique is not None


if __name__ == "__main__":
    print_header("loss", "width ≤ 1e-6", "median width", "worst", "uniqueness decided")
    for loss in LOSSES:
        widths, decided = np.array([relative_width(loss, seed) for seed in range(PROBLEMS)]).T
        spread = f"{np.median(widths):.0e}", f"{widths.max():.0e}"
        print_row(loss, f"{np.mean(widths <= 1e-6):.1%}", *spread, f"{decided.mean():.1%}")
