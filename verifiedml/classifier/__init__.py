"""MCBoost as a scikit-learn classifier. It needs the extra `boost`."""

try:
    import numba  # noqa: F401
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"MCBoostClassifier needs numba and scikit-learn ({error}). "
        'Install the extra `boost`, as in: pip install ".[boost]"'
    ) from None

from verifiedml.classifier.estimator import MCBoostClassifier

__all__ = ["MCBoostClassifier"]
