"""How many of five libraries' convex estimators `certify` takes: python benchmarks/estimators.py

Each is fitted as a user would, on a data set that ships with scikit-learn or statsmodels. Its
distance is decided if the two bounds are within 1e-6·(1 + the model's norm) of each other.
Arguments pick libraries by name.
"""

import sys
import warnings
from collections import Counter
from contextlib import redirect_stdout

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

import verifiedml as vml


def standardised(X, y):
    return scale(X), y


VALUES = standardised(*datasets.load_diabetes(return_X_y=True))
TWO_CLASSES = standardised(*datasets.load_breast_cancer(return_X_y=True))
THREE_CLASSES = standardised(*datasets.load_wine(return_X_y=True))
OUTPUTS = standardised(*datasets.load_linnerud(return_X_y=True))


def on(data, *estimators):
    """Pairs of a name and a function that fits, and returns the arguments of `certify`."""
    for estimator in estimators:
        yield type(estimator).__name__, lambda fresh=estimator: (fresh.fit(*data), *data)


def by_default(module, names):
    return [getattr(module, name)() for name in names.split()]


def scikit_learn():
    from sklearn import linear_model as lm
    from sklearn import svm

    regressors = """
        LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LassoLars
        LassoLarsCV LassoLarsIC BayesianRidge ARDRegression HuberRegressor PoissonRegressor
        GammaRegressor SGDRegressor
    """
    yield from on(VALUES, *by_default(lm, regressors), lm.TweedieRegressor(power=1.5))
    yield from on(VALUES, lm.QuantileRegressor(alpha=0.01), svm.LinearSVR())
    yield from on(VALUES, svm.SVR(kernel="linear"), svm.NuSVR(kernel="linear"))
    yield from on(TWO_CLASSES, *by_default(lm, "RidgeClassifierCV LogisticRegressionCV"))
    yield from on(TWO_CLASSES, *by_default(lm, "SGDClassifier SGDOneClassSVM Perceptron"))
    yield from on(TWO_CLASSES, svm.NuSVC(kernel="linear"), svm.OneClassSVM(kernel="linear"))
    yield from on(THREE_CLASSES, *by_default(lm, "LogisticRegression RidgeClassifier"))
    yield from on(THREE_CLASSES, svm.LinearSVC(), svm.SVC(kernel="linear"))
    tasks = "MultiTaskLasso MultiTaskLassoCV MultiTaskElasticNet MultiTaskElasticNetCV"
    yield from on(OUTPUTS, *by_default(lm, tasks))


def glum():
    from glum import GeneralizedLinearRegressor, GeneralizedLinearRegressorCV

    yield from on(VALUES, GeneralizedLinearRegressor(family="poisson", alpha=1, l1_ratio=0.5))
    yield from on(VALUES, GeneralizedLinearRegressorCV(family="gamma", l1_ratio=1, n_alphas=10))


def skglm():
    import skglm
    from skglm.cv import GeneralizedLinearEstimatorCV
    from skglm.experimental import SqrtLasso

    datafits, penalties, solver = skglm.datafits, skglm.penalties, skglm.solvers.AndersonCD()
    general = skglm.GeneralizedLinearEstimator(datafits.Huber(50.0), penalties.L1(1.0))
    searching = GeneralizedLinearEstimatorCV(
        datafits.Quadratic(), penalties.L1(1.0), solver, n_alphas=5
    )
    weighted = skglm.WeightedLasso(weights=np.arange(10.0))
    yield from on(VALUES, skglm.Lasso(), weighted, skglm.ElasticNet(), general, searching)
    yield from on(VALUES, skglm.GroupLasso(2), SqrtLasso())
    yield from on(TWO_CLASSES, skglm.SparseLogisticRegression(0.01), skglm.LinearSVC())
    yield from on(OUTPUTS, skglm.MultiTaskLasso())
    survival = VALUES[0], np.column_stack([VALUES[1], np.ones(len(VALUES[1]))])
    yield from on(survival, skglm.CoxEstimator(0.01))


def celer():
    import celer

    # Its CV classes cannot even be constructed from scikit-learn 1.9 on.
    for name in ("Lasso", "LassoCV", "ElasticNet", "ElasticNetCV", "GroupLasso"):
        yield name, lambda name=name: (getattr(celer, name)().fit(*VALUES), *VALUES)
    yield from on(TWO_CLASSES, celer.LogisticRegression())
    yield from on(OUTPUTS, celer.MultiTaskLasso())


def statsmodels():
    import statsmodels.api as sm

    def example(name):
        data = getattr(sm.datasets, name).load_pandas()
        return data.endog, sm.add_constant(data.exog)

    visits = [part[:2000] for part in example("randhie")]
    models = [
        sm.OLS(*example("longley")),
        sm.WLS(*example("stackloss"), weights=np.arange(1.0, 22)),
        sm.GLS(*example("stackloss"), sigma=0.5 ** abs(np.subtract.outer(range(21), range(21)))),
        sm.GLM(*example("star98"), family=sm.families.Binomial()),
        sm.Logit(*example("spector")),
        sm.Probit(*example("spector")),
        sm.MNLogit(*example("anes96")),
        sm.Poisson(*visits),
        sm.QuantReg(*example("engel")),
        sm.RLM(*example("stackloss")),
        sm.PHReg(VALUES[1], VALUES[0]),
    ]
    for model in models:
        yield type(model).__name__, lambda model=model: (model.fit(),)


def outcome(fit):
    try:
        with redirect_stdout(None):
            arguments = fit()
    except Exception as error:
        return "its own fit fails", f"{error!r:.90}"
    try:
        certificate = vml.certify(*arguments)
    except vml.InvalidInput as error:
        return "refused", f"{error!s:.90}"
    lower, upper = certificate.distance
    is_decided = certificate.exists is False or upper - lower <= 1e-6 * (1 + certificate.norm)
    given = f", given {certificate.held_fixed}" if certificate.held_fixed else ""
    detail = f"relative distance ≤ {certificate.relative_distance:.1e}{given}"
    return "decided" if is_decided else "accepted, but undecided", detail


def main(names):
    warnings.simplefilter("ignore")
    counts = Counter()
    for library in (scikit_learn, glum, skglm, celer, statsmodels):
        for name, fit in library() if not names or library.__name__ in names else ():
            verdict, detail = outcome(fit)
            counts[verdict] += 1
            print(f"| {library.__name__} | {name} | {verdict} | {detail} |", flush=True)
    print(f"Of {counts.total()}: " + ", ".join(f"{n} {verdict}" for verdict, n in counts.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
