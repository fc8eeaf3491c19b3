"""Estimators for scikit-learn's pipelines and searches."""

from ._network import NetworkClassifier, NetworkRegressor

__all__ = ["NetworkClassifier", "NetworkRegressor"]
