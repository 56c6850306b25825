"""Solvers behind the audit's protocol, for known_faults.py. It runs on Python 3.7 and later."""

import json
import sys
import warnings

import numpy as np
from scipy import optimize, sparse

TIGHT = {"tol": 1e-10, "max_iter": 1000}


def estimator(name, parameter):
    from sklearn import linear_model, svm

    if name == "intelex":
        from sklearnex.linear_model import LogisticRegression

        return LogisticRegression(C=parameter, **TIGHT)
    if name == "Ridge":
        return linear_model.Ridge(alpha=parameter, **TIGHT)
    if name == "RidgeCV":
        return linear_model.RidgeCV(alphas=[parameter])
    if name == "LinearSVC":
        return svm.LinearSVC(C=parameter, dual=False, **TIGHT)
    return linear_model.LogisticRegression(C=parameter, solver=name, **TIGHT)


def answer(name, request):
    X, y = np.array(request["X"]), np.array(request["y"])
    if name == "nnls":
        return {"w": optimize.nnls(X, y)[0].tolist()}
    model = estimator(name, request["lam"])
    if request["class_weight"]:
        model.set_params(class_weight=request["class_weight"])
    weights = request["sample_weight"]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        model.fit(
            sparse.csr_matrix(X) if request["sparse"] else X, y, weights and np.array(weights)
        )
    return {
        "w": np.ravel(model.coef_).tolist(),
        "b": np.ravel(model.intercept_)[0],
        "converged": not any("converge" in str(warning.message) for warning in warned),
    }


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            reply = answer(sys.argv[1], json.loads(line))
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply), flush=True)
